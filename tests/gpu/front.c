/* What the front end refuses, whatever the back end. */
#include "harness.h"

#define LOAD(kind, ...) \
    kiln_gpu_load_##kind(device, KILN_DESC(kiln_gpu_##kind##_desc, __VA_ARGS__), &(kiln_gpu_##kind){0})
#define LOAD_BACKEND(path) \
    kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = (path)), &(kiln_gpu_backend *){0})
#define RGBA8 .format = KILN_GPU_FORMAT_RGBA8

static kiln_result describe(kiln_gpu_handle bits) {
    return kiln_gpu_buffer_describe(device, (kiln_gpu_buffer){bits}, &(kiln_gpu_buffer_desc){0});
}

TEST(bad_handles_are_named) {
    kiln_gpu_buffer old = make_words("old", 0);
    FAILS(describe(0), HANDLE, "gpu.handle.null", "buffer handle");
    FAILS(describe(UINT64_MAX), HANDLE, "gpu.handle.invalid", "never a handle");
    FAILS(describe(old.bits ^ UINT64_C(1) << 56), HANDLE, "gpu.handle.invalid", "never a handle");
    FAILS(describe(PICTURE(.label = "sky").bits), HANDLE, "gpu.handle.kind", "not texture 'sky'");
    FAILS(kiln_gpu_load_buffer(device, KILN_DESC(kiln_gpu_buffer_desc, .size = 4), &old), HANDLE, "gpu.handle.loaded",
          "'old'");
    OK(kiln_gpu_release(gpu, old.bits));
    FAILS(kiln_gpu_release(gpu, old.bits), HANDLE, "gpu.handle.stale", "'old' was released");
    kiln_gpu_buffer successor = MAKE(buffer, .size = 4);
    assert_true(successor.bits != old.bits);
    assert_true((successor.bits & 0xFFFFFF) == (old.bits & 0xFFFFFF));
    kiln_gpu_update_buffer(commands, AT(old, 0), "x", 1);
    FAILS(run_on(COPY_QUEUE), HANDLE, "gpu.handle.stale", "command 0 (update_buffer): buffer 0x02");
    kiln_gpu_update_buffer(commands, AT(successor, 0), "x", 1);
    BARRIER(.texture = {successor.bits}, .after = COPY_DEST);
    FAILS(run_on(COPY_QUEUE), HANDLE, "gpu.handle.kind", "command 1 (barriers)");
}

TEST(a_reserved_handle_lends_its_label) {
    kiln_gpu_buffer buffer;
    kiln_gpu_buffer_desc desc = {.size = 4};
    OK(kiln_gpu_reserve(gpu, KILN_GPU_KIND_BUFFER, "early", &buffer.bits));
    release_later(buffer.bits);
    OK(kiln_gpu_load_buffer(device, &desc, &buffer));
    OK(kiln_gpu_buffer_describe(device, buffer, &desc));
    assert_string_equal(desc.label, "early");
}

TEST(bad_plug_ins_are_refused) {
    FAILS(LOAD_BACKEND("glide"), NOT_FOUND, "gpu.backend.missing", "kiln-gpu-glide");
    FAILS(LOAD_BACKEND(SHADER_FOLDER "/scale.comp.spv"), NOT_FOUND, "gpu.backend.missing", "scale.comp.spv");
    FAILS(LOAD_BACKEND(FAKE_FOLDER "/old_backend.so"), VERSION, "gpu.backend.version", "version 0");
    FAILS(LOAD_BACKEND(FAKE_FOLDER "/empty_backend.so"), INPUT, "gpu.backend.invalid", "lacks a function");
}

