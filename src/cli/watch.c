#include "cli/commands.h"

#include <stdio.h>

static kiln_exit run(kiln_arguments *arguments) {
    (void)arguments;
    fputs("kiln: error: 'watch' is not built yet\n", stderr);
    return KILN_EXIT_FAILED;
}

const kiln_command kiln_watch_command = {
    .name = "watch", .operands = "", .summary = "Not built yet", .examples = "  kiln watch\n", .run = run};
