/* material_draw LIBRARY: for each line of "NAME AXIS=VALUE ..." on stdin, draws a square that fills 4 x 4 pixels, with
 * the bindings of docs/material-passes.md, and prints their colours and depths on one line. test_values.py has the
 * scene's numbers too. */
#include <kiln/gpu.h>
#include <kiln/library.h>
#include <kiln/material.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), exit(1)) : (void)0)
#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))
#define MOVE(x, y, z) 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, (x), (y), (z), 1
#define BUFFER(s, ...) buffer(s, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}))

enum {
    SIDE = 4,
    MOST_HANDLES = 128,
    MOST_AXES = 16,
    NO_VULKAN = 77
};

typedef struct scene {
    kiln_gpu *gpu;
    kiln_gpu_device *device;
    kiln_library *library;
    kiln_gpu_handle handles[MOST_HANDLES];
    uint32_t handle_count;
    kiln_gpu_pipeline_desc pipeline;
    kiln_gpu_argument arguments[4];
    kiln_gpu_slot slots[4][2 * KILN_MATERIAL_MAX_TEXTURES];
    kiln_gpu_view views[4][2 * KILN_MATERIAL_MAX_TEXTURES];
} scene;

static kiln_gpu_buffer buffer(scene *s, const void *data, size_t size) {
    kiln_gpu_buffer made = {0};
    kiln_gpu_states usage = KILN_GPU_STATE_VERTICES | KILN_GPU_STATE_CONSTANTS | KILN_GPU_STATE_SHADER_READ;
    CHECK(kiln_gpu_load_buffer(s->device, KILN_DESC(kiln_gpu_buffer_desc, .size = size, .usage = usage, .data = data),
                               &made));
    s->handles[s->handle_count++] = made.bits;
    return made;
}

static kiln_gpu_texture texture(scene *s, kiln_gpu_texture_desc desc) {
    kiln_gpu_texture made = {0};
    CHECK(kiln_gpu_load_texture(s->device, &desc, &made));
    s->handles[s->handle_count++] = made.bits;
    return made;
}

static void bind(scene *s, uint32_t argument, kiln_gpu_slot_type type, uint32_t index, kiln_gpu_view view) {
    kiln_gpu_layout *layout = &s->pipeline.arguments[argument];
    layout->slots = s->slots[argument];
    s->slots[argument][layout->slot_count] = (kiln_gpu_slot){type, index, 0};
    s->views[argument][layout->slot_count++] = view;
}

static void bind_buffer(scene *s, uint32_t argument, uint32_t index, kiln_gpu_buffer bound) {
    bind(s, argument, KILN_GPU_SLOT_BUFFER, index, (kiln_gpu_view){.buffer = bound});
}

static void bind_constants(scene *s, uint32_t argument, const void *data, uint32_t size) {
    s->pipeline.arguments[argument].constant_size = size;
    s->arguments[argument].constants = buffer(s, data, size);
}

static void bind_sampler(scene *s, uint32_t argument, uint32_t index, kiln_gpu_compare compare) {
    kiln_gpu_sampler made = {0};
    CHECK(kiln_gpu_load_sampler(s->device,
                                KILN_DESC(kiln_gpu_sampler_desc, .minify = KILN_GPU_FILTER_NEAREST,
                                          .magnify = KILN_GPU_FILTER_NEAREST, .mip = KILN_GPU_FILTER_NEAREST,
                                          .compare = compare),
                                &made));
    s->handles[s->handle_count++] = made.bits;
    bind(s, argument, KILN_GPU_SLOT_SAMPLER, index, (kiln_gpu_view){.sampler = made});
}

/* 2 x 2 texels in each layer. Texel N of each is (N + 1) * (0.1, 0.2, 0.05, 0.25) * scale. */
static void bind_image(scene *s, uint32_t argument, uint32_t index, kiln_gpu_shape shape, float scale) {
    float texels[6 * 16];
    for (uint32_t i = 0; i < COUNT(texels); i++)
        texels[i] = (float)(shape == KILN_GPU_SHAPE_2D ? i / 4 % 4 + 1 : 1) *
                    (float[]){0.1F, 0.2F, 0.05F, 0.25F}[i % 4] * scale;
    kiln_gpu_texture_desc desc = {.format = KILN_GPU_FORMAT_RGBA32F,
                                  .shape = shape,
                                  .width = 2,
                                  .height = 2,
                                  .usage = KILN_GPU_STATE_SHADER_READ,
                                  .data = texels,
                                  .data_size = shape == KILN_GPU_SHAPE_CUBE ? sizeof texels : 64};
    bind(s, argument, KILN_GPU_SLOT_TEXTURE, index, (kiln_gpu_view){.texture = texture(s, desc)});
}

