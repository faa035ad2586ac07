/* The scheduler's insides. All of it is guarded by `mutex`.
 *
 * Work is named by a key, and equal keys are one piece of work. A piece runs a task, may then wait for another piece,
 * and ends with a product:
 *
 *     job --preprocess--> waits for tokens --front end--> waits for module --optimise--> code
 *
 * Each arrow is a place where many can wait for one, and where the cache is asked. */
#ifndef KILN_SCHEDULER_WORK_H
#define KILN_SCHEDULER_WORK_H

#include "pipeline/scheduler/executor.h"
#include "system/thread.h"

typedef enum kiln_work_state {
    KILN_WORK_NEW,
    KILN_WORK_QUEUED,
    KILN_WORK_RUNNING,
    KILN_WORK_WAITING,
    KILN_WORK_DONE,
} kiln_work_state;

struct kiln_work {
    kiln_digest key;
    kiln_work *next_with_hash;
    bool shared; /* It is in the index, and its product goes to the cache. */
    kiln_work_state state;
    uint32_t references; /* Jobs and waiters. At zero it is freed, by its executor if it is running. */

    kiln_task task;
    int32_t priority;
    uint64_t cost, later_cost; /* Of this task, and of those it is expected to lead to. */
    uint64_t rank, serial;
    size_t queue_index;

    kiln_work *awaited; /* Kept when done, so that later equal work finds it in memory. */
    kiln_work *first_waiter, *next_waiter, *previous_waiter;

    kiln_digest positions; /* The `exact` key of the job that the log's line numbers are right for. */
    uint64_t token_bytes;
    kiln_product product;
    kiln_blob *crash; /* Why there is no product, as text. */

    bool is_job, from_cache, counted;
    uint32_t phases_run; /* A bit for each kiln_phase. */
};

typedef struct kiln_cache_write {
    kiln_digest key;
    kiln_blob *value;
} kiln_cache_write;

typedef KILN_ARRAY(kiln_cache_write) kiln_cache_writes;

struct kiln_scheduler {
    kiln_store *store;
    kiln_digest identity;
    kiln_mutex *mutex;
    kiln_condition *for_warm, *for_cold, *job_done, *writes_done;
    uint32_t idle_warm, writers, job_waiters;
    bool stopped;

    kiln_work **index;
    size_t index_size, index_count;
    KILN_ARRAY(kiln_work *) queue;
    uint64_t next_serial, queued_module_bytes;
    kiln_workload workload;
    kiln_cache_writes writes; /* Made under the lock, carried out after it. */
};

/* work.c: lifetime and the index. */
kiln_work *kiln_work_find(const kiln_scheduler *scheduler, const kiln_digest *key);
/* With a null key it is not shared. Retains what `task` points to. */
kiln_work *kiln_work_create(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task, int32_t priority);
void kiln_work_unshare(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_release(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_free_if_unwanted(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_await(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited);
void kiln_work_stop_awaiting(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority);
void kiln_work_drop_task(kiln_work *work);

/* queue.c */
void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_reorder(kiln_scheduler *scheduler, kiln_work *work);

/* phases.c: what follows what. */
/* Gives the work for a key: in flight, from the cache, or newly queued. The caller takes a reference. */
kiln_work *kiln_work_obtain(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task, int32_t priority,
                            const kiln_work *parent);
kiln_phase kiln_compile_phase(const kiln_blob *options);
void kiln_work_advance(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome, kiln_blob *code);
void kiln_work_complete(kiln_scheduler *scheduler, kiln_work *work);

/* results.c: products in the cache. */
bool kiln_result_load(kiln_scheduler *scheduler, kiln_work *work);
void kiln_result_save(kiln_scheduler *scheduler, const kiln_work *work, bool with_code);

#endif
