/* Which physical devices can be used, what they can do, and which queues to take. */
#include "render/gpu/backends/vulkan/context.h"

#include <stdio.h>

enum {
    MAX_FAMILIES = 16,
    SUBGROUP_OPERATIONS = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                          VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                          VK_SUBGROUP_FEATURE_ARITHMETIC_BIT,
    SUBGROUP_STAGES = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
};

const char *const vulkan_ray_tracing_extensions[4] = {
    VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, VK_KHR_RAY_QUERY_EXTENSION_NAME,
    VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME};

void vulkan_query_features(const vulkan_instance *instance, VkPhysicalDevice adapter, kiln_gpu_features rays,
                           vulkan_features *out) {
    *out = (vulkan_features){
        .core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &out->v11},
        .v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &out->v12},
        .v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &out->v13},
        .v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                .pNext = rays & KILN_GPU_FEATURE_RAY_TRACING ? &out->structures : NULL},
        .structures = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
                       .pNext = &out->ray_query},
        .ray_query = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR,
                      .pNext = rays & KILN_GPU_FEATURE_RAY_PIPELINES ? &out->ray_pipelines : NULL},
        .ray_pipelines = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR},
    };
    instance->vk.GetPhysicalDeviceFeatures2(adapter, &out->core);
}

static bool family_suits(const VkQueueFamilyProperties *family, kiln_gpu_queue queue) {
    VkQueueFlags shading = family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
    VkExtent3D grain = family->minImageTransferGranularity;
    if (queue == KILN_GPU_QUEUE_COPY) /* A copy may be of any texels, which some DMA engines cannot do. */
        return !shading && family->queueFlags & VK_QUEUE_TRANSFER_BIT && grain.width == 1 && grain.height == 1 &&
               grain.depth == 1;
    VkQueueFlags wanted = VK_QUEUE_COMPUTE_BIT | (queue == KILN_GPU_QUEUE_GRAPHICS ? VK_QUEUE_GRAPHICS_BIT : 0);
    return shading == wanted && family->timestampValidBits;
}

/* A family of its own is best; then another queue of the family before; then that very queue. */
static bool choose_queues(const vulkan_instance *instance, vulkan_adapter *adapter, kiln_gpu_adapter_info *info) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    instance->vk.GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    adapter->timestamp_bits = 64;
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++) {
        uint32_t family = 0;
        while (family < count && !family_suits(&families[family], (kiln_gpu_queue)queue))
            family++;
        info->own_queue[queue] = family < count;
        if (family == count) {
            if (queue == KILN_GPU_QUEUE_GRAPHICS)
                return false;
            family = adapter->families[queue - 1];
            info->own_queue[queue] = adapter->queue_indices[queue - 1] + 1 < families[family].queueCount;
            adapter->queue_indices[queue] = adapter->queue_indices[queue - 1] + info->own_queue[queue];
        }
        adapter->families[queue] = family;
        if (queue != KILN_GPU_QUEUE_COPY)
            adapter->timestamp_bits = KILN_MIN(adapter->timestamp_bits, families[family].timestampValidBits);
    }
    return true;
}

