/* A scene's insides. The layouts and constants are those of docs/material-passes.md. */
#ifndef KILN_RENDER_SCENE_PARTS_H
#define KILN_RENDER_SCENE_PARTS_H

#include "render/scene/scene.h"

#include <kiln/material.h>

#define HDR_FORMAT KILN_GPU_FORMAT_RGBA16F
#define DEPTH_FORMAT KILN_GPU_FORMAT_D32F
#define SKY_SCALE 4.f

enum {
    SKY_MIPS = 6,
    SHADOW_SIDE = 2048
};

typedef enum mesh_pass {
    BASE_PASS,
    DEPTH_PASS,
    SHADOW_PASS,
    MESH_PASSES
} mesh_pass;

typedef struct scene_material {
    kiln_scene_material source;
    const kiln_material *data;
    kiln_gpu_slot slots[KILN_MATERIAL_MAX_TEXTURES * 2];
    kiln_gpu_view views[KILN_MATERIAL_MAX_TEXTURES * 2]; /* Each texture, then its sampler. */
    kiln_gpu_layout layout;
    kiln_gpu_argument argument;
    kiln_gpu_pipeline pipelines[MESH_PASSES][KILN_GLTF_FACTORY_COUNT][2]; /* The last index: whether it is mirrored. */
} scene_material;

typedef struct scene_draw {
    const kiln_model_draw *source;
    const scene_material *material;
    kiln_gpu_pipeline pipelines[MESH_PASSES]; /* Null where it is not drawn. */
    kiln_gpu_argument argument;
    kiln_gpu_address streams[2];
    uint32_t first_index, first_object;
    double order;
} scene_draw;

typedef struct scene_image {
    const char *path;
    bool srgb;
    kiln_gpu_texture texture;
} scene_image;

struct kiln_scene {
    kiln_scene_desc desc;
    kiln_result failure; /* Once it is set, nothing more is loaded. */
    KILN_ARRAY(kiln_gpu_handle) handles;
    KILN_ARRAY(scene_image) images;
    scene_material *materials, post_process;
    scene_draw *draws;
    size_t draw_count;
    uint32_t object_count;
    kiln_gpu_buffer indices, objects, no_lights;
    kiln_gpu_texture sky, no_lightmap, no_volume;
    kiln_gpu_sampler smooth, nearest, comparing;
    kiln_gpu_pipeline cull, copy_depth, post, bloom[2]; /* Bloom replaces on the way down, and adds on the way up. */
};

extern const kiln_gpu_layout kiln_view_layout, kiln_draw_layout, kiln_mesh_pass_layouts[MESH_PASSES], kiln_post_layout,
    kiln_cull_layout, kiln_depth_layout, kiln_bloom_layout;

/* Loads one handle on every device. */
#define LOAD(scene, kind, out, ...)                                                                    \
    do {                                                                                               \
        for (uint32_t nth = 0; nth < (scene)->desc.device_count && !(scene)->failure; nth++) {         \
            (scene)->failure = kiln_gpu_load_##kind((scene)->desc.devices[nth], (__VA_ARGS__), (out)); \
            if (!nth)                                                                                  \
                KILN_PUSH((scene)->handles, (out)->bits);                                              \
        }                                                                                              \
    } while (0)

kiln_gpu_buffer kiln_scene_buffer(kiln_scene *scene, const char *label, kiln_gpu_states usage, const void *data,
                                  size_t size);
kiln_gpu_texture kiln_scene_flat_texture(kiln_scene *scene, kiln_gpu_shape shape, const uint8_t color[4]);
void kiln_scene_load_sky(kiln_scene *scene);
void kiln_scene_load_material(kiln_scene *scene, kiln_scene_material source, kiln_material_domain domain,
                              scene_material *out);
kiln_gpu_pipeline kiln_scene_mesh_pipeline(kiln_scene *scene, scene_material *material, mesh_pass pass,
                                           uint32_t factory, bool mirrored);
void kiln_scene_load_own_pipelines(kiln_scene *scene);

#endif
