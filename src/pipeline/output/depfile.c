#include "pipeline/output/output.h"

#include "core/text.h"
#include "pipeline/plan/project_log.h"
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
static const char *watched_path(const kiln_project_place *place, const kiln_input *input, kiln_arena *arena) {
    const char *path = input->path;
    while (!input->present && kiln_file_stat(path).kind == KILN_FILE_MISSING && strcmp(path, "/") != 0)
        path = kiln_path_folder(arena, path);
    return kiln_text_equal(path, place->root) ? place->shown_folder : kiln_shown_path(place, arena, path);
}

static void add_dependency(kiln_table *escaped, const char *path) {
    kiln_buffer text = {0};
    if (!add_path(&text, path))
        kiln_buffer_add_text(&text, ALWAYS_RUN);
    kiln_table_add(escaped, kiln_buffer_span(&text));
    kiln_buffer_free(&text);
}

static const char *target_of(const kiln_output_desc *desc) {
    return desc->depfile_target ? desc->depfile_target : desc->library;
}

/* Saving a file there may change the folder's time, which would then pass for a build. */
static bool holds_an_input(const char *folder, const kiln_inputs *inputs, kiln_arena *arena) {
    folder = kiln_path_future(arena, folder);
    for (size_t i = 0; i < kiln_inputs_count(inputs); i++) {
        const kiln_input *input = kiln_inputs_at(inputs, i);
        if (input->present && kiln_text_equal(kiln_path_folder(arena, kiln_path_normal(arena, input->path)), folder))
            return true;
    }
    return false;
}

static void gather(const kiln_output_desc *desc, const kiln_inputs *inputs, const kiln_inputs *outputs,
                   kiln_table *escaped) {
    kiln_arena arena = {0};
    for (size_t i = 0; i < kiln_inputs_count(inputs); i++)
        add_dependency(escaped, watched_path(desc->place, kiln_inputs_at(inputs, i), &arena));
    add_dependency(escaped, desc->worker_path);
    if (desc->has_unread_sources || holds_an_input(target_of(desc), inputs, &arena))
        add_dependency(escaped, ALWAYS_RUN);
    /* Outputs are listed as inputs too, so that one that goes missing is built again. */
    const char *target = kiln_path_normal(&arena, kiln_path_absolute(&arena, target_of(desc)));
    for (size_t i = 0; i < kiln_inputs_count(outputs); i++) {
        const char *path = kiln_path_normal(&arena, kiln_inputs_at(outputs, i)->path);
        bool is_library = kiln_ends_with(path, KILN_CHUNK_SUFFIX) || kiln_ends_with(path, "/" KILN_MANIFEST_NAME);
        if ((is_library || desc->depfile_outputs) && !kiln_text_equal(path, target))
            add_dependency(escaped, path);
    }
    kiln_arena_free(&arena);
}

/* Both tools go by times. A file saved during the build is older than the library and yet not in it. */
void kiln_depfile_date_target(const kiln_output_desc *desc, kiln_inputs *inputs) {
    if (!desc->depfile)
        return;
    int64_t now = kiln_wall_clock_ns();
    kiln_file_set_time(target_of(desc), kiln_inputs_unchanged(inputs, NULL) ? now : (int64_t)KILN_SECOND);
}

static bool may_replace(const char *path) {
    kiln_buffer text = {0};
    if (kiln_file_stat(path).kind == KILN_FILE_REGULAR && !kiln_ends_with(path, ".d"))
        kiln_file_read(path, &text, NULL);
    const char *rule = strstr(kiln_buffer_text(&text), ": \\\n  ");
    bool is_depfile = !text.size || (rule && !memchr(text.data, '\n', (size_t)(rule - text.data)));
    kiln_buffer_free(&text);
    return is_depfile;
}

kiln_result kiln_depfile_claim(const kiln_output_desc *desc, kiln_claims *claims) {
    kiln_result result = kiln_claim_named_output(claims, desc->depfile, KILN_OUTPUT_DATA, desc->reporter);
    if (result || !desc->depfile)
        return result;
    if (!may_replace(desc->depfile))
        return KILN_FAIL(
            desc->reporter, KILN_ERROR_ARGUMENT, "output.exists", KILN_IN_FILE(desc->depfile),
            "this output would overwrite a file that is no depfile; choose another name, or remove the file");
    /* Its time is set. It may well be one of the outputs. */
    const kiln_claim *earlier = desc->depfile_target ? kiln_claims_add(claims, desc->depfile_target, true) : NULL;
    return earlier && !earlier->writes ? kiln_claim_output(claims, desc->depfile_target, desc->reporter) : KILN_OK;
}

kiln_result kiln_depfile_write(const kiln_output_desc *desc, const kiln_inputs *inputs, const kiln_inputs *outputs) {
    if (!desc->depfile)
        return KILN_OK;
    const char *target = target_of(desc);
    kiln_buffer text = {0};
    if (!add_path(&text, target))
        return KILN_FAIL(desc->reporter, KILN_ERROR_ARGUMENT, "depfile.target", KILN_IN_FILE(desc->depfile),
                         "make and ninja cannot read a target named '%s'", target);
    kiln_table paths = {0};
    gather(desc, inputs, outputs, &paths);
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
        return KILN_FAIL(desc->reporter, KILN_ERROR_IO, "depfile.write", KILN_IN_FILE(desc->depfile),
                         "cannot write it: %s", kiln_os_error_text(error));
    return KILN_OK;
}
