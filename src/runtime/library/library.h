/* An open library. Whatever is decoded on first use is published with one atomic step and kept until the end, so
 * readers never wait for each other. */
#ifndef KILN_LIBRARY_LIBRARY_H
#define KILN_LIBRARY_LIBRARY_H

#include "core/arena.h"
#include "core/cursor.h"
#include "core/report.h"
#include "runtime/library/format.h"

#include <kiln/library.h>

#include <stdatomic.h>

enum {
    KILN_SPARE_DECODERS = 16
};

struct ZSTD_DDict_s;
typedef _Atomic(void *) kiln_lazy;

typedef struct kiln_library_file {
    const char *path;
    bool is_open;
    uint64_t size;
    const char *mapped; /* Null if the engine reads it. */
    void *handle;
} kiln_library_file;

/* zstd's frame, or the bytes themselves if both sizes are equal. */
typedef struct kiln_section {
    uint64_t offset;
    uint32_t packed_size, size;
    uint64_t checksum;
} kiln_section;

/* Blobs that share a dictionary. */
typedef struct kiln_group_place {
    kiln_section head;
    uint32_t first_blob, blob_count, frames_size;
    kiln_lazy loaded;
    atomic_bool is_recent;
} kiln_group_place;

/* A chunk file, or all that a patch brings. */
typedef struct kiln_chunk {
    kiln_chunk_info public;
    kiln_library *owner;
    kiln_library_file file;
    uint32_t family_count, group_count, blob_count;
    uint64_t table_checksum;
    kiln_group_place *groups;
    kiln_lazy *families;
} kiln_chunk;

/* What is known of an entry without its chunk. */
typedef struct kiln_name {
    const char *name, *target, *family, *chunk_name;
    kiln_chunk *chunk;
    uint32_t family_number; /* In the chunk. */
    kiln_lazy stand_in;     /* The entry to show when the chunk is missing. */
} kiln_name;

typedef struct kiln_name_page {
    const char *first_name;
    kiln_section section;
    kiln_lazy names;
} kiln_name_page;

/* What a permutation gives. Many share one, and several may share their code. */
typedef struct kiln_leaf {
    uint32_t code_blob;
    uint32_t reflection_blob1; /* From 1; 0 for none. */
    kiln_stage stage;
    kiln_environment environment;
    const char *entry;
} kiln_leaf;

/* The permutations that one or more entries have. */
typedef struct kiln_map {
    kiln_library_entry shape;       /* Target, axes, their hash and the count. */
    const uint32_t **constants;     /* For each axis that is a specialisation constant, what each value sets it to. */
    const uint32_t **value_indexes; /* For each axis. */
    const char *const *rules;
    kiln_leaf *leaves;
    kiln_branch *branches;
    kiln_arm *arms;
    uint32_t rule_count, leaf_count, branch_count, arm_count;
    kiln_link root;
    bool spells_out_arms; /* It has a long one with no repeat, as version 1 wrote them. */
} kiln_map;

typedef struct kiln_indexed_entry {
    kiln_library_entry public;
    const kiln_map *map;
    const kiln_specialization *specializations;
    uint32_t specialization_count;
} kiln_indexed_entry;

typedef struct kiln_family_blob {
    uint8_t kind;
    bool is_base;
    uint32_t number;      /* In the family's chunk or patch. */
    const char *base_key; /* Instead, if it lies in the base chunk. */
} kiln_family_blob;

typedef struct kiln_family {
    const char *name;
    kiln_chunk *chunk;
    kiln_span record; /* All but where the blobs lie: the same in every layout. */
    kiln_family_blob *blobs;
    kiln_map *maps;
    kiln_indexed_entry *entries;
    uint32_t blob_count, map_count, entry_count;
} kiln_family;

struct kiln_library {
    kiln_library_desc desc;
    atomic_uint references;
    kiln_arena arena; /* From opening. */
    kiln_lazy published_blocks;
    kiln_library *root; /* The library under all patches, which has the chunks and the decoders. */
    kiln_lazy decoders[KILN_SPARE_DECODERS];

    /* Of a root. Set `drops_dictionaries` before the first look-up, so that nothing else points into them. */
    atomic_size_t dictionary_bytes;
    bool drops_dictionaries;
    uint32_t next_chunk, next_group; /* Where dropping goes on. */

