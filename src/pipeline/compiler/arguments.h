/* What external compilers are told. A job's options hold all of it but the defines and the files. */
#ifndef KILN_COMPILER_ARGUMENTS_H
#define KILN_COMPILER_ARGUMENTS_H

#include "pipeline/compiler/identify.h"

/* Where the user's arguments state the stage, the entry point or the target in the compiler's own words, the options
 * take them over. Call it before kiln_options_complete. */
void kiln_arguments_read(kiln_options *options, const kiln_text_list *args);
/* Fills `arguments` and `debug_arguments` of completed options: what their keys come to, then the user's `args`. */
kiln_result kiln_arguments_write(kiln_options *options, const kiln_text_list *args, kiln_arena *arena,
                                 kiln_location where, const kiln_reporter *reporter);
/* Whether the word sets the level of optimisation. */
bool kiln_argument_is_level(kiln_compiler_id compiler, const char *word);
/* The arguments that make glslc do what the embedded compiler does. */
void kiln_arguments_like_embedded(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments);

typedef enum kiln_step {
    KILN_STEP_COMPILE,
    KILN_STEP_PREPROCESS,
    KILN_STEP_UNOPTIMIZED, /* For glslc, whose optimiser drops the names. */
    KILN_STEP_DEBUG,       /* For options that keep debug info apart. */
} kiln_step;

typedef struct kiln_invocation {
    const kiln_options *options;
    const kiln_external *external;
    kiln_span defines; /* As in a task. */
    kiln_step step;
    const char *source;
    const char *output;      /* Null for a library, which takes neither this nor the source among its arguments. */
    const char *side_folder; /* With its slash. It gets the PDB, or the reflection that -Fre asks for. */
} kiln_invocation;

/* Appends the whole command line, the program first. */
void kiln_arguments_for(const kiln_invocation *invocation, kiln_arena *arena, kiln_text_list *arguments);

/* Whether an argument puts the source's text, lines or defines in the output. */
bool kiln_arguments_record_source(const kiln_options *options);
/* Whether each is known to name no file and to start no program, so that another machine may take them. */
bool kiln_arguments_are_harmless(const kiln_options *options);

/* command.c: the placeholders of a project's own `command`. */

/* `name` has no braces. */
bool kiln_is_command_placeholder(const char *name);
/* Whether the options' command has the placeholder, which is given with its braces. */
bool kiln_command_has(const kiln_options *options, const char *placeholder);

#endif
