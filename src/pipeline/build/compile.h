/* Runs a plan's jobs. */
#ifndef KILN_BUILD_COMPILE_H
#define KILN_BUILD_COMPILE_H

#include "pipeline/build/progress.h"
#include "pipeline/plan/plan.h"

typedef struct kiln_compile_desc {
    kiln_builder *builder;
    int32_t priority;
    bool keep_going;
    kiln_progress_callback progress; /* May be null. */
    void *user;
} kiln_compile_desc;

/* Gives a job for each of the plan's, also when it fails with COMPILE or CANCELLED, and adds their work to `stats`.
 * Where the stages of a `pair` have to move their varyings or bindings, it changes their recipes and runs them again.
 */
kiln_result kiln_compile_plan(const kiln_compile_desc *desc, kiln_plan *plan, kiln_job ***jobs,
                              kiln_build_stats *stats);
/* Before the plan is freed. Accepts null. */
void kiln_release_jobs(const kiln_plan *plan, kiln_job **jobs);

/* diagnostics.c: reports what the jobs said, each thing once. Returns the number of permutations that failed. */
uint64_t kiln_report_jobs(const kiln_plan *plan, kiln_job *const *jobs);

#endif
