/* A map's life, and opening it: taking a snapshot of the source as its first or its next version. */
#include "runtime/live/pipeline.h"

static void end_version(kiln_live *live, kiln_version *version, const kiln_version *other) {
    kiln_version old = *version;
    *version = (kiln_version){0};
    kiln_values_release(live, old.values);
    if (old.set && old.set != other->set)
        kiln_set_abandon(live, old.set);
}

static void set_next(kiln_live_map *map, kiln_version next) {
    kiln_version old = map->versions[KILN_NEXT];
    map->versions[KILN_NEXT] = next;
    end_version(map->live, &old, old.set == next.set ? &next : &map->versions[KILN_CURRENT]);
}

void kiln_map_release(kiln_live_map *map) {
    if (KILN_DECREMENT(map->references))
        return;
    kiln_live *live = map->live;
    KILN_ASSERT(!map->demand && !map->awaited && !map->stages.next);
    kiln_index_remove(&live->maps, &map->keyed);
    kiln_live_unqueue(live, &map->opening);
    kiln_standing_error_clear(&map->open_error);
    kiln_messages_release(live, map->open_messages);
    set_next(map, (kiln_version){0});
    end_version(live, &map->versions[KILN_CURRENT], &map->versions[KILN_NEXT]);
    kiln_ring_remove(&map->in_live);
    kiln_ring_remove(&map->in_swaps);
    kiln_ring_append_all(&live->swappable, &live->held_back);
    kiln_live_free(live, map);
}

void kiln_map_rebind(kiln_live_map *map, bool retry_failed) {
    KILN_EACH(at, &map->stages) {
        kiln_pipeline_rebind(KILN_OWNER(at, kiln_stage_link, in_map)->pipeline, retry_failed);
    }
}

/* A set that has failed is never kept: the fault may have been a passing one, and its lines may have moved. */
static kiln_shader_set *set_with_same_code(kiln_live_map *map, const kiln_live_snapshot *snapshot) {
    for (int which = KILN_CURRENT; which <= KILN_NEXT && (snapshot->code_id[0] || snapshot->code_id[1]); which++) {
        kiln_shader_set *set = map->versions[which].set;
        if (set && !set->failures && set->snapshot->public.axis_count == snapshot->axis_count &&
            memcmp(set->snapshot->public.code_id, snapshot->code_id, sizeof snapshot->code_id) == 0)
            return set;
    }
    return NULL;
}

/* Takes the reference, and gives one to the equal values of a version, if there are such. */
static kiln_live_values *share_values(kiln_live_map *map, kiln_live_values *values) {
    for (int which = KILN_CURRENT; which <= KILN_NEXT; which++) {
        kiln_live_values *known = map->versions[which].values;
        if (known && kiln_id_equal(known->data_id, values->data_id)) {
            known->references++;
            kiln_values_release(map->live, values);
            return known;
        }
    }
    return values;
}

/* The source has the current version still, or again. */
static void keep_current(kiln_live_map *map, kiln_version seen) {
    kiln_version *current = &map->versions[KILN_CURRENT];
    bool had_it_throughout = current->until && !map->versions[KILN_NEXT].set && !map->open_result;
    if (seen.until) {
        current->since = had_it_throughout ? current->since : seen.since;
        current->until = seen.until;
    }
    kiln_values_release(map->live, seen.values);
    set_next(map, (kiln_version){0});
}

/* Takes both references. */
static kiln_result take_snapshot(kiln_live_map *map, kiln_snapshot *snapshot, kiln_live_values *values) {
    kiln_live *live = map->live;
    kiln_shader_set *set = set_with_same_code(map, &snapshot->public);
    if (set) {
        kiln_snapshot_release(live, set->snapshot);
        set->snapshot = snapshot;
    } else {
        set = kiln_set_create(map, snapshot);
    }
    if (!set) {
        kiln_snapshot_release(live, snapshot);
        kiln_values_release(live, values);
        return KILN_ERROR_MEMORY;
    }
    bool is_revision_known = !kiln_map_is_opening(map) && !live->is_behind;
    kiln_version seen = {set, share_values(map, values), live->revision, is_revision_known ? live->revision + 1 : 0};
    kiln_version *current = &map->versions[KILN_CURRENT];
    if (!current->set) {
        *current = seen;
        map->version = 1;
    } else if (seen.set == current->set && seen.values == current->values) {
        keep_current(map, seen);
    } else {
        set_next(map, seen);
    }
    return KILN_OK;
}

