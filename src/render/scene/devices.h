/* The devices that draw a picture, opened from the words of --backend. */
#ifndef KILN_RENDER_SCENE_DEVICES_H
#define KILN_RENDER_SCENE_DEVICES_H

#include "content/store/store.h"

#include <kiln/graph.h>

typedef struct kiln_devices_desc {
    kiln_gpu *gpu;
    const char *backends[KILN_GRAPH_MAX_DEVICES]; /* NAME or NAME:OPTIONS. A null ends them; there is at least one. */
    uint32_t count;                               /* At least one for each back end, which they take in turn. */
    bool validate;
    kiln_store *store;          /* Keeps each driver's pipeline cache. */
    kiln_gpu_features features; /* Enabled where they exist. */
} kiln_devices_desc;

typedef struct kiln_devices {
    kiln_devices_desc desc;
    kiln_gpu_backend *backends[KILN_GRAPH_MAX_DEVICES];
    kiln_gpu_device *devices[KILN_GRAPH_MAX_DEVICES];
} kiln_devices;

/* Each takes a GPU of its own while there is one, and then they share. Close them even after a failure. */
kiln_result kiln_devices_open(const kiln_devices_desc *desc, kiln_devices *out);
/* The sums of the counts that commands print. For a proxy it is a round trip. */
kiln_gpu_stats kiln_devices_stats(const kiln_devices *it);
void kiln_devices_save_caches(const kiln_devices *it);
void kiln_devices_close(kiln_devices *it);

#endif
