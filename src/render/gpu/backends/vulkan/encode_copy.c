/* Updates and copies. The data of an update lies in staging buffers that the list owns, so it can run again. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    STAGING_SIZE = 64 << 10,
    STAGING_ALIGNMENT = 16, /* The largest texel block. */
};

static kiln_result stage(vulkan_list *list, const kiln_gpu_copy_record *record, VkBuffer *buffer, uint64_t *offset) {
    *offset = kiln_gpu_align(list->staging_used, STAGING_ALIGNMENT);
    if (!kiln_gpu_fits(*offset, record->size, list->staging_size)) {
        vulkan_buffer *added = kiln_gpu_vector_extend(list->device->host, &list->staging, sizeof *added);
        if (!added)
            return KILN_ERROR_MEMORY;
        *added = (vulkan_buffer){0};
        *offset = 0;
        list->staging_size = KILN_MAX(record->size, (uint64_t)STAGING_SIZE);
        kiln_gpu_buffer_desc desc = {.label = "update", .size = list->staging_size, .memory = KILN_GPU_MEMORY_UPLOAD};
        KILN_TRY(vulkan_make_buffer(list->device, &desc, NULL, added));
    }
    const vulkan_buffer *last =
        &KILN_GPU_ITEMS(vulkan_buffer, list->staging)[KILN_GPU_LENGTH(vulkan_buffer, list->staging) - 1];
    memcpy(last->memory.mapped + *offset, record->data, (size_t)record->size);
    list->staging_used = *offset + record->size;
    *buffer = last->handle;
    return KILN_OK;
}

/* The texture's part of a copy. */
static VkBufferImageCopy describe_texels(const kiln_gpu_copy_end *end) {
    const kiln_gpu_region *region = &end->region;
    return (VkBufferImageCopy){
        .imageSubresource = {vulkan_aspects(end->object->texture.format), region->mip, region->layer, 1},
        .imageOffset = {(int32_t)region->x, (int32_t)region->y, (int32_t)region->z},
        .imageExtent = {region->width, region->height, region->depth},
    };
}

static VkBufferImageCopy describe_mixed(const kiln_gpu_copy_end *texture, const kiln_gpu_copy_end *buffer) {
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(texture->object->texture.format);
    VkBufferImageCopy copy = describe_texels(texture);
    copy.bufferOffset = buffer->offset;
    copy.bufferRowLength = (uint32_t)(buffer->rows.pitch / format->block_bytes * format->block_side);
    return copy;
}

kiln_result vulkan_encode_copy(kiln_gpu_object *object, const kiln_gpu_copy_record *record) {
    const VkImageLayout source = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, dest = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    vulkan_list *list = object->native;
    const vulkan_device_functions *vk = &list->device->vk;
    VkCommandBuffer commands = list->recorder.main;
    kiln_gpu_copy copy = kiln_gpu_resolve_copy(object, record);
    bool to_texture = copy.to.object->kind == KILN_GPU_KIND_TEXTURE;
    if (copy.from.object && copy.from.object->kind == KILN_GPU_KIND_TEXTURE) {
        VkImage image = vulkan_image_of(copy.from.object);
        if (to_texture) {
            VkBufferImageCopy from = describe_texels(&copy.from), to = describe_texels(&copy.to);
            VkImageCopy region = {from.imageSubresource, from.imageOffset, to.imageSubresource, to.imageOffset,
                                  from.imageExtent};
            vk->CmdCopyImage(commands, image, source, vulkan_image_of(copy.to.object), dest, 1, &region);
        } else {
            VkBufferImageCopy region = describe_mixed(&copy.from, &copy.to);
            vk->CmdCopyImageToBuffer(commands, image, source, vulkan_buffer_of(copy.to.object), 1, &region);
        }
        return KILN_OK;
    }
    VkBuffer buffer;
    if (copy.from.object)
        buffer = vulkan_buffer_of(copy.from.object);
    else
        KILN_TRY(stage(list, record, &buffer, &copy.from.offset));
    if (to_texture) {
        VkBufferImageCopy region = describe_mixed(&copy.to, &copy.from);
        vk->CmdCopyBufferToImage(commands, buffer, vulkan_image_of(copy.to.object), dest, 1, &region);
    } else {
        VkBufferCopy region = {copy.from.offset, copy.to.offset, record->size};
        vk->CmdCopyBuffer(commands, buffer, vulkan_buffer_of(copy.to.object), 1, &region);
    }
    return KILN_OK;
}
