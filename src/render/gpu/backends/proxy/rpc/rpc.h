/* The little that client and server share of gRPC's core API. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_RPC_RPC_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_RPC_RPC_H

#include "core/buffer.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#define RPC_NUMBER(name, number)    \
    {                               \
        GRPC_ARG_INTEGER, (name), { \
            .integer = (number)     \
        }                           \
    }
#define RPC_FOREVER gpr_inf_future(GPR_CLOCK_MONOTONIC)

/* Takes over `bytes`, and leaves it empty. */
grpc_byte_buffer *rpc_message_of(kiln_buffer *bytes);
/* Appends the message's bytes, and destroys it. */
bool rpc_take_message(grpc_byte_buffer *message, kiln_buffer *out);
kiln_span rpc_span_of(const grpc_slice *slice);
/* For a queue of the `next` or `pluck` type that has no work left. */
void rpc_destroy_queue(grpc_completion_queue *queue);

#endif
