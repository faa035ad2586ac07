/* States, hazards and aliasing. Each track remembers the accesses that may still be running. Two that overlap, of which
 * one writes, need an order: a barrier within a submission, and a fence between queues. */
#include "render/gpu/backends/mock/mock.h"

#include <stdio.h>

typedef struct resource_access {
    mock_box box;
    kiln_gpu_states state;    /* UNDEFINED for a change of state. */
    kiln_gpu_states precedes; /* The uses that barriers have put after it. */
    kiln_gpu_queue queue;
    uint64_t serial, command;
} resource_access;

typedef struct saved_track {
    mock_track *track, copy;
} saved_track;

/* One track of one resource. */
typedef struct command_place {
    kiln_gpu_object *resource;
    uint32_t index;
    mock_track *track;
} command_place;

static const mock_box everything = {{0}, {UINT64_MAX, UINT64_MAX, UINT64_MAX}};

static command_place place_of(kiln_gpu_object *resource, uint32_t index) {
    return (command_place){resource, index, &((mock_resource *)resource->native)->tracks[index]};
}

static void report_error(const mock_check *check, command_place at, const char *id, const char *format, ...)
    KILN_PRINTF(4, 5);
static void report_error(const mock_check *check, command_place at, const char *id, const char *format, ...) {
    char text[512], part[48] = "", marker[96] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bool is_texture = at.resource->kind == KILN_GPU_KIND_TEXTURE;
    if (is_texture)
        snprintf(part, sizeof part, " (mip %u, layer %u)", (unsigned)(at.index % at.resource->texture.mips),
                 (unsigned)(at.index / at.resource->texture.mips));
    if (check->marker)
        snprintf(marker, sizeof marker, " in '%s'", check->marker);
    kiln_report(&check->device->host->reporter, KILN_SEVERITY_ERROR, id, KILN_NOWHERE,
                "list '%s', command %zu (%s)%s: %s '%s'%s %s", check->list, check->index, check->name, marker,
                is_texture                                  ? "texture"
                : at.resource->kind == KILN_GPU_KIND_BUFFER ? "buffer"
                                                            : "structure",
                at.resource->label, part, text);
}
#define REJECT(check, at, id, ...) (report_error((check), (at), (id), __VA_ARGS__), KILN_ERROR_ARGUMENT)

void mock_free_track(const kiln_gpu_host *host, mock_track *track) {
    kiln_gpu_vector_free(host, &track->reads);
    kiln_gpu_vector_free(host, &track->writes);
    kiln_gpu_vector_free(host, &track->children);
}

static bool is_finished(const mock_device *device, const resource_access *earlier) {
    return earlier->serial <= device->host_knows.serials[earlier->queue];
}

static kiln_result copy_unfinished(const mock_device *device, kiln_gpu_vector *to, const kiln_gpu_vector *from) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(resource_access, *from); i++) {
        const resource_access *earlier = &KILN_GPU_ITEMS(resource_access, *from)[i];
        if (!is_finished(device, earlier))
            KILN_TRY(kiln_gpu_vector_add(device->host, to, earlier, sizeof *earlier));
    }
    return KILN_OK;
}

/* Comes before any change to a track. */
static kiln_result save(mock_check *check, mock_track *track) {
    mock_device *device = check->device;
    if (track->saved_in == device->attempts)
        return KILN_OK;
    saved_track saved = {track, *track};
    KILN_TRY(kiln_gpu_vector_add(device->host, &check->journal, &saved, sizeof saved));
    track->saved_in = device->attempts;
    track->reads = track->writes = track->children = (kiln_gpu_vector){0};
    KILN_TRY(copy_unfinished(device, &track->reads, &saved.copy.reads));
    KILN_TRY(copy_unfinished(device, &track->writes, &saved.copy.writes));
    const kiln_gpu_vector *children = &saved.copy.children;
    return children->size ? kiln_gpu_vector_add(device->host, &track->children, children->data, children->size)
                          : KILN_OK;
}

