/* The scheduler's insides. One lock guards all of it, and a function is called with that lock unless it says not.
 *
 * Work is named by a key, and equal keys are one piece of work. A piece runs a task, may then wait for another piece,
 * and ends with a product:
 *
 *     job --preprocess--> waits for tokens --front end--> waits for module --optimise--> code
 *
 * Each arrow is a place where many can wait for one, and where the cache is asked. The disk is never touched under
 * the lock: reads and writes are listed, and kiln_scheduler_use_cache_and_unlock carries them out.
 *
 * Each file below calls only those that are declared before it. */
#ifndef KILN_SCHEDULER_WORK_H
#define KILN_SCHEDULER_WORK_H

#include "core/table.h"
#include "pipeline/scheduler/executor.h"
#include "system/thread.h"

typedef enum kiln_work_state {
    KILN_WORK_NEW, /* Between two other states, and never while the lock is free. */
    KILN_WORK_READING_CACHE,
    KILN_WORK_ASKING_SHARED_CACHE,
    KILN_WORK_QUEUED,
    KILN_WORK_QUEUED_FOR_FARM, /* Local workers may take it too. */
    KILN_WORK_RUNNING,
    KILN_WORK_ON_FARM, /* Executors have copies of it. */
    KILN_WORK_COPY,
    KILN_WORK_WAITING,
    KILN_WORK_DONE,
} kiln_work_state;

/* What is known of a job, and handed down to the work that it leads to. */
typedef struct kiln_work_facts {
    /* From its options, which are decoded once. */
    kiln_phase compile_phase;
    bool optimizes, has_debug, suits_farm, has_external_compiler;
    kiln_digest compiler; /* Zero for the embedded one. */

    /* From preprocessing. */
    kiln_digest positions; /* The `exact` key of the job that the log's line numbers are right for. */
    uint64_t token_bytes;
} kiln_work_facts;

struct kiln_job {
    kiln_scheduler *scheduler;
    kiln_work *work; /* Null once cancelled. */
    kiln_blob *options;
    void (*done)(void *context);
    void *context;
    kiln_job *next, **link; /* `link` is what points to it in its work's list. */
};

struct kiln_work {
    kiln_digest key;
    kiln_work *next_with_hash;
    bool shared; /* It can be found by its key, and its product goes to the cache. */
    kiln_work_state state;
    uint32_t references; /* Its jobs, and work whose `awaited` it is. */
    kiln_job *jobs;

    kiln_task task;
    kiln_work_facts facts;
    int32_t priority;
    uint64_t cost, later_cost; /* Of this task, and of those it is expected to lead to. */
    uint64_t rank, serial;
    size_t queue_index;

    kiln_work *awaited; /* Kept when done, so that later equal work finds it in memory. */
    kiln_work *waiters;
    kiln_work *next, **link; /* In at most one list: `waiters`, a group of the farm's queue, or `only_on_farm`. */

    kiln_work *remote_copy, *local_copy;
    kiln_work *original;   /* Of a copy; null once the other copy has finished first. */
    bool must_run_locally; /* The farm has given it back. */
    kiln_blob *farm_error; /* What the farm said of it, while this machine checks that. */

    kiln_product product;
    kiln_blob *crash;          /* Why there is no product, as text. */
    bool counts_lines_of_code; /* In its log, which jobs with other comments share: see source/lines.h. */

    /* For statistics. */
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
typedef KILN_ARRAY(kiln_work *) kiln_work_array;

typedef enum kiln_farm_share {
    KILN_FARM_TAKES_NONE, /* There is no farm. */
    KILN_FARM_TAKES_SOME,
    KILN_FARM_TAKES_ALL,
} kiln_farm_share;

typedef struct kiln_farm_queue {
    kiln_farm_share share;
    bool is_open, is_needed, is_woken;
    kiln_condition *wake;
    kiln_work_array queue; /* A heap. */
    kiln_table groups;     /* The same tasks, in a list for each shader, phase and priority. */
    kiln_arena group_lists;
    uint64_t queued_cost;
    /* For each phase, the time that the farm took lately and the time that was expected. */
    uint64_t taken[KILN_PHASE_COUNT], expected[KILN_PHASE_COUNT];
    kiln_work *only_on_farm; /* Work with no local copy, the last sent first. */
    kiln_blob *false_error;  /* The first `farm_error` of work that then compiled here. */
} kiln_farm_queue;

struct kiln_scheduler {
    kiln_store *store;
    kiln_shared_cache *shared; /* May be null. */
    kiln_adviser adviser;
    kiln_digest identity;
    kiln_mutex *mutex;
    _Atomic(const void *) lock_holder;
    kiln_condition *for_warm, *for_cold, *job_done, *writes_done;
    uint32_t idle_count, idle_warm, writers, job_waiters;
    bool stopped;

