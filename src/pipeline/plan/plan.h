/* From a project to the distinct jobs that its permutations need. */
#ifndef KILN_PLAN_PLAN_H
#define KILN_PLAN_PLAN_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/diagram/diagram.h"
#include "pipeline/project/effect.h"
#include "pipeline/scheduler/scheduler.h"
#include "pipeline/source/sources.h"

#include <kiln/build.h>

/* What permutations share when they differ only in the macros of their axes. */
typedef struct kiln_recipe {
    kiln_settings settings;
    kiln_blob *options;
    kiln_unit *unit;
    kiln_route route;
    const char *why_unmerged; /* Null, or why the route does not compare tokens. */
    bool *matters; /* For each of the settings' defines, then for each axis: whether the source could consult it. */

    /* Null but for a material's. */
    const bool *omitted;                 /* For each axis: whether it is no macro here. */
    const struct kiln_material_map *map; /* The first whose text this is. */
} kiln_recipe;

typedef struct kiln_planned_job {
    const kiln_recipe *recipe;
    kiln_blob *defines;
    bool is_base; /* Many families share it, so it belongs in the base chunk. */
} kiln_planned_job;

/* One shader for one target. */
typedef struct kiln_planned_shader {
    kiln_space space;
    bool substituted[KILN_MAX_AXES];
    kiln_table recipes;
    kiln_diagram diagram;      /* Its leaves are numbers of jobs. */
    KILN_ARRAY(uint32_t) jobs; /* Those numbers, each once. */

    /* Null but for a shader map, whose space has only an entry, axes and rules, and whose recipes are not its own. */
    const struct kiln_material_map *map;
    const struct kiln_map_space *map_space;
    const kiln_recipe **part_recipes;
} kiln_planned_shader;

/* A name that the library answers to, for one target. A material's instances are many names for one shader. */
typedef struct kiln_planned_name {
    const char *name;
    const char *family; /* A root material, or a plain shader's own name. */
    const kiln_planned_shader *shader;
    kiln_span data; /* A material's parameters and render state. Empty for a plain shader. */
    const kiln_specialization *specializations; /* Beside those that come from axes. */
    uint32_t specialization_count;
} kiln_planned_name;

typedef struct kiln_plan {
    const kiln_project_place *place;
    kiln_toolbox *toolbox;
    kiln_inputs *inputs;
    KILN_ARRAY(kiln_planned_name) names;
    kiln_project project;
    kiln_sources *sources;
    KILN_ARRAY(kiln_planned_shader *) shaders;
    KILN_ARRAY(kiln_planned_job) jobs;
    uint64_t permutation_count; /* Those of a shader map count once, however many names it has. */
    uint64_t shader_map_count;
    struct kiln_shader_maps *maps; /* Null without materials. */
    kiln_table known_jobs;         /* What makes a job -> its number. */
    kiln_table externals;          /* The identity of each external compiler -> its kiln_external. */
    kiln_effects effects;
    kiln_arena arena;
} kiln_plan;

/* Reads the settings, targets and `only` of `desc`. Every file that it reads or misses goes into `inputs`, and files
 * in diagnostics are relative to the project. Release the plan even after a failure. */
kiln_result kiln_plan_create(const kiln_project_place *place, const kiln_build_desc *desc, kiln_toolbox *toolbox,
                             kiln_inputs *inputs, const kiln_reporter *reporter, kiln_plan *plan);
void kiln_plan_free(kiln_plan *plan);

/* The same a step at a time, for those who want few of the shaders. This reads only the project file and its imports;
 * shader_maps.h reads the materials. */
kiln_result kiln_plan_begin(const kiln_project_place *place, const kiln_build_desc *desc, kiln_toolbox *toolbox,
                            kiln_inputs *inputs, const kiln_reporter *reporter, kiln_plan *plan);
/* Appends to `shaders` and `names`, even if it fails. */
kiln_result kiln_plan_add_shader(kiln_plan *plan, const kiln_project_shader *from, const kiln_project_target *target,
                                 const kiln_reporter *reporter);
/* What an axis that is a specialisation constant sets it to. */
uint32_t kiln_axis_constant(const kiln_axis *axis, uint32_t value);

kiln_job_spec kiln_planned_job_spec(const kiln_planned_job *job);

/* prepare.c */

/* From `recipe->settings`, finds the compiler and the sources, and fills `options` and `unit`. With null data for
 * `text`, the source is read from the disk. */
bool kiln_recipe_prepare(kiln_plan *plan, kiln_recipe *recipe, kiln_span text, const kiln_reporter *reporter);

/* recipe.c */

/* Fills the shader's recipes and diagram, and adds to the plan's jobs. */
bool kiln_plan_shader(kiln_plan *plan, kiln_planned_shader *shader, const kiln_reporter *reporter);
/* Fills `matters` and `route`. `chosen` gives the axes that are substituted. */
void kiln_recipe_weigh(kiln_plan *plan, const kiln_planned_shader *shader, kiln_recipe *recipe, const uint32_t *chosen);
/* The number of a permutation's job, which is added to the plan if it is new. */
uint32_t kiln_plan_job(kiln_plan *plan, const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen);
/* For a permutation that no rule prunes. */
const kiln_recipe *kiln_recipe_of(const kiln_planned_shader *shader, const uint32_t *chosen);
/* A permutation's defines: all of them, or those that matter. Release with free(). */
kiln_define *kiln_recipe_defines(const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen, bool all,
                                 size_t *count);

#endif
