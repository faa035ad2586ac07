/* The words that a project gives an external compiler, and the files that they name. What Kiln does not track would go
 * stale, and what it does not collect would be lost. */
#ifndef KILN_PLAN_EXTERNAL_COMMAND_H
#define KILN_PLAN_EXTERNAL_COMMAND_H

#include "pipeline/plan/prepare.h"

/* All zero is empty. Release both `items` with free(). */
typedef struct kiln_compiler_words {
    const char *program;      /* As in a kiln_external_request. */
    kiln_text_list arguments; /* `args`, or all that follows the program of a `command`. */
    KILN_ARRAY(kiln_companion) companions;
    kiln_span variables;
} kiln_compiler_words;

kiln_result kiln_compiler_words_gather(const kiln_prepare_context *context, const kiln_settings *settings,
                                       kiln_compiler_words *words);

#endif
