/* slangc's command line. Its order matters: -lang holds for the files after it, -entry for the file before it, and
 * -profile for the -target before it. */
#include "pipeline/compiler/dialect.h"

#include "core/text.h"

enum {
    OWN_SPIRV_MINOR = 5
};

static const char *const languages[] = {
    [KILN_LANGUAGE_GLSL] = "glsl", [KILN_LANGUAGE_HLSL] = "hlsl", [KILN_LANGUAGE_SLANG] = "slang"};

static const char *const stages[KILN_STAGE_COUNT] = {
    [KILN_STAGE_VERTEX] = "vertex",
    [KILN_STAGE_HULL] = "hull",
    [KILN_STAGE_DOMAIN] = "domain",
    [KILN_STAGE_GEOMETRY] = "geometry",
    [KILN_STAGE_PIXEL] = "fragment",
    [KILN_STAGE_COMPUTE] = "compute",
    [KILN_STAGE_TASK] = "amplification",
    [KILN_STAGE_MESH] = "mesh",
    [KILN_STAGE_RAY_GENERATION] = "raygeneration",
    [KILN_STAGE_INTERSECTION] = "intersection",
    [KILN_STAGE_ANY_HIT] = "anyhit",
    [KILN_STAGE_CLOSEST_HIT] = "closesthit",
    [KILN_STAGE_MISS] = "miss",
    [KILN_STAGE_CALLABLE] = "callable",
};

static void read_argument(kiln_options *options, const char *word, const char *next) {
    bool keeps_name = options->output_entry && !*options->output_entry;
    if (kiln_text_equal(word, "-entry")) {
        options->entry = next;
        options->asked_by_args |= KILN_ASKED_ENTRY;
        /* Left to itself, slangc calls every entry point of SPIR-V `main`. */
        if (kiln_options_make_spirv(options) && !keeps_name)
            options->output_entry = "main";
    } else if (kiln_text_equal(word, "-fvk-use-entrypoint-name")) {
        options->output_entry = "";
    } else if (kiln_text_equal(word, "-stage")) {
        options->stage = kiln_stage_from_name(next);
        options->asked_by_args |= KILN_ASKED_STAGE;
    } else if (kiln_text_equal(word, "-profile")) {
        options->profile = next;
        options->asked_by_args |= KILN_ASKED_PROFILE;
    } else if (kiln_text_equal(word, "-target")) {
        options->asked_by_args |= KILN_ASKED_FORMAT;
    } else if (kiln_text_equal(word, "-lang")) {
        for (kiln_language language = KILN_LANGUAGE_GLSL; language <= KILN_LANGUAGE_SLANG; language++)
            options->language = kiln_text_equal(next, languages[language]) ? language : options->language;
    }
}

static void write_profile(const kiln_options *options, const kiln_command_line *line) {
    const char *profile = options->profile;
    bool to_spirv = kiln_options_make_spirv(options), names_spirv = strstr(profile, "spirv_") != NULL;
    unsigned minor = kiln_options_spirv_minor(options);
    if (!*profile && to_spirv) {
        if (options->spirv_version || minor != OWN_SPIRV_MINOR)
            KILN_ADD(line, "-profile", kiln_arena_format(line->arena, "spirv_1_%u", minor));
        return;
    }
    if (options->asked_by_args & KILN_ASKED_PROFILE)
        return;
    bool is_model = !kiln_starts_with(profile, "spirv_") && !kiln_starts_with(profile, "glsl_");
    KILN_ADD(line, "-profile",
             is_model ? kiln_arena_format(line->arena, "sm_%s", kiln_shader_model(options)) : profile);
    if (to_spirv && !names_spirv && (options->spirv_version || options->asked_by_keys & KILN_ASKED_ENVIRONMENT))
        KILN_ADD(line, "-capability", kiln_arena_format(line->arena, "spirv_1_%u", minor));
}

static const char *write_keys(const kiln_options *options, const kiln_text_list *args, const kiln_command_line *line,
                              const kiln_command_line *debug) {
    static const char *const levels[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = "-O2", [KILN_OPTIMIZE_SIZE] = "-O1", [KILN_OPTIMIZE_NONE] = "-O0"};
    bool to_spirv = kiln_options_make_spirv(options);
    if (options->stage && !(options->asked_by_args & KILN_ASKED_ENTRY))
        KILN_ADD(line, "-entry", options->entry);
    if (options->stage && !(options->asked_by_args & KILN_ASKED_STAGE))
        KILN_ADD(line, "-stage", stages[options->stage]);
    if (!(options->asked_by_args & KILN_ASKED_FORMAT))
        KILN_ADD(line, "-target", to_spirv ? "spirv" : kiln_code_format_name(options->format));
    write_profile(options, line);
    if (kiln_is_asked_by_key(options, KILN_ASKED_LEVEL))
        KILN_ADD(line, levels[options->optimization]);
    /* In HLSL an enum's names are in the scope around it. */
    if (options->language == KILN_LANGUAGE_HLSL)
        KILN_ADD(line, "-unscoped-enum");
    if (options->debug && !kiln_has_flag(args, "-g*"))
        KILN_ADD(options->debug_apart ? debug : line, "-g");
    if (!to_spirv)
        return NULL;
    if (!kiln_text_equal(options->entry, "main") && !(options->asked_by_args & KILN_ASKED_ENTRY))
        KILN_ADD(line, "-fvk-use-entrypoint-name");
    kiln_add_vulkan_shifts(options, line);
    return NULL;
}

static void write_command(const kiln_invocation *in, const kiln_command_line *line) {
    const kiln_options *options = in->options;
    if (!options->given_whole) {
        const char *language = languages[options->language], *dot = strrchr(in->source, '.');
        if (!dot || !kiln_text_equal(dot + 1, language))
            KILN_ADD(line, "-lang", language);
        kiln_add_source(in, line);
    }
    kiln_add_stored_arguments(in, line);
    kiln_add_defines_and_folders(in, false, line);
    if (in->step == KILN_STEP_PREPROCESS)
        KILN_ADD(line, "-E");
    else
        KILN_ADD(line, "-o", in->output);
    if (options->given_whole)
        kiln_add_source(in, line);
}

const kiln_dialect kiln_slangc_dialect = {
    .levels = (const char *const[]){"-O", "-O?", "-Onone", "-Odefault", "-Ohigh", "-Omaximal", NULL},
    .debug_flags = (const char *const[]){"-g*", "-embed*", "-*debug*", "-obfuscate", "-trace-*", NULL},
    .read_argument = read_argument,
    .write_keys = write_keys,
    .write_command = write_command,
};
