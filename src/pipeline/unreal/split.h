/* Splitting one archive into parts. */
#ifndef KILN_UNREAL_SPLIT_H
#define KILN_UNREAL_SPLIT_H

#include "pipeline/layout/layout.h"
#include "pipeline/unreal/cook.h"
#include "pipeline/unreal/writer.h"

typedef struct kiln_unreal_split_desc {
    const char *archive, *folder;
    const char *assetinfo, *registry; /* Null to look where a cook leaves them. */
    const char *layout;               /* Null for a file in `folder`. */
    uint32_t parts;                   /* Counts the base part, but not those that rules name. */
    const kiln_layout_rule *rules;
    size_t rule_count;
    bool allows_hashes; /* Without asset info, place each map by itself. Otherwise that is refused. */
    bool rebalance;
} kiln_unreal_split_desc;

typedef struct kiln_unreal_split {
    kiln_unreal_cook cook;
    kiln_unreal_output *parts; /* The base part is first. */
    uint32_t *family_counts;   /* By part. */
    size_t part_count;
    const char *grouping; /* "family", "asset" or "map hash". */
    const char *layout;
    /* The copies beyond the first. */
    uint64_t duplicated_shaders, duplicated_bytes, duplicated_maps;
} kiln_unreal_split;

/* Writes all parts or none, then removes those of an earlier split that are left over. Free `split` either way. */
kiln_result kiln_unreal_split_run(const kiln_unreal_split_desc *desc, const kiln_reporter *reporter,
                                  kiln_unreal_split *split);
void kiln_unreal_split_free(kiln_unreal_split *split);

/* placement.c: which part each family goes to: pipeline/layout, plus what is particular to Unreal.
 *
 * Part "0" keeps the project's name, and is the only one that the engine opens by itself. Unrelated families may
 * share a map; they are placed together where they can be, and otherwise each of their parts has a copy. */

#define KILN_UNREAL_BASE_PART "0"

/* Of `request`, uses the count, rules, file, text, rebalance and partial, which says that the "families" are map
 * hashes and keeps the lines of the real ones. `pinned` marks the families that must be in the base part. The
 * layout's `chunk_of` is by family. Release it whatever the result. */
kiln_result kiln_unreal_place(const kiln_unreal_pool *pool, const kiln_unreal_sets *families, const bool *pinned,
                              const kiln_layout_desc *request, const kiln_reporter *reporter, kiln_layout *layout);

#endif
