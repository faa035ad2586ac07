/* Putting a model's meshes on every device. */
#include "render/scene/parts.h"

#include "core/buffer.h"

typedef struct draw_constants {
    mat4 to_world;
    vec4 lightmap;
    uint32_t lights[4], morph[4];
    int32_t axes[8];
} draw_constants;

/* As cull.comp reads it. */
typedef struct cull_object {
    vec4 center, extent;
    uint32_t draw[4];
} cull_object;

typedef struct placed_primitive {
    uint64_t vertices;
    kiln_gpu_view deltas;
    uint32_t first_index;
} placed_primitive;

/* All vertices, constants and shader data go in one buffer. */
typedef struct packer {
    kiln_buffer data;
    KILN_ARRAY(cull_object) objects;
    placed_primitive *primitives;
    kiln_gpu_view (*views)[3];
} packer;

kiln_gpu_buffer kiln_scene_buffer(kiln_scene *scene, const char *label, kiln_gpu_states usage, const void *data,
                                  size_t size) {
    kiln_gpu_buffer buffer = {0};
    LOAD(scene, buffer, &buffer,
         KILN_DESC(kiln_gpu_buffer_desc, .label = label, .size = size, .usage = usage, .data = data));
    return buffer;
}

/* Nothing still needs a view, which gets the start of the buffer. */
static kiln_gpu_view pack(packer *it, const void *bytes, size_t size) {
    static const char padding[KILN_GPU_CONSTANT_ALIGNMENT] = {0};
    if (!size)
        return (kiln_gpu_view){.size = sizeof(mat4)};
    kiln_gpu_view view = {.offset = it->data.size, .size = size};
    kiln_buffer_add(&it->data, bytes, size);
    kiln_buffer_add(&it->data, padding, -size % sizeof padding);
    return view;
}

static void pack_primitives(kiln_scene *scene, packer *it) {
    const kiln_model *model = scene->desc.model;
    kiln_buffer indices = {0};
    for (size_t i = 0; i < model->primitives.count; i++) {
        const kiln_primitive *from = model->primitives.items[i];
        it->primitives[i].vertices = pack(it, from->vertices, from->vertex_count * sizeof(kiln_vertex)).offset;
        it->primitives[i].deltas =
            pack(it, from->deltas, sizeof(kiln_morph_delta) * from->vertex_count * from->target_count);
        it->primitives[i].first_index = (uint32_t)(indices.size / 4);
        kiln_buffer_add(&indices, from->indices, from->index_count * sizeof(uint32_t));
    }
    scene->indices = kiln_scene_buffer(scene, "indices", KILN_GPU_STATE_INDICES, indices.data, indices.size);
    kiln_buffer_free(&indices);
}

static void pack_draw(kiln_scene *scene, packer *it, size_t index) {
    kiln_model_draw *from = &scene->desc.model->draws.items[index];
    const kiln_primitive *primitive = from->primitive;
    const placed_primitive *placed = &it->primitives[primitive->number];
    scene_material *material = &scene->materials[primitive->material];
    if (!material->data)
        kiln_scene_load_material(scene, scene->desc.materials[primitive->material], KILN_MATERIAL_SURFACE, material);
    if (scene->failure || !material->data)
        return;
    /* The axes are those of the base pass: HDR, SKY_LIGHT and SHADOWS. */
    draw_constants constants = {.morph = {primitive->target_count, primitive->vertex_count}, .axes = {1, 1, 1}};
    mat4 first;
    glm_mat4_mul(from->to_world, from->instances[0], first);
    glm_mat4_copy(from->factory == 1 ? from->to_world : first, constants.to_world);
    scene_draw *draw = &scene->draws[index];
    *draw = (scene_draw){.source = from,
                         .material = material,
                         .first_index = placed->first_index,
                         .first_object = (uint32_t)it->objects.count};
    draw->argument.offset = pack(it, &constants, sizeof constants).offset;
    draw->streams[0].offset = placed->vertices;
    draw->streams[1].offset = pack(it, from->instances, from->instance_count * sizeof(mat4)).offset;
    it->views[index][0] = pack(it, from->joints, from->joint_count * sizeof(mat4));
    it->views[index][1] = placed->deltas;
    it->views[index][2] = pack(it, from->weights, primitive->target_count * sizeof(float));
    for (mesh_pass pass = 0; pass < MESH_PASSES; pass++)
        if (pass == BASE_PASS ||
            (material->data->blend != KILN_MATERIAL_TRANSLUCENT && (pass == SHADOW_PASS || scene->desc.depth_prepass)))
            draw->pipelines[pass] =
                kiln_scene_mesh_pipeline(scene, material, pass, from->factory, glm_mat4_det(first) < 0);
    for (uint32_t i = 0; i < from->instance_count; i++) {
        cull_object object = {.draw = {primitive->index_count, placed->first_index, i}};
        glm_aabb_center(from->boxes[i], object.center);
        glm_vec3_sub(from->boxes[i][1], object.center, object.extent);
        if (material->data->moves_vertices)
            glm_vec3_fill(object.extent, 1e30f);
        KILN_PUSH(it->objects, object);
    }
}

