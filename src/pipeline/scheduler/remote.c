#include "pipeline/scheduler/remote.h"

#include "core/log.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/scheduler/farm_queue.h"
#include "system/path.h"
#include "system/thread.h"

#define REST_NS (30 * KILN_SECOND)
#define REVIEW_NS (20 * KILN_MILLISECOND)

enum {
    LISTING_TIME_LIMIT_MS = 30000,
    BUSY_POLL_MS = 10,
    SPARE_ROOM_POLL_MS = 2
};

typedef struct sent_batch {
    kiln_farm_batch batch;
    kiln_digest digest;
    char *input, *output;
} sent_batch;

struct kiln_remote {
    kiln_scheduler *scheduler;
    kiln_toolbox *toolbox;
    kiln_remote_desc desc;
    kiln_arena arena;
    kiln_thread *thread;

    kiln_session *session;
    kiln_tool_name embedded;
    kiln_text_list libraries;
    bool is_open, has_listed, is_given_up;
    kiln_farm_reason why_given_up;
    uint64_t given_up_ns, reviewed_ns, waiting_since;

    kiln_mutex *mutex; /* For all below. */
    kiln_condition *flushed;
    uint64_t flushes_asked, flushes_done;
    kiln_farm_reason trouble;
    bool has_advised, may_retry;
};

static void note_trouble(kiln_remote *r, const kiln_farm_reason *reason) {
    kiln_mutex_lock(r->mutex);
    if (!*r->trouble.text)
        kiln_reason_set(&r->trouble, "%s", reason->text);
    kiln_mutex_unlock(r->mutex);
}

static void set_open(kiln_remote *r, bool is_open) {
    if (r->is_open != is_open)
        kiln_scheduler_set_farm_open(r->scheduler, is_open);
    r->is_open = is_open;
}

/* Without the list the compiler still runs where its libraries are installed. */
static void list_libraries(kiln_remote *r) {
    r->has_listed = true;
    kiln_buffer answer = {0};
    const char *arguments[] = {kiln_toolbox_worker(r->toolbox)->path, "--libraries", NULL};
    if (kiln_process_ask(arguments, NULL, LISTING_TIME_LIMIT_MS, &answer))
        for (const char *line = kiln_buffer_text(&answer), *end; (end = strchr(line, '\n')); line = end + 1)
            if (kiln_path_is_absolute(line))
                KILN_PUSH(r->libraries, kiln_arena_copy(&r->arena, line, (size_t)(end - line)));
    kiln_buffer_free(&answer);
}

static void free_sent_batch(sent_batch *s) {
    if (s->input) {
        kiln_file_remove(s->input);
        kiln_file_remove(s->output);
    }
    free(s->input);
    free(s->output);
    free(s);
}

static void give_back_batch(kiln_remote *r, sent_batch *s, const kiln_farm_reason *reason) {
    if (reason)
        note_trouble(r, reason);
    for (size_t i = 0; i < s->batch.count; i++)
        kiln_scheduler_give_back(r->scheduler, s->batch.works[i]);
    free_sent_batch(s);
}

static int write_batch(kiln_remote *r, sent_batch *s) {
    kiln_buffer bytes = {0};
    kiln_table sent = {0};
    kiln_envelope_begin_batch(&bytes, &(kiln_envelope){kiln_toolbox_worker(r->toolbox)->identity, s->batch.compiler,
                                                       r->desc.compile_timeout_ms});
    for (size_t i = 0; i < s->batch.count; i++)
        kiln_batch_add_task(&bytes, &sent, kiln_work_task(s->batch.works[i]));
    kiln_sealed_end(&bytes);
    s->digest = kiln_digest_of(kiln_buffer_span(&bytes));
    s->input = kiln_session_new_path(r->session, ".batch");
    s->output = kiln_session_new_path(r->session, ".result");
    int error = kiln_file_write(s->input, kiln_buffer_span(&bytes), KILN_SURVIVE_KILL);
    kiln_table_free(&sent);
    kiln_buffer_free(&bytes);
    return error;
}

