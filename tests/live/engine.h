/* An engine for tests: it counts its memory and pipelines, and writes down what it is told. */
#ifndef KILN_TESTS_ENGINE_H
#define KILN_TESTS_ENGINE_H

#include "mock_source.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct test_pipeline {
    mock_code stages[2];
    bool has_pixel, two_sided;
} test_pipeline;

typedef struct engine {
    mock_source *mock;
    kiln_live *live;
    kiln_live_desc desc; /* For a test to change before engine_start. */
    atomic_size_t bytes, peak_bytes, allocations, pipelines, created;
    atomic_size_t failing_allocation; /* From 1. */
    atomic_bool refuses_pipelines;
    uint32_t retries;
    pthread_mutex_t lock;
    char log[4096]; /* Words: -PRIMITIVE, MAP:CHANGES, +PRIMITIVE, !ATTEMPT and the ids of diagnostics. */
} engine;

/* With no materials there is no mock. */
engine *engine_create(uint32_t material_count, uint32_t pass_count);
void engine_start(engine *e);
/* Fails the test if one of the counts inside the kiln_live is wrong. */
void engine_validate(engine *e);
/* Checks that nothing is left. */
void engine_destroy(engine *e);
/* Ticks until nothing but the mock's jobs is left. For an engine without threads. */
void engine_settle(engine *e);
kiln_live_stats engine_stats(engine *e);
/* Also empties it. */
#define assert_log(e, text) (assert_string_equal((e)->log, (text)), (e)->log[0] = '\0')

kiln_live_map *request_map(engine *e, uint32_t material, kiln_live_mode mode, kiln_live_map *fallback);
/* Null if it fails. */
kiln_live_pipeline *request_stages(engine *e, uint32_t vertex_material, uint32_t pixel_material, uint32_t pass);
#define request_pipeline(e, material, pass) request_stages((e), (material), (material), (pass))
kiln_live_map_info map_info(kiln_live_map *map);
/* Null if there is nothing to draw. */
const test_pipeline *draw_with(kiln_live_pipeline *pipeline);
test_pipeline *pipeline_of(uint64_t handle);
uint32_t value_of(const kiln_material *material);

#endif
