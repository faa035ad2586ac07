/* The options that the commands which read a project or a cache have in common. */
#ifndef KILN_CLI_PROJECT_OPTIONS_H
#define KILN_CLI_PROJECT_OPTIONS_H

#include "cli/command.h"

#include <kiln/build.h>

extern const kiln_option kiln_selection_options[], kiln_cache_options[];

/* Both return false after a usage error. */
bool kiln_read_selection_options(kiln_arguments *arguments, kiln_build_desc *desc);
bool kiln_read_cache_options(const kiln_arguments *arguments, kiln_builder_desc *desc);

#endif
