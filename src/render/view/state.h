/* A viewer's insides. */
#ifndef KILN_RENDER_VIEW_STATE_H
#define KILN_RENDER_VIEW_STATE_H

#include "render/view/viewer.h"
#include "render/view/window.h"

#include "core/buffer.h"
#include "system/plugin.h"

/* All that belongs to one choice of devices. */
typedef struct viewer_output {
    kiln_devices drawing;
    kiln_devices
        showing; /* Where the others draw nothing: a local device with no strip, so that there is an overlay. */
    kiln_gpu_device *devices[KILN_GRAPH_MAX_DEVICES];
    kiln_gpu_adapter_info primary;
    kiln_graph *graph;
    kiln_gpu_swapchain swapchain;
} viewer_output;

typedef struct pass_time {
    const char *name;
    double ms; /* Negative if it was culled. */
} pass_time;

typedef struct viewer {
    kiln_viewer_desc desc;
    const kiln_reporter *reporter;
    kiln_plugin plugin;
    const kiln_window_calls *calls;
    kiln_window *window; /* Null if it is headless. */
    viewer_output output;
    uint32_t backend_choice;
    kiln_scene *scene;
    kiln_scene_view view;
    double time;
    bool shows_overlay, shows_help, is_done;
    char notice[256]; /* Why the devices are not those that were asked for. */

    kiln_scene_status status;
    kiln_buffer errors; /* A log. */
    kiln_buffer pending;

    /* Of the last frame. */
    double frame_ms;
    KILN_ARRAY(pass_time) passes;
    uint32_t words[40];
    size_t word_count;
    KILN_ARRAY(kiln_scene_cell) cells;
} viewer;

/* output.c */
kiln_result kiln_viewer_open_devices(viewer *it, const kiln_devices_desc *desc, viewer_output *out);
/* Once the scene is on its devices. */
kiln_result kiln_viewer_start_output(viewer *it);
void kiln_viewer_close_output(viewer *it, viewer_output *output);
/* These keep the old devices if the new ones cannot be had, and fail only if there is then nothing to draw with. */
kiln_result kiln_viewer_next_backend(viewer *it);
kiln_result kiln_viewer_set_device_count(viewer *it, uint32_t count);
kiln_result kiln_viewer_recover(viewer *it);
void kiln_viewer_name_devices(const kiln_devices_desc *desc, kiln_buffer *text);

/* controls.c */
typedef struct viewer_control {
    const char *keys, *help;
} viewer_control;

/* Null keys end it. */
extern const viewer_control kiln_viewer_controls[];
void kiln_viewer_frame_model(viewer *it);
/* Sets `*has_changed` if the picture must be drawn again. */
kiln_result kiln_viewer_take_input(viewer *it, const kiln_window_input *input, bool *has_changed);

/* overlay.c */
kiln_scene_text kiln_viewer_write_overlay(viewer *v);

/* font.c */
enum {
    KILN_GLYPH_WIDTH = 5,
    KILN_GLYPH_HEIGHT = 9
};

/* A bit for each dot, row by row from the top left. */
uint64_t kiln_font_glyph(unsigned char character);

#endif
