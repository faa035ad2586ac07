/* Acceleration structures. What one holds changes as lists run, so a list notes its builds and uses when it is
 * compiled, and each submission replays those notes. No back end ever meets an unbuilt structure or a dangling one. */
#include "render/gpu/compile.h"

#include <math.h>

enum {
    INSTANCE_FLAGS = KILN_GPU_INSTANCE_TWO_SIDED | KILN_GPU_INSTANCE_FRONT_CLOCKWISE | KILN_GPU_INSTANCE_OPAQUE |
                     KILN_GPU_INSTANCE_NON_OPAQUE,
    OPACITIES = KILN_GPU_INSTANCE_OPAQUE | KILN_GPU_INSTANCE_NON_OPAQUE,
    MAX_STRIDE = 2048,
};

static kiln_result complete_geometry(const kiln_gpu_subject *subject, kiln_gpu_geometry *geometry, unsigned index) {
    bool boxes = geometry->type == KILN_GPU_GEOMETRY_BOXES;
    uint32_t size = kiln_gpu_point_size(geometry), alignment = boxes ? 8 : 4;
    if ((unsigned)geometry->type > KILN_GPU_GEOMETRY_BOXES || !geometry->count)
        return KILN_GPU_REJECT(subject, "gpu.desc", "geometry %u needs a type and a count", index);
    geometry->stride = geometry->stride ? geometry->stride : size;
    if (geometry->stride < size || geometry->stride > MAX_STRIDE || geometry->stride % alignment)
        return KILN_GPU_REJECT(subject, "gpu.desc", "the stride of geometry %u must be a multiple of %u, from %u to %d",
                               index, (unsigned)alignment, (unsigned)size, MAX_STRIDE);
    if (geometry->index_size
            ? boxes || !geometry->vertex_count || (geometry->index_size != 2 && geometry->index_size != 4)
            : geometry->vertex_count)
        return KILN_GPU_REJECT(subject, "gpu.desc",
                               "geometry %u needs an `index_size` of 2 or 4 and a `vertex_count`, or neither; boxes "
                               "have neither",
                               index);
    return KILN_OK;
}

static kiln_result copy_geometries(const kiln_gpu_subject *subject, kiln_gpu_structure_desc *desc,
                                   const kiln_gpu_geometry *given) {
    kiln_gpu_geometry *copy = kiln_gpu_allocate(subject->host, desc->geometry_count, sizeof *copy);
    if (!(desc->geometries = copy))
        return KILN_ERROR_MEMORY;
    uint64_t primitives = 0;
    for (uint32_t i = 0; i < desc->geometry_count; i++) {
        copy[i] = given[i];
        KILN_TRY(complete_geometry(subject, &copy[i], i));
        if (copy[i].type != copy[0].type)
            return KILN_GPU_REJECT(subject, "gpu.desc", "it cannot hold both triangles and boxes");
        primitives += copy[i].count;
    }
    if (primitives > KILN_GPU_MAX_PRIMITIVES)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit", "it may have %d triangles or boxes",
                               KILN_GPU_MAX_PRIMITIVES);
    return KILN_OK;
}

static kiln_result create_structure(kiln_gpu_object *object, const kiln_gpu_structure_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    KILN_TRY(kiln_gpu_need_rays(&subject, object->device, KILN_GPU_FEATURE_RAY_TRACING));
    if (!desc->geometry_count == !desc->instance_count || (desc->geometry_count && !desc->geometries))
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it needs geometries or an `instance_count`, but not both");
    if (desc->geometry_count > KILN_GPU_MAX_GEOMETRIES || desc->instance_count > KILN_GPU_MAX_INSTANCES)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_LIMIT, "gpu.limit", "it may have %d geometries or %d instances",
                               KILN_GPU_MAX_GEOMETRIES, KILN_GPU_MAX_INSTANCES);
    kiln_gpu_structure_desc *ours = &object->structure.desc;
    *ours = *desc;
    ours->label = object->label;
    KILN_TRY(copy_geometries(&subject, ours, desc->geometries));
    return kiln_gpu_object_create(object, ours);
}

kiln_result kiln_gpu_load_structure(kiln_gpu_device *device, const kiln_gpu_structure_desc *desc,
                                    kiln_gpu_structure *handle) {
    kiln_gpu_structure_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_STRUCTURE, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_structure(object, &ours), &handle->bits);
}

/* ---- Compiling ---- */

static kiln_result check_source(kiln_gpu_compiler *compiler, const kiln_gpu_geometry *geometry,
                                const kiln_gpu_geometry_source *source) {
    kiln_gpu_object *buffer;
    KILN_TRY(kiln_gpu_use_buffer(&compiler->subject, compiler->list, source->points, kiln_gpu_points_span(geometry),
                                 geometry->type == KILN_GPU_GEOMETRY_BOXES ? 8 : 4, KILN_GPU_STATE_BUILD_INPUT,
                                 &buffer));
    if (!geometry->index_size)
        return KILN_OK;
    return kiln_gpu_use_buffer(&compiler->subject, compiler->list, source->indices, kiln_gpu_indices_span(geometry),
                               geometry->index_size, KILN_GPU_STATE_BUILD_INPUT, &buffer);
}

