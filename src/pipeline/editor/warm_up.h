/* With a full cache nothing is compiled until the first edit, which would then wait for workers to start and to make
 * the compiler's built-in tables. This has them do that beforehand. */
#ifndef KILN_EDITOR_WARM_UP_H
#define KILN_EDITOR_WARM_UP_H

#include "pipeline/build/builder.h"

enum {
    KILN_MOST_WARMED_WORKERS = 8
};

/* All zero has warmed nothing. */
typedef struct kiln_warm_up {
    atomic_bool has_begun[2]; /* For GLSL and for HLSL. */
    kiln_job *jobs[2][KILN_MOST_WARMED_WORKERS];
} kiln_warm_up;

/* Gives each worker an empty source in the language of `like`, once, after all other work. Safe from any thread. */
void kiln_warm_up_for(kiln_warm_up *warm_up, kiln_builder *builder, const kiln_job_spec *like);
void kiln_warm_up_free(kiln_warm_up *warm_up);

#endif
