/* The renderer's passes. They find each other's results in the graph's scope, and none knows how many devices draw. */
#include "render/scene/camera.h"
#include "render/scene/parts.h"

#include "core/text.h"

#define TEXTURE(graph, ...) kiln_scene_create_texture((graph), KILN_DESC(kiln_gpu_texture_desc, .label = __VA_ARGS__))
#define BUFFER(graph, ...) kiln_graph_create_buffer((graph), KILN_DESC(kiln_gpu_buffer_desc, .label = __VA_ARGS__))

enum {
    BLOOM_MIPS = 6
};

/* What shades a pass's surfaces. Either may be null. */
typedef struct shading {
    kiln_graph_resource shadow_map, screen_light;
} shading;

typedef struct frame {
    const kiln_scene *scene;
    kiln_camera camera;
    kiln_shadow_view sun;
    vec3 to_sun;
    uint32_t width, height, supersampling;
    kiln_graph_resource draws, shadow_views, color, depth, whole_depth, bloom;
    shading shadings[2]; /* Of what is opaque, and of what is translucent. */
} frame;

/* Only in the scope if there is one. */
typedef struct depth_prepass {
    kiln_graph_resource depth;
} depth_prepass;

typedef struct mesh_work {
    const frame *frame;
    mesh_pass pass;
    bool translucent;
    bool skips_traced;
} mesh_work;

typedef struct bloom_work {
    const kiln_scene *scene;
    kiln_graph_resource source;
    uint32_t mip;
    float threshold;
    bool adds;
} bloom_work;

/* Each device culls against the frustum of its own strip. */
static void record_cull(kiln_graph_context *context, const void *data) {
    const frame *it = ((const mesh_work *)data)->frame;
    kiln_gpu_rect strip = kiln_graph_strip(context, it->width, it->height);
    float edges[] = {(float)strip.x * 2 / (float)it->width - 1,
                     (float)(strip.x + strip.width) * 2 / (float)it->width - 1, -1, 1};
    struct {
        vec4 planes[4];
        uint32_t count[4];
    } frustum = {.count = {it->scene->meshes->object_count}};
    for (int side = 0; side < 4; side++)
        for (int i = 0; i < 4; i++)
            frustum.planes[side][i] = (side % 2 ? -1.f : 1.f) * (it->camera.world_to_clip[i][side / 2] -
                                                                 edges[side] * it->camera.world_to_clip[i][3]);
    kiln_gpu_view views[] = {it->scene->meshes->objects, {.buffer = kiln_graph_buffer(context, it->draws)}};
    kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_cull_layout, views, &frustum);
    kiln_gpu_dispatch(kiln_graph_commands(context),
                      KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = it->scene->own[OWN_CULL], .arguments = &argument,
                                .argument_count = 1, .groups = {(frustum.count[0] + 63) / 64}));
}

static void record_shadow_views(kiln_graph_context *context, const void *data) {
    const frame *it = ((const mesh_work *)data)->frame;
    kiln_gpu_update_buffer(kiln_graph_commands(context),
                           (kiln_gpu_address){kiln_graph_buffer(context, it->shadow_views), 0}, &it->sun,
                           sizeof it->sun);
}

static kiln_gpu_argument lighting(kiln_graph_context *context, const frame *it, shading by) {
    const kiln_scene *scene = it->scene;
    vec4 constants[6] = {{it->to_sun[0], it->to_sun[1], it->to_sun[2], by.shadow_map.bits ? 1.f : 0.f},
                         {2.7f, 2.55f, 2.3f},
                         {SKY_SCALE, SKY_SCALE, SKY_SCALE, SKY_MIPS - 1}};
    kiln_gpu_view views[] = {
        {.buffer = scene->no_lights},
        {.buffer = kiln_graph_buffer(context, it->shadow_views)},
        {.texture = by.shadow_map.bits ? kiln_graph_texture(context, by.shadow_map) : scene->no_shadow_map},
        {.texture = scene->sky},
        {.texture = scene->no_lightmap},
        {.texture = scene->no_volume},
        {.texture = by.screen_light.bits ? kiln_graph_texture(context, by.screen_light) : scene->fallbacks[0][0]},
        {.sampler = scene->smooth},
        {.sampler = scene->comparing}};
    return kiln_graph_argument(context, &kiln_mesh_pass_layouts[BASE_PASS], views, constants);
}

