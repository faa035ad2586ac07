/* Work that leaves this machine. The farm gets a stand-in for each piece, and so does a local worker that has nothing
 * better to do than to race it. The first stand-in to end well ends the work, and the other is no longer wanted. */
#include "pipeline/scheduler/farm_queue.h"

#include "pipeline/compiler/options.h"
#include "pipeline/scheduler/work.h"

/* Urgent work below this is done here sooner than it could be sent. */
#define SMALL_COST_NS (250 * KILN_MILLISECOND)

enum {
    MEMORY = 64 /* In tasks, of how long they took. */
};

static void list_add(kiln_work **first, kiln_work *work) {
    work->previous_in_list = NULL;
    work->next_in_list = *first;
    if (*first)
        (*first)->previous_in_list = work;
    *first = work;
}

static void list_remove(kiln_work **first, kiln_work *work) {
    *(work->previous_in_list ? &work->previous_in_list->next_in_list : first) = work->next_in_list;
    if (work->next_in_list)
        work->next_in_list->previous_in_list = work->previous_in_list;
}

static kiln_digest compiler_of(const kiln_work *work) {
    kiln_digest identity;
    return kiln_options_compiler(kiln_blob_span(work->task.options), &identity) ? identity : (kiln_digest){{0}};
}

/* The queued tasks of the same shader, phase and priority. */
static kiln_table_entry *group_of(kiln_farm_queue *farm, const kiln_work *work) {
    const kiln_task *task = &work->task;
    uint64_t key[] = {kiln_load_u64(task->options->digest.bytes),
                      task->bundle ? kiln_load_u64(task->bundle->listing->digest.bytes) : 0, task->phase,
                      (uint64_t)work->priority};
    return kiln_table_insert(&farm->groups, (kiln_span){(const char *)key, sizeof key}, NULL);
}

bool kiln_farm_queue_may_take(const kiln_scheduler *scheduler, const kiln_work *work) {
    /* Preprocessing finds the duplicates, so it comes before anything is sent. A plain compile is a second opinion. */
    return scheduler->farm.exists && work->shared && !work->must_run_locally &&
           work->task.phase != KILN_PHASE_PREPROCESS &&
           (scheduler->farm.takes_all || work->priority < KILN_PRIORITY_URGENT || work->cost > SMALL_COST_NS) &&
           kiln_options_may_travel(kiln_blob_span(work->task.options));
}

void kiln_farm_queue_add(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_farm_queue *farm = &scheduler->farm;
    kiln_work_heap_add(&farm->queue, work);
    kiln_table_entry *group = group_of(farm, work);
    kiln_work *first = group->pointer;
    list_add(&first, work);
    group->pointer = first;
    farm->queued_cost += work->cost;
    if (!farm->is_needed)
        kiln_condition_wake_all(farm->wake);
    farm->is_needed = true;
}

void kiln_farm_queue_remove(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_farm_queue *farm = &scheduler->farm;
    kiln_work_heap_remove(&farm->queue, work);
    kiln_table_entry *group = group_of(farm, work);
    kiln_work *first = group->pointer;
    list_remove(&first, work);
    group->pointer = first;
    farm->queued_cost -= work->cost;
    if (!farm->queue.count)
        kiln_table_free(&farm->groups);
}

static kiln_work *stand_in_for(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work *stand_in = kiln_work_create(scheduler, NULL, &work->task, work->priority);
    stand_in->original = work;
    stand_in->is_stand_in = true;
    return stand_in;
}

kiln_work *kiln_farm_queue_race(kiln_scheduler *scheduler) {
    kiln_work *work = scheduler->farm.only_on_farm;
    list_remove(&scheduler->farm.only_on_farm, work);
    return work->local_copy = stand_in_for(scheduler, work);
}

void kiln_farm_queue_learn(kiln_scheduler *scheduler, const kiln_work *work, uint64_t taken_ns) {
    if (!work->original || work->original->remote_copy != work)
        return;
    uint64_t *taken = &scheduler->farm.taken[work->task.phase], *expected = &scheduler->farm.expected[work->task.phase];
    *taken = *taken - *taken / MEMORY + KILN_MIN(taken_ns, 3600 * KILN_SECOND);
    *expected = *expected - *expected / MEMORY + work->original->cost;
}

/* The estimates are rough, and know nothing of the farm's machines. Batches far off their size end a build unevenly. */
static uint64_t cost_on_farm(const kiln_farm_queue *farm, const kiln_work *work) {
    uint64_t taken = farm->taken[work->task.phase], expected = farm->expected[work->task.phase];
    return expected ? (uint64_t)((double)work->cost * (double)taken / (double)expected) : work->cost;
}

