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
    *commands =
        (kiln_gpu_commands){.gpu = commands->gpu, .records = commands->records, .serialized = commands->serialized};
    commands->records.size = 0;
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
    KILN_TRY(kiln_gpu_encode_records(host, &commands->records, &commands->serialized));
    *bytes = commands->serialized.data;
    *size = commands->serialized.size;
    return KILN_OK;
}

kiln_result kiln_gpu_commands_deserialize(kiln_gpu_commands *commands, const void *bytes, size_t size) {
    if (!commands)
        return KILN_ERROR_ARGUMENT;
    kiln_gpu_commands_reset(commands);
    commands->failure = kiln_gpu_decode_records(&commands->gpu->host, bytes, size, &commands->records);
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(&commands->records, record));)
        if (kiln_gpu_is_work(record))
            kiln_gpu_follow_work(&commands->last, (const void *)record);
    commands->last_argument_count = KILN_GPU_MAX_ARGUMENTS;
    commands->last_vertex_buffer_count = KILN_GPU_MAX_VERTEX_BUFFERS;
    return commands->failure;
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

/* A work record that is being written. */
typedef struct work_writer {
    unsigned char *at;
    uint32_t has;
} work_writer;

KILN_GPU_HOT void put_part(work_writer *writer, uint32_t part, const void *from, size_t size) {
    memcpy(writer->at, from, size);
    writer->at += size;
    writer->has |= part;
}

/* Parts are whole 64-bit words. The caller has just stored them, and a wider load would stall on those stores. */
KILN_GPU_HOT void put_change(work_writer *writer, uint32_t part, void *last, const void *now, size_t size) {
    const uint64_t *words = now;
    uint64_t *before = last, *out = (void *)writer->at;
    uint64_t first = words[0], second = size > 8 ? words[1] : 0, third = size > 16 ? words[2] : 0;
    if (first == before[0] && (size <= 8 || second == before[1]) && (size <= 16 || third == before[2]))
        return;
    out[0] = before[0] = first;
    if (size > 8)
        out[1] = before[1] = second;
    if (size > 16)
        out[2] = before[2] = third;
    writer->at += size;
    writer->has |= part;
}

KILN_GPU_HOT void put_bindings(work_writer *writer, kiln_gpu_commands *commands, const kiln_gpu_draw_desc *draw) {
    static const kiln_gpu_argument none;
    kiln_gpu_work *last = &commands->last;
    const kiln_gpu_argument *arguments = draw->arguments;
    uint32_t i, count = draw->argument_count;
    for (i = 0; i < count; i++)
        put_change(writer, 1U << i, &last->arguments[i], &arguments[i], sizeof *arguments);
    for (; i < commands->last_argument_count; i++)
        put_change(writer, 1U << i, &last->arguments[i], &none, sizeof *arguments);
    commands->last_argument_count = count;

    const kiln_gpu_address *buffers = draw->vertex_buffers;
    count = draw->vertex_buffer_count;
    for (i = 0; i < count; i++)
        put_change(writer, (uint32_t)KILN_GPU_PART_VERTICES_0 << i, &last->vertex_buffers[i], &buffers[i],
                   sizeof *buffers);
    for (; i < commands->last_vertex_buffer_count; i++)
        put_change(writer, (uint32_t)KILN_GPU_PART_VERTICES_0 << i, &last->vertex_buffers[i], &none, sizeof *buffers);
    commands->last_vertex_buffer_count = count;

    put_change(writer, KILN_GPU_PART_PIPELINE, &last->pipeline, &draw->pipeline, sizeof draw->pipeline);
    if (draw->indices.buffer.bits) {
        put_change(writer, KILN_GPU_PART_INDICES, &last->indices, &draw->indices, sizeof draw->indices);
        writer->has |= KILN_GPU_INDEXED | (draw->short_indices ? KILN_GPU_SHORT_INDICES : 0U);
    }
}

