/* From a plan and the products of its jobs to the library on disk. */
#include "pipeline/build/run.h"

#include "pipeline/pack/pack.h"
#include "runtime/library/library.h"
#include "system/path.h"

static kiln_packed pack(kiln_run *run) {
    const kiln_plan *plan = &run->plan;
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(&run->arena, kiln_pack_leaf, plan->jobs.count);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_product *product = kiln_job_product(run->jobs[i]);
        const kiln_options *options = &plan->jobs.items[i].recipe->settings.options;
        leaves[i] = (kiln_pack_leaf){
            product->code,   product->reflection, product->debug,       plan->jobs.items[i].is_base,
            options->format, options->stage,      options->environment, kiln_options_output_entry(options)};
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

static kiln_result check(kiln_run *run, const kiln_packed *packed) {
    kiln_library *library;
    kiln_result result =
        kiln_library_open_bytes(&(kiln_library_desc){.path = run->output, .reporter = run->desc.reporter},
                                kiln_buffer_span(&packed->manifest), kiln_buffer_span(&packed->chunk), &library);
    if (!result)
        result = kiln_run_check(run, library, NULL);
    kiln_library_close(library);
    return result;
}

kiln_result kiln_run_write_library(kiln_run *run) {
    kiln_packed packed = pack(run);
    kiln_result result = run->desc.check ? check(run, &packed) : KILN_OK;
    if (!result)
        result = kiln_packed_commit(&packed, run->output, &run->desc.reporter);
    if (!result) {
        run->stats.shaders = packed.shader_count;
        expect_output(run, KILN_MANIFEST_NAME, &packed.manifest);
        expect_output(run, packed.chunk_name, &packed.chunk);
    }
    kiln_packed_free(&packed);
    return result;
}
