/* Heaps, buffers and textures. They are shared between queue families, so no barrier has to hand one over. */
#include "render/gpu/backends/vulkan/context.h"

static VkBufferCreateInfo describe_buffer(const vulkan_device *device, const kiln_gpu_buffer_desc *desc) {
    kiln_gpu_states usage = desc->usage;
    bool builds = usage & KILN_GPU_STATE_BUILD_INPUT && device->features & KILN_GPU_FEATURE_RAY_TRACING;
    return (VkBufferCreateInfo){
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = desc->size,
        .usage = (usage & KILN_GPU_STATE_VERTICES ? VK_BUFFER_USAGE_VERTEX_BUFFER_BIT : 0U) |
                 (usage & KILN_GPU_STATE_INDICES ? VK_BUFFER_USAGE_INDEX_BUFFER_BIT : 0U) |
                 (usage & KILN_GPU_STATE_CONSTANTS ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT : 0U) |
                 (usage & KILN_GPU_STATE_INDIRECT ? VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT : 0U) |
                 (usage & KILN_GPU_SHADER_STATES ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT : 0U) |
                 (builds ? VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
                         : 0U) |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = device->family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = device->family_count,
        .pQueueFamilyIndices = device->families,
    };
}

static VkImageCreateInfo describe_image(const vulkan_device *device, const kiln_gpu_texture_desc *desc) {
    kiln_gpu_states usage = desc->usage;
    bool cube = desc->shape == KILN_GPU_SHAPE_CUBE || desc->shape == KILN_GPU_SHAPE_CUBE_ARRAY;
    bool shared = device->family_count > 1 && !desc->graphics_queue_only;
    return (VkImageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = desc->shape == KILN_GPU_SHAPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = vulkan_format(desc->format),
        .extent = {desc->width, desc->height, desc->depth},
        .mipLevels = desc->mips,
        .arrayLayers = desc->layers,
        .samples = (VkSampleCountFlagBits)desc->samples,
        .usage = (usage & KILN_GPU_STATE_SHADER_READ ? VK_IMAGE_USAGE_SAMPLED_BIT : 0U) |
                 (usage & KILN_GPU_STATE_SHADER_WRITE ? VK_IMAGE_USAGE_STORAGE_BIT : 0U) |
                 (usage & KILN_GPU_STATE_COLOR_TARGET ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : 0U) |
                 (usage & KILN_GPU_DEPTH_STATES ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : 0U) |
                 VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .sharingMode = shared ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = device->family_count,
        .pQueueFamilyIndices = device->families,
    };
}

static kiln_result check_image(const vulkan_device *device, const VkImageCreateInfo *info, const char *label) {
    VkImageFormatProperties most;
    VkResult result = device->instance->vk.GetPhysicalDeviceImageFormatProperties(
        device->adapter->handle, info->format, info->imageType, info->tiling, info->usage, info->flags, &most);
    if (result == VK_SUCCESS && most.sampleCounts & info->samples && info->extent.width <= most.maxExtent.width &&
        info->extent.height <= most.maxExtent.height && info->extent.depth <= most.maxExtent.depth &&
        info->mipLevels <= most.maxMipLevels && info->arrayLayers <= most.maxArrayLayers)
        return KILN_OK;
    return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.format",
                         "texture '%s': the device does not have that format with that size, usage and samples",
                         label ? label : "unnamed");
}

/* One of the two is null. Returns whether the driver wants an allocation for this resource alone. */
static bool measure(const vulkan_device *device, const VkBufferCreateInfo *buffer, const VkImageCreateInfo *image,
                    VkMemoryRequirements *out) {
    VkMemoryDedicatedRequirements dedicated = {.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, .pNext = &dedicated};
    if (buffer) {
        VkDeviceBufferMemoryRequirements query = {.sType = VK_STRUCTURE_TYPE_DEVICE_BUFFER_MEMORY_REQUIREMENTS,
                                                  .pCreateInfo = buffer};
        device->vk.GetDeviceBufferMemoryRequirements(device->handle, &query, &needs);
    } else {
        VkDeviceImageMemoryRequirements query = {.sType = VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS,
                                                 .pCreateInfo = image};
        device->vk.GetDeviceImageMemoryRequirements(device->handle, &query, &needs);
    }
    *out = needs.memoryRequirements;
    return dedicated.prefersDedicatedAllocation;
}

