#include "pipeline/project/effect.h"

#include "pipeline/compiler/arguments.h"

typedef struct effect {
    kiln_location where;
    const char *name;
    const char *why_none; /* Null once it has taken effect. */
} effect;

#define NOT_SPIRV "it is for SPIR-V, and the `format` is another"
#define NOT_EXTERNAL "the compiler is the embedded one"

static void note(kiln_effects *effects, kiln_location where, const char *name, const char *why_none) {
    kiln_buffer place = {0};
    kiln_buffer_format(&place, "%s:%u:%u", where.file, (unsigned)where.line, (unsigned)where.column);
    kiln_table_entry *entry = kiln_table_insert(&effects->by_place, kiln_buffer_span(&place), NULL);
    kiln_buffer_free(&place);
    if (!entry->pointer)
        entry->pointer = kiln_arena_copy(&effects->arena, &(effect){where, name, why_none}, sizeof(effect));
    if (!why_none)
        ((effect *)entry->pointer)->why_none = NULL;
}

static const char *why_none_in_command(kiln_field field, const kiln_settings *settings) {
    static const char *const shifts[KILN_SHIFT_COUNT] = {"{shift_b}", "{shift_t}", "{shift_s}", "{shift_u}"};
    const kiln_options *options = &settings->options;
    /* Its SPIR-V is also held to the version that these two allow. */
    bool is_checked = kiln_options_make_spirv(options);
    switch (field) {
    case KILN_FIELD_OPTIMIZE: return "Kiln does not know a `command`'s flag for it; put that in `args`";
    case KILN_FIELD_BINDINGS:
        return settings->pair ? NULL : "Kiln does not know a `command`'s flag for it; put that in `args`";
    case KILN_FIELD_PROFILE:
        return kiln_command_has(options, "{profile}") ||
                       (options->language != KILN_LANGUAGE_GLSL && kiln_stage_from_profile(options->profile))
                   ? NULL
                   : "the `command` has no {profile}";
    case KILN_FIELD_ENV: return is_checked || kiln_command_has(options, "{env}") ? NULL : "the `command` has no {env}";
    case KILN_FIELD_SPIRV:
        return is_checked || kiln_command_has(options, "{spirv}") ? NULL : "the `command` has no {spirv}";
    default:
        return field < KILN_FIELD_SHIFT_B || kiln_command_has(options, shifts[field - KILN_FIELD_SHIFT_B])
                   ? NULL
                   : "the `command` has no {shift_b}, {shift_t}, {shift_s} or {shift_u} for it";
    }
}

static const char *why_none(kiln_field field, const kiln_settings *settings) {
    const kiln_options *options = &settings->options;
    const char *text = settings->written[field]->node->text;
    bool to_spirv = kiln_options_make_spirv(options);
    bool is_shaderc = options->compiler == KILN_COMPILER_SHADERC || options->compiler == KILN_COMPILER_GLSLC;
    if (settings->overruled[field])
        return settings->overruled[field];
    if (field == KILN_FIELD_FORMAT_VERSION)
        return *options->format_version ? NULL : "only msl, glsl_es and hlsl have versions";
    if (field == KILN_FIELD_REFLECT || field == KILN_FIELD_PAIR)
        return to_spirv ? NULL : NOT_SPIRV;
    if (options->compiler == KILN_COMPILER_COMMAND)
        return why_none_in_command(field, settings);
    if (field == KILN_FIELD_ENV || field == KILN_FIELD_SPIRV || field >= KILN_FIELD_SHIFT_B)
        return to_spirv ? NULL : NOT_SPIRV;
    if (field == KILN_FIELD_PROFILE && is_shaderc && options->language == KILN_LANGUAGE_HLSL &&
        !kiln_stage_from_profile(text))
        return "shaderc has no shader models; use `compiler: dxc` or `slangc`";
    return NULL;
}

/* Such a value is had by doing nothing. */
static bool asks_for_nothing(kiln_field field, const kiln_field_value *value) {
    if (field == KILN_FIELD_PROFILE)
        return !*value->node->text;
    return (field == KILN_FIELD_REFLECT || field == KILN_FIELD_BINDINGS || field >= KILN_FIELD_SHIFT_B) &&
           !value->number;
}

void kiln_effects_add(kiln_effects *effects, const kiln_settings *settings) {
    const uint32_t for_hlsl = KILN_SWITCH_INVERT_Y | KILN_SWITCH_HLSL_FUNCTIONALITY1 | KILN_SWITCH_16BIT_TYPES;
    bool is_embedded = settings->options.compiler == KILN_COMPILER_SHADERC;
    for (kiln_field field = 0; field < KILN_FIELD_COUNT; field++) {
        const kiln_field_value *value = settings->written[field];
        if (value && !asks_for_nothing(field, value))
            note(effects, value->node->where, kiln_field_key(field), why_none(field, settings));
    }
    for (const kiln_word *arg = settings->args; arg < settings->args + settings->arg_count; arg++) {
        bool is_ignored = is_embedded && settings->options.language == KILN_LANGUAGE_GLSL &&
                          kiln_switch_from_argument(arg->text) & for_hlsl;
        note(effects, arg->where, arg->text, is_ignored ? "it is for HLSL, and the source is GLSL" : NULL);
    }
    for (size_t i = 0; i < settings->compiler_file_count; i++)
        note(effects, settings->compiler_files[i].where, "compiler_files", is_embedded ? NOT_EXTERNAL : NULL);
    for (size_t i = 0; i < settings->variable_count; i++)
        note(effects, settings->variables[i].where, "compiler_environment", is_embedded ? NOT_EXTERNAL : NULL);
}

kiln_result kiln_effects_check(const kiln_effects *effects, const kiln_reporter *reporter) {
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < effects->by_place.count; i++) {
        const effect *e = effects->by_place.entries[i].pointer;
        if (e->why_none)
            result = KILN_FAIL(reporter, KILN_ERROR_INPUT, "project.no-effect", e->where,
                               "`%s` would have no effect on any shader: %s", e->name, e->why_none);
    }
    return result;
}

void kiln_effects_free(kiln_effects *effects) {
    kiln_table_free(&effects->by_place);
    kiln_arena_free(&effects->arena);
}
