/* Drawing with a pipeline, and borrowing a single shader. */
#include "runtime/live/pipeline.h"

#include "runtime/precache/recording.h"

static void note_first_use(kiln_live_pipeline *pipeline, bool can_be_late) {
    kiln_live *live = pipeline->live;
    pipeline->was_used = true;
    live->stats.pipelines_late += can_be_late && kiln_current_state(pipeline) == KILN_BINDING_PENDING;
    if (live->recording && !kiln_recording_holds(live->recording, pipeline->keyed.id) &&
        kiln_recording_merge(live->recording, pipeline->owned->key, 1, live->ticks) != KILN_OK)
        live->recording_is_incomplete = true;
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
    if (kiln_current_state(pipeline) == KILN_BINDING_PENDING && is_synchronous(pipeline)) {
        pipeline->awaited++;
        kiln_pipeline_advance(pipeline);
        while (kiln_current_state(pipeline) == KILN_BINDING_PENDING)
            kiln_live_help(pipeline->live);
        KILN_DECREMENT(pipeline->awaited);
    }
    bool is_ready = pipeline->is_matched && kiln_current_state(pipeline) == KILN_BINDING_READY;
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
        kiln_pipeline_add_demand(pipeline->fallback);
    kiln_state_key_release(&live->desc.allocator, &key);
    return pipeline->fallback;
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
    binding->object->was_drawn = true;
    binding->uses[stage].values->was_given = true;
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
    kiln_live_binding *binding = prepare(wanted, true);
    while (!binding && (pipeline = fallback_of(pipeline)))
        binding = prepare(pipeline, false);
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
    KILN_TRY(kiln_state_key_make(&live->desc.allocator, &live->desc.reporter, &state, true, &key));
    kiln_live_lock(live);
    kiln_live_pipeline *holder = kiln_pipeline_get(live, key.span, KILN_LIVE_PRIORITY_INHERITED);
    if (holder && holder->demand) {
        kiln_pipeline_release(holder);
    } else if (holder) {
        kiln_pipeline_add_demand(holder);
        kiln_ring_append(&map->held_shaders, &holder->in_holder);
    }
    kiln_result result = holder ? lend_shader(holder, out) : KILN_OK;
    kiln_live_unlock(live);
    kiln_state_key_release(&live->desc.allocator, &key);
    return holder ? result : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}
