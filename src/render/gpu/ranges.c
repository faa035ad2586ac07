/* Checks of ranges within buffers and textures, and of the states that they are used in. */
#include "render/gpu/front.h"

typedef unsigned long long ull;

kiln_result kiln_gpu_check_range(const kiln_gpu_subject *subject, const kiln_gpu_object *buffer, uint64_t offset,
                                 uint64_t size, uint64_t alignment) {
    if (offset & (alignment - 1))
        return KILN_GPU_REJECT(subject, "gpu.alignment", "offset %llu in buffer '%s' is not a multiple of %llu",
                               (ull)offset, buffer->label, (ull)alignment);
    if (!size || !kiln_gpu_fits(offset, size, buffer->buffer.size))
        return KILN_GPU_REJECT(subject, "gpu.range", "%llu bytes at offset %llu are no part of buffer '%s', of %llu",
                               (ull)size, (ull)offset, buffer->label, (ull)buffer->buffer.size);
    return KILN_OK;
}

kiln_result kiln_gpu_use_buffer(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_address at,
                                uint64_t size, uint64_t alignment, kiln_gpu_states states, kiln_gpu_object **out) {
    KILN_TRY(kiln_gpu_use(subject, owner, at.buffer.bits, KILN_GPU_KIND_BUFFER, out));
    if (states & ~(*out)->buffer.usage)
        return kiln_gpu_refuse_usage(subject, *out, states);
    return kiln_gpu_check_range(subject, *out, at.offset, size, alignment);
}

bool kiln_gpu_is_texture_state(kiln_gpu_states states) {
    return !(states & (states - 1)) || states == (KILN_GPU_STATE_DEPTH_READ | KILN_GPU_STATE_SHADER_READ);
}

static kiln_result check_subresources(const kiln_gpu_subject *subject, const kiln_gpu_object *texture,
                                      kiln_gpu_subresources range) {
    const kiln_gpu_texture_desc *desc = &texture->texture;
    range = kiln_gpu_complete_subresources(desc, range);
    if (range.mip_count && range.layer_count && kiln_gpu_fits(range.mip, range.mip_count, desc->mips) &&
        kiln_gpu_fits(range.layer, range.layer_count, desc->layers))
        return KILN_OK;
    return KILN_GPU_REJECT(subject, "gpu.range", "mips %u+%u, layers %u+%u are outside texture '%s', with %u and %u",
                           (unsigned)range.mip, (unsigned)range.mip_count, (unsigned)range.layer,
                           (unsigned)range.layer_count, texture->label, (unsigned)desc->mips, (unsigned)desc->layers);
}

kiln_result kiln_gpu_use_texture(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_texture texture,
                                 kiln_gpu_subresources range, kiln_gpu_states states, kiln_gpu_object **out) {
    KILN_TRY(kiln_gpu_use(subject, owner, texture.bits, KILN_GPU_KIND_TEXTURE, out));
    if (states & ~(*out)->texture.usage)
        return kiln_gpu_refuse_usage(subject, *out, states);
    return check_subresources(subject, *out, range);
}

kiln_result kiln_gpu_check_region(const kiln_gpu_subject *subject, const kiln_gpu_object *texture,
                                  kiln_gpu_region *region) {
    const kiln_gpu_texture_desc *desc = &texture->texture;
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(desc->format);
    KILN_TRY(check_subresources(subject, texture, (kiln_gpu_subresources){region->mip, 1, region->layer, 1}));
    *region = kiln_gpu_complete_region(desc, *region);
    const uint32_t start[3] = {region->x, region->y, region->z};
    const uint32_t size[3] = {region->width, region->height, region->depth};
    const uint32_t whole[3] = {desc->width, desc->height, desc->depth};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t edge = kiln_gpu_mip_size(whole[axis], region->mip), block = axis < 2 ? format->block_side : 1;
        if (!size[axis] || !kiln_gpu_fits(start[axis], size[axis], edge))
            return KILN_GPU_REJECT(subject, "gpu.range", "%c from %u for %u is outside mip %u of texture '%s', of %u",
                                   "xyz"[axis], (unsigned)start[axis], (unsigned)size[axis], (unsigned)region -> mip,
                                   texture -> label, (unsigned)edge);
        if (start[axis] % block || (size[axis] % block && start[axis] + size[axis] != edge))
            return KILN_GPU_REJECT(subject, "gpu.alignment", "the region cuts through the blocks of texture '%s'",
                                   texture->label);
        if ((format->depth || desc->samples > 1) && size[axis] != edge)
            return KILN_GPU_REJECT(subject, "gpu.range", "texture '%s' has depth or samples, so only whole mips copy",
                                   texture->label);
    }
    return KILN_OK;
}