    kiln_library_info info;
    bool is_release;
    const char *companion; /* For debug data, the identity of the library that it describes. Otherwise empty. */
    kiln_library_file manifest;
    kiln_span manifest_bytes;
    kiln_name_page *pages;
    kiln_chunk *chunks, *base_chunk;

    /* Of a patched library, whose `manifest` is the patch. */
    kiln_library *below;
    struct kiln_patch *patch;
    kiln_name *names;
};

/* One call's way to the files. */
typedef struct kiln_access {
    kiln_library *root;
    const kiln_reporter *reporter;
    struct ZSTD_DCtx_s *decoder;
    kiln_reads *reads; /* If set, the only source of bytes. */
    const kiln_preloaded *preloaded;
    kiln_preloaded *recording;
} kiln_access;

/* Not an error, and never reported: the caller has been asked for a range. */
#define KILN_WAITING KILN_ERROR_TIMEOUT

/* Bytes that are borrowed, or else owned. */
typedef struct kiln_bytes {
    kiln_span span;
    void *owned;
} kiln_bytes;

/* memory.c */

/* Most of what is decoded is small, and stays until the end. */
static inline kiln_arena kiln_exact_arena(const kiln_allocator *allocator) {
    return (kiln_arena){.allocator = allocator, .is_exact = true};
}

char *kiln_arena_try_join(kiln_arena *arena, const char *first, const char *second, const char *third);
/* A count and room for that many. When memory runs out, the count is zero and the cursor fails. */
void *kiln_take_array(kiln_arena *arena, kiln_cursor *cursor, size_t item_size, uint32_t *count);
const char *const *kiln_take_texts(kiln_arena *arena, kiln_cursor *cursor, uint32_t *count);
/* Gives `value` and its arena to the library, unless another thread was first. Returns what the slot holds. */
void *kiln_publish(kiln_library *library, kiln_lazy *slot, void *value, kiln_arena *arena);

/* access.c */

kiln_access kiln_access_begin(const kiln_library *library, const kiln_reporter *reporter);
void kiln_access_end(kiln_access *access);
void kiln_free_decoders(kiln_library *library);
/* Reports all but NOT_FOUND. */
kiln_result kiln_library_file_open(const kiln_library *library, const char *path, kiln_library_file *file);
void kiln_library_file_close(const kiln_library *library, kiln_library_file *file);
/* Opens `library->manifest`, fills `manifest_bytes` and checks how they begin. Reports all but NOT_FOUND. */
kiln_result kiln_library_read_manifest(kiln_library *library, const char *path, const char *magic);
kiln_result kiln_check_file_header(const kiln_reporter *reporter, const char *path, kiln_span file, const char *magic);
kiln_result kiln_access_read(kiln_access *access, const kiln_library_file *file, uint64_t offset, size_t size,
                             kiln_bytes *out);
/* Fills exactly `size` bytes. At most one of `dictionary` and `prefix` is given. */
kiln_result kiln_access_unpack(kiln_access *access, const char *path, kiln_span frame,
                               const struct ZSTD_DDict_s *dictionary, kiln_span prefix, void *to, size_t size);
/* Checks `packed` against the section and unpacks it into the arena. */
kiln_result kiln_access_section(kiln_access *access, const char *path, const kiln_section *section, const char *packed,
                                kiln_arena *arena, kiln_span *out);
/* Over raw content, or over zstd's own kind of dictionary. It lives in the arena. */
const struct ZSTD_DDict_s *kiln_create_dictionary(kiln_arena *arena, kiln_span bytes, bool has_tables);
kiln_result kiln_bytes_allocate(kiln_access *access, size_t size, kiln_bytes *out);
void kiln_bytes_release(kiln_access *access, kiln_bytes *bytes);
/* Compares the bits of the checksum that are in `mask`. */
bool kiln_checksum_holds(kiln_span bytes, uint64_t checksum, uint64_t mask);

/* open.c */

/* With the descriptor's texts copied. */
kiln_result kiln_library_create(const kiln_library_desc *desc, kiln_library **out);
/* The level, counts and targets, which a manifest and a patch both have. */
void kiln_library_take_summary(kiln_library *library, kiln_cursor *cursor);
/* The name becomes part of a path, so it must not lead out of the folder. */
bool kiln_is_safe_chunk_name(const char *name);

/* names.c */

kiln_result kiln_library_name(kiln_access *access, const kiln_library *library, uint32_t index, kiln_name **out);
typedef struct kiln_found_entry {
    kiln_name *name;
    const kiln_family *family;
    const kiln_indexed_entry *entry;
} kiln_found_entry;

