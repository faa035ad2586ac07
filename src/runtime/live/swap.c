#include "runtime/live/swap.h"

#include "runtime/live/pipeline.h"

kiln_result kiln_live_begin_swapping(kiln_live *live) {
    if (live->swapper == kiln_live_thread_id()) {
        kiln_live_unlock(live);
        (void)KILN_LIVE_FAIL_ARGUMENT(live, "a callback of a tick or a finish must not call either");
        kiln_live_lock(live);
        return KILN_ERROR_ARGUMENT;
    }
    while (live->swapper)
        kiln_live_wait_for_progress(live);
    live->swapper = kiln_live_thread_id();
    return KILN_OK;
}

void kiln_live_end_swapping(kiln_live *live) {
    KILN_ASSERT(live->swapper);
    live->swapper = NULL;
    kiln_live_note_progress(live);
}

static kiln_id attachment_id(const kiln_live_map *map, const void *primitive) {
    return kiln_id_join(map ? map->keyed.id : (kiln_id){0}, (kiln_id){{(uintptr_t)primitive}});
}

static void free_primitive_if_unused(kiln_live *live, kiln_live_primitive *primitive) {
    if (primitive->attachments)
        return;
    kiln_ring_remove(&primitive->in_batch);
    kiln_index_remove(&live->primitives, &primitive->keyed);
    kiln_live_free(live, primitive);
}

static kiln_attachment *create_attachment(kiln_live_map *map, void *pointer) {
    kiln_live *live = map->live;
    kiln_id id = attachment_id(NULL, pointer);
    kiln_live_primitive *primitive = (kiln_live_primitive *)kiln_index_find(&live->primitives, id);
    if (!primitive) {
        primitive = kiln_live_allocate(live, sizeof *primitive);
        if (!primitive)
            return NULL;
        *primitive = (kiln_live_primitive){.keyed.id = id, .pointer = pointer};
        kiln_index_add(&live->primitives, &live->desc.allocator, &primitive->keyed);
    }
    kiln_attachment *attachment = kiln_live_allocate(live, sizeof *attachment);
    if (attachment) {
        *attachment = (kiln_attachment){.keyed.id = attachment_id(map, pointer), .primitive = primitive};
        primitive->attachments++;
        kiln_index_add(&live->attachments, &live->desc.allocator, &attachment->keyed);
        kiln_ring_append(&map->attachments, &attachment->in_map);
        kiln_map_add_demand(map);
        /* It may yet take state from the version that is about to go. Its own callback has released that already. */
        if (map->is_swapping && map->to_announce && !kiln_ring_is_linked(&primitive->in_batch)) {
            bool is_released = live->swapper == kiln_live_thread_id() && kiln_id_equal(live->in_callback, id);
            kiln_ring_append(is_released ? &live->batch->to_recreate : &live->batch->to_release, &primitive->in_batch);
        }
    }
    free_primitive_if_unused(live, primitive);
    return attachment;
}

static void end_attachment(kiln_live_map *map, kiln_attachment *attachment) {
    kiln_live *live = map->live;
    kiln_index_remove(&live->attachments, &attachment->keyed);
    kiln_ring_remove(&attachment->in_map);
    KILN_DECREMENT(attachment->primitive->attachments);
    free_primitive_if_unused(live, attachment->primitive);
    kiln_live_free(live, attachment);
    kiln_map_drop_demand(map);
}

kiln_result kiln_live_attach(kiln_live_map *map, void *primitive) {
    if (!map)
        return KILN_ERROR_ARGUMENT;
    kiln_live *live = map->live;
    kiln_live_lock(live);
    kiln_attachment *attachment = (kiln_attachment *)kiln_index_find(&live->attachments, attachment_id(map, primitive));
    attachment = attachment ? attachment : create_attachment(map, primitive);
    if (attachment)
        attachment->count++;
    kiln_live_unlock(live);
    return attachment ? KILN_OK : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}

void kiln_live_detach(kiln_live_map *map, void *primitive) {
    if (!map)
        return;
    kiln_live *live = map->live;
    kiln_live_lock(live);
    kiln_attachment *attachment = (kiln_attachment *)kiln_index_find(&live->attachments, attachment_id(map, primitive));
    if (attachment && !KILN_DECREMENT(attachment->count))
        end_attachment(map, attachment);
    /* The caller may free a primitive that has no map left, so another thread's callback must be done with it. */
    kiln_id id = attachment_id(NULL, primitive);
    while (kiln_id_equal(live->in_callback, id) && live->swapper != kiln_live_thread_id() &&
           !kiln_index_find(&live->primitives, id))
        kiln_live_wait_for_progress(live);
    kiln_live_unlock(live);
}

