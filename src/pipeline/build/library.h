/* From a plan and the products of its jobs to the library on disk. */
#ifndef KILN_BUILD_LIBRARY_H
#define KILN_BUILD_LIBRARY_H

#include "pipeline/build/request.h"
#include "pipeline/plan/chunk_settings.h"

#include <kiln/recording.h>

/* Finds mistakes in the layout file, before any time goes into compiling. The file goes into `layout`. */
kiln_result kiln_check_layout(const kiln_build_request *request, const kiln_chunk_settings *chunks,
                              kiln_inputs *layout);

typedef struct kiln_library_sources {
    const kiln_plan *plan;
    kiln_job *const *jobs; /* All have succeeded. */
    const kiln_chunk_settings *chunks;
    kiln_recording *order_by; /* May be null. */
} kiln_library_sources;

/* Packs, checks if asked to, exports, writes the depfile, and last of all commits. The layout file goes into `layout`
 * as it is found, and into the plan's inputs as it is left. The other files that it writes go into `outputs`. */
kiln_result kiln_build_library(const kiln_build_request *request, const kiln_library_sources *from, kiln_inputs *layout,
                               kiln_inputs *outputs, kiln_build_stats *stats);

#endif
