#include "pipeline/pack/patch.h"

#include "cli/library_options.h"
#include "core/text.h"
#include "runtime/library/library.h"
#include "system/thread.h"

/* Mounts the file as a game would, so that a faulty patch is never shipped. */
static kiln_result write_and_try(const char *old, const char *path, kiln_span bytes, const kiln_reporter *reporter) {
    int error = kiln_file_write(path, bytes, KILN_SURVIVE_POWER_LOSS);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "patch.write", KILN_IN_FILE(path), "cannot write it: %s",
                         kiln_os_error_text(error));
    if (kiln_file_stat(path).kind != KILN_FILE_REGULAR)
        return KILN_OK;
    kiln_loaded_library patched = {0};
    kiln_result result = kiln_load_library(old, &path, 1, reporter, &patched);
    kiln_loaded_library_free(&patched);
    if (result)
        kiln_file_remove(path);
    return result;
}

static kiln_result check_output(const char *const *libraries, const char *output, const kiln_reporter *reporter) {
    kiln_claims claims = {0};
    kiln_claim_library(&claims, libraries[0]);
    kiln_claim_library(&claims, libraries[1]);
    kiln_result result = kiln_claim_named_output(&claims, output, KILN_OUTPUT_DATA, reporter);
    kiln_claims_free(&claims);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char **operands = arguments->operands.items, *output = kiln_option_value(arguments, "--output");
    if (!output || kiln_text_equal(output, "-"))
        return kiln_usage_error(arguments, "say where the patch goes, with -o FILE");
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_loaded_library old = {0}, now = {0};
    kiln_result result = kiln_load_library(operands[0], NULL, 0, &results.reporter, &old);
    if (!result)
        result = kiln_load_library(operands[1], NULL, 0, &results.reporter, &now);
    if (!result)
        result = check_output(operands, output, &results.reporter);
    kiln_buffer bytes = {0};
    if (!result) {
        kiln_pack_options options = {.level = KILN_PACK_RELEASE, .threads = kiln_core_count()};
        kiln_patch_write(&old.content, &now.content, now.library->is_release, &options, &bytes);
        result = write_and_try(operands[0], output, kiln_buffer_span(&bytes), &results.reporter);
    }
    if (!result && results.object) {
        kiln_json_set_text(results.object, "old", old.library->info.identity);
        kiln_json_set_text(results.object, "new", now.library->info.identity);
        kiln_json_set_number(results.object, "patch_bytes", bytes.size);
    } else if (!result) {
        printf("Wrote %s (%s), from %.12s to %.12s\n", output, kiln_size_text(&arguments->arena, bytes.size),
               old.library->info.identity, now.library->info.identity);
    }
    kiln_buffer_free(&bytes);
    kiln_loaded_library_free(&old);
    kiln_loaded_library_free(&now);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE", "Where the patch goes"},
    {0},
};

const kiln_command kiln_patch_command = {
    .name = "patch",
    .operands = "OLD NEW -o FILE",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Write the difference between two libraries as one small file",
    .examples = "  kiln patch shipped/shaders build/shaders -o 1.1.patch\n",
    .options = {options, kiln_json_option},
    .run = run,
};
