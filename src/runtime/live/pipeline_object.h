/* The engine's pipelines: each created once, and destroyed when the GPU has finished with it. */
#ifndef KILN_LIVE_PIPELINE_OBJECT_H
#define KILN_LIVE_PIPELINE_OBJECT_H

#include "runtime/live/shader.h"
#include "runtime/live/state.h"

typedef enum kiln_object_phase {
    KILN_OBJECT_WAITING, /* For its shaders' code, or for its turn. */
    KILN_OBJECT_CREATING,
    KILN_OBJECT_DONE,
} kiln_object_phase;

typedef struct kiln_pipeline_object {
    kiln_keyed keyed;
    kiln_live *live;
    kiln_ring waiters; /* Of the bindings that have it. */
    kiln_ring retired;
    uint64_t handle, last_submitted;
    kiln_object_phase phase;
    bool was_drawn;
    kiln_result result;
    kiln_messages *messages;
    int32_t priority;
    kiln_live_task task;
    kiln_owned_state *state; /* This and the rest are kept only until it is done. */
    kiln_live_values *values;
    uint32_t use_count;
    kiln_shader_use uses[];
} kiln_pipeline_object;

/* Finds or starts the object for stages whose shaders are known. The waiter keeps it, and is woken when it is done.
 * Null when memory runs out. */
kiln_pipeline_object *kiln_pipeline_object_join(kiln_live *live, const kiln_owned_state *owned,
                                                const kiln_shader_use *stages, kiln_live_values *values,
                                                kiln_waiter *waiter);
void kiln_pipeline_object_leave(kiln_pipeline_object *object, kiln_waiter *waiter);
void kiln_pipeline_object_advance(kiln_pipeline_object *object, int32_t priority);
/* Does a little, and gives false if there was nothing to do. Releases the lock. */
bool kiln_live_destroy_retired(kiln_live *live, uint64_t submitted, uint64_t completed);

#endif