kiln_result vulkan_footprint(void *native, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                             kiln_gpu_footprint *out) {
    const vulkan_device *device = native;
    VkMemoryRequirements needs;
    if (buffer) {
        VkBufferCreateInfo info = describe_buffer(device, buffer);
        measure(device, &info, NULL, &needs);
    } else {
        VkImageCreateInfo info = describe_image(device, texture);
        KILN_TRY(check_image(device, &info, texture->label));
        measure(device, NULL, &info, &needs);
    }
    /* In a heap, a buffer may lie next to an image. */
    out->alignment = KILN_MAX(needs.alignment, device->adapter->limits.bufferImageGranularity);
    out->size = kiln_gpu_align(needs.size, out->alignment);
    return KILN_OK;
}

/* The memory types that suit buffers, colour and depth alike, or as many of the three as any type does. */
static uint32_t heap_types(const vulkan_device *device) {
    kiln_gpu_texture_desc probe = {.width = 64, .height = 64, .depth = 1, .layers = 1, .mips = 1, .samples = 1};
    VkBufferCreateInfo buffer =
        describe_buffer(device, &(kiln_gpu_buffer_desc){.size = 256, .usage = KILN_GPU_BUFFER_STATES});
    VkMemoryRequirements needs;
    measure(device, &buffer, NULL, &needs);
    uint32_t types = needs.memoryTypeBits;
    for (int depth = 0; depth < 2; depth++) {
        probe.format = depth ? KILN_GPU_FORMAT_D16 : KILN_GPU_FORMAT_RGBA8;
        probe.usage = KILN_GPU_STATE_SHADER_READ | (depth ? KILN_GPU_STATE_DEPTH_WRITE : KILN_GPU_STATE_COLOR_TARGET);
        VkImageCreateInfo image = describe_image(device, &probe);
        measure(device, NULL, &image, &needs);
        types = types & needs.memoryTypeBits ? types & needs.memoryTypeBits : types;
    }
    return types;
}

kiln_result vulkan_create_heap(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    vulkan_memory_request request = {
        .needs = {object->heap.size, 1, heap_types(native)}, .alone = true, .label = object->label};
    return vulkan_allocate(native, &request, object->native);
}

void vulkan_destroy_heap(void *native, kiln_gpu_object *object) {
    vulkan_release(native, object->native);
}

static kiln_result find_memory(vulkan_device *device, const vulkan_memory_request *request, const kiln_gpu_object *heap,
                               uint64_t offset, vulkan_memory *out) {
    if (!heap)
        return vulkan_allocate(device, request, out);
    const vulkan_memory *whole = heap->native;
    if (!(request->needs.memoryTypeBits >> whole->type & 1))
        return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.heap",
                             "'%s' needs another type of memory than heap '%s' has; create it without a heap",
                             request->label, heap->label);
    *out = (vulkan_memory){.handle = whole->handle, .offset = offset};
    return KILN_OK;
}

static kiln_result make_buffer(vulkan_device *device, const kiln_gpu_buffer_desc *desc, VkBufferUsageFlags usage,
                               const kiln_gpu_object *heap, vulkan_buffer *buffer) {
    VkBufferCreateInfo info = describe_buffer(device, desc);
    info.usage |= usage;
    VULKAN_CREATE(device, Buffer, &info, buffer->handle);
    vulkan_set_name(device, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer->handle, desc->label);
    vulkan_memory_request request = {.memory = desc->memory, .label = desc->label};
    measure(device, &info, NULL, &request.needs);
    /* So that mapped bytes can hold any type. */
    request.needs.alignment = KILN_MAX(request.needs.alignment, (VkDeviceSize)64);
    KILN_TRY(find_memory(device, &request, heap, desc->placement.offset, &buffer->memory));
    VkResult result =
        device->vk.BindBufferMemory(device->handle, buffer->handle, buffer->memory.handle, buffer->memory.offset);
    return vulkan_check(device->host, result, "give a buffer its memory");
}

