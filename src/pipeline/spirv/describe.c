#include "pipeline/spirv/describe.h"

#include "pipeline/spirv/reflection.h"

#include <spirv/unified1/spirv.h>

/* The words of an OpTypeImage. */
enum {
    IMAGE_DIMENSION = 3,
    IMAGE_ARRAYED = 5,
    IMAGE_MULTISAMPLED = 6,
    IMAGE_SAMPLED = 7
};

enum {
    SAMPLED_NEVER = 2,
    FULL_INTERFACE_SINCE = 4, /* From SPIR-V 1.4, entry points list their resources too. */
    GROUP_DIMENSIONS = 3
};

typedef struct describer {
    kiln_spirv_globals globals;
    kiln_arena arena;
    kiln_buffer *out;
} describer;

static const kiln_spirv_global *image_in(const kiln_spirv_globals *globals, const kiln_spirv_global *type) {
    return type->definition.opcode == SpvOpTypeSampledImage ? kiln_spirv_operand(globals, type, 2) : type;
}

static kiln_reflected_kind kind_of_image(const kiln_spirv_globals *globals, const kiln_spirv_global *type) {
    kiln_spirv_instruction image = image_in(globals, type)->definition;
    uint32_t dimension = kiln_spirv_word(image, IMAGE_DIMENSION);
    bool is_storage = kiln_spirv_word(image, IMAGE_SAMPLED) == SAMPLED_NEVER;
    if (dimension == SpvDimSubpassData)
        return KILN_REFLECTED_SUBPASS_INPUT;
    if (dimension == SpvDimBuffer)
        return is_storage ? KILN_REFLECTED_STORAGE_TEXEL_BUFFER : KILN_REFLECTED_UNIFORM_TEXEL_BUFFER;
    if (type->definition.opcode == SpvOpTypeSampledImage)
        return KILN_REFLECTED_COMBINED_SAMPLER;
    return is_storage ? KILN_REFLECTED_STORAGE_IMAGE : KILN_REFLECTED_TEXTURE;
}

static bool kind_of_opaque(const kiln_spirv_globals *globals, const kiln_spirv_global *type,
                           kiln_reflected_kind *kind) {
    switch (type->definition.opcode) {
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage: *kind = kind_of_image(globals, type); return true;
    case SpvOpTypeSampler: *kind = KILN_REFLECTED_SAMPLER; return true;
    case SpvOpTypeAccelerationStructureKHR: *kind = KILN_REFLECTED_ACCELERATION_STRUCTURE; return true;
    default: return false;
    }
}

bool kiln_spirv_kind_of(const kiln_spirv_globals *globals, const kiln_spirv_global *variable,
                        kiln_reflected_kind *kind) {
    const kiln_spirv_global *type = kiln_spirv_variable_type(globals, variable)->element;
    /* Either all members of a struct are built in, or none is. */
    if (variable->decorations.is_built_in || kiln_spirv_member(globals, type, 0)->is_built_in)
        return false;
    switch (kiln_spirv_word(variable->definition, 3)) {
    case SpvStorageClassUniformConstant: return kind_of_opaque(globals, type, kind);
    case SpvStorageClassUniform:
        *kind = type->decorations.is_buffer_block ? KILN_REFLECTED_STORAGE_BUFFER : KILN_REFLECTED_UNIFORM_BUFFER;
        return true;
    case SpvStorageClassStorageBuffer: *kind = KILN_REFLECTED_STORAGE_BUFFER; return true;
    case SpvStorageClassPushConstant: *kind = KILN_REFLECTED_PUSH_CONSTANTS; return true;
    case SpvStorageClassInput: *kind = KILN_REFLECTED_INPUT; return true;
    case SpvStorageClassOutput: *kind = KILN_REFLECTED_OUTPUT; return true;
    default: return false;
    }
}

/* Its own or, if it has none, its block's. Empty in a module without names. */
static const char *variable_name(const kiln_spirv_globals *globals, const kiln_spirv_global *variable) {
    const kiln_spirv_global *type = kiln_spirv_variable_type(globals, variable)->element;
    bool is_block = type->decorations.is_block || type->decorations.is_buffer_block;
    return *variable->decorations.name || !is_block ? variable->decorations.name : type->decorations.name;
}

static const char *float_name(kiln_spirv_instruction type) {
    /* By SPIR-V's FPEncoding, with GLSL's names. */
    static const struct {
        uint32_t encoding;
        const char *name;
    } encodings[] = {{0, "bfloat16_t"},     {4214, "floate4m3_t"}, {4215, "floate5m2_t"},  {4223, "floate2m3_t"},
                     {4224, "floate3m2_t"}, {4225, "floate2m1_t"}, {4226, "floatue8m0_t"}, {4227, "floatmxint8_t"}};
    if (kiln_spirv_word_count(type) > 3) {
        for (size_t i = 0; i < KILN_COUNT(encodings); i++)
            if (encodings[i].encoding == kiln_spirv_word(type, 3))
                return encodings[i].name;
        return "unknown";
    }
    switch (kiln_spirv_word(type, 2)) {
    case 16: return "half";
    case 32: return "float";
    case 64: return "double";
    default: return "unknown";
    }
}

