/* Initial data, updates, copies, clears and placed resources. */
#include "suite.h"

static void count_from(unsigned char *bytes, size_t size, unsigned first) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)((first + i) % 251);
}

static void expect_texels(kiln_gpu_region region, kiln_gpu_states now, const void *texels, size_t size) {
    unsigned char found[4096];
    OK(kiln_gpu_read_texture(device, region, now, found, size));
    assert_memory_equal(found, texels, size);
}

TEST(buffers_update_and_copy_on_every_queue) {
    for (kiln_gpu_queue queue = GRAPHICS_QUEUE; queue <= COPY_QUEUE; queue++) {
        kiln_gpu_buffer from = make_words("from", 10), to = make_words("to", 0);
        kiln_gpu_update_buffer(commands, AT(from, 4), &(uint32_t){77}, 4);
        kiln_gpu_update_buffer(commands, AT(from, 9), "\x01", 1);
        BARRIER(.buffer = from, .before = COPY_DEST, .after = COPY_SOURCE);
        kiln_gpu_copy_buffer(commands, AT(to, 4), AT(from, 0), 12);
        OK(run_on(queue));
        EXPECT_WORDS(to, 0, 10, 77, 12 + 256);
    }
}

TEST(large_and_small_updates_share_a_list) {
    static unsigned char bytes[300000];
    count_from(bytes, sizeof bytes, 3);
    kiln_gpu_buffer buffer = MAKE(buffer, .size = sizeof bytes);
    for (size_t at = 0, size = 1; at < sizeof bytes; at += size, size *= 3)
        kiln_gpu_update_buffer(commands, AT(buffer, at), bytes + at, KILN_MIN(size, sizeof bytes - at));
    RUN();
    expect_bytes_at(device, buffer, bytes, sizeof bytes, __FILE__, __LINE__);
}

TEST(mapped_memory_reaches_the_device_and_back) {
    kiln_gpu_buffer upload = MAKE(buffer, .size = 64, .memory = KILN_GPU_MEMORY_UPLOAD);
    kiln_gpu_buffer readback = MAKE(buffer, .size = 64, .memory = KILN_GPU_MEMORY_READBACK);
    void *bytes;
    OK(kiln_gpu_map(device, AT(upload, 16), 6, &bytes));
    memcpy(bytes, "hello", 6);
    OK(kiln_gpu_unmap(device, AT(upload, 16), 6));
    kiln_gpu_copy_buffer(commands, AT(readback, 40), AT(upload, 16), 6);
    OK(run_on(COPY_QUEUE));
    OK(kiln_gpu_map(device, AT(readback, 40), 0, &bytes));
    assert_string_equal(bytes, "hello");
    OK(kiln_gpu_unmap(device, AT(readback, 40), 0));
}

TEST(every_format_keeps_its_mips_and_layers) {
    unsigned char data[8192];
    count_from(data, sizeof data, 0);
    int tried = 0;
    for (kiln_gpu_format format = KILN_GPU_FORMAT_R8; format <= KILN_GPU_FORMAT_BC7_SRGB; format++) {
        const kiln_gpu_format_info *about = kiln_gpu_format_describe(format);
        if (about->depth || !(kiln_gpu_format_usage(device, format) & SHADER_READ))
            continue;
        /* 12x8, 6x4 and 3x2. */
        size_t first = (about->block_side == 1 ? 96 : 6) * about->block_bytes;
        size_t second = (about->block_side == 1 ? 24 : 2) * about->block_bytes;
        size_t third = (about->block_side == 1 ? 6 : 1) * about->block_bytes, layer = first + second + third;
        kiln_gpu_texture texture =
            MAKE(texture, .label = about->name, .format = format, .width = 12, .height = 8, .mips = 3, .layers = 2,
                 .usage = SHADER_READ, .data = data, .data_size = 2 * layer);
        expect_texels(WHOLE(texture), SHADER_READ, data, first);
        expect_texels((kiln_gpu_region){.texture = texture, .mip = 1, .layer = 1}, SHADER_READ, data + layer + first,
                      second);
        expect_texels((kiln_gpu_region){.texture = texture, .mip = 2}, SHADER_READ, data + first + second, third);
        tried++;
    }
    assert_true(tried >= 21);
}

