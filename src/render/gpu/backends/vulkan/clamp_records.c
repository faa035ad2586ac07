/* Drivers do not bound the miss and callable records that a shader asks for. This rewrites a module to lower each index
 * to the table's last, which comes in push constants: users' shaders may have none of their own. */
#include "render/gpu/backends/vulkan/context.h"
#include "render/gpu/backends/vulkan/spirv_words.h"

#include <stddef.h>

enum {
    MOST_WORDS = 0xFFFF, /* Of an instruction. */
    SPIRV_1_4 = 0x10400,
    MISS_OPERAND = 6,
    CALLABLE_OPERAND = 1,
    CAPABILITY_REORDER_NV = 5383,
    CAPABILITY_REORDER_EXT = 5388,
};

typedef struct rewriter {
    const kiln_gpu_host *host;
    kiln_gpu_vector *out;
    bool is_short_of_memory, is_decorated, is_declared;
    uint32_t next_id, uint_type, bool_type, block_type, pointer_type, variable;
} rewriter;

static void put_words(rewriter *r, const uint32_t *words, size_t count) {
    r->is_short_of_memory |= kiln_gpu_vector_add(r->host, r->out, words, count * sizeof *words) != KILN_OK;
}

#define PUT(r, ...) put_words((r), (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static bool comes_before_types(uint32_t opcode) {
    switch (opcode) {
    case SpvOpNop:
    case SpvOpCapability:
    case SpvOpExtension:
    case SpvOpExtInstImport:
    case SpvOpMemoryModel:
    case SpvOpEntryPoint:
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpModuleProcessed:
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate: return true;
    default: return false;
    }
}

/* These have other instructions that take records. */
static bool is_unbounded_capability(uint32_t capability) {
    return capability == SpvCapabilityRayTracingNV || capability == SpvCapabilityRayTracingMotionBlurNV ||
           capability == CAPABILITY_REORDER_NV || capability == CAPABILITY_REORDER_EXT;
}

static void decorate(rewriter *r) {
    r->is_decorated = true;
    PUT(r, SPIRV_OP(Decorate, r->block_type, SpvDecorationBlock),
        SPIRV_OP(MemberDecorate, r->block_type, 0, SpvDecorationOffset, offsetof(vulkan_table_bounds, last_miss)),
        SPIRV_OP(MemberDecorate, r->block_type, 1, SpvDecorationOffset, offsetof(vulkan_table_bounds, last_callable)));
}

static void declare(rewriter *r) {
    r->is_declared = true;
    if (!r->uint_type) {
        r->uint_type = r->next_id++;
        PUT(r, SPIRV_OP(TypeInt, r->uint_type, 32, 0));
    }
    if (!r->bool_type) {
        r->bool_type = r->next_id++;
        PUT(r, SPIRV_OP(TypeBool, r->bool_type));
    }
    PUT(r, SPIRV_OP(TypeStruct, r->block_type, r->uint_type, r->uint_type),
        SPIRV_OP(TypePointer, r->pointer_type, SpvStorageClassPushConstant, r->block_type),
        SPIRV_OP(Variable, r->pointer_type, r->variable, SpvStorageClassPushConstant));
}

static void put_clamped(rewriter *r, const uint32_t *instruction, uint32_t length, uint32_t operand, uint32_t member) {
    uint32_t bounds = r->next_id++, last = r->next_id++, index = r->next_id++, fits = r->next_id++,
             clamped = r->next_id++;
    /* The `or` makes an unsigned index of either kind. */
    PUT(r, SPIRV_OP(Load, r->block_type, bounds, r->variable),
        SPIRV_OP(CompositeExtract, r->uint_type, last, bounds, member),
        SPIRV_OP(BitwiseOr, r->uint_type, index, instruction[operand], instruction[operand]),
        SPIRV_OP(ULessThan, r->bool_type, fits, index, last),
        SPIRV_OP(Select, r->uint_type, clamped, fits, index, last));
    put_words(r, instruction, operand);
    put_words(r, &clamped, 1);
    put_words(r, instruction + operand + 1, length - operand - 1);
}

static void rewrite(rewriter *r, const uint32_t *instruction, uint32_t opcode, uint32_t length, uint32_t version) {
    if (!r->is_decorated && !comes_before_types(opcode))
        decorate(r);
    if (!r->is_declared && opcode == SpvOpFunction)
        declare(r);
    if (opcode == SpvOpTypeInt && instruction[2] == 32 && !instruction[3])
        r->uint_type = instruction[1];
    if (opcode == SpvOpTypeBool)
        r->bool_type = instruction[1];
    if (opcode == SpvOpTraceRayKHR) {
        put_clamped(r, instruction, length, MISS_OPERAND, 0);
    } else if (opcode == SpvOpExecuteCallableKHR) {
        put_clamped(r, instruction, length, CALLABLE_OPERAND, 1);
    } else if (opcode == SpvOpEntryPoint && version >= SPIRV_1_4) {
        PUT(r, SPIRV_FIRST_WORD(opcode, length + 1));
        put_words(r, instruction + 1, length - 1);
        put_words(r, &r->variable, 1);
    } else {
        put_words(r, instruction, length);
    }
}

kiln_result vulkan_clamp_records(const kiln_gpu_host *host, const uint32_t *words, size_t count, kiln_gpu_vector *out) {
    uint32_t bound = words[SPIRV_BOUND_WORD];
    rewriter r = {
        host, out, .block_type = bound, .pointer_type = bound + 1, .variable = bound + 2, .next_id = bound + 3};
    put_words(&r, words, SPIRV_HEADER_WORDS);
    for (size_t at = SPIRV_HEADER_WORDS; at < count;) {
        uint32_t opcode = words[at] & SpvOpCodeMask, length = words[at] >> SpvWordCountShift;
        if ((opcode == SpvOpCapability && is_unbounded_capability(words[at + 1])) ||
            (opcode == SpvOpEntryPoint && length == MOST_WORDS))
            return KILN_GPU_FAIL(host, KILN_ERROR_UNSUPPORTED, "gpu.proxy.spirv",
                                 "the server cannot bound the records that a ray shader takes; use only "
                                 "SPV_KHR_ray_tracing");
        rewrite(&r, words + at, opcode, length, words[SPIRV_VERSION_WORD]);
        at += length;
    }
    if (r.is_short_of_memory)
        return KILN_ERROR_MEMORY;
    KILN_GPU_ITEMS(uint32_t, *out)[SPIRV_BOUND_WORD] = r.next_id;
    return KILN_OK;
}