static bool is_in_pass(const mesh_work *work, const scene_draw *draw) {
    return draw->pipelines[work->pass].bits &&
           (draw->material->data->blend == KILN_MATERIAL_TRANSLUCENT) == work->translucent &&
           !(work->skips_traced && kiln_draw_is_traced(draw));
}

static bool draws_anything(mesh_work work) {
    const scene_meshes *meshes = work.frame->scene->meshes;
    for (size_t i = 0; i < meshes->draw_count; i++)
        if (is_in_pass(&work, &meshes->draws[i]))
            return true;
    return false;
}

static void record_meshes(kiln_graph_context *context, const void *data) {
    const mesh_work *work = data;
    const frame *it = work->frame;
    kiln_gpu_argument arguments[4] = {
        kiln_graph_argument(context, &kiln_view_layout, NULL, &it->camera),
        work->pass == BASE_PASS ? lighting(context, it, it->shadings[work->translucent])
                                : kiln_graph_argument(context, &kiln_mesh_pass_layouts[work->pass], NULL, &it->sun)};
    kiln_gpu_buffer culled = work->pass == SHADOW_PASS ? (kiln_gpu_buffer){0} : kiln_graph_buffer(context, it->draws);
    const scene_meshes *meshes = it->scene->meshes;
    for (const scene_draw *draw = meshes->draws; draw < meshes->draws + meshes->draw_count; draw++) {
        if (!is_in_pass(work, draw))
            continue;
        kiln_gpu_indirect indirect = {.parameters = {culled, (uint64_t)draw->first_object * 20},
                                      .draw_count = draw->source->instance_count};
        arguments[2] = draw->material->argument;
        arguments[3] = draw->argument;
        kiln_graph_draw(context,
                        KILN_DESC(kiln_gpu_draw_desc, .pipeline = draw->pipelines[work->pass], .arguments = arguments,
                                  .argument_count = 4, .vertex_buffers = draw->streams, .vertex_buffer_count = 2,
                                  .indices = {meshes->indices, 0}, .count = draw->source->primitive->index_count,
                                  .first = draw->first_index, .instance_count = draw->source->instance_count,
                                  .indirect = culled.bits ? &indirect : NULL));
    }
}

static void record_depth_copy(kiln_graph_context *context, const void *data) {
    const frame *it = ((const mesh_work *)data)->frame;
    kiln_gpu_view view = {.texture = kiln_graph_texture(context, it->depth)};
    kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_depth_layout, &view, NULL);
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = it->scene->own[OWN_COPY_DEPTH],
                                       .arguments = &argument, .argument_count = 1, .count = 3));
}

static void record_bloom(kiln_graph_context *context, const void *data) {
    const bloom_work *it = data;
    kiln_gpu_view views[] = {
        {.texture = kiln_graph_texture(context, it->source), .subresources = {.mip = it->mip, .mip_count = 1}},
        {.sampler = it->scene->smooth}};
    kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_bloom_layout, views, (vec4){it->threshold});
    kiln_graph_draw(context,
                    KILN_DESC(kiln_gpu_draw_desc, .pipeline = it->scene->own[it->adds ? OWN_BLOOM_UP : OWN_BLOOM_DOWN],
                              .arguments = &argument, .argument_count = 1, .count = 3));
}

/* The place of the post-process material's bloom among its views, or -1. */
static int bloom_slot(const kiln_scene *scene) {
    const kiln_material *data = scene->post_process->data;
    for (uint32_t i = 0; i < data->texture_count; i++)
        if (kiln_text_equal(data->textures[i].name, "bloom"))
            return (int)i * 2;
    return -1;
}

