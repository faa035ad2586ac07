/* What separates two libraries: as a list, and as a patch file. */
#ifndef KILN_PACK_PATCH_H
#define KILN_PACK_PATCH_H

#include "pipeline/pack/pack.h"

/* patch.c: appends the file. `release` is the level at which `kiln apply` is to pack. */
void kiln_patch_write(const kiln_content *old, const kiln_content *now, bool release, const kiln_pack_options *options,
                      kiln_buffer *out);

/* diff.c */

/* Distinct shaders that only one side has, and their decoded bytes. */
typedef struct kiln_shader_changes {
    uint64_t added, removed, added_bytes, removed_bytes;
} kiln_shader_changes;

typedef struct kiln_entry_change {
    const kiln_pack_entry *old, *now; /* One is null for an entry that was added or removed. */
    kiln_shader_changes shaders;
    bool map_differs, data_differs;
} kiln_entry_change;

typedef struct kiln_diff {
    KILN_ARRAY(kiln_entry_change) entries; /* Release with free(). */
    kiln_shader_changes shaders;
} kiln_diff;

kiln_diff kiln_diff_contents(const kiln_content *old, const kiln_content *now);
/* Whether the two give the same for every query. */
bool kiln_pack_entries_equal(const kiln_pack_entry *a, const kiln_pack_entry *b);

#endif
