/* The scheduler's lifetime, and what executors tell it. */
#include "pipeline/scheduler/work.h"

#include "pipeline/spirv/module.h"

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
    kiln_mutex_lock(scheduler->mutex);
    scheduler->stopped = true;
    kiln_condition_wake_all(scheduler->for_warm);
    kiln_condition_wake_all(scheduler->for_cold);
    kiln_condition_wake_all(scheduler->farm.wake);
    kiln_mutex_unlock(scheduler->mutex);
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
    kiln_blob_release(scheduler->farm.false_error);
    free(scheduler->farm.queue.items);
    free(scheduler->index);
    free(scheduler->queue.items);
    free(scheduler);
}

kiln_workload kiln_scheduler_workload(kiln_scheduler *scheduler) {
    kiln_mutex_lock(scheduler->mutex);
    kiln_workload workload = scheduler->workload;
    kiln_mutex_unlock(scheduler->mutex);
    return workload;
}

void kiln_scheduler_settle(kiln_scheduler *scheduler) {
    /* Bounded, because other callers' jobs may keep a writer busy for ever. */
    uint64_t deadline = kiln_clock_ns() + 2 * KILN_SECOND;
    kiln_mutex_lock(scheduler->mutex);
    while (scheduler->writers && kiln_condition_wait_until(scheduler->writes_done, scheduler->mutex, deadline)) {
    }
    kiln_mutex_unlock(scheduler->mutex);
}

const kiln_task *kiln_work_task(const kiln_work *work) {
    return &work->task;
}

bool kiln_scheduler_wants(kiln_scheduler *scheduler, const kiln_work *work) {
    kiln_mutex_lock(scheduler->mutex);
    const kiln_work *real = work->is_stand_in ? work->original : work;
    bool wanted = real && real->references && !scheduler->stopped;
    kiln_mutex_unlock(scheduler->mutex);
    return wanted;
}

bool kiln_outcome_is_plausible(const kiln_task *task, const kiln_outcome *outcome) {
    if (task->phase == KILN_PHASE_PREPROCESS)
        return true;
    return outcome->succeeded
               ? (task->phase == KILN_PHASE_WHOLE ? outcome->code.size != 0 : kiln_spirv_has_header(outcome->code))
               : task->phase == KILN_PHASE_OPTIMIZE || outcome->log.size;
}

static void take_back(kiln_scheduler *scheduler, kiln_work *work) {
    work->state = KILN_WORK_NEW;
    scheduler->workload.left -= work->cost + work->later_cost;
}

void kiln_scheduler_lock_and_take_back(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_mutex_lock(scheduler->mutex);
    take_back(scheduler, work);
}

/* Returns the work that the executor's word is about: null if its other stand-in has settled that, or will. */
static kiln_work *end_task(kiln_scheduler *scheduler, kiln_work *work, bool ran) {
    if (work->is_stand_in)
        work = kiln_farm_queue_resolve(scheduler, work, ran);
    if (work)
        take_back(scheduler, work);
    if (work && ran) {
        scheduler->workload.spent += work->cost;
        work->phases_run |= 1U << work->task.phase;
    }
    return work;
}

void kiln_scheduler_unlock_and_write(kiln_scheduler *scheduler, kiln_work *work) {
    if (work)
        kiln_work_free_if_unwanted(scheduler, work);
    kiln_cache_writes writes = scheduler->writes;
    scheduler->writes = (kiln_cache_writes){0};
    scheduler->writers += writes.count != 0;
    kiln_mutex_unlock(scheduler->mutex);
    if (!writes.count)
        return;
    for (kiln_cache_write *write = writes.items; write < writes.items + writes.count; write++) {
        if (write->here)
            kiln_store_put(scheduler->store, &write->key, kiln_blob_span(write->value));
        if (write->for_team && scheduler->shared)
            kiln_shared_put(scheduler->shared, &write->key, kiln_blob_span(write->value));
        kiln_blob_release(write->value);
    }
    free(writes.items);
    kiln_mutex_lock(scheduler->mutex);
    if (--scheduler->writers == 0)
        kiln_condition_wake_all(scheduler->writes_done);
    kiln_mutex_unlock(scheduler->mutex);
}

void kiln_scheduler_finish(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome) {
    kiln_blob *code = outcome->succeeded ? kiln_blob_or_null(outcome->code) : NULL;
    kiln_mutex_lock(scheduler->mutex);
    kiln_farm_queue_learn(scheduler, work, outcome->compile_ns);
    work = end_task(scheduler, work, true);
    if (work) {
        kiln_farm_queue_settle_doubt(scheduler, work, outcome->succeeded);
        kiln_work_advance(scheduler, work, outcome, code);
    }
    kiln_scheduler_unlock_and_write(scheduler, work);
    kiln_blob_release(code);
}

void kiln_scheduler_fail(kiln_scheduler *scheduler, kiln_work *work, const char *why) {
    kiln_mutex_lock(scheduler->mutex);
    work = end_task(scheduler, work, true);
    if (work) {
        work->crash = kiln_blob_create(kiln_span_of(why));
        kiln_work_complete(scheduler, work);
    }
    kiln_scheduler_unlock_and_write(scheduler, work);
}

void kiln_scheduler_give_back(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_mutex_lock(scheduler->mutex);
    work = end_task(scheduler, work, false);
    if (work)
        kiln_queue_add(scheduler, work);
    kiln_scheduler_unlock_and_write(scheduler, work);
}
