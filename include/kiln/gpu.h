/* The GPU layer: back ends, devices, resources and queues. Link kiln::gpu. docs/gpu.md is the manual.
 *
 * Threads. Every function may be called from any thread, except that nothing may use a kiln_gpu, a back end or a
 * device while it is destroyed. The reporter is called from several threads and must not call back into the layer.
 * Failure. A call that fails reports an error whose id starts with "gpu.", and leaves handles as they were. A null
 * kiln_gpu, back end or device gives KILN_ERROR_ARGUMENT, with nowhere to report it. After KILN_ERROR_DEVICE_LOST,
 * destroy the device and load the same handles on another. */
#ifndef KILN_GPU_H
#define KILN_GPU_H

#include <kiln/gpu_commands.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_gpu_backend kiln_gpu_backend;
typedef struct kiln_gpu_device kiln_gpu_device;

typedef struct kiln_gpu_desc {
    uint32_t struct_size;
    kiln_reporter reporter;
    kiln_allocator allocator;
    const char *plugin_folder; /* Null: KILN_PLUGIN_PATH, the running program's folder, then ../lib/kiln from there. */
    uint32_t argument_count;   /* Shader arguments that a pipeline may have; zero means four. */
} kiln_gpu_desc;

/* A kiln_gpu owns the handles, and whatever back ends and devices are left when it is destroyed. It then warns of
 * each handle that was never released, by label. */
kiln_result kiln_gpu_create(const kiln_gpu_desc *desc, kiln_gpu **out);
void kiln_gpu_destroy(kiln_gpu *gpu);

/* ---- Back ends and devices ---- */

typedef struct kiln_gpu_backend_desc {
    uint32_t struct_size;
    const char *name;    /* "vulkan" (the default), "mock", "proxy", or the path of a plug-in. */
    const char *options; /* For Vulkan, a library in place of the system's loader; for the proxy, HOST:PORT. */
    bool validate;       /* Reports the findings of the API's debug layers, and fails if they are missing. */
} kiln_gpu_backend_desc;

/* NOT_FOUND without the plug-in, VERSION if it is of another version, UNSUPPORTED without a driver. */
kiln_result kiln_gpu_backend_load(kiln_gpu *gpu, const kiln_gpu_backend_desc *desc, kiln_gpu_backend **out);
/* Destroys its devices too. Handles stay valid. */
void kiln_gpu_backend_unload(kiln_gpu_backend *backend);

typedef uint32_t kiln_gpu_features;
enum {
    KILN_GPU_FEATURE_SHADERS = 1 << 0,     /* Draws and dispatches have results. The mock's do not. */
    KILN_GPU_FEATURE_SUBGROUPS = 1 << 1,   /* Vote, ballot, shuffle and arithmetic, in compute and pixel shaders. */
    KILN_GPU_FEATURE_BINDLESS = 1 << 2,    /* Arrays of views may have gaps and be indexed freely. */
    KILN_GPU_FEATURE_RAY_TRACING = 1 << 3, /* Structures and ray queries. Only enabled if asked for. */
    KILN_GPU_FEATURE_INDIRECT_COUNT = 1 << 4,
    KILN_GPU_FEATURE_RAY_PIPELINES = 1 << 5, /* Shader tables and traces. Likewise, and it brings RAY_TRACING. */
};

typedef struct kiln_gpu_adapter_info {
    uint32_t struct_size;
    char name[128];
    char driver[128];
    char code_format[16]; /* As a project's targets name it: "spirv". */
    kiln_gpu_features features;
    bool software;
    bool own_queue[3]; /* By kiln_gpu_queue: whether it runs beside the others. */
    uint64_t memory_size;
    uint32_t subgroup_size;
    uint32_t max_arguments, max_constant_size, max_views;
    uint32_t max_texture_size, max_layers, max_groups[3];
    uint64_t max_buffer_size, max_buffer_view_size;
    uint32_t max_group_size[3], max_group_threads; /* Along each axis of a group, and in all. */
    uint8_t driver_id[32];                         /* Equal where two adapters can share a pipeline cache. */
    uint32_t max_ray_depth, max_trace_size[3];
} kiln_gpu_adapter_info;

