/* What reaches each pixel of the sun and of the surroundings, which the base pass reads as `screen_light`. */
#include "render/scene/camera.h"
#include "render/scene/parts.h"

enum {
    BLUR_MARGIN = 2
};

/* As screen.glsl reads it. */
typedef struct screen_constants {
    vec4 camera_near, forward_far, right_reach, up_lift, to_sun;
} screen_constants;

typedef struct screen_work {
    const kiln_scene *scene;
    screen_constants constants;
    uint32_t width, height;
    kiln_graph_resource depth, input; /* The world or the raw occlusion, or null. */
    own_pipeline pipeline;
} screen_work;

const char *const kiln_scene_shadows_names[] = {"map", "rays", NULL};
const char *const kiln_scene_occlusion_names[] = {"off", "screen", "rays", NULL};

static void warn_of_fallback(kiln_scene *scene, const kiln_scene_view *view, const char *why) {
    uint32_t stages =
        (view->shadows == KILN_SCENE_SHADOWS_RAYS ? 1u : 0u) | (view->occlusion == KILN_SCENE_OCCLUSION_RAYS ? 2u : 0u);
    for (uint32_t stage = 0; stage < 2; stage++)
        if ((stages & ~scene->warned_stages) >> stage & 1)
            kiln_report(scene->desc.reporter, KILN_SEVERITY_WARNING, "render.no-rays", KILN_NOWHERE, "%s, so %s", why,
                        stage ? "occlusion is from the screen's depth" : "shadows are from a map");
    scene->warned_stages = stages;
}

screen_light kiln_scene_plan_screen_light(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view) {
    screen_light plan = {view->shadows == KILN_SCENE_SHADOWS_RAYS, view->occlusion, {0}};
    bool wants_rays = plan.has_sun || plan.occlusion == KILN_SCENE_OCCLUSION_RAYS;
    bool has_rays = scene->features & KILN_GPU_FEATURE_RAY_TRACING;
    /* In a viewer they may still be compiling. */
    bool is_ready = scene->own[OWN_DEFORM].bits && (!plan.has_sun || scene->own[OWN_SUN_RAYS].bits) &&
                    (plan.occlusion != KILN_SCENE_OCCLUSION_RAYS || scene->own[OWN_OCCLUSION_RAYS].bits);
    if (wants_rays && has_rays && is_ready)
        plan.world = kiln_scene_add_ray_world(scene, graph);
    if (plan.world.bits || !wants_rays)
        scene->warned_stages = 0;
    else if (!has_rays || is_ready)
        warn_of_fallback(scene, view,
                         has_rays                  ? "the model does not fit in acceleration structures"
                         : scene->device_count > 1 ? "not every device can trace rays"
                                                   : "the device cannot trace rays");
    if (!plan.world.bits) {
        plan.has_sun = false;
        plan.occlusion = plan.occlusion ? KILN_SCENE_OCCLUSION_SCREEN : KILN_SCENE_OCCLUSION_OFF;
    }
    if (!scene->own[OWN_OCCLUSION_SCREEN].bits || !scene->own[OWN_OCCLUSION_BLUR].bits)
        plan.occlusion = KILN_SCENE_OCCLUSION_OFF;
    scene->shadows = plan.has_sun ? KILN_SCENE_SHADOWS_RAYS : KILN_SCENE_SHADOWS_MAP;
    scene->occlusion = plan.occlusion;
    return plan;
}

static screen_constants describe_screen(kiln_model *model, const kiln_scene_view *view, const vec3 to_sun) {
    kiln_camera camera = kiln_frame_camera(model, view);
    kiln_planes planes = kiln_frame_planes(model, view);
    float radius = glm_aabb_radius(model->box);
    /* Far from the origin, a float's own steps are what a ray must clear. */
    float lift = fmaxf(radius / 2000, glm_vec3_norm(camera.position_time) * 1e-6f);
    screen_constants out = {{[3] = planes.nearest},
                            {[3] = planes.farthest},
                            {[3] = radius / 5},
                            {[3] = lift},
                            {to_sun[0], to_sun[1], to_sun[2]}};
    vec4 *rows = camera.world_to_clip;
    glm_mat4_transpose(rows);
    glm_vec3_copy(camera.position_time, out.camera_near);
    glm_vec3_copy(rows[3], out.forward_far);
    glm_vec3_divs(rows[0], glm_vec3_norm2(rows[0]), out.right_reach);
    glm_vec3_divs(rows[1], glm_vec3_norm2(rows[1]), out.up_lift);
    return out;
}

