#include "pipeline/compiler/options.h"

#include "core/text.h"
#include "runtime/library/format.h"
#include "system/path.h"

enum {
    SPIRV_1_3 = 4,
    SPIRV_1_6 = 7
};

static const struct {
    const char *extension; /* GLSL's, which glslc also takes as the stage's name. */
    const char *others[3];
} stage_names[KILN_STAGE_COUNT] = {
    [KILN_STAGE_VERTEX] = {"vert", {"vs"}},
    [KILN_STAGE_HULL] = {"tesc", {"hs", "tess_control", "tesscontrol"}},
    [KILN_STAGE_DOMAIN] = {"tese", {"ds", "tess_evaluation", "tesseval"}},
    [KILN_STAGE_GEOMETRY] = {"geom", {"gs"}},
    [KILN_STAGE_PIXEL] = {"frag", {"ps", "fragment", "fs"}},
    [KILN_STAGE_COMPUTE] = {"comp", {"cs"}},
    [KILN_STAGE_TASK] = {"task", {"as", "amplification"}},
    [KILN_STAGE_MESH] = {"mesh", {"ms"}},
    [KILN_STAGE_RAY_GENERATION] = {"rgen", {"raygen", "raygeneration"}},
    [KILN_STAGE_INTERSECTION] = {"rint", {0}},
    [KILN_STAGE_ANY_HIT] = {"rahit", {"anyhit"}},
    [KILN_STAGE_CLOSEST_HIT] = {"rchit", {"closesthit"}},
    [KILN_STAGE_MISS] = {"rmiss", {0}},
    [KILN_STAGE_CALLABLE] = {"rcall", {0}},
};

static const struct {
    kiln_switch bit;
    const char *glslc, *dxc;
} switch_names[] = {
    {KILN_SWITCH_WARNINGS_AS_ERRORS, "-Werror", "-WX"},
    {KILN_SWITCH_NO_WARNINGS, "-w", "-no-warnings"},
    {KILN_SWITCH_INVERT_Y, "-finvert-y", "-fvk-invert-y"},
    {KILN_SWITCH_NAN_CLAMP, "-fnan-clamp", NULL},
    {KILN_SWITCH_HLSL_OFFSETS, "-fhlsl-offsets", NULL},
    {KILN_SWITCH_HLSL_FUNCTIONALITY1, "-fhlsl-functionality1", NULL},
    {KILN_SWITCH_16BIT_TYPES, "-fhlsl-16bit-types", "-enable-16bit-types"},
    {KILN_SWITCH_AUTO_BINDINGS, "-fauto-bind-uniforms", NULL},
    {KILN_SWITCH_AUTO_LOCATIONS, "-fauto-map-locations", NULL},
    {KILN_SWITCH_COMBINED_SAMPLERS, "-fauto-combined-image-sampler", NULL},
};

static const char *const optimization_flags[] = {
    [KILN_OPTIMIZE_PERFORMANCE] = "-O", [KILN_OPTIMIZE_SIZE] = "-Os", [KILN_OPTIMIZE_NONE] = "-O0"};

kiln_stage kiln_stage_from_name(const char *name) {
    for (kiln_stage stage = KILN_STAGE_VERTEX; stage < KILN_STAGE_COUNT; stage++) {
        bool found = kiln_text_equal_any_case(name, kiln_stage_name(stage)) ||
                     kiln_text_equal_any_case(name, stage_names[stage].extension);
        for (size_t i = 0; i < KILN_COUNT(stage_names[stage].others) && stage_names[stage].others[i]; i++)
            found |= kiln_text_equal_any_case(name, stage_names[stage].others[i]);
        if (found)
            return stage;
    }
    return KILN_STAGE_UNKNOWN;
}

const char *kiln_stage_glsl_name(kiln_stage stage) {
    return stage ? stage_names[stage].extension : "";
}

