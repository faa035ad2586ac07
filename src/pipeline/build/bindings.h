/* A material's shader gathers resources from a pass, a factory and custom HLSL, none of which knows the others. */
#ifndef KILN_BUILD_BINDINGS_H
#define KILN_BUILD_BINDINGS_H

#include "pipeline/build/run.h"

/* Once every job has its code: fails with COMPILE if a material's SPIR-V has two resources at one binding. */
kiln_result kiln_run_check_bindings(kiln_run *run);
/* The same for one shader of a material. */
kiln_result kiln_check_bindings(kiln_span code, kiln_environment environment, const char *family, kiln_location where,
                                const kiln_reporter *reporter);

#endif