static void send(kiln_remote *r, sent_batch *s) {
    const kiln_tool *worker = kiln_toolbox_worker(r->toolbox);
    kiln_tool_name tool = kiln_tool_name_of(&worker->identity, &s->batch.compiler);
    kiln_farm_reason reason;
    if (!kiln_session_capacity(r->session, tool.text, &reason)) {
        give_back_batch(r, s, &reason);
        return;
    }
    int error = write_batch(r, s);
    if (error) {
        kiln_reason_set(&reason, "cannot write %s: %s", s->input, kiln_os_error_text(error));
        kiln_session_note_result(r->session, false);
        give_back_batch(r, s, &reason);
        return;
    }
    if (!r->has_listed && !kiln_session_controller(r->session)->ignores_commands)
        list_libraries(r);
    const char *arguments[] = {"--batch", s->input, s->output, kiln_toolbox_path(r->toolbox, &s->batch.compiler)};
    kiln_session_send(r->session,
                      (kiln_farm_task){.command = worker->path,
                                       .arguments = arguments,
                                       .argument_count = arguments[3] ? 4 : 3,
                                       .input = s->input,
                                       .output = s->output,
                                       .dependencies = r->libraries.items,
                                       .dependency_count = r->libraries.count,
                                       .priority = s->batch.priority,
                                       .tool = tool.text},
                      s->batch.cost_ns, s);
}

/* Gives null, or what is wrong with the result. */
static const char *read_outcomes(const sent_batch *s, kiln_buffer *bytes, kiln_outcome *outcomes) {
    kiln_span frames, body;
    kiln_frame_kind kind;
    const char *fault = kiln_file_read(s->output, bytes, NULL)
                            ? "missing"
                            : kiln_envelope_open_outcomes(kiln_buffer_span(bytes), &s->digest, &frames);
    if (fault)
        return fault;
    kiln_cursor stream = kiln_cursor_over(frames);
    for (size_t i = 0; i < s->batch.count; i++)
        if (!kiln_frame_take(&stream, &kind, &body) || kind != KILN_FRAME_OUTCOME ||
            !kiln_outcome_read(body, &outcomes[i]) ||
            !kiln_outcome_is_plausible(kiln_work_task(s->batch.works[i]), &outcomes[i]))
            return "malformed";
    return stream.left ? "malformed" : NULL;
}

typedef struct first_error {
    kiln_farm_reason reason;
    bool is_found, has_line;
} first_error;

static void keep_first_error(void *user, const kiln_diagnostic *diagnostic) {
    first_error *error = user;
    if (error->is_found || diagnostic->severity != KILN_SEVERITY_ERROR)
        return;
    error->is_found = true;
    error->has_line = diagnostic->line != 0;
    kiln_reason_set(&error->reason, "%s", diagnostic->message);
}

/* A worker that is out of memory or disk fails sound jobs, and an external compiler may blame any line for that. So
 * the only errors believed are those that the embedded compiler finds at a line. */
static void deliver(kiln_remote *r, const kiln_farm_batch *batch, kiln_work *work, const kiln_outcome *outcome) {
    if (!outcome->succeeded) {
        first_error error = {.reason = {"it gave no reason"}};
        kiln_log_replay(outcome->log, &(kiln_reporter){keep_first_error, &error});
        if (!error.has_line || !kiln_digest_equal(&batch->compiler, &(kiln_digest){{0}})) {
            kiln_scheduler_retry_locally(r->scheduler, work, error.reason.text);
            return;
        }
    }
    kiln_scheduler_finish(r->scheduler, work, outcome);
}

static void receive(kiln_remote *r, sent_batch *s) {
    kiln_buffer bytes = {0};
    kiln_outcome *outcomes = KILN_NEW(kiln_outcome, s->batch.count);
    const char *fault = read_outcomes(s, &bytes, outcomes);
    kiln_session_note_result(r->session, !fault);
    if (fault) {
        kiln_farm_reason reason;
        kiln_reason_set(&reason, "a result is %s", fault);
        give_back_batch(r, s, &reason);
    } else {
        for (size_t i = 0; i < s->batch.count; i++)
            deliver(r, &s->batch, s->batch.works[i], &outcomes[i]);
        free_sent_batch(s);
    }
    free(outcomes);
    kiln_buffer_free(&bytes);
}

