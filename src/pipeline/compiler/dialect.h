/* One compiler's command line. arguments.c chooses the dialect, and dialect.c has what they all use. */
#ifndef KILN_COMPILER_DIALECT_H
#define KILN_COMPILER_DIALECT_H

#include "pipeline/compiler/arguments.h"

typedef struct kiln_command_line {
    kiln_text_list *words;
    kiln_arena *arena;
} kiln_command_line;

#define KILN_ADD(line, ...) kiln_add_words(line, (const char *[]){__VA_ARGS__, NULL})
#define KILN_ADD_FORMAT(line, ...) KILN_ADD(line, kiln_arena_format((line)->arena, __VA_ARGS__))
void kiln_add_words(const kiln_command_line *line, const char *const *words);

typedef struct kiln_dialect {
    /* Lists of patterns that end with a null. */
    const char *const *levels;
    const char *const *debug_flags; /* They record the source, or only matter when it is recorded. */

    /* `next` is the word after, or empty. May be null. */
    void (*read_argument)(kiln_options *options, const char *word, const char *next);
    /* Adds what the keys come to, and to `debug` what makes debug info that is kept apart. Gives null, or why the
     * compiler cannot do what the options ask. */
    const char *(*write_keys)(const kiln_options *options, const kiln_text_list *args, const kiln_command_line *line,
                              const kiln_command_line *debug);
    /* Adds all that follows the program. */
    void (*write_command)(const kiln_invocation *invocation, const kiln_command_line *line);
} kiln_dialect;

extern const kiln_dialect kiln_slangc_dialect, kiln_dxc_dialect, kiln_fxc_dialect, kiln_glslc_dialect,
    kiln_command_dialect;

/* Whether a key asks for it, and `args` do not. */
bool kiln_is_asked_by_key(const kiln_options *options, kiln_asked what);
/* Whether `word` is a pattern's match, where a leading '?' of the pattern stands for '-' or '/'. */
bool kiln_is_flag(const char *word, const char *const *patterns);
bool kiln_has_flag(const kiln_text_list *args, const char *pattern);
/* What follows `prefix` in the word, or null. */
const char *kiln_flag_value(const char *word, const char *prefix);
/* Sets the environment by its name, as in "vulkan1.2". */
void kiln_read_environment_argument(kiln_options *options, kiln_span name);
/* The shader model of a profile, "6_5" of "ps_6_5", or else the default for the target. */
const char *kiln_shader_model(const kiln_options *options);

/* Adds the options' arguments, with their debug arguments if the step takes them. */
void kiln_add_stored_arguments(const kiln_invocation *invocation, const kiln_command_line *line);
/* -D and -I, `joined` to their values or apart from them. */
void kiln_add_defines_and_folders(const kiln_invocation *invocation, bool joined, const kiln_command_line *line);
/* -fvk-b-shift and the like, for the shifts that are asked for. */
void kiln_add_vulkan_shifts(const kiln_options *options, const kiln_command_line *line);
void kiln_add_source(const kiln_invocation *invocation, const kiln_command_line *line);
/* The name of the file that a word of the project stands for, in the folder where the compiler runs; else the word. */
const char *kiln_companion_or_word(const kiln_external *external, const char *word);

#endif
