/* Draws. Each paints quarters of a picture, and a test states the four as letters: top left, top right, bottom left,
 * bottom right. */
#include "suite.h"

#include "system/thread.h"

typedef enum paint {
    RED,   /* At depth 0.5. */
    GREEN, /* Nearer. */
    BLUE,  /* Farther. */
} paint;

enum {
    SHIFT_SIZE = 2 * sizeof(float)
};

static struct {
    kiln_gpu_texture picture;
    kiln_gpu_argument paints[3];
    kiln_gpu_address streams[2]; /* The top left quarter, counter-clockwise; the shifts to each quarter. */
    kiln_gpu_pipeline_desc desc;
    kiln_gpu_draw_desc draw;
} scene;

static int open_scene(void **state) {
    static const float paints[3][64] = {{1, 0, 0, 1, 0.5F}, {0, 1, 0, 1, 0.25F}, {0, 0, 1, 1, 0.75F}};
    static const float corners[] = {-1, 1, -1, 0, 0, 0, -1, 1, 0, 0, 0, 1}, shifts[] = {0, 0, 1, 0, 0, -1, 1, -1};
    open_gpu(state);
    scene.picture = PICTURE(.label = "picture", .usage = COLOR_TARGET | SHADER_READ, .state = COLOR_TARGET);
    kiln_gpu_buffer constants = MAKE(buffer, .size = sizeof paints, .usage = CONSTANTS, .data = paints);
    for (unsigned i = 0; i < 3; i++)
        scene.paints[i] = (kiln_gpu_argument){.constants = constants, .offset = i * sizeof paints[0]};
    scene.streams[0] = AT(MAKE(buffer, .size = sizeof corners, .usage = VERTICES, .data = corners), 0);
    scene.streams[1] = AT(MAKE(buffer, .size = sizeof shifts, .usage = VERTICES, .data = shifts), 0);
    scene.desc =
        (kiln_gpu_pipeline_desc){.label = "paint",
                                 .vertex = shader("paint.vert"),
                                 .pixel = shader("paint.frag"),
                                 .arguments[0].constant_size = 20,
                                 .streams = {{.stride = 8}, {SHIFT_SIZE, true}},
                                 .attributes = {{.format = KILN_GPU_FORMAT_RG32F}, {KILN_GPU_FORMAT_RG32F, 1, 0}},
                                 .colors[0].format = KILN_GPU_FORMAT_RGBA8};
    scene.draw = (kiln_gpu_draw_desc){.pipeline = make_pipeline(scene.desc),
                                      .argument_count = 1,
                                      .vertex_buffers = scene.streams,
                                      .vertex_buffer_count = 2,
                                      .count = 6};
    return 0;
}

static void paint_into(kiln_gpu_commands *into, kiln_gpu_draw_desc draw, paint color, uint32_t first, uint32_t count) {
    draw.arguments = &scene.paints[color];
    draw.first_instance = first;
    draw.instance_count = count;
    kiln_gpu_draw(into, &draw);
}

static void paint_quarters(paint color, uint32_t first, uint32_t count) {
    paint_into(commands, scene.draw, color, first, count);
}

static void expect_picture(kiln_gpu_texture picture, const char *quarters) {
    static const char letters[] = ".rgybmcw";
    uint32_t texels[SIDE][SIDE];
    OK(kiln_gpu_read_texture(device, WHOLE(picture), COLOR_TARGET, texels, sizeof texels));
    for (int i = 0; runs_shaders() && i < SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE;
        ptrdiff_t bits = strchr(letters, quarters[y / (SIDE / 2) * 2 + x / (SIDE / 2)]) - letters;
        uint32_t wanted = (bits & 1 ? 0xFFU : 0) | (bits & 2 ? 0xFF00U : 0) | (bits & 4 ? 0xFF0000U : 0);
        if ((texels[y][x] & 0xFFFFFF) != wanted)
            fail_msg("in \"%s\", the pixel at %d, %d is %08x", quarters, x, y, (unsigned)texels[y][x]);
    }
}

static void begin(void) {
    PASS(.colors[0].texture = scene.picture);
}

static void end_and_expect(const char *quarters) {
    kiln_gpu_end_pass(commands);
    RUN();
    expect_picture(scene.picture, quarters);
}

TEST(y_points_up_and_instances_step) {
    begin();
    paint_quarters(RED, 0, 0);
    paint_quarters(BLUE, 2, 2);
    end_and_expect("r.bb");
    PASS(.colors[0] = {.texture = scene.picture, .load = KILN_GPU_LOAD_KEEP});
    scene.streams[1].offset = SHIFT_SIZE;
    paint_quarters(GREEN, 0, 2);
    end_and_expect("rggb");
}

