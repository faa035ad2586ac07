#include "cli/commands.h"

#include <stdio.h>

static kiln_exit run(kiln_arguments *arguments) {
    (void)arguments;
    fputs("kiln: error: 'view' is not built yet\n", stderr);
    return KILN_EXIT_FAILED;
}

const kiln_command kiln_view_command = {
    .name = "view", .operands = "", .summary = "Not built yet", .examples = "  kiln view\n", .run = run};
