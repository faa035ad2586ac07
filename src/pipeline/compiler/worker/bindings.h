/* Checks that a shader's resources can be bound. Most shaders share no binding, so names are needed only after that. */
#ifndef KILN_WORKER_BINDINGS_H
#define KILN_WORKER_BINDINGS_H

#include "pipeline/compiler/worker/task.h"

/* Whether the optimised SPIR-V in `code` has resources on one binding that kiln_check_bindings must look at. */
bool kiln_bindings_are_in_doubt(const kiln_running_task *r);
/* Reports those that cannot share it, and then fails. If neither the task nor its code has their names, it gets them
 * by calling `compile` on a copy of the task that asks for reflection. */
bool kiln_check_bindings(kiln_running_task *r, bool (*compile)(void *user, kiln_running_task *copy), void *user);

#endif
