/* Checks that a SPIR-V module agrees with its pipeline's descriptor, because drivers crash when it does not. Nothing
 * found here is kept: binding goes by the layouts alone. */
#include "render/gpu/front.h"

/* From the SPIR-V specification. */
enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    MAX_BOUND = 0x3FFFFF,

    OP_ENTRY_POINT = 15,
    OP_CAPABILITY = 17,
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
    OP_COPY_OBJECT = 83,

    DECORATION_BUFFER_BLOCK = 3,
    DECORATION_LOCATION = 30,
    DECORATION_BINDING = 33,
    DECORATION_DESCRIPTOR_SET = 34,

    STORAGE_UNIFORM_CONSTANT = 0,
    STORAGE_INPUT = 1,
    STORAGE_UNIFORM = 2,
    STORAGE_PUSH_CONSTANT = 9,
    STORAGE_STORAGE_BUFFER = 12,

    MODEL_VERTEX = 0,
    MODEL_FRAGMENT = 4,
    MODEL_COMPUTE = 5,

    DIM_BUFFER = 5,
    CAPABILITY_GROUP_NON_UNIFORM = 61,
    CAPABILITY_GROUP_NON_UNIFORM_QUAD = 68,
    CAPABILITY_RAY_QUERY = 4472,
    CAPABILITY_SHADER_NON_UNIFORM = 5301,
    CAPABILITY_LAST_NON_UNIFORM_INDEXING = 5312,
};

typedef struct id_info {
    size_t definition; /* Where its instruction starts, for the few kinds that matter here. */
    uint32_t set, binding, location;
    bool has_location, buffer_block, used;
} id_info;

typedef struct module {
    kiln_gpu_subject subject;
    const char *stage;
    const kiln_gpu_object *pipeline;
    const unsigned char *bytes; /* Perhaps unaligned. */
    size_t word_count;
    id_info *ids;
    uint32_t bound;
} module;

static uint32_t word_at(const module *code, size_t at) {
    uint32_t word;
    memcpy(&word, code->bytes + at * sizeof word, sizeof word);
    return word;
}

static uint32_t opcode_at(const module *code, size_t at) {
    return at ? word_at(code, at) & 0xFFFF : 0;
}

static uint32_t length_at(const module *code, size_t at) {
    return word_at(code, at) >> 16;
}

/* Word `index` of an instruction, and zero past its end. */
static uint32_t operand(const module *code, size_t at, uint32_t index) {
    return at && index < length_at(code, at) ? word_at(code, at + index) : 0;
}

/* Id zero is never valid, so it absorbs all that are out of bounds. */
static id_info *id_at(const module *code, size_t at, uint32_t index) {
    uint32_t id = operand(code, at, index);
    return &code->ids[id < code->bound ? id : 0];
}

static kiln_result check_capability(const module *code, uint32_t capability) {
    kiln_gpu_features needed = 0;
    const char *name = "ray tracing";
    if (capability >= CAPABILITY_GROUP_NON_UNIFORM && capability <= CAPABILITY_GROUP_NON_UNIFORM_QUAD) {
        needed = KILN_GPU_FEATURE_SUBGROUPS;
        name = "subgroups";
    } else if (capability >= CAPABILITY_SHADER_NON_UNIFORM && capability <= CAPABILITY_LAST_NON_UNIFORM_INDEXING) {
        needed = KILN_GPU_FEATURE_BINDLESS;
        name = "bindless";
    } else if (capability == CAPABILITY_RAY_QUERY) {
        needed = KILN_GPU_FEATURE_RAY_TRACING;
    }
    if (needed & ~code->pipeline->device->info.features)
        return KILN_GPU_REFUSE(&code->subject, KILN_ERROR_UNSUPPORTED, "gpu.feature",
                               "the %s shader needs %s, which device '%s' does not have", code->stage, name,
                               code->pipeline->device->label);
    return KILN_OK;
}