static void record_post_process(kiln_graph_context *context, const void *data) {
    const frame *it = ((const mesh_work *)data)->frame;
    const kiln_scene *scene = it->scene;
    scene_material material = *scene->post_process;
    kiln_camera camera = it->camera;
    glm_vec4_scale(camera.viewport, (float)it->supersampling, camera.viewport);
    if (bloom_slot(scene) >= 0)
        material.views[bloom_slot(scene)] =
            (kiln_gpu_view){.texture = kiln_graph_texture(context, it->bloom), .subresources.mip_count = 1};
    kiln_gpu_view views[] = {{.texture = kiln_graph_texture(context, it->color)},
                             {.texture = kiln_graph_texture(context, it->whole_depth)},
                             {.sampler = scene->smooth},
                             {.sampler = scene->nearest}};
    kiln_gpu_argument arguments[] = {
        kiln_graph_argument(context, &kiln_view_layout, NULL, &camera),
        kiln_graph_argument(context, &kiln_post_layout, views, NULL),
        kiln_graph_argument(context, &material.layout, material.views, material.data->constants)};
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = scene->post, .arguments = arguments,
                                       .argument_count = 3, .count = 3));
}

static kiln_graph_resource add_shadow_map(kiln_graph *graph, const char *name, mesh_work work) {
    kiln_graph_resource map = TEXTURE(graph, "shadow map", .format = DEPTH_FORMAT, .shape = KILN_GPU_SHAPE_2D_ARRAY,
                                      .width = SHADOW_SIDE, .height = SHADOW_SIDE);
    SCENE_PASS(graph, name, record_meshes, &work, sizeof work, .policy = KILN_GRAPH_ON_ALL, .whole = true,
               KILN_GRAPH_USES(WRITE(map, DEPTH_WRITE, .clear = {1})));
    return map;
}

/* Rays start only from the nearest opaque surface, so what is translucent still needs the whole map. */
static void add_shadows(kiln_graph *graph, frame *it, bool has_rays) {
    it->shadow_views = BUFFER(graph, "shadow views", .size = sizeof it->sun);
    SCENE_PASS(graph, "shadow views", record_shadow_views, KILN_GRAPH_DATA(mesh_work, .frame = it),
               .policy = KILN_GRAPH_ON_ALL, .whole = true, KILN_GRAPH_USES(WRITE(it->shadow_views, COPY_DEST)));
    mesh_work all = {.frame = it, .pass = SHADOW_PASS}, untraced = {it, SHADOW_PASS, .skips_traced = true};
    if (!has_rays || draws_anything((mesh_work){it, BASE_PASS, .translucent = true}))
        it->shadings[1].shadow_map = add_shadow_map(graph, "sun shadow", all);
    if (!has_rays)
        it->shadings[0].shadow_map = it->shadings[1].shadow_map;
    else if (draws_anything(untraced))
        it->shadings[0].shadow_map = add_shadow_map(graph, "untraced shadow", untraced);
}

static void add_culling(kiln_graph *graph, frame *it) {
    it->draws = BUFFER(graph, "indirect draws", .size = (uint64_t)it->scene->meshes->object_count * 20);
    SCENE_PASS(graph, "cull", record_cull, KILN_GRAPH_DATA(mesh_work, .frame = it), .policy = KILN_GRAPH_ON_ALL,
               .queue = KILN_GPU_QUEUE_COMPUTE, KILN_GRAPH_USES(WRITE(it->draws, SHADER_WRITE)));
}

static void add_depth_prepass(kiln_graph *graph, frame *it) {
    kiln_graph_resource depth = it->depth =
        TEXTURE(graph, "depth", .format = DEPTH_FORMAT, .width = it->width, .height = it->height);
    SCENE_PASS(graph, "depth pre-pass", record_meshes, KILN_GRAPH_DATA(mesh_work, .frame = it, .pass = DEPTH_PASS),
               .policy = KILN_GRAPH_ON_ALL,
               KILN_GRAPH_USES(READ(it->draws, INDIRECT), WRITE(depth, DEPTH_WRITE, .clear = {1})));
    KILN_GRAPH_PUT(graph, depth_prepass, depth);
}

