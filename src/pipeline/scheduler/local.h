/* The executor for this machine: long-lived worker processes, each served by a thread. */
#ifndef KILN_SCHEDULER_LOCAL_H
#define KILN_SCHEDULER_LOCAL_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/scheduler/scheduler.h"

typedef struct kiln_local_workers kiln_local_workers;

/* A process starts only when its thread first gets work. Null if not even one thread could be started. */
kiln_local_workers *kiln_local_workers_start(kiln_scheduler *scheduler, kiln_toolbox *toolbox, uint32_t count,
                                             uint32_t timeout_ms);
/* After kiln_scheduler_stop. */
void kiln_local_workers_join(kiln_local_workers *workers);

#endif
