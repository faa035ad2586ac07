/* One run of an external compiler, by its library where that is kept warm and otherwise by its program. */
#ifndef KILN_WORKER_CALL_H
#define KILN_WORKER_CALL_H

#include "pipeline/compiler/arguments.h"
#include "pipeline/compiler/host_protocol.h"
#include "pipeline/compiler/worker/sandbox.h"

/* All but the first two start as zero. It can be used for several steps. */
typedef struct kiln_call {
    kiln_installed *installed;
    kiln_running_task *r;
    kiln_sandbox sandbox; /* Made when a program first needs it. */

    /* Of the last step. */
    const char *failure; /* Null, or how it ended, as in "dxc ...". */
    bool crashed;
    kiln_buffer output, side_output, messages;
} kiln_call;

/* False, with an error in the task's log, if the compiler could not even be run. */
bool kiln_call_run(kiln_call *call, kiln_step step);
void kiln_call_end(kiln_call *call);

/* Starts the library's host if need be, and fills an empty reply. Gives null, or how the host ended. */
const char *kiln_ask_host(kiln_installed *installed, const kiln_host_request *request, kiln_arena *arena,
                          kiln_host_reply *reply);
/* Waits for the host to end, if there is one. */
kiln_process_end kiln_end_host(kiln_installed *installed);

#endif
