/* The model as rays see it: a structure for each primitive, one for each deformed draw, and one of all instances. */
#include "render/scene/parts.h"

typedef struct ray_mesh {
    kiln_gpu_structure structure;
    const kiln_primitive *primitive;
    kiln_gpu_geometry_source source; /* With no buffer of points if it is deformed: they are the frame's. */
    bool is_deformed;
    scene_draw draw; /* If it is deformed. */
} ray_mesh;

struct ray_world {
    uint64_t meshes_number, pose_number; /* What it was made for, and last built for. */
    bool is_built;
    kiln_gpu_structure top;
    ray_mesh *meshes; /* For each primitive, and then for each draw. Only some have a structure. */
    size_t mesh_count;
    uint64_t deformed_size;
    KILN_ARRAY(kiln_gpu_instance) instances;
};

typedef struct build_work {
    const kiln_scene *scene;
    kiln_graph_resource positions;
    bool is_first;
} build_work;

static void instance_to_world(const kiln_model_draw *draw, uint32_t index, mat4 out) {
    glm_mat4_mul((vec4 *)draw->to_world, draw->instances[index], out);
}

bool kiln_draw_is_traced(const scene_draw *draw) {
    const kiln_material *material = draw->material->data;
    bool is_traced =
        draw->pipelines[SHADOW_PASS].bits && material->blend == KILN_MATERIAL_OPAQUE && !material->moves_vertices;
    for (uint32_t i = 0; is_traced && i < draw->source->instance_count; i++) {
        mat4 to_world;
        instance_to_world(draw->source, i, to_world);
        is_traced = isnormal(glm_mat4_det(to_world)) && isfinite(glm_vec4_hadd(to_world[3]));
    }
    return is_traced;
}

static bool is_deformed(const kiln_model_draw *draw) {
    return draw->joint_count || draw->primitive->target_count;
}

static ray_mesh *mesh_of(const kiln_scene *scene, const kiln_model_draw *draw) {
    const kiln_model *model = scene->meshes->model;
    size_t own = model->primitives.count + (size_t)(draw - model->draws.items);
    return &scene->ray_world->meshes[is_deformed(draw) ? own : draw->primitive->number];
}

static kiln_result load_everywhere(const kiln_scene *scene, const kiln_gpu_structure_desc *desc,
                                   kiln_gpu_structure *handle) {
    for (uint32_t i = 0; i < scene->device_count; i++)
        KILN_TRY(kiln_gpu_load_structure(scene->desc.devices[i], desc, handle));
    return KILN_OK;
}

static kiln_result add_mesh(kiln_scene *scene, const scene_draw *draw) {
    ray_mesh *mesh = mesh_of(scene, draw->source);
    const kiln_primitive *primitive = draw->source->primitive;
    if (mesh->structure.bits || primitive->index_count < 3)
        return KILN_OK;
    *mesh = (ray_mesh){.primitive = primitive,
                       .source = {draw->streams[0], {scene->meshes->indices, (uint64_t)draw->first_index * 4}},
                       .is_deformed = is_deformed(draw->source),
                       .draw = *draw};
    if (mesh->is_deformed) {
        uint64_t size = primitive->vertex_count * sizeof(vec4);
        mesh->source.points = (kiln_gpu_address){.offset = scene->ray_world->deformed_size};
        scene->ray_world->deformed_size += size + -size % KILN_GPU_CONSTANT_ALIGNMENT;
    }
    kiln_gpu_geometry geometry = {.count = primitive->index_count / 3,
                                  .stride = mesh->is_deformed ? sizeof(vec4) : sizeof(kiln_vertex),
                                  .index_size = 4,
                                  .vertex_count = primitive->vertex_count};
    return load_everywhere(scene,
                           KILN_DESC(kiln_gpu_structure_desc, .label = mesh->is_deformed ? "deformed mesh" : "mesh",
                                     .geometries = &geometry, .geometry_count = 1, .updatable = mesh->is_deformed),
                           &mesh->structure);
}

