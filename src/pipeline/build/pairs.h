/* Makes the vertex and pixel shaders of a `pair` agree on their varyings and bindings. They are first compiled as they
 * are. Where they differ in what Kiln may choose, each thing gets one place for the whole pair. */
#ifndef KILN_BUILD_PAIRS_H
#define KILN_BUILD_PAIRS_H

#include "pipeline/plan/plan.h"

/* Checks that paired stages fit. Given `moved`, it may change their recipes instead, and then sets it. */
kiln_result kiln_match_pairs(kiln_plan *plan, kiln_job *const *jobs, bool *moved);

#endif
