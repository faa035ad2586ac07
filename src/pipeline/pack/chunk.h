/* Laying out one chunk: which blobs it holds, in which order, and which of them are compressed together. */
#ifndef KILN_PACK_CHUNK_H
#define KILN_PACK_CHUNK_H

#include "pipeline/pack/content.h"

typedef struct kiln_planned_group {
    size_t first, count; /* Of the chunk's blobs. */
    bool solid;
} kiln_planned_group;

typedef struct kiln_chunk_plan {
    const char *name;
    KILN_ARRAY(const kiln_pack_family *) families; /* Sorted. The base chunk lists all that use it. */
    bool is_base;

    KILN_ARRAY(kiln_pack_blob *) blobs;
    KILN_ARRAY(kiln_planned_group) groups;
    kiln_arena arena;
} kiln_chunk_plan;

/* Fills `blobs` and `groups`. `load_order` is the content's. */
void kiln_chunk_plan_fill(kiln_chunk_plan *chunk, const kiln_table *load_order);
void kiln_chunk_plan_free(kiln_chunk_plan *chunk);

#endif
