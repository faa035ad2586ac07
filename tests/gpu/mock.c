/* The mistakes that the mock must catch, each beside the correct form that it must accept. */
#include "harness.h"

static void write_word(kiln_gpu_buffer buffer, uint64_t offset) {
    kiln_gpu_update_buffer(commands, AT(buffer, offset), "word", 4);
}

TEST(a_missing_barrier_is_found) {
    kiln_gpu_buffer a = make_words("a", 0), b = make_words("b", 0);
    kiln_gpu_begin_marker(commands, "blur");
    write_word(a, 0);
    kiln_gpu_copy_buffer(commands, AT(b, 0), AT(a, 3), 4);
    kiln_gpu_end_marker(commands);
    REFUSED("gpu.hazard",
            "command 2 (copy_buffer) in 'blur': buffer 'a' needs a barrier between COPY_DEST and COPY_SOURCE");
    kiln_gpu_copy_buffer(commands, AT(b, 0), AT(a, 0), 4);
    write_word(a, 0);
    REFUSED("gpu.hazard", "between COPY_SOURCE and COPY_DEST");
    write_word(a, 0);
    write_word(a, 2);
    REFUSED("gpu.hazard", "between COPY_DEST and COPY_DEST");
    EXPECT_WORDS(a, 0, 1);
    write_word(a, 0);
    write_word(a, 4);
    kiln_gpu_copy_buffer(commands, AT(b, 0), AT(a, 8), 4);
    RUN();
}

TEST(a_barrier_must_name_both_uses) {
    kiln_gpu_buffer a = make_words("a", 0), b = make_words("b", 0);
    scaler with = make_scaler();
    kiln_gpu_views views = make_scale_views(a, b);
    const kiln_gpu_states wrong[][2] = {{COPY_DEST, COPY_SOURCE}, {SHADER_WRITE, SHADER_READ}};
    for (int i = 0; i < 2; i++) {
        write_word(a, 0);
        BARRIER(.buffer = a, .before = wrong[i][0], .after = wrong[i][1]);
        scale(with, views, 1);
        REFUSED("gpu.hazard", "between COPY_DEST and SHADER_READ");
    }
    write_word(a, 0);
    BARRIER(.buffer = a, .before = COPY_DEST, .after = COPY_SOURCE);
    BARRIER(.buffer = a, .before = COPY_SOURCE, .after = SHADER_READ);
    scale(with, views, 1);
    RUN();
    scale(with, views, 1);
    kiln_gpu_list lists[2] = {make_list(GRAPHICS_QUEUE)};
    lists[1] = lists[0];
    FAILS(SUBMIT(.lists = lists, .list_count = 2), ARGUMENT, "gpu.hazard", "between SHADER_WRITE and SHADER_WRITE");
}

TEST(states_are_kept_for_each_mip_and_layer) {
    kiln_gpu_texture picture = PICTURE(.label = "chain", .mips = 2, .layers = 2, .state = COPY_DEST);
    kiln_gpu_region from = {.texture = picture, .mip = 1, .layer = 1};
    BARRIER(.texture = picture, .before = COPY_DEST, .after = COPY_SOURCE, .subresources = {1, 1, 0, 1});
    kiln_gpu_copy_texture(commands, WHOLE(picture), from);
    REFUSED("gpu.state", "'chain' (mip 1, layer 1) is used as COPY_SOURCE while it is in COPY_DEST");
    /* The refused barrier has left no trace. */
    BARRIER(.texture = picture, .before = COPY_DEST, .after = COPY_SOURCE, .subresources.mip = 1);
    kiln_gpu_copy_texture(commands, WHOLE(picture), from);
    RUN();
    BARRIER(.texture = picture, .before = COPY_DEST, .after = COPY_SOURCE);
    REFUSED("gpu.state", "(mip 1, layer 0) is in COPY_SOURCE, not COPY_DEST");
    FAILS(kiln_gpu_present(device, MAKE(swapchain, .label = "window"), PICTURE(.state = COPY_DEST), NULL), ARGUMENT,
          "gpu.state", "present");
}

TEST(two_passes_on_one_target_need_a_barrier) {
    kiln_gpu_texture picture = PICTURE(.usage = COLOR_TARGET, .state = COLOR_TARGET);
    for (int i = 0; i < 2; i++) {
        PASS(.colors[0].texture = picture);
        kiln_gpu_end_pass(commands);
    }
    REFUSED("gpu.hazard", "between COLOR_TARGET and COLOR_TARGET");
}

TEST(queues_need_fences) {
    kiln_gpu_buffer buffer = make_words("shared", 0);
    kiln_gpu_fence fence = MAKE(fence, .label = "steps");
    write_word(buffer, 0);
    kiln_gpu_list first = make_list(COPY_QUEUE);
    write_word(buffer, 0);
    kiln_gpu_list second = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(.queue = COPY_QUEUE, .signal = POINT(fence, 1)));
    OK(SUBMIT(.queue = COPY_QUEUE, LIST(first), .signal = POINT(fence, 2)));
    FAILS(SUBMIT(LIST(second)), ARGUMENT, "gpu.hazard", "needs a fence between COPY_DEST on the copy queue");
    FAILS(SUBMIT(LIST(second), WAIT(fence, 1, NULL)), ARGUMENT, "gpu.hazard", "needs a fence");
    /* Order may come by way of a third queue, or of the host. */
    OK(SUBMIT(.queue = COMPUTE_QUEUE, WAIT(fence, 2, NULL), .signal = POINT(fence, 3)));
    OK(SUBMIT(LIST(second), WAIT(fence, 3, NULL), .signal = POINT(fence, 4)));
    FAILS(SUBMIT(.queue = COPY_QUEUE, LIST(first)), ARGUMENT, "gpu.hazard", "needs a fence");
    OK(kiln_gpu_wait(device, fence, 4, KILN_GPU_FOREVER));
    OK(SUBMIT(.queue = COPY_QUEUE, LIST(first)));
}