static const char *scalar_name(describer *d, const kiln_spirv_global *type) {
    uint32_t bits = kiln_spirv_word(type->definition, 2);
    const char *integer = kiln_spirv_word(type->definition, 3) ? "int" : "uint";
    switch (type->definition.opcode) {
    case SpvOpTypeBool: return "bool";
    case SpvOpTypeInt: return bits == 32 ? integer : kiln_arena_format(&d->arena, "%s%u_t", integer, (unsigned)bits);
    case SpvOpTypeFloat: return float_name(type->definition);
    default: return "unknown";
    }
}

static const char *image_name(describer *d, kiln_spirv_instruction image) {
    static const char *const shapes[] = {"1d", "2d", "3d", "cube", "rect", "buffer", "subpass"};
    uint32_t shape = kiln_spirv_word(image, IMAGE_DIMENSION);
    return kiln_arena_format(&d->arena, "texture%s%s%s", shape < KILN_COUNT(shapes) ? shapes[shape] : "",
                             kiln_spirv_word(image, IMAGE_MULTISAMPLED) ? "ms" : "",
                             kiln_spirv_word(image, IMAGE_ARRAYED) ? "array" : "");
}

static const char *value_type_name(describer *d, const kiln_spirv_global *type) {
    const kiln_spirv_global *part = kiln_spirv_operand(&d->globals, type, 2);
    unsigned count = kiln_spirv_word(type->definition, 3);
    switch (type->definition.opcode) {
    case SpvOpTypeStruct: return type->decorations.name;
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage: return image_name(d, image_in(&d->globals, type)->definition);
    case SpvOpTypeSampler: return "sampler";
    case SpvOpTypeAccelerationStructureKHR: return "acceleration_structure";
    case SpvOpTypeVector: return kiln_arena_format(&d->arena, "%s%u", scalar_name(d, part), count);
    case KILN_OP_TYPE_VECTOR_ID:
        return kiln_arena_format(&d->arena, "%s%u", scalar_name(d, part),
                                 (unsigned)kiln_spirv_global_at(&d->globals, count)->value.components[0]);
    case SpvOpTypeMatrix:
        return kiln_arena_format(&d->arena, "%s%ux%u", scalar_name(d, kiln_spirv_operand(&d->globals, part, 2)), count,
                                 (unsigned)kiln_spirv_word(part->definition, 3));
    case SpvOpTypePointer:
    case KILN_OP_TYPE_UNTYPED_POINTER: return "void*";
    default: return scalar_name(d, type);
    }
}

static const char *type_name(describer *d, const kiln_spirv_global *type) {
    type = type->element;
    if (type->definition.opcode != SpvOpTypePointer)
        return value_type_name(d, type);
    return kiln_arena_format(&d->arena, "%s*", value_type_name(d, kiln_spirv_operand(&d->globals, type, 3)->element));
}

static void add_members(describer *d, uint32_t variable, const kiln_spirv_global *block) {
    for (uint32_t i = 0; i < kiln_spirv_member_count(block); i++) {
        const kiln_spirv_global *type = kiln_spirv_member_type(&d->globals, block, i);
        const kiln_spirv_decorations *member = kiln_spirv_member(&d->globals, block, i);
        kiln_put_declared(d->out, variable,
                          &(kiln_reflected){.kind = KILN_REFLECTED_MEMBER,
                                            .name = member->name,
                                            .type = type_name(d, type),
                                            .count = type->count,
                                            .offset = member->offset,
                                            .size = kiln_spirv_member_size(&d->globals, block, i)});
    }
}

/* A block of varyings may have its locations on its members. */
static uint32_t location_of(const describer *d, const kiln_spirv_global *variable) {
    const kiln_spirv_global *type = kiln_spirv_variable_type(&d->globals, variable)->element;
    return variable->decorations.location ? variable->decorations.location
                                          : kiln_spirv_member(&d->globals, type, 0)->location;
}

