/* One shader for one target: its axes, its rules, and the layers of settings that may apply to it. */
#ifndef KILN_PROJECT_SPACE_H
#define KILN_PROJECT_SPACE_H

#include "pipeline/project/project.h"
#include "pipeline/project/rule.h"
#include "runtime/library/format.h"

#include <kiln/library.h>

#define KILN_ALWAYS_DEFINED UINT32_MAX
enum {
    KILN_MANY_VALUES = 64 /* More are too many to go through for each row of `variants`. */
};

/* What planning knows of an axis beside its kiln_axis_info. */
typedef struct kiln_axis {
    kiln_location where;
    uint32_t undefined_value; /* The one that leaves the macro undefined, or KILN_ALWAYS_DEFINED. */
    const double *numbers;    /* Its values as rules see them. */
    kiln_range range;
    bool is_real;
    const char *const *macros; /* What the macro is for each value. Null for the value itself. */
} kiln_axis;

typedef struct kiln_space_layer {
    const kiln_layer *layer;
    const kiln_rule *condition; /* Null if it applies to every permutation. */
} kiln_space_layer;

typedef struct kiln_space {
    const kiln_project *project;
    kiln_library_entry entry; /* `permutation_count` is the planner's to fill. */
    kiln_location where;
    kiln_axis *axes;
    const uint32_t **value_indexes; /* For each axis. Null in a shader map. */

    /* The columns of `variants` are the first axes. Each row is a value number for each, and rows are sorted. */
    uint32_t column_count, row_count;
    uint32_t *rows;

    KILN_ARRAY(kiln_space_layer) layers;
    KILN_ARRAY(const kiln_rule *) rules; /* In a shader map, null for a reason that no one wrote. */
    kiln_text_list rule_texts;           /* One for each rule, then one for `variants` if there are any. */
    uint32_t most_terms;                 /* Of any rule or condition. */
    kiln_table texts;
    kiln_arena arena;
} kiln_space;

/* Release the space even after a failure. */
kiln_result kiln_space_create(const kiln_project *project, const kiln_project_shader *shader,
                              const kiln_project_target *target, const kiln_reporter *reporter, kiln_space *space);
void kiln_space_free(kiln_space *space);

/* The axis's number, or `axis_count` if there is none of that name. */
uint32_t kiln_space_find_axis(const kiln_space *space, const char *name);
/* Whether it is a column of `variants` with more than KILN_MANY_VALUES. */
bool kiln_space_is_long_column(const kiln_space *space, uint32_t axis);
/* The target's name or a setting's value. Null if `name` is neither. */
const char *kiln_space_constant(const kiln_space *space, const char *name);
/* The words "; did you mean ...", for a name that is no axis or constant. */
const char *kiln_space_name_hint(const kiln_space *space, const char *name, kiln_arena *arena);

/* axes.c: gathers the axes of `space->layers`. */
bool kiln_space_gather_axes(kiln_space *space, const kiln_reporter *reporter);

#endif
