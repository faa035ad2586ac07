/* The scheduler's lifetime. */
#include "pipeline/scheduler/work.h"

kiln_scheduler *kiln_scheduler_create(kiln_store *store, const kiln_digest *compiler_identity) {
    kiln_scheduler *scheduler = KILN_NEW(kiln_scheduler, 1);
    scheduler->store = store;
    scheduler->farm.wake = kiln_condition_create();
    scheduler->identity = *compiler_identity;
    scheduler->mutex = kiln_mutex_create();
    scheduler->for_warm = kiln_condition_create();
    scheduler->for_cold = kiln_condition_create();
    scheduler->job_done = kiln_condition_create();
    scheduler->writes_done = kiln_condition_create();
    return scheduler;
}

void kiln_scheduler_use_shared_cache(kiln_scheduler *scheduler, kiln_shared_cache *shared) {
    scheduler->shared = shared;
}

void kiln_scheduler_use_adviser(kiln_scheduler *scheduler, kiln_adviser adviser) {
    scheduler->adviser = adviser;
}

void kiln_scheduler_stop(kiln_scheduler *scheduler) {
    kiln_scheduler_lock(scheduler);
    scheduler->stopped = true;
    kiln_condition_wake_all(scheduler->for_warm);
    kiln_condition_wake_all(scheduler->for_cold);
    kiln_condition_wake_all(scheduler->farm.wake);
    kiln_scheduler_unlock(scheduler);
}

void kiln_scheduler_destroy(kiln_scheduler *scheduler) {
    if (!scheduler)
        return;
    kiln_condition_destroy(scheduler->for_warm);
    kiln_condition_destroy(scheduler->for_cold);
    kiln_condition_destroy(scheduler->job_done);
    kiln_condition_destroy(scheduler->writes_done);
    kiln_mutex_destroy(scheduler->mutex);
    kiln_condition_destroy(scheduler->farm.wake);
    kiln_table_free(&scheduler->farm.groups);
    kiln_arena_free(&scheduler->farm.group_lists);
    kiln_blob_release(scheduler->farm.false_error);
    free(scheduler->farm.queue.items);
    free(scheduler->reads.items);
    free(scheduler->index);
    free(scheduler->queue.items);
    free(scheduler);
}

kiln_workload kiln_scheduler_workload(kiln_scheduler *scheduler) {
    kiln_scheduler_lock(scheduler);
    kiln_workload workload = scheduler->workload;
    kiln_scheduler_unlock(scheduler);
    return workload;
}

void kiln_scheduler_settle(kiln_scheduler *scheduler) {
    /* Bounded, because other callers' jobs may keep a writer busy for ever. */
    uint64_t deadline = kiln_clock_ns() + 2 * KILN_SECOND;
    kiln_scheduler_lock(scheduler);
    while (scheduler->writers && kiln_scheduler_wait(scheduler, scheduler->writes_done, deadline)) {
    }
    kiln_scheduler_unlock(scheduler);
}