void mock_end_check(mock_check *check, bool keep) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(saved_track, check->journal); i++) {
        saved_track *saved = &KILN_GPU_ITEMS(saved_track, check->journal)[i];
        mock_free_track(check->device->host, keep ? &saved->copy : saved->track);
        if (!keep)
            *saved->track = saved->copy;
    }
    kiln_gpu_vector_free(check->device->host, &check->journal);
}

static bool overlap(const mock_box *a, const mock_box *b) {
    for (int axis = 0; axis < 3; axis++)
        if (a->begin[axis] >= b->end[axis] || b->begin[axis] >= a->end[axis])
            return false;
    return true;
}

static bool covers(const mock_box *outer, const mock_box *inner) {
    for (int axis = 0; axis < 3; axis++)
        if (outer->begin[axis] > inner->begin[axis] || outer->end[axis] < inner->end[axis])
            return false;
    return true;
}

static bool in_this_submission(const mock_check *check, const resource_access *earlier) {
    return earlier->queue == check->queue && earlier->serial == check->knows.serials[check->queue];
}

static kiln_gpu_states_name name_use(kiln_gpu_states state) {
    return state ? kiln_gpu_name_states(state) : (kiln_gpu_states_name){"a barrier"};
}

/* A barrier, whose state is UNDEFINED, is by itself in order with its own queue. */
static kiln_result check_order(const mock_check *check, command_place at, const kiln_gpu_vector *history,
                               const resource_access *now) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(resource_access, *history); i++) {
        const resource_access *earlier = &KILN_GPU_ITEMS(resource_access, *history)[i];
        if (!overlap(&earlier->box, &now->box))
            continue;
        if (earlier->serial > check->knows.serials[earlier->queue])
            return REJECT(check, at, "gpu.hazard", "needs a fence between %s on the %s queue and %s on the %s queue",
                          name_use(earlier->state).text, kiln_gpu_queue_name(earlier->queue), name_use(now->state).text,
                          kiln_gpu_queue_name(check->queue));
        if (in_this_submission(check, earlier) && now->state & ~earlier->precedes &&
            (earlier->command != now->command || earlier->state != now->state))
            return REJECT(check, at, "gpu.hazard", "needs a barrier between %s and %s", name_use(earlier->state).text,
                          name_use(now->state).text);
    }
    return KILN_OK;
}

static void forget_covered(kiln_gpu_vector *history, const mock_box *box) {
    resource_access *items = KILN_GPU_ITEMS(resource_access, *history);
    size_t kept = 0;
    for (size_t i = 0; i < KILN_GPU_LENGTH(resource_access, *history); i++)
        if (!covers(box, &items[i].box))
            items[kept++] = items[i];
    history->size = kept * sizeof *items;
}

static resource_access access_now(const mock_check *check, const mock_box *box, kiln_gpu_states state) {
    return (resource_access){*box, state, 0, check->queue, check->knows.serials[check->queue], check->command};
}

static kiln_result add_write(mock_check *check, command_place at, const resource_access *now) {
    KILN_TRY(check_order(check, at, &at.track->writes, now));
    KILN_TRY(check_order(check, at, &at.track->reads, now));
    forget_covered(&at.track->writes, &now->box);
    forget_covered(&at.track->reads, &now->box);
    return kiln_gpu_vector_add(check->device->host, &at.track->writes, now, sizeof *now);
}

static kiln_result add_read(mock_check *check, command_place at, const resource_access *now) {
    kiln_gpu_vector *reads = &at.track->reads;
    KILN_TRY(check_order(check, at, &at.track->writes, now));
    /* Draws mostly repeat the read before. */
    const resource_access *last =
        reads->size ? &KILN_GPU_ITEMS(resource_access, *reads)[KILN_GPU_LENGTH(resource_access, *reads) - 1] : NULL;
    if (last && last->queue == now->queue && last->state == now->state && covers(&now->box, &last->box))
        reads->size -= sizeof *last;
    return kiln_gpu_vector_add(check->device->host, reads, now, sizeof *now);
}

