/* A run: sharing the recording among threads, then submitting. */
#include "render/graph/graph.h"

#include "system/thread.h"

#include <stdatomic.h>

typedef struct recording {
    kiln_graph *graph;
    atomic_uint next;
} recording;

/* Cuts each batch into lists: a few for each thread, since passes differ in cost. */
static kiln_result make_contexts(kiln_graph *graph) {
    uint32_t length =
        graph->desc.thread_count == 1 ? UINT32_MAX : graph->steps.count / (graph->desc.thread_count * 4) + 1;
    graph->context_count = 0;
    EACH (const graph_batch, batch, graph->batches)
        for (uint32_t step = batch->first_step; step != NONE;) {
            if (graph->context_count == graph->contexts.count &&
                !ADD(graph, graph->contexts, (kiln_graph_context){.graph = graph}))
                return KILN_ERROR_MEMORY;
            kiln_graph_context *context = &graph->contexts.items[graph->context_count++];
            if (!context->commands)
                KILN_TRY(kiln_gpu_commands_create(graph->desc.gpu, &context->commands));
            context->first_step = step;
            for (context->step_count = 0; step != NONE && context->step_count < length; context->step_count++)
                step = graph->steps.items[step].next;
        }
    return KILN_OK;
}

static void record_one(void *graph, uint32_t index) {
    kiln_graph_record(&((kiln_graph *)graph)->contexts.items[index]);
}

static void record_until_done(void *argument) {
    recording *work = argument;
    for (uint32_t index; (index = work->next++) < work->graph->context_count;)
        record_one(work->graph, index);
}

static kiln_result record_all(kiln_graph *graph) {
    if (graph->desc.jobs.run) {
        graph->desc.jobs.run(graph->desc.jobs.user, graph->context_count, record_one, graph);
    } else {
        recording work = {.graph = graph};
        kiln_thread *threads[64];
        uint32_t count = 0;
        while (count + 1 < KILN_MIN(graph->desc.thread_count, graph->context_count) &&
               (threads[count] = kiln_thread_start(record_until_done, &work)))
            count++;
        record_until_done(&work);
        while (count)
            kiln_thread_join(threads[--count]);
    }
    for (uint32_t i = 0; i < graph->context_count; i++)
        KILN_TRY(graph->contexts.items[i].failure);
    return KILN_OK;
}

static kiln_result transfer(const kiln_graph *graph, const graph_step *send, const graph_step *receive) {
    const graph_use *use = &graph->uses.items[send->use];
    const graph_shape *shape = &graph->resources.items[use->resource].shape;
    kiln_gpu_handle from = handle_of(graph, use->resource, send->device),
                    to = handle_of(graph, use->resource, receive->device);
    kiln_gpu_transfer_desc desc = {.from = graph->devices[send->device].device,
                                   .to = graph->devices[receive->device].device};
    if (shape->size) {
        desc.from_buffer.buffer.bits = from;
        desc.to_buffer.buffer.bits = to;
        return kiln_gpu_transfer(&desc);
    }
    kiln_gpu_subresources range = use->declared.subresources;
    for (uint32_t n = 0; n < part_count(range); n++) {
        uint32_t mip = range.mip + n % range.mip_count;
        kiln_gpu_rect share = kiln_graph_share(graph, &graph->passes.items[send->pass], send->device,
                                               kiln_gpu_mip_size(shape->width, mip), 0);
        desc.from_texture = desc.to_texture = (kiln_gpu_region){.texture = {from},
                                                                .mip = mip,
                                                                .layer = range.layer + n / range.mip_count,
                                                                .x = share.x,
                                                                .width = share.width};
        desc.to_texture.texture.bits = to;
        if (share.width)
            KILN_TRY(kiln_gpu_transfer(&desc));
    }
    return KILN_OK;
}

