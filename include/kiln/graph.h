/* The render graph: declare what each pass reads and writes, and it derives the order, barriers, fences, copies and
 * memory. Link kiln::gpu. docs/graph.md is the manual.
 *
 * Threads. A graph is for one thread at a time; different graphs share nothing. Record functions run side by side.
 * Failure. A wrong declaration is reported at once, with an id that starts with "graph.", and fails the next compile
 * or run, so only those need checking. Reset the graph afterwards. */
#ifndef KILN_GRAPH_H
#define KILN_GRAPH_H

#include <kiln/gpu.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_graph kiln_graph;
typedef struct kiln_graph_context kiln_graph_context;

/* A buffer, texture or structure, until its graph is reset. Zero is null. */
typedef struct kiln_graph_resource {
    uint64_t bits;
} kiln_graph_resource;

enum {
    KILN_GRAPH_MAX_DEVICES = 8,
    KILN_GRAPH_MAX_WAITS = 8
};

/* Calls `job` once for each index below `count`, on any threads, and returns when all have finished. */
typedef struct kiln_graph_jobs {
    void (*run)(void *user, uint32_t count, void (*job)(void *argument, uint32_t index), void *argument);
    void *user;
} kiln_graph_jobs;

typedef struct kiln_graph_desc {
    uint32_t struct_size;
    const char *label;
    kiln_gpu *gpu;                                    /* Lends its allocator and reporter. */
    kiln_gpu_device *devices[KILN_GRAPH_MAX_DEVICES]; /* The first is the primary, and a null ends them. */
    float weights[KILN_GRAPH_MAX_DEVICES];            /* The relative widths of their strips; zero means one. */
    uint32_t margin;                                  /* Texels drawn beyond each side of a strip, for filters. */
    kiln_gpu_queue queue;                             /* Where a run ends. */
    kiln_graph_jobs jobs;                             /* Zero: Kiln starts threads for each run. */
    uint32_t thread_count;                            /* How many record at once; zero means one for each core. */
    bool no_aliasing;
    bool debug;       /* Keeps times and pictures for kiln_graph_report, which is slow. */
    uint64_t shuffle; /* Not zero: the seed of a random legal order, to find missing declarations. */
    bool timed;       /* Keeps only the times, for kiln_graph_get_pass. */
} kiln_graph_desc;

kiln_result kiln_graph_create(const kiln_graph_desc *desc, kiln_graph **out);
/* Before its devices. Does not wait for them, and accepts null. */
void kiln_graph_destroy(kiln_graph *graph);
/* Forgets the declarations and keeps the memory, so that declaring and compiling them again allocates nothing. */
void kiln_graph_reset(kiln_graph *graph);

/* ---- Resources ---- */

/* Transient: each device that uses one has its own, from the first use to the last. The usage is derived. */
kiln_graph_resource kiln_graph_create_texture(kiln_graph *graph, const kiln_gpu_texture_desc *desc);
kiln_graph_resource kiln_graph_create_buffer(kiln_graph *graph, const kiln_gpu_buffer_desc *desc);
/* The caller's, loaded on each device that uses it. `before` may be UNDEFINED; `after` of zero means the same. */
kiln_graph_resource kiln_graph_import_texture(kiln_graph *graph, kiln_gpu_texture texture, kiln_gpu_states before,
                                              kiln_gpu_states after);
kiln_graph_resource kiln_graph_import_buffer(kiln_graph *graph, kiln_gpu_buffer buffer);
/* Builds write it as STRUCTURE_WRITE, and updates modify it. It cannot travel, so each device builds its own, in a
 * `whole` pass. A pass that reads it also reads the structures that the last pass to write it read. */
kiln_graph_resource kiln_graph_import_structure(kiln_graph *graph, kiln_gpu_structure structure);
/* Makes a transient outlive the run, a texture in `state`. Its label, which must be its own, finds it in later runs.
 * A texture that is to be read in yet another state afterwards needs that in its descriptor's usage. */