static void conclude_open(kiln_live_map *map, kiln_result result, kiln_messages *messages) {
    if (result)
        set_next(map, (kiln_version){0});
    map->is_failure_announced = false;
    kiln_ring_remove(&map->in_failing);
    kiln_standing_error_clear(&map->open_error);
    kiln_messages_release(map->live, map->open_messages);
    map->open_result = result;
    map->open_messages = kiln_messages_share(messages);
    kiln_map_update_open_error(map);
    kiln_map_rebind(map, true);
    kiln_set_load_all(kiln_map_newest(map)->set);
}

static void open_map(kiln_live *live, kiln_live_task *task) {
    kiln_live_map *map = KILN_OWNER(task, kiln_live_map, opening);
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    kiln_snapshot *snapshot;
    kiln_live_values *values;
    map->references++;
    kiln_map_refresh(map, INT32_MIN);
    kiln_live_unqueue(live, task);
    map->open_state = KILN_OPEN_RUNNING;
    uint64_t revision = live->revision, polled = live->source_revision;
    kiln_live_unlock(live);
    kiln_result result = kiln_version_open(live, map->name, &collector.reporter, &snapshot, &values);
    bool is_ahead = live->source.poll && live->source.poll(live->source.user, NULL) != polled;
    kiln_live_lock(live);
    live->is_behind |= is_ahead && revision == live->revision;
    kiln_live_trim_source(live);
    map->open_state = map->open_state == KILN_OPEN_RUNNING_AND_DUE ? KILN_OPEN_DUE : KILN_OPEN_DONE;
    if (kiln_map_is_opening(map) && map->version) {
        /* It is out of date already, and the map has something to draw with meanwhile. */
        kiln_snapshot_release(live, snapshot);
        kiln_values_release(live, values);
    } else {
        if (!result)
            result = take_snapshot(map, snapshot, values);
        conclude_open(map, result, collector.messages);
    }
    if (kiln_map_is_opening(map))
        kiln_map_refresh(map, INT32_MIN);
    else
        map->open_priority = INT32_MIN;
    kiln_messages_release(live, collector.messages);
    kiln_map_review(map);
    kiln_map_release(map);
}

void kiln_map_commit(kiln_live_map *map) {
    kiln_version old = map->versions[KILN_CURRENT], *current = &map->versions[KILN_CURRENT];
    *current = map->versions[KILN_NEXT];
    map->versions[KILN_NEXT] = (kiln_version){0};
    end_version(map->live, &old, current);
}

kiln_live_map *kiln_map_get(kiln_live *live, const char *name, int32_t priority) {
    size_t size = strlen(name) + 1;
    kiln_id id = kiln_id_of(name, size);
    kiln_live_map *map = (kiln_live_map *)kiln_index_find(&live->maps, id);
    if (!map) {
        map = kiln_live_allocate(live, sizeof *map + size);
        if (!map)
            return NULL;
        *map = (kiln_live_map){.keyed.id = id,
                               .live = live,
                               .revision = live->revision - 1,
                               .opening = {.run = open_map, .kind = KILN_TASK_OPEN},
                               .open_priority = INT32_MIN};
        memcpy(map->name, name, size);
        kiln_index_add(&live->maps, &live->desc.allocator, &map->keyed);
    }
    map->references++;
    kiln_map_refresh(map, priority);
    return map;
}

void kiln_map_raise(kiln_live_map *map) {
    kiln_map_refresh(map, INT32_MIN);
    kiln_set_load_all(kiln_map_newest(map)->set);
    KILN_EACH(at, &map->stages) {
        kiln_pipeline_advance(KILN_OWNER(at, kiln_stage_link, in_map)->pipeline);
    }
}

void kiln_map_await(kiln_live_map *map) {
    map->awaited++;
    kiln_map_raise(map);
}