void kiln_map_detach_all(kiln_live_map *map) {
    while (map->attachments.next)
        end_attachment(map, KILN_OWNER(map->attachments.next, kiln_attachment, in_map));
}

static bool stage_is_broken(const kiln_live_pipeline *pipeline, uint32_t stage) {
    const kiln_live_binding *next = pipeline->bindings[KILN_NEXT];
    if (pipeline->lacks_memory || next->state != KILN_BINDING_FAILED)
        return pipeline->lacks_memory;
    const kiln_live_shader *shader = next->uses[stage].shader;
    /* Another map's fault has no bearing on a stage that is good and unchanged. */
    return kiln_pipeline_stage_changes(pipeline, stage) || (shader && kiln_shader_has_failed(shader));
}

/* Adds to the group the maps whose part of the pipeline changes too. */
static kiln_swap_status gather_partners(kiln_ring *group, const kiln_live_pipeline *pipeline,
                                        kiln_live_map **obstacle) {
    /* Each may be of another edit. */
    if (pipeline->live->is_behind && kiln_pipeline_spans_maps(pipeline))
        return KILN_SWAP_WAITS;
    for (uint32_t i = 0; i < kiln_stage_count(pipeline); i++) {
        kiln_live_map *partner = pipeline->stages[i].map;
        *obstacle = partner;
        if (kiln_map_is_opening(partner))
            return KILN_SWAP_WAITS;
        if (partner->version && partner->open_result)
            return KILN_SWAP_BROKEN;
        if (partner->versions[KILN_NEXT].set && !partner->is_swapping && kiln_pipeline_stage_changes(pipeline, i)) {
            partner->is_swapping = true;
            kiln_ring_append(group, &partner->in_group);
        }
    }
    return KILN_SWAP_TAKEN;
}

/* Sets `changes` to what a swap would make. */
static kiln_swap_status examine(kiln_ring *group, kiln_live_map *map, kiln_live_map **obstacle) {
    const kiln_version *current = &map->versions[KILN_CURRENT], *next = &map->versions[KILN_NEXT];
    *obstacle = map;
    if (!kiln_map_is_settled(map))
        return KILN_SWAP_WAITS;
    if (map->mode != KILN_LIVE_ON_DEMAND && next->set->listed_failures)
        return KILN_SWAP_BROKEN;
    map->changes = current->values != next->values ? KILN_LIVE_CHANGED_VALUES : 0;
    bool are_listed = current->set->listing != KILN_LISTING_NOT_WANTED && next->set->listing != KILN_LISTING_NOT_WANTED;
    if (!kiln_id_equal(current->values->state_id, next->values->state_id) ||
        (are_listed && current->set->listed_sum != next->set->listed_sum))
        map->changes |= KILN_LIVE_CHANGED_SHADERS;
    KILN_EACH(at, &map->stages) {
        const kiln_stage_link *link = KILN_OWNER(at, kiln_stage_link, in_map);
        const kiln_live_pipeline *pipeline = link->pipeline;
        uint32_t stage = (uint32_t)(link - pipeline->stages);
        if (!pipeline->demand)
            continue;
        *obstacle = map;
        if (stage_is_broken(pipeline, stage))
            return KILN_SWAP_BROKEN;
        if (!kiln_pipeline_stage_changes(pipeline, stage))
            continue;
        map->changes |= KILN_LIVE_CHANGED_SHADERS;
        kiln_swap_status status = gather_partners(group, pipeline, obstacle);
        if (status != KILN_SWAP_TAKEN)
            return status;
    }
    return KILN_SWAP_TAKEN;
}

static void add_to_batch(kiln_swap_batch *batch, kiln_live_map *map) {
    kiln_ring_remove(&map->in_swaps);
    map->live->batch = batch;
    if (!kiln_ring_is_linked(&map->in_batch)) {
        map->references++;
        map->to_announce = 0;
        kiln_ring_append(&batch->maps, &map->in_batch);
    }
    map->to_announce |= map->unannounced | (map->is_swapping ? map->changes : 0);
    if (!map->is_announced && map->demand)
        map->to_announce |=
            KILN_LIVE_CHANGED_SHADERS | (map->versions[KILN_CURRENT].values->material ? KILN_LIVE_CHANGED_VALUES : 0);
    map->unannounced = 0;
    map->is_announced = true;
    batch->units++;
    KILN_EACH(at, &map->stages) {
        batch->units += map->is_swapping;
    }
    KILN_EACH(at, &map->attachments) {
        kiln_live_primitive *primitive = KILN_OWNER(at, kiln_attachment, in_map)->primitive;
        if (!map->to_announce || kiln_ring_is_linked(&primitive->in_batch))
            continue;
        kiln_ring_append(&batch->to_release, &primitive->in_batch);
        batch->units++;
    }
}

