/* Who runs tasks: Kiln's threads, the engine's jobs, ticks, and threads that are blocked on them. */
#include "runtime/live/live.h"

enum {
    DEFAULT_JOBS = 2,
    JOB_NANOSECONDS = 2000000 /* Then a job gives its thread back to the engine, and another is submitted. */
};

void kiln_live_lock(kiln_live *live) {
    kiln_monitor_enter(live->monitor);
}

static void run_job(void *argument) {
    kiln_live *live = argument;
    kiln_live_lock(live);
    live->jobs_unstarted--;
    for (uint64_t end = kiln_live_clock() + JOB_NANOSECONDS; live->tasks;) {
        kiln_live_run_task(live);
        if (kiln_live_clock() > end)
            break;
    }
    live->jobs_out--;
    kiln_live_leave(live);
}

static void wake_threads(kiln_live *live) {
    for (; live->threads_woken < KILN_MIN(live->threads_asleep, live->queued); live->threads_woken++)
        kiln_monitor_wake_one(live->monitor, KILN_ON_WORK);
}

static size_t jobs_to_submit(const kiln_live *live) {
    if (!live->desc.submit_job || live->is_closing || live->queued <= live->jobs_unstarted)
        return 0;
    size_t most = live->desc.thread_count ? live->desc.thread_count : DEFAULT_JOBS;
    return KILN_MIN(live->queued - live->jobs_unstarted, most - live->jobs_out);
}

void kiln_live_unlock(kiln_live *live) {
    wake_threads(live);
    size_t jobs = jobs_to_submit(live);
    live->jobs_out += jobs;
    live->jobs_unstarted += jobs;
    live->submitters += jobs != 0;
    kiln_monitor_leave(live->monitor);
    if (!jobs)
        return;
    for (; jobs; jobs--)
        live->desc.submit_job(live->desc.user, run_job, live);
    /* A job submits its successor, and kiln_live_destroy must not return during that call. */
    kiln_monitor_enter(live->monitor);
    live->submitters--;
    if (live->is_closing)
        kiln_live_note_progress(live);
    kiln_monitor_leave(live->monitor);
}

void kiln_live_leave(kiln_live *live) {
    if (!live->is_closed || live->jobs_out) {
        kiln_live_unlock(live);
        return;
    }
    kiln_allocator allocator = live->desc.allocator;
    kiln_monitor_leave(live->monitor);
    kiln_monitor_destroy(&allocator, live->monitor);
    kiln_allocator_release(&allocator, live);
}

void kiln_live_note_progress(kiln_live *live) {
    if (live->waiters)
        kiln_monitor_wake_all(live->monitor, KILN_ON_PROGRESS);
}

void kiln_live_unqueue(kiln_live *live, kiln_live_task *task) {
    if (!task->is_queued)
        return;
    kiln_ranked_remove(&live->tasks, &task->ranked);
    task->is_queued = false;
    live->queued--;
}

void kiln_live_queue(kiln_live *live, kiln_live_task *task, int32_t priority) {
    if (task->is_queued && task->ranked.priority >= priority)
        return;
    kiln_live_unqueue(live, task);
    task->ranked.priority = priority;
    task->ranked.order = (uint64_t)task->kind << 60 | live->task_order++;
    task->is_queued = true;
    live->queued++;
    kiln_ranked_add(&live->tasks, &task->ranked);
    if (priority >= KILN_LIVE_PRIORITY_AWAITED)
        kiln_live_note_progress(live);
}

void kiln_live_run_task(kiln_live *live) {
    kiln_live_task *task = KILN_OWNER(live->tasks, kiln_live_task, ranked);
    kiln_live_unqueue(live, task);
    live->running++;
    task->run(live, task);
    live->running--;
    kiln_live_note_progress(live);
}

static void wait_for_progress(kiln_live *live) {
    wake_threads(live);
    live->waiters++;
    kiln_monitor_wait(live->monitor, KILN_ON_PROGRESS);
    live->waiters--;
}

/* Not every task releases the lock, and a run of those must not keep a tick out. */
static void run_and_yield(kiln_live *live) {
    kiln_live_run_task(live);
    kiln_live_unlock(live);
    kiln_live_lock(live);
}

void kiln_live_help(kiln_live *live) {
    if (live->tasks && live->tasks->priority >= KILN_LIVE_PRIORITY_AWAITED) {
        run_and_yield(live);
    } else if (jobs_to_submit(live)) {
        kiln_live_unlock(live);
        kiln_live_lock(live);
    } else {
        wait_for_progress(live);
    }
}

static void run_thread(void *argument) {
    kiln_live *live = argument;
    kiln_live_lock(live);
    while (!live->is_closing) {
        if (live->tasks) {
            run_and_yield(live);
            continue;
        }
        live->threads_asleep++;
        kiln_monitor_wait(live->monitor, KILN_ON_WORK);
        live->threads_asleep--;
        live->threads_woken -= live->threads_woken != 0;
    }
    kiln_live_unlock(live);
}

bool kiln_live_start_threads(kiln_live *live) {
    uint32_t count = live->desc.submit_job ? 0 : live->desc.thread_count;
    live->threads = kiln_live_allocate(live, count * sizeof(kiln_live_thread *));
    for (; live->threads && live->thread_count < count; live->thread_count++) {
        live->threads[live->thread_count] = kiln_live_thread_start(&live->desc.allocator, run_thread, live);
        if (!live->threads[live->thread_count])
            return false;
    }
    return live->threads != NULL;
}

void kiln_live_drain(kiln_live *live) {
    kiln_monitor_wake_all(live->monitor, KILN_ON_WORK);
    kiln_live_unlock(live);
    for (; live->thread_count; live->thread_count--)
        kiln_live_thread_join(&live->desc.allocator, live->threads[live->thread_count - 1]);
    kiln_live_lock(live);
    while (live->tasks || live->running || live->submitters) {
        if (live->tasks)
            kiln_live_run_task(live);
        else
            wait_for_progress(live);
    }
}

void kiln_live_update_estimate(uint64_t *estimate, uint64_t sample) {
    /* A thread that lost its core gives a sample that says nothing of the work. */
    sample = *estimate ? KILN_MIN(sample, 4 * *estimate) : sample;
    *estimate = sample > *estimate ? sample : *estimate - (*estimate - sample) / 16;
}
