#include "pipeline/build/run.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan/shader_maps.h"
#include "system/path.h"

const char *kiln_shown_path(const kiln_project_place *place, kiln_arena *arena, const char *path) {
    size_t length = strlen(place->root);
    if (kiln_starts_with(path, place->root) && path[length] == '/')
        path += length + 1;
    return kiln_path_join(arena, place->shown_folder, path);
}

const char *kiln_run_shown_path(kiln_run *run, const char *path) {
    return kiln_shown_path(&run->place, &run->arena, path);
}

static void report(void *user, const kiln_diagnostic *diagnostic) {
    kiln_run *run = user;
    size_t start = run->log.size;
    kiln_log_add(&run->log, diagnostic);
    bool is_new = true;
    if (diagnostic->severity != KILN_SEVERITY_NOTE)
        kiln_table_insert(&run->reported, (kiln_span){run->log.data + start, run->log.size - start}, &is_new);
    if (!is_new) {
        kiln_buffer_truncate(&run->log, start);
        return;
    }
    run->stats.warnings += diagnostic->severity == KILN_SEVERITY_WARNING;
    kiln_diagnostic shown = *diagnostic;
    shown.file = shown.file ? kiln_run_shown_path(run, shown.file) : NULL;
    if (run->desc.reporter.report)
        run->desc.reporter.report(run->desc.reporter.user, &shown);
}

bool kiln_build_desc_is_well_formed(const kiln_build_desc *desc) {
    for (size_t i = 0; i < desc->setting_count; i++)
        if (!desc->settings || !desc->settings[i].name || !desc->settings[i].value)
            return false;
    return !kiln_has_null_text(desc->targets, desc->target_count) &&
           !kiln_has_null_text(desc->order_by, desc->order_by_count) &&
           !kiln_has_null_text(desc->strip_to, desc->strip_to_count) &&
           !kiln_has_null_text(desc->only, desc->only_count) && (!desc->output || *desc->output);
}

void kiln_run_begin_at(kiln_run *run, kiln_builder *builder, const kiln_build_desc *desc,
                       const kiln_project_place *place) {
    *run = (kiln_run){.builder = builder, .place = *place, .reporter = {report, run}};
    kiln_desc_read(&run->desc, sizeof run->desc, desc);
}

kiln_result kiln_run_begin(kiln_run *run, kiln_builder *builder, const kiln_build_desc *their_desc) {
    kiln_run_begin_at(run, builder, their_desc, &(kiln_project_place){0});
    const kiln_build_desc *desc = &run->desc;
    if (!builder || !kiln_build_desc_is_well_formed(desc))
        return KILN_FAIL(&desc->reporter, KILN_ERROR_ARGUMENT, "build.argument", KILN_NOWHERE,
                         "a build needs a builder, an output that is not empty, and lists with no null in them");
    kiln_result result = kiln_project_locate(desc->project, &run->arena, &desc->reporter, &run->place);
    if (!result)
        run->output = desc->output ? desc->output : kiln_project_default_output(&run->place, &run->arena);
    return result;
}

kiln_result kiln_run_plan(kiln_run *run) {
    kiln_run_select(run);
    kiln_build_desc desc = run->desc;
    desc.only = run->only.items;
    desc.only_count = run->only.count;
    kiln_result result =
        kiln_plan_create(&run->place, &desc, run->builder->toolbox, &run->inputs, &run->reporter, &run->plan);
    run->stats.permutations = run->plan.permutation_count;
    run->stats.jobs = run->plan.jobs.count;
    run->planned_names = run->plan.names.items;
    run->planned_name_count = run->plan.names.count;
    return result;
}

bool kiln_run_is_current(kiln_run *run) {
    kiln_shader_maps_list_again(&run->plan);
    return kiln_inputs_unchanged(&run->inputs, NULL);
}

void kiln_run_free(kiln_run *run) {
    for (size_t i = 0; run->jobs && i < run->plan.jobs.count; i++)
        kiln_job_release(run->jobs[i]);
    free(run->jobs);
    free(run->only.items);
    kiln_recording_destroy(run->order_by);
    kiln_recording_destroy(run->strip_to);
    kiln_plan_free(&run->plan);
    kiln_inputs_free(&run->inputs);
    kiln_inputs_free(&run->outputs);
    kiln_inputs_free(&run->layout);
    kiln_table_free(&run->reported);
    kiln_buffer_free(&run->log);
    kiln_arena_free(&run->arena);
}
