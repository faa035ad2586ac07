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
    kiln_work *work = scheduler->index_count ? *bucket_of(scheduler, key) : NULL;
    while (work && !kiln_digest_equal(&work->key, key))
        work = work->next_with_hash;
    return work;
}

kiln_work *kiln_work_create(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task,
                            int32_t priority) {
    kiln_work *work = KILN_NEW(kiln_work, 1);
    work->task = (kiln_task){task->phase, kiln_blob_retain(task->options), kiln_bundle_retain(task->bundle),
                             kiln_blob_retain(task->defines), kiln_blob_retain(task->module)};
    work->priority = priority;
    work->serial = scheduler->next_serial++;
    if (key) {
        if (scheduler->index_count++ == scheduler->index_size)
            grow_index(scheduler);
        work->key = *key;
        work->shared = true;
        link_into_index(scheduler, work);
    }
    return work;
}

void kiln_work_unshare(kiln_scheduler *scheduler, kiln_work *work) {
    if (!work->shared)
        return;
    kiln_work **link = bucket_of(scheduler, &work->key);
    while (*link != work)
        link = &(*link)->next_with_hash;
    *link = work->next_with_hash;
    scheduler->index_count--;
    work->shared = false;
}

void kiln_work_drop_task(kiln_work *work) {
    kiln_blob_release(work->task.options);
    kiln_bundle_release(work->task.bundle);
    kiln_blob_release(work->task.defines);
    kiln_blob_release(work->task.module);
    work->task = (kiln_task){.phase = work->task.phase};
}

void kiln_work_free_if_unwanted(kiln_scheduler *scheduler, kiln_work *work) {
    if (work->references || work->state == KILN_WORK_RUNNING)
        return;
    if (work->state == KILN_WORK_QUEUED)
        kiln_queue_remove(scheduler, work);
    kiln_work_stop_awaiting(scheduler, work);
    kiln_work_unshare(scheduler, work);
    kiln_work_drop_task(work);
    kiln_blob_release(work->product.code);
    kiln_blob_release(work->product.reflection);
    kiln_blob_release(work->product.log);
    kiln_blob_release(work->product.debug);
    kiln_blob_release(work->crash);
    kiln_blob_release(work->farm_error);
    free(work);
}

void kiln_work_release(kiln_scheduler *scheduler, kiln_work *work) {
    work->references--;
    kiln_work_free_if_unwanted(scheduler, work);
}

void kiln_work_await(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited) {
    awaited->references++;
    kiln_work_stop_awaiting(scheduler, work);
    work->state = KILN_WORK_WAITING;
    work->awaited = awaited;
    if (awaited->state == KILN_WORK_DONE)
        return;
    work->next_waiter = awaited->first_waiter;
    if (work->next_waiter)
        work->next_waiter->previous_waiter = work;
    awaited->first_waiter = work;
    kiln_work_raise(scheduler, awaited, work->priority);
}

void kiln_work_stop_awaiting(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_work *awaited = work->awaited;
    if (!awaited)
        return;
    if (awaited->first_waiter == work)
        awaited->first_waiter = work->next_waiter;
    if (work->previous_waiter)
        work->previous_waiter->next_waiter = work->next_waiter;
    if (work->next_waiter)
        work->next_waiter->previous_waiter = work->previous_waiter;
    work->awaited = work->next_waiter = work->previous_waiter = NULL;
    kiln_work_release(scheduler, awaited);
}

void kiln_work_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority) {
    for (; work && work->priority < priority; work = work->awaited) {
        if (work->state == KILN_WORK_QUEUED)
            kiln_queue_raise(scheduler, work, priority);
        else
            work->priority = priority;
    }
}
