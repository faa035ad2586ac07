/* Submissions, fences, timestamps and presenting. */
#include "suite.h"

TEST(work_passes_through_all_three_queues) {
    kiln_gpu_buffer source = make_words("source", 0), middle = make_words("middle", 0),
                    result = make_words("result", 0);
    kiln_gpu_fence fence = MAKE(fence, .label = "steps");
    kiln_gpu_update_buffer(commands, AT(source, 0), (uint32_t[]){10, 20, 30, 40}, 16);
    kiln_gpu_list copy = make_list(COPY_QUEUE);
    scale(make_scaler(), make_scale_views(source, middle), 3);
    kiln_gpu_list compute = make_list(COMPUTE_QUEUE);
    kiln_gpu_copy_buffer(commands, AT(result, 0), AT(middle, 0), 8);
    kiln_gpu_copy_buffer(commands, AT(result, 8), AT(source, 8), 8);
    kiln_gpu_list graphics = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(.queue = COPY_QUEUE, LIST(copy), .signal = POINT(fence, 1)));
    OK(SUBMIT(.queue = COMPUTE_QUEUE, LIST(compute), WAIT(fence, 1, NULL), .signal = POINT(fence, 5)));
    OK(SUBMIT(LIST(graphics), WAIT(fence, 4, NULL), .signal = POINT(fence, 6)));
    kiln_result polled;
    while ((polled = kiln_gpu_wait(device, fence, 6, 0)) == KILN_ERROR_TIMEOUT)
        continue;
    OK(polled);
    EXPECT_WORDS(result, runs_shaders() ? 23 : 0, runs_shaders() ? 43 : 1, 30, 40);
}

TEST(a_list_runs_many_times) {
    kiln_gpu_buffer ring = make_words("ring", 1), spare = make_words("spare", 0);
    kiln_gpu_copy_buffer(commands, AT(spare, 0), AT(ring, 4), 12);
    kiln_gpu_copy_buffer(commands, AT(spare, 12), AT(ring, 0), 4);
    BARRIER(.buffer = spare, .before = COPY_DEST, .after = COPY_SOURCE);
    BARRIER(.buffer = ring, .before = COPY_SOURCE, .after = COPY_DEST);
    kiln_gpu_copy_buffer(commands, AT(ring, 0), AT(spare, 0), 16);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    for (int i = 0; i < 101; i++)
        OK(SUBMIT(LIST(list)));
    EXPECT_WORDS(ring, 2, 3, 4, 1);
}

TEST(fences_cannot_deadlock_or_go_back) {
    kiln_gpu_fence fence = MAKE(fence, .label = "frames");
    FAILS(SUBMIT(WAIT(fence, 1, NULL)), ARGUMENT, "gpu.fence", "nothing submitted");
    FAILS(kiln_gpu_wait(device, fence, 1, KILN_GPU_FOREVER), ARGUMENT, "gpu.fence", "'frames'");
    OK(SUBMIT(.signal = POINT(fence, 2)));
    FAILS(SUBMIT(.signal = POINT(fence, 2)), ARGUMENT, "gpu.fence", "must rise above 2");
    OK(SUBMIT(.queue = COPY_QUEUE, .signal = POINT(fence, 3)));
    OK(kiln_gpu_wait(device, fence, 3, KILN_GPU_FOREVER));
}

TEST(a_wrong_queue_is_an_error) {
    kiln_gpu_buffer source = make_words("source", 0);
    scale(make_scaler(), make_scale_views(source, make_words("result", 0)), 1);
    assert_int_equal(kiln_gpu_commands_queues(commands), 1 << GRAPHICS_QUEUE | 1 << COMPUTE_QUEUE);
    FAILS(run_on(COPY_QUEUE), ARGUMENT, "gpu.queue", "(dispatch): it cannot run on the copy queue");
    BARRIER(.buffer = source, .before = COPY_DEST, .after = SHADER_READ);
    FAILS(run_on(COPY_QUEUE), ARGUMENT, "gpu.queue", "(barriers)");
    BARRIER(.texture = PICTURE(.graphics_queue_only = true), .after = COPY_DEST);
    FAILS(run_on(COMPUTE_QUEUE), ARGUMENT, "gpu.queue", "graphics queue only");
    kiln_gpu_list list = make_list(COPY_QUEUE);
    FAILS(SUBMIT(LIST(list)), ARGUMENT, "gpu.queue", "compiled for the copy queue");
}

TEST(timestamps_rise_with_each_run) {
    kiln_gpu_timer timer = MAKE(timer, .label = "times", .count = 3);
    uint64_t first[2], second[2];
    FAILS(kiln_gpu_read_timer(device, timer, 0, 2, first), NOT_FOUND, "gpu.timestamp", "'times'");
    kiln_gpu_begin_marker(commands, "frame");
    kiln_gpu_timestamp(commands, timer, 0);
    PASS(.colors[0].texture = PICTURE(.usage = COLOR_TARGET, .state = COLOR_TARGET));
    kiln_gpu_timestamp(commands, timer, 1);
    kiln_gpu_end_pass(commands);
    kiln_gpu_end_marker(commands);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    for (int run = 0; run < 2; run++) {
        OK(SUBMIT(LIST(list)));
        OK(kiln_gpu_wait_idle(device));
        OK(kiln_gpu_read_timer(device, timer, 0, 2, run ? second : first));
    }
    assert_true(first[0] <= first[1]);
    assert_true(first[1] < second[0]);
    assert_true(second[0] <= second[1]);
    FAILS(kiln_gpu_read_timer(device, timer, 1, 2, first), NOT_FOUND, "gpu.timestamp", "'times'");
}

TEST(presenting_needs_no_window) {
    kiln_gpu_swapchain chain = MAKE(swapchain, .label = "headless");
    kiln_gpu_texture picture = PICTURE(.state = COPY_SOURCE);
    kiln_gpu_rect window;
    for (int frame = 0; frame < 5; frame++)
        OK(kiln_gpu_present(device, chain, picture, &window));
    assert_true(window.width == SIDE);
    assert_true(window.height == SIDE);
    FAILS(kiln_gpu_present(device, chain, PICTURE(.layers = 2), NULL), ARGUMENT, "gpu.usage", "2D colour");
}

int test_queues(void) {
    const struct CMUnitTest queues[] = {
        GPU_TEST(work_passes_through_all_three_queues), GPU_TEST(a_list_runs_many_times),
        GPU_TEST(fences_cannot_deadlock_or_go_back),    GPU_TEST(a_wrong_queue_is_an_error),
        GPU_TEST(timestamps_rise_with_each_run),        GPU_TEST(presenting_needs_no_window),
    };
    return cmocka_run_group_tests(queues, NULL, NULL);
}
