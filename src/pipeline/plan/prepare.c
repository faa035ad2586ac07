#include "pipeline/plan/prepare.h"

#include "core/text.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/source/sources.h"

/* "2023" accepts 2023.2.1, and "2023.2" does not accept 2023.20. */
static kiln_result check_pin(const kiln_settings *settings, const char *path, const char *version,
                             const kiln_reporter *reporter) {
    const kiln_word *pin = &settings->compiler_version;
    if (!pin->text || (kiln_starts_with(version, pin->text) && !kiln_is_digit(version[strlen(pin->text)])))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_VERSION, "compiler.version", pin->where,
                     "%s is pinned to version %s, and %s %s%s", kiln_compiler_name(settings->options.compiler),
                     pin->text, path, *version ? "is " : "does not tell its version", version);
}

static kiln_result prepare_external(const kiln_prepare_context *context, kiln_settings *settings,
                                    kiln_external_command *command) {
    kiln_options *options = &settings->options;
    kiln_location where = settings->compiler.text ? settings->compiler.where : settings->where;
    if (context->inputs->confined_to)
        return KILN_FAIL(context->reporter, KILN_ERROR_UNSUPPORTED, "compiler.untrusted", where,
                         "a project that is not trusted may use only the embedded compiler; if you would let its "
                         "author run programs here, give --trust");
    KILN_TRY(kiln_external_command_gather(settings, context->root, context->arena, context->reporter, command));
    kiln_arguments_read(options, &command->arguments);
    const char **folders = KILN_ARENA_NEW(context->arena, const char *, settings->include_folder_count);
    for (size_t i = 0; i < settings->include_folder_count; i++)
        folders[i] = kiln_sources_relative(context->sources, settings->include_folders[i]);
    options->include_folders = kiln_encode_texts(context->arena, folders, settings->include_folder_count);

    kiln_external_request request = {.compiler = options->compiler,
                                     .program = command->program,
                                     .companions = command->companions.items,
                                     .companion_count = command->companions.count,
                                     .variables = command->variables,
                                     .where = where};
    const kiln_external *external;
    KILN_TRY(kiln_toolbox_find(context->toolbox, &request, context->inputs, context->reporter, &external));
    settings->external = external;
    options->compiler_identity = external->identity;
    options->splits = external->splits;
    options->preprocesses_without_target =
        options->compiler == KILN_COMPILER_FXC ||
        (options->compiler == KILN_COMPILER_DXC && kiln_external_is_older(external, "1.9"));
    return check_pin(settings, external->path, external->version, context->reporter);
}

static kiln_result prepare_embedded(const kiln_prepare_context *context, kiln_settings *settings) {
    KILN_TRY(
        check_pin(settings, "the embedded one", kiln_toolbox_worker(context->toolbox)->version, context->reporter));
    for (size_t i = 0; i < settings->arg_count; i++)
        KILN_TRY(kiln_options_add_argument(&settings->options, settings->args[i].text, settings->args[i].where,
                                           context->reporter));
    return KILN_OK;
}

/* Only the values of axes are not seen here, and the worker refuses a job that one of those lets out. */
static bool reaches_outside(const kiln_unit *unit, const kiln_settings *settings) {
    kiln_scan values = {0};
    for (size_t i = 0; i < settings->define_count; i++)
        kiln_scan_text(&values, kiln_span_of(settings->defines[i].value));
    unit->scans[unit->scan_count] = &values;
    bool reaches = kiln_scans_reach_outside(unit->scans, unit->scan_count + 1);
    unit->scans[unit->scan_count] = NULL;
    kiln_scan_free(&values);
    return reaches;
}

static kiln_result complete_options(const kiln_prepare_context *context, kiln_settings *settings,
                                    const kiln_unit *unit) {
    kiln_options *options = &settings->options;
    kiln_entry_search search = {
        unit, settings->defines, settings->define_count, settings->axis_names, settings->axis_count, settings->where};
    KILN_TRY(kiln_options_take_from_source(options, &search, context->arena, context->reporter));
    KILN_TRY(kiln_options_complete(options, settings->source, settings->where, context->reporter));
    if (!settings->pair || !kiln_options_make_spirv(options))
        return KILN_OK;
    if (options->stage != KILN_STAGE_VERTEX && options->stage != KILN_STAGE_PIXEL)
        return KILN_FAIL(context->reporter, KILN_ERROR_INPUT, "pair.stage", settings->where,
                         "only vertex and pixel shaders can be in a `pair`");
    /* The name keeps its jobs apart from those of other pairs, which may come to need other locations. */
    options->varyings = kiln_arena_format(context->arena, " (%s) ", settings->pair);
    options->reflect = true;
    return KILN_OK;
}

static kiln_result read_sources(const kiln_prepare_context *context, const kiln_settings *settings, kiln_span text,
                                kiln_unit **unit) {
    const kiln_options *options = &settings->options;
    bool is_external = options->compiler != KILN_COMPILER_SHADERC;
    kiln_unit_desc desc = {.source = settings->source,
                           .text = text,
                           .include_folders = settings->include_folders,
                           .include_folder_count = settings->include_folder_count,
                           .preamble = settings->preamble,
                           .for_external = is_external,
                           .searches_includers = is_external && options->compiler != KILN_COMPILER_SLANGC,
                           .defines = settings->defines,
                           .define_count = settings->define_count,
                           .axes = settings->fixed_axes,
                           .axis_count = settings->fixed_axis_count};
    if (is_external && *settings->external->own_folder)
        desc.own_folder = settings->external->own_folder;
    return kiln_sources_unit(context->sources, &desc, settings->source_where, context->reporter, unit);
}

kiln_result kiln_prepare(const kiln_prepare_context *context, kiln_settings *settings, kiln_span text,
                         kiln_unit **unit) {
    kiln_options *options = &settings->options;
    bool is_external = options->compiler != KILN_COMPILER_SHADERC;
    kiln_external_command command = {0};
    kiln_result result =
        is_external ? prepare_external(context, settings, &command) : prepare_embedded(context, settings);
    if (!result)
        result = read_sources(context, settings, text, unit);
    if (!result && !options->given_whole)
        result = complete_options(context, settings, *unit);
    if (!result && is_external) {
        options->stays_local = reaches_outside(*unit, settings);
        result = kiln_arguments_write(options, &command.arguments, context->arena, settings->where, context->reporter);
    }
    free(command.arguments.items);
    free(command.companions.items);
    return result;
}
