/* Tokens and passwords, which never come from a command line, where any user could read them. */
#ifndef KILN_SYSTEM_SECRET_H
#define KILN_SYSTEM_SECRET_H

#include "core/buffer.h"
#include "core/memory.h"

/* The environment variable `name`, or else the one line in the file that `name`_FILE names; null if neither is set.
 * False, with `why`, if it cannot be used. `why` never holds the secret. */
bool kiln_secret_read(const char *name, kiln_arena *arena, const char **secret, kiln_buffer *why);

#endif