static void add_surfaces(kiln_graph *graph, frame *it) {
    const depth_prepass *prepass = KILN_GRAPH_GET(graph, depth_prepass);
    it->depth = prepass ? prepass->depth
                        : TEXTURE(graph, "depth", .format = DEPTH_FORMAT, .width = it->width, .height = it->height);
    it->color = TEXTURE(graph, "scene colour", .format = HDR_FORMAT, .width = it->width, .height = it->height);
    kiln_graph_use depth = WRITE(it->depth, DEPTH_WRITE, .clear = {1});
    depth.access = prepass ? KILN_GRAPH_ACCESS_MODIFY : depth.access;
    SCENE_PASS(graph, "base", record_meshes, KILN_GRAPH_DATA(mesh_work, .frame = it, .pass = BASE_PASS),
               .policy = KILN_GRAPH_ON_ALL,
               KILN_GRAPH_USES(READ(it->draws, INDIRECT), READ(it->shadings[0].shadow_map, SHADER_READ),
                               READ(it->shadings[0].screen_light, SHADER_READ), READ(it->shadow_views, SHADER_READ),
                               depth, WRITE(it->color, COLOR_TARGET, .clear = {0.03f, 0.035f, 0.048f, 1})));
    SCENE_PASS(graph, "translucency", record_meshes, KILN_GRAPH_DATA(mesh_work, it, BASE_PASS, .translucent = true),
               .policy = KILN_GRAPH_ON_ALL,
               KILN_GRAPH_USES(READ(it->draws, INDIRECT), READ(it->shadings[1].shadow_map, SHADER_READ),
                               READ(it->shadow_views, SHADER_READ), READ(it->depth, DEPTH_READ),
                               MODIFY(it->color, COLOR_TARGET, .travel = KILN_GRAPH_TO_PRIMARY)));
}

static void add_depth_copy(kiln_graph *graph, frame *it, kiln_graph_travel travel) {
    it->whole_depth =
        TEXTURE(graph, "scene depth", .format = KILN_GPU_FORMAT_R32F, .width = it->width, .height = it->height);
    SCENE_PASS(graph, "depth to colour", record_depth_copy, KILN_GRAPH_DATA(mesh_work, .frame = it),
               .policy = KILN_GRAPH_ON_ALL,
               KILN_GRAPH_USES(READ(it->depth, SHADER_READ),
                               WRITE(it->whole_depth, COLOR_TARGET, .clear = {1}, .travel = travel)));
}

static void add_bloom(kiln_graph *graph, frame *it) {
    uint32_t width = KILN_MAX(it->width / 2, 1u), height = KILN_MAX(it->height / 2, 1u), mips = 1;
    while (mips < BLOOM_MIPS && KILN_MAX(width, height) >> mips)
        mips++;
    it->bloom = TEXTURE(graph, "bloom", .format = HDR_FORMAT, .width = width, .height = height, .mips = mips);
    for (uint32_t mip = 0; mip < mips; mip++) {
        bloom_work work = {it->scene, mip ? it->bloom : it->color, mip ? mip - 1 : 0, mip ? 0 : 1, false};
        SCENE_PASS(graph, "bloom down", record_bloom, &work, sizeof work,
                   KILN_GRAPH_USES(READ(work.source, SHADER_READ, .subresources = {.mip = work.mip, .mip_count = 1}),
                                   WRITE(it->bloom, COLOR_TARGET, .subresources.mip = mip)));
    }
    for (uint32_t mip = mips - 1; mip; mip--)
        SCENE_PASS(graph, "bloom up", record_bloom, KILN_GRAPH_DATA(bloom_work, it->scene, it->bloom, mip, 0, true),
                   KILN_GRAPH_USES(READ(it->bloom, SHADER_READ, .subresources = {.mip = mip, .mip_count = 1}),
                                   MODIFY(it->bloom, COLOR_TARGET, .subresources.mip = mip - 1)));
}

