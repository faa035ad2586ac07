#include "pipeline/build/explain.h"

#include "core/text.h"
#include "system/path.h"

static bool unit_reaches(kiln_run *run, const kiln_unit *unit, const kiln_change *change) {
    kiln_arena arena = {0};
    const char *path = kiln_path_normal(&arena, change->path);
    kiln_listing listing;
    bool found = false;
    kiln_listing_read(kiln_blob_span(unit->bundle->listing), &arena, &listing);
    for (uint32_t i = 0; i < listing.file_count && !found; i++)
        found = kiln_text_equal(
            path, kiln_path_normal(&arena, kiln_path_join(&arena, run->place.root, listing.files[i].name)));
    kiln_arena_free(&arena);
    return found;
}

static bool plan_reaches(kiln_run *run, const kiln_change *change) {
    const kiln_unit *tried = NULL;
    for (size_t i = 0; i < run->plan.jobs.count; i++) {
        const kiln_unit *unit = run->plan.jobs.items[i].recipe->unit;
        if (unit != tried && unit_reaches(run, unit, change))
            return true;
        tried = unit;
    }
    return false;
}

kiln_changes kiln_explain_changes(kiln_run *run) {
    kiln_last_build last;
    kiln_changes changes = {.has_last_build = kiln_last_build_load(run, &last)};
    changes.compiler = changes.has_last_build && !last.same_compiler;
    changes.settings = changes.has_last_build && !last.same_settings;
    for (size_t i = 0; changes.has_last_build && i < kiln_inputs_count(&last.inputs); i++) {
        kiln_input *input = kiln_inputs_at(&last.inputs, i);
        kiln_input_change how = kiln_input_compare(input);
        if (how == KILN_INPUT_SAME || how == KILN_INPUT_SETTLED)
            continue;
        kiln_change change = {kiln_arena_text(&run->arena, input->path),
                              how == KILN_INPUT_EDITED     ? "was edited"
                              : how == KILN_INPUT_APPEARED ? "has appeared"
                                                           : "is gone",
                              false};
        change.is_source = plan_reaches(run, &change);
        KILN_PUSH(changes.files, change);
    }
    kiln_inputs_free(&last.inputs);
    return changes;
}

static void add_reason(kiln_table *reasons, const char *text) {
    kiln_table_insert(reasons, kiln_span_of(text), NULL);
}

static bool add_file_reasons(kiln_run *run, const kiln_changes *changes, const kiln_unit *unit, kiln_table *reasons) {
    bool any = false;
    for (const kiln_change *change = changes->files.items; change < changes->files.items + changes->files.count;
         change++) {
        if (unit ? !change->is_source || !unit_reaches(run, unit, change) : change->is_source)
            continue;
        add_reason(reasons,
                   kiln_arena_format(&run->arena, "%s %s", kiln_run_shown_path(run, change->path), change->what));
        any = true;
    }
    return any;
}

bool kiln_explain_job(kiln_run *run, const kiln_changes *changes, uint32_t job, kiln_table *reasons) {
    kiln_job_spec spec = kiln_planned_job_spec(&run->plan.jobs.items[job]);
    if (kiln_scheduler_is_cached(run->builder->scheduler, &spec))
        return true;
    if (!changes->has_last_build) {
        add_reason(reasons, "this cache holds no finished build of the project");
    } else if (changes->compiler) {
        add_reason(reasons, "the compiler has changed");
    } else if (!add_file_reasons(run, changes, run->plan.jobs.items[job].recipe->unit, reasons)) {
        if (changes->settings)
            add_reason(reasons, "--set is not what it was");
        if (!add_file_reasons(run, changes, NULL, reasons) && !changes->settings)
            add_reason(reasons, "the last build left it out, or the cache has dropped it");
    }
    return false;
}

kiln_plain_command kiln_explain_command_for(const kiln_planned_shader *shader, const uint32_t *chosen,
                                            kiln_arena *arena) {
    const kiln_recipe *recipe = kiln_recipe_of(shader, chosen);
    const kiln_settings *settings = &recipe->settings;
    kiln_plain_command command = {0};
    KILN_PUSH(command.arguments, "glslc");
    kiln_options_for_glslc(&settings->options, arena, &command.arguments);
    size_t count;
    kiln_define *defines = kiln_recipe_defines(recipe, &shader->space, chosen, true, &count);
    for (size_t i = 0; i < count; i++)
        KILN_PUSH(command.arguments, kiln_arena_format(arena, "-D%s=%s", defines[i].name, defines[i].value));
    free(defines);
    for (size_t i = 0; i < settings->include_folder_count; i++)
        KILN_PUSH(command.arguments, kiln_arena_format(arena, "-I%s", settings->include_folders[i]));
    const char *source = recipe->unit->bundle->source_name;
    if (settings->preamble)
        command.input = kiln_arena_format(arena, "%s\n#include \"%s\"\n", settings->preamble, source);
    KILN_PUSH(command.arguments,
              settings->preamble ? "-" : kiln_arena_format(arena, "%s%s", *source == '-' ? "./" : "", source));
    if (recipe->unit->uses_pragma_once)
        command.caveat = "glslc ignores #pragma once, so it fails if such a file is included twice";
    return command;
}
