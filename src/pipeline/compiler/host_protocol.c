#include "pipeline/compiler/host_protocol.h"

enum {
    SIZE_BYTES = 4
};

static bool send_and_free(FILE *stream, kiln_buffer *bytes) {
    char size[SIZE_BYTES];
    kiln_store_u32(size, (uint32_t)bytes->size);
    bool sent = fwrite(size, 1, sizeof size, stream) == sizeof size &&
                fwrite(bytes->data, 1, bytes->size, stream) == bytes->size && fflush(stream) == 0;
    kiln_buffer_free(bytes);
    return sent;
}

static bool receive(FILE *stream, kiln_buffer *bytes) {
    char header[SIZE_BYTES];
    if (fread(header, 1, sizeof header, stream) != sizeof header)
        return false;
    size_t size = kiln_load_u32(header);
    kiln_buffer_truncate(bytes, 0);
    return fread(kiln_buffer_extend(bytes, size), 1, size, stream) == size;
}

bool kiln_host_send_request(FILE *stream, const kiln_host_request *request) {
    kiln_buffer bytes = {0};
    kiln_put_number(&bytes, request->action);
    kiln_put_number(&bytes, request->argument_count);
    for (size_t i = 0; i < request->argument_count; i++)
        kiln_put_text(&bytes, request->arguments[i]);
    kiln_put_number(&bytes, request->file_count);
    for (size_t i = 0; i < request->file_count; i++) {
        kiln_put_text(&bytes, request->files[i].name);
        kiln_put_span(&bytes, request->files[i].text);
    }
    return send_and_free(stream, &bytes);
}

bool kiln_host_receive_request(FILE *stream, kiln_buffer *bytes, kiln_arena *arena, kiln_host_request *request) {
    if (!receive(stream, bytes))
        return false;
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(bytes));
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

bool kiln_host_send_reply(FILE *stream, const kiln_host_reply *reply) {
    kiln_buffer bytes = {0};
    kiln_put_number(&bytes, reply->status);
    kiln_put_span(&bytes, kiln_buffer_span(&reply->messages));
    kiln_put_span(&bytes, kiln_buffer_span(&reply->output));
    kiln_put_span(&bytes, kiln_buffer_span(&reply->side_output));
    return send_and_free(stream, &bytes);
}

bool kiln_host_receive_reply(FILE *stream, kiln_host_reply *reply) {
    kiln_buffer bytes = {0}, *parts[] = {&reply->messages, &reply->output, &reply->side_output};
    bool received = receive(stream, &bytes);
    kiln_cursor cursor = kiln_cursor_over(received ? kiln_buffer_span(&bytes) : kiln_span_of(""));
    reply->status = (kiln_host_status)kiln_take_below(&cursor, KILN_HOST_STATUS_COUNT);
    for (size_t i = 0; i < KILN_COUNT(parts); i++) {
        kiln_span part = kiln_take_span(&cursor);
        kiln_buffer_add(parts[i], part.data, part.size);
    }
    kiln_buffer_free(&bytes);
    return !cursor.failed;
}

void kiln_host_reply_free(kiln_host_reply *reply) {
    kiln_buffer_free(&reply->messages);
    kiln_buffer_free(&reply->output);
    kiln_buffer_free(&reply->side_output);
}