TEST(indices_of_both_widths_draw) {
    static const uint32_t wide[] = {9, 9, 10, 11, 12, 10, 12, 15};
    static const uint16_t narrow[] = {9, 0, 1, 2, 0, 2, 5};
    begin();
    scene.draw.indices = AT(MAKE(buffer, .size = sizeof narrow, .usage = INDICES, .data = narrow), 2);
    scene.draw.short_indices = true;
    paint_quarters(RED, 1, 1);
    scene.draw.indices = AT(MAKE(buffer, .size = sizeof wide, .usage = INDICES, .data = wide), 0);
    scene.draw.short_indices = false;
    scene.draw.first = 2;
    scene.draw.base_vertex = -10;
    paint_quarters(GREEN, 2, 1);
    end_and_expect(".rg.");
}

TEST(indirect_draws_read_their_counts) {
    static const uint32_t words[] = {6, 1, 0, 0, 6, 1, 0, 3, /* Indexed: */ 6, 1, 13, 0, 1, /* Indices: */ 0,
                                     1, 2, 3, 4, 5};
    kiln_gpu_buffer buffer = MAKE(buffer, .size = sizeof words, .usage = INDIRECT | INDICES, .data = words);
    kiln_gpu_indirect indirect = {.parameters = {buffer, 0}, .draw_count = 2};
    scene.draw.indirect = &indirect;
    begin();
    paint_quarters(RED, 0, 0);
    bool counts = info.features & KILN_GPU_FEATURE_INDIRECT_COUNT;
    indirect.count = AT(buffer, 4);
    if (counts)
        paint_quarters(BLUE, 0, 0);
    indirect = (kiln_gpu_indirect){.parameters = {buffer, 32}};
    scene.draw.indices = AT(buffer, 0);
    paint_quarters(GREEN, 0, 0);
    end_and_expect(counts ? "bg.r" : "rg.r");
}

TEST(an_indirect_draw_honours_its_index_offset_or_is_refused) {
    static const uint32_t words[] = {6, 1, 0, 0, 1, /* Indices: */ 0, 1, 2, 3, 4, 5};
    kiln_gpu_buffer buffer = MAKE(buffer, .size = sizeof words, .usage = INDIRECT | INDICES, .data = words);
    scene.draw.indirect = &(kiln_gpu_indirect){.parameters = {buffer, 0}};
    scene.draw.indices = AT(buffer, 20);
    begin();
    paint_quarters(GREEN, 0, 0);
    kiln_gpu_end_pass(commands);
    if (run_on(GRAPHICS_QUEUE) == KILN_OK)
        expect_picture(scene.picture, ".g..");
    else
        CLAIM("gpu.driver", "ignores the offset");
}

TEST(a_draw_inherits_no_viewport_or_scissor) {
    begin();
    kiln_gpu_draw_desc draw = scene.draw;
    draw.viewport = &(kiln_gpu_viewport){4, 0, 4, 4, 0, 1};
    paint_into(commands, draw, GREEN, 0, 4);
    draw.viewport = NULL;
    draw.scissor = &(kiln_gpu_rect){4, 4, 1000, UINT32_MAX};
    paint_into(commands, draw, BLUE, 0, 4);
    paint_quarters(RED, 0, 1);
    end_and_expect("rg.b");
}

TEST(faces_are_culled_as_seen_in_the_picture) {
    begin();
    for (uint32_t i = 0; i < 4; i++) {
        scene.desc.cull = i & 1 ? KILN_GPU_CULL_FRONT : KILN_GPU_CULL_BACK;
        scene.desc.front_clockwise = i & 2;
        scene.draw.pipeline = make_pipeline(scene.desc);
        paint_quarters(RED, i, 1);
    }
    end_and_expect("r..r");
}

TEST(blends_and_masks_apply) {
    PASS(.colors[0] = {.texture = scene.picture, .clear = {0, 0, 1}});
    scene.desc.colors[0].keep_mask = 4;
    scene.draw.pipeline = make_pipeline(scene.desc);
    paint_quarters(RED, 0, 2);
    scene.desc.colors[0] =
        (kiln_gpu_color_output){.format = KILN_GPU_FORMAT_RGBA8,
                                .blend = true,
                                .color = {.source = KILN_GPU_FACTOR_SOURCE_ALPHA, .dest = KILN_GPU_FACTOR_ONE}};
    scene.draw.pipeline = make_pipeline(scene.desc);
    paint_quarters(GREEN, 1, 2);
    end_and_expect("mwcb");
}

