/* What the scheduler offers an executor that sends tasks to other machines, beyond executor.h. */
#ifndef KILN_SCHEDULER_FARM_QUEUE_H
#define KILN_SCHEDULER_FARM_QUEUE_H

#include "pipeline/scheduler/executor.h"

/* Before any job is submitted. With `takes_all`, local workers leave alone what the farm could do, while it is open. */
void kiln_scheduler_use_farm(kiln_scheduler *scheduler, bool takes_all);
void kiln_scheduler_set_farm_open(kiln_scheduler *scheduler, bool is_open);

typedef enum kiln_farm_call {
    KILN_FARM_IDLE,
    KILN_FARM_NEEDED, /* Tasks for the farm are queued, or have been since the last call. */
    KILN_FARM_STOP,
} kiln_farm_call;

/* With `waits`, it gives IDLE only after kiln_scheduler_wake_farm. */
kiln_farm_call kiln_scheduler_await_farm_call(kiln_scheduler *scheduler, bool waits);
void kiln_scheduler_wake_farm(kiln_scheduler *scheduler);

typedef struct kiln_farm_need {
    bool has_spare_work; /* More tasks are queued for the farm than idle local workers are about to take. */
    bool more_will_come;
    uint64_t queued_cost_ns, left_cost_ns; /* Of those tasks, and of all work. */
} kiln_farm_need;

kiln_farm_need kiln_scheduler_farm_need(kiln_scheduler *scheduler);

/* Tasks of one priority for one compiler. One that is given back will be done on this machine. */
typedef struct kiln_farm_batch {
    kiln_work *works[256];
    size_t count;
    uint64_t cost_ns;
    int32_t priority;
    kiln_digest compiler; /* An external one; zero for the embedded. */
} kiln_farm_batch;

/* Fills a zeroed batch, without waiting. One task is given even if it costs more. */
void kiln_scheduler_take_for_farm(kiln_scheduler *scheduler, uint64_t most_cost_ns, kiln_farm_batch *batch);

/* Gives back a task that failed with this error, which may be the other machine's fault. */
void kiln_scheduler_retry_locally(kiln_scheduler *scheduler, kiln_work *work, const char *error);
/* The first such error since the last call whose task then compiled here, or null. The caller releases it. */
kiln_blob *kiln_scheduler_take_false_error(kiln_scheduler *scheduler);

#endif
