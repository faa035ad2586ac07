/* The command lines of dxc and of fxc, from which it descends. Both take '/' as well as '-'. */
#include "pipeline/compiler/dialect.h"

#include "core/text.h"

static const char *const stage_prefixes[KILN_STAGE_COUNT] = {
    [KILN_STAGE_VERTEX] = "vs", [KILN_STAGE_HULL] = "hs",    [KILN_STAGE_DOMAIN] = "ds", [KILN_STAGE_GEOMETRY] = "gs",
    [KILN_STAGE_PIXEL] = "ps",  [KILN_STAGE_COMPUTE] = "cs", [KILN_STAGE_TASK] = "as",   [KILN_STAGE_MESH] = "ms",
};

static const char *const levels[] = {"?O0", "?O1", "?O2", "?O3", "?Od", "?Oconfig=*", NULL};
static const char *const debug_flags[] = {
    "?Zi", "?Zs", "?Zss", "?Zsb", "?fspv-debug*", "?Qembed_debug", "?Qsource_in_debug_module", "?Qpdb_in_private",
    NULL};

/* The value of -T or -E, which may be joined to it. */
static const char *value_of(const char *word, const char *next, char letter) {
    if ((*word != '-' && *word != '/') || word[1] != letter)
        return NULL;
    return word[2] ? word + 2 : next;
}

static void read_argument(kiln_options *options, const char *word, const char *next) {
    const char *value;
    if ((value = value_of(word, next, 'T'))) {
        options->profile = value;
        options->stage = kiln_stage_from_profile(value);
        options->asked_by_args |= KILN_ASKED_PROFILE;
    } else if ((value = value_of(word, next, 'E'))) {
        options->entry = value;
        options->asked_by_args |= KILN_ASKED_ENTRY;
    } else if ((value = kiln_flag_value(word, "-fspv-entrypoint-name="))) {
        options->output_entry = value;
    } else if ((value = kiln_flag_value(word, "-fspv-target-env="))) {
        kiln_read_environment_argument(options, (kiln_span){value, KILN_MIN(strlen(value), strlen("vulkan1.0"))});
        options->spirv_version = strstr(value, "spirv1.4") ? 4 + 1 : 0;
    } else if (kiln_text_equal(word, "-spirv")) {
        options->asked_by_args |= KILN_ASKED_FORMAT;
    }
}

static void write_profile_and_entry(const kiln_options *options, const kiln_command_line *line) {
    static const char *const own_levels[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = "-O3", [KILN_OPTIMIZE_SIZE] = "-O1", [KILN_OPTIMIZE_NONE] = "-Od"};
    const char *prefix = stage_prefixes[options->stage];
    if (kiln_options_make_root_signature(options))
        prefix = "rootsig";
    KILN_ADD(line, "-nologo");
    if (!(options->asked_by_args & KILN_ASKED_PROFILE))
        KILN_ADD(line, "-T",
                 kiln_arena_format(line->arena, "%s_%s", prefix ? prefix : "lib", kiln_shader_model(options)));
    if (prefix && !(options->asked_by_args & KILN_ASKED_ENTRY))
        KILN_ADD(line, "-E", options->entry);
    if (kiln_is_asked_by_key(options, KILN_ASKED_LEVEL))
        KILN_ADD(line, own_levels[options->optimization]);
}

/* dxc chooses the version of SPIR-V by the environment, so Kiln asks for the environment that has that version. */
static const char *write_spirv_target(const kiln_options *options, const kiln_command_line *line) {
    static const char *const by_minor[] = {"vulkan1.0",         NULL,        NULL,       "vulkan1.1",
                                           "vulkan1.1spirv1.4", "vulkan1.2", "vulkan1.3"};
    if (!(options->asked_by_args & KILN_ASKED_FORMAT))
        KILN_ADD(line, "-spirv");
    kiln_add_vulkan_shifts(options, line);
    if (options->asked_by_args & KILN_ASKED_ENVIRONMENT)
        return NULL;
    const char *name = by_minor[kiln_options_spirv_minor(options)];
    if (!name)
        return "dxc cannot make SPIR-V 1.1 or 1.2; set `spirv` to 1.0, or to 1.3 or later";
    KILN_ADD_FORMAT(line, "-fspv-target-env=%s", name);
    return NULL;
}

