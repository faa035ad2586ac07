/* A project as it stands between two edits. Its project file is read at once, and a name is read and planned when it is
 * first asked for, so an edit costs what is in use, and a mistake in one name leaves the others alone. */
#ifndef KILN_EDITOR_SNAPSHOT_H
#define KILN_EDITOR_SNAPSHOT_H

#include "pipeline/build/builder.h"
#include "pipeline/editor/detached.h"
#include "pipeline/editor/material_index.h"

/* What stays the same from one snapshot to the next. It must outlast them. */
typedef struct kiln_project_snapshot_desc {
    kiln_builder *builder;
    kiln_project_place place;
    const char *target; /* May be null. */
    const kiln_setting *settings;
    size_t setting_count;
    const char *confined_to; /* As in kiln_inputs. */
    kiln_material_index *index;
    const atomic_bool *is_stopping; /* Ends a wait for the compiles of a `pair`. */
} kiln_project_snapshot_desc;

/* All but create and the last release are safe from any thread. Files in its diagnostics are as the project has them.
 */
typedef struct kiln_project_snapshot kiln_project_snapshot;

/* Copies `substitutes`, which is as in kiln_inputs but may hold null pointers. */
kiln_project_snapshot *kiln_project_snapshot_create(const kiln_project_snapshot_desc *desc,
                                                    const kiln_table *substitutes);
kiln_project_snapshot *kiln_project_snapshot_retain(kiln_project_snapshot *snapshot);
/* Accepts null. */
void kiln_project_snapshot_release(kiln_project_snapshot *snapshot);

/* Takes over or plans the names that were opened of `older`, so that opening them here is a look-up. */
void kiln_project_snapshot_inherit(kiln_project_snapshot *snapshot, kiln_project_snapshot *older,
                                   bool same_substitutes);
/* The caller releases `*out`. Sets `*read_more` if files were read for it. */
kiln_result kiln_project_snapshot_open(kiln_project_snapshot *snapshot, const char *name, const kiln_reporter *reporter,
                                       kiln_detached_name **out, bool *read_more);
/* A log of the warnings that belong to no one name. */
kiln_span kiln_project_snapshot_warnings(const kiln_project_snapshot *snapshot);
/* Moves a diagnostic about generated text to its place in the material's file of this snapshot. */
void kiln_project_snapshot_relocate(kiln_project_snapshot *snapshot, const kiln_detached_name *name,
                                    const kiln_bundle *bundle, kiln_diagnostic *diagnostic);

/* Whether all that it has read is as it was. */
bool kiln_project_snapshot_is_current(kiln_project_snapshot *snapshot);
/* Adds each path that it has read, or looked for. Returns their number. */
size_t kiln_project_snapshot_add_paths(kiln_project_snapshot *snapshot, kiln_table *paths);

#endif
