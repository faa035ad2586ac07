#include "pipeline/pack/apply.h"

#include "cli/library_options.h"
#include "runtime/library/library.h"

static kiln_exit run(kiln_arguments *arguments) {
    if (!kiln_option_value(arguments, "--output"))
        return kiln_usage_error(arguments, "say where the joined library goes, with -o LIB");
    kiln_results results;
    kiln_results_begin(&results, arguments);
    size_t count = arguments->operands.count;
    kiln_library **libraries = KILN_ARENA_NEW(&arguments->arena, kiln_library *, 2 * count),
                 **debug = libraries + count;
    bool release = kiln_option_value(arguments, "--release");
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < count && !result; i++) {
        result = kiln_library_open(
            &(kiln_library_desc){.path = arguments->operands.items[i], .reporter = results.reporter}, &libraries[i]);
        if (result)
            break;
        release |= libraries[i]->is_release;
        result = kiln_library_open_debug(libraries[i], false, &debug[i]);
        result = result == KILN_ERROR_NOT_FOUND ? KILN_OK : result;
    }
    kiln_content content = {0}, debug_content = {0};
    if (!result)
        result = kiln_content_merge(&content, libraries, count, &results.reporter);
    if (!result)
        result = kiln_content_merge(&debug_content, debug, count, &results.reporter);
    if (!result)
        result = kiln_write_library(arguments, &results, &content, release, &debug_content);
    kiln_content_free(&content);
    kiln_content_free(&debug_content);
    for (size_t i = 0; i < 2 * count; i++)
        kiln_library_close(libraries[i]);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "LIB", "Where the joined library goes; it may be one of them"},
    {"--release", NULL, NULL, "Pack as small as can be; the default if any of them was"},
    {0},
};

const kiln_command kiln_merge_command = {
    .name = "merge",
    .operands = "LIB... -o LIB",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Join libraries that were built on different hosts",
    .examples = "  kiln merge linux/shaders windows/shaders -o shaders\n",
    .options = {options, kiln_json_option},
    .run = run,
};
