#include "render/gpu/backends/vulkan/context.h"

static kiln_result submit(void *native, const kiln_gpu_submission *submission) {
    vulkan_device *device = native;
    kiln_mutex_lock(device->queue_lock);
    kiln_result result = device->dropped_held    ? vulkan_refuse_after_drop(device)
                         : submission->swapchain ? vulkan_present(device, submission)
                                                 : vulkan_submit(device, submission);
    kiln_mutex_unlock(device->queue_lock);
    return result;
}

#define KIND(name, type) \
    { sizeof(type), vulkan_create_##name, vulkan_destroy_##name }

const kiln_gpu_backend_table *kiln_gpu_backend_entry(void) {
    static const kiln_gpu_backend_table table = {
        .version = KILN_GPU_BACKEND_VERSION,
        .size = sizeof table,
        .instance_size = sizeof(vulkan_instance),
        .open = vulkan_open,
        .close = vulkan_close,
        .device_size = sizeof(vulkan_device),
        .open_device = vulkan_open_device,
        .close_device = vulkan_close_device,
        .format_usage = vulkan_format_usage,
        .stats = vulkan_stats,
        .load_pipeline_cache = vulkan_load_pipeline_cache,
        .save_pipeline_cache = vulkan_save_pipeline_cache,
        .kinds[KILN_GPU_KIND_HEAP] = KIND(heap, vulkan_memory),
        .kinds[KILN_GPU_KIND_BUFFER] = KIND(buffer, vulkan_buffer),
        .kinds[KILN_GPU_KIND_TEXTURE] = KIND(texture, vulkan_texture),
        .kinds[KILN_GPU_KIND_SAMPLER] = KIND(sampler, VkSampler),
        .kinds[KILN_GPU_KIND_LAYOUT] = KIND(layout, vulkan_layout),
        .kinds[KILN_GPU_KIND_VIEWS] = KIND(views, vulkan_views),
        .kinds[KILN_GPU_KIND_PIPELINE] = KIND(pipeline, vulkan_pipeline),
        .kinds[KILN_GPU_KIND_LIST] = KIND(list, vulkan_list),
        .kinds[KILN_GPU_KIND_FENCE] = KIND(fence, vulkan_fence),
        .kinds[KILN_GPU_KIND_TIMER] = KIND(timer, VkQueryPool),
        .kinds[KILN_GPU_KIND_SWAPCHAIN] = KIND(swapchain, vulkan_swapchain),
        .kinds[KILN_GPU_KIND_STRUCTURE] = KIND(structure, vulkan_structure),
        .kinds[KILN_GPU_KIND_SHADER_TABLE] = KIND(shader_table, vulkan_shader_table),
        .footprint = vulkan_footprint,
        .map = vulkan_map,
        .read_timer = vulkan_read_timer,
        .encode_work = vulkan_encode_work,
        .encode = vulkan_encode,
        .finish_list = vulkan_finish_list,
        .submit = submit,
        .wait = vulkan_wait,
        .signal = vulkan_signal,
        .peek = vulkan_peek,
    };
    return &table;
}
