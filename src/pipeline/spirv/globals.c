#include "pipeline/spirv/globals.h"

#include <spirv/unified1/spirv.h>

enum {
    MINOR_VERSION_BYTE = 5,
    POINTER_SIZE = 8,
    FIRST_MEMBER_WORD = 2
};

static const kiln_spirv_global blank = {.decorations.name = "", .element = &blank, .count = 1};

const kiln_spirv_global *kiln_spirv_global_at(const kiln_spirv_globals *globals, uint32_t id) {
    const kiln_table_entry *entry = kiln_table_find(&globals->by_id, (kiln_span){(const char *)&id, sizeof id});
    return entry ? entry->pointer : &blank;
}

const kiln_spirv_global *kiln_spirv_operand(const kiln_spirv_globals *globals, const kiln_spirv_global *of,
                                            size_t word) {
    return kiln_spirv_global_at(globals, kiln_spirv_word(of->definition, word));
}

const kiln_spirv_decorations *kiln_spirv_member(const kiln_spirv_globals *globals, const kiln_spirv_global *structure,
                                                uint32_t member) {
    uint32_t key[] = {structure->id, member};
    const kiln_table_entry *entry = kiln_table_find(&globals->members, (kiln_span){(const char *)key, sizeof key});
    return entry ? entry->pointer : &blank.decorations;
}

const kiln_spirv_global *kiln_spirv_member_type(const kiln_spirv_globals *globals, const kiln_spirv_global *structure,
                                                uint32_t member) {
    return kiln_spirv_operand(globals, structure, (size_t)FIRST_MEMBER_WORD + member);
}

const kiln_spirv_global *kiln_spirv_variable_type(const kiln_spirv_globals *globals,
                                                  const kiln_spirv_global *variable) {
    if (variable->definition.opcode == KILN_OP_UNTYPED_VARIABLE)
        return kiln_spirv_operand(globals, variable, 4);
    return kiln_spirv_operand(globals, kiln_spirv_operand(globals, variable, 1), 3);
}

uint32_t kiln_spirv_member_count(const kiln_spirv_global *type) {
    size_t words = kiln_spirv_word_count(type->definition);
    bool has_members = type->definition.opcode == SpvOpTypeStruct && words > FIRST_MEMBER_WORD;
    return has_members ? (uint32_t)(words - FIRST_MEMBER_WORD) : 0;
}

uint32_t kiln_spirv_member_size(const kiln_spirv_globals *globals, const kiln_spirv_global *structure,
                                uint32_t member) {
    const kiln_spirv_global *type = kiln_spirv_member_type(globals, structure, member);
    if (type->definition.opcode != SpvOpTypeMatrix)
        return type->size;
    const kiln_spirv_decorations *layout = kiln_spirv_member(globals, structure, member);
    uint32_t columns = kiln_spirv_word(type->definition, 3);
    uint32_t rows = kiln_spirv_word(kiln_spirv_operand(globals, type, 2)->definition, 3);
    return layout->matrix_stride * (layout->is_row_major ? rows : columns);
}

static kiln_spirv_global *add_global(kiln_spirv_globals *globals, uint32_t id) {
    kiln_table_entry *entry = kiln_table_insert(&globals->by_id, (kiln_span){(const char *)&id, sizeof id}, NULL);
    if (!entry->pointer) {
        kiln_spirv_global *global = entry->pointer = KILN_ARENA_NEW(&globals->arena, kiln_spirv_global, 1);
        *global = blank;
        global->id = id;
        global->element = global;
    }
    return entry->pointer;
}

static kiln_spirv_decorations *add_member(kiln_spirv_globals *globals, kiln_spirv_instruction about) {
    uint32_t key[] = {kiln_spirv_word(about, 1), kiln_spirv_word(about, 2)};
    kiln_table_entry *entry = kiln_table_insert(&globals->members, (kiln_span){(const char *)key, sizeof key}, NULL);
    if (!entry->pointer) {
        kiln_spirv_decorations *member = entry->pointer = KILN_ARENA_NEW(&globals->arena, kiln_spirv_decorations, 1);
        *member = blank.decorations;
    }
    return entry->pointer;
}

static void decorate(kiln_spirv_decorations *to, uint32_t decoration, uint32_t number) {
    switch (decoration) {
    case SpvDecorationDescriptorSet: to->set = number; break;
    case SpvDecorationLocation: to->location = number; break;
    case SpvDecorationComponent: to->component = number; break;
    case SpvDecorationPerVertexKHR: to->is_per_vertex = true; break;
    case SpvDecorationOffset: to->offset = number; break;
    case SpvDecorationArrayStride: to->array_stride = number; break;
    case SpvDecorationMatrixStride: to->matrix_stride = number; break;
    case SpvDecorationBlock: to->is_block = true; break;
    case SpvDecorationBufferBlock: to->is_buffer_block = true; break;
    case SpvDecorationRowMajor: to->is_row_major = true; break;
    case SpvDecorationNonWritable: to->is_read_only = true; break;
    case SpvDecorationBinding:
        to->has_binding = true;
        to->binding = number;
        break;
    case SpvDecorationSpecId:
        to->has_specialization = true;
        to->specialization = number;
        break;
    case SpvDecorationBuiltIn:
        to->is_built_in = true;
        to->built_in = number;
        break;
    default: break;
    }
}

