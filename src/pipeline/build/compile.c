#include "pipeline/build/run.h"

#include "system/thread.h"

/* After a failure, the rest of that shader goes on this long, to show which axis values cause it. */
#define GRACE_NS (5 * KILN_SECOND)
#define NO_JOB UINT32_MAX
enum {
    WAIT_MS = 100
};

typedef struct pending {
    kiln_job **jobs;
    uint32_t *numbers;
    size_t count;
    uint32_t first_failure;
} pending;

static void drop_finished(pending *p) {
    size_t kept = 0;
    for (size_t i = 0; i < p->count; i++) {
        if (kiln_job_is_done(p->jobs[i])) {
            const kiln_product *product = kiln_job_product(p->jobs[i]);
            if (product && !product->code && p->first_failure == NO_JOB)
                p->first_failure = p->numbers[i];
        } else {
            p->jobs[kept] = p->jobs[i];
            p->numbers[kept++] = p->numbers[i];
        }
    }
    p->count = kept;
}

static const kiln_planned_shader *shader_with(const kiln_plan *plan, uint32_t job) {
    for (size_t i = 0; i < plan->shaders.count; i++)
        for (size_t j = 0; j < plan->shaders.items[i]->jobs.count; j++)
            if (plan->shaders.items[i]->jobs.items[j] == job)
                return plan->shaders.items[i];
    return NULL;
}

/* A null `spared` cancels all. */
static void cancel_others(kiln_run *run, const pending *p, const kiln_planned_shader *spared) {
    bool *is_spared = KILN_NEW(bool, run->plan.jobs.count);
    for (size_t i = 0; spared && i < spared->jobs.count; i++)
        is_spared[spared->jobs.items[i]] = true;
    for (size_t i = 0; i < p->count; i++) {
        if (is_spared[p->numbers[i]])
            continue;
        kiln_job_count_work(p->jobs[i], &run->stats);
        kiln_job_cancel(p->jobs[i]);
    }
    free(is_spared);
}

static kiln_result run_jobs(kiln_run *run) {
    kiln_scheduler *scheduler = run->builder->scheduler;
    size_t total = run->plan.jobs.count;
    kiln_progress_meter meter = kiln_progress_begin(false, total);
    uint64_t spent_before = kiln_scheduler_workload(scheduler).spent, give_up_ns = 0;
    pending p = {KILN_NEW(kiln_job *, total), KILN_NEW(uint32_t, total), total, NO_JOB};
    run->jobs = run->jobs ? run->jobs : KILN_NEW(kiln_job *, total);
    for (uint32_t i = 0; i < total; i++) {
        kiln_job_spec spec = kiln_planned_job_spec(&run->plan.jobs.items[i]);
        p.jobs[i] = kiln_scheduler_submit(scheduler, &spec, run->desc.priority);
        kiln_job_release(run->jobs[i]);
        run->jobs[i] = p.jobs[i];
        p.numbers[i] = i;
    }

    bool cancelled = false;
    for (;;) {
        drop_finished(&p);
        kiln_workload workload = kiln_scheduler_workload(scheduler);
        double spent = (double)(workload.spent - spent_before), fraction = spent / (spent + (double)workload.left + 1);
        cancelled = cancelled || !kiln_progress_update(&meter, run, total - p.count, fraction);
        if (!p.count)
            break;
        if (cancelled || (give_up_ns && kiln_clock_ns() > give_up_ns)) {
            cancel_others(run, &p, NULL);
        } else if (p.first_failure != NO_JOB && !run->desc.keep_going && !give_up_ns) {
            cancel_others(run, &p, shader_with(&run->plan, p.first_failure));
            give_up_ns = kiln_clock_ns() + GRACE_NS;
        }
        kiln_job_wait_all(p.jobs, p.count, WAIT_MS);
    }
    for (size_t i = 0; i < total; i++)
        kiln_job_count_work(run->jobs[i], &run->stats);
    free(p.jobs);
    free(p.numbers);
    if (cancelled)
        return KILN_ERROR_CANCELLED;
    return p.first_failure == NO_JOB ? KILN_OK : KILN_ERROR_COMPILE;
}

kiln_result kiln_run_compile(kiln_run *run) {
    bool moved = false;
    kiln_result result = run_jobs(run);
    if (!result)
        result = kiln_run_match_pairs(run, &moved);
    if (!result && moved)
        result = run_jobs(run);
    return !result && moved ? kiln_run_match_pairs(run, NULL) : result;
}
