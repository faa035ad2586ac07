#include "runtime/live/shader.h"

#include "runtime/library/shader.h"
#include "runtime/live/map.h"

uint64_t kiln_shader_code_bytes(const kiln_shader *code) {
    return sizeof *code + code->code_size + (uint64_t)code->reflected_count * sizeof *code->reflected;
}

static kiln_id id_of_text(const char *text) {
    return kiln_id_of(text, text ? strlen(text) : 0);
}

/* Of all that an engine can see in it. */
static kiln_id id_of_code(const kiln_shader *code) {
    uint32_t words[] = {code->stage,         code->format,        code->environment,  code->has_reflection,
                        code->group_size[0], code->group_size[1], code->group_size[2]};
    kiln_id id = kiln_id_join(kiln_id_of(code->code, code->code_size), kiln_id_of(words, sizeof words));
    id = kiln_id_join(id, id_of_text(code->entry));
    for (uint32_t i = 0; i < code->specialization_count; i++)
        id = kiln_id_join(id, (kiln_id){{code->specializations[i].id, code->specializations[i].value}});
    for (uint32_t i = 0; i < code->reflected_count; i++) {
        const kiln_reflected *item = &code->reflected[i];
        uint32_t numbers[] = {item->kind, item->set, item->binding, item->count, item->offset, item->size};
        id = kiln_id_join(kiln_id_join(id, kiln_id_of(numbers, sizeof numbers)),
                          kiln_id_join(id_of_text(item->name), id_of_text(item->type)));
    }
    return id;
}

static void drop_code(kiln_live_shader *shader) {
    kiln_ring_remove(&shader->in_memory);
    if (!shader->code)
        return;
    uint64_t bytes = kiln_shader_code_bytes(shader->code);
    KILN_ASSERT(shader->live->code_bytes >= bytes);
    shader->live->code_bytes -= bytes;
    kiln_shader_release(shader->code);
    shader->code = NULL;
}

static void set_code_aside(kiln_live_shader *shader) {
    if (shader->code && !shader->waiters.next && !shader->is_lent)
        kiln_ring_append(&shader->live->unused_code, &shader->in_memory);
}

bool kiln_live_evict_code(kiln_live *live) {
    if (!live->unused_code.next || live->code_bytes + live->source_bytes <= live->desc.memory_budget)
        return false;
    drop_code(KILN_OWNER(live->unused_code.next, kiln_live_shader, in_memory));
    return true;
}

/* The source may always have half, or else unused code would make it decode its dictionaries again and again. */
void kiln_live_trim_source(kiln_live *live) {
    if (!live->source.trim)
        return;
    uint64_t budget = live->desc.memory_budget, allowed = budget - KILN_MIN(live->code_bytes, budget / 2);
    kiln_live_unlock(live);
    uint64_t held = live->source.trim(live->source.user, allowed);
    kiln_live_lock(live);
    live->source_bytes = held;
}

static void end_job(kiln_live *live, kiln_live_shader *shader) {
    if (shader->job_state != KILN_SOURCE_JOB_NONE && live->source.start) {
        kiln_live_unlock(live);
        live->source.release(live->source.user, shader->job);
        kiln_live_lock(live);
    }
    shader->job_state = KILN_SOURCE_JOB_NONE;
    shader->task.kind = KILN_TASK_LOAD;
    kiln_snapshot_release(live, shader->job_snapshot);
    shader->job_snapshot = NULL;
}

static void free_shader(kiln_live_shader *shader) {
    kiln_live *live = shader->live;
    kiln_live_unqueue(live, &shader->task);
    drop_code(shader);
    kiln_messages_release(live, shader->why_not_found);
    kiln_set_release(live, shader->set);
    kiln_live_free(live, shader);
}

void kiln_live_shader_release(kiln_live_shader *shader) {
    if (KILN_DECREMENT(shader->references))
        return;
    kiln_index_remove(&shader->live->shaders, &shader->keyed);
    if (kiln_shader_is_loading(shader))
        KILN_DECREMENT(shader->live->stats.shaders_pending);
    kiln_ring_remove(&shader->in_with_messages);
    kiln_standing_error_clear(&shader->error);
    if (shader->is_task_running)
        return;
    if (shader->job_state != KILN_SOURCE_JOB_NONE)
        kiln_live_queue(shader->live, &shader->task, KILN_LIVE_PRIORITY_CLEANUP);
    else
        free_shader(shader);
}

static void on_job_done(void *context) {
    kiln_live_shader *shader = context;
    kiln_live *live = shader->live;
    kiln_live_lock(live);
    shader->job_state = KILN_SOURCE_JOB_DONE;
    shader->task.kind = KILN_TASK_FETCH;
    if (!shader->is_task_running)
        kiln_live_queue(live, &shader->task, shader->priority);
    kiln_live_unlock(live);
}

