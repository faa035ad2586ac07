/* Turning ordered passes into steps on devices and queues, with their barriers, fences and transfers. */
#include "render/graph/graph.h"

/* One part on one device. Steps count from 1 here, so that zero means none. */
typedef struct part_state {
    bool touched;
    kiln_gpu_states state;   /* Of a texture; of a buffer, that of its last write. */
    kiln_gpu_states visible; /* Of a buffer: the reads that a barrier has put after that write. */
    uint32_t writer;         /* A change of state counts as a write. */
    kiln_gpu_queue writer_queue;
    uint32_t readers[QUEUES];
    kiln_gpu_states read_states[QUEUES];
} part_state;

typedef struct queue_lane {
    uint32_t open_batch, value, last_step; /* From 1. */
    uint32_t known[QUEUES];                /* The values that it has waited for. */
} queue_lane;

typedef struct scheduler {
    kiln_graph *graph;
    part_state *parts;
    queue_lane lanes[KILN_GRAPH_MAX_DEVICES][QUEUES];
    graph_step step;        /* The one being made. */
    uint32_t needs[QUEUES]; /* The last step on each queue that it must follow. */
} scheduler;

static const kiln_gpu_states on_queue[] = {UINT32_MAX, KILN_GPU_COMPUTE_STATES, KILN_GPU_COPY_STATES};

static void begin_step(scheduler *s, step_kind kind, uint32_t device, kiln_gpu_queue queue, uint32_t pass,
                       uint32_t use) {
    s->step = (graph_step){.kind = kind,
                           .device = device,
                           .queue = queue,
                           .pass = pass,
                           .use = use,
                           .first_barrier = s->graph->barriers.count,
                           .next = NONE};
    memset(s->needs, 0, sizeof s->needs);
}

/* A step that waits starts a batch, and one that is waited for ends its own. */
static void end_step(scheduler *s) {
    kiln_graph *graph = s->graph;
    graph_step *step = &s->step;
    queue_lane *lanes = s->lanes[step->device], *own = &lanes[step->queue];
    uint32_t index = graph->steps.count;
    graph_batch fresh = {.device = step->device, .queue = step->queue, .first_step = index, .value = own->value + 1};
    bool is_transfer = step->kind == STEP_SEND || step->kind == STEP_RECEIVE, starts = is_transfer || !own->open_batch;
    if (graph->failure)
        return;
    for (uint32_t queue = 0; queue < QUEUES; queue++) {
        if (queue == step->queue || !s->needs[queue])
            continue;
        uint32_t batch = graph->steps.items[s->needs[queue] - 1].batch, value = graph->batches.items[batch].value;
        if (value <= own->known[queue])
            continue;
        own->known[queue] = fresh.waits[queue] = value;
        starts = true;
        if (lanes[queue].open_batch == batch + 1)
            lanes[queue].open_batch = 0;
    }
    if (starts && !ADD(graph, graph->batches, fresh))
        return;
    own->value += starts;
    step->batch = starts ? graph->batches.count - 1 : own->open_batch - 1;
    step->barrier_count = graph->barriers.count - step->first_barrier;
    graph_batch *batch = &graph->batches.items[step->batch];
    if (!starts)
        graph->steps.items[batch->last_step].next = index;
    batch->last_step = index;
    own->open_batch = is_transfer ? 0 : step->batch + 1;
    own->last_step = index + 1;
    graph->stats.barrier_batches += step->barrier_count != 0;
    (void)ADD(graph, graph->steps, *step);
}

static bool is_alike(const graph_barrier *a, const graph_barrier *b) {
    return a->resource == b->resource && a->before == b->before && a->after == b->after;
}

/* Joins it to the step's last one where that makes a run of mips, and then a run of layers. */
static void add_barrier(scheduler *s, graph_barrier barrier) {
    kiln_graph *graph = s->graph;
    uint32_t count = graph->barriers.count - s->step.first_barrier;
    graph_barrier *last = count ? &graph->barriers.items[graph->barriers.count - 1] : NULL;
    if (last && is_alike(last, &barrier) && last->range.layer == barrier.range.layer && last->range.layer_count == 1 &&
        last->range.mip + last->range.mip_count == barrier.range.mip)
        last->range.mip_count++;
    else if (ADD(graph, graph->barriers, barrier))
        count++;
    if (count < 2)
        return;
    last = &graph->barriers.items[graph->barriers.count - 1];
    kiln_gpu_subresources *range = &last[-1].range;
    if (is_alike(last - 1, last) && range->mip == last->range.mip && range->mip_count == last->range.mip_count &&
        range->layer + range->layer_count == last->range.layer) {
        range->layer_count += last->range.layer_count;
        graph->barriers.count--;
    }
}

