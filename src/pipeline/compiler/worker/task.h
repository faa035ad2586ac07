/* One task while a worker runs it, and the steps that it can go through. A step that fails adds an error to the log. */
#ifndef KILN_WORKER_TASK_H
#define KILN_WORKER_TASK_H

#include "core/buffer.h"
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/identify.h"
#include "system/process.h"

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

/* compile.c. A failure is logged for the source, and gives false. */
bool kiln_task_fail(kiln_running_task *r, const char *id, const char *format, ...) KILN_PRINTF(3, 4);
void kiln_running_task_free(kiln_running_task *r);

/* embedded.c. `shaderc` is a shaderc_compiler_t. */
struct shaderc_compiler;
void kiln_embedded_preprocess(struct shaderc_compiler *shaderc, kiln_running_task *r);
bool kiln_embedded_compile(struct shaderc_compiler *shaderc, kiln_running_task *r);
bool kiln_embedded_optimize(kiln_running_task *r);

/* An external compiler that this worker was told of, and what it keeps warm of it. */
typedef struct kiln_installed {
    kiln_external external;
    struct kiln_slang *slang; /* Null until it is first needed, and if it cannot be kept warm. */
    bool tried_slang;
    kiln_process *host; /* Started when it is first needed. */
    uint32_t host_calls;
    kiln_process_pool *runs; /* For its program. */
    kiln_table marked;       /* A file's digest -> its kiln_marked_file. */
    kiln_arena marked_bytes;
} kiln_installed;

/* preprocess.c */
void kiln_external_preprocess(kiln_installed *installed, kiln_running_task *r);
/* Drops what it has kept of the sources. */
void kiln_installed_forget(kiln_installed *installed);

/* external.c */
bool kiln_external_compile(kiln_installed *installed, kiln_running_task *r);
bool kiln_external_optimize(kiln_installed *installed, kiln_running_task *r);

/* probe.c: see compiler/probe.h. Returns the exit status. */
int kiln_probe_main(char **arguments);

/* translate.c: replaces SPIR-V in `code` with source text of the options' format. */
bool kiln_translate(kiln_running_task *r);

/* reflect.c: appends everything that a module declares, as spirv/reflection.h describes. Fails only if it is damaged.
 */
bool kiln_reflect(kiln_span module, const char *source_name, const kiln_reporter *reporter, kiln_buffer *declared);

/* bindings.c: checks that a shader's resources can be bound. Most shaders share no binding, so names are needed only
 * after that. */

/* Whether the optimised SPIR-V in `code` has resources on one binding that kiln_check_bindings must look at. */
bool kiln_bindings_are_in_doubt(const kiln_running_task *r);
/* Reports those that cannot share it, and then fails. If neither the task nor its code has their names, it gets them
 * by calling `compile` on a copy of the task that asks for reflection. */
bool kiln_check_bindings(kiln_running_task *r, bool (*compile)(void *user, kiln_running_task *copy), void *user);

#endif
