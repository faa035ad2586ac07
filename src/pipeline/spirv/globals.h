/* What a module says before its first function: names, decorations, types, constants, variables and entry points. Any
 * bytes are safe to read, and instructions that are not known here are passed over. */
#ifndef KILN_SPIRV_GLOBALS_H
#define KILN_SPIRV_GLOBALS_H

#include "core/table.h"
#include "pipeline/spirv/module.h"

enum {
    KILN_SPIRV_MOST_COMPONENTS = 4
};

/* Those of an id, or of a struct's member. */
typedef struct kiln_spirv_decorations {
    const char *name; /* Never null. */
    uint32_t set, binding, location, component, specialization, built_in, offset, array_stride, matrix_stride;
    bool has_binding, has_specialization, is_built_in, is_block, is_buffer_block, is_row_major, is_read_only,
        is_per_vertex;
} kiln_spirv_decorations;

/* An integer or boolean constant, or a vector of them, with every specialisation constant at its default. */
typedef struct kiln_spirv_value {
    uint64_t components[KILN_SPIRV_MOST_COMPONENTS];
    uint32_t count; /* 0 if the value is not known. */
    uint32_t bits;
} kiln_spirv_value;

typedef struct kiln_spirv_global {
    uint32_t id;
    kiln_spirv_instruction definition; /* All zero until it is defined. */
    kiln_spirv_decorations decorations;
    kiln_spirv_value value;

    /* Of a type. */
    const struct kiln_spirv_global *element; /* What is left without all arrays around it. Never null. */
    uint32_t count;                          /* Of those elements: 1 for no array, 0 for one sized at run time. */
    uint32_t size;                           /* In a block, in bytes. A matrix has one only as a member. */

    bool is_in_interface; /* Of a variable: an entry point lists it. */
} kiln_spirv_global;

typedef KILN_ARRAY(const kiln_spirv_global *) kiln_spirv_global_list;
typedef KILN_ARRAY(kiln_spirv_instruction) kiln_spirv_instruction_list;

typedef struct kiln_spirv_globals {
    uint32_t minor_version;
    kiln_spirv_global_list variables, constants; /* In the module's order. */
    kiln_spirv_instruction_list entry_points, execution_modes;
    kiln_cursor functions; /* At the first. */
    kiln_table by_id, members;
    kiln_arena arena;
} kiln_spirv_globals;

/* The result points into `module`. */
void kiln_spirv_globals_read(kiln_span module, kiln_spirv_globals *globals);
void kiln_spirv_globals_free(kiln_spirv_globals *globals);

/* These give a blank for what the module does not mention, and never null. */
const kiln_spirv_global *kiln_spirv_global_at(const kiln_spirv_globals *globals, uint32_t id);
const kiln_spirv_global *kiln_spirv_operand(const kiln_spirv_globals *globals, const kiln_spirv_global *of,
                                            size_t word);
const kiln_spirv_decorations *kiln_spirv_member(const kiln_spirv_globals *globals, const kiln_spirv_global *structure,
                                                uint32_t member);
const kiln_spirv_global *kiln_spirv_member_type(const kiln_spirv_globals *globals, const kiln_spirv_global *structure,
                                                uint32_t member);
/* The type of what a variable holds. */
const kiln_spirv_global *kiln_spirv_variable_type(const kiln_spirv_globals *globals, const kiln_spirv_global *variable);

uint32_t kiln_spirv_member_count(const kiln_spirv_global *type);
uint32_t kiln_spirv_member_size(const kiln_spirv_globals *globals, const kiln_spirv_global *structure, uint32_t member);

/* constants.c: the value of a constant, from those of the constants before it. */
kiln_spirv_value kiln_spirv_evaluate(const kiln_spirv_globals *globals, const kiln_spirv_global *constant);

#endif