const char *kiln_compiler_name(kiln_compiler_id compiler) {
    static const char *const names[KILN_COMPILER_COUNT] = {"default", "shaderc", "slangc", "dxc",
                                                           "fxc",     "glslc",   "command"};
    return names[compiler];
}

kiln_compiler_id kiln_compiler_from_path(const char *path) {
    if (kiln_text_equal(path, kiln_compiler_name(KILN_COMPILER_SHADERC)))
        return KILN_COMPILER_SHADERC;
    static const struct {
        const char *start;
        kiln_compiler_id compiler;
    } names[] = {{"slangc", KILN_COMPILER_SLANGC},     {"dxc", KILN_COMPILER_DXC},
                 {"libdxcompiler", KILN_COMPILER_DXC}, {"fxc", KILN_COMPILER_FXC},
                 {"d3dcompiler", KILN_COMPILER_FXC},   {"glslc", KILN_COMPILER_GLSLC},
                 {"libshaderc", KILN_COMPILER_GLSLC},  {"shaderc_shared", KILN_COMPILER_GLSLC}};
    char name[32] = {0};
    const char *written = kiln_path_name(path);
    for (size_t i = 0; i + 1 < sizeof name && written[i]; i++)
        name[i] = kiln_to_lower(written[i]);
    for (size_t i = 0; i < KILN_COUNT(names); i++)
        if (kiln_starts_with(name, names[i].start))
            return names[i].compiler;
    return KILN_COMPILER_DEFAULT;
}

bool kiln_options_read_level(kiln_options *options, const char *argument) {
    for (size_t i = 0; i < KILN_COUNT(optimization_flags); i++) {
        if (kiln_text_equal(argument, optimization_flags[i])) {
            options->optimization = (kiln_optimization)i;
            return true;
        }
    }
    return false;
}

const char *kiln_options_glslc_level(const kiln_options *options) {
    return optimization_flags[options->optimization];
}

uint32_t kiln_switch_from_argument(const char *argument) {
    for (size_t i = 0; i < KILN_COUNT(switch_names); i++)
        if (kiln_text_equal(argument, switch_names[i].glslc) ||
            (switch_names[i].dxc && kiln_text_equal(argument, switch_names[i].dxc)))
            return switch_names[i].bit;
    return 0;
}

void kiln_switches_for_glslc(uint32_t switches, kiln_text_list *arguments) {
    for (size_t i = 0; i < KILN_COUNT(switch_names); i++)
        if (switches & switch_names[i].bit)
            KILN_PUSH(*arguments, switch_names[i].glslc);
}

kiln_result kiln_options_add_argument(kiln_options *options, const char *argument, kiln_location where,
                                      const kiln_reporter *reporter) {
    uint32_t bit = kiln_switch_from_argument(argument);
    bool is_debug = kiln_text_equal(argument, "-g");
    options->switches |= bit;
    options->debug |= is_debug;
    if (bit || is_debug || kiln_options_read_level(options, argument))
        return KILN_OK;
    kiln_nearest nearest = {.word = argument};
    for (size_t i = 0; i < KILN_COUNT(switch_names); i++)
        kiln_nearest_offer(&nearest, switch_names[i].glslc);
    static const struct {
        const char *pattern, *hint;
    } keys[] = {{"-D*", "; use `defines`"},
                {"-I*", "; use `include`"},
                {"--target-*", "; use `env` and `spirv`"},
                {"-std*", "; use `profile`"},
                {"*binding-base", "; use `shifts`"}};
    size_t key = 0;
    while (key < KILN_COUNT(keys) && !kiln_glob_match(keys[key].pattern, argument))
        key++;
    const char *hint = key < KILN_COUNT(keys) ? keys[key].hint : kiln_nearest_hint(&nearest);
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.argument", where,
                     "the embedded compiler does not take the argument '%s'%s", argument, hint);
}

