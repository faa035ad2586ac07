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

const char *kiln_compiler_name(kiln_compiler_id compiler) {
    static const char *const names[KILN_COMPILER_COUNT] = {"default", "shaderc", "slangc", "dxc", "fxc", "command"};
    return names[compiler];
}

kiln_compiler_id kiln_compiler_from_path(const char *path) {
    if (kiln_text_equal(path, kiln_compiler_name(KILN_COMPILER_SHADERC)))
        return KILN_COMPILER_SHADERC;
    for (kiln_compiler_id id = KILN_COMPILER_SLANGC; id <= KILN_COMPILER_FXC; id++)
        if (kiln_starts_with(kiln_path_name(path), kiln_compiler_name(id)))
            return id;
    return KILN_COMPILER_DEFAULT;
}

bool kiln_options_take_common_argument(kiln_options *options, const char *argument) {
    for (size_t i = 0; i < KILN_COUNT(optimization_flags); i++) {
        if (kiln_text_equal(argument, optimization_flags[i])) {
            options->optimization = (kiln_optimization)i;
            return true;
        }
    }
    options->debug |= kiln_text_equal(argument, "-g");
    return kiln_text_equal(argument, "-g");
}

kiln_result kiln_options_add_argument(kiln_options *options, const char *argument, kiln_location where,
                                      const kiln_reporter *reporter) {
    kiln_nearest nearest = {.word = argument};
    for (size_t i = 0; i < KILN_COUNT(switch_names); i++) {
        if (kiln_text_equal(argument, switch_names[i].glslc) ||
            (switch_names[i].dxc && kiln_text_equal(argument, switch_names[i].dxc))) {
            options->switches |= switch_names[i].bit;
            return KILN_OK;
        }
        kiln_nearest_offer(&nearest, switch_names[i].glslc);
    }
    const char *hint = kiln_starts_with(argument, "-D")           ? "; use `defines`"
                       : kiln_starts_with(argument, "-I")         ? "; use `include`"
                       : kiln_starts_with(argument, "--target-")  ? "; use `env` and `spirv`"
                       : kiln_starts_with(argument, "-std")       ? "; use `profile`"
                       : kiln_ends_with(argument, "binding-base") ? "; use `shifts`"
                                                                  : kiln_nearest_hint(&nearest);
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.argument", where,
                     "the embedded compiler does not take the argument '%s'%s", argument, hint);
}

/* "a.frag", "a.frag.hlsl", "a.ps.hlsl" and "a_ps.hlsl" are all pixel shaders. */
static void read_file_name(kiln_options *options, const char *source_name, kiln_arena *arena) {
    char *name = kiln_arena_text(arena, kiln_path_name(source_name));
    char *dot = strrchr(name, '.');
    bool is_hlsl = dot && (kiln_text_equal_any_case(dot, ".hlsl") || kiln_text_equal_any_case(dot, ".fx"));
    is_hlsl |= options->compiler == KILN_COMPILER_DXC || options->compiler == KILN_COMPILER_FXC;
    if (!options->language && dot && kiln_text_equal_any_case(dot, ".slang"))
        options->language = KILN_LANGUAGE_SLANG;
    if (!options->language)
        options->language = is_hlsl ? KILN_LANGUAGE_HLSL : KILN_LANGUAGE_GLSL;
    if (!options->stage && options->language != KILN_LANGUAGE_GLSL) {
        char *prefix = kiln_arena_copy(arena, options->profile, strcspn(options->profile, "_"));
        options->stage = kiln_stage_from_name(prefix);
    }
    if (options->stage || !dot)
        return;
    options->stage = kiln_stage_from_name(dot + 1);
    *dot = '\0';
    while (dot > name && *dot != '.' && *dot != '_')
        dot--;
    if (!options->stage && dot > name)
        options->stage = kiln_stage_from_name(dot + 1);
}

static bool is_glsl_profile(const char *profile) {
    if (strspn(profile, "0123456789") != 3)
        return false;
    const char *kind = profile + 3;
    return !*kind || kiln_text_equal(kind, "core") || kiln_text_equal(kind, "es") ||
           kiln_text_equal(kind, "compatibility");
}