static kiln_swap_status offer_next(kiln_swap_batch *batch, kiln_live_map *map, kiln_live_map **obstacle) {
    kiln_ring group = {0};
    kiln_swap_status status = KILN_SWAP_TAKEN;
    map->is_swapping = true;
    kiln_ring_append(&group, &map->in_group);
    for (kiln_ring *at = group.next; at != &group && status == KILN_SWAP_TAKEN; at = at->next)
        status = examine(&group, KILN_OWNER(at, kiln_live_map, in_group), obstacle);
    while (group.next) {
        kiln_live_map *member = KILN_OWNER(group.next, kiln_live_map, in_group);
        kiln_ring_remove(&member->in_group);
        member->is_swapping = status == KILN_SWAP_TAKEN;
        if (member->is_swapping)
            add_to_batch(batch, member);
    }
    return status;
}

kiln_swap_status kiln_swap_batch_offer(kiln_swap_batch *batch, kiln_live_map *map, kiln_live_map **obstacle) {
    kiln_ring_remove(&map->in_swaps);
    if (map->is_swapping)
        return KILN_SWAP_TAKEN;
    kiln_swap_status status = map->versions[KILN_NEXT].set ? offer_next(batch, map, obstacle) : KILN_SWAP_NOTHING;
    bool is_first = map->demand && map->version && !map->is_announced && kiln_map_is_settled(map);
    if (status != KILN_SWAP_TAKEN && (map->unannounced || is_first))
        add_to_batch(batch, map);
    if ((status == KILN_SWAP_WAITS || status == KILN_SWAP_BROKEN) && *obstacle != map)
        kiln_ring_append(&map->live->held_back, &map->in_swaps);
    return status;
}

static void call_back(kiln_live *live, void (*callback)(void *user, void *primitive),
                      const kiln_live_primitive *primitive) {
    if (!callback)
        return;
    void *pointer = primitive->pointer;
    live->in_callback = primitive->keyed.id;
    kiln_live_unlock(live);
    callback(live->desc.user, pointer);
    kiln_live_lock(live);
    live->in_callback = (kiln_id){0};
    kiln_live_note_progress(live);
}

void kiln_swap_batch_release_states(kiln_live *live, kiln_swap_batch *batch) {
    while (batch->to_release.next) {
        kiln_live_primitive *primitive = KILN_OWNER(batch->to_release.next, kiln_live_primitive, in_batch);
        kiln_ring_append(&batch->to_recreate, &primitive->in_batch);
        call_back(live, live->desc.release_state, primitive);
    }
}

static void swap_all(kiln_live *live, kiln_swap_batch *batch) {
    KILN_EACH(at, &batch->maps) {
        kiln_live_map *map = KILN_OWNER(at, kiln_live_map, in_batch);
        if (!map->is_swapping)
            continue;
        kiln_map_commit(map);
        map->version += map->changes != 0;
        live->stats.swaps += map->changes != 0;
    }
    KILN_EACH(at, &batch->maps) {
        kiln_live_map *map = KILN_OWNER(at, kiln_live_map, in_batch);
        if (map->is_swapping)
            kiln_map_rebind(map, false);
    }
    /* What has just arrived is about to be announced. */
    KILN_EACH(at, &batch->maps) {
        kiln_live_map *map = KILN_OWNER(at, kiln_live_map, in_batch);
        if (map->to_announce & KILN_LIVE_CHANGED_SHADERS)
            map->unannounced = 0;
        map->is_swapping = false;
    }
}

void kiln_swap_batch_complete(kiln_live *live, kiln_swap_batch *batch) {
    KILN_ASSERT(live->swapper);
    kiln_swap_batch_release_states(live, batch);
    swap_all(live, batch);
    live->batch = NULL;
    while (batch->maps.next) {
        kiln_live_map *map = KILN_OWNER(batch->maps.next, kiln_live_map, in_batch);
        kiln_ring_remove(&map->in_batch);
        uint32_t changes = map->to_announce;
        if (changes && map->demand && live->desc.swapped) {
            kiln_live_unlock(live);
            live->desc.swapped(live->desc.user, map, changes);
            kiln_live_lock(live);
        }
        kiln_map_release(map);
    }
    while (batch->to_recreate.next) {
        kiln_live_primitive *primitive = KILN_OWNER(batch->to_recreate.next, kiln_live_primitive, in_batch);
        kiln_ring_remove(&primitive->in_batch);
        call_back(live, live->desc.recreate_state, primitive);
    }
    batch->units = 0;
}