TEST(bad_resources_are_refused) {
    FAILS(LOAD(buffer, .label = "empty"), ARGUMENT, "gpu.desc", "buffer 'empty': its size is zero");
    FAILS(LOAD(buffer, .size = UINT64_MAX), LIMIT, "gpu.limit", "over the device's limit");
    FAILS(LOAD(buffer, .size = 4, .memory = 9), ARGUMENT, "gpu.desc", "`memory`");
    FAILS(LOAD(buffer, .size = 4, .memory = KILN_GPU_MEMORY_UPLOAD, .usage = SHADER_WRITE), ARGUMENT, "gpu.desc",
          "SHADER_WRITE");
    FAILS(LOAD(texture, .width = 1, .height = 1, .format = 999), ARGUMENT, "gpu.desc", "needs a format");
    FAILS(LOAD(texture, RGBA8, .width = 4), ARGUMENT, "gpu.desc", "4x0x1");
    FAILS(LOAD(texture, RGBA8, .width = 4, .height = 4, .mips = 4), ARGUMENT, "gpu.desc", "too many");
    FAILS(LOAD(texture, RGBA8, .width = 4, .height = 2, .shape = KILN_GPU_SHAPE_CUBE), ARGUMENT, "gpu.desc",
          "its shape");
    FAILS(LOAD(texture, RGBA8, .width = 1, .height = 1, .usage = SHADER_READ, .data = "abc", .data_size = 3), ARGUMENT,
          "gpu.desc", "take 4");
    FAILS(LOAD(texture, RGBA8, .width = 1, .height = 1, .usage = DEPTH_WRITE), UNSUPPORTED, "gpu.format",
          "RGBA8 as DEPTH_WRITE");
    FAILS(LOAD(sampler, .wrap[2] = 7), ARGUMENT, "gpu.desc", "out of range");
    FAILS(LOAD(timer, .count = 0), ARGUMENT, "gpu.desc", "timestamps");
    FAILS(LOAD(swapchain, .system = KILN_GPU_WINDOW_X11), ARGUMENT, "gpu.desc", "display and window");
    kiln_gpu_heap heap = MAKE(heap, .label = "small", .size = 512);
    FAILS(LOAD(buffer, .size = 4, .placement = {heap, 1}), ARGUMENT, "gpu.alignment", "heap 'small'");
    FAILS(LOAD(buffer, .size = 300, .placement = {heap, 256}), ARGUMENT, "gpu.range", "do not fit");
    assert_int_equal(stats().objects, 1);
}

TEST(bad_views_are_refused) {
    kiln_gpu_view views[] = {{.buffer = make_words("words", 0)}, {.buffer = MAKE(buffer, .label = "plain", .size = 4)}};
    FAILS(LOAD(views, .layout = scale_layout, .views = views, .view_count = 1), ARGUMENT, "gpu.desc", "its layout 2");
    FAILS(LOAD(views, .layout = scale_layout, .views = views, .view_count = 2), ARGUMENT, "gpu.usage",
          "'plain' is used as SHADER_WRITE");
    views[0].offset = 4;
    FAILS(LOAD(views, .layout = scale_layout, .views = views, .view_count = 2), ARGUMENT, "gpu.alignment",
          "multiple of 256");
    kiln_gpu_slot slots[] = {
        {KILN_GPU_SLOT_TEXTURE, 3, 0}, {KILN_GPU_SLOT_BUFFER, 3, 0}, {KILN_GPU_SLOT_SAMPLER, 16, 0}};
    FAILS(LOAD(views, .layout = {0, 2, slots}), ARGUMENT, "gpu.binding", "collide on register t3");
    FAILS(LOAD(views, .layout = {0, 1, slots + 2}), ARGUMENT, "gpu.desc", "past s15");
}

TEST(shaders_must_agree_with_their_pipelines) {
    kiln_gpu_shader code = shader("scale.comp"), cut = code, renamed = code;
    cut.size -= 8;
    renamed.entry = "mian";
    FAILS(LOAD(pipeline, .label = "none"), ARGUMENT, "gpu.desc", "needs a compute shader");
    FAILS(LOAD(pipeline, .compute = {.code = "#version 450\nvoid main(){}\n", .size = 24}), ARGUMENT, "gpu.shader",
          "not SPIR-V");
    FAILS(LOAD(pipeline, .compute = cut, .arguments[0] = scale_layout), ARGUMENT, "gpu.shader", "cut short");
    FAILS(LOAD(pipeline, .compute = renamed, .arguments[0] = scale_layout), ARGUMENT, "gpu.shader", "named 'mian'");
    FAILS(LOAD(pipeline, .compute = code, .arguments[0] = {4, 1, scale_layout.slots}), ARGUMENT, "gpu.binding",
          "binding 64");
    FAILS(LOAD(pipeline, .compute = code, .arguments[0] = {0, 2, scale_layout.slots}), ARGUMENT, "gpu.binding",
          "uses constants");
    FAILS(LOAD(pipeline, .vertex = shader("paint.vert"), .arguments[0].constant_size = 20, .colors[0] = {RGBA8}),
          ARGUMENT, "gpu.binding", "with no attribute");
}

