/* Recording GPU commands. Part of kiln/gpu.h.
 *
 * A command says all that it needs and inherits nothing from the one before. Recording copies what it is given and
 * touches no device, so one recording compiles for any device that holds its handles. A kiln_gpu_commands is for one
 * thread at a time; different ones share nothing. A command that cannot be recorded is reported at once and fails the
 * compile, which is also where handles, ranges and queues are checked. */
#ifndef KILN_GPU_COMMANDS_H
#define KILN_GPU_COMMANDS_H

#include <kiln/gpu_resources.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_gpu kiln_gpu;
typedef struct kiln_gpu_commands kiln_gpu_commands;

/* Each can do all that the next can. Every device has all three, though they may share hardware. */
typedef enum kiln_gpu_queue {
    KILN_GPU_QUEUE_GRAPHICS = 0,
    KILN_GPU_QUEUE_COMPUTE = 1,
    KILN_GPU_QUEUE_COPY = 2,
} kiln_gpu_queue;

/* Destroy it before `gpu`. */
kiln_result kiln_gpu_commands_create(kiln_gpu *gpu, kiln_gpu_commands **out);
void kiln_gpu_commands_destroy(kiln_gpu_commands *commands);
/* Forgets the commands and keeps their memory, so that recording as much again allocates nothing. */
void kiln_gpu_commands_reset(kiln_gpu_commands *commands);
/* The queues that every recorded command may run on, as bits `1 << queue`. */
uint32_t kiln_gpu_commands_queues(const kiln_gpu_commands *commands);

/* A form for another process or machine, and not for keeping: another version of Kiln may refuse it. `*bytes` belongs
 * to `commands` and lasts until the next call on it. */
kiln_result kiln_gpu_commands_serialize(kiln_gpu_commands *commands, const void **bytes, size_t *size);
/* Replaces the commands. The bytes need not be trusted: on failure, `commands` does not compile until it is reset. */
kiln_result kiln_gpu_commands_deserialize(kiln_gpu_commands *commands, const void *bytes, size_t size);

typedef struct kiln_gpu_address {
    kiln_gpu_buffer buffer;
    uint64_t offset;
} kiln_gpu_address;

/* What the pipeline's layout does not ask for is ignored. */
typedef struct kiln_gpu_argument {
    kiln_gpu_views views;
    kiln_gpu_buffer constants;
    uint64_t offset; /* A multiple of KILN_GPU_CONSTANT_ALIGNMENT. */
} kiln_gpu_argument;

/* In pixels from the top left. */
typedef struct kiln_gpu_viewport {
    float x, y, width, height, min_depth, max_depth;
} kiln_gpu_viewport;

typedef struct kiln_gpu_rect {
    uint32_t x, y, width, height;
} kiln_gpu_rect;

/* The buffer holds packed 32-bit words: {count, instances, first, first instance} for a draw, {count, instances,
 * first, base vertex, first instance} for an indexed one, {x, y, z} for a dispatch. */
typedef struct kiln_gpu_indirect {
    kiln_gpu_address parameters;
    kiln_gpu_address count; /* Optional, for draws: a word that lowers `draw_count`. Needs the feature. */
    uint32_t draw_count;    /* Zero means one. */
    uint32_t stride;        /* Zero means packed. */
} kiln_gpu_indirect;

typedef struct kiln_gpu_draw_desc {
    uint32_t struct_size;
    uint32_t argument_count;
    kiln_gpu_pipeline pipeline;
    const kiln_gpu_argument *arguments;
    const kiln_gpu_address *vertex_buffers;
    uint32_t vertex_buffer_count;
    bool short_indices;       /* 16 bits, not 32. */
    kiln_gpu_address indices; /* Null for a draw without them. */
    uint32_t count, first;    /* Of indices, or else of vertices. */
    uint32_t instance_count;  /* Zero means one. */
    uint32_t first_instance;
    int32_t base_vertex;
    uint8_t stencil_reference;
    const kiln_gpu_indirect *indirect; /* If set, replaces the counts above. */
    const kiln_gpu_viewport *viewport; /* Null: the whole target, with depth from 0 to 1. */
    const kiln_gpu_rect *scissor;      /* Null: the whole target. */
} kiln_gpu_draw_desc;

