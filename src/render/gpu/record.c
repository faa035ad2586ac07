/* Recording: each command becomes one record. Only what makes a copy impossible is checked here. */
#include "render/gpu/front.h"

kiln_result kiln_gpu_commands_create(kiln_gpu *gpu, kiln_gpu_commands **out) {
    if (!gpu)
        return KILN_ERROR_ARGUMENT;
    if (!out)
        return KILN_GPU_FAIL(&gpu->host, KILN_ERROR_ARGUMENT, "gpu.argument", "%s: `out` is null", __func__);
    *out = kiln_gpu_allocate(&gpu->host, 1, sizeof **out);
    if (!*out)
        return KILN_ERROR_MEMORY;
    (*out)->gpu = gpu;
    return KILN_OK;
}

void kiln_gpu_commands_destroy(kiln_gpu_commands *commands) {
    if (!commands)
        return;
    const kiln_gpu_host *host = &commands->gpu->host;
    kiln_gpu_vector_free(host, &commands->records);
    kiln_gpu_vector_free(host, &commands->serialized);
    kiln_gpu_free(host, commands);
}

void kiln_gpu_commands_reset(kiln_gpu_commands *commands) {
    if (!commands)
        return;
    commands->records.size = 0;
    commands->failure = KILN_OK;
}

uint32_t kiln_gpu_commands_queues(const kiln_gpu_commands *commands) {
    uint32_t queues = KILN_GPU_ALL_QUEUES;
    for (const kiln_gpu_record *record = NULL; commands && (record = kiln_gpu_next_record(&commands->records, record));)
        queues &= kiln_gpu_record_queues(record);
    return queues;
}

kiln_result kiln_gpu_commands_serialize(kiln_gpu_commands *commands, const void **bytes, size_t *size) {
    if (!commands)
        return KILN_ERROR_ARGUMENT;
    const kiln_gpu_host *host = &commands->gpu->host;
    if (!bytes || !size)
        return KILN_GPU_FAIL(host, KILN_ERROR_ARGUMENT, "gpu.argument", "%s: `bytes` or `size` is null", __func__);
    if (commands->failure)
        return KILN_GPU_FAIL(host, commands->failure, "gpu.recording", "%s: a command was not recorded", __func__);
    KILN_GPU_TRY(kiln_gpu_encode_records(host, &commands->records, &commands->serialized));
    *bytes = commands->serialized.data;
    *size = commands->serialized.size;
    return KILN_OK;
}

kiln_result kiln_gpu_commands_deserialize(kiln_gpu_commands *commands, const void *bytes, size_t size) {
    if (!commands)
        return KILN_ERROR_ARGUMENT;
    return commands->failure = kiln_gpu_decode_records(&commands->gpu->host, bytes, size, &commands->records);
}

static void refuse(kiln_gpu_commands *commands, kiln_gpu_record_type type, const char *why) {
    if (commands && !commands->failure)
        commands->failure = KILN_GPU_FAIL(&commands->gpu->host, KILN_ERROR_ARGUMENT, "gpu.recording", "kiln_gpu_%s: %s",
                                          kiln_gpu_record_name(&(kiln_gpu_record){.type = type}), why);
}

/* Only the header and the padding are written. Null once any command has failed. */
static inline void *add_record(kiln_gpu_commands *commands, kiln_gpu_record_type type, size_t size) {
    if (!commands || commands->failure)
        return NULL;
    size = (size_t)kiln_gpu_align(size, 8);
    unsigned char *bytes = kiln_gpu_vector_extend(&commands->gpu->host, &commands->records, size);
    if (!bytes) {
        commands->failure = KILN_ERROR_MEMORY;
        return NULL;
    }
    memset(bytes + size - 8, 0, 8);
    memcpy(bytes, &(kiln_gpu_record){type, (uint32_t)size}, sizeof(kiln_gpu_record));
    return bytes;
}

static inline unsigned char *put(unsigned char *at, const void *from, size_t size) {
    if (!from)
        return at;
    memcpy(at, from, size);
    return at + size;
}

