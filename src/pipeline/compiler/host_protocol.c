#include "pipeline/compiler/host_protocol.h"

void kiln_put_host_request(kiln_buffer *bytes, const kiln_host_request *request) {
    kiln_put_number(bytes, request->action);
    kiln_put_number(bytes, request->argument_count);
    for (size_t i = 0; i < request->argument_count; i++)
        kiln_put_text(bytes, request->arguments[i]);
    kiln_put_number(bytes, request->file_count);
    for (size_t i = 0; i < request->file_count; i++) {
        kiln_put_text(bytes, request->files[i].name);
        kiln_put_span(bytes, request->files[i].text);
    }
}

bool kiln_host_request_read(kiln_span bytes, kiln_arena *arena, kiln_host_request *request) {
    kiln_cursor cursor = kiln_cursor_over(bytes);
    request->action = (kiln_host_action)kiln_take_below(&cursor, KILN_HOST_ACTION_COUNT);
    request->argument_count = kiln_take_count(&cursor);
    const char **arguments = KILN_ARENA_NEW(arena, const char *, request->argument_count);
    for (size_t i = 0; i < request->argument_count; i++)
        arguments[i] = kiln_take_text(&cursor);
    request->arguments = arguments;
    request->file_count = kiln_take_count(&cursor);
    request->files = KILN_ARENA_NEW(arena, kiln_host_file, request->file_count);
    for (size_t i = 0; i < request->file_count; i++) {
        request->files[i].name = kiln_take_text(&cursor);
        request->files[i].text = kiln_take_span(&cursor);
    }
    return !cursor.failed && (request->file_count || request->action == KILN_HOST_TELL_VERSION);
}

void kiln_put_host_reply(kiln_buffer *bytes, const kiln_host_reply *reply) {
    kiln_put_number(bytes, reply->status);
    kiln_put_span(bytes, kiln_buffer_span(&reply->messages));
    kiln_put_span(bytes, kiln_buffer_span(&reply->output));
    kiln_put_span(bytes, kiln_buffer_span(&reply->side_output));
}

bool kiln_host_reply_read(kiln_span bytes, kiln_host_reply *reply) {
    kiln_buffer *parts[] = {&reply->messages, &reply->output, &reply->side_output};
    kiln_cursor cursor = kiln_cursor_over(bytes);
    reply->status = (kiln_host_status)kiln_take_below(&cursor, KILN_HOST_STATUS_COUNT);
    for (size_t i = 0; i < KILN_COUNT(parts); i++) {
        kiln_span part = kiln_take_span(&cursor);
        kiln_buffer_add(parts[i], part.data, part.size);
    }
    return !cursor.failed;
}

void kiln_host_reply_free(kiln_host_reply *reply) {
    kiln_buffer_free(&reply->messages);
    kiln_buffer_free(&reply->output);
    kiln_buffer_free(&reply->side_output);
}