void kiln_shader_count_listed(const kiln_live_shader *shader) {
    kiln_shader_set *set = shader->set;
    KILN_DECREMENT(set->listed_pending);
    set->listed_failures += kiln_shader_has_failed(shader);
    kiln_id place = kiln_id_of(shader->value_indices, set->snapshot->public.axis_count * sizeof(uint32_t));
    set->listed_sum += kiln_id_join(place, shader->code_id).bits[0];
}

static void conclude(kiln_live_shader *shader, kiln_result result, const kiln_shader *code, kiln_id code_id,
                     kiln_messages *messages) {
    kiln_live *live = shader->live;
    kiln_shader_set *set = shader->set;
    KILN_ASSERT(kiln_shader_is_loading(shader));
    bool was_known = shader->load == KILN_LOAD_AGAIN;
    shader->references++;
    shader->load = KILN_LOAD_DONE;
    KILN_DECREMENT(live->stats.shaders_pending);
    shader->result = result;
    shader->code = code;
    shader->code_id = was_known ? shader->code_id : code_id;
    if (code) {
        live->code_bytes += kiln_shader_code_bytes(code);
        live->stats.shaders_loaded++;
        set_code_aside(shader);
    }
    set->failures += kiln_shader_has_failed(shader);
    if (result == KILN_ERROR_NOT_FOUND && !kiln_ring_is_linked(&shader->in_set)) {
        shader->why_not_found = kiln_messages_share(messages);
    } else if (set->map && result != KILN_ERROR_PRUNED && (result || (messages && !was_known))) {
        kiln_standing_error_clear(&shader->error);
        kiln_standing_error_set(set->map, &shader->error, result, messages);
        kiln_ring_append(&set->with_messages, &shader->in_with_messages);
    }
    if (!was_known && kiln_ring_is_linked(&shader->in_set))
        kiln_shader_count_listed(shader);
    kiln_wake_all(&shader->waiters);
    if (set->map)
        kiln_map_review(set->map);
    while (kiln_live_evict_code(live)) {
    }
    kiln_live_shader_release(shader);
}

static kiln_live_load load_of(kiln_live_shader *shader, const kiln_reporter *reporter) {
    return (kiln_live_load){.struct_size = sizeof(kiln_live_load),
                            .snapshot = shader->job_snapshot->public.handle,
                            .value_indices = shader->value_indices,
                            .reporter = reporter,
                            .priority = shader->priority,
                            .done = on_job_done,
                            .context = shader,
                            .job = shader->job};
}

static kiln_result start_job(kiln_live *live, kiln_live_shader *shader, const kiln_reporter *reporter) {
    shader->job_snapshot = shader->set->snapshot;
    shader->job_snapshot->references++;
    shader->job_priority = shader->priority;
    if (!live->source.start) {
        shader->job_state = KILN_SOURCE_JOB_DONE;
        return KILN_OK;
    }
    kiln_live_load load = load_of(shader, reporter);
    void *job = NULL;
    shader->job_state = KILN_SOURCE_JOB_STARTED;
    kiln_live_unlock(live);
    kiln_result result = live->source.start(live->source.user, &load, &job);
    kiln_live_lock(live);
    shader->job = job;
    if (result)
        shader->job_state = KILN_SOURCE_JOB_NONE;
    return result;
}

static void raise_job(kiln_live *live, kiln_live_shader *shader) {
    int32_t priority = shader->priority;
    shader->job_priority = priority;
    if (!live->source.raise)
        return;
    kiln_live_unlock(live);
    live->source.raise(live->source.user, shader->job, priority);
    kiln_live_lock(live);
}

static kiln_result fetch(kiln_live *live, kiln_live_shader *shader, const kiln_reporter *reporter,
                         const kiln_shader **code, kiln_id *code_id) {
    kiln_live_load load = load_of(shader, reporter);
    kiln_live_unlock(live);
    kiln_result result = live->source.fetch(live->source.user, &load, code);
    if (!result && !*code)
        result = KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                           "the source's `fetch` succeeded and gave no shader");
    if (result)
        *code = NULL;
    else
        *code_id = id_of_code(*code);
    kiln_live_lock(live);
    kiln_live_trim_source(live);
    return result;
}

static bool is_waiting_for_job(const kiln_live_shader *shader) {
    return shader->references && shader->job_state == KILN_SOURCE_JOB_STARTED;
}

