/* The seam between the scheduler and whatever runs its tasks: local workers or a farm. An executor
 * takes a batch, encodes it with compiler/batch.h, and ends each task with exactly one of finish, fail or give back.
 * It may do so in any order and from any thread. */
#ifndef KILN_SCHEDULER_EXECUTOR_H
#define KILN_SCHEDULER_EXECUTOR_H

#include "pipeline/scheduler/scheduler.h"

typedef struct kiln_work kiln_work;

typedef struct kiln_batch_limits {
    size_t most_tasks;
    uint64_t most_cost_ns; /* One task is given even if it costs more. */
    uint32_t peers;        /* Executors that share the queue, so that the last work is spread among them. */
    bool is_cold;          /* It must start a compiler first, so a warm executor is preferred. */
    bool cannot_wait;      /* It gets 0 if there are no tasks. */
} kiln_batch_limits;

/* Waits for tasks of the highest priority, longest first. Returns 0 once the scheduler has stopped. */
size_t kiln_scheduler_take(kiln_scheduler *scheduler, const kiln_batch_limits *limits, kiln_work **batch);
const kiln_task *kiln_work_task(const kiln_work *work);
/* False once every job that needed it was cancelled, or the scheduler has stopped. */
bool kiln_scheduler_wants(kiln_scheduler *scheduler, const kiln_work *work);

/* Whether the outcome has the form that the task calls for. No other may be passed to finish. */
bool kiln_outcome_is_plausible(const kiln_task *task, const kiln_outcome *outcome);
void kiln_scheduler_finish(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome);
/* The compiler crashed or hung on it. This is never cached. */
void kiln_scheduler_fail(kiln_scheduler *scheduler, kiln_work *work, const char *why);
void kiln_scheduler_give_back(kiln_scheduler *scheduler, kiln_work *work);

#endif
