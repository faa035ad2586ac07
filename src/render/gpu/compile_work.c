/* Compiling draws and dispatches: the hot path. Only the parts that a record brings are looked at, and only those that
 * differ from what is bound are resolved, checked and passed on. */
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
    if (pipeline->pipeline.compute != compute || pipeline->pipeline.group_count)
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

static kiln_result set_pipeline(kiln_gpu_compiler *compiler, bool compute) {
    kiln_gpu_object *pipeline;
    bool traces = compiler->subject.record->type == KILN_GPU_RECORD_TRACE;
    KILN_TRY(kiln_gpu_use(&compiler->subject, compiler->list, compiler->wanted.pipeline.bits,
                          traces ? KILN_GPU_KIND_SHADER_TABLE : KILN_GPU_KIND_PIPELINE, &pipeline));
    compiler->bindings.table = traces ? pipeline : NULL;
    if (traces)
        pipeline = pipeline->table.pipeline;
    else
        KILN_TRY(check_pipeline(compiler, pipeline, compute));
    compiler->checked |= KILN_GPU_PART_PIPELINE;
    const kiln_gpu_object *previous = compiler->bindings.pipeline;
    if (pipeline == previous)
        return KILN_OK;
    uint32_t kept = 0;
    if (previous && previous->pipeline.compute == compute && !previous->pipeline.group_count == !traces) {
        const kiln_gpu_object *const *before = previous->pipeline.layouts, *const *now = pipeline->pipeline.layouts;
        kept = memcmp(before, now, sizeof pipeline->pipeline.layouts) != 0 ? 0 : KILN_GPU_MAX_ARGUMENTS;
        while (kept < KILN_GPU_MAX_ARGUMENTS && before[kept] == now[kept])
            kept++;
    }
    compiler->bindings.pipeline = pipeline;
    note_change(compiler, KILN_GPU_PART_PIPELINE);
    compiler->known &= ~((uint32_t)KILN_GPU_PART_ARGUMENTS >> kept << kept);
    compiler->checked &= compiler->known;
    compiler->unusual_textures |= pipeline->pipeline.unusual_textures;
    return KILN_OK;
}

static kiln_result refuse_missing(const kiln_gpu_compiler *compiler, const char *what, uint32_t index) {
    return KILN_GPU_REJECT(&compiler->subject, "gpu.binding", "pipeline '%s' needs %s %u",
                           compiler->bindings.pipeline->label, what, (unsigned)index);
}

/* If anything is wrong, or the list has not met the buffer yet, the full check takes over. */
KILN_GPU_HOT kiln_result use_buffer(kiln_gpu_compiler *compiler, kiln_gpu_address at, uint64_t size, uint64_t alignment,
                                    kiln_gpu_states state, kiln_gpu_object **out) {
    kiln_gpu_object *buffer = *out = kiln_gpu_checked_part(compiler->list, at.buffer.bits);
    if (buffer && buffer->kind == KILN_GPU_KIND_BUFFER && buffer->buffer.usage & state &&
        !(at.offset & (alignment - 1)) && kiln_gpu_fits(at.offset, size, buffer->buffer.size))
        return KILN_OK;
    return kiln_gpu_use_buffer(&compiler->subject, compiler->list, at, size, alignment, state, out);
}

KILN_GPU_HOT kiln_result change_views(kiln_gpu_compiler *compiler, uint32_t index, kiln_gpu_views handle) {
    kiln_gpu_object *views;
    const kiln_gpu_object *pipeline = compiler->bindings.pipeline;
    KILN_TRY(kiln_gpu_use(&compiler->subject, compiler->list, handle.bits, KILN_GPU_KIND_VIEWS, &views));
    compiler->bindings.arguments[index].views = views;
    compiler->unusual_textures |= (uint32_t)views->views.unusual_textures << index;
    if (views->views.layout != pipeline->pipeline.layouts[index])
        return KILN_GPU_REJECT(&compiler->subject, "gpu.binding",
                               "views '%s' have another layout than argument %u of pipeline '%s'", views->label,
                               (unsigned)index, pipeline->label);
    return views->views.has_structures ? kiln_gpu_note_structures(compiler, views) : KILN_OK;
}

