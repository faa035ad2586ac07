#include "pipeline/compiler/arguments.h"

#include "core/text.h"
#include "pipeline/compiler/dialect.h"
#include "system/path.h"

typedef enum placeholder {
    SOURCE,
    OUTPUT,
    ENTRY,
    STAGE,
    GLSL_STAGE,
    LANGUAGE,
    PROFILE,
    ENV,
    SPIRV,
    SHIFT_B, /* And t, s and u. */
    DEFINE = SHIFT_B + KILN_SHIFT_COUNT,
    INCLUDE,
    ARGS,
    PLACEHOLDER_COUNT
} placeholder;

static const char *const names[PLACEHOLDER_COUNT] = {
    "source", "output",  "entry",   "stage",   "glsl_stage", "language", "profile", "env",
    "spirv",  "shift_b", "shift_t", "shift_s", "shift_u",    "define",   "include", "args"};

bool kiln_is_command_placeholder(const char *name) {
    return kiln_glob_match_any(names, KILN_COUNT(names), name);
}

bool kiln_command_has(const kiln_options *options, const char *wanted) {
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;)
        if (strstr(kiln_take_text(&words), wanted))
            return true;
    return false;
}

/* What was filled in is not searched again, so a user's braces stay braces. */
static const char *fill_word(const char *word, const char *const *values, kiln_arena *arena) {
    kiln_buffer text = {0};
    while (*word) {
        kiln_span name = {word + 1, *word == '{' ? strcspn(word + 1, "}") : 0};
        size_t i = 0;
        while (i < PLACEHOLDER_COUNT && !(values[i] && kiln_span_is(name, names[i]) && name.data[name.size]))
            i++;
        if (i < PLACEHOLDER_COUNT) {
            kiln_buffer_add_text(&text, values[i]);
            word += name.size + strlen("{}");
        } else {
            kiln_buffer_add_char(&text, *word++);
        }
    }
    return kiln_buffer_keep(&text, arena).data;
}

/* An option that takes one define or one folder as its next word. Others, such as --defines, may take several. */
static bool takes_one_value(const char *word) {
    static const char *const options[] = {
        "?D", "?I", "-d", "-i", "--D", "-*def", "-*define", "-*macro", "-*include", "-*include?dir", "-*include?path",
        NULL};
    return kiln_is_flag(word, options);
}

static void add_repeated(const kiln_invocation *in, const char *option, const char *word, const char **values,
                         const kiln_command_line *line) {
    placeholder which = strstr(word, "{define}") ? DEFINE : INCLUDE;
    for (kiln_cursor items = kiln_cursor_over(which == DEFINE ? in->defines : in->options->include_folders);
         items.left;) {
        values[which] = kiln_take_text(&items);
        if (which == DEFINE)
            values[which] = kiln_arena_format(line->arena, "%s=%s", values[which], kiln_take_text(&items));
        if (option)
            KILN_ADD(line, option);
        KILN_ADD(line, fill_word(word, values, line->arena));
    }
    values[which] = NULL;
}

static bool repeats(const char *word) {
    return strstr(word, "{define}") || strstr(word, "{include}");
}

static void write_command(const kiln_invocation *in, const kiln_command_line *line) {
    static const char *const languages[] = {"", "glsl", "hlsl", "slang"};
    const kiln_options *options = in->options;
    bool takes_glsl_stages =
        kiln_glob_match_any((const char *[]){"glslc*", "glslang*"}, 2, kiln_path_name(in->external->path));
    bool is_opengl = options->environment == KILN_ENVIRONMENT_OPENGL_4_5;
    const char *values[PLACEHOLDER_COUNT] = {
        [SOURCE] = strchr("-@", *in->source) ? kiln_arena_format(line->arena, "./%s", in->source) : in->source,
        [OUTPUT] = in->output,
        [ENTRY] = options->entry,
        [STAGE] = takes_glsl_stages ? kiln_stage_glsl_name(options->stage) : kiln_stage_name(options->stage),
        [GLSL_STAGE] = kiln_stage_glsl_name(options->stage),
        [LANGUAGE] = languages[options->language],
        [PROFILE] = options->profile,
        [ENV] = is_opengl ? "opengl" : kiln_environment_name(options->environment),
        [SPIRV] = kiln_arena_format(line->arena, "1.%u", (unsigned)kiln_options_spirv_minor(options)),
    };
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        values[SHIFT_B + i] = kiln_arena_format(line->arena, "%u", (unsigned)options->shifts[i]);
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;) {
        const char *word = kiln_companion_or_word(in->external, kiln_take_text(&words));
        kiln_cursor after = words;
        const char *next = after.left ? kiln_take_text(&after) : "";
        if (takes_one_value(word) && *next == '{' && repeats(next)) {
            add_repeated(in, word, next, values, line);
            words = after;
        } else if (repeats(word)) {
            add_repeated(in, NULL, word, values, line);
        } else {
            KILN_ADD(line, fill_word(word, values, line->arena));
        }
    }
}

const kiln_dialect kiln_command_dialect = {.write_command = write_command};