/* Batches shrink as the work runs out, so that workers end together, but stay worth their overhead. */
static void send_what_is_ready(kiln_remote *r, uint32_t capacity) {
    uint64_t full_ns = kiln_session_controller(r->session)->batch_ms * KILN_MILLISECOND;
    for (size_t room = capacity - KILN_MIN(kiln_session_count(r->session), capacity); room; room--) {
        kiln_farm_need need = kiln_scheduler_farm_need(r->scheduler);
        uint64_t size_ns = KILN_MAX(KILN_MIN(need.left_cost_ns / (2 * (uint64_t)capacity), full_ns), full_ns / 10);
        uint64_t now = kiln_clock_ns();
        r->waiting_since = !need.has_spare_work ? 0 : r->waiting_since ? r->waiting_since : now;
        if (!need.has_spare_work ||
            (need.more_will_come && need.queued_cost_ns < size_ns && now - r->waiting_since < full_ns / 10))
            return;
        r->waiting_since = 0;
        sent_batch *s = KILN_NEW(sent_batch, 1);
        kiln_scheduler_take_for_farm(r->scheduler, size_ns, &s->batch);
        if (s->batch.count)
            send(r, s);
        else
            free_sent_batch(s);
    }
}

static void cancel_unwanted(kiln_remote *r) {
    for (size_t i = kiln_session_count(r->session); i--;) {
        sent_batch *s = kiln_session_user_at(r->session, i);
        size_t first_wanted = 0;
        while (first_wanted < s->batch.count && !kiln_scheduler_wants(r->scheduler, s->batch.works[first_wanted]))
            first_wanted++;
        if (first_wanted == s->batch.count) {
            kiln_session_cancel(r->session, s);
            give_back_batch(r, s, NULL);
        }
    }
    r->reviewed_ns = kiln_clock_ns();
}

static void give_up(kiln_remote *r) {
    note_trouble(r, &r->why_given_up);
    set_open(r, false);
    r->is_given_up = true;
    r->given_up_ns = kiln_clock_ns();
    kiln_session_stop(r->session);
    r->session = NULL;
}

static void exchange_batches(kiln_remote *r, bool is_needed) {
    kiln_farm_reason reason;
    uint32_t capacity = kiln_session_capacity(r->session, r->embedded.text, &reason);
    if (!capacity && is_needed)
        note_trouble(r, &reason);
    set_open(r, capacity != 0);
    send_what_is_ready(r, capacity);
    kiln_session_end end;
    if (kiln_session_next(r->session, kiln_session_count(r->session) < capacity ? SPARE_ROOM_POLL_MS : BUSY_POLL_MS,
                          &end)) {
        if (end.done)
            receive(r, end.user);
        else
            give_back_batch(r, end.user, &end.reason);
    }
    if (kiln_clock_ns() - r->reviewed_ns > REVIEW_NS)
        cancel_unwanted(r);
    if (kiln_session_is_down(r->session) && !kiln_session_count(r->session)) {
        kiln_session_capacity(r->session, NULL, &r->why_given_up);
        give_up(r);
    }
}

static void step(kiln_remote *r, bool is_needed) {
    if (r->is_given_up && is_needed) {
        note_trouble(r, &r->why_given_up);
        kiln_sleep_ms(BUSY_POLL_MS);
    } else if (!r->session && is_needed && !(r->session = kiln_session_start(&r->desc.session, &r->why_given_up))) {
        give_up(r);
    }
    if (r->session && (is_needed || kiln_session_count(r->session)))
        exchange_batches(r, is_needed);
}

