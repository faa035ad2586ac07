/* Heaps, buffers and textures, and their descriptors. */
#include "render/gpu/front.h"

typedef unsigned long long ull;

static kiln_result complete_buffer(const kiln_gpu_subject *subject, const kiln_gpu_device *device,
                                   kiln_gpu_buffer_desc *desc) {
    static const kiln_gpu_states allowed[] = {
        [KILN_GPU_MEMORY_DEVICE] = KILN_GPU_BUFFER_STATES,
        [KILN_GPU_MEMORY_UPLOAD] = KILN_GPU_BUFFER_STATES & ~KILN_GPU_WRITE_STATES,
        [KILN_GPU_MEMORY_READBACK] = KILN_GPU_STATE_COPY_DEST,
    };
    if ((unsigned)desc->memory >= KILN_COUNT(allowed))
        return KILN_GPU_REJECT(subject, "gpu.desc", "`memory` is not a kiln_gpu_memory");
    if (!desc->size)
        return KILN_GPU_REJECT(subject, "gpu.desc", "its size is zero");
    if (desc->size > device->info.max_buffer_size)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit", "%llu bytes is over the device's limit of %llu",
                               (ull)desc->size, (ull)device->info.max_buffer_size);
    if (desc->usage & ~allowed[desc->memory])
        return KILN_GPU_REJECT(subject, "gpu.desc", "a buffer in this memory cannot be used as %s",
                               kiln_gpu_name_states(desc->usage & ~allowed[desc->memory]).text);
    if (desc->usage & KILN_GPU_STATE_CONSTANTS && desc->size > UINT32_MAX)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit", "a buffer of constants must be under 4 GiB");
    if (desc->placement.heap.bits && desc->memory != KILN_GPU_MEMORY_DEVICE)
        return KILN_GPU_REJECT(subject, "gpu.desc", "only device memory can be placed in a heap");
    desc->usage |= allowed[desc->memory] & KILN_GPU_COPY_STATES;
    return KILN_OK;
}

static kiln_result complete_shape(const kiln_gpu_subject *subject, const kiln_gpu_device *device,
                                  kiln_gpu_texture_desc *desc) {
    bool cube = desc->shape == KILN_GPU_SHAPE_CUBE || desc->shape == KILN_GPU_SHAPE_CUBE_ARRAY;
    desc->depth = KILN_MAX(desc->depth, 1U);
    desc->layers = desc->layers ? desc->layers : cube ? 6 : 1;
    desc->mips = KILN_MAX(desc->mips, 1U);
    desc->samples = KILN_MAX(desc->samples, 1U);
    if (!desc->shape)
        desc->shape = desc->depth > 1    ? KILN_GPU_SHAPE_3D
                      : desc->layers > 1 ? KILN_GPU_SHAPE_2D_ARRAY
                                         : KILN_GPU_SHAPE_2D;
    bool fits = false;
    switch (desc->shape) {
    case KILN_GPU_SHAPE_2D:
    case KILN_GPU_SHAPE_3D: fits = desc->layers == 1; break;
    case KILN_GPU_SHAPE_2D_ARRAY: fits = true; break;
    case KILN_GPU_SHAPE_CUBE: fits = desc->layers == 6 && desc->width == desc->height; break;
    case KILN_GPU_SHAPE_CUBE_ARRAY: fits = desc->layers % 6 == 0 && desc->width == desc->height; break;
    case KILN_GPU_SHAPE_DEFAULT: break;
    }
    if (!fits || !desc->width || !desc->height || (desc->depth > 1 && desc->shape != KILN_GPU_SHAPE_3D))
        return KILN_GPU_REJECT(subject, "gpu.desc", "%ux%ux%u with %u layers is not a size for its shape",
                               (unsigned)desc->width, (unsigned)desc->height, (unsigned)desc->depth,
                               (unsigned)desc->layers);
    uint32_t longest = KILN_MAX(desc->width, KILN_MAX(desc->height, desc->depth));
    if (longest > device->info.max_texture_size || desc->layers > device->info.max_layers)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit", "the device allows sides of %u and %u layers",
                               (unsigned)device->info.max_texture_size, (unsigned)device->info.max_layers);
    if (desc->mips > 32 || !(longest >> (desc->mips - 1)))
        return KILN_GPU_REJECT(subject, "gpu.desc", "%u mips are too many for a side of %u", (unsigned)desc->mips,
                               (unsigned)longest);
    if (desc->samples > 64 || desc->samples & (desc->samples - 1))
        return KILN_GPU_REJECT(subject, "gpu.desc", "%u is not a number of samples", (unsigned)desc->samples);
    if (desc->samples > 1 && (cube || desc->mips > 1 || !(desc->usage & KILN_GPU_TARGET_STATES) ||
                              desc->usage & KILN_GPU_STATE_SHADER_WRITE))
        return KILN_GPU_REJECT(subject, "gpu.desc", "with samples it must be a 2D target, of one mip, and no u view");
    if (desc->shape == KILN_GPU_SHAPE_3D && desc->usage & KILN_GPU_TARGET_STATES)
        return KILN_GPU_REJECT(subject, "gpu.desc", "a 3D texture cannot be a target");
    return KILN_OK;
}

