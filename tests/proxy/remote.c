/* test_proxy [BACKEND]: what sets a proxy device apart from any other. The conformance suite has the rest. */
#include "harness.h"
#include "server.h"

#include "core/checksum.h"
#include "system/file.h"
#include "system/thread.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROXY_TEST(name) cmocka_unit_test_teardown(name, finish)

enum {
    MEBIBYTE = 1 << 20,
    FRAMES = 20,
};

static const char *served = "mock";
static test_server server;

static void begin(const char *option, const char *value) {
    server = start_server(served, option, value);
    tested = (kiln_gpu_backend_desc){.name = "proxy", .options = server.options};
    open_gpu(NULL);
}

static int finish(void **state) {
    int result = gpu ? close_gpu(state) : 0;
    stop_server(&server);
    return result;
}

static kiln_gpu_device *device_of(const char *name, const char *options, kiln_gpu_backend **out) {
    kiln_gpu_device *made;
    OK(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = name, .options = options), out));
    OK(kiln_gpu_device_create(*out, NULL, &made));
    return made;
}

static void freeze_server(void) {
    kill(server.process, SIGSTOP);
    assert_int_equal(waitpid(server.process, NULL, WUNTRACED), server.process);
}

static pid_t only_session(void) {
    pid_t sessions[2];
    assert_int_equal(list_sessions(&server, sessions, 2), 1);
    return sessions[0];
}

static void await_sessions(size_t count) {
    pid_t sessions[4];
    for (uint64_t start = kiln_clock_ns(); list_sessions(&server, sessions, 4) != count; kiln_sleep_ms(10))
        assert_true(kiln_clock_ns() - start < 120 * KILN_SECOND);
}

static void expect_to_work(kiln_gpu_device *on) {
    kiln_gpu_buffer buffer = {0};
    OK(kiln_gpu_load_buffer(on, KILN_DESC(kiln_gpu_buffer_desc, .size = 4, .data = &(uint32_t){77}), &buffer));
    EXPECT_WORDS_ON(on, buffer, 77);
    OK(kiln_gpu_release(gpu, buffer.bits));
}

/* It does not compress. Each seed gives other bytes. */
static uint32_t *noise(size_t size, uint32_t seed) {
    uint32_t *words = kiln_alloc(size, 1);
    for (size_t i = 0; i < size / 4; i++)
        words[i] = (uint32_t)kiln_checksum((uint32_t[]){seed, (uint32_t)i}, 8);
    return words;
}

typedef struct frame_parts {
    scaler with;
    kiln_gpu_buffer result, readback;
    kiln_gpu_timer timer;
    kiln_gpu_fence fence;
} frame_parts;

static frame_parts make_frame_parts(void) {
    return (frame_parts){make_scaler(), make_words("result", 0),
                         MAKE(buffer, .size = 32, .memory = KILN_GPU_MEMORY_READBACK), MAKE(timer, .count = 1),
                         MAKE(fence, .label = "frames")};
}

/* As a busy engine would: new buffers, views and lists in every frame, on two queues. */
static void submit_frame(const frame_parts *it, uint32_t frame) {
    uint32_t words[] = {frame, 1, 2, 3};
    kiln_gpu_buffer source =
        MAKE(buffer, .size = sizeof words, .usage = SHADER_READ, .memory = KILN_GPU_MEMORY_UPLOAD, .data = words);
    kiln_gpu_views views = make_scale_views(source, it->result);
    scale(it->with, views, 1);
    kiln_gpu_list compute = make_list(COMPUTE_QUEUE);
    kiln_gpu_copy_buffer(commands, AT(it->readback, 0), AT(source, 0), 16);
    kiln_gpu_copy_buffer(commands, AT(it->readback, 16), AT(it->result, 0), 16);
    kiln_gpu_timestamp(commands, it->timer, 0);
    kiln_gpu_list graphics = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(.queue = COMPUTE_QUEUE, LIST(compute), .signal = POINT(it->fence, 2 * frame - 1)));
    OK(SUBMIT(LIST(graphics), WAIT(it->fence, 2 * frame - 1, NULL), .signal = POINT(it->fence, 2 * frame)));
    kiln_gpu_handle passing[] = {source.bits, views.bits, compute.bits, graphics.bits};
    for (size_t i = 0; i < KILN_COUNT(passing); i++)
        OK(kiln_gpu_release(gpu, passing[i]));
}

