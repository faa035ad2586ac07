/* Calls gather in a batch, which any thread may start on its way. Questions wait for their answers. */
#include "render/gpu/backends/proxy/client/client.h"

#include <stdio.h>

enum {
    FULL_BATCH = 2 << 20
};

void proxy_lose(proxy_link *link, const char *format, ...) {
    if (link->is_lost)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(link->why_lost, sizeof link->why_lost, format, arguments);
    va_end(arguments);
    link->is_lost = true;
    kiln_buffer_free(&link->batch);
    grpc_call_cancel(link->call, NULL);
    kiln_condition_wake_all(link->changed);
}

kiln_result proxy_report_loss(proxy_link *link, proxy_device *device) {
    if (!device)
        return KILN_GPU_FAIL(link->host, KILN_ERROR_IO, link->was_refused ? "gpu.proxy.refused" : "gpu.proxy.connect",
                             "%s %s: %s", link->was_refused ? "refused by the server at" : "cannot reach a server at",
                             link->settings->name, link->why_lost);
    device->has_told_loss = true;
    return KILN_GPU_FAIL(link->host, KILN_ERROR_DEVICE_LOST, "gpu.device-lost", "the server at %s was lost: %s",
                         link->settings->name, link->why_lost);
}

void proxy_flush(proxy_link *link) {
    link->wants_flush = link->batch.size != 0;
    if (!link->wants_flush || link->is_writing || link->is_lost)
        return;
    link->wants_flush = false;
    link->bytes_sent += link->batch.size;
    link->writing = rpc_message_of(&link->batch);
    grpc_op op = {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {link->writing}};
    link->is_writing = grpc_call_start_batch(link->call, &op, 1, &link->writing, NULL) == GRPC_CALL_OK;
    if (!link->is_writing) {
        grpc_byte_buffer_destroy(link->writing);
        proxy_lose(link, "gRPC would not send a batch");
    }
}

void proxy_queue(proxy_link *link, wire_call *call) {
    if (!link->is_lost)
        proxy_put_call(&link->batch, call);
}

void proxy_make_room(proxy_link *link) {
    while (link->batch.size >= FULL_BATCH) {
        proxy_flush(link);
        if (link->batch.size)
            kiln_condition_wait(link->changed, link->lock);
    }
}

void proxy_begin_question(proxy_link *link, wire_call *call, proxy_question *question) {
    link->tickets = link->tickets % UINT32_MAX + 1;
    call->ticket = link->tickets;
    *question = (proxy_question){.next = link->questions, .ticket = call->ticket};
    link->questions = question;
    proxy_queue(link, call);
    proxy_flush(link);
    link->round_trips++;
}

static kiln_result end_question(proxy_link *link, proxy_device *device, proxy_question *question, kiln_arena *arena,
                                const wire_answer **out) {
    kiln_mutex_lock(link->lock);
    while (!question->is_answered && !link->is_lost)
        kiln_condition_wait(link->changed, link->lock);
    proxy_question **place = &link->questions;
    while (*place != question)
        place = &(*place)->next;
    *place = question->next;
    *out = question->is_answered
               ? proxy_take_message(&kiln__proxy__answer__descriptor, kiln_buffer_span(&question->answer), arena)
               : NULL;
    if (!*out)
        proxy_lose(link, "its answer cannot be read");
    kiln_result result = *out ? (kiln_result)(*out)->result : proxy_report_loss(link, device);
    kiln_mutex_unlock(link->lock);
    kiln_buffer_free(&question->answer);
    return result;
}

kiln_result proxy_await_result(proxy_device *device, proxy_question *question) {
    kiln_arena arena = {0};
    const wire_answer *answer;
    kiln_result result = end_question(device->link, device, question, &arena, &answer);
    kiln_arena_free(&arena);
    return result;
}

kiln_result proxy_ask(proxy_link *link, proxy_device *device, wire_call *call, kiln_arena *arena,
                      const wire_answer **out) {
    proxy_question question;
    call->device = device ? device->number : 0;
    kiln_mutex_lock(link->lock);
    proxy_begin_question(link, call, &question);
    kiln_mutex_unlock(link->lock);
    return end_question(link, device, &question, arena, out);
}
