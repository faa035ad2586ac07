/* Recording steps into a list, and what a pass's record function may ask for. Contexts share nothing that changes. */
#include "render/graph/graph.h"

enum {
    CONSTANT_BLOCK = 1 << 16
};

static const graph_pass *pass_of(const kiln_graph_context *context) {
    return &context->graph->passes.items[context->step->pass];
}

static kiln_gpu_device *device_of(const kiln_graph_context *context) {
    return context->graph->devices[context->step->device].device;
}

static bool succeeds(kiln_graph_context *context, kiln_result result) {
    context->failure = context->failure ? context->failure : result;
    return result == KILN_OK;
}

static bool release_later(kiln_graph_context *context, kiln_gpu_handle handle) {
    if (kiln_gpu_vector_add(&context->graph->host, &context->handles, &handle, sizeof handle) == KILN_OK)
        return true;
    kiln_gpu_release(context->graph->desc.gpu, handle);
    return succeeds(context, KILN_ERROR_MEMORY);
}

kiln_gpu_commands *kiln_graph_commands(kiln_graph_context *context) {
    return context->commands;
}

static kiln_gpu_handle declared_handle(kiln_graph_context *context, kiln_graph_resource resource) {
    kiln_graph *graph = context->graph;
    uint32_t index = resource_index(graph, resource);
    EACH_USE (use, graph, pass_of(context))
        if (use->resource == index)
            return handle_of(graph, index, context->step->device);
    succeeds(context, KILN_GPU_FAIL(&graph->host, KILN_ERROR_ARGUMENT, "graph.undeclared",
                                    "pass '%s' uses '%s', which it did not declare", pass_of(context)->desc.name,
                                    index == NONE ? "a null or stale resource" : graph->resources.items[index].label));
    return 0;
}

kiln_gpu_texture kiln_graph_texture(kiln_graph_context *context, kiln_graph_resource resource) {
    return (kiln_gpu_texture){declared_handle(context, resource)};
}

kiln_gpu_buffer kiln_graph_buffer(kiln_graph_context *context, kiln_graph_resource resource) {
    return (kiln_gpu_buffer){declared_handle(context, resource)};
}

kiln_gpu_structure kiln_graph_structure(kiln_graph_context *context, kiln_graph_resource resource) {
    return (kiln_gpu_structure){declared_handle(context, resource)};
}

kiln_gpu_rect kiln_graph_share(const kiln_graph *graph, const graph_pass *pass, uint32_t device, uint32_t width,
                               uint32_t height) {
    if (pass->desc.whole)
        return (kiln_gpu_rect){0, 0, width, height};
    double left = 0, right = 0, total = 0;
    for (uint32_t i = first_device(graph, pass); i < end_device(graph, pass); i++) {
        left = i == device ? total : left;
        total += (double)graph->desc.weights[i];
        right = i == device ? total : right;
    }
    uint32_t x = (uint32_t)(left / total * width);
    return (kiln_gpu_rect){x, 0, (uint32_t)(right / total * width) - x, height};
}

kiln_gpu_rect kiln_graph_strip(kiln_graph_context *context, uint32_t width, uint32_t height) {
    kiln_gpu_rect strip = kiln_graph_share(context->graph, pass_of(context), context->step->device, width, height);
    uint32_t margin = context->graph->desc.margin, left = KILN_MIN(margin, strip.x);
    strip.width += left + KILN_MIN(margin, width - strip.x - strip.width);
    strip.x -= left;
    return strip;
}

void kiln_graph_draw(kiln_graph_context *context, const kiln_gpu_draw_desc *draw) {
    kiln_gpu_draw_desc ours;
    kiln_desc_read(&ours, sizeof ours, draw);
    kiln_gpu_rect strip = context->strip, cut = ours.scissor ? *ours.scissor : strip;
    uint64_t right = KILN_MIN((uint64_t)cut.x + cut.width, strip.x + strip.width);
    cut.x = KILN_MAX(cut.x, strip.x);
    cut.width = right > cut.x ? (uint32_t)(right - cut.x) : 0;
    ours.struct_size = sizeof ours;
    ours.scissor = &cut;
    /* Outside a render pass the strip has no height, and the GPU layer reports the draw. */
    if (cut.width || !strip.height)
        kiln_gpu_draw(context->commands, &ours);
}