static void read_frame(const frame_parts *it, uint32_t frame) {
    uint32_t *words;
    uint64_t time;
    OK(kiln_gpu_map(device, AT(it->readback, 0), 0, (void **)&words));
    assert_int_equal(words[0], frame);
    assert_int_equal(words[4], runs_shaders() ? 2 * frame + 1 : 0);
    OK(kiln_gpu_unmap(device, AT(it->readback, 0), 0));
    OK(kiln_gpu_read_timer(device, it->timer, 0, 1, &time));
}

TEST(a_frame_costs_one_round_trip) {
    begin(NULL, NULL);
    frame_parts parts = make_frame_parts();
    kiln_gpu_swapchain chain = MAKE(swapchain, .label = "headless");
    kiln_gpu_texture picture = PICTURE(.state = COPY_SOURCE);
    uint64_t before = stats().round_trips;
    for (uint32_t frame = 1; frame <= FRAMES; frame++) {
        submit_frame(&parts, frame);
        OK(kiln_gpu_present(device, chain, picture, NULL));
        OK(kiln_gpu_wait_idle(device));
        read_frame(&parts, frame);
    }
    assert_int_equal(stats().round_trips - before, FRAMES);
}

/* This does not take the back end's word for it. With the server stopped, a round trip would never end. */
TEST(only_the_wait_of_a_frame_needs_the_server) {
    begin(NULL, NULL);
    frame_parts parts = make_frame_parts();
    freeze_server();
    for (uint32_t frame = 1; frame <= FRAMES; frame++)
        submit_frame(&parts, frame);
    kill(server.process, SIGCONT);
    OK(kiln_gpu_wait(device, parts.fence, 2 * FRAMES, KILN_GPU_FOREVER));
    freeze_server();
    read_frame(&parts, FRAMES);
    kill(server.process, SIGCONT);
}

/* Each strip is carried by a thread that waits for it, and the frame's end is submitted while that thread waits. */
TEST(a_frame_with_strips_for_a_local_device_is_one_round_trip) {
    begin(NULL, NULL);
    kiln_gpu_backend *local_backend;
    kiln_gpu_device *local = device_of("mock", NULL, &local_backend);
    kiln_gpu_buffer strips[4];
    for (uint32_t i = 0; i < KILN_COUNT(strips); i++) {
        strips[i] = make_words("strip", i);
        OK(kiln_gpu_load_buffer(local, KILN_DESC(kiln_gpu_buffer_desc, .size = 4), &strips[i]));
    }
    OK(kiln_gpu_wait_idle(device));
    uint64_t before = stats().round_trips;
    freeze_server();
    for (uint32_t i = 0; i < KILN_COUNT(strips); i++) {
        OK(kiln_gpu_transfer(KILN_DESC(kiln_gpu_transfer_desc, .from = device, .to = local,
                                       .from_buffer = AT(strips[i], 0), .size = 4)));
        /* Lets the thread start to wait. The count may not depend on whether it has. */
        kiln_sleep_ms(5);
    }
    kill(server.process, SIGCONT);
    OK(kiln_gpu_wait_idle(device));
    OK(kiln_gpu_wait_idle(local));
    assert_in_range(stats().round_trips - before, 0, 1);
    for (uint32_t i = 0; i < KILN_COUNT(strips); i++)
        EXPECT_WORDS_ON(local, strips[i], i);
}

static uint64_t bytes_to_load(kiln_gpu_memory memory, const uint32_t *words, size_t size) {
    uint64_t before = stats().bytes_sent;
    kiln_gpu_buffer buffer = MAKE(buffer, .size = size, .memory = memory, .data = words);
    uint32_t *found = kiln_alloc(size, 1);
    OK(kiln_gpu_read_buffer(device, AT(buffer, 0), found, size));
    assert_memory_equal(found, words, size);
    free(found);
    OK(kiln_gpu_release(gpu, buffer.bits));
    return stats().bytes_sent - before;
}

