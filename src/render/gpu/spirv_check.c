/* Checks that a pipeline's SPIR-V modules agree with its descriptor and with each other, because drivers crash or give
 * wrong results when they do not. Binding still goes by the layouts alone. */
#include "render/gpu/spirv_module.h"

enum {
    MAX_NESTING = 8, /* Ends the walk of a damaged type that contains itself. */
    MAX_LOCATIONS = 64,
    ALL_CHANNELS = 0xF,
};

/* What a variable's or a member's type comes to. */
typedef struct type_info {
    bool integer, is_struct;
    uint32_t locations;
    uint64_t least_size; /* With no padding, and one element of an array. */
} type_info;

static type_info describe_type(const module *code, size_t type) {
    type_info info = {.locations = 1, .least_size = 1};
    for (int depth = 0; depth < MAX_NESTING; depth++, type = definition_at(code, type, 2)) {
        uint32_t op = opcode_at(code, type), count = KILN_MIN(operand(code, type, 3), 4U);
        if (op == SpvOpTypeVector || op == SpvOpTypeMatrix) {
            info.least_size *= count;
        } else if (op == SpvOpTypeArray) {
            count = KILN_MAX(operand(code, definition_at(code, type, 3), 3), 1U);
        } else {
            info.integer = op == SpvOpTypeInt;
            info.is_struct = op == SpvOpTypeStruct;
            info.least_size *= op == SpvOpTypeInt || op == SpvOpTypeFloat ? operand(code, type, 2) / 8 : 1;
            break;
        }
        if (op != SpvOpTypeVector)
            info.locations = (uint32_t)KILN_MIN((uint64_t)info.locations * count, (uint64_t)MAX_LOCATIONS);
    }
    return info;
}

static const id_info *type_of(const module *code, const id_info *variable) {
    return id_at(code, definition_at(code, variable->definition, 1), 3);
}

static const char *name_numbers(bool integer) {
    return integer ? "integers" : "floats";
}

/* The next instruction after `at` that has one of two opcodes and is about `id`, or zero. */
static size_t next_about(const module *code, size_t at, uint32_t op, uint32_t other_op, const id_info *id) {
    for (at = at ? at + length_at(code, at) : HEADER_WORDS; at < code->word_count; at += length_at(code, at))
        if ((opcode_at(code, at) == op || opcode_at(code, at) == other_op) && id_at(code, at, 1) == id)
            return at;
    return 0;
}

/* How many bytes of a block the shader reads, at least. */
static uint64_t block_end(const module *code, const id_info *variable) {
    const id_info *block = type_of(code, variable);
    if (opcode_at(code, block->definition) != SpvOpTypeStruct || length_at(code, block->definition) < 3)
        return 0;
    uint32_t member = KILN_MIN(variable->last_member, length_at(code, block->definition) - 3);
    uint64_t end = describe_type(code, definition_at(code, block->definition, 2 + member)).least_size;
    for (size_t at = 0; (at = next_about(code, at, SpvOpMemberDecorate, SpvOpMemberDecorate, block));)
        if (operand(code, at, 2) == member && operand(code, at, 3) == SpvDecorationOffset)
            end += operand(code, at, 4);
    return end;
}

static kiln_result check_constant_size(const module *code, const id_info *variable, uint32_t size) {
    uint64_t end = block_end(code, variable);
    if (end <= size)
        return KILN_OK;
    return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                           "the %s shader reads at least %llu bytes of constants from argument %u, which has %u",
                           code->stage, (unsigned long long)end, (unsigned)variable->set, (unsigned)size);
}

static bool has_shape(const module *code, size_t image) {
    return operand(code, image, 3) >= SpvDim2D && operand(code, image, 3) <= SpvDimCube;
}

/* Only a draw can tell whether its views suit. */
static kiln_result note_texture(const module *code, size_t image, uint32_t argument, uint32_t slot) {
    uint32_t dimensions = operand(code, image, 3);
    bool layered = operand(code, image, 5);
    kiln_gpu_shape shape = layered ? KILN_GPU_SHAPE_2D_ARRAY : KILN_GPU_SHAPE_2D;
    if (dimensions == SpvDimCube)
        shape = layered ? KILN_GPU_SHAPE_CUBE_ARRAY : KILN_GPU_SHAPE_CUBE;
    else if (dimensions == SpvDim3D)
        shape = KILN_GPU_SHAPE_3D;
    bool integer = describe_type(code, definition_at(code, image, 2)).integer;
    kiln_gpu_texture_need need = {(uint8_t)argument, (uint8_t)slot,
                                  kiln_gpu_texture_traits(shape, operand(code, image, 6), integer)};
    kiln_gpu_object *pipeline = code->pipeline;
    pipeline->pipeline.unusual_textures |= (uint32_t)(need.traits != KILN_GPU_USUAL_TEXTURE) << argument;
    return kiln_gpu_vector_add(code->subject.host, &pipeline->pipeline.texture_needs, &need, sizeof need);
}

