/* A SPIR-V module, indexed far enough to check it against a pipeline. Every read is within bounds, whatever the bytes.
 */
#ifndef KILN_RENDER_GPU_SPIRV_MODULE_H
#define KILN_RENDER_GPU_SPIRV_MODULE_H

#include "render/gpu/front.h"

/* From the SPIR-V specification. */
enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    MAX_BOUND = 0x3FFFFF,

    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CAPABILITY = 17,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_RUNTIME_ARRAY = 29,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_FUNCTION = 54,
    OP_FUNCTION_END = 56,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_IMAGE_TEXEL_POINTER = 60,
    OP_LOAD = 61,
    OP_COPY_MEMORY = 63,
    OP_ACCESS_CHAIN = 65,
    OP_IN_BOUNDS_ACCESS_CHAIN = 66,
    OP_ARRAY_LENGTH = 68,
    OP_DECORATE = 71,
    OP_MEMBER_DECORATE = 72,
    OP_COPY_OBJECT = 83,
    OP_EXECUTION_MODE_ID = 331,
    OP_TRACE_RAY = 4445,
    OP_CONVERT_TO_STRUCTURE = 4447,
    OP_TYPE_ACCELERATION_STRUCTURE = 5341,

    DECORATION_BUFFER_BLOCK = 3,
    DECORATION_BUILT_IN = 11,
    DECORATION_LOCATION = 30,
    DECORATION_BINDING = 33,
    DECORATION_DESCRIPTOR_SET = 34,
    DECORATION_OFFSET = 35,

    STORAGE_UNIFORM_CONSTANT = 0,
    STORAGE_INPUT = 1,
    STORAGE_UNIFORM = 2,
    STORAGE_OUTPUT = 3,
    STORAGE_PUSH_CONSTANT = 9,
    STORAGE_STORAGE_BUFFER = 12,
    STORAGE_SHADER_RECORD = 5343,

    MODEL_VERTEX = 0,
    MODEL_FRAGMENT = 4,
    MODEL_COMPUTE = 5,
    MODEL_RAY_GENERATION = 5313, /* The other ray stages follow, in the order of kiln_stage. */

    BUILT_IN_POINT_SIZE = 1,

    MODE_LOCAL_SIZE = 17,
    MODE_LOCAL_SIZE_ID = 38,

    DIM_2D = 1,
    DIM_3D = 2,
    DIM_CUBE = 3,

    CAPABILITY_GROUP_NON_UNIFORM = 61,
    CAPABILITY_GROUP_NON_UNIFORM_QUAD = 68,
    CAPABILITY_RAY_QUERY = 4472,
    CAPABILITY_RAY_TRACING = 4479,
    CAPABILITY_SHADER_NON_UNIFORM = 5301,
    CAPABILITY_LAST_NON_UNIFORM_INDEXING = 5312,
    CAPABILITY_BUFFER_ADDRESSES = 5347,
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
    return at ? word_at(code, at) & 0xFFFF : 0;
}

static inline uint32_t length_at(const module *code, size_t at) {
    return word_at(code, at) >> 16;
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
