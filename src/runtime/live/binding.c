/* A pipeline's way from names to shaders to the engine's object, for one version of each of its maps. */
#include "runtime/live/pipeline.h"

#include "runtime/library/format.h"
#include "runtime/library/query.h"

static void advance_and_account(void *owner);

static int32_t priority_of(const kiln_live_pipeline *pipeline) {
    int32_t priority = pipeline->awaited ? KILN_LIVE_PRIORITY_AWAITED : pipeline->priority;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline) && pipeline->demand; i++)
        priority = KILN_MAX(priority, kiln_map_priority(pipeline->stages[i].map));
    return priority;
}

static const kiln_version *version_for(kiln_live_map *map, int which) {
    return which == KILN_NEXT ? kiln_map_newest(map) : &map->versions[KILN_CURRENT];
}

static bool fits(const kiln_live_binding *binding, int which) {
    for (uint32_t i = 0; binding && i < kiln_stage_count(binding->pipeline); i++) {
        kiln_live_map *map = binding->pipeline->stages[i].map;
        const kiln_version *version = version_for(map, which);
        const kiln_shader_use *use = &binding->uses[i];
        if (use->set_number != (version->set ? version->set->number : 0) || use->values != version->values ||
            (!version->set && use->open_result != map->open_result))
            return false;
    }
    return binding != NULL;
}

static void conclude(kiln_live_binding *binding, kiln_binding_state state, kiln_result result) {
    binding->state = state;
    binding->result = result;
    for (uint32_t i = 0; i < kiln_stage_count(binding->pipeline); i++)
        kiln_use_release_code(&binding->uses[i], false);
}

static void set_own_fault(kiln_live_binding *binding, uint32_t stage, kiln_messages *messages) {
    binding->has_own_fault = true;
    binding->faulty_stage = stage;
    binding->messages = messages;
}

static void bind_stage(kiln_live_binding *binding, uint32_t at, const kiln_version *version) {
    kiln_live *live = binding->pipeline->live;
    const kiln_pipeline_stage *stage = &binding->pipeline->owned->state.stages[at];
    const kiln_live_snapshot *snapshot = &version->set->snapshot->public;
    kiln_library_entry entry = {.name = stage->name, .axes = snapshot->axes, .axis_count = snapshot->axis_count};
    uint32_t indices[KILN_MAX_AXES];
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    kiln_result result =
        kiln_choose_values(&entry, NULL, stage->values, stage->value_count, &collector.reporter, NULL, indices);
    kiln_live_shader *shader = result ? NULL : kiln_shader_get(live, version->set, indices);
    if (!shader) {
        set_own_fault(binding, at, collector.messages);
        if (result)
            conclude(binding, KILN_BINDING_ABSENT, result);
        else
            conclude(binding, KILN_BINDING_FAILED, KILN_ERROR_MEMORY);
        return;
    }
    kiln_use_begin(&binding->uses[at], shader);
    kiln_live_shader_release(shader);
}

static kiln_live_binding *create_binding(kiln_live_pipeline *pipeline, int which) {
    uint32_t count = kiln_stage_count(pipeline);
    kiln_live_binding *binding = kiln_live_allocate(pipeline->live, sizeof *binding + count * sizeof *binding->uses);
    if (!binding)
        return NULL;
    kiln_waiter waiter = {.wake = advance_and_account, .owner = binding};
    binding->pipeline = pipeline;
    binding->object_waiter = waiter;
    for (uint32_t i = 0; i < count; i++) {
        kiln_live_map *map = pipeline->stages[i].map;
        const kiln_version *version = version_for(map, which);
        kiln_shader_use *use = &binding->uses[i];
        *use = (kiln_shader_use){.waiter = waiter, .values = version->values, .open_result = map->open_result};
        if (version->set) {
            use->set_number = version->set->number;
            use->values->references++;
        }
        if (binding->state == KILN_BINDING_PENDING && version->set)
            bind_stage(binding, i, version);
        else if (binding->state == KILN_BINDING_PENDING && map->open_result)
            conclude(binding, map->open_result == KILN_ERROR_NOT_FOUND ? KILN_BINDING_ABSENT : KILN_BINDING_FAILED,
                     map->open_result);
    }
    return binding;
}

