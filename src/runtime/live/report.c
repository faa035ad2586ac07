/* Reporting standing errors to the engine, each message once. */
#include "runtime/live/map.h"

static bool is_new(kiln_live *live, kiln_index *reported_ids, kiln_id id) {
    if (kiln_index_find(reported_ids, id))
        return false;
    kiln_keyed *entry = kiln_live_allocate(live, sizeof *entry);
    if (entry) {
        entry->id = id;
        kiln_index_add(reported_ids, &live->desc.allocator, entry);
    }
    return true;
}

/* A copy that stays valid while the lock is released. */
static kiln_standing_error hold(const kiln_standing_error *error) {
    error->map->references++;
    return (kiln_standing_error){
        .map = error->map, .result = error->result, .messages = kiln_messages_share(error->messages)};
}

static void report(kiln_live *live, kiln_standing_error held, kiln_index *reported_ids, const kiln_reporter *reporter) {
    bool is_wanted = false, has_error = false;
    for (const kiln_messages *message = held.messages; message; message = message->next) {
        has_error |= message->diagnostic.severity == KILN_SEVERITY_ERROR;
        /* A note goes with the message before it. */
        if (message->diagnostic.severity != KILN_SEVERITY_NOTE || message == held.messages)
            is_wanted = reporter->report && is_new(live, reported_ids, message->id);
        if (!is_wanted)
            continue;
        kiln_live_unlock(live);
        reporter->report(reporter->user, &message->diagnostic);
        kiln_live_lock(live);
    }
    if (held.result && !has_error && is_new(live, reported_ids, held.map->keyed.id)) {
        kiln_live_unlock(live);
        kiln_report(reporter, KILN_SEVERITY_ERROR, "live.failed", KILN_NOWHERE, "'%s' cannot be used: %s",
                    held.map->name, kiln_result_name(held.result));
        kiln_live_lock(live);
    }
    kiln_messages_release(live, held.messages);
    kiln_map_release(held.map);
}

bool kiln_live_report_next(kiln_live *live) {
    if (!live->unreported.next)
        return false;
    kiln_standing_error *error = KILN_OWNER(live->unreported.next, kiln_standing_error, in_live);
    if (error->result)
        kiln_ring_append(&live->reported, &error->in_live);
    else
        kiln_ring_remove(&error->in_live);
    report(live, hold(error), &live->reported_ids, &live->desc.reporter);
    return true;
}

/* Gives their number; stores them if there is somewhere to. */
static size_t hold_errors(kiln_live *live, kiln_standing_error *to) {
    size_t count = 0;
    kiln_ring *lists[] = {&live->reported, &live->unreported};
    for (size_t i = 0; i < KILN_COUNT(lists); i++) {
        KILN_EACH(at, lists[i]) {
            const kiln_standing_error *error = KILN_OWNER(at, kiln_standing_error, in_live);
            if (error->result && to)
                to[count] = hold(error);
            count += error->result != KILN_OK;
        }
    }
    return count;
}

void kiln_live_report_errors(kiln_live *live, const kiln_reporter *reporter) {
    if (!live || !reporter)
        return;
    kiln_live_lock(live);
    size_t count = hold_errors(live, NULL);
    kiln_standing_error *held = count ? kiln_live_allocate(live, count * sizeof *held) : NULL;
    kiln_index reported_ids = {0};
    if (held)
        hold_errors(live, held);
    for (size_t i = 0; held && i < count; i++)
        report(live, held[i], &reported_ids, reporter);
    kiln_index_clear(&reported_ids, &live->desc.allocator, true);
    kiln_live_free(live, held);
    kiln_live_unlock(live);
    if (count && !held)
        (void)KILN_LIVE_FAIL_MEMORY(reporter);
}
