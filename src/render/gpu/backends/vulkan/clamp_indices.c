/* Drivers do not bound the indices that a structure is built from, and those may have been written on the GPU. So a
 * compute shader bounds a copy of them. */
#include "render/gpu/backends/vulkan/context.h"
#include "render/gpu/backends/vulkan/spirv_words.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <stddef.h>

enum {
    GROUP_SIZE = VULKAN_CLAMP_GROUP_BYTES / sizeof(uint32_t),
    MOST_GROUPS = 65535, /* What every device allows. */
    SPIRV_1_5 = 0x10500,
    NAME_MAIN = 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24,
};

/* A word holds one index in the bits of `low_mask`, and if they are short, another in the rest. */
typedef struct clamp_constants {
    VkDeviceAddress words;
    uint32_t low_mask, low_most, high_most;
} clamp_constants;

/* clang-format off */
enum {
    ID_GLSL = 1, ID_MAIN, ID_VOID, ID_FUNCTION, ID_UINT, ID_UINT3, ID_ZERO, ID_ARRAY, ID_WORDS, ID_WORDS_POINTER,
    ID_WORD_POINTER, ID_CONSTANTS, ID_CONSTANTS_POINTER, ID_CONSTANTS_VARIABLE, ID_THREAD_POINTER, ID_THREAD_VARIABLE,
    ID_LABEL, ID_THREAD, ID_X, ID_GIVEN, ID_ADDRESS, ID_MASK, ID_LOW_MOST, ID_HIGH_MOST, ID_AT, ID_WORD, ID_LOW, ID_HIGH,
    ID_LOW_CLAMPED, ID_HIGH_CLAMPED, ID_CLAMPED, ID_BOUND
};

/* low = words[x] & low_mask; words[x] = min(low, low_most) | min(words[x] ^ low, high_most);
 * It is written out, so that the back end needs no shader compiler to be built. */
static const uint32_t shader[] = {
    SpvMagicNumber, SPIRV_1_5, 0, ID_BOUND, 0,
    SPIRV_OP(Capability, SpvCapabilityShader),
    SPIRV_OP(Capability, SpvCapabilityPhysicalStorageBufferAddresses),
    SPIRV_OP(ExtInstImport, ID_GLSL, 'G' | 'L' << 8 | 'S' << 16 | 'L' << 24, '.' | 's' << 8 | 't' << 16 | 'd' << 24,
             '.' | '4' << 8 | '5' << 16 | '0' << 24, 0),
    SPIRV_OP(MemoryModel, SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelGLSL450),
    SPIRV_OP(EntryPoint, SpvExecutionModelGLCompute, ID_MAIN, NAME_MAIN, 0, ID_CONSTANTS_VARIABLE, ID_THREAD_VARIABLE),
    SPIRV_OP(ExecutionMode, ID_MAIN, SpvExecutionModeLocalSize, GROUP_SIZE, 1, 1),
    SPIRV_OP(Decorate, ID_THREAD_VARIABLE, SpvDecorationBuiltIn, SpvBuiltInGlobalInvocationId),
    SPIRV_OP(Decorate, ID_ARRAY, SpvDecorationArrayStride, sizeof(uint32_t)),
    SPIRV_OP(Decorate, ID_WORDS, SpvDecorationBlock),
    SPIRV_OP(MemberDecorate, ID_WORDS, 0, SpvDecorationOffset, 0),
    SPIRV_OP(Decorate, ID_CONSTANTS, SpvDecorationBlock),
    SPIRV_OP(MemberDecorate, ID_CONSTANTS, 0, SpvDecorationOffset, offsetof(clamp_constants, words)),
    SPIRV_OP(MemberDecorate, ID_CONSTANTS, 1, SpvDecorationOffset, offsetof(clamp_constants, low_mask)),
    SPIRV_OP(MemberDecorate, ID_CONSTANTS, 2, SpvDecorationOffset, offsetof(clamp_constants, low_most)),
    SPIRV_OP(MemberDecorate, ID_CONSTANTS, 3, SpvDecorationOffset, offsetof(clamp_constants, high_most)),
    SPIRV_OP(TypeVoid, ID_VOID),
    SPIRV_OP(TypeFunction, ID_FUNCTION, ID_VOID),
    SPIRV_OP(TypeInt, ID_UINT, 32, 0),
    SPIRV_OP(TypeVector, ID_UINT3, ID_UINT, 3),
    SPIRV_OP(Constant, ID_UINT, ID_ZERO, 0),
    SPIRV_OP(TypeRuntimeArray, ID_ARRAY, ID_UINT),
    SPIRV_OP(TypeStruct, ID_WORDS, ID_ARRAY),
    SPIRV_OP(TypePointer, ID_WORDS_POINTER, SpvStorageClassPhysicalStorageBuffer, ID_WORDS),
    SPIRV_OP(TypePointer, ID_WORD_POINTER, SpvStorageClassPhysicalStorageBuffer, ID_UINT),
    SPIRV_OP(TypeStruct, ID_CONSTANTS, ID_WORDS_POINTER, ID_UINT, ID_UINT, ID_UINT),
    SPIRV_OP(TypePointer, ID_CONSTANTS_POINTER, SpvStorageClassPushConstant, ID_CONSTANTS),
    SPIRV_OP(Variable, ID_CONSTANTS_POINTER, ID_CONSTANTS_VARIABLE, SpvStorageClassPushConstant),
    SPIRV_OP(TypePointer, ID_THREAD_POINTER, SpvStorageClassInput, ID_UINT3),
    SPIRV_OP(Variable, ID_THREAD_POINTER, ID_THREAD_VARIABLE, SpvStorageClassInput),
    SPIRV_OP(Function, ID_VOID, ID_MAIN, SpvFunctionControlMaskNone, ID_FUNCTION),
    SPIRV_OP(Label, ID_LABEL),
    SPIRV_OP(Load, ID_UINT3, ID_THREAD, ID_THREAD_VARIABLE),
    SPIRV_OP(CompositeExtract, ID_UINT, ID_X, ID_THREAD, 0),
    SPIRV_OP(Load, ID_CONSTANTS, ID_GIVEN, ID_CONSTANTS_VARIABLE),
    SPIRV_OP(CompositeExtract, ID_WORDS_POINTER, ID_ADDRESS, ID_GIVEN, 0),
    SPIRV_OP(CompositeExtract, ID_UINT, ID_MASK, ID_GIVEN, 1),
    SPIRV_OP(CompositeExtract, ID_UINT, ID_LOW_MOST, ID_GIVEN, 2),
    SPIRV_OP(CompositeExtract, ID_UINT, ID_HIGH_MOST, ID_GIVEN, 3),
    SPIRV_OP(AccessChain, ID_WORD_POINTER, ID_AT, ID_ADDRESS, ID_ZERO, ID_X),
    SPIRV_OP(Load, ID_UINT, ID_WORD, ID_AT, SpvMemoryAccessAlignedMask, sizeof(uint32_t)),
    SPIRV_OP(BitwiseAnd, ID_UINT, ID_LOW, ID_WORD, ID_MASK),
    SPIRV_OP(BitwiseXor, ID_UINT, ID_HIGH, ID_WORD, ID_LOW),
    SPIRV_OP(ExtInst, ID_UINT, ID_LOW_CLAMPED, ID_GLSL, GLSLstd450UMin, ID_LOW, ID_LOW_MOST),
    SPIRV_OP(ExtInst, ID_UINT, ID_HIGH_CLAMPED, ID_GLSL, GLSLstd450UMin, ID_HIGH, ID_HIGH_MOST),
    SPIRV_OP(BitwiseOr, ID_UINT, ID_CLAMPED, ID_LOW_CLAMPED, ID_HIGH_CLAMPED),
    SPIRV_OP(Store, ID_AT, ID_CLAMPED, SpvMemoryAccessAlignedMask, sizeof(uint32_t)),
    SPIRV_FIRST_WORD(SpvOpReturn, 1),
    SPIRV_FIRST_WORD(SpvOpFunctionEnd, 1),
};
/* clang-format on */

