/* A project as it stands between two edits. Its project file is read at once, and a name is read and planned when it is
 * first asked for, so an edit costs what is in use, and a mistake in one name leaves the others alone. */
#ifndef KILN_EDITOR_SNAPSHOT_H
#define KILN_EDITOR_SNAPSHOT_H

#include "pipeline/build/builder.h"
#include "pipeline/editor/detached.h"
#include "pipeline/editor/material_index.h"

/* What stays the same from one edition to the next. It must outlast them. */
typedef struct kiln_edition_desc {
    kiln_builder *builder;
    kiln_project_place place;
    const char *target; /* May be null. */
    const kiln_setting *settings;
    size_t setting_count;
    const char *confined_to; /* As in kiln_inputs. */
    kiln_catalogue *catalogue;
    const atomic_bool *is_stopping; /* Ends a wait for the compiles of a `pair`. */
} kiln_edition_desc;

/* All but create and the last release are safe from any thread. Files in its diagnostics are as the project has them.
 */
typedef struct kiln_edition kiln_edition;

/* Copies `substitutes`, which is as in kiln_inputs but may hold null pointers. */
kiln_edition *kiln_edition_create(const kiln_edition_desc *desc, const kiln_table *substitutes);
kiln_edition *kiln_edition_retain(kiln_edition *edition);
/* Accepts null. */
void kiln_edition_release(kiln_edition *edition);

/* Takes over or plans the names that were opened of `older`, so that opening them here is a look-up. */
void kiln_edition_inherit(kiln_edition *edition, kiln_edition *older, bool same_substitutes);
/* The caller releases `*out`. Sets `*read_more` if files were read for it. */
kiln_result kiln_edition_open(kiln_edition *edition, const char *name, const kiln_reporter *reporter,
                              kiln_frozen_name **out, bool *read_more);
/* A log of the warnings that belong to no one name. */
kiln_span kiln_edition_warnings(const kiln_edition *edition);
/* Lays a diagnostic about generated text to the material's file, as that is in this edition. */
void kiln_edition_relocate(kiln_edition *edition, const kiln_frozen_name *name, const kiln_bundle *bundle,
                           kiln_diagnostic *diagnostic);

/* Whether all that it has read is as it was. */
bool kiln_edition_is_current(kiln_edition *edition);
/* Adds each path that it has read, or looked for. Returns their number. */
size_t kiln_edition_add_paths(kiln_edition *edition, kiln_table *paths);

#endif
