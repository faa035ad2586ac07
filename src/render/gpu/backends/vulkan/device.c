#include "render/gpu/backends/vulkan/context.h"

/* Shaders may use whatever the adapter has. Only what costs something and has no use here stays off. */
static void choose_features(vulkan_device *device, vulkan_features *features) {
    bool ray_tracing = device->features & KILN_GPU_FEATURE_RAY_TRACING;
    vulkan_query_features(device->instance, device->adapter->handle, device->features, features);
    features->v11.protectedMemory = VK_FALSE;
    features->v12.bufferDeviceAddress = ray_tracing;
    features->v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
    features->v12.bufferDeviceAddressMultiDevice = VK_FALSE;
    features->structures.accelerationStructureCaptureReplay = VK_FALSE;
    features->ray_pipelines.rayTracingPipelineShaderGroupHandleCaptureReplay = VK_FALSE;
    features->ray_pipelines.rayTracingPipelineShaderGroupHandleCaptureReplayMixed = VK_FALSE;
    device->has_anisotropy = features->core.features.samplerAnisotropy;
}

static kiln_result create_device(vulkan_device *device) {
    static const float priorities[KILN_GPU_QUEUE_COUNT] = {1, 1, 1};
    const vulkan_adapter *adapter = device->adapter;
    VkDeviceQueueCreateInfo queues[KILN_GPU_QUEUE_COUNT];
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++) {
        if (!queue || adapter->families[queue] != adapter->families[queue - 1])
            device->families[device->family_count++] = adapter->families[queue];
        queues[device->family_count - 1] =
            (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter->families[queue],
                                      .queueCount = adapter->queue_indices[queue] + 1,
                                      .pQueuePriorities = priorities};
    }
    const char *extensions[1 + KILN_COUNT(vulkan_ray_tracing_extensions)] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME};
    uint32_t extension_count = adapter->has_swapchain;
    if (device->features & KILN_GPU_FEATURE_RAY_TRACING)
        for (size_t i = 0;
             i < KILN_COUNT(vulkan_ray_tracing_extensions) - !(device->features & KILN_GPU_FEATURE_RAY_PIPELINES); i++)
            extensions[extension_count++] = vulkan_ray_tracing_extensions[i];
    vulkan_features features;
    choose_features(device, &features);
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features.core,
                               .queueCreateInfoCount = device->family_count,
                               .pQueueCreateInfos = queues,
                               .enabledExtensionCount = extension_count,
                               .ppEnabledExtensionNames = extensions};
    VkDevice handle;
    VULKAN_TRY(device, device->instance->vk.CreateDevice(adapter->handle, &info, NULL, &handle), "create a device");
    device->handle = handle;
#define LOAD(name) device->vk.name = (PFN_vk##name)device->instance->vk.GetDeviceProcAddr(handle, "vk" #name);
    VULKAN_DEVICE_FUNCTIONS(LOAD)
    return KILN_OK;
}

kiln_result vulkan_open_device(void *native, void *instance, uint32_t adapter, kiln_gpu_features features) {
    vulkan_device *device = native;
    device->instance = instance;
    device->host = device->instance->host;
    device->adapter = &device->instance->adapters[adapter];
    device->features = features;
    device->queue_lock = kiln_mutex_create();
    device->queued = kiln_condition_create();
    device->memory_lock = kiln_mutex_create();
    device->lock = kiln_mutex_create();
    device->cache_lock = kiln_mutex_create();
    KILN_TRY(create_device(device));
    KILN_TRY(vulkan_load_pipeline_cache(device, NULL, 0));
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        KILN_TRY(vulkan_open_queue(device, (kiln_gpu_queue)queue));
    return KILN_OK;
}

void vulkan_close_device(void *native) {
    vulkan_device *device = native;
    if (device->handle) {
        device->vk.DeviceWaitIdle(device->handle);
        for (vulkan_queue *queue = device->queues; queue < device->queues + KILN_GPU_QUEUE_COUNT; queue++) {
            device->vk.DestroyCommandPool(device->handle, queue->flush.pool, NULL);
            for (size_t i = 0; i < KILN_GPU_LENGTH(vulkan_recorder, queue->idle_recorders); i++)
                device->vk.DestroyCommandPool(device->handle,
                                              KILN_GPU_ITEMS(vulkan_recorder, queue->idle_recorders)[i].pool, NULL);
            kiln_gpu_vector_free(device->host, &queue->idle_recorders);
        }
        device->vk.DestroyPipeline(device->handle, device->clamp_pipeline, NULL);
        device->vk.DestroyPipelineLayout(device->handle, device->clamp_layout, NULL);
        vulkan_close_pipeline_caches(device);
        vulkan_release_blocks(device);
        device->vk.DestroyDevice(device->handle, NULL);
    }
    kiln_gpu_vector_free(device->host, &device->batch);
    kiln_gpu_vector_free(device->host, &device->held);
    kiln_condition_destroy(device->queued);
    kiln_mutex_destroy(device->queue_lock);
    kiln_mutex_destroy(device->memory_lock);
    kiln_mutex_destroy(device->lock);
    kiln_mutex_destroy(device->cache_lock);
}
