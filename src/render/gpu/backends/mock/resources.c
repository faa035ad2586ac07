/* Heaps, buffers and textures in host memory. A texture holds one sample: each layer, each mip, with no padding. */
#include "render/gpu/backends/mock/mock.h"

enum {
    TEXTURE_ALIGNMENT = 4096
};

static kiln_gpu_rows rows_of_mip(const kiln_gpu_texture_desc *texture, uint32_t mip) {
    kiln_gpu_region whole = kiln_gpu_complete_region(texture, (kiln_gpu_region){.mip = mip});
    return kiln_gpu_packed_rows(texture->format, &whole);
}

static uint64_t size_of_mips(const kiln_gpu_texture_desc *texture, uint32_t count) {
    uint64_t size = 0;
    for (uint32_t mip = 0; mip < count; mip++)
        size += rows_of_mip(texture, mip).size;
    return size;
}

unsigned char *mock_texels(const kiln_gpu_object *texture, uint32_t mip, uint32_t layer, kiln_gpu_rows *rows) {
    const kiln_gpu_texture_desc *desc = &texture->texture;
    *rows = rows_of_mip(desc, mip);
    return ((mock_resource *)texture->native)->bytes + layer * size_of_mips(desc, desc->mips) + size_of_mips(desc, mip);
}

kiln_result mock_footprint(void *device, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                           kiln_gpu_footprint *out) {
    (void)device;
    uint64_t size = buffer ? buffer->size : size_of_mips(texture, texture->mips) * texture->layers * texture->samples;
    out->alignment = buffer ? KILN_GPU_CONSTANT_ALIGNMENT : TEXTURE_ALIGNMENT;
    out->size = kiln_gpu_align(size, out->alignment);
    return KILN_OK;
}

static kiln_result find_memory(mock_device *device, kiln_gpu_object *object, kiln_gpu_placement placement) {
    mock_resource *resource = object->native;
    if (placement.heap.bits) {
        kiln_gpu_object *heap = kiln_gpu_part(object, placement.heap.bits);
        mock_resource *memory = heap->native;
        KILN_TRY(kiln_gpu_vector_add(device->host, &memory->placed, &object, sizeof object));
        resource->heap = heap;
        resource->offset = placement.offset;
        resource->bytes = memory->bytes + placement.offset;
        return KILN_OK;
    }
    if (resource->size > device->memory_size - device->memory_used)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_MEMORY, "gpu.memory", "the device has no memory left for '%s'",
                             object->label);
    resource->bytes = kiln_gpu_allocate(device->host, (size_t)resource->size, 1);
    if (!resource->bytes)
        return KILN_ERROR_MEMORY;
    device->memory_blocks++;
    device->memory_used += resource->size;
    return KILN_OK;
}

kiln_result mock_create_resource(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    mock_device *device = native;
    mock_resource *resource = object->native;
    kiln_gpu_placement placement = {0};
    kiln_gpu_footprint footprint = {.size = object->heap.size};
    uint32_t track_count = 0;
    if (object->kind == KILN_GPU_KIND_BUFFER) {
        mock_footprint(device, &object->buffer, NULL, &footprint);
        placement = object->buffer.placement;
        track_count = 1;
    } else if (object->kind == KILN_GPU_KIND_TEXTURE) {
        mock_footprint(device, NULL, &object->texture, &footprint);
        placement = object->texture.placement;
        track_count = object->texture.layers * object->texture.mips;
    } else if (object->kind == KILN_GPU_KIND_STRUCTURE) {
        footprint.size = KILN_GPU_CONSTANT_ALIGNMENT; /* It holds nothing, as no rays are traced. */
        track_count = 1;
    }
    resource->size = footprint.size;
    resource->tracks = kiln_gpu_allocate(device->host, track_count, sizeof *resource->tracks);
    if (!resource->tracks)
        return KILN_ERROR_MEMORY;
    resource->track_count = track_count;
    for (uint32_t i = 0; i < track_count; i++)
        resource->tracks[i].owns_memory = !placement.heap.bits;
    kiln_mutex_lock(device->lock);
    kiln_result result = find_memory(device, object, placement);
    kiln_mutex_unlock(device->lock);
    return result;
}

void mock_destroy_resource(void *native, kiln_gpu_object *object) {
    mock_device *device = native;
    mock_resource *resource = object->native;
    kiln_mutex_lock(device->lock);
    if (resource->heap) {
        kiln_gpu_vector *placed = &((mock_resource *)resource->heap->native)->placed;
        size_t index = 0;
        while (KILN_GPU_ITEMS(kiln_gpu_object *, *placed)[index] != object)
            index++;
        kiln_gpu_vector_remove(placed, index * sizeof object, sizeof object);
    } else if (resource->bytes) {
        device->memory_blocks--;
        device->memory_used -= resource->size;
        kiln_gpu_free(device->host, resource->bytes);
    }
    kiln_mutex_unlock(device->lock);
    for (uint32_t i = 0; i < resource->track_count; i++)
        mock_free_track(device->host, &resource->tracks[i]);
    kiln_gpu_free(device->host, resource->tracks);
    kiln_gpu_vector_free(device->host, &resource->placed);
}

kiln_result mock_map(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    kiln_result result = mock_host_use(device, buffer, offset, size);
    kiln_mutex_unlock(device->lock);
    *out = result == KILN_OK ? ((mock_resource *)buffer->native)->bytes + offset : NULL;
    return result;
}
