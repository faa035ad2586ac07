/* A project's `shader_maps`: its vertex factories, its passes and their rules, over those built in. */
#ifndef KILN_MATERIAL_PASSES_H
#define KILN_MATERIAL_PASSES_H

#include "pipeline/material/materials.h"
#include "pipeline/project/rule.h"

enum {
    KILN_MOST_PASS_AXES = 64, /* Of all passes together. */
    KILN_PASS_STAGE_COUNT = 3
};

/* Vertex, pixel and compute. */
extern const char *const kiln_pass_stage_names[KILN_PASS_STAGE_COUNT];

/* What a rule can ask about, beside the project's settings. */
typedef enum kiln_fact {
    KILN_FACT_FACTORY,
    KILN_FACT_PASS,
    KILN_FACT_STAGE,
    KILN_FACT_TARGET,
    KILN_FACT_DOMAIN,
    KILN_FACT_BLEND,
    KILN_FACT_SHADING,
    KILN_FACT_OPAQUE, /* From here to the axes, they are macros too. */
    KILN_FACT_MASKED,
    KILN_FACT_TRANSLUCENT,
    KILN_FACT_LIT,
    KILN_FACT_TWO_SIDED,
    KILN_FACT_HAS_OUTPUT,
    KILN_FACT_AXIS = KILN_FACT_HAS_OUTPUT + KILN_OUT_COUNT,
    KILN_FACT_COUNT = KILN_FACT_AXIS + KILN_MOST_PASS_AXES,
} kiln_fact;

typedef struct kiln_pass_rule {
    const kiln_rule *rule; /* Its axes are facts. */
    uint64_t axes;         /* A bit for each of the passes' axes that it names. */
} kiln_pass_rule;

typedef struct kiln_pass_rules {
    kiln_pass_rule *items;
    size_t count;
} kiln_pass_rules;

typedef struct kiln_pass_axis {
    const kiln_node *key;
    uint32_t value_count;
    const char **values;
    const char **macros; /* What HLSL sees: the value if all are whole numbers, or else its place in the list. */
    double *numbers;     /* The same. */
    double *facts;       /* What rules see. */
    bool has_names;
    kiln_choice_time time;
} kiln_pass_axis;

typedef struct kiln_pass_stage {
    const char *source; /* Null if the pass lacks the stage. */
    kiln_pass_rules where;
    const kiln_rule *outputs[KILN_OUT_COUNT], *inputs[KILN_VARYING_COUNT]; /* When each is used; null for never. */
} kiln_pass_stage;

/* A factory has only the first group. */
typedef struct kiln_pass {
    const char *name;
    const kiln_node *file, *defines;
    const char *source; /* A factory's; or a pass's header, which may be null. */
    kiln_pass_rules where;

    kiln_material_domain domain;
    bool has_mesh, is_shared;
    uint32_t axis_count;
    uint32_t axes[KILN_MOST_PASS_AXES];
    uint64_t axis_bits;
    kiln_pass_stage stages[KILN_PASS_STAGE_COUNT];
} kiln_pass;

/* Set the first two. */
typedef struct kiln_passes {
    kiln_material_files *files;
    const kiln_table *settings;

    KILN_ARRAY(kiln_pass *) factories, passes;
    const char *factory_names[KILN_MOST_FACTORIES];
    kiln_pass_axis axes[KILN_MOST_PASS_AXES];
    uint32_t axis_count;
    const char *fact_names[KILN_FACT_COUNT];
    kiln_pass_rules where;
    kiln_table choice_times;
    kiln_node_list deferred; /* The names under `specialize` and `uniform`. */
    const kiln_node *options;
    kiln_table texts;
    uint32_t most_terms;
} kiln_passes;

/* `section` may be null. Release `passes` even after a failure. */
kiln_result kiln_passes_read(kiln_passes *passes, const kiln_node *section);
void kiln_passes_free(kiln_passes *passes);
/* The axis's number, or `axis_count`. */
uint32_t kiln_passes_find_axis(const kiln_passes *passes, const char *name);

/* facts.c */

bool kiln_facts_name(kiln_passes *passes, kiln_location where);
/* `allowed` has a bit for each axis that the rule may name. Its `rule` is null after an error. */
kiln_pass_rule kiln_facts_parse_rule(kiln_passes *passes, const kiln_node *node, uint64_t allowed);
kiln_range kiln_fact_of_text(kiln_passes *passes, const char *text);
/* Fills those from the domain to the outputs. */
void kiln_facts_of_map(kiln_passes *passes, const kiln_material_map *map, kiln_range *facts);

#endif