/* The back end lists the adapters that it can use, best first. There is at least one. */
uint32_t kiln_gpu_adapter_count(const kiln_gpu_backend *backend);
kiln_result kiln_gpu_adapter_describe(const kiln_gpu_backend *backend, uint32_t index, kiln_gpu_adapter_info *out);

typedef struct kiln_gpu_device_desc {
    uint32_t struct_size;
    const char *label;
    uint32_t adapter;                    /* Counts only the adapters that have `features`. */
    kiln_gpu_features features;          /* Required. */
    kiln_gpu_features optional_features; /* Enabled if the adapter has them. */
} kiln_gpu_device_desc;

/* Devices on one adapter are as separate as those on several, which is how one GPU stands in for many. */
kiln_result kiln_gpu_device_create(kiln_gpu_backend *backend, const kiln_gpu_device_desc *desc, kiln_gpu_device **out);
/* Waits for its work and unloads what it holds. Handles stay valid. */
void kiln_gpu_device_destroy(kiln_gpu_device *device);
/* Its adapter, with only the features that are enabled. */
kiln_result kiln_gpu_device_describe(const kiln_gpu_device *device, kiln_gpu_adapter_info *out);
/* What a texture of this format may be used for, and VERTICES if an attribute may have it. */
kiln_gpu_states kiln_gpu_format_usage(kiln_gpu_device *device, kiln_gpu_format format);
/* Makes the device behave as lost, to test recovery. */
void kiln_gpu_device_lose(kiln_gpu_device *device);

typedef struct kiln_gpu_stats {
    uint32_t struct_size;
    uint64_t objects;     /* Loaded, or unloaded and still in use. */
    uint64_t submissions; /* From here to `binds`, since the device was created. */
    uint64_t draws;       /* Draws and dispatches compiled. */
    uint64_t binds;       /* State changes that they needed, once the redundant were dropped. */
    uint64_t descriptor_sets;
    uint64_t memory_blocks; /* Allocations from the driver. */
    uint64_t memory_reserved, memory_used;
    uint64_t pipelines, pipeline_cache_hits; /* Created so far; of those, the ones the driver says it had cached. */
    uint64_t round_trips, bytes_sent, bytes_received; /* Of a proxy's connection: waits for the server, and traffic. */
} kiln_gpu_stats;

kiln_result kiln_gpu_device_get_stats(kiln_gpu_device *device, kiln_gpu_stats *out);

/* Each device caches what its driver compiles. Loading adds what an earlier save gave, at any time, without holding up
 * pipelines that other threads are creating. Damaged bytes (CORRUPT) and those of another driver, GPU or format
 * (VERSION) are discarded with the warning "gpu.pipeline-cache", and the device works on as it was. The check is
 * against accidents: a driver trusts this data, so do not take it from strangers. */
kiln_result kiln_gpu_pipeline_cache_load(kiln_gpu_device *device, const void *bytes, size_t size);
/* Calls `write` once, with bytes that last for that call, and returns what it returns. */
kiln_result kiln_gpu_pipeline_cache_save(kiln_gpu_device *device,
                                         kiln_result (*write)(void *user, const void *bytes, size_t size), void *user);

/* ---- Resources ----
 *
 * Each kiln_gpu_load_* creates a resource on the device, under `*handle`. If that is null, it becomes a new handle,
 * which the caller must release. Otherwise the device must hold nothing under it yet. Descriptors are copied. */
kiln_result kiln_gpu_load_heap(kiln_gpu_device *device, const kiln_gpu_heap_desc *desc, kiln_gpu_heap *handle);
kiln_result kiln_gpu_load_buffer(kiln_gpu_device *device, const kiln_gpu_buffer_desc *desc, kiln_gpu_buffer *handle);
kiln_result kiln_gpu_load_texture(kiln_gpu_device *device, const kiln_gpu_texture_desc *desc, kiln_gpu_texture *handle);
kiln_result kiln_gpu_load_sampler(kiln_gpu_device *device, const kiln_gpu_sampler_desc *desc, kiln_gpu_sampler *handle);
kiln_result kiln_gpu_load_views(kiln_gpu_device *device, const kiln_gpu_views_desc *desc, kiln_gpu_views *handle);
/* Holds no lock while the driver compiles, so it suits a background thread. */
kiln_result kiln_gpu_load_pipeline(kiln_gpu_device *device, const kiln_gpu_pipeline_desc *desc,
                                   kiln_gpu_pipeline *handle);
