/* A graph's insides. Compiling is order.c (passes), then schedule.c (steps on devices), then memory.c. */
#ifndef KILN_RENDER_GRAPH_GRAPH_H
#define KILN_RENDER_GRAPH_GRAPH_H

#include "core/arena.h"
#include "render/gpu/contract/formats.h"
#include "render/gpu/contract/host.h"

#include <kiln/graph.h>

#define NONE UINT32_MAX
/* The first failure sticks until the reset. */
#define GRAPH_FAIL(graph, id, ...) \
    ((graph)->failure = KILN_GPU_FAIL(&(graph)->host, KILN_ERROR_ARGUMENT, (id), __VA_ARGS__))

/* A typed array that keeps its memory across resets. */
#define LIST(type)                \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }
/* Both give false, and fail the graph, when memory runs out. */
#define RESERVE(graph, list, total) \
    ((total) <= (list).capacity ||  \
     kiln_graph_grow((graph), &(list).items, (list).count, &(list).capacity, (total), sizeof *(list).items))
#define ADD(graph, list, ...)                                                                                    \
    (RESERVE(graph, list, (list).count + 1) ? ((list).items[(list).count] = (__VA_ARGS__), (list).count++, true) \
                                            : false)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `item`. */
#define EACH(type, item, list) for (type *item = (list).items; item && item < (list).items + (list).count; item++)

enum {
    QUEUES = KILN_GPU_QUEUE_COUNT,
    /* Where contents are valid. It does not depend on the number of devices, so one device finds the errors of many. */
    WHOLE_ON_PRIMARY = 1,
    WHOLE_ON_SECONDARIES = 2,
    STRIPS_OF_ALL = 4,
    STRIPS_OF_SECONDARIES = 8,
    EVERYWHERE = 15,
};

typedef enum resource_kind {
    TRANSIENT,
    IMPORTED,
    EXPORTED,
    PREVIOUS
} resource_kind;

/* Of a texture, or with `size`, of a buffer. It has no padding, so that it can be compared whole. */
typedef struct graph_shape {
    uint64_t size;
    uint32_t format, view_shape, width, height, depth, layers, mips, samples;
} graph_shape;

typedef struct graph_resource {
    const char *label;
    graph_shape shape;
    resource_kind kind;
    kiln_gpu_states usage, before, after;
    kiln_gpu_handle handle; /* Unless it is transient. */
    uint32_t first_part;    /* A part is one mip of one layer, or a whole buffer. */
    uint32_t kept;          /* For EXPORTED and PREVIOUS. */
    uint32_t reach, versions;
    bool is_structure; /* Which is tracked as a buffer is. */
    uint32_t builder;  /* Of a structure: the last pass declared to write it, from 1. */
} graph_resource;

typedef struct graph_use {
    kiln_graph_use declared; /* With complete subresources. */
    uint32_t resource, version;
} graph_use;

typedef struct graph_pass {
    kiln_graph_pass_desc desc;
    uint32_t first_use, first_edge;
    bool live;
} graph_pass;

typedef enum step_kind {
    STEP_PASS,
    STEP_TRANSITION,
    STEP_SEND,
    STEP_RECEIVE, /* Always right after its STEP_SEND. */
    STEP_CAPTURE,
} step_kind;

typedef struct graph_step {
    step_kind kind;
    uint32_t device, pass, use, batch;
    kiln_gpu_queue queue;
    uint32_t first_barrier, barrier_count;
    uint32_t next; /* In its batch. */
    kiln_gpu_buffer capture;
} graph_step;

typedef struct graph_barrier {
    uint32_t resource;
    kiln_gpu_states before, after;
    kiln_gpu_subresources range;
} graph_barrier;

/* One submission. Fence values count from the start of the run. */
typedef struct graph_batch {
    uint32_t device, first_step, last_step, value;
    kiln_gpu_queue queue;
    uint32_t waits[QUEUES];
} graph_batch;

/* A resource on one device. The second half outlasts resets, so that an unchanged graph makes nothing anew. */
typedef struct graph_instance {
    uint32_t first_step, last_step, queues;
    uint64_t offset;

    graph_shape shape;
    kiln_gpu_states usage;
    kiln_gpu_footprint footprint;
    kiln_gpu_placement placement;
    kiln_gpu_handle handle;
} graph_instance;

/* What is exported under one label. */
typedef struct graph_kept {
    char *label;
    graph_shape shape;
    struct {
        kiln_gpu_handle handle;
        kiln_gpu_states usage, state;
        uint32_t reach;
    } copies[2]; /* The one that the next run writes; and, for a history, the one before. */
    bool declared, is_history;
} graph_kept;

typedef struct graph_device {
    kiln_gpu_device *device;
    kiln_gpu_fence fences[QUEUES];
    uint64_t signalled[QUEUES];
    kiln_gpu_heap heap;
    uint64_t heap_size, needed_size;
    kiln_gpu_timer timer;
} graph_device;

typedef struct graph_entry {
    const char *type; /* Null opens a scope. */
    void *value;
    size_t size;
} graph_entry;

typedef struct graph_edge {
    uint32_t pass, resource, next;
} graph_edge;

