/* A module's globals in the terms of kiln/shader.h. */
#ifndef KILN_SPIRV_DESCRIBE_H
#define KILN_SPIRV_DESCRIBE_H

#include "pipeline/spirv/globals.h"

#include <kiln/shader.h>

/* False for a variable that is none of those kinds, such as a built-in, a descriptor heap or a ray's payload. */
bool kiln_spirv_kind_of(const kiln_spirv_globals *globals, const kiln_spirv_global *variable,
                        kiln_reflected_kind *kind);
/* Appends all that the module declares, for every entry point, as reflection.h describes. */
void kiln_spirv_describe(kiln_span module, kiln_buffer *declared);
/* Appends the types in a block of varyings, as in "float2; float3[2]; ". Nothing if it is no block. */
void kiln_spirv_describe_members(kiln_span module, const kiln_reflected *varying, kiln_buffer *types);

#endif
