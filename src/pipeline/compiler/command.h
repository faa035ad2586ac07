/* The placeholders of a project's own `command`. */
#ifndef KILN_COMPILER_COMMAND_H
#define KILN_COMPILER_COMMAND_H

#include "pipeline/compiler/options.h"

/* `name` has no braces. */
bool kiln_is_command_placeholder(const char *name);
/* Whether the options' command has the placeholder, which is given with its braces. */
bool kiln_command_has(const kiln_options *options, const char *placeholder);

#endif
