/* The rows of docs/limits.md that only a program can pass. test_limits.py looks for each row's words here. */
#include "probes.h"

#include "content/asset/manifest.h"
#include "pipeline/farm/registry.h"

#include <kiln/farm.h>
#include <kiln/graph.h>
#include <kiln/recording.h>

#define LOAD(kind, ...) \
    kiln_gpu_load_##kind(device, KILN_DESC(kiln_gpu_##kind##_desc, __VA_ARGS__), &(kiln_gpu_##kind){0})

TEST(arguments_and_waits) {
    kiln_gpu *other;
    /* Shader arguments of a pipeline: 8 */
    assert_int_equal(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .argument_count = 9), &other), KILN_ERROR_LIMIT);
    kiln_gpu_point points[17];
    for (size_t i = 0; i < KILN_COUNT(points); i++)
        points[i] = (kiln_gpu_point){.fence = MAKE(fence, .label = "fence")};
    /* Waits of a submission: 16 */
    OK(SUBMIT(.waits = points, .wait_count = 16));
    FAILS(SUBMIT(.waits = points, .wait_count = 17), ARGUMENT, "gpu.desc", "16 waits");
    kiln_graph *graph;
    OK(kiln_graph_create(KILN_DESC(kiln_graph_desc, .gpu = gpu, .devices = {device}), &graph));
    /* Waits of a graph's run: 8 */
    for (size_t i = 0; i < 9; i++)
        kiln_graph_wait(graph, points[i]);
    FAILS(kiln_graph_compile(graph), ARGUMENT, "graph.desc", "8 points");
    kiln_graph_destroy(graph);
}

TEST(rays) {
    use_rays(KILN_GPU_FEATURE_RAY_PIPELINES);
    /* Geometries of a structure: 65,536 */
    FAILS(LOAD(structure, .geometries = &(kiln_gpu_geometry){0}, .geometry_count = 65537), LIMIT, "gpu.limit",
          "65536 geometries");
    /* Instances of a structure: 4,194,304 */
    FAILS(LOAD(structure, .instance_count = 4194305), LIMIT, "gpu.limit", "4194304 instances");
    kiln_gpu_ray_group group = {.generation = shader("probe.rgen")};
    /* Groups of a ray pipeline: 4,096 */
    FAILS(LOAD(pipeline, .ray_groups = &group, .ray_group_count = 4097), LIMIT, "gpu.limit", "4096 groups");
    kiln_gpu_pipeline pipeline =
        MAKE(pipeline, .ray_groups = &group, .ray_group_count = 1, .arguments[0] = probe_layout);
    /* Records of each sort in a shader table: 1,048,576 */
    FAILS(LOAD(shader_table, .pipeline = pipeline, .hits = &(kiln_gpu_shader_record){0}, .hit_count = 1048577), LIMIT,
          "gpu.limit", "1048576 hit records");
    /* Bytes of such a record: 1,024 */
    FAILS(LOAD(shader_table, .pipeline = pipeline, .generation = {0, 1025, ""}), ARGUMENT, "gpu.binding",
          "1024 is the most");
}

TEST(recorded_pipelines) {
    kiln_recording *recording;
    OK(kiln_recording_create(NULL, &recording));
    kiln_pipeline_stage stages[65];
    for (size_t i = 0; i < KILN_COUNT(stages); i++)
        stages[i] = (kiln_pipeline_stage){.name = "s"};
    kiln_pipeline_state wanted = {.stages = stages, .stage_count = 64};
    /* Stages of a pipeline in `kiln_live`: 64 */
    OK(kiln_recording_add(recording, &wanted, false, 1, 0));
    wanted.stage_count++;
    assert_int_equal(kiln_recording_add(recording, &wanted, false, 1, 0), KILN_ERROR_LIMIT);
    /* Bytes that describe it: 1,048,576 */
    wanted = (kiln_pipeline_state){.stages = stages, 1, "", 1048577};
    assert_int_equal(kiln_recording_add(recording, &wanted, false, 1, 0), KILN_ERROR_LIMIT);
    kiln_recording_destroy(recording);
}

TEST(manifests) {
    static char path[1000];
    static kiln_digest piece;
    memset(path, 'a', sizeof path - 1);
    kiln_assets assets = {0}, read;
    kiln_buffer manifest = {0};
    /* Bytes of a tree's manifest: 134,217,728 */
    for (size_t count = 1; manifest.size <= 134217728; count = 134217728 / (sizeof path - 1)) {
        for (size_t i = 0; i < count; i++) {
            path[snprintf(path, sizeof path, "%09zu", assets.all.count)] = 'a';
            kiln_assets_add(&assets, KILN_ASSET_INCLUDE, KILN_ASSET_IN_FILE, path)->pieces = &piece;
        }
        kiln_buffer_truncate(&manifest, 0);
        kiln_manifest_write(&assets, &manifest);
        assert_int_equal(kiln_manifest_read(kiln_buffer_span(&manifest), NULL, &read),
                         count == 1 ? KILN_OK : KILN_ERROR_CORRUPT);
        kiln_assets_free(&read);
    }
    kiln_assets_free(&assets);
    kiln_buffer_free(&manifest);
}

TEST(controllers) {
    static char names[17][2];
    kiln_farm_controller controller = kiln_command_controller;
    /* Registered farm controllers: 16 */
    for (size_t i = 0; i < KILN_COUNT(names); i++) {
        names[i][0] = (char)('a' + i);
        controller.name = names[i];
        assert_int_equal(kiln_farm_register(&controller, NULL), i < 16 ? KILN_OK : KILN_ERROR_LIMIT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(arguments_and_waits), GPU_TEST(rays),
                                       cmocka_unit_test(recorded_pipelines), cmocka_unit_test(manifests),
                                       cmocka_unit_test(controllers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
