/* Merging into a VkPipelineCache would have to wait for every pipeline that is being created, and hold up the next. So
 * loading makes a new cache, merges the old one into that, and keeps the old one until the device closes. */
#include "render/gpu/backends/vulkan/context.h"

VkPipelineCache vulkan_pipeline_cache(vulkan_device *device) {
    kiln_mutex_lock(device->lock);
    VkPipelineCache cache = device->pipeline_cache;
    kiln_mutex_unlock(device->lock);
    return cache;
}

static kiln_result replace_cache(vulkan_device *device, VkPipelineCache cache) {
    VkPipelineCache old = vulkan_pipeline_cache(device);
    if (old)
        VULKAN_TRY(device, device->vk.MergePipelineCaches(device->handle, cache, 1, &old), "merge pipeline caches");
    KILN_TRY(kiln_gpu_vector_add(device->host, &device->pipeline_caches, &cache, sizeof(VkPipelineCache)));
    kiln_mutex_lock(device->lock);
    device->pipeline_cache = cache;
    kiln_mutex_unlock(device->lock);
    return KILN_OK;
}

kiln_result vulkan_load_pipeline_cache(void *native, const void *bytes, size_t size) {
    vulkan_device *device = native;
    VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, NULL, 0, size, bytes};
    VkPipelineCache cache;
    VULKAN_CREATE(device, PipelineCache, &info, cache);
    kiln_mutex_lock(device->cache_lock);
    kiln_result result = replace_cache(device, cache);
    kiln_mutex_unlock(device->cache_lock);
    if (result != KILN_OK)
        device->vk.DestroyPipelineCache(device->handle, cache, NULL);
    return result;
}

kiln_result vulkan_save_pipeline_cache(void *native, kiln_gpu_vector *out) {
    vulkan_device *device = native;
    VkPipelineCache cache = vulkan_pipeline_cache(device);
    size_t size;
    VULKAN_TRY(device, device->vk.GetPipelineCacheData(device->handle, cache, &size, NULL), "read the pipeline cache");
    KILN_TRY(kiln_gpu_vector_reserve(device->host, out, size));
    /* If it has grown since, the part that fits is a valid cache too. */
    VkResult result = device->vk.GetPipelineCacheData(device->handle, cache, &size, out->data + out->size);
    VULKAN_TRY(device, result == VK_INCOMPLETE ? VK_SUCCESS : result, "read the pipeline cache");
    out->size += size;
    return KILN_OK;
}

void vulkan_close_pipeline_caches(vulkan_device *device) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(VkPipelineCache, device->pipeline_caches); i++)
        device->vk.DestroyPipelineCache(device->handle, KILN_GPU_ITEMS(VkPipelineCache, device->pipeline_caches)[i],
                                        NULL);
    kiln_gpu_vector_free(device->host, &device->pipeline_caches);
}