TEST(an_upload_is_sent_once_by_each_client) {
    begin(NULL, NULL);
    size_t size = 3 * MEBIBYTE + 4096;
    uint32_t *words = noise(size, 1);
    assert_in_range(bytes_to_load(KILN_GPU_MEMORY_DEVICE, words, size), size, size + 4096);
    assert_in_range(bytes_to_load(KILN_GPU_MEMORY_DEVICE, words, size), 1, 4096);
    device = make_device("second");
    assert_in_range(bytes_to_load(KILN_GPU_MEMORY_UPLOAD, words, size), 1, 4096);
    words[MEBIBYTE / 4]++;
    assert_in_range(bytes_to_load(KILN_GPU_MEMORY_DEVICE, words, size), MEBIBYTE, MEBIBYTE + 4096);
    device = device_of("proxy", server.options, &backend);
    assert_in_range(bytes_to_load(KILN_GPU_MEMORY_DEVICE, words, size), size, size + 4096);
    free(words);
}

TEST(uploads_larger_than_the_cache_arrive_whole) {
    begin("--memory", "16M");
    for (uint32_t round = 0; round < 4; round++) {
        uint32_t *words = noise(3 * MEBIBYTE, round % 2);
        assert_true(bytes_to_load(KILN_GPU_MEMORY_DEVICE, words, 3 * MEBIBYTE) >= 3 * MEBIBYTE);
        free(words);
    }
}

TEST(frames_come_back_compressed_and_exact) {
    begin(NULL, NULL);
    enum {
        WIDTH = 1001,
        HEIGHT = 600,
        SIZE = WIDTH * HEIGHT * 4,
    };
    uint32_t *texels = kiln_alloc(SIZE, 1), *found = kiln_alloc(SIZE, 1);
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        texels[i] = i % WIDTH / 4 | i / WIDTH / 3 << 8 | (i % WIDTH + i / WIDTH) / 7 << 16;
    kiln_gpu_texture picture = MAKE(texture, .format = KILN_GPU_FORMAT_RGBA8, .width = WIDTH, .height = HEIGHT,
                                    .state = COPY_SOURCE, .data = texels, .data_size = SIZE);
    uint64_t before = stats().bytes_received;
    OK(kiln_gpu_present(device, MAKE(swapchain, .label = "headless"), picture, NULL));
    assert_in_range(stats().bytes_received - before, 1000, SIZE / 20);
    OK(kiln_gpu_read_texture(device, WHOLE(picture), COPY_SOURCE, found, SIZE));
    assert_memory_equal(found, texels, SIZE);
    free(texels);
    free(found);
}

TEST(memory_is_capped_for_each_client_and_over_all_its_devices) {
    begin("--memory", "32M");
    kiln_gpu_buffer_desc large = {.label = "large", .size = 20 * MEBIBYTE};
    kiln_gpu_buffer first = make_buffer(large), second = {0};
    FAILS(kiln_gpu_load_buffer(make_device("second"), &large, &second), MEMORY, "gpu.memory", "'large' needs");
    FAILS(kiln_gpu_load_heap(device, KILN_DESC(kiln_gpu_heap_desc, .size = large.size), &(kiln_gpu_heap){0}), MEMORY,
          "gpu.memory", "leaves this client");
    FAILS(kiln_gpu_load_texture(
              device, KILN_DESC(kiln_gpu_texture_desc, .format = KILN_GPU_FORMAT_RGBA8, .width = 2048, .height = 2048),
              &(kiln_gpu_texture){0}),
          MEMORY, "gpu.memory", "leaves this client");
    OK(kiln_gpu_load_buffer(device_of("proxy", server.options, &backend), &large, &first));
    OK(kiln_gpu_release(gpu, first.bits));
    make_buffer(large);
    expect_to_work(device);
}

/* A driver hands the same memory out again, which stands in for what another process left behind. */
TEST(a_workgroup_finds_nothing_that_the_last_one_left) {
    begin(NULL, NULL);
    scaler with = make_scaler();
    with.pipeline = MAKE(pipeline, .compute = shader("leftovers.comp"), .arguments[0] = scale_layout);
    kiln_gpu_buffer result = make_words("result", 1);
    kiln_gpu_views views = make_scale_views(make_words("source", 0), result);
    for (int round = 0; round < 8; round++) {
        scale(with, views, 1);
        RUN();
        EXPECT_WORDS(result, 0, 0, 0, 0);
    }
}

