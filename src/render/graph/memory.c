/* Placing transients in one heap for each device, largest first, and loading them and what is exported. */
#include "render/graph/graph.h"

enum {
    PERIOD = 16 /* Steps. Neighbours in time are found by period, which keeps packing linear. */
};

typedef struct span {
    uint64_t key, end; /* Sorted by key: a size's complement, or an offset. */
    graph_instance *instance;
} span;

typedef struct period_entry {
    const graph_instance *instance;
    const struct period_entry *next;
} period_entry;

typedef union either_desc {
    kiln_gpu_buffer_desc buffer;
    kiln_gpu_texture_desc texture;
} either_desc;

static either_desc describe(const graph_resource *it, kiln_gpu_placement placement) {
    const graph_shape *shape = &it->shape;
    if (shape->size)
        return (either_desc){
            .buffer = {.label = it->label, .size = shape->size, .usage = it->usage, .placement = placement}};
    return (either_desc){.texture = {.label = it->label,
                                     .format = (kiln_gpu_format)shape->format,
                                     .shape = (kiln_gpu_shape)shape->view_shape,
                                     .width = shape->width,
                                     .height = shape->height,
                                     .depth = shape->depth,
                                     .layers = shape->layers,
                                     .mips = shape->mips,
                                     .samples = shape->samples,
                                     .usage = it->usage,
                                     .placement = placement}};
}

static kiln_result load(kiln_gpu_device *device, const graph_resource *it, kiln_gpu_placement placement,
                        kiln_gpu_handle *handle) {
    either_desc desc = describe(it, placement);
    return it->shape.size ? kiln_gpu_load_buffer(device, &desc.buffer, (kiln_gpu_buffer *)handle)
                          : kiln_gpu_load_texture(device, &desc.texture, (kiln_gpu_texture *)handle);
}

static void release(const kiln_graph *graph, kiln_gpu_handle *handle) {
    if (*handle)
        kiln_gpu_release(graph->desc.gpu, *handle);
    *handle = 0;
}

static kiln_result measure(kiln_graph *graph, kiln_gpu_device *device, const graph_resource *it,
                           graph_instance *instance) {
    if (instance->usage == it->usage && memcmp(&instance->shape, &it->shape, sizeof it->shape) == 0)
        return KILN_OK;
    release(graph, &instance->handle);
    either_desc desc = describe(it, (kiln_gpu_placement){0});
    instance->usage = 0;
    KILN_TRY(it->shape.size ? kiln_gpu_buffer_footprint(device, &desc.buffer, &instance->footprint)
                            : kiln_gpu_texture_footprint(device, &desc.texture, &instance->footprint));
    instance->shape = it->shape;
    instance->usage = it->usage;
    return KILN_OK;
}

/* A stable merge sort, because qsort may allocate. */
static void sort_spans(span *spans, span *spare, uint32_t count) {
    if (count <= 24) {
        for (uint32_t i = 1, at; i < count; i++) {
            span moved = spans[i];
            for (at = i; at && spans[at - 1].key > moved.key; at--)
                spans[at] = spans[at - 1];
            spans[at] = moved;
        }
        return;
    }
    uint32_t half = count / 2;
    sort_spans(spans, spare, half);
    sort_spans(spans + half, spare, count - half);
    memcpy(spare, spans, half * sizeof *spans);
    for (uint32_t left = 0, right = half, out = 0; left < half; out++)
        spans[out] = right < count && spans[right].key < spare[left].key ? spans[right++] : spare[left++];
}

/* Sharing memory between queues would make one wait for the other, so what several use is always in use. */
static bool can_share(const kiln_graph *graph, const graph_instance *instance) {
    return !graph->desc.no_aliasing && !(instance->queues & (instance->queues - 1));
}

/* The lowest offset from `base` that nothing holds during its life. */
static uint64_t find_offset(const graph_instance *it, const period_entry *const *periods, uint64_t base, span *taken,
                            span *spare) {
    uint32_t count = 0, first = it->first_step / PERIOD;
    for (uint32_t period = first; period <= it->last_step / PERIOD; period++)
        for (const period_entry *entry = periods[period]; entry; entry = entry->next) {
            const graph_instance *other = entry->instance;
            if (other->first_step <= it->last_step && other->last_step >= it->first_step &&
                (period == first || other->first_step / PERIOD == period))
                taken[count++] = (span){other->offset, other->offset + other->footprint.size, NULL};
        }
    sort_spans(taken, spare, count);
    uint64_t offset = kiln_gpu_align(base, it->footprint.alignment);
    for (uint32_t i = 0; i < count && taken[i].key < offset + it->footprint.size; i++)
        offset = KILN_MAX(offset, kiln_gpu_align(taken[i].end, it->footprint.alignment));
    return offset;
}