KILN_GPU_HOT kiln_result set_argument(kiln_gpu_compiler *compiler, uint32_t index) {
    const kiln_gpu_layout *layout = &compiler->bindings.pipeline->pipeline.layouts[index]->layout;
    const kiln_gpu_argument *argument = &compiler->wanted.arguments[index];
    kiln_gpu_argument *last = &compiler->arguments[index];
    kiln_gpu_bound_argument *bound = &compiler->bindings.arguments[index];
    uint32_t part = (uint32_t)KILN_GPU_PART_ARGUMENT_0 << index;
    bool changed = !(compiler->known & part);
    if (changed) {
        *bound = (kiln_gpu_bound_argument){0};
        *last = (kiln_gpu_argument){0};
    }
    if (layout->slot_count && (!bound->views || argument->views.bits != last->views.bits)) {
        if (!argument->views.bits)
            return refuse_missing(compiler, "views in argument", index);
        KILN_TRY(change_views(compiler, index, argument->views));
        last->views = argument->views;
        changed = true;
    }
    if (layout->constant_size) {
        bool same_buffer = bound->constants && argument->constants.bits == last->constants.bits;
        if (!same_buffer || argument->offset % KILN_GPU_CONSTANT_ALIGNMENT ||
            argument->offset > bound->constants->buffer.size - layout->constant_size) {
            if (!argument->constants.bits)
                return refuse_missing(compiler, "constants in argument", index);
            KILN_TRY(use_buffer(compiler, (kiln_gpu_address){argument->constants, argument->offset},
                                layout->constant_size, KILN_GPU_CONSTANT_ALIGNMENT, KILN_GPU_STATE_CONSTANTS,
                                &bound->constants));
            last->constants = argument->constants;
        }
        changed |= !same_buffer || argument->offset != bound->offset;
        bound->offset = (uint32_t)argument->offset;
    }
    if (changed)
        note_change(compiler, part);
    return KILN_OK;
}

static inline bool same_address(const kiln_gpu_address *a, const kiln_gpu_address *b) {
    return a->buffer.bits == b->buffer.bits && a->offset == b->offset;
}

KILN_GPU_HOT kiln_result set_vertex_buffer(kiln_gpu_compiler *compiler, uint32_t index) {
    const kiln_gpu_address *wanted = &compiler->wanted.vertex_buffers[index];
    kiln_gpu_bound_buffer *bound = &compiler->bindings.vertex_buffers[index];
    uint32_t part = (uint32_t)KILN_GPU_PART_VERTICES_0 << index;
    if (compiler->known & part && same_address(wanted, &compiler->vertex_buffers[index]))
        return KILN_OK;
    if (!wanted->buffer.bits)
        return refuse_missing(compiler, "vertex buffer", index);
    KILN_TRY(use_buffer(compiler, *wanted, 1, 4, KILN_GPU_STATE_VERTICES, &bound->buffer));
    bound->offset = wanted->offset;
    compiler->vertex_buffers[index] = *wanted;
    note_change(compiler, part);
    return KILN_OK;
}

KILN_GPU_HOT kiln_result set_indices(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record) {
    kiln_gpu_bindings *bindings = &compiler->bindings;
    const kiln_gpu_address *indices = &compiler->wanted.indices;
    bool is_short = record->has & KILN_GPU_SHORT_INDICES;
    uint64_t size = is_short ? 2 : 4;
    if (!bindings->indices.buffer || !same_address(indices, &compiler->indices) ||
        is_short != bindings->short_indices) {
        KILN_TRY(use_buffer(compiler, *indices, size, size, KILN_GPU_STATE_INDICES, &bindings->indices.buffer));
        bindings->indices.offset = indices->offset;
        bindings->short_indices = is_short;
        compiler->indices = *indices;
        note_change(compiler, KILN_GPU_PART_INDICES);
    }
    uint64_t span = ((uint64_t)record->first + record->count) * size;
    if (span > bindings->indices.buffer->buffer.size - indices->offset && !(record->has & KILN_GPU_PART_INDIRECT))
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
    note_change(compiler, KILN_GPU_PART_VIEWPORT);
    return KILN_OK;
}

