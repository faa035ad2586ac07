/* Handing tasks to local workers, and what any executor says of a task. */
#include "pipeline/scheduler/work.h"

#include "pipeline/spirv/module.h"

/* Long enough for a warm executor to come back for the task that its last one led to. */
#define COLD_DELAY_NS (3 * KILN_MILLISECOND)

static void wait_for_work(kiln_scheduler *scheduler, bool is_cold) {
    scheduler->idle_count++;
    while (!scheduler->stopped) {
        if (!kiln_queue_has_local_work(scheduler)) {
            scheduler->idle_warm += !is_cold;
            kiln_scheduler_wait(scheduler, is_cold ? scheduler->for_cold : scheduler->for_warm, KILN_NO_DEADLINE);
            scheduler->idle_warm -= !is_cold;
            continue;
        }
        if (is_cold && scheduler->workload.spent && kiln_queue_count_local(scheduler) == 1)
            kiln_scheduler_wait(scheduler, scheduler->for_cold, kiln_clock_ns() + COLD_DELAY_NS);
        if (kiln_queue_has_local_work(scheduler))
            break;
    }
    KILN_DECREMENT(scheduler->idle_count);
}

static size_t fill_batch(kiln_scheduler *scheduler, const kiln_batch_limits *limits, kiln_work **batch) {
    size_t fair_share = 1 + kiln_queue_count_local(scheduler) / (4 * (size_t)limits->peers), count = 0;
    uint64_t cost = 0;
    while (count < KILN_MIN(limits->most_tasks, fair_share)) {
        kiln_work *work = kiln_queue_next_local(scheduler);
        if (!work)
            break;
        cost += work->cost;
        if (count && (cost > limits->most_cost_ns || work->priority != batch[0]->priority))
            break;
        kiln_queue_remove(scheduler, work);
        work->state = KILN_WORK_RUNNING;
        batch[count++] = work;
    }
    if (!count && kiln_queue_has_local_work(scheduler))
        batch[count++] = kiln_copy_for_local_worker(scheduler);
    return count;
}

size_t kiln_scheduler_take(kiln_scheduler *scheduler, const kiln_batch_limits *limits, kiln_work **batch) {
    KILN_ASSERT(limits->most_tasks && limits->peers);
    kiln_scheduler_lock(scheduler);
    if (!limits->cannot_wait)
        wait_for_work(scheduler, limits->is_cold);
    size_t count = scheduler->stopped ? 0 : fill_batch(scheduler, limits, batch);
    kiln_queue_wake_worker(scheduler);
    kiln_scheduler_unlock(scheduler);
    return count;
}

const kiln_task *kiln_work_task(const kiln_work *work) {
    return &work->task;
}

bool kiln_scheduler_wants(kiln_scheduler *scheduler, const kiln_work *work) {
    kiln_scheduler_lock(scheduler);
    const kiln_work *original = work->state == KILN_WORK_COPY ? work->original : work;
    bool wanted = original && original->references && !scheduler->stopped;
    kiln_scheduler_unlock(scheduler);
    return wanted;
}

bool kiln_outcome_is_plausible(const kiln_task *task, const kiln_outcome *outcome) {
    if (task->phase == KILN_PHASE_PREPROCESS)
        return true;
    if (!outcome->succeeded)
        return task->phase == KILN_PHASE_OPTIMIZE || outcome->log.size;
    return task->phase == KILN_PHASE_WHOLE ? outcome->code.size != 0 : kiln_spirv_has_header(outcome->code);
}

/* Gives the work to go on with: null for a copy whose other copy has finished it, or still may. */
static kiln_work *end_task(kiln_scheduler *scheduler, kiln_work *work, bool ran) {
    KILN_ASSERT(work->state == KILN_WORK_RUNNING || work->state == KILN_WORK_COPY);
    if (work->state == KILN_WORK_COPY)
        work = kiln_copy_end(scheduler, work, ran);
    if (!work)
        return NULL;
    kiln_workload_remove(scheduler, work);
    if (ran) {
        scheduler->workload.spent += work->cost;
        work->phases_run |= 1U << work->task.phase;
    }
    return work;
}

/* If the farm failed what now compiles, that was the farm's fault. */
static void check_farm_error(kiln_scheduler *scheduler, kiln_work *work, bool succeeded) {
    if (succeeded && !scheduler->farm.false_error)
        scheduler->farm.false_error = work->farm_error;
    else
        kiln_blob_release(work->farm_error);
    work->farm_error = NULL;
}

void kiln_scheduler_finish(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome) {
    kiln_blob *code = outcome->succeeded ? kiln_blob_or_null(outcome->code) : NULL;
    kiln_scheduler_lock(scheduler);
    kiln_copy_note_time(scheduler, work, outcome->compile_ns);
    work = end_task(scheduler, work, true);
    if (work) {
        check_farm_error(scheduler, work, outcome->succeeded);
        kiln_work_advance(scheduler, work, outcome, code);
        kiln_work_free_if_unwanted(scheduler, work);
    }
    kiln_scheduler_use_cache_and_unlock(scheduler);
    kiln_blob_release(code);
}

void kiln_scheduler_fail(kiln_scheduler *scheduler, kiln_work *work, const char *why) {
    kiln_scheduler_lock(scheduler);
    work = end_task(scheduler, work, true);
    if (work) {
        work->crash = kiln_blob_create(kiln_span_of(why));
        kiln_work_complete(scheduler, work);
        kiln_work_free_if_unwanted(scheduler, work);
    }
    kiln_scheduler_use_cache_and_unlock(scheduler);
}

void kiln_scheduler_give_back(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_scheduler_lock(scheduler);
    work = end_task(scheduler, work, false);
    if (work) {
        kiln_queue_add(scheduler, work);
        kiln_work_free_if_unwanted(scheduler, work);
    }
    kiln_scheduler_unlock(scheduler);
}
