/* Uses every public header as version 0.1 has it, on that version's files. It must never need an edit. */
#include <kiln/base.h>
#include <kiln/build.h>
#include <kiln/farm.h>
#include <kiln/gpu.h>
#include <kiln/gpu_commands.h>
#include <kiln/gpu_resources.h>
#include <kiln/graph.h>
#include <kiln/job.h>
#include <kiln/library.h>
#include <kiln/live.h>
#include <kiln/live_source.h>
#include <kiln/material.h>
#include <kiln/options.h>
#include <kiln/recording.h>
#include <kiln/shader.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == KILN_OK)

static void expect(bool holds, const char *text, int line) {
    if (holds)
        return;
    fprintf(stderr, "program.c:%d: error: not so: %s\n", line, text);
    exit(1);
}

static bool has_float(const kiln_shader *shader, float value) {
    for (size_t at = 0; at < shader->code_size; at += 4)
        if (memcmp((const char *)shader->code + at, (const char *)&value, 4) == 0)
            return true;
    return false;
}

static const kiln_axis_value clamped[] = {{"FACTOR", "4"}, {"CLAMP", "1"}};

static void read_the_library(void) {
    kiln_library *library, *patched;
    OK(kiln_library_open(KILN_DESC(kiln_library_desc, .path = "library"), &library));
    OK(kiln_library_mount(library, "update.patch", &patched));
    OK(kiln_library_verify(patched));
    const kiln_shader *before, *after;
    kiln_shader_query *query = KILN_DESC(kiln_shader_query, .name = "scale", .values = clamped, .value_count = 2);
    OK(kiln_library_fetch(library, query, &before));
    OK(kiln_library_fetch(patched, query, &after));
    EXPECT(has_float(before, 100) && has_float(after, 200) && !has_float(after, 100));
    EXPECT(before->stage == KILN_STAGE_COMPUTE && before->format == KILN_CODE_SPIRV && before->group_size[0] == 64);
    EXPECT(before->reflected[0].kind == KILN_REFLECTED_STORAGE_BUFFER && before->reflected[0].binding == 64);
    kiln_shader_release(before);
    kiln_shader_release(after);
    query->value_count = 1;
    EXPECT(kiln_library_fetch(library, query, &before) == KILN_ERROR_PRUNED);

    const kiln_library_entry *entry;
    const kiln_material *rock;
    OK(kiln_library_find_entry(library, KILN_DESC(kiln_shader_query, .name = "materials/rock_mossy"), &entry));
    OK(kiln_material_read(KILN_DESC(kiln_material_desc, .data = entry->data, .size = entry->data_size), &rock));
    float tint[3];
    memcpy(tint, (const char *)rock->constants + kiln_material_find_parameter(rock, "tint")->offset, sizeof tint);
    EXPECT(tint[0] == 0.75f && tint[2] == 0.25f && rock->blend == KILN_MATERIAL_OPAQUE);
    EXPECT(rock->texture_count == 1 && strcmp(rock->textures[0].path, "moss.png") == 0);
    kiln_material_release(rock);
    kiln_library_close(patched);
    kiln_library_close(library);
}

static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *pipeline) {
    (void)user;
    (void)reporter;
    *pipeline = has_float(parts->shaders[0], 200) ? 200 : 100;
    return KILN_OK;
}

static uint64_t draw_with(kiln_live *live) {
    kiln_live_pipeline *pipeline;
    kiln_pipeline_stage stage = {.name = "scale", .values = clamped, .value_count = 2};
    OK(kiln_live_request_pipeline(live, KILN_DESC(kiln_pipeline_state, .stages = &stage, .stage_count = 1), &pipeline));
    OK(kiln_live_finish(live, NULL, 0));
    kiln_live_draw draw = {.struct_size = sizeof draw};
    EXPECT(kiln_live_use(pipeline, &draw));
    kiln_live_release_pipeline(pipeline);
    return draw.pipeline;
}

static void run_a_game(void) {
    kiln_live *live;
    OK(kiln_live_create(KILN_DESC(kiln_live_desc, .library = KILN_DESC(kiln_library_desc, .path = "library"),
                                  .reporter = kiln_stderr_reporter(), .create_pipeline = create_pipeline),
                        &live));
    kiln_recording *recording;
    kiln_live_precache *precache;
    OK(kiln_recording_create(NULL, &recording));
    OK(kiln_recording_load(recording, "pipelines.rec"));
    EXPECT(kiln_recording_count(recording) == 3 && kiln_recording_get(recording, 0)->runs == 2);
    OK(kiln_live_start_precache(live, KILN_DESC(kiln_live_precache_desc, .recording = recording), &precache));
    kiln_live_finish_precache(precache);
    kiln_live_progress progress = {.struct_size = sizeof progress};
    kiln_live_get_progress(precache, &progress);
    EXPECT(progress.ready == 3);
    kiln_live_release_precache(precache);
    kiln_recording_destroy(recording);

    EXPECT(draw_with(live) == 100);
    OK(kiln_live_mount(live, "update.patch"));
    EXPECT(draw_with(live) == 200);
    kiln_live_destroy(live);
}

