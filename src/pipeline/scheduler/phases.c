/* What each task leads to, and what waiters do with what they waited for. */
#include "pipeline/scheduler/work.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/source/lines.h"
#include "pipeline/spirv/reflection.h"

static void on_awaited_done(kiln_scheduler *scheduler, kiln_work *work);

kiln_work *kiln_work_obtain(kiln_scheduler *scheduler, const kiln_digest *key, const kiln_task *task,
                            const kiln_work_facts *facts, int32_t priority) {
    kiln_work *work = key ? kiln_work_find(scheduler, key) : NULL;
    if (work) {
        kiln_work_raise(scheduler, work, priority);
        return work;
    }
    work = kiln_work_create(scheduler, key, task, priority);
    work->facts = *facts;
    if (key) {
        work->state = KILN_WORK_READING_CACHE;
        KILN_PUSH(scheduler->reads, work);
    } else {
        kiln_queue_add(scheduler, work);
    }
    return work;
}

static void follow(kiln_scheduler *scheduler, kiln_work *work, kiln_work *awaited) {
    kiln_work_await(scheduler, work, awaited);
    if (work->awaited->state == KILN_WORK_DONE)
        on_awaited_done(scheduler, work);
}

static void run_again_as(kiln_scheduler *scheduler, kiln_work *work, kiln_phase phase) {
    kiln_work_stop_awaiting(scheduler, work);
    work->state = KILN_WORK_NEW;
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
    task.phase = work->facts.compile_phase;
    kiln_work *shared = kiln_work_obtain(scheduler, &digest, &task, &work->facts, work->priority);
    shared->counts_lines_of_code = work->facts.has_external_compiler;
    follow(scheduler, work, shared);
}

static void follow_positions(kiln_scheduler *scheduler, kiln_work *work) {
    follow_tokens(scheduler, work, "tokens with positions", &work->facts.positions);
}

static void after_preprocess(kiln_scheduler *scheduler, kiln_work *work, const kiln_outcome *outcome) {
    work->facts.token_bytes = outcome->token_bytes;
    work->facts.positions = outcome->exact;
    if (!outcome->succeeded)
        run_again_as(scheduler, work, work->facts.compile_phase);
    else if (work->facts.has_debug)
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
    follow(scheduler, work, kiln_work_obtain(scheduler, &digest, &task, &work->facts, work->priority));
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
    replace(&work->product.reflection, kiln_blob_take(&survivors));
}

static void save_and_complete(kiln_scheduler *scheduler, kiln_work *work, bool code_is_new) {
    if (work->product.code && work->shared)
        kiln_cached_save(scheduler, work, code_is_new);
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
    } else if (has_positions(awaited->product.log, work) &&
               !kiln_digest_equal(&awaited->facts.positions, &work->facts.positions)) {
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
    replace(&work->product.log, kiln_blob_take(&log));
}

void kiln_work_complete(kiln_scheduler *scheduler, kiln_work *work) {
    KILN_ASSERT(kiln_scheduler_is_locked(scheduler) && work->state != KILN_WORK_DONE);
    if (work->crash) {
        /* It may have been bad luck, so whoever asks next gets a new try. */
        work->shared = false;
        if (work->task.bundle)
            log_crash(work);
    }
    work->state = KILN_WORK_DONE;
    kiln_work_drop_task(work);
    for (const kiln_job *job = work->jobs; job; job = job->next)
        if (job->done)
            job->done(job->context);
    if (work->jobs && scheduler->job_waiters)
        kiln_condition_wake_all(scheduler->job_done);
    /* A waiter that turns elsewhere drops its reference, which may be the last. */
    work->references++;
    while (work->waiters) {
        kiln_work *waiter = work->waiters;
        kiln_work_unlink(waiter);
        on_awaited_done(scheduler, waiter);
    }
    KILN_DECREMENT(work->references);
}
