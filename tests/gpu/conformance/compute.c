/* Dispatches, and the ways of passing them arguments. */
#include "suite.h"

static const kiln_gpu_slot result_slot = {.type = KILN_GPU_SLOT_RW_BUFFER};

/* Runs one shader whose only argument has these slots and views. */
static void run_shader(const char *name, kiln_gpu_layout layout, const kiln_gpu_view *views, uint32_t count,
                       uint32_t side) {
    kiln_gpu_argument argument = {.views = MAKE(views, .layout = layout, .views = views, .view_count = count)};
    kiln_gpu_pipeline pipeline = MAKE(pipeline, .compute = shader(name), .arguments[0] = layout);
    kiln_gpu_dispatch(commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .arguments = &argument,
                                          .argument_count = 1, .groups = {side, side}));
    OK(run_on(COMPUTE_QUEUE));
}

static kiln_gpu_texture make_floats(kiln_gpu_shape shape, uint32_t layers, uint32_t depth, float first) {
    float texels[6];
    for (int i = 0; i < 6; i++)
        texels[i] = first + (float)i;
    return MAKE(texture, .format = KILN_GPU_FORMAT_R32F, .shape = shape, .width = 1, .height = 1, .layers = layers,
                .depth = depth, .usage = SHADER_READ, .data = texels, .data_size = layers * depth * sizeof(float));
}

TEST(dispatches_chain_through_barriers) {
    scaler with = make_scaler();
    for (kiln_gpu_queue queue = GRAPHICS_QUEUE; queue <= COMPUTE_QUEUE; queue++) {
        kiln_gpu_buffer a = make_words("a", 1), b = make_words("b", 0);
        scale(with, make_scale_views(a, b), 1);
        kiln_gpu_barrier swap[] = {{.buffer = a, .before = SHADER_READ, .after = SHADER_WRITE},
                                   {.buffer = b, .before = SHADER_WRITE, .after = SHADER_READ}};
        kiln_gpu_barriers(commands, swap, 2);
        scale(with, make_scale_views(b, a), 4);
        OK(run_on(queue));
        if (runs_shaders())
            EXPECT_WORDS(a, 10, 14, 18, 22);
    }
}

TEST(indirect_dispatch_is_specialised_and_sees_part_of_a_buffer) {
    uint32_t words[68] = {[64] = 5, 6, 7, 8};
    kiln_gpu_shader code = shader("scale.comp");
    code.specializations = &(kiln_specialization){7, 10};
    code.specialization_count = 1;
    kiln_gpu_view views[] = {
        {.buffer = MAKE(buffer, .size = sizeof words, .usage = SHADER_READ, .data = words), .offset = 256},
        {.buffer = make_words("result", 0)}};
    kiln_gpu_argument argument = {MAKE(views, .layout = scale_layout, .views = views, .view_count = 2),
                                  make_scaler().constants, 0};
    kiln_gpu_buffer groups = MAKE(buffer, .size = 16, .usage = INDIRECT);
    kiln_gpu_update_buffer(commands, AT(groups, 4), (uint32_t[]){2, 1, 1}, 12);
    BARRIER(.buffer = groups, .before = COPY_DEST, .after = INDIRECT);
    kiln_gpu_dispatch(commands, KILN_DESC(kiln_gpu_dispatch_desc,
                                          .pipeline = MAKE(pipeline, .compute = code, .arguments[0] = scale_layout),
                                          .arguments = &argument, .argument_count = 1,
                                          .indirect = &(kiln_gpu_indirect){.parameters = {groups, 4}}));
    OK(run_on(COMPUTE_QUEUE));
    if (runs_shaders())
        EXPECT_WORDS(views[1].buffer, 51, 61, 2, 3);
}

TEST(a_shader_writes_one_mip) {
    kiln_gpu_texture picture = PICTURE(.mips = 2, .usage = SHADER_WRITE, .state = SHADER_WRITE);
    run_shader("gradient.comp", (kiln_gpu_layout){0, 1, &(kiln_gpu_slot){.type = KILN_GPU_SLOT_RW_TEXTURE}},
               &(kiln_gpu_view){.texture = picture, .subresources.mip = 1}, 1, 4);
    uint32_t texels[16];
    OK(kiln_gpu_read_texture(device, (kiln_gpu_region){.texture = picture, .mip = 1}, SHADER_WRITE, texels,
                             sizeof texels));
    for (uint32_t i = 0; runs_shaders() && i < 16; i++)
        assert_int_equal(texels[i], 0xFF000000 | i / 4 << 8 | i % 4);
}

