/* Acceleration structures and their builds. A list owns the scratch memory and the instances of its builds, so that a
 * structure that never changes keeps neither. */
#include "render/gpu/backends/vulkan/context.h"

#include <math.h>

enum {
    INSTANCE_ALIGNMENT = 16
};

_Static_assert((int)KILN_GPU_INSTANCE_TWO_SIDED == (int)VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR &&
                   (int)KILN_GPU_INSTANCE_FRONT_CLOCKWISE == (int)VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR &&
                   (int)KILN_GPU_INSTANCE_OPAQUE == (int)VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR &&
                   (int)KILN_GPU_INSTANCE_NON_OPAQUE == (int)VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR,
               "the flags of an instance have left Vulkan's numbers");

/* A build with no addresses yet. One allocation, at `geometries`, holds the three arrays. */
typedef struct build_plan {
    VkAccelerationStructureBuildGeometryInfoKHR info;
    VkAccelerationStructureGeometryKHR *geometries;
    VkAccelerationStructureBuildRangeInfoKHR *ranges;
    uint32_t *counts;
} build_plan;

static VkAccelerationStructureGeometryKHR describe_geometry(const kiln_gpu_geometry *geometry) {
    VkAccelerationStructureGeometryKHR out = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                              .flags = geometry->non_opaque
                                                           ? VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR
                                                           : VK_GEOMETRY_OPAQUE_BIT_KHR};
    if (geometry->type == KILN_GPU_GEOMETRY_BOXES) {
        out.geometryType = VK_GEOMETRY_TYPE_AABBS_KHR;
        out.geometry.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, .stride = geometry->stride};
        return out;
    }
    out.geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR;
    out.geometry.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexStride = geometry->stride,
        .maxVertex = kiln_gpu_point_count(geometry) - 1,
        .indexType = !geometry->index_size       ? VK_INDEX_TYPE_NONE_KHR
                     : geometry->index_size == 2 ? VK_INDEX_TYPE_UINT16
                                                 : VK_INDEX_TYPE_UINT32};
    return out;
}

static kiln_result plan_build(const vulkan_device *device, const kiln_gpu_structure_desc *desc, build_plan *plan) {
    uint32_t count = KILN_MAX(desc->geometry_count, 1U);
    plan->geometries =
        kiln_gpu_allocate(device->host, count, sizeof *plan->geometries + sizeof *plan->ranges + sizeof *plan->counts);
    if (!plan->geometries)
        return KILN_ERROR_MEMORY;
    plan->ranges = (void *)(plan->geometries + count);
    plan->counts = (void *)(plan->ranges + count);
    plan->geometries[0] = (VkAccelerationStructureGeometryKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
        .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
        .geometry.instances.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR};
    plan->counts[0] = desc->instance_count;
    for (uint32_t i = 0; i < desc->geometry_count; i++) {
        plan->geometries[i] = describe_geometry(&desc->geometries[i]);
        plan->counts[i] = plan->ranges[i].primitiveCount = desc->geometries[i].count;
    }
    plan->info = (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = desc->instance_count ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                     : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags = (desc->updatable ? VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR : 0U) |
                 (desc->fast_build ? VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR
                                   : VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR),
        .geometryCount = count,
        .pGeometries = plan->geometries};
    return KILN_OK;
}

kiln_result vulkan_create_structure(void *native, kiln_gpu_object *object, const void *desc) {
    vulkan_device *device = native;
    vulkan_structure *structure = object->native;
    build_plan plan;
    KILN_TRY(plan_build(device, desc, &plan));
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    device->vk.GetAccelerationStructureBuildSizesKHR(device->handle, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
                                                     &plan.info, plan.counts, &sizes);
    kiln_gpu_free(device->host, plan.geometries);
    structure->scratch_sizes[0] = sizes.buildScratchSize;
    structure->scratch_sizes[1] = sizes.updateScratchSize;
    KILN_TRY(vulkan_make_ray_buffer(
        device, &(kiln_gpu_buffer_desc){.label = object->label, .size = sizes.accelerationStructureSize},
        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, &structure->buffer));
    VkAccelerationStructureCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                 .buffer = structure->buffer.handle,
                                                 .size = sizes.accelerationStructureSize,
                                                 .type = plan.info.type};
    VULKAN_CREATE(device, AccelerationStructureKHR, &info, structure->handle);
    VkAccelerationStructureDeviceAddressInfoKHR query = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, structure->handle};
    structure->address = device->vk.GetAccelerationStructureDeviceAddressKHR(device->handle, &query);
    vulkan_set_name(device, VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, (uint64_t)structure->handle, object->label);
    return KILN_OK;
}

