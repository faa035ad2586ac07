/* What the GPU tests share. Each test gets a device, and fails if it leaves a diagnostic unclaimed or a byte
 * allocated. On Vulkan the validation layer is on, so that includes its findings. */
#ifndef KILN_TESTS_GPU_HARNESS_H
#define KILN_TESTS_GPU_HARNESS_H

#include "core/base.h"

#include <kiln/gpu.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include <cmocka.h>

enum {
    UNDEFINED = KILN_GPU_STATE_UNDEFINED,
    VERTICES = KILN_GPU_STATE_VERTICES,
    INDICES = KILN_GPU_STATE_INDICES,
    CONSTANTS = KILN_GPU_STATE_CONSTANTS,
    INDIRECT = KILN_GPU_STATE_INDIRECT,
    SHADER_READ = KILN_GPU_STATE_SHADER_READ,
    SHADER_WRITE = KILN_GPU_STATE_SHADER_WRITE,
    COLOR_TARGET = KILN_GPU_STATE_COLOR_TARGET,
    DEPTH_WRITE = KILN_GPU_STATE_DEPTH_WRITE,
    DEPTH_READ = KILN_GPU_STATE_DEPTH_READ,
    COPY_SOURCE = KILN_GPU_STATE_COPY_SOURCE,
    COPY_DEST = KILN_GPU_STATE_COPY_DEST,
    SIDE = 8, /* Of a test picture. */
};

#define GRAPHICS_QUEUE KILN_GPU_QUEUE_GRAPHICS
#define COMPUTE_QUEUE KILN_GPU_QUEUE_COMPUTE
#define COPY_QUEUE KILN_GPU_QUEUE_COPY

/* The back end under test; a program sets it before its tests run. */
extern kiln_gpu_backend_desc tested;
extern kiln_gpu *gpu;
extern kiln_gpu_backend *backend;
extern kiln_gpu_device *device;
extern kiln_gpu_commands *commands;
extern kiln_gpu_adapter_info info;
/* Allocations so far, and the number of the one that is to fail. */
extern atomic_long allocations, failing_allocation;

#define GPU_TEST(name) cmocka_unit_test_setup_teardown(name, open_gpu, close_gpu)
#define TEST(name) static void name(__attribute__((unused)) void **state)
int open_gpu(void **state);
int close_gpu(void **state);
/* Starts again with other settings. */
void reopen_gpu(uint32_t argument_count);

/* Asserts that something with this id and these words was reported, and forgets all reports. */
void claim_at(const char *id, const char *words, const char *file, int line);
#define CLAIM(id, words) claim_at((id), (words), __FILE__, __LINE__)
void forget_reports(void);
void expect_at(kiln_result got, kiln_result wanted, const char *file, int line);
#define OK(call) expect_at((call), KILN_OK, __FILE__, __LINE__)
#define FAILS(call, result, id, words) (expect_at((call), KILN_ERROR_##result, __FILE__, __LINE__), CLAIM(id, words))
/* Runs the recorded commands and resets them. */
kiln_result run_on(kiln_gpu_queue queue);
#define RUN() OK(run_on(GRAPHICS_QUEUE))
#define REFUSED(id, words) FAILS(run_on(GRAPHICS_QUEUE), ARGUMENT, id, words)

/* Makes a test skip, visibly, on a device without the features. */
void require(kiln_gpu_features features);
bool runs_shaders(void);
kiln_gpu_stats stats(void);

/* What these make is released when the test ends. */
void release_later(kiln_gpu_handle handle);
#define MAKER(kind) kiln_gpu_##kind make_##kind(kiln_gpu_##kind##_desc desc)
MAKER(heap);
MAKER(buffer);
MAKER(texture);
MAKER(sampler);
MAKER(views);
MAKER(pipeline);
MAKER(fence);
MAKER(timer);
MAKER(swapchain);
MAKER(structure);
MAKER(shader_table);
#define MAKE(kind, ...) make_##kind((kiln_gpu_##kind##_desc){__VA_ARGS__})
#define PICTURE(...) MAKE(texture, .format = KILN_GPU_FORMAT_RGBA8, .width = SIDE, .height = SIDE, __VA_ARGS__)
/* Compiles the recorded commands and resets them. */
kiln_gpu_list make_list(kiln_gpu_queue queue);
kiln_gpu_device *make_device(const char *label);
/* From shaders/. */
kiln_gpu_shader shader(const char *name);

#define AT(buffer, offset) ((kiln_gpu_address){(buffer), (offset)})
#define WHOLE(of) ((kiln_gpu_region){.texture = (of)})
#define BARRIER(...) kiln_gpu_barriers(commands, &(kiln_gpu_barrier){__VA_ARGS__}, 1)
#define PASS(...) kiln_gpu_begin_pass(commands, KILN_DESC(kiln_gpu_pass_desc, __VA_ARGS__))
#define SUBMIT(...) kiln_gpu_submit(device, KILN_DESC(kiln_gpu_submit_desc, __VA_ARGS__))
#define LIST(list) .lists = &(list), .list_count = 1
#define WAIT(...) .waits = &(kiln_gpu_point){__VA_ARGS__}, .wait_count = 1
#define POINT(of, at) \
    { .fence = (of), .value = (at) }

void expect_bytes_at(kiln_gpu_device *on, kiln_gpu_buffer buffer, const void *bytes, size_t size, const char *file,
                     int line);
#define EXPECT_WORDS_ON(on, buffer, ...) \
    expect_bytes_at((on), (buffer), (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}), __FILE__, __LINE__)
#define EXPECT_WORDS(buffer, ...) EXPECT_WORDS_ON(device, buffer, __VA_ARGS__)

/* scale.comp: result[i] = source[i] * 2 + addend. The constants hold the addends 1, 2, 3 and 4, 256 bytes apart. */
typedef struct scaler {
    kiln_gpu_pipeline pipeline;
    kiln_gpu_buffer constants;
} scaler;

extern const kiln_gpu_layout scale_layout;
scaler make_scaler(void);
/* Four words that shaders may read and write. */
kiln_gpu_buffer make_words(const char *label, uint32_t first);
kiln_gpu_views make_scale_views(kiln_gpu_buffer source, kiln_gpu_buffer result);
void scale(scaler with, kiln_gpu_views views, uint32_t addend);

/* Runs a small job again and again, making the first of its `steps` fail, then the second, and so on. Each time it must
 * give the right answer or KILN_ERROR_MEMORY, with these words. */
void fail_each_step(const atomic_long *steps, atomic_long *failing_step, const char *words);

#endif