static kiln_result read_extensions(const vulkan_instance *instance, vulkan_adapter *adapter, kiln_gpu_features *rays) {
    uint32_t count;
    VULKAN_TRY(instance, instance->vk.EnumerateDeviceExtensionProperties(adapter->handle, NULL, &count, NULL),
               "list an adapter's extensions");
    VkExtensionProperties *extensions = kiln_gpu_allocate(instance->host, count, sizeof *extensions);
    if (!extensions)
        return KILN_ERROR_MEMORY;
    VkResult result = instance->vk.EnumerateDeviceExtensionProperties(adapter->handle, NULL, &count, extensions);
    adapter->has_swapchain =
        instance->has_surface && vulkan_has_extension(extensions, count, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
    size_t found = 0, all = KILN_COUNT(vulkan_ray_tracing_extensions);
    while (found < all && vulkan_has_extension(extensions, count, vulkan_ray_tracing_extensions[found]))
        found++;
    *rays = (found >= all - 1 ? KILN_GPU_FEATURE_RAY_TRACING : 0) | (found == all ? KILN_GPU_FEATURE_RAY_PIPELINES : 0);
    kiln_gpu_free(instance->host, extensions);
    return vulkan_check(instance->host, result, "list an adapter's extensions");
}

static kiln_gpu_features optional_features(const vulkan_features *has) {
    const VkPhysicalDeviceVulkan12Features *v12 = &has->v12;
    bool bindless = v12->descriptorBindingPartiallyBound && v12->runtimeDescriptorArray &&
                    v12->shaderSampledImageArrayNonUniformIndexing && v12->shaderStorageBufferArrayNonUniformIndexing &&
                    v12->shaderStorageImageArrayNonUniformIndexing;
    bool rays = has->structures.accelerationStructure && has->ray_query.rayQuery && v12->bufferDeviceAddress;
    return KILN_GPU_FEATURE_SHADERS | (bindless ? KILN_GPU_FEATURE_BINDLESS : 0) |
           (rays ? KILN_GPU_FEATURE_RAY_TRACING : 0) |
           (rays && has->ray_pipelines.rayTracingPipeline ? KILN_GPU_FEATURE_RAY_PIPELINES : 0) |
           (v12->drawIndirectCount ? KILN_GPU_FEATURE_INDIRECT_COUNT : 0);
}

static void read_properties(const vulkan_instance *instance, vulkan_adapter *adapter, kiln_gpu_adapter_info *info) {
    VkPhysicalDeviceVulkan13Properties v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
                                              .pNext = &v13};
    VkPhysicalDeviceVulkan11Properties v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                              .pNext = &v12};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &v11};
    instance->vk.GetPhysicalDeviceProperties2(adapter->handle, &all);
    instance->vk.GetPhysicalDeviceMemoryProperties(adapter->handle, &adapter->memory);
    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    VkPhysicalDeviceType type = all.properties.deviceType;
    adapter->limits = *limits;
    adapter->max_allocation = v11.maxMemoryAllocationSize;
    /* Seen in Mesa 22.3, and gone from the versions that have Vulkan 1.4. */
    adapter->ignores_indirect_index_offset = adapter->holds_waits_too_long =
        v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE && all.properties.apiVersion < VK_MAKE_API_VERSION(0, 1, 4, 0);
    info->software = type == VK_PHYSICAL_DEVICE_TYPE_CPU;
    adapter->rank = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 2 : !info->software;
    snprintf(info->name, sizeof info->name, "%.127s", all.properties.deviceName);
    snprintf(info->driver, sizeof info->driver, "%.40s %.86s", v12.driverName, v12.driverInfo);
    uint32_t numbers[] = {all.properties.vendorID, all.properties.deviceID, all.properties.driverVersion,
                          (uint32_t)v12.driverID << 8 | sizeof(void *)};
    memcpy(info->driver_id, all.properties.pipelineCacheUUID, VK_UUID_SIZE);
    memcpy(info->driver_id + VK_UUID_SIZE, numbers, sizeof numbers);
    if (!(SUBGROUP_OPERATIONS & ~v11.subgroupSupportedOperations) && !(SUBGROUP_STAGES & ~v11.subgroupSupportedStages))
        info->features |= KILN_GPU_FEATURE_SUBGROUPS;
    for (uint32_t i = 0; i < adapter->memory.memoryHeapCount; i++)
        if (adapter->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            info->memory_size += adapter->memory.memoryHeaps[i].size;
    info->subgroup_size = v11.subgroupSize;
    info->max_arguments = KILN_MIN(limits->maxBoundDescriptorSets, (uint32_t)KILN_GPU_MAX_ARGUMENTS);
    info->max_constant_size = limits->maxUniformBufferRange;
    info->max_views = KILN_MIN(limits->maxPerStageResources, v11.maxPerSetDescriptors - 1);
    info->max_texture_size = limits->maxImageDimension2D;
    info->max_layers = limits->maxImageArrayLayers;
    memcpy(info->max_groups, limits->maxComputeWorkGroupCount, sizeof info->max_groups);
    memcpy(info->max_group_size, limits->maxComputeWorkGroupSize, sizeof info->max_group_size);
    info->max_group_threads = limits->maxComputeWorkGroupInvocations;
    info->max_buffer_size = KILN_MIN(v13.maxBufferSize, v11.maxMemoryAllocationSize);
    info->max_buffer_view_size = limits->maxStorageBufferRange;
}