static kiln_result complete_texture(const kiln_gpu_subject *subject, kiln_gpu_device *device,
                                    kiln_gpu_texture_desc *desc) {
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(desc->format);
    if (!format->block_bytes)
        return KILN_GPU_REJECT(subject, "gpu.desc", "it needs a format");
    if (desc->usage & ~(kiln_gpu_states)KILN_GPU_TEXTURE_STATES)
        return KILN_GPU_REJECT(subject, "gpu.desc", "a texture cannot be used as %s",
                               kiln_gpu_name_states(desc->usage & ~(kiln_gpu_states)KILN_GPU_TEXTURE_STATES).text);
    KILN_TRY(complete_shape(subject, device, desc));
    desc->usage |= KILN_GPU_COPY_STATES;
    if (desc->data && !desc->state)
        desc->state = KILN_GPU_STATE_SHADER_READ;
    if (desc->state & ~desc->usage || !kiln_gpu_is_texture_state(desc->state))
        return KILN_GPU_REJECT(subject, "gpu.desc", "it cannot start in %s when its usage is %s",
                               kiln_gpu_name_states(desc->state).text, kiln_gpu_name_states(desc->usage).text);
    kiln_gpu_states missing = desc->usage & ~kiln_gpu_format_usage(device, desc->format);
    if (missing)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.format", "device '%s' cannot use %s as %s",
                               device->label, format->name, kiln_gpu_name_states(missing).text);
    return KILN_OK;
}

static kiln_result place(kiln_gpu_object *object, const kiln_gpu_buffer_desc *buffer,
                         const kiln_gpu_texture_desc *texture) {
    kiln_gpu_placement placement = buffer ? buffer->placement : texture->placement;
    if (!placement.heap.bits)
        return KILN_OK;
    kiln_gpu_subject subject = kiln_gpu_about(object);
    kiln_gpu_object *heap;
    kiln_gpu_footprint footprint;
    KILN_TRY(kiln_gpu_use(&subject, object, placement.heap.bits, KILN_GPU_KIND_HEAP, &heap));
    KILN_TRY(object->device->table->footprint(object->device->native, buffer, texture, &footprint));
    if (placement.offset % footprint.alignment)
        return KILN_GPU_REJECT(&subject, "gpu.alignment", "offset %llu in heap '%s' is not a multiple of %llu",
                               (ull)placement.offset, heap->label, (ull)footprint.alignment);
    if (!kiln_gpu_fits(placement.offset, footprint.size, heap->heap.size))
        return KILN_GPU_REJECT(&subject, "gpu.range", "%llu bytes at offset %llu do not fit heap '%s', of %llu",
                               (ull)footprint.size, (ull)placement.offset, heap->label, (ull)heap->heap.size);
    return KILN_OK;
}