static void destroy_binding(kiln_live_binding *binding) {
    if (!binding)
        return;
    kiln_live *live = binding->pipeline->live;
    if (binding->object)
        kiln_pipeline_object_leave(binding->object, &binding->object_waiter);
    for (uint32_t i = 0; i < kiln_stage_count(binding->pipeline); i++) {
        kiln_use_end(&binding->uses[i], false);
        kiln_values_release(live, binding->uses[i].values);
    }
    kiln_standing_error_clear(&binding->error);
    kiln_messages_release(live, binding->messages);
    kiln_live_free(live, binding);
}

uint32_t kiln_binding_material_stage(const kiln_live_binding *binding) {
    for (uint32_t i = 0; i < kiln_stage_count(binding->pipeline); i++)
        if (binding->uses[i].values && binding->uses[i].values->material)
            return i;
    return 0;
}

/* Gives whether all are known. It concludes the binding if one that it cannot do without is pruned. */
static bool load_shaders(kiln_live_binding *binding, int32_t priority) {
    const kiln_pipeline_state *state = &binding->pipeline->owned->state;
    bool are_known = true;
    for (uint32_t i = 0; i < state->stage_count; i++) {
        kiln_live_shader *shader = binding->uses[i].shader;
        if (!shader) {
            kiln_map_refresh(binding->pipeline->stages[i].map, priority);
            are_known = false;
        } else if (!kiln_shader_is_known(shader)) {
            kiln_shader_load(shader, priority);
            are_known = false;
        } else if (shader->result == KILN_ERROR_PRUNED && !state->stages[i].optional) {
            conclude(binding, KILN_BINDING_ABSENT, KILN_ERROR_PRUNED);
            return false;
        }
    }
    return are_known;
}

/* Only once all are known, so that the outcome does not depend on the order in which they were loaded. */
static bool fail_if_a_shader_has(kiln_live_binding *binding) {
    for (uint32_t i = 0; i < kiln_stage_count(binding->pipeline); i++) {
        const kiln_live_shader *shader = binding->uses[i].shader;
        if (!kiln_shader_has_failed(shader))
            continue;
        if (shader->why_not_found)
            set_own_fault(binding, i, kiln_messages_share(shader->why_not_found));
        conclude(binding, KILN_BINDING_FAILED, shader->result);
        return true;
    }
    return false;
}

/* For one that is asked for, the code outlasts the next tick, however small the budget. */
static void deliver_shader(kiln_live_binding *binding, int32_t priority) {
    kiln_live_shader *shader = binding->uses[0].shader;
    if (!shader->code && !shader->result) {
        kiln_shader_load(shader, priority);
        return;
    }
    if (shader->code && binding->pipeline->demand)
        kiln_shader_lend(shader, true);
    conclude(binding, shader->code ? KILN_BINDING_READY : KILN_BINDING_ABSENT, shader->result);
}

static void advance(kiln_live_binding *binding) {
    if (!binding || binding->state != KILN_BINDING_PENDING)
        return;
    kiln_live_pipeline *pipeline = binding->pipeline;
    int32_t priority = priority_of(pipeline);
    if (!binding->object) {
        if (!load_shaders(binding, priority) || fail_if_a_shader_has(binding))
            return;
        if (pipeline->owned->shader_only) {
            deliver_shader(binding, priority);
            return;
        }
        kiln_live_values *values = binding->uses[kiln_binding_material_stage(binding)].values;
        binding->object =
            kiln_pipeline_object_join(pipeline->live, pipeline->owned, binding->uses, values, &binding->object_waiter);
        if (!binding->object) {
            set_own_fault(binding, 0, NULL);
            conclude(binding, KILN_BINDING_FAILED, KILN_ERROR_MEMORY);
            return;
        }
        for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++)
            kiln_use_release_code(&binding->uses[i], true);
    }
    kiln_pipeline_object *object = binding->object;
    kiln_pipeline_object_advance(object, priority);
    if (object->phase != KILN_OBJECT_DONE)
        return;
    if (object->result || object->messages)
        set_own_fault(binding, kiln_binding_material_stage(binding), kiln_messages_share(object->messages));
    conclude(binding, object->result ? KILN_BINDING_FAILED : KILN_BINDING_READY, object->result);
}