static part_state *state_of(const scheduler *s, const graph_resource *resource, uint32_t part, uint32_t device) {
    part_state *state = &s->parts[(size_t)device * s->graph->part_count + part];
    if (!state->touched && !resource->shape.size)
        state->state = resource->before;
    state->touched = true;
    return state;
}

static void follow(scheduler *s, kiln_gpu_queue queue, uint32_t step) {
    s->needs[queue] = KILN_MAX(s->needs[queue], step);
}

static void use_part(scheduler *s, uint32_t index, uint32_t number, kiln_gpu_states wanted, bool is_write) {
    const graph_resource *resource = &s->graph->resources.items[index];
    part_state *part = state_of(s, resource, number, s->step.device);
    kiln_gpu_queue queue = s->step.queue;
    uint32_t step = s->graph->steps.count + 1, n = number - resource->first_part, mips = resource->shape.mips;
    graph_barrier barrier = {index, part->state, wanted, {n ? n % mips : 0, 1, n ? n / mips : 0, 1}};
    bool needs_barrier;
    if (resource->shape.size) {
        /* A fence is enough between queues, so only this queue's uses count. */
        kiln_gpu_states written = part->writer_queue == queue ? part->state : 0;
        barrier.before = is_write ? written | part->read_states[queue] : written;
        needs_barrier =
            barrier.before ? is_write || wanted & ~part->visible : !part->writer && resource->kind == TRANSIENT;
        part->visible = is_write ? 0 : part->visible | (written ? wanted : 0);
    } else {
        needs_barrier = is_write |= part->state != wanted;
    }
    if (needs_barrier)
        add_barrier(s, barrier);
    follow(s, part->writer_queue, part->writer);
    if (!is_write) {
        part->readers[queue] = step;
        part->read_states[queue] |= wanted;
        return;
    }
    for (uint32_t other = 0; other < QUEUES; other++)
        follow(s, (kiln_gpu_queue)other, part->readers[other]);
    *part = (part_state){.touched = true, .state = wanted, .writer = step, .writer_queue = queue};
}

static void extend_life(scheduler *s, uint32_t index, kiln_gpu_states state) {
    graph_instance *instance = instance_of(s->graph, index, s->step.device);
    instance->last_step = s->graph->steps.count;
    instance->first_step = instance->queues ? instance->first_step : instance->last_step;
    instance->queues |= 1u << s->step.queue;
    s->graph->resources.items[index].usage |= state;
}

static void use_range(scheduler *s, uint32_t index, kiln_gpu_subresources range, kiln_gpu_states state, bool is_write) {
    for (uint32_t n = 0; n < part_count(range); n++)
        use_part(s, index, part_at(&s->graph->resources.items[index], range, n), state, is_write);
    extend_life(s, index, state);
}

/* The current step, on the graphics queue, makes the changes of state that `queue` cannot name. */
static void hand_over(scheduler *s, uint32_t index, kiln_gpu_subresources range, kiln_gpu_states state,
                      kiln_gpu_queue queue) {
    const graph_resource *resource = &s->graph->resources.items[index];
    for (uint32_t n = 0; !resource->shape.size && n < part_count(range); n++) {
        uint32_t part = part_at(resource, range, n);
        kiln_gpu_states now = state_of(s, resource, part, s->step.device)->state;
        if (now != state && (now | state) & ~on_queue[queue]) {
            use_part(s, index, part, state, false);
            extend_life(s, index, state);
        }
    }
}

static void end_step_if_needed(scheduler *s) {
    if (s->graph->barriers.count > s->step.first_barrier)
        end_step(s);
}

static void add_pass_step(scheduler *s, uint32_t index, uint32_t device) {
    const graph_pass *pass = &s->graph->passes.items[index];
    if (pass->desc.queue != KILN_GPU_QUEUE_GRAPHICS) {
        begin_step(s, STEP_TRANSITION, device, KILN_GPU_QUEUE_GRAPHICS, index, NONE);
        EACH_USE (use, s->graph, pass)
            hand_over(s, use->resource, use->declared.subresources, use->declared.state, pass->desc.queue);
        end_step_if_needed(s);
    }
    begin_step(s, STEP_PASS, device, pass->desc.queue, index, NONE);
    EACH_USE (use, s->graph, pass)
        use_range(s, use->resource, use->declared.subresources, use->declared.state, writes(use));
    end_step(s);
}

