#include "cli/library_options.h"
#include "core/text.h"
#include "runtime/library/library.h"

/* The reader checks every checksum. The identity takes SHA-256, which only the tools have, and every chunk. */
static kiln_result verify(const kiln_library *library, bool partial, const kiln_reporter *reporter) {
    kiln_result result = kiln_library_verify(library);
    if (result)
        return partial && result == KILN_ERROR_NOT_FOUND ? KILN_OK : result;
    kiln_content content = {0};
    result = kiln_content_load(&content, library, reporter);
    kiln_content_free(&content);
    return result;
}

static kiln_result verify_debug_data(const kiln_library *library, const kiln_reporter *reporter) {
    kiln_library *debug;
    kiln_result result = kiln_library_open_debug(library, false, &debug);
    if (!result)
        result = verify(debug, false, reporter);
    else if (result == KILN_ERROR_NOT_FOUND)
        result = KILN_OK;
    kiln_library_close(debug);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *path = arguments->operands.items[0];
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_library *library;
    bool partial = kiln_option_value(arguments, "--partial");
    kiln_reporter reporter = partial ? kiln_ignoring_missing_chunks(&results.reporter) : results.reporter;
    kiln_result result = kiln_open_library_operand(arguments, &reporter, &library);
    if (!result)
        result = verify(library, partial, &reporter);
    if (!result && !partial)
        result = verify_debug_data(library, &reporter);
    const kiln_library_info *info = kiln_library_get_info(library);
    if (!result && results.object)
        kiln_json_set_text(results.object, "identity", info->identity);
    else if (!result)
        kiln_print("%s is %s: %u shader%s, identity %s\n", path, partial ? "sound" : "whole",
                   (unsigned)info->shader_count, kiln_plural(info->shader_count), info->identity);
    kiln_library_close(library);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--partial", NULL, NULL, "Allow chunks to be absent, as in a game without its extra content"},
    {0},
};

const kiln_command kiln_verify_command = {
    .name = "verify",
    .operands = "LIB",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Check every byte of a library",
    .examples = "  kiln verify build/shaders\n",
    .options = {options, kiln_patch_option, kiln_json_option},
    .run = run,
};
