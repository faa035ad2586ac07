/* Compiling a list: the walk over its records, and the checks of passes, barriers, timestamps and markers. */
#include "render/gpu/compile.h"

#include <stdlib.h>

static kiln_result check_resolve(kiln_gpu_compiler *compiler, const kiln_gpu_target *target,
                                 const kiln_gpu_texture_desc *source) {
    kiln_gpu_object *resolve;
    KILN_TRY(kiln_gpu_use_texture(&compiler->subject, compiler->list, target->resolve, (kiln_gpu_subresources){0},
                                  KILN_GPU_STATE_COLOR_TARGET, &resolve));
    const kiln_gpu_texture_desc *desc = &resolve->texture;
    if (source->samples == 1 || desc->samples != 1 || desc->format != source->format || desc->width != source->width ||
        desc->height != source->height || kiln_gpu_format_describe(desc->format)->integer)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.pass",
                               "'%s' cannot resolve into '%s', which must be the same but for having one sample",
                               source->label, desc->label);
    return KILN_OK;
}

static kiln_result check_target(kiln_gpu_compiler *compiler, const kiln_gpu_pass_record *pass, uint32_t index) {
    const kiln_gpu_subject *subject = &compiler->subject;
    const kiln_gpu_target *target = &pass->targets[index];
    bool is_depth = index == pass->color_count;
    kiln_gpu_object *texture;
    KILN_TRY(kiln_gpu_use_texture(subject, compiler->list, target->texture,
                                  (kiln_gpu_subresources){target->mip, 1, target->layer, 1},
                                  kiln_gpu_target_state(pass, index), &texture));
    const kiln_gpu_texture_desc *desc = &texture->texture;
    if ((unsigned)target->load > KILN_GPU_LOAD_DISCARD || (unsigned)target->store > KILN_GPU_STORE_READ_ONLY ||
        (target->store == KILN_GPU_STORE_READ_ONLY && (!is_depth || target->load != KILN_GPU_LOAD_KEEP)))
        return KILN_GPU_REJECT(subject, "gpu.pass", "target '%s' has a load or store that it cannot have", desc->label);
    const float *clear = target->clear;
    if (is_depth && !(clear[0] >= 0 && clear[0] <= 1 && clear[1] >= 0 && clear[1] <= 255))
        return KILN_GPU_REJECT(subject, "gpu.pass",
                               "depth clears to between 0 and 1, and stencil to between 0 and 255");
    for (const kiln_gpu_target *earlier = pass->targets; earlier < target; earlier++) {
        if (earlier->texture.bits == target->texture.bits && earlier->layer == target->layer)
            return KILN_GPU_REJECT(subject, "gpu.pass", "'%s' is a target twice", desc->label);
        if (target->resolve.bits && earlier->resolve.bits == target->resolve.bits)
            return KILN_GPU_REJECT(subject, "gpu.pass", "two targets resolve into '%s'",
                                   kiln_gpu_part(compiler->list, target->resolve.bits)->label);
    }
    if (target->resolve.bits)
        KILN_TRY(check_resolve(compiler, target, desc));

    kiln_gpu_rect area = {0, 0, kiln_gpu_mip_size(desc->width, target->mip),
                          kiln_gpu_mip_size(desc->height, target->mip)};
    if (index && (area.width != compiler->whole_scissor.width || area.height != compiler->whole_scissor.height ||
                  desc->samples != compiler->targets.samples))
        return KILN_GPU_REJECT(subject, "gpu.pass", "target '%s' differs from the first in size or samples",
                               desc->label);
    compiler->whole_scissor = area;
    compiler->whole_viewport = (kiln_gpu_viewport){0, 0, (float)area.width, (float)area.height, 0, 1};
    compiler->targets.samples = desc->samples;
    *(is_depth ? &compiler->targets.depth : &compiler->targets.colors[index]) = desc->format;
    compiler->depth_read_only = target->store == KILN_GPU_STORE_READ_ONLY;
    return KILN_OK;
}

static kiln_result check_pass(kiln_gpu_compiler *compiler, const kiln_gpu_pass_record *pass) {
    if (!pass->color_count && !pass->depth_count)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.pass", "a pass needs a target");
    compiler->targets = (kiln_gpu_target_formats){0};
    for (uint32_t i = 0; i < pass->color_count + pass->depth_count; i++)
        KILN_TRY(check_target(compiler, pass, i));
    compiler->in_pass = true;
    compiler->pass_marker_depth = compiler->marker_depth;
    return KILN_OK;
}

