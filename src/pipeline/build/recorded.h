/* What pipeline recordings do to a build: leave out what no run used, and put what loads first in front. */
#ifndef KILN_BUILD_RECORDED_H
#define KILN_BUILD_RECORDED_H

#include "pipeline/plan/plan.h"

#include <kiln/recording.h>

/* Merges the files into one recording, which is null if there are none. Destroy it even after a failure. */
kiln_result kiln_read_recordings(const char *const *paths, size_t count, kiln_inputs *inputs,
                                 const kiln_reporter *reporter, kiln_recording **out);
/* Drops from the plan the names, permutations and jobs that were not recorded. The code of a `pair` depends on all its
 * permutations, so those stay until they are compiled. `file` is for messages, and may be null. */
kiln_result kiln_strip_plan(kiln_plan *plan, kiln_recording *recording, const char *file);
/* Drops those too, from the plan and from its jobs. */
void kiln_strip_pairs(kiln_plan *plan, kiln_recording *recording, kiln_job **jobs);
/* The number of the job of each recorded use. The list lives in `arena`. */
uint32_t *kiln_jobs_in_recorded_order(const kiln_plan *plan, kiln_recording *recording, kiln_arena *arena,
                                      size_t *count);

#endif
