#include "render/gpu/contract/formats.h"

#include "render/gpu/contract/host.h"

#include <stdio.h>

#define FORMAT(id, bytes, ...) [KILN_GPU_FORMAT_##id] = {.name = #id, .block_bytes = (bytes), .block_side = __VA_ARGS__}

static const kiln_gpu_format_info formats[KILN_GPU_FORMAT_COUNT] = {
    FORMAT(NONE, 0, 1),
    FORMAT(R8, 1, 1),
    FORMAT(RG8, 2, 1),
    FORMAT(RGBA8, 4, 1),
    FORMAT(RGBA8_SRGB, 4, 1, .srgb = true),
    FORMAT(RGBA8_SNORM, 4, 1),
    FORMAT(RGBA8_UINT, 4, 1, .integer = true),
    FORMAT(BGRA8, 4, 1),
    FORMAT(BGRA8_SRGB, 4, 1, .srgb = true),
    FORMAT(RG16, 4, 1),
    FORMAT(RGBA16, 8, 1),
    FORMAT(RGBA16_UINT, 8, 1, .integer = true),
    FORMAT(R16F, 2, 1, .floating = true),
    FORMAT(RG16F, 4, 1, .floating = true),
    FORMAT(RGBA16F, 8, 1, .floating = true),
    FORMAT(R32F, 4, 1, .floating = true),
    FORMAT(RG32F, 8, 1, .floating = true),
    FORMAT(RGB32F, 12, 1, .floating = true),
    FORMAT(RGBA32F, 16, 1, .floating = true),
    FORMAT(R32_UINT, 4, 1, .integer = true),
    FORMAT(RGBA32_UINT, 16, 1, .integer = true),
    FORMAT(RGB10A2, 4, 1),
    FORMAT(RG11B10F, 4, 1, .floating = true),
    FORMAT(D16, 2, 1, .depth = true),
    FORMAT(D32F, 4, 1, .depth = true, .floating = true),
    FORMAT(D32F_S8, 8, 1, .depth = true, .stencil = true, .floating = true),
    FORMAT(BC1, 8, 4),
    FORMAT(BC1_SRGB, 8, 4, .srgb = true),
    FORMAT(BC3, 16, 4),
    FORMAT(BC3_SRGB, 16, 4, .srgb = true),
    FORMAT(BC4, 8, 4),
    FORMAT(BC5, 16, 4),
    FORMAT(BC6H, 16, 4, .floating = true),
    FORMAT(BC7, 16, 4),
    FORMAT(BC7_SRGB, 16, 4, .srgb = true),
};

const kiln_gpu_format_info *kiln_gpu_format_describe(kiln_gpu_format format) {
    return &formats[(unsigned)format < KILN_GPU_FORMAT_COUNT ? format : KILN_GPU_FORMAT_NONE];
}

kiln_gpu_states_name kiln_gpu_name_states(kiln_gpu_states states) {
    static const char *const names[KILN_GPU_STATE_COUNT + 1] = {
        "VERTICES",     "INDICES",      "CONSTANTS",      "INDIRECT",        "SHADER_READ",
        "SHADER_WRITE", "COLOR_TARGET", "DEPTH_WRITE",    "DEPTH_READ",      "COPY_SOURCE",
        "COPY_DEST",    "BUILD_INPUT",  "STRUCTURE_READ", "STRUCTURE_WRITE", "unknown bits",
    };
    kiln_gpu_states_name name = {"UNDEFINED"};
    size_t length = 0;
    for (unsigned i = 0; i <= KILN_GPU_STATE_COUNT; i++)
        if (i < KILN_GPU_STATE_COUNT ? states >> i & 1 : states >> i)
            length += (size_t)snprintf(name.text + length, sizeof name.text - length, length ? "|%s" : "%s", names[i]);
    return name;
}

const char *kiln_gpu_queue_name(kiln_gpu_queue queue) {
    return queue == KILN_GPU_QUEUE_GRAPHICS ? "graphics" : queue == KILN_GPU_QUEUE_COMPUTE ? "compute" : "copy";
}

kiln_gpu_rows kiln_gpu_packed_rows(kiln_gpu_format format, const kiln_gpu_region *region) {
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    uint64_t side = info->block_side;
    uint64_t row_size = (region->width + side - 1) / side * info->block_bytes;
    uint64_t count = (region->height + side - 1) / side * region->depth;
    return (kiln_gpu_rows){row_size, row_size, count, row_size * count};
}

kiln_gpu_rows kiln_gpu_pitched_rows(kiln_gpu_format format, const kiln_gpu_region *region, uint32_t row_pitch) {
    kiln_gpu_rows rows = kiln_gpu_packed_rows(format, region);
    rows.pitch = row_pitch ? row_pitch : kiln_gpu_align(rows.row_size, KILN_GPU_ROW_ALIGNMENT);
    rows.size = rows.pitch * (rows.count - 1) + rows.row_size;
    return rows;
}

static uint32_t or_rest(uint32_t count, uint32_t first, uint32_t total) {
    return count || first >= total ? count : total - first;
}

kiln_gpu_region kiln_gpu_complete_region(const kiln_gpu_texture_desc *texture, kiln_gpu_region region) {
    region.width = or_rest(region.width, region.x, kiln_gpu_mip_size(texture->width, region.mip));
    region.height = or_rest(region.height, region.y, kiln_gpu_mip_size(texture->height, region.mip));
    region.depth = or_rest(region.depth, region.z, kiln_gpu_mip_size(texture->depth, region.mip));
    return region;
}

kiln_gpu_subresources kiln_gpu_complete_subresources(const kiln_gpu_texture_desc *texture,
                                                     kiln_gpu_subresources range) {
    range.mip_count = or_rest(range.mip_count, range.mip, texture->mips);
    range.layer_count = or_rest(range.layer_count, range.layer, texture->layers);
    return range;
}

uint32_t kiln_gpu_slot_binding(const kiln_gpu_slot *slot) {
    switch (kiln_gpu_slot_state(slot->type)) {
    case KILN_GPU_STATE_STRUCTURE_READ:
    case KILN_GPU_STATE_SHADER_READ: return KILN_GPU_SHIFT_T + slot->index;
    case KILN_GPU_STATE_SHADER_WRITE: return KILN_GPU_SHIFT_U + slot->index;
    default: return KILN_GPU_SHIFT_S + slot->index;
    }
}

kiln_gpu_states kiln_gpu_slot_state(kiln_gpu_slot_type type) {
    switch (type) {
    case KILN_GPU_SLOT_TEXTURE:
    case KILN_GPU_SLOT_BUFFER: return KILN_GPU_STATE_SHADER_READ;
    case KILN_GPU_SLOT_RW_TEXTURE:
    case KILN_GPU_SLOT_RW_BUFFER: return KILN_GPU_STATE_SHADER_WRITE;
    case KILN_GPU_SLOT_STRUCTURE: return KILN_GPU_STATE_STRUCTURE_READ;
    case KILN_GPU_SLOT_SAMPLER: break;
    }
    return KILN_GPU_STATE_UNDEFINED;
}