TEST(inputs_outputs_and_constants_must_suit_the_shaders) {
    kiln_gpu_pipeline_desc good = {
        .vertex = shader("matrix.vert"),
        .pixel = shader("sample.frag"),
        .arguments = {{.constant_size = 80}, {0, 2, (kiln_gpu_slot[]){{.index = 0}, {.type = KILN_GPU_SLOT_SAMPLER}}}},
        .streams[0].stride = 16,
        .attributes = {{.format = KILN_GPU_FORMAT_RG32F}, {.format = KILN_GPU_FORMAT_RG32F}},
        .colors[0] = {RGBA8}};
    make_pipeline(good);
#define REFUSED_WITH(field, value, words)                                                                     \
    do {                                                                                                      \
        kiln_gpu_pipeline_desc bad = good;                                                                    \
        bad.field = (value);                                                                                  \
        FAILS(kiln_gpu_load_pipeline(device, &bad, &(kiln_gpu_pipeline){0}), ARGUMENT, "gpu.binding", words); \
    } while (0)
    REFUSED_WITH(arguments[0].constant_size, 76, "at least 80 bytes of constants from argument 0, which has 76");
    REFUSED_WITH(attributes[1].format, KILN_GPU_FORMAT_NONE, "location 1, with no attribute");
    REFUSED_WITH(attributes[1].format, KILN_GPU_FORMAT_RGBA8_UINT, "reads floats from location 1");
    REFUSED_WITH(colors[0].format, KILN_GPU_FORMAT_R32_UINT, "writes floats to colour 0");
    REFUSED_WITH(vertex, shader("paint.vert"), "location 0, which the vertex shader does not write");
    REFUSED_WITH(topology, KILN_GPU_TOPOLOGY_POINTS, "must write gl_PointSize");
    MAKE(pipeline, .vertex = shader("point.vert"), .topology = KILN_GPU_TOPOLOGY_POINTS, .colors[0] = {RGBA8});
    FAILS(LOAD(pipeline, .compute = shader("crowd.comp")), LIMIT, "gpu.limit", "64x64x1 threads");
}

/* The mock gives the code to no driver, so this tries Kiln's own reader. */
TEST(damaged_shaders_never_crash_the_checks) {
    static const char *const names[] = {"matrix.vert", "sample.frag", "shapes.comp"};
    kiln_gpu_slot slots[] = {
        {.index = 0}, {.index = 1}, {.index = 2}, {.type = KILN_GPU_SLOT_SAMPLER}, {.type = KILN_GPU_SLOT_RW_BUFFER}};
    size_t loaded = 0, refused = 0;
    for (size_t stage = 0; stage < KILN_COUNT(names); stage++) {
        kiln_gpu_pipeline_desc desc = {
            .arguments = {{80, 5, slots}, {0, 5, slots}},
            .streams[0].stride = 8,
            .attributes = {{.format = KILN_GPU_FORMAT_RG32F}, {.format = KILN_GPU_FORMAT_RG32F}},
            .colors[0] = {RGBA8}};
        kiln_gpu_shader *shaders[] = {&desc.vertex, &desc.pixel, &desc.compute}, whole = shader(names[stage]);
        if (shaders[stage] == &desc.pixel)
            desc.vertex = shader("cover.vert");
        unsigned char *damaged = test_malloc(whole.size);
        *shaders[stage] = (kiln_gpu_shader){.code = damaged, .size = whole.size};
        for (size_t i = 0; i < whole.size * 8; i++) {
            memcpy(damaged, whole.code, whole.size);
            damaged[i / 8] ^= (unsigned char)(1 << i % 8);
            kiln_gpu_pipeline pipeline = {0};
            ++*(kiln_gpu_load_pipeline(device, &desc, &pipeline) == KILN_OK ? &loaded : &refused);
            OK(kiln_gpu_release(gpu, pipeline.bits));
            forget_reports();
        }
        test_free(damaged);
    }
    assert_true(loaded > 1000);
    assert_true(refused > 1000);
}

