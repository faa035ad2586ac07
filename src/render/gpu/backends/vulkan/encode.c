/* Passes, barriers, timestamps and markers. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    IMAGE_BARRIERS_PER_CALL = 64
};

static VkClearValue clear_value(kiln_gpu_format format, const float clear[4]) {
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    VkClearValue value = {.color.float32 = {clear[0], clear[1], clear[2], clear[3]}};
    if (info->depth)
        value.depthStencil = (VkClearDepthStencilValue){clear[0], kiln_gpu_clear_integer(clear[1], 8)};
    unsigned bits = format == KILN_GPU_FORMAT_R32_UINT ? 32 : info->block_bytes * 2;
    for (int i = 0; info->integer && i < 4; i++)
        value.color.uint32[i] = kiln_gpu_clear_integer(clear[i], bits);
    return value;
}

static kiln_result describe_target(const kiln_gpu_object *object, const kiln_gpu_pass_record *pass, uint32_t index,
                                   VkRenderingAttachmentInfo *out) {
    static const VkAttachmentLoadOp loads[] = {VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_LOAD,
                                               VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    static const VkAttachmentStoreOp stores[] = {VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                                 VK_ATTACHMENT_STORE_OP_NONE};
    vulkan_device *device = ((vulkan_list *)object->native)->device;
    const kiln_gpu_target *target = &pass->targets[index];
    const kiln_gpu_object *texture = kiln_gpu_checked_part(object, target->texture.bits);
    *out = (VkRenderingAttachmentInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                       .imageLayout = vulkan_image_layout(kiln_gpu_target_state(pass, index)),
                                       .loadOp = loads[target->load],
                                       .storeOp = stores[target->store],
                                       .clearValue = clear_value(texture->texture.format, target->clear)};
    if (target->resolve.bits) {
        out->resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        out->resolveImageLayout = out->imageLayout;
        KILN_TRY(vulkan_target_view(device, kiln_gpu_checked_part(object, target->resolve.bits), 0, 0,
                                    &out->resolveImageView));
    }
    return vulkan_target_view(device, texture, target->mip, target->layer, &out->imageView);
}

static kiln_result begin_pass(const kiln_gpu_object *object, const kiln_gpu_pass_record *pass) {
    const vulkan_list *list = object->native;
    VkRenderingAttachmentInfo targets[KILN_GPU_MAX_COLOR_TARGETS + 1];
    uint32_t count = pass->color_count + pass->depth_count;
    for (uint32_t i = 0; i < count; i++)
        KILN_TRY(describe_target(object, pass, i, &targets[i]));
    const kiln_gpu_target *last = &pass->targets[count - 1];
    const kiln_gpu_texture_desc *texture = &kiln_gpu_checked_part(object, last->texture.bits)->texture;
    const VkRenderingAttachmentInfo *depth = pass->depth_count ? &targets[count - 1] : NULL;
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {kiln_gpu_mip_size(texture->width, last->mip),
                              kiln_gpu_mip_size(texture->height, last->mip)},
        .layerCount = 1,
        .colorAttachmentCount = pass->color_count,
        .pColorAttachments = targets,
        .pDepthAttachment = depth,
        .pStencilAttachment = kiln_gpu_format_describe(texture->format)->stencil ? depth : NULL,
    };
    list->device->vk.CmdBeginRendering(list->recorder.main, &info);
    return KILN_OK;
}

static void flush_barriers(const vulkan_list *list, VkDependencyInfo *info) {
    list->device->vk.CmdPipelineBarrier2(list->recorder.main, info);
    info->memoryBarrierCount = info->imageMemoryBarrierCount = 0;
}

/* Barriers of one Vulkan call have no order among themselves, so two for the same texels need two calls. */
static bool touches_batch(const VkDependencyInfo *info, const VkImageMemoryBarrier2 *added) {
    const VkImageSubresourceRange *a = &added->subresourceRange;
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageSubresourceRange *b = &info->pImageMemoryBarriers[i].subresourceRange;
        if (info->pImageMemoryBarriers[i].image == added->image && a->baseMipLevel < b->baseMipLevel + b->levelCount &&
            b->baseMipLevel < a->baseMipLevel + a->levelCount &&
            a->baseArrayLayer < b->baseArrayLayer + b->layerCount &&
            b->baseArrayLayer < a->baseArrayLayer + a->layerCount)
            return true;
    }
    return false;
}

