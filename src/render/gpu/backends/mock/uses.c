/* What each command reads and writes. With no shader to run, all that is bound counts as used. */
#include "render/gpu/backends/mock/mock.h"

enum {
    MAX_NAMED_MARKERS = 32
};

/* A size of zero is unknown, as that of vertices is, and counts as the rest. In upload memory it counts as one byte,
 * because the rest of a ring buffer is the host's to write. */
static kiln_result use_address(mock_check *check, const kiln_gpu_object *list, kiln_gpu_address at, uint64_t size,
                               kiln_gpu_states state) {
    kiln_gpu_object *buffer = kiln_gpu_checked_part(list, at.buffer.bits);
    if (!size)
        size = buffer->buffer.memory == KILN_GPU_MEMORY_UPLOAD ? 1 : buffer->buffer.size - at.offset;
    return mock_use_buffer(check, buffer, at.offset, size, state);
}

static kiln_result use_views(mock_check *check, const kiln_gpu_object *views, const kiln_gpu_object *table) {
    for (uint32_t i = 0; i < views->views.count; i++) {
        const kiln_gpu_bound_view *bound = &views->views.items[i];
        kiln_gpu_states state = kiln_gpu_slot_state(bound->slot->type);
        if (bound->object && bound->object->kind == KILN_GPU_KIND_BUFFER)
            KILN_TRY(mock_use_buffer(check, bound->object, bound->view.offset, bound->view.size, state));
        else if (bound->object && bound->object->kind == KILN_GPU_KIND_TEXTURE)
            KILN_TRY(mock_use_texture(check, bound->object, bound->view.subresources, NULL, state));
        else if (bound->object && bound->object->kind == KILN_GPU_KIND_STRUCTURE)
            KILN_TRY(mock_trace_structure(check, bound->object, table));
    }
    return KILN_OK;
}

static kiln_result use_geometry(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_work_record *record,
                                uint32_t streams) {
    const kiln_gpu_work *work = &check->work;
    for (uint32_t i = 0; streams >> i; i++)
        if (streams >> i & 1)
            KILN_TRY(use_address(check, list, work->vertex_buffers[i], 0, KILN_GPU_STATE_VERTICES));
    if (!(record->has & KILN_GPU_INDEXED) || (!work->indirect && !record->count))
        return KILN_OK;
    uint64_t size = work->indirect ? 0 : record->has & KILN_GPU_SHORT_INDICES ? 2 : 4;
    kiln_gpu_address first = {work->indices.buffer, work->indices.offset + record->first * size};
    return use_address(check, list, first, record->count * size, KILN_GPU_STATE_INDICES);
}

static kiln_result use_work(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_work_record *record) {
    kiln_gpu_work *work = &check->work;
    kiln_gpu_follow_work(work, record);
    const kiln_gpu_object *pipeline = kiln_gpu_checked_part(list, work->pipeline.bits);
    const kiln_gpu_object *table = record->record.type == KILN_GPU_RECORD_TRACE ? pipeline : NULL;
    pipeline = table ? table->table.pipeline : pipeline;
    for (uint32_t i = 0; i < pipeline->pipeline.argument_count; i++) {
        const kiln_gpu_layout *layout = &pipeline->pipeline.layouts[i]->layout;
        const kiln_gpu_argument *argument = &work->arguments[i];
        if (layout->constant_size)
            KILN_TRY(use_address(check, list, (kiln_gpu_address){argument->constants, argument->offset},
                                 layout->constant_size, KILN_GPU_STATE_CONSTANTS));
        if (layout->slot_count)
            KILN_TRY(use_views(check, kiln_gpu_checked_part(list, argument->views.bits), table));
    }
    if (work->indirect)
        KILN_TRY(use_address(check, list, work->indirect->parameters, kiln_gpu_indirect_span(record, work->indirect),
                             KILN_GPU_STATE_INDIRECT));
    if (work->indirect && work->indirect->count.buffer.bits)
        KILN_TRY(use_address(check, list, work->indirect->count, 4, KILN_GPU_STATE_INDIRECT));
    return pipeline->pipeline.compute ? KILN_OK : use_geometry(check, list, record, pipeline->pipeline.stream_mask);
}