static void add_variable(describer *d, const kiln_spirv_global *variable, kiln_reflected_kind kind) {
    bool is_varying = kind == KILN_REFLECTED_INPUT || kind == KILN_REFLECTED_OUTPUT;
    if (!variable->is_in_interface && (is_varying || d->globals.minor_version >= FULL_INTERFACE_SINCE))
        return;
    const kiln_spirv_global *type = kiln_spirv_variable_type(&d->globals, variable);
    const kiln_spirv_decorations *place = &variable->decorations;
    bool has_members = !is_varying && type->element->definition.opcode == SpvOpTypeStruct;
    kiln_put_declared(
        d->out, variable->id,
        &(kiln_reflected){.kind = kind,
                          .name = variable_name(&d->globals, variable),
                          .type = type_name(d, type),
                          .set = place->set,
                          .binding = is_varying ? location_of(d, variable) : place->binding,
                          .count = place->is_per_vertex ? kiln_spirv_operand(&d->globals, type, 2)->count : type->count,
                          .offset = place->component,
                          .size = has_members ? type->element->size : 0});
    if (has_members)
        add_members(d, variable->id, type->element);
}

static void add_variables(describer *d) {
    for (kiln_reflected_kind wanted = 0; wanted <= KILN_REFLECTED_OUTPUT; wanted++) {
        for (size_t i = 0; i < d->globals.variables.count; i++) {
            kiln_reflected_kind kind;
            if (kiln_spirv_kind_of(&d->globals, d->globals.variables.items[i], &kind) && kind == wanted)
                add_variable(d, d->globals.variables.items[i], kind);
        }
    }
}

static void add_specializations(describer *d) {
    for (size_t i = 0; i < d->globals.constants.count; i++) {
        const kiln_spirv_global *constant = d->globals.constants.items[i];
        if (constant->decorations.has_specialization)
            kiln_put_declared(d->out, constant->id,
                              &(kiln_reflected){.kind = KILN_REFLECTED_SPECIALIZATION,
                                                .name = constant->decorations.name,
                                                .type = type_name(d, kiln_spirv_operand(&d->globals, constant, 1)),
                                                .binding = constant->decorations.specialization,
                                                .count = 1});
    }
}

/* Zeros where entry points differ. */
static kiln_spirv_value group_size(const kiln_spirv_globals *globals) {
    /* This built-in overrides the execution modes. */
    for (size_t i = 0; i < globals->constants.count; i++) {
        const kiln_spirv_global *constant = globals->constants.items[i];
        if (constant->decorations.is_built_in && constant->decorations.built_in == SpvBuiltInWorkgroupSize)
            return constant->value;
    }
    kiln_spirv_value common = {0};
    for (size_t i = 0; i < globals->execution_modes.count; i++) {
        kiln_spirv_instruction mode = globals->execution_modes.items[i];
        bool has_ids = kiln_spirv_word(mode, 2) == SpvExecutionModeLocalSizeId;
        if (!has_ids && kiln_spirv_word(mode, 2) != SpvExecutionModeLocalSize)
            continue;
        kiln_spirv_value size = {.count = GROUP_DIMENSIONS};
        for (size_t j = 0; j < GROUP_DIMENSIONS; j++) {
            uint32_t word = kiln_spirv_word(mode, 3 + j);
            size.components[j] = has_ids ? kiln_spirv_global_at(globals, word)->value.components[0] : word;
        }
        if (common.count && memcmp(common.components, size.components, sizeof size.components) != 0)
            return (kiln_spirv_value){0};
        common = size;
    }
    return common;
}

void kiln_spirv_describe(kiln_span module, kiln_buffer *declared) {
    describer d = {.out = declared};
    kiln_spirv_globals_read(module, &d.globals);
    kiln_spirv_value size = group_size(&d.globals);
    for (size_t i = 0; i < GROUP_DIMENSIONS; i++)
        kiln_put_number(declared, (uint32_t)size.components[i]);
    add_variables(&d);
    add_specializations(&d);
    kiln_spirv_globals_free(&d.globals);
    kiln_arena_free(&d.arena);
}

void kiln_spirv_describe_members(kiln_span module, const kiln_reflected *varying, kiln_buffer *types) {
    describer d = {0};
    kiln_spirv_globals_read(module, &d.globals);
    for (size_t i = 0; i < d.globals.variables.count; i++) {
        const kiln_spirv_global *variable = d.globals.variables.items[i];
        const kiln_spirv_global *block = kiln_spirv_variable_type(&d.globals, variable)->element;
        kiln_reflected_kind kind;
        if (!kiln_spirv_kind_of(&d.globals, variable, &kind) || kind != varying->kind ||
            location_of(&d, variable) != varying->binding)
            continue;
        for (uint32_t j = 0; j < kiln_spirv_member_count(block); j++) {
            const kiln_spirv_global *type = kiln_spirv_member_type(&d.globals, block, j);
            kiln_buffer_add_text(types,
                                 type->element->definition.opcode == SpvOpTypeStruct ? "struct" : type_name(&d, type));
            if (type->count != 1)
                kiln_buffer_format(types, "[%u]", (unsigned)type->count);
            kiln_buffer_add_text(types, "; ");
        }
    }
    kiln_spirv_globals_free(&d.globals);
    kiln_arena_free(&d.arena);
}
