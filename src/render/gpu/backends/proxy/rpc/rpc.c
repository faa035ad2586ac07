#include "render/gpu/backends/proxy/rpc/rpc.h"

#include <stdlib.h>

grpc_byte_buffer *rpc_message_of(kiln_buffer *bytes) {
    grpc_slice slice = bytes->data ? grpc_slice_new(bytes->data, bytes->size, free) : grpc_empty_slice();
    grpc_byte_buffer *message = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    *bytes = (kiln_buffer){0};
    return message;
}

kiln_span rpc_span_of(const grpc_slice *slice) {
    return (kiln_span){(const char *)GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice)};
}

bool rpc_take_message(grpc_byte_buffer *message, kiln_buffer *out) {
    grpc_byte_buffer_reader reader;
    bool is_readable = grpc_byte_buffer_reader_init(&reader, message);
    if (is_readable) {
        for (grpc_slice *slice; grpc_byte_buffer_reader_peek(&reader, &slice);)
            kiln_buffer_add(out, rpc_span_of(slice).data, rpc_span_of(slice).size);
        grpc_byte_buffer_reader_destroy(&reader);
    }
    grpc_byte_buffer_destroy(message);
    return is_readable;
}

void rpc_destroy_queue(grpc_completion_queue *queue) {
    grpc_completion_queue_shutdown(queue);
    grpc_completion_queue_destroy(queue);
}
