/* Compiling draws and dispatches: the hot path. Each binding is compared with the one before, and only a change is
 * resolved, checked and passed on. */
#include "render/gpu/compile.h"

enum {
    MAX_INDIRECT_DRAWS = 1 << 30
};

static inline void note_change(kiln_gpu_compiler *compiler, uint32_t bit) {
    compiler->bindings.changed |= bit;
    compiler->known |= bit;
    compiler->binds++;
}

static kiln_result check_pipeline(const kiln_gpu_compiler *compiler, const kiln_gpu_object *pipeline, bool compute) {
    const kiln_gpu_subject *subject = &compiler->subject;
    if (pipeline->pipeline.compute != compute)
        return KILN_GPU_REJECT(subject, "gpu.pipeline", "'%s' is not a %s pipeline", pipeline->label,
                               compute ? "compute" : "graphics");
    if (compute)
        return KILN_OK;
    const kiln_gpu_target_formats *own = &pipeline->pipeline.targets, *pass = &compiler->targets;
    if (memcmp(own, pass, sizeof *own) != 0)
        return KILN_GPU_REJECT(subject, "gpu.pipeline",
                               "the targets of pipeline '%s' (first colour %s, depth %s, %u samples) are not those of "
                               "the pass (%s, %s, %u)",
                               pipeline->label, kiln_gpu_format_describe(own->colors[0])->name,
                               kiln_gpu_format_describe(own->depth)->name, (unsigned)own->samples,
                               kiln_gpu_format_describe(pass->colors[0])->name,
                               kiln_gpu_format_describe(pass->depth)->name, (unsigned)pass->samples);
    if (pipeline->pipeline.writes_depth && compiler->depth_read_only)
        return KILN_GPU_REJECT(subject, "gpu.pipeline", "'%s' writes a read-only depth target", pipeline->label);
    return KILN_OK;
}

static kiln_result change_pipeline(kiln_gpu_compiler *compiler, kiln_gpu_pipeline handle, bool compute) {
    kiln_gpu_object *pipeline;
    KILN_GPU_TRY(kiln_gpu_use(&compiler->subject, compiler->list, handle.bits, KILN_GPU_KIND_PIPELINE, &pipeline));
    KILN_GPU_TRY(check_pipeline(compiler, pipeline, compute));
    compiler->pipeline = handle;
    const kiln_gpu_object *previous = compiler->bindings.pipeline;
    if (pipeline == previous)
        return KILN_OK;
    uint32_t kept = 0;
    if (previous && previous->pipeline.compute == compute)
        while (kept < pipeline->pipeline.argument_count &&
               previous->pipeline.layouts[kept] == pipeline->pipeline.layouts[kept])
            kept++;
    compiler->known &= ~((uint32_t)KILN_GPU_CHANGED_ARGUMENTS >> kept << kept);
    compiler->bindings.pipeline = pipeline;
    note_change(compiler, KILN_GPU_CHANGED_PIPELINE);
    return KILN_OK;
}

static kiln_result change_views(kiln_gpu_compiler *compiler, uint32_t index, kiln_gpu_views handle) {
    kiln_gpu_object **views = &compiler->bindings.arguments[index].views;
    const kiln_gpu_object *pipeline = compiler->bindings.pipeline;
    KILN_GPU_TRY(kiln_gpu_use(&compiler->subject, compiler->list, handle.bits, KILN_GPU_KIND_VIEWS, views));
    if ((*views)->views.layout != pipeline->pipeline.layouts[index])
        return KILN_GPU_REJECT(&compiler->subject, "gpu.binding",
                               "views '%s' have another layout than argument %u of pipeline '%s'", (*views)->label,
                               (unsigned)index, pipeline->label);
    return KILN_OK;
}

static inline kiln_result set_argument(kiln_gpu_compiler *compiler, uint32_t index, const kiln_gpu_layout *layout,
                                       const kiln_gpu_argument *argument) {
    kiln_gpu_argument *last = &compiler->arguments[index];
    kiln_gpu_bound_argument *bound = &compiler->bindings.arguments[index];
    uint32_t bit = (uint32_t)KILN_GPU_CHANGED_ARGUMENT_0 << index;
    bool known = compiler->known & bit;
    bool new_views = layout->slot_count && (!known || argument->views.bits != last->views.bits);
    bool new_buffer = layout->constant_size && (!known || argument->constants.bits != last->constants.bits);
    bool new_offset = layout->constant_size && argument->offset != last->offset;
    if (!new_views && !new_buffer && !new_offset)
        return KILN_OK;
    if (!known)
        *bound = (kiln_gpu_bound_argument){0};
    if (new_views)
        KILN_GPU_TRY(change_views(compiler, index, argument->views));
    /* A new offset alone is the usual case. If it is wrong, the full check is there to say why. */
    if (new_buffer || (new_offset && (argument->offset % KILN_GPU_CONSTANT_ALIGNMENT ||
                                      argument->offset > bound->constants->buffer.size - layout->constant_size)))
        KILN_GPU_TRY(kiln_gpu_use_buffer(
            &compiler->subject, compiler->list, (kiln_gpu_address){argument->constants, argument->offset},
            layout->constant_size, KILN_GPU_CONSTANT_ALIGNMENT, KILN_GPU_STATE_CONSTANTS, &bound->constants));
    bound->offset = (uint32_t)argument->offset;
    *last = *argument;
    note_change(compiler, bit);
    return KILN_OK;
}

