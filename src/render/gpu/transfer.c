/* Moving bytes to, from and between devices, built on ordinary commands and staging buffers. */
#include "render/gpu/front.h"

/* One end of a transfer: part of a buffer or of a texture, and the staging buffer that it goes through. */
typedef struct staging {
    kiln_gpu_device *device;
    kiln_gpu_place place;
    kiln_gpu_format format; /* NONE for a buffer. */
    kiln_gpu_rows rows;     /* A buffer is one row. */
    kiln_gpu_address buffer;
    kiln_gpu_object *object;
    kiln_gpu_commands commands;
} staging;

static void free_staging(staging *end) {
    kiln_gpu_drop(end->object);
    kiln_gpu_release(end->device->gpu, end->buffer.buffer.bits);
    kiln_gpu_vector_free(end->device->host, &end->commands.records);
}

/* Finds the extent of `end->place`. For a buffer, a `size` of zero means the rest. */
static kiln_result measure(const kiln_gpu_subject *subject, staging *end, bool is_texture, uint64_t size) {
    kiln_gpu_object *resource;
    kiln_gpu_place *place = &end->place;
    KILN_TRY(kiln_gpu_acquire(subject, end->device,
                              is_texture ? place->region.texture.bits : place->address.buffer.bits,
                              is_texture ? KILN_GPU_KIND_TEXTURE : KILN_GPU_KIND_BUFFER, &resource));
    kiln_result result;
    if (is_texture) {
        result = kiln_gpu_check_region(subject, resource, &place->region);
        end->format = resource->texture.format;
        end->rows = kiln_gpu_pitched_rows(end->format, &place->region, 0);
    } else {
        size = size ? size : resource->buffer.size - KILN_MIN(place->address.offset, resource->buffer.size);
        result = kiln_gpu_check_range(subject, resource, place->address.offset, size, 1);
        end->rows = (kiln_gpu_rows){size, size, 1, size};
    }
    kiln_gpu_drop(resource);
    return result;
}

/* Makes the staging buffer and records the copy: out of the resource for READBACK memory, into it for UPLOAD. */
static kiln_result stage(const kiln_gpu_subject *subject, staging *end, kiln_gpu_memory memory) {
    kiln_gpu_buffer_desc desc = {.label = "staging", .size = end->rows.size, .memory = memory};
    KILN_TRY(kiln_gpu_load_buffer(end->device, &desc, &end->buffer.buffer));
    kiln_gpu_commands *commands = &end->commands;
    if (memory == KILN_GPU_MEMORY_READBACK && end->format)
        kiln_gpu_copy_texture_to_buffer(commands, end->buffer, end->place.region, 0);
    else if (memory == KILN_GPU_MEMORY_READBACK)
        kiln_gpu_copy_buffer(commands, end->buffer, end->place.address, desc.size);
    else if (end->format)
        kiln_gpu_copy_buffer_to_texture(commands, end->place.region, end->buffer, 0);
    else
        kiln_gpu_copy_buffer(commands, end->place.address, end->buffer, desc.size);
    return kiln_gpu_acquire(subject, end->device, end->buffer.buffer.bits, KILN_GPU_KIND_BUFFER, &end->object);
}

static void transition(kiln_gpu_commands *commands, kiln_gpu_texture texture, kiln_gpu_subresources range,
                       kiln_gpu_states before, kiln_gpu_states after) {
    if (before != after)
        kiln_gpu_barriers(
            commands, &(kiln_gpu_barrier){.texture = texture, .before = before, .after = after, .subresources = range},
            1);
}

static kiln_result read_back(const kiln_gpu_subject *subject, staging *end, kiln_gpu_states state, void *out,
                             size_t size) {
    const kiln_gpu_rows *rows = &end->rows;
    if (!out || size != rows->row_size * rows->count)
        return KILN_GPU_REJECT(subject, "gpu.range", "it needs `out`, with %llu bytes",
                               (unsigned long long)(rows->row_size * rows->count));
    const kiln_gpu_region *region = &end->place.region;
    kiln_gpu_subresources range = {region->mip, 1, region->layer, 1};
    transition(&end->commands, region->texture, range, state, KILN_GPU_STATE_COPY_SOURCE);
    KILN_TRY(stage(subject, end, KILN_GPU_MEMORY_READBACK));
    transition(&end->commands, region->texture, range, KILN_GPU_STATE_COPY_SOURCE, state);

    kiln_gpu_submit_extras extras = {0};
    void *bytes;
    KILN_TRY(kiln_gpu_submit_once(end->device, &end->commands, subject->noun, (kiln_gpu_submit_desc){0}, &extras));
    KILN_TRY(kiln_gpu_wait_for(extras.done, KILN_GPU_FOREVER));
    KILN_TRY(kiln_gpu_map(end->device, end->buffer, 0, &bytes));
    for (uint64_t row = 0; row < rows->count; row++)
        memcpy((char *)out + row * rows->row_size, (char *)bytes + row * rows->pitch, (size_t)rows->row_size);
    return kiln_gpu_unmap(end->device, end->buffer, 0);
}

static kiln_result read_place(kiln_gpu_device *device, const char *call, kiln_gpu_place place, bool is_texture,
                              kiln_gpu_states state, void *out, size_t size) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, call, &subject));
    if (!state)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "it needs the state that the texture is in");
    staging end = {.device = device, .place = place, .commands.gpu = device->gpu};
    kiln_result result = measure(&subject, &end, is_texture, size);
    if (result == KILN_OK)
        result = read_back(&subject, &end, state, out, size);
    free_staging(&end);
    return result;
}

kiln_result kiln_gpu_read_buffer(kiln_gpu_device *device, kiln_gpu_address from, void *out, size_t size) {
    return read_place(device, __func__, (kiln_gpu_place){.address = from}, false, KILN_GPU_STATE_COPY_SOURCE, out,
                      size);
}

