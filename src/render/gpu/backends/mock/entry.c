/* The mock's table, its adapter and device, and the objects that have no memory. */
#include "render/gpu/backends/mock/mock.h"

static const kiln_gpu_adapter_info adapter = {
    .name = "Mock",
    .driver = "Kiln " KILN_VERSION,
    .code_format = "spirv",
    .features = KILN_GPU_FEATURE_SUBGROUPS | KILN_GPU_FEATURE_BINDLESS | KILN_GPU_FEATURE_INDIRECT_COUNT |
                KILN_GPU_FEATURE_RAY_TRACING | KILN_GPU_FEATURE_RAY_PIPELINES,
    .software = true,
    .own_queue = {true, true, true},
    .memory_size = UINT64_C(4) << 30,
    .subgroup_size = 32,
    .max_arguments = KILN_GPU_MAX_ARGUMENTS,
    .max_constant_size = 1 << 16,
    .max_views = 1 << 16,
    .max_texture_size = 16384,
    .max_layers = 2048,
    .max_groups = {65535, 65535, 65535},
    .max_group_size = {1024, 1024, 64},
    .max_group_threads = 1024,
    .max_buffer_size = 1 << 30,
    .max_buffer_view_size = 1 << 27,
    .driver_id = "Mock " KILN_VERSION,
    .max_ray_depth = 31,
    .max_trace_size = {1 << 25, 1 << 25, 1 << 21},
};

typedef struct mock_instance {
    const kiln_gpu_host *host;
} mock_instance;

static kiln_result open_instance(void *instance, const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc,
                                 const kiln_gpu_adapter_info **adapters, uint32_t *adapter_count) {
    if (desc->options && *desc->options)
        return KILN_GPU_FAIL(host, KILN_ERROR_ARGUMENT, "gpu.desc", "the mock back end has no options");
    ((mock_instance *)instance)->host = host;
    *adapters = &adapter;
    *adapter_count = 1;
    return KILN_OK;
}

static void close_instance(void *instance) {
    (void)instance;
}

static kiln_result open_device(void *native, void *instance, uint32_t index, kiln_gpu_features features) {
    (void)index;
    (void)features;
    *(mock_device *)native = (mock_device){.host = ((mock_instance *)instance)->host,
                                           .lock = kiln_mutex_create(),
                                           .progress = kiln_condition_create(),
                                           .memory_size = adapter.memory_size};
    return KILN_OK;
}

static void close_device(void *native) {
    mock_device *device = native;
    kiln_gpu_vector_free(device->host, &device->pending);
    kiln_gpu_vector_free(device->host, &device->pipeline_cache);
    kiln_condition_destroy(device->progress);
    kiln_mutex_destroy(device->lock);
}

static void note_leak(void *native, const kiln_gpu_object *object) {
    kiln_report(&((mock_device *)native)->host->reporter, KILN_SEVERITY_WARNING, "gpu.leak", KILN_NOWHERE,
                "'%s' was still loaded when its device was destroyed", object->label);
}

/* What every desktop GPU can do, so that a program that passes here asks no more of one. */
static kiln_gpu_states format_usage(void *device, kiln_gpu_format format) {
    (void)device;
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    kiln_gpu_states usage = KILN_GPU_COPY_STATES | KILN_GPU_STATE_SHADER_READ;
    if (info->depth)
        return usage | KILN_GPU_DEPTH_STATES;
    if (info->block_side > 1)
        return usage;
    usage |= KILN_GPU_STATE_COLOR_TARGET;
    return info->srgb ? usage : usage | KILN_GPU_STATE_SHADER_WRITE | KILN_GPU_STATE_VERTICES;
}

static void count_memory(void *native, kiln_gpu_stats *stats) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    stats->pipeline_cache_hits = device->pipeline_cache_hits;
    stats->memory_blocks = device->memory_blocks;
    stats->memory_reserved = stats->memory_used = device->memory_used;
    kiln_mutex_unlock(device->lock);
}

