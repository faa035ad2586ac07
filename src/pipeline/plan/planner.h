/* From a project to a plan. */
#ifndef KILN_PLAN_PLANNER_H
#define KILN_PLAN_PLANNER_H

#include "pipeline/plan/plan.h"

/* All that it points to must outlast the plan. */
typedef struct kiln_plan_desc {
    const kiln_project_place *place;
    const kiln_setting *settings;
    size_t setting_count;
    kiln_toolbox *toolbox;
    kiln_inputs *inputs;           /* Gets every file that is read or missed. */
    const kiln_reporter *reporter; /* Gets files relative to the project. */
} kiln_plan_desc;

/* Release the plan even after a failure. */
kiln_result kiln_plan_create(const kiln_plan_desc *desc, const kiln_selection *selection, kiln_plan *plan);
void kiln_plan_free(kiln_plan *plan);

/* The same a step at a time, for those who want few of the shaders. This reads only the project file and its imports;
 * shader_maps.h reads the materials. */
kiln_result kiln_plan_begin(const kiln_plan_desc *desc, kiln_plan *plan);
/* Begins an empty plan with the project and the inputs of `parent`, which must outlast it. */
void kiln_plan_begin_from(kiln_plan *parent, const kiln_reporter *reporter, kiln_plan *plan);
/* Appends to `shaders` and `names`, even if it fails. */
kiln_result kiln_plan_add_shader(kiln_plan *plan, const kiln_project_shader *from, const kiln_project_target *target);

#endif
