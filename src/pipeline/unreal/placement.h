/* Which part each family goes to: pipeline/layout, plus what is particular to Unreal.
 *
 * Part "0" keeps the project's name, and is the only one that the engine opens by itself. Unrelated families may
 * share a map; they are placed together where they can be, and otherwise each of their parts has a copy. */
#ifndef KILN_UNREAL_PLACEMENT_H
#define KILN_UNREAL_PLACEMENT_H

#include "pipeline/layout/layout.h"
#include "pipeline/unreal/cook.h"

#define KILN_UNREAL_BASE_PART "0"

/* Of `request`, uses the count, rules, file, text, rebalance and partial, which says that the "families" are map
 * hashes and keeps the lines of the real ones. `pinned` marks the families that must be in the base part. The
 * layout's `chunk_of` is by family. Release it whatever the result. */
kiln_result kiln_unreal_place(const kiln_unreal_pool *pool, const kiln_unreal_sets *families, const bool *pinned,
                              const kiln_layout_desc *request, const kiln_reporter *reporter, kiln_layout *layout);

#endif