static kiln_result create_list(void *native, kiln_gpu_object *object, const void *desc) {
    const kiln_gpu_host *host = ((mock_device *)native)->host;
    const kiln_gpu_vector *records = desc;
    kiln_gpu_vector bytes = {0}, *copy = &((mock_list *)object->native)->records;
    kiln_result result = kiln_gpu_encode_records(host, records, &bytes);
    if (result == KILN_OK)
        result = kiln_gpu_decode_records(host, bytes.data, bytes.size, copy);
    kiln_gpu_vector_free(host, &bytes);
    if (result == KILN_OK &&
        (copy->size != records->size || (copy->size && memcmp(copy->data, records->data, copy->size) != 0)))
        return KILN_GPU_FAIL(host, KILN_ERROR_CORRUPT, "gpu.corrupt", "list '%s' changed when it was serialised",
                             object->label);
    return result;
}

static kiln_result finish_list(void *device, kiln_gpu_object *list) {
    (void)device;
    (void)list;
    return KILN_OK;
}

static void destroy_list(void *native, kiln_gpu_object *object) {
    mock_device *device = native;
    mock_list *list = object->native;
    if (list->pending)
        kiln_report(&device->host->reporter, KILN_SEVERITY_ERROR, "gpu.lifetime", KILN_NOWHERE,
                    "list '%s' was destroyed before it ran", object->label);
    kiln_gpu_vector_free(device->host, &list->records);
}

static void destroy_fence(void *native, kiln_gpu_object *object) {
    kiln_gpu_vector_free(((mock_device *)native)->host, &((mock_fence *)object->native)->signals);
}

static kiln_result create_timer(void *native, kiln_gpu_object *object, const void *desc) {
    (void)desc;
    mock_timer *timer = object->native;
    timer->stamps = kiln_gpu_allocate(((mock_device *)native)->host, object->timer.count, sizeof *timer->stamps);
    return timer->stamps ? KILN_OK : KILN_ERROR_MEMORY;
}

static void destroy_timer(void *native, kiln_gpu_object *object) {
    kiln_gpu_free(((mock_device *)native)->host, ((mock_timer *)object->native)->stamps);
}

static kiln_result read_timer(void *native, kiln_gpu_object *timer, uint32_t first, uint32_t count, uint64_t *out) {
    mock_device *device = native;
    kiln_result result = KILN_OK;
    kiln_mutex_lock(device->lock);
    for (uint32_t i = 0; i < count; i++) {
        out[i] = ((mock_timer *)timer->native)->stamps[first + i];
        result = out[i] ? result : KILN_ERROR_NOT_FOUND;
    }
    kiln_mutex_unlock(device->lock);
    return result;
}

const kiln_gpu_backend_table *kiln_gpu_backend_entry(void) {
    static const kiln_gpu_backend_table table = {
        .version = KILN_GPU_BACKEND_VERSION,
        .size = sizeof table,
        .instance_size = sizeof(mock_instance),
        .open = open_instance,
        .close = close_instance,
        .device_size = sizeof(mock_device),
        .open_device = open_device,
        .close_device = close_device,
        .note_leak = note_leak,
        .format_usage = format_usage,
        .stats = count_memory,
        .load_pipeline_cache = mock_load_pipeline_cache,
        .save_pipeline_cache = mock_save_pipeline_cache,
        .kinds[KILN_GPU_KIND_HEAP] = {sizeof(mock_resource), mock_create_resource, mock_destroy_resource},
        .kinds[KILN_GPU_KIND_BUFFER] = {sizeof(mock_resource), mock_create_resource, mock_destroy_resource},
        .kinds[KILN_GPU_KIND_TEXTURE] = {sizeof(mock_resource), mock_create_resource, mock_destroy_resource},
        .kinds[KILN_GPU_KIND_STRUCTURE] = {sizeof(mock_resource), mock_create_resource, mock_destroy_resource},
        .kinds[KILN_GPU_KIND_PIPELINE] = {0, mock_create_pipeline, NULL},
        .kinds[KILN_GPU_KIND_LIST] = {sizeof(mock_list), create_list, destroy_list},
        .kinds[KILN_GPU_KIND_FENCE] = {sizeof(mock_fence), NULL, destroy_fence},
        .kinds[KILN_GPU_KIND_TIMER] = {sizeof(mock_timer), create_timer, destroy_timer},
        .footprint = mock_footprint,
        .map = mock_map,
        .read_timer = read_timer,
        .finish_list = finish_list,
        .submit = mock_submit,
        .wait = mock_wait,
        .signal = mock_signal,
        .peek = mock_peek,
    };
    return &table;
}
