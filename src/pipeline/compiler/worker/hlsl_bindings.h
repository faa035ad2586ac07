/* Bindings for the HLSL resources that name none, as dxc gives them. shaderc would put them all on binding 0. */
#ifndef KILN_WORKER_HLSL_BINDINGS_H
#define KILN_WORKER_HLSL_BINDINGS_H

#include "core/buffer.h"

/* What glslang calls the buffer of loose uniforms. */
#define KILN_HLSL_GLOBALS_NAME "$Global"

/* The front end must add this to every binding that the source names, which leaves 0 to mean "none". */
enum {
    KILN_HLSL_BINDING_MARK = 1
};

/* Takes that mark off again, and gives each other resource the lowest free binding of its set, in the order of their
 * declarations. The module does not keep that order, so `preprocessed` is called for the text if it is needed. */
void kiln_number_hlsl_resources(kiln_buffer *module, const char *(*preprocessed)(void *user), void *user);

/* Gives `to` the sets and bindings of `from`, which is the same source compiled with other shifts. */
void kiln_copy_hlsl_bindings(kiln_span from, kiln_buffer *to);

#endif