TEST(bad_commands_are_refused) {
    kiln_gpu_buffer words = make_words("words", 0), large = MAKE(buffer, .size = 4096);
    kiln_gpu_texture picture = PICTURE(.label = "picture", .usage = SHADER_READ);
    kiln_gpu_copy_buffer(commands, AT(large, 0), AT(words, UINT64_MAX), 2);
    REFUSED("gpu.range", "no part of buffer 'words'");
    kiln_gpu_copy_buffer(commands, AT(words, 4), AT(words, 0), 8);
    REFUSED("gpu.copy", "overlap");
    kiln_gpu_copy_texture_to_buffer(commands, AT(large, 0), WHOLE(picture), 100);
    REFUSED("gpu.alignment", "row pitch");
    kiln_gpu_update_texture(commands, (kiln_gpu_region){.texture = picture, .x = 7, .width = 2}, "", 1);
    REFUSED("gpu.range", "outside mip 0");
    kiln_gpu_update_texture(commands, WHOLE(picture), "", 1);
    REFUSED("gpu.range", "region of 256");
    BARRIER(.texture = picture, .after = SHADER_READ | COPY_SOURCE);
    REFUSED("gpu.barrier", "several states");
    PASS(.colors[0].texture = picture);
    REFUSED("gpu.usage", "used as COLOR_TARGET");
    kiln_gpu_target many = {.texture = PICTURE(.samples = 4, .layers = 2, .usage = COLOR_TARGET),
                            .resolve = PICTURE(.label = "mean", .usage = COLOR_TARGET)};
    PASS(.colors = {many, {.texture = many.texture, .resolve = many.resolve, .layer = 1}});
    REFUSED("gpu.pass", "two targets resolve into 'mean'");
    kiln_gpu_end_marker(commands);
    REFUSED("gpu.marker", "no marker");
    kiln_gpu_update_buffer(commands, AT(words, 0), NULL, 4);
    REFUSED("gpu.recording", "the data is null");
    kiln_gpu_timer timer = MAKE(timer, .count = 1);
    kiln_gpu_timestamp(commands, timer, 0);
    kiln_gpu_timestamp(commands, timer, 0);
    REFUSED("gpu.timestamp", "twice");
    kiln_gpu_layout other = {8, 2, scale_layout.slots};
    scale(
        make_scaler(),
        MAKE(views, .layout = other, .views = (kiln_gpu_view[]){{.buffer = words}, {.buffer = words}}, .view_count = 2),
        1);
    REFUSED("gpu.binding", "another layout");
    FAILS(kiln_gpu_map(device, AT(words, 0), 0, &(void *){0}), ARGUMENT, "gpu.usage", "device memory");
}

TEST(null_is_an_error_and_no_crash) {
    assert_int_equal(kiln_gpu_submit(NULL, NULL), KILN_ERROR_ARGUMENT);
    assert_int_equal(kiln_gpu_transfer(NULL), KILN_ERROR_ARGUMENT);
    assert_int_equal(kiln_gpu_load_buffer(NULL, NULL, NULL), KILN_ERROR_ARGUMENT);
    FAILS(kiln_gpu_load_fence(device, NULL, NULL), ARGUMENT, "gpu.argument", "null");
    FAILS(kiln_gpu_compile(device, NULL, &(kiln_gpu_list){0}), ARGUMENT, "gpu.desc", "commands");
    FAILS(SUBMIT(.list_count = 1), ARGUMENT, "gpu.desc", "its lists");
    kiln_gpu_draw(NULL, NULL);
    kiln_gpu_dispatch(commands, NULL);
    FAILS(run_on(COMPUTE_QUEUE), HANDLE, "gpu.handle.null", "pipeline");
}