TEST(new_memory_holds_nothing_old) {
    begin(NULL, NULL);
    enum {
        EDGE = 64,
        SIZE = EDGE * EDGE * 4,
    };
    uint32_t *secret = noise(SIZE, 3), found[SIZE / 4], zeros[SIZE / 4] = {0};
    for (int round = 0; round < 3; round++) {
        kiln_gpu_heap heap = MAKE(heap, .size = SIZE);
        kiln_gpu_buffer buffers[] = {MAKE(buffer, .size = SIZE), MAKE(buffer, .size = SIZE, .placement.heap = heap)};
        kiln_gpu_buffer upload = MAKE(buffer, .size = SIZE, .memory = KILN_GPU_MEMORY_UPLOAD);
        kiln_gpu_texture texture =
            MAKE(texture, .format = KILN_GPU_FORMAT_RGBA8, .width = EDGE, .height = EDGE, .state = COPY_DEST);
        BARRIER(.buffer = buffers[1], .after = COPY_SOURCE);
        RUN();
        /* The mock spoils what a barrier discards. */
        for (size_t i = 0; i < (runs_shaders() ? KILN_COUNT(buffers) : 1); i++)
            expect_bytes_at(device, buffers[i], zeros, SIZE, __FILE__, __LINE__);
        expect_bytes_at(device, upload, zeros, SIZE, __FILE__, __LINE__);
        OK(kiln_gpu_read_texture(device, WHOLE(texture), COPY_DEST, found, SIZE));
        assert_true(!runs_shaders() || memcmp(found, zeros, SIZE) == 0);
        for (size_t i = 0; i < KILN_COUNT(buffers); i++)
            kiln_gpu_update_buffer(commands, AT(buffers[i], 0), secret, SIZE);
        kiln_gpu_update_texture(commands, WHOLE(texture), secret, SIZE);
        RUN();
        kiln_gpu_handle all[] = {buffers[0].bits, buffers[1].bits, upload.bits, texture.bits, heap.bits};
        for (size_t i = 0; i < KILN_COUNT(all); i++)
            OK(kiln_gpu_release(gpu, all[i]));
        OK(kiln_gpu_release(gpu, MAKE(buffer, .size = SIZE, .memory = KILN_GPU_MEMORY_UPLOAD, .data = secret).bits));
    }
    free(secret);
}

TEST(a_shader_that_only_looks_right_is_refused) {
    begin(NULL, NULL);
    enum {
        OP_STORE = 62
    };
    kiln_gpu_pipeline_desc desc = {.label = "odd", .compute = shader("scale.comp"), .arguments[0] = scale_layout};
    uint32_t *words = (uint32_t *)desc.compute.code + 5;
    while ((*words & 0xFFFF) != OP_STORE)
        words += *words >> 16;
    words[1] = words[2]; /* It now stores through a number. */
    FAILS(kiln_gpu_load_pipeline(device, &desc, &(kiln_gpu_pipeline){0}), INPUT, "gpu.proxy.spirv",
          "pipeline 'odd': a shader is not valid SPIR-V");
    make_scaler();
}

static kiln_result keep_cache(void *out, const void *bytes, size_t size) {
    kiln_buffer_add(out, bytes, size);
    return KILN_OK;
}

TEST(a_pipeline_cache_outlasts_the_server_and_cannot_be_changed) {
    begin(NULL, NULL);
    make_scaler();
    kiln_buffer cache = {0};
    OK(kiln_gpu_pipeline_cache_save(device, keep_cache, &cache));
    assert_int_equal(finish(NULL), 0);
    begin(NULL, NULL);
    OK(kiln_gpu_pipeline_cache_load(device, cache.data, cache.size));
    make_scaler();
    assert_true(runs_shaders() || stats().pipeline_cache_hits == 1);
    /* Both checksums are made good, so only the seal is left to notice. */
    enum {
        HEADER = 40,
        SEAL = 32,
        CHECKSUM = 8,
    };
    size_t inner_end = cache.size - CHECKSUM - SEAL - CHECKSUM;
    cache.data[inner_end - 1] ^= 1;
    memcpy(cache.data + inner_end, &(uint64_t){kiln_checksum(cache.data + HEADER, inner_end - HEADER)}, CHECKSUM);
    memcpy(cache.data + cache.size - CHECKSUM, &(uint64_t){kiln_checksum(cache.data, cache.size - CHECKSUM)}, CHECKSUM);
    FAILS(kiln_gpu_pipeline_cache_load(device, cache.data, cache.size), VERSION, "gpu.pipeline-cache",
          "not from this server");
    kiln_buffer_free(&cache);
    expect_to_work(device);
}