/* A dispatch is recorded as a draw is, with its groups in place of the counts. */
static inline void add_work(kiln_gpu_commands *commands, kiln_gpu_record_type type, const kiln_gpu_draw_desc *draw) {
    uint32_t argument_count = draw->argument_count, vertex_buffer_count = draw->vertex_buffer_count;
    if (argument_count > (draw->arguments ? KILN_GPU_MAX_ARGUMENTS : 0) ||
        vertex_buffer_count > (draw->vertex_buffers ? KILN_GPU_MAX_VERTEX_BUFFERS : 0)) {
        refuse(commands, type, "its arguments or vertex buffers are null, or more than eight");
        return;
    }
    const kiln_gpu_address *indices = draw->indices.buffer.bits ? &draw->indices : NULL;
    size_t size = sizeof(kiln_gpu_work_record) + argument_count * sizeof *draw->arguments +
                  vertex_buffer_count * sizeof *draw->vertex_buffers + (indices ? sizeof *indices : 0) +
                  (draw->indirect ? sizeof *draw->indirect : 0) + (draw->viewport ? sizeof *draw->viewport : 0) +
                  (draw->scissor ? sizeof *draw->scissor : 0);
    kiln_gpu_work_record *record = add_record(commands, type, size);
    if (!record)
        return;
    record->pipeline = draw->pipeline;
    record->count = draw->count;
    record->first = draw->first;
    record->instance_count = draw->instance_count ? draw->instance_count : 1;
    record->first_instance = draw->first_instance;
    record->base_vertex = draw->base_vertex;
    record->argument_count = (uint8_t)argument_count;
    record->vertex_buffer_count = (uint8_t)vertex_buffer_count;
    record->stencil_reference = draw->stencil_reference;
    record->has = (uint8_t)((indices ? KILN_GPU_HAS_INDICES : 0) | (draw->indirect ? KILN_GPU_HAS_INDIRECT : 0) |
                            (draw->viewport ? KILN_GPU_HAS_VIEWPORT : 0) | (draw->scissor ? KILN_GPU_HAS_SCISSOR : 0) |
                            (draw->short_indices ? KILN_GPU_HAS_SHORT_INDICES : 0));
    unsigned char *at = (unsigned char *)(record + 1);
    for (uint32_t i = 0; i < argument_count; i++)
        at = put(at, &draw->arguments[i], sizeof *draw->arguments);
    for (uint32_t i = 0; i < vertex_buffer_count; i++)
        at = put(at, &draw->vertex_buffers[i], sizeof *draw->vertex_buffers);
    at = put(at, indices, sizeof *indices);
    if (draw->indirect) {
        kiln_gpu_indirect indirect = *draw->indirect;
        indirect.draw_count = KILN_MAX(indirect.draw_count, 1U);
        indirect.stride = indirect.stride ? indirect.stride : kiln_gpu_indirect_size(record);
        at = put(at, &indirect, sizeof indirect);
    }
    put(put(at, draw->viewport, sizeof *draw->viewport), draw->scissor, sizeof *draw->scissor);
}

void kiln_gpu_draw(kiln_gpu_commands *commands, const kiln_gpu_draw_desc *draw) {
    kiln_gpu_draw_desc ours;
    if (!draw || (draw->struct_size && draw->struct_size < sizeof ours)) {
        kiln_desc_read(&ours, sizeof ours, draw);
        draw = &ours;
    }
    add_work(commands, KILN_GPU_RECORD_DRAW, draw);
}

void kiln_gpu_dispatch(kiln_gpu_commands *commands, const kiln_gpu_dispatch_desc *dispatch) {
    kiln_gpu_dispatch_desc ours;
    kiln_desc_read(&ours, sizeof ours, dispatch);
    add_work(commands, KILN_GPU_RECORD_DISPATCH,
             &(kiln_gpu_draw_desc){.pipeline = ours.pipeline,
                                   .arguments = ours.arguments,
                                   .argument_count = ours.argument_count,
                                   .count = ours.groups[0],
                                   .first = KILN_MAX(ours.groups[1], 1U),
                                   .instance_count = ours.groups[2],
                                   .indirect = ours.indirect});
}

void kiln_gpu_begin_pass(kiln_gpu_commands *commands, const kiln_gpu_pass_desc *pass) {
    kiln_gpu_pass_desc ours;
    kiln_desc_read(&ours, sizeof ours, pass);
    uint32_t color_count = 0, depth_count = ours.depth.texture.bits != 0;
    while (color_count < KILN_GPU_MAX_COLOR_TARGETS && ours.colors[color_count].texture.bits)
        color_count++;
    kiln_gpu_pass_record *record = add_record(commands, KILN_GPU_RECORD_BEGIN_PASS,
                                              sizeof *record + (color_count + depth_count) * sizeof ours.depth);
    if (!record)
        return;
    record->color_count = color_count;
    record->depth_count = depth_count;
    memcpy(record->targets, ours.colors, color_count * sizeof ours.depth);
    if (depth_count)
        record->targets[color_count] = ours.depth;
}

