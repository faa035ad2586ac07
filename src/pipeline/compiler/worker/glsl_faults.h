/* GLSL that glslang accepts, and turns into something else than it says. */
#ifndef KILN_WORKER_GLSL_FAULTS_H
#define KILN_WORKER_GLSL_FAULTS_H

#include "core/buffer.h"
#include "core/memory.h"

/* As kiln_find_hlsl_fault. */
const char *kiln_find_glsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena);

#endif
