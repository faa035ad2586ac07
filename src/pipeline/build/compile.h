/* Runs a plan's jobs. */
#ifndef KILN_BUILD_COMPILE_H
#define KILN_BUILD_COMPILE_H

#include "pipeline/build/progress.h"
#include "pipeline/plan/plan.h"

#include <kiln/library.h>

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

/* check.c: `--check`: compiles every permutation the plain way, and compares it with what the library gives. */

/* With `is_exact`, packing has not renumbered the modules. Adds to `checked` and `failed` in `stats`. */
kiln_result kiln_check_library(const kiln_compile_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                               const kiln_library *library, bool is_exact, kiln_build_stats *stats);

/* pairs.c: makes the vertex and pixel shaders of a `pair` agree on their varyings and bindings. They are first compiled
 * as they are. Where they differ in what Kiln may choose, each thing gets one place for the whole pair. */

/* Checks that paired stages fit. Given `moved`, it may change their recipes instead, and then sets it. */
kiln_result kiln_match_pairs(kiln_plan *plan, kiln_job *const *jobs, bool *moved);

#endif
