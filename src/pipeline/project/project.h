/* kiln.yaml with its imports, read and checked. Every file name in it is relative to the project's folder. */
#ifndef KILN_PROJECT_PROJECT_H
#define KILN_PROJECT_PROJECT_H

#include "content/store/inputs.h"
#include "pipeline/project/layer.h"

#include <kiln/options.h>

#define KILN_PROJECT_FILE "kiln.yaml"

/* Where a project is. */
typedef struct kiln_project_place {
    const char *shown_folder; /* As the user would write it, for messages. */
    const char *root;         /* The same, as a real path. */
    const char *file;         /* Its name in that folder. */
} kiln_project_place;

/* `path` is a folder, a project file, or null for the working folder. */
kiln_result kiln_project_locate(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                kiln_project_place *place);

const char *kiln_project_default_output(const kiln_project_place *place, kiln_arena *arena);

/* What a file gives to its own shaders and to those of its imports. */
typedef struct kiln_scope {
    const struct kiln_scope *outer;
    const kiln_layer *include, *defaults; /* Either may be null. */
} kiln_scope;

typedef struct kiln_project_shader {
    const char *name;
    const kiln_layer *layer;
    const kiln_scope *scope;
} kiln_project_shader;

typedef struct kiln_project_target {
    const char *name;
    const kiln_layer *layer;
} kiln_project_target;

typedef struct kiln_project {
    kiln_arena arena;
    KILN_ARRAY(kiln_project_shader) shaders;
    KILN_ARRAY(kiln_project_target) targets;
    kiln_table settings;          /* Name -> text. */
    const kiln_node *chunks;      /* Of the outermost file, for packing to read. May be null. */
    kiln_node_list materials;     /* Patterns, each from the folder of its file. */
    const kiln_node *shader_maps; /* May be null. */
    const kiln_scope *scope;      /* The outermost file's. */
    kiln_layer_reader layers;
} kiln_project;

/* Release the project even after a failure. */
kiln_result kiln_project_load(const kiln_project_place *place, const kiln_setting *overrides, size_t override_count,
                              kiln_inputs *inputs, const kiln_reporter *reporter, kiln_project *project);
void kiln_project_free(kiln_project *project);

#endif