TEST(boxes_move_between_volumes_and_buffers) {
    unsigned char data[4][4][4], wanted[4][4][4] = {0};
    count_from(&data[0][0][0], sizeof data, 1);
    kiln_gpu_texture_desc desc = {.format = KILN_GPU_FORMAT_R8,
                                  .width = 4,
                                  .height = 4,
                                  .depth = 4,
                                  .state = COPY_SOURCE,
                                  .data = data,
                                  .data_size = sizeof data};
    kiln_gpu_texture from = make_texture(desc);
    desc.state = COPY_DEST;
    desc.data = wanted;
    kiln_gpu_texture direct = make_texture(desc), staged = make_texture(desc);
    kiln_gpu_buffer buffer = MAKE(buffer, .size = 8192);
    kiln_gpu_region box = {.texture = from, .x = 1, .y = 2, .z = 1, .width = 3, .height = 2, .depth = 2};
    kiln_gpu_copy_texture(commands, (kiln_gpu_region){.texture = direct, .y = 1, .z = 2}, box);
    kiln_gpu_copy_texture_to_buffer(commands, AT(buffer, 512), box, 768);
    BARRIER(.buffer = buffer, .before = COPY_DEST, .after = COPY_SOURCE);
    kiln_gpu_copy_buffer_to_texture(
        commands, (kiln_gpu_region){.texture = staged, .y = 1, .z = 2, .width = 3, .height = 2}, AT(buffer, 512), 768);
    OK(run_on(COPY_QUEUE));
    for (int i = 0; i < 4; i++)
        memcpy(&wanted[2 + i / 2][1 + i % 2][0], &data[1 + i / 2][2 + i % 2][1], 3);
    expect_texels(WHOLE(direct), COPY_DEST, wanted, sizeof wanted);
    expect_texels(WHOLE(staged), COPY_DEST, wanted, sizeof wanted);
    unsigned char last_row[3];
    OK(kiln_gpu_read_buffer(device, AT(buffer, 512 + 3 * 768), last_row, 3));
    assert_memory_equal(last_row, &data[2][3][1], 3);
}

TEST(clears_are_exact) {
    static const struct {
        kiln_gpu_format format;
        float clear[4];
        uint32_t texel[4];
    } cases[] = {
        {KILN_GPU_FORMAT_RGBA8, {1, 0.2F, -1, 2}, {0xFF0033FF}},
        {KILN_GPU_FORMAT_BGRA8, {1, 0.2F, 0, 0}, {0x00FF3300}},
        {KILN_GPU_FORMAT_RGBA8_SRGB, {0.21586F, 0, 1, 0.2F}, {0x33FF0080}},
        {KILN_GPU_FORMAT_RGBA8_UINT, {1, 2, 300, -4}, {0x00FF0201}},
        {KILN_GPU_FORMAT_RGBA16F, {1, -2.5F, 0, 0.25F}, {0xC1003C00, 0x34000000}},
        {KILN_GPU_FORMAT_RG32F, {1, -2}, {0x3F800000, 0xC0000000}},
        {KILN_GPU_FORMAT_R32_UINT, {70000}, {70000}},
        {KILN_GPU_FORMAT_RGB10A2, {1, 0, 1, 0}, {0x3FF003FF}},
        {KILN_GPU_FORMAT_RG11B10F, {1, 2, 0.5F}, {0x3C0 | 0x400 << 11 | 0x1C0 << 22}},
        {KILN_GPU_FORMAT_D16, {0.2F}, {0x3333}},
        {KILN_GPU_FORMAT_D32F, {0.5F}, {0x3F000000}},
    };
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        const kiln_gpu_format_info *format = kiln_gpu_format_describe(cases[i].format);
        kiln_gpu_states use = format->depth ? DEPTH_WRITE : COLOR_TARGET;
        kiln_gpu_pass_desc pass = {0};
        kiln_gpu_target *target = format->depth ? &pass.depth : &pass.colors[0];
        *target = (kiln_gpu_target){.mip = 1, .layer = 2};
        target->texture = MAKE(texture, .format = cases[i].format, .width = 2, .height = 2, .mips = 2, .layers = 3,
                               .usage = use, .state = use);
        memcpy(target->clear, cases[i].clear, sizeof target->clear);
        kiln_gpu_begin_pass(commands, &pass);
        kiln_gpu_end_pass(commands);
        RUN();
        expect_texels((kiln_gpu_region){.texture = target->texture, .mip = 1, .layer = 2}, use, cases[i].texel,
                      format->block_bytes);
    }
}

