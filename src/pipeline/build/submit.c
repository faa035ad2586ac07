/* A single job from an engine's own tools. */
#include "pipeline/build/builder.h"

#include "core/text.h"
#include "pipeline/compiler/options.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

static bool is_well_formed(const kiln_job_desc *desc) {
    for (size_t i = 0; i < desc->define_count; i++)
        if (!desc->defines || !desc->defines[i].name)
            return false;
    return desc->source && !kiln_has_null_text(desc->arguments, desc->argument_count) &&
           !kiln_has_null_text(desc->include_folders, desc->include_folder_count);
}

static kiln_result read_options(const kiln_job_desc *desc, kiln_options *options) {
    *options = (kiln_options){.language = desc->language,
                              .stage = desc->stage,
                              .entry = desc->entry,
                              .profile = desc->profile,
                              .environment = desc->environment,
                              .optimization = desc->optimization,
                              .debug = desc->debug,
                              .reflect = desc->reflect,
                              .shifts = {desc->shift_b, desc->shift_t, desc->shift_s, desc->shift_u}};
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < desc->argument_count && !result; i++)
        result = kiln_options_add_argument(options, desc->arguments[i], KILN_IN_FILE(desc->source), &desc->reporter);
    return result ? result : kiln_options_complete(options, desc->source, KILN_IN_FILE(desc->source), &desc->reporter);
}

static kiln_result read_defines(const kiln_job_desc *desc, kiln_define *defines, size_t *count) {
    for (size_t i = 0; i < desc->define_count; i++) {
        kiln_define define = {desc->defines[i].name, desc->defines[i].value ? desc->defines[i].value : "1"};
        kiln_result result = kiln_define_check(&define, KILN_IN_FILE(desc->source), &desc->reporter);
        if (result)
            return result;
        kiln_defines_set(defines, count, define);
    }
    return KILN_OK;
}

static kiln_job *submit(kiln_builder *builder, const kiln_unit *unit, const kiln_options *options, kiln_define *defines,
                        size_t define_count, int32_t priority) {
    kiln_relevance relevance = {.matters = KILN_NEW(bool, define_count)};
    kiln_defines_weigh(unit, options, defines, define_count, &relevance);
    size_t kept = 0;
    for (size_t i = 0; i < define_count; i++)
        if (relevance.matters[i])
            defines[kept++] = defines[i];
    kiln_job_spec spec = {kiln_options_encode(options), kiln_defines_encode(defines, kept), unit->bundle,
                          relevance.tokens_mislead ? KILN_ROUTE_NO_TOKENS : KILN_ROUTE_ALL_SAVINGS};
    kiln_job *job = kiln_scheduler_submit(builder->scheduler, &spec, priority);
    kiln_blob_release(spec.options);
    kiln_blob_release(spec.defines);
    free(relevance.matters);
    return job;
}

kiln_result kiln_job_submit(kiln_builder *builder, const kiln_job_desc *their_desc, kiln_job **out) {
    kiln_job_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    if (!builder || !out || !is_well_formed(&desc))
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "job.argument", KILN_NOWHERE,
                         "a job needs a builder, a source's name, lists with no null in them, and somewhere to put it");
    kiln_arena arena = {0};
    kiln_inputs inputs = {0};
    kiln_sources *sources =
        kiln_sources_create(&(kiln_sources_desc){kiln_path_absolute(&arena, "."), &inputs, desc.include, desc.user});
    kiln_unit_desc unit_desc = {.source = desc.source,
                                .text = {desc.text, desc.text && !desc.text_size ? strlen(desc.text) : desc.text_size},
                                .include_folders = desc.include_folders,
                                .include_folder_count = desc.include_folder_count,
                                .preamble = desc.preamble};
    kiln_define *defines = KILN_ARENA_NEW(&arena, kiln_define, desc.define_count);
    size_t define_count = 0;
    kiln_options options;
    kiln_unit *unit = NULL;
    kiln_result result = read_options(&desc, &options);
    if (!result)
        result = read_defines(&desc, defines, &define_count);
    if (!result)
        result = kiln_sources_unit(sources, &unit_desc, KILN_NOWHERE, &desc.reporter, &unit);
    if (!result)
        *out = submit(builder, unit, &options, defines, define_count, desc.priority);
    kiln_sources_destroy(sources);
    kiln_inputs_free(&inputs);
    kiln_arena_free(&arena);
    return result;
}