static kiln_stage stage_from_part(const char *start, const char *end) {
    char name[32] = {0};
    memcpy(name, start, KILN_MIN((size_t)(end - start), sizeof name - 1));
    return kiln_stage_from_name(name);
}

kiln_stage kiln_stage_from_profile(const char *profile) {
    return profile ? stage_from_part(profile, profile + strcspn(profile, "_")) : KILN_STAGE_UNKNOWN;
}

kiln_stage kiln_stage_from_file_name(const char *source_name) {
    const char *name = kiln_path_name(source_name), *dot = strrchr(name, '.');
    if (!dot)
        return KILN_STAGE_UNKNOWN;
    kiln_stage stage = kiln_stage_from_name(dot + 1);
    const char *part = dot;
    while (part > name && part[-1] != '.' && part[-1] != '_')
        part--;
    return stage || part <= name + 1 ? stage : stage_from_part(part, dot);
}

static kiln_language language_from_name(const char *source_name, kiln_compiler_id compiler) {
    const char *dot = strrchr(kiln_path_name(source_name), '.'), *extension = dot ? dot : "";
    if (kiln_text_equal_any_case(extension, ".slang"))
        return KILN_LANGUAGE_SLANG;
    bool is_hlsl = kiln_text_equal_any_case(extension, ".hlsl") || kiln_text_equal_any_case(extension, ".fx") ||
                   compiler == KILN_COMPILER_DXC || compiler == KILN_COMPILER_FXC;
    return is_hlsl ? KILN_LANGUAGE_HLSL : KILN_LANGUAGE_GLSL;
}

static bool is_shaderc(kiln_compiler_id compiler) {
    return compiler == KILN_COMPILER_SHADERC || compiler == KILN_COMPILER_GLSLC;
}

static bool is_glsl_profile(const char *profile) {
    if (strspn(profile, "0123456789") != 3)
        return false;
    const char *kind = profile + 3;
    return !*kind || kiln_text_equal(kind, "core") || kiln_text_equal(kind, "es") ||
           kiln_text_equal(kind, "compatibility");
}

static kiln_compiler_id usual_compiler(const kiln_options *options) {
    if (options->language == KILN_LANGUAGE_SLANG)
        return KILN_COMPILER_SLANGC;
    if (options->format == KILN_CODE_DXIL)
        return KILN_COMPILER_DXC;
    return options->format == KILN_CODE_DXBC ? KILN_COMPILER_FXC : KILN_COMPILER_SHADERC;
}

static bool can_write(kiln_compiler_id id, const kiln_options *options) {
    if (kiln_options_make_spirv(options))
        return id != KILN_COMPILER_FXC && (is_shaderc(id) || options->environment != KILN_ENVIRONMENT_OPENGL_4_5);
    if (options->format == KILN_CODE_DXIL)
        return id == KILN_COMPILER_SLANGC || id == KILN_COMPILER_DXC;
    return options->format == KILN_CODE_DXBC && (id == KILN_COMPILER_SLANGC || id == KILN_COMPILER_FXC);
}

static kiln_result choose_compiler(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    static const char *const languages[] = {
        [KILN_LANGUAGE_GLSL] = "GLSL", [KILN_LANGUAGE_HLSL] = "HLSL", [KILN_LANGUAGE_SLANG] = "Slang"};
    if (!options->compiler)
        options->compiler = usual_compiler(options);
    kiln_compiler_id id = options->compiler;
    if (id == KILN_COMPILER_COMMAND)
        return options->debug ? KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.compiler", where,
                                          "`debug` means nothing to a `command`; put the compiler's own flag in `args`")
                              : KILN_OK;
    bool reads = id == KILN_COMPILER_SLANGC || options->language == KILN_LANGUAGE_HLSL ||
                 (is_shaderc(id) && options->language == KILN_LANGUAGE_GLSL);
    if (reads && can_write(id, options))
        return KILN_OK;
    const char *made = kiln_options_make_spirv(options) && id != KILN_COMPILER_FXC
                           ? kiln_environment_name(options->environment)
                           : kiln_code_format_name(options->format);
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.compiler", where,
                     "%s cannot compile %s for %s; choose another `compiler`", kiln_compiler_name(id),
                     languages[options->language], made);
}