static void work_on_shader(kiln_live *live, kiln_live_task *task) {
    kiln_live_shader *shader = KILN_OWNER(task, kiln_live_shader, task);
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    const kiln_shader *code = NULL;
    kiln_id code_id = {0};
    shader->is_task_running = true;
    kiln_result result = KILN_OK;
    if (shader->job_state == KILN_SOURCE_JOB_NONE)
        result = start_job(live, shader, &collector.reporter);
    /* Each of these calls releases the lock, so the job may end, or the shader be released, between any two. */
    while (is_waiting_for_job(shader) && shader->job_priority < shader->priority)
        raise_job(live, shader);
    bool is_over = !is_waiting_for_job(shader);
    if (shader->references && shader->job_state == KILN_SOURCE_JOB_DONE)
        result = fetch(live, shader, &collector.reporter, &code, &code_id);
    if (is_over)
        end_job(live, shader);
    shader->is_task_running = false;
    if (!shader->references) {
        kiln_shader_release(code);
        free_shader(shader);
    } else if (is_over) {
        conclude(shader, result, code, code_id, collector.messages);
    }
    kiln_messages_release(live, collector.messages);
}

kiln_live_shader *kiln_shader_get(kiln_live *live, kiln_shader_set *set, const uint32_t *value_indices) {
    KILN_ASSERT(kiln_live_is_locked(live));
    size_t size = set->snapshot->public.axis_count * sizeof *value_indices;
    kiln_id id = kiln_id_join((kiln_id){{set->number}}, kiln_id_of(value_indices, size));
    kiln_live_shader *shader = (kiln_live_shader *)kiln_index_find(&live->shaders, id);
    if (shader) {
        shader->references++;
        return shader;
    }
    shader = kiln_live_allocate(live, sizeof *shader + size);
    if (!shader)
        return NULL;
    *shader = (kiln_live_shader){.keyed.id = id,
                                 .set = set,
                                 .references = 1,
                                 .task = {.run = work_on_shader, .kind = KILN_TASK_LOAD},
                                 .live = live};
    if (size)
        memcpy(shader->value_indices, value_indices, size);
    set->references++;
    kiln_index_add(&live->shaders, &live->desc.allocator, &shader->keyed);
    return shader;
}

void kiln_shader_load(kiln_live_shader *shader, int32_t priority) {
    if (shader->code || shader->result || (kiln_shader_is_loading(shader) && priority <= shader->priority))
        return;
    if (!kiln_shader_is_loading(shader)) {
        shader->load = kiln_shader_is_known(shader) ? KILN_LOAD_AGAIN : KILN_LOAD_FIRST;
        shader->live->stats.shaders_pending++;
    }
    shader->priority = priority;
    if (!shader->is_task_running)
        kiln_live_queue(shader->live, &shader->task, priority);
}

void kiln_use_begin(kiln_shader_use *use, kiln_live_shader *shader) {
    use->shader = shader;
    shader->references++;
    kiln_ring_append(&shader->waiters, &use->waiter.link);
    if (!shader->is_lent)
        kiln_ring_remove(&shader->in_memory);
}

void kiln_use_release_code(kiln_shader_use *use, bool is_in_pipeline) {
    if (!kiln_ring_is_linked(&use->waiter.link))
        return;
    kiln_live_shader *shader = use->shader;
    kiln_ring_remove(&use->waiter.link);
    shader->was_in_pipeline |= is_in_pipeline;
    if (!shader->waiters.next && shader->was_in_pipeline && !shader->is_lent)
        drop_code(shader);
    set_code_aside(shader);
}

void kiln_use_end(kiln_shader_use *use, bool is_in_pipeline) {
    kiln_use_release_code(use, is_in_pipeline);
    if (use->shader)
        kiln_live_shader_release(use->shader);
    use->shader = NULL;
}

void kiln_shader_lend(kiln_live_shader *shader, bool is_early) {
    if (!shader->is_lent)
        shader->references++;
    shader->is_lent = true;
    kiln_ring_append(is_early ? &shader->live->offered_code : &shader->live->lent_code, &shader->in_memory);
}

bool kiln_live_take_back_code(kiln_live *live) {
    if (!live->returned_code.next)
        return false;
    kiln_live_shader *shader = KILN_OWNER(live->returned_code.next, kiln_live_shader, in_memory);
    kiln_ring_remove(&shader->in_memory);
    shader->is_lent = false;
    set_code_aside(shader);
    kiln_live_shader_release(shader);
    return true;
}

kiln_result kiln_live_make_shader(const kiln_allocator *allocator, const kiln_shader *model, const kiln_shader **out) {
    if (out)
        *out = NULL;
    if (!model || !out || !model->entry || (model->code_size && !model->code) ||
        (model->specialization_count && !model->specializations))
        return KILN_ERROR_ARGUMENT;
    kiln_shader plain = {.code = model->code,
                         .code_size = model->code_size,
                         .entry = model->entry,
                         .stage = model->stage,
                         .format = model->format,
                         .environment = model->environment,
                         .specializations = model->specializations,
                         .specialization_count = model->specialization_count};
    return kiln_shader_create(allocator ? allocator : &(kiln_allocator){0}, &plain, (kiln_span){0}, out);
}