static void note_instruction(const module *code, size_t at) {
    switch (opcode_at(code, at)) {
    case OP_TYPE_IMAGE:
    case OP_TYPE_SAMPLER:
    case OP_TYPE_ARRAY:
    case OP_TYPE_RUNTIME_ARRAY:
    case OP_TYPE_STRUCT:
    case OP_TYPE_POINTER: id_at(code, at, 1)->definition = at; break;
    case OP_CONSTANT:
    case OP_VARIABLE:
    case OP_FUNCTION: id_at(code, at, 2)->definition = at; break;
    case OP_DECORATE: {
        id_info *target = id_at(code, at, 1);
        uint32_t decoration = operand(code, at, 2), value = operand(code, at, 3);
        target->buffer_block |= decoration == DECORATION_BUFFER_BLOCK;
        target->has_location |= decoration == DECORATION_LOCATION;
        target->location = decoration == DECORATION_LOCATION ? value : target->location;
        target->binding = decoration == DECORATION_BINDING ? value : target->binding;
        target->set = decoration == DECORATION_DESCRIPTOR_SET ? value : target->set;
        break;
    }
    default: break;
    }
}

static bool is_entry_point(const module *code, size_t at, kiln_stage stage, const char *entry) {
    uint32_t model = stage == KILN_STAGE_VERTEX  ? MODEL_VERTEX
                     : stage == KILN_STAGE_PIXEL ? MODEL_FRAGMENT
                                                 : MODEL_COMPUTE;
    size_t size = strlen(entry) + 1;
    return opcode_at(code, at) == OP_ENTRY_POINT && operand(code, at, 1) == model &&
           12 + size <= (size_t)length_at(code, at) * 4 && memcmp(code->bytes + (at + 3) * 4, entry, size) == 0;
}

static kiln_result index_module(const module *code, kiln_stage stage, const char *entry, id_info **function) {
    size_t last = 0;
    *function = NULL;
    for (size_t at = HEADER_WORDS; at < code->word_count; last = at, at += length_at(code, at)) {
        if (!length_at(code, at) || length_at(code, at) > code->word_count - at)
            return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the %s shader is damaged at word %zu", code->stage,
                                   at);
        if (opcode_at(code, at) == OP_CAPABILITY)
            KILN_GPU_TRY(check_capability(code, operand(code, at, 1)));
        if (is_entry_point(code, at, stage, entry))
            *function = id_at(code, at, 2);
        note_instruction(code, at);
    }
    if (opcode_at(code, last) != OP_FUNCTION_END)
        return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the %s shader is cut short", code->stage);
    if (!*function)
        return KILN_GPU_REJECT(&code->subject, "gpu.shader", "the code has no %s entry point named '%s'", code->stage,
                               entry);
    return KILN_OK;
}

/* Marks what a function names, which includes the functions that it calls. */
static void mark_uses(const module *code, size_t at) {
    for (; at < code->word_count && opcode_at(code, at) != OP_FUNCTION_END; at += length_at(code, at)) {
        switch (opcode_at(code, at)) {
        case OP_FUNCTION_CALL:
            for (uint32_t i = 3; i < length_at(code, at); i++)
                id_at(code, at, i)->used = true;
            break;
        case OP_COPY_MEMORY: id_at(code, at, 2)->used = true; break;
        case OP_IMAGE_TEXEL_POINTER:
        case OP_LOAD:
        case OP_ACCESS_CHAIN:
        case OP_IN_BOUNDS_ACCESS_CHAIN:
        case OP_ARRAY_LENGTH:
        case OP_COPY_OBJECT: id_at(code, at, 3)->used = true; break;
        default: break;
        }
    }
}

static void mark_reachable(const module *code, id_info *entry) {
    entry->used = true;
    for (bool more = true; more;) {
        more = false;
        for (id_info *id = code->ids; id < code->ids + code->bound; id++) {
            if (id->used && opcode_at(code, id->definition) == OP_FUNCTION) {
                mark_uses(code, id->definition);
                id->definition = 0;
                more = true;
            }
        }
    }
}

static const kiln_gpu_slot *slot_at(const kiln_gpu_layout *layout, uint32_t binding) {
    for (uint32_t i = 0; i < layout->slot_count; i++)
        if (kiln_gpu_slot_binding(&layout->slots[i]) == binding)
            return &layout->slots[i];
    return NULL;
}

