/* What an executor for a farm calls. */
#include "pipeline/scheduler/farm_queue.h"

#include "pipeline/scheduler/work.h"

void kiln_scheduler_retry_locally(kiln_scheduler *scheduler, kiln_work *work, const char *error) {
    kiln_scheduler_lock(scheduler);
    if (work->original && !work->original->farm_error)
        work->original->farm_error = kiln_blob_create(kiln_span_of(error));
    kiln_scheduler_unlock(scheduler);
    kiln_scheduler_give_back(scheduler, work);
}

kiln_blob *kiln_scheduler_take_false_error(kiln_scheduler *scheduler) {
    kiln_scheduler_lock(scheduler);
    kiln_blob *error = scheduler->farm.false_error;
    scheduler->farm.false_error = NULL;
    kiln_scheduler_unlock(scheduler);
    return error;
}

void kiln_scheduler_use_farm(kiln_scheduler *scheduler, bool takes_all) {
    scheduler->farm.share = takes_all ? KILN_FARM_TAKES_ALL : KILN_FARM_TAKES_SOME;
    scheduler->farm.is_open = true;
}

void kiln_scheduler_set_farm_open(kiln_scheduler *scheduler, bool is_open) {
    kiln_scheduler_lock(scheduler);
    scheduler->farm.is_open = is_open;
    kiln_queue_wake_worker(scheduler);
    kiln_scheduler_unlock(scheduler);
}

kiln_farm_call kiln_scheduler_await_farm_call(kiln_scheduler *scheduler, bool waits) {
    kiln_farm_queue *farm = &scheduler->farm;
    kiln_scheduler_lock(scheduler);
    while (waits && !scheduler->stopped && !farm->is_needed && !farm->is_woken)
        kiln_scheduler_wait(scheduler, farm->wake, KILN_NO_DEADLINE);
    kiln_farm_call call = farm->is_needed ? KILN_FARM_NEEDED : KILN_FARM_IDLE;
    if (scheduler->stopped)
        call = KILN_FARM_STOP;
    farm->is_needed = farm->queue.count != 0;
    farm->is_woken = false;
    kiln_scheduler_unlock(scheduler);
    return call;
}

kiln_farm_need kiln_scheduler_farm_need(kiln_scheduler *scheduler) {
    const kiln_farm_queue *farm = &scheduler->farm;
    kiln_scheduler_lock(scheduler);
    size_t taken_here = farm->share == KILN_FARM_TAKES_ALL ? 0 : scheduler->idle_count;
    kiln_farm_need need = {.has_spare_work = farm->queue.count > taken_here,
                           .more_will_come = scheduler->queue.count != 0,
                           .queued_cost_ns = farm->queued_cost,
                           .left_cost_ns = scheduler->workload.left};
    kiln_scheduler_unlock(scheduler);
    return need;
}

void kiln_scheduler_wake_farm(kiln_scheduler *scheduler) {
    kiln_scheduler_lock(scheduler);
    scheduler->farm.is_woken = true;
    kiln_condition_wake_all(scheduler->farm.wake);
    kiln_scheduler_unlock(scheduler);
}

void kiln_scheduler_take_for_farm(kiln_scheduler *scheduler, uint64_t most_cost_ns, kiln_farm_batch *batch) {
    kiln_scheduler_lock(scheduler);
    kiln_work *work = kiln_queue_next_for_farm(scheduler, NULL);
    while (work && batch->count < KILN_COUNT(batch->works)) {
        uint64_t cost = kiln_cost_on_farm(scheduler, work);
        if (batch->count && (batch->cost_ns + cost > most_cost_ns || work->priority != batch->priority ||
                             !kiln_digest_equal(&work->facts.compiler, &batch->compiler)))
            break;
        batch->works[batch->count++] = kiln_copy_for_farm(scheduler, work);
        batch->cost_ns += cost;
        batch->priority = work->priority;
        batch->compiler = work->facts.compiler;
        work = kiln_queue_next_for_farm(scheduler, work);
    }
    kiln_queue_wake_worker(scheduler);
    kiln_scheduler_unlock(scheduler);
}