static void load_meshes(kiln_scene *scene) {
    packer it = {.primitives = KILN_NEW(placed_primitive, scene->desc.model->primitives.count),
                 .views = kiln_alloc(scene->draw_count, sizeof *it.views)};
    pack_primitives(scene, &it);
    for (size_t i = 0; i < scene->draw_count && !scene->failure; i++)
        pack_draw(scene, &it, i);
    scene->object_count = (uint32_t)it.objects.count;
    scene->objects = kiln_scene_buffer(scene, "objects", KILN_GPU_STATE_SHADER_READ, it.objects.items,
                                       it.objects.count * sizeof(cull_object));
    kiln_gpu_buffer data = kiln_scene_buffer(
        scene, "meshes", KILN_GPU_STATE_VERTICES | KILN_GPU_STATE_CONSTANTS | KILN_GPU_STATE_SHADER_READ, it.data.data,
        it.data.size);
    for (size_t i = 0; i < scene->draw_count; i++) {
        scene_draw *draw = &scene->draws[i];
        draw->argument.constants = draw->streams[0].buffer = draw->streams[1].buffer = data;
        it.views[i][0].buffer = it.views[i][1].buffer = it.views[i][2].buffer = data;
        LOAD(scene, views, &draw->argument.views,
             KILN_DESC(kiln_gpu_views_desc, .label = "draw", .layout = kiln_draw_layout, .views = it.views[i],
                       .view_count = 3));
    }
    kiln_buffer_free(&it.data);
    free(it.objects.items);
    free(it.primitives);
    free(it.views);
}

kiln_result kiln_scene_create(const kiln_scene_desc *desc, kiln_scene **out) {
    kiln_scene *scene = *out = KILN_NEW(kiln_scene, 1);
    scene->desc = *desc;
    scene->materials = KILN_NEW(scene_material, desc->model->material_count);
    scene->draw_count = desc->model->draws.count;
    scene->draws = KILN_NEW(scene_draw, scene->draw_count);
    kiln_gpu_sampler_desc sampler = {.wrap = {KILN_GPU_WRAP_CLAMP, KILN_GPU_WRAP_CLAMP, KILN_GPU_WRAP_CLAMP}};
    LOAD(scene, sampler, &scene->smooth, &sampler);
    sampler.compare = KILN_GPU_COMPARE_LESS_EQUAL;
    LOAD(scene, sampler, &scene->comparing, &sampler);
    sampler.compare = KILN_GPU_COMPARE_OFF;
    sampler.minify = sampler.magnify = sampler.mip = KILN_GPU_FILTER_NEAREST;
    LOAD(scene, sampler, &scene->nearest, &sampler);
    scene->no_lights = kiln_scene_buffer(scene, "no lights", KILN_GPU_STATE_SHADER_READ, (float[16]){0}, 64);
    scene->no_lightmap = kiln_scene_flat_texture(scene, KILN_GPU_SHAPE_2D, (uint8_t[4]){0});
    scene->no_volume = kiln_scene_flat_texture(scene, KILN_GPU_SHAPE_3D, (uint8_t[4]){0});
    kiln_scene_load_sky(scene);
    kiln_scene_load_material(scene, desc->post_process, KILN_MATERIAL_POST_PROCESS, &scene->post_process);
    kiln_scene_load_own_pipelines(scene);
    load_meshes(scene);
    return scene->failure;
}

void kiln_scene_destroy(kiln_scene *scene) {
    if (!scene)
        return;
    for (size_t i = 0; i < scene->handles.count; i++)
        kiln_gpu_release(scene->desc.gpu, scene->handles.items[i]);
    for (size_t i = 0; i < scene->desc.model->material_count; i++)
        kiln_material_release(scene->materials[i].data);
    kiln_material_release(scene->post_process.data);
    free(scene->handles.items);
    free(scene->images.items);
    free(scene->materials);
    free(scene->draws);
    free(scene);
}