static kiln_result check_binding(const module *code, const id_info *variable, uint32_t storage) {
    const id_info *type = id_at(code, id_at(code, variable->definition, 1)->definition, 3);
    uint32_t count = 1, op = opcode_at(code, type->definition);
    if (op == OP_TYPE_ARRAY)
        count = operand(code, id_at(code, type->definition, 3)->definition, 3);
    if (op == OP_TYPE_ARRAY || op == OP_TYPE_RUNTIME_ARRAY) {
        type = id_at(code, type->definition, 2);
        op = opcode_at(code, type->definition);
    }
    const kiln_gpu_layout *layout = variable->set < code->pipeline->pipeline.argument_count
                                        ? &code->pipeline->pipeline.layouts[variable->set]->layout
                                        : &(kiln_gpu_layout){0};
    const kiln_gpu_slot *slot = slot_at(layout, variable->binding);
    bool agrees = slot && count <= slot->count;
    const char *what;
    if (storage == STORAGE_UNIFORM && !type->buffer_block) {
        what = "constants";
        agrees = variable->binding == KILN_GPU_SHIFT_B && layout->constant_size && count == 1;
    } else if (storage != STORAGE_UNIFORM_CONSTANT) {
        what = "a buffer";
        agrees = agrees && (slot->type == KILN_GPU_SLOT_BUFFER || slot->type == KILN_GPU_SLOT_RW_BUFFER);
    } else if (op == OP_TYPE_SAMPLER) {
        what = "a sampler";
        agrees = agrees && slot->type == KILN_GPU_SLOT_SAMPLER;
    } else if (op == OP_TYPE_IMAGE && operand(code, type->definition, 3) < DIM_BUFFER) {
        bool writable = operand(code, type->definition, 7) == 2;
        what = writable ? "a writable texture" : "a texture";
        agrees = agrees && slot->type == (writable ? KILN_GPU_SLOT_RW_TEXTURE : KILN_GPU_SLOT_TEXTURE);
    } else {
        what = "a resource that has no slot type (such as a combined sampler or a typed buffer)";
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

static kiln_result check_variables(const module *code, const kiln_gpu_pipeline_desc *desc, kiln_stage stage) {
    for (const id_info *id = code->ids + 1; id < code->ids + code->bound; id++) {
        if (!id->used || opcode_at(code, id->definition) != OP_VARIABLE)
            continue;
        uint32_t storage = operand(code, id->definition, 3);
        if (storage == STORAGE_PUSH_CONSTANT)
            return KILN_GPU_REJECT(&code->subject, "gpu.binding", "the %s shader uses push constants; use b0",
                                   code->stage);
        if (storage == STORAGE_INPUT && stage == KILN_STAGE_VERTEX && id->has_location &&
            (id->location >= KILN_GPU_MAX_ATTRIBUTES || !desc->attributes[id->location].format))
            return KILN_GPU_REJECT(&code->subject, "gpu.binding",
                                   "the vertex shader reads location %u, with no attribute", (unsigned)id->location);
        if (storage == STORAGE_UNIFORM_CONSTANT || storage == STORAGE_UNIFORM || storage == STORAGE_STORAGE_BUFFER)
            KILN_GPU_TRY(check_binding(code, id, storage));
    }
    return KILN_OK;
}

kiln_result kiln_gpu_check_spirv(const kiln_gpu_object *pipeline, const kiln_gpu_pipeline_desc *desc,
                                 const kiln_gpu_shader *shader, kiln_stage stage) {
    module code = {kiln_gpu_about(pipeline), kiln_stage_name(stage), pipeline, shader->code, shader->size / 4, NULL, 0};
    if (shader->size % 4 || code.word_count < HEADER_WORDS || word_at(&code, 0) != MAGIC || !word_at(&code, 3) ||
        word_at(&code, 3) > MAX_BOUND)
        return KILN_GPU_REJECT(&code.subject, "gpu.shader", "the %s shader is not SPIR-V", code.stage);
    code.bound = word_at(&code, 3);
    code.ids = kiln_gpu_allocate(code.subject.host, code.bound, sizeof *code.ids);
    if (!code.ids)
        return KILN_ERROR_MEMORY;
    id_info *entry;
    kiln_result result = index_module(&code, stage, shader->entry, &entry);
    if (result == KILN_OK) {
        mark_reachable(&code, entry);
        result = check_variables(&code, desc, stage);
    }
    kiln_gpu_free(code.subject.host, code.ids);
    return result;
}