/* The sun's one cascade shades the left half. The point light's last face, which looks down -z, shades the top. */
static void bind_base_pass(scene *s) {
    static const float constants[] = {0,    0.6F, 0.8F, 1, 2, 2, 2, 0, 1, 1, 1, 0,
                                      0.1F, 0.1F, 0.1F, 1, 0, 0, 0, 0, 0, 0, 0, 0};
    bind_constants(s, 1, constants, sizeof constants);
    bind_buffer(s, 1, 0,
                BUFFER(s, 10, 0, 9, 0.01F, 0, 80, 0, -1, 0, 0, -1, 0, 10, -9.7F, 0, 0, /* A spot. */
                       10, 0, 4, 0.1F, 9, 0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 0));
    float views[7][20];
    for (uint32_t i = 0; i < COUNT(views); i++)
        memcpy(views[i], (float[20]){MOVE(-10, 0, 0.5F), 0, 0.001F, 0.01F, 0}, sizeof views[i]);
    bind_buffer(s, 1, 1, buffer(s, views, sizeof views));
    static const float depths[7][4] = {{0.2F, 1, 0.2F, 1}, [6] = {0.3F, 0.3F, 0.45F, 0.45F}};
    kiln_gpu_texture_desc maps = {.format = KILN_GPU_FORMAT_D32F,
                                  .width = 2,
                                  .height = 2,
                                  .layers = 7,
                                  .usage = KILN_GPU_STATE_SHADER_READ,
                                  .data = depths,
                                  .data_size = sizeof depths};
    bind(s, 1, KILN_GPU_SLOT_TEXTURE, 2, (kiln_gpu_view){.texture = texture(s, maps)});
    bind_image(s, 1, 3, KILN_GPU_SHAPE_CUBE, 1);
    bind_image(s, 1, 4, KILN_GPU_SHAPE_2D, 1);
    bind_image(s, 1, 5, KILN_GPU_SHAPE_3D, 2);
    kiln_gpu_texture_desc screen = {.format = KILN_GPU_FORMAT_RG32F,
                                    .width = 1,
                                    .height = 1,
                                    .usage = KILN_GPU_STATE_SHADER_READ,
                                    .data = (float[]){1, 0.25F},
                                    .data_size = 8};
    bind(s, 1, KILN_GPU_SLOT_TEXTURE, 6, (kiln_gpu_view){.texture = texture(s, screen)});
    bind_sampler(s, 1, 0, KILN_GPU_COMPARE_OFF);
    bind_sampler(s, 1, 1, KILN_GPU_COMPARE_LESS_EQUAL);
}

static const char *value_of(const kiln_shader_query *query, const char *axis, const char *otherwise) {
    for (size_t i = 0; i < query->value_count; i++)
        if (strcmp(query->values[i].axis, axis) == 0)
            return query->values[i].value;
    return otherwise;
}

static void bind_pass(scene *s, const kiln_shader_query *query, const kiln_material *material) {
    if (material->domain == KILN_MATERIAL_POST_PROCESS) {
        for (uint32_t i = 0; i < 2; i++) {
            bind_image(s, 1, i, KILN_GPU_SHAPE_2D, (float)i + 1);
            bind_sampler(s, 1, i, KILN_GPU_COMPARE_OFF);
        }
    } else if (strcmp(value_of(query, "pass", "base"), "shadow") == 0) {
        bind_constants(s, 1, (float[]){MOVE(-10, 0, -0.25F), 10, 0, 4, 0.1F}, 80);
    } else {
        bind_base_pass(s);
    }
}

/* The square stands at x = 10. Instancing, skinning and morphing each lift it by another amount. */
static void bind_view_and_draw(scene *s, const kiln_shader_query *query) {
    bind_constants(s, 0, (float[]){MOVE(-10, 0, 0.5F), 10, 0, 5, 3, 0, 0, 1.0F / SIDE, 1.0F / SIDE}, 96);
    struct {
        float transform[20];
        uint32_t lights[4], morph[4], axes[8];
    } draw = {{MOVE(10, 0, 0), 1, 1, 0, 0}, {1, 0}, {2, 4}, {0}};
    static const char *const axes[] = {"HDR", "SKY_LIGHT", "SHADOWS", "SUN", "INDIRECT", "LIGHTS"};
    for (uint32_t i = 0; i < COUNT(axes); i++) {
        const char *value = value_of(query, axes[i], i ? "0" : "1");
        draw.axes[i] = *value == 'v' ? 2 : *value == 'l' || *value == 's' ? 1 : (uint32_t)strtoul(value, NULL, 10);
    }
    bind_constants(s, 3, &draw, sizeof draw);
    bind_buffer(s, 3, 0, BUFFER(s, MOVE(0, 0, 0), MOVE(0, 0, 0.4F)));
    float deltas[8][12] = {0};
    for (uint32_t i = 0; i < COUNT(deltas); i++)
        deltas[i][2] = i < 4 ? 0.1F : 0.2F;
    bind_buffer(s, 3, 1, buffer(s, deltas, sizeof deltas));
    bind_buffer(s, 3, 2, BUFFER(s, 0.5F, 1));
}

