/* Where a compiled plan's shaders come from, and what each choice in the project costs. */
#ifndef KILN_REPORT_COSTS_H
#define KILN_REPORT_COSTS_H

#include "pipeline/plan/plan.h"

#include <jansson.h>
#include <kiln/build.h>

typedef struct kiln_cost {
    uint64_t shaders, bytes, compile_ns;
} kiln_cost;

/* One factory and pass of a shader map, or a whole plain shader. */
typedef struct kiln_cost_cell {
    size_t shader;              /* In the plan. */
    const char *factory, *pass; /* Null for a plain shader. */
    double possible;
    uint64_t permutations;
    kiln_table jobs; /* Its keys are uint32_t. */
} kiln_cost_cell;

/* A value that permutations can have. Its cost is that of the shaders that no permutation without it needs. */
typedef struct kiln_cost_choice {
    const char *kind; /* "axis", "usage", "pass", or the type of a static parameter. */
    const char *owner, *name, *value;
    kiln_cost cost;
} kiln_cost_choice;

typedef struct kiln_cost_axis {
    const char *owner, *name;
    bool is_deferred; /* The project made it a constant or a uniform. */
    bool varies;      /* Two permutations differ in it alone. */
    bool matters;     /* Two such have different shaders. */
} kiln_cost_axis;

typedef struct kiln_costs {
    uint32_t *job_shaders; /* For each job, the number of its shader. */
    KILN_ARRAY(kiln_cost) shaders;
    KILN_ARRAY(kiln_cost_cell) cells;
    KILN_ARRAY(kiln_cost_choice) choices;
    KILN_ARRAY(kiln_cost_axis) axes;
    kiln_arena arena;
} kiln_costs;

/* `jobs` are the plan's, and have succeeded. */
kiln_costs kiln_costs_measure(const kiln_plan *plan, kiln_job *const *jobs);
void kiln_costs_free(kiln_costs *costs);

/* data.c: the report on where the shaders of a project come from, and what they cost. */

/* Compiles what the cache lacks, and writes the page to `path` unless that is null. The caller releases `*data`, which
 * is null if compiling failed. */
kiln_result kiln_cost_report_create(kiln_builder *builder, const kiln_build_desc *desc, const char *path,
                                    json_t **data);

#endif
