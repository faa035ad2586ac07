/* A project's build, from start to end. */
#include "pipeline/build/export.h"
#include "pipeline/plan/shader_maps.h"

static kiln_result build(kiln_run *run) {
    kiln_result result = kiln_run_plan(run);
    if (!result)
        result = kiln_run_check_chunks(run);
    if (!result)
        result = kiln_run_read_recordings(run);
    if (!result)
        result = kiln_run_strip(run, false);
    if (!result)
        result = kiln_run_check_export(run);
    if (result)
        return result;
    result = kiln_run_compile(run);
    if (!result)
        result = kiln_run_strip(run, true);
    if (result != KILN_ERROR_CANCELLED)
        kiln_run_report(run);
    if (!result)
        result = kiln_run_write_library(run);
    if (!result) {
        kiln_shader_maps_list_again(&run->plan);
        kiln_stamp_save(run);
    }
    kiln_builder_flush(run->builder, &run->desc.reporter);
    return result;
}

/* The depfile is no part of a stamp, so it may be another than the last build's. */
static kiln_result write_depfile_alone(kiln_run *run) {
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, &run->inputs);
    for (size_t i = 0; i < kiln_inputs_count(&run->outputs); i++)
        kiln_claims_add(&claims, kiln_inputs_at(&run->outputs, i)->path, true);
    kiln_result result = kiln_run_claim_depfile(run, &claims);
    kiln_claims_free(&claims);
    return result ? result : kiln_run_write_depfile(run);
}

kiln_result kiln_run_build(kiln_run *run) {
    run->updates = !run->desc.output && (run->desc.only_count || run->desc.target_count);
    kiln_result result = KILN_OK;
    if (run->desc.check || run->desc.rebalance || !kiln_stamp_restore(run))
        result = build(run);
    else if (run->desc.depfile)
        result = write_depfile_alone(run);
    if (!result && run->desc.depfile)
        kiln_run_date_target(run);
    return result;
}

kiln_result kiln_build_project(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_stats *stats) {
    kiln_run run;
    kiln_result result = kiln_run_begin(&run, builder, desc);
    if (!result)
        result = kiln_run_build(&run);
    if (result == KILN_ERROR_CANCELLED)
        kiln_report(&run.reporter, KILN_SEVERITY_ERROR, "build.cancelled", KILN_NOWHERE, "the build was cancelled");
    if (stats)
        kiln_desc_write(stats, &run.stats, sizeof run.stats);
    kiln_run_free(&run);
    return result;
}
