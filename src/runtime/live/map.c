/* Maps: who wants them, and their way from one snapshot of the source to the next. */
#include "runtime/live/live.h"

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
    if (--map->references)
        return;
    kiln_live *live = map->live;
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

/* A recording may well name what no longer exists. */
static void account_for_open(kiln_live_map *map) {
    if (map->demand || map->open_result != KILN_ERROR_NOT_FOUND)
        kiln_standing_error_set(map, &map->open_error, map->open_result, map->open_messages);
    else
        kiln_standing_error_clear(&map->open_error);
}

void kiln_map_add_demand(kiln_live_map *map) {
    map->references++;
    if (map->demand++)
        return;
    map->is_announced = false;
    account_for_open(map);
    kiln_map_review(map);
}

void kiln_map_drop_demand(kiln_live_map *map) {
    while (map) {
        kiln_live_map *fallback = NULL;
        if (!--map->demand) {
            while (map->held_shaders.next) {
                kiln_live_pipeline *held = KILN_OWNER(map->held_shaders.next, kiln_live_pipeline, in_holder);
                kiln_ring_remove(&held->in_holder);
                kiln_pipeline_drop_demand(held);
            }
            fallback = map->fallback;
            map->fallback = NULL;
            map->mode = KILN_LIVE_ON_DEMAND;
            account_for_open(map);
        }
        kiln_map_release(map);
        map = fallback;
    }
}

int32_t kiln_map_priority(const kiln_live_map *map) {
    return map->awaited ? KILN_LIVE_PRIORITY_AWAITED : map->priority;
}

bool kiln_map_is_opening(const kiln_live_map *map) {
    return map->must_open || map->is_opening || map->revision != map->live->revision;
}

bool kiln_map_is_settled(const kiln_live_map *map) {
    int newest = map->versions[KILN_NEXT].set ? KILN_NEXT : KILN_CURRENT;
    return !kiln_map_is_opening(map) && !map->pending[newest] && !kiln_set_is_loading(map->versions[newest].set);
}

void kiln_map_review(kiln_live_map *map) {
    kiln_live *live = map->live;
    bool is_settled = kiln_map_is_settled(map);
    if (is_settled)
        kiln_ring_append_all(&live->swappable, &live->held_back);
    bool is_news = map->versions[KILN_NEXT].set || (map->demand && map->version && !map->is_announced);
    if (map->unannounced || (is_settled && is_news && !kiln_ring_is_linked(&map->in_swaps)))
        kiln_ring_append(&live->swappable, &map->in_swaps);
    kiln_live_note_progress(live);
}

void kiln_map_refresh(kiln_live_map *map, int32_t priority) {
    kiln_live *live = map->live;
    if (map->revision != live->revision) {
        map->revision = live->revision;
        map->attempt = 0;
        kiln_ring_append(&live->fresh, &map->in_live);
        map->must_open = true;
    }
    if (!map->must_open && !map->is_opening)
        return;
    priority =
        KILN_MAX(priority, KILN_MAX(map->demand || map->awaited ? kiln_map_priority(map) : KILN_LIVE_PRIORITY_INHERITED,
                                    map->was_drawn ? KILN_LIVE_PRIORITY_DRAWN : INT32_MIN));
    map->open_priority = KILN_MAX(map->open_priority, priority);
    if (!map->is_opening)
        kiln_live_queue(live, &map->opening, map->open_priority);
}

void kiln_map_retry(kiln_live_map *map) {
    map->must_open = true;
    kiln_map_refresh(map, INT32_MIN);
}

void kiln_live_sweep(kiln_live *live, kiln_live_task *task) {
    for (int i = 0; i < KILN_LIVE_ITEMS_PER_TASK && live->stale.next; i++)
        kiln_map_refresh(KILN_OWNER(live->stale.next, kiln_live_map, in_live), INT32_MIN);
    if (live->stale.next)
        kiln_live_queue(live, task, KILN_LIVE_PRIORITY_AWAITED - 1);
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

/* Takes both references. */
static kiln_result take_snapshot(kiln_live_map *map, kiln_snapshot *snapshot, kiln_live_values *values) {
    kiln_live *live = map->live;
    uint64_t until = kiln_map_is_opening(map) || live->is_behind ? 0 : live->revision + 1;
    kiln_version *current = &map->versions[KILN_CURRENT];
    kiln_version next = {set_with_same_code(map, &snapshot->public), values, live->revision, until};
    if (next.set) {
        kiln_snapshot_release(live, next.set->snapshot);
        next.set->snapshot = snapshot;
    } else if (!(next.set = kiln_set_create(map, snapshot))) {
        kiln_snapshot_release(live, snapshot);
        kiln_values_release(live, values);
        return KILN_ERROR_MEMORY;
    }
    for (int which = KILN_CURRENT; which <= KILN_NEXT && next.values == values; which++) {
        kiln_live_values *known = map->versions[which].values;
        if (!known || !kiln_id_equal(known->data_id, values->data_id))
            continue;
        known->references++;
        next.values = known;
    }
    if (next.values != values)
        kiln_values_release(live, values);
    if (!current->set) {
        *current = next;
        map->version = 1;
    } else if (next.set == current->set && next.values == current->values) {
        bool is_unbroken = current->until && !map->versions[KILN_NEXT].set && !map->open_result;
        if (until) {
            current->since = is_unbroken ? current->since : next.since;
            current->until = until;
        }
        kiln_values_release(live, next.values);
        set_next(map, (kiln_version){0});
    } else {
        set_next(map, next);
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
    account_for_open(map);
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
    map->must_open = false;
    map->is_opening = true;
    uint64_t revision = live->revision, polled = live->source_revision;
    kiln_live_unlock(live);
    kiln_result result = kiln_version_open(live, map->name, &collector.reporter, &snapshot, &values);
    bool is_ahead = live->source.poll && live->source.poll(live->source.user, NULL) != polled;
    kiln_live_lock(live);
    live->is_behind |= is_ahead && revision == live->revision;
    kiln_live_trim_source(live);
    map->is_opening = false;
    if (kiln_map_is_opening(map) && map->version) {
        kiln_snapshot_release(live, snapshot);
        kiln_values_release(live, values);
    } else {
        conclude_open(map, result ? result : take_snapshot(map, snapshot, values), collector.messages);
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

static void raise_all(kiln_live_map *map) {
    kiln_map_refresh(map, INT32_MIN);
    kiln_set_load_all(kiln_map_newest(map)->set);
    KILN_EACH(at, &map->stages) {
        kiln_pipeline_advance(KILN_OWNER(at, kiln_stage_link, in_map)->pipeline);
    }
}

void kiln_map_await(kiln_live_map *map) {
    map->awaited++;
    raise_all(map);
}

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
        raise_all(map);
    if (desc->mode != KILN_LIVE_SYNCHRONOUS)
        return;
    kiln_map_await(map);
    while (kiln_map_is_opening(map) || kiln_set_is_loading(kiln_map_newest(map)->set)) {
        kiln_map_refresh(map, INT32_MIN);
        kiln_live_help(map->live);
    }
    map->awaited--;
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
    map->requests--;
    kiln_map_drop_demand(map);
    kiln_live_unlock(live);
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