static int compare_draws(const void *left, const void *right) {
    const scene_draw *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->first_object > b->first_object) - (a->first_object < b->first_object);
}

/* What is translucent goes from far to near, and the rest by material. */
static void sort_draws(scene_meshes *meshes, vec3 camera) {
    for (scene_draw *draw = meshes->draws; draw < meshes->draws + meshes->draw_count; draw++) {
        vec3 center;
        glm_aabb_center(draw->source->boxes[0], center);
        draw->order = draw->material->data->blend == KILN_MATERIAL_TRANSLUCENT
                          ? -(double)glm_vec3_distance(center, camera)
                          : draw->source->primitive->material;
    }
    kiln_sort(meshes->draws, meshes->draw_count, sizeof *meshes->draws, compare_draws);
}

bool kiln_scene_needs_depth_pass(const kiln_scene_view *view) {
    return view->depth_prepass || view->shadows || view->occlusion;
}

static kiln_graph_resource add_passes(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view) {
    kiln_scene_view large = *view;
    large.width *= view->supersampling;
    large.height *= view->supersampling;
    kiln_graph_begin_scope(graph);
    KILN_GRAPH_PUT(graph, frame, .scene = scene, .camera = kiln_frame_camera(scene->meshes->model, &large),
                   .width = large.width, .height = large.height, .supersampling = view->supersampling);
    frame *it = KILN_GRAPH_GET(graph, frame);
    if (!it)
        return (kiln_graph_resource){0};
    it->sun = kiln_frame_sun(scene->meshes->model, view, SHADOW_SIDE, it->to_sun);
    sort_draws(scene->meshes, it->camera.position_time);
    add_culling(graph, it);
    scene->indirect_draws = it->draws;
    screen_light light = kiln_scene_plan_screen_light(scene, graph, view);
    add_shadows(graph, it, light.has_sun);
    if (kiln_scene_needs_depth_pass(view))
        add_depth_prepass(graph, it);
    if (light.has_sun || light.occlusion) {
        /* Occluders may lie in any strip. */
        add_depth_copy(graph, it, KILN_GRAPH_TO_ALL);
        it->shadings[0].screen_light =
            kiln_scene_add_screen_light(scene, graph, &large, light, it->whole_depth, it->to_sun);
    }
    add_surfaces(graph, it);
    if (!it->whole_depth.bits)
        add_depth_copy(graph, it, KILN_GRAPH_TO_PRIMARY);
    add_bloom(graph, it);
    kiln_graph_resource picture =
        TEXTURE(graph, "picture", .format = KILN_GPU_FORMAT_RGBA8_SRGB, .width = view->width, .height = view->height);
    kiln_graph_resource bloom = bloom_slot(scene) < 0 ? (kiln_graph_resource){0} : it->bloom;
    SCENE_PASS(graph, "post-process", record_post_process, KILN_GRAPH_DATA(mesh_work, .frame = it),
               KILN_GRAPH_USES(READ(it->color, SHADER_READ), READ(it->whole_depth, SHADER_READ),
                               READ(bloom, SHADER_READ, .subresources.mip_count = 1), WRITE(picture, COLOR_TARGET)));
    kiln_graph_end_scope(graph);
    return picture;
}

kiln_graph_resource kiln_scene_declare(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view) {
    scene->passes.count = scene->targets.count = 0;
    scene->shown_buffer = (kiln_graph_resource){0};
    KILN_GRAPH_PUT(graph, scene_inspection, .scene = scene, .view = view);
    kiln_graph_resource picture = add_passes(scene, graph, view);
    if (scene->shown_buffer.bits)
        kiln_graph_export(graph, scene->shown_buffer, KILN_GPU_STATE_COPY_SOURCE);
    if (view->counts_culled && scene->indirect_draws.bits != scene->shown_buffer.bits)
        kiln_graph_export(graph, scene->indirect_draws, KILN_GPU_STATE_COPY_SOURCE);
    const scene_inspection *it = KILN_GRAPH_GET(graph, scene_inspection);
    return it && it->shown.bits ? it->shown : picture;
}
