#include "cli/command.h"
#include "cli/project_options.h"
#include "cli/render_setup.h"
#include "core/text.h"
#include "render/view/viewer.h"
#include "system/host.h"

static void add_totals(json_t *object, const kiln_viewer_totals *totals) {
    kiln_json_set_number(object, "frames", totals->frames);
    json_object_set_new(object, "frame_ms", json_real(totals->frame_ms));
    json_object_set_new(object, "longest_update_ms", json_real(totals->longest_update_ms));
    kiln_json_set_number(object, "reloads", totals->reloads);
    kiln_json_set_number(object, "pipelines_created", totals->scene.live.pipelines_created);
    kiln_json_set_number(object, "pipelines_late", totals->scene.live.pipelines_late);
    kiln_json_set_number(object, "pipeline_cache_hits", totals->gpu.pipeline_cache_hits);
    kiln_json_set_number(object, "gpu_objects", totals->gpu.objects);
    kiln_json_set_number(object, "round_trips", totals->gpu.round_trips);
}

static kiln_result check_outputs(void *setup) {
    return kiln_render_check_outputs(setup);
}

static kiln_exit run(kiln_arguments *arguments) {
    static const char *const outputs[] = {"--output", "--record", NULL};
    kiln_render_setup it;
    kiln_viewer_totals totals = {0};
    kiln_viewer_desc desc = {.is_headless = kiln_option_value(arguments, "--headless"),
                             .hides_overlay = kiln_option_value(arguments, "--no-overlay"),
                             .recording = kiln_option_value(arguments, "--record"),
                             .picture = kiln_option_value(arguments, "--output"),
                             .check_picture = check_outputs,
                             .is_interrupted = kiln_was_interrupted};
    if (!kiln_render_read_options(&it, arguments, outputs) ||
        !kiln_option_number(arguments, "--frames", UINT32_MAX, &desc.frames))
        return KILN_EXIT_USAGE;
    kiln_catch_interrupts();
    kiln_result result = kiln_render_begin(&it, true);
    desc.scene = it.scene;
    desc.scene.precache = kiln_option_value(arguments, "--precache");
    desc.devices = it.devices;
    desc.devices.features = KILN_GPU_FEATURE_RAY_TRACING;
    desc.graph = it.graph;
    desc.view = it.view;
    desc.view.is_playing = !kiln_option_value(arguments, "--time");
    if (!result)
        result = kiln_viewer_run(&desc, &totals);
    if (!result && it.results.object)
        add_totals(it.results.object, &totals);
    else if (!result)
        printf("%llu frame%s, %llu reload%s, %llu late pipeline%s\n", (unsigned long long)totals.frames,
               kiln_plural(totals.frames), (unsigned long long)totals.reloads, kiln_plural(totals.reloads),
               (unsigned long long)totals.scene.live.pipelines_late, kiln_plural(totals.scene.live.pipelines_late));
    /* Someone at the window has seen what is broken, but a script must be told. */
    if (!result && desc.frames && totals.is_broken)
        result = KILN_ERROR_COMPILE;
    return kiln_results_end(&it.results, kiln_render_end(&it, result));
}

static const kiln_option options[] = {
    {"--record", NULL, "FILE", "Merge the pipelines that are used into this recording"},
    {"--precache", NULL, "FILE", "Create a recording's pipelines before the first frame"},
    {"--no-overlay", NULL, NULL, "Start with the overlay hidden"},
    {"--frames", NULL, "N", "End after this many frames with everything loaded"},
    {"--headless", NULL, NULL, "Open no window"},
    {"--output", "-o", "FILE", "Write the last frame as a PNG"},
    {0},
};

const kiln_command kiln_view_command = {
    .name = "view",
    .operands = "MODEL",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Show a glTF scene in a window, and reload what is edited",
    .examples = "  kiln view fox.glb\n"
                "  kiln view level.gltf --project game --record level.pipelines\n"
                "  kiln view level.gltf --library build/shaders --precache level.pipelines\n",
    .options = {options, kiln_scene_options, kiln_cache_options, kiln_farm_options, kiln_json_option},
    .run = run,
};
