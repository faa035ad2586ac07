#include "pipeline/build/prepare.h"

#include "core/text.h"
#include "pipeline/build/plan.h"
#include "pipeline/compiler/arguments.h"
#include "system/path.h"

typedef struct preparer {
    const kiln_workshop *workshop;
    kiln_settings *settings;
    kiln_text_list arguments;
    KILN_ARRAY(kiln_companion) companions;
} preparer;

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

static const char *absolute_path(const kiln_workshop *workshop, const kiln_word *word) {
    kiln_arena *arena = workshop->arena;
    return kiln_path_join(arena, workshop->root,
                          kiln_path_join(arena, word->folder, kiln_path_with_slashes(arena, word->text)));
}

/* A word that names a file makes that file a part of the compiler. */
static bool take_if_file(preparer *p, const kiln_word *word) {
    const char *path = absolute_path(p->workshop, word);
    bool is_file = kiln_file_stat(path).kind == KILN_FILE_REGULAR;
    if (is_file)
        KILN_PUSH(p->companions, (kiln_companion){word->text, path});
    return is_file;
}

/* What Kiln does not track would go stale, and what it does not collect would be lost. */
static kiln_result refuse_untracked(const preparer *p, const kiln_word *word) {
    static const char *const outputs[] = {"-o",       "-reflection-json",
                                          "-depfile", "?Fo*",
                                          "?Fd*",     "?Fh*",
                                          "?Fc*",     "?Fe*",
                                          "?Fr*",     "?Fsh*",
                                          "-M",       "-MD",
                                          "-MF*",     "-P"};
    static const char *const inputs[] = {"@*", "-I*", "-D*", "*.slang", "*.hlsl", "*.hlsli", "*.h"};
    const char *text = word->text, *slash = strchr(text, '/');
    bool is_known = p->settings->options.compiler != KILN_COMPILER_COMMAND;
    if (is_known && kiln_glob_match_any(outputs, KILN_COUNT(outputs), text) && strchr("-/", *text))
        return KILN_FAIL(p->workshop->reporter, KILN_ERROR_INPUT, "options.argument", word->where,
                         "the file that '%s' asks for would be lost, since Kiln keeps only the code and its debug info",
                         text);
    bool names_folder = slash && slash[1] && !strchr(text, '{') && kiln_file_stat(slash).kind == KILN_FILE_FOLDER;
    if (names_folder || (is_known && kiln_glob_match_any(inputs, KILN_COUNT(inputs), text)))
        return KILN_FAIL(
            p->workshop->reporter, KILN_ERROR_INPUT, "options.argument", word->where,
            "Kiln could not track what '%s' brings in; use `defines` and `include`, or include or import it", text);
    return KILN_OK;
}

static kiln_result add_args(preparer *p) {
    for (const kiln_word *arg = p->settings->args; arg < p->settings->args + p->settings->arg_count; arg++) {
        kiln_result result = refuse_untracked(p, arg);
        if (result)
            return result;
        if (strpbrk(arg->text, "./") && *arg->text != '-')
            take_if_file(p, arg);
        KILN_PUSH(p->arguments, arg->text);
    }
    return KILN_OK;
}

static kiln_result add_command(preparer *p) {
    const kiln_settings *settings = p->settings;
    kiln_result result = KILN_OK;
    bool has_args = false;
    for (size_t i = 1; i < settings->command->count && !result; i++) {
        kiln_word word = {settings->command->items[i]->text, settings->compiler.folder,
                          settings->command->items[i]->where};
        if (kiln_text_equal(word.text, "{args}")) {
            has_args = true;
            result = add_args(p);
            continue;
        }
        result = refuse_untracked(p, &word);
        take_if_file(p, &word);
        KILN_PUSH(p->arguments, word.text);
    }
    if (!result && !has_args && settings->arg_count)
        return KILN_FAIL(p->workshop->reporter, KILN_ERROR_INPUT, "options.argument", settings->args[0].where,
                         "`command` has no {args} for this to go into");
    return result;
}

static kiln_span encode_texts(kiln_arena *arena, const char *const *texts, size_t count) {
    kiln_buffer bytes = {0};
    for (size_t i = 0; i < count; i++)
        kiln_put_text(&bytes, texts[i]);
    kiln_span encoded = {kiln_arena_copy(arena, kiln_buffer_text(&bytes), bytes.size), bytes.size};
    kiln_buffer_free(&bytes);
    return encoded;
}

