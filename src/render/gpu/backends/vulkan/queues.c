/* Submission, fences (timeline semaphores) and timers. */
#include "render/gpu/backends/vulkan/context.h"

kiln_result vulkan_open_queue(vulkan_device *device, kiln_gpu_queue kind) {
    vulkan_queue *queue = &device->queues[kind];
    queue->family = device->adapter->families[kind];
    device->vk.GetDeviceQueue(device->handle, queue->family, device->adapter->queue_indices[kind], &queue->handle);
    KILN_GPU_TRY(vulkan_take_recorder(device, kind, &queue->flush));
    VkMemoryBarrier2 all = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                            .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                            .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                            .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
                            .dstAccessMask =
                                VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT | VK_ACCESS_2_HOST_READ_BIT};
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &all};
    device->vk.CmdPipelineBarrier2(queue->flush.main, &info);
    return vulkan_check(device->host, device->vk.EndCommandBuffer(queue->flush.main), "end a command buffer");
}

static VkSemaphoreSubmitInfo semaphore_at(VkSemaphore semaphore, uint64_t value) {
    return (VkSemaphoreSubmitInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                   .semaphore = semaphore,
                                   .value = value,
                                   .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

/* The room was reserved. */
static void add_commands(vulkan_device *device, VkCommandBuffer commands) {
    VkCommandBufferSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = commands};
    kiln_gpu_vector_add(device->host, &device->batch, &info, sizeof info);
}

static kiln_result gather_commands(vulkan_device *device, const kiln_gpu_submission *submission,
                                   const vulkan_present_work *present) {
    device->batch.size = 0;
    size_t most = (size_t)submission->list_count * 2 + 2;
    if (!kiln_gpu_vector_reserve(device->host, &device->batch, most * sizeof(VkCommandBufferSubmitInfo)))
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < submission->list_count; i++) {
        const vulkan_list *list = submission->lists[i]->native;
        if (list->has_prologue)
            add_commands(device, list->recorder.prologue);
        add_commands(device, list->recorder.main);
    }
    if (present)
        add_commands(device, present->commands);
    add_commands(device, device->queues[submission->queue].flush.main);
    return KILN_OK;
}

kiln_result vulkan_enqueue(vulkan_device *device, const kiln_gpu_submission *submission,
                           const vulkan_present_work *present) {
    VkSemaphoreSubmitInfo waits[KILN_GPU_MAX_SUBMISSION_WAITS + 1], signals[KILN_GPU_MAX_SUBMISSION_SIGNALS + 1];
    KILN_GPU_TRY(gather_commands(device, submission, present));
    VkSubmitInfo2 info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                          .pWaitSemaphoreInfos = waits,
                          .commandBufferInfoCount = (uint32_t)KILN_GPU_LENGTH(VkCommandBufferSubmitInfo, device->batch),
                          .pCommandBufferInfos = KILN_GPU_ITEMS(VkCommandBufferSubmitInfo, device->batch),
                          .pSignalSemaphoreInfos = signals};
    for (const kiln_gpu_fence_value *wait = submission->waits; wait < submission->waits + submission->wait_count;
         wait++) {
        const vulkan_fence *fence = wait->fence->native;
        waits[info.waitSemaphoreInfoCount++] = semaphore_at(fence->handle, wait->value);
        if (wait->value > fence->submitted)
            device->host_value_awaited = wait->value;
    }
    for (uint32_t i = 0; i < submission->signal_count; i++) {
        vulkan_fence *fence = submission->signals[i].fence->native;
        fence->submitted = submission->signals[i].value;
        signals[info.signalSemaphoreInfoCount++] = semaphore_at(fence->handle, fence->submitted);
    }
    if (present) {
        waits[info.waitSemaphoreInfoCount++] = semaphore_at(present->acquired, 0);
        signals[info.signalSemaphoreInfoCount++] = semaphore_at(present->drawn, 0);
    }
    VkResult result = device->vk.QueueSubmit2(device->queues[submission->queue].handle, 1, &info, VK_NULL_HANDLE);
    return vulkan_check(device->host, result, "submit");
}

kiln_result vulkan_submit(void *native, const kiln_gpu_submission *submission) {
    vulkan_device *device = native;
    kiln_mutex_lock(device->queue_lock);
    kiln_result result =
        submission->swapchain ? vulkan_present(device, submission) : vulkan_enqueue(device, submission, NULL);
    kiln_mutex_unlock(device->queue_lock);
    return result;
}

kiln_result vulkan_create_fence(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    const vulkan_device *device = native;
    vulkan_fence *fence = object->native;
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    VULKAN_CREATE(device, Semaphore, &info, fence->handle);
    vulkan_set_name(device, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)fence->handle, object->label);
    return KILN_OK;
}

void vulkan_destroy_fence(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    device->vk.DestroySemaphore(device->handle, ((vulkan_fence *)object->native)->handle, NULL);
}

kiln_result vulkan_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns) {
    const vulkan_device *device = native;
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &((vulkan_fence *)point.fence->native)->handle,
                                .pValues = &point.value};
    VkResult result = device->vk.WaitSemaphores(device->handle, &info, timeout_ns);
    return result == VK_TIMEOUT ? KILN_ERROR_TIMEOUT : vulkan_check(device->host, result, "wait for a fence");
}

kiln_result vulkan_signal(void *native, kiln_gpu_fence_value point) {
    vulkan_device *device = native;
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL,
                                  ((vulkan_fence *)point.fence->native)->handle, point.value};
    VkResult result = device->vk.SignalSemaphore(device->handle, &info);
    device->host_value_given = point.value;
    return vulkan_check(device->host, result, "signal a fence");
}

uint64_t vulkan_peek(void *native, kiln_gpu_object *fence) {
    const vulkan_device *device = native;
    uint64_t value;
    VkResult result =
        device->vk.GetSemaphoreCounterValue(device->handle, ((vulkan_fence *)fence->native)->handle, &value);
    return result == VK_SUCCESS ? value : 0;
}

kiln_result vulkan_create_timer(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    const vulkan_device *device = native;
    VkQueryPool *pool = object->native;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = object->timer.count};
    VULKAN_CREATE(device, QueryPool, &info, *pool);
    device->vk.ResetQueryPool(device->handle, *pool, 0, info.queryCount);
    return KILN_OK;
}

void vulkan_destroy_timer(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    device->vk.DestroyQueryPool(device->handle, *(VkQueryPool *)object->native, NULL);
}

kiln_result vulkan_read_timer(void *native, kiln_gpu_object *timer, uint32_t first, uint32_t count, uint64_t *out) {
    const vulkan_device *device = native;
    VkResult result = device->vk.GetQueryPoolResults(device->handle, *(VkQueryPool *)timer->native, first, count,
                                                     count * sizeof *out, out, sizeof *out, VK_QUERY_RESULT_64_BIT);
    if (result == VK_NOT_READY)
        return KILN_ERROR_NOT_FOUND;
    VULKAN_TRY(device, result, "read timestamps");
    uint64_t valid = UINT64_MAX >> (64 - device->adapter->timestamp_bits);
    for (uint32_t i = 0; i < count; i++)
        out[i] = (uint64_t)((long double)(out[i] & valid) * device->adapter->limits.timestampPeriod);
    return KILN_OK;
}
