/* The part of glslc's command line that its library can carry out. */
#include "pipeline/compiler/host/shaderc.h"

#include "core/text.h"

/* Of shaderc's enums. */
enum {
    LANGUAGE_HLSL = 1,
    TARGET_VULKAN = 0,
    TARGET_OPENGL = 1,
    OPENGL_4_5 = 450,
    VULKAN_1_0 = 1 << 22,
    VULKAN_MINOR_SHIFT = 12,
    SPIRV_1_0 = 1 << 16,
    SPIRV_MINOR_SHIFT = 8
};

static const struct {
    const char *name;
    int kind;
} stages[] = {{"vert", 0},    {"vertex", 0},   {"frag", 1},     {"fragment", 1}, {"comp", 2},
              {"compute", 2}, {"geom", 3},     {"geometry", 3}, {"tesc", 4},     {"tesscontrol", 4},
              {"tese", 5},    {"tesseval", 5}, {"rgen", 14},    {"rahit", 15},   {"rchit", 16},
              {"rmiss", 17},  {"rint", 18},    {"rcall", 19},   {"task", 26},    {"mesh", 27}};

/* Each sets the option of that name, after "shaderc_compile_options_set_", to true. */
static const struct {
    const char *flag, *option;
} switches[] = {{"-g", "generate_debug_info"},
                {"-w", "suppress_warnings"},
                {"-Werror", "warnings_as_errors"},
                {"-fauto-bind-uniforms", "auto_bind_uniforms"},
                {"-fauto-combined-image-sampler", "auto_combined_image_sampler"},
                {"-fauto-map-locations", "auto_map_locations"},
                {"-fhlsl-iomap", "hlsl_io_mapping"},
                {"-fhlsl-offsets", "hlsl_offsets"},
                {"-fhlsl-functionality1", "hlsl_functionality1"},
                {"-fhlsl-16bit-types", "hlsl_16bit_types"},
                {"-finvert-y", "invert_y"},
                {"-fnan-clamp", "nan_clamp"},
                {"-fpreserve-bindings", "preserve_bindings"}};

/* In the order of shaderc_uniform_kind. */
static const char *const binding_bases[] = {"-fimage-binding-base", "-fsampler-binding-base", "-ftexture-binding-base",
                                            "-fubo-binding-base",   "-fssbo-binding-base",    "-fuav-binding-base"};

static const char *const levels[] = {
    [KILN_GLSLC_LEVEL_ZERO] = "-O0", [KILN_GLSLC_LEVEL_SIZE] = "-Os", [KILN_GLSLC_LEVEL_PERFORMANCE] = "-O"};

typedef struct reader {
    const kiln_plugin *library;
    kiln_host_call *call;
    kiln_glslc_command *command;
} reader;

/* The setters take up to two numbers after the options, and one that takes fewer does not see the rest. */
static bool set(const reader *r, const char *option, uint32_t first, uint32_t second) {
    void (*setter)(void *options, uint32_t first, uint32_t second);
    if (!kiln_host_find_function(r->library,
                                 kiln_arena_format(&r->call->arena, "shaderc_compile_options_set_%s", option), &setter))
        return false;
    setter(r->command->options, first, second);
    return true;
}

static const char *after(const char *word, const char *prefix) {
    return kiln_starts_with(word, prefix) ? word + strlen(prefix) : NULL;
}

static bool read_stage(const reader *r, const char *name) {
    for (size_t i = 0; i < KILN_COUNT(stages); i++) {
        if (kiln_text_equal(name, stages[i].name)) {
            r->command->stage = stages[i].kind;
            return true;
        }
    }
    return false;
}

static bool is_one_digit_up_to(const char *text, char last) {
    return text && text[0] >= '0' && text[0] <= last && !text[1];
}

