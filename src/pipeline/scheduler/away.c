/* Work that leaves this machine. The farm gets a stand-in for each piece, and so does a local worker that has nothing
 * better to do than to race it. The first stand-in to end well ends the work, and the other is no longer wanted. */
#include "pipeline/scheduler/away.h"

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
static kiln_table_entry *group_of(kiln_away *away, const kiln_work *work) {
    const kiln_task *task = &work->task;
    uint64_t key[] = {kiln_load_u64(task->options->digest.bytes),
                      task->bundle ? kiln_load_u64(task->bundle->listing->digest.bytes) : 0, task->phase,
                      (uint64_t)work->priority};
    return kiln_table_insert(&away->groups, (kiln_span){(const char *)key, sizeof key}, NULL);
}

bool kiln_away_may_take(const kiln_scheduler *scheduler, const kiln_work *work) {
    /* Preprocessing finds the duplicates, so it comes before anything is sent. A plain compile is a second opinion. */
    return scheduler->away.exists && work->shared && !work->stays_home && work->task.phase != KILN_PHASE_PREPROCESS &&
           (scheduler->away.takes_all || work->priority < KILN_PRIORITY_URGENT || work->cost > SMALL_COST_NS) &&
           kiln_options_may_travel(kiln_blob_span(work->task.options));
}

void kiln_away_add(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_away *away = &scheduler->away;
    kiln_work_heap_add(&away->queue, work);
    kiln_table_entry *group = group_of(away, work);
    kiln_work *first = group->pointer;
    list_add(&first, work);
    group->pointer = first;
    away->queued_cost += work->cost;
    if (!away->is_needed)
        kiln_condition_wake_all(away->wake);
    away->is_needed = true;
}

void kiln_away_remove(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_away *away = &scheduler->away;
    kiln_work_heap_remove(&away->queue, work);
    kiln_table_entry *group = group_of(away, work);
    kiln_work *first = group->pointer;
    list_remove(&first, work);
    group->pointer = first;
    away->queued_cost -= work->cost;
    if (!away->queue.count)
        kiln_table_free(&away->groups);
}

static kiln_work *stand_in_for(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work *stand_in = kiln_work_create(scheduler, NULL, &work->task, work->priority);
    stand_in->original = work;
    stand_in->is_stand_in = true;
    return stand_in;
}

kiln_work *kiln_away_race(kiln_scheduler *scheduler) {
    kiln_work *work = scheduler->away.unraced;
    list_remove(&scheduler->away.unraced, work);
    return work->racer = stand_in_for(scheduler, work);
}

void kiln_away_learn(kiln_scheduler *scheduler, const kiln_work *work, uint64_t taken_ns) {
    if (!work->original || work->original->envoy != work)
        return;
    uint64_t *taken = &scheduler->away.taken[work->task.phase], *expected = &scheduler->away.expected[work->task.phase];
    *taken = *taken - *taken / MEMORY + KILN_MIN(taken_ns, 3600 * KILN_SECOND);
    *expected = *expected - *expected / MEMORY + work->original->cost;
}

/* The estimates are rough, and know nothing of the farm's machines. Batches far off their size end a build unevenly. */
static uint64_t cost_on_farm(const kiln_away *away, const kiln_work *work) {
    uint64_t taken = away->taken[work->task.phase], expected = away->expected[work->task.phase];
    return expected ? (uint64_t)((double)work->cost * (double)taken / (double)expected) : work->cost;
}

kiln_work *kiln_away_resolve(kiln_scheduler *scheduler, kiln_work *stand_in, bool ran) {
    kiln_work *work = stand_in->original;
    bool is_remote = work && work->envoy == stand_in;
    if (work) {
        if (is_remote && !work->racer)
            list_remove(&scheduler->away.unraced, work);
        *(is_remote ? &work->envoy : &work->racer) = NULL;
        work->stays_home = !ran;
        work->compiled_remotely |= ran && is_remote && work->task.phase != KILN_PHASE_OPTIMIZE;
        kiln_work *other = is_remote ? work->racer : work->envoy;
        if (other && ran) {
            other->original = NULL;
            work->envoy = work->racer = NULL;
        } else if (other && !is_remote) {
            work->stays_home = false;
            list_add(&scheduler->away.unraced, work);
            work = NULL;
        } else if (other) {
            work = NULL;
        }
    }
    kiln_work_free_if_unwanted(scheduler, stand_in);
    return work;
}

