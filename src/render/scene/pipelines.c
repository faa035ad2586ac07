#include "render/scene/pipelines.h"

#include "render/scene/router.h"
#include "system/thread.h"

#include <stdio.h>

void kiln_name_pipeline(pipeline_name *out, pipeline_description it, const char *material, bool is_lit) {
    static const char *const pass_names[] = {"base", "depth", "shadow"};
    out->description = it;
    out->state = (kiln_pipeline_state){sizeof out->state, out->stages, 2,
                                       &out->description, sizeof it,   SCENE_DESCRIPTION_FORMAT};
    for (uint32_t i = 0; i < 2; i++) {
        kiln_axis_value *values = out->values[i];
        values[0] = (kiln_axis_value){"stage", i ? "pixel" : "vertex"};
        values[1] = (kiln_axis_value){"pass", it.kind == MESH_PIPELINE ? pass_names[it.which] : "post_process"};
        values[2] = (kiln_axis_value){"factory", kiln_gltf_factory_names[it.factory]};
        values[3] = (kiln_axis_value){"SKY_LIGHT", "1"};
        values[4] = (kiln_axis_value){"SHADOWS", "1"};
        if (it.kind == MESH_PIPELINE) {
            /* An edit may make a material translucent, which leaves it only the base pass. */
            bool is_base = it.which == BASE_PASS;
            out->stages[i] = (kiln_pipeline_stage){material, values, is_base && is_lit ? 5 : 3, !is_base};
        } else if (it.kind == POST_PIPELINE) {
            out->stages[i] = (kiln_pipeline_stage){material, values, 2, false};
        } else if (kiln_own_pipelines[it.which].shaders[i]) {
            snprintf(out->shaders[i], sizeof out->shaders[i], OWN_PREFIX "%s", kiln_own_pipelines[it.which].shaders[i]);
            out->stages[i] = (kiln_pipeline_stage){.name = out->shaders[i]};
        } else {
            out->state.stage_count = 1;
        }
    }
}

bool kiln_read_description(const kiln_pipeline_state *state, pipeline_description *out) {
    static const uint8_t counts[] = {
        [MESH_PIPELINE] = MESH_PASSES, [POST_PIPELINE] = 1, [OWN_PIPELINE] = OWN_PIPELINES};
    if (state->description_format != SCENE_DESCRIPTION_FORMAT || state->description_size != sizeof *out ||
        !state->stage_count)
        return false;
    memcpy(out, state->description, sizeof *out);
    return out->kind < KILN_COUNT(counts) && out->which < counts[out->kind] && out->factory < KILN_GLTF_FACTORY_COUNT &&
           out->mirrored < 2;
}

static kiln_gpu_shader code_of(const kiln_shader *shader) {
    if (!shader)
        return (kiln_gpu_shader){0};
    return (kiln_gpu_shader){shader->code, shader->code_size, shader->entry, shader->specializations,
                             shader->specialization_count};
}