/* Raises the queue's fence, unless a transfer must come first. */
static kiln_result submit_to(kiln_graph *graph, const graph_batch *batch, kiln_gpu_submit_desc desc, bool signals) {
    graph_device *device = &graph->devices[batch->device];
    desc.queue = batch->queue;
    if (signals)
        desc.signal =
            (kiln_gpu_point){.fence = device->fences[batch->queue], .value = device->signalled[batch->queue] + 1};
    KILN_TRY(kiln_gpu_submit(device->device, &desc));
    device->signalled[batch->queue] += signals;
    return KILN_OK;
}

static uint32_t list_waits(const kiln_graph *graph, const graph_batch *batch, const graph_device *at_start,
                           kiln_gpu_point *waits) {
    uint32_t count = 0;
    for (uint32_t queue = 0; queue < QUEUES; queue++) {
        /* The run before ended on the graph's own queue. */
        bool follows_run = batch->value == 1 && queue == graph->desc.queue && queue != batch->queue;
        uint64_t value = at_start->signalled[queue] + batch->waits[queue];
        if (value && (batch->waits[queue] || follows_run))
            waits[count++] = (kiln_gpu_point){.fence = at_start->fences[queue], .value = value};
    }
    for (uint32_t i = 0; batch->value == 1 && i < graph->wait_count; i++) {
        waits[count] = graph->waits[i];
        if (waits[count].device == at_start->device)
            waits[count].device = NULL;
        count++;
    }
    return count;
}

static kiln_result submit_all(kiln_graph *graph) {
    graph_device at_start[KILN_GRAPH_MAX_DEVICES];
    memcpy(at_start, graph->devices, sizeof at_start);
    kiln_gpu_list *lists = SCRATCH(graph, kiln_gpu_list, graph->context_count);
    if (!lists)
        return KILN_ERROR_MEMORY;
    for (uint32_t index = 0, next = 0; index < graph->batches.count; index++) {
        const graph_batch *batch = &graph->batches.items[index];
        const graph_step *step = &graph->steps.items[batch->first_step];
        kiln_gpu_point waits[KILN_GRAPH_MAX_WAITS + QUEUES];
        kiln_gpu_submit_desc desc = {
            .lists = lists, .waits = waits, .wait_count = list_waits(graph, batch, &at_start[batch->device], waits)};
        for (; next < graph->context_count && graph->contexts.items[next].step->batch == index; next++)
            lists[desc.list_count++] = graph->contexts.items[next].list;
        KILN_TRY(submit_to(graph, batch, desc, step->kind != STEP_SEND && step->kind != STEP_RECEIVE));
        if (step->kind == STEP_RECEIVE) {
            KILN_TRY(transfer(graph, step - 1, step));
            KILN_TRY(submit_to(graph, batch - 1, (kiln_gpu_submit_desc){0}, true));
            KILN_TRY(submit_to(graph, batch, (kiln_gpu_submit_desc){0}, true));
        }
    }
    return KILN_OK;
}

static void turn_histories(kiln_graph *graph) {
    EACH (const graph_resource, it, graph->resources) {
        graph_kept *kept = it->kind == EXPORTED ? &graph->kept.items[it->kept] : NULL;
        if (!kept || !kept->is_history)
            continue;
        graph_kept before = *kept;
        kept->copies[0] = before.copies[1];
        kept->copies[1] = before.copies[0];
        kept->copies[1].state = it->after;
        kept->copies[1].reach = it->reach;
    }
}

static kiln_result run(kiln_graph *graph) {
    for (graph_device *it = graph->devices;
         (graph->desc.debug || graph->desc.timed) && it < graph->devices + graph->device_count; it++) {
        kiln_gpu_release(graph->desc.gpu, it->timer.bits);
        it->timer.bits = 0;
        KILN_TRY(kiln_gpu_load_timer(
            it->device, &(kiln_gpu_timer_desc){.label = graph->desc.label, .count = graph->steps.count * 2},
            &it->timer));
    }
    KILN_TRY(make_contexts(graph));
    KILN_TRY(record_all(graph));
    KILN_TRY(submit_all(graph));
    turn_histories(graph);
    graph->phase = RAN;
    return KILN_OK;
}

