/* example_compute LIBRARY: moves three points with a compute shader, and prints them. */
#include "setup.h"

typedef struct constants {
    float transform[4][4]; /* Columns. */
    uint32_t count;
    float offset[3];
} constants;

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: example_compute LIBRARY\n", stderr);
        return 2;
    }
    example it = example_open(argv[1], 0);

    /* b0, t0 and u0 of space 0. */
    kiln_gpu_slot slots[] = {{.type = KILN_GPU_SLOT_BUFFER}, {.type = KILN_GPU_SLOT_RW_BUFFER}};
    kiln_gpu_layout layout = {.constant_size = sizeof(constants), .slots = slots, .slot_count = 2};
    const kiln_shader *shader = example_fetch(it, "transform");
    kiln_gpu_pipeline_desc state = {.compute = code_of(shader), .arguments[0] = layout};
    kiln_gpu_pipeline pipeline = {0};
    check(kiln_gpu_load_pipeline(it.device, &state, &pipeline));
    kiln_shader_release(shader);

    /* A quarter turn about z and 10 along x; then 100 along z. */
    constants values = {{{0, 1, 0, 0}, {-1, 0, 0, 0}, {0, 0, 1, 0}, {10, 0, 0, 1}}, 3, {0, 0, 100}};
    float points[3][4] = {{1, 0, 0, 1}, {0, 2, 0, 1}, {0, 0, 3, 1}};
    kiln_gpu_buffer_desc uniform = {.size = sizeof values, .usage = KILN_GPU_STATE_CONSTANTS, .data = &values};
    kiln_gpu_buffer_desc input = {.size = sizeof points, .usage = KILN_GPU_STATE_SHADER_READ, .data = points};
    kiln_gpu_buffer_desc output = {.size = sizeof points, .usage = KILN_GPU_STATE_SHADER_WRITE};
    kiln_gpu_argument argument = {0};
    kiln_gpu_view views[2] = {0};
    check(kiln_gpu_load_buffer(it.device, &uniform, &argument.constants));
    check(kiln_gpu_load_buffer(it.device, &input, &views[0].buffer));
    check(kiln_gpu_load_buffer(it.device, &output, &views[1].buffer));
    kiln_gpu_views_desc table = {.layout = layout, .views = views, .view_count = 2};
    check(kiln_gpu_load_views(it.device, &table, &argument.views));

    kiln_gpu_dispatch(it.commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .arguments = &argument,
                                             .argument_count = 1, .groups = {1}));
    check(kiln_gpu_run(it.device, KILN_GPU_QUEUE_COMPUTE, it.commands));

    check(kiln_gpu_read_buffer(it.device, (kiln_gpu_address){views[1].buffer, 0}, points, sizeof points));
    for (int i = 0; i < 3; i++)
        printf("%g %g %g\n", points[i][0], points[i][1], points[i][2]);
    example_close(it, (kiln_gpu_handle[]){pipeline.bits, argument.constants.bits, argument.views.bits,
                                          views[0].buffer.bits, views[1].buffer.bits, 0});
    return 0;
}
