/* Kiln's formats and states in Vulkan's terms. */
#include "render/gpu/backends/vulkan/context.h"

#define FORMAT(ours, theirs) [KILN_GPU_FORMAT_##ours] = VK_FORMAT_##theirs

VkFormat vulkan_format(kiln_gpu_format format) {
    static const VkFormat formats[KILN_GPU_FORMAT_COUNT] = {
        FORMAT(R8, R8_UNORM),
        FORMAT(RG8, R8G8_UNORM),
        FORMAT(RGBA8, R8G8B8A8_UNORM),
        FORMAT(RGBA8_SRGB, R8G8B8A8_SRGB),
        FORMAT(RGBA8_SNORM, R8G8B8A8_SNORM),
        FORMAT(RGBA8_UINT, R8G8B8A8_UINT),
        FORMAT(BGRA8, B8G8R8A8_UNORM),
        FORMAT(BGRA8_SRGB, B8G8R8A8_SRGB),
        FORMAT(RG16, R16G16_UNORM),
        FORMAT(RGBA16, R16G16B16A16_UNORM),
        FORMAT(RGBA16_UINT, R16G16B16A16_UINT),
        FORMAT(R16F, R16_SFLOAT),
        FORMAT(RG16F, R16G16_SFLOAT),
        FORMAT(RGBA16F, R16G16B16A16_SFLOAT),
        FORMAT(R32F, R32_SFLOAT),
        FORMAT(RG32F, R32G32_SFLOAT),
        FORMAT(RGB32F, R32G32B32_SFLOAT),
        FORMAT(RGBA32F, R32G32B32A32_SFLOAT),
        FORMAT(R32_UINT, R32_UINT),
        FORMAT(RGBA32_UINT, R32G32B32A32_UINT),
        FORMAT(RGB10A2, A2B10G10R10_UNORM_PACK32),
        FORMAT(RG11B10F, B10G11R11_UFLOAT_PACK32),
        FORMAT(D16, D16_UNORM),
        FORMAT(D32F, D32_SFLOAT),
        FORMAT(D32F_S8, D32_SFLOAT_S8_UINT),
        FORMAT(BC1, BC1_RGBA_UNORM_BLOCK),
        FORMAT(BC1_SRGB, BC1_RGBA_SRGB_BLOCK),
        FORMAT(BC3, BC3_UNORM_BLOCK),
        FORMAT(BC3_SRGB, BC3_SRGB_BLOCK),
        FORMAT(BC4, BC4_UNORM_BLOCK),
        FORMAT(BC5, BC5_UNORM_BLOCK),
        FORMAT(BC6H, BC6H_UFLOAT_BLOCK),
        FORMAT(BC7, BC7_UNORM_BLOCK),
        FORMAT(BC7_SRGB, BC7_SRGB_BLOCK),
    };
    return formats[format];
}

VkImageAspectFlags vulkan_aspects(kiln_gpu_format format) {
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    if (!info->depth)
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return VK_IMAGE_ASPECT_DEPTH_BIT | (info->stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

VkImageSubresourceRange vulkan_range(const kiln_gpu_texture_desc *texture, kiln_gpu_subresources range) {
    range = kiln_gpu_complete_subresources(texture, range);
    return (VkImageSubresourceRange){vulkan_aspects(texture->format), range.mip, range.mip_count, range.layer,
                                     range.layer_count};
}

VkImageLayout vulkan_image_layout(kiln_gpu_states states) {
    switch (states) {
    case KILN_GPU_STATE_UNDEFINED: return VK_IMAGE_LAYOUT_UNDEFINED;
    case KILN_GPU_STATE_SHADER_WRITE: return VK_IMAGE_LAYOUT_GENERAL;
    case KILN_GPU_STATE_COLOR_TARGET: return VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    case KILN_GPU_STATE_DEPTH_WRITE: return VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
    case KILN_GPU_STATE_COPY_SOURCE: return VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    case KILN_GPU_STATE_COPY_DEST: return VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    default: return VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL;
    }
}

vulkan_scope vulkan_scope_of(const vulkan_device *device, kiln_gpu_states states, kiln_gpu_queue queue) {
    if (!states)
        return (vulkan_scope){VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, VK_ACCESS_2_MEMORY_WRITE_BIT};
    VkPipelineStageFlags2 shaders = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
    if (queue == KILN_GPU_QUEUE_GRAPHICS)
        shaders |= VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
    if (device->features & KILN_GPU_FEATURE_RAY_PIPELINES)
        shaders |= VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR;
    VkPipelineStageFlags2 builds = device->features & KILN_GPU_FEATURE_RAY_TRACING
                                       ? VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR
                                       : VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
    VkPipelineStageFlags2 tests =
        VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
    /* In the order of the states' bits. */
    const vulkan_scope scopes[KILN_GPU_STATE_COUNT] = {
        {VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT, VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT},
        {VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, VK_ACCESS_2_INDEX_READ_BIT},
        {shaders, VK_ACCESS_2_UNIFORM_READ_BIT},
        {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT},
        {shaders, VK_ACCESS_2_SHADER_READ_BIT},
        {shaders, VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT},
        {VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
         VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT},
        {tests, VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT},
        {tests, VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT},
        {VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_READ_BIT},
        {VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT},
        {builds, VK_ACCESS_2_SHADER_READ_BIT},
        {builds | shaders, VK_ACCESS_2_ACCELERATION_STRUCTURE_READ_BIT_KHR},
        {builds, VK_ACCESS_2_ACCELERATION_STRUCTURE_READ_BIT_KHR | VK_ACCESS_2_ACCELERATION_STRUCTURE_WRITE_BIT_KHR},
    };
    vulkan_scope scope = {0};
    for (int bit = 0; bit < KILN_GPU_STATE_COUNT; bit++) {
        if (states >> bit & 1) {
            scope.stages |= scopes[bit].stages;
            scope.access |= scopes[bit].access;
        }
    }
    return scope;
}

/* After OFF, Kiln's are in Vulkan's order. */
VkCompareOp vulkan_compare(kiln_gpu_compare compare) {
    return compare ? (VkCompareOp)(compare - KILN_GPU_COMPARE_NEVER) : VK_COMPARE_OP_ALWAYS;
}

kiln_gpu_states vulkan_format_usage(void *native, kiln_gpu_format format) {
    const vulkan_device *device = native;
    VkFormatProperties properties;
    device->instance->vk.GetPhysicalDeviceFormatProperties(device->adapter->handle, vulkan_format(format), &properties);
    VkFormatFeatureFlags has = properties.optimalTilingFeatures;
    return (properties.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT ? KILN_GPU_STATE_VERTICES : 0U) |
           (has & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT ? KILN_GPU_STATE_SHADER_READ : 0U) |
           (has & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT ? KILN_GPU_STATE_SHADER_WRITE : 0U) |
           (has & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT ? KILN_GPU_STATE_COLOR_TARGET : 0U) |
           (has & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT ? KILN_GPU_DEPTH_STATES : 0U) |
           (has & VK_FORMAT_FEATURE_TRANSFER_SRC_BIT ? KILN_GPU_STATE_COPY_SOURCE : 0U) |
           (has & VK_FORMAT_FEATURE_TRANSFER_DST_BIT ? KILN_GPU_STATE_COPY_DEST : 0U);
}
