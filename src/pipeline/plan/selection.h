/* What `--only` and `--target` select. */
#ifndef KILN_PLAN_SELECTION_H
#define KILN_PLAN_SELECTION_H

#include "pipeline/project/project.h"

/* An empty list selects all. */
typedef struct kiln_selection {
    const char *const *targets;
    size_t target_count;
    const char *const *patterns; /* For names. */
    size_t pattern_count;
    bool keeps_others; /* The library keeps the shaders that are not selected. */
} kiln_selection;

bool kiln_selection_is_whole(const kiln_selection *selection);
/* Null for `name` or `target` asks about the other alone. */
bool kiln_selection_has(const kiln_selection *selection, const char *name, const char *target);
/* The locations of a stage depend on the other stages of its pair, so one cannot be updated alone. Selects those. */
void kiln_selection_add_partners(kiln_selection *selection, const kiln_project *project, kiln_arena *arena);

#endif
