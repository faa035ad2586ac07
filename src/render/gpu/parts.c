/* The objects that another one names, and keeps alive. */
#include "render/gpu/front.h"

static bool make_room(const kiln_gpu_host *host, kiln_gpu_object_set *set) {
    if (set->count < set->capacity / 4)
        return true;
    kiln_gpu_object_set larger = {.capacity = set->capacity ? set->capacity * 4 : 4, .count = set->count};
    larger.entries = kiln_gpu_allocate(host, larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < set->capacity; i++)
        if (set->entries[i].handle)
            *kiln_gpu_set_entry(&larger, set->entries[i].handle) = set->entries[i];
    kiln_gpu_free(host, set->entries);
    *set = larger;
    return true;
}

kiln_result kiln_gpu_add_part(const kiln_gpu_subject *subject, kiln_gpu_object *owner, kiln_gpu_handle handle,
                              kiln_gpu_kind kind, kiln_gpu_object **out) {
    if (!make_room(subject->host, &owner->parts))
        return KILN_ERROR_MEMORY;
    kiln_gpu_device *device = owner->device;
    kiln_gpu_handle own = device->translate && handle ? device->translate(device->translate_user, handle) : handle;
    KILN_TRY(kiln_gpu_acquire(subject, device, own, kind, out));
    *kiln_gpu_set_entry(&owner->parts, handle) = (kiln_gpu_object_entry){handle, *out};
    owner->parts.count++;
    return KILN_OK;
}

kiln_result kiln_gpu_share_part(kiln_gpu_object *owner, kiln_gpu_handle handle, kiln_gpu_object *part) {
    if (kiln_gpu_part(owner, handle))
        return KILN_OK;
    if (!make_room(owner->device->host, &owner->parts))
        return KILN_ERROR_MEMORY;
    *kiln_gpu_set_entry(&owner->parts, handle) = (kiln_gpu_object_entry){handle, kiln_gpu_retain(part)};
    owner->parts.count++;
    return KILN_OK;
}

static kiln_result check_parts_of(const kiln_gpu_object *list, const kiln_gpu_object *owner) {
    kiln_gpu_subject subject = kiln_gpu_about(list);
    for (uint32_t i = 0; i < owner->parts.capacity; i++) {
        const kiln_gpu_object *part = owner->parts.entries[i].object;
        if (!part)
            continue;
        if (part->unloaded)
            return KILN_GPU_REFUSE(
                &subject, KILN_ERROR_HANDLE, "gpu.handle.stale", "%s '%s' was unloaded after %s '%s' was made from it",
                kiln_gpu_kind_name(part->kind), part->label, kiln_gpu_kind_name(owner->kind), owner->label);
        if (part->kind == KILN_GPU_KIND_TEXTURE && part->texture.graphics_queue_only &&
            list->list.queue != KILN_GPU_QUEUE_GRAPHICS)
            return KILN_GPU_REJECT(&subject, "gpu.queue", "texture '%s' is for the graphics queue only", part->label);
        if (part->kind == KILN_GPU_KIND_VIEWS || part->kind == KILN_GPU_KIND_SHADER_TABLE)
            KILN_TRY(check_parts_of(list, part));
    }
    return KILN_OK;
}

kiln_result kiln_gpu_check_parts(kiln_gpu_object *list) {
    uint64_t now = list->device->unloads + 1;
    if (list->list.checked_at != now)
        KILN_TRY(check_parts_of(list, list));
    list->list.checked_at = now;
    return KILN_OK;
}