/* Records some steps of one batch into one list. */
struct kiln_graph_context {
    kiln_graph *graph;
    uint32_t first_step, step_count;
    const graph_step *step;
    kiln_gpu_commands *commands;
    kiln_gpu_list list;
    kiln_gpu_rect strip;
    kiln_gpu_address constants; /* The next free place. */
    kiln_gpu_vector handles;    /* To release once submitted. */
    kiln_gpu_vector barriers;
    kiln_result failure;
};

struct kiln_graph {
    kiln_graph_desc desc;
    kiln_gpu_host host;
    uint32_t device_count, generation;
    graph_device devices[KILN_GRAPH_MAX_DEVICES];
    kiln_result failure;
    enum {
        DECLARING,
        COMPILED,
        RAN
    } phase;
    kiln_arena scratch;

    LIST(graph_resource) resources;
    LIST(graph_pass) passes;
    LIST(graph_use) uses;
    LIST(graph_entry) entries;
    LIST(graph_kept) kept;
    uint32_t part_count, wait_count;
    kiln_gpu_point waits[KILN_GRAPH_MAX_WAITS];

    LIST(graph_edge) edges;
    LIST(uint32_t) order;
    LIST(graph_step) steps;
    LIST(graph_barrier) barriers;
    LIST(graph_batch) batches;
    LIST(graph_instance) instances;
    LIST(kiln_graph_context) contexts;
    uint32_t context_count;
    kiln_graph_stats stats;
    kiln_gpu_vector page;
};

bool kiln_graph_grow(kiln_graph *graph, void *items, uint32_t count, uint32_t *capacity, uint32_t total, size_t size);
/* Zeroed, until the reset. Null fails the graph. */
void *kiln_graph_scratch(kiln_graph *graph, size_t count, size_t size);
#define SCRATCH(graph, type, count) ((type *)kiln_graph_scratch((graph), (count), sizeof(type)))

kiln_result kiln_graph_order(kiln_graph *graph);
kiln_result kiln_graph_schedule(kiln_graph *graph);
kiln_result kiln_graph_place(kiln_graph *graph);
void kiln_graph_release_kept(kiln_graph *graph, graph_kept *kept);
void kiln_graph_record(kiln_graph_context *context);
/* After a run. Leaves `nanoseconds` alone if the step was not timed. */
kiln_result kiln_graph_step_time(const kiln_graph *graph, uint32_t index, uint64_t *nanoseconds);
/* The columns of a picture that a device owns in a pass, with no margin. */
kiln_gpu_rect kiln_graph_share(const kiln_graph *graph, const graph_pass *pass, uint32_t device, uint32_t width,
                               uint32_t height);

/* NONE for a resource of another graph, or from before the reset. */
static inline uint32_t resource_index(const kiln_graph *graph, kiln_graph_resource resource) {
    uint32_t index = (uint32_t)resource.bits - 1;
    return resource.bits >> 32 == graph->generation && index < graph->resources.count ? index : NONE;
}

static inline graph_instance *instance_of(const kiln_graph *graph, uint32_t resource, uint32_t device) {
    return &graph->instances.items[resource * graph->device_count + device];
}

static inline kiln_gpu_handle handle_of(const kiln_graph *graph, uint32_t resource, uint32_t device) {
    const graph_resource *it = &graph->resources.items[resource];
    return it->kind == TRANSIENT ? instance_of(graph, resource, device)->handle : it->handle;
}

static inline uint32_t part_count(kiln_gpu_subresources range) {
    return range.mip_count * range.layer_count;
}

/* The graph-wide number of the nth part of a range. */
static inline uint32_t part_at(const graph_resource *resource, kiln_gpu_subresources range, uint32_t n) {
    uint32_t first = resource->first_part + range.layer * resource->shape.mips + range.mip;
    return n ? first + n / range.mip_count * resource->shape.mips + n % range.mip_count : first;
}

static inline bool writes(const graph_use *use) {
    return use->declared.access == KILN_GRAPH_ACCESS_WRITE || use->declared.access == KILN_GRAPH_ACCESS_MODIFY;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `use`. */
#define EACH_USE(use, graph, pass)                                                                 \
    for (graph_use *use = (pass)->desc.use_count ? &(graph)->uses.items[(pass)->first_use] : NULL; \
         use && use < (graph)->uses.items + (pass)->first_use + (pass)->desc.use_count; use++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t first_device(const kiln_graph *graph, const graph_pass *pass) {
    return pass->desc.policy == KILN_GRAPH_ON_SECONDARIES && graph->device_count > 1;
}

static inline uint32_t end_device(const kiln_graph *graph, const graph_pass *pass) {
    return pass->desc.policy == KILN_GRAPH_ON_PRIMARY ? 1 : graph->device_count;
}

static inline kiln_gpu_region captured_region(const kiln_graph *graph, const graph_step *step) {
    const graph_use *use = &graph->uses.items[step->use];
    const graph_shape *shape = &graph->resources.items[use->resource].shape;
    kiln_gpu_subresources range = use->declared.subresources;
    return (kiln_gpu_region){.texture = {handle_of(graph, use->resource, step->device)},
                             .mip = range.mip,
                             .layer = range.layer,
                             .depth = 1,
                             .width = kiln_gpu_mip_size(shape->width, range.mip),
                             .height = kiln_gpu_mip_size(shape->height, range.mip)};
}

#endif