static kiln_result check_instance(kiln_gpu_compiler *compiler, kiln_gpu_object *contents,
                                  const kiln_gpu_instance *instance, unsigned index) {
    const kiln_gpu_subject *subject = &compiler->subject;
    kiln_gpu_object *child;
    KILN_TRY(kiln_gpu_use(subject, compiler->list, instance->structure.bits, KILN_GPU_KIND_STRUCTURE, &child));
    if (kiln_gpu_is_top_level(child))
        return KILN_GPU_REJECT(subject, "gpu.structure", "instance %u is of '%s', which is itself made of instances",
                               index, child->label);
    for (int i = 0; i < 12; i++)
        if (!isfinite(instance->transform[i / 4][i % 4]))
            return KILN_GPU_REJECT(subject, "gpu.range", "the transform of instance %u is not finite", index);
    if ((instance->id | instance->hit_record) >> 24 || instance->ignore_mask > 255 ||
        instance->flags & ~(uint32_t)INSTANCE_FLAGS || (instance->flags & OPACITIES) == OPACITIES)
        return KILN_GPU_REJECT(subject, "gpu.range",
                               "the id, hit record, mask or flags of instance %u are out of range", index);
    for (uint32_t stride = 0; stride <= KILN_GPU_MOST_HIT_STEP && contents->is_untrusted; stride++) {
        uint32_t last = instance->hit_record + (child->structure.desc.geometry_count - 1) * stride;
        contents->last_hit_record[stride] = KILN_MAX(contents->last_hit_record[stride], last);
    }
    return kiln_gpu_share_part(contents, instance->structure.bits, child);
}

static kiln_result add_event(kiln_gpu_object *list, kiln_gpu_structure_event event) {
    return kiln_gpu_vector_add(list->device->host, &list->list.events, &event, sizeof event);
}

static kiln_result check_counts(const kiln_gpu_subject *subject, const kiln_gpu_object *structure,
                                const kiln_gpu_build_record *build) {
    const kiln_gpu_structure_desc *desc = &structure->structure.desc;
    if (build->update > desc->updatable)
        return KILN_GPU_REJECT(subject, "gpu.structure", "structure '%s' is not `updatable`", structure->label);
    if (build->source_count != desc->geometry_count || build->instance_count > desc->instance_count ||
        (desc->updatable && build->instance_count != desc->instance_count))
        return KILN_GPU_REJECT(
            subject, "gpu.structure", "it gives %u sources and %u instances, and structure '%s' takes %u and %s %u",
            (unsigned)build->source_count, (unsigned)build->instance_count, structure->label,
            (unsigned)desc->geometry_count, desc->updatable ? "exactly" : "at most", (unsigned)desc->instance_count);
    return KILN_OK;
}

kiln_result kiln_gpu_check_build(kiln_gpu_compiler *compiler, const kiln_gpu_build_record *build) {
    const kiln_gpu_subject *subject = &compiler->subject;
    kiln_gpu_object *list = compiler->list;
    kiln_gpu_structure_event event = {.update = build->update, .command = subject->index};
    KILN_TRY(kiln_gpu_use(subject, list, build->structure.bits, KILN_GPU_KIND_STRUCTURE, &event.structure));
    KILN_TRY(check_counts(subject, event.structure, build));
    for (uint32_t i = 0; i < build->source_count; i++)
        KILN_TRY(check_source(compiler, &event.structure->structure.desc.geometries[i], &build->sources[i]));
    event.contents = kiln_gpu_object_new(list->device, KILN_GPU_KIND_NONE, NULL);
    kiln_result result = event.contents ? add_event(list, event) : KILN_ERROR_MEMORY;
    if (result != KILN_OK)
        kiln_gpu_drop(event.contents);
    for (uint32_t i = 0; i < build->instance_count && result == KILN_OK; i++)
        result = check_instance(compiler, event.contents, &kiln_gpu_build_instances(build)[i], i);
    /* So that the next use of a structure is noted even if its views are still bound. */
    compiler->known &= ~(uint32_t)KILN_GPU_PART_ARGUMENTS;
    compiler->checked &= compiler->known;
    /* The back end may bind a pipeline of its own, to bound the indices. */
    if (list->is_untrusted)
        compiler->bindings.pipeline = NULL;
    return result;
}

static bool is_noted(const kiln_gpu_object *list, const kiln_gpu_object *structure) {
    const kiln_gpu_structure_event *events = KILN_GPU_ITEMS(kiln_gpu_structure_event, list->list.events);
    for (size_t i = KILN_GPU_LENGTH(kiln_gpu_structure_event, list->list.events); i-- && !events[i].contents;)
        if (events[i].structure == structure)
            return true;
    return false;
}

