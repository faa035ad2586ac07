/* A pipeline's life. Equal states are one pipeline. */
#include "runtime/live/pipeline.h"

static void free_pipeline(kiln_live_pipeline *pipeline) {
    for (uint32_t i = 0; i < kiln_stage_count(pipeline) && pipeline->stages[i].map; i++) {
        kiln_ring_remove(&pipeline->stages[i].in_map);
        kiln_map_release(pipeline->stages[i].map);
    }
    kiln_live_free(pipeline->live, pipeline->owned);
    kiln_live_free(pipeline->live, pipeline);
}

static kiln_live_pipeline *create_pipeline(kiln_live *live, kiln_span key, kiln_id id, int32_t priority) {
    kiln_owned_state *owned = kiln_state_from_key(&live->desc.allocator, key);
    kiln_live_pipeline *pipeline =
        owned ? kiln_live_allocate(live, sizeof *pipeline + owned->state.stage_count * sizeof *pipeline->stages) : NULL;
    if (!pipeline) {
        kiln_live_free(live, owned);
        return NULL;
    }
    *pipeline = (kiln_live_pipeline){
        .keyed.id = id, .live = live, .owned = owned, .references = 1, .priority = priority, .sequence = 1};
    for (uint32_t i = 0; i < owned->state.stage_count; i++) {
        kiln_stage_link *stage = &pipeline->stages[i];
        *stage =
            (kiln_stage_link){.map = kiln_map_get(live, owned->state.stages[i].name, priority), .pipeline = pipeline};
        if (!stage->map) {
            free_pipeline(pipeline);
            return NULL;
        }
        kiln_ring_append(&stage->map->stages, &stage->in_map);
    }
    kiln_index_add(&live->pipelines, &live->desc.allocator, &pipeline->keyed);
    kiln_ring_append(&live->all_pipelines, &pipeline->in_live);
    kiln_pipeline_rebind(pipeline, false);
    return pipeline;
}

kiln_live_pipeline *kiln_pipeline_get(kiln_live *live, kiln_span key, int32_t priority) {
    KILN_ASSERT(kiln_live_is_locked(live));
    kiln_id id = kiln_id_of(key.data, key.size);
    kiln_live_pipeline *pipeline = (kiln_live_pipeline *)kiln_index_find(&live->pipelines, id);
    if (!pipeline)
        return create_pipeline(live, key, id, priority);
    pipeline->references++;
    if (priority > pipeline->priority) {
        pipeline->priority = priority;
        kiln_pipeline_advance(pipeline);
    }
    return pipeline;
}

void kiln_pipeline_release(kiln_live_pipeline *pipeline) {
    if (KILN_DECREMENT(pipeline->references))
        return;
    KILN_ASSERT(!pipeline->demand && !pipeline->waiters.next);
    kiln_index_remove(&pipeline->live->pipelines, &pipeline->keyed);
    kiln_ring_remove(&pipeline->in_live);
    kiln_pipeline_unbind(pipeline);
    free_pipeline(pipeline);
}
