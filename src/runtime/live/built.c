/* The engine's pipelines: each created once, and destroyed when the GPU has finished with it. */
#include "runtime/live/live.h"

static void let_parts_go(kiln_live *live, kiln_built *built) {
    for (uint32_t i = 0; i < built->use_count; i++)
        kiln_use_end(&built->uses[i], built->is_done);
    kiln_values_release(live, built->values);
    kiln_live_free(live, built->state);
    built->values = NULL;
    built->state = NULL;
}

static void free_built(kiln_live *live, kiln_built *built) {
    kiln_live_unqueue(live, &built->task);
    let_parts_go(live, built);
    kiln_messages_release(live, built->messages);
    kiln_live_free(live, built);
}

static void destroy(kiln_live *live, kiln_built *built) {
    kiln_live_unlock(live);
    if (live->desc.destroy_pipeline)
        live->desc.destroy_pipeline(live->desc.user, built->handle);
    kiln_live_lock(live);
    live->stats.pipelines--;
    free_built(live, built);
}

/* No binding has it any more. */
static void retire(kiln_live *live, kiln_built *built) {
    if (!built->is_done || built->result)
        free_built(live, built);
    else if (built->was_drawn)
        kiln_ring_append(&live->retiring, &built->retired);
    else
        kiln_live_queue(live, &built->task, KILN_LIVE_UPKEEP);
}

static void conclude(kiln_live *live, kiln_built *built, kiln_result result) {
    built->is_done = true;
    built->result = result;
    /* Whoever asks later may have better luck. */
    if (result || !built->bindings.next)
        kiln_index_remove(&live->builts, &built->keyed);
    let_parts_go(live, built);
    KILN_EACH(at, &built->bindings) {
        kiln_binding_advance(KILN_OWNER(at, kiln_binding, in_built));
    }
    if (!built->bindings.next)
        retire(live, built);
}

static kiln_result fault_of_shaders(const kiln_built *built) {
    for (uint32_t i = 0; i < built->use_count; i++)
        if (built->uses[i].shader && built->uses[i].shader->result)
            return built->uses[i].shader->result;
    return KILN_OK;
}

static kiln_result create(kiln_live *live, kiln_built *built) {
    const kiln_shader *shaders[KILN_PIPELINE_MAX_STAGES];
    for (uint32_t i = 0; i < built->use_count; i++)
        shaders[i] = built->uses[i].shader ? built->uses[i].shader->code : NULL;
    kiln_live_pipeline_parts parts = {&built->state->state, shaders, built->values->material};
    kiln_listener listener;
    kiln_listen(live, &listener);
    uint64_t handle = 0;
    built->is_running = true;
    kiln_live_unlock(live);
    kiln_result result = live->desc.create_pipeline(live->desc.user, &parts, &listener.reporter, &handle);
    kiln_live_lock(live);
    built->is_running = false;
    built->handle = handle;
    built->messages = listener.messages;
    live->stats.pipelines += !result;
    live->stats.pipelines_created += !result;
    return result;
}

static void work_on_built(kiln_live *live, kiln_live_task *task) {
    kiln_built *built = KILN_OWNER(task, kiln_built, task);
    if (built->is_done) {
        destroy(live, built);
        return;
    }
    kiln_result fault = fault_of_shaders(built);
    conclude(live, built, fault ? fault : create(live, built));
}

void kiln_built_advance(kiln_live *live, kiln_built *built, int32_t priority) {
    if (built->is_done || built->is_running)
        return;
    built->priority = KILN_MAX(built->priority, priority);
    bool has_code = true;
    for (uint32_t i = 0; i < built->use_count; i++) {
        kiln_live_shader *shader = built->uses[i].shader;
        if (!shader || shader->code)
            continue;
        has_code = false;
        kiln_shader_load(shader, built->priority);
    }
    if (has_code || fault_of_shaders(built))
        kiln_live_queue(live, &built->task, built->priority);
}

static kiln_id content_id(const kiln_binding *binding, const kiln_values *values) {
    const kiln_pipeline_state *state = &binding->pipeline->owned->state;
    kiln_id id = kiln_id_join(kiln_id_of(state->description, state->description_size), values->state_id);
    id = kiln_id_join(id, (kiln_id){{state->description_format, state->stage_count}});
    for (uint32_t i = 0; i < state->stage_count; i++)
        id = kiln_id_join(id, binding->uses[i].shader->code_id);
    return id;
}

static kiln_built *start_built(kiln_live *live, const kiln_binding *binding, kiln_values *values, kiln_id id) {
    uint32_t count = kiln_stage_count(binding->pipeline);
    kiln_built *built = kiln_live_allocate(live, sizeof *built + count * sizeof *built->uses);
    kiln_owned_state *state = built ? kiln_state_from_key(&live->desc.allocator, binding->pipeline->owned->key) : NULL;
    if (!state) {
        kiln_live_free(live, built);
        return NULL;
    }
    *built = (kiln_built){.keyed.id = id,
                          .priority = INT32_MIN,
                          .task = {.run = work_on_built, .kind = KILN_TASK_CREATE},
                          .state = state,
                          .values = values,
                          .use_count = count};
    values->references++;
    for (uint32_t i = 0; i < count; i++) {
        built->uses[i].built = built;
        if (!binding->uses[i].shader->result)
            kiln_use_begin(&built->uses[i], binding->uses[i].shader);
    }
    kiln_index_add(&live->builts, &live->desc.allocator, &built->keyed);
    return built;
}

bool kiln_built_join(kiln_binding *binding) {
    kiln_live *live = binding->pipeline->live;
    kiln_values *values = binding->uses[kiln_binding_material_stage(binding)].values;
    kiln_id id = content_id(binding, values);
    kiln_built *built = (kiln_built *)kiln_index_find(&live->builts, id);
    binding->built = built ? built : start_built(live, binding, values, id);
    if (binding->built)
        kiln_ring_append(&binding->built->bindings, &binding->in_built);
    return binding->built != NULL;
}

void kiln_built_leave(kiln_binding *binding) {
    kiln_built *built = binding->built;
    kiln_ring_remove(&binding->in_built);
    if (!built || built->bindings.next || built->is_running)
        return;
    kiln_index_remove(&binding->pipeline->live->builts, &built->keyed);
    retire(binding->pipeline->live, built);
}

bool kiln_live_destroy_retired(kiln_live *live, uint64_t submitted, uint64_t completed) {
    kiln_built *oldest = live->retired.next ? KILN_OWNER(live->retired.next, kiln_built, retired) : NULL;
    if (oldest && oldest->last_submitted <= completed) {
        kiln_ring_remove(&oldest->retired);
        destroy(live, oldest);
        return true;
    }
    if (!live->unstamped.next)
        return false;
    KILN_OWNER(live->unstamped.next, kiln_built, retired)->last_submitted = submitted;
    kiln_ring_append(&live->retired, live->unstamped.next);
    return true;
}