static kiln_result use_targets(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_pass_record *pass) {
    for (uint32_t i = 0; i < pass->color_count + pass->depth_count; i++) {
        const kiln_gpu_target *target = &pass->targets[i];
        KILN_TRY(mock_use_texture(check, kiln_gpu_checked_part(list, target->texture.bits),
                                  (kiln_gpu_subresources){target->mip, 1, target->layer, 1}, NULL,
                                  kiln_gpu_target_state(pass, i)));
        if (target->resolve.bits)
            KILN_TRY(mock_use_texture(check, kiln_gpu_checked_part(list, target->resolve.bits),
                                      (kiln_gpu_subresources){0, 1, 0, 1}, NULL, KILN_GPU_STATE_COLOR_TARGET));
    }
    return KILN_OK;
}

static kiln_result use_copy_end(mock_check *check, const kiln_gpu_copy_end *end, kiln_gpu_states state) {
    const kiln_gpu_region *at = &end->region;
    if (!end->object)
        return KILN_OK;
    if (end->object->kind == KILN_GPU_KIND_BUFFER)
        return mock_use_buffer(check, end->object, end->offset, end->rows.size, state);
    mock_box box = {{at->x, at->y, at->z}, {at->x + at->width, at->y + at->height, at->z + at->depth}};
    return mock_use_texture(check, end->object, (kiln_gpu_subresources){at->mip, 1, at->layer, 1}, &box, state);
}

static kiln_result use_build(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_build_record *build) {
    const kiln_gpu_geometry *geometries = kiln_gpu_checked_part(list, build->structure.bits)->structure.desc.geometries;
    for (uint32_t i = 0; i < build->source_count; i++) {
        KILN_TRY(use_address(check, list, build->sources[i].points, kiln_gpu_points_span(&geometries[i]),
                             KILN_GPU_STATE_BUILD_INPUT));
        if (geometries[i].index_size)
            KILN_TRY(use_address(check, list, build->sources[i].indices, kiln_gpu_indices_span(&geometries[i]),
                                 KILN_GPU_STATE_BUILD_INPUT));
    }
    return mock_build_structure(check, list, build);
}

static kiln_result use_record(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_record *record) {
    const void *command = record;
    if (kiln_gpu_is_work(record))
        return use_work(check, list, command);
    if (record->type == KILN_GPU_RECORD_BUILD)
        return use_build(check, list, command);
    if (record->type == KILN_GPU_RECORD_BEGIN_PASS)
        return use_targets(check, list, command);
    if (record->type == KILN_GPU_RECORD_BARRIERS) {
        const kiln_gpu_barriers_record *batch = command;
        for (const kiln_gpu_barrier *barrier = batch->barriers; barrier < batch->barriers + batch->count; barrier++)
            KILN_TRY(mock_barrier(check, kiln_gpu_barrier_resource(list, barrier), barrier));
    } else if (kiln_gpu_is_copy(record)) {
        kiln_gpu_copy copy = kiln_gpu_resolve_copy(list, command);
        KILN_TRY(use_copy_end(check, &copy.from, KILN_GPU_STATE_COPY_SOURCE));
        KILN_TRY(use_copy_end(check, &copy.to, KILN_GPU_STATE_COPY_DEST));
    }
    return KILN_OK;
}

kiln_result mock_check_list(mock_check *check, const kiln_gpu_object *list) {
    const kiln_gpu_vector *records = &((mock_list *)list->native)->records;
    const char *markers[MAX_NAMED_MARKERS] = {0};
    uint32_t depth = 0;
    check->list = list->label;
    check->index = 0;
    check->work = (kiln_gpu_work){0};
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record)); check->index++) {
        if (record->type == KILN_GPU_RECORD_BEGIN_MARKER && ++depth < MAX_NAMED_MARKERS)
            markers[depth] = ((const kiln_gpu_marker_record *)(const void *)record)->name;
        depth -= record->type == KILN_GPU_RECORD_END_MARKER;
        check->marker = markers[KILN_MIN(depth, MAX_NAMED_MARKERS - 1U)];
        check->name = kiln_gpu_record_name(record);
        check->command++;
        KILN_TRY(use_record(check, list, record));
    }
    return KILN_OK;
}
