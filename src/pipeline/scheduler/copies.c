/* The farm runs a copy of each piece of work, and a local worker that has nothing else to do runs a second copy. The
 * first copy to finish ends the work, and the other is no longer wanted. */
#include "pipeline/scheduler/work.h"

enum {
    TIMED_TASKS = 64 /* About so many of the latest tasks decide how fast the farm seems. */
};

static kiln_work *copy_of(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work *copy = kiln_work_create(scheduler, NULL, &work->task, work->priority);
    copy->state = KILN_WORK_COPY;
    copy->original = work;
    return copy;
}

kiln_work *kiln_copy_for_farm(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_queue_remove(scheduler, work);
    work->state = KILN_WORK_ON_FARM;
    kiln_work_link(&scheduler->farm.only_on_farm, work);
    work->remote_copy = copy_of(scheduler, work);
    return work->remote_copy;
}

kiln_work *kiln_copy_for_local_worker(kiln_scheduler *scheduler) {
    kiln_work *work = scheduler->farm.only_on_farm;
    kiln_work_unlink(work);
    work->local_copy = copy_of(scheduler, work);
    return work->local_copy;
}

static bool is_remote_copy(const kiln_work *copy) {
    return copy->original && copy->original->remote_copy == copy;
}

kiln_work *kiln_copy_end(kiln_scheduler *scheduler, kiln_work *copy, bool ran) {
    kiln_work *work = copy->original;
    bool is_remote = is_remote_copy(copy);
    copy->state = KILN_WORK_NEW;
    kiln_work_free_if_unwanted(scheduler, copy);
    if (!work)
        return NULL;
    kiln_work *other = is_remote ? work->local_copy : work->remote_copy;
    if (other && !ran) {
        if (is_remote) {
            work->remote_copy = NULL;
        } else {
            work->local_copy = NULL;
            kiln_work_link(&scheduler->farm.only_on_farm, work);
        }
        return NULL;
    }
    if (other)
        other->original = NULL;
    kiln_work_unlink(work);
    work->remote_copy = work->local_copy = NULL;
    work->must_run_locally = !ran;
    work->compiled_remotely |= ran && is_remote && work->task.phase != KILN_PHASE_OPTIMIZE;
    return work;
}

void kiln_copy_note_time(kiln_scheduler *scheduler, const kiln_work *copy, uint64_t taken_ns) {
    if (!is_remote_copy(copy))
        return;
    uint64_t *taken = &scheduler->farm.taken[copy->task.phase], *expected = &scheduler->farm.expected[copy->task.phase];
    *taken = *taken - *taken / TIMED_TASKS + KILN_MIN(taken_ns, 3600 * KILN_SECOND);
    *expected = *expected - *expected / TIMED_TASKS + copy->original->cost;
}

/* The estimates are rough, and know nothing of the farm's machines. Batches far off their size end a build unevenly. */
uint64_t kiln_cost_on_farm(const kiln_scheduler *scheduler, const kiln_work *work) {
    uint64_t taken = scheduler->farm.taken[work->task.phase], expected = scheduler->farm.expected[work->task.phase];
    return expected ? (uint64_t)((double)work->cost * (double)taken / (double)expected) : work->cost;
}