static kiln_gpu_rect clip(const kiln_gpu_rect *rect, const kiln_gpu_rect *whole) {
    uint32_t x = KILN_MIN(rect->x, whole->width), y = KILN_MIN(rect->y, whole->height);
    return (kiln_gpu_rect){x, y, KILN_MIN(rect->width, whole->width - x), KILN_MIN(rect->height, whole->height - y)};
}

static inline bool same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static kiln_result set_raster_state(kiln_gpu_compiler *compiler) {
    const kiln_gpu_work *work = &compiler->wanted;
    uint8_t stencil_reference = work->stencil_reference ? (uint8_t)*work->stencil_reference : 0;
    kiln_gpu_bindings *bindings = &compiler->bindings;
    const kiln_gpu_viewport *viewport = work->viewport ? work->viewport : &compiler->whole_viewport;
    if (!(compiler->known & KILN_GPU_PART_VIEWPORT) || !same_bits(viewport, &bindings->viewport, sizeof *viewport))
        KILN_TRY(change_viewport(compiler, viewport));
    kiln_gpu_rect scissor = work->scissor ? clip(work->scissor, &compiler->whole_scissor) : compiler->whole_scissor;
    if (!(compiler->known & KILN_GPU_PART_SCISSOR) || !same_bits(&scissor, &bindings->scissor, sizeof scissor)) {
        bindings->scissor = scissor;
        note_change(compiler, KILN_GPU_PART_SCISSOR);
    }
    if (!(compiler->known & KILN_GPU_PART_STENCIL) || stencil_reference != bindings->stencil_reference) {
        bindings->stencil_reference = stencil_reference;
        note_change(compiler, KILN_GPU_PART_STENCIL);
    }
    return KILN_OK;
}

static kiln_result check_indirect(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record,
                                  const kiln_gpu_indirect *indirect) {
    const kiln_gpu_subject *subject = &compiler->subject;
    bool compute = record->record.type == KILN_GPU_RECORD_DISPATCH;
    kiln_gpu_object *buffer;
    compiler->bindings.indirect = indirect;
    if (!indirect->draw_count || indirect->draw_count > (compute ? 1 : MAX_INDIRECT_DRAWS) || indirect->stride % 4 ||
        indirect->stride < kiln_gpu_indirect_size(record) || (compute && indirect->count.buffer.bits))
        return KILN_GPU_REJECT(subject, "gpu.range", "its indirect count or stride is not one that it can have");
    KILN_TRY(kiln_gpu_use_buffer(subject, compiler->list, indirect->parameters,
                                 kiln_gpu_indirect_span(record, indirect), 4, KILN_GPU_STATE_INDIRECT, &buffer));
    if (!indirect->count.buffer.bits)
        return KILN_OK;
    if (!(compiler->list->device->info.features & KILN_GPU_FEATURE_INDIRECT_COUNT))
        return KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.feature", "the device has no indirect count");
    return kiln_gpu_use_buffer(subject, compiler->list, indirect->count, 4, 4, KILN_GPU_STATE_INDIRECT, &buffer);
}

static kiln_result check_trace(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record) {
    const uint32_t *most = compiler->list->device->info.max_trace_size, *size = record->groups;
    uint64_t area = (uint64_t)size[0] * size[1];
    if (record->has & KILN_GPU_PART_INDIRECT)
        return KILN_GPU_REJECT(&compiler->subject, "gpu.range", "a trace cannot be indirect");
    if (size[0] > most[0] || size[1] > most[1] || size[2] > most[2] || area > KILN_GPU_MAX_RAYS ||
        area * size[2] > KILN_GPU_MAX_RAYS)
        return KILN_GPU_REFUSE(&compiler->subject, KILN_ERROR_LIMIT, "gpu.limit",
                               "it has %ux%ux%u rays; the device allows %ux%ux%u, and %d in all", (unsigned)size[0],
                               (unsigned)size[1], (unsigned)size[2], (unsigned)most[0], (unsigned)most[1],
                               (unsigned)most[2], KILN_GPU_MAX_RAYS);
    return compiler->list->is_untrusted ? kiln_gpu_note_trace(compiler) : KILN_OK;
}

