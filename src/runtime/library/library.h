/* An open library. */
#ifndef KILN_LIBRARY_LIBRARY_H
#define KILN_LIBRARY_LIBRARY_H

#include "core/cursor.h"
#include "core/report.h"
#include "runtime/library/format.h"

#include <kiln/library.h>

/* What a permutation gives. Many share one, and several may share their code. */
typedef struct kiln_leaf {
    uint32_t code_blob;
    uint32_t reflection_blob1; /* From 1; 0 for none. */
    kiln_code_format format;
    kiln_stage stage;
    kiln_environment_id environment;
    const char *entry;
} kiln_leaf;

typedef struct kiln_indexed_entry {
    kiln_library_entry public;
    const char *const *rules;
    uint32_t rule_count;
    kiln_link root;
    const char *words;
    uint32_t word_count;
} kiln_indexed_entry;

struct kiln_library {
    kiln_allocator allocator;
    kiln_reporter reporter;
    struct kiln_library_allocation *allocations;
    bool out_of_memory;

    const char *path, *chunk_path;
    kiln_span chunk;
    bool chunk_is_mapped;
    const char *default_target;
    kiln_environment_id environment;

    kiln_library_info info;
    kiln_indexed_entry *entries;
    kiln_leaf *leaves;
    uint32_t leaf_count, blob_count;
    const char *blob_records;
    kiln_span blob_bytes;
};

/* Opens a library that is not on disk yet. `chunk` must outlive it. */
kiln_result kiln_library_open_bytes(const kiln_library_desc *desc, kiln_span manifest, kiln_span chunk,
                                    kiln_library **out);

/* Zeroed, and released with the library. Null sets `out_of_memory`. */
void *kiln_library_allocate(kiln_library *library, size_t count, size_t size);
/* Fills the tables. False if the index is malformed or memory ran out. */
bool kiln_library_read_index(kiln_library *library, kiln_span index);
/* Checks the blob's bounds and checksum. */
kiln_result kiln_library_blob(const kiln_library *library, uint32_t blob, const kiln_reporter *reporter,
                              kiln_span *bytes);

#define KILN_FAIL_DAMAGED(reporter, path, what) \
    KILN_FAIL((reporter), KILN_ERROR_CORRUPT, "library.damaged", KILN_IN_FILE(path), "damaged: %s", (what))

#endif
