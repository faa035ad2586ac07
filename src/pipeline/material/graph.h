/* A root material's or a function's file, read and checked as far as can be without values for its parameters. */
#ifndef KILN_MATERIAL_GRAPH_H
#define KILN_MATERIAL_GRAPH_H

#include "pipeline/material/files.h"

#include <kiln/material.h>

#define KILN_MATERIAL_SUFFIX ".material.yaml"
#define KILN_FUNCTION_SUFFIX ".function.yaml"
#define KILN_COMMA_HINT "inside { } or [ ], YAML cuts a value at each comma unless it is in quotes"

/* The first four are their width less one. */
typedef enum kiln_material_type {
    KILN_TYPE_FLOAT,
    KILN_TYPE_FLOAT2,
    KILN_TYPE_FLOAT3,
    KILN_TYPE_FLOAT4,
    KILN_TYPE_TEXTURE_2D,
    KILN_TYPE_TEXTURE_CUBE,
    KILN_TYPE_SWITCH, /* From here on they are static. */
    KILN_TYPE_CHANNEL_MASK,
    KILN_TYPE_LAYER_WEIGHT,
    KILN_TYPE_FUNCTION,
    KILN_TYPE_RECORD, /* A function's outputs. No file can declare one. */
} kiln_material_type;

extern const char *const kiln_material_type_names[KILN_TYPE_RECORD + 1];

typedef struct kiln_parameter_value {
    float numbers[4];
    uint32_t bits; /* A switch, a channel mask, or whether a layer is present. */
    kiln_material_texture texture;
    const kiln_node *function;
} kiln_parameter_value;

/* A parameter, an entry of `functions`, or a function's input. */
typedef struct kiln_declaration {
    const kiln_node *key;
    kiln_material_type type;
    kiln_parameter_value initial;
    const kiln_node *fallback; /* An input's default, as an expression. May be null. */
    bool is_fixed;             /* Of `functions`: no instance can choose another. */
} kiln_declaration;

typedef struct kiln_material_graph {
    const char *path;
    kiln_declaration *parameters, *inputs;
    uint32_t parameter_count, input_count;
    const kiln_node *nodes, *outputs; /* Maps, or null. */
    const kiln_node *output;          /* Of a function that gives one value. */
    kiln_table names;                 /* -> its place among the parameters, then the inputs, then the nodes. */
} kiln_material_graph;

/* Any may be null. */
typedef struct kiln_material_sections {
    const kiln_node *parameters, *functions, *inputs, *nodes, *outputs;
} kiln_material_sections;

/* Release `names` even after a failure. */
bool kiln_material_graph_read(kiln_material_files *files, const kiln_material_sections *sections,
                              kiln_material_graph *graph);
bool kiln_function_read(kiln_material_files *files, const kiln_node *root, kiln_material_graph *graph);
/* Reads a `default` or one of `set` over what `value` holds, so that a new image keeps its sampler. */
bool kiln_parameter_read(const kiln_node *node, const char *name, kiln_material_type type, kiln_material_files *files,
                         kiln_parameter_value *value);

#endif