static bool read_environment(const reader *r, const char *name) {
    const char *minor = after(name, "vulkan1.");
    r->command->is_opengl = kiln_text_equal(name, "opengl4.5");
    if (r->command->is_opengl)
        return set(r, "target_env", TARGET_OPENGL, OPENGL_4_5);
    if (!is_one_digit_up_to(minor, '4'))
        return false;
    r->command->vulkan_minor = (uint32_t)(*minor - '0');
    return set(r, "target_env", TARGET_VULKAN, VULKAN_1_0 | r->command->vulkan_minor << VULKAN_MINOR_SHIFT);
}

static bool read_profile(const reader *r, const char *text) {
    bool (*parse)(const char *text, int *version, int *profile);
    int version, profile;
    return kiln_host_find_function(r->library, "shaderc_parse_version_profile", &parse) &&
           parse(text, &version, &profile) && set(r, "forced_version_profile", (uint32_t)version, (uint32_t)profile);
}

static bool read_define(const reader *r, const char *text) {
    void (*add)(void *options, const char *name, size_t name_size, const char *value, size_t value_size);
    const char *name = kiln_arena_copy(&r->call->arena, text, strcspn(text, "=")), *value = text + strlen(name);
    value += *value == '=';
    /* The program refuses the first kind of name, and warns of the second. */
    if (!*name || kiln_starts_with(name, "GL_") || strstr(name, "__") ||
        !kiln_host_find_function(r->library, "shaderc_compile_options_add_macro_definition", &add))
        return false;
    add(r->command->options, name, strlen(name), value, strlen(value));
    return true;
}

static bool read_word(const reader *r, const char *word) {
    kiln_glslc_command *command = r->command;
    command->debug |= kiln_text_equal(word, "-g");
    command->preserves_bindings |= kiln_text_equal(word, "-fpreserve-bindings");
    for (size_t i = 0; i < KILN_COUNT(switches); i++)
        if (kiln_text_equal(word, switches[i].flag))
            return set(r, switches[i].option, true, 0);
    for (size_t i = 0; i < KILN_COUNT(levels); i++) {
        if (kiln_text_equal(word, levels[i])) {
            command->level = (kiln_glslc_level)i;
            return set(r, "optimization_level", command->level, 0);
        }
    }
    const char *value;
    if (kiln_text_equal(word, "-xglsl") || kiln_text_equal(word, "-xhlsl"))
        return set(r, "source_language", kiln_text_equal(word, "-xhlsl") ? LANGUAGE_HLSL : 0, 0);
    if ((value = after(word, "-fshader-stage=")))
        return read_stage(r, value);
    if ((value = after(word, "--target-env=")))
        return read_environment(r, value);
    if (is_one_digit_up_to(value = after(word, "--target-spv=spv1."), '6'))
        return set(r, "target_spirv", SPIRV_1_0 | (uint32_t)(*value - '0') << SPIRV_MINOR_SHIFT, 0);
    if ((value = after(word, "-std=")))
        return read_profile(r, value);
    if ((value = after(word, "-D")))
        return read_define(r, value);
    if ((value = after(word, "-fentry-point="))) {
        command->entry = value;
        return true;
    }
    if ((value = after(word, "-I")) && *value) {
        KILN_PUSH(command->folders, value);
        return true;
    }
    return false;
}

static bool read_binding_base(const reader *r, const char *word, const char *number) {
    for (uint32_t kind = 0; kind < KILN_COUNT(binding_bases); kind++)
        if (kiln_text_equal(word, binding_bases[kind]) && *number && !number[strspn(number, "0123456789")])
            return set(r, "binding_base", kind, (uint32_t)strtoul(number, NULL, 0));
    return false;
}

const char *kiln_glslc_read_arguments(const kiln_plugin *library, kiln_host_call *call, kiln_glslc_command *command) {
    reader r = {library, call, command};
    const kiln_host_request *request = &call->request;
    for (size_t i = 0; i < request->argument_count; i++) {
        const char *word = request->arguments[i];
        if (i + 1 < request->argument_count && read_binding_base(&r, word, request->arguments[i + 1]))
            i++;
        else if (!read_word(&r, word))
            return word;
    }
    return NULL;
}