static void run_an_editor(void) {
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_builder *builder;
    OK(kiln_builder_create(KILN_DESC(kiln_builder_desc, .reporter = reporter), &builder));
    kiln_build_stats stats = {.struct_size = sizeof stats};
    const char *only = "scale";
    OK(kiln_build_project(builder,
                          KILN_DESC(kiln_build_desc, .project = "project", .output = "rebuilt", .only = &only,
                                    .only_count = 1, .settings = &(kiln_setting){"wide", "false"}, .setting_count = 1,
                                    .reporter = reporter),
                          &stats));
    EXPECT(stats.permutations == 4);

    kiln_job *job;
    const kiln_shader *shader;
    OK(kiln_job_submit(builder,
                       KILN_DESC(kiln_job_desc, .source = "red.hlsl", .stage = KILN_STAGE_PIXEL,
                                 .text = "float4 main() : SV_Target { return RED; }",
                                 .defines = &(kiln_define){"RED", "0.75"}, .define_count = 1,
                                 .optimization = KILN_OPTIMIZE_SIZE, .priority = KILN_PRIORITY_URGENT),
                       &job));
    OK(kiln_job_finish(job, &reporter, &shader));
    EXPECT(has_float(shader, 0.75f));
    kiln_shader_release(shader);
    kiln_job_release(job);

    const kiln_live_source *source;
    kiln_live *live;
    OK(kiln_project_source_create(builder, KILN_DESC(kiln_project_source_desc, .project = "project"), &source));
    EXPECT(source->open && source->fetch);
    OK(kiln_live_create(
        KILN_DESC(kiln_live_desc, .source = source, .reporter = reporter, .create_pipeline = create_pipeline), &live));
    EXPECT(draw_with(live) == 100);
    kiln_live_destroy(live);
    kiln_builder_destroy(builder);

    kiln_farm_controller *unfinished =
        KILN_DESC(kiln_farm_controller, .interface_version = KILN_FARM_INTERFACE, .name = "mine");
    EXPECT(kiln_farm_register(unfinished, NULL) == KILN_ERROR_ARGUMENT);
}

static const char words[] = "through the GPU";

static void record_upload(kiln_graph_context *context, const void *data) {
    kiln_gpu_address to = {.buffer = kiln_graph_buffer(context, *(const kiln_graph_resource *)data)};
    kiln_gpu_update_buffer(kiln_graph_commands(context), to, words, sizeof words);
}

static void run_a_graph(const char *plugin_folder) {
    kiln_gpu *gpu;
    kiln_gpu_backend *backend;
    kiln_gpu_device *device;
    OK(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter(), .plugin_folder = plugin_folder),
                       &gpu));
    OK(kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "mock"), &backend));
    OK(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .label = "pinned"), &device));
    kiln_gpu_buffer buffer = {0};
    OK(kiln_gpu_load_buffer(device, KILN_DESC(kiln_gpu_buffer_desc, .size = sizeof words), &buffer));

    kiln_graph *graph;
    OK(kiln_graph_create(KILN_DESC(kiln_graph_desc, .gpu = gpu, .devices = {device}), &graph));
    kiln_graph_resource target = kiln_graph_import_buffer(graph, buffer);
    KILN_GRAPH_PASS(graph, "upload", .record = record_upload, .data = &target, .data_size = sizeof target,
                    KILN_GRAPH_USES(KILN_GRAPH_WRITE(target, COPY_DEST)));
    OK(kiln_graph_run(graph));
    char read[sizeof words];
    OK(kiln_gpu_read_buffer(device, (kiln_gpu_address){.buffer = buffer}, read, sizeof read));
    EXPECT(strcmp(read, words) == 0);
    kiln_graph_destroy(graph);
    OK(kiln_gpu_release(gpu, buffer.bits));
    kiln_gpu_destroy(gpu);
}

/* In a copy of this folder, with the folder of Kiln's plug-ins as its argument. */
int main(int argc, char **argv) {
    EXPECT(argc == 2);
    read_the_library();
    run_a_game();
    run_an_editor();
    run_a_graph(argv[1]);
    return 0;
}
