#include "cli/commands.h"

#include <stdio.h>

static kiln_exit run(kiln_arguments *arguments) {
    (void)arguments;
    fputs("kiln: error: 'asset' is not built yet\n", stderr);
    return KILN_EXIT_FAILED;
}

const kiln_command kiln_asset_command = {
    .name = "asset", .operands = "", .summary = "Not built yet", .examples = "  kiln asset\n", .run = run};