void vulkan_destroy_structure(void *native, kiln_gpu_object *object) {
    vulkan_device *device = native;
    vulkan_structure *structure = object->native;
    device->vk.DestroyAccelerationStructureKHR(device->handle, structure->handle, NULL);
    vulkan_free_buffer(device, &structure->buffer);
}

/* `mapped` is for UPLOAD memory. */
static kiln_result add_build_buffer(vulkan_list *list, kiln_gpu_buffer_desc desc, uint64_t alignment,
                                    VkDeviceAddress *address, unsigned char **mapped) {
    vulkan_buffer *buffer = kiln_gpu_vector_extend(list->device->host, &list->build_buffers, sizeof *buffer);
    if (!buffer)
        return KILN_ERROR_MEMORY;
    *buffer = (vulkan_buffer){0};
    desc.size += alignment;
    KILN_TRY(vulkan_make_ray_buffer(list->device, &desc, 0, buffer));
    VkDeviceAddress start = vulkan_address_of(list->device, buffer->handle);
    *address = kiln_gpu_align(start, alignment);
    if (mapped)
        *mapped = buffer->memory.mapped + (*address - start);
    return KILN_OK;
}

static bool has_inverse(const float m[3][4]) {
    double determinant = 0;
    for (int i = 0; i < 3; i++)
        determinant +=
            m[0][i] * ((double)m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - (double)m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
    return isnormal((float)determinant);
}

static kiln_result write_instances(kiln_gpu_object *object, const kiln_gpu_build_record *build,
                                   VkDeviceAddress *address) {
    kiln_gpu_buffer_desc desc = {.label = "instances",
                                 .size = build->instance_count * sizeof(VkAccelerationStructureInstanceKHR),
                                 .usage = KILN_GPU_STATE_BUILD_INPUT,
                                 .memory = KILN_GPU_MEMORY_UPLOAD};
    unsigned char *mapped;
    KILN_TRY(add_build_buffer(object->native, desc, INSTANCE_ALIGNMENT, address, &mapped));
    for (uint32_t i = 0; i < build->instance_count; i++) {
        const kiln_gpu_instance *from = &kiln_gpu_build_instances(build)[i];
        const vulkan_structure *child = kiln_gpu_checked_part(object, from->structure.bits)->native;
        VkAccelerationStructureInstanceKHR to = {.transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                                                 .instanceCustomIndex = from->id & 0xFFFFFF,
                                                 .instanceShaderBindingTableRecordOffset = from->hit_record & 0xFFFFFF,
                                                 .flags = from->flags & 0xFF,
                                                 .accelerationStructureReference = child->address};
        if (has_inverse(from->transform)) {
            memcpy(to.transform.matrix, from->transform, sizeof from->transform);
            to.mask = ~from->ignore_mask & 0xFF;
        }
        memcpy(mapped + i * sizeof to, &to, sizeof to);
    }
    return KILN_OK;
}

static VkDeviceAddress address_in(const kiln_gpu_object *list, kiln_gpu_address at) {
    VkBuffer buffer = vulkan_buffer_of(kiln_gpu_checked_part(list, at.buffer.bits));
    return vulkan_address_of(((const vulkan_list *)list->native)->device, buffer) + at.offset;
}

static const vulkan_buffer *last_build_buffer(const vulkan_list *list) {
    return &KILN_GPU_ITEMS(vulkan_buffer, list->build_buffers)[KILN_GPU_LENGTH(vulkan_buffer, list->build_buffers) - 1];
}

static void wait_for_all(const vulkan_list *list) {
    VkMemoryBarrier2 barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier};
    list->device->vk.CmdPipelineBarrier2(list->recorder.main, &info);
}

static uint64_t clamped_size(const kiln_gpu_geometry *geometry) {
    return kiln_gpu_align(kiln_gpu_indices_span(geometry), VULKAN_CLAMP_GROUP_BYTES);
}

