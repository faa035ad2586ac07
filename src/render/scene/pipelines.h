/* What names each of the renderer's pipelines to kiln/live.h, and how one is made. */
#ifndef KILN_RENDER_SCENE_PIPELINES_H
#define KILN_RENDER_SCENE_PIPELINES_H

#include "render/scene/parts.h"

/* "KSC1". */
#define SCENE_DESCRIPTION_FORMAT UINT32_C(0x3143534b)

enum {
    MESH_PIPELINE,
    POST_PIPELINE,
    OWN_PIPELINE
};

/* Stored in recordings. */
typedef struct pipeline_description {
    uint8_t kind;
    uint8_t which; /* A mesh_pass or an own_pipeline. */
    uint8_t factory, mirrored;
} pipeline_description;

/* `state` points into the rest, so it must stay where it is. */
typedef struct pipeline_name {
    kiln_pipeline_state state;
    kiln_pipeline_stage stages[2];
    kiln_axis_value values[2][5];
    pipeline_description description;
    char shaders[2][64];
} pipeline_name;

/* `material` is not copied. The scene asks for every material as lit; see router.h. */
void kiln_name_pipeline(pipeline_name *out, pipeline_description it, const char *material, bool is_lit);
/* False unless it is one that this renderer makes. */
bool kiln_read_description(const kiln_pipeline_state *state, pipeline_description *out);

/* For kiln_live_desc, with the scene as `user`. */
kiln_result kiln_scene_create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                       uint64_t *pipeline);
void kiln_scene_destroy_pipeline(void *user, uint64_t pipeline);

void kiln_scene_request_pipeline(kiln_scene *scene, kiln_live_pipeline **request, pipeline_description description,
                                 const char *material);
/* False while it is not ready. Otherwise it is null only for a pass that the material is not drawn in. */
bool kiln_scene_use_pipeline(kiln_live_pipeline *request, kiln_gpu_pipeline *out);

/* recordings.c */
kiln_result kiln_scene_start_precache(kiln_scene *scene, const char *path);

#endif
