/* The life of a list's command buffers. Each list has a pool to itself, so lists compile in parallel. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    MAX_IDLE_RECORDERS = 64
};

kiln_result vulkan_begin_commands(const vulkan_device *device, VkCommandBuffer commands) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    return vulkan_check(device->host, device->vk.BeginCommandBuffer(commands, &info), "begin a command buffer");
}

static kiln_result create_recorder(const vulkan_device *device, uint32_t family, vulkan_recorder *out) {
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family};
    VULKAN_CREATE(device, CommandPool, &pool, out->pool);
    VkCommandBuffer buffers[2];
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = out->pool,
                                        .commandBufferCount = KILN_COUNT(buffers)};
    VULKAN_TRY(device, device->vk.AllocateCommandBuffers(device->handle, &info, buffers), "allocate command buffers");
    out->main = buffers[0];
    out->prologue = buffers[1];
    return KILN_OK;
}

kiln_result vulkan_take_recorder(vulkan_device *device, kiln_gpu_queue queue, vulkan_recorder *out) {
    kiln_gpu_vector *idle = &device->queues[queue].idle_recorders;
    *out = (vulkan_recorder){0};
    kiln_mutex_lock(device->lock);
    if (idle->size) {
        idle->size -= sizeof *out;
        memcpy(out, idle->data + idle->size, sizeof *out);
    }
    kiln_mutex_unlock(device->lock);
    if (!out->pool)
        KILN_TRY(create_recorder(device, device->queues[queue].family, out));
    return vulkan_begin_commands(device, out->main);
}

void vulkan_give_back_recorder(vulkan_device *device, kiln_gpu_queue queue, vulkan_recorder *recorder) {
    kiln_gpu_vector *idle = &device->queues[queue].idle_recorders;
    bool keep = recorder->main && device->vk.ResetCommandPool(device->handle, recorder->pool, 0) == VK_SUCCESS;
    kiln_mutex_lock(device->lock);
    keep = keep && idle->size < MAX_IDLE_RECORDERS * sizeof *recorder &&
           kiln_gpu_vector_add(device->host, idle, recorder, sizeof *recorder) == KILN_OK;
    kiln_mutex_unlock(device->lock);
    if (!keep)
        device->vk.DestroyCommandPool(device->handle, recorder->pool, NULL);
    *recorder = (vulkan_recorder){0};
}

kiln_result vulkan_create_list(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    vulkan_list *list = object->native;
    list->device = native;
    KILN_TRY(vulkan_take_recorder(list->device, object->list.queue, &list->recorder));
    vulkan_set_name(list->device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)list->recorder.main, object->label);
    return KILN_OK;
}

kiln_result vulkan_finish_list(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    vulkan_list *list = object->native;
    kiln_gpu_free(device->host, list->known_sets);
    list->known_sets = NULL;
    if (list->has_prologue)
        VULKAN_TRY(device, device->vk.EndCommandBuffer(list->recorder.prologue), "end a command buffer");
    VULKAN_TRY(device, device->vk.EndCommandBuffer(list->recorder.main), "end a command buffer");
    list->finished = true;
    return KILN_OK;
}

void vulkan_destroy_list(void *native, kiln_gpu_object *object) {
    vulkan_device *device = native;
    vulkan_list *list = object->native;
    /* A compile that failed may have stopped inside a pass or marker, which not all drivers forget on a reset. */
    if (list->finished)
        vulkan_give_back_recorder(device, object->list.queue, &list->recorder);
    else
        device->vk.DestroyCommandPool(device->handle, list->recorder.pool, NULL);
    for (size_t i = 0; i < KILN_GPU_LENGTH(vulkan_buffer, list->staging); i++)
        vulkan_free_buffer(device, &KILN_GPU_ITEMS(vulkan_buffer, list->staging)[i]);
    for (size_t i = 0; i < KILN_GPU_LENGTH(vulkan_buffer, list->build_buffers); i++)
        vulkan_free_buffer(device, &KILN_GPU_ITEMS(vulkan_buffer, list->build_buffers)[i]);
    kiln_gpu_vector_free(device->host, &list->build_buffers);
    kiln_gpu_vector_free(device->host, &list->staging);
    kiln_gpu_free(device->host, list->known_sets);
}
