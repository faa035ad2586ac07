/* Drawing an overlay's characters on the picture. */
#include "render/scene/parts.h"

typedef struct text_work {
    const kiln_scene *scene;
    kiln_scene_text text;
    kiln_graph_resource cells;
    vec4 grid;
} text_work;

static void record_cells(kiln_graph_context *context, const void *data) {
    const text_work *it = data;
    kiln_gpu_update_buffer(kiln_graph_commands(context), (kiln_gpu_address){kiln_graph_buffer(context, it->cells), 0},
                           it->text.cells, it->text.count * sizeof *it->text.cells);
}

static void record_text(kiln_graph_context *context, const void *data) {
    const text_work *it = data;
    kiln_gpu_argument argument = kiln_graph_argument(context, &kiln_text_layout, NULL, it->grid);
    kiln_gpu_address cells = {kiln_graph_buffer(context, it->cells), 0};
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = it->scene->own[OWN_TEXT], .arguments = &argument,
                                       .argument_count = 1, .vertex_buffers = &cells, .vertex_buffer_count = 1,
                                       .count = 4, .instance_count = it->text.count));
}

void kiln_scene_add_text(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view, kiln_graph_resource picture,
                         kiln_scene_text text) {
    if (!text.count)
        return;
    /* A size that seldom changes lets the graph keep its memory from frame to frame. */
    uint64_t size = (text.count / 4096 + 1) * 4096 * sizeof *text.cells;
    float x = 2 / (float)view->width, y = 2 / (float)view->height, dot = (float)text.dot_size;
    text_work work = {scene,
                      text,
                      kiln_graph_create_buffer(graph, KILN_DESC(kiln_gpu_buffer_desc, .label = "text", .size = size)),
                      {x * dot * 6, y * dot * 11, x * (float)text.margin, y * (float)text.margin}};
    KILN_GRAPH_PASS(graph, "text cells", record_cells, &work, sizeof work,
                    KILN_GRAPH_USES(KILN_GRAPH_WRITE(work.cells, COPY_DEST)));
    KILN_GRAPH_PASS(graph, "text", record_text, &work, sizeof work,
                    KILN_GRAPH_USES(KILN_GRAPH_READ(work.cells, VERTICES), KILN_GRAPH_MODIFY(picture, COLOR_TARGET)));
}
