/* Diagnostics of background work: kept while they are true, and reported once however many shaders share them. */
#include "runtime/live/live.h"

/* A list. Only the first one's references count. */
struct kiln_messages {
    kiln_messages *next, *last;
    size_t references;
    kiln_id id;
    kiln_diagnostic diagnostic;
    char texts[];
};

static const char *append_text(kiln_encoder *encoder, const char *text) {
    const char *copy = encoder->to && text ? encoder->to + encoder->size : NULL;
    kiln_encode_bytes(encoder, text ? text : "", text ? strlen(text) + 1 : 1);
    return copy;
}

static kiln_diagnostic copy_texts(kiln_encoder *encoder, kiln_diagnostic diagnostic) {
    diagnostic.id = append_text(encoder, diagnostic.id);
    diagnostic.file = append_text(encoder, diagnostic.file);
    diagnostic.message = append_text(encoder, diagnostic.message);
    return diagnostic;
}

static void keep(void *user, const kiln_diagnostic *diagnostic) {
    kiln_collector *collector = user;
    kiln_encoder measure = {0};
    copy_texts(&measure, *diagnostic);
    kiln_messages *message = kiln_live_allocate(collector->live, sizeof *message + measure.size);
    if (!message)
        return;
    message->references = 1;
    message->diagnostic = copy_texts(&(kiln_encoder){message->texts, 0, measure.size}, *diagnostic);
    message->id =
        kiln_id_join(kiln_id_of(message->texts, measure.size), (kiln_id){{diagnostic->line, diagnostic->column}});
    *(collector->messages ? &collector->messages->last->next : &collector->messages) = message;
    collector->messages->last = message;
}

void kiln_collector_begin(kiln_live *live, kiln_collector *collector) {
    *collector = (kiln_collector){.reporter = {keep, collector}, .live = live};
}

kiln_messages *kiln_messages_share(kiln_messages *messages) {
    if (messages)
        messages->references++;
    return messages;
}

void kiln_messages_release(kiln_live *live, kiln_messages *messages) {
    if (!messages || --messages->references)
        return;
    for (kiln_messages *next; messages; messages = next) {
        next = messages->next;
        kiln_live_free(live, messages);
    }
}

void kiln_messages_report(const kiln_messages *messages, const kiln_reporter *reporter) {
    for (; messages && reporter->report; messages = messages->next)
        reporter->report(reporter->user, &messages->diagnostic);
}

void kiln_standing_error_set(kiln_live_map *map, kiln_standing_error *error, kiln_result result,
                             kiln_messages *messages) {
    if (error->map || (!result && !messages))
        return;
    kiln_live *live = map->live;
    *error = (kiln_standing_error){.map = map, .result = result, .messages = kiln_messages_share(messages)};
    kiln_ring_append(&live->unreported, &error->in_live);
    if (!result)
        return;
    live->stats.maps_failed += !kiln_ring_is_linked(&map->errors);
    kiln_ring_append(&map->errors, &error->in_map);
    if (!map->is_failure_announced)
        kiln_ring_append(&live->failing, &map->in_failing);
}

void kiln_standing_error_clear(kiln_standing_error *error) {
    kiln_live_map *map = error->map;
    if (!map)
        return;
    kiln_ring_remove(&error->in_live);
    kiln_ring_remove(&error->in_map);
    if (error->result && !kiln_ring_is_linked(&map->errors)) {
        map->live->stats.maps_failed--;
        kiln_ring_remove(&map->in_failing);
    }
    kiln_messages_release(map->live, error->messages);
    *error = (kiln_standing_error){0};
}

kiln_result kiln_map_error(const kiln_live_map *map) {
    return map->errors.previous ? KILN_OWNER(map->errors.previous, kiln_standing_error, in_map)->result : KILN_OK;
}

static bool is_news(kiln_live *live, kiln_index *said, kiln_id id) {
    if (kiln_index_find(said, id))
        return false;
    kiln_keyed *entry = kiln_live_allocate(live, sizeof *entry);
    if (entry) {
        entry->id = id;
        kiln_index_add(said, &live->desc.allocator, entry);
    }
    return true;
}

/* A error that stays valid while the lock is released. */
static kiln_standing_error hold(const kiln_standing_error *error) {
    error->map->references++;
    return (kiln_standing_error){
        .map = error->map, .result = error->result, .messages = kiln_messages_share(error->messages)};
}

static void say(kiln_live *live, kiln_standing_error held, kiln_index *said, const kiln_reporter *reporter) {
    bool is_said = false, has_error = false;
    for (const kiln_messages *message = held.messages; message; message = message->next) {
        has_error |= message->diagnostic.severity == KILN_SEVERITY_ERROR;
        if (message->diagnostic.severity != KILN_SEVERITY_NOTE || message == held.messages)
            is_said = reporter->report && is_news(live, said, message->id);
        if (!is_said)
            continue;
        kiln_live_unlock(live);
        reporter->report(reporter->user, &message->diagnostic);
        kiln_live_lock(live);
    }
    if (held.result && !has_error && is_news(live, said, held.map->keyed.id)) {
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
    say(live, hold(error), &live->reported_ids, &live->desc.reporter);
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
    kiln_index said = {0};
    if (held)
        hold_errors(live, held);
    for (size_t i = 0; held && i < count; i++)
        say(live, held[i], &said, reporter);
    kiln_index_clear(&said, &live->desc.allocator, true);
    kiln_live_free(live, held);
    kiln_live_unlock(live);
    if (count && !held)
        (void)KILN_LIVE_FAIL_MEMORY(reporter);
}
