/* What queues signal, time and present: fences, timers and swap chains. */
#include "render/gpu/front.h"

enum {
    MAX_TIMESTAMPS = 1 << 16
};

kiln_result kiln_gpu_load_fence(kiln_gpu_device *device, const kiln_gpu_fence_desc *desc, kiln_gpu_fence *handle) {
    kiln_gpu_fence_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_FENCE, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, kiln_gpu_object_create(object, &ours), &handle->bits);
}

static kiln_result create_timer(kiln_gpu_object *object, uint32_t count) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    if (!count || count > MAX_TIMESTAMPS)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it needs from 1 to %d timestamps", MAX_TIMESTAMPS);
    object->timer = (kiln_gpu_timer_desc){.label = object->label, .count = count};
    return kiln_gpu_object_create(object, &object->timer);
}

kiln_result kiln_gpu_load_timer(kiln_gpu_device *device, const kiln_gpu_timer_desc *desc, kiln_gpu_timer *handle) {
    kiln_gpu_timer_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_TIMER, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_timer(object, ours.count), &handle->bits);
}

kiln_result kiln_gpu_read_timer(kiln_gpu_device *device, kiln_gpu_timer timer, uint32_t first, uint32_t count,
                                uint64_t *out) {
    kiln_gpu_subject subject;
    kiln_gpu_object *object;
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    KILN_TRY(kiln_gpu_acquire(&subject, device, timer.bits, KILN_GPU_KIND_TIMER, &object));
    kiln_result result;
    if (!out || !count || !kiln_gpu_fits(first, count, object->timer.count))
        result = KILN_GPU_REJECT(&subject, "gpu.range", "it needs `out`, and some of the %u timestamps of '%s'",
                                 (unsigned)object->timer.count, object->label);
    else
        result = kiln_gpu_watch(device, device->table->read_timer(device->native, object, first, count, out));
    if (result == KILN_ERROR_NOT_FOUND)
        kiln_gpu_report_error(&subject, "gpu.timestamp", "not all of those timestamps of '%s' are written",
                              object->label);
    kiln_gpu_drop(object);
    return result;
}

static kiln_result create_swapchain(kiln_gpu_object *object, const kiln_gpu_swapchain_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    if ((unsigned)desc->system > KILN_GPU_WINDOW_METAL ||
        (desc->system && (!desc->window || (!desc->display && desc->system != KILN_GPU_WINDOW_METAL))))
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it needs a window system, with its display and window");
    return kiln_gpu_object_create(object, desc);
}

kiln_result kiln_gpu_load_swapchain(kiln_gpu_device *device, const kiln_gpu_swapchain_desc *desc,
                                    kiln_gpu_swapchain *handle) {
    kiln_gpu_swapchain_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_SWAPCHAIN, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_swapchain(object, &ours), &handle->bits);
}