static void expect_loss(kiln_gpu_buffer buffer, const char *words) {
    FAILS(kiln_gpu_read_buffer(device, AT(buffer, 0), &(uint32_t){0}, 4), DEVICE_LOST, "gpu.device-lost", words);
    kiln_gpu_device_destroy(device);
    forget_reports();
}

static void expect_recovery(kiln_gpu_buffer buffer) {
    OK(kiln_gpu_load_buffer(device, KILN_DESC(kiln_gpu_buffer_desc, .size = 4, .data = &(uint32_t){9}), &buffer));
    EXPECT_WORDS(buffer, 9);
}

TEST(a_killed_server_is_a_lost_device) {
    begin(NULL, NULL);
    kiln_gpu_buffer buffer = make_words("kept", 1);
    stop_server(&server);
    expect_loss(buffer, server.address);
    device = device_of("mock", NULL, &backend);
    expect_recovery(buffer);
}

TEST(a_silent_server_is_lost_by_the_deadline) {
    begin(NULL, NULL);
    char options[64];
    snprintf(options, sizeof options, "%s,timeout=1", server.address);
    kiln_gpu_buffer_desc desc = {.size = 4};
    kiln_gpu_buffer buffer = make_buffer(desc);
    /* On a loaded machine so short a deadline may pass before it is meant to. */
    for (int tries = 0;
         kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "proxy", .options = options), &backend) ||
         kiln_gpu_device_create(backend, NULL, &device) || kiln_gpu_load_buffer(device, &desc, &buffer);
         tries++) {
        assert_true(tries < 100);
        kiln_gpu_backend_unload(backend);
        forget_reports();
    }
    freeze_server();
    expect_loss(buffer, "said nothing for 1 s");
    kill(server.process, SIGCONT);
    device = device_of("mock", NULL, &backend);
    expect_recovery(buffer);
}

TEST(a_crash_takes_one_client_and_it_can_come_back) {
    begin(NULL, NULL);
    pid_t first = only_session();
    kiln_gpu_backend *second;
    kiln_gpu_device *other = device_of("proxy", server.options, &second);
    kiln_gpu_buffer buffer = make_words("kept", 1);
    kill(first, SIGKILL);
    expect_loss(buffer, "the process that served this client has ended");
    expect_to_work(other);
    device = make_device("again");
    expect_recovery(buffer);
}

static bool holds_descriptor(pid_t process, int descriptor) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)process, descriptor);
    return access(path, F_OK) == 0;
}

TEST(a_clients_process_inherits_none_of_the_servers_descriptors) {
    int stray = dup2(STDERR_FILENO, 200);
    begin(NULL, NULL);
    close(stray);
    assert_true(holds_descriptor(server.process, stray));
    assert_false(holds_descriptor(only_session(), stray));
}

TEST(a_client_that_goes_leaves_nothing_and_makes_room) {
    begin("--max-clients", "1");
    make_words("left behind", 1);
    only_session();
    FAILS(kiln_gpu_backend_load(gpu, &tested, &(kiln_gpu_backend *){0}), IO, "gpu.proxy.refused", "--max-clients");
    kiln_gpu_backend_unload(backend);
    await_sessions(0);
    /* Its place is free a moment after its process has gone. */
    for (int tries = 0; kiln_gpu_backend_load(gpu, &tested, &backend); tries++, kiln_sleep_ms(100)) {
        assert_true(tries < 1000);
        CLAIM("gpu.proxy.refused", "--max-clients");
    }
    expect_to_work(make_device("next"));
}

TEST(what_is_past_a_limit_is_refused_and_the_device_works_on) {
    begin(NULL, NULL);
    enum {
        DEVICES = 16,
        LISTS = 65536,
    };
    for (int i = 1; i < DEVICES; i++)
        make_device("one more");
    FAILS(kiln_gpu_device_create(backend, NULL, &(kiln_gpu_device *){0}), LIMIT, "gpu.limit", "at most 16 devices");
    static kiln_gpu_list lists[LISTS + 1];
    lists[0] = make_list(GRAPHICS_QUEUE);
    for (int i = 0; i < LISTS; i++)
        lists[i + 1] = lists[0];
    FAILS(SUBMIT(.lists = lists, .list_count = LISTS + 1), LIMIT, "gpu.limit", "at most 65536 lists");
    OK(SUBMIT(.lists = lists, .list_count = LISTS));
    expect_to_work(device);
}

