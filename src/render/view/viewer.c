/* The frame loop. A frame is waited for before the next is prepared, which keeps input and edits one frame fresh. */
#include "render/view/state.h"

#include "core/log.h"
#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"

#include <stdio.h>

enum {
    /* Between looks for news, while there is nothing to draw. */
    BUSY_WAIT_MS = 1,
    IDLE_WAIT_MS = 8,
    TIMED_FRAMES = 1024
};

typedef struct frame_loop {
    kiln_viewer_totals *totals;
    uint32_t frames_to_draw;
    uint64_t clock, settled_frames, first_round_trips;
    bool is_settled, was_ever_settled, was_lost;
    kiln_graph_resource picture;
    /* For the next announcement: the frames that first drew something, and the time of creation so far. */
    bool has_new_parts;
    uint32_t first_frames;
    double first_frames_ms;
    uint64_t creation_ns;
    bool has_unrecorded_frames, cannot_record;
    uint64_t recorded_ns;
    double frame_ms[TIMED_FRAMES]; /* The last of the settled frames. */
} frame_loop;

static double ms_since(uint64_t start) {
    return (double)(kiln_clock_ns() - start) / 1e6;
}

static kiln_result open_window(viewer *it) {
    char why[256], title[256];
    if (!kiln_plugin_open_in(&it->plugin, NULL, KILN_WINDOW_PLUGIN))
        return KILN_FAIL(it->reporter, KILN_ERROR_NOT_FOUND, "view.window", KILN_NOWHERE,
                         "cannot load the window's plug-in, which needs GLFW: %s", it->plugin.error);
    const kiln_window_calls *(*entry)(void) =
        (const kiln_window_calls *(*)(void))kiln_plugin_find(&it->plugin, KILN_WINDOW_ENTRY);
    if (!entry || !kiln_text_equal((it->calls = entry())->version, KILN_VERSION))
        return KILN_FAIL(it->reporter, KILN_ERROR_VERSION, "view.window", KILN_NOWHERE,
                         "the plug-in " KILN_WINDOW_PLUGIN " is not of Kiln " KILN_VERSION);
    snprintf(title, sizeof title, "%s - Kiln", kiln_path_name(it->desc.scene.model));
    it->window = it->calls->open(title, it->view.width, it->view.height, why, sizeof why);
    return it->window ? KILN_OK
                      : KILN_FAIL(it->reporter, KILN_ERROR_UNSUPPORTED, "view.window", KILN_NOWHERE,
                                  "cannot open a window: %s; --headless needs none", why);
}

static void set_time(viewer *it) {
    float duration = kiln_scene_duration(it->scene);
    it->view.time = (float)it->time;
    /* The end itself is the last pose, as for `kiln render`. */
    it->view.pose_time =
        it->time > (double)duration && duration > 0 ? (float)fmod(it->time, (double)duration) : it->view.time;
}

static kiln_result start(viewer *it) {
    /* Now, and not when a whole session would be lost. */
    if (it->desc.recording)
        KILN_TRY(kiln_scene_check_recording(it->desc.recording, it->reporter));
    if (!it->desc.is_headless)
        KILN_TRY(open_window(it));
    KILN_TRY(kiln_viewer_open_devices(it, &it->desc.devices, &it->output));
    kiln_scene_desc scene = it->desc.scene;
    memcpy(scene.devices, it->output.devices, sizeof scene.devices);
    scene.is_interactive = true;
    if (!it->view.supersampling)
        it->view.supersampling = it->output.primary.software ? 1 : 2;
    KILN_TRY(kiln_scene_create(&scene, &it->view, &it->scene));
    set_time(it);
    kiln_scene_update(it->scene, &it->view);
    kiln_viewer_frame_model(it);
    return kiln_viewer_start_output(it);
}

static void add_pending(void *user, const char *name) {
    kiln_buffer *text = user;
    if (text->size < 256)
        kiln_buffer_format(text, "%s%s", text->size ? ", " : " of ", name);
}

static bool has_error(const kiln_buffer *log) {
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(log));
    kiln_diagnostic one;
    while (kiln_log_next(&cursor, &one))
        if (one.severity == KILN_SEVERITY_ERROR)
            return true;
    return false;
}

static bool replace_text(kiln_buffer *old, kiln_buffer *fresh) {
    bool differs = !kiln_span_equal(kiln_buffer_span(old), kiln_buffer_span(fresh));
    kiln_buffer_free(old);
    *old = *fresh;
    return differs;
}

/* True if the overlay has news. */
static bool read_status(viewer *it) {
    kiln_scene_status before = it->status;
    kiln_buffer errors = {0}, pending = {0};
    kiln_reporter logger = kiln_log_reporter(&errors);
    it->status = kiln_scene_get_status(it->scene);
    kiln_scene_report_errors(it->scene, &logger);
    if (!it->status.live.is_idle && it->status.live.shaders_pending + it->status.live.pipelines_pending)
        kiln_scene_list_pending(it->scene, add_pending, &pending);
    bool has_changed = replace_text(&it->errors, &errors);
    has_changed |= replace_text(&it->pending, &pending);
    return has_changed || before.assets_pending != it->status.assets_pending ||
           before.live.pipelines != it->status.live.pipelines ||
           !(before.live.shaders_pending + before.live.pipelines_pending) !=
               !(it->status.live.shaders_pending + it->status.live.pipelines_pending);
}

