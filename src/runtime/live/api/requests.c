/* Asking for maps and pipelines, and giving them up. */
#include "runtime/live/pipeline.h"

static bool leads_to(const kiln_live_map *from, const kiln_live_map *to) {
    while (from && from != to)
        from = from->fallback;
    return from != NULL;
}

static void apply_request(kiln_live_map *map, const kiln_live_map_desc *desc, int32_t priority) {
    bool wants_more = desc->mode > map->mode || priority > map->priority;
    map->mode = KILN_MAX(map->mode, desc->mode);
    map->priority = map->requests ? KILN_MAX(map->priority, priority) : priority;
    map->requests++;
    kiln_map_add_demand(map);
    if (desc->fallback && !map->fallback) {
        map->fallback = desc->fallback;
        kiln_map_add_demand(map->fallback);
    }
    if (wants_more)
        kiln_map_raise(map);
    if (desc->mode != KILN_LIVE_SYNCHRONOUS)
        return;
    kiln_map_await(map);
    while (kiln_map_is_opening(map) || kiln_map_is_loading(map)) {
        kiln_map_refresh(map, INT32_MIN);
        kiln_live_help(map->live);
    }
    KILN_DECREMENT(map->awaited);
    while (kiln_live_report_next(map->live)) {
    }
}

kiln_result kiln_live_request_map(kiln_live *live, const kiln_live_map_desc *their_desc, kiln_live_map **out) {
    kiln_live_map_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    if (!live || !out || !desc.name || (unsigned)desc.mode > KILN_LIVE_SYNCHRONOUS ||
        (desc.fallback && desc.fallback->live != live))
        return KILN_LIVE_FAIL_ARGUMENT(live, "a request needs a name, a known mode and somewhere to put the map, and "
                                             "its fallback must be of the same kiln_live");
    int32_t priority = kiln_live_clamp_priority(desc.priority);
    kiln_live_lock(live);
    kiln_live_map *map = kiln_map_get(live, desc.name, priority);
    bool is_circular = map && leads_to(desc.fallback, map);
    if (map && !is_circular)
        apply_request(map, &desc, priority);
    if (map)
        kiln_map_release(map);
    kiln_live_unlock(live);
    if (is_circular)
        return KILN_FAIL(&live->desc.reporter, KILN_ERROR_ARGUMENT, "live.fallback", KILN_NOWHERE,
                         "'%s' would fall back on itself", desc.name);
    *out = map;
    return map ? KILN_OK : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}

void kiln_live_release_map(kiln_live_map *map) {
    if (!map)
        return;
    kiln_live *live = map->live;
    kiln_live_lock(live);
    bool is_requested = map->requests != 0;
    if (is_requested) {
        map->requests--;
        kiln_map_drop_demand(map);
    }
    kiln_live_unlock(live);
    if (!is_requested)
        (void)KILN_LIVE_FAIL_ARGUMENT(live, "a map was released more often than it was requested");
}

void kiln_live_get_map_info(kiln_live_map *map, kiln_live_map_info *their_info) {
    kiln_live_map_info info = {.name = "", .error = KILN_ERROR_ARGUMENT};
    if (map) {
        kiln_live_lock(map->live);
        kiln_live_values *values = map->versions[KILN_CURRENT].values;
        if (values)
            values->was_given = true;
        info = (kiln_live_map_info){.name = map->name,
                                    .version = map->version,
                                    .material = values ? values->material : NULL,
                                    .is_pending = !kiln_map_is_settled(map) || kiln_ring_is_linked(&map->in_swaps),
                                    .error = kiln_map_error(map)};
        kiln_live_unlock(map->live);
    }
    if (their_info)
        kiln_desc_write(their_info, &info, sizeof info);
}

kiln_result kiln_live_request_pipeline(kiln_live *live, const kiln_pipeline_state *state, kiln_live_pipeline **out) {
    if (out)
        *out = NULL;
    if (!live || !out || !live->desc.create_pipeline)
        return KILN_LIVE_FAIL_ARGUMENT(live,
                                       "a pipeline needs somewhere to put it, and the callback `create_pipeline`");
    kiln_state_key key;
    KILN_TRY(kiln_state_key_make(&live->desc.allocator, &live->desc.reporter, state, false, &key));
    kiln_live_lock(live);
    *out = kiln_pipeline_get(live, key.span, KILN_LIVE_PRIORITY_INHERITED);
    if (*out) {
        (*out)->requests++;
        kiln_pipeline_add_demand(*out);
    }
    kiln_live_unlock(live);
    kiln_state_key_release(&live->desc.allocator, &key);
    return *out ? KILN_OK : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}

void kiln_live_release_pipeline(kiln_live_pipeline *pipeline) {
    if (!pipeline)
        return;
    kiln_live *live = pipeline->live;
    kiln_live_lock(live);
    bool is_requested = pipeline->requests != 0;
    if (is_requested) {
        pipeline->requests--;
        kiln_pipeline_drop_demand(pipeline);
    }
    kiln_live_unlock(live);
    if (!is_requested)
        (void)KILN_LIVE_FAIL_ARGUMENT(live, "a pipeline was released more often than it was requested");
}