static const char *write_dxc_keys(const kiln_options *options, const kiln_text_list *args,
                                  const kiln_command_line *line, const kiln_command_line *debug) {
    bool to_spirv = kiln_options_make_spirv(options), is_ray_stage = options->stage >= KILN_STAGE_RAY_GENERATION;
    write_profile_and_entry(options, line);
    /* SPIR-V ignores -exports. The worker drops the other entry points there. */
    if (is_ray_stage && !to_spirv && !kiln_has_flag(args, "?exports"))
        KILN_ADD(line, "-exports", options->entry);
    bool has_own_debug =
        kiln_has_flag(args, "?Zi") || kiln_has_flag(args, "?Zs") || kiln_has_flag(args, "?fspv-debug*");
    if (options->debug && !has_own_debug)
        KILN_ADD(options->debug_apart ? debug : line, "-Zi");
    if (options->debug && !options->debug_apart && !to_spirv && !kiln_has_flag(args, "?Zs"))
        KILN_ADD(line, "-Qembed_debug");
    /* The PDB then has the hash of the code that ships, by which debuggers find it. */
    if (options->debug_apart && !to_spirv && !kiln_has_flag(args, "?Zss") && !kiln_has_flag(args, "?Zsb"))
        KILN_ADD(debug, "-Zsb");
    if (kiln_has_flag(args, "?Fre") && options->debug_apart)
        return "-Fre cannot go with `debug: separate`, since Kiln keeps one file beside the code; the PDB has the "
               "reflection too";
    return to_spirv ? write_spirv_target(options, line) : NULL;
}

static void write_dxc_command(const kiln_invocation *in, const kiln_command_line *line) {
    size_t first = line->words->count;
    kiln_add_stored_arguments(in, line);
    for (size_t i = first; in->side_folder && i + 1 < line->words->count; i++)
        if (kiln_is_flag(line->words->items[i], (const char *[]){"?Fre", NULL}))
            line->words->items[i + 1] = kiln_arena_format(line->arena, "%sreflection", in->side_folder);
    kiln_add_defines_and_folders(in, false, line);
    if (in->step == KILN_STEP_DEBUG && !kiln_options_make_spirv(in->options))
        KILN_ADD(line, "-Fd", in->side_folder);
    if (in->output && in->step != KILN_STEP_PREPROCESS)
        KILN_ADD(line, "-Fo", in->output);
    else if (in->output && kiln_external_is_older(in->external, "1.7.2212"))
        KILN_ADD(line, "-P", in->output);
    else if (in->output)
        KILN_ADD(line, "-P", "-Fi", in->output);
    kiln_add_source(in, line);
}

static const char *write_fxc_keys(const kiln_options *options, const kiln_text_list *args,
                                  const kiln_command_line *line, const kiln_command_line *debug) {
    if (options->stage > KILN_STAGE_COMPUTE)
        return "fxc has no task, mesh or ray stages; use `format: dxil`";
    write_profile_and_entry(options, line);
    if (options->debug && !kiln_has_flag(args, "?Zi"))
        KILN_ADD(options->debug_apart ? debug : line, "-Zi");
    return NULL;
}

static void write_fxc_command(const kiln_invocation *in, const kiln_command_line *line) {
    /* fxc refuses to preprocess when it is given a profile. */
    if (in->step == KILN_STEP_PREPROCESS)
        KILN_ADD(line, "-nologo");
    else
        kiln_add_stored_arguments(in, line);
    kiln_add_defines_and_folders(in, false, line);
    if (in->step == KILN_STEP_DEBUG)
        KILN_ADD(line, "-Qstrip_debug", "-Fd", in->side_folder);
    if (in->output)
        KILN_ADD(line, in->step == KILN_STEP_PREPROCESS ? "-P" : "-Fo", in->output);
    kiln_add_source(in, line);
}

const kiln_dialect kiln_dxc_dialect = {levels, debug_flags, read_argument, write_dxc_keys, write_dxc_command};
const kiln_dialect kiln_fxc_dialect = {levels, debug_flags, read_argument, write_fxc_keys, write_fxc_command};