#define ATTRIBUTE(format, field) \
    { KILN_GPU_FORMAT_##format, 0, offsetof(kiln_vertex, field) }

static kiln_gpu_pipeline_desc describe_mesh(pipeline_description it, const kiln_material *material) {
    bool blends = material->blend == KILN_MATERIAL_TRANSLUCENT;
    kiln_gpu_pipeline_desc desc = {
        .arguments = {kiln_view_layout, kiln_mesh_pass_layouts[it.which], kiln_material_layout(material),
                      kiln_draw_layout},
        .streams = {{sizeof(kiln_vertex), false}, {sizeof(mat4), true}},
        .attributes = {ATTRIBUTE(RGB32F, position), ATTRIBUTE(RGB32F, normal), ATTRIBUTE(RGBA32F, tangent),
                       ATTRIBUTE(RG32F, uv0), ATTRIBUTE(RG32F, uv1), ATTRIBUTE(RGBA32F, color),
                       ATTRIBUTE(RGBA32_UINT, joints), ATTRIBUTE(RGBA32F, weights)},
        .cull = material->two_sided || it.which == SHADOW_PASS ? KILN_GPU_CULL_NONE : KILN_GPU_CULL_BACK,
        .front_clockwise = it.mirrored,
        .depth = {.format = DEPTH_FORMAT,
                  .compare = KILN_GPU_COMPARE_LESS_EQUAL,
                  .write = !blends,
                  .slope_bias = it.which == SHADOW_PASS ? 1.5f : 0},
    };
    for (uint32_t column = 0; column < 4; column++)
        desc.attributes[8 + column] = (kiln_gpu_attribute){KILN_GPU_FORMAT_RGBA32F, 1, column * 16};
    if (it.which == BASE_PASS)
        desc.colors[0] = (kiln_gpu_color_output){
            .format = HDR_FORMAT,
            .blend = blends,
            .keep_mask = 8,
            .color = {.source = KILN_GPU_FACTOR_SOURCE_ALPHA, .dest = KILN_GPU_FACTOR_INVERSE_SOURCE_ALPHA}};
    return desc;
}

/* To kiln/live.h a pipeline is the address of its group, or zero for a pass with no shaders. Every state was made by
 * kiln_name_pipeline, also those of recordings. */
kiln_result kiln_scene_create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                       uint64_t *pipeline) {
    kiln_scene *scene = user;
    pipeline_description it;
    memcpy(&it, parts->state->description, sizeof it);
    *pipeline = 0;
    if (!parts->shaders[0])
        return KILN_OK;
    scene_group *group = kiln_group_create(scene->groups);
    kiln_gpu_pipeline_desc desc;
    if (it.kind == OWN_PIPELINE) {
        desc = kiln_own_pipelines[it.which].state;
        desc.arguments[0] = *kiln_own_pipelines[it.which].layout;
        group->features = kiln_own_pipelines[it.which].features;
    } else if (it.kind == POST_PIPELINE) {
        desc = (kiln_gpu_pipeline_desc){
            .arguments = {kiln_view_layout, kiln_post_layout, kiln_material_layout(parts->material)},
            .colors = {{.format = KILN_SCENE_PICTURE_FORMAT}}};
    } else {
        desc = describe_mesh(it, parts->material);
    }
    desc.label = parts->state->stages[parts->state->stage_count - 1].name;
    *(parts->state->stage_count == 1 ? &desc.compute : &desc.vertex) = code_of(parts->shaders[0]);
    desc.pixel = code_of(parts->state->stage_count == 1 ? NULL : parts->shaders[1]);
    uint64_t began = kiln_clock_ns();
    kiln_group_load(group, KILN_GPU_KIND_PIPELINE, &desc);
    scene->creation_ns += kiln_clock_ns() - began;
    if (!group->failure) {
        *pipeline = (uintptr_t)group;
        return KILN_OK;
    }
    kiln_result result = group->failure;
    kiln_group_destroy(group);
    return KILN_FAIL(reporter, result, "render.pipeline", KILN_NOWHERE, "the device refused a pipeline of '%s': %s",
                     desc.label, kiln_result_name(result));
}

static scene_group *group_of(uint64_t pipeline) {
    return (scene_group *)(uintptr_t)pipeline; /* NOLINT(performance-no-int-to-ptr): it was one. */
}

void kiln_scene_destroy_pipeline(void *user, uint64_t pipeline) {
    (void)user;
    kiln_group_destroy(group_of(pipeline));
}

void kiln_scene_request_pipeline(kiln_scene *scene, kiln_live_pipeline **request, pipeline_description description,
                                 const char *material) {
    if (*request)
        return;
    pipeline_name name;
    kiln_name_pipeline(&name, description, material, true);
    kiln_result result = kiln_live_request_pipeline(scene->live, &name.state, request);
    scene->failure = scene->failure ? scene->failure : result;
}

bool kiln_scene_use_pipeline(kiln_live_pipeline *request, kiln_gpu_pipeline *out) {
    kiln_live_draw draw = {0};
    bool is_ready = request && kiln_live_use(request, &draw);
    out->bits = is_ready && draw.pipeline ? group_of(draw.pipeline)->resources.items[0].handle : 0;
    return is_ready;
}