static void encode_barriers(const kiln_gpu_object *object, const kiln_gpu_barriers_record *batch) {
    const vulkan_device *device = ((const vulkan_list *)object->native)->device;
    VkMemoryBarrier2 memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2};
    VkImageMemoryBarrier2 images[IMAGE_BARRIERS_PER_CALL];
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .pMemoryBarriers = &memory, .pImageMemoryBarriers = images};
    for (const kiln_gpu_barrier *barrier = batch->barriers; barrier < batch->barriers + batch->count; barrier++) {
        const kiln_gpu_object *resource = kiln_gpu_barrier_resource(object, barrier);
        vulkan_scope before = vulkan_scope_of(device, barrier->before, object->list.queue);
        vulkan_scope after = vulkan_scope_of(device, barrier->after, object->list.queue);
        bool is_texture = resource->kind == KILN_GPU_KIND_TEXTURE;
        /* Drivers treat a buffer's barrier as global anyway. An image's does not cover what aliased it. */
        if (!is_texture || (!barrier->before && resource->texture.placement.heap.bits)) {
            memory.srcStageMask |= before.stages;
            memory.srcAccessMask |= before.access;
            memory.dstStageMask |= is_texture ? VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT : after.stages;
            memory.dstAccessMask |= is_texture ? VK_ACCESS_2_MEMORY_WRITE_BIT : after.access;
            info.memoryBarrierCount = 1;
        }
        if (!is_texture)
            continue;
        VkImageMemoryBarrier2 image = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                       .srcStageMask = before.stages,
                                       .srcAccessMask = before.access,
                                       .dstStageMask = after.stages,
                                       .dstAccessMask = after.access,
                                       .oldLayout = vulkan_image_layout(barrier->before),
                                       .newLayout = vulkan_image_layout(barrier->after),
                                       .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                       .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                       .image = vulkan_image_of(resource),
                                       .subresourceRange = vulkan_range(&resource->texture, barrier->subresources)};
        if (info.imageMemoryBarrierCount == IMAGE_BARRIERS_PER_CALL || touches_batch(&info, &image))
            flush_barriers(object->native, &info);
        images[info.imageMemoryBarrierCount++] = image;
    }
    flush_barriers(object->native, &info);
}

/* A query is reset before each write, and never inside a pass, so that happens in a prologue. */
static kiln_result write_timestamp(const kiln_gpu_object *object, const kiln_gpu_timestamp_record *stamp) {
    vulkan_list *list = object->native;
    VkQueryPool pool = *(VkQueryPool *)kiln_gpu_checked_part(object, stamp->timer.bits)->native;
    if (!list->has_prologue)
        KILN_TRY(vulkan_begin_commands(list->device, list->recorder.prologue));
    list->has_prologue = true;
    list->device->vk.CmdResetQueryPool(list->recorder.prologue, pool, (uint32_t)stamp->index, 1);
    list->device->vk.CmdWriteTimestamp2(list->recorder.main, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool,
                                        (uint32_t)stamp->index);
    return KILN_OK;
}

static void encode_marker(const kiln_gpu_object *object, const kiln_gpu_record *record) {
    const vulkan_list *list = object->native;
    const vulkan_instance *instance = list->device->instance;
    /* Older Vulkan has no labels on a queue that only copies. */
    if (!instance->has_debug_utils || object->list.queue == KILN_GPU_QUEUE_COPY)
        return;
    if (record->type == KILN_GPU_RECORD_END_MARKER) {
        instance->vk.CmdEndDebugUtilsLabelEXT(list->recorder.main);
        return;
    }
    VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                  .pLabelName = ((const kiln_gpu_marker_record *)(const void *)record)->name};
    instance->vk.CmdBeginDebugUtilsLabelEXT(list->recorder.main, &label);
}

kiln_result vulkan_encode(kiln_gpu_object *object, const kiln_gpu_record *record) {
    const vulkan_list *list = object->native;
    const void *command = record;
    switch (record->type) {
    case KILN_GPU_RECORD_BEGIN_PASS: return begin_pass(object, command);
    case KILN_GPU_RECORD_END_PASS: list->device->vk.CmdEndRendering(list->recorder.main); return KILN_OK;
    case KILN_GPU_RECORD_BARRIERS: encode_barriers(object, command); return KILN_OK;
    case KILN_GPU_RECORD_BUILD: return vulkan_encode_build(object, command);
    case KILN_GPU_RECORD_TIMESTAMP: return write_timestamp(object, command);
    case KILN_GPU_RECORD_BEGIN_MARKER:
    case KILN_GPU_RECORD_END_MARKER: encode_marker(object, record); return KILN_OK;
    default: return vulkan_encode_copy(object, command);
    }
}
