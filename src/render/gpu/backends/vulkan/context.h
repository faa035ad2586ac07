/* The Vulkan back end's state. Its table is in entry.c. */
#ifndef KILN_RENDER_GPU_BACKENDS_VULKAN_CONTEXT_H
#define KILN_RENDER_GPU_BACKENDS_VULKAN_CONTEXT_H

#include "render/gpu/backends/vulkan/functions.h"
#include "render/gpu/contract/backend.h"
#include "system/thread.h"

enum {
    VULKAN_MAX_ADAPTERS = 16,
    VULKAN_WINDOW_SYSTEMS = KILN_GPU_WINDOW_METAL + 1,
};

typedef struct vulkan_adapter {
    VkPhysicalDevice handle;
    VkPhysicalDeviceLimits limits;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t max_allocation;
    uint32_t families[KILN_GPU_QUEUE_COUNT], queue_indices[KILN_GPU_QUEUE_COUNT];
    uint32_t timestamp_bits;
    bool has_swapchain;
    bool ignores_indirect_index_offset, holds_waits_too_long;
    uint32_t scratch_alignment, max_structures;
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR rays;
    int rank;
} vulkan_adapter;

typedef struct vulkan_instance {
    const kiln_gpu_host *host;
    kiln_plugin loader;
    vulkan_instance_functions vk;
    VkInstance handle;
    VkDebugUtilsMessengerEXT messenger;
    bool has_debug_utils, has_surface, has_window_system[VULKAN_WINDOW_SYSTEMS];
    uint32_t adapter_count;
    vulkan_adapter adapters[VULKAN_MAX_ADAPTERS];
    kiln_gpu_adapter_info infos[VULKAN_MAX_ADAPTERS];
} vulkan_instance;

/* A pool for one thread, with all the buffers that a list needs. */
typedef struct vulkan_recorder {
    VkCommandPool pool;
    VkCommandBuffer main, prologue;
} vulkan_recorder;

typedef struct vulkan_queue {
    VkQueue handle;
    uint32_t family;
    vulkan_recorder flush; /* Ends each submission. */
    kiln_gpu_vector idle_recorders;
} vulkan_queue;

typedef struct vulkan_device {
    const kiln_gpu_host *host;
    const vulkan_instance *instance;
    const vulkan_adapter *adapter;
    VkDevice handle;
    vulkan_device_functions vk;
    kiln_gpu_features features;
    bool has_anisotropy;
    uint32_t family_count, families[KILN_GPU_QUEUE_COUNT]; /* The distinct ones. */
    vulkan_queue queues[KILN_GPU_QUEUE_COUNT];

    kiln_mutex *queue_lock; /* Over every VkQueue, and the next four. */
    kiln_condition *queued;
    kiln_gpu_vector batch;
    kiln_gpu_vector held; /* Submissions that await the host, or one that does; oldest first. */
    bool dropped_held;
    kiln_mutex *memory_lock;
    struct vulkan_block *blocks;
    kiln_mutex *lock; /* Over descriptor sets, target views, idle recorders and `pipeline_cache`. */
    _Atomic uint64_t descriptor_sets, pipeline_cache_hits;
    VkPipelineCache pipeline_cache;
    kiln_mutex *cache_lock;          /* Over the next. Taken before `lock`. */
    kiln_gpu_vector pipeline_caches; /* All that there have been. */
    VkPipelineLayout clamp_layout;   /* These two bound indices. They are made on first use, under `lock`. */
    VkPipeline clamp_pipeline;
} vulkan_device;

typedef struct vulkan_memory {
    struct vulkan_block *block; /* Null for a placed resource. */
    VkDeviceMemory handle;
    uint32_t type;
    uint64_t offset, size;
    unsigned char *mapped;
} vulkan_memory;

typedef struct vulkan_buffer {
    VkBuffer handle;
    vulkan_memory memory;
    struct vulkan_set *sets; /* Those that have it as b0. */
} vulkan_buffer;

typedef struct vulkan_texture {
    VkImage handle;
    vulkan_memory memory;
    VkImageView *target_views; /* For each layer, each mip; made on first use. */
} vulkan_texture;

typedef struct vulkan_layout {
    VkDescriptorSetLayout handle;
    kiln_gpu_vector pools;
    uint32_t left_in_pool;
    struct vulkan_set *sets, *spare_sets;
} vulkan_layout;

