/* Writing a library: first as bytes, then into its folder. docs/library-format.md gives the layout. */
#ifndef KILN_PACK_PACK_H
#define KILN_PACK_PACK_H

#include "core/report.h"
#include "pipeline/compiler/blob.h"
#include "pipeline/diagram/diagram.h"

typedef struct kiln_pack_leaf {
    const kiln_blob *code;
    const kiln_blob *reflection; /* May be null. */
    const kiln_blob *debug;      /* Kept apart from what ships. May be null. */
    bool is_base;                /* Shared by many families. */
    kiln_code_format format;
    kiln_stage stage;
    kiln_environment_id environment;
    const char *entry;
} kiln_pack_leaf;

typedef struct kiln_pack_entry {
    const kiln_library_entry *entry;
    const char *const *rules;
    size_t rule_count;
    const kiln_diagram *diagram; /* Its leaves are numbers of kiln_pack_leaf. */
} kiln_pack_entry;

typedef struct kiln_packed {
    kiln_buffer manifest, chunk;
    char chunk_name[2 * KILN_CHUNK_ID_SIZE + sizeof KILN_CHUNK_SUFFIX];
    uint32_t shader_count;
} kiln_packed;

/* Sorts `entries`. The bytes depend on what the library holds, and not on how the leaves were numbered. */
kiln_packed kiln_pack(kiln_pack_entry *entries, size_t entry_count, const kiln_pack_leaf *leaves, size_t leaf_count);
void kiln_packed_free(kiln_packed *packed);

/* Replaces the library in `folder` whole or not at all, and leaves alone every file that Kiln did not write. */
kiln_result kiln_packed_commit(const kiln_packed *packed, const char *folder, const kiln_reporter *reporter);

#endif
