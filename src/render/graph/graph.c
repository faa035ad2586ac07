/* A graph's lifetime and host memory. */
#include "render/graph/graph.h"

#include "render/gpu/front.h"

static void *check_memory(kiln_graph *graph, void *memory) {
    if (!kiln_gpu_check_memory(&graph->host, memory))
        graph->failure = KILN_ERROR_MEMORY;
    return memory;
}

bool kiln_graph_grow(kiln_graph *graph, void *items, uint32_t count, uint32_t *capacity, uint32_t total, size_t size) {
    uint32_t wanted = (uint32_t)KILN_MIN((uint64_t)total * 2 + 16, UINT32_MAX);
    size_t bytes = wanted > SIZE_MAX / size ? SIZE_MAX : wanted * size;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    char *grown = check_memory(graph, kiln_allocator_resize(&graph->host.allocator, memory, count * size, bytes));
    if (!grown)
        return false;
    memset(grown + count * size, 0, bytes - count * size);
    memcpy(items, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}

void *kiln_graph_scratch(kiln_graph *graph, size_t count, size_t size) {
    return check_memory(graph, kiln_arena_try_alloc(&graph->scratch, count, size));
}

static kiln_result add_devices(kiln_graph *graph) {
    kiln_graph_desc *desc = &graph->desc;
    if (!desc->devices[0] || (unsigned)desc->queue >= QUEUES)
        return GRAPH_FAIL(graph, "graph.desc", "a graph needs a device and a queue");
    for (uint32_t i = 0; i < KILN_GRAPH_MAX_DEVICES && desc->devices[i]; i++) {
        for (uint32_t before = 0; before < i; before++)
            if (desc->devices[before] == desc->devices[i])
                return GRAPH_FAIL(graph, "graph.desc", "devices %u and %u are the same", before, i);
        if (!(desc->weights[i] >= 0 && desc->weights[i] < 1e9f))
            return GRAPH_FAIL(graph, "graph.desc", "device %u cannot have the weight %g", i, (double)desc->weights[i]);
        desc->weights[i] = desc->weights[i] > 0 ? desc->weights[i] : 1;
        graph->devices[graph->device_count++].device = desc->devices[i];
        for (uint32_t queue = 0; queue < QUEUES; queue++)
            KILN_TRY(kiln_gpu_load_fence(desc->devices[i], &(kiln_gpu_fence_desc){.label = desc->label},
                                         &graph->devices[i].fences[queue]));
    }
    return KILN_OK;
}

kiln_result kiln_graph_create(const kiln_graph_desc *desc, kiln_graph **out) {
    kiln_graph_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    if (out)
        *out = NULL;
    if (!ours.gpu || !out)
        return KILN_ERROR_ARGUMENT;
    const char *label = ours.label ? ours.label : "graph";
    kiln_graph *graph = kiln_gpu_allocate(&ours.gpu->host, 1, sizeof *graph + strlen(label) + 1);
    if (!graph)
        return KILN_ERROR_MEMORY;
    ours.label = memcpy(graph + 1, label, strlen(label) + 1);
    ours.thread_count = KILN_MIN(ours.thread_count ? ours.thread_count : kiln_core_count(), 64u);
    graph->desc = ours;
    graph->host = ours.gpu->host;
    graph->scratch.allocator = &graph->host.allocator;
    kiln_result result = add_devices(graph);
    if (result != KILN_OK) {
        kiln_graph_destroy(graph);
        return result;
    }
    /* Graphs count from far apart, so that one notices another's resources. */
    graph->generation = (uint32_t)(graph->devices[0].fences[0].bits * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    *out = graph;
    return KILN_OK;
}

void kiln_graph_reset(kiln_graph *graph) {
    if (!graph)
        return;
    EACH (graph_step, step, graph->steps)
        if (step->capture.bits)
            kiln_gpu_release(graph->desc.gpu, step->capture.bits);
    EACH (graph_kept, kept, graph->kept)
        kept->declared = false;
    kiln_arena_reset(&graph->scratch);
    graph->generation++;
    graph->failure = KILN_OK;
    graph->phase = DECLARING;
    graph->resources.count = graph->passes.count = graph->uses.count = graph->entries.count = 0;
    graph->edges.count = graph->order.count = graph->steps.count = graph->barriers.count = graph->batches.count = 0;
    graph->part_count = graph->wait_count = 0;
    graph->stats = (kiln_graph_stats){0};
}

void kiln_graph_release_kept(kiln_graph *graph, graph_kept *kept) {
    for (int i = 0; i < 2; i++)
        kiln_gpu_release(graph->desc.gpu, kept->copies[i].handle);
    memset(kept->copies, 0, sizeof kept->copies);
}

void kiln_graph_destroy(kiln_graph *graph) {
    if (!graph)
        return;
    kiln_graph_reset(graph);
    kiln_gpu *gpu = graph->desc.gpu;
    kiln_gpu_host host = graph->host;
    EACH (graph_instance, instance, graph->instances)
        kiln_gpu_release(gpu, instance->handle);
    EACH (graph_kept, kept, graph->kept) {
        kiln_graph_release_kept(graph, kept);
        kiln_gpu_free(&host, kept->label);
    }
    EACH (kiln_graph_context, context, graph->contexts) {
        kiln_gpu_commands_destroy(context->commands);
        kiln_gpu_vector_free(&host, &context->handles);
        kiln_gpu_vector_free(&host, &context->barriers);
    }
    for (graph_device *device = graph->devices; device < graph->devices + graph->device_count; device++) {
        for (uint32_t queue = 0; queue < QUEUES; queue++)
            kiln_gpu_release(gpu, device->fences[queue].bits);
        kiln_gpu_release(gpu, device->heap.bits);
        kiln_gpu_release(gpu, device->timer.bits);
    }
    kiln_arena_free(&graph->scratch);
    void *memory[] = {graph->resources.items, graph->passes.items,
                      graph->uses.items,      graph->entries.items,
                      graph->kept.items,      graph->edges.items,
                      graph->order.items,     graph->steps.items,
                      graph->barriers.items,  graph->batches.items,
                      graph->instances.items, graph->contexts.items,
                      graph->page.data,       graph};
    for (size_t i = 0; i < KILN_COUNT(memory); i++)
        kiln_gpu_free(&host, memory[i]);
}
