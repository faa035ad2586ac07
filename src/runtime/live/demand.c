/* Demand is what the engine wants now, as against what a precache holds. Only demand holds back a swap. */
#include "runtime/live/pipeline.h"

void kiln_map_add_demand(kiln_live_map *map) {
    map->references++;
    if (map->demand++)
        return;
    map->is_announced = false;
    kiln_map_update_open_error(map);
    kiln_map_review(map);
}

void kiln_map_drop_demand(kiln_live_map *map) {
    while (map) {
        kiln_live_map *fallback = NULL;
        if (!KILN_DECREMENT(map->demand)) {
            while (map->held_shaders.next) {
                kiln_live_pipeline *held = KILN_OWNER(map->held_shaders.next, kiln_live_pipeline, in_holder);
                kiln_ring_remove(&held->in_holder);
                kiln_pipeline_drop_demand(held);
            }
            fallback = map->fallback;
            map->fallback = NULL;
            map->mode = KILN_LIVE_ON_DEMAND;
            kiln_map_update_open_error(map);
        }
        kiln_map_release(map);
        map = fallback;
    }
}

/* A single shader is held by its map, and so must not hold the map in turn. */
void kiln_pipeline_add_demand(kiln_live_pipeline *pipeline) {
    if (pipeline->demand++)
        return;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline) && !pipeline->owned->shader_only; i++)
        kiln_map_add_demand(pipeline->stages[i].map);
    kiln_pipeline_advance(pipeline);
}

void kiln_pipeline_drop_demand(kiln_live_pipeline *pipeline) {
    while (pipeline) {
        kiln_live_pipeline *fallback = NULL;
        if (!KILN_DECREMENT(pipeline->demand)) {
            fallback = pipeline->fallback;
            pipeline->fallback = NULL;
            kiln_pipeline_account(pipeline);
            for (uint32_t i = 0; i < kiln_stage_count(pipeline) && !pipeline->owned->shader_only; i++)
                kiln_map_drop_demand(pipeline->stages[i].map);
        }
        kiln_pipeline_release(pipeline);
        pipeline = fallback;
    }
}