static bool is_pending(const kiln_live_binding *binding) {
    return binding && binding->state == KILN_BINDING_PENDING;
}

static void account_for_binding(kiln_live_pipeline *pipeline, int which) {
    kiln_live_binding *binding = pipeline->bindings[which];
    bool counts = pipeline->demand && is_pending(binding);
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++) {
        kiln_live_map *map = pipeline->stages[i].map;
        if (counts && !pipeline->is_counted[which])
            map->pending[which]++;
        else if (!counts && pipeline->is_counted[which])
            KILN_DECREMENT(map->pending[which]);
    }
    pipeline->is_counted[which] = counts;
    if (!binding || !binding->has_own_fault)
        return;
    /* A recording may well name what no longer exists. */
    if (pipeline->demand || binding->result != KILN_ERROR_NOT_FOUND)
        kiln_standing_error_set(pipeline->stages[binding->faulty_stage].map, &binding->error, binding->result,
                                binding->messages);
    else
        kiln_standing_error_clear(&binding->error);
}

bool kiln_pipeline_spans_maps(const kiln_live_pipeline *pipeline) {
    for (uint32_t i = 1; i < kiln_stage_count(pipeline); i++)
        if (pipeline->stages[i].map != pipeline->stages[0].map)
            return true;
    return false;
}

/* Either the source once had them all at the same time, or each stage is as it is in the newest edit. */
static bool versions_match(const kiln_live_pipeline *pipeline) {
    uint64_t since = 0, until = UINT64_MAX;
    bool are_newest = !pipeline->live->is_behind;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++) {
        const kiln_live_map *map = pipeline->stages[i].map;
        /* A swap that is under way was decided without this pipeline. */
        if (!map->version || (map->is_swapping && map->versions[KILN_NEXT].set))
            return false;
        since = KILN_MAX(since, map->versions[KILN_CURRENT].since);
        until = KILN_MIN(until, map->versions[KILN_CURRENT].until);
        are_newest &= !kiln_map_is_opening(map) && !map->open_result && !kiln_pipeline_stage_changes(pipeline, i);
    }
    return since < until || are_newest;
}

void kiln_pipeline_account(kiln_live_pipeline *pipeline) {
    const kiln_live_binding *current = pipeline->bindings[KILN_CURRENT];
    account_for_binding(pipeline, KILN_CURRENT);
    account_for_binding(pipeline, KILN_NEXT);
    bool pending = !pipeline->owned->shader_only && (is_pending(current) || is_pending(pipeline->bindings[KILN_NEXT]));
    if (pending && !pipeline->is_pending)
        pipeline->live->stats.pipelines_pending++;
    else if (!pending && pipeline->is_pending)
        KILN_DECREMENT(pipeline->live->stats.pipelines_pending);
    pipeline->is_pending = pending;
    if (pipeline->lacks_memory)
        kiln_standing_error_set(pipeline->stages[0].map, &pipeline->error, KILN_ERROR_MEMORY, NULL);
    else
        kiln_standing_error_clear(&pipeline->error);

    if (!pipeline->demand) {
        pipeline->is_matched = false;
        kiln_pipeline_forget_draw(pipeline);
    } else if (!pipeline->is_matched) {
        pipeline->is_matched = !kiln_pipeline_spans_maps(pipeline) || versions_match(pipeline);
    }

    /* Primitives that were given a fallback, or nothing, must look again. */
    bool has_arrived =
        pipeline->was_missed && pipeline->is_matched && kiln_current_state(pipeline) == KILN_BINDING_READY;
    if (has_arrived)
        pipeline->was_missed = false;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++) {
        if (has_arrived)
            pipeline->stages[i].map->unannounced |= KILN_LIVE_CHANGED_SHADERS;
        kiln_map_review(pipeline->stages[i].map);
    }
    if (!is_pending(current))
        kiln_wake_all(&pipeline->waiters);
}

