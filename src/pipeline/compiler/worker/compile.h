/* Runs tasks on shaderc. */
#ifndef KILN_WORKER_COMPILE_H
#define KILN_WORKER_COMPILE_H

#include "pipeline/compiler/batch.h"

typedef struct kiln_compiler kiln_compiler;

kiln_compiler *kiln_compiler_create(void);
void kiln_compiler_destroy(kiln_compiler *compiler);

/* Takes the body of a blob frame. False if it is malformed. */
bool kiln_compiler_keep_blob(kiln_compiler *compiler, kiln_span frame);
bool kiln_compiler_keep_external(kiln_compiler *compiler, kiln_span frame);
void kiln_compiler_forget(kiln_compiler *compiler);
/* Appends the outcome's frame. False if the task is malformed or names a blob that was not sent. */
bool kiln_compiler_run(kiln_compiler *compiler, const kiln_received_task *task, kiln_buffer *answer);

#endif
