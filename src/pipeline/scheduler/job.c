/* A caller's hold on a piece of work. */
#include "pipeline/scheduler/work.h"

#include "core/log.h"
#include "pipeline/compiler/options.h"
#include "runtime/library/shader.h"

static kiln_digest job_key(const kiln_scheduler *scheduler, const kiln_job_spec *spec) {
    kiln_key key = kiln_key_begin("job");
    kiln_key_add_digest(&key, "compiler", &scheduler->identity);
    kiln_key_add_digest(&key, "options", &spec->options->digest);
    kiln_key_add_digest(&key, "sources", &spec->bundle->listing->digest);
    kiln_key_add(&key, "defines", kiln_blob_span(spec->defines));
    return kiln_key_end(&key);
}

static kiln_work_facts facts_of(const kiln_scheduler *scheduler, kiln_span encoded) {
    kiln_cursor cursor = kiln_cursor_over(encoded);
    kiln_options options = kiln_take_options(&cursor);
    kiln_work_facts facts = {
        .compile_phase = kiln_options_can_split(&options) ? KILN_PHASE_FRONT_END : KILN_PHASE_WHOLE,
        .optimizes = options.optimization != KILN_OPTIMIZE_NONE,
        .has_debug = options.debug,
        .suits_farm = scheduler->farm.share != KILN_FARM_TAKES_NONE && kiln_options_may_travel(encoded),
        .has_external_compiler = options.compiler != KILN_COMPILER_SHADERC};
    if (facts.has_external_compiler)
        facts.compiler = options.compiler_identity;
    return facts;
}

static void join_work(kiln_job *job, kiln_work *work) {
    job->work = work;
    job->link = &work->jobs;
    job->next = work->jobs;
    if (job->next)
        job->next->link = &job->next;
    work->jobs = job;
    work->references++;
    work->is_job = true;
}

static void leave_work(kiln_job *job) {
    *job->link = job->next;
    if (job->next)
        job->next->link = job->link;
    kiln_work_release(job->scheduler, job->work);
    job->work = NULL;
}

kiln_job *kiln_scheduler_submit(kiln_scheduler *scheduler, const kiln_job_spec *spec, int32_t priority) {
    kiln_work_facts facts = facts_of(scheduler, kiln_blob_span(spec->options));
    bool is_plain = spec->route == KILN_ROUTE_PLAIN;
    kiln_task task = {KILN_PHASE_PREPROCESS, spec->options, spec->bundle, spec->defines, NULL};
    if (spec->route != KILN_ROUTE_ALL_SAVINGS)
        task.phase = is_plain ? KILN_PHASE_WHOLE : facts.compile_phase;
    kiln_digest key = job_key(scheduler, spec);
    kiln_job *job = KILN_NEW(kiln_job, 1);
    *job = (kiln_job){.scheduler = scheduler, .options = kiln_blob_retain(spec->options)};
    kiln_scheduler_lock(scheduler);
    join_work(job, kiln_work_obtain(scheduler, is_plain ? NULL : &key, &task, &facts, priority));
    kiln_scheduler_use_cache_and_unlock(scheduler);
    return job;
}

bool kiln_scheduler_is_cached(kiln_scheduler *scheduler, const kiln_job_spec *spec) {
    kiln_digest key = job_key(scheduler, spec);
    kiln_cached cached = {0};
    bool found = kiln_cached_read(scheduler, &key, &cached) && kiln_cached_read_code(scheduler, &cached);
    kiln_product_release(&cached.product);
    return found;
}

static bool is_done(const kiln_job *job) {
    return !job || !job->work || job->work->state == KILN_WORK_DONE;
}

void kiln_job_notify(kiln_job *job, void (*done)(void *context), void *context) {
    kiln_scheduler_lock(job->scheduler);
    if (is_done(job)) {
        done(context);
    } else {
        job->done = done;
        job->context = context;
    }
    kiln_scheduler_unlock(job->scheduler);
}

static void let_go(kiln_job *job, bool even_if_done) {
    kiln_scheduler *scheduler = job->scheduler;
    kiln_scheduler_lock(scheduler);
    if (job->work && (even_if_done || !is_done(job))) {
        leave_work(job);
        if (scheduler->job_waiters)
            kiln_condition_wake_all(scheduler->job_done);
    }
    kiln_scheduler_unlock(scheduler);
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
    kiln_scheduler_lock(job->scheduler);
    kiln_work_raise(job->scheduler, job->work, priority);
    kiln_scheduler_unlock(job->scheduler);
}

bool kiln_job_is_done(const kiln_job *job) {
    if (!job)
        return true;
    kiln_scheduler_lock(job->scheduler);
    bool done = is_done(job);
    kiln_scheduler_unlock(job->scheduler);
    return done;
}

const kiln_product *kiln_job_product(const kiln_job *job) {
    kiln_scheduler_lock(job->scheduler);
    const kiln_product *product = job->work && is_done(job) ? &job->work->product : NULL;
    kiln_scheduler_unlock(job->scheduler);
    return product;
}

kiln_result kiln_job_wait_all(kiln_job *const *jobs, size_t count, uint32_t timeout_ms) {
    uint64_t deadline =
        timeout_ms == KILN_JOB_FOREVER ? KILN_NO_DEADLINE : kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    bool done = true;
    for (size_t i = 0; i < count && done; i++) {
        if (!jobs[i])
            continue;
        kiln_scheduler *scheduler = jobs[i]->scheduler;
        kiln_scheduler_lock(scheduler);
        scheduler->job_waiters++;
        while (!is_done(jobs[i]) && kiln_scheduler_wait(scheduler, scheduler->job_done, deadline)) {
        }
        done = is_done(jobs[i]);
        KILN_DECREMENT(scheduler->job_waiters);
        kiln_scheduler_unlock(scheduler);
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

static bool has_run(const kiln_work *work, kiln_phase phase) {
    return work->phases_run & 1U << phase;
}

void kiln_job_count_work(kiln_job *job, kiln_build_stats *stats) {
    kiln_scheduler_lock(job->scheduler);
    for (kiln_work *work = job->work; work && !work->counted; work = work->awaited) {
        work->counted = true;
        stats->cached += work->is_job && work->from_cache;
        stats->preprocessed += has_run(work, KILN_PHASE_PREPROCESS);
        stats->compiled += has_run(work, KILN_PHASE_FRONT_END) || has_run(work, KILN_PHASE_WHOLE);
        stats->remote += work->compiled_remotely;
        stats->shared_hits += work->shared_answer == KILN_SHARED_HIT;
        stats->shared_misses += work->shared_answer >= KILN_SHARED_MISS;
        stats->shared_errors += work->shared_answer == KILN_SHARED_FAULT;
        stats->optimized += has_run(work, KILN_PHASE_OPTIMIZE);
        const kiln_work *module = work->phases_run == 1U << KILN_PHASE_FRONT_END ? work->awaited : NULL;
        stats->optimizer_skipped += module && (module->counted || module->from_cache);
    }
    kiln_scheduler_unlock(job->scheduler);
}
