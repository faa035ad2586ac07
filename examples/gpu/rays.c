/* example_rays LIBRARY: casts two rays at a triangle, and prints how far they get. */
#include "setup.h"

static void after_build(example it, kiln_gpu_structure structure) {
    kiln_gpu_barrier barrier = {
        .structure = structure, .before = KILN_GPU_STATE_STRUCTURE_WRITE, .after = KILN_GPU_STATE_STRUCTURE_READ};
    kiln_gpu_barriers(it.commands, &barrier, 1);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: example_rays LIBRARY\n", stderr);
        return 2;
    }
    example it = example_open(argv[1], KILN_GPU_FEATURE_RAY_TRACING);

    /* A structure's descriptor gives its form, and a build gives its data. */
    float corners[3][3] = {{-1, -1, 0}, {1, -1, 0}, {0, 1, 0}};
    kiln_gpu_buffer_desc input = {.size = sizeof corners, .usage = KILN_GPU_STATE_BUILD_INPUT, .data = corners};
    kiln_gpu_structure_desc one_triangle = {.geometries = &(kiln_gpu_geometry){.count = 1}, .geometry_count = 1};
    kiln_gpu_geometry_source source = {0};
    kiln_gpu_structure mesh = {0}, world = {0};
    check(kiln_gpu_load_buffer(it.device, &input, &source.points.buffer));
    check(kiln_gpu_load_structure(it.device, &one_triangle, &mesh));
    check(kiln_gpu_load_structure(it.device, KILN_DESC(kiln_gpu_structure_desc, .instance_count = 1), &world));
    kiln_gpu_build_structure(it.commands, KILN_DESC(kiln_gpu_structure_build_desc, .structure = mesh,
                                                    .sources = &source, .source_count = 1));
    after_build(it, mesh);
    kiln_gpu_instance instance = {.structure = mesh, .transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 3}}};
    kiln_gpu_build_structure(it.commands, KILN_DESC(kiln_gpu_structure_build_desc, .structure = world,
                                                    .instances = &instance, .instance_count = 1));
    after_build(it, world);

    /* t0 and u0 of space 0. */
    kiln_gpu_slot slots[] = {{.type = KILN_GPU_SLOT_STRUCTURE}, {.type = KILN_GPU_SLOT_RW_BUFFER}};
    kiln_gpu_layout layout = {.slots = slots, .slot_count = 2};
    const kiln_shader *shader = example_fetch(it, "rays");
    kiln_gpu_pipeline pipeline = {0};
    check(kiln_gpu_load_pipeline(
        it.device, KILN_DESC(kiln_gpu_pipeline_desc, .compute = code_of(shader), .arguments[0] = layout), &pipeline));
    kiln_shader_release(shader);
    float distances[2];
    kiln_gpu_buffer_desc output = {.size = sizeof distances, .usage = KILN_GPU_STATE_SHADER_WRITE};
    kiln_gpu_view views[2] = {{.structure = world}};
    kiln_gpu_argument argument = {0};
    check(kiln_gpu_load_buffer(it.device, &output, &views[1].buffer));
    check(kiln_gpu_load_views(
        it.device, KILN_DESC(kiln_gpu_views_desc, .layout = layout, .views = views, .view_count = 2), &argument.views));
    kiln_gpu_dispatch(it.commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .arguments = &argument,
                                             .argument_count = 1, .groups = {2}));
    check(kiln_gpu_run(it.device, KILN_GPU_QUEUE_COMPUTE, it.commands));

    check(kiln_gpu_read_buffer(it.device, (kiln_gpu_address){views[1].buffer, 0}, distances, sizeof distances));
    printf("%g %g\n", distances[0], distances[1]);
    example_close(it, (kiln_gpu_handle[]){pipeline.bits, argument.views.bits, views[1].buffer.bits, world.bits,
                                          mesh.bits, source.points.buffer.bits, 0});
    return 0;
}
