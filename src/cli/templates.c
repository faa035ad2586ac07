#include "cli/output.h"
#include "core/report.h"
#include "pipeline/material/builtin.h"
#include "system/path.h"

/* An edited copy is the user's work, so it is never replaced. */
static kiln_result copy_out(const kiln_embedded_file *file, const char *path, const kiln_reporter *reporter) {
    kiln_buffer existing = {0};
    int error = kiln_file_read(path, &existing, NULL);
    bool is_same = !error && kiln_span_equal(kiln_buffer_span(&existing), kiln_span_of(file->text));
    kiln_buffer_free(&existing);
    if (!error && !is_same)
        kiln_report(reporter, KILN_SEVERITY_WARNING, "templates.exists", KILN_IN_FILE(path),
                    "this differs from the built-in file, and was left as it is");
    if (kiln_os_error_is_missing(error))
        error = kiln_file_write(path, kiln_span_of(file->text), KILN_SURVIVE_KILL);
    return error ? KILN_FAIL(reporter, KILN_ERROR_IO, "templates.write", KILN_IN_FILE(path), "cannot write it: %s",
                             kiln_os_error_text(error))
                 : KILN_OK;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *folder = arguments->operands.items[0];
    kiln_reporter reporter = kiln_stderr_reporter();
    for (const kiln_embedded_file *file = kiln_builtin_files; file->name; file++)
        if (copy_out(file, kiln_path_join(&arguments->arena, folder, file->name), &reporter))
            return KILN_EXIT_FAILED;
    printf("The built-in files are in %s. A project uses a copy that its `shader_maps` names, or one in its folder "
           "kiln/.\n",
           folder);
    return KILN_EXIT_DONE;
}

const kiln_command kiln_templates_command = {
    .name = "templates",
    .operands = "DIR",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Copy out the built-in passes and vertex factories, to start your own from",
    .examples = "  kiln templates renderer\n",
    .run = run,
};
