/* The table of handles, and what each device holds under them. */
#include "render/gpu/front.h"

enum {
    INDEX_BITS = 24,
    KIND_SHIFT = 56,
};

typedef struct handle_slot {
    kiln_gpu_handle handle; /* Zero while it is free. */
    uint32_t generation;
    uint32_t next_free1;
    char label[KILN_GPU_LABEL_SIZE]; /* Outlives the handle, to name it when it is used stale. */
} handle_slot;

static uint32_t index_of(kiln_gpu_handle handle) {
    return (uint32_t)handle & ((1U << INDEX_BITS) - 1);
}

static kiln_gpu_kind kind_of(kiln_gpu_handle handle) {
    return (kiln_gpu_kind)(handle >> KIND_SHIFT);
}

static handle_slot *slot_of(const kiln_gpu *gpu, kiln_gpu_handle handle) {
    uint32_t index = index_of(handle);
    return index < KILN_GPU_LENGTH(handle_slot, gpu->slots) ? &KILN_GPU_ITEMS(handle_slot, gpu->slots)[index] : NULL;
}

static kiln_gpu_object *held(const kiln_gpu_device *device, kiln_gpu_handle handle) {
    uint32_t index = index_of(handle);
    if (index >= KILN_GPU_LENGTH(kiln_gpu_object *, device->objects))
        return NULL;
    return KILN_GPU_ITEMS(kiln_gpu_object *, device->objects)[index];
}

/* KILN_GPU_KIND_NONE accepts any kind. */
static kiln_result check_handle(const kiln_gpu_subject *subject, const kiln_gpu *gpu, kiln_gpu_handle handle,
                                kiln_gpu_kind kind, handle_slot **out) {
    const char *wanted = kind ? kiln_gpu_kind_name(kind) : "resource";
    handle_slot *entry = slot_of(gpu, handle);
    uint32_t generation = (uint32_t)(handle >> INDEX_BITS);
    if (!handle)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.null", "the %s handle is null", wanted);
    if (!entry || !generation || generation > entry->generation ||
        (entry->handle && entry->handle != handle && generation == entry->generation))
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.invalid", "0x%016llx was never a handle",
                               (unsigned long long)handle);
    if (generation != entry->generation) /* Its label went to the slot's next handle. */
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.stale", "%s 0x%016llx was released",
                               kiln_gpu_kind_name(kind_of(handle)), (unsigned long long)handle);
    if (entry->handle != handle)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.stale", "%s '%s' was released",
                               kiln_gpu_kind_name(kind_of(handle)), entry->label);
    if (kind && kind_of(handle) != kind)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.kind", "expected a %s handle, not %s '%s'",
                               wanted, kiln_gpu_kind_name(kind_of(handle)), entry->label);
    *out = entry;
    return KILN_OK;
}

static kiln_result find_object(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_handle handle,
                               kiln_gpu_kind kind, kiln_gpu_object **out) {
    handle_slot *entry;
    KILN_TRY(check_handle(subject, device->gpu, handle, kind, &entry));
    *out = held(device, handle);
    if (!*out)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_HANDLE, "gpu.handle.not-loaded",
                               "%s '%s' is not loaded on device '%s'", kiln_gpu_kind_name(kind_of(handle)),
                               entry->label, device->label);
    return KILN_OK;
}

kiln_result kiln_gpu_acquire(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_handle handle,
                             kiln_gpu_kind kind, kiln_gpu_object **out) {
    *out = NULL;
    kiln_mutex_lock(device->gpu->lock);
    kiln_result result = find_object(subject, device, handle, kind, out);
    if (result == KILN_OK)
        kiln_gpu_retain(*out);
    kiln_mutex_unlock(device->gpu->lock);
    return result;
}

