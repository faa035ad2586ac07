/* The proxy's table, its connection and its devices. */
#include "render/gpu/backends/proxy/client/client.h"
#include "system/digest.h"

enum {
    MAX_ADAPTERS = 64,
    SURE_INDIRECT_DRAWS = 65535,
};

typedef struct proxy_instance {
    const kiln_gpu_host *host;
    proxy_settings settings;
    kiln_mutex *lock;
    proxy_link *link;
    kiln_gpu_adapter_info adapters[MAX_ADAPTERS];
    uint32_t adapter_count;
    kiln_digest identity; /* Of the adapters. */
} proxy_instance;

static bool take_adapter(const Kiln__Proxy__Adapter *adapter, kiln_gpu_adapter_info *out) {
    if (!proxy_decode_adapter(adapter, out))
        return false;
    /* A server's pipeline cache is sealed, so it is no use to the same driver here. */
    kiln_key key = kiln_key_begin("proxy driver");
    kiln_key_add(&key, "driver", (kiln_span){(const char *)out->driver_id, sizeof out->driver_id});
    kiln_digest id = kiln_key_end(&key);
    memcpy(out->driver_id, id.bytes, sizeof out->driver_id);
    return true;
}

/* The front end keeps the first list, so a server that is reached again must have the same. */
static kiln_result take_adapters(proxy_instance *instance, const wire_answer *answer) {
    kiln_buffer all = {0};
    for (size_t i = 0; i < answer->n_adapters; i++)
        proxy_put_message(&all, &answer->adapters[i]->base);
    kiln_digest identity = kiln_digest_of(kiln_buffer_span(&all));
    kiln_buffer_free(&all);
    if (instance->adapter_count && !kiln_digest_equal(&identity, &instance->identity))
        return KILN_GPU_FAIL(instance->host, KILN_ERROR_VERSION, "gpu.proxy.changed",
                             "the server at %s has other adapters now; load the back end again",
                             instance->settings.name);
    if (instance->adapter_count)
        return KILN_OK;
    instance->identity = identity;
    uint32_t count = (uint32_t)KILN_MIN(answer->n_adapters, (size_t)MAX_ADAPTERS);
    while (instance->adapter_count < count &&
           take_adapter(answer->adapters[instance->adapter_count], &instance->adapters[instance->adapter_count]))
        instance->adapter_count++;
    return instance->adapter_count ? KILN_OK
                                   : KILN_GPU_FAIL(instance->host, KILN_ERROR_CORRUPT, "gpu.proxy.protocol",
                                                   "the server at %s names no adapter", instance->settings.name);
}

static kiln_result connect_to_server(proxy_instance *instance) {
    proxy_link *link = proxy_link_open(instance->host, &instance->settings);
    kiln_arena arena = {0};
    const wire_answer *answer;
    wire_call *hello = WIRE_CALL(
        HELLO, .hello = WIRE(Hello, hello, .version = PROXY_VERSION, .validate = instance->settings.validate));
    kiln_result result = proxy_ask(link, NULL, hello, &arena, &answer);
    if (!result)
        result = take_adapters(instance, answer);
    if (result == KILN_OK) {
        link->memory = answer->memory;
        link->cache_size = answer->cache;
    }
    kiln_arena_free(&arena);
    proxy_link_release(result ? link : instance->link);
    instance->link = result ? instance->link : link;
    return result;
}

static kiln_result open_instance(void *native, const kiln_gpu_host *host, const kiln_gpu_backend_desc *desc,
                                 const kiln_gpu_adapter_info **adapters, uint32_t *adapter_count) {
    proxy_instance *instance = native;
    instance->host = host;
    instance->lock = kiln_mutex_create();
    KILN_TRY(proxy_read_settings(host, desc, &instance->settings));
    KILN_TRY(connect_to_server(instance));
    *adapters = instance->adapters;
    *adapter_count = instance->adapter_count;
    return KILN_OK;
}

static void close_instance(void *native) {
    proxy_instance *instance = native;
    proxy_link_release(instance->link);
    kiln_arena_free(&instance->settings.arena);
    kiln_mutex_destroy(instance->lock);
}

static bool is_lost(const proxy_link *link) {
    kiln_mutex_lock(link->lock);
    bool lost = link->is_lost;
    kiln_mutex_unlock(link->lock);
    return lost;
}

