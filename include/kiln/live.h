/* Shaders, materials and pipelines in a running game: loaded or compiled without a stall, and swapped when they change.
 * Link kiln::live, which holds no compiler. docs/live.md is the manual.
 *
 *     kiln_live_create(KILN_DESC(kiln_live_desc, .library = KILN_DESC(kiln_library_desc, .path = "shaders"),
 *                      .thread_count = 2, .create_pipeline = create, .destroy_pipeline = destroy), &live);
 *     kiln_live_request_pipeline(live, &state, &pipeline);
 *     each frame:  kiln_live_tick(live, KILN_DESC(kiln_live_tick_desc, .submitted = frame, .completed = gpu_frame));
 *                  if (kiln_live_use(pipeline, &draw)) bind draw.pipeline and draw.material, and draw
 *
 * Every function but kiln_live_destroy is safe from any thread. A map is replaced only inside kiln_live_tick and
 * kiln_live_finish. Callbacks may call back in, except the allocator, `submit_job`, `create_pipeline` and those of
 * a source. */
#ifndef KILN_LIVE_H
#define KILN_LIVE_H

#include <kiln/material.h>
#include <kiln/recording.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_live kiln_live;
typedef struct kiln_live_map kiln_live_map; /* All permutations of one material or plain shader. */
typedef struct kiln_live_pipeline kiln_live_pipeline;
typedef struct kiln_live_precache kiln_live_precache;
typedef struct kiln_live_source kiln_live_source; /* kiln/live_source.h */

/* What a pipeline is created from. Valid during the call. Later versions may add fields at the end. */
typedef struct kiln_live_pipeline_parts {
    const kiln_pipeline_state *state;
    const kiln_shader *const *shaders; /* One for each stage; null for an optional one that is pruned. */
    /* Of the first stage that has one, or null. Equal code and descriptions share one pipeline, across materials and
     * edits, so it may depend on the material's state, its `constant_size` and its textures' number and `is_cube`, but
     * not on names, paths or values. */
    const kiln_material *material;
} kiln_live_pipeline_parts;

typedef enum kiln_live_change {
    KILN_LIVE_CHANGED_SHADERS = 1, /* Or render state: pipelines differ. */
    KILN_LIVE_CHANGED_VALUES = 2,  /* The material's constants or textures. */
} kiln_live_change;

typedef struct kiln_live_desc {
    uint32_t struct_size;
    /* One of these two. A source is copied, and belongs to the kiln_live even if creating that fails. */
    const kiln_library_desc *library; /* Its reporter and allocator are replaced by those below. */
    const kiln_live_source *source;
    uint32_t watch_ms; /* How often background work looks for a newer library in the same folder. Default: never. */
    /* Bytes of shader code and of the library's dictionaries to keep. Default: 64 MiB. */
    uint64_t memory_budget;

    kiln_reporter reporter; /* Errors of background work are held back until a tick or a blocking call. */
    kiln_allocator allocator;
    void *user; /* For all callbacks below. */

    /* With neither of these two there are no threads, and ticks do the work, a piece at a time. */
    uint32_t thread_count; /* Threads to start; with `submit_job`, the most jobs out at once (default: 2). */
    /* The engine's job system. It must call `run` once, on any thread, but not within this call; even after
     * kiln_live_destroy, when the last job frees a little memory. Nothing waits for a job to start. */
    void (*submit_job)(void *user, void (*run)(void *argument), void *argument);

    /* Called by background work, several at once. A pipeline is any 64 bits: a handle or a pointer. */
    kiln_result (*create_pipeline)(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *pipeline);
    /* Called by a tick once the GPU has finished with it; by background work if it was never drawn. */
    void (*destroy_pipeline)(void *user, uint64_t pipeline);

    /* Called by ticks and kiln_live_finish; they may call anything here but those two and kiln_live_destroy. Each
     * primitive of the maps that change is released, then all maps are `swapped`, then each primitive is recreated. */
    void (*release_state)(void *user, void *primitive);
    void (*swapped)(void *user, kiln_live_map *map, uint32_t changes); /* Bits of kiln_live_change. */
    void (*recreate_state)(void *user, void *primitive);
    /* After the diagnostics. `attempt` counts from 1. Return true to try again now; the next edit does in any case. */
    bool (*failed)(void *user, kiln_live_map *map, kiln_result result, uint32_t attempt);

    bool record; /* Remember what is used, for kiln_live_get_recording. */

    /* The driver's pipeline cache: loaded by kiln_live_create, and saved by kiln_live_save_cache. One that is damaged
     * or has another `driver_id` is discarded with a warning, and never reaches the driver. */
    const char *cache_path;
    const void *driver_id; /* Bytes that change with the device and the driver's version. */
    size_t driver_id_size;
    kiln_result (*set_cache)(void *user, const void *bytes, size_t size);
    /* With null `bytes`, sets `*size`. Otherwise fills at most `*size` bytes and sets how many, or fails with LIMIT. */
    kiln_result (*get_cache)(void *user, void *bytes, size_t *size);
    kiln_file_reader cache_reader;
    kiln_file_writer cache_writer;
} kiln_live_desc;

