/* A glTF scene in one pose, checked and flattened into what a renderer draws. A model is for one thread at a
 * time; different ones share nothing but the store. */
#ifndef KILN_MODEL_MODEL_H
#define KILN_MODEL_MODEL_H

#include "content/asset/gltf.h"
#include "content/asset/graph.h"
#include "content/model/image.h"
#include "content/store/inputs.h"
#include "content/store/store.h"

#include <cglm/cglm.h>

/* Processed forms: decoded meshes and mip chains, kept in the store under their assets' names. */
typedef struct kiln_forms {
    kiln_store *store; /* May be null. */
    uint64_t made, reused;
} kiln_forms;

/* An image file's bytes as a whole mip chain. `path` is for messages. `name`, which may be null, gets a name
 * that only equal chains share. */
kiln_result kiln_forms_texture(kiln_forms *forms, kiln_span bytes, const char *path, bool srgb,
                               const kiln_reporter *reporter, kiln_image *image, kiln_digest *name);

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
    uint32_t number;  /* From 0, in the model. */
    vec3 box[2];      /* At rest. */
    kiln_digest name; /* Equal names mean equal vertices, indices and deltas. */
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
    kiln_span bytes; /* The file's. */
    kiln_forms forms;

    kiln_inputs *inputs;
    const char *confined_to;
    struct kiln_rig *rig;
    kiln_span *buffers, *images;
    kiln_digest **accessor_digests;
    KILN_ARRAY(void *) owned;
    uint64_t budget; /* Bytes that decoding may still take. */
    uint64_t hashed;
    bool failed;
} kiln_model;

/* What it points to, but for `path`, must outlive the model. */
typedef struct kiln_model_desc {
    const char *path;
    kiln_store *store;   /* For processed forms. May be null. */
    kiln_inputs *inputs; /* Gets each file that is read or missed, now or for a texture later. May be null. */
    const kiln_reporter *reporter;
    bool without_draws;      /* Decodes nothing: the model is good only for its images and for kiln_model_assets. */
    const char *confined_to; /* May be null. A real folder, outside which no file is read. */
} kiln_model_desc;

/* Reads a model, at rest. Close it even after a failure. */
kiln_result kiln_model_load(const kiln_model_desc *desc, kiln_model *model);
void kiln_model_close(kiln_model *model);

#define KILN_MODEL_AT_REST (-1.0F)
/* By the first animation, at a time in seconds; a negative one is rest. The draws stay where they are, and their
 * matrices, weights and boxes change. After a failure it may be posed again. A faulty animation is reported once. */
kiln_result kiln_model_pose(kiln_model *model, float time);
/* The same for every frame: it visits no vertex, so the boxes of skinned and morphed meshes may be larger. */
kiln_result kiln_model_pose_quickly(kiln_model *model, float time);
/* Of the first animation, in seconds. Zero if there is none or it is faulty. */
float kiln_model_duration(kiln_model *model);

/* One of the model's images with all its mips, through the store. `name` is as above. */
kiln_result kiln_model_texture(kiln_model *model, size_t index, bool srgb, kiln_image *image, kiln_digest *name);

/* Adds the model, its files and its parts to a graph, as the graph's scene. Every file that it names must be there. */
kiln_result kiln_model_assets(kiln_model *model, kiln_assets *assets);
/* The same for any model, which is at `written` from `folder`. Null after an error. */
kiln_asset *kiln_model_assets_at(kiln_model *model, const char *folder, const char *written, kiln_assets *assets);

#endif
