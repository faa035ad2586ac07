/* What only the Vulkan back end has: a driver that may be missing, a validation layer, and memory of several types. */
#include "fakes/discrete_gpu.h"
#include "harness.h"

#include <stdlib.h>

#define DISCRETE_GPU FAKE_FOLDER "/discrete_gpu.so"
#define LOAD_VULKAN(...) \
    kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, __VA_ARGS__), &(kiln_gpu_backend *){0})

static kiln_plugin fake_loader;
static fake_gpu *fake;

TEST(a_missing_barrier_between_copies_trips_the_layer) {
    kiln_gpu_buffer a = make_words("a", 0), b = make_words("b", 0);
    kiln_gpu_update_buffer(commands, AT(a, 0), "word", 4);
    kiln_gpu_copy_buffer(commands, AT(b, 0), AT(a, 0), 4);
    RUN();
    CLAIM("gpu.validation", "READ-AFTER-WRITE");
}

TEST(a_missing_barrier_after_a_dispatch_trips_the_layer) {
    kiln_gpu_buffer a = make_words("a", 0), b = make_words("b", 0);
    scale(make_scaler(), make_scale_views(a, b), 1);
    kiln_gpu_copy_buffer(commands, AT(make_words("c", 0), 0), AT(b, 0), 4);
    RUN();
    CLAIM("gpu.validation", "READ-AFTER-WRITE");
}

static kiln_result load_with_setting(const char *name, bool validate) {
    char *saved = getenv(name);
    saved = saved ? strdup(saved) : NULL;
    setenv(name, FAKE_FOLDER "/nothing.json", 1);
    kiln_result result = LOAD_VULKAN(.validate = validate);
    if (saved)
        setenv(name, saved, 1);
    else
        unsetenv(name);
    free(saved);
    return result;
}

TEST(a_missing_loader_driver_or_layer_is_an_error) {
    FAILS(LOAD_VULKAN(.options = "libno-vulkan.so"), UNSUPPORTED, "gpu.driver", "Vulkan is not installed");
    FAILS(LOAD_VULKAN(.options = FAKE_FOLDER "/old_backend.so"), UNSUPPORTED, "gpu.driver", "not a Vulkan loader");
    FAILS(load_with_setting("VK_DRIVER_FILES", false), UNSUPPORTED, "gpu.driver", "no Vulkan driver");
    FAILS(load_with_setting("VK_LAYER_PATH", true), UNSUPPORTED, "gpu.layer", "is not installed");
    FAILS(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = DISCRETE_GPU), &(kiln_gpu_backend *){0}),
          INPUT, "gpu.backend.invalid", "not a Kiln GPU back end");
}

TEST(each_kind_of_memory_gets_its_type) {
    MAKE(buffer, .size = 4, .memory = KILN_GPU_MEMORY_UPLOAD);
    MAKE(buffer, .size = 4, .memory = KILN_GPU_MEMORY_READBACK);
    for (int i = 0; i < 100; i++) {
        MAKE(buffer, .size = 1000);
        PICTURE(.usage = SHADER_READ);
    }
    assert_int_equal(stats().memory_blocks, 4);
    for (int type = 0; type < FAKE_MEMORY_TYPES; type++)
        assert_int_equal(fake->allocated[type] > 0, type == FAKE_VIDEO_MEMORY || type >= FAKE_UPLOAD_MEMORY);
}

TEST(freed_neighbours_merge) {
    kiln_gpu_buffer buffers[32];
    for (size_t i = 0; i < KILN_COUNT(buffers); i++)
        buffers[i] = MAKE(buffer, .size = 1 << 20);
    for (size_t i = 0; i < 16; i++)
        OK(kiln_gpu_release(gpu, buffers[4 + i * 7 % 16].bits));
    MAKE(buffer, .size = 16 << 20);
    assert_int_equal(stats().memory_blocks, 1);
    assert_int_equal(stats().memory_used, stats().memory_reserved);
}

TEST(full_video_memory_spills_to_the_host) {
    kiln_gpu_heap full = MAKE(heap, .size = FAKE_VIDEO_MEMORY_SIZE);
    PICTURE(.usage = SHADER_READ);
    assert_true(fake->allocated[FAKE_SYSTEM_MEMORY] > 0);
    OK(kiln_gpu_release(gpu, full.bits));
    assert_int_equal(fake->allocated[FAKE_VIDEO_MEMORY], 0);
    kiln_gpu_texture_desc huge = {
        .label = "huge", .format = KILN_GPU_FORMAT_RGBA8, .width = 8192, .height = 8192, .layers = 5};
    FAILS(kiln_gpu_load_texture(device, &huge, &(kiln_gpu_texture){0}), MEMORY, "gpu.memory", "'huge'");
}