void kiln_scheduler_doubt(kiln_scheduler *scheduler, kiln_work *work, const char *error) {
    kiln_mutex_lock(scheduler->mutex);
    if (work->original && !work->original->farm_error)
        work->original->farm_error = kiln_blob_create(kiln_span_of(error));
    kiln_mutex_unlock(scheduler->mutex);
    kiln_scheduler_give_back(scheduler, work);
}

void kiln_away_settle_doubt(kiln_scheduler *scheduler, kiln_work *work, bool succeeded) {
    if (succeeded && !scheduler->away.false_error)
        scheduler->away.false_error = work->farm_error;
    else
        kiln_blob_release(work->farm_error);
    work->farm_error = NULL;
}

kiln_blob *kiln_scheduler_take_false_error(kiln_scheduler *scheduler) {
    kiln_mutex_lock(scheduler->mutex);
    kiln_blob *error = scheduler->away.false_error;
    scheduler->away.false_error = NULL;
    kiln_mutex_unlock(scheduler->mutex);
    return error;
}

void kiln_scheduler_use_farm(kiln_scheduler *scheduler, bool takes_all) {
    scheduler->away.exists = scheduler->away.is_open = true;
    scheduler->away.takes_all = takes_all;
}

void kiln_scheduler_set_farm_open(kiln_scheduler *scheduler, bool is_open) {
    kiln_mutex_lock(scheduler->mutex);
    scheduler->away.is_open = is_open;
    kiln_queue_wake(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
}

kiln_farm_call kiln_scheduler_await_farm_call(kiln_scheduler *scheduler, bool waits) {
    kiln_away *away = &scheduler->away;
    kiln_mutex_lock(scheduler->mutex);
    while (waits && !scheduler->stopped && !away->is_needed && !away->is_nudged)
        kiln_condition_wait(away->wake, scheduler->mutex);
    kiln_farm_call call = scheduler->stopped ? KILN_FARM_STOP : away->is_needed ? KILN_FARM_NEEDED : KILN_FARM_IDLE;
    away->is_needed = away->queue.count != 0;
    away->is_nudged = false;
    kiln_mutex_unlock(scheduler->mutex);
    return call;
}

kiln_farm_need kiln_scheduler_farm_need(kiln_scheduler *scheduler) {
    const kiln_away *away = &scheduler->away;
    kiln_mutex_lock(scheduler->mutex);
    kiln_farm_need need = {.has_spare_work = away->queue.count > (away->takes_all ? 0 : scheduler->idle_count),
                           .more_will_come = scheduler->queue.count != 0,
                           .queued_cost_ns = away->queued_cost,
                           .left_cost_ns = scheduler->workload.left};
    kiln_mutex_unlock(scheduler->mutex);
    return need;
}

void kiln_scheduler_nudge_farm(kiln_scheduler *scheduler) {
    kiln_mutex_lock(scheduler->mutex);
    scheduler->away.is_nudged = true;
    kiln_condition_wake_all(scheduler->away.wake);
    kiln_mutex_unlock(scheduler->mutex);
}

/* Another of the same shader if there is one, since it adds no sources; otherwise the next in line. */
static kiln_work *next_for_batch(kiln_away *away, const kiln_work *last) {
    if (!away->queue.count)
        return NULL;
    kiln_work *next = last ? group_of(away, last)->pointer : NULL;
    return next ? next : away->queue.items[0];
}

void kiln_scheduler_take_for_farm(kiln_scheduler *scheduler, uint64_t most_cost_ns, kiln_parcel *parcel) {
    kiln_away *away = &scheduler->away;
    kiln_mutex_lock(scheduler->mutex);
    for (kiln_work *work, *last = NULL; parcel->count < KILN_COUNT(parcel->works); last = work) {
        if (!(work = next_for_batch(away, last)))
            break;
        kiln_digest compiler = compiler_of(work);
        uint64_t cost = cost_on_farm(away, work);
        if (last && (parcel->cost_ns + cost > most_cost_ns || work->priority != parcel->priority ||
                     !kiln_digest_equal(&compiler, &parcel->compiler)))
            break;
        kiln_queue_hand_out(scheduler, work);
        list_add(&away->unraced, work);
        parcel->works[parcel->count++] = work->envoy = stand_in_for(scheduler, work);
        parcel->cost_ns += cost;
        parcel->priority = work->priority;
        parcel->compiler = compiler;
    }
    kiln_queue_wake(scheduler);
    kiln_mutex_unlock(scheduler->mutex);
}
