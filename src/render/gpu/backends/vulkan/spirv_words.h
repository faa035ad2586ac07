/* Writing SPIR-V instructions as words in an initialiser. */
#ifndef KILN_RENDER_GPU_BACKENDS_VULKAN_SPIRV_WORDS_H
#define KILN_RENDER_GPU_BACKENDS_VULKAN_SPIRV_WORDS_H

#include <spirv/unified1/spirv.h>
#include <stdint.h>

enum {
    SPIRV_VERSION_WORD = 1,
    SPIRV_BOUND_WORD = 3,
    SPIRV_HEADER_WORDS = 5,
};

#define SPIRV_FIRST_WORD(opcode, length) ((uint32_t)(length) << SpvWordCountShift | (opcode))
#define SPIRV_OP(name, ...) \
    SPIRV_FIRST_WORD(SpvOp##name, 1 + sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)), __VA_ARGS__

#endif
