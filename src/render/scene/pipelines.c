/* Layouts, and pipelines from the shaders of libraries. */
#include "render/scene/parts.h"

#define SLOT(type, index) \
    { KILN_GPU_SLOT_##type, index, 0 }

const kiln_gpu_layout kiln_view_layout = {96, 0, NULL};
const kiln_gpu_layout kiln_draw_layout = {144, 3, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(BUFFER, 2)}};
const kiln_gpu_layout kiln_mesh_pass_layouts[] = {
    [BASE_PASS] = {96, 8,
                   (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(TEXTURE, 2), SLOT(TEXTURE, 3),
                                     SLOT(TEXTURE, 4), SLOT(TEXTURE, 5), SLOT(SAMPLER, 0), SLOT(SAMPLER, 1)}},
    [SHADOW_PASS] = {80, 0, NULL},
};
const kiln_gpu_layout kiln_post_layout = {
    0, 4, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(TEXTURE, 1), SLOT(SAMPLER, 0), SLOT(SAMPLER, 1)}};
const kiln_gpu_layout kiln_cull_layout = {80, 2, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(RW_BUFFER, 0)}};
const kiln_gpu_layout kiln_depth_layout = {0, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
const kiln_gpu_layout kiln_bloom_layout = {16, 2, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(SAMPLER, 0)}};

