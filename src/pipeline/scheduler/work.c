#include "pipeline/scheduler/work.h"

static kiln_work **bucket_of(const kiln_scheduler *scheduler, const kiln_digest *key) {
    return &scheduler->index[kiln_load_u64(key->bytes) & (scheduler->index_size - 1)];
}

static void link_into_index(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work **bucket = bucket_of(scheduler, &work->key);
    work->next_with_hash = *bucket;
    *bucket = work;
}

static void grow_index(kiln_scheduler *scheduler) {
    kiln_work **old = scheduler->index;
    size_t old_size = scheduler->index_size;
    scheduler->index_size = old_size ? old_size * 2 : 256;
    scheduler->index = KILN_NEW(kiln_work *, scheduler->index_size);
    for (size_t i = 0; i < old_size; i++) {
        for (kiln_work *work = old[i], *next; work; work = next) {
            next = work->next_with_hash;
            link_into_index(scheduler, work);
        }
    }
    free(old);
}

kiln_work *kiln_work_find(const kiln_scheduler *scheduler, const kiln_digest *key) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    kiln_work *work = scheduler->index_count ? *bucket_of(scheduler, key) : NULL;
    while (work && !(work->shared && kiln_digest_equal(&work->key, key)))
        work = work->next_with_hash;
    return work;
}

kiln_work *kiln_work_create(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task,
                            int32_t priority) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    kiln_work *work = KILN_NEW(kiln_work, 1);
    work->task = (kiln_task){task->phase, kiln_blob_retain(task->options), kiln_bundle_retain(task->bundle),
                             kiln_blob_retain(task->defines), kiln_blob_retain(task->module)};
    work->priority = priority;
    work->serial = scheduler->next_serial++;
    work->shared = key != NULL;
    if (key)
        work->key = *key;
    else
        memcpy(work->key.bytes, &work->serial, sizeof work->serial); /* Only to spread them over the index. */
    if (scheduler->index_count++ == scheduler->index_size)
        grow_index(scheduler);
    link_into_index(scheduler, work);
    return work;
}

static void remove_from_index(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work **link = bucket_of(scheduler, &work->key);
    while (*link != work)
        link = &(*link)->next_with_hash;
    *link = work->next_with_hash;
    KILN_DECREMENT(scheduler->index_count);
}

void kiln_product_release(kiln_product *product) {
    kiln_blob_release(product->code);
    kiln_blob_release(product->reflection);
    kiln_blob_release(product->log);
    kiln_blob_release(product->debug);
}

void kiln_work_drop_task(kiln_work *work) {
    kiln_blob_release(work->task.options);
    kiln_bundle_release(work->task.bundle);
    kiln_blob_release(work->task.defines);
    kiln_blob_release(work->task.module);
    work->task = (kiln_task){.phase = work->task.phase};
}

void kiln_work_free_if_unwanted(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler));
    if (work->references || kiln_work_is_handed_out(work))
        return;
    if (kiln_work_is_queued(work)) {
        kiln_queue_remove(scheduler, work);
        kiln_workload_remove(scheduler, work);
    }
    kiln_work_stop_awaiting(scheduler, work);
    KILN_ASSERT(!work->jobs && !work->waiters && !work->link);
    remove_from_index(scheduler, work);
    kiln_work_drop_task(work);
    kiln_product_release(&work->product);
    kiln_blob_release(work->crash);
    kiln_blob_release(work->farm_error);
    free(work);
}

void kiln_work_release(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_DECREMENT(work->references);
    kiln_work_free_if_unwanted(scheduler, work);
}

void kiln_work_await(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited) {
    awaited->references++;
    kiln_work_stop_awaiting(scheduler, work);
    work->state = KILN_WORK_WAITING;
    work->awaited = awaited;
    if (awaited->state == KILN_WORK_DONE)
        return;
    kiln_work_link(&awaited->waiters, work);
    kiln_work_raise(scheduler, awaited, work->priority);
}

void kiln_work_stop_awaiting(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work *awaited = work->awaited;
    if (!awaited)
        return;
    kiln_work_unlink(work);
    work->awaited = NULL;
    kiln_work_release(scheduler, awaited);
}

void kiln_work_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority) {
    for (; work && work->priority < priority; work = work->awaited) {
        if (kiln_work_is_queued(work))
            kiln_queue_raise(scheduler, work, priority);
        else
            work->priority = priority;
    }
}