static kiln_result check_format_version(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    static const struct {
        const char *usual, *pattern;
    } versions[KILN_CODE_FORMAT_COUNT] = {
        [KILN_CODE_MSL] = {"2.1", "?.?"}, [KILN_CODE_GLSL_ES] = {"310", "?\?0"}, [KILN_CODE_HLSL] = {"5.1", "?.?"}};
    const char *usual = versions[options->format].usual, *given = options->format_version;
    if (!usual)
        options->format_version = "";
    else if (!given)
        options->format_version = usual;
    if (usual && given &&
        (!kiln_glob_match(versions[options->format].pattern, given) || given[strspn(given, "0123456789.")]))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.version", where,
                         "'%s' is not a `format_version` of %s, such as %s", given,
                         kiln_code_format_name(options->format), usual);
    return KILN_OK;
}

bool kiln_options_make_root_signature(const kiln_options *options) {
    return options->profile && kiln_starts_with(options->profile, "rootsig_");
}

bool kiln_options_have_no_stage(const kiln_options *options) {
    return !is_shaderc(options->compiler) && options->profile &&
           (kiln_starts_with(options->profile, "lib_") || kiln_options_make_root_signature(options));
}

static bool is_shader_model(const char *profile) {
    const char *model = profile + strcspn(profile, "0123456789");
    bool has_known_prefix = model == profile || kiln_starts_with(profile, "sm_") || kiln_starts_with(profile, "lib_") ||
                            kiln_stage_from_profile(profile);
    return has_known_prefix && kiln_glob_match("?_?*", model) && !model[2 + strspn(model + 2, "0123456789")];
}

static kiln_result check_shader_model(const kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    static const char *const slang_profiles[] = {"spirv_1_?*", "glsl_???*", "sm_?_?*+*"};
    const char *profile = options->profile;
    bool is_slang = options->compiler == KILN_COMPILER_SLANGC;
    if (!*profile || is_shader_model(profile) || options->asked_by_args & KILN_ASKED_PROFILE ||
        (is_slang && kiln_glob_match_any(slang_profiles, KILN_COUNT(slang_profiles), profile)) ||
        (!is_slang && kiln_glob_match("rootsig_1_?", profile) && !kiln_options_make_spirv(options)))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.profile", where,
                     "'%s' is not a shader model, such as 6_5 or ps_6_5%s", profile,
                     kiln_starts_with(profile, "spirv") ? "; `spirv` sets the version of SPIR-V" : "");
}

static kiln_result complete_for_shaderc(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    if (options->language == KILN_LANGUAGE_HLSL) {
        options->profile = "";
        /* The embedded HLSL front end declares structured buffers in a way that later versions forbid. */
        if (options->compiler == KILN_COMPILER_SHADERC && !options->spirv_version &&
            kiln_options_spirv_minor(options) > 3)
            options->spirv_version = SPIRV_1_3;
        return KILN_OK;
    }
    if (!kiln_text_equal(options->entry, "main"))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.entry", where,
                         "GLSL's entry point is always 'main', not '%s'; to use that function, define %s as main",
                         options->entry, options->entry);
    if (*options->profile && !is_glsl_profile(options->profile))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.profile", where,
                         "'%s' is not a GLSL profile, such as 450core or 310es", options->profile);
    return KILN_OK;
}

