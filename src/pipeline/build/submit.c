/* A single job from an engine's own tools. */
#include "pipeline/build/builder.h"

#include "core/text.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

static bool is_well_formed(const kiln_job_desc *desc) {
    for (size_t i = 0; i < desc->define_count; i++)
        if (!desc->defines || !desc->defines[i].name)
            return false;
    return desc->source && !kiln_has_null_text(desc->arguments, desc->argument_count) &&
           !kiln_has_null_text(desc->include_folders, desc->include_folder_count);
}

static kiln_result read_settings(const kiln_job_desc *desc, kiln_arena *arena, kiln_settings *settings) {
    kiln_location where = KILN_IN_FILE(desc->source);
    *settings = (kiln_settings){.source = desc->source,
                                .where = where,
                                .preamble = desc->preamble,
                                .include_folders = (const char **)desc->include_folders,
                                .include_folder_count = desc->include_folder_count,
                                .defines = KILN_ARENA_NEW(arena, kiln_define, desc->define_count),
                                .compiler = {desc->compiler, ".", where},
                                .args = KILN_ARENA_NEW(arena, kiln_word, desc->argument_count)};
    kiln_options *options = &settings->options;
    *options =
        (kiln_options){.language = desc->language,
                       .stage = desc->stage,
                       .entry = desc->entry,
                       .profile = desc->profile,
                       .environment = desc->environment,
                       .optimization = desc->optimization,
                       .debug = desc->debug,
                       .reflect = desc->reflect,
                       .shifts = {desc->shift_b, desc->shift_t, desc->shift_s, desc->shift_u},
                       .format = desc->format,
                       .format_version = desc->format_version,
                       .compiler = desc->compiler ? kiln_compiler_from_path(desc->compiler) : KILN_COMPILER_DEFAULT};
    if (desc->compiler && !options->compiler)
        return KILN_FAIL(&desc->reporter, KILN_ERROR_ARGUMENT, "options.compiler", where,
                         "'%s' is none of shaderc, glslc, slangc, dxc and fxc", desc->compiler);
    /* In a descriptor, zero asks for nothing. */
    options->asked_by_keys = (desc->optimization ? KILN_ASKED_LEVEL : 0) |
                             (desc->environment ? KILN_ASKED_ENVIRONMENT : 0) |
                             (desc->shift_b | desc->shift_t | desc->shift_s | desc->shift_u ? KILN_ASKED_SHIFTS : 0);
    for (size_t i = 0; i < desc->argument_count; i++)
        settings->args[settings->arg_count++] = (kiln_word){desc->arguments[i], ".", where};
    return kiln_options_choose_compiler(options, desc->source, where, &desc->reporter);
}

static kiln_result read_defines(const kiln_job_desc *desc, kiln_define *defines, size_t *count) {
    for (size_t i = 0; i < desc->define_count; i++) {
        kiln_define define = {desc->defines[i].name, desc->defines[i].value ? desc->defines[i].value : "1"};
        KILN_TRY(kiln_define_check(&define, KILN_IN_FILE(desc->source), &desc->reporter));
        kiln_defines_set(defines, count, define);
    }
    return KILN_OK;
}

kiln_result kiln_submit_settings(kiln_builder *builder, const kiln_prepare_context *context, kiln_settings *settings,
                                 kiln_span text, int32_t priority, kiln_job **out) {
    kiln_unit *unit;
    KILN_TRY(kiln_prepare(context, settings, text, &unit));
    kiln_define *defines = settings->defines;
    kiln_relevance relevance = {.matters = KILN_NEW(bool, settings->define_count)};
    kiln_defines_weigh(unit, &settings->options, defines, settings->define_count, &relevance);
    size_t kept = 0;
    for (size_t i = 0; i < settings->define_count; i++)
        if (relevance.matters[i])
            defines[kept++] = defines[i];
    kiln_job_spec spec = {kiln_options_encode(&settings->options), kiln_defines_encode(defines, kept), unit->bundle,
                          relevance.why_tokens_mislead ? KILN_ROUTE_NO_TOKENS : KILN_ROUTE_ALL_SAVINGS};
    *out = kiln_scheduler_submit(builder->scheduler, &spec, priority);
    kiln_blob_release(spec.options);
    kiln_blob_release(spec.defines);
    free(relevance.matters);
    return KILN_OK;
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
    const char *root = kiln_path_absolute(&arena, ".");
    kiln_sources *sources = kiln_sources_create(&(kiln_sources_desc){root, &inputs, desc.include, desc.user});
    kiln_prepare_context context = {root, builder->toolbox, sources, &inputs, &arena, &desc.reporter};
    kiln_span text = {desc.text, desc.text && !desc.text_size ? strlen(desc.text) : desc.text_size};
    kiln_settings settings;
    kiln_result result = read_settings(&desc, &arena, &settings);
    if (!result)
        result = read_defines(&desc, settings.defines, &settings.define_count);
    if (!result)
        result = kiln_submit_settings(builder, &context, &settings, text, desc.priority, out);
    kiln_sources_destroy(sources);
    kiln_inputs_free(&inputs);
    kiln_arena_free(&arena);
    return result;
}
