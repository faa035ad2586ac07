/* Tasks that wait for an executor: in one queue for this machine alone, or in one that the farm may take from too. */
#include "pipeline/scheduler/work.h"

/* Past this, modules are optimised before more are made. */
#define MOST_QUEUED_MODULE_BYTES (UINT64_C(64) << 20)
/* Urgent work below this is done here sooner than it could be sent. */
#define SMALL_COST_NS (250 * KILN_MILLISECOND)

#define RANK_PREPROCESS (UINT64_C(1) << 62)
#define RANK_AT_ONCE (UINT64_C(1) << 63)

/* A rough fit to real shaders. Being wrong costs only balance at the end of a build, and a worse estimate of time. */
static void estimate(kiln_work *work) {
    const kiln_task *task = &work->task;
    work->later_cost = 0;
    if (task->phase == KILN_PHASE_OPTIMIZE) {
        work->cost = 500000 + 700 * (uint64_t)task->module->size;
        return;
    }
    uint64_t text = task->bundle->text_bytes, tokens = work->facts.token_bytes ? work->facts.token_bytes : text / 4;
    uint64_t preprocess = 300000 + 10 * text, front_end = 500000 + preprocess + 200 * tokens;
    uint64_t optimize = work->facts.optimizes ? 3 * front_end : 0;
    if (task->phase == KILN_PHASE_PREPROCESS) {
        work->cost = preprocess;
        work->later_cost = front_end + optimize;
    } else if (task->phase == KILN_PHASE_FRONT_END) {
        work->cost = front_end;
        work->later_cost = optimize;
    } else {
        work->cost = front_end + optimize;
    }
}

static void subtract(uint64_t *total, uint64_t part) {
    KILN_ASSERT(*total >= part);
    *total -= part;
}

void kiln_workload_add(kiln_scheduler *scheduler, kiln_work *work) {
    estimate(work);
    scheduler->workload.left += work->cost + work->later_cost;
}

void kiln_workload_remove(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    subtract(&scheduler->workload.left, work->cost + work->later_cost);
    work->state = KILN_WORK_NEW;
}

/* The list of queued tasks with the same shader, phase and priority. */
static kiln_work **group_of(kiln_farm_queue *farm, const kiln_work *work) {
    const kiln_task *task = &work->task;
    uint64_t key[] = {kiln_load_u64(task->options->digest.bytes),
                      task->bundle ? kiln_load_u64(task->bundle->listing->digest.bytes) : 0, task->phase,
                      (uint64_t)work->priority};
    kiln_table_entry *group = kiln_table_insert(&farm->groups, (kiln_span){(const char *)key, sizeof key}, NULL);
    /* Members point at the head of their list, and the table's entries move. */
    if (!group->pointer)
        group->pointer = KILN_ARENA_NEW(&farm->group_lists, kiln_work *, 1);
    return group->pointer;
}

static bool farm_may_take(const kiln_farm_queue *farm, const kiln_work *work) {
    /* Preprocessing finds the duplicates, so it comes before anything is sent. A plain compile is a second opinion. */
    if (!work->facts.suits_farm || work->must_run_locally || work->task.phase == KILN_PHASE_PREPROCESS || !work->shared)
        return false;
    return farm->share == KILN_FARM_TAKES_ALL || work->priority < KILN_PRIORITY_URGENT || work->cost > SMALL_COST_NS;
}

static void enter(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler) && work->state == KILN_WORK_NEW);
    kiln_farm_queue *farm = &scheduler->farm;
    if (farm_may_take(farm, work)) {
        work->state = KILN_WORK_QUEUED_FOR_FARM;
        kiln_work_heap_add(&farm->queue, work);
        kiln_work_link(group_of(farm, work), work);
        farm->queued_cost += work->cost;
        if (!farm->is_needed)
            kiln_condition_wake_all(farm->wake);
        farm->is_needed = true;
    } else {
        work->state = KILN_WORK_QUEUED;
        kiln_work_heap_add(&scheduler->queue, work);
    }
    scheduler->queued_module_bytes += kiln_blob_span(work->task.module).size;
    kiln_queue_wake_worker(scheduler);
}

void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_workload_add(scheduler, work);
    /* Preprocessing goes first: it is cheap, it finds the duplicates, and it tells which jobs are long. */
    work->rank = work->cost + work->later_cost;
    if (work->task.phase == KILN_PHASE_PREPROCESS)
        work->rank += RANK_PREPROCESS;
    if (work->task.module && scheduler->queued_module_bytes > MOST_QUEUED_MODULE_BYTES)
        work->rank += RANK_AT_ONCE;
    enter(scheduler, work);
}

void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler) && kiln_work_is_queued(work));
    kiln_farm_queue *farm = &scheduler->farm;
    if (work->state == KILN_WORK_QUEUED) {
        kiln_work_heap_remove(&scheduler->queue, work);
    } else {
        kiln_work_heap_remove(&farm->queue, work);
        kiln_work_unlink(work);
        subtract(&farm->queued_cost, work->cost);
        if (!farm->queue.count) {
            kiln_table_free(&farm->groups);
            kiln_arena_free(&farm->group_lists);
        }
    }
    subtract(&scheduler->queued_module_bytes, kiln_blob_span(work->task.module).size);
    work->state = KILN_WORK_NEW;
}

void kiln_queue_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority) {
    kiln_queue_remove(scheduler, work);
    work->priority = priority;
    enter(scheduler, work);
}

/* How many of the farm's queued tasks local workers may take. */
static size_t count_unreserved(const kiln_farm_queue *farm) {
    return farm->share == KILN_FARM_TAKES_ALL && farm->is_open ? 0 : farm->queue.count;
}

size_t kiln_queue_count_local(const kiln_scheduler *scheduler) {
    return scheduler->queue.count + count_unreserved(&scheduler->farm);
}

kiln_work *kiln_queue_next_local(const kiln_scheduler *scheduler) {
    kiln_work *own = scheduler->queue.count ? scheduler->queue.items[0] : NULL;
    kiln_work *farms = count_unreserved(&scheduler->farm) ? scheduler->farm.queue.items[0] : NULL;
    return own && (!farms || kiln_work_runs_before(own, farms)) ? own : farms;
}

/* Another of the same shader if there is one, since it adds no sources; otherwise the next in line. */
kiln_work *kiln_queue_next_for_farm(kiln_scheduler *scheduler, const kiln_work *last_in_batch) {
    kiln_farm_queue *farm = &scheduler->farm;
    if (!farm->queue.count)
        return NULL;
    kiln_work *next = last_in_batch ? *group_of(farm, last_in_batch) : NULL;
    return next ? next : farm->queue.items[0];
}

bool kiln_queue_has_local_work(const kiln_scheduler *scheduler) {
    const kiln_farm_queue *farm = &scheduler->farm;
    return kiln_queue_count_local(scheduler) || (farm->only_on_farm && farm->share != KILN_FARM_TAKES_ALL);
}

void kiln_queue_wake_worker(kiln_scheduler *scheduler) {
    if (kiln_queue_has_local_work(scheduler))
        kiln_condition_wake_one(scheduler->idle_warm ? scheduler->for_warm : scheduler->for_cold);
}
