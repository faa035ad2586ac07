/* Who runs tasks: Kiln's threads, the engine's jobs, ticks, and threads that are blocked on them. */
#include "runtime/live/live.h"

enum {
    DEFAULT_JOBS = 2,
    JOB_NANOSECONDS = 2000000 /* Then a job gives its thread back to the engine, and another is submitted. */
};

static void set_holder(kiln_live *live, const void *holder) {
    atomic_store_explicit(&live->lock_holder, holder, memory_order_relaxed);
}

bool kiln_live_is_locked(const kiln_live *live) {
    return atomic_load_explicit(&live->lock_holder, memory_order_relaxed) == kiln_live_thread_id();
}

void kiln_live_lock(kiln_live *live) {
    KILN_ASSERT(!kiln_live_is_locked(live));
    kiln_monitor_enter(live->monitor);
    set_holder(live, kiln_live_thread_id());
}

static void release_lock(kiln_live *live) {
    KILN_ASSERT(kiln_live_is_locked(live));
    set_holder(live, NULL);
    kiln_monitor_leave(live->monitor);
}

static void wait_for(kiln_live *live, kiln_monitor_condition condition) {
    KILN_ASSERT(kiln_live_is_locked(live));
    set_holder(live, NULL);
    kiln_monitor_wait(live->monitor, condition);
    set_holder(live, kiln_live_thread_id());
}

static void run_job(void *argument) {
    kiln_live *live = argument;
    kiln_live_lock(live);
    KILN_DECREMENT(live->jobs_unstarted);
    for (uint64_t end = kiln_live_clock() + JOB_NANOSECONDS; live->tasks;) {
        kiln_live_run_task(live);
        if (kiln_live_clock() > end)
            break;
    }
    KILN_DECREMENT(live->jobs_out);
    kiln_live_leave(live);
}

static void wake_threads(kiln_live *live) {
    for (; live->threads_woken < KILN_MIN(live->threads_asleep, live->queued); live->threads_woken++)
        kiln_monitor_wake_one(live->monitor, KILN_ON_WORK);
}

static size_t jobs_to_submit(const kiln_live *live) {
    if (!live->desc.submit_job || live->lifetime != KILN_LIFETIME_OPEN || live->queued <= live->jobs_unstarted)
        return 0;
    size_t most = live->desc.thread_count ? live->desc.thread_count : DEFAULT_JOBS;
    return KILN_MIN(live->queued - live->jobs_unstarted, most - live->jobs_out);
}

void kiln_live_unlock(kiln_live *live) {
    wake_threads(live);
    size_t jobs = jobs_to_submit(live);
    if (!jobs) {
        release_lock(live);
        return;
    }
    live->jobs_out += jobs;
    live->jobs_unstarted += jobs;
    live->submitters++;
    release_lock(live);
    for (; jobs; jobs--)
        live->desc.submit_job(live->desc.user, run_job, live);
    /* A job submits its successor, and kiln_live_destroy must not return during that call. */
    kiln_live_lock(live);
    KILN_DECREMENT(live->submitters);
    if (live->lifetime != KILN_LIFETIME_OPEN)
        kiln_live_note_progress(live);
    release_lock(live);
}

void kiln_live_leave(kiln_live *live) {
    if (live->lifetime != KILN_LIFETIME_CLOSED || live->jobs_out) {
        kiln_live_unlock(live);
        return;
    }
    kiln_allocator allocator = live->desc.allocator;
    release_lock(live);
    kiln_monitor_destroy(&allocator, live->monitor);
    kiln_allocator_release(&allocator, live);
}

void kiln_live_note_progress(kiln_live *live) {
    KILN_ASSERT(kiln_live_is_locked(live));
    if (live->waiters)
        kiln_monitor_wake_all(live->monitor, KILN_ON_PROGRESS);
}

void kiln_live_unqueue(kiln_live *live, kiln_live_task *task) {
    KILN_ASSERT(kiln_live_is_locked(live));
    if (!task->is_queued)
        return;
    kiln_ranked_remove(&live->tasks, &task->ranked);
    task->is_queued = false;
    KILN_DECREMENT(live->queued);
}

void kiln_live_queue(kiln_live *live, kiln_live_task *task, int32_t priority) {
    KILN_ASSERT(kiln_live_is_locked(live));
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
    KILN_ASSERT(kiln_live_is_locked(live));
    KILN_DECREMENT(live->running);
    kiln_live_note_progress(live);
}

void kiln_live_wait_for_progress(kiln_live *live) {
    wake_threads(live);
    live->waiters++;
    wait_for(live, KILN_ON_PROGRESS);
    KILN_DECREMENT(live->waiters);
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
        kiln_live_wait_for_progress(live);
    }
}

static void run_thread(void *argument) {
    kiln_live *live = argument;
    kiln_live_lock(live);
    while (live->lifetime == KILN_LIFETIME_OPEN) {
        if (live->tasks) {
            run_and_yield(live);
            continue;
        }
        live->threads_asleep++;
        wait_for(live, KILN_ON_WORK);
        KILN_DECREMENT(live->threads_asleep);
        /* A thread may also wake by itself. */
        if (live->threads_woken)
            live->threads_woken--;
    }
    kiln_live_unlock(live);
}

kiln_result kiln_live_start_threads(kiln_live *live) {
    uint32_t count = live->desc.submit_job ? 0 : live->desc.thread_count;
    live->threads = kiln_live_allocate(live, count * sizeof(kiln_live_thread *));
    for (; live->threads && live->thread_count < count; live->thread_count++) {
        live->threads[live->thread_count] = kiln_live_thread_start(&live->desc.allocator, run_thread, live);
        if (!live->threads[live->thread_count])
            break;
    }
    if (!live->threads || live->thread_count < count)
        return KILN_FAIL(&live->desc.reporter, KILN_ERROR_MEMORY, "live.memory", KILN_NOWHERE,
                         "cannot start %u threads", (unsigned)live->desc.thread_count);
    return KILN_OK;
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
            kiln_live_wait_for_progress(live);
    }
}