kiln_result kiln_graph_run(kiln_graph *graph) {
    KILN_TRY(kiln_graph_compile(graph));
    if (graph->phase == RAN)
        return GRAPH_FAIL(graph, "graph.phase", "graph '%s' has run; reset it and declare it again", graph->desc.label);
    graph->failure = run(graph);
    EACH (kiln_graph_context, context, graph->contexts) {
        for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_handle, context->handles); i++)
            kiln_gpu_release(graph->desc.gpu, KILN_GPU_ITEMS(kiln_gpu_handle, context->handles)[i]);
        context->handles.size = 0;
        context->list.bits = context->constants.buffer.bits = 0;
        context->failure = KILN_OK;
    }
    return graph->failure;
}

kiln_gpu_point kiln_graph_done(const kiln_graph *graph, uint32_t device) {
    const graph_device *it = graph && device < graph->device_count ? &graph->devices[device] : NULL;
    if (!it || !it->signalled[graph->desc.queue])
        return (kiln_gpu_point){0};
    return (kiln_gpu_point){it->fences[graph->desc.queue], it->signalled[graph->desc.queue], it->device};
}

kiln_result kiln_graph_step_time(const kiln_graph *graph, uint32_t index, uint64_t *nanoseconds) {
    const graph_step *step = &graph->steps.items[index];
    const graph_device *device = &graph->devices[step->device];
    if (step->kind != STEP_PASS || !device->timer.bits || step->queue == KILN_GPU_QUEUE_COPY)
        return KILN_OK;
    uint64_t times[2];
    kiln_gpu_point done = kiln_graph_done(graph, step->device);
    KILN_TRY(kiln_gpu_wait(done.device, done.fence, done.value, KILN_GPU_FOREVER));
    KILN_TRY(kiln_gpu_read_timer(device->device, device->timer, index * 2, 2, times));
    *nanoseconds = times[1] - times[0];
    return KILN_OK;
}

kiln_result kiln_graph_get_pass(kiln_graph *graph, uint32_t index, kiln_graph_pass_info *out) {
    KILN_TRY(graph && out ? graph->failure : KILN_ERROR_ARGUMENT);
    if (graph->phase != RAN)
        return GRAPH_FAIL(graph, "graph.phase", "graph '%s' has not run, so its passes have no times",
                          graph->desc.label);
    if (index >= graph->passes.count)
        return KILN_ERROR_NOT_FOUND;
    kiln_graph_pass_info info = {.name = graph->passes.items[index].desc.name,
                                 .culled = !graph->passes.items[index].live};
    for (uint32_t step = 0; step < graph->steps.count; step++) {
        uint64_t time = 0;
        if (graph->steps.items[step].pass == index)
            KILN_TRY(kiln_graph_step_time(graph, step, &time));
        info.nanoseconds = KILN_MAX(info.nanoseconds, time);
    }
    kiln_desc_write(out, &info, sizeof info);
    return KILN_OK;
}

kiln_result kiln_graph_compile(kiln_graph *graph) {
    if (!graph)
        return KILN_ERROR_ARGUMENT;
    kiln_result (*const phases[])(kiln_graph *) = {kiln_graph_order, kiln_graph_schedule, kiln_graph_place};
    for (size_t i = 0; i < KILN_COUNT(phases) && graph->phase == DECLARING && !graph->failure; i++) {
        kiln_result result = phases[i](graph);
        graph->failure = graph->failure ? graph->failure : result;
    }
    if (graph->phase == DECLARING && !graph->failure)
        graph->phase = COMPILED;
    return graph->failure;
}

kiln_result kiln_graph_get_stats(kiln_graph *graph, kiln_graph_stats *out) {
    KILN_TRY(out ? kiln_graph_compile(graph) : KILN_ERROR_ARGUMENT);
    kiln_desc_write(out, &graph->stats, sizeof graph->stats);
    return KILN_OK;
}
