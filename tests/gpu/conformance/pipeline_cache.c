/* The driver's pipeline cache, and creating pipelines in the background. */
#include "core/checksum.h"
#include "suite.h"
#include "system/thread.h"

#include <stdlib.h>

typedef struct saved {
    unsigned char *bytes;
    size_t size;
} saved;

static kiln_result keep(void *user, const void *bytes, size_t size) {
    *(saved *)user = (saved){memcpy(malloc(size), bytes, size), size};
    return KILN_OK;
}

static kiln_result refuse(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return KILN_ERROR_IO;
}

TEST(a_saved_pipeline_cache_loads_on_another_device) {
    make_scaler();
    saved cache;
    OK(kiln_gpu_pipeline_cache_save(device, keep, &cache));
    assert_int_equal(kiln_gpu_pipeline_cache_save(device, refuse, NULL), KILN_ERROR_IO);
    kiln_gpu_device *other = make_device("other");
    OK(kiln_gpu_pipeline_cache_load(other, cache.bytes, cache.size));
    OK(kiln_gpu_pipeline_cache_load(other, cache.bytes, cache.size));
    free(cache.bytes);
    kiln_gpu_pipeline pipeline = {0};
    OK(kiln_gpu_load_pipeline(
        other, KILN_DESC(kiln_gpu_pipeline_desc, .compute = shader("scale.comp"), .arguments[0] = scale_layout),
        &pipeline));
    release_later(pipeline.bits);
    kiln_gpu_stats counts = {0};
    OK(kiln_gpu_device_get_stats(other, &counts));
    assert_int_equal(counts.pipelines, 1);
    if (!runs_shaders()) { /* A driver need keep nothing, and Mesa's software driver does not. */
        assert_int_equal(stats().pipeline_cache_hits, 0);
        assert_int_equal(counts.pipeline_cache_hits, 1);
    }
}

TEST(a_damaged_pipeline_cache_is_discarded) {
    make_scaler();
    saved cache;
    OK(kiln_gpu_pipeline_cache_save(device, keep, &cache));
    for (size_t at = 0; at < cache.size; at += 1 + at / 64) {
        FAILS(kiln_gpu_pipeline_cache_load(device, cache.bytes, at), CORRUPT, "gpu.pipeline-cache", "damaged");
        cache.bytes[at] ^= 4;
        assert_int_equal(kiln_gpu_pipeline_cache_load(device, cache.bytes, cache.size),
                         at / 4 == 1 ? KILN_ERROR_VERSION : KILN_ERROR_CORRUPT);
        CLAIM("gpu.pipeline-cache", "discarded");
        cache.bytes[at] ^= 4;
    }
    free(cache.bytes);
}

TEST(a_pipeline_cache_of_another_driver_is_discarded) {
    saved cache;
    OK(kiln_gpu_pipeline_cache_save(device, keep, &cache));
    assert_memory_equal(cache.bytes + 8, info.driver_id, sizeof info.driver_id);
    cache.bytes[8]++;
    uint64_t checksum = kiln_checksum(cache.bytes, cache.size - sizeof checksum);
    memcpy(cache.bytes + cache.size - sizeof checksum, &checksum, sizeof checksum);
    FAILS(kiln_gpu_pipeline_cache_load(device, cache.bytes, cache.size), VERSION, "gpu.pipeline-cache",
          "another driver");
    free(cache.bytes);
}

typedef struct maker {
    kiln_gpu_shader code;
    uint32_t first;
    kiln_result result;
    atomic_bool done;
} maker;

static kiln_result make_and_cache(const maker *job, uint32_t index) {
    kiln_gpu_shader code = job->code;
    code.specializations = &(kiln_specialization){7, job->first + index};
    code.specialization_count = 1;
    kiln_gpu_pipeline pipeline = {0};
    kiln_result result = kiln_gpu_load_pipeline(
        device, KILN_DESC(kiln_gpu_pipeline_desc, .compute = code, .arguments[0] = scale_layout), &pipeline);
    kiln_gpu_release(gpu, pipeline.bits);
    saved cache = {0};
    if (result == KILN_OK)
        result = kiln_gpu_pipeline_cache_save(device, keep, &cache);
    if (result == KILN_OK)
        result = kiln_gpu_pipeline_cache_load(device, cache.bytes, cache.size);
    free(cache.bytes);
    return result;
}

static void make_pipelines(void *user) {
    maker *job = user;
    for (uint32_t i = 0; i < 6 && job->result == KILN_OK; i++)
        job->result = make_and_cache(job, i);
    job->done = true;
}

TEST(threads_create_pipelines_while_another_renders) {
    scaler with = make_scaler();
    kiln_gpu_buffer result = make_words("result", 0);
    kiln_gpu_views views = make_scale_views(make_words("source", 1), result);
    maker jobs[] = {{.code = shader("scale.comp"), .first = 10}, {.code = shader("scale.comp"), .first = 13}};
    kiln_thread *threads[] = {kiln_thread_start(make_pipelines, &jobs[0]), kiln_thread_start(make_pipelines, &jobs[1])};
    do {
        scale(with, views, 1);
        RUN();
    } while (!jobs[0].done || !jobs[1].done);
    for (int i = 0; i < 2; i++) {
        kiln_thread_join(threads[i]);
        OK(jobs[i].result);
    }
    assert_int_equal(stats().pipelines, 13);
    if (runs_shaders())
        EXPECT_WORDS(result, 3, 5, 7, 9);
}

int test_pipeline_cache(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(a_saved_pipeline_cache_loads_on_another_device),
        GPU_TEST(a_damaged_pipeline_cache_is_discarded),
        GPU_TEST(a_pipeline_cache_of_another_driver_is_discarded),
        GPU_TEST(threads_create_pipelines_while_another_renders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