static kiln_result choose_compiler(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    kiln_code_format format = options->format;
    if (!options->compiler)
        options->compiler = options->language == KILN_LANGUAGE_SLANG ? KILN_COMPILER_SLANGC
                            : format == KILN_CODE_DXIL               ? KILN_COMPILER_DXC
                            : format == KILN_CODE_DXBC               ? KILN_COMPILER_FXC
                                                                     : KILN_COMPILER_SHADERC;
    kiln_compiler_id id = options->compiler;
    if (id == KILN_COMPILER_COMMAND)
        return options->debug ? KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.compiler", where,
                                          "`debug` means nothing to a `command`; use `args`")
                              : KILN_OK;
    bool is_slang = id == KILN_COMPILER_SLANGC;
    bool reads = is_slang || options->language == KILN_LANGUAGE_HLSL ||
                 (id == KILN_COMPILER_SHADERC && options->language == KILN_LANGUAGE_GLSL);
    bool writes = kiln_options_make_spirv(options)
                      ? id != KILN_COMPILER_FXC &&
                            (id == KILN_COMPILER_SHADERC || options->environment != KILN_ENVIRONMENT_OPENGL_4_5)
                  : format == KILN_CODE_DXIL ? is_slang || id == KILN_COMPILER_DXC
                                             : format == KILN_CODE_DXBC && (is_slang || id == KILN_COMPILER_FXC);
    if (reads && writes)
        return KILN_OK;
    const char *made = kiln_options_make_spirv(options) && id != KILN_COMPILER_FXC
                           ? kiln_environment_name(options->environment)
                           : kiln_code_format_name(format);
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.compiler", where,
                     "%s cannot compile %s for %s; choose another `compiler`", kiln_compiler_name(id),
                     options->language == KILN_LANGUAGE_GLSL   ? "GLSL"
                     : options->language == KILN_LANGUAGE_HLSL ? "HLSL"
                                                               : "Slang",
                     made);
}

static kiln_result check_format_version(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    static const struct {
        const char *usual, *pattern;
    } versions[KILN_CODE_FORMAT_COUNT] = {
        [KILN_CODE_MSL] = {"2.1", "?.?"}, [KILN_CODE_GLSL_ES] = {"310", "?\?0"}, [KILN_CODE_HLSL] = {"5.1", "?.?"}};
    const char *usual = versions[options->format].usual, *given = options->format_version;
    options->format_version = !usual ? "" : given ? given : usual;
    if (usual && given &&
        (!kiln_glob_match(versions[options->format].pattern, given) || given[strspn(given, "0123456789.")]))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.version", where,
                         "'%s' is not a `format_version` of %s, such as %s", given,
                         kiln_code_format_name(options->format), usual);
    return KILN_OK;
}

/* "ps_6_5", "sm_6_5" and "6_5" all give "6_5". */
static kiln_result read_shader_model(kiln_options *options, kiln_location where, const kiln_reporter *reporter) {
    const char *written = options->profile, *model = written + strcspn(written, "0123456789");
    if (!*written)
        model = options->format == KILN_CODE_DXBC                                           ? "5_0"
                : kiln_options_make_spirv(options) && kiln_options_spirv_minor(options) < 4 ? "6_0"
                                                                                            : "6_5";
    options->profile = model;
    if (kiln_glob_match("?_?*", model) && !model[2 + strspn(model + 2, "0123456789")])
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.profile", where,
                     "'%s' is not a shader model, such as 6_5 or ps_6_5", written);
}

