/* Checking updates and copies. The rules are the strictest of D3D12's, Metal's and Vulkan's. */
#include "render/gpu/compile.h"

static kiln_result use_address(kiln_gpu_compiler *compiler, kiln_gpu_address at, uint64_t size, uint64_t alignment,
                               kiln_gpu_states state) {
    kiln_gpu_object *buffer;
    return kiln_gpu_use_buffer(&compiler->subject, compiler->list, at, size, alignment, state, &buffer);
}

/* Completes `region`. */
static kiln_result use_region(kiln_gpu_compiler *compiler, kiln_gpu_region *region, const kiln_gpu_texture_desc **out) {
    kiln_gpu_object *texture;
    KILN_TRY(kiln_gpu_use(&compiler->subject, compiler->list, region->texture.bits, KILN_GPU_KIND_TEXTURE, &texture));
    *out = &texture->texture;
    if (compiler->list->list.queue != KILN_GPU_QUEUE_GRAPHICS &&
        (kiln_gpu_format_describe((*out)->format)->depth || (*out)->samples > 1))
        return KILN_GPU_REJECT(&compiler->subject, "gpu.queue",
                               "texture '%s' has depth or samples, so only the graphics queue copies it",
                               texture->label);
    return kiln_gpu_check_region(&compiler->subject, texture, region);
}

/* For a copy between a texture and linear memory. */
static kiln_result use_texels(kiln_gpu_compiler *compiler, kiln_gpu_region *region, kiln_gpu_format *format) {
    const kiln_gpu_texture_desc *texture;
    KILN_TRY(use_region(compiler, region, &texture));
    if (texture->samples > 1 || kiln_gpu_format_describe(texture->format)->stencil)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.copy",
                               "texture '%s' has stencil or samples, so it only copies to and from textures",
                               texture->label);
    *format = texture->format;
    return KILN_OK;
}

static kiln_result check_texture_update(kiln_gpu_compiler *compiler, kiln_gpu_region region, uint64_t size) {
    kiln_gpu_format format;
    KILN_TRY(use_texels(compiler, &region, &format));
    uint64_t needed = kiln_gpu_packed_rows(format, &region).size;
    if (size != needed)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.range", "it has %llu bytes for a region of %llu",
                               (unsigned long long)size, (unsigned long long)needed);
    return KILN_OK;
}

static kiln_result check_mixed_copy(kiln_gpu_compiler *compiler, kiln_gpu_region region, kiln_gpu_address address,
                                    uint64_t row_pitch, kiln_gpu_states buffer_state) {
    kiln_gpu_format format;
    KILN_TRY(use_texels(compiler, &region, &format));
    kiln_gpu_rows rows = kiln_gpu_pitched_rows(format, &region, (uint32_t)row_pitch);
    if (row_pitch > INT32_MAX / 4 || rows.pitch % KILN_GPU_ROW_ALIGNMENT || rows.pitch < rows.row_size)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.alignment",
                               "a row pitch of %llu is not a multiple of %d that holds a row of %llu bytes",
                               (unsigned long long)row_pitch, KILN_GPU_ROW_ALIGNMENT,
                               (unsigned long long)rows.row_size);
    return use_address(compiler, address, rows.size, KILN_GPU_TEXEL_ALIGNMENT, buffer_state);
}

static kiln_result check_buffer_copy(kiln_gpu_compiler *compiler, kiln_gpu_address to, kiln_gpu_address from,
                                     uint64_t size) {
    KILN_TRY(use_address(compiler, from, size, 1, KILN_GPU_STATE_COPY_SOURCE));
    KILN_TRY(use_address(compiler, to, size, 1, KILN_GPU_STATE_COPY_DEST));
    if (to.buffer.bits == from.buffer.bits && to.offset < from.offset + size && from.offset < to.offset + size)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.copy", "its source and destination overlap");
    return KILN_OK;
}

static kiln_result check_texture_copy(kiln_gpu_compiler *compiler, kiln_gpu_region to, kiln_gpu_region from) {
    const kiln_gpu_texture_desc *source, *dest;
    KILN_TRY(use_region(compiler, &from, &source));
    to = kiln_gpu_sized_like(to, &from);
    KILN_TRY(use_region(compiler, &to, &dest));
    if (source->format != dest->format || source->samples != dest->samples ||
        (source->shape == KILN_GPU_SHAPE_3D) != (dest->shape == KILN_GPU_SHAPE_3D))
        return KILN_GPU_REJECT(&compiler->subject, "gpu.copy", "'%s' and '%s' differ in format, samples or dimensions",
                               source->label, dest->label);
    if (source == dest && from.mip == to.mip && from.layer == to.layer)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.copy", "one mip and layer of '%s' cannot be in two states",
                               source->label);
    return KILN_OK;
}

kiln_result kiln_gpu_check_copy(kiln_gpu_compiler *compiler, const kiln_gpu_copy_record *copy) {
    const kiln_gpu_place *to = &copy->to, *from = &copy->from;
    switch (copy->record.type) {
    case KILN_GPU_RECORD_UPDATE_BUFFER:
        return use_address(compiler, to->address, copy->size, 1, KILN_GPU_STATE_COPY_DEST);
    case KILN_GPU_RECORD_UPDATE_TEXTURE: return check_texture_update(compiler, to->region, copy->size);
    case KILN_GPU_RECORD_COPY_BUFFER: return check_buffer_copy(compiler, to->address, from->address, copy->size);
    case KILN_GPU_RECORD_COPY_TEXTURE: return check_texture_copy(compiler, to->region, from->region);
    case KILN_GPU_RECORD_BUFFER_TO_TEXTURE:
        return check_mixed_copy(compiler, to->region, from->address, copy->row_pitch, KILN_GPU_STATE_COPY_SOURCE);
    default: return check_mixed_copy(compiler, from->region, to->address, copy->row_pitch, KILN_GPU_STATE_COPY_DEST);
    }
}