static kiln_result new_handle(kiln_gpu *gpu, kiln_gpu_kind kind, const char *label, kiln_gpu_handle *out) {
    if (!gpu->free_slot1) {
        if (KILN_GPU_LENGTH(handle_slot, gpu->slots) >> INDEX_BITS)
            return KILN_GPU_FAIL(&gpu->host, KILN_ERROR_LIMIT, "gpu.limit", "all %u handles are in use",
                                 1U << INDEX_BITS);
        KILN_TRY(kiln_gpu_vector_add(&gpu->host, &gpu->slots, &(handle_slot){0}, sizeof(handle_slot)));
        gpu->free_slot1 = (uint32_t)KILN_GPU_LENGTH(handle_slot, gpu->slots);
    }
    uint32_t index = gpu->free_slot1 - 1;
    handle_slot *entry = &KILN_GPU_ITEMS(handle_slot, gpu->slots)[index];
    gpu->free_slot1 = entry->next_free1;
    entry->generation++;
    entry->handle = (uint64_t)kind << KIND_SHIFT | (uint64_t)entry->generation << INDEX_BITS | index;
    kiln_gpu_copy_label(entry->label, label);
    *out = entry->handle;
    return KILN_OK;
}

kiln_result kiln_gpu_reserve(kiln_gpu *gpu, kiln_gpu_kind kind, const char *label, kiln_gpu_handle *out) {
    if (!gpu)
        return KILN_ERROR_ARGUMENT;
    if (!out || kind < KILN_GPU_KIND_HEAP || kind > KILN_GPU_KIND_SHADER_TABLE)
        return KILN_GPU_FAIL(&gpu->host, KILN_ERROR_ARGUMENT, "gpu.argument",
                             "kiln_gpu_reserve: needs a kind and a place for the handle");
    kiln_mutex_lock(gpu->lock);
    kiln_result result = new_handle(gpu, kind, label, out);
    kiln_mutex_unlock(gpu->lock);
    return result;
}

static void unload_index(kiln_gpu_device *device, uint32_t index) {
    kiln_gpu_object *object = held(device, index);
    if (!object)
        return;
    KILN_GPU_ITEMS(kiln_gpu_object *, device->objects)[index] = NULL;
    object->unloaded = true;
    device->unloads++;
    kiln_gpu_drop(object);
}

static void release_slot(kiln_gpu *gpu, handle_slot *entry) {
    uint32_t index = index_of(entry->handle);
    for (kiln_gpu_device *device = gpu->devices; device; device = device->next)
        unload_index(device, index);
    entry->handle = 0;
    /* A slot whose generations are spent is retired, so that no handle ever comes back to life. */
    if (entry->generation != UINT32_MAX) {
        entry->next_free1 = gpu->free_slot1;
        gpu->free_slot1 = index + 1;
    }
}

kiln_result kiln_gpu_release(kiln_gpu *gpu, kiln_gpu_handle handle) {
    if (!gpu || !handle)
        return handle ? KILN_ERROR_ARGUMENT : KILN_OK;
    kiln_gpu_subject subject = {.host = &gpu->host, .noun = __func__};
    handle_slot *entry;
    kiln_mutex_lock(gpu->lock);
    kiln_result result = check_handle(&subject, gpu, handle, KILN_GPU_KIND_NONE, &entry);
    if (result == KILN_OK)
        release_slot(gpu, entry);
    kiln_mutex_unlock(gpu->lock);
    return result;
}

void kiln_gpu_release_leaks(kiln_gpu *gpu) {
    kiln_mutex_lock(gpu->lock);
    for (size_t i = 0; i < KILN_GPU_LENGTH(handle_slot, gpu->slots); i++) {
        handle_slot *entry = &KILN_GPU_ITEMS(handle_slot, gpu->slots)[i];
        if (!entry->handle)
            continue;
        kiln_report(&gpu->host.reporter, KILN_SEVERITY_WARNING, "gpu.leak", KILN_NOWHERE, "%s '%s' was never released",
                    kiln_gpu_kind_name(kind_of(entry->handle)), entry->label);
        release_slot(gpu, entry);
    }
    kiln_mutex_unlock(gpu->lock);
}