/* Under the instance's lock. After a loss, a new device gets a new connection. */
static kiln_result join_link(proxy_device *device, proxy_instance *instance) {
    if (is_lost(instance->link))
        KILN_TRY(connect_to_server(instance));
    proxy_link *link = instance->link;
    kiln_mutex_lock(link->lock);
    while (device->number < PROXY_MAX_DEVICES && link->devices[device->number])
        device->number++;
    if (device->number < PROXY_MAX_DEVICES) {
        link->devices[device->number] = device;
        link->references++;
        device->link = link;
    }
    kiln_mutex_unlock(link->lock);
    return device->link ? KILN_OK
                        : KILN_GPU_FAIL(device->host, KILN_ERROR_LIMIT, "gpu.limit",
                                        "a server gives each client at most %d devices", PROXY_MAX_DEVICES);
}

static kiln_result open_device(void *native, void *instance_native, uint32_t adapter, kiln_gpu_features features) {
    proxy_device *device = native;
    proxy_instance *instance = instance_native;
    device->host = instance->host;
    /* A back end that runs no shaders is there to find mistakes, and those should fail the call that made them. */
    device->awaits_verdicts = instance->settings.validate && !(features & KILN_GPU_FEATURE_SHADERS);
    kiln_mutex_lock(instance->lock);
    kiln_result result = join_link(device, instance);
    kiln_mutex_unlock(instance->lock);
    KILN_TRY(result);
    kiln_arena arena = {0};
    const wire_answer *answer;
    wire_call *open = WIRE_CALL(OPEN, .open = WIRE(Open, open, .adapter = adapter, .features = features));
    result = proxy_ask(device->link, device, open, &arena, &answer);
    device->is_open = result == KILN_OK;
    for (size_t i = 0; device->is_open && i < KILN_MIN(answer->n_format_usage, (size_t)KILN_GPU_FORMAT_COUNT); i++)
        device->format_usage[i] = answer->format_usage[i];
    kiln_arena_free(&arena);
    return result;
}

static void close_device(void *native) {
    proxy_device *device = native;
    if (!device->link)
        return;
    kiln_arena arena = {0};
    const wire_answer *answer;
    /* Waiting lets the last diagnostics come. */
    if (device->is_open && !is_lost(device->link))
        proxy_ask(device->link, device, WIRE_CALL(CLOSE, .close = WIRE_NOTHING), &arena, &answer);
    kiln_arena_free(&arena);
    kiln_mutex_lock(device->link->lock);
    device->link->devices[device->number] = NULL;
    kiln_mutex_unlock(device->link->lock);
    for (size_t i = 0; i < device->unfinished.count; i++)
        kiln_buffer_free(&device->unfinished.items[i].call);
    free(device->unfinished.items);
    kiln_table_free(&device->footprints);
    proxy_link_release(device->link);
}

static kiln_gpu_states format_usage(void *device, kiln_gpu_format format) {
    return ((const proxy_device *)device)->format_usage[format];
}

static void count(void *native, kiln_gpu_stats *stats) {
    proxy_device *device = native;
    proxy_link *link = device->link;
    kiln_arena arena = {0};
    const wire_answer *answer;
    bool asks = !is_lost(device->link);
    if (asks && !proxy_ask(link, device, WIRE_CALL(STATS, .stats = WIRE_NOTHING), &arena, &answer) && answer->stats) {
        stats->descriptor_sets = answer->stats->descriptor_sets;
        stats->memory_blocks = answer->stats->memory_blocks;
        stats->memory_reserved = answer->stats->memory_reserved;
        stats->pipeline_cache_hits = answer->stats->pipeline_cache_hits;
    }
    kiln_arena_free(&arena);
    kiln_mutex_lock(link->lock);
    link->round_trips -= asks; /* Looking does not count. */
    stats->memory_used = device->memory_used;
    stats->round_trips = link->round_trips;
    stats->bytes_sent = link->bytes_sent;
    stats->bytes_received = link->bytes_received;
    kiln_mutex_unlock(link->lock);
}

static kiln_result save_pipeline_cache(void *native, kiln_gpu_vector *out) {
    proxy_device *device = native;
    kiln_arena arena = {0};
    const wire_answer *answer;
    kiln_result result =
        proxy_ask(device->link, device, WIRE_CALL(SAVE_PIPELINES, .save_pipelines = WIRE_NOTHING), &arena, &answer);
    if (result == KILN_OK)
        result = kiln_gpu_vector_add(device->host, out, answer->pipelines.data, answer->pipelines.len);
    kiln_arena_free(&arena);
    return result;
}

