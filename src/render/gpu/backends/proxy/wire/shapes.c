/* A shape pairs the members of a struct with the fields of a message that have the same names. Only values travel, so
 * either end may lay its structs out as it likes. */
#include "render/gpu/backends/proxy/wire/wire.h"

#include <assert.h>

typedef enum form {
    FORM_VALUE, /* A number, a handle or a struct. */
    FORM_ARRAY, /* Of those, in place. */
    FORM_LIST,  /* Of those, behind a pointer, with a 32-bit count. */
    FORM_TEXT,
    FORM_CHARS,
    FORM_BYTES, /* A pointer with a 32-bit size. */
    FORM_CODE,  /* A pointer with a size_t. Only the size is in the message. */
} form;

typedef struct shape_member {
    const char *name; /* Null ends a shape. */
    form form;
    size_t offset, size;              /* `size` is that of one element. */
    size_t count;                     /* An array's length, or the offset of the count or size. */
    const struct shape_member *shape; /* Of a struct. */
} shape_member;

#define OF(name) (((T *)0)->name)
#define STRUCT(name, shape) \
    { #name, FORM_VALUE, offsetof(T, name), sizeof OF(name), 0, shape }
#define VALUE(name) STRUCT(name, NULL)
#define ARRAY(name, shape) \
    { #name, FORM_ARRAY, offsetof(T, name), sizeof *OF(name), KILN_COUNT(OF(name)), shape }
#define LIST(name, count, shape) \
    { #name, FORM_LIST, offsetof(T, name), sizeof *OF(name), offsetof(T, count), shape }
#define TEXT(name) \
    { #name, FORM_TEXT, offsetof(T, name), 0, 0, NULL }
#define CHARS(name) \
    { #name, FORM_CHARS, offsetof(T, name), sizeof OF(name), 0, NULL }
#define BYTES(name, size) \
    { #name, FORM_BYTES, offsetof(T, name), 0, offsetof(T, size), NULL }
#define CODE(name, size) \
    { #name, FORM_CODE, offsetof(T, name), 0, offsetof(T, size), NULL }
#define SHAPE(name, ...) static const shape_member name[] = {__VA_ARGS__, {0}}

#define T kiln_gpu_heap_desc
SHAPE(heap_desc, VALUE(size));
#undef T
#define T kiln_gpu_placement
SHAPE(placement, VALUE(heap), VALUE(offset));
#undef T
#define T kiln_gpu_buffer_desc
SHAPE(buffer_desc, VALUE(size), VALUE(usage), VALUE(memory), STRUCT(placement, placement));
#undef T
#define T kiln_gpu_texture_desc
SHAPE(texture_desc, VALUE(format), VALUE(shape), VALUE(width), VALUE(height), VALUE(depth), VALUE(layers), VALUE(mips),
      VALUE(samples), VALUE(usage), VALUE(graphics_queue_only), STRUCT(placement, placement));
#undef T
#define T kiln_gpu_sampler_desc
SHAPE(sampler_desc, VALUE(minify), VALUE(magnify), VALUE(mip), ARRAY(wrap, NULL), VALUE(compare), VALUE(anisotropy),
      VALUE(mip_bias));
#undef T
#define T kiln_gpu_timer_desc
SHAPE(timer_desc, VALUE(count));
#undef T
#define T kiln_gpu_slot
SHAPE(slot, VALUE(type), VALUE(index), VALUE(count));
#undef T
#define T kiln_gpu_layout
SHAPE(layout, VALUE(constant_size), LIST(slots, slot_count, slot));
#undef T
#define T kiln_gpu_subresources
SHAPE(subresources, VALUE(mip), VALUE(mip_count), VALUE(layer), VALUE(layer_count));
#undef T
#define T kiln_gpu_view
SHAPE(view, VALUE(texture), VALUE(buffer), VALUE(sampler), STRUCT(subresources, subresources), VALUE(shape),
      VALUE(offset), VALUE(size), VALUE(structure));
#undef T
#define T kiln_gpu_views_desc
SHAPE(views_desc, STRUCT(layout, layout), LIST(views, view_count, view));
#undef T
#define T kiln_specialization
SHAPE(specialization, VALUE(id), VALUE(value));
#undef T
#define T kiln_gpu_shader
SHAPE(shader, CODE(code, size), TEXT(entry), LIST(specializations, specialization_count, specialization));
#undef T
#define T kiln_gpu_vertex_stream
SHAPE(vertex_stream, VALUE(stride), VALUE(per_instance));
#undef T
#define T kiln_gpu_attribute
SHAPE(attribute, VALUE(format), VALUE(stream), VALUE(offset));
#undef T
#define T kiln_gpu_blend
SHAPE(blend, VALUE(source), VALUE(dest), VALUE(op));
#undef T
#define T kiln_gpu_color_output
SHAPE(color_output, VALUE(format), VALUE(blend), STRUCT(color, blend), STRUCT(alpha, blend), VALUE(keep_mask));
#undef T
#define T kiln_gpu_stencil_face
SHAPE(stencil_face, VALUE(compare), VALUE(fail), VALUE(depth_fail), VALUE(pass));
#undef T
#define T kiln_gpu_depth_stencil
SHAPE(depth_stencil, VALUE(format), VALUE(compare), VALUE(write), VALUE(bias), VALUE(slope_bias),
      STRUCT(front, stencil_face), STRUCT(back, stencil_face), VALUE(stencil_ignore_mask), VALUE(stencil_keep_mask));
#undef T
#define T kiln_gpu_ray_group
SHAPE(ray_group, STRUCT(generation, shader), STRUCT(miss, shader), STRUCT(callable, shader),
      STRUCT(closest_hit, shader), STRUCT(any_hit, shader), STRUCT(intersection, shader));
#undef T
#define T kiln_gpu_pipeline_desc
SHAPE(pipeline_desc, ARRAY(arguments, layout), STRUCT(compute, shader), STRUCT(vertex, shader), STRUCT(pixel, shader),
      ARRAY(streams, vertex_stream), ARRAY(attributes, attribute), VALUE(topology), VALUE(cull), VALUE(front_clockwise),
      VALUE(alpha_to_coverage), VALUE(samples), ARRAY(colors, color_output), STRUCT(depth, depth_stencil),
      LIST(ray_groups, ray_group_count, ray_group), VALUE(ray_depth));
#undef T
#define T kiln_gpu_geometry
SHAPE(geometry, VALUE(type), VALUE(count), VALUE(stride), VALUE(index_size), VALUE(vertex_count), VALUE(non_opaque));
#undef T
#define T kiln_gpu_structure_desc
SHAPE(structure_desc, LIST(geometries, geometry_count, geometry), VALUE(instance_count), VALUE(updatable),
      VALUE(fast_build));
#undef T
#define T kiln_gpu_shader_record
SHAPE(shader_record, VALUE(group), BYTES(data, size));
#undef T
#define T kiln_gpu_shader_table_desc
SHAPE(shader_table_desc, VALUE(pipeline), STRUCT(generation, shader_record), LIST(misses, miss_count, shader_record),
      LIST(hits, hit_count, shader_record), LIST(callables, callable_count, shader_record));
#undef T
#define T kiln_gpu_adapter_info
SHAPE(adapter_info, CHARS(name), CHARS(driver), CHARS(code_format), VALUE(features), VALUE(software),
      ARRAY(own_queue, NULL), VALUE(memory_size), VALUE(subgroup_size), VALUE(max_arguments), VALUE(max_constant_size),
      VALUE(max_views), VALUE(max_texture_size), VALUE(max_layers), ARRAY(max_groups, NULL), VALUE(max_buffer_size),
      VALUE(max_buffer_view_size), ARRAY(max_group_size, NULL), VALUE(max_group_threads), ARRAY(driver_id, NULL),
      VALUE(max_ray_depth), ARRAY(max_trace_size, NULL));
#undef T

static const shape_member *const resources[] = {
    [KILN_GPU_KIND_HEAP] = heap_desc,
    [KILN_GPU_KIND_BUFFER] = buffer_desc,
    [KILN_GPU_KIND_TEXTURE] = texture_desc,
    [KILN_GPU_KIND_SAMPLER] = sampler_desc,
    [KILN_GPU_KIND_VIEWS] = views_desc,
    [KILN_GPU_KIND_PIPELINE] = pipeline_desc,
    [KILN_GPU_KIND_TIMER] = timer_desc,
    [KILN_GPU_KIND_STRUCTURE] = structure_desc,
    [KILN_GPU_KIND_SHADER_TABLE] = shader_table_desc,
};

#define AT(type, base, offset) (*(type *)(void *)((char *)(base) + (offset)))

static const ProtobufCFieldDescriptor *field_of(const ProtobufCMessageDescriptor *type, const shape_member *it) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(type, it->name);
    assert(field);
    return field;
}

/* Of one element, as protobuf-c holds it. */
static size_t field_size(const ProtobufCFieldDescriptor *field) {
    return field->type == PROTOBUF_C_TYPE_MESSAGE ? sizeof(void *) : field->type == PROTOBUF_C_TYPE_UINT64 ? 8 : 4;
}

/* Of 1, 4 or 8 bytes; a float is its bits. False if it does not fit. */
static bool copy_number(void *to, size_t to_size, const void *from, size_t from_size) {
    union {
        uint8_t byte;
        uint32_t word;
        uint64_t wide;
    } number = {.wide = 0};
    memcpy(&number, from, from_size);
    uint64_t value = from_size == 1 ? number.byte : from_size == 4 ? number.word : number.wide;
    if (to_size == 1)
        number.byte = (uint8_t)value;
    else if (to_size == 4)
        number.word = (uint32_t)value;
    else
        number.wide = value;
    memcpy(to, &number, to_size);
    return to_size == 8 || !(value >> 8 * to_size);
}

static void *encode(proxy_coder *coder, const shape_member *shape, const ProtobufCMessageDescriptor *type,
                    const void *from);

static void encode_element(proxy_coder *coder, const shape_member *it, const ProtobufCFieldDescriptor *field, void *to,
                           const void *from) {
    if (it->shape)
        AT(void *, to, 0) = encode(coder, it->shape, field->descriptor, from);
    else
        copy_number(to, field_size(field), from, it->size);
}

static void encode_member(proxy_coder *coder, const shape_member *it, ProtobufCMessage *message, const void *owner) {
    const ProtobufCFieldDescriptor *field = field_of(message->descriptor, it);
    char *to = (char *)message + field->offset;
    const char *from = (const char *)owner + it->offset;
    size_t count = it->count;
    switch (it->form) {
    case FORM_VALUE: encode_element(coder, it, field, to, from); return;
    case FORM_TEXT: AT(const char *, to, 0) = AT(const char *, from, 0); return;
    case FORM_CHARS: AT(const char *, to, 0) = from; return;
    case FORM_BYTES:
        if (AT(uint8_t *, from, 0))
            AT(ProtobufCBinaryData, to, 0) =
                (ProtobufCBinaryData){AT(uint32_t, owner, it->count), AT(uint8_t *, from, 0)};
        return;
    case FORM_CODE:
        if (AT(const char *, from, 0)) {
            AT(uint64_t, to, 0) = AT(size_t, owner, it->count);
            KILN_PUSH(coder->code, (kiln_span){AT(const char *, from, 0), AT(size_t, owner, it->count)});
        }
        return;
    case FORM_LIST:
        from = AT(const char *, from, 0);
        count = from ? AT(uint32_t, owner, it->count) : 0;
        break;
    case FORM_ARRAY: break;
    }
    char *elements = AT(char *, to, 0) = kiln_arena_alloc(coder->arena, count, field_size(field));
    AT(size_t, message, field->quantifier_offset) = count;
    for (size_t i = 0; i < count; i++)
        encode_element(coder, it, field, elements + i * field_size(field), from + i * it->size);
}

static void *encode(proxy_coder *coder, const shape_member *shape, const ProtobufCMessageDescriptor *type,
                    const void *from) {
    ProtobufCMessage *message = kiln_arena_alloc(coder->arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    for (const shape_member *it = shape; it->name; it++)
        encode_member(coder, it, message, from);
    return message;
}

static bool decode(proxy_coder *coder, const shape_member *shape, const ProtobufCMessage *message, void *to);

static bool decode_element(proxy_coder *coder, const shape_member *it, const ProtobufCFieldDescriptor *field, void *to,
                           const void *from) {
    return it->shape ? decode(coder, it->shape, AT(const ProtobufCMessage *, from, 0), to)
                     : copy_number(to, it->size, from, field_size(field));
}

static bool decode_code(proxy_coder *coder, const shape_member *it, uint64_t size, void *owner) {
    const char *code = size ? kiln_take(&coder->staged, size) : NULL;
    if (!code)
        return !size;
    /* The copy is aligned. */
    code = kiln_arena_copy(coder->arena, code, (size_t)size);
    AT(const void *, owner, it->offset) = code;
    AT(size_t, owner, it->count) = (size_t)size;
    KILN_PUSH(coder->code, (kiln_span){code, (size_t)size});
    return true;
}

static bool decode_member(proxy_coder *coder, const shape_member *it, const ProtobufCMessage *message, void *owner) {
    const ProtobufCFieldDescriptor *field = field_of(message->descriptor, it);
    const char *from = (const char *)message + field->offset;
    char *to = (char *)owner + it->offset;
    if (it->form == FORM_VALUE)
        return decode_element(coder, it, field, to, from);
    if (it->form == FORM_CODE)
        return decode_code(coder, it, AT(uint64_t, from, 0), owner);
    if (it->form == FORM_BYTES) {
        AT(const void *, to, 0) = AT(ProtobufCBinaryData, from, 0).data;
        AT(uint32_t, owner, it->count) = (uint32_t)AT(ProtobufCBinaryData, from, 0).len;
        return true;
    }
    from = AT(const char *, from, 0);
    if (it->form == FORM_TEXT) {
        AT(const char *, to, 0) = *from ? kiln_arena_text(coder->arena, from) : NULL;
        return true;
    }
    if (it->form == FORM_CHARS)
        return strlen(from) < it->size && memcpy(to, from, strlen(from) + 1);
    size_t count = AT(size_t, message, field->quantifier_offset);
    if (it->form == FORM_LIST) {
        AT(uint32_t, owner, it->count) = (uint32_t)count; /* A message has fewer bytes than that. */
        to = AT(char *, owner, it->offset) = count ? kiln_arena_alloc(coder->arena, count, it->size) : NULL;
    } else if (count > it->count) {
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!decode_element(coder, it, field, to + i * it->size, from + i * field_size(field)))
            return false;
    return true;
}

/* `to` is all zero, which is also what a missing message means. */
static bool decode(proxy_coder *coder, const shape_member *shape, const ProtobufCMessage *message, void *to) {
    for (const shape_member *it = shape; message && it->name; it++)
        if (!decode_member(coder, it, message, to))
            return false;
    return true;
}

wire_resource *proxy_encode_resource(proxy_coder *coder, kiln_gpu_kind kind, const void *desc) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&kiln__proxy__resource__descriptor, kind);
    wire_resource *resource = KILN_ARENA_NEW(coder->arena, wire_resource, 1);
    *resource = *WIRE(Resource, resource, .kind_case = (Kiln__Proxy__Resource__KindCase)kind);
    AT(void *, resource, field->offset) = encode(coder, resources[kind], field->descriptor, desc);
    return resource;
}

bool proxy_decode_resource(proxy_coder *coder, const wire_resource *resource, proxy_desc *out) {
    size_t kind = resource->kind_case;
    memset(out, 0, sizeof *out);
    /* The cases share one pointer. */
    return kind < KILN_COUNT(resources) && resources[kind] &&
           decode(coder, resources[kind], (const ProtobufCMessage *)resource->heap, out) && !coder->staged.left;
}

Kiln__Proxy__Adapter *proxy_encode_adapter(kiln_arena *arena, const kiln_gpu_adapter_info *info) {
    return encode(&(proxy_coder){.arena = arena}, adapter_info, &kiln__proxy__adapter__descriptor, info);
}

bool proxy_decode_adapter(const Kiln__Proxy__Adapter *adapter, kiln_gpu_adapter_info *out) {
    memset(out, 0, sizeof *out);
    return decode(&(proxy_coder){0}, adapter_info, &adapter->base, out);
}