static kiln_result pack(kiln_graph *graph, span *spans, uint32_t count, uint64_t *size) {
    span *taken = SCRATCH(graph, span, count), *spare = SCRATCH(graph, span, count);
    size_t period_count = graph->steps.count / PERIOD + 1;
    const period_entry **periods = SCRATCH(graph, const period_entry *, period_count *QUEUES);
    if (!taken || !spare || !periods)
        return KILN_ERROR_MEMORY;
    sort_spans(spans, spare, count);
    *size = 0;
    for (uint32_t queue = 0; queue < QUEUES; queue++, periods += period_count) {
        uint64_t base = *size;
        for (uint32_t i = 0; i < count; i++) {
            graph_instance *it = spans[i].instance;
            if (it->queues != 1u << queue || !can_share(graph, it))
                continue;
            it->offset = find_offset(it, periods, base, taken, spare);
            *size = KILN_MAX(*size, it->offset + it->footprint.size);
            period_entry *entry = SCRATCH(graph, period_entry, it->last_step / PERIOD - it->first_step / PERIOD + 1);
            if (!entry)
                return KILN_ERROR_MEMORY;
            for (uint32_t period = it->first_step / PERIOD; period <= it->last_step / PERIOD; period++) {
                *entry = (period_entry){it, periods[period]};
                periods[period] = entry++;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        graph_instance *it = spans[i].instance;
        if (!can_share(graph, it)) {
            it->offset = kiln_gpu_align(*size, it->footprint.alignment);
            *size = it->offset + it->footprint.size;
        }
    }
    return KILN_OK;
}

static kiln_result place_on(kiln_graph *graph, uint32_t index) {
    graph_device *device = &graph->devices[index];
    span *spans = SCRATCH(graph, span, graph->resources.count);
    uint64_t *changes = SCRATCH(graph, uint64_t, graph->steps.count + 1), live = 0, peak = 0;
    uint32_t count = 0;
    if (!spans || !changes)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < graph->instances.count / graph->device_count; i++) {
        graph_instance *it = instance_of(graph, i, index);
        if (!it->queues || graph->resources.items[i].kind != TRANSIENT) {
            release(graph, &it->handle);
            continue;
        }
        KILN_TRY(measure(graph, device->device, &graph->resources.items[i], it));
        spans[count++] = (span){~it->footprint.size, 0, it};
        changes[it->first_step] += it->footprint.size;
        changes[it->last_step + 1] -= it->footprint.size;
        graph->stats.memory_unaliased += it->footprint.size;
    }
    for (uint32_t step = 0; step < graph->steps.count; step++) {
        live += changes[step];
        peak = KILN_MAX(peak, live);
    }
    KILN_TRY(pack(graph, spans, count, &device->needed_size));
    graph->stats.memory_peak_live += peak;
    graph->stats.memory += device->needed_size;
    if (device->needed_size > device->heap_size || device->needed_size < device->heap_size / 2) {
        release(graph, &device->heap.bits);
        device->heap_size = 0;
        if (device->needed_size)
            KILN_TRY(kiln_gpu_load_heap(device->device,
                                        &(kiln_gpu_heap_desc){.label = graph->desc.label, .size = device->needed_size},
                                        &device->heap));
        device->heap_size = device->needed_size;
    }
    for (uint32_t i = 0; i < count; i++) {
        graph_instance *it = spans[i].instance;
        if (it->handle && it->placement.heap.bits == device->heap.bits && it->placement.offset == it->offset)
            continue;
        release(graph, &it->handle);
        it->placement = (kiln_gpu_placement){device->heap, it->offset};
        KILN_TRY(load(device->device,
                      &graph->resources.items[(size_t)(it - graph->instances.items) / graph->device_count],
                      it->placement, &it->handle));
    }
    return KILN_OK;
}

static kiln_result load_exported(kiln_graph *graph, graph_resource *it) {
    graph_kept *kept = &graph->kept.items[it->kept];
    /* Two resources for one handle would hide its hazards. */
    EACH (const graph_resource, other, graph->resources)
        if (other->kind == IMPORTED &&
            (other->handle == kept->copies[0].handle || other->handle == kept->copies[1].handle))
            return GRAPH_FAIL(graph, "graph.export",
                              "'%s' is both imported and exported; kiln_graph_history gives the run before", it->label);
    if (it->usage & ~kept->copies[0].usage) {
        /* Usage only grows, or runs that take turns at two uses would each make it anew. */
        it->usage |= kept->copies[0].usage;
        release(graph, &kept->copies[0].handle);
        kept->copies[0].usage = 0;
        for (uint32_t i = 0; i < graph->device_count; i++)
            KILN_TRY(load(graph->devices[i].device, it, (kiln_gpu_placement){0}, &kept->copies[0].handle));
        kept->copies[0].usage = it->usage;
    }
    it->handle = kept->copies[0].handle;
    return KILN_OK;
}

kiln_result kiln_graph_place(kiln_graph *graph) {
    for (uint32_t device = 0; device < graph->device_count; device++)
        KILN_TRY(place_on(graph, device));
    EACH (graph_resource, it, graph->resources)
        if (it->kind == EXPORTED)
            KILN_TRY(load_exported(graph, it));
    EACH (graph_kept, kept, graph->kept)
        if (kept->label && !kept->declared) {
            kiln_graph_release_kept(graph, kept);
            kiln_gpu_free(&graph->host, kept->label);
            kept->label = NULL;
        }
    return KILN_OK;
}
