/* Pipelines and single shaders, as an engine asks for them and draws with them. */
#include "runtime/live/live.h"

#include "runtime/precache/recording.h"

int32_t kiln_pipeline_priority(const kiln_live_pipeline *pipeline) {
    int32_t priority = pipeline->awaited ? KILN_LIVE_PRIORITY_AWAITED : pipeline->priority;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline) && pipeline->demand; i++)
        priority = KILN_MAX(priority, kiln_map_priority(pipeline->stages[i].map));
    return priority;
}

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
    if (--pipeline->references)
        return;
    kiln_index_remove(&pipeline->live->pipelines, &pipeline->keyed);
    kiln_ring_remove(&pipeline->in_live);
    kiln_pipeline_unbind(pipeline);
    free_pipeline(pipeline);
}

/* Turns a reference into demand. A single shader is held by its map, and so must not hold the map in turn. */
static void add_demand(kiln_live_pipeline *pipeline) {
    if (pipeline->demand++)
        return;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline) && !pipeline->owned->shader_only; i++)
        kiln_map_add_demand(pipeline->stages[i].map);
    kiln_pipeline_advance(pipeline);
}

void kiln_pipeline_drop_demand(kiln_live_pipeline *pipeline) {
    while (pipeline) {
        kiln_live_pipeline *fallback = NULL;
        if (!--pipeline->demand) {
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

kiln_result kiln_live_request_pipeline(kiln_live *live, const kiln_pipeline_state *state, kiln_live_pipeline **out) {
    if (out)
        *out = NULL;
    if (!live || !out || !live->desc.create_pipeline)
        return KILN_LIVE_FAIL_ARGUMENT(live,
                                       "a pipeline needs somewhere to put it, and the callback `create_pipeline`");
    kiln_state_key key;
    kiln_result result = kiln_state_key_make(&live->desc.allocator, &live->desc.reporter, state, false, &key);
    if (result)
        return result;
    kiln_live_lock(live);
    *out = kiln_pipeline_get(live, key.span, KILN_LIVE_PRIORITY_INHERITED);
    if (*out) {
        (*out)->requests++;
        add_demand(*out);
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
    pipeline->requests--;
    kiln_pipeline_drop_demand(pipeline);
    kiln_live_unlock(live);
}

static bool is_in_state(const kiln_live_pipeline *pipeline, kiln_binding_state state) {
    const kiln_live_binding *binding = pipeline->bindings[KILN_CURRENT];
    return (binding ? binding->state : KILN_BINDING_FAILED) == state;
}

static void note_first_use(kiln_live_pipeline *pipeline, bool can_be_late) {
    kiln_live *live = pipeline->live;
    pipeline->was_used = true;
    live->stats.pipelines_late += can_be_late && is_in_state(pipeline, KILN_BINDING_PENDING);
    if (live->recording && !kiln_recording_holds(live->recording, pipeline->keyed.id))
        live->recording_is_incomplete |= !kiln_recording_merge(live->recording, pipeline->owned->key, 1, live->ticks);
    pipeline->priority = KILN_MAX(pipeline->priority, KILN_LIVE_PRIORITY_DRAWN);
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++)
        pipeline->stages[i].map->was_drawn = true;
    kiln_pipeline_advance(pipeline);
}

static bool is_synchronous(const kiln_live_pipeline *pipeline) {
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++)
        if (pipeline->stages[i].map->mode == KILN_LIVE_SYNCHRONOUS)
            return true;
    return false;
}

/* What a draw does first. Gives the current binding if that is ready. */
static kiln_live_binding *prepare(kiln_live_pipeline *pipeline, bool can_be_late) {
    if (pipeline->lacks_memory)
        kiln_pipeline_rebind(pipeline, false);
    if (!pipeline->was_used)
        note_first_use(pipeline, can_be_late);
    if (is_in_state(pipeline, KILN_BINDING_PENDING) && is_synchronous(pipeline)) {
        pipeline->awaited++;
        kiln_pipeline_advance(pipeline);
        while (is_in_state(pipeline, KILN_BINDING_PENDING))
            kiln_live_help(pipeline->live);
        pipeline->awaited--;
    }
    bool is_ready = pipeline->is_matched && is_in_state(pipeline, KILN_BINDING_READY);
    pipeline->was_missed |= !is_ready;
    return is_ready ? pipeline->bindings[KILN_CURRENT] : NULL;
}

static kiln_live_pipeline *fallback_of(kiln_live_pipeline *pipeline) {
    const kiln_live_binding *binding = pipeline->bindings[KILN_CURRENT];
    if (binding && binding->result == KILN_ERROR_PRUNED)
        return NULL;
    if (pipeline->fallback)
        return pipeline->fallback;
    kiln_live *live = pipeline->live;
    kiln_pipeline_stage stages[KILN_PIPELINE_MAX_STAGES];
    kiln_pipeline_state state = pipeline->owned->state;
    bool has_fallback = false;
    for (uint32_t i = 0; i < state.stage_count; i++) {
        const kiln_live_map *fallback = pipeline->stages[i].map->fallback;
        stages[i] = state.stages[i];
        stages[i].name = fallback ? fallback->name : stages[i].name;
        has_fallback |= fallback != NULL;
    }
    state.stages = stages;
    kiln_state_key key;
    if (!has_fallback || kiln_state_key_make(&live->desc.allocator, NULL, &state, false, &key))
        return NULL;
    pipeline->fallback = kiln_pipeline_get(live, key.span, KILN_LIVE_PRIORITY_INHERITED);
    if (pipeline->fallback)
        add_demand(pipeline->fallback);
    kiln_state_key_release(&live->desc.allocator, &key);
    return pipeline->fallback;
}

void kiln_pipeline_forget_draw(kiln_live_pipeline *pipeline) {
    atomic_fetch_or(&pipeline->sequence, 1U);
}

static bool recall_draw(kiln_live_pipeline *pipeline, kiln_live_draw *draw) {
    unsigned sequence = atomic_load(&pipeline->sequence);
    draw->pipeline = atomic_load(&pipeline->handle);
    draw->material = atomic_load(&pipeline->material);
    draw->map = atomic_load(&pipeline->material_map);
    draw->version = atomic_load(&pipeline->version);
    return !(sequence & 1) && sequence == atomic_load(&pipeline->sequence);
}

static void remember_draw(kiln_live_pipeline *pipeline, kiln_live_binding *binding) {
    uint32_t stage = kiln_binding_material_stage(binding);
    binding->object->was_drawn = binding->uses[stage].values->was_given = true;
    kiln_pipeline_forget_draw(pipeline);
    atomic_store(&pipeline->handle, binding->object->handle);
    atomic_store(&pipeline->material, binding->uses[stage].values->material);
    atomic_store(&pipeline->material_map, pipeline->stages[stage].map);
    atomic_store(&pipeline->version, pipeline->stages[stage].map->version);
    atomic_fetch_add(&pipeline->sequence, 1U);
}

static bool find_draw(kiln_live_pipeline *wanted, kiln_live_draw *draw) {
    kiln_live_lock(wanted->live);
    kiln_live_pipeline *pipeline = wanted;
    kiln_live_binding *binding = NULL;
    while (pipeline && !(binding = prepare(pipeline, pipeline == wanted)))
        pipeline = fallback_of(pipeline);
    *draw = (kiln_live_draw){.is_fallback = binding && pipeline != wanted};
    if (binding) {
        remember_draw(pipeline, binding);
        recall_draw(pipeline, draw);
    }
    kiln_live_unlock(wanted->live);
    return binding != NULL;
}

bool kiln_live_use(kiln_live_pipeline *pipeline, kiln_live_draw *out) {
    kiln_live_draw draw = {0};
    bool can_draw = pipeline && (recall_draw(pipeline, &draw) || find_draw(pipeline, &draw));
    if (out)
        kiln_desc_write(out, &draw, sizeof draw);
    return can_draw;
}

static kiln_result lend_shader(kiln_live_pipeline *holder, const kiln_shader **out) {
    for (;;) {
        kiln_live_binding *binding = prepare(holder, false);
        if (!binding)
            return holder->bindings[KILN_CURRENT] ? holder->bindings[KILN_CURRENT]->result : KILN_ERROR_MEMORY;
        kiln_live_shader *shader = binding->uses[0].shader;
        if (shader->code) {
            kiln_shader_lend(shader, false);
            *out = shader->code;
            return KILN_OK;
        }
        /* Its code was dropped, so the binding waits again. */
        kiln_binding_reload(binding);
    }
}

kiln_result kiln_live_get_shader(kiln_live_map *map, const kiln_axis_value *values, size_t value_count,
                                 const kiln_shader **out) {
    kiln_live *live = map ? map->live : NULL;
    if (out)
        *out = NULL;
    if (!live || !out)
        return KILN_LIVE_FAIL_ARGUMENT(live, "getting a shader needs a map and somewhere to put it");
    kiln_pipeline_stage stage = {map->name, values, (uint32_t)KILN_MIN(value_count, UINT32_MAX), false};
    kiln_pipeline_state state = {.stages = &stage, .stage_count = 1};
    kiln_state_key key;
    kiln_result result = kiln_state_key_make(&live->desc.allocator, &live->desc.reporter, &state, true, &key);
    if (result)
        return result;
    kiln_live_lock(live);
    kiln_live_pipeline *holder = kiln_pipeline_get(live, key.span, KILN_LIVE_PRIORITY_INHERITED);
    if (holder && holder->demand) {
        kiln_pipeline_release(holder);
    } else if (holder) {
        add_demand(holder);
        kiln_ring_append(&map->held_shaders, &holder->in_holder);
    }
    if (holder)
        result = lend_shader(holder, out);
    kiln_live_unlock(live);
    kiln_state_key_release(&live->desc.allocator, &key);
    return holder ? result : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}
