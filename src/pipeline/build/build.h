/* A project's build, from start to end. */
#ifndef KILN_BUILD_BUILD_H
#define KILN_BUILD_BUILD_H

#include "pipeline/build/request.h"

/* What a build has read so far. All zero is empty. */
typedef struct kiln_build_inputs {
    kiln_inputs files;  /* The project and its sources. */
    kiln_inputs layout; /* Its file as it was found. It joins `files` as the build leaves it. */
    kiln_plan plan;     /* Empty if the library was up to date. */
} kiln_build_inputs;

/* The progress callback may look at `inputs`. */
kiln_result kiln_build_run(const kiln_build_request *request, kiln_build_inputs *inputs, kiln_build_stats *stats);
void kiln_build_inputs_free(kiln_build_inputs *inputs);

#endif