void kiln_graph_export(kiln_graph *graph, kiln_graph_resource resource, kiln_gpu_states state);
/* Exports it, and gives what the run before left in it: null in the first run, and after its descriptor changed. */
kiln_graph_resource kiln_graph_history(kiln_graph *graph, kiln_graph_resource resource, kiln_gpu_states state);
/* Ask after each compile. The handle lasts until the graph exports another descriptor under its label, compiles with
 * no such export, or compiles a use of a new kind. */
kiln_gpu_handle kiln_graph_exported(kiln_graph *graph, kiln_graph_resource resource);

/* ---- Passes ---- */

typedef enum kiln_graph_access {
    KILN_GRAPH_ACCESS_READ = 0,
    KILN_GRAPH_ACCESS_WRITE,  /* Replaces all of it. A target is cleared first. */
    KILN_GRAPH_ACCESS_MODIFY, /* Needs what it held. */
    KILN_GRAPH_ACCESS_FINAL,  /* Reads what the last writer leaves, even one that is declared later. */
} kiln_graph_access;

typedef enum kiln_graph_travel {
    KILN_GRAPH_STAYS = 0,
    KILN_GRAPH_TO_PRIMARY, /* Which joins the strips. */
    KILN_GRAPH_TO_ALL,
} kiln_graph_travel;

/* Uses in a target state open a render pass around the record function, with the colours in their order. */
typedef struct kiln_graph_use {
    kiln_graph_resource resource; /* A use of null is ignored, which suits optional inputs. */
    kiln_graph_access access;
    kiln_gpu_states state;
    kiln_gpu_subresources subresources; /* A target has one mip and layer. */
    kiln_graph_travel travel;           /* Of what is written. */
    float clear[4];
    bool resolves; /* This colour target takes the mean of the samples of the one before it. */
} kiln_graph_use;

typedef enum kiln_graph_policy {
    KILN_GRAPH_ON_PRIMARY = 0,
    KILN_GRAPH_ON_ALL,
    KILN_GRAPH_ON_SECONDARIES, /* The primary stands in when it is alone. */
} kiln_graph_policy;

typedef struct kiln_graph_pass_desc {
    uint32_t struct_size;
    const char *name;
    void (*record)(kiln_graph_context *context, const void *data); /* Once for each device. May be null. */
    const void *data;                                              /* Copied. */
    size_t data_size;
    const kiln_graph_use *uses;
    uint32_t use_count;
    kiln_gpu_queue queue;
    kiln_graph_policy policy;
    bool whole; /* Each device does all of it, as for a shadow map, and not just its strip. */
    bool keep;  /* It has effects that the graph cannot see, so it is never culled. */
} kiln_graph_pass_desc;

void kiln_graph_add_pass(kiln_graph *graph, const kiln_graph_pass_desc *desc);

/* C only. A use is (resource, STATE) and then any fields of kiln_graph_use. */
#define KILN_GRAPH_PASS(graph, ...) kiln_graph_add_pass((graph), KILN_DESC(kiln_graph_pass_desc, .name = __VA_ARGS__))
#define KILN_GRAPH_DATA(type, ...) .data = &(type){__VA_ARGS__}, .data_size = sizeof(type)
#define KILN_GRAPH_USES(...)                 \
    .uses = (kiln_graph_use[]){__VA_ARGS__}, \
    .use_count = sizeof((kiln_graph_use[]){__VA_ARGS__}) / sizeof(kiln_graph_use)
