/* When things are destroyed, and that nothing is left when making them fails. */
#include "suite.h"

TEST(destruction_waits_for_the_device) {
    kiln_gpu_buffer result = make_words("result", 0);
    OK(kiln_gpu_wait_idle(device));
    uint64_t before = stats().objects;
    scaler with = make_scaler();
    kiln_gpu_buffer source = make_words("source", 5), copy = make_words("copy", 0);
    kiln_gpu_views views = make_scale_views(source, copy);
    scale(with, views, 1);
    BARRIER(.buffer = copy, .before = SHADER_WRITE, .after = COPY_SOURCE);
    kiln_gpu_copy_buffer(commands, AT(result, 0), AT(source, 0), 8);
    kiln_gpu_copy_buffer(commands, AT(result, 8), AT(copy, 8), 8);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    kiln_gpu_handle all[] = {list.bits, source.bits, copy.bits, views.bits, with.pipeline.bits, with.constants.bits};
    for (size_t i = 0; i < KILN_COUNT(all); i++)
        OK(kiln_gpu_release(gpu, all[i]));
    assert_true(stats().objects >= before + KILN_COUNT(all));
    EXPECT_WORDS(result, 5, 6, runs_shaders() ? 15 : 2);
    assert_int_equal(stats().objects, before);
}

TEST(a_list_is_stale_once_something_in_it_is_unloaded) {
    kiln_gpu_buffer source = make_words("source", 0);
    scale(make_scaler(), make_scale_views(source, make_words("result", 0)), 1);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    OK(kiln_gpu_unload(device, source.bits));
    OK(kiln_gpu_load_buffer(device, KILN_DESC(kiln_gpu_buffer_desc, .size = 16, .usage = SHADER_READ), &source));
    FAILS(SUBMIT(LIST(list)), HANDLE, "gpu.handle.stale", "'source' was unloaded after views 'scale views'");
}

TEST(memory_is_reused_and_never_shared_by_accident) {
    enum {
        COUNT = 200
    };
    static uint32_t words[3000];
    kiln_gpu_buffer buffers[COUNT] = {0};
    uint32_t sizes[COUNT], marks[COUNT], random = 1;
    for (uint32_t step = 1; step <= 5 * COUNT; step++) {
        random = random * 1664525 + 1013904223;
        uint32_t i = step <= COUNT ? step - 1 : (random >> 8) % COUNT;
        OK(kiln_gpu_release(gpu, buffers[i].bits));
        sizes[i] = 1 + (random >> 16) % KILN_COUNT(words);
        marks[i] = step;
        for (uint32_t word = 0; word < sizes[i]; word++)
            words[word] = step;
        buffers[i] = MAKE(buffer, .size = sizes[i] * 4, .memory = KILN_GPU_MEMORY_UPLOAD, .data = words);
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        void *bytes;
        OK(kiln_gpu_map(device, AT(buffers[i], 0), 0, &bytes));
        for (uint32_t word = 0; word < sizes[i]; word++)
            assert_int_equal(((uint32_t *)bytes)[word], marks[i]);
        OK(kiln_gpu_unmap(device, AT(buffers[i], 0), 0));
        OK(kiln_gpu_release(gpu, buffers[i].bits));
    }
    assert_int_equal(stats().memory_used, 0);
}

TEST(any_allocation_may_fail) {
    fail_each_step(&allocations, &failing_allocation, "out of host memory");
}

int test_lifetimes(void) {
    const struct CMUnitTest lifetimes[] = {
        GPU_TEST(destruction_waits_for_the_device),
        GPU_TEST(a_list_is_stale_once_something_in_it_is_unloaded),
        GPU_TEST(memory_is_reused_and_never_shared_by_accident),
        GPU_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(lifetimes, NULL, NULL);
}