void kiln_gpu_end_pass(kiln_gpu_commands *commands) {
    add_record(commands, KILN_GPU_RECORD_END_PASS, sizeof(kiln_gpu_record));
}

void kiln_gpu_barriers(kiln_gpu_commands *commands, const kiln_gpu_barrier *barriers, uint32_t count) {
    if (count > (barriers ? KILN_GPU_MAX_BARRIERS : 0)) {
        refuse(commands, KILN_GPU_RECORD_BARRIERS, "the barriers are null, or more than 1,048,576");
        return;
    }
    kiln_gpu_barriers_record *record =
        count ? add_record(commands, KILN_GPU_RECORD_BARRIERS, sizeof *record + count * sizeof *barriers) : NULL;
    if (record) {
        record->count = count;
        memcpy(record->barriers, barriers, count * sizeof *barriers);
    }
}

static void add_copy(kiln_gpu_commands *commands, kiln_gpu_record_type type, const kiln_gpu_copy_record *copy,
                     const void *data) {
    kiln_gpu_copy_record *record = add_record(commands, type, sizeof *record + (data ? (size_t)copy->size : 0));
    if (!record)
        return;
    kiln_gpu_record header = record->record;
    *record = *copy;
    record->record = header;
    put(record->data, data, (size_t)copy->size);
}

static void add_update(kiln_gpu_commands *commands, kiln_gpu_record_type type, kiln_gpu_place to, const void *data,
                       size_t size) {
    if (!data || size > KILN_GPU_MAX_PAYLOAD)
        refuse(commands, type, "the data is null, or more than 1 GiB");
    else
        add_copy(commands, type, &(kiln_gpu_copy_record){.to = to, .size = size}, data);
}

void kiln_gpu_update_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, const void *data, size_t size) {
    add_update(commands, KILN_GPU_RECORD_UPDATE_BUFFER, (kiln_gpu_place){.address = to}, data, size);
}

void kiln_gpu_update_texture(kiln_gpu_commands *commands, kiln_gpu_region to, const void *data, size_t size) {
    add_update(commands, KILN_GPU_RECORD_UPDATE_TEXTURE, (kiln_gpu_place){.region = to}, data, size);
}

void kiln_gpu_copy_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, kiln_gpu_address from, uint64_t size) {
    add_copy(commands, KILN_GPU_RECORD_COPY_BUFFER,
             &(kiln_gpu_copy_record){.to.address = to, .from.address = from, .size = size}, NULL);
}

void kiln_gpu_copy_texture(kiln_gpu_commands *commands, kiln_gpu_region to, kiln_gpu_region from) {
    add_copy(commands, KILN_GPU_RECORD_COPY_TEXTURE, &(kiln_gpu_copy_record){.to.region = to, .from.region = from},
             NULL);
}

void kiln_gpu_copy_buffer_to_texture(kiln_gpu_commands *commands, kiln_gpu_region to, kiln_gpu_address from,
                                     uint32_t row_pitch) {
    add_copy(commands, KILN_GPU_RECORD_BUFFER_TO_TEXTURE,
             &(kiln_gpu_copy_record){.to.region = to, .from.address = from, .row_pitch = row_pitch}, NULL);
}

void kiln_gpu_copy_texture_to_buffer(kiln_gpu_commands *commands, kiln_gpu_address to, kiln_gpu_region from,
                                     uint32_t row_pitch) {
    add_copy(commands, KILN_GPU_RECORD_TEXTURE_TO_BUFFER,
             &(kiln_gpu_copy_record){.to.address = to, .from.region = from, .row_pitch = row_pitch}, NULL);
}

void kiln_gpu_timestamp(kiln_gpu_commands *commands, kiln_gpu_timer timer, uint32_t index) {
    kiln_gpu_timestamp_record *record = add_record(commands, KILN_GPU_RECORD_TIMESTAMP, sizeof *record);
    if (record) {
        record->timer = timer;
        record->index = index;
    }
}

void kiln_gpu_begin_marker(kiln_gpu_commands *commands, const char *name) {
    char label[KILN_GPU_LABEL_SIZE];
    kiln_gpu_copy_label(label, name);
    size_t size = strlen(label) + 1;
    kiln_gpu_marker_record *record = add_record(commands, KILN_GPU_RECORD_BEGIN_MARKER, sizeof *record + size);
    if (record) {
        record->size = size;
        memcpy(record->name, label, size);
    }
}

void kiln_gpu_end_marker(kiln_gpu_commands *commands) {
    add_record(commands, KILN_GPU_RECORD_END_MARKER, sizeof(kiln_gpu_record));
}
