#include "pipeline/build/request.h"

bool kiln_settings_are_well_formed(const kiln_setting *settings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!settings || !settings[i].name || !settings[i].value)
            return false;
    return true;
}

static bool is_well_formed(const kiln_build_desc *desc) {
    return kiln_settings_are_well_formed(desc->settings, desc->setting_count) &&
           !kiln_has_null_text(desc->targets, desc->target_count) &&
           !kiln_has_null_text(desc->order_by, desc->order_by_count) &&
           !kiln_has_null_text(desc->strip_to, desc->strip_to_count) &&
           !kiln_has_null_text(desc->only, desc->only_count) && (!desc->output || *desc->output);
}

kiln_result kiln_build_request_read(kiln_builder *builder, const kiln_build_desc *their_desc,
                                    kiln_build_request *request) {
    *request = (kiln_build_request){.builder = builder};
    kiln_build_desc *desc = &request->desc;
    kiln_desc_read(desc, sizeof *desc, their_desc);
    if (!builder || !is_well_formed(desc))
        return KILN_FAIL(&desc->reporter, KILN_ERROR_ARGUMENT, "build.argument", KILN_NOWHERE,
                         "a build needs a builder, an output that is not empty, and lists with no null in them");
    KILN_TRY(kiln_project_locate(desc->project, &request->arena, &desc->reporter, &request->place));
    kiln_project_log_begin(&request->log, &request->place, &desc->reporter);
    bool keeps_others = !desc->output && (desc->only_count || desc->target_count);
    if (!desc->output)
        desc->output = kiln_project_default_output(&request->place, &request->arena);
    request->selection =
        (kiln_selection){desc->targets, desc->target_count, desc->only, desc->only_count, keeps_others};
    request->compile = (kiln_compile_desc){builder, desc->priority, desc->keep_going, desc->progress, desc->user};
    request->outputs = (kiln_output_desc){.place = &request->place,
                                          .library = desc->output,
                                          .settings = desc->settings,
                                          .setting_count = desc->setting_count,
                                          .axes_header = desc->axes_header,
                                          .files_folder = desc->files_folder,
                                          .headers_folder = desc->headers_folder,
                                          .depfile = desc->depfile,
                                          .depfile_target = desc->depfile_target,
                                          .depfile_outputs = desc->depfile_outputs,
                                          .has_unread_sources = keeps_others && desc->only_count,
                                          .worker_path = builder->tool.path,
                                          .reporter = &desc->reporter};
    return KILN_OK;
}

void kiln_build_request_free(kiln_build_request *request) {
    kiln_project_log_free(&request->log);
    kiln_arena_free(&request->arena);
}

kiln_result kiln_build_request_plan(const kiln_build_request *request, kiln_inputs *inputs, kiln_plan *plan) {
    kiln_plan_desc desc = {
        &request->place, request->desc.settings, request->desc.setting_count, request->builder->toolbox,
        inputs,          &request->log.reporter};
    return kiln_plan_create(&desc, &request->selection, plan);
}