static void ignore(void *user, const kiln_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

/* A shader that is optional may be pruned. The caller releases the result. */
static const kiln_shader *fetch(kiln_scene *scene, kiln_scene_material from, const kiln_axis_value *values,
                                size_t count, bool is_optional, kiln_gpu_shader *code) {
    kiln_shader_query query = {.name = from.name, .values = values, .value_count = count, .reporter = {ignore, NULL}};
    const kiln_shader *shader = NULL;
    kiln_result result = scene->failure ? KILN_OK : kiln_library_fetch(from.library, &query, &shader);
    query.reporter = *scene->desc.reporter;
    if (result && !(is_optional && result == KILN_ERROR_PRUNED))
        scene->failure = kiln_library_fetch(from.library, &query, &shader);
    if (shader)
        *code =
            (kiln_gpu_shader){shader->code, shader->code_size, shader->entry,
                              (const kiln_gpu_specialization *)shader->specializations, shader->specialization_count};
    return shader;
}

/* The first of the values is the stage. */
static void load_stages(kiln_scene *scene, const scene_material *material, kiln_axis_value *values, size_t count,
                        kiln_gpu_pipeline_desc *desc, kiln_gpu_pipeline *out) {
    desc->label = material->source.name;
    desc->arguments[0] = kiln_view_layout;
    desc->arguments[2] = material->layout;
    const kiln_shader *vertex = fetch(scene, material->source, values, count, false, &desc->vertex);
    values[0].value = "pixel";
    const kiln_shader *pixel = fetch(scene, material->source, values, count, !desc->colors[0].format, &desc->pixel);
    LOAD(scene, pipeline, out, desc);
    kiln_shader_release(vertex);
    kiln_shader_release(pixel);
}

#define ATTRIBUTE(format, field) \
    { KILN_GPU_FORMAT_##format, 0, offsetof(kiln_vertex, field) }

kiln_gpu_pipeline kiln_scene_mesh_pipeline(kiln_scene *scene, scene_material *material, mesh_pass pass,
                                           uint32_t factory, bool mirrored) {
    static const char *const pass_names[] = {"base", "depth", "shadow"};
    kiln_gpu_pipeline *pipeline = &material->pipelines[pass][factory][mirrored];
    if (pipeline->bits)
        return *pipeline;
    bool blends = material->data->blend == KILN_MATERIAL_TRANSLUCENT;
    kiln_gpu_pipeline_desc desc = {
        .arguments = {[1] = kiln_mesh_pass_layouts[pass], [3] = kiln_draw_layout},
        .streams = {{sizeof(kiln_vertex), false}, {sizeof(mat4), true}},
        .attributes = {ATTRIBUTE(RGB32F, position), ATTRIBUTE(RGB32F, normal), ATTRIBUTE(RGBA32F, tangent),
                       ATTRIBUTE(RG32F, uv0), ATTRIBUTE(RG32F, uv1), ATTRIBUTE(RGBA32F, color),
                       ATTRIBUTE(RGBA32_UINT, joints), ATTRIBUTE(RGBA32F, weights)},
        .cull = material->data->two_sided || pass == SHADOW_PASS ? KILN_GPU_CULL_NONE : KILN_GPU_CULL_BACK,
        .front_clockwise = mirrored,
        .depth = {.format = DEPTH_FORMAT,
                  .compare = KILN_GPU_COMPARE_LESS_EQUAL,
                  .write = !blends,
                  .slope_bias = pass == SHADOW_PASS ? 1.5f : 0},
    };
    for (uint32_t column = 0; column < 4; column++)
        desc.attributes[8 + column] = (kiln_gpu_attribute){KILN_GPU_FORMAT_RGBA32F, 1, column * 16};
    if (pass == BASE_PASS)
        desc.colors[0] = (kiln_gpu_color_output){
            .format = HDR_FORMAT,
            .blend = blends,
            .keep_mask = 8,
            .color = {.source = KILN_GPU_FACTOR_SOURCE_ALPHA, .dest = KILN_GPU_FACTOR_INVERSE_SOURCE_ALPHA}};
    kiln_axis_value values[] = {{"stage", "vertex"},
                                {"factory", kiln_gltf_factory_names[factory]},
                                {"pass", pass_names[pass]},
                                {"SKY_LIGHT", "1"},
                                {"SHADOWS", "1"}};
    load_stages(scene, material, values, pass == BASE_PASS && material->data->lit ? 5 : 3, &desc, pipeline);
    return *pipeline;
}

void kiln_scene_load_own_pipelines(kiln_scene *scene) {
    kiln_gpu_pipeline_desc post = {.arguments = {[1] = kiln_post_layout},
                                   .colors = {{.format = KILN_GPU_FORMAT_RGBA8_SRGB}}};
    kiln_gpu_pipeline_desc cull = {.label = "cull", .arguments = {kiln_cull_layout}};
    kiln_gpu_pipeline_desc bloom = {
        .label = "bloom",
        .arguments = {kiln_bloom_layout},
        .colors = {{.format = HDR_FORMAT, .color = {.source = KILN_GPU_FACTOR_ONE, .dest = KILN_GPU_FACTOR_ONE}}}};
    kiln_gpu_pipeline_desc depth = {
        .label = "depth", .arguments = {kiln_depth_layout}, .colors = {{.format = KILN_GPU_FORMAT_R32F}}};
    load_stages(scene, &scene->post_process, (kiln_axis_value[]){{"stage", "vertex"}, {"pass", "post_process"}}, 2,
                &post, &scene->post);
    const kiln_library *own = scene->desc.shaders;
    const kiln_shader *shaders[] = {fetch(scene, (kiln_scene_material){own, "cull"}, NULL, 0, false, &cull.compute),
                                    fetch(scene, (kiln_scene_material){own, "cover"}, NULL, 0, false, &bloom.vertex),
                                    fetch(scene, (kiln_scene_material){own, "bloom"}, NULL, 0, false, &bloom.pixel),
                                    fetch(scene, (kiln_scene_material){own, "depth"}, NULL, 0, false, &depth.pixel)};
    depth.vertex = bloom.vertex;
    LOAD(scene, pipeline, &scene->copy_depth, &depth);
    LOAD(scene, pipeline, &scene->cull, &cull);
    LOAD(scene, pipeline, &scene->bloom[0], &bloom);
    bloom.colors[0].blend = true;
    LOAD(scene, pipeline, &scene->bloom[1], &bloom);
    for (size_t i = 0; i < KILN_COUNT(shaders); i++)
        kiln_shader_release(shaders[i]);
}
