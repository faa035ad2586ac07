#include "cli/output.h"
#include "core/text.h"

static kiln_exit run(kiln_arguments *arguments) {
    const char *path = arguments->operands.items[0];
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_library *library;
    kiln_result result = kiln_library_open(&(kiln_library_desc){.path = path, .reporter = results.reporter}, &library);
    if (!result)
        result = kiln_library_verify(library);
    const kiln_library_info *info = kiln_library_get_info(library);
    if (!result && results.object)
        kiln_json_set_text(results.object, "identity", info->identity);
    else if (!result)
        printf("%s is whole: %u shader%s, identity %s\n", path, (unsigned)info->shader_count,
               kiln_plural(info->shader_count), info->identity);
    kiln_library_close(library);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_verify_command = {
    .name = "verify",
    .operands = "LIB",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Check every byte of a library",
    .examples = "  kiln verify build/shaders\n",
    .options = {kiln_json_option},
    .run = run,
};