kiln_result kiln_gpu_read_texture(kiln_gpu_device *device, kiln_gpu_region from, kiln_gpu_states state, void *out,
                                  size_t size) {
    return read_place(device, __func__, (kiln_gpu_place){.region = from}, true, state, out, size);
}

static kiln_result send(const kiln_gpu_subject *subject, const kiln_gpu_transfer_desc *desc, staging *from,
                        staging *to) {
    bool is_texture = desc->from_texture.texture.bits;
    KILN_TRY(measure(subject, from, is_texture, desc->size));
    to->place.address = desc->to_buffer.buffer.bits ? desc->to_buffer : desc->from_buffer;
    to->place.region =
        kiln_gpu_sized_like(desc->to_texture.texture.bits ? desc->to_texture : desc->from_texture, &from->place.region);
    KILN_TRY(measure(subject, to, is_texture, from->rows.size));
    if (from->format != to->format)
        return KILN_GPU_REJECT(subject, "gpu.copy", "the two textures differ in format");
    KILN_TRY(stage(subject, from, KILN_GPU_MEMORY_READBACK));
    KILN_TRY(stage(subject, to, KILN_GPU_MEMORY_UPLOAD));

    kiln_gpu_relay_job job = {.from = from->object, .to = to->object};
    KILN_TRY(kiln_gpu_map(to->device, to->buffer, 0, &job.to_bytes));
    kiln_gpu_submit_extras sent = {0};
    kiln_gpu_submit_desc out = {.queue = desc->queue, .waits = &desc->wait, .wait_count = desc->wait.fence.bits != 0};
    KILN_TRY(kiln_gpu_submit_once(from->device, &from->commands, "transfer out", out, &sent));
    job.point = sent.done;
    kiln_gpu_submit_desc in = {.queue = desc->queue, .signal = desc->signal};
    return kiln_gpu_submit_once(to->device, &to->commands, "transfer in", in, &(kiln_gpu_submit_extras){.after = &job});
}

kiln_result kiln_gpu_transfer(const kiln_gpu_transfer_desc *desc) {
    kiln_gpu_transfer_desc ours;
    kiln_gpu_subject subject;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_enter(ours.from ? ours.from : ours.to, __func__, &subject));
    if (!ours.from || !ours.to || ours.from == ours.to || ours.from->gpu != ours.to->gpu)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it needs two devices of one kiln_gpu");
    KILN_TRY(kiln_gpu_enter(ours.to, __func__, &subject));
    if (ours.from_texture.texture.bits ? ours.from_buffer.buffer.bits || ours.to_buffer.buffer.bits
                                       : ours.to_texture.texture.bits)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it copies buffers or textures, not both");
    staging from = {.device = ours.from, .place = {ours.from_buffer, ours.from_texture}, .commands.gpu = ours.to->gpu};
    staging to = {.device = ours.to, .commands.gpu = ours.to->gpu};
    kiln_result result = send(&subject, &ours, &from, &to);
    free_staging(&from);
    free_staging(&to);
    return result;
}

static kiln_result upload(kiln_gpu_device *device, kiln_gpu_commands *commands) {
    kiln_result result = kiln_gpu_submit_once(device, commands, "initial data", (kiln_gpu_submit_desc){0},
                                              &(kiln_gpu_submit_extras){.is_upload = true});
    kiln_gpu_vector_free(device->host, &commands->records);
    return result;
}

kiln_result kiln_gpu_fill_buffer(kiln_gpu_device *device, kiln_gpu_buffer buffer, const kiln_gpu_buffer_desc *desc) {
    kiln_gpu_address at = {buffer, 0};
    if (desc->memory != KILN_GPU_MEMORY_DEVICE) {
        void *bytes;
        KILN_TRY(kiln_gpu_map(device, at, 0, &bytes));
        memcpy(bytes, desc->data, (size_t)desc->size);
        return kiln_gpu_unmap(device, at, 0);
    }
    kiln_gpu_commands commands = {.gpu = device->gpu};
    if (desc->placement.heap.bits)
        kiln_gpu_barriers(&commands, &(kiln_gpu_barrier){.buffer = buffer, .after = KILN_GPU_STATE_COPY_DEST}, 1);
    for (; at.offset < desc->size; at.offset += KILN_GPU_MAX_PAYLOAD)
        kiln_gpu_update_buffer(&commands, at, (const char *)desc->data + at.offset,
                               (size_t)KILN_MIN(desc->size - at.offset, (uint64_t)KILN_GPU_MAX_PAYLOAD));
    return upload(device, &commands);
}

kiln_result kiln_gpu_fill_texture(kiln_gpu_device *device, kiln_gpu_texture texture,
                                  const kiln_gpu_texture_desc *desc) {
    kiln_gpu_commands commands = {.gpu = device->gpu};
    kiln_gpu_states first_state = desc->data ? KILN_GPU_STATE_COPY_DEST : desc->state;
    transition(&commands, texture, (kiln_gpu_subresources){0}, KILN_GPU_STATE_UNDEFINED, first_state);
    const char *data = desc->data;
    for (uint32_t i = 0; data && i < desc->layers * desc->mips; i++) {
        kiln_gpu_region region = {.texture = texture, .mip = i % desc->mips, .layer = i / desc->mips};
        region = kiln_gpu_complete_region(desc, region);
        size_t size = (size_t)kiln_gpu_packed_rows(desc->format, &region).size;
        kiln_gpu_update_texture(&commands, region, data, size);
        data += size;
    }
    transition(&commands, texture, (kiln_gpu_subresources){0}, first_state, desc->state);
    return upload(device, &commands);
}