kiln_result kiln_options_complete(kiln_options *options, const char *source_name, kiln_location where,
                                  const kiln_reporter *reporter) {
    options->entry = options->entry ? options->entry : "main";
    options->profile = options->profile ? options->profile : "";
    options->varyings = options->varyings ? options->varyings : "";
    options->environment = options->environment ? options->environment : KILN_ENVIRONMENT_VULKAN_1_2;
    kiln_arena arena = {0};
    read_file_name(options, source_name, &arena);
    kiln_arena_free(&arena);
    if ((unsigned)options->language > KILN_LANGUAGE_SLANG || (unsigned)options->format >= KILN_CODE_FORMAT_COUNT ||
        (unsigned)options->stage >= KILN_STAGE_COUNT || (unsigned)options->environment >= KILN_ENVIRONMENT_COUNT ||
        (unsigned)options->optimization > KILN_OPTIMIZE_NONE || options->spirv_version > SPIRV_1_6)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "options.range", where, "an option is out of its range");
    kiln_result result = choose_compiler(options, where, reporter);
    if (!result)
        result = check_format_version(options, where, reporter);
    if (result)
        return result;
    bool is_embedded = options->compiler == KILN_COMPILER_SHADERC;
    if (!is_embedded && kiln_starts_with(options->profile, "lib_"))
        options->stage = KILN_STAGE_UNKNOWN;
    else if (!options->stage)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.stage", where,
                         "the name '%s' does not tell the stage; set `stage` to vertex, pixel, compute or another",
                         source_name);
    if (!kiln_is_identifier(options->entry))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.entry", where, "the entry point '%s' is not a name",
                         options->entry);
    if (!is_embedded)
        return options->compiler == KILN_COMPILER_COMMAND ? KILN_OK : read_shader_model(options, where, reporter);
    if (options->language == KILN_LANGUAGE_HLSL) {
        options->profile = "";
        /* The HLSL front end declares structured buffers in a way that later versions forbid. */
        if (!options->spirv_version && (options->environment == KILN_ENVIRONMENT_VULKAN_1_2 ||
                                        options->environment == KILN_ENVIRONMENT_VULKAN_1_3))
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

const char *kiln_options_output_entry(const kiln_options *options) {
    if (options->format == KILN_CODE_MSL && kiln_text_equal(options->entry, "main"))
        return "main0";
    return options->format == KILN_CODE_GLSL_ES || options->format == KILN_CODE_HLSL ? "main" : options->entry;
}

bool kiln_options_make_spirv(const kiln_options *options) {
    return options->format != KILN_CODE_DXIL && options->format != KILN_CODE_DXBC && options->format != KILN_CODE_OTHER;
}

uint32_t kiln_options_spirv_minor(const kiln_options *options) {
    static const uint32_t minors[KILN_ENVIRONMENT_COUNT] = {
        [KILN_ENVIRONMENT_VULKAN_1_1] = 3, [KILN_ENVIRONMENT_VULKAN_1_2] = 5, [KILN_ENVIRONMENT_VULKAN_1_3] = 6};
    return options->spirv_version ? options->spirv_version - 1 : minors[options->environment];
}

bool kiln_options_need_names(const kiln_options *options) {
    return options->reflect || *options->varyings || options->format != KILN_CODE_SPIRV;
}

bool kiln_options_can_split(const kiln_options *options) {
    /* HLSL's legalisation shares one run with the optimiser, and running them apart sometimes differs. */
    return options->compiler == KILN_COMPILER_SHADERC && options->language == KILN_LANGUAGE_GLSL &&
           options->optimization != KILN_OPTIMIZE_NONE && options->format == KILN_CODE_SPIRV && !options->debug_apart &&
           !*options->varyings;
}

void kiln_options_for_glslc(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    static const char *const shift_flags[KILN_SHIFT_COUNT][3] = {
        {"ubo"}, {"texture"}, {"sampler"}, {"uav", "image", "ssbo"}};
    bool is_hlsl = options->language == KILN_LANGUAGE_HLSL;
    KILN_PUSH(*arguments, is_hlsl ? "-xhlsl" : "-xglsl");
    KILN_PUSH(*arguments, kiln_arena_format(arena, "-fshader-stage=%s", stage_names[options->stage].extension));
    if (is_hlsl) {
        KILN_PUSH(*arguments, kiln_arena_format(arena, "-fentry-point=%s", options->entry));
        KILN_PUSH(*arguments, "-fhlsl-iomap");
    }
    if (*options->profile)
        KILN_PUSH(*arguments, kiln_arena_format(arena, "-std=%s", options->profile));
    KILN_PUSH(*arguments, kiln_arena_format(arena, "--target-env=%s", kiln_environment_name(options->environment)));
    if (options->spirv_version)
        KILN_PUSH(*arguments, kiln_arena_format(arena, "--target-spv=spv1.%u", options->spirv_version - 1));
    if (options->debug && !options->debug_apart)
        KILN_PUSH(*arguments, "-g");
    KILN_PUSH(*arguments, optimization_flags[options->optimization]);
    for (int i = 0; i < KILN_SHIFT_COUNT; i++) {
        for (int j = 0; j < 3 && options->shifts[i] && shift_flags[i][j]; j++) {
            KILN_PUSH(*arguments, kiln_arena_format(arena, "-f%s-binding-base", shift_flags[i][j]));
            KILN_PUSH(*arguments, kiln_arena_format(arena, "%u", options->shifts[i]));
        }
    }
    for (size_t i = 0; i < KILN_COUNT(switch_names); i++)
        if (options->switches & switch_names[i].bit)
            KILN_PUSH(*arguments, switch_names[i].glslc);
}