static kiln_result check_groups(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record) {
    if (compiler->bindings.table)
        return check_trace(compiler, record);
    const uint32_t *limits = compiler->list->device->info.max_groups;
    for (int axis = 0; axis < 3; axis++)
        if (record->groups[axis] > limits[axis])
            return KILN_GPU_REFUSE(&compiler->subject, KILN_ERROR_LIMIT, "gpu.limit",
                                   "%u groups along %c are more than the device's %u", (unsigned)record->groups[axis],
                                   "xyz"[axis], (unsigned)limits[axis]);
    return KILN_OK;
}

KILN_GPU_HOT kiln_result compile_one(kiln_gpu_compiler *compiler, const kiln_gpu_work_record *record, bool compute) {
    uint32_t has = record->has;
    kiln_gpu_follow_work(&compiler->wanted, record);
    compiler->bindings.changed = 0;
    compiler->checked &= ~has;
    if (!(compiler->checked & KILN_GPU_PART_PIPELINE))
        KILN_TRY(set_pipeline(compiler, compute));
    uint32_t unchecked = compiler->bindings.pipeline->pipeline.parts & ~compiler->checked;
    /* Raster state lasts for one record, so the next has to be looked at too. */
    compiler->checked |= unchecked & ~(has & KILN_GPU_PART_RASTER);
    for (uint32_t left = unchecked & KILN_GPU_PART_ARGUMENTS; left; left &= left - 1)
        KILN_TRY(set_argument(compiler, kiln_gpu_lowest_bit(left)));
    if (compiler->unusual_textures &&
        compiler->bindings.changed & (compiler->unusual_textures | KILN_GPU_PART_PIPELINE))
        KILN_TRY(kiln_gpu_check_texture_needs(&compiler->subject, &compiler->bindings));
    for (uint32_t left = unchecked & KILN_GPU_PART_VERTICES; left; left &= left - 1)
        KILN_TRY(set_vertex_buffer(compiler, kiln_gpu_lowest_bit(left) - KILN_GPU_MAX_ARGUMENTS));
    if (unchecked & KILN_GPU_PART_RASTER)
        KILN_TRY(set_raster_state(compiler));
    if (compute)
        KILN_TRY(check_groups(compiler, record));
    else if (has & KILN_GPU_INDEXED)
        KILN_TRY(set_indices(compiler, record));
    if (compiler->wanted.indirect)
        KILN_TRY(check_indirect(compiler, record, compiler->wanted.indirect));
    compiler->draws++;
    return compiler->table->encode_work ? compiler->table->encode_work(compiler->list, record, &compiler->bindings)
                                        : KILN_OK;
}

KILN_GPU_HOT kiln_result compile_run(kiln_gpu_compiler *compiler, const kiln_gpu_vector *records, bool compute) {
    kiln_gpu_subject *subject = &compiler->subject;
    const unsigned char *at = (const void *)subject->record, *end = records->data + records->size;
    uint32_t type = subject->record->type;
    /* The run before may have been of the other type, or in another pass. */
    compiler->checked &= ~(uint32_t)(KILN_GPU_PART_PIPELINE | KILN_GPU_PART_RASTER);
    for (;; subject->index++) {
        const kiln_gpu_work_record *record = (const void *)at;
        subject->record = &record->record;
        at += record->record.size;
        KILN_TRY(compile_one(compiler, record, compute));
        if (at == end || ((const kiln_gpu_record *)(const void *)at)->type != type)
            return KILN_OK;
    }
}

/* Draws get a loop of their own. */
kiln_result kiln_gpu_compile_work(kiln_gpu_compiler *compiler, const kiln_gpu_vector *records) {
    return compiler->subject.record->type == KILN_GPU_RECORD_DRAW ? compile_run(compiler, records, false)
                                                                  : compile_run(compiler, records, true);
}
