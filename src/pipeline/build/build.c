/* A project's build, from start to end. */
#include "pipeline/build/bindings.h"

static kiln_result build(kiln_run *run) {
    kiln_result result = kiln_run_plan(run);
    if (!result)
        result = kiln_run_check_chunks(run);
    if (result)
        return result;
    result = kiln_run_compile(run);
    if (result != KILN_ERROR_CANCELLED)
        kiln_run_report(run);
    if (!result)
        result = kiln_run_check_bindings(run);
    if (!result)
        result = kiln_run_write_library(run);
    if (!result)
        kiln_stamp_save(run);
    if (result == KILN_ERROR_CANCELLED)
        kiln_report(&run->reporter, KILN_SEVERITY_ERROR, "build.cancelled", KILN_NOWHERE, "the build was cancelled");
    kiln_builder_flush(run->builder, &run->desc.reporter);
    return result;
}

kiln_result kiln_build_project(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_stats *stats) {
    kiln_run run;
    kiln_result result = kiln_run_begin(&run, builder, desc);
    if (!result && (run.desc.check || run.desc.rebalance || !kiln_stamp_restore(&run)))
        result = build(&run);
    if (!result && run.desc.depfile)
        result = kiln_run_write_depfile(&run);
    if (stats)
        kiln_desc_write(stats, &run.stats, sizeof run.stats);
    kiln_run_free(&run);
    return result;
}
