#ifndef KILN_PACK_MERGE_H
#define KILN_PACK_MERGE_H

#include "pipeline/pack/content.h"

/* Fills and finishes `content`. Fails with INPUT if two libraries differ on one name and target, or on a family's
 * chunk. Nulls among the libraries are passed over. */
kiln_result kiln_content_merge(kiln_content *content, kiln_library *const *libraries, size_t count,
                               const kiln_reporter *reporter);

#endif