static kiln_result create_heap(kiln_gpu_object *object, const kiln_gpu_heap_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    if (!desc->size)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "its size is zero");
    if (desc->size > object->device->info.memory_size)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_MEMORY, "gpu.memory", "%llu bytes is more than the device has",
                               (ull)desc->size);
    object->heap = *desc;
    object->heap.label = object->label;
    return kiln_gpu_object_create(object, &object->heap);
}

kiln_result kiln_gpu_load_heap(kiln_gpu_device *device, const kiln_gpu_heap_desc *desc, kiln_gpu_heap *handle) {
    kiln_gpu_heap_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_HEAP, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_heap(object, &ours), &handle->bits);
}

static kiln_result create_buffer(kiln_gpu_object *object, kiln_gpu_buffer_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    KILN_TRY(complete_buffer(&subject, object->device, desc));
    object->buffer = *desc;
    object->buffer.label = object->label;
    object->buffer.data = NULL;
    KILN_TRY(place(object, &object->buffer, NULL));
    return kiln_gpu_object_create(object, &object->buffer);
}

kiln_result kiln_gpu_load_buffer(kiln_gpu_device *device, const kiln_gpu_buffer_desc *desc, kiln_gpu_buffer *handle) {
    kiln_gpu_buffer_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_BUFFER, ours.label, (kiln_gpu_handle *)handle, &object));
    kiln_gpu_handle before = handle->bits;
    KILN_TRY(kiln_gpu_end_load(object, create_buffer(object, &ours), &handle->bits));
    kiln_result result = ours.data ? kiln_gpu_fill_buffer(device, *handle, &ours) : KILN_OK;
    if (result != KILN_OK)
        kiln_gpu_undo_load(device, before, &handle->bits);
    return result;
}

static kiln_result create_texture(kiln_gpu_object *object, kiln_gpu_texture_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    KILN_TRY(complete_texture(&subject, object->device, desc));
    uint64_t size = 0;
    for (uint32_t mip = 0; mip < desc->mips; mip++) {
        kiln_gpu_region region = kiln_gpu_complete_region(desc, (kiln_gpu_region){.mip = mip});
        size += kiln_gpu_packed_rows(desc->format, &region).size * desc->layers;
    }
    if (desc->data && desc->data_size != size)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "`data_size` is %zu, but its texels take %llu bytes",
                               desc->data_size, (ull)size);
    object->texture = *desc;
    object->texture.label = object->label;
    object->texture.data = NULL;
    object->texture.data_size = 0;
    KILN_TRY(place(object, NULL, &object->texture));
    return kiln_gpu_object_create(object, &object->texture);
}

kiln_result kiln_gpu_load_texture(kiln_gpu_device *device, const kiln_gpu_texture_desc *desc,
                                  kiln_gpu_texture *handle) {
    kiln_gpu_texture_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_TEXTURE, ours.label, (kiln_gpu_handle *)handle, &object));
    kiln_gpu_handle before = handle->bits;
    KILN_TRY(kiln_gpu_end_load(object, create_texture(object, &ours), &handle->bits));
    kiln_result result = ours.state ? kiln_gpu_fill_texture(device, *handle, &ours) : KILN_OK;
    if (result != KILN_OK)
        kiln_gpu_undo_load(device, before, &handle->bits);
    return result;
}

/* Starts a call that has a result to give. */
static kiln_result enter_query(kiln_gpu_device *device, const char *call, const void *out, kiln_gpu_subject *subject) {
    KILN_TRY(kiln_gpu_enter(device, call, subject));
    return out ? KILN_OK : KILN_GPU_REJECT(subject, "gpu.argument", "`out` is null");
}

kiln_result kiln_gpu_buffer_footprint(kiln_gpu_device *device, const kiln_gpu_buffer_desc *desc,
                                      kiln_gpu_footprint *out) {
    kiln_gpu_subject subject;
    kiln_gpu_buffer_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(enter_query(device, __func__, out, &subject));
    KILN_TRY(complete_buffer(&subject, device, &ours));
    return device->table->footprint(device->native, &ours, NULL, out);
}

