/* Every command of `kiln`. */
#ifndef KILN_CLI_COMMANDS_H
#define KILN_CLI_COMMANDS_H

#include "cli/command.h"

/* In the order of --help. Ends with a null. */
extern const kiln_command *const kiln_commands[];

#endif
