/* One handle on several devices, work that passes between them, and devices that go away. */
#include "suite.h"

#include "system/thread.h"

static void load_word(kiln_gpu_device *on, kiln_gpu_buffer *buffer, uint32_t word) {
    OK(kiln_gpu_load_buffer(on, KILN_DESC(kiln_gpu_buffer_desc, .size = 16, .data = (uint32_t[4]){word}), buffer));
}

static kiln_gpu_device *make_mock_device(void) {
    kiln_gpu_backend *mock;
    kiln_gpu_device *made;
    OK(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "mock"), &mock));
    OK(kiln_gpu_device_create(mock, KILN_DESC(kiln_gpu_device_desc, .label = "mock"), &made));
    return made;
}

TEST(each_device_holds_its_own_under_a_handle) {
    kiln_gpu_device *second = make_device("second"), *mock = make_mock_device();
    kiln_gpu_buffer buffer = make_words("shared", 1);
    uint32_t word;
    FAILS(kiln_gpu_read_buffer(second, AT(buffer, 0), &word, 4), HANDLE, "gpu.handle.not-loaded", "device 'second'");
    load_word(second, &buffer, 20);
    load_word(mock, &buffer, 30);
    EXPECT_WORDS(buffer, 1);
    EXPECT_WORDS_ON(second, buffer, 20);
    EXPECT_WORDS_ON(mock, buffer, 30);
    OK(kiln_gpu_unload(second, buffer.bits));
    assert_true(kiln_gpu_is_loaded(mock, buffer.bits));
    assert_true(!kiln_gpu_is_loaded(second, buffer.bits));
    OK(kiln_gpu_release(gpu, buffer.bits));
    assert_false(kiln_gpu_is_loaded(mock, buffer.bits));
    assert_false(kiln_gpu_is_loaded(device, buffer.bits));
}

TEST(a_buffer_travels_round_a_ring_of_devices) {
    kiln_gpu_device *ring[] = {device, make_device("second"), make_mock_device(), make_device("third")};
    kiln_gpu_buffer buffer = make_words("parcel", 0);
    kiln_gpu_fence fence = MAKE(fence, .label = "arrived");
    for (size_t i = 1; i < KILN_COUNT(ring); i++) {
        load_word(ring[i], &buffer, 99);
        OK(kiln_gpu_load_fence(ring[i], NULL, &fence));
    }
    for (uint32_t i = 0; i < KILN_COUNT(ring); i++) {
        kiln_gpu_list stamp = {0};
        kiln_gpu_commands_reset(commands);
        kiln_gpu_update_buffer(commands, AT(buffer, i * 4), &(uint32_t){10 + i}, 4);
        OK(kiln_gpu_compile(ring[i], KILN_DESC(kiln_gpu_list_desc, .commands = commands), &stamp));
        OK(kiln_gpu_submit(ring[i], KILN_DESC(kiln_gpu_submit_desc, LIST(stamp), WAIT(fence, i > 0, NULL),
                                              .signal = POINT(fence, 2))));
        OK(kiln_gpu_release(gpu, stamp.bits));
        bool last = i + 1 == KILN_COUNT(ring);
        OK(kiln_gpu_transfer(KILN_DESC(kiln_gpu_transfer_desc, .from = ring[i], .to = ring[last ? 0 : i + 1],
                                       .queue = COPY_QUEUE, .from_buffer = {buffer, 0}, .wait = POINT(fence, 2),
                                       .signal = POINT(fence, last ? 3 : 1))));
    }
    OK(kiln_gpu_wait(device, fence, 3, KILN_GPU_FOREVER));
    EXPECT_WORDS(buffer, 10, 11, 12, 13);
}

TEST(a_strip_of_one_picture_joins_another) {
    kiln_gpu_device *second = make_device("second");
    kiln_gpu_texture picture = PICTURE(.usage = COLOR_TARGET);
    kiln_gpu_texture_desc desc = {0};
    OK(kiln_gpu_texture_describe(device, picture, &desc));
    OK(kiln_gpu_load_texture(second, &desc, &picture));
    for (int i = 0; i < 2; i++) {
        BARRIER(.texture = picture, .after = COLOR_TARGET);
        PASS(.colors[0] = {.texture = picture, .clear = {(float)i, 1}});
        kiln_gpu_end_pass(commands);
        BARRIER(.texture = picture, .before = COLOR_TARGET, .after = i ? COPY_SOURCE : COPY_DEST);
        OK(kiln_gpu_run(i ? second : device, GRAPHICS_QUEUE, commands));
        kiln_gpu_commands_reset(commands);
    }
    OK(kiln_gpu_transfer(
        KILN_DESC(kiln_gpu_transfer_desc, .from = second, .to = device, .from_texture = {.texture = picture, .x = 5})));
    uint32_t texels[SIDE * SIDE];
    OK(kiln_gpu_read_texture(device, WHOLE(picture), COPY_DEST, texels, sizeof texels));
    for (int i = 0; i < SIDE * SIDE; i++)
        assert_int_equal(texels[i], i % SIDE >= 5 ? 0xFFFF : 0xFF00);
}

TEST(a_submission_waits_for_another_device) {
    /* The mock runs nothing until it is waited for, so a poll shows whether it was. */
    kiln_gpu_device *mock = make_mock_device();
    kiln_gpu_fence fence = MAKE(fence, .label = "done");
    OK(kiln_gpu_load_fence(mock, NULL, &fence));
    OK(kiln_gpu_submit(mock, KILN_DESC(kiln_gpu_submit_desc, .signal = POINT(fence, 7))));
    OK(SUBMIT(WAIT(fence, 7, mock), .signal = POINT(fence, 1)));
    OK(kiln_gpu_wait(device, fence, 1, KILN_GPU_FOREVER));
    OK(kiln_gpu_wait(mock, fence, 7, 0));
    FAILS(SUBMIT(WAIT(fence, 8, mock)), ARGUMENT, "gpu.fence", "device 'mock'");
}