static const kiln_gpu_slot *slot_at(const kiln_gpu_layout *layout, uint32_t binding) {
    for (uint32_t i = 0; i < layout->slot_count; i++)
        if (kiln_gpu_slot_binding(&layout->slots[i]) == binding)
            return &layout->slots[i];
    return NULL;
}

static kiln_result check_binding(const module *code, const id_info *variable, uint32_t storage) {
    const id_info *type = type_of(code, variable);
    uint32_t count = 1, op = opcode_at(code, type->definition);
    if (op == SpvOpTypeArray)
        count = operand(code, definition_at(code, type->definition, 3), 3);
    if (op == SpvOpTypeArray || op == SpvOpTypeRuntimeArray) {
        type = id_at(code, type->definition, 2);
        op = opcode_at(code, type->definition);
    }
    const kiln_gpu_layout *layout = variable->set < code->pipeline->pipeline.argument_count
                                        ? &code->pipeline->pipeline.layouts[variable->set]->layout
                                        : &(kiln_gpu_layout){0};
    const kiln_gpu_slot *slot = slot_at(layout, variable->binding);
    bool agrees = slot && count <= slot->count;
    const char *what;
    if (storage == SpvStorageClassUniform && !type->buffer_block) {
        what = "constants";
        agrees = variable->binding == KILN_GPU_SHIFT_B && layout->constant_size && count == 1;
        if (agrees)
            return check_constant_size(code, variable, layout->constant_size);
    } else if (storage != SpvStorageClassUniformConstant) {
        what = "a buffer";
        agrees = agrees && (slot->type == KILN_GPU_SLOT_BUFFER || slot->type == KILN_GPU_SLOT_RW_BUFFER);
    } else if (op == SpvOpTypeAccelerationStructureKHR) {
        what = "an acceleration structure";
        agrees = agrees && slot->type == KILN_GPU_SLOT_STRUCTURE;
    } else if (op == SpvOpTypeSampler) {
        what = "a sampler";
        agrees = agrees && slot->type == KILN_GPU_SLOT_SAMPLER;
    } else if (op == SpvOpTypeImage && has_shape(code, type->definition)) {
        bool writable = operand(code, type->definition, 7) == 2;
        what = writable ? "a writable texture" : "a texture";
        agrees = agrees && slot->type == (writable ? KILN_GPU_SLOT_RW_TEXTURE : KILN_GPU_SLOT_TEXTURE);
        /* An array may hold textures of several sorts, each read through a variable of its own. */
        if (agrees && slot->count == 1)
            return note_texture(code, type->definition, variable->set, (uint32_t)(slot - layout->slots));
    } else {
        what = "a resource that has no slot type (such as a combined sampler, a typed buffer or a 1D texture)";
        agrees = false;
    }
    if (agrees)
        return KILN_OK;
    return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                           "the %s shader uses %s at set %u, binding %u, and the layout of argument %u does not have "
                           "that (the shifts are b %d, t %d, s %d, u %d)",
                           code->stage, what, (unsigned)variable->set, (unsigned)variable->binding,
                           (unsigned)variable->set, KILN_GPU_SHIFT_B, KILN_GPU_SHIFT_T, KILN_GPU_SHIFT_S,
                           KILN_GPU_SHIFT_U);
}

static kiln_result check_attributes(const module *code, const kiln_gpu_pipeline_desc *desc, const id_info *input) {
    type_info type = describe_type(code, type_of(code, input)->definition);
    for (uint32_t location = input->location; location - input->location < type.locations; location++) {
        if (location >= KILN_GPU_MAX_ATTRIBUTES || !desc->attributes[location].format)
            return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                                   "the vertex shader reads location %u, with no attribute", (unsigned)location);
        const kiln_gpu_format_info *format = kiln_gpu_format_describe(desc->attributes[location].format);
        if (format->integer != type.integer)
            return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                                   "the vertex shader reads %s from location %u, whose attribute is %s",
                                   name_numbers(type.integer), (unsigned)location, format->name);
    }
    return KILN_OK;
}

