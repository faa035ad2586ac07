/* What each task leads to, and what waiters do with what they waited for. */
#include "pipeline/scheduler/work.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/compiler/options.h"
#include "pipeline/source/lines.h"
#include "pipeline/spirv/reflection.h"

static void on_awaited_done(kiln_scheduler *scheduler, kiln_work *work);

kiln_phase kiln_compile_phase(const kiln_blob *encoded) {
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(encoded));
    kiln_options options = kiln_take_options(&cursor);
    return kiln_options_can_split(&options) ? KILN_PHASE_FRONT_END : KILN_PHASE_WHOLE;
}

kiln_work *kiln_work_obtain(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task, int32_t priority,
                            const kiln_work *parent) {
    kiln_work *work = key ? kiln_work_find(scheduler, key) : NULL;
    if (work) {
        kiln_work_raise(scheduler, work, priority);
        return work;
    }
    work = kiln_work_create(scheduler, key, task, priority);
    if (key && kiln_product_load(scheduler, work)) {
        work->state = KILN_WORK_DONE;
        kiln_work_drop_task(work);
        return work;
    }
    if (parent) {
        work->positions = parent->positions;
        work->token_bytes = parent->token_bytes;
    }
    if (!key || !kiln_product_fetch(scheduler, work))
        kiln_queue_add(scheduler, work);
    return work;
}

static void follow(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited) {
    kiln_work_await(scheduler, work, awaited);
    if (work->awaited->state == KILN_WORK_DONE)
        on_awaited_done(scheduler, work);
}

static void run_again_as(kiln_scheduler *scheduler, kiln_work *work, kiln_phase phase) {
    kiln_work_stop_awaiting(scheduler, work);
    work->task.phase = phase;
    kiln_queue_add(scheduler, work);
}

static void follow_tokens(kiln_scheduler *scheduler, kiln_work *work, const char *kind, const kiln_digest *tokens) {
    kiln_key key = kiln_key_begin(kind);
    kiln_key_add_digest(&key, "compiler", &scheduler->identity);
    kiln_key_add_digest(&key, "options", &work->task.options->digest);
    kiln_key_add_digest(&key, "tokens", tokens);
    kiln_digest digest = kiln_key_end(&key);
    kiln_task task = work->task;
    task.phase = kiln_compile_phase(task.options);
    kiln_work *shared = kiln_work_obtain(scheduler, &digest, &task, work->priority, work);
    kiln_digest identity;
    shared->counts_lines_of_code = kiln_options_compiler(kiln_blob_span(task.options), &identity);
    follow(scheduler, work, shared);
}

static void follow_positions(kiln_scheduler *scheduler, kiln_work *work) {
    follow_tokens(scheduler, work, "tokens with positions", &work->positions);
}

static void after_preprocess(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome) {
    work->token_bytes = outcome->token_bytes;
    work->positions = outcome->exact;
    kiln_cursor options = kiln_cursor_over(kiln_blob_span(work->task.options));
    if (!outcome->succeeded)
        run_again_as(scheduler, work, kiln_compile_phase(work->task.options));
    else if (kiln_take_options(&options).debug)
        follow_positions(scheduler, work);
    else
        follow_tokens(scheduler, work, "tokens", &outcome->tokens);
}

static void follow_module(kiln_scheduler *scheduler, kiln_work *work, kiln_blob *module) {
    kiln_key key = kiln_key_begin("module");
    kiln_key_add_digest(&key, "compiler", &scheduler->identity);
    kiln_key_add_digest(&key, "options", &work->task.options->digest);
    kiln_key_add_digest(&key, "module", &module->digest);
    kiln_digest digest = kiln_key_end(&key);
    kiln_task task = {.phase = KILN_PHASE_OPTIMIZE, .options = work->task.options, .module = module};
    follow(scheduler, work, kiln_work_obtain(scheduler, &digest, &task, work->priority, work));
}

static void replace(kiln_blob **blob, kiln_blob *with) {
    kiln_blob_release(*blob);
    *blob = with;
}

static void set_optimized_code(kiln_work *work, kiln_blob *code) {
    work->product.code = kiln_blob_retain(code);
    if (!work->product.reflection)
        return;
    kiln_buffer survivors = {0};
    kiln_reflection_keep_used(kiln_blob_span(work->product.reflection), kiln_blob_span(code), &survivors);
    replace(&work->product.reflection, kiln_blob_create(kiln_buffer_span(&survivors)));
    kiln_buffer_free(&survivors);
}