static inline kiln_result set_arguments(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                        const kiln_gpu_argument *arguments) {
    const kiln_gpu_object *pipeline = compiler->bindings.pipeline;
    uint32_t count = pipeline->pipeline.argument_count;
    if (record->argument_count < count)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.binding", "pipeline '%s' takes %u arguments, and it has %u",
                               pipeline->label, (unsigned)count, (unsigned)record->argument_count);
    for (uint32_t i = 0; i < count; i++)
        KILN_GPU_TRY(set_argument(compiler, i, &pipeline->pipeline.layouts[i]->layout, &arguments[i]));
    return KILN_OK;
}

static inline bool same_address(const kiln_gpu_address *a, const kiln_gpu_address *b) {
    return a->buffer.bits == b->buffer.bits && a->offset == b->offset;
}

static inline kiln_result set_vertex_buffers(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                             const kiln_gpu_address *buffers) {
    uint32_t streams = compiler->bindings.pipeline->pipeline.stream_mask;
    if (streams >> record->vertex_buffer_count)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.binding", "pipeline '%s' reads more vertex buffers than its %u",
                               compiler->bindings.pipeline->label, (unsigned)record->vertex_buffer_count);
    for (uint32_t i = 0; streams >> i; i++) {
        uint32_t bit = (uint32_t)KILN_GPU_CHANGED_VERTICES_0 << i;
        if (!(streams >> i & 1) || (compiler->known & bit && same_address(&buffers[i], &compiler->vertex_buffers[i])))
            continue;
        kiln_gpu_bound_buffer *bound = &compiler->bindings.vertex_buffers[i];
        KILN_GPU_TRY(kiln_gpu_use_buffer(&compiler->subject, compiler->list, buffers[i], 1, 4, KILN_GPU_STATE_VERTICES,
                                         &bound->buffer));
        bound->offset = buffers[i].offset;
        compiler->vertex_buffers[i] = buffers[i];
        note_change(compiler, bit);
    }
    return KILN_OK;
}

static inline kiln_result set_indices(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                      const kiln_gpu_address *indices) {
    kiln_gpu_bindings *bindings = &compiler->bindings;
    bool is_short = record->has & KILN_GPU_HAS_SHORT_INDICES;
    uint64_t size = is_short ? 2 : 4;
    if (!(compiler->known & KILN_GPU_CHANGED_INDICES) || !same_address(indices, &compiler->indices) ||
        is_short != bindings->short_indices) {
        KILN_GPU_TRY(kiln_gpu_use_buffer(&compiler->subject, compiler->list, *indices, size, size,
                                         KILN_GPU_STATE_INDICES, &bindings->indices.buffer));
        bindings->indices.offset = indices->offset;
        bindings->short_indices = is_short;
        compiler->indices = *indices;
        note_change(compiler, KILN_GPU_CHANGED_INDICES);
    }
    uint64_t span = ((uint64_t)record->first + record->count) * size;
    if (span > bindings->indices.buffer->buffer.size - indices->offset && !(record->has & KILN_GPU_HAS_INDIRECT))
        return kiln_gpu_check_range(&compiler->subject, bindings->indices.buffer, indices->offset, span, size);
    return KILN_OK;
}

static kiln_result change_viewport(kiln_gpu_compiler *compiler, const kiln_gpu_viewport *view) {
    float limit = (float)compiler->list->device->info.max_texture_size;
    /* Written so that a NaN fails. */
    if (!(view->width > 0 && view->width <= limit && view->height > 0 && view->height <= limit && view->x >= -limit &&
          view->x < limit && view->y >= -limit && view->y < limit && view->min_depth >= 0 && view->min_depth <= 1 &&
          view->max_depth >= 0 && view->max_depth <= 1))
        return KILN_GPU_REJECT(&compiler->subject, "gpu.range",
                               "a viewport needs an area, a place and size within %g, and depths from 0 to 1", limit);
    compiler->bindings.viewport = *view;
    note_change(compiler, KILN_GPU_CHANGED_VIEWPORT);
    return KILN_OK;
}