typedef struct kiln_gpu_dispatch_desc {
    uint32_t struct_size;
    uint32_t argument_count;
    kiln_gpu_pipeline pipeline;
    const kiln_gpu_argument *arguments;
    uint32_t groups[3]; /* For y and z, zero means one. */
    const kiln_gpu_indirect *indirect;
} kiln_gpu_dispatch_desc;

typedef struct kiln_gpu_trace_desc {
    uint32_t struct_size;
    uint32_t argument_count;
    kiln_gpu_shader_table table; /* Which names the pipeline. */
    const kiln_gpu_argument *arguments;
    uint32_t size[3]; /* Runs of the generation shader. For y and z, zero means one. */
} kiln_gpu_trace_desc;

/* In BUILD_INPUT. A built structure needs neither buffer. */
typedef struct kiln_gpu_geometry_source {
    kiln_gpu_address points; /* Positions, at a multiple of 4; or boxes, at a multiple of 8. */
    kiln_gpu_address indices;
} kiln_gpu_geometry_source;

enum {
    KILN_GPU_INSTANCE_TWO_SIDED = 1 << 0,       /* No ray culls its faces. */
    KILN_GPU_INSTANCE_FRONT_CLOCKWISE = 1 << 1, /* Seen from the ray's origin, in right-handed object space. */
    KILN_GPU_INSTANCE_OPAQUE = 1 << 2,          /* Either of these two overrides its geometries. */
    KILN_GPU_INSTANCE_NON_OPAQUE = 1 << 3,
};

typedef struct kiln_gpu_instance {
    kiln_gpu_structure structure; /* Of the bottom level. */
    float transform[3][4]; /* Three rows, from object to world. If it has no inverse, nothing hits the instance. */
    uint32_t id;           /* 24 bits, for shaders: InstanceID(), gl_InstanceCustomIndexEXT. */
    uint32_t hit_record;   /* 24 bits: its first in a shader table. */
    uint32_t ignore_mask;  /* A ray sees it if the ray's mask has one of the 8 bits that this one lacks. */
    uint32_t flags;
} kiln_gpu_instance;

typedef struct kiln_gpu_structure_build_desc {
    uint32_t struct_size;
    kiln_gpu_structure structure;
    const kiln_gpu_geometry_source *sources; /* One for each of its geometries. */
    const kiln_gpu_instance *instances;
    uint32_t source_count, instance_count;
    bool update; /* Refits the last build: quicker, but slower to trace. Indices must be as they were. */
} kiln_gpu_structure_build_desc;

typedef enum kiln_gpu_load {
    KILN_GPU_LOAD_CLEAR = 0,
    KILN_GPU_LOAD_KEEP,
    KILN_GPU_LOAD_DISCARD,
} kiln_gpu_load;

typedef enum kiln_gpu_store {
    KILN_GPU_STORE_KEEP = 0,
    KILN_GPU_STORE_DISCARD,
    KILN_GPU_STORE_READ_ONLY, /* Depth in DEPTH_READ, loaded with KEEP. */
} kiln_gpu_store;

typedef struct kiln_gpu_target {
    kiln_gpu_texture texture;
    kiln_gpu_texture resolve; /* Optional, for colour, in COLOR_TARGET: its mip 0 of layer 0 takes the mean. */
    uint32_t mip, layer;
    kiln_gpu_load load;
    kiln_gpu_store store;
    float clear[4]; /* For depth: depth, then stencil. */
} kiln_gpu_target;