static void save_and_complete(kiln_scheduler *scheduler, kiln_work *work, bool code_is_new) {
    if (work->product.code && work->shared)
        kiln_product_save(scheduler, work, code_is_new);
    kiln_work_complete(scheduler, work);
}

void kiln_work_advance(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome, kiln_blob *code) {
    if (work->task.phase == KILN_PHASE_PREPROCESS) {
        after_preprocess(scheduler, work, outcome);
        return;
    }
    work->product.compile_ns = outcome->compile_ns;
    replace(&work->product.debug, kiln_blob_or_null(outcome->debug));
    replace(&work->product.log, kiln_blob_or_null(outcome->log));
    if (work->counts_lines_of_code)
        replace(&work->product.log, kiln_log_renumber(work->product.log, work->task.bundle, KILN_BY_LINES_OF_CODE));
    replace(&work->product.reflection, kiln_blob_or_null(outcome->reflection));
    if (code && work->task.phase == KILN_PHASE_FRONT_END) {
        follow_module(scheduler, work, code);
        return;
    }
    work->product.code = kiln_blob_retain(code);
    save_and_complete(scheduler, work, true);
}

/* Whether the log says more of where things are than the name of this job's source. */
static bool has_positions(const kiln_blob *log, const kiln_work *job) {
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(log));
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);)
        if (diagnostic.line || diagnostic.severity == KILN_SEVERITY_ERROR || strchr(diagnostic.message, ':') ||
            !diagnostic.file || !kiln_text_equal(diagnostic.file, job->task.bundle->source_name))
            return true;
    return false;
}

static void on_awaited_done(kiln_scheduler *scheduler, kiln_work *work) {
    const kiln_work *awaited = work->awaited;
    if (awaited->crash) {
        work->crash = kiln_blob_retain(awaited->crash);
    } else if (work->task.phase == KILN_PHASE_FRONT_END) {
        if (!awaited->product.code) {
            /* The module is invalid. The whole compile says why in the source's own names. */
            run_again_as(scheduler, work, KILN_PHASE_WHOLE);
            return;
        }
        set_optimized_code(work, awaited->product.code);
        work->product.compile_ns += awaited->product.compile_ns;
    } else if (has_positions(awaited->product.log, work) && !kiln_digest_equal(&awaited->positions, &work->positions)) {
        /* The same tokens, but the diagnostics' lines are another job's. */
        follow_positions(scheduler, work);
        return;
    } else {
        work->product =
            (kiln_product){kiln_blob_retain(awaited->product.code), kiln_blob_retain(awaited->product.reflection),
                           kiln_blob_retain(awaited->product.log), kiln_blob_retain(awaited->product.debug),
                           awaited->product.compile_ns};
        if (awaited->counts_lines_of_code)
            replace(&work->product.log, kiln_log_renumber(work->product.log, work->task.bundle, KILN_BY_LINES_OF_FILE));
    }
    save_and_complete(scheduler, work, false);
}

static void log_crash(kiln_work *work) {
    kiln_buffer log = {0};
    kiln_log_add(&log, &(kiln_diagnostic){.id = "compiler.crash",
                                          .file = work->task.bundle->source_name,
                                          .message = work->crash->data});
    replace(&work->product.log, kiln_blob_create(kiln_buffer_span(&log)));
    kiln_buffer_free(&log);
}

void kiln_work_complete(kiln_scheduler *scheduler, kiln_work *work) {
    if (work->crash) {
        /* It may have been bad luck, so whoever asks next gets a new try. */
        kiln_work_unshare(scheduler, work);
        if (work->task.bundle)
            log_crash(work);
    }
    work->state = KILN_WORK_DONE;
    kiln_work_drop_task(work);
    kiln_work_notify(work);
    if (work->is_job && scheduler->job_waiters)
        kiln_condition_wake_all(scheduler->job_done);
    /* A waiter that turns elsewhere drops its reference, which may be the last. */
    work->references++;
    while (work->first_waiter) {
        kiln_work *waiter = work->first_waiter;
        work->first_waiter = waiter->next_waiter;
        if (waiter->next_waiter)
            waiter->next_waiter->previous_waiter = NULL;
        waiter->next_waiter = NULL;
        on_awaited_done(scheduler, waiter);
    }
    work->references--;
}
