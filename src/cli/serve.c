#include "cli/commands.h"

#include <stdio.h>

static kiln_exit run(kiln_arguments *arguments) {
    (void)arguments;
    fputs("kiln: error: 'serve' is not built yet\n", stderr);
    return KILN_EXIT_FAILED;
}

const kiln_command kiln_serve_command = {
    .name = "serve", .operands = "", .summary = "Not built yet", .examples = "  kiln serve\n", .run = run};
