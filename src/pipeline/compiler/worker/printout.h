/* Diagnostics from what an external compiler printed. */
#ifndef KILN_WORKER_PRINTOUT_H
#define KILN_WORKER_PRINTOUT_H

#include "core/buffer.h"
#include "core/memory.h"

/* Knows the styles of clang, of MSVC, of glslang and of Slang, old and new. A diagnostic with no place is laid to
 * `source_name`. Returns whether there was an error. */
bool kiln_read_printout(const char *text, const char *source_name, kiln_arena *arena, kiln_buffer *log);

#endif