TEST(the_host_must_wait_before_it_maps) {
    kiln_gpu_buffer upload = MAKE(buffer, .label = "up", .size = 8, .memory = KILN_GPU_MEMORY_UPLOAD);
    kiln_gpu_buffer readback = MAKE(buffer, .label = "down", .size = 4, .memory = KILN_GPU_MEMORY_READBACK);
    kiln_gpu_fence fence = MAKE(fence, .label = "done");
    kiln_gpu_copy_buffer(commands, AT(readback, 0), AT(upload, 0), 4);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list), .signal = POINT(fence, 1)));
    void *bytes;
    FAILS(kiln_gpu_map(device, AT(upload, 0), 0, &bytes), ARGUMENT, "gpu.hazard", "'up' is mapped");
    FAILS(kiln_gpu_map(device, AT(readback, 0), 0, &bytes), ARGUMENT, "gpu.hazard", "'down' is mapped");
    OK(kiln_gpu_map(device, AT(upload, 4), 0, &bytes));
    assert_int_equal(kiln_gpu_wait(device, fence, 1, 0), KILN_ERROR_TIMEOUT);
    OK(kiln_gpu_wait(device, fence, 1, 0));
    OK(kiln_gpu_map(device, AT(readback, 0), 0, &bytes));
}

TEST(a_ring_of_vertices_may_be_written_ahead) {
    kiln_gpu_address ring = {
        MAKE(buffer, .label = "ring", .size = 1024, .usage = VERTICES, .memory = KILN_GPU_MEMORY_UPLOAD), 0};
    kiln_gpu_pipeline pipeline =
        MAKE(pipeline, .vertex = shader("cover.vert"), .streams[0].stride = 4,
             .attributes[0].format = KILN_GPU_FORMAT_R32F, .colors[0].format = KILN_GPU_FORMAT_RGBA8);
    PASS(.colors[0].texture = PICTURE(.usage = COLOR_TARGET, .state = COLOR_TARGET));
    kiln_gpu_draw(commands, KILN_DESC(kiln_gpu_draw_desc, .pipeline = pipeline, .vertex_buffers = &ring,
                                      .vertex_buffer_count = 1, .count = 3));
    kiln_gpu_end_pass(commands);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    void *bytes;
    OK(kiln_gpu_map(device, AT(ring.buffer, 512), 0, &bytes));
    FAILS(kiln_gpu_map(device, ring, 512, &bytes), ARGUMENT, "gpu.hazard", "'ring' is mapped");
}

TEST(aliased_resources_must_take_their_memory) {
    kiln_gpu_heap heap = MAKE(heap, .label = "transient", .size = 1024);
    kiln_gpu_buffer low = MAKE(buffer, .label = "low", .size = 512, .placement = {heap, 0});
    kiln_gpu_buffer middle = MAKE(buffer, .label = "middle", .size = 256, .placement = {heap, 256});
    kiln_gpu_buffer high = MAKE(buffer, .label = "high", .size = 256, .placement = {heap, 512});
    write_word(low, 0);
    REFUSED("gpu.alias", "'low' does not own its memory in heap 'transient'");
    BARRIER(.buffer = low, .after = COPY_DEST);
    BARRIER(.buffer = high, .after = COPY_DEST);
    write_word(low, 0);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    BARRIER(.buffer = middle, .after = COPY_DEST);
    FAILS(run_on(COPY_QUEUE), ARGUMENT, "gpu.hazard", "'low' needs a fence");
    BARRIER(.buffer = middle, .after = COPY_DEST);
    write_word(high, 0);
    RUN();
    EXPECT_WORDS(middle, 0xDDDDDDDD);
    write_word(low, 0);
    REFUSED("gpu.alias", "'low'");
}

TEST(leaks_are_reported_by_label) {
    make_words("left behind", 0);
    kiln_gpu_device_destroy(device);
    CLAIM("gpu.leak", "'left behind' was still loaded");
}

int main(void) {
    const struct CMUnitTest mock[] = {
        GPU_TEST(a_missing_barrier_is_found),
        GPU_TEST(a_barrier_must_name_both_uses),
        GPU_TEST(states_are_kept_for_each_mip_and_layer),
        GPU_TEST(two_passes_on_one_target_need_a_barrier),
        GPU_TEST(queues_need_fences),
        GPU_TEST(the_host_must_wait_before_it_maps),
        GPU_TEST(a_ring_of_vertices_may_be_written_ahead),
        GPU_TEST(aliased_resources_must_take_their_memory),
        GPU_TEST(leaks_are_reported_by_label),
    };
    return cmocka_run_group_tests(mock, NULL, NULL);
}