TEST(cubes_arrays_and_volumes_are_sampled) {
    /* Out of the registers' order, on purpose. */
    kiln_gpu_slot slots[] = {result_slot, {.type = KILN_GPU_SLOT_SAMPLER}, {.index = 2}, {.index = 0}, {.index = 1}};
    kiln_gpu_view views[] = {
        {.buffer = make_words("result", 0)},
        {.sampler = MAKE(sampler, .minify = KILN_GPU_FILTER_NEAREST, .magnify = KILN_GPU_FILTER_NEAREST,
                         .mip = KILN_GPU_FILTER_NEAREST)},
        {.texture = make_floats(KILN_GPU_SHAPE_3D, 1, 3, 30)},
        {.texture = make_floats(KILN_GPU_SHAPE_CUBE, 6, 1, 10)},
        {.texture = make_floats(KILN_GPU_SHAPE_2D_ARRAY, 4, 1, 20), .subresources.layer = 1},
    };
    run_shader("shapes.comp", (kiln_gpu_layout){0, 5, slots}, views, 5, 1);
    if (runs_shaders())
        expect_bytes_at(device, views[0].buffer, (float[]){13, 22, 32}, 12, __FILE__, __LINE__);
}

static void fetch(kiln_gpu_pipeline pipeline, kiln_gpu_views views) {
    kiln_gpu_dispatch(commands,
                      KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline,
                                .arguments = &(kiln_gpu_argument){.views = views}, .argument_count = 1, .groups = {1}));
}

TEST(a_texture_of_another_sort_than_the_shader_reads_is_refused) {
    kiln_gpu_layout layout = {0, 2, (kiln_gpu_slot[]){result_slot, {.index = 0}}};
    kiln_gpu_pipeline flat = MAKE(pipeline, .compute = shader("fetch.comp"), .arguments[0] = layout),
                      deep = MAKE(pipeline, .compute = shader("fetch_volume.comp"), .arguments[0] = layout);
    const struct {
        kiln_gpu_texture texture;
        const char *words;
    } cases[] = {
        {make_floats(KILN_GPU_SHAPE_2D, 1, 1, 0), NULL},
        {make_floats(KILN_GPU_SHAPE_3D, 1, 2, 0), "as 3D R32F"},
        {make_floats(KILN_GPU_SHAPE_2D_ARRAY, 1, 1, 0), "as 2D array"},
        {PICTURE(.samples = 4, .usage = SHADER_READ | COLOR_TARGET), "as multisampled 2D"},
        {MAKE(texture, .label = "ids", .format = KILN_GPU_FORMAT_R32_UINT, .width = 1, .height = 1,
              .usage = SHADER_READ),
         "'ids' as 2D R32_UINT"},
    };
    kiln_gpu_buffer result = make_words("result", 0);
    kiln_gpu_views views[KILN_COUNT(cases)];
    for (size_t i = 0; i < KILN_COUNT(cases); i++)
        views[i] = MAKE(views, .layout = layout, .view_count = 2,
                        .views = (kiln_gpu_view[]){{.buffer = result}, {.texture = cases[i].texture}});
    for (size_t i = 1; i < KILN_COUNT(cases); i++) {
        fetch(flat, views[0]);
        fetch(flat, views[i]);
        REFUSED("gpu.binding", cases[i].words);
    }
    /* Views that stay bound must suit the next pipeline too; those that it replaces need not. */
    fetch(flat, views[0]);
    fetch(deep, views[0]);
    REFUSED("gpu.binding", "needs a 3D texture of floats in t0 of argument 0");
    fetch(deep, views[1]);
    fetch(flat, views[1]);
    REFUSED("gpu.binding", "command 1 (dispatch)");
    fetch(deep, views[1]);
    fetch(flat, views[0]);
    make_list(GRAPHICS_QUEUE);
}