static kiln_gpu_rect clip(const kiln_gpu_rect *rect, const kiln_gpu_rect *whole) {
    uint32_t x = KILN_MIN(rect->x, whole->width), y = KILN_MIN(rect->y, whole->height);
    return (kiln_gpu_rect){x, y, KILN_MIN(rect->width, whole->width - x), KILN_MIN(rect->height, whole->height - y)};
}

static inline bool same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static inline kiln_result set_raster_state(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                           const kiln_gpu_work *work) {
    kiln_gpu_bindings *bindings = &compiler->bindings;
    const kiln_gpu_viewport *viewport = work->viewport ? work->viewport : &compiler->whole_viewport;
    if (!(compiler->known & KILN_GPU_CHANGED_VIEWPORT) || !same_bits(viewport, &bindings->viewport, sizeof *viewport))
        KILN_GPU_TRY(change_viewport(compiler, viewport));
    kiln_gpu_rect scissor = work->scissor ? clip(work->scissor, &compiler->whole_scissor) : compiler->whole_scissor;
    if (!(compiler->known & KILN_GPU_CHANGED_SCISSOR) || !same_bits(&scissor, &bindings->scissor, sizeof scissor)) {
        bindings->scissor = scissor;
        note_change(compiler, KILN_GPU_CHANGED_SCISSOR);
    }
    if (!(compiler->known & KILN_GPU_CHANGED_STENCIL) || record->stencil_reference != bindings->stencil_reference) {
        bindings->stencil_reference = record->stencil_reference;
        note_change(compiler, KILN_GPU_CHANGED_STENCIL);
    }
    return KILN_OK;
}

static kiln_result check_indirect(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                  const kiln_gpu_indirect *indirect) {
    const kiln_gpu_subject *subject = &compiler->subject;
    bool compute = record->record.type == KILN_GPU_RECORD_DISPATCH;
    kiln_gpu_object *buffer;
    if (!indirect->draw_count || indirect->draw_count > (compute ? 1 : MAX_INDIRECT_DRAWS) || indirect->stride % 4 ||
        indirect->stride < kiln_gpu_indirect_size(record) || (compute && indirect->count.buffer.bits))
        return KILN_GPU_REJECT(subject, "gpu.range", "its indirect count or stride is not one that it can have");
    KILN_GPU_TRY(kiln_gpu_use_buffer(subject, compiler->list, indirect->parameters,
                                     kiln_gpu_indirect_span(record, indirect), 4, KILN_GPU_STATE_INDIRECT, &buffer));
    if (!indirect->count.buffer.bits)
        return KILN_OK;
    if (!(compiler->list->device->info.features & KILN_GPU_FEATURE_INDIRECT_COUNT))
        return KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.feature", "the device has no indirect count");
    return kiln_gpu_use_buffer(subject, compiler->list, indirect->count, 4, 4, KILN_GPU_STATE_INDIRECT, &buffer);
}

static kiln_result check_groups(const kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record) {
    const uint32_t *limits = compiler->list->device->info.max_groups;
    for (int axis = 0; axis < 3; axis++)
        if (record->groups[axis] > limits[axis])
            return KILN_GPU_REFUSE(&compiler->subject, KILN_ERROR_LIMIT, "gpu.limit",
                                   "%u groups along %c are more than the device's %u", (unsigned)record->groups[axis],
                                   "xyz"[axis], (unsigned)limits[axis]);
    return KILN_OK;
}

kiln_result kiln_gpu_compile_work(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record) {
    kiln_gpu_bindings *bindings = &compiler->bindings;
    kiln_gpu_work work = kiln_gpu_work_of(record);
    bool compute = record->record.type == KILN_GPU_RECORD_DISPATCH;
    bindings->changed = 0;
    if (record->pipeline.bits != compiler->pipeline.bits || !record->pipeline.bits ||
        bindings->pipeline->pipeline.compute != compute)
        KILN_GPU_TRY(change_pipeline(compiler, record->pipeline, compute));
    KILN_GPU_TRY(set_arguments(compiler, record, work.arguments));
    if (compute) {
        KILN_GPU_TRY(check_groups(compiler, record));
    } else {
        KILN_GPU_TRY(set_vertex_buffers(compiler, record, work.vertex_buffers));
        if (work.indices)
            KILN_GPU_TRY(set_indices(compiler, record, work.indices));
        KILN_GPU_TRY(set_raster_state(compiler, record, &work));
    }
    if (work.indirect)
        KILN_GPU_TRY(check_indirect(compiler, record, work.indirect));
    compiler->draws++;
    return compiler->table->encode_work ? compiler->table->encode_work(compiler->list, record, bindings) : KILN_OK;
}
