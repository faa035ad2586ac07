/* A caller's hold on a piece of work. */
#include "pipeline/scheduler/work.h"

#include "core/log.h"
#include "pipeline/compiler/options.h"
#include "runtime/library/shader.h"

struct kiln_job {
    kiln_scheduler *scheduler;
    kiln_work *work; /* Null once cancelled. */
    kiln_blob *options;
    void (*done)(void *context);
    void *context;
    kiln_job *next_to_notify, **link; /* `link` is what points to it in its work's list, or null. */
};

static kiln_digest job_key(const kiln_scheduler *scheduler, const kiln_job_spec *spec) {
    kiln_key key = kiln_key_begin("job");
    kiln_key_add_digest(&key, "compiler", &scheduler->identity);
    kiln_key_add_digest(&key, "options", &spec->options->digest);
    kiln_key_add_digest(&key, "sources", &spec->bundle->listing->digest);
    kiln_key_add(&key, "defines", kiln_blob_span(spec->defines));
    return kiln_key_end(&key);
}

kiln_job *kiln_scheduler_submit(kiln_scheduler *scheduler, const kiln_job_spec *spec, int32_t priority) {
    kiln_task task = {KILN_PHASE_PREPROCESS, spec->options, spec->bundle, spec->defines, NULL};
    if (spec->route != KILN_ROUTE_ALL_SAVINGS)
        task.phase = spec->route == KILN_ROUTE_PLAIN ? KILN_PHASE_WHOLE : kiln_compile_phase(spec->options);
    kiln_digest key = job_key(scheduler, spec);
    kiln_job *job = KILN_NEW(kiln_job, 1);
    *job = (kiln_job){.scheduler = scheduler, .options = kiln_blob_retain(spec->options)};
    kiln_mutex_lock(scheduler->mutex);
    job->work = kiln_work_obtain(scheduler, spec->route == KILN_ROUTE_PLAIN ? NULL : &key, &task, priority, NULL);
    job->work->references++;
    job->work->is_job = true;
    kiln_mutex_unlock(scheduler->mutex);
    return job;
}

bool kiln_scheduler_is_cached(kiln_scheduler *scheduler, const kiln_job_spec *spec) {
    kiln_mutex_lock(scheduler->mutex);
    kiln_work *probe = kiln_work_create(scheduler, NULL, &(kiln_task){0}, 0);
    probe->key = job_key(scheduler, spec);
    bool cached = kiln_product_load(scheduler, probe);
    kiln_work_free_if_unwanted(scheduler, probe);
    kiln_mutex_unlock(scheduler->mutex);
    return cached;
}

static bool is_done(const kiln_job *job) {
    return !job || !job->work || job->work->state == KILN_WORK_DONE;
}

static void leave_list(kiln_job *job) {
    if (!job->link)
        return;
    *job->link = job->next_to_notify;
    if (job->next_to_notify)
        job->next_to_notify->link = job->link;
    job->link = NULL;
}

void kiln_work_notify(kiln_work *work) {
    for (kiln_job *job; (job = work->to_notify);) {
        leave_list(job);
        job->done(job->context);
    }
}

void kiln_job_notify(kiln_job *job, void (*done)(void *context), void *context) {
    kiln_mutex_lock(job->scheduler->mutex);
    if (is_done(job)) {
        done(context);
    } else {
        job->done = done;
        job->context = context;
        job->link = &job->work->to_notify;
        job->next_to_notify = *job->link;
        if (job->next_to_notify)
            job->next_to_notify->link = &job->next_to_notify;
        *job->link = job;
    }
    kiln_mutex_unlock(job->scheduler->mutex);
}

static void let_go(kiln_job *job, bool even_if_done) {
    kiln_scheduler *scheduler = job->scheduler;
    kiln_mutex_lock(scheduler->mutex);
    if (job->work && (even_if_done || !is_done(job))) {
        leave_list(job);
        kiln_work_release(scheduler, job->work);
        job->work = NULL;
        if (scheduler->job_waiters)
            kiln_condition_wake_all(scheduler->job_done);
    }
    kiln_mutex_unlock(scheduler->mutex);
}

void kiln_job_cancel(kiln_job *job) {
    if (job)
        let_go(job, false);
}

void kiln_job_release(kiln_job *job) {
    if (!job)
        return;
    let_go(job, true);
    kiln_blob_release(job->options);
    free(job);
}

