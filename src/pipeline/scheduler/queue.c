/* The order in which tasks run, and handing them to executors. */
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

static bool runs_before(const kiln_work *a, const kiln_work *b) {
    if (a->priority != b->priority)
        return a->priority > b->priority;
    return a->rank != b->rank ? a->rank > b->rank : a->serial < b->serial;
}

static void place(kiln_scheduler *scheduler, kiln_work *work, size_t index) {
    scheduler->queue.items[index] = work;
    work->queue_index = index;
}

void kiln_queue_reorder(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work **heap = scheduler->queue.items;
    size_t at = work->queue_index, count = scheduler->queue.count;
    for (; at && runs_before(work, heap[(at - 1) / 2]); at = (at - 1) / 2)
        place(scheduler, heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && runs_before(heap[child + 1], heap[child]);
        if (!runs_before(heap[child], work))
            break;
        place(scheduler, heap[child], at);
    }
    place(scheduler, work, at);
}

static void wake_an_executor(kiln_scheduler *scheduler) {
    kiln_condition_wake_one(scheduler->idle_warm ? scheduler->for_warm : scheduler->for_cold);
}

void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work) {
    estimate(work);
    scheduler->workload.left += work->cost + work->later_cost;
    scheduler->queued_module_bytes += kiln_blob_span(work->task.module).size;
    /* Preprocessing goes first: it is cheap, it finds the duplicates, and it tells which jobs are long. */
    work->rank = work->cost + work->later_cost;
    if (work->task.phase == KILN_PHASE_PREPROCESS)
        work->rank += RANK_PREPROCESS;
    if (work->task.module && scheduler->queued_module_bytes > MOST_QUEUED_MODULE_BYTES)
        work->rank += RANK_AT_ONCE;
    work->state = KILN_WORK_QUEUED;
    work->queue_index = scheduler->queue.count;
    KILN_PUSH(scheduler->queue, work);
    kiln_queue_reorder(scheduler, work);
    wake_an_executor(scheduler);
}

static void unlink_from_heap(kiln_scheduler *scheduler, kiln_work *work) {
    scheduler->queued_module_bytes -= kiln_blob_span(work->task.module).size;
    kiln_work *last = scheduler->queue.items[--scheduler->queue.count];
    if (last != work) {
        last->queue_index = work->queue_index;
        kiln_queue_reorder(scheduler, last);
    }
}

void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work) {
    unlink_from_heap(scheduler, work);
    scheduler->workload.left -= work->cost + work->later_cost;
}

static void wait_for_work(kiln_scheduler *scheduler, bool is_cold) {
    while (!scheduler->stopped) {
        if (!scheduler->queue.count) {
            scheduler->idle_warm += !is_cold;
            kiln_condition_wait(is_cold ? scheduler->for_cold : scheduler->for_warm, scheduler->mutex);
            scheduler->idle_warm -= !is_cold;
            continue;
        }
        if (is_cold && scheduler->workload.spent && scheduler->queue.count == 1) {
            uint64_t deadline = kiln_clock_ns() + COLD_HESITATION_NS;
            kiln_condition_wait_until(scheduler->for_cold, scheduler->mutex, deadline);
        }
        if (scheduler->queue.count)
            return;
    }
}

size_t kiln_scheduler_take(kiln_scheduler *scheduler, const kiln_appetite *appetite, kiln_work **batch) {
    kiln_mutex_lock(scheduler->mutex);
    wait_for_work(scheduler, appetite->is_cold);
    size_t count = 0, most = KILN_MIN(appetite->most_tasks, 1 + scheduler->queue.count / (4 * (size_t)appetite->peers));
    for (uint64_t cost = 0; !scheduler->stopped && scheduler->queue.count && count < most;) {
        kiln_work *work = scheduler->queue.items[0];
        cost += work->cost;
        if (count && (cost > appetite->most_cost_ns || work->priority != batch[0]->priority))
            break;
        unlink_from_heap(scheduler, work);
        work->state = KILN_WORK_RUNNING;
        batch[count++] = work;
    }
    if (scheduler->queue.count)
        wake_an_executor(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
    return count;
}
