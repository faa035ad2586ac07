/* The life of an object. References come from its handle, from the views, lists and placed resources that name it,
 * and from submissions in flight; so the last one goes only after the GPU has finished. */
#include "render/gpu/front.h"

#include <stdalign.h>

kiln_gpu_object *kiln_gpu_object_new(kiln_gpu_device *device, kiln_gpu_kind kind, const char *label) {
    size_t native_offset = (size_t)kiln_gpu_align(sizeof(kiln_gpu_object), alignof(max_align_t));
    kiln_gpu_object *object =
        kiln_gpu_allocate(device->host, 1, native_offset + device->table->kinds[kind].native_size);
    if (!object)
        return NULL;
    object->kind = kind;
    object->number = device->objects_made++;
    object->is_untrusted = device->is_untrusted;
    object->native = (char *)object + native_offset;
    object->device = device;
    atomic_init(&object->references, 1);
    kiln_gpu_copy_label(object->label, label);
    return object;
}

/* Layouts last as long as the device, and are not the application's to count. */
static bool is_counted(const kiln_gpu_object *object) {
    return object->kind != KILN_GPU_KIND_LAYOUT;
}

kiln_result kiln_gpu_object_create(kiln_gpu_object *object, const void *desc) {
    kiln_gpu_device *device = object->device;
    const kiln_gpu_kind_functions *functions = &device->table->kinds[object->kind];
    object->created = true;
    device->object_count += is_counted(object);
    return functions->create ? kiln_gpu_watch(device, functions->create(device->native, object, desc)) : KILN_OK;
}

kiln_gpu_object *kiln_gpu_retain(kiln_gpu_object *object) {
    if (object)
        atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
    return object;
}

/* What the front end keeps for each kind. */
static void free_own(const kiln_gpu_host *host, kiln_gpu_object *object) {
    if (object->kind == KILN_GPU_KIND_VIEWS) {
        kiln_gpu_free(host, object->views.items);
    } else if (object->kind == KILN_GPU_KIND_PIPELINE) {
        kiln_gpu_vector_free(host, &object->pipeline.texture_needs);
        kiln_gpu_free(host, object->pipeline.groups);
    } else if (object->kind == KILN_GPU_KIND_LAYOUT) {
        kiln_gpu_free(host, (void *)object->layout.slots);
    } else if (object->kind == KILN_GPU_KIND_STRUCTURE) {
        kiln_gpu_free(host, (void *)object->structure.desc.geometries);
        kiln_gpu_drop(object->structure.state.contents);
    } else if (object->kind == KILN_GPU_KIND_LIST) {
        for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_structure_event, object->list.events); i++)
            kiln_gpu_drop(KILN_GPU_ITEMS(kiln_gpu_structure_event, object->list.events)[i].contents);
        kiln_gpu_vector_free(host, &object->list.events);
    }
}

void kiln_gpu_drop(kiln_gpu_object *object) {
    if (!object || atomic_fetch_sub(&object->references, 1) != 1)
        return;
    kiln_gpu_device *device = object->device;
    const kiln_gpu_kind_functions *functions = &device->table->kinds[object->kind];
    if (object->created && functions->destroy)
        functions->destroy(device->native, object);
    device->object_count -= object->created && is_counted(object);
    for (uint32_t i = 0; i < object->parts.capacity; i++)
        kiln_gpu_drop(object->parts.entries[i].object);
    free_own(device->host, object);
    kiln_gpu_free(device->host, object->parts.entries);
    kiln_gpu_free(device->host, object);
}

kiln_result kiln_gpu_refuse_usage(const kiln_gpu_subject *subject, const kiln_gpu_object *resource,
                                  kiln_gpu_states states) {
    kiln_gpu_states usage = resource->kind == KILN_GPU_KIND_BUFFER ? resource->buffer.usage : resource->texture.usage;
    return KILN_GPU_REJECT(subject, "gpu.usage", "%s '%s' is used as %s, but its usage is %s",
                           kiln_gpu_kind_name(resource->kind), resource->label,
                           kiln_gpu_name_states(states & ~usage).text, kiln_gpu_name_states(usage).text);
}
