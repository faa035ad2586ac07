/* The lock of a kiln_live, and its queue of tasks. */
#ifndef KILN_LIVE_TASKS_H
#define KILN_LIVE_TASKS_H

#include "runtime/live/containers.h"

#include <kiln/live.h>

enum {
    KILN_LIVE_PRIORITY_INHERITED = -(1 << 21), /* Below all callers': for what takes its priority from elsewhere. */
    KILN_LIVE_PRIORITY_PRELOAD = -100,         /* Added for precaches, and for what a background map loads unasked. */
    KILN_LIVE_PRIORITY_DRAWN = 100,            /* What a draw has used. */
    KILN_LIVE_PRIORITY_LIMIT = 1 << 20,        /* Callers' priorities are held within this, either way. */
    KILN_LIVE_PRIORITY_AWAITED = 1 << 22,      /* A thread is blocked on it. */
    KILN_LIVE_PRIORITY_NOTICE_EDITS = KILN_LIVE_PRIORITY_AWAITED - 1,
    KILN_LIVE_PRIORITY_CLEANUP = 1 << 23,
    KILN_LIVE_ITEMS_PER_TASK = 32 /* Of a long list. */
};

/* In the order that they run, at equal priority: what frees memory comes before what takes it. */
typedef enum kiln_task_kind {
    KILN_TASK_CREATE,
    KILN_TASK_FETCH, /* Of a job that is done. */
    KILN_TASK_OPEN,
    KILN_TASK_LOAD,
    KILN_TASK_OTHER,
    KILN_TASK_KINDS
} kiln_task_kind;

typedef struct kiln_live_task {
    kiln_ranked ranked;
    void (*run)(kiln_live *live, struct kiln_live_task *task); /* May free the task. */
    kiln_task_kind kind;
    bool is_queued;
} kiln_live_task;

static inline int32_t kiln_live_clamp_priority(int32_t priority) {
    return KILN_MAX(KILN_MIN(priority, KILN_LIVE_PRIORITY_LIMIT), -KILN_LIVE_PRIORITY_LIMIT);
}

/* Without the lock. */
void kiln_live_lock(kiln_live *live);
/* Also gets threads or jobs going on what was queued. */
void kiln_live_unlock(kiln_live *live);
/* Whether this thread holds the lock. */
bool kiln_live_is_locked(const kiln_live *live);
/* Releases the lock, and frees the kiln_live if it is closed and no job is out. */
void kiln_live_leave(kiln_live *live);

/* Queues it, or raises it if it is queued lower. */
void kiln_live_queue(kiln_live *live, kiln_live_task *task, int32_t priority);
void kiln_live_unqueue(kiln_live *live, kiln_live_task *task);
void kiln_live_run_task(kiln_live *live);
/* One step of a blocking call: runs an awaited task, or waits for progress. */
void kiln_live_help(kiln_live *live);
void kiln_live_wait_for_progress(kiln_live *live);
void kiln_live_note_progress(kiln_live *live);

/* Without the lock. */
kiln_result kiln_live_start_threads(kiln_live *live);
/* Runs what is left, and stops the threads. */
void kiln_live_drain(kiln_live *live);

#endif