kiln_result kiln_library_look_up(kiln_access *access, const kiln_library *library, const kiln_shader_query *query,
                                 kiln_found_entry *out);
kiln_reporter kiln_ignoring_missing_chunks(const kiln_reporter *reporter);

/* group.c */

kiln_result kiln_chunk_read_table(kiln_access *access, kiln_chunk *chunk);
kiln_result kiln_chunk_stream(kiln_access *access, kiln_chunk *chunk, uint32_t number, kiln_bytes *out);
/* Frees at least `bytes` of a root's decoded dictionaries, or all, sparing those used lately. Gives how many. No other
 * call may be under way, on it or on a patch over it. */
uint64_t kiln_library_drop_dictionaries(kiln_library *root, uint64_t bytes);
void kiln_chunk_drop_dictionaries(kiln_chunk *chunk);
kiln_result kiln_fail_missing_chunk(const kiln_reporter *reporter, const kiln_chunk *chunk, const char *needed_by);

/* family.c */

kiln_result kiln_family_of(kiln_access *access, const kiln_name *name, const kiln_family **out);
kiln_result kiln_entry_of(kiln_access *access, const kiln_name *name, const kiln_family **family,
                          const kiln_indexed_entry **out);
kiln_result kiln_family_stream(kiln_access *access, const kiln_family *family, uint32_t blob, kiln_bytes *out);

/* record.c */

int kiln_compare_names(const char *name, const char *target, const char *other_name, const char *other_target);
/* Fills all but where the blobs lie. False if it is malformed or memory ran out. */
bool kiln_family_read_record(kiln_arena *arena, kiln_span record, const char *chunk_name, kiln_family *family);

/* mount.c */

/* kiln_library_mount, with another descriptor than the base's, and so another way to files. */
kiln_result kiln_library_mount_as(const kiln_library *base, const kiln_library_desc *desc, const char *patch_path,
                                  kiln_library **out);
kiln_result kiln_patch_stream(kiln_access *access, const kiln_library *patched, uint32_t number, kiln_bytes *out);
/* The item that holds a family's record. Those of its blobs follow. */
uint32_t kiln_patch_record_item(const kiln_library *patched, uint32_t family_number);
/* False if the family has another number of blobs than the patch gives it. */
bool kiln_patch_place_blobs(const kiln_library *patched, uint32_t family_number, kiln_family *family);

/* fetch.c */

kiln_result kiln_find_leaf(const kiln_library *library, const kiln_indexed_entry *entry, const uint32_t *chosen,
                           const kiln_reporter *reporter, const kiln_leaf **out);
/* `chosen` may be null, to leave specialisation out. */
kiln_result kiln_load_leaf(kiln_access *access, const kiln_family *family, const kiln_indexed_entry *entry,
                           const kiln_leaf *leaf, const uint32_t *chosen, const kiln_shader **out);
/* Reads the caller's query, and checks that `out` and the others are there. */
kiln_result kiln_query_read(const kiln_library *library, const kiln_shader_query *theirs, const void *out,
                            kiln_shader_query *query);

/* preloaded.c */

typedef struct kiln_kept_frame {
    const kiln_library_file *file;
    uint64_t offset;
    kiln_span bytes;
} kiln_kept_frame;

struct kiln_preloaded {
    kiln_allocator allocator;
    kiln_arena arena;
    kiln_kept_frame *frames;
    size_t count, capacity;
};

/* Only once they are sorted. */
const char *kiln_preloaded_find(const kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset,
                                size_t size);
bool kiln_preloaded_add(kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset, kiln_span bytes);
void kiln_preloaded_sort(kiln_preloaded *preloaded);

#define KILN_FAIL_DAMAGED(reporter, path, what) \
    KILN_FAIL((reporter), KILN_ERROR_CORRUPT, "library.damaged", KILN_IN_FILE(path), "damaged: %s", (what))
#define KILN_FAIL_MEMORY(reporter) \
    KILN_FAIL((reporter), KILN_ERROR_MEMORY, "library.memory", KILN_NOWHERE, "out of memory reading a library")
/* After a parse that failed. */
#define KILN_FAIL_MALFORMED(reporter, arena, path) \
    ((arena)->out_of_memory ? KILN_FAIL_MEMORY(reporter) : KILN_FAIL_DAMAGED(reporter, path, "its index is malformed"))

#endif
