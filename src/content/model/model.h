/* A glTF scene in one pose, checked and flattened into what a renderer draws. */
#ifndef KILN_MODEL_MODEL_H
#define KILN_MODEL_MODEL_H

#include "content/asset/gltf.h"
#include "content/model/image.h"

#include <cglm/cglm.h>

typedef struct kiln_vertex {
    float position[3], normal[3], tangent[4], uv0[2], uv1[2], color[4], weights[4];
    uint32_t joints[4];
} kiln_vertex;

typedef struct kiln_morph_delta {
    vec4 position, normal, tangent;
} kiln_morph_delta;

/* Indexed triangles, with every attribute filled in. */
typedef struct kiln_primitive {
    kiln_vertex *vertices;
    uint32_t *indices;
    kiln_morph_delta *deltas; /* At target * vertex_count + vertex. */
    uint32_t vertex_count, index_count, target_count, material;
    uint32_t number; /* From 0, in the model. */
    vec3 box[2];     /* At rest. */
} kiln_primitive;

typedef struct kiln_model_draw {
    const kiln_primitive *primitive;
    uint32_t factory; /* In kiln_gltf_factory_names. */
    mat4 to_world;
    mat4 *instances, *joints; /* Applied before `to_world`. There is at least one instance. */
    uint32_t instance_count, joint_count;
    float *weights;
    vec3 (*boxes)[2]; /* In the world, for each instance. */
} kiln_model_draw;

typedef struct kiln_model {
    kiln_arena arena;
    kiln_gltf gltf;
    const kiln_gltf_material *materials;
    size_t material_count;
    KILN_ARRAY(kiln_model_draw) draws;
    KILN_ARRAY(const kiln_primitive *) primitives;
    vec3 box[2];
    kiln_span *buffers;
    uint64_t budget; /* Bytes that decoding may still take. */
    bool failed;
} kiln_model;

/* `bytes` must outlive the model. `time`, in seconds, poses it by its first animation; a negative one leaves it at
 * rest. Close it even after a failure. */
kiln_result kiln_model_open(kiln_span bytes, const char *path, float time, const kiln_reporter *reporter,
                            kiln_model *model);
void kiln_model_close(kiln_model *model);
kiln_result kiln_model_image(kiln_model *model, size_t index, kiln_image *image);

#endif
