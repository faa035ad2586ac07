/* What the cache remembers of finished builds. */
#ifndef KILN_BUILD_STAMP_H
#define KILN_BUILD_STAMP_H

#include "pipeline/build/request.h"

/* If no input or output has changed since this very build was done, gives its inputs, outputs and counts, reports its
 * warnings again, and returns true. */
bool kiln_stamp_restore(const kiln_build_request *request, kiln_inputs *inputs, kiln_inputs *outputs,
                        kiln_build_stats *stats);
void kiln_stamp_save(const kiln_build_request *request, const kiln_plan *plan, const kiln_inputs *outputs,
                     const kiln_build_stats *stats);

/* The last build of this project that succeeded, whatever its options. */
typedef struct kiln_last_build {
    kiln_inputs inputs;
    bool same_compiler, same_settings;
} kiln_last_build;

/* Release `inputs` either way. */
bool kiln_last_build_load(const kiln_build_request *request, kiln_last_build *last);

#endif
