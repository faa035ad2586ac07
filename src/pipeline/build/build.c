#include "pipeline/build/build.h"

#include "pipeline/build/library.h"
#include "pipeline/build/recorded.h"
#include "pipeline/build/stamp.h"
#include "pipeline/plan/shader_maps.h"

/* What compiling and packing need beside the plan. */
typedef struct preparation {
    kiln_chunk_settings chunks;
    kiln_recording *order_by, *strip_to; /* Null unless they were given. */
} preparation;

/* All that can fail before any time goes into compiling. */
static kiln_result prepare(const kiln_build_request *request, kiln_build_inputs *inputs, preparation *out) {
    const kiln_build_desc *desc = &request->desc;
    kiln_plan *plan = &inputs->plan;
    KILN_TRY(kiln_build_request_plan(request, &inputs->files, plan));
    KILN_TRY(kiln_chunk_settings_read(plan, &out->chunks));
    KILN_TRY(kiln_check_layout(request, &out->chunks, &inputs->layout));
    KILN_TRY(kiln_read_recordings(desc->order_by, desc->order_by_count, plan->inputs, &desc->reporter, &out->order_by));
    KILN_TRY(kiln_read_recordings(desc->strip_to, desc->strip_to_count, plan->inputs, &desc->reporter, &out->strip_to));
    if (out->strip_to)
        KILN_TRY(kiln_strip_plan(plan, out->strip_to, desc->strip_to_count == 1 ? desc->strip_to[0] : NULL));
    return kiln_export_check(&request->outputs, plan);
}

static kiln_result build(const kiln_build_request *request, kiln_build_inputs *inputs, kiln_inputs *outputs,
                         kiln_build_stats *stats) {
    kiln_plan *plan = &inputs->plan;
    preparation prepared = {0};
    kiln_job **jobs = NULL;
    kiln_result result = prepare(request, inputs, &prepared);
    if (!result)
        result = kiln_compile_plan(&request->compile, plan, &jobs, stats);
    if (!result && prepared.strip_to)
        kiln_strip_pairs(plan, prepared.strip_to, jobs);
    stats->permutations = plan->permutation_count;
    stats->jobs = plan->jobs.count;
    if (jobs && result != KILN_ERROR_CANCELLED) {
        stats->shader_maps = plan->shader_map_count;
        stats->failed = kiln_report_jobs(plan, jobs);
    }
    if (!result)
        result = kiln_build_library(request, &(kiln_library_sources){plan, jobs, &prepared.chunks, prepared.order_by},
                                    &inputs->layout, outputs, stats);
    if (!result) {
        kiln_shader_maps_list_again(plan);
        kiln_stamp_save(request, plan, outputs, stats);
    }
    if (jobs)
        kiln_builder_flush(request->builder, &request->desc.reporter);
    kiln_release_jobs(plan, jobs);
    kiln_recording_destroy(prepared.order_by);
    kiln_recording_destroy(prepared.strip_to);
    kiln_chunk_settings_free(&prepared.chunks);
    return result;
}

/* The depfile is no part of a stamp, so it may be another than the last build's. */
static kiln_result write_depfile_alone(const kiln_output_desc *desc, const kiln_inputs *inputs,
                                       const kiln_inputs *outputs) {
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, inputs);
    for (size_t i = 0; i < kiln_inputs_count(outputs); i++)
        kiln_claims_add(&claims, kiln_inputs_at(outputs, i)->path, true);
    kiln_result result = kiln_depfile_claim(desc, &claims);
    kiln_claims_free(&claims);
    return result ? result : kiln_depfile_write(desc, inputs, outputs);
}

kiln_result kiln_build_run(const kiln_build_request *request, kiln_build_inputs *inputs, kiln_build_stats *stats) {
    kiln_inputs outputs = {0};
    kiln_result result = KILN_OK;
    if (request->desc.check || request->desc.rebalance || !kiln_stamp_restore(request, &inputs->files, &outputs, stats))
        result = build(request, inputs, &outputs, stats);
    else if (request->desc.depfile)
        result = write_depfile_alone(&request->outputs, &inputs->files, &outputs);
    if (!result)
        kiln_depfile_date_target(&request->outputs, &inputs->files);
    stats->warnings = request->log.warning_count;
    kiln_inputs_free(&outputs);
    return result;
}

void kiln_build_inputs_free(kiln_build_inputs *inputs) {
    kiln_plan_free(&inputs->plan);
    kiln_inputs_free(&inputs->files);
    kiln_inputs_free(&inputs->layout);
}

kiln_result kiln_build_project(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_stats *stats) {
    kiln_build_request request;
    kiln_build_inputs inputs = {0};
    kiln_build_stats own = {0};
    kiln_result result = kiln_build_request_read(builder, desc, &request);
    if (!result)
        result = kiln_build_run(&request, &inputs, &own);
    if (result == KILN_ERROR_CANCELLED)
        kiln_report(&request.log.reporter, KILN_SEVERITY_ERROR, "build.cancelled", KILN_NOWHERE,
                    "the build was cancelled");
    if (stats)
        kiln_desc_write(stats, &own, sizeof own);
    kiln_build_inputs_free(&inputs);
    kiln_build_request_free(&request);
    return result;
}
