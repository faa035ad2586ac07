/* What both ends of proxy.proto must do alike. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_WIRE_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_WIRE_H

#include "core/buffer.h"
#include "core/memory.h"
#include "render/gpu/contract/records.h"

#include <proxy.pb-c.h>

#define PROXY_METHOD "/kiln.proxy.Gpu/Connect"

enum {
    PROXY_VERSION = 1,
    PROXY_MAX_MESSAGE = 64 << 20,
    PROXY_MAX_DEVICES = 16,
    PROXY_CHUNK_SIZE = 1 << 20,
    PROXY_CHUNK_COST = 256, /* Beyond its size. */
    PROXY_LEAST_KEPT = 1024,
    PROXY_BEAT_MS = 250,
};

typedef Kiln__Proxy__Answer wire_answer;
typedef Kiln__Proxy__Call wire_call;
typedef Kiln__Proxy__Event wire_event;
typedef Kiln__Proxy__List wire_list;
typedef Kiln__Proxy__Load wire_load;
typedef Kiln__Proxy__Packed wire_packed;
typedef Kiln__Proxy__Resource wire_resource;

/* A pointer to a message with these fields: WIRE(Open, open, .adapter = 1). In proto3 every default is zero, and null
 * text is sent as empty. */
#define WIRE(Type, type, ...) \
    (&(Kiln__Proxy__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&kiln__proxy__##type##__descriptor), __VA_ARGS__})
#define WIRE_NOTHING (&(Kiln__Proxy__Nothing)KILN__PROXY__NOTHING__INIT)
#define WIRE_CALL(KIND, ...) WIRE(Call, call, .kind_case = KILN__PROXY__CALL__KIND_##KIND, __VA_ARGS__)
#define WIRE_EVENT(KIND, ...) WIRE(Event, event, .kind_case = KILN__PROXY__EVENT__KIND_##KIND, __VA_ARGS__)

void proxy_put_message(kiln_buffer *out, const ProtobufCMessage *message);
/* Add to a Batch and to a Report: two of either, end to end, are one. */
void proxy_put_call(kiln_buffer *batch, wire_call *call);
void proxy_put_event(kiln_buffer *report, wire_event *event);
/* In `arena`. Null if it is damaged, or would take far more memory than any real one. */
void *proxy_take_message(const ProtobufCMessageDescriptor *type, kiln_span bytes, kiln_arena *arena);

/* For one thread at a time; all zero is ready. */
typedef struct proxy_packer {
    void *compressor, *decompressor;
    kiln_buffer bytes;
} proxy_packer;

/* What these give lasts until the packer's next use, and no longer than what they were given. */
wire_packed proxy_pack(proxy_packer *packer, kiln_span bytes);
bool proxy_unpack(proxy_packer *packer, const wire_packed *packed, kiln_span *out);
void proxy_packer_free(proxy_packer *packer);

/* Turn each row but the first into its difference from the row above, and back. Pictures then compress better. */
void proxy_subtract_rows(unsigned char *rows, size_t row_size, size_t count);
void proxy_add_row(unsigned char *restrict to, const unsigned char *restrict difference,
                   const unsigned char *restrict above, size_t size);

/* What an object counts against its client's memory. `memory` is that of a heap, or of a resource outside any. */
uint64_t proxy_cost(const wire_load *load, uint64_t staged, uint64_t memory);

/* ---- shapes.c: descriptors to messages and back, field by field ---- */

typedef KILN_ARRAY(kiln_span) proxy_spans;

/* They all start with `struct_size` and `label`. */
typedef union proxy_desc {
    kiln_gpu_heap_desc heap;
    kiln_gpu_buffer_desc buffer;
    kiln_gpu_texture_desc texture;
    kiln_gpu_sampler_desc sampler;
    kiln_gpu_views_desc views;
    kiln_gpu_pipeline_desc pipeline;
    kiln_gpu_timer_desc timer;
    kiln_gpu_structure_desc structure;
    kiln_gpu_shader_table_desc shader_table;
} proxy_desc;

typedef struct proxy_coder {
    kiln_arena *arena;
    kiln_cursor staged; /* Where decoding finds shaders' code. */
    proxy_spans code;   /* Each shader's that was met. The caller frees the items. */
} proxy_coder;

/* For every kind with a descriptor above. A Resource's case is its kiln_gpu_kind. */
wire_resource *proxy_encode_resource(proxy_coder *coder, kiln_gpu_kind kind, const void *desc);
/* False if it does not fit the descriptor, or leaves staged bytes over. The values are unchecked. */
bool proxy_decode_resource(proxy_coder *coder, const wire_resource *resource, proxy_desc *out);
Kiln__Proxy__Adapter *proxy_encode_adapter(kiln_arena *arena, const kiln_gpu_adapter_info *info);
bool proxy_decode_adapter(const Kiln__Proxy__Adapter *adapter, kiln_gpu_adapter_info *out);

/* ---- lists.c: large updates travel apart from their commands, so that their content can be recognised ---- */

/* Fills in `list`, and adds what is to be staged to `staged`, which points into `commands` and `records`. */
kiln_result proxy_encode_list(const kiln_gpu_host *host, const kiln_gpu_vector *records, kiln_arena *arena,
                              kiln_gpu_vector *commands, wire_list *list, proxy_spans *staged);
kiln_result proxy_decode_list(const kiln_gpu_host *host, const wire_list *list, kiln_span staged,
                              kiln_gpu_vector *records);

#endif
