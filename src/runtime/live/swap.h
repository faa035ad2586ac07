/* Swapping maps whole, with those that share a pipeline, and telling their primitives in two phases. */
#ifndef KILN_LIVE_SWAP_H
#define KILN_LIVE_SWAP_H

#include "runtime/live/map.h"

typedef struct kiln_live_primitive {
    kiln_keyed keyed;
    void *pointer;
    size_t attachments;
    kiln_ring in_batch;
} kiln_live_primitive;

typedef struct kiln_attachment {
    kiln_keyed keyed;
    kiln_ring in_map;
    kiln_live_primitive *primitive;
    size_t count;
} kiln_attachment;

/* Makes this thread the one that polls and swaps. Fails, and reports that, if it is that already. */
kiln_result kiln_live_begin_swapping(kiln_live *live);
void kiln_live_end_swapping(kiln_live *live);

/* Maps and primitives that change together. All zero is empty, and it must stay in place. */
typedef struct kiln_swap_batch {
    kiln_ring maps, to_release, to_recreate;
    size_t units; /* Of work still to do for it. */
} kiln_swap_batch;

typedef enum kiln_swap_status {
    KILN_SWAP_NOTHING,
    KILN_SWAP_TAKEN,
    KILN_SWAP_WAITS,  /* For `*obstacle`, which is not settled. */
    KILN_SWAP_BROKEN, /* `*obstacle` is. */
} kiln_swap_status;

/* Adds the map, and those that must change with it, if they are ready. */
kiln_swap_status kiln_swap_batch_offer(kiln_swap_batch *batch, kiln_live_map *map, kiln_live_map **obstacle);
/* The first phase, for what was added since the last call. Both release the lock. */
void kiln_swap_batch_release_states(kiln_live *live, kiln_swap_batch *batch);
void kiln_swap_batch_complete(kiln_live *live, kiln_swap_batch *batch);
void kiln_map_detach_all(kiln_live_map *map);

#endif
