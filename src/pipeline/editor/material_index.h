/* The files that a project's `materials` patterns matched when they were last searched. A file that matched then does
 * so while it exists and the patterns are the same, so an edit need not search a large project again. Safe from any
 * thread. */
#ifndef KILN_EDITOR_MATERIAL_INDEX_H
#define KILN_EDITOR_MATERIAL_INDEX_H

#include "pipeline/plan/plan.h"

typedef struct kiln_material_index kiln_material_index;

kiln_material_index *kiln_material_index_create(void);
void kiln_material_index_destroy(kiln_material_index *index);

/* Whether the last search was by this plan's patterns. */
bool kiln_material_index_fits(kiln_material_index *index, const kiln_plan *plan);
/* Searches, and keeps the paths both in `index` and in `paths`. The folders go into `inputs`. */
void kiln_material_index_search(kiln_material_index *index, const kiln_plan *plan, kiln_inputs *inputs,
                                const kiln_reporter *reporter, kiln_table *paths);
/* The file that would hold a material of that name, from `paths`. Null if there is none. */
const char *kiln_file_of_material(const kiln_table *paths, const char *name, kiln_arena *arena);
/* The same from the last search, if that fits the plan and the file is still there. Null proves nothing. */
const char *kiln_material_index_recall(kiln_material_index *index, const kiln_plan *plan, const char *name,
                                       kiln_arena *arena);

#endif
