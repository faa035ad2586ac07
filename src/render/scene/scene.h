/* The reference renderer: a model on some devices, and the passes that draw it. Its shaders and materials come through
 * kiln/live.h. All calls are for one thread; the reporter is called from several. */
#ifndef KILN_RENDER_SCENE_SCENE_H
#define KILN_RENDER_SCENE_SCENE_H

#include "content/model/model.h"

#include <kiln/graph.h>
#include <kiln/live_source.h>

#define KILN_SCENE_PICTURE_FORMAT KILN_GPU_FORMAT_RGBA8_SRGB

typedef struct kiln_scene kiln_scene;

typedef struct kiln_scene_source {
    const kiln_live_source *source; /* It must outlive the scene. */
    const char *model_name;         /* It calls the model's materials MODEL_NAME/MATERIAL. */
} kiln_scene_source;

/* Where a device cannot trace rays, the scene warns and takes the value before. */
typedef enum kiln_scene_shadows {
    KILN_SCENE_SHADOWS_MAP,
    KILN_SCENE_SHADOWS_RAYS
} kiln_scene_shadows;
typedef enum kiln_scene_occlusion {
    KILN_SCENE_OCCLUSION_OFF,
    KILN_SCENE_OCCLUSION_SCREEN,
    KILN_SCENE_OCCLUSION_RAYS
} kiln_scene_occlusion;

/* As options name the values. A null ends each. */
extern const char *const kiln_scene_shadows_names[], *const kiln_scene_occlusion_names[];

/* The camera circles `center`, at `distance` / `zoom`; kiln_frame_view sets the fields from there to `sun_yaw`. */
typedef struct kiln_scene_view {
    uint32_t width, height, supersampling;
    float yaw, pitch, zoom, time; /* In degrees and seconds. */
    float center[3], distance, sun_yaw;
    float pose_time; /* In the model's first animation. Negative: at rest. */
    bool is_playing; /* Bounds may be loose, which is quicker. */
    bool depth_prepass;
    kiln_scene_shadows shadows;
    kiln_scene_occlusion occlusion;
    bool counts_culled;  /* For kiln_scene_count_culled. */
    uint32_t shown_pass; /* From 1: the pass whose output replaces the picture. */
} kiln_scene_view;

typedef struct kiln_scene_desc {
    kiln_gpu *gpu;
    kiln_gpu_device *devices[KILN_GRAPH_MAX_DEVICES]; /* A null ends them. */
    const char *model;                                /* Its path. */
    kiln_scene_source own;                            /* Compiles shaders/ and the model's own materials. */
    kiln_scene_source given;                          /* Optional, and asked first for each material. */
    const char *expects_given;  /* "library" or "project", to warn of each material that it lacks; or null. */
    const char *post_process;   /* In `given`. Its texture `bloom` gets the bloom. */
    const char *texture_folder; /* For textures that are not the model's. */
    /* Files are followed, a default stands in for what is not ready, and the scene can move to other devices. */
    bool is_interactive;
    const char *precache; /* A recording, whose pipelines exist when kiln_scene_create returns. */
    kiln_store *store;    /* For decoded meshes and mips. */
    /* Gives `own` each good version of the model, on the thread that read it. */
    void (*model_loaded)(void *user, kiln_span bytes);
    /* Hears of each file that the model or a material names, on any thread. */
    void (*file_named)(void *user, const char *path);
    /* Real folders outside which the model's files, and other textures, are not read. Either may be null. */
    const char *model_confined_to, *textures_confined_to;
    void *user;
    const kiln_reporter *reporter;
} kiln_scene_desc;

/* Reads the model and waits for the renderer's own shaders. Destroy `*out` even after a failure, before its devices. */
kiln_result kiln_scene_create(const kiln_scene_desc *desc, const kiln_scene_view *view, kiln_scene **out);
void kiln_scene_destroy(kiln_scene *scene);
/* Until the next update. */
kiln_model *kiln_scene_model(const kiln_scene *scene);
/* Of its animation, in seconds. */
float kiln_scene_duration(const kiln_scene *scene);

/* Before each frame, once the GPU has finished the last: takes in what has been loaded or compiled, and poses the
 * model. It waits for nothing. True if something has been replaced. */
bool kiln_scene_update(kiln_scene *scene, const kiln_scene_view *view);
/* For a scene that is not interactive: updates until all is there, and fails if something cannot be. */
kiln_result kiln_scene_finish(kiln_scene *scene, const kiln_scene_view *view);
/* Loads all its handles on other devices, compiling and reading nothing. After a failure it keeps the old ones. */
kiln_result kiln_scene_move(kiln_scene *scene, kiln_gpu_device *const devices[KILN_GRAPH_MAX_DEVICES]);

/* Declares the passes in an empty graph, and gives the picture, on the primary device. Run the graph before the next
 * update. */
kiln_graph_resource kiln_scene_declare(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view);

/* Waits for the frame, whose picture must have been exported as COPY_SOURCE. Release its texels with free(). */
kiln_result kiln_scene_read_picture(kiln_scene *scene, kiln_graph *graph, kiln_graph_resource picture,
                                    const kiln_scene_view *view, kiln_image *out);

/* ---- For overlays ---- */

typedef struct kiln_scene_status {
    kiln_live_stats live;
    uint64_t materials_reloaded, creation_ns; /* The second: all the time spent creating pipelines. */
    uint64_t assets_pending, assets_reloaded; /* Models and textures. */
    kiln_forms forms;
    uint32_t stand_ins;         /* Draws that lack their own material. */
    kiln_scene_shadows shadows; /* These two are what the last frame had. */
    kiln_scene_occlusion occlusion;
} kiln_scene_status;

kiln_scene_status kiln_scene_get_status(kiln_scene *scene);
/* Reports again all that is still broken. */
void kiln_scene_report_errors(kiln_scene *scene, const kiln_reporter *reporter);
/* Visits the name of each material that is being compiled. */
void kiln_scene_list_pending(kiln_scene *scene, void (*visit)(void *user, const char *name), void *user);
/* Fails if the file could not be written, or is there and could not be merged into. */
kiln_result kiln_scene_check_recording(const char *path, const kiln_reporter *reporter);
/* Merges the pipelines that were first used since the last call into a file, under the names that their sources have
 * for them. With none, it writes only if `even_if_none`. */
kiln_result kiln_scene_save_recording(kiln_scene *scene, const char *path, bool even_if_none);

typedef struct kiln_scene_pass {
    const char *name;
    uint32_t graph_index;
} kiln_scene_pass;

/* These three are about the last frame, until its graph is reset. The last two wait for it. */
const kiln_scene_pass *kiln_scene_passes(const kiln_scene *scene, size_t *count);
/* If the pass that is shown writes a buffer: its first words, and how many there are. */
size_t kiln_scene_read_shown(kiln_scene *scene, kiln_graph *graph, uint32_t *words, size_t most);
/* The instances that one device's culling dropped. */
kiln_result kiln_scene_count_culled(kiln_scene *scene, kiln_graph *graph, uint32_t device, uint32_t *count);

/* One character, as text.vert reads it. A cell is 6 by 11 dots. */
typedef struct kiln_scene_cell {
    uint32_t column_and_row, dots[2], color;
} kiln_scene_cell;

typedef struct kiln_scene_text {
    const kiln_scene_cell *cells; /* They must last until the graph has run. */
    uint32_t count;
    uint32_t dot_size, margin; /* In pixels. */
} kiln_scene_text;

void kiln_scene_add_text(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view, kiln_graph_resource picture,
                         kiln_scene_text text);

#endif