/* A dispatch is recorded as a draw is, with its groups in place of the counts. */
KILN_GPU_HOT void add_work(kiln_gpu_commands *commands, kiln_gpu_record_type type, const kiln_gpu_draw_desc *draw) {
    enum {
        MOST = sizeof(kiln_gpu_work_record) + sizeof(kiln_gpu_work) + sizeof *draw->viewport + sizeof *draw->scissor +
               sizeof *draw->indirect
    };
    if (draw->argument_count > (draw->arguments ? KILN_GPU_MAX_ARGUMENTS : 0) ||
        draw->vertex_buffer_count > (draw->vertex_buffers ? KILN_GPU_MAX_VERTEX_BUFFERS : 0))
        refuse(commands, type, "its arguments or vertex buffers are null, or more than eight");
    if (!commands || commands->failure)
        return;
    kiln_gpu_vector *records = &commands->records;
    if (records->capacity - records->size < MOST &&
        kiln_gpu_vector_reserve(&commands->gpu->host, records, MOST) != KILN_OK) {
        commands->failure = KILN_ERROR_MEMORY;
        return;
    }
    kiln_gpu_work_record *record = (void *)(records->data + records->size);
    work_writer writer = {(unsigned char *)(record + 1), 0};
    put_bindings(&writer, commands, draw);
    if (draw->viewport)
        put_part(&writer, KILN_GPU_PART_VIEWPORT, draw->viewport, sizeof *draw->viewport);
    if (draw->scissor)
        put_part(&writer, KILN_GPU_PART_SCISSOR, draw->scissor, sizeof *draw->scissor);
    if (draw->stencil_reference)
        put_part(&writer, KILN_GPU_PART_STENCIL, &(uint64_t){draw->stencil_reference}, sizeof(uint64_t));
    record->record.type = type;
    if (draw->indirect) {
        kiln_gpu_indirect indirect = *draw->indirect;
        record->has = writer.has;
        indirect.draw_count = KILN_MAX(indirect.draw_count, 1U);
        indirect.stride = indirect.stride ? indirect.stride : kiln_gpu_indirect_size(record);
        put_part(&writer, KILN_GPU_PART_INDIRECT, &indirect, sizeof indirect);
    }
    record->record.size = (uint32_t)(writer.at - (unsigned char *)record);
    record->count = draw->count;
    record->first = draw->first;
    record->instance_count = draw->instance_count ? draw->instance_count : 1;
    record->first_instance = draw->first_instance;
    record->base_vertex = draw->base_vertex;
    record->has = writer.has;
    records->size += record->record.size;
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

void kiln_gpu_trace(kiln_gpu_commands *commands, const kiln_gpu_trace_desc *trace) {
    kiln_gpu_trace_desc ours;
    kiln_desc_read(&ours, sizeof ours, trace);
    add_work(commands, KILN_GPU_RECORD_TRACE,
             &(kiln_gpu_draw_desc){.pipeline = {ours.table.bits},
                                   .arguments = ours.arguments,
                                   .argument_count = ours.argument_count,
                                   .count = ours.size[0],
                                   .first = KILN_MAX(ours.size[1], 1U),
                                   .instance_count = ours.size[2]});
}

void kiln_gpu_build_structure(kiln_gpu_commands *commands, const kiln_gpu_structure_build_desc *build) {
    kiln_gpu_structure_build_desc ours;
    kiln_desc_read(&ours, sizeof ours, build);
    if (ours.source_count > (ours.sources ? KILN_GPU_MAX_GEOMETRIES : 0) ||
        ours.instance_count > (ours.instances ? KILN_GPU_MAX_INSTANCES : 0)) {
        refuse(commands, KILN_GPU_RECORD_BUILD, "its sources or instances are null, or more than a structure can have");
        return;
    }
    size_t sources = ours.source_count * sizeof *ours.sources, instances = ours.instance_count * sizeof *ours.instances;
    kiln_gpu_build_record *record = add_record(commands, KILN_GPU_RECORD_BUILD, sizeof *record + sources + instances);
    if (!record)
        return;
    record->structure = ours.structure;
    record->update = ours.update;
    record->source_count = ours.source_count;
    record->instance_count = ours.instance_count;
    if (sources)
        memcpy(record->sources, ours.sources, sources);
    if (instances)
        memcpy(record->sources + ours.source_count, ours.instances, instances);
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
    if (data)
        memcpy(record->data, data, (size_t)copy->size);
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
