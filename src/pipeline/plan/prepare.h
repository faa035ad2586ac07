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

#endif
