/* example_graph LIBRARY: blurs a row of five texels in a render graph, and prints it. */
#include "setup.h"

#include <kiln/graph.h>

static const kiln_gpu_slot one_texture = {.type = KILN_GPU_SLOT_TEXTURE};
static const kiln_gpu_layout blur_layout = {.slots = &one_texture, .slot_count = 1};

typedef struct blur_data {
    kiln_gpu_pipeline pipeline;
    kiln_graph_resource source;
} blur_data;

static void record_blur(kiln_graph_context *context, const void *data) {
    const blur_data *blur = data;
    kiln_gpu_view view = {.texture = kiln_graph_texture(context, blur->source)};
    kiln_gpu_argument argument = kiln_graph_argument(context, &blur_layout, &view, NULL);
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = blur->pipeline, .arguments = &argument,
                                       .argument_count = 1, .count = 3));
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: example_graph LIBRARY\n", stderr);
        return 2;
    }
    example it = example_open(argv[1], 0);

    const kiln_shader *vertex = example_fetch(it, "blur/vertex"), *pixel = example_fetch(it, "blur/pixel");
    kiln_gpu_pipeline blur = {0};
    check(kiln_gpu_load_pipeline(it.device,
                                 KILN_DESC(kiln_gpu_pipeline_desc, .vertex = code_of(vertex), .pixel = code_of(pixel),
                                           .arguments[0] = blur_layout, .colors[0].format = KILN_GPU_FORMAT_R8),
                                 &blur));
    kiln_shader_release(vertex);
    kiln_shader_release(pixel);

    uint8_t row[5] = {0, 0, 90, 0, 0};
    kiln_gpu_texture_desc shape = {.label = "blurred", .format = KILN_GPU_FORMAT_R8, .width = sizeof row, .height = 1};
    kiln_gpu_texture sharp = {0};
    const kiln_gpu_states readable = KILN_GPU_STATE_SHADER_READ;
    check(kiln_gpu_load_texture(it.device,
                                KILN_DESC(kiln_gpu_texture_desc, .format = shape.format, .width = shape.width,
                                          .height = 1, .usage = readable, .state = readable, .data = row,
                                          .data_size = sizeof row),
                                &sharp));
    kiln_graph *graph;
    check(kiln_graph_create(KILN_DESC(kiln_graph_desc, .gpu = it.gpu, .devices = {it.device}), &graph));

    kiln_graph_reset(graph);
    kiln_graph_resource scene = kiln_graph_import_texture(graph, sharp, KILN_GPU_STATE_SHADER_READ, 0);
    kiln_graph_resource blurred = kiln_graph_create_texture(graph, &shape);
    KILN_GRAPH_PASS(graph, "blur", record_blur, KILN_GRAPH_DATA(blur_data, blur, scene),
                    KILN_GRAPH_USES(KILN_GRAPH_READ(scene, SHADER_READ), KILN_GRAPH_WRITE(blurred, COLOR_TARGET)));
    kiln_graph_export(graph, blurred, KILN_GPU_STATE_COPY_SOURCE);
    check(kiln_graph_run(graph)); /* The one result to check. */

    kiln_gpu_region result = {.texture = {kiln_graph_exported(graph, blurred)}};
    check(kiln_gpu_read_texture(it.device, result, KILN_GPU_STATE_COPY_SOURCE, row, sizeof row));
    printf("%d %d %d %d %d\n", row[0], row[1], row[2], row[3], row[4]);
    kiln_graph_destroy(graph);
    example_close(it, (kiln_gpu_handle[]){blur.bits, sharp.bits, 0});
    return 0;
}