static kiln_result create_world(kiln_scene *scene) {
    const scene_meshes *meshes = scene->meshes;
    size_t count = meshes->model->primitives.count + meshes->draw_count;
    ray_world *world = scene->ray_world = KILN_NEW(ray_world, 1);
    *world = (ray_world){.meshes_number = meshes->number, .meshes = KILN_NEW(ray_mesh, count), .mesh_count = count};
    kiln_result result = load_everywhere(
        scene,
        KILN_DESC(kiln_gpu_structure_desc, .label = "world", .instance_count = KILN_MAX(meshes->object_count, 1u)),
        &world->top);
    for (size_t i = 0; !result && i < meshes->draw_count; i++)
        result = add_mesh(scene, &meshes->draws[i]);
    return result;
}

void kiln_scene_release_ray_world(kiln_scene *scene) {
    ray_world *world = scene->ray_world;
    if (!world)
        return;
    kiln_gpu_release(scene->desc.gpu, world->top.bits);
    for (size_t i = 0; i < world->mesh_count; i++)
        kiln_gpu_release(scene->desc.gpu, world->meshes[i].structure.bits);
    free(world->meshes);
    free(world->instances.items);
    free(world);
    scene->ray_world = NULL;
}

/* Not once the model has been replaced, or the scene has moved. */
static bool is_current(const kiln_scene *scene) {
    bool holds = scene->ray_world && scene->ray_world->meshes_number == scene->meshes->number;
    for (uint32_t i = 0; holds && i < scene->device_count; i++)
        holds = kiln_gpu_is_loaded(scene->desc.devices[i], scene->ray_world->top.bits);
    return holds;
}

static void record_deform(kiln_graph_context *context, const void *data) {
    const build_work *work = data;
    const ray_world *world = work->scene->ray_world;
    kiln_gpu_buffer pose = work->scene->meshes->pose;
    for (const ray_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++) {
        if (!mesh->is_deformed)
            continue;
        const scene_draw *draw = &mesh->draw;
        uint32_t counts[4] = {mesh->primitive->vertex_count, mesh->primitive->target_count, draw->source->joint_count};
        kiln_gpu_view views[] = {
            {.buffer = draw->streams[0].buffer,
             .offset = draw->streams[0].offset,
             .size = counts[0] * sizeof(kiln_vertex)},
            {.buffer = pose, .offset = draw->joints, .size = KILN_MAX(counts[2], 1u) * sizeof(mat4)},
            draw->deltas,
            {.buffer = pose, .offset = draw->weights, .size = KILN_MAX(counts[1], 1u) * sizeof(float)},
            {.buffer = kiln_graph_buffer(context, work->positions),
             .offset = mesh->source.points.offset,
             .size = counts[0] * sizeof(vec4)}};
        kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_deform_layout, views, counts);
        kiln_gpu_dispatch(kiln_graph_commands(context),
                          KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = work->scene->own[OWN_DEFORM],
                                    .arguments = &argument, .argument_count = 1, .groups = {(counts[0] + 63) / 64}));
    }
}

static bool needs_build(const build_work *work, const ray_mesh *mesh) {
    return mesh->structure.bits && (work->is_first || mesh->is_deformed);
}

static void record_meshes(kiln_graph_context *context, const void *data) {
    const build_work *work = data;
    const ray_world *world = work->scene->ray_world;
    for (const ray_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++) {
        if (!needs_build(work, mesh))
            continue;
        kiln_gpu_geometry_source source = mesh->source;
        if (mesh->is_deformed)
            source.points.buffer = kiln_graph_buffer(context, work->positions);
        kiln_gpu_build_structure(kiln_graph_commands(context),
                                 KILN_DESC(kiln_gpu_structure_build_desc, .structure = mesh->structure,
                                           .sources = &source, .source_count = 1, .update = !work->is_first));
    }
}