static void make_mesh(scene *s, kiln_gpu_address *streams) {
    static const kiln_gpu_attribute attributes[] = {
        {KILN_GPU_FORMAT_RGB32F, 0, 0},      {KILN_GPU_FORMAT_RGB32F, 0, 12},  {KILN_GPU_FORMAT_RGBA32F, 0, 24},
        {KILN_GPU_FORMAT_RG32F, 0, 40},      {KILN_GPU_FORMAT_RG32F, 0, 48},   {KILN_GPU_FORMAT_RGBA32F, 0, 56},
        {KILN_GPU_FORMAT_RGBA32_UINT, 2, 0}, {KILN_GPU_FORMAT_RGBA32F, 0, 72}, {KILN_GPU_FORMAT_RGBA32F, 1, 0},
        {KILN_GPU_FORMAT_RGBA32F, 1, 16},    {KILN_GPU_FORMAT_RGBA32F, 1, 32}, {KILN_GPU_FORMAT_RGBA32F, 1, 48},
    };
    float vertices[4][22];
    for (uint32_t i = 0; i < 4; i++) {
        float u = (float)(i & 1), v = (float)(1 - (i >> 1));
        memcpy(vertices[i], (float[22]){2 * u - 1, 1 - 2 * v, 0, 0, 0,    1,    1,    0,    0,     1,
                                        u,         v,         v, u, 0.2F, 0.4F, 0.6F, 0.8F, 0.25F, 0.75F},
               sizeof vertices[i]);
    }
    memcpy(s->pipeline.attributes, attributes, sizeof attributes);
    memcpy(s->pipeline.streams, (kiln_gpu_vertex_stream[]){{sizeof vertices[0], false}, {64, true}, {16, true}},
           3 * sizeof(kiln_gpu_vertex_stream));
    streams[0].buffer = buffer(s, vertices, sizeof vertices);
    streams[1].buffer = BUFFER(s, MOVE(0, 0, 0.125F));
    streams[2].buffer = buffer(s, (uint32_t[]){0, 1, 0, 0}, 16);
    s->pipeline.topology = KILN_GPU_TOPOLOGY_TRIANGLE_STRIP;
}

static const kiln_shader *fetch(scene *s, kiln_shader_query query, const char *stage, kiln_gpu_shader *to) {
    kiln_axis_value values[MOST_AXES + 1] = {{"stage", stage}};
    memcpy(values + 1, query.values, query.value_count++ * sizeof *values);
    query.values = values;
    const kiln_shader *shader;
    kiln_result result = kiln_library_fetch(s->library, &query, &shader);
    if (result == KILN_ERROR_PRUNED && *stage == 'p')
        return NULL;
    CHECK(result);
    *to = (kiln_gpu_shader){shader->code, shader->code_size, shader->entry, (const void *)shader->specializations,
                            shader->specialization_count};
    return shader;
}

static void render(scene *s, const kiln_gpu_draw_desc *draw, bool has_color) {
    kiln_gpu_texture_desc target = {.format = KILN_GPU_FORMAT_RGBA32F, .width = SIDE, .height = SIDE};
    target.usage = target.state = KILN_GPU_STATE_COLOR_TARGET;
    kiln_gpu_pass_desc pass = {
        .colors[0] = {has_color ? texture(s, target) : (kiln_gpu_texture){0}, .clear = {-1, -1, -1, -1}}};
    target.format = KILN_GPU_FORMAT_D32F;
    target.usage = target.state = KILN_GPU_STATE_DEPTH_WRITE;
    pass.depth = (kiln_gpu_target){texture(s, target), .clear = {1}};
    kiln_gpu_commands *commands;
    CHECK(kiln_gpu_commands_create(s->gpu, &commands));
    kiln_gpu_begin_pass(commands, &pass);
    kiln_gpu_draw(commands, draw);
    kiln_gpu_end_pass(commands);
    CHECK(kiln_gpu_run(s->device, KILN_GPU_QUEUE_GRAPHICS, commands));
    kiln_gpu_commands_destroy(commands);
    float colors[SIDE * SIDE][4] = {0}, depths[SIDE * SIDE];
    if (has_color)
        CHECK(kiln_gpu_read_texture(s->device, (kiln_gpu_region){.texture = pass.colors[0].texture},
                                    KILN_GPU_STATE_COLOR_TARGET, colors, sizeof colors));
    CHECK(kiln_gpu_read_texture(s->device, (kiln_gpu_region){.texture = pass.depth.texture}, KILN_GPU_STATE_DEPTH_WRITE,
                                depths, sizeof depths));
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        printf("%.9g %.9g %.9g %.9g %.9g ", colors[i][0], colors[i][1], colors[i][2], colors[i][3], depths[i]);
    putchar('\n');
}

