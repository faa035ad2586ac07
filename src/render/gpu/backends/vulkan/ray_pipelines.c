/* Ray-tracing pipelines and shader tables. */
#include "render/gpu/backends/vulkan/context.h"

static VkRayTracingShaderGroupCreateInfoKHR describe_group(const kiln_gpu_ray_group *group, uint32_t *next_stage) {
    VkRayTracingShaderGroupCreateInfoKHR out = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR};
    bool general = group->generation.code || group->miss.code || group->callable.code;
    out.type = general                    ? VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR
               : group->intersection.code ? VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
                                          : VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR;
    out.generalShader = general ? (*next_stage)++ : VK_SHADER_UNUSED_KHR;
    out.intersectionShader = group->intersection.code ? (*next_stage)++ : VK_SHADER_UNUSED_KHR;
    out.anyHitShader = group->any_hit.code ? (*next_stage)++ : VK_SHADER_UNUSED_KHR;
    out.closestHitShader = group->closest_hit.code ? (*next_stage)++ : VK_SHADER_UNUSED_KHR;
    return out;
}

kiln_result vulkan_create_ray_pipeline(const vulkan_device *device, kiln_gpu_object *object,
                                       const kiln_gpu_pipeline_desc *desc, VkPipelineCache cache,
                                       VkRayTracingPipelineCreateInfoKHR info) {
    vulkan_pipeline *pipeline = object->native;
    uint32_t count = desc->ray_group_count;
    size_t handle_size = device->adapter->rays.shaderGroupHandleSize;
    pipeline->group_handles = kiln_gpu_allocate(device->host, count, handle_size);
    VkRayTracingShaderGroupCreateInfoKHR *groups =
        pipeline->group_handles ? kiln_gpu_allocate(device->host, count, sizeof *groups) : NULL;
    if (!groups)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0, stage = 0; i < count; i++)
        groups[i] = describe_group(&desc->ray_groups[i], &stage);
    info.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR;
    info.groupCount = count;
    info.pGroups = groups;
    info.maxPipelineRayRecursionDepth = desc->ray_depth;
    VkResult result = device->vk.CreateRayTracingPipelinesKHR(device->handle, VK_NULL_HANDLE, cache, 1, &info, NULL,
                                                              &pipeline->handle);
    kiln_gpu_free(device->host, groups);
    if (result == VK_SUCCESS)
        result = device->vk.GetRayTracingShaderGroupHandlesKHR(device->handle, pipeline->handle, 0, count,
                                                               count * handle_size, pipeline->group_handles);
    return vulkan_check(device->host, result, "create a pipeline");
}

/* Gives each section its stride and size, and its offset in place of an address. Returns the size of all. */
static uint64_t lay_out(const VkPhysicalDeviceRayTracingPipelinePropertiesKHR *rays,
                        const kiln_gpu_shader_table_desc *desc, bool is_untrusted,
                        VkStridedDeviceAddressRegionKHR *sections) {
    uint64_t size = 0;
    for (int section = 0; section < KILN_GPU_SECTION_COUNT; section++) {
        uint32_t count, largest = 0;
        const kiln_gpu_shader_record *records = kiln_gpu_section_records(desc, (kiln_gpu_section)section, &count);
        for (uint32_t i = 0; i < count; i++)
            largest = KILN_MAX(largest, records[i].size);
        uint64_t stride = kiln_gpu_align(rays->shaderGroupHandleSize + largest, rays->shaderGroupHandleAlignment);
        /* An empty section gets one record of zeros, which runs nothing. */
        sections[section] = (VkStridedDeviceAddressRegionKHR){size, stride, stride * KILN_MAX(count, 1U)};
        /* The front end has checked all of a hit's place but the ray's own offset, unless there is no record. */
        if (is_untrusted && section == KILN_GPU_SECTION_HIT) {
            sections[section].size += stride * KILN_GPU_MOST_HIT_STEP;
            sections[section].stride = count ? stride : 0;
        }
        size = kiln_gpu_align(size + sections[section].size, rays->shaderGroupBaseAlignment);
    }
    return size;
}

kiln_result vulkan_create_shader_table(void *native, kiln_gpu_object *object, const void *desc) {
    vulkan_device *device = native;
    const VkPhysicalDeviceRayTracingPipelinePropertiesKHR *rays = &device->adapter->rays;
    const unsigned char *handles = ((const vulkan_pipeline *)object->table.pipeline->native)->group_handles;
    vulkan_shader_table *table = object->native;
    kiln_gpu_buffer_desc buffer = {.label = object->label,
                                   .size = lay_out(rays, desc, object->is_untrusted, table->sections) +
                                           rays->shaderGroupBaseAlignment,
                                   .memory = KILN_GPU_MEMORY_UPLOAD};
    KILN_TRY(vulkan_make_ray_buffer(device, &buffer, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR, &table->buffer));
    const uint32_t *counts = object->table.counts;
    table->bounds = (vulkan_table_bounds){KILN_MAX(counts[KILN_GPU_SECTION_MISS], 1U) - 1,
                                          KILN_MAX(counts[KILN_GPU_SECTION_CALLABLE], 1U) - 1};
    memset(table->buffer.memory.mapped, 0, (size_t)buffer.size);
    VkDeviceAddress start = vulkan_address_of(device, table->buffer.handle);
    size_t handle_size = rays->shaderGroupHandleSize;
    for (int section = 0; section < KILN_GPU_SECTION_COUNT; section++) {
        VkStridedDeviceAddressRegionKHR *region = &table->sections[section];
        region->deviceAddress += kiln_gpu_align(start, rays->shaderGroupBaseAlignment);
        uint32_t count;
        const kiln_gpu_shader_record *records = kiln_gpu_section_records(desc, (kiln_gpu_section)section, &count);
        for (uint32_t i = 0; i < count; i++) {
            unsigned char *at = table->buffer.memory.mapped + (region->deviceAddress - start) + i * region->stride;
            memcpy(at, handles + records[i].group * handle_size, handle_size);
            if (records[i].size)
                memcpy(at + handle_size, records[i].data, records[i].size);
        }
    }
    return KILN_OK;
}

void vulkan_destroy_shader_table(void *native, kiln_gpu_object *object) {
    vulkan_free_buffer(native, &((vulkan_shader_table *)object->native)->buffer);
}