    kiln_work **index; /* All work. */
    size_t index_size, index_count;
    kiln_work_array queue; /* A heap of the tasks for this machine alone. */
    kiln_farm_queue farm;
    uint64_t next_serial, queued_module_bytes;
    kiln_workload workload;
    kiln_work_array reads; /* Work to look up in the local cache. */
    kiln_cache_writes writes;
};

static inline void kiln_work_link(kiln_work **list, kiln_work *work) {
    KILN_ASSERT(!work->link);
    work->link = list;
    work->next = *list;
    if (work->next)
        work->next->link = &work->next;
    *list = work;
}

/* Does nothing if it is in no list. */
static inline void kiln_work_unlink(kiln_work *work) {
    if (!work->link)
        return;
    *work->link = work->next;
    if (work->next)
        work->next->link = work->link;
    work->link = NULL;
}

static inline bool kiln_work_is_queued(const kiln_work *work) {
    return work->state == KILN_WORK_QUEUED || work->state == KILN_WORK_QUEUED_FOR_FARM;
}

/* A thread will come back with it, so it must stay even if nobody wants it. */
static inline bool kiln_work_is_handed_out(const kiln_work *work) {
    return work->state != KILN_WORK_NEW && work->state != KILN_WORK_WAITING && work->state != KILN_WORK_DONE &&
           !kiln_work_is_queued(work);
}

/* lock.c */
void kiln_scheduler_lock(kiln_scheduler *scheduler);
void kiln_scheduler_unlock(kiln_scheduler *scheduler);
/* Whether this thread holds the lock. */
bool kiln_scheduler_is_locked(const kiln_scheduler *scheduler);
#define KILN_NO_DEADLINE UINT64_MAX
/* False once the deadline has passed. */
bool kiln_scheduler_wait(kiln_scheduler *scheduler, kiln_condition *condition, uint64_t deadline_ns);

/* heap.c */
bool kiln_work_runs_before(const kiln_work *a, const kiln_work *b);
void kiln_work_heap_add(kiln_work_array *heap, kiln_work *work);
void kiln_work_heap_remove(kiln_work_array *heap, kiln_work *work);

/* queue.c */
/* Sets its costs and adds them to what is left to do. */
void kiln_workload_add(kiln_scheduler *scheduler, kiln_work *work);
/* Takes them off again, and makes the work NEW. */
void kiln_workload_remove(kiln_scheduler *scheduler, kiln_work *work);
/* Also adds it to the workload, which kiln_queue_remove leaves as it is. */
void kiln_queue_add(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_remove(kiln_scheduler *scheduler, kiln_work *work);
void kiln_queue_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority);
size_t kiln_queue_count_local(const kiln_scheduler *scheduler);
/* Both give null if there is none. */
kiln_work *kiln_queue_next_local(const kiln_scheduler *scheduler);
kiln_work *kiln_queue_next_for_farm(kiln_scheduler *scheduler, const kiln_work *last_in_batch);
/* Whether a local worker has a task to take, or one on the farm to copy. */
bool kiln_queue_has_local_work(const kiln_scheduler *scheduler);
void kiln_queue_wake_worker(kiln_scheduler *scheduler);

/* work.c: lifetime and the index. */
kiln_work *kiln_work_find(const kiln_scheduler *scheduler, const kiln_digest *key);
/* With a null key it is not shared. Retains what `task` points to. */
kiln_work *kiln_work_create(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task, int32_t priority);
void kiln_work_release(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_free_if_unwanted(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_await(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited);
void kiln_work_stop_awaiting(kiln_scheduler *scheduler, kiln_work *work);
void kiln_work_raise(kiln_scheduler *scheduler, kiln_work *work, int32_t priority);
void kiln_work_drop_task(kiln_work *work);
void kiln_product_release(kiln_product *product);

/* cached.c: products as the caches hold them. Only kiln_cached_save needs the lock. */
typedef struct kiln_cached {
    kiln_digest code_digest, positions;
    kiln_product product; /* The caller releases it. Its code is an entry of its own, and is read apart. */
} kiln_cached;

bool kiln_cached_decode(kiln_span bytes, kiln_cached *cached);
bool kiln_cached_read(const kiln_scheduler *scheduler, const kiln_digest *key, kiln_cached *cached);
/* Both give false unless the bytes have the code's digest. */
bool kiln_cached_set_code(kiln_cached *cached, kiln_span bytes);
bool kiln_cached_read_code(const kiln_scheduler *scheduler, kiln_cached *cached);
void kiln_cached_save(kiln_scheduler *scheduler, const kiln_work *work, bool code_is_new);

/* phases.c: what follows what. */
/* Finds the work for a key, or starts it. The caller takes a reference. */
kiln_work *kiln_work_obtain(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task,
                            const kiln_work_facts *facts, int32_t priority);
void kiln_work_advance(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome, kiln_blob *code);
void kiln_work_complete(kiln_scheduler *scheduler, kiln_work *work);

/* lookup.c */
/* Must end every hold of the lock in which work was obtained, advanced or completed. */
void kiln_scheduler_use_cache_and_unlock(kiln_scheduler *scheduler);

/* copies.c */
/* Takes queued work for the farm. */
kiln_work *kiln_copy_for_farm(kiln_scheduler *scheduler, kiln_work *work);
/* Of the first of `only_on_farm`. */
kiln_work *kiln_copy_for_local_worker(kiln_scheduler *scheduler);
/* Frees the copy. Gives its original, unless the other copy has finished that or still may. */
kiln_work *kiln_copy_end(kiln_scheduler *scheduler, kiln_work *copy, bool ran);
/* Notes how long it took, if it is the farm's copy. */
void kiln_copy_note_time(kiln_scheduler *scheduler, const kiln_work *copy, uint64_t taken_ns);
uint64_t kiln_cost_on_farm(const kiln_scheduler *scheduler, const kiln_work *work);

/* validate.c: for tests, without the lock. Recounts all counters, and gives a rule that is broken, or null. */
const char *kiln_scheduler_validate(kiln_scheduler *scheduler);

#endif