static void record_screen(kiln_graph_context *context, const void *data) {
    const screen_work *work = data;
    kiln_gpu_view views[2] = {{.texture = kiln_graph_texture(context, work->depth)}};
    if (work->pipeline == OWN_OCCLUSION_BLUR)
        views[1].texture = kiln_graph_texture(context, work->input);
    else if (work->input.bits)
        views[1].structure = kiln_graph_structure(context, work->input);
    /* The blur reads a little past its strip, so what it reads is drawn that far. */
    kiln_gpu_rect area = kiln_graph_strip(context, work->width, work->height);
    if (work->pipeline == OWN_OCCLUSION_SCREEN || work->pipeline == OWN_OCCLUSION_RAYS) {
        area.width += BLUR_MARGIN * 2;
        area.x -= KILN_MIN(area.x, (uint32_t)BLUR_MARGIN);
    }
    kiln_gpu_argument argument =
        kiln_graph_argument(context, kiln_own_pipelines[work->pipeline].layout, views, &work->constants);
    kiln_gpu_draw(kiln_graph_commands(context),
                  KILN_DESC(kiln_gpu_draw_desc, .pipeline = work->scene->own[work->pipeline], .arguments = &argument,
                            .argument_count = 1, .count = 3, .scissor = &area));
}

static void add_pass(kiln_graph *graph, const char *name, screen_work work, own_pipeline pipeline, kiln_graph_use input,
                     kiln_graph_use output) {
    work.pipeline = pipeline;
    work.input = input.resource;
    SCENE_PASS(graph, name, record_screen, &work, sizeof work, .policy = KILN_GRAPH_ON_ALL,
               KILN_GRAPH_USES(READ(work.depth, SHADER_READ), input, output));
}

static kiln_graph_use new_target(kiln_graph *graph, const kiln_scene_view *view, const char *label,
                                 kiln_gpu_format format) {
    kiln_graph_resource texture =
        kiln_scene_create_texture(graph, KILN_DESC(kiln_gpu_texture_desc, .label = label, .format = format,
                                                   .width = view->width, .height = view->height));
    return (kiln_graph_use)KILN_GRAPH_WRITE(texture, COLOR_TARGET, .clear = {1, 1});
}

kiln_graph_resource kiln_scene_add_screen_light(const kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view,
                                                screen_light plan, kiln_graph_resource depth, const vec3 to_sun) {
    screen_work work = {.scene = scene,
                        .constants = describe_screen(scene->meshes->model, view, to_sun),
                        .width = view->width,
                        .height = view->height,
                        .depth = depth};
    kiln_graph_use light = new_target(graph, view, "screen light", SCREEN_LIGHT_FORMAT);
    kiln_graph_use world = READ(plan.world, STRUCTURE_READ);
    if (plan.has_sun) {
        add_pass(graph, "sun rays", work, OWN_SUN_RAYS, world, light);
        light.access = KILN_GRAPH_ACCESS_MODIFY;
    }
    if (!plan.occlusion)
        return light.resource;
    kiln_graph_use raw = new_target(graph, view, "raw occlusion", KILN_GPU_FORMAT_R8);
    if (plan.occlusion == KILN_SCENE_OCCLUSION_RAYS)
        add_pass(graph, "occlusion rays", work, OWN_OCCLUSION_RAYS, world, raw);
    else
        add_pass(graph, "screen occlusion", work, OWN_OCCLUSION_SCREEN, (kiln_graph_use){0}, raw);
    add_pass(graph, "occlusion blur", work, OWN_OCCLUSION_BLUR, (kiln_graph_use)READ(raw.resource, SHADER_READ), light);
    return light.resource;
}
