/* Walking a SPIR-V module's instructions. */
#ifndef KILN_SPIRV_MODULE_H
#define KILN_SPIRV_MODULE_H

#include "core/buffer.h"

typedef struct kiln_spirv_instruction {
    uint32_t opcode;
    kiln_span bytes; /* With its first word. */
} kiln_spirv_instruction;

bool kiln_spirv_has_header(kiln_span module);
/* A cursor at the first instruction. */
kiln_cursor kiln_spirv_instructions(kiln_span module);
/* False at the end, and at an instruction that overruns it. */
bool kiln_spirv_next(kiln_cursor *cursor, kiln_spirv_instruction *instruction);

/* Appends the module without its names and source notes, which the optimiser would drop first anyway. */
void kiln_spirv_strip_names(kiln_span module, kiln_buffer *out);

/* Appends the module with each OpString replaced by what `rewrite` appends. The text that it gets ends with a NUL. */
void kiln_spirv_rewrite_strings(kiln_span module, void (*rewrite)(void *user, kiln_span text, kiln_buffer *out),
                                void *user, kiln_buffer *out);

#endif
