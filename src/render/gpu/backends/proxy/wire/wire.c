#include "render/gpu/backends/proxy/wire/wire.h"

#include <zstd.h>

enum {
    MOST_UNPACKED = 4 * PROXY_MAX_MESSAGE,
    LEAST_COMPRESSED = 512,
    LEVEL = 1,
    OBJECT_COST = 1024,
    ELEMENT_COST = 64,
    PRIMITIVE_COST = 256,
};

void proxy_put_message(kiln_buffer *out, const ProtobufCMessage *message) {
    protobuf_c_message_pack(message, (uint8_t *)kiln_buffer_extend(out, protobuf_c_message_get_packed_size(message)));
}

void proxy_put_call(kiln_buffer *batch, wire_call *call) {
    proxy_put_message(batch, &WIRE(Batch, batch, .n_calls = 1, .calls = &call)->base);
}

void proxy_put_event(kiln_buffer *report, wire_event *event) {
    proxy_put_message(report, &WIRE(Report, report, .n_events = 1, .events = &event)->base);
}

typedef struct unpack_budget {
    kiln_arena *arena;
    size_t left;
} unpack_budget;

static void *allocate(void *user, size_t size) {
    unpack_budget *from = user;
    size_t taken = size + sizeof(max_align_t);
    if (size > from->left || taken > from->left)
        return NULL;
    from->left -= taken;
    return kiln_arena_alloc(from->arena, size, 1);
}

static void leave_to_arena(void *user, void *memory) {
    (void)user;
    (void)memory;
}

void *proxy_take_message(const ProtobufCMessageDescriptor *type, kiln_span bytes, kiln_arena *arena) {
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &(unpack_budget){arena, MOST_UNPACKED}};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}

wire_packed proxy_pack(proxy_packer *packer, kiln_span bytes) {
    wire_packed packed = *WIRE(Packed, packed, .data = {bytes.size, (uint8_t *)bytes.data});
    if (bytes.size < LEAST_COMPRESSED || (!packer->compressor && !(packer->compressor = ZSTD_createCCtx())))
        return packed;
    kiln_buffer_truncate(&packer->bytes, 0);
    /* With no room to grow, what does not shrink fails and goes as it is. */
    char *to = kiln_buffer_extend(&packer->bytes, bytes.size);
    size_t size = ZSTD_compressCCtx(packer->compressor, to, bytes.size, bytes.data, bytes.size, LEVEL);
    if (!ZSTD_isError(size)) {
        packed.data = (ProtobufCBinaryData){size, (uint8_t *)to};
        packed.size = (uint32_t)bytes.size;
    }
    return packed;
}

bool proxy_unpack(proxy_packer *packer, const wire_packed *packed, kiln_span *out) {
    if (!packed || !packed->data.len || packed->data.len > PROXY_CHUNK_SIZE || packed->size > PROXY_CHUNK_SIZE)
        return false;
    *out = (kiln_span){(const char *)packed->data.data, packed->data.len};
    if (!packed->size)
        return true;
    if (!packer->decompressor && !(packer->decompressor = ZSTD_createDCtx()))
        return false;
    kiln_buffer_truncate(&packer->bytes, 0);
    char *to = kiln_buffer_extend(&packer->bytes, packed->size);
    *out = (kiln_span){to, packed->size};
    return ZSTD_decompressDCtx(packer->decompressor, to, packed->size, packed->data.data, packed->data.len) ==
           packed->size;
}

void proxy_packer_free(proxy_packer *packer) {
    ZSTD_freeCCtx(packer->compressor);
    ZSTD_freeDCtx(packer->decompressor);
    kiln_buffer_free(&packer->bytes);
}

static uint64_t count_primitives(const Kiln__Proxy__Structure *structure) {
    uint64_t primitives = structure->instance_count;
    for (size_t i = 0; i < structure->n_geometries; i++)
        primitives += structure->geometries[i]->count;
    return primitives;
}

uint64_t proxy_cost(const wire_load *load, uint64_t staged, uint64_t memory) {
    const wire_resource *resource = load->resource;
    uint64_t elements = load->n_handles;
    switch (resource->kind_case) {
    case KILN__PROXY__RESOURCE__KIND_VIEWS: elements += resource->views->n_views; break;
    case KILN__PROXY__RESOURCE__KIND_TIMER: elements += resource->timer->count; break;
    case KILN__PROXY__RESOURCE__KIND_STRUCTURE:
        /* A guess: only the driver knows, and asking would cost a round trip for each. */
        memory = KILN_MIN(count_primitives(resource->structure), UINT32_MAX) * PRIMITIVE_COST;
        break;
    case KILN__PROXY__RESOURCE__KIND_SHADER_TABLE:
        elements +=
            resource->shader_table->n_misses + resource->shader_table->n_hits + resource->shader_table->n_callables;
        break;
    default: break;
    }
    return OBJECT_COST + elements * ELEMENT_COST + staged + KILN_MIN(memory, UINT64_MAX / 2);
}

static void subtract_row(unsigned char *restrict row, const unsigned char *restrict above, size_t size) {
    for (size_t i = 0; i < size; i++)
        row[i] = (unsigned char)(row[i] - above[i]);
}

void proxy_subtract_rows(unsigned char *rows, size_t row_size, size_t count) {
    for (; count > 1; count--)
        subtract_row(rows + (count - 1) * row_size, rows + (count - 2) * row_size, row_size);
}

void proxy_add_row(unsigned char *restrict to, const unsigned char *restrict difference,
                   const unsigned char *restrict above, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = (unsigned char)(difference[i] + above[i]);
}
