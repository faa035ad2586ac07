/* Looking inside a frame: the list of its passes, any one's output, and what culling kept. */
#include "render/scene/camera.h"
#include "render/scene/parts.h"

typedef struct show_work {
    const kiln_scene *scene;
    kiln_graph_resource source;
    kiln_gpu_subresources range;
    vec4 constants;
} show_work;

kiln_graph_resource kiln_scene_create_texture(kiln_graph *graph, const kiln_gpu_texture_desc *desc) {
    scene_inspection *it = KILN_GRAPH_GET(graph, scene_inspection);
    scene_target target = {kiln_graph_create_texture(graph, desc), desc->format};
    if (it)
        KILN_PUSH(it->scene->targets, target);
    return target.resource;
}

static void record_show(kiln_graph_context *context, const void *data) {
    const show_work *it = data;
    kiln_gpu_view view = {
        .texture = kiln_graph_texture(context, it->source), .subresources = it->range, .shape = KILN_GPU_SHAPE_2D};
    kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_show_layout, &view, it->constants);
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = it->scene->own[OWN_SHOW], .arguments = &argument,
                                       .argument_count = 1, .count = 3));
}

/* It follows the pass at once, so it sees this version of the texture and no later one. */
static void show_texture(kiln_graph *graph, scene_inspection *it, const kiln_graph_pass_desc *pass,
                         const kiln_graph_use *use, const scene_target *target) {
    kiln_planes planes = kiln_frame_planes(it->scene->meshes->model, it->view);
    bool is_depth = kiln_gpu_format_describe(target->format)->depth || target->format == KILN_GPU_FORMAT_R32F;
    bool is_grey = is_depth || target->format == KILN_GPU_FORMAT_R8 || target->format == KILN_GPU_FORMAT_R16F;
    /* What every device draws whole is seen from the sun, with no perspective. */
    show_work work = {it->scene,
                      use->resource,
                      {use->subresources.mip, 1, use->subresources.layer, 1},
                      {is_grey, is_depth && !pass->whole ? planes.nearest / planes.farthest : 1}};
    bool is_in_strips = pass->policy && !pass->whole && !use->travel;
    it->shown = kiln_graph_create_texture(graph, KILN_DESC(kiln_gpu_texture_desc, .label = "pass output",
                                                           .format = KILN_SCENE_PICTURE_FORMAT,
                                                           .width = it->view->width, .height = it->view->height));
    KILN_GRAPH_PASS(
        graph, "show", record_show, &work, sizeof work, .policy = is_in_strips ? pass->policy : KILN_GRAPH_ON_PRIMARY,
        KILN_GRAPH_USES(KILN_GRAPH_READ(work.source, SHADER_READ, .subresources = work.range),
                        KILN_GRAPH_WRITE(it->shown, COLOR_TARGET, .travel = is_in_strips ? KILN_GRAPH_TO_PRIMARY : 0)));
    it->declared++;
}

/* A pass's output is the last thing that it writes. */
static void show_output(kiln_graph *graph, scene_inspection *it, const kiln_graph_pass_desc *pass) {
    const kiln_graph_use *output = NULL;
    for (const kiln_graph_use *use = pass->uses; use < pass->uses + pass->use_count; use++)
        if (use->access == KILN_GRAPH_ACCESS_WRITE || use->access == KILN_GRAPH_ACCESS_MODIFY)
            output = use;
    for (size_t i = 0; output && i < it->scene->targets.count; i++)
        if (it->scene->targets.items[i].resource.bits == output->resource.bits) {
            show_texture(graph, it, pass, output, &it->scene->targets.items[i]);
            return;
        }
    if (output && output->state & (KILN_GPU_STATE_SHADER_WRITE | KILN_GPU_STATE_COPY_DEST))
        it->scene->shown_buffer = output->resource;
}

void kiln_scene_add_pass(kiln_graph *graph, const kiln_graph_pass_desc *desc) {
    scene_inspection *it = KILN_GRAPH_GET(graph, scene_inspection);
    kiln_graph_add_pass(graph, desc);
    if (!it)
        return;
    KILN_PUSH(it->scene->passes, (kiln_scene_pass){desc->name, it->declared++});
    if (it->scene->passes.count == it->view->shown_pass)
        show_output(graph, it, desc);
}

const kiln_scene_pass *kiln_scene_passes(const kiln_scene *scene, size_t *count) {
    *count = scene->passes.count;
    return scene->passes.items;
}

kiln_result kiln_scene_read_picture(kiln_scene *scene, kiln_graph *graph, kiln_graph_resource picture,
                                    const kiln_scene_view *view, kiln_image *out) {
    size_t size = (size_t)view->width * view->height * 4;
    *out = (kiln_image){view->width, view->height, 1, KILN_NEW(uint8_t, size), size};
    return kiln_gpu_read_texture(scene->desc.devices[0],
                                 (kiln_gpu_region){.texture = {kiln_graph_exported(graph, picture)}},
                                 KILN_GPU_STATE_COPY_SOURCE, out->texels, size);
}

size_t kiln_scene_read_shown(kiln_scene *scene, kiln_graph *graph, uint32_t *words, size_t most) {
    if (!scene->shown_buffer.bits)
        return 0;
    kiln_gpu_address from = {{kiln_graph_exported(graph, scene->shown_buffer)}, 0};
    kiln_gpu_buffer_desc desc = {0};
    if (kiln_gpu_buffer_describe(scene->desc.devices[0], from.buffer, &desc))
        return 0;
    most = KILN_MIN(most, desc.size / 4);
    return kiln_gpu_read_buffer(scene->desc.devices[0], from, words, most * 4) ? 0 : most;
}

kiln_result kiln_scene_count_culled(kiln_scene *scene, kiln_graph *graph, uint32_t device, uint32_t *count) {
    size_t objects = scene->meshes->object_count;
    uint32_t(*draws)[5] = kiln_alloc(objects, sizeof *draws);
    kiln_gpu_address from = {{kiln_graph_exported(graph, scene->indirect_draws)}, 0};
    kiln_result result = kiln_gpu_read_buffer(scene->desc.devices[device], from, draws, objects * sizeof *draws);
    *count = 0;
    for (size_t i = 0; i < objects; i++)
        *count += !draws[i][1];
    free(draws);
    return result;
}
