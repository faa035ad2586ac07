/* A project's build, from start to end. */
#include "pipeline/build/run.h"

#include "system/path.h"

static kiln_packed pack(kiln_run *run) {
    const kiln_plan *plan = &run->plan;
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(&run->arena, kiln_pack_leaf, plan->jobs.count);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_product *product = kiln_job_product(run->jobs[i]);
        const kiln_options *options = &plan->jobs.items[i].recipe->settings.options;
        leaves[i] =
            (kiln_pack_leaf){product->code, product->reflection, options->stage, options->environment, options->entry};
    }
    kiln_pack_entry *entries = KILN_ARENA_NEW(&run->arena, kiln_pack_entry, plan->shaders.count);
    for (size_t i = 0; i < plan->shaders.count; i++) {
        const kiln_planned_shader *shader = plan->shaders.items[i];
        entries[i] = (kiln_pack_entry){&shader->space.entry, shader->space.rule_texts.items,
                                       shader->space.rule_texts.count, &shader->diagram};
    }
    return kiln_pack(entries, plan->shaders.count, leaves, plan->jobs.count);
}

static void expect_output(kiln_run *run, const char *name, const kiln_buffer *bytes) {
    const char *path = kiln_path_join(&run->arena, kiln_path_absolute(&run->arena, run->output), name);
    kiln_inputs_expect(&run->outputs, path, kiln_buffer_span(bytes));
    run->stats.library_bytes += bytes->size;
}

static kiln_result write_library(kiln_run *run) {
    kiln_packed packed = pack(run);
    kiln_result result = run->desc.check ? kiln_run_check(run, &packed) : KILN_OK;
    if (!result)
        result = kiln_packed_commit(&packed, run->output, &run->desc.reporter);
    if (!result) {
        run->stats.shaders = packed.shader_count;
        expect_output(run, KILN_MANIFEST_NAME, &packed.manifest);
        expect_output(run, packed.chunk_name, &packed.chunk);
        kiln_stamp_save(run);
    }
    kiln_packed_free(&packed);
    return result;
}

static kiln_result build(kiln_run *run) {
    kiln_result result = kiln_run_plan(run);
    if (result)
        return result;
    result = kiln_run_compile(run);
    if (result != KILN_ERROR_CANCELLED)
        kiln_run_report(run);
    if (!result)
        result = write_library(run);
    if (result == KILN_ERROR_CANCELLED)
        kiln_report(&run->reporter, KILN_SEVERITY_ERROR, "build.cancelled", KILN_NOWHERE, "the build was cancelled");
    kiln_scheduler_settle(run->builder->scheduler);
    kiln_store_flush(run->builder->store, &run->desc.reporter);
    return result;
}

kiln_result kiln_build_project(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_stats *stats) {
    kiln_run run;
    kiln_result result = kiln_run_begin(&run, builder, desc);
    if (!result && (run.desc.check || !kiln_stamp_restore(&run)))
        result = build(&run);
    if (!result && run.desc.depfile)
        result = kiln_run_write_depfile(&run);
    if (stats)
        kiln_desc_write(stats, &run.stats, sizeof run.stats);
    kiln_run_free(&run);
    return result;
}