/* Fails as kiln_library_open does, or with ARGUMENT, and leaves `*out` null. */
kiln_result kiln_live_create(const kiln_live_desc *desc, kiln_live **out);
/* Cancels what is pending, waits for what is running, and ends every map, pipeline and precache. The GPU must be idle.
 * Accepts null. */
void kiln_live_destroy(kiln_live *live);

typedef struct kiln_live_tick_desc {
    uint32_t struct_size;
    uint32_t budget_us; /* Default: 1000. One piece of work is always done; the rest is carried over. */
    /* The engine's count of frames or its fence: the last work that was recorded before this tick, and the last that
     * the GPU has finished. With both zero, what a tick replaces is destroyed by the next. */
    uint64_t submitted, completed;
} kiln_live_tick_desc;

/* Once a frame: notices edits, swaps the maps that are complete, and frees what is no longer needed. */
void kiln_live_tick(kiln_live *live, const kiln_live_tick_desc *desc);

/* Maps */

typedef enum kiln_live_mode {
    KILN_LIVE_ON_DEMAND = 0,   /* Only the permutations that are asked for. */
    KILN_LIVE_BACKGROUND = 1,  /* Those first, and then all others. */
    KILN_LIVE_SYNCHRONOUS = 2, /* All, before the request returns. A draw also waits for its first pipeline. */
} kiln_live_mode;

typedef struct kiln_live_map_desc {
    uint32_t struct_size;
    const char *name;
    kiln_live_mode mode;
    int32_t priority;        /* Higher goes first, on the scale of kiln/job.h. What a draw lacks is raised to 100. */
    kiln_live_map *fallback; /* A default material, drawn with the same values and description until this is ready. The
                                first given stays. */
} kiln_live_map_desc;

/* One name is one map, with the highest mode and priority that were asked for; release it once for each request. A name
 * that is unknown or does not compile is a map that has failed, and an edit or a patch may mend it. So this fails only
 * with ARGUMENT or MEMORY. */
kiln_result kiln_live_request_map(kiln_live *live, const kiln_live_map_desc *desc, kiln_live_map **out);
/* The last release cancels its work. Accepts null. */
void kiln_live_release_map(kiln_live_map *map);

/* Raises these maps above all else, waits for their newest edit and the pipelines requested of them, and swaps them in.
 * With null `maps`, all maps. Gives the error of one that failed. The calling thread helps. */
kiln_result kiln_live_finish(kiln_live *live, kiln_live_map *const *maps, size_t count);

/* A primitive is any pointer of the engine's. It is told once, however many of its maps change together. Detach it as
 * often as it was attached; until then it keeps the map. One that is detached from all maps is told no more: if another
 * thread is in a callback for it, the last detach waits for that, so hold no lock that the callback takes. */
kiln_result kiln_live_attach(kiln_live_map *map, void *primitive);
void kiln_live_detach(kiln_live_map *map, void *primitive);

typedef struct kiln_live_map_info {
    uint32_t struct_size;
    const char *name;
    uint64_t version;              /* Zero until the first is open, and one more with each swap. */
    const kiln_material *material; /* Null for a plain shader. Valid until the tick after the next swap. */
    bool is_pending;               /* Something of it is being compiled, loaded or created, or awaits a tick. */
    kiln_result error;             /* Of the newest edit. The version is then the last good one. */
} kiln_live_map_info;

void kiln_live_get_map_info(kiln_live_map *map, kiln_live_map_info *info);

