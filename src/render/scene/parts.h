/* A scene's insides. */
#ifndef KILN_RENDER_SCENE_PARTS_H
#define KILN_RENDER_SCENE_PARTS_H

#include "render/scene/group.h"
#include "render/scene/own_pipelines.h"

#define READ KILN_GRAPH_READ
#define WRITE KILN_GRAPH_WRITE
#define MODIFY KILN_GRAPH_MODIFY
#define SKY_SCALE 4.f

enum {
    SKY_MIPS = 6,
    SHADOW_SIDE = 2048
};

typedef struct ray_world ray_world;
typedef struct scene_loader scene_loader;
typedef struct scene_router scene_router;
typedef struct scene_texture scene_texture;

/* What shader argument 2 is made of, for one version of a material. */
typedef struct scene_binding {
    scene_group *group;
    scene_texture *textures[KILN_MATERIAL_MAX_TEXTURES]; /* Null where it names no file. */
} scene_binding;

typedef struct scene_material {
    const char *name;
    kiln_live_map *map;
    kiln_live_pipeline *pipelines[MESH_PASSES][KILN_GLTF_FACTORY_COUNT][2]; /* The last index: it is mirrored. */
    /* Bits of factories that an edit of the model gave it, which its map lacks until that has caught up. */
    uint32_t early_factories;
    uint64_t version;
    const kiln_material *data; /* Null until it is bound. */
    scene_binding binding;
    kiln_gpu_view views[KILN_MATERIAL_MAX_TEXTURES * 2]; /* Each texture, then its sampler. */
    kiln_gpu_layout layout;
    kiln_gpu_argument argument;
} scene_material;

typedef struct scene_draw {
    kiln_model_draw *source;
    const scene_material *material;           /* Its own, or the default while that is not ready. */
    kiln_gpu_pipeline pipelines[MESH_PASSES]; /* Null where it is not drawn. */
    kiln_gpu_argument argument;
    kiln_gpu_address streams[2]; /* Its vertices and its instances. */
    uint64_t joints, weights;    /* In `pose`. */
    kiln_gpu_view deltas;
    uint32_t first_index, first_object;
    double order;
} scene_draw;

/* One version of the model. */
typedef struct scene_meshes {
    kiln_model *model;
    uint64_t number; /* One more for each version. */
    bool is_animated;
    scene_group *group;
    scene_material *materials; /* One for each of the model's, once the scene has taken it. */
    scene_draw *draws;         /* Sorted anew for each frame. */
    size_t draw_count;
    uint32_t object_count;
    kiln_gpu_buffer indices, pose; /* The second holds all that an animation changes. */
    uint64_t pose_size;
    kiln_gpu_view objects;
} scene_meshes;

typedef struct scene_target {
    kiln_graph_resource resource;
    kiln_gpu_format format;
} scene_target;

struct kiln_scene {
    kiln_scene_desc desc; /* Its devices are the current ones. */
    uint32_t device_count;
    kiln_gpu_features features; /* That all of them have. */
    scene_groups *groups;
    scene_router *router;
    kiln_live *live;
    scene_loader *loader;
    kiln_live_precache *precache;
    /* Null until they are needed: the pipelines seen by saves of the recording, and those still to be written. */
    kiln_recording *recorded, *unrecorded;
    kiln_result failure; /* Of an update. */
    uint64_t updates, swaps, materials_reloaded;
    _Atomic uint64_t creation_ns;
    uint32_t stand_ins;

    scene_meshes *meshes;
    uint64_t pose_number; /* One more whenever the pose or a material has changed. */
    float posed_time;
    bool needs_pose;
    scene_material default_material, tone_map, given_post_process;
    const scene_material *post_process;
    kiln_live_pipeline *own_requests[OWN_PIPELINES];
    kiln_gpu_pipeline own[OWN_PIPELINES], post;

    scene_group *basics;
    kiln_gpu_buffer no_lights;
    kiln_gpu_texture sky, no_lightmap, no_volume, no_shadow_map,
        fallbacks[2][3]; /* The last by `is_cube` and `fallback`. */
    kiln_gpu_sampler smooth, nearest, comparing;

    ray_world *ray_world;
    uint32_t warned_stages; /* Bits for shadows and occlusion: those that are known to lack their rays. */

    /* Of the last frame. */
    kiln_scene_shadows shadows;
    kiln_scene_occlusion occlusion;
    KILN_ARRAY(kiln_scene_pass) passes;
    KILN_ARRAY(scene_target) targets;
    kiln_graph_resource indirect_draws, shown_buffer;
};

/* sky.c */
void kiln_scene_load_sky(kiln_scene *scene);

/* meshes.c. Check the group's failure. The model is not theirs. */
scene_meshes *kiln_meshes_create(scene_groups *groups, kiln_model *model);
void kiln_meshes_destroy(scene_meshes *meshes);
kiln_result kiln_meshes_write_pose(const scene_meshes *meshes, kiln_gpu_device *device);
bool kiln_draw_is_mirrored(const scene_draw *draw);

/* materials.c */
kiln_gpu_layout kiln_material_layout(const kiln_material *data);
void kiln_scene_request_material(kiln_scene *scene, scene_material *material, const char *name, int32_t priority);
/* If it has a new version, or one of its textures has. */
void kiln_scene_bind_material(kiln_scene *scene, scene_material *material);
void kiln_scene_release_material(kiln_scene *scene, scene_material *material);

/* passes.c */
bool kiln_scene_needs_depth_pass(const kiln_scene_view *view);

/* In the graph's scope while a scene is declared. */
typedef struct scene_inspection {
    kiln_scene *scene;
    const kiln_scene_view *view;
    uint32_t declared;
    kiln_graph_resource shown;
} scene_inspection;

/* inspect.c: as the graph's own, but a viewer can list and show these. A pass's name must be static. */
kiln_graph_resource kiln_scene_create_texture(kiln_graph *graph, const kiln_gpu_texture_desc *desc);
void kiln_scene_add_pass(kiln_graph *graph, const kiln_graph_pass_desc *desc);
#define SCENE_PASS(graph, ...) kiln_scene_add_pass((graph), KILN_DESC(kiln_graph_pass_desc, .name = __VA_ARGS__))

/* ray_world.c */
/* Rays know only triangles. A draw whose material cuts or moves them, or that is squashed flat, is left to a map. */
bool kiln_draw_is_traced(const scene_draw *draw);
/* Declares whatever builds the pose needs, on every device. Null if a device refuses a structure. */
kiln_graph_resource kiln_scene_add_ray_world(kiln_scene *scene, kiln_graph *graph);
void kiln_scene_release_ray_world(kiln_scene *scene);

/* screen_light.c */
typedef struct screen_light {
    bool has_sun; /* By rays, so that a shadow map needs only what they cannot see. */
    kiln_scene_occlusion occlusion;
    kiln_graph_resource world;
} screen_light;

/* Decides what the devices can do of what the view asks, warns once of the rest, and declares the builds. */
screen_light kiln_scene_plan_screen_light(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view);
/* `view` has the size of `depth`, which is a colour and whole on every device. */
kiln_graph_resource kiln_scene_add_screen_light(const kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view,
                                                screen_light plan, kiln_graph_resource depth, const vec3 to_sun);

#endif
