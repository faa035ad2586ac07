/* The executor for a farm. Nothing is loaded or contacted until there is work that it could take. */
#ifndef KILN_SCHEDULER_REMOTE_H
#define KILN_SCHEDULER_REMOTE_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/farm/session.h"
#include "pipeline/scheduler/scheduler.h"

typedef struct kiln_remote kiln_remote;

typedef struct kiln_remote_desc {
    kiln_session_desc session;
    uint32_t compile_timeout_ms;
    bool takes_all;
} kiln_remote_desc;

/* Before local workers start. Null if its thread could not. */
kiln_remote *kiln_remote_start(kiln_scheduler *scheduler, kiln_toolbox *toolbox, const kiln_remote_desc *desc);
/* Warns of the first fault since the last call. A farm that was given up on gets a new try, after a rest. */
void kiln_remote_flush(kiln_remote *remote, const kiln_reporter *reporter);
/* The same for single jobs. It does not wait, warns only once between flushes, and leaves the fault for the next. */
void kiln_remote_advise(kiln_remote *remote, const kiln_reporter *reporter);
/* After kiln_scheduler_stop. Accepts null. */
void kiln_remote_join(kiln_remote *remote);

#endif
