/* The values that pass from a vertex shader to a pixel shader, and moving those and resources. */
#ifndef KILN_SPIRV_VARYINGS_H
#define KILN_SPIRV_VARYINGS_H

#include "core/buffer.h"
#include "core/memory.h"

#include <kiln/shader.h>

/* Null unless it is an output of a vertex shader or an input of a pixel shader. Compilers put the name of a struct
 * or of the direction before the first dot, which is dropped. */
const char *kiln_varying_name(const kiln_reflected *item, kiln_stage stage);
/* The locations that it takes. 0 for a block or struct, whose size is not known. */
uint32_t kiln_varying_size(const kiln_reflected *item);

/* Says where a varying or a resource is to go. A varying's `binding` is its location. */
const char *kiln_move_word(kiln_arena *arena, const kiln_reflected *item, uint32_t set, uint32_t binding);
/* Moves them, in the module and in what it declared. `moves` has a space before each such word. */
void kiln_varyings_apply(const char *moves, kiln_stage stage, kiln_buffer *module, kiln_buffer *declared);

#endif
