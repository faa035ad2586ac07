/* Which permutations a shader map has. That follows from a material's properties alone, so many maps share one. */
#ifndef KILN_MATERIAL_MAP_SPACE_H
#define KILN_MATERIAL_MAP_SPACE_H

#include "pipeline/diagram/diagram.h"
#include "pipeline/material/passes.h"

/* The first axes of every map. Those of its passes follow. */
enum {
    KILN_AXIS_FACTORY,
    KILN_AXIS_PASS,
    KILN_AXIS_STAGE,
    KILN_MAP_AXIS_COUNT
};

/* Permutations of one source text. */
typedef struct kiln_map_part {
    const kiln_pass *factory; /* Null unless it is a vertex shader of a mesh. */
    const kiln_pass *pass;
    uint32_t stage;
    uint32_t outputs;                     /* The material's that this stage uses: a bit for each. */
    uint32_t pixel_outputs, pixel_inputs; /* What the pipeline's pixel shader uses, if it has one. */
} kiln_map_part;

typedef struct kiln_map_leaf {
    uint32_t part;
    const uint32_t *chosen;
} kiln_map_leaf;

typedef struct kiln_map_space {
    kiln_axis_info axes[KILN_MAP_AXIS_COUNT + KILN_MOST_PASS_AXES];
    const kiln_pass_axis *pass_axes[KILN_MAP_AXIS_COUNT + KILN_MOST_PASS_AXES]; /* Null for the first three. */
    uint32_t axis_count;
    kiln_diagram diagram; /* Its leaves are numbers of `leaves`. */
    KILN_ARRAY(kiln_map_leaf) leaves;
    KILN_ARRAY(kiln_map_part) parts;
    kiln_table reasons; /* Why permutations are pruned, each with its kiln_rule or null. */
    double *possible;   /* Before rules: for each factory, for each pass. */
    kiln_range facts[KILN_FACT_COUNT];
    kiln_arena arena;
} kiln_map_space;

/* `map_space` must stay where it is, and be released even after a failure. */
kiln_result kiln_map_space_create(kiln_passes *passes, const kiln_material_map *map, const char *target,
                                  kiln_map_space *map_space);
void kiln_map_space_free(kiln_map_space *map_space);

/* The whole of a shader's own text. Returns whether that has nothing of the material in it. */
bool kiln_map_part_write(const kiln_passes *passes, const kiln_map_part *part, const kiln_material_map *map,
                         kiln_buffer *text);

#endif
