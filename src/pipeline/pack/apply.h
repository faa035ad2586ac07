/* Reading libraries whole: one with its patches applied, or several as one. */
#ifndef KILN_PACK_APPLY_H
#define KILN_PACK_APPLY_H

#include "pipeline/pack/content.h"
#include "pipeline/pack/pack.h"

/* Replaces `*library` with the end of the chain, as a game would mount it. A failure closes it and leaves null. */
kiln_result kiln_mount_patches(kiln_library **library, const kiln_library_desc *desc, const char *const *patches,
                               size_t patch_count);

/* A library with all that it holds. */
typedef struct kiln_loaded_library {
    kiln_library *library;
    kiln_content content;
    kiln_packed base; /* After more patches than can be mounted, what the earlier ones gave. */
} kiln_loaded_library;

/* Takes any number of patches, and checks the identity. `loaded` starts from zero and must not move; release it either
 * way. */
kiln_result kiln_load_library(const char *path, const char *const *patches, size_t patch_count,
                              const kiln_reporter *reporter, kiln_loaded_library *loaded);
void kiln_loaded_library_free(kiln_loaded_library *loaded);

/* merge.c: fills and finishes `content`. Fails with INPUT if two libraries differ on one name and target, or on a
 * family's chunk. Nulls among the libraries are passed over. */
kiln_result kiln_content_merge(kiln_content *content, kiln_library *const *libraries, size_t count,
                               const kiln_reporter *reporter);

#endif
