/* The client's objects: what they cost, what they name, and when they may go. */
#include "render/gpu/backends/proxy/session/state.h"

kiln_gpu_handle session_translate(void *user, kiln_gpu_handle handle) {
    const proxy_session *session = user;
    if (!session->loading)
        return handle;
    const session_object *part = session_part_of(session->loading, handle);
    return part ? part->handle : 0;
}

/* Two handles for one object would get past the front end's checks for overlap. */
static kiln_result take_parts(session_object *object, const wire_load *load) {
    proxy_session *session = object->device->session;
    if (load->n_handles != load->n_objects || load->n_objects > session->objects.count)
        return SESSION_REFUSE(session, "a load's handles do not match its objects");
    object->parts = KILN_NEW(session_part, load->n_handles);
    session->loads++;
    for (size_t i = 0; i < load->n_handles; i++) {
        session_object *part;
        KILN_TRY(session_find(object->device, load->objects[i], KILN_GPU_KIND_NONE, &part));
        if (part->last_load == session->loads)
            return SESSION_REFUSE(session, "object %u has two handles", (unsigned)part->number);
        part->last_load = session->loads;
        part->users++;
        object->parts[object->part_count++] = (session_part){load->handles[i], part};
    }
    kiln_sort(object->parts, object->part_count, sizeof *object->parts, session_compare_parts);
    for (size_t i = 1; i < object->part_count; i++)
        if (object->parts[i - 1].handle == object->parts[i].handle)
            return SESSION_REFUSE(session, "a handle stands for two objects");
    return KILN_OK;
}

static kiln_result charge(session_object *object, const wire_load *load, uint64_t memory) {
    proxy_session *session = object->device->session;
    uint64_t cost = proxy_cost(load, session->staged.size, memory);
    if (cost - object->cost > session_object_memory(session) - session->cost)
        return KILN_GPU_FAIL(&session->host, KILN_ERROR_MEMORY, "gpu.memory",
                             "this client has too little memory left on the server");
    session->cost += cost - object->cost;
    object->cost = cost;
    return KILN_OK;
}

static kiln_result load_described(session_object *object, const wire_load *load, const proxy_desc *desc,
                                  kiln_gpu_handle *handle) {
    proxy_session *session = object->device->session;
    kiln_gpu_device *device = object->device->gpu;
    kiln_gpu_footprint footprint = {0};
    if (object->kind == KILN_GPU_KIND_HEAP) {
        KILN_TRY(charge(object, load, desc->heap.size));
        return session_load_heap(object, &desc->heap, (kiln_gpu_heap *)handle);
    }
    if (object->kind == KILN_GPU_KIND_BUFFER && !desc->buffer.placement.heap.bits) {
        KILN_TRY(charge(object, load, desc->buffer.size));
        return session_load_buffer(object, &desc->buffer, (kiln_gpu_buffer *)handle);
    }
    if (object->kind == KILN_GPU_KIND_TEXTURE && !desc->texture.placement.heap.bits) {
        KILN_TRY(kiln_gpu_texture_footprint(device, &desc->texture, &footprint));
        KILN_TRY(charge(object, load, footprint.size));
        return session_load_texture(object, &desc->texture, footprint.size, (kiln_gpu_texture *)handle);
    }
    session->loading = object;
    switch (object->kind) {
    case KILN_GPU_KIND_BUFFER: return kiln_gpu_load_buffer(device, &desc->buffer, (kiln_gpu_buffer *)handle);
    case KILN_GPU_KIND_TEXTURE: return kiln_gpu_load_texture(device, &desc->texture, (kiln_gpu_texture *)handle);
    case KILN_GPU_KIND_SAMPLER: return kiln_gpu_load_sampler(device, &desc->sampler, (kiln_gpu_sampler *)handle);
    case KILN_GPU_KIND_VIEWS: return kiln_gpu_load_views(device, &desc->views, (kiln_gpu_views *)handle);
    case KILN_GPU_KIND_STRUCTURE:
        return kiln_gpu_load_structure(device, &desc->structure, (kiln_gpu_structure *)handle);
    case KILN_GPU_KIND_SHADER_TABLE:
        return kiln_gpu_load_shader_table(device, &desc->shader_table, (kiln_gpu_shader_table *)handle);
    default: return kiln_gpu_load_timer(device, &desc->timer, (kiln_gpu_timer *)handle);
    }
}

static kiln_result fill_in(session_object *object, const wire_load *load, uint32_t *ticket) {
    proxy_session *session = object->device->session;
    KILN_TRY(charge(object, load, 0));
    KILN_TRY(take_parts(object, load));
    kiln_arena arena = {0};
    proxy_coder coder = {.arena = &arena, .staged = kiln_cursor_over(kiln_buffer_span(&session->staged))};
    proxy_desc desc;
    kiln_gpu_handle handle = 0;
    kiln_result result = KILN_OK;
    if (object->kind == KILN_GPU_KIND_LIST) {
        result = session_compile(object, load->label, load->resource->list, (kiln_gpu_list *)&handle);
    } else if (!proxy_decode_resource(&coder, load->resource, &desc)) {
        result = SESSION_REFUSE(session, "a resource does not fit its descriptor or its staged bytes");
    } else if (object->kind == KILN_GPU_KIND_PIPELINE) {
        desc.pipeline.label = kiln_arena_text(&arena, load->label);
        session_start_pipeline(object, &desc.pipeline, &arena, &coder.code, *ticket);
        *ticket = 0;
    } else {
        desc.heap.label = load->label;
        result = load_described(object, load, &desc, &handle);
    }
    session->loading = NULL;
    if (result != KILN_OK)
        kiln_gpu_release(session->gpu, handle);
    else if (handle)
        object->handle = handle;
    free(coder.code.items);
    kiln_arena_free(&arena);
    return result;
}

