/* The options that send a build's work to other machines. */
#ifndef KILN_CLI_FARM_OPTIONS_H
#define KILN_CLI_FARM_OPTIONS_H

#include "cli/command.h"

#include <kiln/build.h>

extern const kiln_option kiln_farm_options[];

/* False after a usage error. */
bool kiln_read_farm_options(const kiln_arguments *arguments, kiln_builder_desc *desc);

#endif