#define KILN_GRAPH_READ(of, ...) \
    { .resource = (of), .access = KILN_GRAPH_ACCESS_READ, .state = KILN_GPU_STATE_##__VA_ARGS__ }
#define KILN_GRAPH_WRITE(of, ...) \
    { .resource = (of), .access = KILN_GRAPH_ACCESS_WRITE, .state = KILN_GPU_STATE_##__VA_ARGS__ }
#define KILN_GRAPH_MODIFY(of, ...) \
    { .resource = (of), .access = KILN_GRAPH_ACCESS_MODIFY, .state = KILN_GPU_STATE_##__VA_ARGS__ }

/* ---- Scopes: plain structs, found by type. An inner scope's hide an outer one's, and end with it. ---- */

void kiln_graph_begin_scope(kiln_graph *graph);
void kiln_graph_end_scope(kiln_graph *graph);
void kiln_graph_put(kiln_graph *graph, const char *type, const void *value, size_t size);
/* Null if there is none. It lasts until the reset. */
void *kiln_graph_get(kiln_graph *graph, const char *type, size_t size);
#define KILN_GRAPH_PUT(graph, type, ...) kiln_graph_put((graph), #type, &(type){__VA_ARGS__}, sizeof(type))
#define KILN_GRAPH_GET(graph, type) ((type *)kiln_graph_get((graph), #type, sizeof(type)))

/* ---- In a record function. What fails here is reported, and fails the run before anything is submitted. ---- */

kiln_gpu_commands *kiln_graph_commands(kiln_graph_context *context);
/* Only of resources that the pass declared. */
kiln_gpu_texture kiln_graph_texture(kiln_graph_context *context, kiln_graph_resource resource);
kiln_gpu_buffer kiln_graph_buffer(kiln_graph_context *context, kiln_graph_resource resource);
kiln_gpu_structure kiln_graph_structure(kiln_graph_context *context, kiln_graph_resource resource);
/* The part of a picture that this call must fill, with the margin. It may be empty. */
kiln_gpu_rect kiln_graph_strip(kiln_graph_context *context, uint32_t width, uint32_t height);
/* A shader argument for this run: a view for each element of the layout's slots, and its constants. */
kiln_gpu_argument kiln_graph_argument(kiln_graph_context *context, const kiln_gpu_layout *layout,
                                      const kiln_gpu_view *views, const void *constants);
/* kiln_gpu_draw, cut to the strip. */
void kiln_graph_draw(kiln_graph_context *context, const kiln_gpu_draw_desc *draw);

/* ---- Running ---- */

/* The next run starts after this point, such as another graph's kiln_graph_done. */
void kiln_graph_wait(kiln_graph *graph, kiln_gpu_point point);
/* Optional: a run compiles if it must. */
kiln_result kiln_graph_compile(kiln_graph *graph);
/* Records and submits, after the run before, and does not wait for the GPU. Once for each reset. If a device
 * refuses a submission, earlier ones stand, so imports and exports are in unknown states: destroy the graph. */
kiln_result kiln_graph_run(kiln_graph *graph);
/* Where the last run ends on a device, by its index. Its fence is null before the first. */
kiln_gpu_point kiln_graph_done(const kiln_graph *graph, uint32_t device);

typedef struct kiln_graph_stats {
    uint32_t struct_size;
    uint32_t passes, culled, barriers, barrier_batches, submissions, transfers;
    /* Transient bytes on all devices: as placed; with no aliasing; and the most that are in use at once. */
    uint64_t memory, memory_unaliased, memory_peak_live;
} kiln_graph_stats;

/* After a compile. */
kiln_result kiln_graph_get_stats(kiln_graph *graph, kiln_graph_stats *out);

typedef struct kiln_graph_pass_info {
    uint32_t struct_size;
    const char *name; /* Until the reset. */
    bool culled;
    uint64_t nanoseconds; /* On its slowest device. Zero unless the graph is timed, and on the copy queue. */
} kiln_graph_pass_info;

/* After a run, which it waits for. Passes count as they were declared; past the last is NOT_FOUND, unreported. */
kiln_result kiln_graph_get_pass(kiln_graph *graph, uint32_t index, kiln_graph_pass_info *out);
/* After a run, which it waits for: a self-contained HTML page, which lasts until the next call on the graph. */
kiln_result kiln_graph_report(kiln_graph *graph, const char **html, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
