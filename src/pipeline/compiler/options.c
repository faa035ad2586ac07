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
    for (size_t i = 0; i < KILN_COUNT(optimization_flags); i++) {
        if (kiln_text_equal(argument, optimization_flags[i])) {
            options->optimization = (kiln_optimization)i;
            return KILN_OK;
        }
    }
    if (kiln_text_equal(argument, "-g")) {
        options->debug = true;
        return KILN_OK;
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
    if (!options->language)
        options->language = is_hlsl ? KILN_LANGUAGE_HLSL : KILN_LANGUAGE_GLSL;
    if (!options->stage && options->language == KILN_LANGUAGE_HLSL) {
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

kiln_result kiln_options_complete(kiln_options *options, const char *source_name, kiln_location where,
                                  const kiln_reporter *reporter) {
    options->entry = options->entry ? options->entry : "main";
    options->profile = options->profile ? options->profile : "";
    options->environment = options->environment ? options->environment : KILN_ENVIRONMENT_VULKAN_1_2;
    kiln_arena arena = {0};
    read_file_name(options, source_name, &arena);
    kiln_arena_free(&arena);
    if ((unsigned)options->language > KILN_LANGUAGE_HLSL || (unsigned)options->stage >= KILN_STAGE_COUNT ||
        (unsigned)options->environment >= KILN_ENVIRONMENT_COUNT ||
        (unsigned)options->optimization > KILN_OPTIMIZE_NONE || options->spirv_version > SPIRV_1_6)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "options.range", where, "an option is out of its range");
    if (!options->stage)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.stage", where,
                         "the name '%s' does not tell the stage; set `stage` to vertex, pixel, compute or another",
                         source_name);
    if (!kiln_is_identifier(options->entry))
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.entry", where, "the entry point '%s' is not a name",
                         options->entry);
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
    return options->entry;
}

bool kiln_options_can_split(const kiln_options *options) {
    /* HLSL's legalisation shares one run with the optimiser, and running them apart sometimes differs. */
    return options->language == KILN_LANGUAGE_GLSL && options->optimization != KILN_OPTIMIZE_NONE;
}

kiln_blob *kiln_options_encode(const kiln_options *options) {
    kiln_buffer bytes = {0}, *buffer = &bytes;
    kiln_put_number(buffer, options->language);
    kiln_put_number(buffer, options->stage);
    kiln_put_text(buffer, options->entry);
    kiln_put_text(buffer, options->profile);
    kiln_put_number(buffer, options->environment);
    kiln_put_number(buffer, options->spirv_version);
    kiln_put_number(buffer, options->optimization);
    kiln_put_number(buffer, options->debug);
    kiln_put_number(buffer, options->reflect);
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        kiln_put_number(buffer, options->shifts[i]);
    kiln_put_number(buffer, options->switches);
    kiln_put_number(buffer, options->format);
    kiln_blob *blob = kiln_blob_create(kiln_buffer_span(buffer));
    kiln_buffer_free(buffer);
    return blob;
}

kiln_options kiln_take_options(kiln_cursor *cursor) {
    kiln_options options;
    options.language = (kiln_language)kiln_take_below(cursor, KILN_LANGUAGE_HLSL + 1);
    options.stage = (kiln_stage)kiln_take_below(cursor, KILN_STAGE_COUNT);
    options.entry = kiln_take_text(cursor);
    options.profile = kiln_take_text(cursor);
    options.environment = (kiln_environment_id)kiln_take_below(cursor, KILN_ENVIRONMENT_COUNT);
    options.spirv_version = kiln_take_below(cursor, SPIRV_1_6 + 1);
    options.optimization = (kiln_optimization)kiln_take_below(cursor, KILN_OPTIMIZE_NONE + 1);
    options.debug = kiln_take_number(cursor);
    options.reflect = kiln_take_number(cursor);
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        options.shifts[i] = (uint32_t)kiln_take_number(cursor);
    options.switches = (uint32_t)kiln_take_number(cursor);
    options.format = (kiln_code_format)kiln_take_below(cursor, KILN_CODE_FORMAT_COUNT);
    return options;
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
    if (options->debug)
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
