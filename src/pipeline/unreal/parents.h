/* Which material each instance derives from. Package names compare without regard to case, as in the engine. */
#ifndef KILN_UNREAL_PARENTS_H
#define KILN_UNREAL_PARENTS_H

#include "core/buffer.h"
#include "core/report.h"
#include "core/table.h"

/* All zero is empty. */
typedef struct kiln_unreal_parents {
    kiln_table packages;      /* By lower-case name. */
    kiln_table plugin_assets; /* The same for plug-ins, less the mount point. Null where that is ambiguous. */
    kiln_buffer key;
    kiln_arena arena;
} kiln_unreal_parents;

/* Reads an AssetRegistry.bin or lines of `child,parent`, whichever the file holds. */
kiln_result kiln_unreal_parents_read(kiln_unreal_parents *parents, const char *path, const kiln_reporter *reporter);
void kiln_unreal_parents_free(kiln_unreal_parents *parents);

/* Both may be package names or object paths. A parent that is empty or "None" makes the child a root. */
kiln_result kiln_unreal_parents_add(kiln_unreal_parents *parents, const char *child, const char *parent,
                                    kiln_location where, const kiln_reporter *reporter);

typedef struct kiln_unreal_ancestry {
    const char *package, *root;
    bool is_known; /* If not, the asset is its own root. */
} kiln_unreal_ancestry;

/* `asset` is as asset info of either version writes it. The names live as long as `parents`. */
kiln_unreal_ancestry kiln_unreal_ancestry_of(kiln_unreal_parents *parents, const char *asset);

/* registry.c: AssetRegistry.bin, versions 6 to 17, as far as each asset's Parent tag. */

bool kiln_unreal_is_registry(kiln_span bytes);
kiln_result kiln_unreal_registry_parse(kiln_span bytes, const char *path, kiln_unreal_parents *parents,
                                       const kiln_reporter *reporter);

#endif