kiln_result kiln_gpu_texture_footprint(kiln_gpu_device *device, const kiln_gpu_texture_desc *desc,
                                       kiln_gpu_footprint *out) {
    kiln_gpu_subject subject;
    kiln_gpu_texture_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(enter_query(device, __func__, out, &subject));
    KILN_TRY(complete_texture(&subject, device, &ours));
    return device->table->footprint(device->native, NULL, &ours, out);
}

static kiln_result describe(kiln_gpu_device *device, const char *call, kiln_gpu_handle handle, kiln_gpu_kind kind,
                            void *out) {
    kiln_gpu_subject subject;
    kiln_gpu_object *object;
    KILN_TRY(enter_query(device, call, out, &subject));
    KILN_TRY(kiln_gpu_acquire(&subject, device, handle, kind, &object));
    if (kind == KILN_GPU_KIND_BUFFER)
        kiln_desc_write(out, &object->buffer, sizeof object->buffer);
    else if (kind == KILN_GPU_KIND_STRUCTURE)
        kiln_desc_write(out, &object->structure.desc, sizeof object->structure.desc);
    else
        kiln_desc_write(out, &object->texture, sizeof object->texture);
    kiln_gpu_drop(object);
    return KILN_OK;
}

kiln_result kiln_gpu_buffer_describe(kiln_gpu_device *device, kiln_gpu_buffer buffer, kiln_gpu_buffer_desc *out) {
    return describe(device, __func__, buffer.bits, KILN_GPU_KIND_BUFFER, out);
}

kiln_result kiln_gpu_texture_describe(kiln_gpu_device *device, kiln_gpu_texture texture, kiln_gpu_texture_desc *out) {
    return describe(device, __func__, texture.bits, KILN_GPU_KIND_TEXTURE, out);
}

kiln_result kiln_gpu_structure_describe(kiln_gpu_device *device, kiln_gpu_structure structure,
                                        kiln_gpu_structure_desc *out) {
    return describe(device, __func__, structure.bits, KILN_GPU_KIND_STRUCTURE, out);
}

/* Unmaps when `out` is null. */
static kiln_result map_range(const kiln_gpu_subject *subject, kiln_gpu_object *buffer, uint64_t offset, uint64_t size,
                             void **out) {
    const kiln_gpu_device *device = buffer->device;
    if (buffer->buffer.memory == KILN_GPU_MEMORY_DEVICE)
        return KILN_GPU_REJECT(subject, "gpu.usage", "buffer '%s' is in device memory", buffer->label);
    size = size || offset > buffer->buffer.size ? size : buffer->buffer.size - offset;
    KILN_TRY(kiln_gpu_check_range(subject, buffer, offset, size, 1));
    if (out)
        return device->table->map(device->native, buffer, offset, size, out);
    return device->table->unmap ? device->table->unmap(device->native, buffer, offset, size) : KILN_OK;
}

static kiln_result map_address(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_address at,
                               uint64_t size, void **out) {
    kiln_gpu_object *buffer;
    KILN_TRY(kiln_gpu_acquire(subject, device, at.buffer.bits, KILN_GPU_KIND_BUFFER, &buffer));
    kiln_result result = map_range(subject, buffer, at.offset, size, out);
    kiln_gpu_drop(buffer);
    return kiln_gpu_watch(device, result);
}

kiln_result kiln_gpu_map(kiln_gpu_device *device, kiln_gpu_address at, uint64_t size, void **out) {
    kiln_gpu_subject subject;
    KILN_TRY(enter_query(device, __func__, out, &subject));
    return map_address(&subject, device, at, size, out);
}

kiln_result kiln_gpu_unmap(kiln_gpu_device *device, kiln_gpu_address at, uint64_t size) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    return map_address(&subject, device, at, size, NULL);
}

kiln_gpu_states kiln_gpu_format_usage(kiln_gpu_device *device, kiln_gpu_format format) {
    if (!device || !kiln_gpu_format_describe(format)->block_bytes)
        return 0;
    kiln_gpu_states usage = device->table->format_usage(device->native, format);
    return format == KILN_GPU_FORMAT_RGB32F ? usage & KILN_GPU_STATE_VERTICES : usage;
}