kiln_result kiln_gpu_load_fence(kiln_gpu_device *device, const kiln_gpu_fence_desc *desc, kiln_gpu_fence *handle);
kiln_result kiln_gpu_load_timer(kiln_gpu_device *device, const kiln_gpu_timer_desc *desc, kiln_gpu_timer *handle);
kiln_result kiln_gpu_load_swapchain(kiln_gpu_device *device, const kiln_gpu_swapchain_desc *desc,
                                    kiln_gpu_swapchain *handle);
kiln_result kiln_gpu_load_structure(kiln_gpu_device *device, const kiln_gpu_structure_desc *desc,
                                    kiln_gpu_structure *handle);
kiln_result kiln_gpu_load_shader_table(kiln_gpu_device *device, const kiln_gpu_shader_table_desc *desc,
                                       kiln_gpu_shader_table *handle);

/* A new handle that no device holds anything under yet. */
kiln_result kiln_gpu_reserve(kiln_gpu *gpu, kiln_gpu_kind kind, const char *label, kiln_gpu_handle *out);
/* Unloads the handle everywhere and makes it stale. Null is ignored. */
kiln_result kiln_gpu_release(kiln_gpu *gpu, kiln_gpu_handle handle);
/* Does not block: the resource is destroyed once the GPU has finished with it and no views or lists name it. Those
 * views and lists are errors from now on, even if the handle is loaded again. */
kiln_result kiln_gpu_unload(kiln_gpu_device *device, kiln_gpu_handle handle);
void kiln_gpu_unload_all(kiln_gpu_device *device);
bool kiln_gpu_is_loaded(kiln_gpu_device *device, kiln_gpu_handle handle);

/* With defaults filled in, and no data. The label lasts while the resource is loaded. */
kiln_result kiln_gpu_buffer_describe(kiln_gpu_device *device, kiln_gpu_buffer buffer, kiln_gpu_buffer_desc *out);
kiln_result kiln_gpu_texture_describe(kiln_gpu_device *device, kiln_gpu_texture texture, kiln_gpu_texture_desc *out);
kiln_result kiln_gpu_structure_describe(kiln_gpu_device *device, kiln_gpu_structure structure,
                                        kiln_gpu_structure_desc *out);

/* What a resource would take in a heap. */
typedef struct kiln_gpu_footprint {
    uint64_t size, alignment;
} kiln_gpu_footprint;

kiln_result kiln_gpu_buffer_footprint(kiln_gpu_device *device, const kiln_gpu_buffer_desc *desc,
                                      kiln_gpu_footprint *out);
kiln_result kiln_gpu_texture_footprint(kiln_gpu_device *device, const kiln_gpu_texture_desc *desc,
                                       kiln_gpu_footprint *out);

/* Opens part of an UPLOAD or READBACK buffer, which the GPU must not be using. A size of zero means the rest. Unmap the
 * same part before submitting work that uses it. Both are cheap. */
kiln_result kiln_gpu_map(kiln_gpu_device *device, kiln_gpu_address at, uint64_t size, void **out);
kiln_result kiln_gpu_unmap(kiln_gpu_device *device, kiln_gpu_address at, uint64_t size);

/* ---- Running commands ---- */

typedef struct kiln_gpu_list_desc {
    uint32_t struct_size;
    const char *label;
    const kiln_gpu_commands *commands; /* Not needed after the call. */
    kiln_gpu_queue queue;
} kiln_gpu_list_desc;

/* Checks the commands and turns them into API calls, less the redundant ones. It treats `*handle` as the loads do.
 * The list may be submitted any number of times, even while it runs. */
