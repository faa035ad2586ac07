/* The engine's pipelines: each created once, and destroyed when the GPU has finished with it. */
#include "runtime/live/live.h"

static void let_parts_go(kiln_live *live, kiln_pipeline_object *object) {
    for (uint32_t i = 0; i < object->use_count; i++)
        kiln_use_end(&object->uses[i], object->is_done);
    kiln_values_release(live, object->values);
    kiln_live_free(live, object->state);
    object->values = NULL;
    object->state = NULL;
}

static void free_object(kiln_live *live, kiln_pipeline_object *object) {
    kiln_live_unqueue(live, &object->task);
    let_parts_go(live, object);
    kiln_messages_release(live, object->messages);
    kiln_live_free(live, object);
}

static void destroy(kiln_live *live, kiln_pipeline_object *object) {
    kiln_live_unlock(live);
    if (live->desc.destroy_pipeline)
        live->desc.destroy_pipeline(live->desc.user, object->handle);
    kiln_live_lock(live);
    live->stats.pipelines--;
    free_object(live, object);
}

/* No binding has it any more. */
static void retire(kiln_live *live, kiln_pipeline_object *object) {
    if (!object->is_done || object->result)
        free_object(live, object);
    else if (object->was_drawn)
        kiln_ring_append(&live->retiring, &object->retired);
    else
        kiln_live_queue(live, &object->task, KILN_LIVE_PRIORITY_CLEANUP);
}

static void conclude(kiln_live *live, kiln_pipeline_object *object, kiln_result result) {
    object->is_done = true;
    object->result = result;
    /* Whoever asks later may have better luck. */
    if (result || !object->bindings.next)
        kiln_index_remove(&live->objects, &object->keyed);
    let_parts_go(live, object);
    KILN_EACH(at, &object->bindings) {
        kiln_binding_advance(KILN_OWNER(at, kiln_live_binding, in_object));
    }
    if (!object->bindings.next)
        retire(live, object);
}

static kiln_result fault_of_shaders(const kiln_pipeline_object *object) {
    for (uint32_t i = 0; i < object->use_count; i++)
        if (object->uses[i].shader && object->uses[i].shader->result)
            return object->uses[i].shader->result;
    return KILN_OK;
}

static kiln_result create(kiln_live *live, kiln_pipeline_object *object) {
    const kiln_shader *shaders[KILN_PIPELINE_MAX_STAGES];
    for (uint32_t i = 0; i < object->use_count; i++)
        shaders[i] = object->uses[i].shader ? object->uses[i].shader->code : NULL;
    kiln_live_pipeline_parts parts = {&object->state->state, shaders, object->values->material};
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    uint64_t handle = 0;
    object->is_running = true;
    kiln_live_unlock(live);
    kiln_result result = live->desc.create_pipeline(live->desc.user, &parts, &collector.reporter, &handle);
    kiln_live_lock(live);
    object->is_running = false;
    object->handle = handle;
    object->messages = collector.messages;
    live->stats.pipelines += !result;
    live->stats.pipelines_created += !result;
    return result;
}

static void work_on_object(kiln_live *live, kiln_live_task *task) {
    kiln_pipeline_object *object = KILN_OWNER(task, kiln_pipeline_object, task);
    if (object->is_done) {
        destroy(live, object);
        return;
    }
    kiln_result fault = fault_of_shaders(object);
    conclude(live, object, fault ? fault : create(live, object));
}

void kiln_pipeline_object_advance(kiln_live *live, kiln_pipeline_object *object, int32_t priority) {
    if (object->is_done || object->is_running)
        return;
    object->priority = KILN_MAX(object->priority, priority);
    bool has_code = true;
    for (uint32_t i = 0; i < object->use_count; i++) {
        kiln_live_shader *shader = object->uses[i].shader;
        if (!shader || shader->code)
            continue;
        has_code = false;
        kiln_shader_load(shader, object->priority);
    }
    if (has_code || fault_of_shaders(object))
        kiln_live_queue(live, &object->task, object->priority);
}

static kiln_id content_id(const kiln_live_binding *binding, const kiln_live_values *values) {
    const kiln_pipeline_state *state = &binding->pipeline->owned->state;
    kiln_id id = kiln_id_join(kiln_id_of(state->description, state->description_size), values->state_id);
    id = kiln_id_join(id, (kiln_id){{state->description_format, state->stage_count}});
    for (uint32_t i = 0; i < state->stage_count; i++)
        id = kiln_id_join(id, binding->uses[i].shader->code_id);
    return id;
}

static kiln_pipeline_object *start_object(kiln_live *live, const kiln_live_binding *binding, kiln_live_values *values,
                                          kiln_id id) {
    uint32_t count = kiln_stage_count(binding->pipeline);
    kiln_pipeline_object *object = kiln_live_allocate(live, sizeof *object + count * sizeof *object->uses);
    kiln_owned_state *state = object ? kiln_state_from_key(&live->desc.allocator, binding->pipeline->owned->key) : NULL;
    if (!state) {
        kiln_live_free(live, object);
        return NULL;
    }
    *object = (kiln_pipeline_object){.keyed.id = id,
                                     .priority = INT32_MIN,
                                     .task = {.run = work_on_object, .kind = KILN_TASK_CREATE},
                                     .state = state,
                                     .values = values,
                                     .use_count = count};
    values->references++;
    for (uint32_t i = 0; i < count; i++) {
        object->uses[i].object = object;
        if (!binding->uses[i].shader->result)
            kiln_use_begin(&object->uses[i], binding->uses[i].shader);
    }
    kiln_index_add(&live->objects, &live->desc.allocator, &object->keyed);
    return object;
}

bool kiln_pipeline_object_join(kiln_live_binding *binding) {
    kiln_live *live = binding->pipeline->live;
    kiln_live_values *values = binding->uses[kiln_binding_material_stage(binding)].values;
    kiln_id id = content_id(binding, values);
    kiln_pipeline_object *object = (kiln_pipeline_object *)kiln_index_find(&live->objects, id);
    binding->object = object ? object : start_object(live, binding, values, id);
    if (binding->object)
        kiln_ring_append(&binding->object->bindings, &binding->in_object);
    return binding->object != NULL;
}

void kiln_pipeline_object_leave(kiln_live_binding *binding) {
    kiln_pipeline_object *object = binding->object;
    kiln_ring_remove(&binding->in_object);
    if (!object || object->bindings.next || object->is_running)
        return;
    kiln_index_remove(&binding->pipeline->live->objects, &object->keyed);
    retire(binding->pipeline->live, object);
}

bool kiln_live_destroy_retired(kiln_live *live, uint64_t submitted, uint64_t completed) {
    kiln_pipeline_object *oldest =
        live->retired.next ? KILN_OWNER(live->retired.next, kiln_pipeline_object, retired) : NULL;
    if (oldest && oldest->last_submitted <= completed) {
        kiln_ring_remove(&oldest->retired);
        destroy(live, oldest);
        return true;
    }
    if (!live->unstamped.next)
        return false;
    KILN_OWNER(live->unstamped.next, kiln_pipeline_object, retired)->last_submitted = submitted;
    kiln_ring_append(&live->retired, live->unstamped.next);
    return true;
}