/* Makes the plan read copies of the indices, in a buffer that nothing else can write. */
static kiln_result copy_indices(kiln_gpu_object *object, const kiln_gpu_build_record *build,
                                const kiln_gpu_geometry *geometries, build_plan *plan) {
    vulkan_list *list = object->native;
    kiln_gpu_buffer_desc desc = {.label = "bounded indices",
                                 .usage = KILN_GPU_STATE_BUILD_INPUT | KILN_GPU_STATE_SHADER_WRITE};
    for (uint32_t i = 0; i < build->source_count; i++)
        desc.size += clamped_size(&geometries[i]);
    if (!desc.size)
        return KILN_OK;
    VkDeviceAddress address;
    KILN_TRY(add_build_buffer(list, desc, VULKAN_CLAMP_GROUP_BYTES, &address, NULL));
    VkBuffer copies = last_build_buffer(list)->handle;
    VkDeviceAddress start = vulkan_address_of(list->device, copies);
    for (uint32_t i = 0; i < build->source_count; i++) {
        if (!geometries[i].index_size)
            continue;
        kiln_gpu_address from = build->sources[i].indices;
        VkBufferCopy region = {from.offset, address - start, kiln_gpu_indices_span(&geometries[i])};
        list->device->vk.CmdCopyBuffer(
            list->recorder.main, vulkan_buffer_of(kiln_gpu_checked_part(object, from.buffer.bits)), copies, 1, &region);
        plan->geometries[i].geometry.triangles.indexData.deviceAddress = address;
        address += clamped_size(&geometries[i]);
    }
    return KILN_OK;
}

/* Zeroes the structure and the scratch memory, which is the list's last buffer, and bounds the indices. */
static kiln_result prepare_untrusted(kiln_gpu_object *object, const kiln_gpu_build_record *build,
                                     const kiln_gpu_object *target, build_plan *plan) {
    vulkan_list *list = object->native;
    const kiln_gpu_geometry *geometries = target->structure.desc.geometries;
    VkBuffer storage = ((const vulkan_structure *)target->native)->buffer.handle;
    wait_for_all(list);
    list->device->vk.CmdFillBuffer(list->recorder.main, last_build_buffer(list)->handle, 0, VK_WHOLE_SIZE, 0);
    if (!build->update)
        list->device->vk.CmdFillBuffer(list->recorder.main, storage, 0, VK_WHOLE_SIZE, 0);
    KILN_TRY(copy_indices(object, build, geometries, plan));
    wait_for_all(list);
    for (uint32_t i = 0; i < build->source_count; i++)
        if (geometries[i].index_size)
            KILN_TRY(vulkan_clamp_indices(list, &geometries[i],
                                          plan->geometries[i].geometry.triangles.indexData.deviceAddress));
    wait_for_all(list);
    return KILN_OK;
}

static kiln_result encode_plan(kiln_gpu_object *object, const kiln_gpu_build_record *build,
                               const kiln_gpu_object *target, build_plan *plan) {
    vulkan_list *list = object->native;
    const vulkan_structure *structure = target->native;
    for (uint32_t i = 0; i < build->source_count; i++) {
        const kiln_gpu_geometry *geometry = &target->structure.desc.geometries[i];
        VkAccelerationStructureGeometryDataKHR *data = &plan->geometries[i].geometry;
        (geometry->type == KILN_GPU_GEOMETRY_BOXES ? &data->aabbs.data : &data->triangles.vertexData)->deviceAddress =
            address_in(object, build->sources[i].points);
        if (geometry->index_size)
            data->triangles.indexData.deviceAddress = address_in(object, build->sources[i].indices);
    }
    if (kiln_gpu_is_top_level(target)) {
        plan->ranges[0].primitiveCount = build->instance_count;
        KILN_TRY(write_instances(object, build, &plan->geometries[0].geometry.instances.data.deviceAddress));
    }
    kiln_gpu_buffer_desc scratch = {.label = "build scratch",
                                    .size = structure->scratch_sizes[build->update],
                                    .usage = KILN_GPU_STATE_SHADER_WRITE};
    KILN_TRY(add_build_buffer(list, scratch, list->device->adapter->scratch_alignment,
                              &plan->info.scratchData.deviceAddress, NULL));
    if (object->is_untrusted)
        KILN_TRY(prepare_untrusted(object, build, target, plan));
    plan->info.dstAccelerationStructure = structure->handle;
    if (build->update) {
        plan->info.mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
        plan->info.srcAccelerationStructure = structure->handle;
    }
    const VkAccelerationStructureBuildRangeInfoKHR *ranges = plan->ranges;
    list->device->vk.CmdBuildAccelerationStructuresKHR(list->recorder.main, 1, &plan->info, &ranges);
    return KILN_OK;
}

kiln_result vulkan_encode_build(kiln_gpu_object *object, const kiln_gpu_build_record *build) {
    const vulkan_device *device = ((vulkan_list *)object->native)->device;
    const kiln_gpu_object *target = kiln_gpu_checked_part(object, build->structure.bits);
    build_plan plan;
    KILN_TRY(plan_build(device, &target->structure.desc, &plan));
    kiln_result result = encode_plan(object, build, target, &plan);
    kiln_gpu_free(device->host, plan.geometries);
    return result;
}
