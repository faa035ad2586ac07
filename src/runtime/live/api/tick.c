/* The two calls that move things on: a tick, within a budget, and a finish, which blocks. */
#include "runtime/live/pipeline.h"
#include "runtime/live/swap.h"

enum {
    DEFAULT_BUDGET_US = 1000,
    PLANNED_PERCENT = 75 /* Of the budget. The rest is for the piece that takes longer than those before it. */
};

void kiln_live_sweep(kiln_live *live, kiln_live_task *task) {
    for (int i = 0; i < KILN_LIVE_ITEMS_PER_TASK && live->stale.next; i++)
        kiln_map_refresh(KILN_OWNER(live->stale.next, kiln_live_map, in_live), INT32_MIN);
    if (live->stale.next)
        kiln_live_queue(live, task, KILN_LIVE_PRIORITY_NOTICE_EDITS);
}

static void poll_source(kiln_live *live) {
    if (!live->source.poll)
        return;
    kiln_live_unlock(live);
    uint64_t revision = live->source.poll(live->source.user, &live->desc.reporter);
    kiln_live_lock(live);
    if (revision == live->source_revision && !live->is_behind)
        return;
    live->is_behind = false;
    live->source_revision = revision;
    live->revision++;
    kiln_index_clear(&live->reported_ids, &live->desc.allocator, true);
    kiln_ring_append_all(&live->stale, &live->fresh);
    kiln_live_queue(live, &live->sweeping, KILN_LIVE_PRIORITY_NOTICE_EDITS);
}

void kiln_live_look(kiln_live *live, kiln_live_task *task) {
    (void)task;
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    live->is_looking = true;
    kiln_live_unlock(live);
    live->source.look(live->source.user, &collector.reporter);
    kiln_live_lock(live);
    live->is_looking = false;
    live->look_messages = collector.messages;
}

static void keep_watch(kiln_live *live, uint64_t now) {
    kiln_messages *messages = live->look_messages;
    live->look_messages = NULL;
    if (live->source.look && live->desc.watch_ms && !live->is_looking && now >= live->next_look) {
        live->next_look = now + (uint64_t)live->desc.watch_ms * 1000000;
        kiln_live_queue(live, &live->looking, KILN_LIVE_PRIORITY_NOTICE_EDITS);
    }
    if (!messages)
        return;
    kiln_live_unlock(live);
    for (const kiln_messages *at = messages; at && live->desc.reporter.report; at = at->next)
        live->desc.reporter.report(live->desc.reporter.user, &at->diagnostic);
    kiln_live_lock(live);
    kiln_messages_release(live, messages);
}

/* Gives whether the engine asked for a retry. */
static bool announce_failure(kiln_live *live, kiln_live_map *map) {
    kiln_ring_remove(&map->in_failing);
    if (!live->desc.failed || !map->demand)
        return false;
    kiln_result result = kiln_map_error(map);
    uint32_t attempt = ++map->attempt;
    map->is_failure_announced = true;
    map->references++;
    kiln_live_unlock(live);
    bool retry = live->desc.failed(live->desc.user, map, result, attempt);
    kiln_live_lock(live);
    if (retry) {
        poll_source(live);
        kiln_index_clear(&live->reported_ids, &live->desc.allocator, true);
        kiln_map_retry(map);
        map->attempt = attempt;
    }
    kiln_map_release(map);
    return retry;
}

static bool announce_next_fault(kiln_live *live) {
    if (kiln_live_report_next(live))
        return true;
    if (!live->failing.next)
        return false;
    announce_failure(live, KILN_OWNER(live->failing.next, kiln_live_map, in_failing));
    return true;
}

bool kiln_live_collect(kiln_live *live, uint64_t submitted, uint64_t completed) {
    if (live->dead_values.next) {
        kiln_live_values *values = KILN_OWNER(live->dead_values.next, kiln_live_values, retired);
        kiln_ring_remove(&values->retired);
        kiln_material_release(values->material);
        kiln_live_free(live, values);
        return true;
    }
    /* Code comes back in every frame, so it goes last, or pipelines might never have their turn. */
    return kiln_live_destroy_retired(live, submitted, completed) || kiln_live_evict_code(live) ||
           kiln_live_take_back_code(live);
}

void kiln_live_end_frame(kiln_live *live) {
    kiln_ring_append_all(&live->returned_code, &live->lent_code);
    kiln_ring_append_all(&live->lent_code, &live->offered_code);
    kiln_ring_append_all(&live->dead_values, &live->retired_values);
    kiln_ring_append_all(&live->unstamped, &live->retiring);
}