TEST(depth_is_written_and_then_only_read) {
    kiln_gpu_texture depth = MAKE(texture, .format = KILN_GPU_FORMAT_D32F, .width = SIDE, .height = SIDE,
                                  .usage = DEPTH_WRITE | DEPTH_READ | SHADER_READ, .state = DEPTH_WRITE);
    scene.desc.depth = (kiln_gpu_depth_stencil){.format = KILN_GPU_FORMAT_D32F, .compare = KILN_GPU_COMPARE_LESS};
    kiln_gpu_pipeline tests = make_pipeline(scene.desc);
    scene.desc.depth.write = true;
    scene.desc.pixel.code = NULL;
    scene.desc.colors[0].format = KILN_GPU_FORMAT_NONE;
    scene.draw.pipeline = make_pipeline(scene.desc);
    PASS(.depth = {.texture = depth, .clear = {1}});
    paint_quarters(RED, 0, 2);
    kiln_gpu_end_pass(commands);
    BARRIER(.texture = depth, .before = DEPTH_WRITE, .after = DEPTH_READ | SHADER_READ);
    PASS(.colors[0].texture = scene.picture,
         .depth = {.texture = depth, .load = KILN_GPU_LOAD_KEEP, .store = KILN_GPU_STORE_READ_ONLY});
    scene.draw.pipeline = tests;
    paint_quarters(GREEN, 1, 2);
    paint_quarters(BLUE, 0, 3);
    end_and_expect(".gb.");
    float depths[SIDE][SIDE];
    OK(kiln_gpu_read_texture(device, WHOLE(depth), DEPTH_READ | SHADER_READ, depths, sizeof depths));
    assert_true(depths[0][0] == (runs_shaders() ? 0.5F : 1));
    assert_true(depths[SIDE - 1][0] == 1);
}

TEST(stencil_masks_later_draws) {
    kiln_gpu_texture stencil = MAKE(texture, .format = KILN_GPU_FORMAT_D32F_S8, .width = SIDE, .height = SIDE,
                                    .usage = DEPTH_WRITE, .state = DEPTH_WRITE);
    PASS(.colors[0].texture = scene.picture, .depth = {.texture = stencil, .clear = {1, 3}});
    scene.desc.depth =
        (kiln_gpu_depth_stencil){.format = KILN_GPU_FORMAT_D32F_S8, .front.pass = KILN_GPU_STENCIL_REPLACE};
    scene.draw.pipeline = make_pipeline(scene.desc);
    scene.draw.stencil_reference = 5;
    paint_quarters(RED, 0, 2);
    scene.desc.depth.front = (kiln_gpu_stencil_face){.compare = KILN_GPU_COMPARE_EQUAL};
    scene.draw.pipeline = make_pipeline(scene.desc);
    paint_quarters(GREEN, 1, 3);
    scene.draw.stencil_reference = 3;
    paint_quarters(BLUE, 0, 3);
    end_and_expect("rgb.");
}

TEST(samples_resolve) {
    scene.desc.samples = 4;
    scene.draw.pipeline = make_pipeline(scene.desc);
    PASS(.colors[0] = {.texture = PICTURE(.samples = 4, .usage = COLOR_TARGET, .state = COLOR_TARGET),
                       .resolve = scene.picture,
                       .store = KILN_GPU_STORE_DISCARD,
                       .clear = {0, 0, 1}});
    paint_quarters(RED, 1, 2);
    end_and_expect("brrb");
}

TEST(a_target_is_sampled_the_right_way_up) {
    kiln_gpu_layout layout = {0, 2,
                              (kiln_gpu_slot[]){{.type = KILN_GPU_SLOT_TEXTURE}, {.type = KILN_GPU_SLOT_SAMPLER}}};
    kiln_gpu_view views[] = {
        {.texture = scene.picture},
        {.sampler = MAKE(sampler, .minify = KILN_GPU_FILTER_NEAREST, .magnify = KILN_GPU_FILTER_NEAREST)}};
    kiln_gpu_argument arguments[2] = {[1].views = MAKE(views, .layout = layout, .views = views, .view_count = 2)};
    kiln_gpu_pipeline pipeline = MAKE(pipeline, .vertex = shader("cover.vert"), .pixel = shader("sample.frag"),
                                      .arguments[1] = layout, .colors[0].format = KILN_GPU_FORMAT_RGBA8);
    kiln_gpu_texture copy = PICTURE(.usage = COLOR_TARGET, .state = COLOR_TARGET, .graphics_queue_only = true);
    begin();
    paint_quarters(RED, 0, 1);
    paint_quarters(GREEN, 1, 1);
    kiln_gpu_end_pass(commands);
    BARRIER(.texture = scene.picture, .before = COLOR_TARGET, .after = SHADER_READ);
    PASS(.colors[0] = {.texture = copy, .load = KILN_GPU_LOAD_DISCARD});
    kiln_gpu_draw(commands, KILN_DESC(kiln_gpu_draw_desc, .pipeline = pipeline, .arguments = arguments,
                                      .argument_count = 2, .count = 3));
    /* The argument that was bound before the other pipeline has to be bound again. */
    paint_quarters(GREEN, 3, 1);
    kiln_gpu_end_pass(commands);
    RUN();
    expect_picture(copy, "rg.g");
}