void kiln_job_raise(kiln_job *job, int32_t priority) {
    if (!job)
        return;
    kiln_mutex_lock(job->scheduler->mutex);
    kiln_work_raise(job->scheduler, job->work, priority);
    kiln_mutex_unlock(job->scheduler->mutex);
}

bool kiln_job_is_done(const kiln_job *job) {
    if (!job)
        return true;
    kiln_mutex_lock(job->scheduler->mutex);
    bool done = is_done(job);
    kiln_mutex_unlock(job->scheduler->mutex);
    return done;
}

const kiln_product *kiln_job_product(const kiln_job *job) {
    kiln_mutex_lock(job->scheduler->mutex);
    const kiln_product *product = job->work && is_done(job) ? &job->work->product : NULL;
    kiln_mutex_unlock(job->scheduler->mutex);
    return product;
}

kiln_result kiln_job_wait_all(kiln_job *const *jobs, size_t count, uint32_t timeout_ms) {
    uint64_t deadline = timeout_ms == KILN_JOB_FOREVER ? UINT64_MAX : kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    bool done = true;
    for (size_t i = 0; i < count && done; i++) {
        if (!jobs[i])
            continue;
        kiln_scheduler *scheduler = jobs[i]->scheduler;
        kiln_mutex_lock(scheduler->mutex);
        scheduler->job_waiters++;
        while (!(done = is_done(jobs[i])) &&
               kiln_condition_wait_until(scheduler->job_done, scheduler->mutex, deadline)) {
        }
        scheduler->job_waiters--;
        kiln_mutex_unlock(scheduler->mutex);
    }
    return done ? KILN_OK : KILN_ERROR_TIMEOUT;
}

kiln_result kiln_job_finish(kiln_job *job, const kiln_reporter *reporter, const kiln_shader **out) {
    if (!job || !out)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "job.argument", KILN_NOWHERE,
                         "finishing needs a job and somewhere to put the shader");
    *out = NULL;
    kiln_job_wait_all(&job, 1, KILN_JOB_FOREVER);
    const kiln_product *product = kiln_job_product(job);
    if (!product)
        return KILN_FAIL(reporter, KILN_ERROR_CANCELLED, "job.cancelled", KILN_NOWHERE, "the job was cancelled");
    const kiln_adviser *adviser = &job->scheduler->adviser;
    if (adviser->advise)
        adviser->advise(adviser->user, reporter);
    kiln_log_replay(kiln_blob_span(product->log), reporter);
    if (!product->code)
        return KILN_ERROR_COMPILE;
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(job->options));
    kiln_options options = kiln_take_options(&cursor);
    kiln_shader model = {.code = product->code->data,
                         .code_size = product->code->size,
                         .entry = kiln_options_output_entry(&options),
                         .format = options.format,
                         .stage = options.stage,
                         .environment = options.environment};
    kiln_result result = kiln_shader_create(&(kiln_allocator){0}, &model, kiln_blob_span(product->reflection), out);
    return result ? KILN_FAIL(reporter, result, "job.result", KILN_NOWHERE, "%s", kiln_result_name(result)) : KILN_OK;
}

void kiln_job_count_work(kiln_job *job, kiln_build_stats *stats) {
    kiln_mutex_lock(job->scheduler->mutex);
    for (kiln_work *work = job->work; work && !work->counted; work = work->awaited) {
        work->counted = true;
        stats->cached += work->is_job && work->from_cache;
        stats->preprocessed += work->phases_run >> KILN_PHASE_PREPROCESS & 1;
        stats->compiled += (work->phases_run & (1U << KILN_PHASE_FRONT_END | 1U << KILN_PHASE_WHOLE)) != 0;
        stats->remote += work->compiled_remotely;
        stats->shared_hits += work->shared_answer == KILN_SHARED_HIT;
        stats->shared_misses += work->shared_answer >= KILN_SHARED_MISS;
        stats->shared_errors += work->shared_answer == KILN_SHARED_FAULT;
        stats->optimized += work->phases_run >> KILN_PHASE_OPTIMIZE & 1;
        const kiln_work *module = work->phases_run == 1U << KILN_PHASE_FRONT_END ? work->awaited : NULL;
        stats->optimizer_skipped += module && (module->counted || module->from_cache);
    }
    kiln_mutex_unlock(job->scheduler->mutex);
}
