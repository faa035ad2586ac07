#include "pipeline/build/compile.h"

#include "pipeline/build/builder.h"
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
static void cancel_others(const kiln_plan *plan, const pending *p, const kiln_planned_shader *spared,
                          kiln_build_stats *stats) {
    bool *is_spared = KILN_NEW(bool, plan->jobs.count);
    for (size_t i = 0; spared && i < spared->jobs.count; i++)
        is_spared[spared->jobs.items[i]] = true;
    for (size_t i = 0; i < p->count; i++) {
        if (is_spared[p->numbers[i]])
            continue;
        kiln_job_count_work(p->jobs[i], stats);
        kiln_job_cancel(p->jobs[i]);
    }
    free(is_spared);
}

/* Replaces `jobs`. Each is held until the new one is submitted, so that equal work is not done again. */
static kiln_result run_jobs(const kiln_compile_desc *desc, const kiln_plan *plan, kiln_job **jobs,
                            kiln_build_stats *stats) {
    kiln_scheduler *scheduler = desc->builder->scheduler;
    size_t total = plan->jobs.count;
    kiln_progress_meter meter = kiln_progress_begin(desc->progress, desc->user, false, total);
    uint64_t spent_before = kiln_scheduler_workload(scheduler).spent, give_up_ns = 0;
    pending p = {KILN_NEW(kiln_job *, total), KILN_NEW(uint32_t, total), total, NO_JOB};
    for (uint32_t i = 0; i < total; i++) {
        kiln_job_spec spec = kiln_planned_job_spec(&plan->jobs.items[i]);
        p.jobs[i] = kiln_scheduler_submit(scheduler, &spec, desc->priority);
        kiln_job_release(jobs[i]);
        jobs[i] = p.jobs[i];
        p.numbers[i] = i;
    }

    bool cancelled = false;
    for (;;) {
        drop_finished(&p);
        kiln_workload workload = kiln_scheduler_workload(scheduler);
        double spent = (double)(workload.spent - spent_before);
        double fraction = spent / (spent + (double)workload.left + 1);
        cancelled = cancelled || !kiln_progress_update(&meter, total - p.count, fraction);
        if (!p.count)
            break;
        if (cancelled || (give_up_ns && kiln_clock_ns() > give_up_ns)) {
            cancel_others(plan, &p, NULL, stats);
        } else if (p.first_failure != NO_JOB && !desc->keep_going && !give_up_ns) {
            cancel_others(plan, &p, shader_with(plan, p.first_failure), stats);
            give_up_ns = kiln_clock_ns() + GRACE_NS;
        }
        kiln_job_wait_all(p.jobs, p.count, WAIT_MS);
    }
    for (size_t i = 0; i < total; i++)
        kiln_job_count_work(jobs[i], stats);
    free(p.jobs);
    free(p.numbers);
    if (cancelled)
        return KILN_ERROR_CANCELLED;
    return p.first_failure == NO_JOB ? KILN_OK : KILN_ERROR_COMPILE;
}

kiln_result kiln_compile_plan(const kiln_compile_desc *desc, kiln_plan *plan, kiln_job ***jobs,
                              kiln_build_stats *stats) {
    *jobs = KILN_NEW(kiln_job *, plan->jobs.count);
    bool moved = false;
    KILN_TRY(run_jobs(desc, plan, *jobs, stats));
    KILN_TRY(kiln_match_pairs(plan, *jobs, &moved));
    if (!moved)
        return KILN_OK;
    KILN_TRY(run_jobs(desc, plan, *jobs, stats));
    return kiln_match_pairs(plan, *jobs, NULL);
}

void kiln_release_jobs(const kiln_plan *plan, kiln_job **jobs) {
    for (size_t i = 0; jobs && i < plan->jobs.count; i++)
        kiln_job_release(jobs[i]);
    free(jobs);
}
