/* Recounts what the scheduler keeps count of. */
#include "pipeline/scheduler/work.h"

#define REQUIRE(rule)     \
    do {                  \
        if (!(rule))      \
            return #rule; \
    } while (0)

typedef struct work_totals {
    size_t works, queued, queued_for_farm, reading;
    uint64_t left, farm_cost, module_bytes;
    kiln_table awaiters; /* How many await each piece of work. */
} work_totals;

static kiln_table_entry *awaiters_of(work_totals *total, const kiln_work *work) {
    return kiln_table_insert(&total->awaiters, (kiln_span){(const char *)&work->serial, sizeof work->serial}, NULL);
}

static void count_work(work_totals *total, const kiln_work *work) {
    total->works++;
    total->queued += work->state == KILN_WORK_QUEUED;
    total->reading += work->state == KILN_WORK_READING_CACHE;
    if (work->state == KILN_WORK_QUEUED_FOR_FARM) {
        total->queued_for_farm++;
        total->farm_cost += work->cost;
    }
    if (kiln_work_is_queued(work))
        total->module_bytes += kiln_blob_span(work->task.module).size;
    if (kiln_work_is_queued(work) || work->state == KILN_WORK_ASKING_SHARED_CACHE || work->state == KILN_WORK_RUNNING ||
        work->state == KILN_WORK_ON_FARM)
        total->left += work->cost + work->later_cost;
    if (work->awaited)
        awaiters_of(total, work->awaited)->number++;
}

static bool is_in_list(const kiln_work *list, const kiln_work *work) {
    while (list && list != work)
        list = list->next;
    return list != NULL;
}

static const char *check_work(const kiln_scheduler *scheduler, work_totals *total, const kiln_work *work) {
    uint64_t jobs = 0, awaiters = awaiters_of(total, work)->number;
    for (const kiln_job *job = work->jobs; job; job = job->next, jobs++)
        REQUIRE(job->work == work);
    REQUIRE(work->references == jobs + awaiters);
    REQUIRE(work->references || kiln_work_is_handed_out(work));
    REQUIRE(work->state != KILN_WORK_NEW);
    REQUIRE(!work->shared || kiln_work_find(scheduler, &work->key) == work);
    if (kiln_work_is_queued(work)) {
        const kiln_work_array *heap = work->state == KILN_WORK_QUEUED ? &scheduler->queue : &scheduler->farm.queue;
        size_t at = work->queue_index;
        REQUIRE(at < heap->count && heap->items[at] == work);
        REQUIRE(!at || kiln_work_runs_before(heap->items[(at - 1) / 2], work));
    }
    if (work->state == KILN_WORK_WAITING) {
        REQUIRE(work->awaited->state != KILN_WORK_DONE && is_in_list(work->awaited->waiters, work));
        REQUIRE(work->awaited->priority >= work->priority);
    }
    REQUIRE((work->state == KILN_WORK_ON_FARM) == (work->remote_copy || work->local_copy));
    REQUIRE(!work->remote_copy || work->remote_copy->original == work);
    REQUIRE(!work->local_copy || work->local_copy->original == work);
    REQUIRE(is_in_list(scheduler->farm.only_on_farm, work) == (work->remote_copy && !work->local_copy));
    return NULL;
}

static const char *check_totals(const kiln_scheduler *scheduler, const work_totals *total) {
    REQUIRE(scheduler->index_count == total->works);
    REQUIRE(scheduler->queue.count == total->queued);
    REQUIRE(scheduler->farm.queue.count == total->queued_for_farm);
    REQUIRE(scheduler->farm.queued_cost == total->farm_cost);
    REQUIRE(scheduler->queued_module_bytes == total->module_bytes);
    REQUIRE(scheduler->workload.left == total->left);
    REQUIRE(scheduler->reads.count <= total->reading);
    REQUIRE(scheduler->idle_warm <= scheduler->idle_count);
    return NULL;
}

const char *kiln_scheduler_validate(kiln_scheduler *scheduler) {
    work_totals total = {0};
    kiln_scheduler_lock(scheduler);
    for (size_t i = 0; i < scheduler->index_size; i++)
        for (const kiln_work *work = scheduler->index[i]; work; work = work->next_with_hash)
            count_work(&total, work);
    const char *broken = check_totals(scheduler, &total);
    for (size_t i = 0; i < scheduler->index_size; i++)
        for (const kiln_work *work = scheduler->index[i]; work && !broken; work = work->next_with_hash)
            broken = check_work(scheduler, &total, work);
    kiln_scheduler_unlock(scheduler);
    kiln_table_free(&total.awaiters);
    return broken;
}