kiln_result kiln_gpu_compile(kiln_gpu_device *device, const kiln_gpu_list_desc *desc, kiln_gpu_list *handle);

typedef struct kiln_gpu_point {
    kiln_gpu_fence fence;
    uint64_t value;
    kiln_gpu_device *device; /* For a wait: the device that signals it, if that is another one. */
} kiln_gpu_point;

enum {
    KILN_GPU_MAX_WAITS = 16
};

typedef struct kiln_gpu_submit_desc {
    uint32_t struct_size;
    kiln_gpu_queue queue;
    const kiln_gpu_list *lists;
    uint32_t list_count;
    uint32_t wait_count;
    const kiln_gpu_point *waits; /* Their signals must be submitted already, so nothing can deadlock. */
    kiln_gpu_point signal;       /* Optional. Above every value that the fence was given before. */
} kiln_gpu_submit_desc;

/* Does not block. A submission starts after the one before it on its queue and sees all that it wrote. Work within a
 * submission is ordered only by barriers, and work on different queues only by fences. */
kiln_result kiln_gpu_submit(kiln_gpu_device *device, const kiln_gpu_submit_desc *desc);
/* Compiles, submits and waits: for set-up, tools and tests. */
kiln_result kiln_gpu_run(kiln_gpu_device *device, kiln_gpu_queue queue, const kiln_gpu_commands *commands);

#define KILN_GPU_FOREVER UINT64_MAX

/* The value's signal must be submitted already. KILN_ERROR_TIMEOUT is not reported, so a timeout of zero polls. */
kiln_result kiln_gpu_wait(kiln_gpu_device *device, kiln_gpu_fence fence, uint64_t value, uint64_t timeout_ns);
kiln_result kiln_gpu_wait_idle(kiln_gpu_device *device);

/* These follow the graphics queue's work and block. The texels have no padding, and `state` is the one that the
 * texture is in and returns to. To read without blocking, copy to a READBACK buffer and map it after a fence. */
kiln_result kiln_gpu_read_buffer(kiln_gpu_device *device, kiln_gpu_address from, void *out, size_t size);
kiln_result kiln_gpu_read_texture(kiln_gpu_device *device, kiln_gpu_region from, kiln_gpu_states state, void *out,
                                  size_t size);
/* Nanoseconds from an arbitrary start. Wait for the list first; NOT_FOUND if one of them was never written. */
kiln_result kiln_gpu_read_timer(kiln_gpu_device *device, kiln_gpu_timer timer, uint32_t first, uint32_t count,
                                uint64_t *out);

/* Set `from_buffer` or `from_texture`. A null destination means the same handle and place on the other device. */
typedef struct kiln_gpu_transfer_desc {
    uint32_t struct_size;
    kiln_gpu_device *from, *to;
    kiln_gpu_queue queue; /* On both devices. */
    kiln_gpu_address from_buffer, to_buffer;
    uint64_t size;                            /* Zero means the rest of `from_buffer`. */
    kiln_gpu_region from_texture, to_texture; /* In COPY_SOURCE and COPY_DEST. */
    kiln_gpu_point wait;                      /* Optional, on `from`. */
    kiln_gpu_point signal;                    /* Optional, on `to`. */
} kiln_gpu_transfer_desc;

/* Copies between devices of any back ends, through host memory, as one submission on each. Does not block. If a device
 * is lost while another waits for it, here or through a fence, the other's next wait fails with "gpu.peer-lost". */
kiln_result kiln_gpu_transfer(const kiln_gpu_transfer_desc *desc);

/* Shows a 2D colour texture in COPY_SOURCE, after the graphics queue's work, scaled to the window. The swap chain
 * follows the window's size, and `window` (optional) receives it, so that the next picture can match. While the
 * window has no area, as when minimised, nothing is shown and the size is zero. */
kiln_result kiln_gpu_present(kiln_gpu_device *device, kiln_gpu_swapchain swapchain, kiln_gpu_texture texture,
                             kiln_gpu_rect *window);

#ifdef __cplusplus
}
#endif

#endif