static void add_constants(kiln_graph_context *context, const void *bytes, uint32_t size, kiln_gpu_argument *argument) {
    kiln_gpu_address *at = &context->constants;
    if (!at->buffer.bits || at->offset + size > CONSTANT_BLOCK) {
        kiln_gpu_buffer block = {0};
        kiln_gpu_buffer_desc desc = {.label = "graph constants",
                                     .size = KILN_MAX(size, (uint32_t)CONSTANT_BLOCK),
                                     .usage = KILN_GPU_STATE_CONSTANTS,
                                     .memory = KILN_GPU_MEMORY_UPLOAD};
        if (!succeeds(context, kiln_gpu_load_buffer(device_of(context), &desc, &block)) ||
            !release_later(context, block.bits))
            return;
        *at = (kiln_gpu_address){block, 0};
    }
    void *mapped;
    if (!succeeds(context, kiln_gpu_map(device_of(context), *at, size, &mapped)))
        return;
    memcpy(mapped, bytes, size);
    succeeds(context, kiln_gpu_unmap(device_of(context), *at, size));
    argument->constants = at->buffer;
    argument->offset = at->offset;
    at->offset += kiln_gpu_align(size, KILN_GPU_CONSTANT_ALIGNMENT);
}

kiln_gpu_argument kiln_graph_argument(kiln_graph_context *context, const kiln_gpu_layout *layout,
                                      const kiln_gpu_view *views, const void *constants) {
    kiln_gpu_argument argument = {0};
    if (!layout || context->failure)
        return argument;
    kiln_gpu_views_desc desc = {.label = pass_of(context)->desc.name, .layout = *layout, .views = views};
    for (uint32_t i = 0; layout->slots && i < layout->slot_count; i++)
        desc.view_count += KILN_MAX(layout->slots[i].count, 1u);
    if (layout->slot_count && succeeds(context, kiln_gpu_load_views(device_of(context), &desc, &argument.views)))
        release_later(context, argument.views.bits);
    if (layout->constant_size && constants)
        add_constants(context, constants, layout->constant_size, &argument);
    return argument;
}

static void record_barriers(kiln_graph_context *context) {
    const kiln_graph *graph = context->graph;
    const graph_step *step = context->step;
    if (!step->barrier_count)
        return;
    context->barriers.size = 0;
    kiln_gpu_barrier *out = kiln_gpu_vector_extend(&graph->host, &context->barriers, step->barrier_count * sizeof *out);
    if (!out) {
        succeeds(context, KILN_ERROR_MEMORY);
        return;
    }
    for (uint32_t i = 0; i < step->barrier_count; i++) {
        const graph_barrier *it = &graph->barriers.items[step->first_barrier + i];
        kiln_gpu_handle handle = handle_of(graph, it->resource, step->device);
        const graph_resource *resource = &graph->resources.items[it->resource];
        out[i] = (kiln_gpu_barrier){.before = it->before, .after = it->after, .subresources = it->range};
        *(resource->is_structure ? &out[i].structure.bits
          : resource->shape.size ? &out[i].buffer.bits
                                 : &out[i].texture.bits) = handle;
    }
    kiln_gpu_barriers(context->commands, out, step->barrier_count);
}

