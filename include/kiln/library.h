/* Reading a shader library in a game. Link kiln::library. docs/library.md is the manual.
 *
 *     kiln_library *library;
 *     kiln_library_open(KILN_DESC(kiln_library_desc, .path = "shaders"), &library);
 *     const kiln_shader *blur;
 *     kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = "blur",
 *                        .values = (kiln_axis_value[]){{"RADIUS", "2"}}, .value_count = 1), &blur);
 *
 * An open library never changes, so every function but kiln_library_close is safe from any number of threads. */
#ifndef KILN_LIBRARY_H
#define KILN_LIBRARY_H

#include <kiln/shader.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_library kiln_library;
typedef struct kiln_preloaded kiln_preloaded;

/* An engine's own files. All zero maps the system's. `read` is called from every thread that fetches. */
typedef struct kiln_file_reader {
    kiln_result (*open)(void *user, const char *path, void **file, uint64_t *size); /* NOT_FOUND if it is absent. */
    kiln_result (*read)(void *user, void *file, uint64_t offset, size_t size, void *to);
    void (*close)(void *user, void *file); /* May be null. */
    void *user;
} kiln_file_reader;

typedef struct kiln_library_desc {
    uint32_t struct_size;
    const char *path;   /* The library's folder. */
    const char *target; /* For queries that name none. Not needed when the library has one target. */
    /* What the device can run. A shader built for a later or different one is refused. Zero accepts all. */
    kiln_environment environment;
    kiln_reporter reporter; /* Called on the thread of the call that fails. */
    kiln_allocator allocator;
    kiln_file_reader files;
} kiln_library_desc;

/* Fails with NOT_FOUND, IO, CORRUPT, VERSION or MEMORY, and leaves `*out` null. Chunks may be absent: only asking for
 * their shaders fails. The library stays valid when a build replaces its files. */
kiln_result kiln_library_open(const kiln_library_desc *desc, kiln_library **out);
/* Gives a second library: `base` with a patch file laid over it. `base` is unchanged and may be in use meanwhile; close
 * both, in any order. Fails as opening does, and with VERSION if the patch was made for other content. */
kiln_result kiln_library_mount(const kiln_library *base, const char *patch_path, kiln_library **out);
/* Accepts null. */
void kiln_library_close(kiln_library *library);

typedef struct kiln_axis_value {
    const char *axis;
    const char *value; /* As in the project file. A flag is "0" or "1". */
} kiln_axis_value;

typedef struct kiln_shader_query {
    uint32_t struct_size;
    const char *name;
    const char *target;
    const kiln_axis_value *values; /* In any order. An axis left out takes its default. */
    size_t value_count;
    kiln_reporter reporter; /* Replaces the library's for this call. */
    /* Instead of `values`: for each axis, the place of its value. `axes_hash` must then be the entry's. */
    const uint32_t *value_indices;
    uint64_t axes_hash;
    const kiln_preloaded *preloaded; /* Looked in before any file. May be null. */
} kiln_shader_query;

/* The caller releases `*out` with kiln_shader_release; it may outlive the library. Fails with NOT_FOUND (name, target,
 * axis, value or chunk), PRUNED, VERSION, CORRUPT, IO, ARGUMENT or MEMORY, and leaves `*out` null. */
kiln_result kiln_library_fetch(const kiln_library *library, const kiln_shader_query *query, const kiln_shader **out);

/* Reads all shaders of the query's name and target into memory, still compressed. A fetch that is given the result
 * reads no file. Release it before the library is closed. */
kiln_result kiln_library_preload(const kiln_library *library, const kiln_shader_query *query, kiln_preloaded **out);
/* Accepts null. */
void kiln_preloaded_release(kiln_preloaded *preloaded);

typedef struct kiln_file_range {
    const char *path; /* As `files.open` got it. */
    void *file;       /* As `files.open` gave it. */
    uint64_t offset;
    size_t size;
    const void *bytes; /* The caller's to set. */
} kiln_file_range;

/* Start from all zero. */
typedef struct kiln_reads {
    uint32_t count;
    kiln_file_range ranges[32];
} kiln_reads;

/* A fetch that reads no file. While it succeeds and leaves `*out` null, it has added ranges to `reads`: read them in
 * your own time, set their `bytes`, and call again. Once `*out` is set, no buffer is needed any more. */
kiln_result kiln_library_try_fetch(const kiln_library *library, const kiln_shader_query *query, kiln_reads *reads,
                                   const kiln_shader **out);

typedef struct kiln_axis_info {
    const char *name;
    const char *const *values; /* The first is the default. */
    uint32_t value_count;
    bool is_flag;
    /* If the axis is a specialisation constant instead of a macro, its id plus one. Otherwise 0. */
    uint32_t specialization_id1;
} kiln_axis_info;

/* One name for one target. Later versions may add fields at the end. */
typedef struct kiln_library_entry {
    const char *name;
    const char *target;
    const kiln_axis_info *axes;
    uint32_t axis_count;
    uint64_t permutation_count; /* After rules. */
    const char *family;         /* A root material, or a plain shader's own name. */
    const void *data;           /* A material's parameters and render state; not aligned. Null for a plain shader. */
    size_t data_size;
    uint64_t axes_hash; /* Of the axes' names and values, in order. */
    const char *chunk;
    bool is_missing; /* Its chunk is absent or damaged, so only the names above are filled in. */
} kiln_library_entry;

/* Later versions may add fields at the end. */
typedef struct kiln_chunk_info {
    const char *name;
    const char *file; /* In the library's folder. */
    uint64_t size;
    bool is_missing;
} kiln_chunk_info;

/* Later versions may add fields at the end. */
typedef struct kiln_library_info {
    char identity[65]; /* A digest of the content, in hexadecimal. */
    const char *const *targets;
    uint32_t target_count;
    uint32_t entry_count;
    uint32_t shader_count; /* Distinct modules. */
    uint64_t permutation_count;
    uint64_t file_bytes;
    uint32_t chunk_count;
} kiln_library_info;

/* What these give is valid until the library is closed. Entries are sorted by name, then target. An index past the last
 * gives null, and so does a damaged manifest or a lack of memory, which is reported. */
const kiln_library_info *kiln_library_get_info(const kiln_library *library);
const kiln_chunk_info *kiln_library_get_chunk(const kiln_library *library, uint32_t index);
const kiln_library_entry *kiln_library_get_entry(const kiln_library *library, uint32_t index);
/* By the query's name and target. Fails as a fetch does. */
kiln_result kiln_library_find_entry(const kiln_library *library, const kiln_shader_query *query,
                                    const kiln_library_entry **out);

/* Checks every byte; other calls check only what they use. Fails with NOT_FOUND if all is well but a chunk is
 * absent. */
kiln_result kiln_library_verify(const kiln_library *library);

#ifdef __cplusplus
}
#endif

#endif
