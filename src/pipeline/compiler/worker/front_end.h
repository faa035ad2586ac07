/* What Kiln checks and mends in the module that glslang's front end gives. */
#ifndef KILN_WORKER_FRONT_END_H
#define KILN_WORKER_FRONT_END_H

#include "core/buffer.h"
#include "core/memory.h"

/* hlsl_faults.c: HLSL that glslang accepts, and turns into something else than it says. */

/* Gives a message about the first such thing that the front end's module uses, or null. The module does not show how
 * things were declared, so `preprocessed` is called for the text where it is needed. */
const char *kiln_find_hlsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena);

/* glsl_faults.c: GLSL that glslang accepts, and turns into something else than it says. */

/* Whether the module converts a constant to another width, which glslang leaves unfolded only where it may have taken
 * that constant from uninitialised memory. */
bool kiln_narrows_a_constant(kiln_span module);
/* As kiln_find_hlsl_fault. */
const char *kiln_find_glsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena);

/* hlsl_bindings.c: bindings for the HLSL resources that name none, as dxc gives them. shaderc would put them all on
 * binding 0. */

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
