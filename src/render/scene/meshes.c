/* Putting a model's meshes and its pose on the devices. */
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

static const kiln_gpu_states readable = KILN_GPU_STATE_SHADER_READ | KILN_GPU_STATE_BUILD_INPUT;

/* Nothing still needs a view, which gets the start of the buffer. */
static kiln_gpu_view place(uint64_t *end, size_t size) {
    kiln_gpu_view view = {.offset = size ? *end : 0, .size = size ? size : sizeof(mat4)};
    *end += size + -size % KILN_GPU_CONSTANT_ALIGNMENT;
    return view;
}

static kiln_gpu_view pack(kiln_buffer *data, const void *bytes, size_t size) {
    static const char padding[KILN_GPU_CONSTANT_ALIGNMENT] = {0};
    kiln_gpu_view view = place(&(uint64_t){data->size}, size);
    if (size) {
        kiln_buffer_add(data, bytes, size);
        kiln_buffer_add(data, padding, -size % sizeof padding);
    }
    return view;
}

static placed_primitive *pack_primitives(scene_meshes *meshes, kiln_buffer *data) {
    const kiln_model *model = meshes->model;
    placed_primitive *placed = KILN_NEW(placed_primitive, model->primitives.count);
    kiln_buffer indices = {0};
    for (size_t i = 0; i < model->primitives.count; i++) {
        const kiln_primitive *from = model->primitives.items[i];
        placed[i].vertices = pack(data, from->vertices, from->vertex_count * sizeof(kiln_vertex)).offset;
        placed[i].deltas = pack(data, from->deltas, sizeof(kiln_morph_delta) * from->vertex_count * from->target_count);
        placed[i].first_index = (uint32_t)(indices.size / 4);
        kiln_buffer_add(&indices, from->indices, from->index_count * sizeof(uint32_t));
    }
    meshes->indices =
        kiln_group_buffer(meshes->group, "indices", KILN_GPU_STATE_INDICES | readable, indices.data, indices.size);
    kiln_buffer_free(&indices);
    return placed;
}

static void pack_draw(scene_meshes *meshes, size_t index, const placed_primitive *primitives, kiln_buffer *data,
                      kiln_gpu_view views[3]) {
    kiln_model_draw *from = &meshes->model->draws.items[index];
    const placed_primitive *placed = &primitives[from->primitive->number];
    scene_draw *draw = &meshes->draws[index];
    *draw = (scene_draw){.source = from, .first_index = placed->first_index, .first_object = meshes->object_count};
    meshes->object_count += from->instance_count;
    draw->argument.offset = place(&meshes->pose_size, sizeof(draw_constants)).offset;
    draw->streams[0].offset = placed->vertices;
    draw->streams[1].offset = pack(data, from->instances, from->instance_count * sizeof(mat4)).offset;
    views[0] = place(&meshes->pose_size, from->joint_count * sizeof(mat4));
    views[1] = placed->deltas;
    views[2] = place(&meshes->pose_size, from->primitive->target_count * sizeof(float));
    draw->joints = views[0].offset;
    draw->weights = views[2].offset;
}

scene_meshes *kiln_meshes_create(scene_groups *groups, kiln_model *model) {
    scene_meshes *meshes = KILN_NEW(scene_meshes, 1);
    *meshes = (scene_meshes){.model = model,
                             .group = kiln_group_create(groups),
                             .draws = KILN_NEW(scene_draw, model->draws.count),
                             .draw_count = model->draws.count};
    kiln_buffer data = {0};
    placed_primitive *primitives = pack_primitives(meshes, &data);
    kiln_gpu_view(*views)[3] = kiln_alloc(meshes->draw_count, sizeof *views);
    for (size_t i = 0; i < meshes->draw_count; i++)
        pack_draw(meshes, i, primitives, &data, views[i]);
    meshes->objects = place(&meshes->pose_size, meshes->object_count * sizeof(cull_object));
    LOAD(meshes->group, BUFFER, &meshes->pose,
         KILN_DESC(kiln_gpu_buffer_desc, .label = "pose", .size = meshes->pose_size, .memory = KILN_GPU_MEMORY_UPLOAD,
                   .usage = KILN_GPU_STATE_CONSTANTS | KILN_GPU_STATE_SHADER_READ));
    meshes->objects.buffer = meshes->pose;
    kiln_gpu_buffer fixed =
        kiln_group_buffer(meshes->group, "meshes", KILN_GPU_STATE_VERTICES | readable, data.data, data.size);
    for (size_t i = 0; i < meshes->draw_count; i++) {
        scene_draw *draw = &meshes->draws[i];
        draw->streams[0].buffer = draw->streams[1].buffer = views[i][1].buffer = fixed;
        draw->deltas = views[i][1];
        draw->argument.constants = views[i][0].buffer = views[i][2].buffer = meshes->pose;
        LOAD(meshes->group, VIEWS, &draw->argument.views,
             KILN_DESC(kiln_gpu_views_desc, .label = "draw", .layout = kiln_draw_layout, .views = views[i],
                       .view_count = 3));
    }
    kiln_buffer_free(&data);
    free(primitives);
    free(views);
    return meshes;
}

void kiln_meshes_destroy(scene_meshes *meshes) {
    kiln_group_destroy(meshes->group);
    free(meshes->draws);
    free(meshes);
}

bool kiln_draw_is_mirrored(const scene_draw *draw) {
    mat4 first;
    glm_mat4_mul(draw->source->to_world, draw->source->instances[0], first);
    return glm_mat4_det(first) < 0;
}

static void write_draw(const scene_meshes *meshes, const scene_draw *draw, char *pose) {
    kiln_model_draw *from = draw->source;
    const kiln_primitive *primitive = from->primitive;
    /* The axes are those of the base pass: HDR, SKY_LIGHT and SHADOWS. */
    draw_constants constants = {.morph = {primitive->target_count, primitive->vertex_count}, .axes = {1, 1, 1}};
    glm_mat4_mul(from->to_world, from->factory == 1 ? GLM_MAT4_IDENTITY : from->instances[0], constants.to_world);
    memcpy(pose + draw->argument.offset, &constants, sizeof constants);
    if (from->joint_count)
        memcpy(pose + draw->joints, from->joints, from->joint_count * sizeof(mat4));
    if (primitive->target_count)
        memcpy(pose + draw->weights, from->weights, primitive->target_count * sizeof(float));
    for (uint32_t i = 0; i < from->instance_count; i++) {
        cull_object object = {.draw = {primitive->index_count, draw->first_index, i}};
        glm_aabb_center(from->boxes[i], object.center);
        glm_vec3_sub(from->boxes[i][1], object.center, object.extent);
        if (draw->material->data->moves_vertices)
            glm_vec3_fill(object.extent, 1e30f);
        memcpy(pose + meshes->objects.offset + (draw->first_object + i) * sizeof object, &object, sizeof object);
    }
}

kiln_result kiln_meshes_write_pose(const scene_meshes *meshes, kiln_gpu_device *device) {
    void *pose;
    kiln_result result = kiln_gpu_map(device, (kiln_gpu_address){meshes->pose, 0}, 0, &pose);
    for (size_t i = 0; !result && i < meshes->draw_count; i++)
        write_draw(meshes, &meshes->draws[i], pose);
    return result ? result : kiln_gpu_unmap(device, (kiln_gpu_address){meshes->pose, 0}, 0);
}
