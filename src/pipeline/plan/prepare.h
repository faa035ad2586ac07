/* What a job's settings need from outside the project file: the compiler and the sources. */
#ifndef KILN_PLAN_PREPARE_H
#define KILN_PLAN_PREPARE_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/project/settings.h"
#include "pipeline/source/sources.h"

typedef struct kiln_prepare_context {
    const char *root; /* As for `sources`. */
    kiln_toolbox *toolbox;
    kiln_sources *sources;
    kiln_inputs *inputs;
    kiln_arena *arena;
    const kiln_reporter *reporter;
} kiln_prepare_context;

/* Finishes `settings->options`, after kiln_options_choose_compiler. With null data for `text`, the source is read. */
kiln_result kiln_prepare(const kiln_prepare_context *context, kiln_settings *settings, kiln_span text,
                         kiln_unit **unit);

/* external_command.c: the words that a project gives an external compiler, and the files that they name. What Kiln does
 * not track would go stale, and what it does not collect would be lost. */

/* All zero is empty. Release both `items` with free(). */
typedef struct kiln_external_command {
    const char *program;      /* As in a kiln_external_request. */
    kiln_text_list arguments; /* `args`, or all that follows the program of a `command`. */
    KILN_ARRAY(kiln_companion) companions;
    kiln_span variables;
} kiln_external_command;

kiln_result kiln_external_command_gather(const kiln_settings *settings, const char *root, kiln_arena *arena,
                                         const kiln_reporter *reporter, kiln_external_command *command);

#endif
