/* A task's bundle laid out as files, for a compiler that reads the disk. It holds what was hashed and nothing else,
 * under the same relative names on every machine. */
#ifndef KILN_WORKER_SANDBOX_H
#define KILN_WORKER_SANDBOX_H

#include "pipeline/compiler/worker/task.h"
#include "system/temporary.h"

typedef struct kiln_sandbox {
    kiln_temporary_folder top; /* Results go here. */
    const char *root;          /* Stands for the project's folder. It lies deep enough that no ".." leads out. */
    const char *way_up;        /* From `root` to `top`. */
    bool may_compose_include;
} kiln_sandbox;

/* The compiler's companions go in too. Remove `top` even after a failure. */
bool kiln_sandbox_create(kiln_running_task *r, const kiln_external *external, kiln_sandbox *sandbox);
/* Appends `text` with the sandbox's paths made relative to the project again. */
void kiln_sandbox_scrub(const kiln_sandbox *sandbox, kiln_span text, kiln_buffer *out);

#endif
