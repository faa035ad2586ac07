/* Not every system clears video memory between processes, so all that a client gets is zeroed first. */
#include "render/gpu/backends/proxy/session/state.h"

enum {
    ZEROS_SIZE = 1 << 20,
    LARGEST_COVER = 256 << 20,
};

static kiln_result load_zeroed_mapping(session_device *device, const kiln_gpu_buffer_desc *desc,
                                       kiln_gpu_buffer *handle, unsigned char **readback) {
    void *bytes;
    KILN_TRY(kiln_gpu_load_buffer(device->gpu, desc, handle));
    KILN_TRY(kiln_gpu_map(device->gpu, (kiln_gpu_address){*handle, 0}, 0, &bytes));
    memset(bytes, 0, (size_t)desc->size);
    if (desc->memory == KILN_GPU_MEMORY_UPLOAD)
        return kiln_gpu_unmap(device->gpu, (kiln_gpu_address){*handle, 0}, 0);
    *readback = bytes;
    return KILN_OK;
}

/* As initial data is written: every later submission, on any queue, comes after it. */
static kiln_result wipe(session_object *object, kiln_gpu_buffer buffer, uint64_t size) {
    session_device *device = object->device;
    kiln_gpu_buffer_desc zeros = {.label = "zeros", .size = ZEROS_SIZE, .memory = KILN_GPU_MEMORY_UPLOAD};
    unsigned char *unused;
    if (!device->zeros.bits)
        KILN_TRY(load_zeroed_mapping(device, &zeros, &device->zeros, &unused));
    kiln_gpu_commands *commands;
    KILN_TRY(kiln_gpu_commands_create(device->session->gpu, &commands));
    kiln_gpu_barriers(commands, &(kiln_gpu_barrier){.buffer = buffer, .after = KILN_GPU_STATE_COPY_DEST}, 1);
    for (uint64_t offset = 0; offset < size; offset += ZEROS_SIZE)
        kiln_gpu_copy_buffer(commands, (kiln_gpu_address){buffer, offset}, (kiln_gpu_address){device->zeros, 0},
                             KILN_MIN(size - offset, (uint64_t)ZEROS_SIZE));
    kiln_gpu_submit_extras extras = {.is_upload = true};
    kiln_result result = kiln_gpu_submit_once(device->gpu, commands, "wipe", (kiln_gpu_submit_desc){0}, &extras);
    if (result == KILN_OK)
        object->wiped = extras.done;
    kiln_gpu_commands_destroy(commands);
    return result;
}

/* Buffers that cover the heap wipe it, so it is as large as they need. */
kiln_result session_load_heap(session_object *object, const kiln_gpu_heap_desc *desc, kiln_gpu_heap *handle) {
    kiln_gpu_device *device = object->device->gpu;
    kiln_gpu_buffer_desc cover = {.label = desc->label, .size = 1};
    kiln_gpu_footprint least;
    KILN_TRY(kiln_gpu_buffer_footprint(device, &cover, &least));
    kiln_gpu_heap_desc heap = *desc;
    heap.size = kiln_gpu_align(desc->size, least.alignment);
    KILN_TRY(kiln_gpu_load_heap(device, &heap, handle));
    for (uint64_t offset = 0; offset < heap.size; offset += cover.size) {
        kiln_gpu_buffer buffer = {0};
        cover.size = KILN_MIN(heap.size - offset, (uint64_t)LARGEST_COVER);
        cover.placement = (kiln_gpu_placement){*handle, offset};
        KILN_TRY(kiln_gpu_load_buffer(device, &cover, &buffer));
        kiln_result result = wipe(object, buffer, cover.size);
        kiln_gpu_release(device->gpu, buffer.bits);
        KILN_TRY(result);
    }
    return KILN_OK;
}

kiln_result session_load_buffer(session_object *object, const kiln_gpu_buffer_desc *desc, kiln_gpu_buffer *handle) {
    if (desc->memory != KILN_GPU_MEMORY_DEVICE)
        return load_zeroed_mapping(object->device, desc, handle, &object->readback);
    KILN_TRY(kiln_gpu_load_buffer(object->device->gpu, desc, handle));
    return wipe(object, *handle, desc->size);
}

/* No copy reaches every byte of every kind of texture, so each lies in a heap of its own. */
kiln_result session_load_texture(session_object *object, const kiln_gpu_texture_desc *desc, uint64_t size,
                                 kiln_gpu_texture *handle) {
    KILN_TRY(session_load_heap(object, &(kiln_gpu_heap_desc){.label = desc->label, .size = size}, &object->own_heap));
    kiln_gpu_texture_desc placed = *desc;
    placed.placement = (kiln_gpu_placement){object->own_heap, 0};
    return kiln_gpu_load_texture(object->device->gpu, &placed, handle);
}