kiln_result vulkan_make_buffer(vulkan_device *device, const kiln_gpu_buffer_desc *desc, const kiln_gpu_object *heap,
                               vulkan_buffer *buffer) {
    return make_buffer(device, desc, 0, heap, buffer);
}

kiln_result vulkan_make_ray_buffer(vulkan_device *device, const kiln_gpu_buffer_desc *desc, VkBufferUsageFlags usage,
                                   vulkan_buffer *buffer) {
    return make_buffer(device, desc, usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, NULL, buffer);
}

VkDeviceAddress vulkan_address_of(const vulkan_device *device, VkBuffer buffer) {
    return device->vk.GetBufferDeviceAddress(
        device->handle, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer});
}

void vulkan_free_buffer(vulkan_device *device, vulkan_buffer *buffer) {
    vulkan_forget_sets(device, &buffer->sets);
    device->vk.DestroyBuffer(device->handle, buffer->handle, NULL);
    vulkan_release(device, &buffer->memory);
}

kiln_result vulkan_create_buffer(void *native, kiln_gpu_object *object, const void *desc) {
    return vulkan_make_buffer(native, desc, kiln_gpu_part(object, object->buffer.placement.heap.bits), object->native);
}

void vulkan_destroy_buffer(void *native, kiln_gpu_object *object) {
    vulkan_free_buffer(native, object->native);
}

kiln_result vulkan_map(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out) {
    (void)native;
    (void)size;
    *out = ((vulkan_buffer *)buffer->native)->memory.mapped + offset;
    return KILN_OK;
}

kiln_result vulkan_create_texture(void *native, kiln_gpu_object *object, const void *desc) {
    vulkan_device *device = native;
    vulkan_texture *texture = object->native;
    VkImageCreateInfo info = describe_image(device, desc);
    KILN_TRY(check_image(device, &info, object->label));
    if (object->texture.usage & KILN_GPU_TARGET_STATES) {
        texture->target_views = kiln_gpu_allocate(device->host, info.mipLevels * info.arrayLayers, sizeof(VkImageView));
        if (!texture->target_views)
            return KILN_ERROR_MEMORY;
    }
    VULKAN_CREATE(device, Image, &info, texture->handle);
    vulkan_set_name(device, VK_OBJECT_TYPE_IMAGE, (uint64_t)texture->handle, object->label);
    VkMemoryDedicatedAllocateInfo dedicated = {.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                               .image = texture->handle};
    vulkan_memory_request request = {.for_image = true, .label = object->label};
    if (measure(device, NULL, &info, &request.needs))
        request.dedicated = &dedicated;
    kiln_gpu_placement at = object->texture.placement;
    KILN_TRY(find_memory(device, &request, kiln_gpu_part(object, at.heap.bits), at.offset, &texture->memory));
    VkResult result =
        device->vk.BindImageMemory(device->handle, texture->handle, texture->memory.handle, texture->memory.offset);
    return vulkan_check(device->host, result, "give a texture its memory");
}

void vulkan_destroy_texture(void *native, kiln_gpu_object *object) {
    vulkan_device *device = native;
    vulkan_texture *texture = object->native;
    for (uint32_t i = 0; texture->target_views && i < object->texture.mips * object->texture.layers; i++)
        device->vk.DestroyImageView(device->handle, texture->target_views[i], NULL);
    kiln_gpu_free(device->host, texture->target_views);
    device->vk.DestroyImage(device->handle, texture->handle, NULL);
    vulkan_release(device, &texture->memory);
}

kiln_result vulkan_target_view(vulkan_device *device, const kiln_gpu_object *texture, uint32_t mip, uint32_t layer,
                               VkImageView *out) {
    VkImageView *view = &((vulkan_texture *)texture->native)->target_views[layer * texture->texture.mips + mip];
    VkImageSubresourceRange range = vulkan_range(&texture->texture, (kiln_gpu_subresources){mip, 1, layer, 1});
    kiln_mutex_lock(device->lock);
    kiln_result result = *view ? KILN_OK : vulkan_make_view(device, texture, KILN_GPU_SHAPE_2D, range, view);
    *out = *view;
    kiln_mutex_unlock(device->lock);
    return result;
}
