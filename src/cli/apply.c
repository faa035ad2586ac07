#include "cli/library_options.h"
#include "runtime/library/library.h"

static kiln_exit run(kiln_arguments *arguments) {
    if (!kiln_option_value(arguments, "--output"))
        return kiln_usage_error(arguments, "say where the new library goes, with -o LIB; it may be OLD");
    const char **operands = arguments->operands.items;
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_loaded_library patched = {0};
    kiln_result result =
        kiln_load_library(operands[0], operands + 1, arguments->operands.count - 1, &results.reporter, &patched);
    /* A patch brings no debug data. What is there stays, and still names the library that it describes. */
    if (!result)
        result = kiln_write_library(arguments, &results, &patched.content, patched.library->is_release, NULL);
    kiln_loaded_library_free(&patched);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "LIB", "Where the new library goes; it may be OLD"},
    {0},
};

const kiln_command kiln_apply_command = {
    .name = "apply",
    .operands = "OLD FILE... -o LIB",
    .fewest_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Rebuild a new library from an old one and its patches",
    .examples =
        "  kiln apply shaders 1.1.patch 1.2.patch -o shaders     nothing is replaced unless the result is right\n",
    .options = {options, kiln_json_option},
    .run = run,
};