typedef struct vulkan_views {
    VkImageView *images; /* By item. */
    struct vulkan_set *sets;
} vulkan_views;

typedef struct vulkan_pipeline {
    VkPipeline handle;
    VkPipelineLayout layout;
    unsigned char *group_handles; /* Of one that traces rays. */
} vulkan_pipeline;

typedef struct vulkan_structure {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    vulkan_buffer buffer;
    uint64_t scratch_sizes[2]; /* To build and to update. */
} vulkan_structure;

/* The push constants of an untrusted pipeline that traces rays. */
typedef struct vulkan_table_bounds {
    uint32_t last_miss, last_callable;
} vulkan_table_bounds;

#define VULKAN_CALLING_STAGES                                                                              \
    (VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR | \
     VK_SHADER_STAGE_CALLABLE_BIT_KHR)

typedef struct vulkan_shader_table {
    vulkan_table_bounds bounds;
    vulkan_buffer buffer;
    VkStridedDeviceAddressRegionKHR sections[KILN_GPU_SECTION_COUNT];
} vulkan_shader_table;

typedef struct vulkan_fence {
    VkSemaphore handle;
    _Atomic uint64_t submitted; /* The last value whose signal has reached Vulkan. */
    uint64_t host_value;        /* What the host has signalled, which Vulkan never hears of. */
} vulkan_fence;

/* Lets a list find a descriptor set again without the device's lock. */
typedef struct vulkan_known_set {
    const kiln_gpu_object *owner, *constants;
    VkDescriptorSet handle;
} vulkan_known_set;

typedef struct vulkan_list {
    vulkan_device *device;
    vulkan_recorder recorder;
    bool has_prologue, finished;
    kiln_gpu_vector staging;       /* Buffers with the data of updates. */
    kiln_gpu_vector build_buffers; /* The scratch memory and the instances of builds. */
    uint64_t staging_used, staging_size;
    /* While it is compiled: the set last bound to each argument, and a table that only a long list needs. */
    vulkan_known_set last_sets[KILN_GPU_MAX_ARGUMENTS], *known_sets;
    uint32_t set_searches;
} vulkan_list;

enum {
    VULKAN_MAX_SWAPCHAIN_IMAGES = 16,
    VULKAN_FRAMES = 3,
};

typedef struct vulkan_frame {
    vulkan_recorder recorder;
    VkSemaphore acquired;
    kiln_gpu_fence_value done;
} vulkan_frame;

typedef struct vulkan_swapchain {
    VkSurfaceKHR surface;
    VkSwapchainKHR handle;
    VkExtent2D extent;
    bool no_vsync, encodes_srgb, stale;
    uint32_t next_frame;
    VkImage images[VULKAN_MAX_SWAPCHAIN_IMAGES];
    VkSemaphore drawn[VULKAN_MAX_SWAPCHAIN_IMAGES];
    vulkan_frame frames[VULKAN_FRAMES];
} vulkan_swapchain;

static inline VkBuffer vulkan_buffer_of(const kiln_gpu_object *buffer) {
    return ((const vulkan_buffer *)buffer->native)->handle;
}

static inline VkImage vulkan_image_of(const kiln_gpu_object *texture) {
    return ((const vulkan_texture *)texture->native)->handle;
}

/* ---- instance.c, adapters.c, device.c ---- */

/* Reports a failure as "Vulkan could not <action>". */
kiln_result vulkan_check(const kiln_gpu_host *host, VkResult result, const char *action);
#define VULKAN_TRY(owner, call, action) KILN_TRY(vulkan_check((owner)->host, (call), (action)))
/* Tries vkCreate<Type>. `target` is left alone on failure, when what Vulkan writes is undefined. */
#define VULKAN_CREATE(device, Type, info, target)                                                                     \
    do {                                                                                                              \
        Vk##Type created;                                                                                             \
        VULKAN_TRY(device, (device)->vk.Create##Type((device)->handle, (info), NULL, &created), "create a Vk" #Type); \
        (target) = created;                                                                                           \
    } while (0)
bool vulkan_has_extension(const VkExtensionProperties *extensions, uint32_t count, const char *name);

/* Linked to each other, so they must not be copied. */
typedef struct vulkan_features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceAccelerationStructureFeaturesKHR structures;
    VkPhysicalDeviceRayQueryFeaturesKHR ray_query;
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR ray_pipelines;
} vulkan_features;