/* The end of the member that lies last. */
static uint32_t struct_size(const kiln_spirv_globals *globals, const kiln_spirv_global *type) {
    uint32_t size = 0, last_offset = 0;
    for (uint32_t i = 0; i < kiln_spirv_member_count(type); i++) {
        uint32_t offset = kiln_spirv_member(globals, type, i)->offset;
        if (offset < last_offset)
            continue;
        last_offset = offset;
        size = offset + kiln_spirv_member_size(globals, type, i);
    }
    return size;
}

/* A type is made of earlier ones, so nothing here recurses, even for a struct that points to itself. */
static void define_type(kiln_spirv_globals *globals, kiln_spirv_instruction definition) {
    kiln_spirv_global *type = add_global(globals, kiln_spirv_word(definition, 1));
    type->definition = definition;
    const kiln_spirv_global *part = kiln_spirv_operand(globals, type, 2);
    uint32_t length = (uint32_t)kiln_spirv_operand(globals, type, 3)->value.components[0];
    switch (definition.opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: type->size = (kiln_spirv_word(definition, 2) + 7) / 8; break;
    case SpvOpTypeVector: type->size = part->size * kiln_spirv_word(definition, 3); break;
    case KILN_OP_TYPE_VECTOR_ID: type->size = part->size * length; break;
    case SpvOpTypeStruct: type->size = struct_size(globals, type); break;
    case SpvOpTypePointer:
    case SpvOpTypeForwardPointer:
    case KILN_OP_TYPE_UNTYPED_POINTER: type->size = POINTER_SIZE; break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        type->element = part->element;
        type->count = part->count * length;
        type->size = type->decorations.array_stride * length;
        break;
    default: break;
    }
}

static kiln_spirv_global *define_result(kiln_spirv_globals *globals, kiln_spirv_instruction definition) {
    kiln_spirv_global *global = add_global(globals, kiln_spirv_word(definition, 2));
    global->definition = definition;
    return global;
}

static void add_entry_point(kiln_spirv_globals *globals, kiln_spirv_instruction entry) {
    KILN_PUSH(globals->entry_points, entry);
    size_t after_name = 3 + strlen(kiln_spirv_text(entry, 3)) / 4 + 1;
    for (size_t i = after_name; i < kiln_spirv_word_count(entry); i++)
        add_global(globals, kiln_spirv_word(entry, i))->is_in_interface = true;
}

static bool is_type(uint32_t opcode) {
    return (opcode >= SpvOpTypeVoid && opcode <= SpvOpTypeForwardPointer) ||
           opcode == SpvOpTypeAccelerationStructureKHR || opcode == KILN_OP_TYPE_UNTYPED_POINTER ||
           opcode == KILN_OP_TYPE_VECTOR_ID;
}

static bool is_constant(uint32_t opcode) {
    return (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp) ||
           opcode == KILN_OP_CONSTANT_COMPOSITE_REPLICATE || opcode == KILN_OP_SPEC_CONSTANT_COMPOSITE_REPLICATE;
}

static void read_instruction(kiln_spirv_globals *globals, kiln_spirv_instruction next) {
    uint32_t target = kiln_spirv_word(next, 1);
    switch (next.opcode) {
    case SpvOpEntryPoint: add_entry_point(globals, next); break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: KILN_PUSH(globals->execution_modes, next); break;
    case SpvOpName: add_global(globals, target)->decorations.name = kiln_spirv_text(next, 2); break;
    case SpvOpMemberName: add_member(globals, next)->name = kiln_spirv_text(next, 3); break;
    case SpvOpDecorate:
        decorate(&add_global(globals, target)->decorations, kiln_spirv_word(next, 2), kiln_spirv_word(next, 3));
        break;
    case SpvOpMemberDecorate:
        decorate(add_member(globals, next), kiln_spirv_word(next, 3), kiln_spirv_word(next, 4));
        break;
    case SpvOpVariable:
    case KILN_OP_UNTYPED_VARIABLE: KILN_PUSH(globals->variables, define_result(globals, next)); break;
    default:
        if (is_type(next.opcode)) {
            define_type(globals, next);
        } else if (is_constant(next.opcode)) {
            kiln_spirv_global *constant = define_result(globals, next);
            constant->value = kiln_spirv_evaluate(globals, constant);
            KILN_PUSH(globals->constants, constant);
        }
    }
}

void kiln_spirv_globals_read(kiln_span module, kiln_spirv_globals *globals) {
    *globals = (kiln_spirv_globals){0};
    if (!kiln_spirv_has_header(module))
        return;
    globals->minor_version = (unsigned char)module.data[MINOR_VERSION_BYTE];
    kiln_cursor cursor = globals->functions = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;) {
        read_instruction(globals, next);
        globals->functions = cursor;
    }
}

void kiln_spirv_globals_free(kiln_spirv_globals *globals) {
    free(globals->variables.items);
    free(globals->constants.items);
    free(globals->entry_points.items);
    free(globals->execution_modes.items);
    kiln_table_free(&globals->by_id);
    kiln_table_free(&globals->members);
    kiln_arena_free(&globals->arena);
}