TEST(placed_resources_take_turns_in_one_heap) {
    kiln_gpu_texture_desc picture = {
        .format = KILN_GPU_FORMAT_RGBA8, .width = SIDE, .height = SIDE, .usage = COLOR_TARGET};
    kiln_gpu_footprint texels, bytes;
    OK(kiln_gpu_texture_footprint(device, &picture, &texels));
    OK(kiln_gpu_buffer_footprint(device, KILN_DESC(kiln_gpu_buffer_desc, .size = 4), &bytes));
    uint64_t offset = KILN_MAX(texels.alignment, bytes.alignment);
    picture.placement = (kiln_gpu_placement){MAKE(heap, .size = offset + texels.size + bytes.size), offset};
    kiln_gpu_buffer result = MAKE(buffer, .size = 2048);
    uint64_t used = stats().memory_used;
    kiln_gpu_texture textures[] = {make_texture(picture), make_texture(picture)};
    kiln_gpu_buffer buffer = MAKE(buffer, .size = 4, .placement = picture.placement);
    assert_int_equal(stats().memory_used, used);
    for (unsigned i = 0; i < 2; i++) {
        BARRIER(.texture = textures[i], .after = COLOR_TARGET);
        PASS(.colors[0] = {.texture = textures[i], .clear = {(float)i, 1}});
        kiln_gpu_end_pass(commands);
        BARRIER(.texture = textures[i], .before = COLOR_TARGET, .after = COPY_SOURCE);
        kiln_gpu_copy_texture_to_buffer(commands, AT(result, i * 512),
                                        (kiln_gpu_region){.texture = textures[i], .width = 1, .height = 1}, 0);
    }
    BARRIER(.buffer = buffer, .after = COPY_DEST);
    kiln_gpu_update_buffer(commands, AT(buffer, 0), &(uint32_t){9}, 4);
    BARRIER(.buffer = buffer, .before = COPY_DEST, .after = COPY_SOURCE);
    kiln_gpu_copy_buffer(commands, AT(result, 1024), AT(buffer, 0), 4);
    RUN();
    uint32_t words[3][128];
    OK(kiln_gpu_read_buffer(device, AT(result, 0), words, sizeof words));
    assert_int_equal(words[0][0], 0xFF00);
    assert_int_equal(words[1][0], 0xFFFF);
    assert_int_equal(words[2][0], 9);
}

int test_copies(void) {
    const struct CMUnitTest copies[] = {
        GPU_TEST(buffers_update_and_copy_on_every_queue),    GPU_TEST(large_and_small_updates_share_a_list),
        GPU_TEST(mapped_memory_reaches_the_device_and_back), GPU_TEST(every_format_keeps_its_mips_and_layers),
        GPU_TEST(boxes_move_between_volumes_and_buffers),    GPU_TEST(clears_are_exact),
        GPU_TEST(placed_resources_take_turns_in_one_heap),
    };
    return cmocka_run_group_tests(copies, NULL, NULL);
}
