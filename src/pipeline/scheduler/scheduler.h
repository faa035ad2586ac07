/* Runs jobs by priority and does each piece of work once. kiln_job's other functions are in kiln/job.h. */
#ifndef KILN_SCHEDULER_SCHEDULER_H
#define KILN_SCHEDULER_SCHEDULER_H

#include "content/store/shared.h"
#include "content/store/store.h"
#include "pipeline/compiler/batch.h"

#include <kiln/job.h>

typedef struct kiln_scheduler kiln_scheduler;

/* Nothing runs until an executor takes batches: see executor.h. */
kiln_scheduler *kiln_scheduler_create(kiln_store *store, const kiln_digest *compiler_identity);
/* Before any job is submitted. Close the cache before the scheduler is destroyed. */
void kiln_scheduler_use_shared_cache(kiln_scheduler *scheduler, kiln_shared_cache *shared);

/* Adds warnings that are about no job in particular to those of kiln_job_finish. */
typedef struct kiln_adviser {
    void (*advise)(void *user, const kiln_reporter *reporter);
    void *user;
} kiln_adviser;

/* Before any job is submitted. */
void kiln_scheduler_use_adviser(kiln_scheduler *scheduler, kiln_adviser adviser);
/* Makes executors return. Join them, release all jobs, then destroy. */
void kiln_scheduler_stop(kiln_scheduler *scheduler);
void kiln_scheduler_destroy(kiln_scheduler *scheduler);

typedef enum kiln_route {
    KILN_ROUTE_ALL_SAVINGS,
    KILN_ROUTE_NO_TOKENS, /* Its preprocessed text cannot be trusted. */
    KILN_ROUTE_PLAIN,     /* One call of the compiler: no cache and no merging. */
} kiln_route;

typedef struct kiln_job_spec {
    kiln_blob *options, *defines;
    kiln_bundle *bundle;
    kiln_route route;
} kiln_job_spec;

/* Retains what the spec points to. */
kiln_job *kiln_scheduler_submit(kiln_scheduler *scheduler, const kiln_job_spec *spec, int32_t priority);
/* Whether submitting it would be answered at once by the cache. */
bool kiln_scheduler_is_cached(kiln_scheduler *scheduler, const kiln_job_spec *spec);

typedef struct kiln_product {
    kiln_blob *code;       /* Null if it failed. */
    kiln_blob *reflection; /* As libraries store it. May be null. */
    kiln_blob *log;        /* May be null. */
    kiln_blob *debug;      /* Kept apart from the code. May be null. */
    uint64_t compile_ns;   /* What it took when it was compiled, even if that was long ago. */
} kiln_product;

/* Null until the job is done, and after a cancel. Valid while the job is. */
const kiln_product *kiln_job_product(const kiln_job *job);

/* Calls `done` once, under the scheduler's lock: at once if the job is done, and never after a cancel or a release. */
void kiln_job_notify(kiln_job *job, void (*done)(void *context), void *context);

/* Adds the work that was done for `job` and has not been counted yet. */
void kiln_job_count_work(kiln_job *job, kiln_build_stats *stats);

/* In expected nanoseconds of one core; only ratios mean much. */
typedef struct kiln_workload {
    uint64_t spent, left;
} kiln_workload;

kiln_workload kiln_scheduler_workload(kiln_scheduler *scheduler);
/* Waits until the results of finished jobs are in the cache. */
void kiln_scheduler_settle(kiln_scheduler *scheduler);

#endif
