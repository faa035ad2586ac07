/* Loading and unloading. The front end has checked the descriptor and the client knows how much memory is left, so
 * most loads cannot fail on the server, and nothing waits for them. */
#include "render/gpu/backends/proxy/client/client.h"

enum {
    /* From this size on, it is worth a round trip to hear that the GPU is full, and not to lose the device. */
    LARGE = 64 << 20,
    MOST_FOOTPRINTS = 1 << 16,
};

typedef struct proxy_load {
    const char *label;
    wire_resource *resource;
    const kiln_gpu_object_set *parts;
    proxy_spans staged;
    uint64_t memory;
    bool waits; /* For the server's result. */
} proxy_load;

/* Under both locks. */
static kiln_result reserve(proxy_device *device, proxy_object *object, const char *label) {
    proxy_link *link = device->link;
    if (link->is_lost)
        return proxy_report_loss(link, device);
    if (object->cost > link->memory - link->cost)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_MEMORY, "gpu.memory",
                             "'%s' needs %llu bytes, and the server at %s leaves this client %llu of %llu", label,
                             (unsigned long long)object->cost, link->settings->name,
                             (unsigned long long)(link->memory - link->cost), (unsigned long long)link->memory);
    link->cost += object->cost;
    device->memory_used += object->memory;
    if (!link->free_numbers.count) {
        KILN_PUSH(link->objects, NULL);
        KILN_PUSH(link->free_numbers, (uint32_t)link->objects.count);
    }
    object->number = link->free_numbers.items[--link->free_numbers.count];
    link->objects.items[object->number - 1] = object;
    return KILN_OK;
}

static void list_parts(const kiln_gpu_object_set *parts, kiln_arena *arena, wire_load *out) {
    out->handles = KILN_ARENA_NEW(arena, uint64_t, parts->count);
    out->objects = KILN_ARENA_NEW(arena, uint32_t, parts->count);
    for (const kiln_gpu_object_entry *entry = parts->entries; out->n_handles < parts->count; entry++) {
        if (!entry->object)
            continue;
        out->handles[out->n_handles++] = entry->handle;
        out->objects[out->n_objects++] = ((const proxy_object *)entry->object->native)->number;
    }
}

static kiln_result send_load(proxy_device *device, proxy_object *object, const proxy_load *load, wire_load *message,
                             proxy_question *question) {
    proxy_link *link = device->link;
    kiln_mutex_lock(link->lock);
    kiln_result result = reserve(device, object, load->label);
    kiln_mutex_unlock(link->lock);
    KILN_TRY(result);
    /* A list's commands name handles that are new in each frame. */
    for (size_t i = 0; i < load->staged.count; i++)
        proxy_stage(link, load->staged.items[i], i || object->kind != KILN_GPU_KIND_LIST);
    message->object = object->number;
    wire_call *call = WIRE_CALL(LOAD, .device = device->number, .load = message);
    kiln_mutex_lock(link->lock);
    proxy_make_room(link);
    if (load->waits)
        proxy_begin_question(link, call, question);
    else
        proxy_queue(link, call);
    kiln_mutex_unlock(link->lock);
    return KILN_OK;
}

static kiln_result load_object(proxy_device *device, proxy_object *object, const proxy_load *load, kiln_arena *arena) {
    proxy_link *link = device->link;
    wire_load *message = WIRE(Load, load, .label = (char *)load->label, .resource = load->resource);
    list_parts(load->parts, arena, message);
    if (protobuf_c_message_get_packed_size(&message->base) > PROXY_MAX_MESSAGE / 2)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_LIMIT, "gpu.limit",
                             "'%s' is over 32 MiB without its commands and data, which is too large to send",
                             load->label);
    uint64_t staged = 0;
    for (size_t i = 0; i < load->staged.count; i++)
        staged += load->staged.items[i].size;
    object->kind = (kiln_gpu_kind)load->resource->kind_case;
    object->memory = load->memory;
    object->cost = proxy_cost(message, staged, load->memory);
    proxy_question question;
    kiln_mutex_lock(link->staging_lock);
    kiln_result result = send_load(device, object, load, message, &question);
    kiln_mutex_unlock(link->staging_lock);
    return result || !load->waits ? result : proxy_await_result(device, &question);
}

static kiln_result measure(proxy_device *device, kiln_gpu_kind kind, const void *desc, proxy_load *load) {
    const proxy_desc *any = desc;
    kiln_gpu_footprint footprint = {0};
    if (kind == KILN_GPU_KIND_TEXTURE && !any->texture.placement.heap.bits)
        KILN_TRY(proxy_footprint(device, NULL, desc, &footprint));
    else if (kind == KILN_GPU_KIND_BUFFER && !any->buffer.placement.heap.bits)
        footprint.size = any->buffer.size;
    else if (kind == KILN_GPU_KIND_HEAP)
        footprint.size = any->heap.size;
    load->memory = footprint.size;
    load->waits =
        kind == KILN_GPU_KIND_PIPELINE ||
        (load->memory >= LARGE && (kind != KILN_GPU_KIND_BUFFER || any->buffer.memory == KILN_GPU_MEMORY_DEVICE));
    return KILN_OK;
}

static kiln_result make_mirror(const proxy_device *device, proxy_object *object, kiln_gpu_kind kind, const void *desc) {
    const proxy_desc *any = desc;
    if (kind == KILN_GPU_KIND_BUFFER && any->buffer.memory != KILN_GPU_MEMORY_DEVICE)
        object->size = any->buffer.size;
    else if (kind == KILN_GPU_KIND_TIMER)
        object->size = any->timer.count * sizeof(uint64_t);
    else
        return KILN_OK;
    /* One that cannot fit the server is refused for that reason. */
    if (object->size > device->link->memory)
        return KILN_OK;
    object->bytes = kiln_gpu_allocate(device->host, 1, (size_t)KILN_MIN(object->size, SIZE_MAX));
    return object->bytes ? KILN_OK : KILN_ERROR_MEMORY;
}