static kiln_result check_memory(const mock_check *check, command_place at) {
    if (at.track->owns_memory)
        return KILN_OK;
    return REJECT(check, at, "gpu.alias", "does not own its memory in heap '%s'; a barrier from UNDEFINED takes it",
                  ((mock_resource *)at.resource->native)->heap->label);
}

static kiln_result use(mock_check *check, command_place at, const mock_box *box, kiln_gpu_states state) {
    KILN_TRY(check_memory(check, at));
    if (at.resource->kind == KILN_GPU_KIND_TEXTURE && state & ~at.track->state)
        return REJECT(check, at, "gpu.state", "is used as %s while it is in %s", kiln_gpu_name_states(state).text,
                      kiln_gpu_name_states(at.track->state).text);
    KILN_TRY(save(check, at.track));
    resource_access now = access_now(check, box, state);
    return state & KILN_GPU_WRITE_STATES ? add_write(check, at, &now) : add_read(check, at, &now);
}

kiln_result mock_use_buffer(mock_check *check, kiln_gpu_object *buffer, uint64_t offset, uint64_t size,
                            kiln_gpu_states state) {
    return use(check, place_of(buffer, 0), &(mock_box){{offset}, {offset + size, 1, 1}}, state);
}

static kiln_result read_children(mock_check *check, const mock_track *track) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, track->children); i++)
        KILN_TRY(use(check, place_of(KILN_GPU_ITEMS(kiln_gpu_object *, track->children)[i], 0), &everything,
                     KILN_GPU_STATE_STRUCTURE_READ));
    return KILN_OK;
}

kiln_result mock_trace_structure(mock_check *check, kiln_gpu_object *structure, const kiln_gpu_object *table) {
    command_place at = place_of(structure, 0);
    uint32_t hits = table ? table->table.counts[KILN_GPU_SECTION_HIT] : 0;
    if (hits && at.track->last_hit_record >= hits)
        return REJECT(check, at, "gpu.binding", "has an instance with hit record %u, and shader table '%s' has %u",
                      (unsigned)at.track->last_hit_record, table->label, (unsigned)hits);
    KILN_TRY(use(check, at, &everything, KILN_GPU_STATE_STRUCTURE_READ));
    return read_children(check, at.track);
}

kiln_result mock_build_structure(mock_check *check, const kiln_gpu_object *list, const kiln_gpu_build_record *build) {
    command_place at = place_of(kiln_gpu_checked_part(list, build->structure.bits), 0);
    KILN_TRY(use(check, at, &everything, KILN_GPU_STATE_STRUCTURE_WRITE));
    at.track->children.size = at.track->last_hit_record = 0;
    for (uint32_t i = 0; i < build->instance_count; i++) {
        const kiln_gpu_instance *instance = &kiln_gpu_build_instances(build)[i];
        kiln_gpu_object *child = kiln_gpu_checked_part(list, instance->structure.bits);
        at.track->last_hit_record = KILN_MAX(at.track->last_hit_record, instance->hit_record);
        if (!i || instance[-1].structure.bits != instance->structure.bits)
            KILN_TRY(kiln_gpu_vector_add(check->device->host, &at.track->children, &child, sizeof child));
    }
    return read_children(check, at.track);
}

static command_place place_in_range(kiln_gpu_object *texture, kiln_gpu_subresources range, uint32_t index) {
    uint32_t layer = range.layer + index / range.mip_count, mip = range.mip + index % range.mip_count;
    return place_of(texture, layer * texture->texture.mips + mip);
}

kiln_result mock_use_texture(mock_check *check, kiln_gpu_object *texture, kiln_gpu_subresources range,
                             const mock_box *box, kiln_gpu_states state) {
    for (uint32_t i = 0; i < range.mip_count * range.layer_count; i++)
        KILN_TRY(use(check, place_in_range(texture, range, i), box ? box : &everything, state));
    return KILN_OK;
}