static kiln_result check_barrier(kiln_gpu_compiler *compiler, const kiln_gpu_barrier *barrier) {
    const kiln_gpu_subject *subject = &compiler->subject;
    kiln_gpu_states states = barrier->before | barrier->after;
    kiln_gpu_object *resource;
    if (!barrier->after || !!barrier->buffer.bits + !!barrier->texture.bits + !!barrier->structure.bits > 1)
        return KILN_GPU_REJECT(subject, "gpu.barrier",
                               "a barrier needs `after`, and just one buffer, texture or structure");
    if (barrier->structure.bits && (!barrier->before || states & ~(kiln_gpu_states)KILN_GPU_STRUCTURE_STATES))
        return KILN_GPU_REJECT(subject, "gpu.barrier", "a structure's states are STRUCTURE_READ and STRUCTURE_WRITE");
    if (barrier->structure.bits)
        return kiln_gpu_use(subject, compiler->list, barrier->structure.bits, KILN_GPU_KIND_STRUCTURE, &resource);
    if (barrier->buffer.bits)
        return kiln_gpu_use_buffer(subject, compiler->list, (kiln_gpu_address){barrier->buffer, 0}, 1, 1, states,
                                   &resource);
    KILN_TRY(kiln_gpu_use_texture(subject, compiler->list, barrier->texture, barrier->subresources, states, &resource));
    if (!kiln_gpu_is_texture_state(barrier->before) || !kiln_gpu_is_texture_state(barrier->after))
        return KILN_GPU_REJECT(subject, "gpu.barrier", "texture '%s' cannot be in several states: %s to %s",
                               resource->label, kiln_gpu_name_states(barrier->before).text,
                               kiln_gpu_name_states(barrier->after).text);
    return KILN_OK;
}

static kiln_result check_barriers(kiln_gpu_compiler *compiler, const kiln_gpu_barriers_record *batch) {
    for (uint64_t i = 0; i < batch->count; i++)
        KILN_TRY(check_barrier(compiler, &batch->barriers[i]));
    return KILN_OK;
}

static kiln_result check_timestamp(kiln_gpu_compiler *compiler, const kiln_gpu_timestamp_record *stamp) {
    const kiln_gpu_subject *subject = &compiler->subject;
    kiln_gpu_object *timer;
    KILN_TRY(kiln_gpu_use(subject, compiler->list, stamp->timer.bits, KILN_GPU_KIND_TIMER, &timer));
    if (stamp->index >= timer->timer.count)
        return KILN_GPU_REJECT(subject, "gpu.range", "timer '%s' has %u timestamps, so none at %llu", timer->label,
                               (unsigned)timer->timer.count, (unsigned long long)stamp->index);
    return kiln_gpu_vector_add(subject->host, &compiler->timestamps, stamp, sizeof *stamp);
}

static int compare_timestamps(const void *a, const void *b) {
    return memcmp(a, b, sizeof(kiln_gpu_timestamp_record));
}

static kiln_result check_timestamps_distinct(kiln_gpu_compiler *compiler) {
    kiln_gpu_timestamp_record *stamps = KILN_GPU_ITEMS(kiln_gpu_timestamp_record, compiler->timestamps);
    size_t count = KILN_GPU_LENGTH(kiln_gpu_timestamp_record, compiler->timestamps);
    if (count > 1)
        qsort(stamps, count, sizeof *stamps, compare_timestamps);
    for (size_t i = 1; i < count; i++)
        if (compare_timestamps(&stamps[i - 1], &stamps[i]) == 0)
            return KILN_GPU_REJECT(&compiler->subject, "gpu.timestamp", "it writes timestamp %u of '%s' twice",
                                   (unsigned)stamps[i].index,
                                   kiln_gpu_part(compiler->list, stamps[i].timer.bits)->label);
    return KILN_OK;
}

static kiln_result check_marker(kiln_gpu_compiler *compiler, const kiln_gpu_marker_record *marker) {
    if (!marker->size || marker->name[marker->size - 1])
        return KILN_GPU_REJECT(&compiler->subject, "gpu.marker", "its name has no end");
    compiler->marker_depth++;
    return KILN_OK;
}

