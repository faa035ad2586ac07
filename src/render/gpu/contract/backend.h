/* The boundary between the front end and a back end: a shared library that exports kiln_gpu_backend_entry.
 *
 * The front end has checked all that it passes, and destroys an object only after the GPU has finished with it. A back
 * end reports its own failures through the host. `submit` is called by one thread at a time for each device; all else
 * may be called from several at once. */
#ifndef KILN_RENDER_GPU_CONTRACT_BACKEND_H
#define KILN_RENDER_GPU_CONTRACT_BACKEND_H

#include "render/gpu/contract/copies.h"
#include "system/plugin.h"

/* Raise it with any change to the headers of this folder or to the public structs that they use. */
#define KILN_GPU_BACKEND_VERSION 4

typedef struct kiln_gpu_bound_argument {
    kiln_gpu_object *views, *constants; /* Null where the layout has none. */
    uint32_t offset;
} kiln_gpu_bound_argument;

typedef struct kiln_gpu_bound_buffer {
    kiln_gpu_object *buffer;
    uint64_t offset;
} kiln_gpu_bound_buffer;

/* The state of one draw or dispatch. A back end sets what has `changed` and nothing else. After a change of pipeline,
 * every argument from the first with another layout counts as changed. */
typedef struct kiln_gpu_bindings {
    uint32_t changed;                        /* KILN_GPU_PART bits. */
    const kiln_gpu_object *pipeline, *table; /* Only a trace has a table. */
    kiln_gpu_bound_argument arguments[KILN_GPU_MAX_ARGUMENTS];
    kiln_gpu_bound_buffer vertex_buffers[KILN_GPU_MAX_VERTEX_BUFFERS], indices;
    bool short_indices;
    kiln_gpu_viewport viewport;
    kiln_gpu_rect scissor;
    uint32_t stencil_reference;
    const kiln_gpu_indirect *indirect; /* Set if the record has one. */
} kiln_gpu_bindings;

typedef struct kiln_gpu_fence_value {
    kiln_gpu_object *fence;
    uint64_t value;
} kiln_gpu_fence_value;

enum {
    KILN_GPU_MAX_SUBMISSION_WAITS = KILN_GPU_MAX_WAITS + 3,
    KILN_GPU_MAX_SUBMISSION_SIGNALS = 2,
};

/* Lists, or a present. It must end with all its writes visible to the host and to the queue's next submission. A wait
 * is for a submitted signal, or, except in a present, for one that `signal` will give. If it fails, nothing of it was
 * queued. */
typedef struct kiln_gpu_submission {
    kiln_gpu_queue queue;
    kiln_gpu_object *const *lists;
    uint32_t list_count;
    kiln_gpu_object *swapchain, *picture;
    kiln_gpu_rect *window; /* Receives the size. */
    uint32_t wait_count, signal_count;
    kiln_gpu_fence_value waits[KILN_GPU_MAX_SUBMISSION_WAITS], signals[KILN_GPU_MAX_SUBMISSION_SIGNALS];
} kiln_gpu_submission;

/* `desc` is the kind's public descriptor, completed; for a list, the vector of its records, which are not checked
 * yet. `destroy` is called even if `create` failed. Either may be null. */
typedef struct kiln_gpu_kind_functions {
    size_t native_size;
    kiln_result (*create)(void *device, kiln_gpu_object *object, const void *desc);
    void (*destroy)(void *device, kiln_gpu_object *object);
} kiln_gpu_kind_functions;

typedef struct kiln_gpu_backend_table {
    uint32_t version; /* These two come first in every version. */
    uint32_t size;

    /* `host` outlives the instance, which is closed even if opening fails. Adapters belong to it, best first. */
    size_t instance_size;
    kiln_result (*open)(void *instance, const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc,
                        const kiln_gpu_adapter_info **adapters, uint32_t *adapter_count);
    void (*close)(void *instance);

    /* A device, likewise, is closed even if opening fails. `features` are those to enable. */
    size_t device_size;
    kiln_result (*open_device)(void *device, void *instance, uint32_t adapter, kiln_gpu_features features);
    void (*close_device)(void *device);
    /* Optional: told of each resource that the application left loaded on a working device that it destroys. */
    void (*note_leak)(void *device, const kiln_gpu_object *object);
    kiln_gpu_states (*format_usage)(void *device, kiln_gpu_format format);
    /* Fills in the descriptor and memory counts, and the pipeline cache's hits. */
    void (*stats)(void *device, kiln_gpu_stats *stats);
    /* Both optional. Saving adds to the end of `out`; loading gets only what an adapter of this `driver_id` added. */
    kiln_result (*load_pipeline_cache)(void *device, const void *bytes, size_t size);
    kiln_result (*save_pipeline_cache)(void *device, kiln_gpu_vector *out);

    kiln_gpu_kind_functions kinds[KILN_GPU_KIND_LIMIT];
    /* One of the two descriptors is null. */
    kiln_result (*footprint)(void *device, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                             kiln_gpu_footprint *out);
    kiln_result (*map)(void *device, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out);
    /* Optional. */
    kiln_result (*unmap)(void *device, kiln_gpu_object *buffer, uint64_t offset, uint64_t size);
    /* Does not report KILN_ERROR_NOT_FOUND. */
    kiln_result (*read_timer)(void *device, kiln_gpu_object *timer, uint32_t first, uint32_t count, uint64_t *out);

    /* Compiling: after the list's `create`, a call for each record as it passes its checks, and then `finish_list`. The
     * first two are optional, for a back end that keeps or sends the records whole. */
    kiln_result (*encode_work)(kiln_gpu_object *list, const kiln_gpu_work_record *record,
                               const kiln_gpu_bindings *bindings);
    kiln_result (*encode)(kiln_gpu_object *list, const kiln_gpu_record *record);
    kiln_result (*finish_list)(void *device, kiln_gpu_object *list);

    kiln_result (*submit)(void *device, const kiln_gpu_submission *submission);
    /* Does not report KILN_ERROR_TIMEOUT. */
    kiln_result (*wait)(void *device, kiln_gpu_fence_value point, uint64_t timeout_ns);
    /* From the host, on a fence that no submission signals and only submissions wait for. */
    kiln_result (*signal)(void *device, kiln_gpu_fence_value point);
    /* How far a fence is known to have come. Only used to free things, so it may lag. */
    uint64_t (*peek)(void *device, kiln_gpu_object *fence);
} kiln_gpu_backend_table;

KILN_PLUGIN_EXPORT const kiln_gpu_backend_table *kiln_gpu_backend_entry(void);

#endif
