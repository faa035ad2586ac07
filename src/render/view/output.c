/* A viewer's devices, and changing them while it runs. */
#include "render/view/state.h"

#include "core/text.h"

#include <stdio.h>

kiln_result kiln_viewer_open_devices(viewer *it, const kiln_devices_desc *desc, viewer_output *out) {
    *out = (viewer_output){0};
    kiln_result result = kiln_devices_open(desc, &out->drawing);
    if (!result)
        result = kiln_gpu_device_describe(out->drawing.devices[0], &out->primary);
    bool needs_local = !result && it->window && !(out->primary.features & KILN_GPU_FEATURE_SHADERS);
    if (needs_local) {
        kiln_devices_desc local = {desc->gpu, {"vulkan"}, 1, desc->validate, desc->store, desc->features};
        result = kiln_devices_open(&local, &out->showing);
        out->devices[0] = out->showing.devices[0];
    }
    memcpy(out->devices + needs_local, out->drawing.devices,
           (KILN_COUNT(out->devices) - needs_local) * sizeof *out->devices);
    return result;
}

kiln_result kiln_viewer_start_output(viewer *it) {
    viewer_output *output = &it->output;
    bool has_local = output->showing.devices[0];
    kiln_graph_desc graph = it->desc.graph;
    kiln_gpu_swapchain_desc swapchain = {.label = "window", .no_vsync = it->desc.frames};
    memcpy(graph.devices, output->devices, sizeof graph.devices);
    memset(graph.weights, 0, sizeof graph.weights);
    if (output->drawing.desc.count == it->desc.devices.count)
        memcpy(graph.weights + has_local, it->desc.graph.weights,
               (KILN_COUNT(graph.weights) - has_local) * sizeof(float));
    if (has_local)
        graph.weights[0] = 1e-9f;
    graph.timed = true;
    /* Starting threads for each frame costs more than these few passes take to record. */
    graph.thread_count = 1;
    if (it->window)
        it->calls->describe(it->window, &swapchain);
    KILN_TRY(kiln_graph_create(&graph, &output->graph));
    return kiln_gpu_load_swapchain(output->devices[0], &swapchain, &output->swapchain);
}

/* A window can have only one swap chain. */
static void stop_output(viewer *it, viewer_output *output) {
    kiln_graph_destroy(output->graph);
    kiln_gpu_release(it->desc.devices.gpu, output->swapchain.bits);
    output->graph = NULL;
    output->swapchain.bits = 0;
}

void kiln_viewer_close_output(viewer *it, viewer_output *output) {
    stop_output(it, output);
    kiln_devices_close(&output->drawing);
    kiln_devices_close(&output->showing);
}

void kiln_viewer_name_devices(const kiln_devices_desc *desc, kiln_buffer *text) {
    kiln_buffer_format(text, "%u device%s: ", desc->count, kiln_plural(desc->count));
    /* What follows a comma is a proxy's options. */
    for (size_t i = 0; i < KILN_COUNT(desc->backends) && desc->backends[i]; i++)
        kiln_buffer_format(text, "%s%.*s", i ? " + " : "", (int)strcspn(desc->backends[i], ","), desc->backends[i]);
}

/* Closes the old devices before the new ones take the window, unless `*result` is then an error of the new ones. */
static bool move_to(viewer *it, const kiln_devices_desc *desc, bool saves_caches, kiln_result *result) {
    viewer_output next;
    kiln_buffer name = {0};
    kiln_viewer_name_devices(desc, &name);
    if (saves_caches)
        kiln_devices_save_caches(&it->output.drawing);
    kiln_result failure = kiln_viewer_open_devices(it, desc, &next);
    failure = failure ? failure : kiln_scene_move(it->scene, next.devices);
    kiln_viewer_close_output(it, failure ? &next : &it->output);
    *result = KILN_OK;
    if (failure) {
        snprintf(it->notice, sizeof it->notice, "cannot draw on %s (%s)", name.data, kiln_result_name(failure));
    } else {
        it->notice[0] = '\0';
        it->output = next;
        *result = kiln_viewer_start_output(it);
        fprintf(stderr, "Drawing on %s\n", name.data);
    }
    kiln_buffer_free(&name);
    return !failure;
}

/* The back ends that were given, together and then one by one; and then the built-in ones that were not. */
static uint32_t list_choices(const viewer *it, const char **choices) {
    const char *const *given = it->desc.devices.backends, *const built_in[] = {"vulkan", "mock"};
    uint32_t count = 0;
    if (given[1])
        choices[count++] = NULL;
    for (size_t i = 0; i < KILN_GRAPH_MAX_DEVICES + KILN_COUNT(built_in); i++) {
        const char *name = i < KILN_GRAPH_MAX_DEVICES ? given[i] : built_in[i - KILN_GRAPH_MAX_DEVICES];
        for (uint32_t n = 0; name && n < count; n++)
            name = choices[n] && kiln_text_equal(choices[n], name) ? NULL : name;
        if (name)
            choices[count++] = name;
    }
    return count;
}

static void give_each_backend_a_device(kiln_devices_desc *desc) {
    while (desc->count < KILN_GRAPH_MAX_DEVICES && desc->backends[desc->count])
        desc->count++;
}

kiln_result kiln_viewer_next_backend(viewer *it) {
    const char *choices[KILN_GRAPH_MAX_DEVICES + 3];
    uint32_t count = list_choices(it, choices);
    /* It moves on even after a failure, so that the next press tries another. */
    it->backend_choice = (it->backend_choice + 1) % count;
    kiln_devices_desc desc = it->desc.devices;
    desc.count = it->output.drawing.desc.count;
    if (choices[it->backend_choice]) {
        memset(desc.backends, 0, sizeof desc.backends);
        desc.backends[0] = choices[it->backend_choice];
    }
    give_each_backend_a_device(&desc);
    kiln_result result;
    move_to(it, &desc, true, &result);
    return result;
}

kiln_result kiln_viewer_set_device_count(viewer *it, uint32_t count) {
    kiln_devices_desc desc = it->output.drawing.desc;
    kiln_result result = KILN_OK;
    desc.count = count;
    give_each_backend_a_device(&desc);
    if (desc.count != it->output.drawing.desc.count)
        move_to(it, &desc, true, &result);
    return result;
}

kiln_result kiln_viewer_recover(viewer *it) {
    kiln_devices_desc desc = it->desc.devices;
    kiln_result result;
    memset(desc.backends, 0, sizeof desc.backends);
    desc.backends[0] = "vulkan";
    desc.count = 1;
    if (!move_to(it, &desc, false, &result))
        return KILN_ERROR_DEVICE_LOST;
    snprintf(it->notice, sizeof it->notice, "a device was lost, so a local one draws");
    return result;
}
