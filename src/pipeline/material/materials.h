/* A project's materials: each with its data for the library and the shader map that it shares with others. */
#ifndef KILN_MATERIAL_MATERIALS_H
#define KILN_MATERIAL_MATERIALS_H

#include "pipeline/material/evaluate.h"

#include <kiln/shader.h>

enum {
    KILN_MOST_FACTORIES = 32,
    KILN_FIRST_SWITCH_ID = 100 /* Of specialisation constants. Axes come before. */
};

/* What an instance inherits beside its parameters. */
typedef struct kiln_material_state {
    kiln_material_domain domain;
    kiln_material_blend blend;
    bool lit, two_sided;
    uint32_t usage; /* A bit for each of the project's factories. */
} kiln_material_state;

/* For keys of tables. */
void kiln_put_material_state(kiln_buffer *key, const kiln_material_state *state);

/* A parameter that a map's shaders can read. */
typedef struct kiln_material_slot {
    const kiln_material_value *parameter;
    uint32_t place; /* A texture's register, a specialisation constant's id, or the number of floats before it. */
} kiln_material_slot;

/* All that decides a material's shaders. */
typedef struct kiln_material_map {
    const char *family;
    kiln_location where; /* Of the root. */
    kiln_material_state state;
    const kiln_material_value *outputs[KILN_OUT_COUNT];
    uint32_t given; /* A bit for each output that is not at its initial value. */
    KILN_ARRAY(kiln_material_slot) slots;
    uint32_t float_count, texture_count, specialized_count;
    kiln_custom_list customs;
    uint32_t number; /* In the order they were found. */
} kiln_material_map;

typedef struct kiln_project_material {
    const char *name;
    kiln_location where;
    bool is_listed; /* Otherwise it is only someone's parent, and has no map. */
    kiln_material_state state;
    const struct kiln_project_material *parent, *root; /* A root has no parent. */
    const kiln_parameter_set *binding;                 /* Null if it is faulty. */
    const kiln_material_map *map;
    kiln_span data;
    const kiln_specialization *specializations; /* As many as the map says. */

    const kiln_node *file; /* Until it is resolved. */
    struct kiln_project_material *waiting_child;
} kiln_project_material;

/* Set the first four. */
typedef struct kiln_materials {
    kiln_material_files *files;
    const char *const *factories;
    uint32_t factory_count;
    const kiln_table *choice_times;

    KILN_ARRAY(kiln_project_material *) listed;
    kiln_table by_name, variants, maps;
    KILN_ARRAY(kiln_material_graph *) graphs;
    kiln_binder binder;
    kiln_value_pool pool;
} kiln_materials;

/* Reads a material file or a glTF file. */
kiln_result kiln_materials_add(kiln_materials *materials, const char *path, kiln_location from);
/* Once all are added: follows their parents, and fills in the rest of each. */
kiln_result kiln_materials_resolve(kiln_materials *materials);
void kiln_materials_free(kiln_materials *materials);

/* maps.c: sets the map, data and specialisations of a material that has its binding. */
bool kiln_material_find_map(kiln_materials *materials, kiln_project_material *material);

/* gltf.c: each of the file's materials as if it were an instance's file. Null after an error. */
const kiln_node *kiln_gltf_instances(kiln_material_files *files, const char *path, kiln_location from);

#endif