/* All but the last are for KILN_GPU_FEATURE_RAY_TRACING, and that one is for KILN_GPU_FEATURE_RAY_PIPELINES. */
extern const char *const vulkan_ray_tracing_extensions[4];

kiln_result vulkan_open(void *native, const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc,
                        const kiln_gpu_adapter_info **adapters, uint32_t *adapter_count);
void vulkan_close(void *native);
kiln_result vulkan_find_adapters(vulkan_instance *instance);
void vulkan_query_features(const vulkan_instance *instance, VkPhysicalDevice adapter, kiln_gpu_features rays,
                           vulkan_features *out);
kiln_result vulkan_open_device(void *native, void *instance, uint32_t adapter, kiln_gpu_features features);
void vulkan_close_device(void *native);
/* For debuggers and the validation layer. */
void vulkan_set_name(const vulkan_device *device, VkObjectType type, uint64_t handle, const char *name);

/* ---- translate.c ---- */

typedef struct vulkan_scope {
    VkPipelineStageFlags2 stages;
    VkAccessFlags2 access;
} vulkan_scope;

VkFormat vulkan_format(kiln_gpu_format format);
VkImageAspectFlags vulkan_aspects(kiln_gpu_format format);
VkImageSubresourceRange vulkan_range(const kiln_gpu_texture_desc *texture, kiln_gpu_subresources range);
VkImageLayout vulkan_image_layout(kiln_gpu_states states);
vulkan_scope vulkan_scope_of(const vulkan_device *device, kiln_gpu_states states, kiln_gpu_queue queue);
VkCompareOp vulkan_compare(kiln_gpu_compare compare);
kiln_gpu_states vulkan_format_usage(void *native, kiln_gpu_format format);

/* ---- memory.c ---- */

typedef struct vulkan_memory_request {
    VkMemoryRequirements needs;
    kiln_gpu_memory memory;
    bool for_image, alone;
    const VkMemoryDedicatedAllocateInfo *dedicated; /* Implies `alone`. */
    const char *label;
} vulkan_memory_request;

kiln_result vulkan_allocate(vulkan_device *device, const vulkan_memory_request *request, vulkan_memory *out);
void vulkan_release(vulkan_device *device, const vulkan_memory *memory);
void vulkan_release_blocks(vulkan_device *device);
void vulkan_stats(void *native, kiln_gpu_stats *stats);

/* ---- resources.c ---- */

kiln_result vulkan_footprint(void *native, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                             kiln_gpu_footprint *out);
kiln_result vulkan_map(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out);
/* `heap` is null unless it is placed. Free it even after a failure. */
kiln_result vulkan_make_buffer(vulkan_device *device, const kiln_gpu_buffer_desc *desc, const kiln_gpu_object *heap,
                               vulkan_buffer *buffer);
/* With an address, and for uses that no state stands for. Free it even after a failure. */
kiln_result vulkan_make_ray_buffer(vulkan_device *device, const kiln_gpu_buffer_desc *desc, VkBufferUsageFlags usage,
                                   vulkan_buffer *buffer);
VkDeviceAddress vulkan_address_of(const vulkan_device *device, VkBuffer buffer);
void vulkan_free_buffer(vulkan_device *device, vulkan_buffer *buffer);
kiln_result vulkan_make_view(vulkan_device *device, const kiln_gpu_object *texture, kiln_gpu_shape shape,
                             VkImageSubresourceRange range, VkImageView *out);
kiln_result vulkan_target_view(vulkan_device *device, const kiln_gpu_object *texture, uint32_t mip, uint32_t layer,
                               VkImageView *out);

/* ---- descriptors.c ---- */

VkDescriptorType vulkan_descriptor_type(kiln_gpu_slot_type type);
/* The set for some views and a buffer of constants, of which one may be null. It lasts as long as both do. */
kiln_result vulkan_find_set(vulkan_device *device, const kiln_gpu_object *layout, const kiln_gpu_object *views,
                            const kiln_gpu_object *constants, VkDescriptorSet *out);
void vulkan_forget_sets(vulkan_device *device, struct vulkan_set **sets);

/* ---- structures.c, ray_pipelines.c ---- */

kiln_result vulkan_encode_build(kiln_gpu_object *object, const kiln_gpu_build_record *build);
/* `info` has the stages, which are those of each group in the order of kiln_stage, and the layout. */
kiln_result vulkan_create_ray_pipeline(const vulkan_device *device, kiln_gpu_object *object,
                                       const kiln_gpu_pipeline_desc *desc, VkPipelineCache cache,
                                       VkRayTracingPipelineCreateInfoKHR info);

