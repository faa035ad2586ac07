/* The arithmetic of formats, texture regions and states, and the defaults that zero stands for. */
#ifndef KILN_RENDER_GPU_CONTRACT_FORMATS_H
#define KILN_RENDER_GPU_CONTRACT_FORMATS_H

#include "core/base.h"

#include <kiln/gpu.h>

enum {
    KILN_GPU_FORMAT_COUNT = KILN_GPU_FORMAT_BC7_SRGB + 1,
    KILN_GPU_QUEUE_COUNT = KILN_GPU_QUEUE_COPY + 1,
    KILN_GPU_STATE_COUNT = 14,
    KILN_GPU_STRUCTURE_STATES = KILN_GPU_STATE_STRUCTURE_READ | KILN_GPU_STATE_STRUCTURE_WRITE,
    KILN_GPU_COPY_STATES = KILN_GPU_STATE_COPY_SOURCE | KILN_GPU_STATE_COPY_DEST,
    KILN_GPU_SHADER_STATES = KILN_GPU_STATE_SHADER_READ | KILN_GPU_STATE_SHADER_WRITE,
    KILN_GPU_DEPTH_STATES = KILN_GPU_STATE_DEPTH_WRITE | KILN_GPU_STATE_DEPTH_READ,
    KILN_GPU_TARGET_STATES = KILN_GPU_STATE_COLOR_TARGET | KILN_GPU_DEPTH_STATES,
    KILN_GPU_WRITE_STATES = KILN_GPU_STATE_SHADER_WRITE | KILN_GPU_STATE_COLOR_TARGET | KILN_GPU_STATE_DEPTH_WRITE |
                            KILN_GPU_STATE_COPY_DEST | KILN_GPU_STATE_STRUCTURE_WRITE,
    KILN_GPU_COMPUTE_STATES = KILN_GPU_COPY_STATES | KILN_GPU_SHADER_STATES | KILN_GPU_STATE_CONSTANTS |
                              KILN_GPU_STATE_INDIRECT | KILN_GPU_STATE_BUILD_INPUT | KILN_GPU_STRUCTURE_STATES,
    KILN_GPU_BUFFER_STATES =
        (KILN_GPU_COMPUTE_STATES & ~KILN_GPU_STRUCTURE_STATES) | KILN_GPU_STATE_VERTICES | KILN_GPU_STATE_INDICES,
    KILN_GPU_TEXTURE_STATES = KILN_GPU_COPY_STATES | KILN_GPU_SHADER_STATES | KILN_GPU_TARGET_STATES,
};

typedef struct kiln_gpu_states_name {
    char text[208];
} kiln_gpu_states_name;

/* "COPY_DEST|SHADER_READ", for messages. */
kiln_gpu_states_name kiln_gpu_name_states(kiln_gpu_states states);
const char *kiln_gpu_queue_name(kiln_gpu_queue queue);

/* How the texels of a region lie in linear memory. A row is a row of blocks. */
typedef struct kiln_gpu_rows {
    uint64_t row_size, pitch;
    uint64_t count; /* In all slices. */
    uint64_t size;  /* From the first byte to the last. */
} kiln_gpu_rows;

/* For a complete region: with no padding, and as a copy command's `row_pitch` means it. */
kiln_gpu_rows kiln_gpu_packed_rows(kiln_gpu_format format, const kiln_gpu_region *region);
kiln_gpu_rows kiln_gpu_pitched_rows(kiln_gpu_format format, const kiln_gpu_region *region, uint32_t row_pitch);

static inline uint32_t kiln_gpu_mip_size(uint32_t size, uint32_t mip) {
    return mip < 32 && size >> mip ? size >> mip : 1;
}

/* These replace the zeros that mean "the rest". */
kiln_gpu_region kiln_gpu_complete_region(const kiln_gpu_texture_desc *texture, kiln_gpu_region region);
kiln_gpu_subresources kiln_gpu_complete_subresources(const kiln_gpu_texture_desc *texture, kiln_gpu_subresources range);

/* `to`, with the size of the complete region `from`. */
static inline kiln_gpu_region kiln_gpu_sized_like(kiln_gpu_region to, const kiln_gpu_region *from) {
    to.width = from->width;
    to.height = from->height;
    to.depth = from->depth;
    return to;
}

/* One channel of a clear value, for an integer format. */
static inline uint32_t kiln_gpu_clear_integer(float value, unsigned bits) {
    uint32_t largest = UINT32_MAX >> (32 - bits);
    return value >= (float)largest ? largest : value > 0 ? (uint32_t)value : 0;
}

/* The SPIR-V binding of a slot, and the state in which its resource is used (none for a sampler). */
uint32_t kiln_gpu_slot_binding(const kiln_gpu_slot *slot);
kiln_gpu_states kiln_gpu_slot_state(kiln_gpu_slot_type type);

#endif