static kiln_result wait_for_frame(viewer *it) {
    for (uint32_t i = 0; i < KILN_GRAPH_MAX_DEVICES && it->output.devices[i]; i++) {
        kiln_gpu_point done = kiln_graph_done(it->output.graph, i);
        if (done.fence.bits)
            KILN_TRY(kiln_gpu_wait(done.device, done.fence, done.value, KILN_GPU_FOREVER));
    }
    return KILN_OK;
}

static kiln_result read_passes(viewer *it) {
    size_t count;
    const kiln_scene_pass *passes = kiln_scene_passes(it->scene, &count);
    kiln_result result = KILN_OK;
    it->passes.count = 0;
    for (size_t i = 0; !result && i < count; i++) {
        kiln_graph_pass_info info = {0};
        result = kiln_graph_get_pass(it->output.graph, passes[i].graph_index, &info);
        KILN_PUSH(it->passes, (pass_time){passes[i].name, info.culled ? -1 : (double)info.nanoseconds / 1e6});
    }
    it->word_count = result ? 0 : kiln_scene_read_shown(it->scene, it->output.graph, it->words, KILN_COUNT(it->words));
    return result;
}

static kiln_result draw(viewer *it, frame_loop *state) {
    kiln_graph *graph = it->output.graph;
    kiln_graph_reset(graph);
    state->picture = kiln_scene_declare(it->scene, graph, &it->view);
    kiln_scene_add_text(it->scene, graph, &it->view, state->picture, kiln_viewer_write_overlay(it));
    kiln_graph_export(graph, state->picture, KILN_GPU_STATE_COPY_SOURCE);
    KILN_TRY(kiln_graph_run(graph));
    KILN_TRY(kiln_gpu_present(it->output.devices[0], it->output.swapchain,
                              (kiln_gpu_texture){kiln_graph_exported(graph, state->picture)}, NULL));
    KILN_TRY(wait_for_frame(it));
    return read_passes(it);
}

/* False while the window has no area. */
static bool take_input(viewer *it, frame_loop *state, kiln_result *result) {
    bool is_waiting = !state->frames_to_draw && !it->view.is_playing && !(it->desc.frames && state->is_settled);
    uint32_t wait_ms = !is_waiting ? 0 : state->is_settled ? IDLE_WAIT_MS : BUSY_WAIT_MS;
    kiln_window_input input = {.width = it->view.width, .height = it->view.height};
    if (it->window)
        it->calls->poll(it->window, wait_ms / 1e3, &input);
    else if (wait_ms)
        kiln_sleep_ms(wait_ms);
    bool has_area = input.width && input.height;
    bool has_changed = has_area && (input.width != it->view.width || input.height != it->view.height);
    if (has_area) {
        uint32_t most = it->output.primary.max_texture_size / 2;
        it->view.width = KILN_MIN(input.width, most);
        it->view.height = KILN_MIN(input.height, most);
    }
    *result = kiln_viewer_take_input(it, &input, &has_changed);
    /* The overlay tells of the frame before, so a still picture takes two. */
    if (has_changed)
        state->frames_to_draw = it->shows_overlay ? 2 : 1;
    if (!has_area && !is_waiting)
        kiln_sleep_ms(IDLE_WAIT_MS);
    return has_area;
}

static void update(viewer *it, frame_loop *state) {
    uint64_t now = kiln_clock_ns();
    it->time += it->view.is_playing ? (double)(now - state->clock) / 1e9 : 0;
    state->clock = now;
    set_time(it);
    /* What finishes just after an update is not in its frame, so it takes two in a row to be settled. */
    for (int round = 0; round < 2; round++) {
        bool was_settled = state->is_settled;
        state->has_new_parts |= kiln_scene_update(it->scene, &it->view);
        bool has_changed = read_status(it) && it->shows_overlay;
        state->frames_to_draw = KILN_MAX(state->frames_to_draw, state->has_new_parts || has_changed);
        state->is_settled = it->status.live.is_idle && !it->status.assets_pending;
        if (was_settled || !state->is_settled)
            break;
    }
    state->totals->longest_update_ms = fmax(state->totals->longest_update_ms, ms_since(now));
}

/* A line when all is first on screen, and then for each batch of reloads. */
static void announce(viewer *it, frame_loop *state) {
    uint64_t count = it->status.materials_reloaded + it->status.assets_reloaded;
    if (!state->is_settled || state->frames_to_draw || (state->was_ever_settled && count == state->totals->reloads))
        return;
    if (state->was_ever_settled)
        fprintf(stderr, "Reloaded %llu (%llu in all): %.1f ms creating pipelines, %.1f ms in %u frame%s\n",
                (unsigned long long)(count - state->totals->reloads), (unsigned long long)count,
                (double)(it->status.creation_ns - state->creation_ns) / 1e6, state->first_frames_ms,
                state->first_frames, kiln_plural(state->first_frames));
    else
        fprintf(stderr, "Showing %s\n", it->desc.scene.model);
    state->totals->reloads = count;
    state->was_ever_settled = true;
    state->creation_ns = it->status.creation_ns;
    state->first_frames_ms = state->first_frames = 0;
}