/* ---- clamp_indices.c, clamp_records.c, zero_workgroups.c: for untrusted work ---- */

enum {
    VULKAN_CLAMP_GROUP_BYTES = 256
};

/* Records that each index at `address` is lowered to the geometry's last vertex. The memory must reach to a multiple
 * of VULKAN_CLAMP_GROUP_BYTES. It binds a compute pipeline, and records no barrier. */
kiln_result vulkan_clamp_indices(vulkan_list *list, const kiln_gpu_geometry *geometry, VkDeviceAddress address);
/* Appends to `out` a valid module, changed to keep its miss and callable indices within vulkan_table_bounds. */
kiln_result vulkan_clamp_records(const kiln_gpu_host *host, const uint32_t *words, size_t count, kiln_gpu_vector *out);
/* The same, changed to start each workgroup with zeros in its shared memory. */
kiln_result vulkan_zero_workgroups(const kiln_gpu_host *host, const uint32_t *words, size_t count,
                                   kiln_gpu_vector *out);

/* ---- pipeline_cache.c ---- */

VkPipelineCache vulkan_pipeline_cache(vulkan_device *device);
kiln_result vulkan_load_pipeline_cache(void *native, const void *bytes, size_t size);
kiln_result vulkan_save_pipeline_cache(void *native, kiln_gpu_vector *out);
void vulkan_close_pipeline_caches(vulkan_device *device);

/* ---- lists.c, encode_work.c, encode.c, encode_copy.c ---- */

/* With `main` begun. Give it back even after a failure. */
kiln_result vulkan_take_recorder(vulkan_device *device, kiln_gpu_queue queue, vulkan_recorder *out);
void vulkan_give_back_recorder(vulkan_device *device, kiln_gpu_queue queue, vulkan_recorder *recorder);
kiln_result vulkan_begin_commands(const vulkan_device *device, VkCommandBuffer commands);
kiln_result vulkan_finish_list(void *native, kiln_gpu_object *object);
kiln_result vulkan_encode_work(kiln_gpu_object *object, const kiln_gpu_work_record *record,
                               const kiln_gpu_bindings *bindings);
kiln_result vulkan_encode(kiln_gpu_object *object, const kiln_gpu_record *record);
kiln_result vulkan_encode_copy(kiln_gpu_object *object, const kiln_gpu_copy_record *record);

/* ---- queues.c, swapchain.c ---- */

/* What presenting adds to a submission. */
typedef struct vulkan_present_work {
    VkCommandBuffer commands;
    VkSemaphore acquired, drawn;
} vulkan_present_work;

kiln_result vulkan_open_queue(vulkan_device *device, kiln_gpu_queue kind);
/* These four are called under the queue lock. `present` may be null. */
kiln_result vulkan_enqueue(vulkan_device *device, const kiln_gpu_submission *submission,
                           const vulkan_present_work *present);
kiln_result vulkan_present(vulkan_device *device, const kiln_gpu_submission *submission);
kiln_result vulkan_submit(vulkan_device *device, const kiln_gpu_submission *submission);
kiln_result vulkan_refuse_after_drop(const vulkan_device *device);
kiln_result vulkan_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns);
kiln_result vulkan_signal(void *native, kiln_gpu_fence_value point);
uint64_t vulkan_peek(void *native, kiln_gpu_object *fence);
kiln_result vulkan_read_timer(void *native, kiln_gpu_object *timer, uint32_t first, uint32_t count, uint64_t *out);

/* Each kind's pair of kiln_gpu_kind_functions. */
#define VULKAN_KIND(name)                                                                      \
    kiln_result vulkan_create_##name(void *native, kiln_gpu_object *object, const void *desc); \
    void vulkan_destroy_##name(void *native, kiln_gpu_object *object)
VULKAN_KIND(heap);
VULKAN_KIND(buffer);
VULKAN_KIND(texture);
VULKAN_KIND(sampler);
VULKAN_KIND(layout);
VULKAN_KIND(views);
VULKAN_KIND(pipeline);
VULKAN_KIND(list);
VULKAN_KIND(fence);
VULKAN_KIND(timer);
VULKAN_KIND(swapchain);
VULKAN_KIND(structure);
VULKAN_KIND(shader_table);

#endif