TEST(handles_outlive_a_lost_device_and_its_back_end) {
    kiln_gpu_buffer buffer = make_words("kept", 1);
    kiln_gpu_update_buffer(commands, AT(buffer, 4), &(uint32_t){8}, 4);
    kiln_gpu_device_lose(device);
    FAILS(kiln_gpu_run(device, GRAPHICS_QUEUE, commands), DEVICE_LOST, "gpu.device-lost", "'first'");
    kiln_gpu_backend_unload(backend);
    OK(kiln_gpu_backend_load(gpu, &tested, &backend));
    device = make_device("replacement");
    assert_false(kiln_gpu_is_loaded(device, buffer.bits));
    load_word(device, &buffer, 5);
    RUN();
    EXPECT_WORDS(buffer, 5, 8);
}

TEST(waiting_for_a_lost_device_is_an_error_and_no_hang) {
    kiln_gpu_device *second = make_device("second");
    kiln_gpu_fence fence = MAKE(fence, .label = "done");
    OK(kiln_gpu_load_fence(second, NULL, &fence));
    OK(kiln_gpu_submit(second, KILN_DESC(kiln_gpu_submit_desc, .signal = POINT(fence, 1))));
    kiln_gpu_device_lose(second);
    OK(SUBMIT(WAIT(fence, 1, second)));
    kiln_gpu_device_destroy(second);
    FAILS(kiln_gpu_wait_idle(device), DEVICE_LOST, "gpu.peer-lost", "still works");
    EXPECT_WORDS(make_words("after", 4), 4);
}

typedef struct courier {
    kiln_gpu_device *from, *to;
    uint32_t sent, delivered;
} courier;

enum {
    PARCELS = 200
};

static void deliver(void *argument) {
    courier *it = argument;
    for (uint32_t i = 0; i < PARCELS; i++, it->sent++) {
        kiln_gpu_buffer buffer = {0};
        kiln_gpu_fence fence = {0};
        uint32_t word = 0;
        /* Any failure is a diagnostic, which fails the test. */
        kiln_gpu_load_buffer(it->from, KILN_DESC(kiln_gpu_buffer_desc, .size = 4, .data = &it->sent), &buffer);
        kiln_gpu_load_buffer(it->to, KILN_DESC(kiln_gpu_buffer_desc, .size = 4), &buffer);
        kiln_gpu_load_fence(it->from, NULL, &fence);
        kiln_gpu_load_fence(it->to, NULL, &fence);
        kiln_gpu_submit(it->from, KILN_DESC(kiln_gpu_submit_desc, .signal = POINT(fence, 1)));
        kiln_gpu_transfer(KILN_DESC(kiln_gpu_transfer_desc, .from = it->from, .to = it->to, .from_buffer = {buffer, 0},
                                    .wait = POINT(fence, 1), .signal = POINT(fence, 1)));
        kiln_gpu_release(gpu, fence.bits);
        kiln_gpu_read_buffer(it->to, AT(buffer, 0), &word, sizeof word);
        kiln_gpu_release(gpu, buffer.bits);
        it->delivered += word == it->sent;
    }
}

/* Each fence is destroyed the moment that the work which awaited it is done. */
TEST(threads_send_both_ways_and_release_their_fences_at_once) {
    kiln_gpu_device *ends[] = {device, make_device("second")};
    courier couriers[4];
    kiln_thread *threads[KILN_COUNT(couriers)];
    for (uint32_t i = 0; i < KILN_COUNT(couriers); i++) {
        couriers[i] = (courier){ends[i % 2], ends[1 - i % 2], 1 + i * PARCELS, 0};
        threads[i] = kiln_thread_start(deliver, &couriers[i]);
    }
    for (size_t i = 0; i < KILN_COUNT(couriers); i++)
        kiln_thread_join(threads[i]);
    for (size_t i = 0; i < KILN_COUNT(couriers); i++)
        assert_int_equal(couriers[i].delivered, PARCELS);
}

TEST(adapters_are_chosen_by_feature) {
    kiln_gpu_adapter_info adapter = {0};
    kiln_gpu_device *made;
    OK(kiln_gpu_adapter_describe(backend, 0, &adapter));
    assert_string_equal(adapter.name, info.name);
    assert_false(info.features & KILN_GPU_FEATURE_RAY_TRACING);
    OK(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .features = adapter.features), &made));
    OK(kiln_gpu_device_describe(made, &info));
    assert_int_equal(info.features, adapter.features);
    FAILS(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .features = 1 << 30), &made), UNSUPPORTED,
          "gpu.adapter", "0 of");
    FAILS(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .adapter = kiln_gpu_adapter_count(backend)),
                                 &made),
          NOT_FOUND, "gpu.adapter", "there is no adapter");
}

int test_devices(void) {
    const struct CMUnitTest devices[] = {
        GPU_TEST(each_device_holds_its_own_under_a_handle),
        GPU_TEST(a_buffer_travels_round_a_ring_of_devices),
        GPU_TEST(a_strip_of_one_picture_joins_another),
        GPU_TEST(a_submission_waits_for_another_device),
        GPU_TEST(handles_outlive_a_lost_device_and_its_back_end),
        GPU_TEST(waiting_for_a_lost_device_is_an_error_and_no_hang),
        GPU_TEST(threads_send_both_ways_and_release_their_fences_at_once),
        GPU_TEST(adapters_are_chosen_by_feature),
    };
    return cmocka_run_group_tests(devices, NULL, NULL);
}