/* False if the pass has no targets. */
static bool begin_targets(kiln_graph_context *context) {
    static const kiln_gpu_load loads[] = {KILN_GPU_LOAD_KEEP, KILN_GPU_LOAD_CLEAR, KILN_GPU_LOAD_KEEP,
                                          KILN_GPU_LOAD_KEEP};
    kiln_graph *graph = context->graph;
    kiln_gpu_pass_desc targets = {0};
    uint32_t colors = 0;
    context->strip = (kiln_gpu_rect){0};
    EACH_USE (use, graph, pass_of(context)) {
        const kiln_graph_use *it = &use->declared;
        const graph_resource *resource = &graph->resources.items[use->resource];
        if (!(it->state & KILN_GPU_TARGET_STATES))
            continue;
        kiln_gpu_target target = {.texture = {handle_of(graph, use->resource, context->step->device)},
                                  .mip = it->subresources.mip,
                                  .layer = it->subresources.layer,
                                  .load = loads[it->access],
                                  .store = writes(use) ? KILN_GPU_STORE_KEEP : KILN_GPU_STORE_READ_ONLY};
        memcpy(target.clear, it->clear, sizeof target.clear);
        bool is_color = it->state == KILN_GPU_STATE_COLOR_TARGET;
        if (is_color && it->resolves && colors && !target.mip && !target.layer)
            targets.colors[colors - 1].resolve = target.texture;
        else if (is_color && !it->resolves && colors < KILN_GPU_MAX_COLOR_TARGETS)
            targets.colors[colors++] = target;
        else if (!is_color && !targets.depth.texture.bits)
            targets.depth = target;
        else
            succeeds(context, KILN_GPU_FAIL(&graph->host, KILN_ERROR_ARGUMENT, "graph.use",
                                            "pass '%s' has no room for the target '%s'", pass_of(context)->desc.name,
                                            resource->label));
        context->strip = kiln_graph_strip(context, kiln_gpu_mip_size(resource->shape.width, target.mip),
                                          kiln_gpu_mip_size(resource->shape.height, target.mip));
    }
    if (context->strip.height)
        kiln_gpu_begin_pass(context->commands, &targets);
    return context->strip.height;
}

static void record_pass(kiln_graph_context *context, uint32_t index) {
    const kiln_graph_pass_desc *pass = &pass_of(context)->desc;
    kiln_gpu_timer timer = context->graph->devices[context->step->device].timer;
    bool is_timed = timer.bits && pass->queue != KILN_GPU_QUEUE_COPY;
    kiln_gpu_begin_marker(context->commands, pass->name);
    record_barriers(context);
    if (is_timed)
        kiln_gpu_timestamp(context->commands, timer, index * 2);
    bool has_targets = begin_targets(context);
    if (pass->record)
        pass->record(context, pass->data);
    if (has_targets)
        kiln_gpu_end_pass(context->commands);
    if (is_timed)
        kiln_gpu_timestamp(context->commands, timer, index * 2 + 1);
    kiln_gpu_end_marker(context->commands);
}

static void record_capture(kiln_graph_context *context, graph_step *step) {
    const kiln_graph *graph = context->graph;
    kiln_gpu_region region = captured_region(graph, step);
    kiln_gpu_format format =
        (kiln_gpu_format)graph->resources.items[graph->uses.items[step->use].resource].shape.format;
    kiln_gpu_buffer_desc desc = {.label = "thumbnail",
                                 .size = kiln_gpu_pitched_rows(format, &region, 0).size,
                                 .memory = KILN_GPU_MEMORY_READBACK};
    if (succeeds(context, kiln_gpu_load_buffer(device_of(context), &desc, &step->capture)))
        kiln_gpu_copy_texture_to_buffer(context->commands, (kiln_gpu_address){step->capture, 0}, region, 0);
}

void kiln_graph_record(kiln_graph_context *context) {
    kiln_graph *graph = context->graph;
    kiln_gpu_commands_reset(context->commands);
    for (uint32_t i = 0, index = context->first_step; i < context->step_count; i++, index = context->step->next) {
        context->step = &graph->steps.items[index];
        if (context->step->kind == STEP_PASS)
            record_pass(context, index);
        else
            record_barriers(context);
        if (context->step->kind == STEP_CAPTURE)
            record_capture(context, &graph->steps.items[index]);
    }
    kiln_gpu_list_desc desc = {
        .label = graph->desc.label, .commands = context->commands, .queue = context->step->queue};
    if (context->step_count == 1 && context->step->kind == STEP_PASS)
        desc.label = pass_of(context)->desc.name;
    if (!context->failure && succeeds(context, kiln_gpu_compile(device_of(context), &desc, &context->list)))
        release_later(context, context->list.bits);
}