TEST(each_queue_gets_its_family) {
    const int families[] = {FAKE_GRAPHICS_FAMILY, FAKE_COMPUTE_FAMILY, FAKE_COPY_FAMILY};
    for (kiln_gpu_queue queue = GRAPHICS_QUEUE; queue <= COPY_QUEUE; queue++) {
        assert_true(info.own_queue[queue]);
        assert_int_equal(fake->submissions[families[queue]], 0);
        OK(run_on(queue));
        assert_int_equal(fake->submissions[families[queue]], 1);
    }
}

TEST(a_driver_may_lose_the_device) {
    kiln_gpu_buffer buffer = make_words("kept", 1);
    fake->lost = true;
    FAILS(SUBMIT(.queue = COPY_QUEUE), DEVICE_LOST, "gpu.device-lost", "could not submit");
    FAILS(kiln_gpu_wait_idle(device), DEVICE_LOST, "gpu.device-lost", "'first' is lost");
    kiln_gpu_device_destroy(device);
    CLAIM("gpu.device-lost", "the device is lost");
    fake->lost = false;
    device = make_device("replacement");
    OK(kiln_gpu_load_buffer(device, KILN_DESC(kiln_gpu_buffer_desc, .size = 4, .data = &(uint32_t){3}), &buffer));
    EXPECT_WORDS(buffer, 3);
}

TEST(a_device_may_be_lost_while_it_awaits_another) {
    kiln_gpu_backend *mock;
    kiln_gpu_device *other;
    kiln_gpu_fence fence = MAKE(fence, .label = "done");
    OK(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "mock"), &mock));
    OK(kiln_gpu_device_create(mock, NULL, &other));
    OK(kiln_gpu_load_fence(other, NULL, &fence));
    OK(kiln_gpu_submit(other, KILN_DESC(kiln_gpu_submit_desc, .signal = POINT(fence, 1))));
    fake->lost = true;
    /* Which of the two calls meets the loss depends on when the other device is done. */
    kiln_result result = SUBMIT(WAIT(fence, 1, other), .signal = POINT(fence, 1));
    assert_int_equal(result ? result : kiln_gpu_wait(device, fence, 1, KILN_GPU_FOREVER), KILN_ERROR_DEVICE_LOST);
    kiln_gpu_device_destroy(device);
    CLAIM("gpu.device-lost", "could not submit");
}

TEST(the_driver_may_refuse_any_object) {
    fail_each_step(&fake->creations, &fake->failing_creation, "Vulkan could not");
}

static int open_discrete_gpu(void **state) {
    assert_true(kiln_plugin_open(&fake_loader, DISCRETE_GPU));
    fake = ((fake_gpu * (*)(void)) kiln_plugin_find(&fake_loader, "fake_gpu_state"))();
    memset(fake, 0, sizeof *fake);
    tested.options = DISCRETE_GPU;
    return open_gpu(state);
}

static int close_discrete_gpu(void **state) {
    int result = close_gpu(state);
    kiln_plugin_close(&fake_loader);
    tested.options = NULL;
    return result;
}

#define DISCRETE_TEST(name) cmocka_unit_test_setup_teardown(name, open_discrete_gpu, close_discrete_gpu)

int main(void) {
    tested = (kiln_gpu_backend_desc){.name = "vulkan", .validate = true};
    const struct CMUnitTest vulkan[] = {
        GPU_TEST(a_missing_barrier_between_copies_trips_the_layer),
        GPU_TEST(a_missing_barrier_after_a_dispatch_trips_the_layer),
        GPU_TEST(a_missing_loader_driver_or_layer_is_an_error),
        DISCRETE_TEST(each_kind_of_memory_gets_its_type),
        DISCRETE_TEST(freed_neighbours_merge),
        DISCRETE_TEST(full_video_memory_spills_to_the_host),
        DISCRETE_TEST(each_queue_gets_its_family),
        DISCRETE_TEST(a_driver_may_lose_the_device),
        DISCRETE_TEST(a_device_may_be_lost_while_it_awaits_another),
        DISCRETE_TEST(the_driver_may_refuse_any_object),
    };
    return cmocka_run_group_tests(vulkan, NULL, NULL);
}
