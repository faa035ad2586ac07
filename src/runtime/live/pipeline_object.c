#include "runtime/live/pipeline_object.h"

static void release_parts(kiln_live *live, kiln_pipeline_object *object) {
    for (uint32_t i = 0; i < object->use_count; i++)
        kiln_use_end(&object->uses[i], object->phase == KILN_OBJECT_DONE);
    kiln_values_release(live, object->values);
    kiln_live_free(live, object->state);
    object->values = NULL;
    object->state = NULL;
}

static void free_object(kiln_live *live, kiln_pipeline_object *object) {
    kiln_live_unqueue(live, &object->task);
    release_parts(live, object);
    kiln_messages_release(live, object->messages);
    kiln_live_free(live, object);
}

static void destroy(kiln_live *live, kiln_pipeline_object *object) {
    kiln_live_unlock(live);
    if (live->desc.destroy_pipeline)
        live->desc.destroy_pipeline(live->desc.user, object->handle);
    kiln_live_lock(live);
    KILN_DECREMENT(live->stats.pipelines);
    free_object(live, object);
}

/* No binding has it any more. */
static void retire(kiln_live *live, kiln_pipeline_object *object) {
    if (object->phase != KILN_OBJECT_DONE || object->result)
        free_object(live, object);
    else if (object->was_drawn)
        kiln_ring_append(&live->retiring, &object->retired);
    else
        kiln_live_queue(live, &object->task, KILN_LIVE_PRIORITY_CLEANUP);
}

static void conclude(kiln_live *live, kiln_pipeline_object *object, kiln_result result) {
    object->phase = KILN_OBJECT_DONE;
    object->result = result;
    /* Whoever asks later may have better luck. */
    if (result || !object->waiters.next)
        kiln_index_remove(&live->objects, &object->keyed);
    release_parts(live, object);
    kiln_wake_all(&object->waiters);
    if (!object->waiters.next)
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
    object->phase = KILN_OBJECT_CREATING;
    kiln_live_unlock(live);
    kiln_result result = live->desc.create_pipeline(live->desc.user, &parts, &collector.reporter, &handle);
    kiln_live_lock(live);
    object->handle = handle;
    object->messages = collector.messages;
    if (!result) {
        live->stats.pipelines++;
        live->stats.pipelines_created++;
    }
    return result;
}

static void work_on_object(kiln_live *live, kiln_live_task *task) {
    kiln_pipeline_object *object = KILN_OWNER(task, kiln_pipeline_object, task);
    if (object->phase == KILN_OBJECT_DONE) {
        destroy(live, object);
        return;
    }
    kiln_result fault = fault_of_shaders(object);
    conclude(live, object, fault ? fault : create(live, object));
}

void kiln_pipeline_object_advance(kiln_pipeline_object *object, int32_t priority) {
    if (object->phase != KILN_OBJECT_WAITING)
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
        kiln_live_queue(object->live, &object->task, object->priority);
}

static kiln_id content_id(const kiln_pipeline_state *state, const kiln_shader_use *stages,
                          const kiln_live_values *values) {
    kiln_id id = kiln_id_join(kiln_id_of(state->description, state->description_size), values->state_id);
    id = kiln_id_join(id, (kiln_id){{state->description_format, state->stage_count}});
    for (uint32_t i = 0; i < state->stage_count; i++)
        id = kiln_id_join(id, stages[i].shader->code_id);
    return id;
}

static void on_shader_loaded(void *object) {
    kiln_pipeline_object_advance(object, INT32_MIN);
}

static kiln_pipeline_object *start_object(kiln_live *live, const kiln_owned_state *owned, const kiln_shader_use *stages,
                                          kiln_live_values *values, kiln_id id) {
    uint32_t count = owned->state.stage_count;
    kiln_pipeline_object *object = kiln_live_allocate(live, sizeof *object + count * sizeof *object->uses);
    kiln_owned_state *state = object ? kiln_state_from_key(&live->desc.allocator, owned->key) : NULL;
    if (!state) {
        kiln_live_free(live, object);
        return NULL;
    }
    *object = (kiln_pipeline_object){.keyed.id = id,
                                     .live = live,
                                     .priority = INT32_MIN,
                                     .task = {.run = work_on_object, .kind = KILN_TASK_CREATE},
                                     .state = state,
                                     .values = values,
                                     .use_count = count};
    values->references++;
    for (uint32_t i = 0; i < count; i++) {
        object->uses[i].waiter = (kiln_waiter){.wake = on_shader_loaded, .owner = object};
        if (!stages[i].shader->result)
            kiln_use_begin(&object->uses[i], stages[i].shader);
    }
    kiln_index_add(&live->objects, &live->desc.allocator, &object->keyed);
    return object;
}

kiln_pipeline_object *kiln_pipeline_object_join(kiln_live *live, const kiln_owned_state *owned,
                                                const kiln_shader_use *stages, kiln_live_values *values,
                                                kiln_waiter *waiter) {
    kiln_id id = content_id(&owned->state, stages, values);
    kiln_pipeline_object *object = (kiln_pipeline_object *)kiln_index_find(&live->objects, id);
    if (!object)
        object = start_object(live, owned, stages, values, id);
    if (object)
        kiln_ring_append(&object->waiters, &waiter->link);
    return object;
}

void kiln_pipeline_object_leave(kiln_pipeline_object *object, kiln_waiter *waiter) {
    kiln_ring_remove(&waiter->link);
    if (object->waiters.next || object->phase == KILN_OBJECT_CREATING)
        return;
    kiln_index_remove(&object->live->objects, &object->keyed);
    retire(object->live, object);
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
