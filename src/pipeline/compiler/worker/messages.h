/* From shaderc's text to diagnostics. */
#ifndef KILN_WORKER_MESSAGES_H
#define KILN_WORKER_MESSAGES_H

#include "core/buffer.h"
#include "pipeline/compiler/options.h"
#include "pipeline/compiler/worker/includer.h"

#define KILN_SWITCH_COMPILER_HINT                            \
    "the embedded compiler is shaderc " KILN_SHADERC_VERSION \
    "; to use a newer one, set `compiler: glslc` on the shader or its target"

/* How shaderc begins what the optimiser says of a module that it refuses. */
#define KILN_INVALID_MODULE_MESSAGE "shaderc: internal error: compilation succeeded but failed to optimize: "

/* Appends to `log`, and returns whether the compile really succeeded. A failure always logs an error. */
bool kiln_read_messages(const char *text, bool compiler_succeeded, const kiln_options *options,
                        const kiln_includer *includer, kiln_buffer *log);

/* printout.c: diagnostics from what an external compiler printed. */

/* Knows the styles of clang, of MSVC, of glslang and of Slang, old and new. A diagnostic with no place is laid to
 * `source_name`. Returns whether there was an error. */
bool kiln_read_printout(const char *text, const char *source_name, kiln_arena *arena, kiln_buffer *log);

#endif
