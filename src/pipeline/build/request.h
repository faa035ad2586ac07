/* A build's descriptor, checked, with its project found and its defaults filled in. */
#ifndef KILN_BUILD_REQUEST_H
#define KILN_BUILD_REQUEST_H

#include "pipeline/build/builder.h"
#include "pipeline/build/compile.h"
#include "pipeline/output/output.h"
#include "pipeline/plan/planner.h"
#include "pipeline/plan/project_log.h"

/* It must stay where it is. Steps only read it, and report through its log. */
typedef struct kiln_build_request {
    kiln_builder *builder;
    kiln_build_desc desc; /* Its `output` is never null. */
    kiln_project_place place;
    kiln_selection selection;
    kiln_compile_desc compile;
    kiln_output_desc outputs;
    kiln_project_log log;
    kiln_arena arena;
} kiln_build_request;

/* Release it even after a failure. */
kiln_result kiln_build_request_read(kiln_builder *builder, const kiln_build_desc *desc, kiln_build_request *request);
void kiln_build_request_free(kiln_build_request *request);
/* As kiln_plan_create. */
kiln_result kiln_build_request_plan(const kiln_build_request *request, kiln_inputs *inputs, kiln_plan *plan);
bool kiln_settings_are_well_formed(const kiln_setting *settings, size_t count);

#endif
