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

#include "core/table.h"
#include "pipeline/scheduler/executor.h"
#include "system/thread.h"

typedef enum kiln_work_state {
    KILN_WORK_NEW,
    KILN_WORK_QUEUED,
    KILN_WORK_RUNNING, /* An executor or the shared cache has it. */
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
    bool may_travel, must_run_locally; /* Which queue it is in; whether the farm has failed it. */

    kiln_work *next_in_list, *previous_in_list; /* Its group while it waits for the farm, then `only_on_farm`. */
    kiln_work *remote_copy, *local_copy;        /* Its stand-ins on the farm and on this machine. */
    kiln_work *original;                        /* Of a stand-in; null once the other has won. */
    bool is_stand_in;

    kiln_work *awaited; /* Kept when done, so that later equal work finds it in memory. */
    kiln_work *first_waiter, *next_waiter, *previous_waiter;
    kiln_job *to_notify;

    kiln_digest positions; /* The `exact` key of the job that the log's line numbers are right for. */
    uint64_t token_bytes;
    kiln_product product;
    kiln_blob *crash;      /* Why there is no product, as text. */
    kiln_blob *farm_error; /* What the farm said of it, while this machine checks that. */

    bool counts_lines_of_code; /* In its log, which jobs with other comments share: see source/lines.h. */
    bool is_job, from_cache, compiled_remotely, counted;
    kiln_shared_outcome shared_answer;
    uint32_t phases_run; /* A bit for each kiln_phase. */
};

typedef struct kiln_cache_write {
    kiln_digest key;
    kiln_blob *value;
    bool here, for_team; /* Which caches it goes to. */
} kiln_cache_write;

typedef KILN_ARRAY(kiln_cache_write) kiln_cache_writes;

typedef KILN_ARRAY(kiln_work *) kiln_work_heap;

typedef struct kiln_farm_queue {
    bool exists, takes_all, is_open, is_needed, is_woken;
    kiln_condition *wake;
    kiln_work_heap queue; /* Tasks that may travel. */
    kiln_table groups;
    uint64_t queued_cost;
    /* For each phase, the time that the farm took lately and the time that was expected. */
    uint64_t taken[KILN_PHASE_COUNT], expected[KILN_PHASE_COUNT];
    kiln_work *only_on_farm; /* On the farm and nowhere else, the last sent first. */
    kiln_blob *false_error;  /* The first `farm_error` of work that then compiled here. */
} kiln_farm_queue;

struct kiln_scheduler {
    kiln_store *store;
    kiln_shared_cache *shared; /* May be null. */
    kiln_adviser adviser;
    kiln_digest identity;
    kiln_mutex *mutex;
    kiln_condition *for_warm, *for_cold, *job_done, *writes_done;
    uint32_t idle_count, idle_warm, writers, job_waiters;
    bool stopped;

    kiln_work **index;
    size_t index_size, index_count;
    kiln_work_heap queue; /* Tasks for this machine alone. */
    kiln_farm_queue farm;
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

/* scheduler.c: around every change to running work. */
void kiln_scheduler_lock_and_take_back(kiln_scheduler *scheduler, kiln_work *work);
void kiln_scheduler_unlock_and_write(kiln_scheduler *scheduler, kiln_work *work);

/* job.c: tells the jobs that asked for it. */
void kiln_work_notify(kiln_work *work);

/* heap.c */
bool kiln_work_runs_before(const kiln_work *a, const kiln_work *b);
void kiln_work_heap_add(kiln_work_heap *heap, kiln_work *work);
void kiln_work_heap_remove(kiln_work_heap *heap, kiln_work *work);

/* farm.c */
bool kiln_farm_queue_may_take(const kiln_scheduler *scheduler, const kiln_work *work);
void kiln_farm_queue_add(kiln_scheduler *scheduler, kiln_work *work);
void kiln_farm_queue_remove(kiln_scheduler *scheduler, kiln_work *work);
/* A local stand-in for the first of `only_on_farm`. */
kiln_work *kiln_farm_queue_race(kiln_scheduler *scheduler);
/* Notes how long a stand-in took, if it is the farm's. */
void kiln_farm_queue_learn(kiln_scheduler *scheduler, const kiln_work *work, uint64_t taken_ns);
/* Drops the work's `farm_error`, now that this machine has run it. */
void kiln_farm_queue_settle_doubt(kiln_scheduler *scheduler, kiln_work *work, bool succeeded);
/* Frees a stand-in. Returns its original if that ends with it. */
kiln_work *kiln_farm_queue_resolve(kiln_scheduler *scheduler, kiln_work *stand_in, bool ran);

/* queue.c */
/* Sets its costs and adds them to the workload. */
void kiln_work_estimate(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority);
/* Takes it out of its queue to be run. */
void kiln_queue_hand_out(kiln_scheduler *scheduler, kiln_work *work);
/* Wakes a local worker if there is anything for one. */
void kiln_queue_wake(kiln_scheduler *scheduler);

/* phases.c: what follows what. */
/* Gives the work for a key: in flight, from the cache, or newly queued. The caller takes a reference. */
kiln_work *kiln_work_obtain(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task, int32_t priority,
                            const kiln_work *parent);
kiln_phase kiln_compile_phase(const kiln_blob *encoded);
void kiln_work_advance(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome, kiln_blob *code);
void kiln_work_complete(kiln_scheduler *scheduler, kiln_work *work);

/* results.c: products in the caches. */
bool kiln_product_load(kiln_scheduler *scheduler, kiln_work *work);
/* Asks the shared cache, whose answer will complete or queue the work. False if there is none to ask. */
bool kiln_product_fetch(kiln_scheduler *scheduler, kiln_work *work);
void kiln_product_save(kiln_scheduler *scheduler, const kiln_work *work, bool code_is_new);

#endif