static kiln_result check_colors(const module *code, const kiln_gpu_pipeline_desc *desc, const id_info *output) {
    type_info type = describe_type(code, type_of(code, output)->definition);
    for (uint32_t i = output->location; i < KILN_GPU_MAX_COLOR_TARGETS && i - output->location < type.locations; i++) {
        const kiln_gpu_format_info *format = kiln_gpu_format_describe(code->pipeline->pipeline.targets.colors[i]);
        if (format->block_bytes && desc->colors[i].keep_mask != ALL_CHANNELS && !type.is_struct &&
            format->integer != type.integer)
            return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                                   "the pixel shader writes %s to colour %u, which is %s", name_numbers(type.integer),
                                   (unsigned)i, format->name);
    }
    return KILN_OK;
}

/* `varyings` has a bit for each location that the vertex shader gives. A struct counts as giving all. */
static kiln_result check_outputs(const module *code, const kiln_gpu_pipeline_desc *desc, kiln_stage stage,
                                 uint64_t *varyings) {
    for (uint32_t i = code->first_interface; i < length_at(code, code->entry_point); i++) {
        const id_info *id = id_at(code, code->entry_point, i), *type = type_of(code, id);
        if (operand(code, id->definition, 3) != SpvStorageClassOutput || !(id->has_location || type->has_location))
            continue;
        type_info info = describe_type(code, type->definition);
        if (stage == KILN_STAGE_PIXEL)
            KILN_TRY(check_colors(code, desc, id));
        else if (info.is_struct)
            *varyings = UINT64_MAX;
        else if (id->location < MAX_LOCATIONS && info.locations)
            *varyings |= UINT64_MAX >> (MAX_LOCATIONS - info.locations) << id->location;
    }
    return KILN_OK;
}

static kiln_result check_variables(const module *code, const kiln_gpu_pipeline_desc *desc, kiln_stage stage,
                                   uint64_t varyings) {
    for (const id_info *id = code->ids + 1; id < code->ids + code->bound; id++) {
        if (!id->used || opcode_at(code, id->definition) != SpvOpVariable)
            continue;
        uint32_t storage = operand(code, id->definition, 3);
        bool is_input = storage == SpvStorageClassInput && id->has_location;
        if (storage == SpvStorageClassPushConstant)
            return KILN_GPU_REJECT(&code->subject, "gpu.binding", "the %s shader uses push constants; use b0",
                                   code->stage);
        if (is_input && stage == KILN_STAGE_VERTEX)
            KILN_TRY(check_attributes(code, desc, id));
        if (is_input && stage == KILN_STAGE_PIXEL && id->location < MAX_LOCATIONS && !(varyings >> id->location & 1))
            return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                                   "the pixel shader reads location %u, which the vertex shader does not write",
                                   (unsigned)id->location);
        if (storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
            storage == SpvStorageClassStorageBuffer)
            KILN_TRY(check_binding(code, id, storage));
    }
    return KILN_OK;
}

static bool is_point_size(const module *code, size_t decoration, uint32_t index) {
    return operand(code, decoration, index) == SpvDecorationBuiltIn &&
           operand(code, decoration, index + 1) == SpvBuiltInPointSize;
}

/* HLSL has a variable for it. GLSL always has a member of a block, which counts only if the shader reaches that far. */
static kiln_result check_point_size(const module *code) {
    for (uint32_t i = code->first_interface; i < length_at(code, code->entry_point); i++) {
        const id_info *id = id_at(code, code->entry_point, i);
        for (size_t at = 0; (at = next_about(code, at, SpvOpDecorate, SpvOpDecorate, id));)
            if (is_point_size(code, at, 2))
                return KILN_OK;
        for (size_t at = 0; (at = next_about(code, at, SpvOpMemberDecorate, SpvOpMemberDecorate, type_of(code, id)));)
            if (is_point_size(code, at, 3) && operand(code, at, 2) <= id->last_member)
                return KILN_OK;
    }
    return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                           "it draws points, so the vertex shader must write gl_PointSize, or in HLSL an output with "
                           "[[vk::builtin(\"PointSize\")]]");
}

/* A size that is specialised counts as one. */
static kiln_result check_group_size(const module *code) {
    const kiln_gpu_adapter_info *info = &code->pipeline->device->info;
    const id_info *entry = id_at(code, code->entry_point, 2);
    for (size_t at = 0; (at = next_about(code, at, SpvOpExecutionMode, SpvOpExecutionModeId, entry));) {
        uint32_t mode = operand(code, at, 2), size[3];
        if (mode != SpvExecutionModeLocalSize && mode != SpvExecutionModeLocalSizeId)
            continue;
        bool fits = true;
        for (uint32_t axis = 0; axis < 3; axis++) {
            size[axis] = mode == SpvExecutionModeLocalSize ? operand(code, at, 3 + axis)
                                                           : operand(code, definition_at(code, at, 3 + axis), 3);
            size[axis] = KILN_MAX(size[axis], 1U);
            fits = fits && size[axis] <= info->max_group_size[axis];
        }
        if (!fits || (uint64_t)size[0] * size[1] * size[2] > info->max_group_threads)
            return KILN_GPU_REFUSE(&code->subject, KILN_ERROR_LIMIT, "gpu.limit",
                                   "its groups have %ux%ux%u threads; the device allows %ux%ux%u, and %u in all",
                                   (unsigned)size[0], (unsigned)size[1], (unsigned)size[2],
                                   (unsigned)info->max_group_size[0], (unsigned)info->max_group_size[1],
                                   (unsigned)info->max_group_size[2], (unsigned)info->max_group_threads);
    }
    return KILN_OK;
}

