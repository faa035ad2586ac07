#include "pipeline/compiler/dialect.h"

#include "core/text.h"
#include "runtime/library/format.h"

void kiln_add_words(const kiln_command_line *line, const char *const *words) {
    for (; *words; words++)
        KILN_PUSH(*line->words, *words);
}

bool kiln_is_asked_by_key(const kiln_options *options, kiln_asked what) {
    return options->asked_by_keys & what && !(options->asked_by_args & what);
}

bool kiln_is_flag(const char *word, const char *const *patterns) {
    for (; (*word == '-' || *word == '/') && patterns && *patterns; patterns++)
        if (kiln_glob_match(*patterns, word))
            return true;
    return false;
}

bool kiln_has_flag(const kiln_text_list *args, const char *pattern) {
    for (size_t i = 0; i < args->count; i++)
        if (kiln_is_flag(args->items[i], (const char *[]){pattern, NULL}))
            return true;
    return false;
}

const char *kiln_flag_value(const char *word, const char *prefix) {
    return kiln_starts_with(word, prefix) ? word + strlen(prefix) : NULL;
}

void kiln_read_environment_argument(kiln_options *options, kiln_span name) {
    options->asked_by_args |= KILN_ASKED_ENVIRONMENT;
    for (kiln_environment id = KILN_ENVIRONMENT_VULKAN_1_0; (int)id < KILN_ENVIRONMENT_COUNT; id++) {
        const char *known = kiln_environment_name(id);
        /* "vulkan" and "opengl" mean the first of their kind. */
        if (name.size && name.size <= strlen(known) && memcmp(name.data, known, name.size) == 0) {
            options->environment = id;
            return;
        }
    }
}

const char *kiln_shader_model(const kiln_options *options) {
    if (*options->profile)
        return options->profile + strcspn(options->profile, "0123456789");
    if (options->format == KILN_CODE_DXBC)
        return "5_0";
    bool needs_new_model = options->stage >= KILN_STAGE_TASK;
    return kiln_options_make_spirv(options) && kiln_options_spirv_minor(options) < 4 && !needs_new_model ? "6_0"
                                                                                                         : "6_5";
}

const char *kiln_companion_or_word(const kiln_external *external, const char *word) {
    for (size_t i = 0; i < external->companion_count; i++)
        if (kiln_text_equal(external->companions[i].word, word))
            return external->companions[i].name;
    return word;
}

void kiln_add_stored_arguments(const kiln_invocation *in, const kiln_command_line *line) {
    for (kiln_cursor words = kiln_cursor_over(in->options->arguments); words.left;)
        KILN_ADD(line, kiln_companion_or_word(in->external, kiln_take_text(&words)));
    for (kiln_cursor words = kiln_cursor_over(in->options->debug_arguments); in->step == KILN_STEP_DEBUG && words.left;)
        KILN_ADD(line, kiln_take_text(&words));
}

void kiln_add_defines_and_folders(const kiln_invocation *in, bool joined, const kiln_command_line *line) {
    for (kiln_cursor defines = kiln_cursor_over(in->defines); defines.left;) {
        const char *name = kiln_take_text(&defines), *value = kiln_take_text(&defines);
        if (!joined)
            KILN_ADD(line, "-D");
        KILN_ADD_FORMAT(line, "%s%s=%s", joined ? "-D" : "", name, value);
    }
    for (kiln_cursor folders = kiln_cursor_over(in->options->include_folders); folders.left;) {
        if (!joined)
            KILN_ADD(line, "-I");
        KILN_ADD_FORMAT(line, "%s%s", joined ? "-I" : "", kiln_take_text(&folders));
    }
}

void kiln_add_vulkan_shifts(const kiln_options *options, const kiln_command_line *line) {
    for (int i = 0; i < KILN_SHIFT_COUNT; i++) {
        if (!(options->asked_by_keys & (uint32_t)KILN_ASKED_SHIFT_B << i))
            continue;
        KILN_ADD_FORMAT(line, "-fvk-%c-shift", KILN_SHIFT_LETTERS[i]);
        KILN_ADD(line, kiln_arena_format(line->arena, "%u", (unsigned)options->shifts[i]), "all");
    }
}

void kiln_add_source(const kiln_invocation *in, const kiln_command_line *line) {
    if (in->output)
        KILN_ADD_FORMAT(line, "%s%s", strchr("-@", *in->source) ? "./" : "", in->source);
}