kiln_result kiln_gpu_unload(kiln_gpu_device *device, kiln_gpu_handle handle) {
    if (!device)
        return KILN_ERROR_ARGUMENT;
    kiln_gpu_subject subject = {.host = device->host, .noun = __func__};
    kiln_gpu_object *object;
    kiln_mutex_lock(device->gpu->lock);
    kiln_result result = find_object(&subject, device, handle, KILN_GPU_KIND_NONE, &object);
    if (result == KILN_OK)
        unload_index(device, index_of(handle));
    kiln_mutex_unlock(device->gpu->lock);
    return result;
}

void kiln_gpu_unload_all(kiln_gpu_device *device) {
    if (!device)
        return;
    kiln_mutex_lock(device->gpu->lock);
    for (uint32_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, device->objects); i++)
        unload_index(device, i);
    kiln_mutex_unlock(device->gpu->lock);
}

bool kiln_gpu_is_loaded(kiln_gpu_device *device, kiln_gpu_handle handle) {
    if (!device || !handle)
        return false;
    kiln_mutex_lock(device->gpu->lock);
    bool loaded = held(device, handle) && slot_of(device->gpu, handle)->handle == handle;
    kiln_mutex_unlock(device->gpu->lock);
    return loaded;
}

static kiln_result check_vacant(const kiln_gpu_object *object, kiln_gpu_handle handle, handle_slot **out) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    KILN_TRY(check_handle(&subject, object->device->gpu, handle, object->kind, out));
    if (held(object->device, handle))
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_HANDLE, "gpu.handle.loaded",
                               "device '%s' already holds '%s' under this handle; pass a null handle for a new one",
                               object->device->label, (*out)->label);
    return KILN_OK;
}

kiln_result kiln_gpu_begin_load(kiln_gpu_device *device, kiln_gpu_kind kind, const char *label,
                                const kiln_gpu_handle *handle, kiln_gpu_object **out) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, kiln_gpu_kind_name(kind), &subject));
    if (!handle)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "the pointer to the handle is null");
    kiln_gpu_object *object = *out = kiln_gpu_object_new(device, kind, label);
    if (!object)
        return KILN_ERROR_MEMORY;
    if (!*handle)
        return KILN_OK;
    handle_slot *entry;
    kiln_mutex_lock(device->gpu->lock);
    kiln_result result = check_vacant(object, *handle, &entry);
    if (result == KILN_OK && !label)
        kiln_gpu_copy_label(object->label, entry->label);
    kiln_mutex_unlock(device->gpu->lock);
    if (result != KILN_OK)
        kiln_gpu_drop(object);
    return result;
}

static kiln_result publish(kiln_gpu_object *object, kiln_gpu_handle *handle) {
    kiln_gpu_device *device = object->device;
    /* Room for one more handle than there are, so that nothing can fail once a new one is made. */
    size_t needed = (KILN_GPU_LENGTH(handle_slot, device->gpu->slots) + 1) * sizeof object;
    if (device->objects.size < needed) {
        size_t more = needed - device->objects.size;
        void *added = kiln_gpu_vector_extend(device->host, &device->objects, more);
        if (!added)
            return KILN_ERROR_MEMORY;
        memset(added, 0, more);
    }
    handle_slot *entry;
    KILN_TRY(*handle ? check_vacant(object, *handle, &entry)
                     : new_handle(device->gpu, object->kind, object->label, handle));
    KILN_GPU_ITEMS(kiln_gpu_object *, device->objects)[index_of(*handle)] = object;
    return KILN_OK;
}

kiln_result kiln_gpu_end_load(kiln_gpu_object *object, kiln_result result, kiln_gpu_handle *handle) {
    kiln_gpu *gpu = object->device->gpu;
    if (result == KILN_OK) {
        kiln_mutex_lock(gpu->lock);
        result = publish(object, handle);
        kiln_mutex_unlock(gpu->lock);
    }
    if (result != KILN_OK)
        kiln_gpu_drop(object);
    return result;
}

void kiln_gpu_undo_load(kiln_gpu_device *device, kiln_gpu_handle before, kiln_gpu_handle *handle) {
    if (before)
        kiln_gpu_unload(device, *handle);
    else
        kiln_gpu_release(device->gpu, *handle);
    *handle = before;
}
