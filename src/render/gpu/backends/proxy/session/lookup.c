/* Finding a session's objects by the client's numbers and handles. */
#include "render/gpu/backends/proxy/session/state.h"

session_object *session_object_at(const proxy_session *session, uint32_t number) {
    return number && number <= session->objects.count ? session->objects.items[number - 1] : NULL;
}

kiln_result session_find(session_device *device, uint32_t number, kiln_gpu_kind kind, session_object **out) {
    *out = session_object_at(device->session, number);
    if (!*out || (*out)->device != device || !(*out)->handle || (kind && (*out)->kind != kind))
        return SESSION_REFUSE(device->session, "device %u has no %s %u", (unsigned)device->number,
                              kind ? kiln_gpu_kind_name(kind) : "object", (unsigned)number);
    return KILN_OK;
}

int session_compare_parts(const void *a, const void *b) {
    kiln_gpu_handle left = ((const session_part *)a)->handle, right = ((const session_part *)b)->handle;
    return (left > right) - (left < right);
}

const session_object *session_part_of(const session_object *owner, kiln_gpu_handle handle) {
    const session_part *part = owner->part_count ? bsearch(&(session_part){handle, NULL}, owner->parts,
                                                           owner->part_count, sizeof *part, session_compare_parts)
                                                 : NULL;
    return part ? part->object : NULL;
}