static void advance_and_account(void *owner) {
    kiln_live_binding *binding = owner;
    advance(binding);
    kiln_pipeline_account(binding->pipeline);
}

void kiln_binding_reload(kiln_live_binding *binding) {
    kiln_live_shader *shader = binding->uses[0].shader;
    kiln_use_begin(&binding->uses[0], shader);
    kiln_live_shader_release(shader);
    binding->state = KILN_BINDING_PENDING;
    advance_and_account(binding);
}

void kiln_pipeline_advance(kiln_live_pipeline *pipeline) {
    advance(pipeline->bindings[KILN_CURRENT]);
    advance(pipeline->bindings[KILN_NEXT]);
    kiln_pipeline_account(pipeline);
}

/* Takes one of the two old bindings if it will do. */
static kiln_live_binding *reuse_binding(kiln_live_binding *old[2], int which, bool retry_failed) {
    for (int i = KILN_CURRENT; i <= KILN_NEXT; i++) {
        kiln_live_binding *binding = old[i];
        if (fits(binding, which) &&
            !(retry_failed && binding->has_own_fault && binding->state == KILN_BINDING_FAILED)) {
            old[i] = NULL;
            return binding;
        }
    }
    return NULL;
}

void kiln_pipeline_rebind(kiln_live_pipeline *pipeline, bool retry_failed) {
    kiln_live_binding *old[] = {pipeline->bindings[KILN_CURRENT], pipeline->bindings[KILN_NEXT]};
    bool has_next = false;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++)
        has_next |= pipeline->stages[i].map->versions[KILN_NEXT].set != NULL;
    pipeline->bindings[KILN_NEXT] = NULL;
    pipeline->lacks_memory = false;
    for (int which = KILN_CURRENT; which <= (has_next ? KILN_NEXT : KILN_CURRENT); which++) {
        kiln_live_binding *binding = reuse_binding(old, which, retry_failed);
        pipeline->bindings[which] = binding ? binding : create_binding(pipeline, which);
        pipeline->lacks_memory |= !pipeline->bindings[which];
    }
    kiln_pipeline_forget_draw(pipeline);
    /* The new ones first take hold of whatever they share with the old. */
    kiln_pipeline_advance(pipeline);
    destroy_binding(old[0]);
    destroy_binding(old[1]);
}

void kiln_pipeline_unbind(kiln_live_pipeline *pipeline) {
    for (int which = KILN_CURRENT; which <= KILN_NEXT; which++) {
        destroy_binding(pipeline->bindings[which]);
        pipeline->bindings[which] = NULL;
    }
    pipeline->lacks_memory = false;
    kiln_pipeline_account(pipeline);
}

bool kiln_pipeline_stage_changes(const kiln_live_pipeline *pipeline, uint32_t stage) {
    if (!pipeline->bindings[KILN_CURRENT] || !pipeline->bindings[KILN_NEXT])
        return pipeline->lacks_memory;
    const kiln_shader_use *was = &pipeline->bindings[KILN_CURRENT]->uses[stage];
    const kiln_shader_use *will_be = &pipeline->bindings[KILN_NEXT]->uses[stage];
    if (was->values && !kiln_id_equal(was->values->state_id, will_be->values->state_id))
        return true;
    if (was->set_number == will_be->set_number)
        return false;
    if (!was->shader || !will_be->shader)
        return was->shader != will_be->shader;
    return !kiln_shader_is_known(was->shader) || !kiln_shader_is_known(will_be->shader) ||
           was->shader->result != will_be->shader->result ||
           !kiln_id_equal(was->shader->code_id, will_be->shader->code_id);
}
