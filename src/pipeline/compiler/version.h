/* What a compiler says of its own version. */
#ifndef KILN_COMPILER_VERSION_H
#define KILN_COMPILER_VERSION_H

#include "pipeline/compiler/identify.h"

/* Runs the program, and appends all that it answers. False if that is not how this compiler answers. */
bool kiln_ask_version(const kiln_external *external, kiln_buffer *answer);
/* The option that it is asked with. */
const char *kiln_version_option(kiln_compiler_id compiler);
/* The version in such an answer, as fully as it is given. Empty if there is none. */
const char *kiln_version_in(const char *answer, kiln_arena *arena);
/* The version among the resources of a Windows library. Empty if there is none. */
const char *kiln_version_of_dll(kiln_span file, kiln_arena *arena);

#endif
