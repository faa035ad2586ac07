/* The settings of one permutation: the layers that hold for it, laid over each other, with {AXIS} filled in. */
#ifndef KILN_PROJECT_SETTINGS_H
#define KILN_PROJECT_SETTINGS_H

#include "pipeline/compiler/options.h"
#include "pipeline/project/space.h"

/* A word from a project file, with the folder that it starts from if it is a path. */
typedef struct kiln_word {
    const char *text, *folder;
    kiln_location where;
} kiln_word;

/* All but the macros of the axes themselves. */
typedef struct kiln_settings {
    const char *source;
    kiln_location source_where;
    const char *preamble; /* May be null. */
    const char **include_folders;
    size_t include_folder_count;
    kiln_define *defines;
    size_t define_count;
    const kiln_define *fixed_axes; /* Those with one value for these settings, as macros. Only sources look at them. */
    size_t fixed_axis_count;
    const char **axis_names;
    size_t axis_count;
    kiln_options options;
    kiln_location where;
    const char *pair; /* May be null. */

    kiln_word compiler, compiler_version; /* Their texts may be null. */
    const kiln_node *command;             /* If it is the compiler, a list of texts from `compiler.folder`. */
    kiln_word *args, *compiler_files, *variables;
    size_t arg_count, compiler_file_count, variable_count;
    const kiln_field_value *written[KILN_FIELD_COUNT]; /* The values that hold, where a user wrote them. */
    const char *overruled[KILN_FIELD_COUNT]; /* Null, or what undoes that value although it is no more specific. */
    const struct kiln_external *external;    /* Once it has been found. */
} kiln_settings;

/* Sets `substituted` for each axis whose value can appear in a setting. */
void kiln_settings_mark_axes(const kiln_space *space, bool *substituted);
/* Fills `holds`, one for each layer. `scratch` has room for `most_terms`. */
void kiln_settings_evaluate_layers(const kiln_space *space, const uint32_t *chosen, kiln_range *scratch, bool *holds);
/* The result lives in `arena`. */
kiln_result kiln_settings_resolve(const kiln_space *space, const uint32_t *chosen, const bool *holds, kiln_arena *arena,
                                  const kiln_reporter *reporter, kiln_settings *settings);

#endif