static void read_ray_properties(const vulkan_instance *instance, vulkan_adapter *adapter, kiln_gpu_adapter_info *info) {
    adapter->rays.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR;
    VkPhysicalDeviceAccelerationStructurePropertiesKHR structures = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_PROPERTIES_KHR,
        .pNext = info->features & KILN_GPU_FEATURE_RAY_PIPELINES ? &adapter->rays : NULL};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &structures};
    instance->vk.GetPhysicalDeviceProperties2(adapter->handle, &all);
    adapter->scratch_alignment = KILN_MAX(structures.minAccelerationStructureScratchOffsetAlignment, 16U);
    adapter->max_structures = structures.maxPerStageDescriptorAccelerationStructures;
    info->max_ray_depth = adapter->rays.maxRayRecursionDepth;
    for (int axis = 0; axis < 3; axis++)
        info->max_trace_size[axis] = (uint32_t)KILN_MIN((uint64_t)info->max_groups[axis] * info->max_group_size[axis],
                                                        (uint64_t)KILN_GPU_MAX_RAYS);
}

static kiln_result consider(vulkan_instance *instance, VkPhysicalDevice handle) {
    VkPhysicalDeviceProperties basics;
    instance->vk.GetPhysicalDeviceProperties(handle, &basics);
    vulkan_adapter adapter = {.handle = handle};
    kiln_gpu_adapter_info info = {.code_format = "spirv"};
    if (basics.apiVersion < VK_API_VERSION_1_3 || !choose_queues(instance, &adapter, &info))
        return KILN_OK;
    kiln_gpu_features rays;
    vulkan_features has;
    KILN_TRY(read_extensions(instance, &adapter, &rays));
    vulkan_query_features(instance, handle, rays, &has);
    const VkPhysicalDeviceFeatures *core = &has.core.features;
    if (!core->imageCubeArray || !core->independentBlend || !core->multiDrawIndirect ||
        !core->drawIndirectFirstInstance)
        return KILN_OK;
    info.features = optional_features(&has);
    read_properties(instance, &adapter, &info);
    if (info.features & KILN_GPU_FEATURE_RAY_TRACING)
        read_ray_properties(instance, &adapter, &info);

    uint32_t at = instance->adapter_count++;
    for (; at && instance->adapters[at - 1].rank < adapter.rank; at--) {
        instance->adapters[at] = instance->adapters[at - 1];
        instance->infos[at] = instance->infos[at - 1];
    }
    instance->adapters[at] = adapter;
    instance->infos[at] = info;
    return KILN_OK;
}

kiln_result vulkan_find_adapters(vulkan_instance *instance) {
    VkPhysicalDevice handles[VULKAN_MAX_ADAPTERS];
    uint32_t count = VULKAN_MAX_ADAPTERS;
    VkResult result = instance->vk.EnumeratePhysicalDevices(instance->handle, &count, handles);
    /* The loader's answer when it has drivers, but none of them has a device. */
    if (result == VK_ERROR_INITIALIZATION_FAILED)
        count = 0;
    else
        VULKAN_TRY(instance, result, "list the adapters");
    for (uint32_t i = 0; i < count; i++)
        KILN_TRY(consider(instance, handles[i]));
    if (!instance->adapter_count)
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_UNSUPPORTED, "gpu.driver",
                             "none of the %u Vulkan adapters has version 1.3 and the features that Kiln needs",
                             (unsigned)count);
    return KILN_OK;
}