static void record_top(kiln_graph_context *context, const void *data) {
    const ray_world *world = ((const build_work *)data)->scene->ray_world;
    kiln_gpu_build_structure(kiln_graph_commands(context),
                             KILN_DESC(kiln_gpu_structure_build_desc, .structure = world->top,
                                       .instances = world->instances.items,
                                       .instance_count = (uint32_t)world->instances.count));
}

static void list_instances(const kiln_scene *scene) {
    ray_world *world = scene->ray_world;
    world->instances.count = 0;
    for (const scene_draw *draw = scene->meshes->draws; draw < scene->meshes->draws + scene->meshes->draw_count;
         draw++) {
        kiln_gpu_instance instance = {.structure = mesh_of(scene, draw->source)->structure};
        uint32_t count = instance.structure.bits && kiln_draw_is_traced(draw) ? draw->source->instance_count : 0;
        for (uint32_t i = 0; i < count; i++) {
            mat4 to_world;
            instance_to_world(draw->source, i, to_world);
            glm_mat4_transpose(to_world);
            memcpy(instance.transform, to_world, sizeof instance.transform);
            KILN_PUSH(world->instances, instance);
        }
    }
}

/* With nothing to do they are still declared, and culled, so that a viewer's list of passes holds still. */
static void add_idle_builds(kiln_graph *graph) {
    SCENE_PASS(graph, "deform");
    SCENE_PASS(graph, "mesh structures");
    SCENE_PASS(graph, "world structure");
}

static void add_builds(const kiln_scene *scene, kiln_graph *graph, kiln_graph_resource top) {
    const ray_world *world = scene->ray_world;
    build_work work = {.scene = scene, .is_first = !world->is_built};
#define ON_EACH &work, sizeof work, .policy = KILN_GRAPH_ON_ALL, .whole = true, .queue = KILN_GPU_QUEUE_COMPUTE
    if (world->deformed_size)
        work.positions = kiln_graph_create_buffer(
            graph, KILN_DESC(kiln_gpu_buffer_desc, .label = "deformed positions", .size = world->deformed_size));
    SCENE_PASS(graph, "deform", record_deform, ON_EACH, KILN_GRAPH_USES(WRITE(work.positions, SHADER_WRITE)));
    kiln_graph_use *uses = KILN_NEW(kiln_graph_use, world->mesh_count + 1);
    uint32_t count = 0;
    for (const ray_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++)
        if (needs_build(&work, mesh))
            uses[count++] =
                (kiln_graph_use){.resource = kiln_graph_import_structure(graph, mesh->structure),
                                 .access = work.is_first ? KILN_GRAPH_ACCESS_WRITE : KILN_GRAPH_ACCESS_MODIFY,
                                 .state = KILN_GPU_STATE_STRUCTURE_WRITE};
    uses[count] = (kiln_graph_use)READ(work.positions, BUILD_INPUT);
    SCENE_PASS(graph, "mesh structures", record_meshes, ON_EACH, .uses = uses, .use_count = count + 1);
    for (uint32_t i = 0; i < count; i++)
        uses[i] = (kiln_graph_use)READ(uses[i].resource, STRUCTURE_READ);
    uses[count] = (kiln_graph_use)WRITE(top, STRUCTURE_WRITE);
    SCENE_PASS(graph, "world structure", record_top, ON_EACH, .uses = uses, .use_count = count + 1);
    free(uses);
}

kiln_graph_resource kiln_scene_add_ray_world(kiln_scene *scene, kiln_graph *graph) {
    if (!is_current(scene)) {
        kiln_scene_release_ray_world(scene);
        if (create_world(scene) != KILN_OK) {
            kiln_scene_release_ray_world(scene);
            return (kiln_graph_resource){0};
        }
    }
    ray_world *world = scene->ray_world;
    kiln_graph_resource top = kiln_graph_import_structure(graph, world->top);
    if (!world->is_built || world->pose_number != scene->pose_number) {
        list_instances(scene);
        add_builds(scene, graph, top);
    } else {
        add_idle_builds(graph);
    }
    world->is_built = true;
    world->pose_number = scene->pose_number;
    return top;
}