kiln_result proxy_load_resource(proxy_device *device, proxy_object *object, const char *label, kiln_gpu_kind kind,
                                const void *desc, const kiln_gpu_object_set *parts) {
    proxy_load load = {.label = label, .parts = parts};
    KILN_TRY(measure(device, kind, desc, &load));
    KILN_TRY(make_mirror(device, object, kind, desc));
    kiln_arena arena = {0};
    proxy_coder coder = {.arena = &arena};
    load.resource = proxy_encode_resource(&coder, kind, desc);
    load.staged = coder.code;
    if (kind == KILN_GPU_KIND_PIPELINE)
        kiln_mutex_lock(device->link->pipeline_lock);
    kiln_result result = load_object(device, object, &load, &arena);
    if (kind == KILN_GPU_KIND_PIPELINE)
        kiln_mutex_unlock(device->link->pipeline_lock);
    free(load.staged.items);
    kiln_arena_free(&arena);
    return result;
}

kiln_result proxy_load_list(proxy_device *device, proxy_object *object, const char *label, kiln_gpu_queue queue,
                            const kiln_gpu_object_set *parts) {
    wire_list *list = WIRE(List, list, .queue = queue);
    proxy_load load = {.label = label,
                       .resource =
                           WIRE(Resource, resource, .kind_case = KILN__PROXY__RESOURCE__KIND_LIST, .list = list),
                       .parts = parts};
    kiln_arena arena = {0};
    kiln_gpu_vector commands = {0};
    kiln_result result = proxy_encode_list(device->host, object->records, &arena, &commands, list, &load.staged);
    load.waits = object->demands & ~(device->takes_index_offset ? (uint32_t)PROXY_DEMANDS_INDEX_OFFSET : 0);
    if (!result)
        result = load_object(device, object, &load, &arena);
    if (result == KILN_OK && object->demands & PROXY_DEMANDS_INDEX_OFFSET)
        device->takes_index_offset = true;
    object->records = NULL;
    free(load.staged.items);
    kiln_gpu_vector_free(device->host, &commands);
    kiln_arena_free(&arena);
    return result;
}

void proxy_unload(proxy_device *device, proxy_object *object) {
    proxy_link *link = device->link;
    if (object->number) {
        kiln_mutex_lock(link->lock);
        proxy_make_room(link);
        proxy_queue(link, WIRE_CALL(UNLOAD, .device = device->number, .unload = object->number));
        link->objects.items[object->number - 1] = NULL;
        KILN_PUSH(link->free_numbers, object->number);
        link->cost -= object->cost;
        device->memory_used -= object->memory;
        kiln_mutex_unlock(link->lock);
    }
    kiln_gpu_free(device->host, object->bytes);
    *object = (proxy_object){0};
}

static bool recall_footprint(proxy_device *device, kiln_span key, kiln_gpu_footprint *out) {
    kiln_mutex_lock(device->link->lock);
    const kiln_table_entry *entry = kiln_table_find(&device->footprints, key);
    if (entry)
        *out = *(const kiln_gpu_footprint *)entry->pointer;
    kiln_mutex_unlock(device->link->lock);
    return entry != NULL;
}

static kiln_result learn_footprint(proxy_device *device, kiln_span key, const wire_answer *answer,
                                   kiln_gpu_footprint *out) {
    *out = (kiln_gpu_footprint){answer->size, answer->alignment};
    kiln_result result = KILN_OK;
    kiln_mutex_lock(device->link->lock);
    if (!out->alignment || out->alignment & (out->alignment - 1)) {
        proxy_lose(device->link, "it gave an impossible alignment");
        result = proxy_report_loss(device->link, device);
    } else {
        if (device->footprints.count == MOST_FOOTPRINTS)
            kiln_table_free(&device->footprints);
        void *copy = kiln_arena_copy(&device->footprints.keys, out, sizeof *out);
        kiln_table_insert(&device->footprints, key, NULL)->pointer = copy;
    }
    kiln_mutex_unlock(device->link->lock);
    return result;
}

/* Only the first of each shape costs a round trip. */
kiln_result proxy_footprint(void *native, const kiln_gpu_buffer_desc *buffer, const kiln_gpu_texture_desc *texture,
                            kiln_gpu_footprint *out) {
    proxy_device *device = native;
    kiln_arena arena = {0};
    wire_resource *resource =
        proxy_encode_resource(&(proxy_coder){.arena = &arena}, buffer ? KILN_GPU_KIND_BUFFER : KILN_GPU_KIND_TEXTURE,
                              buffer ? (const void *)buffer : texture);
    *(buffer ? &resource->buffer->placement : &resource->texture->placement) = NULL;
    kiln_buffer key = {0};
    proxy_put_message(&key, &resource->base);
    kiln_result result = KILN_OK;
    if (!recall_footprint(device, kiln_buffer_span(&key), out)) {
        const wire_answer *answer;
        result = proxy_ask(device->link, device, WIRE_CALL(MEASURE, .measure = resource), &arena, &answer);
        if (!result)
            result = learn_footprint(device, kiln_buffer_span(&key), answer, out);
    }
    kiln_buffer_free(&key);
    kiln_arena_free(&arena);
    return result;
}