static kiln_result start_endless_work(void) {
    kiln_buffer code = {0};
    assert_int_equal(kiln_file_read(ENDLESS_SHADER, &code, NULL), 0);
    kiln_gpu_layout layout = {0, 1, &(kiln_gpu_slot){.type = KILN_GPU_SLOT_RW_BUFFER}};
    kiln_gpu_pipeline pipeline = {0};
    kiln_gpu_views views =
        MAKE(views, .layout = layout, .views = &(kiln_gpu_view){.buffer = make_words("even", 0)}, .view_count = 1);
    kiln_result result = kiln_gpu_load_pipeline(
        device,
        KILN_DESC(kiln_gpu_pipeline_desc, .compute = {.code = code.data, .size = code.size}, .arguments[0] = layout),
        &pipeline);
    release_later(pipeline.bits);
    kiln_buffer_free(&code);
    kiln_gpu_dispatch(commands, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .groups = {60000, 60000},
                                          .arguments = &(kiln_gpu_argument){.views = views}, .argument_count = 1));
    return result ? result : SUBMIT(LIST((kiln_gpu_list){make_list(GRAPHICS_QUEUE).bits}));
}

TEST(an_endless_shader_holds_up_no_other_client) {
    begin(NULL, NULL);
    require(KILN_GPU_FEATURE_SHADERS);
    pid_t first = only_session();
    kiln_gpu_buffer buffer = make_words("kept", 1);
    OK(start_endless_work());
    expect_to_work(device_of("proxy", server.options, &(kiln_gpu_backend *){0}));
    kill(first, SIGKILL);
    expect_loss(buffer, "has ended");
}

TEST(an_endless_shader_is_stopped) {
    begin("--work-timeout", "2");
    require(KILN_GPU_FEATURE_SHADERS);
    kiln_result result = start_endless_work();
    FAILS(result ? result : kiln_gpu_wait_idle(device), DEVICE_LOST, "gpu.device-lost", "--work-timeout");
    await_sessions(0);
}

int main(int argc, char **argv) {
    served = argc > 1 ? argv[1] : served;
    if (getenv("KILN_TEST_FILTER"))
        cmocka_set_test_filter(getenv("KILN_TEST_FILTER"));
    const struct CMUnitTest any[] = {
        PROXY_TEST(a_frame_costs_one_round_trip),
        PROXY_TEST(frames_come_back_compressed_and_exact),
        PROXY_TEST(memory_is_capped_for_each_client_and_over_all_its_devices),
        PROXY_TEST(new_memory_holds_nothing_old),
        PROXY_TEST(a_shader_that_only_looks_right_is_refused),
        PROXY_TEST(a_pipeline_cache_outlasts_the_server_and_cannot_be_changed),
    };
    const struct CMUnitTest connection[] = {
        PROXY_TEST(only_the_wait_of_a_frame_needs_the_server),
        PROXY_TEST(a_frame_with_strips_for_a_local_device_is_one_round_trip),
        PROXY_TEST(an_upload_is_sent_once_by_each_client),
        PROXY_TEST(uploads_larger_than_the_cache_arrive_whole),
        PROXY_TEST(what_is_past_a_limit_is_refused_and_the_device_works_on),
        PROXY_TEST(a_clients_process_inherits_none_of_the_servers_descriptors),
        PROXY_TEST(a_killed_server_is_a_lost_device),
        PROXY_TEST(a_silent_server_is_lost_by_the_deadline),
        PROXY_TEST(a_crash_takes_one_client_and_it_can_come_back),
        PROXY_TEST(a_client_that_goes_leaves_nothing_and_makes_room),
    };
    const struct CMUnitTest shaders[] = {
        PROXY_TEST(a_workgroup_finds_nothing_that_the_last_one_left),
        PROXY_TEST(an_endless_shader_holds_up_no_other_client),
        PROXY_TEST(an_endless_shader_is_stopped),
    };
    int failures = cmocka_run_group_tests(any, NULL, NULL);
    return failures + (argc > 1 ? cmocka_run_group_tests(shaders, NULL, NULL)
                                : cmocka_run_group_tests(connection, NULL, NULL)) !=
           0;
}
