/* The values that pass from a vertex shader to a pixel shader, and their locations. */
#ifndef KILN_SPIRV_VARYINGS_H
#define KILN_SPIRV_VARYINGS_H

#include "core/buffer.h"

#include <kiln/shader.h>

/* Null unless it is an output of a vertex shader or an input of a pixel shader. Compilers put the name of a struct
 * or of the direction before the first dot, which is dropped. */
const char *kiln_varying_name(const kiln_reflected *item, kiln_stage stage);
/* The locations that it takes. 0 for a block or struct, whose size is not known. */
uint32_t kiln_varying_size(const kiln_reflected *item);

/* Moves varyings, in the module and in what it declared. `locations` reads " name=0 other=1 ". */
void kiln_varyings_apply(const char *locations, kiln_stage stage, kiln_buffer *module, kiln_buffer *declared);

#endif