static void add_copy_step(scheduler *s, step_kind kind, uint32_t device, uint32_t pass, const graph_use *use) {
    bool receives = kind == STEP_RECEIVE;
    begin_step(s, kind, device, KILN_GPU_QUEUE_GRAPHICS, pass, (uint32_t)(use - s->graph->uses.items));
    use_range(s, use->resource, use->declared.subresources,
              receives ? KILN_GPU_STATE_COPY_DEST : KILN_GPU_STATE_COPY_SOURCE, receives);
    end_step(s);
}

static void add_transfers(scheduler *s, uint32_t index, const graph_use *use) {
    kiln_graph *graph = s->graph;
    const graph_pass *pass = &graph->passes.items[index];
    uint32_t first = first_device(graph, pass), end = end_device(graph, pass);
    for (uint32_t from = first; from < (pass->desc.whole ? first + 1 : end); from++)
        for (uint32_t to = 0; to < (use->declared.travel == KILN_GRAPH_TO_ALL ? graph->device_count : 1); to++) {
            if (to == from || (pass->desc.whole && to >= first && to < end))
                continue;
            add_copy_step(s, STEP_SEND, from, index, use);
            add_copy_step(s, STEP_RECEIVE, to, index, use);
            graph->stats.transfers++;
        }
}

static bool can_capture(const graph_shape *shape) {
    const kiln_gpu_format_info *format = kiln_gpu_format_describe((kiln_gpu_format)shape->format);
    return !shape->size && shape->samples == 1 && format->block_side == 1 && !format->stencil;
}

/* Leaves what outlasts the run in its final state, and ends every queue's work on the graph's own queue. */
static void finish_device(scheduler *s, uint32_t device) {
    kiln_graph *graph = s->graph;
    for (int last = 0; last < 2; last++) {
        begin_step(s, STEP_TRANSITION, device, last ? graph->desc.queue : KILN_GPU_QUEUE_GRAPHICS, NONE, NONE);
        for (uint32_t i = 0; i < graph->resources.count; i++) {
            const graph_resource *it = &graph->resources.items[i];
            if (it->kind == TRANSIENT || it->shape.size ||
                (it->kind == IMPORTED && !kiln_gpu_is_loaded(graph->devices[device].device, it->handle)))
                continue;
            kiln_gpu_subresources all = {0, it->shape.mips, 0, it->shape.layers};
            if (last)
                use_range(s, i, all, it->after, false);
            else
                hand_over(s, i, all, it->after, graph->desc.queue);
        }
        if (!last)
            end_step_if_needed(s);
    }
    for (uint32_t queue = 0; queue < QUEUES; queue++)
        follow(s, (kiln_gpu_queue)queue, s->lanes[device][queue].last_step);
    end_step(s);
}

kiln_result kiln_graph_schedule(kiln_graph *graph) {
    scheduler s = {.graph = graph,
                   .parts = SCRATCH(graph, part_state, (size_t)graph->part_count * graph->device_count)};
    uint32_t instances = graph->resources.count * graph->device_count;
    if (!s.parts || !RESERVE(graph, graph->instances, instances))
        return KILN_ERROR_MEMORY;
    graph->instances.count = KILN_MAX(graph->instances.count, instances);
    EACH (graph_instance, instance, graph->instances)
        instance->queues = 0;
    EACH (const uint32_t, index, graph->order) {
        const graph_pass *pass = &graph->passes.items[*index];
        for (uint32_t device = first_device(graph, pass); device < end_device(graph, pass); device++) {
            add_pass_step(&s, *index, device);
            EACH_USE (use, graph, pass)
                if (graph->desc.debug && writes(use) && can_capture(&graph->resources.items[use->resource].shape))
                    add_copy_step(&s, STEP_CAPTURE, device, *index, use);
        }
        EACH_USE (use, graph, pass)
            if (use->declared.travel)
                add_transfers(&s, *index, use);
    }
    for (uint32_t device = 0; device < graph->device_count; device++)
        finish_device(&s, device);
    graph->stats.barriers = graph->barriers.count;
    graph->stats.submissions = graph->batches.count;
    return graph->failure;
}
