/* A shader's recipes, and the jobs that they give. */
#ifndef KILN_PLAN_RECIPE_H
#define KILN_PLAN_RECIPE_H

#include "pipeline/plan/plan.h"

/* Fills the shader's recipes and diagram, and adds to the plan's jobs. */
kiln_result kiln_plan_shader(kiln_plan *plan, kiln_planned_shader *shader);
/* From `recipe->settings`, finds the compiler and the sources, and fills in the rest. With null data for `text`, the
 * source is read from the disk. `chosen` gives the axes that are substituted. */
kiln_result kiln_recipe_complete(kiln_plan *plan, const kiln_planned_shader *shader, kiln_recipe *recipe,
                                 kiln_span text, const uint32_t *chosen);
/* The number of a permutation's job, which is added to the plan if it is new. */
uint32_t kiln_plan_job(kiln_plan *plan, const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen);
/* For a permutation that no rule prunes. */
const kiln_recipe *kiln_recipe_of(const kiln_planned_shader *shader, const uint32_t *chosen);
/* A permutation's defines: all of them, or those that matter. Release with free(). */
kiln_define *kiln_recipe_defines(const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen, bool all,
                                 size_t *count);
/* For each axis that is a specialisation constant, what each of its values sets that to. */
const uint32_t *const *kiln_space_constants(const kiln_space *space, kiln_arena *arena);

#endif
