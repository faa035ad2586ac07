/* HLSL that glslang accepts, and turns into something else than it says. */
#ifndef KILN_WORKER_HLSL_FAULTS_H
#define KILN_WORKER_HLSL_FAULTS_H

#include "core/buffer.h"
#include "core/memory.h"

/* Gives a message about the first such thing that the front end's module uses, or null. The module does not show how
 * things were declared, so `preprocessed` is called for the text where it is needed. */
const char *kiln_find_hlsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena);

#endif