/* The cost of ray tracing is a guess, which leaves out a build's scratch memory and what one structure keeps of others.
 */
static kiln_result check_true_memory(proxy_session *session) {
    uint64_t used = 0;
    for (int i = 0; i < PROXY_MAX_DEVICES; i++) {
        kiln_gpu_stats stats = {0};
        if (session->devices[i])
            kiln_gpu_device_get_stats(session->devices[i]->gpu, &stats);
        used += stats.memory_used;
    }
    return used <= 2 * session->settings->memory
               ? KILN_OK
               : SESSION_REFUSE(session, "this client's ray tracing takes over twice the server's --memory");
}

kiln_result session_load(session_device *device, const wire_load *load, uint32_t *ticket) {
    proxy_session *session = device->session;
    if (!load->object || load->object > session->objects.count + 1 || session_object_at(session, load->object))
        return SESSION_REFUSE(session, "%u is not a free number for an object", (unsigned)load->object);
    if (!load->resource || !load->resource->kind_case)
        return SESSION_REFUSE(session, "a resource is of no kind that this server knows");
    if (load->object > session->objects.count)
        KILN_PUSH(session->objects, NULL);
    session_object *object = session->objects.items[load->object - 1] = KILN_NEW(session_object, 1);
    object->number = load->object;
    object->kind = (kiln_gpu_kind)load->resource->kind_case;
    object->device = device;
    device->object_count++;
    kiln_result result = fill_in(object, load, ticket);
    if (result == KILN_OK && device->gpu->info.features & KILN_GPU_FEATURE_RAY_TRACING)
        result = check_true_memory(session);
    /* A client that keeps count never comes this far, and objects that cost nothing could pile up. */
    return object->cost ? result : KILN_ERROR_CORRUPT;
}

static void free_object(proxy_session *session, session_object *object) {
    kiln_gpu_release(session->gpu, object->handle);
    kiln_gpu_release(session->gpu, object->own_heap.bits);
    session->objects.items[object->number - 1] = NULL;
    session->cost -= object->cost;
    object->device->object_count--;
    free(object->parts);
    free(object->outputs.items);
    free(object);
}

/* The front end would keep an object that is in use, and its memory would then be off the books. */
kiln_result session_unload(session_device *device, uint32_t number) {
    proxy_session *session = device->session;
    session_object *object = session_object_at(session, number);
    if (!object || object->device != device)
        return SESSION_REFUSE(session, "device %u has no object %u", (unsigned)device->number, (unsigned)number);
    kiln_mutex_lock(session->lock);
    bool is_running = object->last_submission > device->finished;
    kiln_mutex_unlock(session->lock);
    if (is_running || object->users)
        return SESSION_REFUSE(session, "object %u is in use", (unsigned)number);
    if (object == session->building)
        session_await_pipeline(session);
    if (object->wiped.fence)
        KILN_TRY(kiln_gpu_wait_for(object->wiped, KILN_GPU_FOREVER));
    for (size_t i = 0; i < object->part_count; i++)
        object->parts[i].object->users--;
    free_object(session, object);
    return KILN_OK;
}

void session_free_objects(proxy_session *session) {
    for (size_t i = 0; i < session->objects.count; i++)
        if (session->objects.items[i])
            free_object(session, session->objects.items[i]);
    free(session->objects.items);
}

kiln_result session_write(session_device *device, const Kiln__Proxy__Write *write) {
    kiln_span bytes = kiln_buffer_span(&device->session->staged);
    session_object *buffer;
    KILN_TRY(session_find(device, write->object, KILN_GPU_KIND_BUFFER, &buffer));
    if (!bytes.size || buffer->readback)
        return SESSION_REFUSE(device->session, "a write needs staged bytes and an upload buffer");
    kiln_gpu_address at = {{buffer->handle}, write->offset};
    void *mapped;
    KILN_TRY(kiln_gpu_map(device->gpu, at, bytes.size, &mapped));
    memcpy(mapped, bytes.data, bytes.size);
    return kiln_gpu_unmap(device->gpu, at, bytes.size);
}

kiln_result session_measure(session_device *device, const wire_resource *resource, wire_answer *answer) {
    bool is_buffer = resource->kind_case == KILN__PROXY__RESOURCE__KIND_BUFFER;
    proxy_desc desc;
    if ((!is_buffer && resource->kind_case != KILN__PROXY__RESOURCE__KIND_TEXTURE) ||
        !proxy_decode_resource(&(proxy_coder){0}, resource, &desc))
        return SESSION_REFUSE(device->session, "only buffers and textures are measured");
    kiln_gpu_footprint footprint = {0};
    KILN_TRY(is_buffer ? kiln_gpu_buffer_footprint(device->gpu, &desc.buffer, &footprint)
                       : kiln_gpu_texture_footprint(device->gpu, &desc.texture, &footprint));
    answer->size = footprint.size;
    answer->alignment = footprint.alignment;
    return KILN_OK;
}