/* Whatever is left out of the records and of the calls, each draw must get its own state. */
TEST(random_draws_paint_what_they_say) {
    kiln_gpu_pipeline pipelines[3] = {scene.draw.pipeline, make_pipeline(scene.desc)};
    scene.desc.arguments[0].constant_size = 32;
    pipelines[2] = make_pipeline(scene.desc);
    kiln_gpu_address indices = {MAKE(buffer, .size = 24, .usage = INDICES, .data = (uint32_t[]){0, 1, 2, 3, 4, 5}), 0};
    scaler with = make_scaler();
    uint32_t random = 1;
    for (int round = 0; round < 40; round++) {
        char quarters[] = "....";
        begin();
        for (int i = 0; i < 6; i++) {
            random = random * 1664525 + 1013904223;
            uint32_t bits = random >> 8, quarter = bits & 3, shifted = bits >> 2 & 1 && quarter;
            paint color = (paint)((bits >> 3 & 7) % 3);
            bool clipped = (bits >> 6 & 3) == 0;
            scene.streams[1].offset = shifted * SHIFT_SIZE;
            scene.draw.pipeline = pipelines[(bits >> 8 & 7) % 3];
            scene.draw.indices = bits >> 11 & 1 ? indices : (kiln_gpu_address){0};
            scene.draw.scissor = clipped ? &(kiln_gpu_rect){0, 0, SIDE, SIDE / 2} : NULL;
            paint_quarters(color, quarter - shifted, 1);
            if (!clipped || quarter < 2)
                quarters[quarter] = "rgb"[color];
            if (bits >> 12 & 3)
                continue;
            kiln_gpu_end_pass(commands);
            scale(with, make_scale_views(make_words("source", 0), make_words("result", 0)), 1);
            BARRIER(.texture = scene.picture, .before = COLOR_TARGET, .after = COLOR_TARGET);
            PASS(.colors[0] = {.texture = scene.picture, .load = KILN_GPU_LOAD_KEEP});
        }
        end_and_expect(quarters);
    }
}

static long allocations_for(uint32_t draws) {
    long before = allocations;
    begin();
    for (uint32_t i = 0; i < draws; i++)
        paint_quarters(i / 10 % 2 ? GREEN : RED, i % 4, 1);
    kiln_gpu_end_pass(commands);
    OK(kiln_gpu_release(gpu, make_list(GRAPHICS_QUEUE).bits));
    return allocations - before;
}

TEST(draws_repeat_no_state_and_allocate_nothing) {
    allocations_for(1000);
    kiln_gpu_stats before = stats();
    long many = allocations_for(1000);
    kiln_gpu_stats after = stats();
    assert_int_equal(after.draws - before.draws, 1000);
    /* The pipeline, two streams, viewport, scissor and stencil, and a hundred offsets. */
    assert_int_equal(after.binds - before.binds, 6 + 100);
    assert_int_equal(after.descriptor_sets, before.descriptor_sets);
    /* The mock's copy of the commands grows by doubling. */
    assert_true(many - allocations_for(1) <= (runs_shaders() ? 0 : 20));
}

typedef struct worker {
    kiln_gpu_list list;
    uint32_t quarter;
    kiln_result result;
} worker;

static void record_quarter(void *argument) {
    worker *work = argument;
    kiln_gpu_commands *own;
    work->result = kiln_gpu_commands_create(gpu, &own);
    for (int round = 0; round < 20 && work->result == KILN_OK; round++) {
        kiln_gpu_release(gpu, work->list.bits);
        work->list.bits = 0;
        kiln_gpu_commands_reset(own);
        kiln_gpu_barriers(
            own, &(kiln_gpu_barrier){.texture = scene.picture, .before = COLOR_TARGET, .after = COLOR_TARGET}, 1);
        kiln_gpu_begin_pass(
            own, KILN_DESC(kiln_gpu_pass_desc, .colors[0] = {.texture = scene.picture, .load = KILN_GPU_LOAD_KEEP}));
        paint_into(own, scene.draw, (paint)(work->quarter % 3), work->quarter, 1);
        kiln_gpu_end_pass(own);
        work->result = kiln_gpu_compile(device, KILN_DESC(kiln_gpu_list_desc, .commands = own), &work->list);
    }
    kiln_gpu_commands_destroy(own);
}

