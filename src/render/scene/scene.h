/* The reference renderer: a model on some devices, and the passes that draw it. It sees materials only as libraries. */
#ifndef KILN_RENDER_SCENE_SCENE_H
#define KILN_RENDER_SCENE_SCENE_H

#include "content/model/model.h"

#include <kiln/graph.h>
#include <kiln/library.h>

typedef struct kiln_scene kiln_scene;

typedef struct kiln_scene_material {
    const kiln_library *library;
    const char *name;
} kiln_scene_material;

typedef struct kiln_scene_desc {
    kiln_gpu *gpu;
    kiln_gpu_device *const *devices;
    uint32_t device_count;
    kiln_model *model;                    /* It must outlive the scene. */
    const kiln_scene_material *materials; /* One for each of the model's. */
    kiln_scene_material post_process;     /* A texture of it that is called `bloom` gets the bloom. */
    const kiln_library *shaders;          /* Built from shaders/. */
    const char *texture_folder;           /* For textures that are not the model's. */
    bool depth_prepass;
    const kiln_reporter *reporter;
} kiln_scene_desc;

/* The camera circles the model, at the distance where it fills the picture when `zoom` is one. */
typedef struct kiln_scene_view {
    uint32_t width, height;
    float yaw, pitch, zoom, time; /* In degrees and seconds. */
} kiln_scene_view;

/* Destroy `*out` even after a failure, before its devices. */
kiln_result kiln_scene_create(const kiln_scene_desc *desc, kiln_scene **out);
void kiln_scene_destroy(kiln_scene *scene);
/* Declares the passes, and gives the picture: RGBA8_SRGB, on the primary device. Run the graph before the next call. */
kiln_graph_resource kiln_scene_declare(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view);

#endif
