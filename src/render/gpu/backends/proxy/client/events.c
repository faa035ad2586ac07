/* What the server reports. It is trusted no more than a client is. */
#include "render/gpu/backends/proxy/client/client.h"

static char *without_controls(char *text) {
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\n')
            *at = ' ';
    return text;
}

static proxy_object *find_mirror(const proxy_link *link, uint32_t number, kiln_gpu_kind kind) {
    proxy_object *object = number && number <= link->objects.count ? link->objects.items[number - 1] : NULL;
    return object && object->kind == kind && object->bytes ? object : NULL;
}

static bool receive_filled(const proxy_link *link, const Kiln__Proxy__Filled *filled, kiln_span rows) {
    const proxy_object *buffer = find_mirror(link, filled->object, KILN_GPU_KIND_BUFFER);
    size_t size = filled->row_size;
    if (!buffer || !size || rows.size % size || filled->pitch < size || filled->pitch > UINT64_MAX / 2 / rows.size ||
        !kiln_gpu_fits(filled->offset, (rows.size / size - 1) * filled->pitch + size, buffer->size))
        return false;
    unsigned char *row = memcpy(buffer->bytes + filled->offset, rows.data, size);
    for (size_t at = size; at < rows.size; at += size, row += filled->pitch)
        proxy_add_row(row + filled->pitch, (const unsigned char *)rows.data + at, row, size);
    return true;
}

static bool receive_stamp(const proxy_link *link, const Kiln__Proxy__Stamp *stamp) {
    const proxy_object *timer = find_mirror(link, stamp->object, KILN_GPU_KIND_TIMER);
    if (!timer || stamp->index >= timer->size / sizeof(uint64_t))
        return false;
    memcpy(timer->bytes + stamp->index * sizeof(uint64_t), &(uint64_t){stamp->time + 1}, sizeof(uint64_t));
    return true;
}

static bool receive_answer(const proxy_link *link, const wire_answer *answer) {
    proxy_question *question = link->questions;
    while (question && question->ticket != answer->ticket)
        question = question->next;
    if (!question || question->is_answered)
        return false;
    proxy_put_message(&question->answer, &answer->base);
    question->is_answered = true;
    return true;
}

static bool receive_event(proxy_link *link, const wire_event *event, kiln_span rows) {
    switch (event->kind_case) {
    case KILN__PROXY__EVENT__KIND_ANSWER: return receive_answer(link, event->answer);
    case KILN__PROXY__EVENT__KIND_FILLED: return rows.size && receive_filled(link, event->filled, rows);
    case KILN__PROXY__EVENT__KIND_STAMP: return receive_stamp(link, event->stamp);
    case KILN__PROXY__EVENT__KIND_DONE:
        return event->done->device < PROXY_MAX_DEVICES && link->devices[event->done->device] &&
               proxy_finish_oldest(link->devices[event->done->device]);
    case KILN__PROXY__EVENT__KIND_ENDED: proxy_lose(link, "%s", without_controls(event->ended)); return true;
    default: return event->kind_case == KILN__PROXY__EVENT__KIND_DIAGNOSTIC;
    }
}

static void pass_on(const proxy_link *link, const Kiln__Proxy__Diagnostic *diagnostic) {
    kiln_severity severity =
        diagnostic->severity <= KILN_SEVERITY_NOTE ? (kiln_severity)diagnostic->severity : KILN_SEVERITY_ERROR;
    kiln_report(&link->host->reporter, severity, without_controls(diagnostic->id), KILN_NOWHERE, "server %s: %s",
                link->settings->name, without_controls(diagnostic->message));
}

void proxy_receive_report(proxy_link *link, kiln_span bytes, proxy_packer *packer) {
    kiln_arena arena = {0};
    const Kiln__Proxy__Report *report = proxy_take_message(&kiln__proxy__report__descriptor, bytes, &arena);
    bool is_sound = report != NULL;
    for (size_t i = 0; is_sound && i < report->n_events; i++) {
        const wire_event *event = report->events[i];
        kiln_span rows = {0};
        if (event->kind_case == KILN__PROXY__EVENT__KIND_DIAGNOSTIC)
            pass_on(link, event->diagnostic);
        if (event->kind_case == KILN__PROXY__EVENT__KIND_FILLED && !proxy_unpack(packer, event->filled->rows, &rows))
            rows.size = 0;
        kiln_mutex_lock(link->lock);
        /* Once it is lost, the fences that submissions name may be gone. */
        is_sound = !link->is_lost && receive_event(link, event, rows);
        kiln_mutex_unlock(link->lock);
    }
    kiln_mutex_lock(link->lock);
    link->bytes_received += bytes.size;
    if (!is_sound)
        proxy_lose(link, "it sent what the protocol does not allow");
    kiln_condition_wake_all(link->changed);
    kiln_mutex_unlock(link->lock);
    kiln_arena_free(&arena);
}