kiln_result kiln_options_choose_compiler(kiln_options *options, const char *source_name, kiln_location where,
                                         const kiln_reporter *reporter) {
    options->profile = options->profile ? options->profile : "";
    options->varyings = options->varyings ? options->varyings : "";
    options->environment = options->environment ? options->environment : KILN_ENVIRONMENT_VULKAN_1_2;
    options->language = options->language ? options->language : language_from_name(source_name, options->compiler);
    if ((unsigned)options->language > KILN_LANGUAGE_SLANG || (unsigned)options->format >= KILN_CODE_FORMAT_COUNT ||
        (unsigned)options->stage >= KILN_STAGE_COUNT || (unsigned)options->environment >= KILN_ENVIRONMENT_COUNT ||
        (unsigned)options->optimization > KILN_OPTIMIZE_NONE || options->spirv_version > SPIRV_1_6)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "options.range", where, "an option is out of its range");
    return choose_compiler(options, where, reporter);
}

kiln_result kiln_options_complete(kiln_options *options, const char *source_name, kiln_location where,
                                  const kiln_reporter *reporter) {
    KILN_TRY(kiln_options_choose_compiler(options, source_name, where, reporter));
    KILN_TRY(check_format_version(options, where, reporter));
    if (!options->stage && options->language != KILN_LANGUAGE_GLSL)
        options->stage = kiln_stage_from_profile(options->profile);
    if (!options->stage)
        options->stage = kiln_stage_from_file_name(source_name);
    if (kiln_options_have_no_stage(options))
        options->stage = KILN_STAGE_UNKNOWN;
    else if (!options->stage)
        return KILN_FAIL(
            reporter, KILN_ERROR_INPUT, "options.stage", where,
            "neither the name '%s' nor its text tells the stage; set `stage` to vertex, pixel, compute or another",
            source_name);
    if (!options->entry && kiln_options_make_root_signature(options))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.entry", where,
                         "set `entry` to the macro that holds the root signature");
    if (options->entry && !kiln_is_identifier(options->entry))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.entry", where, "the entry point '%s' is not a name",
                         options->entry);
    if (!options->entry)
        options->entry = options->stage ? "main" : "";
    if (is_shaderc(options->compiler))
        return complete_for_shaderc(options, where, reporter);
    return options->compiler == KILN_COMPILER_COMMAND ? KILN_OK : check_shader_model(options, where, reporter);
}

const char *kiln_options_output_entry(const kiln_options *options) {
    const char *entry = options->output_entry && *options->output_entry ? options->output_entry : options->entry;
    if (options->format == KILN_CODE_MSL && kiln_text_equal(entry, "main"))
        return "main0";
    return options->format == KILN_CODE_GLSL_ES || options->format == KILN_CODE_HLSL ? "main" : entry;
}

bool kiln_options_make_spirv(const kiln_options *options) {
    return options->format != KILN_CODE_DXIL && options->format != KILN_CODE_DXBC && options->format != KILN_CODE_OTHER;
}

uint32_t kiln_options_spirv_minor(const kiln_options *options) {
    static const uint32_t minors[KILN_ENVIRONMENT_COUNT] = {[KILN_ENVIRONMENT_VULKAN_1_1] = 3,
                                                            [KILN_ENVIRONMENT_VULKAN_1_2] = 5,
                                                            [KILN_ENVIRONMENT_VULKAN_1_3] = 6,
                                                            [KILN_ENVIRONMENT_VULKAN_1_4] = 6};
    return options->spirv_version ? options->spirv_version - 1 : minors[options->environment];
}

bool kiln_options_need_names(const kiln_options *options) {
    return options->reflect || *options->varyings || options->format != KILN_CODE_SPIRV;
}

bool kiln_options_can_split(const kiln_options *options) {
    /* HLSL's legalisation shares one run with the optimiser, and running them apart sometimes differs. */
    return (options->compiler == KILN_COMPILER_SHADERC || options->splits) && options->language == KILN_LANGUAGE_GLSL &&
           options->optimization != KILN_OPTIMIZE_NONE && options->format == KILN_CODE_SPIRV && !options->debug_apart &&
           !*options->varyings;
}
