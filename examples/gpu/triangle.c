/* example_triangle LIBRARY FILE.png: draws a triangle, with no window. */
#include "setup.h"

#include <png.h>

enum {
    SIDE = 256
};

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: example_triangle LIBRARY FILE.png\n", stderr);
        return 2;
    }
    example it = example_open(argv[1], 0);

    const kiln_shader *vertex = example_fetch(it, "triangle/vertex"), *pixel = example_fetch(it, "triangle/pixel");
    kiln_gpu_pipeline_desc state = {
        .vertex = code_of(vertex),
        .pixel = code_of(pixel),
        .streams[0].stride = 5 * sizeof(float),
        .attributes = {{.format = KILN_GPU_FORMAT_RG32F}, {.format = KILN_GPU_FORMAT_RGB32F, .offset = 8}},
        .colors[0].format = KILN_GPU_FORMAT_RGBA8_SRGB,
    };
    kiln_gpu_pipeline pipeline = {0};
    check(kiln_gpu_load_pipeline(it.device, &state, &pipeline));
    kiln_shader_release(vertex);
    kiln_shader_release(pixel);

    static const float corners[3][5] = {{0, 0.8F, 1, 0, 0}, {-0.8F, -0.7F, 0, 1, 0}, {0.8F, -0.7F, 0, 0, 1}};
    kiln_gpu_buffer_desc mesh = {.size = sizeof corners, .usage = KILN_GPU_STATE_VERTICES, .data = corners};
    kiln_gpu_address vertices = {0};
    check(kiln_gpu_load_buffer(it.device, &mesh, &vertices.buffer));

    kiln_gpu_texture_desc canvas = {.format = KILN_GPU_FORMAT_RGBA8_SRGB,
                                    .width = SIDE,
                                    .height = SIDE,
                                    .usage = KILN_GPU_STATE_COLOR_TARGET,
                                    .state = KILN_GPU_STATE_COLOR_TARGET};
    kiln_gpu_texture picture = {0};
    check(kiln_gpu_load_texture(it.device, &canvas, &picture));

    kiln_gpu_begin_pass(it.commands, KILN_DESC(kiln_gpu_pass_desc, .colors[0] = {picture, .clear = {0, 0, 0, 1}}));
    kiln_gpu_draw(it.commands, KILN_DESC(kiln_gpu_draw_desc, .pipeline = pipeline, .vertex_buffers = &vertices,
                                         .vertex_buffer_count = 1, .count = 3));
    kiln_gpu_end_pass(it.commands);
    check(kiln_gpu_run(it.device, KILN_GPU_QUEUE_GRAPHICS, it.commands));

    static uint32_t texels[SIDE * SIDE];
    check(kiln_gpu_read_texture(it.device, (kiln_gpu_region){.texture = picture}, canvas.state, texels, sizeof texels));
    example_close(it, (kiln_gpu_handle[]){pipeline.bits, vertices.buffer.bits, picture.bits, 0});

    png_image png = {.version = PNG_IMAGE_VERSION, .width = SIDE, .height = SIDE, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, argv[2], 0, texels, 0, NULL))
        return 0;
    fprintf(stderr, "%s: error: %s\n", argv[2], png.message);
    return 1;
}
