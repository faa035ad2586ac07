/* The mock back end. It checks a submission when it is made, and runs it as late as it can, which is when somebody
 * waits. Copies, clears and resolves move real bytes; draws and dispatches are only checked. */
#ifndef KILN_RENDER_GPU_BACKENDS_MOCK_MOCK_H
#define KILN_RENDER_GPU_BACKENDS_MOCK_MOCK_H

#include "render/gpu/contract/backend.h"
#include "system/thread.h"

/* For each queue, the number of its submissions that are known to have finished. */
typedef struct mock_clock {
    uint64_t serials[KILN_GPU_QUEUE_COUNT];
} mock_clock;

typedef struct mock_device {
    const kiln_gpu_host *host;
    kiln_mutex *lock; /* Over the device and all of its objects. */
    kiln_condition *progress;
    mock_clock host_knows, queue_knows[KILN_GPU_QUEUE_COUNT];
    kiln_gpu_vector pending;
    uint64_t attempts, time_ns;
    uint64_t memory_size, memory_blocks, memory_used;
    kiln_gpu_vector pipeline_cache;
    uint64_t pipeline_cache_hits;
} mock_device;

/* Texels, or bytes along the first axis. */
typedef struct mock_box {
    uint64_t begin[3], end[3];
} mock_box;

/* The history of a buffer or structure, or of one mip of one layer. */
typedef struct mock_track {
    kiln_gpu_vector reads, writes;
    kiln_gpu_states state;
    kiln_gpu_vector children; /* Of a structure: those that it has instances of, which the front end keeps alive. */
    uint32_t last_hit_record; /* Of those instances. */
    bool owns_memory;
    uint64_t saved_in; /* The last attempt that kept a copy, to go back to. */
} mock_track;

/* A heap, a buffer, a texture or a structure. */
typedef struct mock_resource {
    unsigned char *bytes;
    uint64_t size;
    mock_track *tracks;
    uint32_t track_count;
    kiln_gpu_object *heap;
    uint64_t offset;
    kiln_gpu_vector placed; /* Of a heap: the objects in it. */
} mock_resource;

typedef struct mock_list {
    kiln_gpu_vector records; /* As they came back from serialisation. */
    uint32_t pending;
} mock_list;

typedef struct mock_fence {
    uint64_t value;
    uint64_t settled;        /* Values up to this one tell nothing that the host does not know. */
    kiln_gpu_vector signals; /* What each later value tells. */
} mock_fence;

typedef struct mock_timer {
    uint64_t *stamps; /* Zero until written. */
} mock_timer;

/* The check of one submission. */
typedef struct mock_check {
    mock_device *device;
    kiln_gpu_queue queue;
    mock_clock knows; /* With this submission's own serial. */
    uint64_t command;
    kiln_gpu_work work;
    const char *list, *marker, *name; /* For messages. */
    size_t index;
    kiln_gpu_vector journal;
} mock_check;

/* ---- resources.c ---- */

kiln_result mock_footprint(void *device, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                           kiln_gpu_footprint *out);
kiln_result mock_create_resource(void *native, kiln_gpu_object *object, const void *desc);
void mock_destroy_resource(void *native, kiln_gpu_object *object);
kiln_result mock_map(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out);
/* Where one mip of one layer starts, and how its rows lie. */
unsigned char *mock_texels(const kiln_gpu_object *texture, uint32_t mip, uint32_t layer, kiln_gpu_rows *rows);

/* ---- pipeline_cache.c ---- */

kiln_result mock_create_pipeline(void *native, kiln_gpu_object *object, const void *desc);
kiln_result mock_load_pipeline_cache(void *native, const void *bytes, size_t size);
kiln_result mock_save_pipeline_cache(void *native, kiln_gpu_vector *out);

/* ---- hazards.c ---- */

kiln_result mock_use_buffer(mock_check *check, kiln_gpu_object *buffer, uint64_t offset, uint64_t size,
                            kiln_gpu_states state);
/* A null `box` is all of each mip. */
kiln_result mock_use_texture(mock_check *check, kiln_gpu_object *texture, kiln_gpu_subresources range,
                             const mock_box *box, kiln_gpu_states state);
/* Its instances' structures too. `table` is null for a ray query. */
kiln_result mock_trace_structure(mock_check *check, kiln_gpu_object *structure, const kiln_gpu_object *table);
kiln_result mock_build_structure(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_build_record *build);
kiln_result mock_barrier(mock_check *check, kiln_gpu_object *resource, const kiln_gpu_barrier *barrier);
kiln_result mock_host_use(mock_device *device, kiln_gpu_object *buffer, uint64_t offset, uint64_t size);
/* Keeps what the check changed, or takes it all back. */
void mock_end_check(mock_check *check, bool keep);
void mock_free_track(const kiln_gpu_host *host, mock_track *track);

/* ---- uses.c, execute.c, clear.c ---- */

kiln_result mock_check_list(mock_check *check, const kiln_gpu_object *list);
void mock_execute(mock_device *device, const kiln_gpu_object *list);
void mock_encode_texel(kiln_gpu_format format, const float value[4], unsigned char out[16]);

/* ---- queues.c ---- */

kiln_result mock_submit(void *native, const kiln_gpu_submission *submission);
kiln_result mock_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns);
kiln_result mock_signal(void *native, kiln_gpu_fence_value point);
uint64_t mock_peek(void *native, kiln_gpu_object *fence);

#endif