/* Whether the command may stand where it does: on this queue, and inside or outside a pass. */
static kiln_result check_position(const kiln_gpu_compiler *compiler, const kiln_gpu_record *record) {
    const kiln_gpu_subject *subject = &compiler->subject;
    kiln_gpu_queue queue = compiler->list->list.queue;
    if (queue != KILN_GPU_QUEUE_GRAPHICS && !(kiln_gpu_record_queues(record) >> queue & 1))
        return KILN_GPU_REJECT(subject, "gpu.queue", "it cannot run on the %s queue", kiln_gpu_queue_name(queue));
    switch (record->type) {
    case KILN_GPU_RECORD_DRAW:
    case KILN_GPU_RECORD_END_PASS:
        return compiler->in_pass ? KILN_OK : KILN_GPU_REJECT(subject, "gpu.pass", "it is outside a pass");
    case KILN_GPU_RECORD_TIMESTAMP:
    case KILN_GPU_RECORD_BEGIN_MARKER:
    case KILN_GPU_RECORD_END_MARKER: return KILN_OK;
    default: return compiler->in_pass ? KILN_GPU_REJECT(subject, "gpu.pass", "it is inside a pass") : KILN_OK;
    }
}

static kiln_result check_record(kiln_gpu_compiler *compiler, const kiln_gpu_record *record) {
    const void *command = record;
    switch (record->type) {
    case KILN_GPU_RECORD_BEGIN_PASS: return check_pass(compiler, command);
    case KILN_GPU_RECORD_BARRIERS: return check_barriers(compiler, command);
    case KILN_GPU_RECORD_BUILD: return kiln_gpu_check_build(compiler, command);
    case KILN_GPU_RECORD_TIMESTAMP: return check_timestamp(compiler, command);
    case KILN_GPU_RECORD_BEGIN_MARKER: return check_marker(compiler, command);
    case KILN_GPU_RECORD_END_PASS:
        if (compiler->marker_depth != compiler->pass_marker_depth)
            return KILN_GPU_REJECT(&compiler->subject, "gpu.marker", "a marker that began in the pass has not ended");
        compiler->in_pass = false;
        compiler->pass_marker_depth = 0;
        return KILN_OK;
    case KILN_GPU_RECORD_END_MARKER:
        if (compiler->marker_depth == compiler->pass_marker_depth)
            return KILN_GPU_REJECT(&compiler->subject, "gpu.marker", "no marker has begun at this level");
        compiler->marker_depth--;
        return KILN_OK;
    default: return kiln_gpu_check_copy(compiler, command);
    }
}

static kiln_result compile_records(kiln_gpu_compiler *compiler, const kiln_gpu_vector *records) {
    kiln_gpu_subject *subject = &compiler->subject;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record)); subject->index++) {
        subject->record = record;
        KILN_TRY(check_position(compiler, record));
        if (kiln_gpu_is_work(record)) {
            KILN_TRY(kiln_gpu_compile_work(compiler, records));
            record = subject->record;
            continue;
        }
        KILN_TRY(check_record(compiler, record));
        if (compiler->table->encode)
            KILN_TRY(compiler->table->encode(compiler->list, record));
    }
    subject->record = NULL;
    if (compiler->in_pass)
        return KILN_GPU_REJECT(subject, "gpu.pass", "its last pass does not end");
    if (compiler->marker_depth)
        return KILN_GPU_REJECT(subject, "gpu.marker", "a marker does not end");
    KILN_TRY(check_timestamps_distinct(compiler));
    return kiln_gpu_check_parts(compiler->list);
}

static kiln_result create_list(kiln_gpu_object *list, const kiln_gpu_list_desc *desc) {
    kiln_gpu_device *device = list->device;
    kiln_gpu_compiler compiler = {.subject = kiln_gpu_about(list), .list = list, .table = device->table};
    if (!desc->commands || desc->commands->gpu != device->gpu || (unsigned)desc->queue >= KILN_GPU_QUEUE_COUNT)
        return KILN_GPU_REJECT(&compiler.subject, "gpu.desc", "it needs a queue, and commands of the same kiln_gpu");
    if (desc->commands->failure)
        return KILN_GPU_REFUSE(&compiler.subject, desc->commands->failure, "gpu.recording",
                               "a command was not recorded");
    list->list.queue = desc->queue;
    KILN_TRY(kiln_gpu_object_create(list, &desc->commands->records));
    kiln_result result = compile_records(&compiler, &desc->commands->records);
    kiln_gpu_vector_free(device->host, &compiler.timestamps);
    if (result == KILN_OK) {
        device->draws += compiler.draws;
        device->binds += compiler.binds;
        result = device->table->finish_list(device->native, list);
    }
    return kiln_gpu_watch(device, result);
}

kiln_result kiln_gpu_compile(kiln_gpu_device *device, const kiln_gpu_list_desc *desc, kiln_gpu_list *handle) {
    kiln_gpu_list_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_LIST, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_list(object, &ours), &handle->bits);
}
