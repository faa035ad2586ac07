/* Plans the materials of a project: one planned shader for each shader map and target. */
#ifndef KILN_BUILD_SHADER_MAPS_H
#define KILN_BUILD_SHADER_MAPS_H

#include "pipeline/build/plan.h"
#include "pipeline/material/outline.h"

/* The name of every generated source. Diagnostics never show it. */
#define KILN_GENERATED_SOURCE "kiln-material.hlsl"

typedef struct kiln_shader_maps {
    kiln_material_files files;
    kiln_passes passes;
    kiln_materials materials;
    const kiln_layer *before, *options, *after[KILN_PASS_STAGE_COUNT]; /* Around the target's. */
    kiln_table outlines, recipes;
} kiln_shader_maps;

/* Reads the project's materials into `plan->maps`, if it has any. */
bool kiln_shader_maps_load(kiln_plan *plan, const kiln_reporter *reporter);
/* Adds the names for which `is_wanted` is set, one for each listed material. */
bool kiln_shader_maps_plan(kiln_plan *plan, const kiln_project_target *target, const bool *is_wanted,
                           kiln_table *known_jobs);
/* Accepts null. */
void kiln_shader_maps_free(kiln_shader_maps *maps);

/* A kiln_include_callback for the built-in files. `user` is the plan, which has none without materials. */
bool kiln_include_builtin(void *user, const kiln_include_request *request, kiln_include_answer *answer);

#endif
