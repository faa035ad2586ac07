#include "runtime/live/errors.h"

#include "runtime/live/map.h"
#include "runtime/live/state.h"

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
    if (collector->messages)
        collector->messages->last->next = message;
    else
        collector->messages = message;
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
    if (!messages || KILN_DECREMENT(messages->references))
        return;
    for (kiln_messages *next; messages; messages = next) {
        next = messages->next;
        kiln_live_free(live, messages);
    }
}

void kiln_standing_error_set(kiln_live_map *map, kiln_standing_error *error, kiln_result result,
                             kiln_messages *messages) {
    KILN_ASSERT(kiln_live_is_locked(map->live));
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
        KILN_DECREMENT(map->live->stats.maps_failed);
        kiln_ring_remove(&map->in_failing);
    }
    kiln_messages_release(map->live, error->messages);
    *error = (kiln_standing_error){0};
}

kiln_result kiln_map_error(const kiln_live_map *map) {
    return map->errors.previous ? KILN_OWNER(map->errors.previous, kiln_standing_error, in_map)->result : KILN_OK;
}
