/* A SPIR-V module, indexed far enough to check it against a pipeline. Every read is within bounds, whatever the bytes.
 */
#ifndef KILN_RENDER_GPU_SPIRV_MODULE_H
#define KILN_RENDER_GPU_SPIRV_MODULE_H

#include "render/gpu/front.h"

#include <spirv/unified1/spirv.h>

enum {
    HEADER_WORDS = 5,
    MAX_BOUND = 0x3FFFFF
};

typedef struct id_info {
    size_t definition; /* Where its instruction starts, for the few kinds that matter here. */
    uint32_t set, binding, location;
    uint32_t last_member; /* Of a variable: the highest that is reached, or UINT32_MAX if it is loaded whole. */
    bool has_location;    /* Of a struct: whether its members have them. */
    bool buffer_block, used;
} id_info;

typedef struct module {
    kiln_gpu_subject subject;
    const char *stage;
    kiln_gpu_object *pipeline;
    const unsigned char *bytes; /* Perhaps unaligned. */
    size_t word_count;
    id_info *ids;
    uint32_t bound;
    size_t entry_point;
    uint32_t first_interface; /* The entry point's operand that starts its list of variables. */
} module;

static inline uint32_t word_at(const module *code, size_t at) {
    uint32_t word;
    memcpy(&word, code->bytes + at * sizeof word, sizeof word);
    return word;
}

static inline uint32_t opcode_at(const module *code, size_t at) {
    return at ? word_at(code, at) & SpvOpCodeMask : 0;
}

static inline uint32_t length_at(const module *code, size_t at) {
    return word_at(code, at) >> SpvWordCountShift;
}

/* Word `index` of an instruction, and zero past its end. */
static inline uint32_t operand(const module *code, size_t at, uint32_t index) {
    return at && index < length_at(code, at) ? word_at(code, at + index) : 0;
}

/* Id zero is never valid, so it absorbs all that are out of bounds. */
static inline id_info *id_at(const module *code, size_t at, uint32_t index) {
    uint32_t id = operand(code, at, index);
    return &code->ids[id < code->bound ? id : 0];
}

/* The instruction that defines an operand; zero if there is none. */
static inline size_t definition_at(const module *code, size_t at, uint32_t index) {
    return id_at(code, at, index)->definition;
}

/* Checks the framing and capabilities, and marks what the entry point uses. Free `ids` even after a failure. */
kiln_result kiln_gpu_open_spirv(kiln_gpu_object *pipeline, const kiln_gpu_shader *shader, kiln_stage stage,
                                module *out);

#endif