static void run(void *argument) {
    kiln_remote *r = argument;
    for (bool stopped = false; !stopped;) {
        kiln_mutex_lock(r->mutex);
        uint64_t asked = r->flushes_asked;
        bool flushes = asked != r->flushes_done;
        bool may_retry = r->may_retry;
        r->may_retry = false;
        kiln_mutex_unlock(r->mutex);
        kiln_farm_call call =
            kiln_scheduler_await_farm_call(r->scheduler, !flushes && !(r->session && kiln_session_count(r->session)));
        stopped = call == KILN_FARM_STOP;
        if (!stopped)
            step(r, call == KILN_FARM_NEEDED);
        if ((flushes || may_retry) && r->is_given_up && kiln_clock_ns() - r->given_up_ns > REST_NS)
            r->is_given_up = false;
        /* The next build gives the farm its chance before local workers take what is meant for it. */
        if (flushes && !r->is_given_up)
            set_open(r, true);
        kiln_mutex_lock(r->mutex);
        r->flushes_done = asked;
        kiln_condition_wake_all(r->flushed);
        kiln_mutex_unlock(r->mutex);
    }
    if (r->session)
        cancel_unwanted(r);
    kiln_session_stop(r->session);
}

kiln_remote *kiln_remote_start(kiln_scheduler *scheduler, kiln_toolbox *toolbox, const kiln_remote_desc *desc) {
    kiln_remote *r = KILN_NEW(kiln_remote, 1);
    *r = (kiln_remote){scheduler, toolbox, *desc, .is_open = true};
    r->desc.session.spec = kiln_arena_text(&r->arena, desc->session.spec);
    r->embedded = kiln_tool_name_of(&kiln_toolbox_worker(toolbox)->identity, &(kiln_digest){{0}});
    r->mutex = kiln_mutex_create();
    r->flushed = kiln_condition_create();
    kiln_scheduler_use_farm(scheduler, desc->takes_all);
    r->thread = kiln_thread_start(run, r);
    if (r->thread)
        return r;
    kiln_remote_join(r);
    return NULL;
}

static void note_false_error(kiln_remote *r) {
    kiln_blob *error = kiln_scheduler_take_false_error(r->scheduler);
    if (!error)
        return;
    kiln_farm_reason reason;
    kiln_reason_set(&reason, "a job failed only there: %s", error->data);
    note_trouble(r, &reason);
    kiln_blob_release(error);
}

static void warn(const kiln_reporter *reporter, const kiln_farm_reason *trouble) {
    if (*trouble->text)
        kiln_report(reporter, KILN_SEVERITY_WARNING, "farm.fallback", KILN_NOWHERE, KILN_FALLBACK_WARNING "%s",
                    trouble->text);
}

void kiln_remote_advise(kiln_remote *r, const kiln_reporter *reporter) {
    note_false_error(r);
    kiln_farm_reason trouble = {""};
    kiln_mutex_lock(r->mutex);
    r->may_retry = true;
    if (*r->trouble.text && !r->has_advised && reporter && reporter->report) {
        r->has_advised = true;
        trouble = r->trouble;
    }
    kiln_mutex_unlock(r->mutex);
    warn(reporter, &trouble);
}

void kiln_remote_flush(kiln_remote *r, const kiln_reporter *reporter) {
    note_false_error(r);
    kiln_mutex_lock(r->mutex);
    uint64_t asked = ++r->flushes_asked;
    kiln_scheduler_wake_farm(r->scheduler);
    while (r->flushes_done < asked)
        kiln_condition_wait(r->flushed, r->mutex);
    kiln_farm_reason trouble = r->trouble;
    *r->trouble.text = '\0';
    r->has_advised = false;
    kiln_mutex_unlock(r->mutex);
    warn(reporter, &trouble);
}

void kiln_remote_join(kiln_remote *r) {
    if (!r)
        return;
    kiln_thread_join(r->thread);
    kiln_condition_destroy(r->flushed);
    kiln_mutex_destroy(r->mutex);
    free(r->libraries.items);
    kiln_arena_free(&r->arena);
    free(r);
}