TEST(lists_are_recorded_and_compiled_in_parallel) {
    worker workers[4];
    kiln_thread *threads[4];
    kiln_gpu_list lists[4];
    for (uint32_t i = 0; i < 4; i++) {
        workers[i] = (worker){.quarter = i};
        threads[i] = kiln_thread_start(record_quarter, &workers[i]);
    }
    for (uint32_t i = 0; i < 4; i++)
        kiln_thread_join(threads[i]);
    for (uint32_t i = 0; i < 4; i++) {
        OK(workers[i].result);
        release_later((lists[i] = workers[i].list).bits);
    }
    OK(SUBMIT(.lists = lists, .list_count = 4));
    expect_picture(scene.picture, "rgbr");
}

TEST(serialised_commands_draw_the_same) {
    begin();
    kiln_gpu_begin_marker(commands, "quarters");
    scene.draw.scissor = &(kiln_gpu_rect){0, 0, 4, 8};
    paint_quarters(GREEN, 0, 4);
    kiln_gpu_end_marker(commands);
    const void *bytes;
    size_t size;
    unsigned char sent[1024];
    OK(kiln_gpu_commands_serialize(commands, &bytes, &size));
    assert_true(size <= sizeof sent);
    memcpy(sent, bytes, size);
    kiln_gpu_commands_reset(commands);
    OK(kiln_gpu_commands_deserialize(commands, sent, size));
    paint_quarters(RED, 3, 1);
    scene.draw.scissor = NULL;
    paint_quarters(BLUE, 1, 1);
    end_and_expect("gbg.");
}

TEST(wrong_draws_are_refused) {
    paint_quarters(RED, 0, 1);
    REFUSED("gpu.pass", "outside a pass");
    begin();
    REFUSED("gpu.pass", "does not end");
    begin();
    BARRIER(.texture = scene.picture, .after = COLOR_TARGET);
    REFUSED("gpu.pass", "inside a pass");
    PASS(.colors[0].texture =
             MAKE(texture, .format = KILN_GPU_FORMAT_R8, .width = 1, .height = 1, .usage = COLOR_TARGET));
    paint_quarters(RED, 0, 1);
    REFUSED("gpu.pipeline", "are not those of the pass");
    begin();
    scene.paints[BLUE].offset = 768;
    paint_quarters(RED, 0, 1);
    paint_quarters(BLUE, 0, 1);
    REFUSED("gpu.range", "command 2 (draw)");
    begin();
    scene.draw.indices = AT(MAKE(buffer, .size = 20, .usage = INDICES), 0);
    paint_quarters(RED, 0, 1);
    REFUSED("gpu.range", "24 bytes");
    begin();
    scene.draw.indices = scene.streams[0];
    paint_quarters(RED, 0, 1);
    REFUSED("gpu.usage", "used as INDICES");
    begin();
    scene.draw.vertex_buffer_count = 1;
    paint_quarters(RED, 0, 1);
    REFUSED("gpu.binding", "needs vertex buffer 1");
    begin();
    FAILS(run_on(COMPUTE_QUEUE), ARGUMENT, "gpu.queue", "compute queue");
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, open_scene, close_gpu)

int test_drawing(void) {
    const struct CMUnitTest drawing[] = {
        SCENE_TEST(y_points_up_and_instances_step),
        SCENE_TEST(indices_of_both_widths_draw),
        SCENE_TEST(indirect_draws_read_their_counts),
        SCENE_TEST(an_indirect_draw_honours_its_index_offset_or_is_refused),
        SCENE_TEST(a_draw_inherits_no_viewport_or_scissor),
        SCENE_TEST(faces_are_culled_as_seen_in_the_picture),
        SCENE_TEST(blends_and_masks_apply),
        SCENE_TEST(depth_is_written_and_then_only_read),
        SCENE_TEST(stencil_masks_later_draws),
        SCENE_TEST(samples_resolve),
        SCENE_TEST(a_target_is_sampled_the_right_way_up),
        SCENE_TEST(random_draws_paint_what_they_say),
        SCENE_TEST(draws_repeat_no_state_and_allocate_nothing),
        SCENE_TEST(lists_are_recorded_and_compiled_in_parallel),
        SCENE_TEST(serialised_commands_draw_the_same),
        SCENE_TEST(wrong_draws_are_refused),
    };
    return cmocka_run_group_tests(drawing, NULL, NULL);
}
