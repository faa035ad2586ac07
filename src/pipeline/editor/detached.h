/* One planned shader or shader map, detached from its plan: all that it takes to compile any of its permutations,
 * however much later. So an old version that is still drawn does not keep a whole plan in memory. */
#ifndef KILN_EDITOR_DETACHED_H
#define KILN_EDITOR_DETACHED_H

#include "pipeline/material/materials.h"
#include "pipeline/plan/plan.h"

typedef struct kiln_detached_shader {
    atomic_size_t references;
    kiln_digest identity; /* Of all that decides its code. */
    kiln_library_entry entry;
    const uint32_t *const *constants; /* For each axis that is a specialisation constant, what each value sets it to. */
    const char *const *rules;
    kiln_diagram diagram; /* Its leaves are numbers of `jobs`. */
    KILN_ARRAY(kiln_job_spec) jobs;
    bool is_exact; /* Its modules are not renumbered. */
    kiln_arena arena;
} kiln_detached_shader;

kiln_detached_shader *kiln_detached_shader_create(const kiln_plan *plan, const kiln_planned_shader *shader,
                                                  bool is_exact);
/* Accepts null. */
void kiln_detached_shader_release(kiln_detached_shader *detached);

/* A name's part of it: instances share the shader. */
typedef struct kiln_detached_name {
    atomic_size_t references;
    kiln_detached_shader *shader;
    kiln_digest code_identity; /* With its specialisations. */
    const char *name;
    kiln_span data;
    kiln_specialization *specializations;
    uint32_t specialization_count;
    kiln_location where; /* Of a material's root; nowhere for a plain shader. */
} kiln_detached_name;

/* Retains `shader`. `material` is null for a plain one. */
kiln_detached_name *kiln_detached_name_create(kiln_detached_shader *shader, const kiln_project_material *material);
/* Accepts null. */
void kiln_detached_name_release(kiln_detached_name *name);

/* Fails with PRUNED or ARGUMENT. */
kiln_result kiln_detached_name_find(const kiln_detached_name *name, const uint32_t *chosen,
                                    const kiln_reporter *reporter, const kiln_job_spec **out);
/* What a library would give for that permutation, from the product of its job. */
kiln_result kiln_detached_name_make_shader(const kiln_detached_name *name, const uint32_t *chosen,
                                           const kiln_job_spec *spec, const kiln_product *product,
                                           const kiln_reporter *reporter, const kiln_shader **out);

#endif