kiln_result kiln_gpu_note_structures(kiln_gpu_compiler *compiler, const kiln_gpu_object *views) {
    for (uint32_t i = 0; i < views->views.count; i++) {
        kiln_gpu_object *object = views->views.items[i].object;
        if (object && object->kind == KILN_GPU_KIND_STRUCTURE && !is_noted(compiler->list, object))
            KILN_TRY(add_event(compiler->list,
                               (kiln_gpu_structure_event){.structure = object, .command = compiler->subject.index}));
    }
    return KILN_OK;
}

kiln_result kiln_gpu_note_trace(kiln_gpu_compiler *compiler) {
    const kiln_gpu_bindings *bindings = &compiler->bindings;
    for (uint32_t argument = 0; argument < bindings->pipeline->pipeline.argument_count; argument++) {
        const kiln_gpu_object *views = bindings->arguments[argument].views;
        for (uint32_t i = 0; views && views->views.has_structures && i < views->views.count; i++) {
            kiln_gpu_structure_event event = {.structure = views->views.items[i].object,
                                              .table = bindings->table,
                                              .command = compiler->subject.index};
            if (event.structure && event.structure->kind == KILN_GPU_KIND_STRUCTURE)
                KILN_TRY(add_event(compiler->list, event));
        }
    }
    return KILN_OK;
}

/* ---- Submitting ---- */

static kiln_result refuse_unbuilt(const kiln_gpu_subject *subject, const kiln_gpu_structure_event *event,
                                  const kiln_gpu_object *structure) {
    return KILN_GPU_REJECT(subject, "gpu.structure", "command %zu needs structure '%s', which was never built",
                           event->command, structure->label);
}

static kiln_result check_children(const kiln_gpu_subject *subject, const kiln_gpu_structure_event *event,
                                  kiln_gpu_structure_state state) {
    const kiln_gpu_object_set *children = &state.contents->parts;
    for (uint32_t i = 0; i < children->capacity; i++) {
        const kiln_gpu_object *child = children->entries[i].object;
        if (child && !child->structure.state.contents)
            return refuse_unbuilt(subject, event, child);
        if (child && (child->unloaded || child->structure.state.serial > state.serial))
            return KILN_GPU_REJECT(subject, "gpu.structure",
                                   "command %zu uses structure '%s', which must be built again because '%s' was %s",
                                   event->command, event->structure->label, child->label,
                                   child->unloaded ? "unloaded" : "changed");
    }
    return KILN_OK;
}

/* The back end pads the table for a ray's offset, and lets a table with no hit records run nothing. */
static kiln_result check_hit_records(const kiln_gpu_subject *subject, const kiln_gpu_structure_event *event) {
    const kiln_gpu_object *table = event->table, *contents = event->structure->structure.state.contents;
    uint32_t count = table->table.counts[KILN_GPU_SECTION_HIT], stride = table->table.pipeline->pipeline.hit_stride;
    if (!count || contents->last_hit_record[stride] < count)
        return KILN_OK;
    return KILN_GPU_REJECT(subject, "gpu.binding",
                           "command %zu: structure '%s' has an instance with hit record %u, and shader table '%s' has "
                           "%u; each geometry after the first adds a stride of %u",
                           event->command, event->structure->label, (unsigned)contents->last_hit_record[stride],
                           table->label, (unsigned)count, (unsigned)stride);
}

static kiln_result replay(kiln_gpu_object *list, const kiln_gpu_structure_event *event, kiln_gpu_vector *journal) {
    kiln_gpu_subject subject = kiln_gpu_about(list);
    kiln_gpu_structure_state *state = &event->structure->structure.state;
    if (!state->contents && (event->update || !event->contents))
        return refuse_unbuilt(&subject, event, event->structure);
    if (!event->contents && event->table)
        return check_hit_records(&subject, event);
    kiln_gpu_structure_change change = {event->structure, *state};
    KILN_TRY(kiln_gpu_vector_add(subject.host, journal, &change, sizeof change));
    if (event->contents)
        *state = (kiln_gpu_structure_state){event->contents, ++list->device->builds};
    kiln_gpu_retain(state->contents);
    return check_children(&subject, event, *state);
}

kiln_result kiln_gpu_replay_structures(kiln_gpu_object *list, kiln_gpu_vector *journal) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_structure_event, list->list.events); i++)
        KILN_TRY(replay(list, &KILN_GPU_ITEMS(kiln_gpu_structure_event, list->list.events)[i], journal));
    return KILN_OK;
}

void kiln_gpu_end_replay(const kiln_gpu_host *host, kiln_gpu_vector *journal, bool keep) {
    for (size_t i = KILN_GPU_LENGTH(kiln_gpu_structure_change, *journal); i--;) {
        const kiln_gpu_structure_change *change = &KILN_GPU_ITEMS(kiln_gpu_structure_change, *journal)[i];
        kiln_gpu_structure_state *state = &change->structure->structure.state;
        kiln_gpu_drop(keep ? change->before.contents : state->contents);
        if (!keep)
            *state = change->before;
    }
    kiln_gpu_vector_free(host, journal);
}
