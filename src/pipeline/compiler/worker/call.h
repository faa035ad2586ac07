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

/* slang.c: Slang's library, kept warm. Most of slangc's time goes into loading its core module, so the worker loads
 * that once, and each job runs in a copy of the worker. No job can leave anything behind for the next. */

typedef struct kiln_slang kiln_slang;

/* Null if the library is not one that can be driven as slangc drives it. Release with free(); it stays loaded. */
kiln_slang *kiln_slang_open(const kiln_external *slangc);
/* Does what slangc's own main does. `user` is the kiln_slang. */
int kiln_slang_main(void *user, const char *const *arguments);

#endif