/* Follows a rise quickly, and a fall slowly. */
static void update_estimate(uint64_t *estimate, uint64_t sample) {
    /* A thread that lost its core gives a sample that says nothing of the work. */
    if (*estimate)
        sample = KILN_MIN(sample, 4 * *estimate);
    *estimate = sample > *estimate ? sample : *estimate - (*estimate - sample) / 16;
}

/* Maps are taken while there is time for the first phase and, going by earlier ticks, for the second. */
static bool swap_until(kiln_live *live, uint64_t deadline) {
    kiln_swap_batch batch = {0};
    while (live->swappable.next) {
        kiln_live_map *obstacle;
        kiln_swap_batch_offer(&batch, KILN_OWNER(live->swappable.next, kiln_live_map, in_swaps), &obstacle);
        kiln_swap_batch_release_states(live, &batch);
        if ((batch.units && !live->swap_unit_ns) || kiln_live_clock() + batch.units * live->swap_unit_ns >= deadline)
            break;
    }
    size_t units = batch.units;
    if (!units)
        return false;
    uint64_t start = kiln_live_clock();
    kiln_swap_batch_complete(live, &batch);
    update_estimate(&live->swap_unit_ns, (kiln_live_clock() - start) / units + 1);
    return true;
}

static void work_until(kiln_live *live, uint64_t deadline) {
    uint64_t now = kiln_live_clock();
    for (bool has_worked = false; live->tasks;) {
        const kiln_live_task *task = KILN_OWNER(live->tasks, kiln_live_task, ranked);
        uint64_t *estimate = &live->task_ns[task->kind], start = now;
        if (has_worked && now + *estimate >= deadline)
            break;
        has_worked |= task != &live->looking; /* That may be due in every tick. */
        kiln_live_run_task(live);
        now = kiln_live_clock();
        update_estimate(estimate, now - start);
    }
}

void kiln_live_tick(kiln_live *live, const kiln_live_tick_desc *their_desc) {
    if (!live)
        return;
    kiln_live_tick_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    uint64_t start = kiln_live_clock();
    uint64_t budget_ns = (uint64_t)(desc.budget_us ? desc.budget_us : DEFAULT_BUDGET_US) * 1000;
    uint64_t time = budget_ns * PLANNED_PERCENT / 100;
    kiln_live_lock(live);
    if (kiln_live_begin_swapping(live) == KILN_OK) {
        live->ticks++;
        kiln_live_end_frame(live);
        poll_source(live);
        keep_watch(live, start);
        kiln_live_trim_source(live);
        while (kiln_live_collect(live, desc.submitted, desc.completed) && kiln_live_clock() < start + time / 4) {
        }
        while (announce_next_fault(live) && kiln_live_clock() < start + time / 2) {
        }
        bool has_swapped = swap_until(live, start + time);
        if (!live->desc.thread_count && !live->desc.submit_job) {
            work_until(live, start + time);
            if (!has_swapped && kiln_live_clock() < start + time)
                swap_until(live, start + time);
        }
        while (kiln_live_clock() < start + time && kiln_live_collect(live, desc.submitted, desc.completed)) {
        }
        kiln_live_end_swapping(live);
    }
    kiln_live_unlock(live);
}

/* The maps that a finish waits for: those that it was given, then those that they turn out to be swapped with. */
typedef struct awaited_maps {
    kiln_live *live;
    kiln_live_map **maps;
    size_t count, capacity, given;
    kiln_result result, fault; /* Of waiting, and of the maps. */
} awaited_maps;

static void await_map(awaited_maps *awaited, kiln_live_map *map) {
    kiln_live_map **maps = kiln_allocator_grow(&awaited->live->desc.allocator, awaited->maps, awaited->count,
                                               &awaited->capacity, sizeof(kiln_live_map *));
    if (!maps) {
        awaited->result = KILN_ERROR_MEMORY;
        return;
    }
    map->references++;
    maps[awaited->count++] = map;
    awaited->maps = maps;
}

static void await_given_maps(awaited_maps *awaited, kiln_live_map *const *maps, size_t count) {
    for (size_t i = 0; maps && i < count; i++)
        await_map(awaited, maps[i]);
    kiln_ring *lists[] = {&awaited->live->fresh, &awaited->live->stale};
    for (size_t i = 0; !maps && i < KILN_COUNT(lists); i++) {
        KILN_EACH(at, lists[i]) {
            if (KILN_OWNER(at, kiln_live_map, in_live)->demand)
                await_map(awaited, KILN_OWNER(at, kiln_live_map, in_live));
        }
    }
    awaited->given = awaited->count;
    for (size_t i = 0; i < awaited->count; i++)
        kiln_map_await(awaited->maps[i]);
}