/* One of each command. */
static void record_everything(void) {
    kiln_gpu_buffer source = make_words("source", 0), large = MAKE(buffer, .size = 8192, .usage = INDIRECT | INDICES);
    kiln_gpu_texture picture = PICTURE(.mips = 2, .layers = 2, .usage = COLOR_TARGET),
                     other = PICTURE(.state = COPY_DEST);
    kiln_gpu_begin_marker(commands, "all");
    scale(make_scaler(), make_scale_views(source, make_words("result", 0)), 2);
    BARRIER(.texture = picture, .after = COLOR_TARGET);
    PASS(.colors[0].texture = picture);
    kiln_gpu_pipeline cover = MAKE(pipeline, .vertex = shader("cover.vert"), .colors[0] = {RGBA8});
    kiln_gpu_draw(commands,
                  KILN_DESC(kiln_gpu_draw_desc, .pipeline = cover, .indices = {large, 4096},
                            .indirect = &(kiln_gpu_indirect){.parameters = {large, 4096}, .count = {large, 4096}},
                            .viewport = &(kiln_gpu_viewport){0, 0, 1, 1, 0, 1},
                            .scissor = &(kiln_gpu_rect){0, 0, 1, 1}));
    kiln_gpu_timestamp(commands, MAKE(timer, .count = 1), 0);
    kiln_gpu_end_pass(commands);
    BARRIER(.texture = picture, .before = COLOR_TARGET, .after = COPY_SOURCE);
    kiln_gpu_copy_texture(commands, WHOLE(other), (kiln_gpu_region){.texture = picture, .mip = 1});
    kiln_gpu_copy_texture_to_buffer(commands, AT(large, 0), WHOLE(picture), 0);
    kiln_gpu_copy_buffer_to_texture(commands, (kiln_gpu_region){.texture = other, .y = 7}, AT(large, 4096), 0);
    kiln_gpu_update_texture(commands, (kiln_gpu_region){.texture = other, .x = 7, .y = 5, .height = 1}, "abc", 4);
    kiln_gpu_update_buffer(commands, AT(large, 3000), "abc", 3);
    kiln_gpu_copy_buffer(commands, AT(large, 3100), AT(source, 0), 16);
    kiln_gpu_end_marker(commands);
}

TEST(damaged_commands_never_crash) {
    record_everything();
    const void *bytes;
    size_t size;
    unsigned char sent[2048], damaged[sizeof sent];
    OK(kiln_gpu_commands_serialize(commands, &bytes, &size));
    assert_true(size <= sizeof sent);
    memcpy(sent, bytes, size);
    RUN();
    for (size_t cut = 0; cut < size; cut++)
        FAILS(kiln_gpu_commands_deserialize(commands, sent, cut), CORRUPT, "gpu.corrupt", "commands");
    size_t ran = 0, refused = 0;
    for (size_t i = 0; i < size * 8; i++) {
        memcpy(damaged, sent, size);
        damaged[i / 8] ^= (unsigned char)(1 << i % 8);
        if (kiln_gpu_commands_deserialize(commands, damaged, size) == KILN_OK)
            ++*(run_on(GRAPHICS_QUEUE) == KILN_OK ? &ran : &refused);
        forget_reports();
    }
    assert_true(ran > 100);
    assert_true(refused > 100);
    sent[4]++;
    FAILS(kiln_gpu_commands_deserialize(commands, sent, size), VERSION, "gpu.version", "version 2");
}

TEST(handles_that_were_never_released_are_named) {
    OK(LOAD(buffer, .label = "forgotten", .size = 4));
    kiln_gpu_commands_destroy(commands);
    kiln_gpu_destroy(gpu);
    commands = NULL;
    gpu = NULL;
    CLAIM("gpu.leak", "buffer 'forgotten' was never released");
}

int main(void) {
    const struct CMUnitTest front[] = {
        GPU_TEST(bad_handles_are_named),
        GPU_TEST(a_reserved_handle_lends_its_label),
        GPU_TEST(bad_plug_ins_are_refused),
        GPU_TEST(bad_resources_are_refused),
        GPU_TEST(bad_views_are_refused),
        GPU_TEST(shaders_must_agree_with_their_pipelines),
        GPU_TEST(inputs_outputs_and_constants_must_suit_the_shaders),
        GPU_TEST(damaged_shaders_never_crash_the_checks),
        GPU_TEST(bad_commands_are_refused),
        GPU_TEST(null_is_an_error_and_no_crash),
        GPU_TEST(damaged_commands_never_crash),
        GPU_TEST(handles_that_were_never_released_are_named),
    };
    return cmocka_run_group_tests(front, NULL, NULL);
}
