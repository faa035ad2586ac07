/* What Kiln's own commands ask of a project source, beside kiln/build.h. */
#ifndef KILN_EDITOR_PROJECT_SOURCE_H
#define KILN_EDITOR_PROJECT_SOURCE_H

#include "core/table.h"

#include <kiln/build.h>

/* Adds each path that it has read since the last edit, or looked for. Does nothing for another kind of source. */
void kiln_project_source_add_paths(const struct kiln_live_source *source, kiln_table *paths);

#endif
