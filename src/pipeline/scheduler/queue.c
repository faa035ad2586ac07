/* Tasks that wait, and handing them to local workers. */
#include "pipeline/scheduler/work.h"

#include "pipeline/compiler/options.h"

/* Past this, modules are optimised before more are made. */
#define MOST_QUEUED_MODULE_BYTES (UINT64_C(64) << 20)
/* Long enough for a warm executor to come back for the task that its last one led to. */
#define COLD_HESITATION_NS (3 * KILN_MILLISECOND)

#define RANK_PREPROCESS (UINT64_C(1) << 62)
#define RANK_AT_ONCE (UINT64_C(1) << 63)

/* A rough fit to real shaders. Being wrong costs only balance at the end of a build, and a worse estimate of time. */
static void estimate(kiln_work *work) {
    const kiln_task *task = &work->task;
    if (task->phase == KILN_PHASE_OPTIMIZE) {
        work->cost = 500000 + 700 * (uint64_t)task->module->size;
        work->later_cost = 0;
        return;
    }
    uint64_t text = task->bundle->text_bytes, tokens = work->token_bytes ? work->token_bytes : text / 4;
    uint64_t preprocess = 300000 + 10 * text, front_end = 500000 + preprocess + 200 * tokens;
    kiln_cursor options = kiln_cursor_over(kiln_blob_span(task->options));
    uint64_t optimize = kiln_take_options(&options).optimization == KILN_OPTIMIZE_NONE ? 0 : 3 * front_end;
    work->cost = task->phase == KILN_PHASE_PREPROCESS  ? preprocess
                 : task->phase == KILN_PHASE_FRONT_END ? front_end
                                                       : front_end + optimize;
    work->later_cost = task->phase == KILN_PHASE_PREPROCESS ? front_end + optimize : front_end + optimize - work->cost;
}

void kiln_work_estimate(kiln_scheduler *scheduler, kiln_work *work) {
    estimate(work);
    scheduler->workload.left += work->cost + work->later_cost;
}

static size_t count_for_here(const kiln_scheduler *scheduler) {
    const kiln_farm_queue *farm = &scheduler->farm;
    return scheduler->queue.count + (farm->takes_all && farm->is_open ? 0 : farm->queue.count);
}

static kiln_work *next_for_here(const kiln_scheduler *scheduler) {
    kiln_work *own = scheduler->queue.count ? scheduler->queue.items[0] : NULL;
    kiln_work *free_to_go = count_for_here(scheduler) > scheduler->queue.count ? scheduler->farm.queue.items[0] : NULL;
    return own && (!free_to_go || kiln_work_runs_before(own, free_to_go)) ? own : free_to_go;
}

static bool can_race(const kiln_scheduler *scheduler) {
    return scheduler->farm.only_on_farm && !scheduler->farm.takes_all;
}

void kiln_queue_wake(kiln_scheduler *scheduler) {
    if (count_for_here(scheduler) || can_race(scheduler))
        kiln_condition_wake_one(scheduler->idle_warm ? scheduler->for_warm : scheduler->for_cold);
}

static void enter(kiln_scheduler *scheduler, kiln_work *work) {
    work->may_travel = kiln_farm_queue_may_take(scheduler, work);
    if (work->may_travel)
        kiln_farm_queue_add(scheduler, work);
    else
        kiln_work_heap_add(&scheduler->queue, work);
    scheduler->queued_module_bytes += kiln_blob_span(work->task.module).size;
    kiln_queue_wake(scheduler);
}

static void leave(kiln_scheduler *scheduler, kiln_work *work) {
    if (work->may_travel)
        kiln_farm_queue_remove(scheduler, work);
    else
        kiln_work_heap_remove(&scheduler->queue, work);
    scheduler->queued_module_bytes -= kiln_blob_span(work->task.module).size;
}

void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work_estimate(scheduler, work);
    /* Preprocessing goes first: it is cheap, it finds the duplicates, and it tells which jobs are long. */
    work->rank = work->cost + work->later_cost;
    if (work->task.phase == KILN_PHASE_PREPROCESS)
        work->rank += RANK_PREPROCESS;
    if (work->task.module && scheduler->queued_module_bytes > MOST_QUEUED_MODULE_BYTES)
        work->rank += RANK_AT_ONCE;
    work->state = KILN_WORK_QUEUED;
    enter(scheduler, work);
}

void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work) {
    leave(scheduler, work);
    scheduler->workload.left -= work->cost + work->later_cost;
}

void kiln_queue_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority) {
    leave(scheduler, work);
    work->priority = priority;
    enter(scheduler, work);
}

void kiln_queue_hand_out(kiln_scheduler *scheduler, kiln_work *work) {
    leave(scheduler, work);
    work->state = KILN_WORK_RUNNING;
}

static void wait_for_work(kiln_scheduler *scheduler, bool is_cold) {
    scheduler->idle_count++;
    while (!scheduler->stopped) {
        if (!count_for_here(scheduler) && !can_race(scheduler)) {
            scheduler->idle_warm += !is_cold;
            kiln_condition_wait(is_cold ? scheduler->for_cold : scheduler->for_warm, scheduler->mutex);
            scheduler->idle_warm -= !is_cold;
            continue;
        }
        if (is_cold && scheduler->workload.spent && count_for_here(scheduler) == 1) {
            uint64_t deadline = kiln_clock_ns() + COLD_HESITATION_NS;
            kiln_condition_wait_until(scheduler->for_cold, scheduler->mutex, deadline);
        }
        if (count_for_here(scheduler) || can_race(scheduler))
            break;
    }
    scheduler->idle_count--;
}

size_t kiln_scheduler_take(kiln_scheduler *scheduler, const kiln_batch_limits *limits, kiln_work **batch) {
    kiln_mutex_lock(scheduler->mutex);
    if (!limits->cannot_wait)
        wait_for_work(scheduler, limits->is_cold);
    size_t count = 0;
    size_t most = KILN_MIN(limits->most_tasks, 1 + count_for_here(scheduler) / (4 * (size_t)limits->peers));
    kiln_work *work;
    for (uint64_t cost = 0; !scheduler->stopped && count < most && (work = next_for_here(scheduler));) {
        cost += work->cost;
        if (count && (cost > limits->most_cost_ns || work->priority != batch[0]->priority))
            break;
        kiln_queue_hand_out(scheduler, work);
        batch[count++] = work;
    }
    if (!count && !scheduler->stopped && can_race(scheduler))
        batch[count++] = kiln_farm_queue_race(scheduler);
    kiln_queue_wake(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
    return count;
}
