/* `kiln view`: a scene in a window, which follows its files. */
#ifndef KILN_RENDER_VIEW_VIEWER_H
#define KILN_RENDER_VIEW_VIEWER_H

#include "render/scene/devices.h"
#include "render/scene/scene.h"

typedef struct kiln_viewer_desc {
    kiln_scene_desc scene; /* Less its devices. */
    kiln_devices_desc devices;
    kiln_graph_desc graph; /* Likewise. Its weights hold only for the first devices. */
    kiln_scene_view view;  /* With no supersampling given, it depends on the device. */
    bool is_headless, hides_overlay;
    uint32_t frames;       /* Not zero: ends after so many in which nothing was pending. */
    const char *recording; /* Optional. It is written as pipelines are used. */
    const char *picture;   /* Optional. It is written at the end, if `check_picture` of the scene's `user` allows. */
    kiln_result (*check_picture)(void *user);
    bool (*is_interrupted)(void);
} kiln_viewer_desc;

typedef struct kiln_viewer_totals {
    uint64_t frames;
    double frame_ms, longest_update_ms;
    uint64_t reloads;
    kiln_scene_status scene;
    kiln_gpu_stats gpu; /* Its round trips are those of the frames that were counted. */
    bool is_broken;     /* Something had an error that was not mended. */
} kiln_viewer_totals;

/* Says on stderr what it does. */
kiln_result kiln_viewer_run(const kiln_viewer_desc *desc, kiln_viewer_totals *totals);

#endif