/* So that a viewer which is killed loses a second at most. After a failure, only the end tries again. */
static void record(viewer *it, frame_loop *state, bool has_new_parts) {
    bool is_due = (has_new_parts && state->is_settled) || kiln_clock_ns() - state->recorded_ns >= KILN_SECOND;
    if (!it->desc.recording || !state->has_unrecorded_frames || state->cannot_record || !is_due)
        return;
    state->cannot_record = kiln_scene_save_recording(it->scene, it->desc.recording, false) != KILN_OK;
    state->has_unrecorded_frames = false;
    state->recorded_ns = kiln_clock_ns();
}

static kiln_result step(viewer *it, frame_loop *state) {
    kiln_result result;
    bool has_area = take_input(it, state, &result);
    if (result || it->is_done)
        return result;
    uint64_t began = kiln_clock_ns();
    update(it, state);
    /* The first frames of a driver are slow, so they are not among those asked for. */
    bool counts = state->is_settled && state->was_ever_settled;
    if (has_area && (state->frames_to_draw || it->view.is_playing || (counts && it->desc.frames))) {
        if (counts && !state->settled_frames && it->desc.frames)
            state->first_round_trips = kiln_devices_stats(&it->output.drawing).round_trips;
        KILN_TRY(draw(it, state));
        double ms = ms_since(began);
        it->frame_ms = it->view.is_playing && it->frame_ms > 0 ? it->frame_ms * 0.8 + ms * 0.2 : ms;
        state->frames_to_draw -= state->frames_to_draw > 0;
        state->first_frames += state->has_new_parts;
        state->first_frames_ms += state->has_new_parts ? ms : 0;
        state->was_lost = state->has_new_parts = false;
        state->has_unrecorded_frames = true;
        state->totals->frames++;
        if (counts)
            state->frame_ms[state->settled_frames++ % TIMED_FRAMES] = ms;
        it->is_done = it->desc.frames && state->settled_frames == it->desc.frames;
    }
    record(it, state, state->first_frames > 0);
    announce(it, state);
    return KILN_OK;
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static kiln_result finish(viewer *it, frame_loop *state) {
    kiln_viewer_totals *totals = state->totals;
    size_t timed = KILN_MIN(state->settled_frames, (uint64_t)TIMED_FRAMES);
    kiln_sort(state->frame_ms, timed, sizeof *state->frame_ms, by_size);
    totals->frame_ms = state->frame_ms[timed / 2];
    totals->frames = it->desc.frames ? state->settled_frames : totals->frames;
    totals->scene = it->status;
    totals->reloads = it->status.materials_reloaded + it->status.assets_reloaded;
    totals->is_broken = has_error(&it->errors);
    totals->gpu = kiln_devices_stats(&it->output.drawing);
    totals->gpu.round_trips -= KILN_MIN(state->first_round_trips, totals->gpu.round_trips);
    kiln_devices_save_caches(&it->output.drawing);
    if (it->desc.recording)
        KILN_TRY(kiln_scene_save_recording(it->scene, it->desc.recording, true));
    if (!it->desc.picture)
        return KILN_OK;
    /* The last keys may have changed the size, or the devices. */
    update(it, state);
    KILN_TRY(draw(it, state));
    kiln_image image = {0};
    kiln_result result = kiln_scene_read_picture(it->scene, it->output.graph, state->picture, &it->view, &image);
    if (!result)
        result = it->desc.check_picture(it->desc.scene.user);
    if (!result)
        result = kiln_image_write_png(&image, it->desc.picture, it->reporter);
    free(image.texels);
    return result;
}

kiln_result kiln_viewer_run(const kiln_viewer_desc *desc, kiln_viewer_totals *totals) {
    viewer it = {.desc = *desc,
                 .reporter = desc->scene.reporter,
                 .view = desc->view,
                 .time = (double)desc->view.time,
                 .shows_overlay = !desc->hides_overlay};
    kiln_result result = start(&it);
    frame_loop state = {.totals = totals, .frames_to_draw = 2, .clock = kiln_clock_ns()};
    while (!result && !it.is_done && !desc->is_interrupted()) {
        result = step(&it, &state);
        /* A run of so many frames is a measurement, which another device would spoil. */
        if (result == KILN_ERROR_DEVICE_LOST && !state.was_lost && !desc->frames) {
            state.was_lost = true;
            state.frames_to_draw = 2;
            result = kiln_viewer_recover(&it);
        }
    }
    if (!result)
        result = finish(&it, &state);
    kiln_scene_destroy(it.scene);
    kiln_viewer_close_output(&it, &it.output);
    /* The plug-in stays loaded: X11's libraries leave handlers behind that run at exit. */
    if (it.window)
        it.calls->close(it.window);
    kiln_buffer_free(&it.errors);
    kiln_buffer_free(&it.pending);
    free(it.passes.items);
    free(it.cells.items);
    return result;
}
