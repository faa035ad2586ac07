/* The pipelines that are no material's, and the layouts of all. Those of materials are in docs/material-passes.md. */
#ifndef KILN_RENDER_SCENE_OWN_PIPELINES_H
#define KILN_RENDER_SCENE_OWN_PIPELINES_H

#include "render/scene/scene.h"

#define HDR_FORMAT KILN_GPU_FORMAT_RGBA16F
#define DEPTH_FORMAT KILN_GPU_FORMAT_D32F
#define SCREEN_LIGHT_FORMAT KILN_GPU_FORMAT_RG8

/* Recordings hold the numbers of both enums, so add at the end. */
typedef enum mesh_pass {
    BASE_PASS,
    DEPTH_PASS,
    SHADOW_PASS,
    MESH_PASSES
} mesh_pass;

typedef enum own_pipeline {
    OWN_CULL,
    OWN_COPY_DEPTH,
    OWN_BLOOM_DOWN,
    OWN_BLOOM_UP,
    OWN_SHOW,
    OWN_TEXT,
    OWN_DEFORM,
    OWN_SUN_RAYS,
    OWN_OCCLUSION_SCREEN,
    OWN_OCCLUSION_RAYS,
    OWN_OCCLUSION_BLUR,
    OWN_PIPELINES
} own_pipeline;

typedef struct own_pipeline_info {
    const char *shaders[2]; /* In shaders/kiln.yaml: one compute shader, or a vertex and a pixel shader. */
    const kiln_gpu_layout *layout;
    kiln_gpu_pipeline_desc state;
    kiln_gpu_features features; /* It is null unless every device has them. */
    /* Null: always. An interactive scene makes it in any case, as its view may change. */
    bool (*is_wanted)(const kiln_scene_view *view);
} own_pipeline_info;

extern const own_pipeline_info kiln_own_pipelines[OWN_PIPELINES];
extern const kiln_gpu_layout kiln_view_layout, kiln_draw_layout, kiln_mesh_pass_layouts[MESH_PASSES], kiln_post_layout,
    kiln_cull_layout, kiln_depth_layout, kiln_bloom_layout, kiln_show_layout, kiln_text_layout, kiln_deform_layout;

#endif