static void draw_material(scene *s, const kiln_shader_query *query) {
    const kiln_library_entry *entry;
    const kiln_material *material;
    CHECK(kiln_library_find_entry(s->library, query, &entry));
    CHECK(kiln_material_read(KILN_DESC(kiln_material_desc, .data = entry->data, .size = entry->data_size), &material));
    if (material->constant_size)
        bind_constants(s, 2, material->constants, material->constant_size);
    for (uint32_t i = 0; i < material->texture_count; i++) {
        const kiln_material_texture *image = &material->textures[i];
        bind_image(s, 2, i, image->is_cube ? KILN_GPU_SHAPE_CUBE : KILN_GPU_SHAPE_2D,
                   strcmp(image->path, "half") == 0 ? 0.5F : 1);
        bind_sampler(s, 2, i, KILN_GPU_COMPARE_OFF);
    }
    bind_pass(s, query, material);
    bind_view_and_draw(s, query);
    for (uint32_t i = 0; i < COUNT(s->arguments); i++) {
        if (!s->pipeline.arguments[i].slot_count)
            continue;
        kiln_gpu_views_desc views = {.layout = s->pipeline.arguments[i],
                                     .views = s->views[i],
                                     .view_count = s->pipeline.arguments[i].slot_count};
        CHECK(kiln_gpu_load_views(s->device, &views, &s->arguments[i].views));
        s->handles[s->handle_count++] = s->arguments[i].views.bits;
    }
    kiln_gpu_address streams[3] = {0};
    kiln_gpu_draw_desc draw = {.arguments = s->arguments, .argument_count = COUNT(s->arguments), .count = 3};
    if (material->domain == KILN_MATERIAL_SURFACE) {
        make_mesh(s, streams);
        draw.vertex_buffers = streams;
        draw.vertex_buffer_count = COUNT(streams);
        draw.count = 4;
    }
    bool has_color = *value_of(query, "pass", "base") == 'b' || *value_of(query, "COLOR", "0") == '1';
    s->pipeline.colors[0].format = has_color ? KILN_GPU_FORMAT_RGBA32F : KILN_GPU_FORMAT_NONE;
    s->pipeline.depth = (kiln_gpu_depth_stencil){KILN_GPU_FORMAT_D32F, KILN_GPU_COMPARE_ALWAYS, .write = true};
    s->pipeline.front_clockwise = material->two_sided; /* So that a test can see the back. */
    const kiln_shader *vertex = fetch(s, *query, "vertex", &s->pipeline.vertex),
                      *pixel = fetch(s, *query, "pixel", &s->pipeline.pixel);
    CHECK(kiln_gpu_load_pipeline(s->device, &s->pipeline, &draw.pipeline));
    s->handles[s->handle_count++] = draw.pipeline.bits;
    render(s, &draw, has_color);
    while (s->handle_count)
        kiln_gpu_release(s->gpu, s->handles[--s->handle_count]);
    kiln_shader_release(vertex);
    kiln_shader_release(pixel);
    kiln_material_release(material);
}

int main(int count, char **words) {
    scene fresh = {0};
    kiln_gpu_backend *backend;
    CHECK(count != 2 || kiln_library_open(KILN_DESC(kiln_library_desc, .path = words[1]), &fresh.library));
    CHECK(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter()), &fresh.gpu));
    if (kiln_gpu_backend_load(fresh.gpu, KILN_DESC(kiln_gpu_backend_desc, .validate = true), &backend))
        return NO_VULKAN;
    CHECK(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .label = "materials"), &fresh.device));
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        kiln_axis_value values[MOST_AXES];
        kiln_shader_query query = {.name = strtok(line, " \n"), .values = values};
        for (const char *axis; query.value_count < MOST_AXES && (axis = strtok(NULL, "= \n"));)
            values[query.value_count++] = (kiln_axis_value){axis, strtok(NULL, " \n")};
        scene s = fresh;
        draw_material(&s, &query);
    }
    kiln_gpu_destroy(fresh.gpu);
    kiln_library_close(fresh.library);
    return 0;
}
