#include "pipeline/scheduler/local.h"

#include "pipeline/compiler/connection.h"
#include "pipeline/scheduler/executor.h"
#include "system/jobserver.h"
#include "system/thread.h"

/* Short, so that urgent work does not wait long behind a batch. */
#define BATCH_COST_NS (20 * KILN_MILLISECOND)
/* A new worker takes about this long to warm up, so a shorter unwanted task is left to finish. */
#define WORTH_KILLING_NS (150 * KILN_MILLISECOND)
#define MOST_KEPT_SOURCE_BYTES ((size_t)128 << 20)

enum {
    MOST_TASKS = 32,
    /* Beyond a few times the largest bundle's. In an editor, old versions of files would otherwise pile up. */
    SPARE_KEPT_FILES = 256,
    TOKEN_POLL_MS = 20
};

typedef struct worker {
    kiln_local_workers *all;
    kiln_thread *thread;
    kiln_connection connection;
    kiln_work *const *batch;
    kiln_table sent;
    size_t sent_bytes, most_files;
    bool has_token;
    char token;
} worker;

struct kiln_local_workers {
    kiln_scheduler *scheduler;
    uint32_t count, timeout_ms;
    kiln_jobserver *jobserver; /* May be null. */
    worker workers[];
};

static kiln_buffer encode_batch(worker *w, size_t count) {
    kiln_buffer frames = {0};
    bool has_too_much = w->sent_bytes > MOST_KEPT_SOURCE_BYTES || w->sent.count > 4 * w->most_files + SPARE_KEPT_FILES;
    if (has_too_much || !w->connection.process) {
        kiln_batch_add_forget(&frames, &w->sent);
        w->sent_bytes = 0;
    }
    for (size_t i = 0; i < count; i++) {
        const kiln_task *task = kiln_work_task(w->batch[i]);
        w->most_files = KILN_MAX(w->most_files, task->bundle ? task->bundle->file_count : 0);
        kiln_toolbox_send_compiler(w->connection.toolbox, kiln_blob_span(task->options), &w->sent, &frames);
        w->sent_bytes += kiln_batch_add_task(&frames, &w->sent, task);
    }
    return frames;
}

static bool deliver(void *user, size_t task, kiln_span body) {
    worker *w = user;
    kiln_outcome outcome;
    if (!kiln_outcome_read(body, &outcome) || !kiln_outcome_is_plausible(kiln_work_task(w->batch[task]), &outcome))
        return false;
    kiln_scheduler_finish(w->all->scheduler, w->batch[task], &outcome);
    return true;
}

static bool is_wanted(void *user, size_t task, uint64_t busy_ns) {
    worker *w = user;
    return busy_ns <= WORTH_KILLING_NS || kiln_scheduler_wants(w->all->scheduler, w->batch[task]);
}

static void serve_batch(worker *w, kiln_work *const *batch, size_t count, bool is_second_try) {
    kiln_scheduler *scheduler = w->all->scheduler;
    kiln_buffer why = {0};
    w->batch = batch;
    kiln_exchange exchange = {encode_batch(w, count), count, w->all->timeout_ms, deliver, is_wanted, .user = w};
    kiln_exchange_end end = kiln_connection_run(&w->connection, &exchange, &why);
    size_t answered = exchange.answered;
    if (end == KILN_EXCHANGE_HUNG)
        kiln_buffer_add_text(&why, " (see --timeout)");
    for (size_t i = answered + 1; i < count; i++)
        kiln_scheduler_give_back(scheduler, batch[i]);
    if (answered < count) {
        /* The worker may have been killed from outside, or harmed by an earlier task: only a fresh one proves guilt. */
        if (end == KILN_EXCHANGE_CRASHED && !is_second_try)
            serve_batch(w, &batch[answered], 1, true);
        else if (end == KILN_EXCHANGE_UNWANTED)
            kiln_scheduler_give_back(scheduler, batch[answered]);
        else
            kiln_scheduler_fail(scheduler, batch[answered], kiln_buffer_text(&why));
    }
    kiln_buffer_free(&why);
}

/* Under make, every worker but the first needs a token. Without one it leaves the batch to the others. */
static bool may_serve(worker *w, kiln_work *const *batch, size_t count) {
    kiln_jobserver *jobserver = w->all->jobserver;
    if (!jobserver || w == w->all->workers || w->has_token)
        return true;
    w->has_token = kiln_jobserver_take(jobserver, 0, &w->token);
    if (w->has_token)
        return true;
    for (size_t i = 0; i < count; i++)
        kiln_scheduler_give_back(w->all->scheduler, batch[i]);
    w->has_token = kiln_jobserver_take(jobserver, TOKEN_POLL_MS, &w->token);
    return false;
}

static void run_thread(void *argument) {
    worker *w = argument;
    kiln_work *batch[MOST_TASKS];
    for (;;) {
        kiln_batch_limits limits = {MOST_TASKS, BATCH_COST_NS, w->all->count, .is_cold = !w->connection.process,
                                    .cannot_wait = w->has_token};
        size_t count = kiln_scheduler_take(w->all->scheduler, &limits, batch);
        if (count && may_serve(w, batch, count)) {
            serve_batch(w, batch, count, false);
        } else if (!count && w->has_token) {
            kiln_jobserver_give(w->all->jobserver, w->token);
            w->has_token = false;
        } else if (!count) {
            break;
        }
    }
    kiln_connection_close(&w->connection);
    kiln_table_free(&w->sent);
}

kiln_local_workers *kiln_local_workers_start(kiln_scheduler *scheduler, kiln_toolbox *toolbox, uint32_t count,
                                             uint32_t timeout_ms) {
    kiln_local_workers *all = kiln_alloc(1, sizeof *all + count * sizeof(worker));
    *all = (kiln_local_workers){scheduler, count, timeout_ms, kiln_jobserver_open()};
    bool any_started = false;
    for (worker *w = all->workers; w < all->workers + count; w++) {
        w->all = all;
        w->connection.toolbox = toolbox;
        w->thread = kiln_thread_start(run_thread, w);
        any_started |= w->thread != NULL;
    }
    if (any_started)
        return all;
    kiln_local_workers_join(all);
    return NULL;
}

void kiln_local_workers_join(kiln_local_workers *workers) {
    if (!workers)
        return;
    for (uint32_t i = 0; i < workers->count; i++)
        kiln_thread_join(workers->workers[i].thread);
    kiln_jobserver_close(workers->jobserver);
    free(workers);
}
