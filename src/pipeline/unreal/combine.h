/* Making one archive out of several: merging and patching. */
#ifndef KILN_UNREAL_COMBINE_H
#define KILN_UNREAL_COMBINE_H

#include "pipeline/unreal/cook.h"
#include "pipeline/unreal/writer.h"

typedef struct kiln_unreal_combine_desc {
    const char *const *archives;
    size_t count;
    const char *output;
    const char *assetinfo; /* Null to look where a cook leaves it. */
    bool is_patch;         /* Take only those maps of the last archive that none of the others has. */
    bool keep_order;       /* Maps in the order of the inputs, not of their hashes. */
} kiln_unreal_combine_desc;

typedef struct kiln_unreal_combination {
    kiln_unreal_cook cook; /* What the maps were taken from. */
    kiln_unreal_output output;
} kiln_unreal_combination;

/* Free `made` whatever the result. */
kiln_result kiln_unreal_combine(const kiln_unreal_combine_desc *desc, const kiln_reporter *reporter,
                                kiln_unreal_combination *made);
void kiln_unreal_combination_free(kiln_unreal_combination *made);

#endif
