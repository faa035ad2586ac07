/* Reading a shader library in a game. Link kiln::library.
 *
 *     kiln_library *library;
 *     kiln_library_open(KILN_DESC(kiln_library_desc, .path = "shaders"), &library);
 *     const kiln_shader *blur;
 *     kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = "blur",
 *                        .values = (kiln_axis_value[]){{"RADIUS", "4"}}, .value_count = 1), &blur);
 *
 * An open library never changes, so every function but kiln_library_close is safe from any number of threads. */
#ifndef KILN_LIBRARY_H
#define KILN_LIBRARY_H

#include <kiln/shader.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_library kiln_library;

typedef struct kiln_library_desc {
    uint32_t struct_size;
    const char *path;   /* The library's folder. */
    const char *target; /* For queries that name none. Not needed when the library has one target. */
    /* What the device can run. A shader built for a later or different one is refused. Zero accepts all. */
    kiln_environment_id environment;
    kiln_reporter reporter; /* Called on the thread of the call that fails. */
    kiln_allocator allocator;
} kiln_library_desc;

/* Fails with NOT_FOUND, IO, CORRUPT, VERSION or MEMORY, and leaves `*out` null. The library stays valid when a build
 * replaces its files. */
kiln_result kiln_library_open(const kiln_library_desc *desc, kiln_library **out);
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
} kiln_shader_query;

/* The caller releases `*out` with kiln_shader_release; it may outlive the library. Fails with NOT_FOUND (name, target,
 * axis or value), PRUNED, VERSION, CORRUPT, ARGUMENT or MEMORY, and leaves `*out` null. */
kiln_result kiln_library_fetch(const kiln_library *library, const kiln_shader_query *query, const kiln_shader **out);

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
} kiln_library_entry;

/* Later versions may add fields at the end. */
typedef struct kiln_library_info {
    char identity[65]; /* A digest of the content, in hexadecimal. */
    const char *const *targets;
    uint32_t target_count;
    uint32_t entry_count;
    uint32_t shader_count; /* Distinct modules. */
    uint64_t permutation_count;
    uint64_t file_bytes;
} kiln_library_info;

/* Both are valid until the library is closed. Entries are sorted by name; an index past the last gives null. */
const kiln_library_info *kiln_library_get_info(const kiln_library *library);
const kiln_library_entry *kiln_library_get_entry(const kiln_library *library, uint32_t index);

/* Checks every byte. Opening checks the index alone, and a fetch the shader that it returns. */
kiln_result kiln_library_verify(const kiln_library *library);

#ifdef __cplusplus
}
#endif

#endif