kiln_work *kiln_farm_queue_resolve(kiln_scheduler *scheduler, kiln_work *stand_in, bool ran) {
    kiln_work *work = stand_in->original;
    bool is_remote = work && work->remote_copy == stand_in;
    if (work) {
        if (is_remote && !work->local_copy)
            list_remove(&scheduler->farm.only_on_farm, work);
        *(is_remote ? &work->remote_copy : &work->local_copy) = NULL;
        work->must_run_locally = !ran;
        work->compiled_remotely |= ran && is_remote && work->task.phase != KILN_PHASE_OPTIMIZE;
        kiln_work *other = is_remote ? work->local_copy : work->remote_copy;
        if (other && ran) {
            other->original = NULL;
            work->remote_copy = work->local_copy = NULL;
        } else if (other && !is_remote) {
            work->must_run_locally = false;
            list_add(&scheduler->farm.only_on_farm, work);
            work = NULL;
        } else if (other) {
            work = NULL;
        }
    }
    kiln_work_free_if_unwanted(scheduler, stand_in);
    return work;
}

void kiln_scheduler_retry_locally(kiln_scheduler *scheduler, kiln_work *work, const char *error) {
    kiln_mutex_lock(scheduler->mutex);
    if (work->original && !work->original->farm_error)
        work->original->farm_error = kiln_blob_create(kiln_span_of(error));
    kiln_mutex_unlock(scheduler->mutex);
    kiln_scheduler_give_back(scheduler, work);
}

void kiln_farm_queue_settle_doubt(kiln_scheduler *scheduler, kiln_work *work, bool succeeded) {
    if (succeeded && !scheduler->farm.false_error)
        scheduler->farm.false_error = work->farm_error;
    else
        kiln_blob_release(work->farm_error);
    work->farm_error = NULL;
}

kiln_blob *kiln_scheduler_take_false_error(kiln_scheduler *scheduler) {
    kiln_mutex_lock(scheduler->mutex);
    kiln_blob *error = scheduler->farm.false_error;
    scheduler->farm.false_error = NULL;
    kiln_mutex_unlock(scheduler->mutex);
    return error;
}

void kiln_scheduler_use_farm(kiln_scheduler *scheduler, bool takes_all) {
    scheduler->farm.exists = scheduler->farm.is_open = true;
    scheduler->farm.takes_all = takes_all;
}

void kiln_scheduler_set_farm_open(kiln_scheduler *scheduler, bool is_open) {
    kiln_mutex_lock(scheduler->mutex);
    scheduler->farm.is_open = is_open;
    kiln_queue_wake(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
}

kiln_farm_call kiln_scheduler_await_farm_call(kiln_scheduler *scheduler, bool waits) {
    kiln_farm_queue *farm = &scheduler->farm;
    kiln_mutex_lock(scheduler->mutex);
    while (waits && !scheduler->stopped && !farm->is_needed && !farm->is_woken)
        kiln_condition_wait(farm->wake, scheduler->mutex);
    kiln_farm_call call = scheduler->stopped ? KILN_FARM_STOP : farm->is_needed ? KILN_FARM_NEEDED : KILN_FARM_IDLE;
    farm->is_needed = farm->queue.count != 0;
    farm->is_woken = false;
    kiln_mutex_unlock(scheduler->mutex);
    return call;
}

kiln_farm_need kiln_scheduler_farm_need(kiln_scheduler *scheduler) {
    const kiln_farm_queue *farm = &scheduler->farm;
    kiln_mutex_lock(scheduler->mutex);
    kiln_farm_need need = {.has_spare_work = farm->queue.count > (farm->takes_all ? 0 : scheduler->idle_count),
                           .more_will_come = scheduler->queue.count != 0,
                           .queued_cost_ns = farm->queued_cost,
                           .left_cost_ns = scheduler->workload.left};
    kiln_mutex_unlock(scheduler->mutex);
    return need;
}

void kiln_scheduler_wake_farm(kiln_scheduler *scheduler) {
    kiln_mutex_lock(scheduler->mutex);
    scheduler->farm.is_woken = true;
    kiln_condition_wake_all(scheduler->farm.wake);
    kiln_mutex_unlock(scheduler->mutex);
}

/* Another of the same shader if there is one, since it adds no sources; otherwise the next in line. */
static kiln_work *next_for_batch(kiln_farm_queue *farm, const kiln_work *last) {
    if (!farm->queue.count)
        return NULL;
    kiln_work *next = last ? group_of(farm, last)->pointer : NULL;
    return next ? next : farm->queue.items[0];
}

void kiln_scheduler_take_for_farm(kiln_scheduler *scheduler, uint64_t most_cost_ns, kiln_farm_batch *batch) {
    kiln_farm_queue *farm = &scheduler->farm;
    kiln_mutex_lock(scheduler->mutex);
    for (kiln_work *work, *last = NULL; batch->count < KILN_COUNT(batch->works); last = work) {
        if (!(work = next_for_batch(farm, last)))
            break;
        kiln_digest compiler = compiler_of(work);
        uint64_t cost = cost_on_farm(farm, work);
        if (last && (batch->cost_ns + cost > most_cost_ns || work->priority != batch->priority ||
                     !kiln_digest_equal(&compiler, &batch->compiler)))
            break;
        kiln_queue_hand_out(scheduler, work);
        list_add(&farm->only_on_farm, work);
        batch->works[batch->count++] = work->remote_copy = stand_in_for(scheduler, work);
        batch->cost_ns += cost;
        batch->priority = work->priority;
        batch->compiler = compiler;
    }
    kiln_queue_wake(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
}
