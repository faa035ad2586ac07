/* The shader keys that one map of a project file sets. A permutation's settings are layers laid over each other:
 * defaults, the target, the shader, then each `when` that holds. */
#ifndef KILN_PROJECT_LAYER_H
#define KILN_PROJECT_LAYER_H

#include "pipeline/project/fields.h"

/* Keys with one value, where a later layer replaces an earlier. */
typedef enum kiln_field {
    KILN_FIELD_NAME,
    KILN_FIELD_SOURCE,
    KILN_FIELD_ENTRY,
    KILN_FIELD_PROFILE,
    KILN_FIELD_PREAMBLE,
    KILN_FIELD_LANGUAGE,
    KILN_FIELD_STAGE,
    KILN_FIELD_OPTIMIZE,
    KILN_FIELD_DEBUG,
    KILN_FIELD_REFLECT,
    KILN_FIELD_BINDINGS,
    KILN_FIELD_ENV,
    KILN_FIELD_SPIRV,
    KILN_FIELD_FORMAT,
    KILN_FIELD_FORMAT_VERSION,
    KILN_FIELD_COMPILER,
    KILN_FIELD_COMPILER_VERSION,
    KILN_FIELD_COMMAND,
    KILN_FIELD_PAIR,
    KILN_FIELD_SHIFT_B, /* And t, s and u. */
    KILN_FIELD_COUNT = KILN_FIELD_SHIFT_B + 4,
} kiln_field;

enum {
    KILN_DEBUG_APART = 2
}; /* The number of `debug: separate`. */

typedef struct kiln_field_value {
    const kiln_node *node; /* Null when the layer leaves it alone. */
    uint32_t number;       /* For keys that are not text. */
} kiln_field_value;

typedef struct kiln_layer_define {
    const char *name, *value;
    kiln_location where;
} kiln_layer_define;

/* "NAME" or "NAME=value", as on a compiler's command line. */
kiln_layer_define kiln_read_written_define(const char *text, kiln_location where, kiln_arena *arena);

typedef struct kiln_layer {
    const kiln_node *node;
    const char *folder; /* Of its file, from the project's. Its paths start here. */
    kiln_field_value fields[KILN_FIELD_COUNT];
    KILN_ARRAY(kiln_layer_define) defines;
    kiln_node_list include, args, where, compiler_files, compiler_environment;
    const kiln_node *axes;      /* A map to lists of values or `flag`. May be null. */
    const kiln_node *variants;  /* A list of maps. May be null. */
    const kiln_node *condition; /* Of a `when`. */
    KILN_ARRAY(struct kiln_layer *) whens;
    bool is_built_in; /* No user wrote it. */
} kiln_layer;

typedef enum kiln_layer_kind {
    KILN_LAYER_SHADER,
    KILN_LAYER_DEFAULTS,
    KILN_LAYER_TARGET,
    KILN_LAYER_WHEN,
} kiln_layer_kind;

typedef struct kiln_layer_reader {
    kiln_arena *arena;
    const kiln_reporter *reporter;
    /* Reads the file that `path` names, from `folder`. Null after an error. */
    const kiln_node *(*load)(struct kiln_layer_reader *reader, const char *folder, const kiln_node *path);
    KILN_ARRAY(kiln_layer *) layers; /* All that were made, for kiln_layer_free. */
} kiln_layer_reader;

const char *kiln_field_key(kiln_field field);

kiln_layer *kiln_layer_create(kiln_layer_reader *reader, const kiln_node *node, const char *folder);
/* Null after an error. */
kiln_layer *kiln_layer_read(kiln_layer_reader *reader, const kiln_node *map, kiln_layer_kind kind, const char *folder);
void kiln_layer_free(kiln_layer *layer);

#endif