static kiln_result create_pipeline(vulkan_device *device) {
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(clamp_constants)};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    if (!device->clamp_layout)
        VULKAN_CREATE(device, PipelineLayout, &layout, device->clamp_layout);
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"},
                                        .layout = device->clamp_layout};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof shader, shader};
    VULKAN_CREATE(device, ShaderModule, &code, info.stage.module);
    VkResult result =
        device->vk.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &device->clamp_pipeline);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return vulkan_check(device->host, result, "create a pipeline");
}

kiln_result vulkan_clamp_indices(vulkan_list *list, const kiln_gpu_geometry *geometry, VkDeviceAddress address) {
    vulkan_device *device = list->device;
    kiln_mutex_lock(device->lock);
    kiln_result result = device->clamp_pipeline ? KILN_OK : create_pipeline(device);
    kiln_mutex_unlock(device->lock);
    KILN_TRY(result);
    uint32_t last = geometry->vertex_count - 1, last_short = KILN_MIN(last, (uint32_t)UINT16_MAX);
    clamp_constants constants = {address, UINT32_MAX, last, 0};
    if (geometry->index_size == sizeof(uint16_t))
        constants = (clamp_constants){address, UINT16_MAX, last_short, last_short << 16};
    VkCommandBuffer commands = list->recorder.main;
    device->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, device->clamp_pipeline);
    uint64_t left = (kiln_gpu_indices_span(geometry) + VULKAN_CLAMP_GROUP_BYTES - 1) / VULKAN_CLAMP_GROUP_BYTES;
    while (left) {
        uint32_t groups = (uint32_t)KILN_MIN(left, (uint64_t)MOST_GROUPS);
        device->vk.CmdPushConstants(commands, device->clamp_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof constants,
                                    &constants);
        device->vk.CmdDispatch(commands, groups, 1, 1);
        constants.words += (uint64_t)groups * VULKAN_CLAMP_GROUP_BYTES;
        left -= groups;
    }
    return KILN_OK;
}
