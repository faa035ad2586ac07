/* Submission, fences (timeline semaphores) and timers. Work that awaits the host is held here until it can go, so
 * Vulkan never sees a wait before its signal, which would stall all that shares the hardware queue. */
#include "render/gpu/backends/vulkan/context.h"

kiln_result vulkan_open_queue(vulkan_device *device, kiln_gpu_queue kind) {
    vulkan_queue *queue = &device->queues[kind];
    queue->family = device->adapter->families[kind];
    device->vk.GetDeviceQueue(device->handle, queue->family, device->adapter->queue_indices[kind], &queue->handle);
    KILN_TRY(vulkan_take_recorder(device, kind, &queue->flush));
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
    KILN_TRY(kiln_gpu_vector_reserve(device->host, &device->batch, most * sizeof(VkCommandBufferSubmitInfo)));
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
    KILN_TRY(gather_commands(device, submission, present));
    VkSubmitInfo2 info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                          .pWaitSemaphoreInfos = waits,
                          .commandBufferInfoCount = (uint32_t)KILN_GPU_LENGTH(VkCommandBufferSubmitInfo, device->batch),
                          .pCommandBufferInfos = KILN_GPU_ITEMS(VkCommandBufferSubmitInfo, device->batch),
                          .pSignalSemaphoreInfos = signals};
    for (const kiln_gpu_fence_value *wait = submission->waits; wait < submission->waits + submission->wait_count;
         wait++) {
        const vulkan_fence *fence = wait->fence->native;
        if (wait->value > fence->host_value)
            waits[info.waitSemaphoreInfoCount++] = semaphore_at(fence->handle, wait->value);
    }
    /* Such a driver touches a batch's waits after it has given its signals, when their fences may be gone. So the waits
     * get a batch of their own, which is over before the next starts. */
    VkSubmitInfo2 only_waits = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .pWaitSemaphoreInfos = waits};
    if (device->adapter->holds_waits_too_long) {
        only_waits.waitSemaphoreInfoCount = info.waitSemaphoreInfoCount;
        info.pWaitSemaphoreInfos += info.waitSemaphoreInfoCount;
        info.waitSemaphoreInfoCount = 0;
    }
    for (uint32_t i = 0; i < submission->signal_count; i++) {
        const vulkan_fence *fence = submission->signals[i].fence->native;
        signals[info.signalSemaphoreInfoCount++] = semaphore_at(fence->handle, submission->signals[i].value);
    }
    if (present) {
        waits[only_waits.waitSemaphoreInfoCount + info.waitSemaphoreInfoCount++] = semaphore_at(present->acquired, 0);
        signals[info.signalSemaphoreInfoCount++] = semaphore_at(present->drawn, 0);
    }
    VkSubmitInfo2 batches[] = {only_waits, info};
    uint32_t first = only_waits.waitSemaphoreInfoCount ? 0 : 1;
    VkResult result =
        device->vk.QueueSubmit2(device->queues[submission->queue].handle, 2 - first, batches + first, VK_NULL_HANDLE);
    VULKAN_TRY(device, result, "submit");
    for (uint32_t i = 0; i < submission->signal_count; i++)
        ((vulkan_fence *)submission->signals[i].fence->native)->submitted = submission->signals[i].value;
    return KILN_OK;
}

/* `earlier` is how many of the held submissions come before it. */
static bool can_go(const vulkan_device *device, const kiln_gpu_submission *submission, size_t earlier) {
    for (size_t i = 0; i < earlier; i++)
        if (KILN_GPU_ITEMS(kiln_gpu_submission, device->held)[i].queue == submission->queue)
            return false;
    for (uint32_t i = 0; i < submission->wait_count; i++) {
        const vulkan_fence *fence = submission->waits[i].fence->native;
        if (submission->waits[i].value > fence->submitted && submission->waits[i].value > fence->host_value)
            return false;
    }
    return true;
}

