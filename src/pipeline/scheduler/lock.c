/* The scheduler's lock, which knows its holder so that asserts can ask. */
#include "pipeline/scheduler/work.h"

static _Thread_local char this_thread;

static void set_holder(kiln_scheduler *scheduler, const void *holder) {
    atomic_store_explicit(&scheduler->lock_holder, holder, memory_order_relaxed);
}

bool kiln_scheduler_is_locked(const kiln_scheduler *scheduler) {
    return atomic_load_explicit(&scheduler->lock_holder, memory_order_relaxed) == &this_thread;
}

void kiln_scheduler_lock(kiln_scheduler *scheduler) {
    KILN_ASSERT(!kiln_scheduler_is_locked(scheduler));
    kiln_mutex_lock(scheduler->mutex);
    set_holder(scheduler, &this_thread);
}

void kiln_scheduler_unlock(kiln_scheduler *scheduler) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    set_holder(scheduler, NULL);
    kiln_mutex_unlock(scheduler->mutex);
}

bool kiln_scheduler_wait(kiln_scheduler *scheduler, kiln_condition *condition, uint64_t deadline_ns) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    set_holder(scheduler, NULL);
    bool is_in_time = kiln_condition_wait_until(condition, scheduler->mutex, deadline_ns);
    set_holder(scheduler, &this_thread);
    return is_in_time;
}
