/* Plans the materials of a project: one planned shader for each shader map and target. */
#ifndef KILN_PLAN_SHADER_MAPS_H
#define KILN_PLAN_SHADER_MAPS_H

#include "pipeline/material/map_space.h"
#include "pipeline/plan/plan.h"

/* The name of every generated source. Diagnostics never show it. */
#define KILN_GENERATED_SOURCE "kiln-material.hlsl"

typedef struct kiln_shader_maps {
    kiln_material_files files;
    kiln_passes passes;
    kiln_materials materials;
    const kiln_layer *before, *options, *after[KILN_PASS_STAGE_COUNT]; /* Around the target's. */
    kiln_table map_spaces, recipes;
    kiln_buffer matches; /* The files that the patterns gave. */
} kiln_shader_maps;

/* Reads the project's materials into `plan->maps`, if it has any. */
kiln_result kiln_shader_maps_load(kiln_plan *plan);
/* The first part of that: the passes and options, and no material. */
kiln_result kiln_shader_maps_begin(kiln_plan *plan);
/* For a plain shader that has a material's name. */
kiln_result kiln_shader_maps_fail_as_duplicate(const kiln_project_shader *shader, const kiln_reporter *reporter);
/* Takes the folders that the patterns searched as they are now, if those still match the same files. So what a build
 * writes there does not make it out of date. Accepts a plan without materials. */
void kiln_shader_maps_list_again(kiln_plan *plan);
/* Adds a name for each material that is selected. */
kiln_result kiln_shader_maps_plan(kiln_plan *plan, const kiln_project_target *target);
/* Adds a planned shader for the material's map, and no name. Null after an error, which is not reported again if an
 * earlier map had it. */
const kiln_planned_shader *kiln_shader_maps_plan_one(kiln_plan *plan, const kiln_project_target *target,
                                                     const kiln_project_material *material);
/* Accepts null. */
void kiln_shader_maps_free(kiln_shader_maps *maps);

/* What the compiler says of the generated source of `bundle` belongs to the material's file. */
bool kiln_is_about_generated_text(const kiln_diagnostic *diagnostic);
void kiln_shader_maps_relocate(const kiln_shader_maps *maps, const kiln_material_map *map, const kiln_bundle *bundle,
                               kiln_diagnostic *diagnostic);

/* A kiln_include_callback for the built-in files. `user` is the plan, which has none without materials. */
bool kiln_include_builtin(void *user, const kiln_include_request *request, kiln_include_answer *answer);

#endif