static kiln_result hold(vulkan_device *device, kiln_gpu_submission submission) {
    KILN_TRY(kiln_gpu_vector_reserve(device->host, &device->held, sizeof submission));
    kiln_gpu_object **lists = kiln_gpu_allocate(device->host, submission.list_count, sizeof *lists);
    if (!lists)
        return KILN_ERROR_MEMORY;
    submission.lists = memcpy(lists, submission.lists, submission.list_count * sizeof *lists);
    kiln_gpu_vector_add(device->host, &device->held, &submission, sizeof submission);
    return KILN_OK;
}

kiln_result vulkan_refuse_after_drop(const vulkan_device *device) {
    return KILN_GPU_FAIL(device->host, KILN_ERROR_DEVICE_LOST, "gpu.device-lost",
                         "the device is lost: work that had waited for another device could not be submitted");
}

kiln_result vulkan_submit(vulkan_device *device, const kiln_gpu_submission *submission) {
    bool goes_now = can_go(device, submission, KILN_GPU_LENGTH(kiln_gpu_submission, device->held));
    return goes_now ? vulkan_enqueue(device, submission, NULL) : hold(device, *submission);
}

kiln_result vulkan_signal(void *native, kiln_gpu_fence_value point) {
    vulkan_device *device = native;
    kiln_mutex_lock(device->queue_lock);
    ((vulkan_fence *)point.fence->native)->host_value = point.value;
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_submission, device->held);) {
        const kiln_gpu_submission *submission = &KILN_GPU_ITEMS(kiln_gpu_submission, device->held)[i];
        if (!device->dropped_held && !can_go(device, submission, i)) {
            i++;
            continue;
        }
        /* Its caller was told that it was queued, so a failure is the end of the device. */
        if (!device->dropped_held && vulkan_enqueue(device, submission, NULL) != KILN_OK) {
            device->vk.DeviceWaitIdle(device->handle);
            device->dropped_held = true;
            i = 0;
            continue;
        }
        kiln_gpu_free(device->host, (void *)submission->lists);
        kiln_gpu_vector_remove(&device->held, i * sizeof *submission, sizeof *submission);
    }
    kiln_result result = device->dropped_held ? KILN_ERROR_DEVICE_LOST : KILN_OK;
    kiln_condition_wake_all(device->queued);
    kiln_mutex_unlock(device->queue_lock);
    return result;
}

/* Leaves in `timeout_ns` what is left of it. */
static kiln_result wait_until_queued(vulkan_device *device, kiln_gpu_fence_value point, uint64_t *timeout_ns) {
    const vulkan_fence *fence = point.fence->native;
    uint64_t deadline = *timeout_ns > INT64_MAX ? UINT64_MAX : kiln_clock_ns() + *timeout_ns;
    kiln_result result = KILN_OK;
    kiln_mutex_lock(device->queue_lock);
    while (fence->submitted < point.value && result == KILN_OK) {
        if (device->dropped_held)
            result = vulkan_refuse_after_drop(device);
        else if (!kiln_condition_wait_until(device->queued, device->queue_lock, deadline))
            result = KILN_ERROR_TIMEOUT;
    }
    kiln_mutex_unlock(device->queue_lock);
    uint64_t now = kiln_clock_ns();
    if (deadline != UINT64_MAX)
        *timeout_ns = deadline > now ? deadline - now : 0;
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
    vulkan_device *device = native;
    if (((vulkan_fence *)point.fence->native)->submitted < point.value)
        KILN_TRY(wait_until_queued(device, point, &timeout_ns));
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &((vulkan_fence *)point.fence->native)->handle,
                                .pValues = &point.value};
    VkResult result = device->vk.WaitSemaphores(device->handle, &info, timeout_ns);
    return result == VK_TIMEOUT ? KILN_ERROR_TIMEOUT : vulkan_check(device->host, result, "wait for a fence");
}

uint64_t vulkan_peek(void *native, kiln_gpu_object *fence) {
    const vulkan_device *device = native;
    uint64_t value;
    VkResult result =
        device->vk.GetSemaphoreCounterValue(device->handle, ((vulkan_fence *)fence->native)->handle, &value);
    /* Held work can finish while vulkan_enqueue still has its fences to mark, and they must not be freed until then.
     * The queue's timeline is marked last. */
    uint64_t submitted = ((vulkan_fence *)fence->native)->submitted;
    return result == VK_SUCCESS ? KILN_MIN(value, submitted) : 0;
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
