/* Walking a SPIR-V module's instructions. */
#ifndef KILN_SPIRV_MODULE_H
#define KILN_SPIRV_MODULE_H

#include "core/buffer.h"

#include <kiln/base.h>

typedef struct kiln_spirv_instruction {
    uint32_t opcode;
    kiln_span bytes; /* With its first word. */
} kiln_spirv_instruction;

/* Opcodes that are newer than Debian 12's headers. */
enum {
    KILN_OP_TYPE_UNTYPED_POINTER = 4417,
    KILN_OP_UNTYPED_VARIABLE = 4418,
    KILN_OP_UNTYPED_ACCESS_CHAIN = 4419,
    KILN_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN = 4420,
    KILN_OP_UNTYPED_PTR_ACCESS_CHAIN = 4423,
    KILN_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN = 4424,
    KILN_OP_UNTYPED_ARRAY_LENGTH = 4425,
    KILN_OP_CONSTANT_COMPOSITE_REPLICATE = 4461,
    KILN_OP_SPEC_CONSTANT_COMPOSITE_REPLICATE = 4462,
    KILN_OP_TYPE_VECTOR_ID = 5288, /* A cooperative or long vector. */
};

static inline size_t kiln_spirv_word_count(kiln_spirv_instruction instruction) {
    return instruction.bytes.size / 4;
}

/* Word 0 holds the opcode. Past the end it gives 0, which is no id. */
static inline uint32_t kiln_spirv_word(kiln_spirv_instruction instruction, size_t number) {
    return number < kiln_spirv_word_count(instruction) ? kiln_load_u32(instruction.bytes.data + 4 * number) : 0;
}

/* The string that starts at a word. Empty if it does not end within the instruction. */
const char *kiln_spirv_text(kiln_spirv_instruction instruction, size_t word);

bool kiln_spirv_has_header(kiln_span module);
/* A cursor at the first instruction. */
kiln_cursor kiln_spirv_instructions(kiln_span module);
/* False at the end, and at an instruction that overruns it. */
bool kiln_spirv_next(kiln_cursor *cursor, kiln_spirv_instruction *instruction);

/* Appends the module without its names, which the optimiser would drop first anyway. */
void kiln_spirv_strip_names(kiln_span module, kiln_buffer *out);

/* Appends the module with each OpString replaced by what `rewrite` appends. The text that it gets ends with a NUL. */
void kiln_spirv_rewrite_strings(kiln_span module, void (*rewrite)(void *user, kiln_span text, kiln_buffer *out),
                                void *user, kiln_buffer *out);

/* entry_points.c: making a module with several entry points into one with a single one. */

/* For a ray stage. Drops the other entry points, with the functions and variables that only they use. A module that has
 * no others stays as it is. False if it has no such entry point. */
bool kiln_spirv_keep_entry(kiln_buffer *module, const char *name, kiln_stage stage);

#endif
