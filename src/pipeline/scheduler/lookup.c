/* Asking the local cache and then the shared one for new work, and writing to both, all outside the lock. */
#include "pipeline/scheduler/work.h"

/* A look-up in the shared cache: first of the product, then of its code. */
typedef struct shared_lookup {
    kiln_scheduler *scheduler;
    kiln_work *work;
    kiln_blob *bytes;
    kiln_cached cached;
} shared_lookup;

/* Work that is done and only holds code, so that products which share it find it in memory. */
static kiln_work *find_holder(const kiln_scheduler *scheduler, const kiln_digest *digest) {
    kiln_work *holder = kiln_work_find(scheduler, digest);
    return holder && holder->product.code && kiln_digest_equal(&holder->product.code->digest, digest) ? holder : NULL;
}

/* Takes over the product, whose code may be null if a holder has it. */
static void complete_from_cache(kiln_scheduler *scheduler, kiln_work *work, kiln_cached *cached) {
    kiln_work *holder = find_holder(scheduler, &cached->code_digest);
    if (!holder) {
        holder = kiln_work_create(scheduler, &cached->code_digest, &(kiln_task){0}, 0);
        holder->state = KILN_WORK_DONE;
        holder->product.code = kiln_blob_retain(cached->product.code);
    }
    kiln_work_await(scheduler, work, holder);
    kiln_blob_release(cached->product.code);
    work->product = cached->product;
    work->product.code = kiln_blob_retain(holder->product.code);
    cached->product = (kiln_product){0};
    work->facts.positions = cached->positions;
    work->from_cache = true;
    kiln_work_complete(scheduler, work);
}

static void end_shared_lookup(shared_lookup *lookup, kiln_shared_outcome answer, bool code_is_new) {
    kiln_scheduler *scheduler = lookup->scheduler;
    kiln_work *work = lookup->work;
    kiln_blob *code = lookup->cached.product.code;
    kiln_scheduler_lock(scheduler);
    KILN_ASSERT(work->state == KILN_WORK_ASKING_SHARED_CACHE);
    kiln_workload_remove(scheduler, work);
    work->shared_answer = answer;
    if (code) {
        if (code_is_new && !find_holder(scheduler, &code->digest))
            KILN_PUSH(scheduler->writes, (kiln_cache_write){code->digest, kiln_blob_retain(code), .here = true});
        KILN_PUSH(scheduler->writes, (kiln_cache_write){work->key, kiln_blob_retain(lookup->bytes), .here = true});
        complete_from_cache(scheduler, work, &lookup->cached);
    } else {
        kiln_queue_add(scheduler, work);
    }
    kiln_work_free_if_unwanted(scheduler, work);
    kiln_scheduler_use_cache_and_unlock(scheduler);
    kiln_product_release(&lookup->cached.product);
    kiln_blob_release(lookup->bytes);
    free(lookup);
}

static void on_shared_code(void *user, kiln_shared_outcome answer, kiln_span value) {
    shared_lookup *lookup = user;
    if (answer == KILN_SHARED_HIT && !kiln_cached_set_code(&lookup->cached, value))
        answer = KILN_SHARED_FAULT;
    end_shared_lookup(lookup, answer, true);
}

static void on_shared_product(void *user, kiln_shared_outcome answer, kiln_span value) {
    shared_lookup *lookup = user;
    lookup->bytes = kiln_blob_create(value);
    if (answer == KILN_SHARED_HIT && !kiln_cached_decode(value, &lookup->cached))
        answer = KILN_SHARED_FAULT;
    if (answer != KILN_SHARED_HIT || kiln_cached_read_code(lookup->scheduler, &lookup->cached))
        end_shared_lookup(lookup, answer, false);
    else if (!kiln_shared_get(lookup->scheduler->shared, &lookup->cached.code_digest, on_shared_code, lookup))
        end_shared_lookup(lookup, KILN_SHARED_FAULT, false);
}

/* False if there is none to ask. Otherwise its answer will complete or queue the work. */
static bool ask_shared_cache(kiln_scheduler *scheduler, kiln_work *work) {
    if (!scheduler->shared)
        return false;
    shared_lookup *lookup = KILN_NEW(shared_lookup, 1);
    *lookup = (shared_lookup){.scheduler = scheduler, .work = work};
    if (!kiln_shared_get(scheduler->shared, &work->key, on_shared_product, lookup)) {
        work->shared_answer = KILN_SHARED_FAULT;
        free(lookup);
        return false;
    }
    kiln_workload_add(scheduler, work);
    work->state = KILN_WORK_ASKING_SHARED_CACHE;
    return true;
}

static void read_next(kiln_scheduler *scheduler) {
    kiln_work *work = scheduler->reads.items[--scheduler->reads.count];
    kiln_cached cached = {0};
    kiln_scheduler_unlock(scheduler);
    bool found = kiln_cached_read(scheduler, &work->key, &cached);
    kiln_scheduler_lock(scheduler);
    if (found && !find_holder(scheduler, &cached.code_digest)) {
        kiln_scheduler_unlock(scheduler);
        found = kiln_cached_read_code(scheduler, &cached);
        kiln_scheduler_lock(scheduler);
    }
    KILN_ASSERT(work->state == KILN_WORK_READING_CACHE);
    work->state = KILN_WORK_NEW;
    if (found)
        complete_from_cache(scheduler, work, &cached);
    else if (!ask_shared_cache(scheduler, work))
        kiln_queue_add(scheduler, work);
    kiln_work_free_if_unwanted(scheduler, work);
    kiln_product_release(&cached.product);
}

static void write_all(kiln_scheduler *scheduler) {
    kiln_cache_writes writes = scheduler->writes;
    scheduler->writes = (kiln_cache_writes){0};
    scheduler->writers++;
    kiln_scheduler_unlock(scheduler);
    for (kiln_cache_write *write = writes.items; write < writes.items + writes.count; write++) {
        if (write->here)
            kiln_store_put(scheduler->store, &write->key, kiln_blob_span(write->value));
        if (write->for_team && scheduler->shared)
            kiln_shared_put(scheduler->shared, &write->key, kiln_blob_span(write->value));
        kiln_blob_release(write->value);
    }
    free(writes.items);
    kiln_scheduler_lock(scheduler);
    if (!KILN_DECREMENT(scheduler->writers))
        kiln_condition_wake_all(scheduler->writes_done);
}

void kiln_scheduler_use_cache_and_unlock(kiln_scheduler *scheduler) {
    while (scheduler->writes.count || scheduler->reads.count) {
        /* Writes go first, so that kiln_scheduler_settle knows of them by the time that a job is seen to be done. */
        if (scheduler->writes.count)
            write_all(scheduler);
        else
            read_next(scheduler);
    }
    kiln_scheduler_unlock(scheduler);
}
