/* Tells make and ninja what the library depends on. */
#include "pipeline/build/run.h"

#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"

/* Never exists, so the build is always run, and Kiln finds out for itself whether there is work. */
#define ALWAYS_RUN "kiln-always-run"

/* False for a path that make or ninja would take for something else, however it is escaped. */
static bool add_path(kiln_buffer *out, const char *path) {
    for (const char *c = path; *c; c++)
        if ((unsigned char)*c < ' ' || strchr("\\;=|%*?[<>^&'\"`", *c) || (*c == ')' && !c[1]))
            return false;
    if (*path == '~')
        kiln_buffer_add_text(out, "./");
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            kiln_buffer_add_char(out, *path == '$' ? '$' : '\\');
        kiln_buffer_add_char(out, *path);
    }
    return true;
}

/* A file that was looked for and not found would change the build by appearing, and that changes its folder. */
static const char *watched_path(kiln_run *run, const kiln_input *input) {
    const char *path = input->path;
    while (!input->present && kiln_file_stat(path).kind == KILN_FILE_MISSING && strcmp(path, "/") != 0)
        path = kiln_path_folder(&run->arena, path);
    return kiln_text_equal(path, run->place.root) ? run->place.shown_folder : kiln_run_shown_path(run, path);
}

static void add_dependency(kiln_table *escaped, const char *path) {
    kiln_buffer text = {0};
    if (!add_path(&text, path))
        kiln_buffer_add_text(&text, ALWAYS_RUN);
    kiln_table_insert(escaped, kiln_buffer_span(&text), NULL);
    kiln_buffer_free(&text);
}

static const char *target_of(const kiln_run *run) {
    return run->desc.depfile_target ? run->desc.depfile_target : run->output;
}

static void gather(kiln_run *run, kiln_table *escaped) {
    for (size_t i = 0; i < kiln_inputs_count(&run->inputs); i++)
        add_dependency(escaped, watched_path(run, kiln_inputs_at(&run->inputs, i)));
    add_dependency(escaped, run->builder->tool.path);
    /* These are no targets of theirs, and this way one that goes missing is built again. */
    const char *target = kiln_path_normal(&run->arena, kiln_path_absolute(&run->arena, target_of(run)));
    for (size_t i = 0; i < kiln_inputs_count(&run->outputs); i++) {
        const char *path = kiln_path_normal(&run->arena, kiln_inputs_at(&run->outputs, i)->path);
        bool is_library = kiln_ends_with(path, KILN_CHUNK_SUFFIX) || kiln_ends_with(path, "/" KILN_MANIFEST_NAME);
        if ((is_library || run->desc.depfile_outputs) && !kiln_text_equal(path, target))
            add_dependency(escaped, path);
    }
}

/* Both tools go by times. A file saved during the build is older than the library and yet not in it. */
void kiln_run_date_target(kiln_run *run) {
    int64_t now = kiln_wall_clock_ns();
    kiln_file_set_time(target_of(run), kiln_inputs_unchanged(&run->inputs, NULL) ? now : (int64_t)KILN_SECOND);
}

kiln_result kiln_run_claim_depfile(kiln_run *run, kiln_claims *claims) {
    const kiln_build_desc *desc = &run->desc;
    kiln_result result = kiln_claim_named_output(claims, desc->depfile, KILN_OUTPUT_DATA, &desc->reporter);
    if (result || !desc->depfile)
        return result;
    /* Its time is set. It may well be one of the outputs. */
    const kiln_claim *earlier = desc->depfile_target ? kiln_claims_add(claims, desc->depfile_target, true) : NULL;
    return earlier && !earlier->writes ? kiln_claim_output(claims, desc->depfile_target, &desc->reporter) : KILN_OK;
}

kiln_result kiln_run_write_depfile(kiln_run *run) {
    const kiln_build_desc *desc = &run->desc;
    const char *target = target_of(run);
    kiln_buffer text = {0};
    if (!add_path(&text, target))
        return KILN_FAIL(&desc->reporter, KILN_ERROR_ARGUMENT, "depfile.target", KILN_IN_FILE(desc->depfile),
                         "make and ninja cannot read a target named '%s'", target);
    kiln_table paths = {0};
    gather(run, &paths);
    kiln_buffer_add_char(&text, ':');
    for (size_t i = 0; i < paths.count; i++)
        kiln_buffer_format(&text, " \\\n  %s", paths.entries[i].key.data);
    kiln_buffer_add_char(&text, '\n');
    /* Without these, make stops when a header has been deleted. */
    for (size_t i = 0; i < paths.count; i++)
        kiln_buffer_format(&text, "%s:\n", paths.entries[i].key.data);
    int error = kiln_file_write(desc->depfile, kiln_buffer_span(&text), KILN_SURVIVE_KILL);
    kiln_table_free(&paths);
    kiln_buffer_free(&text);
    if (error)
        return KILN_FAIL(&desc->reporter, KILN_ERROR_IO, "depfile.write", KILN_IN_FILE(desc->depfile),
                         "cannot write it: %s", kiln_os_error_text(error));
    return KILN_OK;
}