static kiln_result check_module(kiln_gpu_object *pipeline, const kiln_gpu_pipeline_desc *desc,
                                const kiln_gpu_shader *shader, kiln_stage stage, uint64_t *varyings) {
    if (!shader->code)
        return KILN_OK;
    module code;
    kiln_result result = kiln_gpu_open_spirv(pipeline, shader, stage, &code);
    if (result == KILN_OK)
        result = check_variables(&code, desc, stage, *varyings);
    if (result == KILN_OK)
        result = stage == KILN_STAGE_COMPUTE ? check_group_size(&code) : check_outputs(&code, desc, stage, varyings);
    if (result == KILN_OK && stage == KILN_STAGE_VERTEX && desc->topology == KILN_GPU_TOPOLOGY_POINTS)
        result = check_point_size(&code);
    kiln_gpu_free(code.subject.host, code.ids);
    return result;
}

kiln_result kiln_gpu_check_spirv(kiln_gpu_object *pipeline, const kiln_gpu_pipeline_desc *desc) {
    uint64_t varyings = 0;
    KILN_TRY(check_module(pipeline, desc, &desc->compute, KILN_STAGE_COMPUTE, &varyings));
    KILN_TRY(check_module(pipeline, desc, &desc->vertex, KILN_STAGE_VERTEX, &varyings));
    return check_module(pipeline, desc, &desc->pixel, KILN_STAGE_PIXEL, &varyings);
}

/* A stride that is no plain constant may be any. */
static void note_hit_strides(const module *code) {
    enum {
        STRIDE_OPERAND = 5
    };
    uint32_t *most = &code->pipeline->pipeline.hit_stride;
    for (size_t at = HEADER_WORDS; at < code->word_count; at += length_at(code, at)) {
        if (opcode_at(code, at) != SpvOpTraceRayKHR)
            continue;
        size_t given = definition_at(code, at, STRIDE_OPERAND);
        uint32_t stride = opcode_at(code, given) == SpvOpConstant ? operand(code, given, 3) : KILN_GPU_MOST_HIT_STEP;
        *most = KILN_MAX(*most, stride & KILN_GPU_MOST_HIT_STEP);
    }
}

kiln_result kiln_gpu_check_ray_spirv(kiln_gpu_object *pipeline, const kiln_gpu_shader *shader, kiln_stage stage,
                                     uint64_t *record_size) {
    if (!shader->code)
        return KILN_OK;
    module code;
    kiln_result result = kiln_gpu_open_spirv(pipeline, shader, stage, &code);
    if (result == KILN_OK)
        result = check_variables(&code, &(kiln_gpu_pipeline_desc){0}, stage, 0);
    if (result == KILN_OK)
        note_hit_strides(&code);
    for (uint32_t i = 1; result == KILN_OK && i < code.bound; i++) {
        const id_info *id = &code.ids[i];
        if (id->used && opcode_at(&code, id->definition) == SpvOpVariable &&
            operand(&code, id->definition, 3) == SpvStorageClassShaderRecordBufferKHR)
            *record_size = KILN_MAX(*record_size, block_end(&code, id));
    }
    kiln_gpu_free(code.subject.host, code.ids);
    return result;
}

kiln_result kiln_gpu_complete_shader(const kiln_gpu_subject *subject, kiln_gpu_shader *shader, kiln_stage stage) {
    if (!shader->code)
        return KILN_OK;
    shader->entry = shader->entry ? shader->entry : "main";
    if (shader->specialization_count && !shader->specializations)
        return KILN_GPU_REJECT(subject, "gpu.desc", "the %s shader's specializations are null", kiln_stage_name(stage));
    for (uint32_t i = 0; i < shader->specialization_count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (shader->specializations[i].id == shader->specializations[j].id)
                return KILN_GPU_REJECT(subject, "gpu.desc", "constant %u is specialized twice",
                                       (unsigned)shader->specializations[i].id);
    return KILN_OK;
}