typedef struct kiln_gpu_pass_desc {
    uint32_t struct_size;
    kiln_gpu_target colors[KILN_GPU_MAX_COLOR_TARGETS]; /* The first null texture ends them. */
    kiln_gpu_target depth;
} kiln_gpu_pass_desc;

/* Orders the uses in `before` ahead of those in `after`, for one buffer, texture or structure. A texture is in one
 * state at a time, or in DEPTH_READ and SHADER_READ together. From UNDEFINED, it discards the contents and waits for
 * all earlier work on the queue: that is also how a placed resource takes over memory from those that it overlaps. */
typedef struct kiln_gpu_barrier {
    kiln_gpu_buffer buffer;
    kiln_gpu_texture texture;
    kiln_gpu_states before, after;
    kiln_gpu_subresources subresources;
    kiln_gpu_structure structure;
} kiln_gpu_barrier;

/* A box in one mip of one layer. A size of zero reaches the edge. */
typedef struct kiln_gpu_region {
    kiln_gpu_texture texture;
    uint32_t mip, layer;
    uint32_t x, y, z, width, height, depth;
} kiln_gpu_region;

/* Graphics queue. Draws go between the two, where only timestamps and markers may join them. */
void kiln_gpu_begin_pass(kiln_gpu_commands *commands, const kiln_gpu_pass_desc *pass);
void kiln_gpu_end_pass(kiln_gpu_commands *commands);
void kiln_gpu_draw(kiln_gpu_commands *commands, const kiln_gpu_draw_desc *draw);

/* Graphics and compute queues. A list writes each timestamp once at most, when the work before it is done. */
void kiln_gpu_dispatch(kiln_gpu_commands *commands, const kiln_gpu_dispatch_desc *dispatch);
void kiln_gpu_timestamp(kiln_gpu_commands *commands, kiln_gpu_timer timer, uint32_t index);

/* Graphics and compute queues. Once a structure is built, updated or unloaded, those that hold instances of it must be
 * built or updated too before rays use them. A submission that breaks this, or uses an unbuilt one, is refused. */
void kiln_gpu_build_structure(kiln_gpu_commands *commands, const kiln_gpu_structure_build_desc *build);
void kiln_gpu_trace(kiln_gpu_commands *commands, const kiln_gpu_trace_desc *trace);

/* Any queue that has the states named: the copy queue has the two for copies, and the compute queue adds CONSTANTS,
 * INDIRECT, the two for shaders and the three for ray tracing. */
void kiln_gpu_barriers(kiln_gpu_commands *commands, const kiln_gpu_barrier *barriers, uint32_t count);

/* Any queue, though depth and multisampled textures need the graphics queue. Sources are used as COPY_SOURCE and
 * destinations as COPY_DEST. An update holds up to 1 GiB, and its texels have no padding. */
void kiln_gpu_update_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, const void *data, size_t size);
void kiln_gpu_update_texture(kiln_gpu_commands *commands, kiln_gpu_region to, const void *data, size_t size);
void kiln_gpu_copy_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, kiln_gpu_address from, uint64_t size);
/* The size is that of `from`. The formats must be equal, and the subresources different. */
void kiln_gpu_copy_texture(kiln_gpu_commands *commands, kiln_gpu_region to, kiln_gpu_region from);
/* A `row_pitch` of zero means a row's size, rounded up to KILN_GPU_ROW_ALIGNMENT. */
void kiln_gpu_copy_buffer_to_texture(kiln_gpu_commands *commands, kiln_gpu_region to, kiln_gpu_address from,
                                     uint32_t row_pitch);
void kiln_gpu_copy_texture_to_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, kiln_gpu_region from,
                                     uint32_t row_pitch);

/* Any queue. Names a span for debuggers, profilers and the mock's messages. They nest, and end in the same list. */
void kiln_gpu_begin_marker(kiln_gpu_commands *commands, const char *name);
void kiln_gpu_end_marker(kiln_gpu_commands *commands);

#ifdef __cplusplus
}
#endif

#endif