/* Takes the memory of all that a placed resource overlaps. */
static kiln_result evict_neighbours(mock_check *check, const kiln_gpu_object *resource) {
    const mock_resource *own = resource->native;
    const kiln_gpu_vector *placed = own->heap ? &((mock_resource *)own->heap->native)->placed : &(kiln_gpu_vector){0};
    resource_access now = access_now(check, &everything, KILN_GPU_STATE_UNDEFINED);
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, *placed); i++) {
        kiln_gpu_object *neighbour = KILN_GPU_ITEMS(kiln_gpu_object *, *placed)[i];
        const mock_resource *other = neighbour->native;
        if (other == own || other->offset >= own->offset + own->size || own->offset >= other->offset + other->size)
            continue;
        for (uint32_t track = 0; track < other->track_count; track++) {
            command_place at = place_of(neighbour, track);
            KILN_TRY(save(check, at.track));
            KILN_TRY(check_order(check, at, &at.track->writes, &now));
            KILN_TRY(check_order(check, at, &at.track->reads, &now));
            at.track->owns_memory = false;
        }
    }
    return KILN_OK;
}

static void put_in_order(const mock_check *check, kiln_gpu_vector *history, const kiln_gpu_barrier *barrier) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(resource_access, *history); i++) {
        resource_access *earlier = &KILN_GPU_ITEMS(resource_access, *history)[i];
        if (in_this_submission(check, earlier) && (earlier->state | earlier->precedes) & barrier->before)
            earlier->precedes |= barrier->after;
    }
}

static kiln_result apply_barrier(mock_check *check, command_place at, const kiln_gpu_barrier *barrier) {
    bool is_texture = at.resource->kind == KILN_GPU_KIND_TEXTURE;
    if (barrier->before) {
        KILN_TRY(check_memory(check, at));
        if (is_texture && barrier->before != at.track->state)
            return REJECT(check, at, "gpu.state", "is in %s, not %s", kiln_gpu_name_states(at.track->state).text,
                          kiln_gpu_name_states(barrier->before).text);
    }
    KILN_TRY(save(check, at.track));
    if (barrier->before && (!is_texture || barrier->before == barrier->after)) {
        put_in_order(check, &at.track->writes, barrier);
        put_in_order(check, &at.track->reads, barrier);
        return KILN_OK;
    }
    /* A discard or a change of state may rewrite the memory. */
    at.track->state = barrier->after;
    at.track->owns_memory = true;
    resource_access now = access_now(check, &everything, KILN_GPU_STATE_UNDEFINED);
    now.precedes = barrier->after;
    return add_write(check, at, &now);
}

kiln_result mock_barrier(mock_check *check, kiln_gpu_object *resource, const kiln_gpu_barrier *barrier) {
    if (!barrier->before)
        KILN_TRY(evict_neighbours(check, resource));
    if (resource->kind != KILN_GPU_KIND_TEXTURE)
        return apply_barrier(check, place_of(resource, 0), barrier);
    kiln_gpu_subresources range = kiln_gpu_complete_subresources(&resource->texture, barrier->subresources);
    for (uint32_t i = 0; i < range.mip_count * range.layer_count; i++)
        KILN_TRY(apply_barrier(check, place_in_range(resource, range, i), barrier));
    return KILN_OK;
}

kiln_result mock_host_use(mock_device *device, kiln_gpu_object *buffer, uint64_t offset, uint64_t size) {
    const mock_track *track = place_of(buffer, 0).track;
    const kiln_gpu_vector *history = buffer->buffer.memory == KILN_GPU_MEMORY_UPLOAD ? &track->reads : &track->writes;
    for (size_t i = 0; i < KILN_GPU_LENGTH(resource_access, *history); i++) {
        const resource_access *earlier = &KILN_GPU_ITEMS(resource_access, *history)[i];
        if (!is_finished(device, earlier) && overlap(&earlier->box, &(mock_box){{offset}, {offset + size, 1, 1}}))
            return KILN_GPU_FAIL(device->host, KILN_ERROR_ARGUMENT, "gpu.hazard",
                                 "buffer '%s' is mapped while the %s queue may be using it; wait for a fence first",
                                 buffer->label, kiln_gpu_queue_name(earlier->queue));
    }
    return KILN_OK;
}
