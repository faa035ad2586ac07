#include "render/gpu/spirv_module.h"

/* Ray tracing turns addresses on in the driver, and a shader that made one up could reach any memory. */
static kiln_result refuse_addresses(const module *code) {
    return KILN_GPU_REFUSE(&code->subject, KILN_ERROR_UNSUPPORTED, "gpu.feature",
                           "the %s shader uses device addresses; use views", code->stage);
}

static kiln_result check_capability(const module *code, uint32_t capability) {
    kiln_gpu_features needed = 0;
    const char *name = "ray tracing";
    if (capability >= SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad) {
        needed = KILN_GPU_FEATURE_SUBGROUPS;
        name = "subgroups";
    } else if (capability >= SpvCapabilityShaderNonUniform &&
               capability <= SpvCapabilityStorageTexelBufferArrayNonUniformIndexing) {
        needed = KILN_GPU_FEATURE_BINDLESS;
        name = "bindless";
    } else if (capability == SpvCapabilityRayQueryKHR) {
        needed = KILN_GPU_FEATURE_RAY_TRACING;
    } else if (capability == SpvCapabilityRayTracingKHR) {
        needed = KILN_GPU_FEATURE_RAY_PIPELINES;
        name = "ray-tracing pipelines";
    } else if (capability == SpvCapabilityPhysicalStorageBufferAddresses) {
        return refuse_addresses(code);
    }
    if (needed & ~code->pipeline->device->info.features)
        return KILN_GPU_REFUSE(&code->subject, KILN_ERROR_UNSUPPORTED, "gpu.feature",
                               "the %s shader needs %s, which device '%s' does not have", code->stage, name,
                               code->pipeline->device->label);
    return KILN_OK;
}

static void note_instruction(const module *code, size_t at) {
    switch (opcode_at(code, at)) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
    case SpvOpTypeAccelerationStructureKHR:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
    case SpvOpTypeStruct:
    case SpvOpTypePointer: id_at(code, at, 1)->definition = at; break;
    case SpvOpConstant:
    case SpvOpVariable:
    case SpvOpFunction: id_at(code, at, 2)->definition = at; break;
    case SpvOpMemberDecorate: id_at(code, at, 1)->has_location |= operand(code, at, 3) == SpvDecorationLocation; break;
    case SpvOpDecorate: {
        id_info *target = id_at(code, at, 1);
        uint32_t decoration = operand(code, at, 2), value = operand(code, at, 3);
        target->buffer_block |= decoration == SpvDecorationBufferBlock;
        target->has_location |= decoration == SpvDecorationLocation;
        target->location = decoration == SpvDecorationLocation ? value : target->location;
        target->binding = decoration == SpvDecorationBinding ? value : target->binding;
        target->set = decoration == SpvDecorationDescriptorSet ? value : target->set;
        break;
    }
    default: break;
    }
}

static bool is_entry_point(const module *code, size_t at, kiln_stage stage, const char *entry) {
    uint32_t model = stage == KILN_STAGE_VERTEX  ? SpvExecutionModelVertex
                     : stage == KILN_STAGE_PIXEL ? SpvExecutionModelFragment
                     : stage == KILN_STAGE_COMPUTE
                         ? SpvExecutionModelGLCompute
                         : SpvExecutionModelRayGenerationKHR + (uint32_t)stage - KILN_STAGE_RAY_GENERATION;
    size_t size = strlen(entry) + 1;
    return opcode_at(code, at) == SpvOpEntryPoint && operand(code, at, 1) == model &&
           12 + size <= (size_t)length_at(code, at) * 4 && memcmp(code->bytes + (at + 3) * 4, entry, size) == 0;
}

static kiln_result index_module(module *code, kiln_stage stage, const char *entry) {
    size_t last = 0;
    for (size_t at = HEADER_WORDS; at < code->word_count; last = at, at += length_at(code, at)) {
        if (!length_at(code, at) || length_at(code, at) > code->word_count - at)
            return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the %s shader is damaged at word %zu", code->stage,
                                   at);
        if (opcode_at(code, at) == SpvOpCapability)
            KILN_TRY(check_capability(code, operand(code, at, 1)));
        if (opcode_at(code, at) == SpvOpConvertUToAccelerationStructureKHR)
            return refuse_addresses(code);
        if (is_entry_point(code, at, stage, entry))
            code->entry_point = at;
        note_instruction(code, at);
    }
    if (opcode_at(code, last) != SpvOpFunctionEnd)
        return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the %s shader is cut short", code->stage);
    if (!code->entry_point)
        return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the code has no %s entry point named '%s'", code->stage,
                               entry);
    return KILN_OK;
}

static void mark_member(const module *code, size_t at, uint32_t member) {
    id_info *variable = id_at(code, at, 3);
    variable->used = true;
    variable->last_member = KILN_MAX(variable->last_member, member);
}

/* Marks what a function names, which includes the functions that it calls. */
static void mark_uses(const module *code, size_t at) {
    for (; at < code->word_count && opcode_at(code, at) != SpvOpFunctionEnd; at += length_at(code, at)) {
        switch (opcode_at(code, at)) {
        case SpvOpFunctionCall:
            for (uint32_t i = 3; i < length_at(code, at); i++)
                id_at(code, at, i)->used = true;
            break;
        case SpvOpCopyMemory: id_at(code, at, 2)->used = true; break;
        case SpvOpLoad: mark_member(code, at, UINT32_MAX); break;
        case SpvOpAccessChain:
        case SpvOpInBoundsAccessChain: mark_member(code, at, operand(code, definition_at(code, at, 4), 3)); break;
        case SpvOpImageTexelPointer:
        case SpvOpArrayLength:
        case SpvOpCopyObject: id_at(code, at, 3)->used = true; break;
        default: break;
        }
    }
}

static void mark_reachable(const module *code, id_info *entry) {
    entry->used = true;
    for (bool more = true; more;) {
        more = false;
        for (id_info *id = code->ids; id < code->ids + code->bound; id++) {
            if (id->used && opcode_at(code, id->definition) == SpvOpFunction) {
                mark_uses(code, id->definition);
                id->definition = 0;
                more = true;
            }
        }
    }
}

kiln_result kiln_gpu_open_spirv(kiln_gpu_object *pipeline, const kiln_gpu_shader *shader, kiln_stage stage,
                                module *out) {
    *out = (module){.subject = kiln_gpu_about(pipeline),
                    .stage = kiln_stage_name(stage),
                    .pipeline = pipeline,
                    .bytes = shader->code,
                    .word_count = shader->size / 4};
    if (shader->size % 4 || out->word_count < HEADER_WORDS || word_at(out, 0) != SpvMagicNumber || !word_at(out, 3) ||
        word_at(out, 3) > MAX_BOUND)
        return KILN_GPU_REJECT(&out->subject, "gpu.shader", "the %s shader is not SPIR-V", out->stage);
    out->bound = word_at(out, 3);
    out->ids = kiln_gpu_allocate(out->subject.host, out->bound, sizeof *out->ids);
    if (!out->ids)
        return KILN_ERROR_MEMORY;
    KILN_TRY(index_module(out, stage, shader->entry));
    out->first_interface = (uint32_t)(4 + strlen(shader->entry) / 4);
    mark_reachable(out, id_at(out, out->entry_point, 2));
    return KILN_OK;
}
