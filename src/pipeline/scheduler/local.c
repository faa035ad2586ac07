#include "pipeline/scheduler/local.h"

#include "pipeline/scheduler/executor.h"
#include "system/file.h"
#include "system/jobserver.h"
#include "system/process.h"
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
    POLL_MS = 50,
    TOKEN_POLL_MS = 20
};

typedef struct worker {
    kiln_local_workers *all;
    kiln_thread *thread;
    kiln_process *process;
    kiln_table sent;
    size_t sent_bytes, most_files;
    bool has_token;
    char token;
} worker;

struct kiln_local_workers {
    kiln_scheduler *scheduler;
    kiln_toolbox *toolbox;
    uint32_t count, timeout_ms;
    kiln_jobserver *jobserver; /* May be null. */
    worker workers[];
};

typedef enum ending {
    ALL_ANSWERED,
    CRASHED,
    HUNG,
    UNWANTED,
} ending;

static void end_process(worker *w) {
    kiln_process_destroy(w->process);
    w->process = NULL;
    kiln_table_free(&w->sent);
    w->sent_bytes = 0;
}

static void send_batch(worker *w, kiln_work *const *batch, size_t count) {
    kiln_buffer bytes = {0};
    if (w->sent_bytes > MOST_KEPT_SOURCE_BYTES || w->sent.count > 4 * w->most_files + SPARE_KEPT_FILES) {
        kiln_batch_add_forget(&bytes, &w->sent);
        w->sent_bytes = 0;
    }
    for (size_t i = 0; i < count; i++) {
        const kiln_task *task = kiln_work_task(batch[i]);
        w->most_files = KILN_MAX(w->most_files, task->bundle ? task->bundle->file_count : 0);
        kiln_toolbox_equip(w->all->toolbox, kiln_blob_span(task->options), &w->sent, &bytes);
        w->sent_bytes += kiln_batch_add_task(&bytes, &w->sent, task);
    }
    kiln_process_send(w->process, &bytes);
}

/* False if the worker wrote something that is no answer. */
static bool deliver_answers(worker *w, kiln_work *const *batch, size_t count, size_t *answered) {
    kiln_buffer *output = kiln_process_output(w->process);
    kiln_cursor stream = kiln_cursor_over(kiln_buffer_span(output));
    kiln_frame_kind kind;
    for (kiln_span body; kiln_frame_take(&stream, &kind, &body); ++*answered) {
        kiln_outcome outcome;
        if (*answered == count || kind != KILN_FRAME_OUTCOME || !kiln_outcome_read(body, &outcome) ||
            !kiln_outcome_is_plausible(kiln_work_task(batch[*answered]), &outcome))
            return false;
        kiln_scheduler_finish(w->all->scheduler, batch[*answered], &outcome);
    }
    if (stream.left < output->size) {
        memmove(output->data, stream.at, stream.left);
        kiln_buffer_truncate(output, stream.left);
    }
    return true;
}

static bool start_process(worker *w, kiln_buffer *why) {
    const kiln_tool *tool = kiln_toolbox_worker(w->all->toolbox);
    int error = kiln_process_start((const char *[]){tool->path, "--serve", NULL}, &w->process);
    if (error)
        kiln_buffer_format(why, "cannot start %s: %s", tool->path, kiln_os_error_text(error));
    /* Another compiler's output must not be cached under this one's identity. */
    else if (!kiln_tool_is_unchanged(tool))
        kiln_buffer_format(why, "%s was replaced while it was in use; start again", tool->path);
    return !why->size;
}

/* Answers come in order, so whatever goes wrong is the doing of the first task without one. */
static ending run_batch(worker *w, kiln_work *const *batch, size_t count, size_t *answered, kiln_buffer *why) {
    if (!w->process && !start_process(w, why))
        return CRASHED;
    send_batch(w, batch, count);
    /* Summed in steps, so that time spent suspended, by Ctrl-Z or a closed lid, is not taken for a hang. */
    uint64_t busy_ns = 0;
    while (*answered < count) {
        uint64_t started = kiln_clock_ns();
        bool alive = kiln_process_poll(w->process, POLL_MS);
        busy_ns += KILN_MIN(kiln_clock_ns() - started, 4 * POLL_MS * KILN_MILLISECOND);
        size_t before = *answered;
        if (!deliver_answers(w, batch, count, answered)) {
            kiln_buffer_add_text(why, "the compiler's answer was garbled");
            return CRASHED;
        }
        if (*answered > before) {
            busy_ns = 0;
        } else if (!alive) {
            kiln_buffer_add_text(why, "the compiler crashed (");
            kiln_process_describe_end(w->process, why);
            kiln_buffer_add_char(why, ')');
            return CRASHED;
        } else if (busy_ns > w->all->timeout_ms * KILN_MILLISECOND) {
            kiln_buffer_format(why, "the compiler hung: no answer in %g s (see --timeout)",
                               w->all->timeout_ms / 1000.0);
            return HUNG;
        } else if (busy_ns > WORTH_KILLING_NS && !kiln_scheduler_wants(w->all->scheduler, batch[*answered])) {
            return UNWANTED;
        }
    }
    return ALL_ANSWERED;
}

static void serve_batch(worker *w, kiln_work *const *batch, size_t count, bool is_second_try) {
    kiln_scheduler *scheduler = w->all->scheduler;
    kiln_buffer why = {0};
    size_t answered = 0;
    ending end = run_batch(w, batch, count, &answered, &why);
    if (end != ALL_ANSWERED)
        end_process(w);
    for (size_t i = answered + 1; i < count; i++)
        kiln_scheduler_give_back(scheduler, batch[i]);
    if (answered < count) {
        /* The worker may have been killed from outside, or harmed by an earlier task: only a fresh one proves guilt. */
        if (end == CRASHED && !is_second_try)
            serve_batch(w, &batch[answered], 1, true);
        else if (end == UNWANTED)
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
        kiln_batch_limits limits = {MOST_TASKS, BATCH_COST_NS, w->all->count, .is_cold = !w->process,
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
    end_process(w);
}

kiln_local_workers *kiln_local_workers_start(kiln_scheduler *scheduler, kiln_toolbox *toolbox, uint32_t count,
                                             uint32_t timeout_ms) {
    kiln_local_workers *all = kiln_alloc(1, sizeof *all + count * sizeof(worker));
    *all = (kiln_local_workers){scheduler, toolbox, count, timeout_ms, kiln_jobserver_open()};
    bool any_started = false;
    for (worker *w = all->workers; w < all->workers + count; w++) {
        w->all = all;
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
