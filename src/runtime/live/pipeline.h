/* Pipelines as an engine asks for them, and their bindings to the versions of their maps. */
#ifndef KILN_LIVE_PIPELINE_H
#define KILN_LIVE_PIPELINE_H

#include "runtime/live/map.h"
#include "runtime/live/pipeline_object.h"

typedef enum kiln_binding_state {
    KILN_BINDING_PENDING,
    KILN_BINDING_READY,
    KILN_BINDING_ABSENT, /* No such permutation. That keeps no edit from being swapped in. */
    KILN_BINDING_FAILED,
} kiln_binding_state;

typedef struct kiln_live_binding {
    kiln_live_pipeline *pipeline;
    kiln_binding_state state;
    kiln_result result;
    kiln_pipeline_object *object;
    kiln_waiter object_waiter;
    kiln_messages *messages; /* Of a fault that is not a shader's or a map's. */
    uint32_t faulty_stage;
    bool has_own_fault;
    kiln_standing_error error;
    kiln_shader_use uses[];
} kiln_live_binding;

typedef struct kiln_stage_link {
    kiln_ring in_map;
    kiln_live_map *map;
    kiln_live_pipeline *pipeline;
} kiln_stage_link;

struct kiln_live_pipeline {
    kiln_keyed keyed;
    kiln_live *live;
    kiln_owned_state *owned;
    size_t references, demand, requests, awaited;
    int32_t priority;
    kiln_live_binding *bindings[2];
    bool is_counted[2]; /* In the `pending` of its maps. */
    bool is_pending;    /* As `pipelines_pending` has counted it. */
    bool lacks_memory;  /* For a binding, so it has none. */
    kiln_standing_error error;
    bool was_used, was_missed;
    bool is_matched; /* Its maps' current versions belong together. Swaps keep that so while it is in demand. */
    kiln_live_pipeline *fallback;
    kiln_ring waiters; /* Of precaches, which are woken when the current binding is no longer pending. */
    kiln_ring in_holder, in_live;

    /* What kiln_live_use reads without the lock. `sequence` is odd while the rest is not to be used. */
    atomic_uint sequence;
    _Atomic(uint64_t) handle, version;
    _Atomic(const kiln_material *) material;
    _Atomic(kiln_live_map *) material_map;
    kiln_stage_link stages[];
};

static inline uint32_t kiln_stage_count(const kiln_live_pipeline *pipeline) {
    return pipeline->owned->state.stage_count;
}

/* One that has no binding has failed for lack of memory. */
static inline kiln_binding_state kiln_current_state(const kiln_live_pipeline *pipeline) {
    const kiln_live_binding *binding = pipeline->bindings[KILN_CURRENT];
    return binding ? binding->state : KILN_BINDING_FAILED;
}

/* Sends kiln_live_use back to the lock. */
static inline void kiln_pipeline_forget_draw(kiln_live_pipeline *pipeline) {
    atomic_fetch_or(&pipeline->sequence, 1U);
}

/* binding.c */

/* Brings its bindings in line with its maps' versions. */
void kiln_pipeline_rebind(kiln_live_pipeline *pipeline, bool retry_failed);
void kiln_pipeline_unbind(kiln_live_pipeline *pipeline);
/* For a single shader whose code was dropped. */
void kiln_binding_reload(kiln_live_binding *binding);
/* Takes its bindings as far as they can go, and raises what they wait for to its priority. */
void kiln_pipeline_advance(kiln_live_pipeline *pipeline);
/* After a change to its bindings' states or to its demand. */
void kiln_pipeline_account(kiln_live_pipeline *pipeline);
/* Whether a draw would see a difference in that stage after a swap. */
bool kiln_pipeline_stage_changes(const kiln_live_pipeline *pipeline, uint32_t stage);
bool kiln_pipeline_spans_maps(const kiln_live_pipeline *pipeline);
/* The first stage that has a material, or else the first. */
uint32_t kiln_binding_material_stage(const kiln_live_binding *binding);

/* pipeline.c */

/* With a new reference. Null when memory runs out. */
kiln_live_pipeline *kiln_pipeline_get(kiln_live *live, kiln_span key, int32_t priority);
void kiln_pipeline_release(kiln_live_pipeline *pipeline);

/* demand.c */

/* Turns a reference into demand. */
void kiln_pipeline_add_demand(kiln_live_pipeline *pipeline);
void kiln_pipeline_drop_demand(kiln_live_pipeline *pipeline);

#endif
