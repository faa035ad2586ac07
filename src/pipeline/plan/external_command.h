/* The words that a project gives an external compiler, and the files that they name. What Kiln does not track would go
 * stale, and what it does not collect would be lost. */
#ifndef KILN_PLAN_EXTERNAL_COMMAND_H
#define KILN_PLAN_EXTERNAL_COMMAND_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/project/settings.h"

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
