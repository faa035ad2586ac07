/* A game's frame loop without the GPU: it "draws" materials from a library, follows `kiln watch`, and precaches the
 * pipelines of its earlier runs. Links kiln::live alone. */
#include <kiln/live.h>

#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#define RECORDING "pipelines.rec"

enum {
    MOST_MESHES = 64,
    FRAMES_IN_FLIGHT = 2
};

/* Whatever else this engine's pipelines depend on. Kiln sees only its bytes. */
typedef struct render_targets {
    uint32_t color_format, depth_format;
} render_targets;

/* Runs on Kiln's threads. A real engine calls its driver here, with the blend state of `parts->material`. */
static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *pipeline) {
    (void)user;
    (void)reporter;
    *pipeline = parts->shaders[0]->code_size + (parts->shaders[1] ? parts->shaders[1]->code_size : 0);
    return KILN_OK;
}

/* A real engine uploads `info.material->constants` here. */
static void swapped(void *user, kiln_live_map *map, uint32_t changes) {
    (void)user;
    kiln_live_map_info info = {.struct_size = sizeof info};
    kiln_live_get_map_info(map, &info);
    printf("%s: version %d%s%s\n", info.name, (int)info.version,
           changes & KILN_LIVE_CHANGED_SHADERS ? ", new shaders" : "",
           changes & KILN_LIVE_CHANGED_VALUES ? ", new values" : "");
    fflush(stdout);
}

static kiln_result request_mesh(kiln_live *live, const char *material, kiln_live_pipeline **out) {
    static const kiln_axis_value vertex[] = {{"factory", "static"}, {"pass", "base"}, {"stage", "vertex"}};
    static const kiln_axis_value pixel[] = {{"factory", "static"}, {"pass", "base"}, {"stage", "pixel"}};
    static const render_targets targets = {97, 126};
    kiln_pipeline_stage stages[] = {{material, vertex, 3, false}, {material, pixel, 3, true}};
    return kiln_live_request_pipeline(live,
                                      KILN_DESC(kiln_pipeline_state, .stages = stages, .stage_count = 2,
                                                .description = &targets, .description_size = sizeof targets),
                                      out);
}

static kiln_result play(kiln_live *live, uint64_t frames, char **materials, int count) {
    kiln_live_pipeline *meshes[MOST_MESHES];
    for (int i = 0; i < count; i++)
        if (request_mesh(live, materials[i], &meshes[i]))
            return KILN_ERROR_MEMORY;
    uint64_t skipped = 0;
    for (uint64_t frame = 1; frame <= frames; frame++) {
        for (int i = 0; i < count; i++) {
            kiln_live_draw draw = {.struct_size = sizeof draw};
            skipped += !kiln_live_use(meshes[i], &draw); /* Otherwise bind draw.pipeline and draw.material. */
        }
        thrd_sleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
        kiln_live_tick(live, KILN_DESC(kiln_live_tick_desc, .submitted = FRAMES_IN_FLIGHT + frame, .completed = frame));
    }
    kiln_result result = kiln_live_finish(live, NULL, 0);
    kiln_live_stats stats = {.struct_size = sizeof stats};
    kiln_live_get_stats(live, &stats);
    printf("%d pipelines created, %d late; %d draws skipped\n", (int)stats.pipelines_created, (int)stats.pipelines_late,
           (int)skipped);
    return result;
}

int main(int argc, char **argv) {
    if (argc < 4 || argc - 3 > MOST_MESHES) {
        fputs("usage: example_live LIBRARY FRAMES MATERIAL...\n", stderr);
        return 2;
    }
    kiln_live *live;
    if (kiln_live_create(KILN_DESC(kiln_live_desc, .library = KILN_DESC(kiln_library_desc, .path = argv[1]),
                                   .watch_ms = 100, .reporter = kiln_stderr_reporter(), .thread_count = 2,
                                   .create_pipeline = create_pipeline, .swapped = swapped, .record = true),
                         &live))
        return 1;

    /* The loading screen. The first run finds no recording, which is no fault. */
    kiln_recording *recording;
    kiln_live_precache *precache = NULL;
    kiln_result result = kiln_recording_create(NULL, &recording);
    if (!result && kiln_recording_load(recording, RECORDING) == KILN_OK)
        result = kiln_live_start_precache(live, KILN_DESC(kiln_live_precache_desc, .recording = recording), &precache);
    kiln_live_finish_precache(precache);

    if (!result)
        result = play(live, strtoull(argv[2], NULL, 10), argv + 3, argc - 3);
    if (!result)
        result = kiln_live_get_recording(live, recording);
    if (!result)
        result = kiln_recording_save(recording, RECORDING);
    if (result)
        fprintf(stderr, "example_live: %s\n", kiln_result_name(result));
    kiln_recording_destroy(recording);
    kiln_live_destroy(live);
    return result ? 1 : 0;
}