static kiln_result find_compiler(preparer *p) {
    const kiln_workshop *workshop = p->workshop;
    kiln_settings *settings = p->settings;
    kiln_options *options = &settings->options;
    for (const kiln_word *file = settings->compiler_files;
         file < settings->compiler_files + settings->compiler_file_count; file++)
        if (!take_if_file(p, file))
            return KILN_FAIL(workshop->reporter, KILN_ERROR_NOT_FOUND, "compiler.missing", file->where,
                             "there is no file '%s'", absolute_path(workshop, file));
    const char *program = settings->compiler.text;
    if (program && strpbrk(program, "/\\"))
        program = absolute_path(workshop, &settings->compiler);
    else if (program && kiln_text_equal(program, kiln_compiler_name(options->compiler)))
        program = NULL;
    kiln_external_request request = {options->compiler, program, p->companions.items, p->companions.count,
                                     settings->compiler.text ? settings->compiler.where : settings->where};
    const kiln_external *external;
    kiln_result result =
        kiln_toolbox_find(workshop->toolbox, &request, workshop->inputs, workshop->reporter, &external);
    if (result)
        return result;
    options->compiler_identity = external->identity;
    options->can_preprocess = options->compiler == KILN_COMPILER_DXC || *external->slang_library;
    settings->external = external;
    return check_pin(settings, external->path, external->version, workshop->reporter);
}

static kiln_result prepare_external(const kiln_workshop *workshop, kiln_settings *settings) {
    kiln_options *options = &settings->options;
    if (workshop->inputs->confined_to)
        return KILN_FAIL(workshop->reporter, KILN_ERROR_UNSUPPORTED, "compiler.untrusted",
                         settings->compiler.text ? settings->compiler.where : settings->where,
                         "a project that is not trusted may use only the embedded compiler; if you would let its "
                         "author run programs here, give --trust");
    preparer p = {.workshop = workshop, .settings = settings};
    if (!options->given_whole)
        kiln_arguments_from_options(options, workshop->arena, &p.arguments);
    kiln_result result = options->compiler == KILN_COMPILER_COMMAND ? add_command(&p) : add_args(&p);
    options->arguments = encode_texts(workshop->arena, p.arguments.items, p.arguments.count);
    const char **folders = KILN_ARENA_NEW(workshop->arena, const char *, settings->include_folder_count);
    for (size_t i = 0; i < settings->include_folder_count; i++)
        folders[i] = kiln_sources_relative(workshop->sources, settings->include_folders[i]);
    options->include_folders = encode_texts(workshop->arena, folders, settings->include_folder_count);
    if (!result)
        result = find_compiler(&p);
    free(p.arguments.items);
    free(p.companions.items);
    return result;
}

static kiln_result prepare_embedded(const kiln_workshop *workshop, kiln_settings *settings) {
    kiln_result result =
        check_pin(settings, "the embedded one", kiln_toolbox_worker(workshop->toolbox)->version, workshop->reporter);
    for (size_t i = 0; i < settings->arg_count && !result; i++)
        result = kiln_options_add_argument(&settings->options, settings->args[i].text, settings->args[i].where,
                                           workshop->reporter);
    return result;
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

kiln_result kiln_prepare(const kiln_workshop *workshop, kiln_settings *settings, kiln_span text, kiln_unit **unit) {
    kiln_options *options = &settings->options;
    bool is_external = options->compiler != KILN_COMPILER_SHADERC;
    if (settings->pair && kiln_options_make_spirv(options)) {
        if (options->stage != KILN_STAGE_VERTEX && options->stage != KILN_STAGE_PIXEL)
            return KILN_FAIL(workshop->reporter, KILN_ERROR_INPUT, "pair.stage", settings->where,
                             "only vertex and pixel shaders can be in a `pair`");
        /* The name keeps its jobs apart from those of other pairs, which may come to need other locations. */
        options->varyings = kiln_arena_format(workshop->arena, " (%s) ", settings->pair);
        options->reflect = true;
    }
    kiln_result result = is_external ? prepare_external(workshop, settings) : prepare_embedded(workshop, settings);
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
    const char *program = !result && options->compiler == KILN_COMPILER_SLANGC
                              ? kiln_path_real(workshop->arena, settings->external->path)
                              : NULL;
    desc.own_folder = program ? kiln_path_folder(workshop->arena, program) : NULL;
    if (!result)
        result = kiln_sources_unit(workshop->sources, &desc, settings->source_where, workshop->reporter, unit);
    if (!result && is_external)
        options->stays_local = reaches_outside(*unit, settings);
    return result;
}

bool kiln_recipe_prepare(kiln_plan *plan, kiln_recipe *recipe, kiln_span text, const kiln_reporter *reporter) {
    kiln_workshop workshop = {plan->place->root, plan->toolbox, plan->sources, plan->inputs, &plan->arena, reporter};
    if (kiln_prepare(&workshop, &recipe->settings, text, &recipe->unit))
        return false;
    recipe->options = kiln_options_encode(&recipe->settings.options);
    return true;
}