/* For an engine that creates pipelines itself. Gives null, and starts on it, if the permutation is not there yet; also
 * null if it failed or does not exist, with the reason as the result. Valid until the next tick begins. The code
 * stays in memory for as long as the budget allows. */
kiln_result kiln_live_get_shader(kiln_live_map *map, const kiln_axis_value *values, size_t value_count,
                                 const kiln_shader **out);

/* Pipelines */

/* Starts on a pipeline, and requests the maps of its stages on demand. Maps that share a pipeline and change together
 * are swapped together, once its new version exists. Equal states are one pipeline; release it once for each request.
 * Fails with ARGUMENT, LIMIT or MEMORY. */
kiln_result kiln_live_request_pipeline(kiln_live *live, const kiln_pipeline_state *state, kiln_live_pipeline **out);
/* Accepts null. */
void kiln_live_release_pipeline(kiln_live_pipeline *pipeline);

typedef struct kiln_live_draw {
    uint32_t struct_size;
    uint64_t pipeline;             /* As `create_pipeline` gave it. */
    const kiln_material *material; /* The one that goes with it, or null. */
    kiln_live_map *map;            /* That material's, or else the first stage's. */
    uint64_t version; /* That map's. A first version may be drawn before a tick has called `swapped` for it. */
    bool is_fallback;
} kiln_live_draw;

/* For each draw: the newest good version, or else the fallback's. False if there is neither: skip the draw. A pipeline
 * that is not ready for its first use counts as late. Ask again after each tick. */
bool kiln_live_use(kiln_live_pipeline *pipeline, kiln_live_draw *draw);

/* Libraries */

/* Lays a patch over the library, and ticks then swap what it changes. Fails as kiln_library_mount does, or with
 * UNSUPPORTED over another source. */
kiln_result kiln_live_mount(kiln_live *live, const char *patch_path);
/* Opens the library's folder again, without patches: after a download, say. On failure the old library stays. */
kiln_result kiln_live_reopen(kiln_live *live);

/* Precaching */

/* Merges what this run has used so far into `recording`, as one run. Needs `record`. */
kiln_result kiln_live_get_recording(kiln_live *live, kiln_recording *recording);

typedef struct kiln_live_precache_desc {
    uint32_t struct_size;
    kiln_recording *recording;   /* Copied. */
    uint32_t description_format; /* Items of any other are skipped. */
    int32_t priority;            /* Added to -100, which is below all that is drawn. */
    size_t limit;                /* The most to create, from the first. Default: all. */
    bool discard;                /* Destroy each at once, having only warmed the driver's cache. */
} kiln_live_precache_desc;

/* Creates a recording's pipelines in its order, a few at a time, each once. Those that no longer exist are skipped. */
kiln_result kiln_live_start_precache(kiln_live *live, const kiln_live_precache_desc *desc, kiln_live_precache **out);
/* Blocks until all are done. The calling thread helps. */
void kiln_live_finish_precache(kiln_live_precache *precache);
/* Cancels the rest, and lets go of the pipelines: those that nothing else holds are destroyed. Accepts null. */
void kiln_live_release_precache(kiln_live_precache *precache);

typedef struct kiln_live_progress {
    uint32_t struct_size;
    uint64_t total, ready, skipped, failed; /* It is done when the last three add up to the first. */
} kiln_live_progress;

void kiln_live_get_progress(kiln_live_precache *precache, kiln_live_progress *progress);

/* Writes the driver's cache to `cache_path`, unless `create_pipeline` is set and has made nothing since the cache was
 * loaded or saved. */
kiln_result kiln_live_save_cache(kiln_live *live);

/* For overlays and logs */

typedef struct kiln_live_stats {
    uint32_t struct_size;
    uint64_t maps, maps_failed;
    uint64_t shaders_pending, pipelines_pending;
    uint64_t swaps;
    uint64_t shaders_loaded;
    uint64_t pipelines; /* That exist now, with those that wait for the GPU. */
    uint64_t pipelines_created, pipelines_late;
    uint64_t resident_bytes; /* What counts against `memory_budget`. */
    bool is_idle;            /* Nothing is pending, and nothing awaits a swap. */
} kiln_live_stats;

void kiln_live_get_stats(kiln_live *live, kiln_live_stats *stats);
/* Reports again the diagnostics of all that is still broken. */
void kiln_live_report_errors(kiln_live *live, const kiln_reporter *reporter);

#ifdef __cplusplus
}
#endif

#endif
