/* A plan: the distinct jobs that a project's permutations need. planner.h makes one. */
#ifndef KILN_PLAN_PLAN_H
#define KILN_PLAN_PLAN_H

#include "pipeline/compiler/toolbox.h"
#include "pipeline/diagram/diagram.h"
#include "pipeline/plan/selection.h"
#include "pipeline/project/effect.h"
#include "pipeline/scheduler/scheduler.h"
#include "pipeline/source/sources.h"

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

/* A name in the library, for one target. A material's instances are many names for one shader. */
typedef struct kiln_planned_name {
    const char *name;
    const char *family; /* A root material, or a plain shader's own name. */
    const kiln_planned_shader *shader;
    kiln_span data; /* A material's parameters and render state. Empty for a plain shader. */
    const kiln_specialization *specializations; /* Beside those that come from axes. */
    uint32_t specialization_count;
} kiln_planned_name;

/* It must stay where it is. */
typedef struct kiln_plan {
    /* The first four are as in kiln_plan_desc. */
    const kiln_project_place *place;
    kiln_toolbox *toolbox;
    kiln_inputs *inputs;
    const kiln_reporter *reporter;
    kiln_selection selection;
    KILN_ARRAY(kiln_planned_name) names;
    kiln_project project;
    size_t project_input_count; /* The first of `inputs` are the project file and its imports. */
    bool borrows_project;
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

static inline kiln_job_spec kiln_planned_job_spec(const kiln_planned_job *job) {
    return (kiln_job_spec){job->recipe->options, job->defines, job->recipe->unit->bundle, job->recipe->route};
}

#endif