static bool is_finished(const kiln_live_map *map) {
    return kiln_map_is_settled(map) && !map->pending[KILN_NEXT];
}

static void wait_for_maps(awaited_maps *awaited) {
    for (size_t i = 0; i < awaited->count; i++) {
        kiln_live_map *map = awaited->maps[i];
        for (kiln_map_refresh(map, INT32_MIN); !is_finished(map); kiln_map_refresh(map, INT32_MIN))
            kiln_live_help(awaited->live);
    }
}

/* Gives whether it was not among them yet. */
static bool await_partner(awaited_maps *awaited, kiln_live_map *partner) {
    size_t count = awaited->count;
    for (size_t i = 0; i < count; i++)
        if (awaited->maps[i] == partner)
            return false;
    await_map(awaited, partner);
    if (awaited->count > count)
        kiln_map_await(partner);
    return true;
}

/* A new pipeline cannot be drawn until its other maps have caught up. Gives whether there is more to wait for. */
static bool await_matches(awaited_maps *awaited, const kiln_live_map *map, kiln_result *result) {
    bool has_more = false;
    KILN_EACH(at, &map->stages) {
        const kiln_live_pipeline *pipeline = KILN_OWNER(at, kiln_stage_link, in_map)->pipeline;
        for (uint32_t i = 0; pipeline->demand && !pipeline->is_matched && i < kiln_stage_count(pipeline); i++) {
            kiln_live_map *partner = pipeline->stages[i].map;
            if (!partner->version)
                continue;
            has_more |= await_partner(awaited, partner) || !is_finished(partner);
            if (!*result)
                *result = kiln_map_error(partner);
        }
    }
    return has_more;
}

/* Gives whether there is more to wait for. */
static bool swap_awaited(awaited_maps *awaited) {
    kiln_live *live = awaited->live;
    bool has_more = false;
    if (live->is_behind)
        poll_source(live);
    while (kiln_live_report_next(live)) {
    }
    for (size_t i = 0; i < awaited->count; i++)
        if (kiln_ring_is_linked(&awaited->maps[i]->in_failing))
            has_more |= announce_failure(live, awaited->maps[i]);
    if (has_more)
        return true;
    kiln_swap_batch batch = {0};
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < awaited->count; i++) {
        kiln_live_map *map = awaited->maps[i], *obstacle = NULL;
        kiln_swap_status status = kiln_swap_batch_offer(&batch, map, &obstacle);
        has_more |= status == KILN_SWAP_WAITS || !is_finished(map);
        if (status == KILN_SWAP_BROKEN && i < awaited->given && !result)
            result = kiln_map_error(obstacle) ? kiln_map_error(obstacle) : KILN_ERROR_COMPILE;
        if (status == KILN_SWAP_WAITS && obstacle != map)
            await_partner(awaited, obstacle);
    }
    kiln_swap_batch_complete(live, &batch);
    for (size_t i = 0; i < awaited->given && !result; i++)
        result = kiln_map_error(awaited->maps[i]);
    for (size_t i = 0; i < awaited->given; i++)
        has_more |= await_matches(awaited, awaited->maps[i], &result);
    has_more |= live->is_behind;
    if (!has_more && !awaited->result)
        awaited->fault = result;
    return has_more;
}

kiln_result kiln_live_finish(kiln_live *live, kiln_live_map *const *maps, size_t count) {
    bool is_valid = live != NULL;
    for (size_t i = 0; maps && i < count; i++)
        is_valid &= maps[i] && maps[i]->live == live;
    if (!is_valid)
        return KILN_LIVE_FAIL_ARGUMENT(live, "a finish needs maps of its own kiln_live");
    awaited_maps awaited = {.live = live};
    kiln_live_lock(live);
    if (kiln_live_begin_swapping(live) != KILN_OK) {
        kiln_live_unlock(live);
        return KILN_ERROR_ARGUMENT;
    }
    poll_source(live);
    await_given_maps(&awaited, maps, count);
    for (bool has_more = true; has_more && !awaited.result;) {
        kiln_live_end_swapping(live);
        wait_for_maps(&awaited);
        kiln_live_begin_swapping(live);
        has_more = swap_awaited(&awaited);
    }
    kiln_live_end_swapping(live);
    for (size_t i = 0; i < awaited.count; i++) {
        KILN_DECREMENT(awaited.maps[i]->awaited);
        kiln_map_release(awaited.maps[i]);
    }
    kiln_live_free(live, awaited.maps);
    kiln_live_unlock(live);
    return awaited.result ? KILN_LIVE_FAIL_MEMORY(&live->desc.reporter) : awaited.fault;
}