TEST(subgroups_add) {
    require(KILN_GPU_FEATURE_SUBGROUPS);
    kiln_gpu_view view = {.buffer = make_words("result", 0)};
    run_shader("subgroup.comp", (kiln_gpu_layout){0, 1, &result_slot}, &view, 1, 1);
    if (runs_shaders())
        EXPECT_WORDS(view.buffer, 127 * 128 / 2);
}

TEST(bindless_works_or_is_refused) {
    kiln_gpu_layout layout = {0, 2, (kiln_gpu_slot[]){{.count = 100}, result_slot}};
    if (!(info.features & KILN_GPU_FEATURE_BINDLESS)) {
        kiln_gpu_pipeline_desc desc = {.compute = shader("bindless.comp"), .arguments[0] = layout};
        FAILS(kiln_gpu_load_pipeline(device, &desc, &(kiln_gpu_pipeline){0}), UNSUPPORTED, "gpu.feature", "bindless");
        return;
    }
    kiln_gpu_view views[101] = {[3].texture = make_floats(KILN_GPU_SHAPE_2D, 1, 1, 5),
                                [93].texture = make_floats(KILN_GPU_SHAPE_2D, 1, 1, 8),
                                [100].buffer = make_words("result", 0)};
    run_shader("bindless.comp", layout, views, 101, 1);
    if (runs_shaders())
        expect_bytes_at(device, views[100].buffer, (float[]){5, 8}, 8, __FILE__, __LINE__);
}

TEST(the_number_of_arguments_can_be_raised) {
    kiln_gpu_pipeline_desc desc = {
        .compute = shader("sixth.comp"),
        .arguments = {{.constant_size = 4}, {.constant_size = 4}, [5] = {0, 1, &result_slot}}};
    FAILS(kiln_gpu_load_pipeline(device, &desc, &(kiln_gpu_pipeline){0}), LIMIT, "gpu.limit", "allows 4");
    reopen_gpu(6);
    desc.compute = shader("sixth.comp");
    kiln_gpu_view view = {.buffer = make_words("result", 0)};
    kiln_gpu_buffer constants = make_scaler().constants;
    kiln_gpu_argument arguments[6] = {{.constants = constants, .offset = 512},
                                      {.constants = constants, .offset = 256},
                                      [5].views =
                                          MAKE(views, .layout = desc.arguments[5], .views = &view, .view_count = 1)};
    kiln_gpu_dispatch(commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = make_pipeline(desc),
                                          .arguments = arguments, .argument_count = 6, .groups = {1}));
    RUN();
    if (runs_shaders())
        EXPECT_WORDS(view.buffer, 3002);
}

TEST(many_views_and_constants_keep_apart) {
    kiln_gpu_buffer source = make_words("source", 0), results[150];
    scaler with[] = {make_scaler(), make_scaler()};
    with[1].constants = MAKE(buffer, .size = 4, .usage = CONSTANTS, .data = &(uint32_t){100});
    kiln_gpu_views views[KILN_COUNT(results)];
    for (size_t i = 0; i < KILN_COUNT(results); i++)
        views[i] = make_scale_views(source, results[i] = make_words("result", 0));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < KILN_COUNT(results); i++)
            scale(with[(i + round) % 2], views[i], 1);
        RUN();
    }
    for (size_t i = 0; runs_shaders() && i < KILN_COUNT(results); i++)
        EXPECT_WORDS(results[i], i % 2 ? 1 : 100);
    OK(kiln_gpu_release(gpu, with[1].constants.bits));
    assert_true(stats().descriptor_sets <= KILN_COUNT(results));
}

int test_compute(void) {
    const struct CMUnitTest compute[] = {
        GPU_TEST(dispatches_chain_through_barriers),
        GPU_TEST(indirect_dispatch_is_specialised_and_sees_part_of_a_buffer),
        GPU_TEST(a_shader_writes_one_mip),
        GPU_TEST(cubes_arrays_and_volumes_are_sampled),
        GPU_TEST(a_texture_of_another_sort_than_the_shader_reads_is_refused),
        GPU_TEST(subgroups_add),
        GPU_TEST(bindless_works_or_is_refused),
        GPU_TEST(the_number_of_arguments_can_be_raised),
        GPU_TEST(many_views_and_constants_keep_apart),
    };
    return cmocka_run_group_tests(compute, NULL, NULL);
}
