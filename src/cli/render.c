#include "cli/command.h"
#include "cli/project_options.h"
#include "cli/render_setup.h"
#include "core/text.h"
#include "render/scene/camera.h"

static kiln_result save_report(kiln_render_setup *it, kiln_graph *graph, const char *path) {
    kiln_span page;
    kiln_result result = kiln_graph_report(graph, &page.data, &page.size);
    int error = result ? 0 : kiln_file_write(path, page, KILN_SURVIVE_KILL);
    return error ? KILN_FAIL(&it->reporter, KILN_ERROR_IO, "render.file", KILN_IN_FILE(path), "cannot write it: %s",
                             kiln_os_error_text(error))
                 : result;
}

static kiln_result save(kiln_render_setup *it, kiln_scene *scene, kiln_graph *graph, kiln_graph_resource picture) {
    const char *report = kiln_option_value(it->arguments, "--graph-report");
    kiln_image image;
    kiln_result result = kiln_scene_read_picture(scene, graph, picture, &it->view, &image);
    if (!result)
        result = kiln_render_check_outputs(it);
    if (!result)
        result = it->has_errors
                     ? KILN_ERROR_ARGUMENT
                     : kiln_image_write_png(&image, kiln_option_value(it->arguments, "--output"), &it->reporter);
    free(image.texels);
    return result || !report ? result : save_report(it, graph, report);
}

static kiln_result add_counts(kiln_render_setup *it, kiln_scene *scene, kiln_graph *graph) {
    json_t *culled = json_array();
    kiln_result result = KILN_OK;
    for (uint32_t i = 0, count; !result && i < it->devices.count; i++) {
        kiln_gpu_adapter_info info = {0};
        kiln_gpu_device_describe(it->scene.devices[i], &info);
        result = kiln_scene_count_culled(scene, graph, i, &count);
        json_array_append_new(culled, info.features & KILN_GPU_FEATURE_SHADERS ? json_integer(count) : json_null());
    }
    kiln_json_set_number(it->results.object, "draws", kiln_scene_model(scene)->draws.count);
    json_object_set_new(it->results.object, "culled", culled);
    kiln_scene_status status = kiln_scene_get_status(scene);
    json_object_set_new(it->results.object, "shadows", json_string(kiln_scene_shadows_names[status.shadows]));
    json_object_set_new(it->results.object, "occlusion", json_string(kiln_scene_occlusion_names[status.occlusion]));
    kiln_json_set_number(it->results.object, "processed", status.forms.made);
    kiln_json_set_number(it->results.object, "reused", status.forms.reused);
    kiln_json_set_number(it->results.object, "fetched", it->asset.fetched);
    return result;
}

static kiln_result draw(kiln_render_setup *it, size_t *draws) {
    kiln_scene *scene;
    kiln_graph *graph = NULL;
    kiln_result result = kiln_scene_create(&it->scene, &it->view, &scene);
    if (!result)
        result = kiln_scene_finish(scene, &it->view);
    if (!result && !(result = kiln_graph_create(&it->graph, &graph))) {
        *draws = kiln_scene_model(scene)->draws.count;
        kiln_frame_view(kiln_scene_model(scene), &it->view);
        kiln_graph_resource picture = kiln_scene_declare(scene, graph, &it->view);
        kiln_graph_export(graph, picture, KILN_GPU_STATE_COPY_SOURCE);
        result = kiln_graph_run(graph);
        if (!result)
            result = save(it, scene, graph, picture);
        result = result || !it->results.object ? result : add_counts(it, scene, graph);
    }
    kiln_graph_destroy(graph);
    kiln_scene_destroy(scene);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *output = kiln_option_value(arguments, "--output");
    static const char *const outputs[] = {"--output", "--graph-report", NULL};
    kiln_render_setup it;
    if (!kiln_render_read_options(&it, arguments, outputs))
        return KILN_EXIT_USAGE;
    if (!output)
        return kiln_usage_error(arguments, "say where the picture goes, with -o FILE.png");
    if (it.view.shadows == KILN_SCENE_SHADOWS_RAYS || it.view.occlusion == KILN_SCENE_OCCLUSION_RAYS)
        it.devices.features = KILN_GPU_FEATURE_RAY_TRACING;
    kiln_devices devices = {0};
    size_t draws = 0;
    kiln_result result = kiln_render_begin(&it, false);
    if (!result)
        result = kiln_devices_open(&it.devices, &devices);
    memcpy(it.scene.devices, devices.devices, sizeof devices.devices);
    memcpy(it.graph.devices, devices.devices, sizeof devices.devices);
    it.graph.debug = kiln_option_value(arguments, "--graph-report");
    it.view.supersampling = it.view.supersampling ? it.view.supersampling : 2;
    it.view.counts_culled = it.results.object;
    if (!result)
        result = draw(&it, &draws);
    if (!result)
        kiln_devices_save_caches(&devices);
    kiln_devices_close(&devices);
    result = kiln_render_end(&it, result);
    if (!result && it.has_errors)
        result = KILN_ERROR_ARGUMENT;
    if (!result && !it.results.object)
        printf("%s: %ux%u, %zu draw%s on %u device%s\n", output, it.view.width, it.view.height, draws,
               kiln_plural(draws), it.devices.count, kiln_plural(it.devices.count));
    return kiln_results_end(&it.results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE", "Where the PNG goes"},
    {"--graph-report", NULL, "FILE", "Write the render graph as an HTML page"},
    {0},
};

const kiln_command kiln_render_command = {
    .name = "render",
    .operands = "MODEL -o FILE.png",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Draw a glTF scene with Kiln's materials",
    .examples = "  kiln render fox.glb -o fox.png --time 1.5\n"
                "  kiln render level.gltf -o level.png --library build/shaders --devices 2 --graph-report graph.html\n",
    .options = {options, kiln_scene_options, kiln_cache_options, kiln_farm_options, kiln_json_option},
    .run = run,
};
