/* GPU resources that are loaded on every device and released together. Each group is for one thread at a time. */
#ifndef KILN_RENDER_SCENE_GROUP_H
#define KILN_RENDER_SCENE_GROUP_H

#include "core/memory.h"

#include <kiln/graph.h>

typedef struct scene_groups scene_groups;

typedef struct scene_resource {
    kiln_gpu_kind kind;
    kiln_gpu_handle handle;
    const void *desc; /* A deep copy, if the groups can move. */
} scene_resource;

typedef struct scene_group {
    scene_groups *all;
    struct scene_group *next, **link;
    kiln_result failure;        /* Once it is set, nothing more is loaded. */
    kiln_gpu_features features; /* Devices without them are left out. */
    kiln_arena arena;
    KILN_ARRAY(scene_resource) resources;
} scene_group;

scene_groups *kiln_groups_create(kiln_gpu *gpu, kiln_gpu_device *const *devices, bool can_move);
/* After its groups. */
void kiln_groups_destroy(scene_groups *all);
/* Loads every handle on these devices, which replace the others unless that fails. */
kiln_result kiln_groups_move(scene_groups *all, kiln_gpu_device *const *devices);

scene_group *kiln_group_create(scene_groups *all);
/* Accepts null. */
void kiln_group_destroy(scene_group *group);
/* A buffer, texture, sampler, views or pipeline. */
kiln_gpu_handle kiln_group_load(scene_group *group, kiln_gpu_kind kind, const void *desc);
#define LOAD(group, kind, out, ...) ((out)->bits = kiln_group_load((group), KILN_GPU_KIND_##kind, (__VA_ARGS__)))

kiln_gpu_buffer kiln_group_buffer(scene_group *group, const char *label, kiln_gpu_states usage, const void *data,
                                  size_t size);
kiln_gpu_texture kiln_group_flat_texture(scene_group *group, kiln_gpu_shape shape, const uint8_t color[4]);

#endif
