/* A YAML or JSON file as a tree in which every node knows its place. */
#ifndef KILN_PROJECT_YAML_H
#define KILN_PROJECT_YAML_H

#include "core/cursor.h"
#include "core/memory.h"
#include "core/report.h"

typedef enum kiln_node_kind {
    KILN_NODE_NULL, /* Nothing, `~` or `null`, unquoted. */
    KILN_NODE_TEXT,
    KILN_NODE_LIST,
    KILN_NODE_MAP,
} kiln_node_kind;

typedef struct kiln_node {
    kiln_node_kind kind;
    kiln_location where;
    const char *text; /* Empty for lists and maps. */
    bool quoted;
    size_t count;
    const struct kiln_node **keys; /* Of a map: distinct, and each is text. */
    const struct kiln_node **items;
    size_t weight; /* Nodes in and below it, an alias counting as what it stands for. */
    size_t bytes;  /* Of their texts. */
} kiln_node;

/* Takes a file's bytes. Anchors and `<<` are applied. `file` and the tree live in `arena`. Null after an error. */
const kiln_node *kiln_yaml_parse(kiln_span bytes, const char *file, kiln_arena *arena, const kiln_reporter *reporter);
/* The same for text from kiln_decode_file. */
const kiln_node *kiln_yaml_parse_decoded(kiln_span text, const char *file, kiln_arena *arena,
                                         const kiln_reporter *reporter);

#endif