static kiln_result create_resource(void *device, kiln_gpu_object *object, const void *desc) {
    return proxy_load_resource(device, object->native, object->label, object->kind, desc, &object->parts);
}

static void destroy_object(void *device, kiln_gpu_object *object) {
    proxy_unload(device, object->native);
}

/* It is sent once the front end has checked it. */
static kiln_result create_list(void *device, kiln_gpu_object *list, const void *records) {
    (void)device;
    ((proxy_object *)list->native)->records = records;
    return KILN_OK;
}

static kiln_result note_demands(kiln_gpu_object *list, const kiln_gpu_work_record *record,
                                const kiln_gpu_bindings *bindings) {
    proxy_object *object = list->native;
    if (!(record->has & KILN_GPU_PART_INDIRECT))
        return KILN_OK;
    if (record->has & KILN_GPU_INDEXED && bindings->indices.offset)
        object->demands |= PROXY_DEMANDS_INDEX_OFFSET;
    if (bindings->indirect->draw_count > SURE_INDIRECT_DRAWS)
        object->demands |= PROXY_DEMANDS_MANY_DRAWS;
    return KILN_OK;
}

static kiln_result finish_list(void *device, kiln_gpu_object *list) {
    return proxy_load_list(device, list->native, list->label, list->list.queue, &list->parts);
}

static kiln_result map(void *device, kiln_gpu_object *buffer, uint64_t offset, uint64_t size, void **out) {
    (void)device;
    (void)size;
    *out = ((proxy_object *)buffer->native)->bytes + offset;
    return KILN_OK;
}

static kiln_result read_timer(void *native, kiln_gpu_object *timer, uint32_t first, uint32_t count, uint64_t *out) {
    const proxy_device *device = native;
    kiln_mutex_lock(device->link->lock);
    memcpy(out, ((const proxy_object *)timer->native)->bytes + first * sizeof *out, count * sizeof *out);
    kiln_mutex_unlock(device->link->lock);
    for (uint32_t i = 0; i < count; i++)
        if (!out[i]--)
            return KILN_ERROR_NOT_FOUND;
    return KILN_OK;
}

static kiln_result submit(void *device, const kiln_gpu_submission *submission) {
    return submission->swapchain ? proxy_present(device, submission) : proxy_submit(device, submission);
}

#define RESOURCE \
    { sizeof(proxy_object), create_resource, destroy_object }

const kiln_gpu_backend_table *kiln_gpu_backend_entry(void) {
    static const kiln_gpu_backend_table table = {
        .version = KILN_GPU_BACKEND_VERSION,
        .size = sizeof table,
        .instance_size = sizeof(proxy_instance),
        .open = open_instance,
        .close = close_instance,
        .device_size = sizeof(proxy_device),
        .open_device = open_device,
        .close_device = close_device,
        .format_usage = format_usage,
        .stats = count,
        .load_pipeline_cache = proxy_load_pipeline_cache,
        .save_pipeline_cache = save_pipeline_cache,
        .kinds[KILN_GPU_KIND_HEAP] = RESOURCE,
        .kinds[KILN_GPU_KIND_BUFFER] = RESOURCE,
        .kinds[KILN_GPU_KIND_TEXTURE] = RESOURCE,
        .kinds[KILN_GPU_KIND_SAMPLER] = RESOURCE,
        .kinds[KILN_GPU_KIND_VIEWS] = RESOURCE,
        .kinds[KILN_GPU_KIND_PIPELINE] = RESOURCE,
        .kinds[KILN_GPU_KIND_TIMER] = RESOURCE,
        .kinds[KILN_GPU_KIND_STRUCTURE] = RESOURCE,
        .kinds[KILN_GPU_KIND_SHADER_TABLE] = RESOURCE,
        .kinds[KILN_GPU_KIND_LIST] = {sizeof(proxy_object), create_list, destroy_object},
        .kinds[KILN_GPU_KIND_FENCE] = {sizeof(proxy_fence), NULL, NULL},
        .kinds[KILN_GPU_KIND_SWAPCHAIN] = {sizeof(proxy_swapchain), proxy_create_swapchain, proxy_destroy_swapchain},
        .footprint = proxy_footprint,
        .map = map,
        .unmap = proxy_unmap,
        .read_timer = read_timer,
        .encode_work = note_demands,
        .finish_list = finish_list,
        .submit = submit,
        .wait = proxy_wait,
        .signal = proxy_signal,
        .peek = proxy_peek,
    };
    return &table;
}
