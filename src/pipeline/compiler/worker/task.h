/* One task while a worker runs it, and the steps that it can go through. A step that fails adds an error to the log. */
#ifndef KILN_WORKER_TASK_H
#define KILN_WORKER_TASK_H

#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/identify.h"

typedef struct kiln_running_task {
    const kiln_received_task *task;
    kiln_options options;
    kiln_listing listing;
    kiln_span *texts;
    kiln_arena arena;

    kiln_reporter reporter; /* Adds to `log`. */
    kiln_buffer log, code, debug;
    kiln_buffer declared; /* See spirv/reflection.h. */
    kiln_outcome outcome;
} kiln_running_task;

/* embedded.c. `shaderc` is a shaderc_compiler_t. */
struct shaderc_compiler;
void kiln_embedded_preprocess(struct shaderc_compiler *shaderc, kiln_running_task *r);
bool kiln_embedded_compile(struct shaderc_compiler *shaderc, kiln_running_task *r);
bool kiln_embedded_optimize(kiln_running_task *r);

/* external.c */
typedef struct kiln_installed {
    kiln_external external;
    struct kiln_slang *slang; /* Null until it is first needed, and if it cannot be kept warm. */
    bool tried_slang;
} kiln_installed;

void kiln_external_preprocess(kiln_installed *installed, kiln_running_task *r);
bool kiln_external_compile(kiln_installed *installed, kiln_running_task *r);

/* translate.c: replaces SPIR-V in `code` with source text of the options' format. */
bool kiln_translate(kiln_running_task *r);

#endif
