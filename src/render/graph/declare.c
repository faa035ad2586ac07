/* Declaring resources, passes and scopes, and checking each declaration by itself. */
#include "render/graph/graph.h"

static const kiln_graph_resource null_resource = {0};

static bool is_open(kiln_graph *graph) {
    if (graph && !graph->failure && graph->phase != DECLARING)
        GRAPH_FAIL(graph, "graph.phase", "graph '%s' is compiled; reset it before declaring more", graph->desc.label);
    return graph && !graph->failure;
}

static void *copy_bytes(kiln_graph *graph, const void *bytes, size_t size) {
    void *copy = kiln_graph_scratch(graph, 1, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *copy_name(kiln_graph *graph, const char *name) {
    const char *copy = name ? copy_bytes(graph, name, strlen(name) + 1) : NULL;
    return copy ? copy : "unnamed";
}

static kiln_graph_resource add_resource(kiln_graph *graph, graph_resource resource) {
    const graph_shape *shape = &resource.shape;
    resource.label = copy_name(graph, resource.label);
    resource.first_part = graph->part_count;
    if (!shape->size &&
        (!shape->format || !shape->width || !shape->height || shape->mips > 32 || shape->layers > 65536))
        GRAPH_FAIL(graph, "graph.desc", "'%s' needs a size and, for a texture, a format", resource.label);
    if (graph->failure || !ADD(graph, graph->resources, resource))
        return null_resource;
    graph->part_count += shape->mips * shape->layers;
    return (kiln_graph_resource){(uint64_t)graph->generation << 32 | graph->resources.count};
}

static graph_shape texture_shape(const kiln_gpu_texture_desc *desc) {
    bool cube = desc->shape == KILN_GPU_SHAPE_CUBE || desc->shape == KILN_GPU_SHAPE_CUBE_ARRAY;
    uint32_t layers = cube ? 6 : 1;
    return (graph_shape){0,
                         desc->format,
                         desc->shape,
                         desc->width,
                         desc->height,
                         KILN_MAX(desc->depth, 1u),
                         desc->layers ? desc->layers : layers,
                         KILN_MAX(desc->mips, 1u),
                         KILN_MAX(desc->samples, 1u)};
}

static graph_shape buffer_shape(uint64_t size) {
    return (graph_shape){.size = size, .layers = 1, .mips = 1};
}

static kiln_graph_resource add_transient(kiln_graph *graph, graph_resource resource, bool is_plain) {
    if (is_plain)
        return add_resource(graph, resource);
    GRAPH_FAIL(graph, "graph.desc", "'%s' is transient, so it cannot have data, a state or a place; import it instead",
               copy_name(graph, resource.label));
    return null_resource;
}

kiln_graph_resource kiln_graph_create_texture(kiln_graph *graph, const kiln_gpu_texture_desc *desc) {
    kiln_gpu_texture_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    if (!is_open(graph))
        return null_resource;
    return add_transient(graph,
                         (graph_resource){.label = ours.label, .shape = texture_shape(&ours), .usage = ours.usage},
                         !ours.data && !ours.state && !ours.placement.heap.bits);
}

kiln_graph_resource kiln_graph_create_buffer(kiln_graph *graph, const kiln_gpu_buffer_desc *desc) {
    kiln_gpu_buffer_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    if (!is_open(graph))
        return null_resource;
    return add_transient(graph,
                         (graph_resource){.label = ours.label, .shape = buffer_shape(ours.size), .usage = ours.usage},
                         !ours.data && !ours.memory && !ours.placement.heap.bits);
}

static kiln_gpu_device *holder_of(const kiln_graph *graph, kiln_gpu_handle handle) {
    for (uint32_t i = graph->device_count - 1; i > 0; i--)
        if (kiln_gpu_is_loaded(graph->devices[i].device, handle))
            return graph->devices[i].device;
    return graph->devices[0].device;
}

/* Two resources for one handle would hide its hazards, so a second import gives the first. */
static kiln_graph_resource add_import(kiln_graph *graph, graph_resource resource) {
    for (uint32_t i = 0; i < graph->resources.count; i++) {
        const graph_resource *other = &graph->resources.items[i];
        if (other->handle != resource.handle)
            continue;
        if (other->before != resource.before || other->after != resource.after)
            GRAPH_FAIL(graph, "graph.desc", "'%s' is imported twice, in different states", other->label);
        return (kiln_graph_resource){(uint64_t)graph->generation << 32 | (i + 1)};
    }
    resource.kind = IMPORTED;
    resource.reach = resource.before || resource.shape.size ? EVERYWHERE : 0;
    return add_resource(graph, resource);
}

kiln_graph_resource kiln_graph_import_texture(kiln_graph *graph, kiln_gpu_texture texture, kiln_gpu_states before,
                                              kiln_gpu_states after) {
    kiln_gpu_texture_desc desc = {0};
    if (!is_open(graph) || (graph->failure = kiln_gpu_texture_describe(holder_of(graph, texture.bits), texture, &desc)))
        return null_resource;
    if (!before && !after)
        GRAPH_FAIL(graph, "graph.desc", "'%s' is imported with no state to end in", desc.label);
    return add_import(graph, (graph_resource){.label = desc.label,
                                              .shape = texture_shape(&desc),
                                              .before = before,
                                              .after = after ? after : before,
                                              .handle = texture.bits});
}

kiln_graph_resource kiln_graph_import_buffer(kiln_graph *graph, kiln_gpu_buffer buffer) {
    kiln_gpu_buffer_desc desc = {0};
    if (!is_open(graph) || (graph->failure = kiln_gpu_buffer_describe(holder_of(graph, buffer.bits), buffer, &desc)))
        return null_resource;
    return add_import(graph,
                      (graph_resource){.label = desc.label, .shape = buffer_shape(desc.size), .handle = buffer.bits});
}

kiln_graph_resource kiln_graph_import_structure(kiln_graph *graph, kiln_gpu_structure structure) {
    kiln_gpu_structure_desc desc = {0};
    if (!is_open(graph) ||
        (graph->failure = kiln_gpu_structure_describe(holder_of(graph, structure.bits), structure, &desc)))
        return null_resource;
    return add_import(
        graph, (graph_resource){
                   .label = desc.label, .shape = buffer_shape(1), .handle = structure.bits, .is_structure = true});
}

static graph_kept *find_kept(kiln_graph *graph, const char *label) {
    graph_kept *vacant = NULL;
    EACH (graph_kept, kept, graph->kept) {
        if (kept->label && strcmp(kept->label, label) == 0)
            return kept;
        vacant = kept->label ? vacant : kept;
    }
    if (!vacant && !ADD(graph, graph->kept, (graph_kept){0}))
        return NULL;
    vacant = vacant ? vacant : &graph->kept.items[graph->kept.count - 1];
    if (!(vacant->label = kiln_gpu_allocate(&graph->host, strlen(label) + 1, 1))) {
        graph->failure = KILN_ERROR_MEMORY;
        return NULL;
    }
    memcpy(vacant->label, label, strlen(label));
    return vacant;
}

static graph_resource *keep(kiln_graph *graph, kiln_graph_resource handle, kiln_gpu_states state, bool is_history) {
    if (!is_open(graph))
        return NULL;
    uint32_t index = resource_index(graph, handle);
    graph_resource *resource = index == NONE ? NULL : &graph->resources.items[index];
    if (!resource || resource->kind != TRANSIENT || !state) {
        GRAPH_FAIL(graph, "graph.export", "'%s' cannot be exported: that takes a state, and a transient of this graph",
                   resource ? resource->label : "unknown");
        return NULL;
    }
    graph_kept *kept = find_kept(graph, resource->label);
    if (kept && kept->declared)
        GRAPH_FAIL(graph, "graph.export", "two exported resources are labelled '%s'", resource->label);
    if (!kept || graph->failure)
        return NULL;
    if (memcmp(&kept->shape, &resource->shape, sizeof kept->shape) != 0 || kept->is_history != is_history)
        kiln_graph_release_kept(graph, kept);
    kept->shape = resource->shape;
    kept->declared = true;
    kept->is_history = is_history;
    resource->kind = EXPORTED;
    resource->kept = (uint32_t)(kept - graph->kept.items);
    resource->usage |= resource->after = state;
    /* Later runs and other graphs may read it in ways that this one cannot know, which costs a buffer nothing. */
    if (resource->shape.size)
        resource->usage |= KILN_GPU_BUFFER_STATES &
                           ~(resource->shape.size > UINT32_MAX ? (kiln_gpu_states)KILN_GPU_STATE_CONSTANTS : 0u);
    return resource;
}

void kiln_graph_export(kiln_graph *graph, kiln_graph_resource resource, kiln_gpu_states state) {
    keep(graph, resource, state, false);
}

kiln_graph_resource kiln_graph_history(kiln_graph *graph, kiln_graph_resource resource, kiln_gpu_states state) {
    const graph_resource *current = keep(graph, resource, state, true);
    const graph_kept *kept = current ? &graph->kept.items[current->kept] : NULL;
    if (!kept || !kept->copies[1].reach)
        return null_resource;
    return add_resource(graph, (graph_resource){.label = current->label,
                                                .shape = current->shape,
                                                .kind = PREVIOUS,
                                                .before = kept->copies[1].state,
                                                .after = kept->copies[1].state,
                                                .handle = kept->copies[1].handle,
                                                .reach = kept->copies[1].reach});
}

kiln_gpu_handle kiln_graph_exported(kiln_graph *graph, kiln_graph_resource resource) {
    if (kiln_graph_compile(graph) != KILN_OK)
        return 0;
    uint32_t index = resource_index(graph, resource);
    if (index != NONE && graph->resources.items[index].kind == EXPORTED)
        return graph->resources.items[index].handle;
    GRAPH_FAIL(graph, "graph.export", "'%s' was not exported",
               index == NONE ? "unknown" : graph->resources.items[index].label);
    return 0;
}

/* Completes the subresources, and says what is wrong with the use, if anything. */
static const char *check_use(const kiln_graph_pass_desc *pass, const graph_resource *resource, graph_use *use) {
    static const kiln_gpu_states on_queue[] = {UINT32_MAX, KILN_GPU_COMPUTE_STATES, KILN_GPU_COPY_STATES};
    const graph_shape *shape = &resource->shape;
    kiln_gpu_states states = resource->is_structure ? KILN_GPU_STRUCTURE_STATES
                             : shape->size          ? KILN_GPU_BUFFER_STATES
                                                    : KILN_GPU_TEXTURE_STATES;
    kiln_graph_use *it = &use->declared;
    kiln_gpu_subresources *range = &it->subresources;
    bool is_target = it->state & KILN_GPU_TARGET_STATES, is_single = !(it->state & (it->state - 1));
    if (range->mip >= shape->mips || range->layer >= shape->layers || range->mip_count > shape->mips - range->mip ||
        range->layer_count > shape->layers - range->layer)
        return "it has no such mip or layer";
    if (!range->mip_count)
        range->mip_count = is_target ? 1 : shape->mips - range->mip;
    if (!range->layer_count)
        range->layer_count = is_target ? 1 : shape->layers - range->layer;
    if (is_target && part_count(*range) > 1)
        return "a target has one mip and one layer";
    if ((unsigned)it->access > KILN_GRAPH_ACCESS_FINAL || (unsigned)it->travel > KILN_GRAPH_TO_ALL)
        return "its access or travel is unknown";
    if (!it->state || it->state & ~states ||
        (!is_single && !shape->size && it->state != (KILN_GPU_STATE_DEPTH_READ | KILN_GPU_STATE_SHADER_READ)))
        return "it cannot be in that state";
    if (it->state & ~on_queue[pass->queue])
        return "the pass's queue has no such state";
    if (writes(use) != !!(it->state & KILN_GPU_WRITE_STATES) || (writes(use) && !is_single))
        return "a read needs a state that only reads, and a write needs one that writes";
    if (resource->is_structure && (it->travel || it->access == KILN_GRAPH_ACCESS_FINAL))
        return "a structure cannot travel, or be read as FINAL";
    if (it->travel && (!writes(use) || (shape->size && pass->policy && !pass->whole)))
        return "only what is written can travel, and a buffer only from the primary or from a whole pass";
    const kiln_gpu_format_info *format = kiln_gpu_format_describe((kiln_gpu_format)shape->format);
    if (it->travel && (shape->samples > 1 || format->stencil ||
                       ((format->depth || format->block_side > 1) && pass->policy && !pass->whole)))
        return "samples and stencil cannot travel, and depth and compressed formats cannot in strips";
    return NULL;
}

static void add_use(kiln_graph *graph, const graph_pass *pass, const kiln_graph_use *declared) {
    graph_use use = {*declared, resource_index(graph, declared->resource), 0};
    if (use.resource == NONE) {
        GRAPH_FAIL(graph, "graph.resource", "pass '%s' uses a resource of another graph, or from before the reset",
                   pass->desc.name);
        return;
    }
    const graph_resource *resource = &graph->resources.items[use.resource];
    const char *fault = resource->kind == PREVIOUS && writes(&use) ? "the run before can only be read"
                                                                   : check_use(&pass->desc, resource, &use);
    if (fault)
        GRAPH_FAIL(graph, "graph.use", "pass '%s' uses '%s' as %s, but %s", pass->desc.name, resource->label,
                   kiln_gpu_name_states(declared->state).text, fault);
    else
        (void)ADD(graph, graph->uses, use);
}

/* A ray that meets an instance goes on into that instance's structure, so tracing reads what the build read. */
static void follow_structures(kiln_graph *graph, const graph_pass *pass) {
    for (uint32_t i = pass->first_use, end = graph->uses.count; i < end; i++) {
        graph_resource *resource = &graph->resources.items[graph->uses.items[i].resource];
        if (resource->is_structure && writes(&graph->uses.items[i])) {
            resource->builder = graph->passes.count + 1;
        } else if (resource->builder && resource->builder <= graph->passes.count) {
            const graph_pass *builder = &graph->passes.items[resource->builder - 1];
            for (uint32_t n = 0; n < builder->desc.use_count; n++) {
                graph_use use = graph->uses.items[builder->first_use + n];
                if (use.declared.state == KILN_GPU_STATE_STRUCTURE_READ)
                    (void)ADD(graph, graph->uses, use);
            }
        }
    }
}

void kiln_graph_add_pass(kiln_graph *graph, const kiln_graph_pass_desc *desc) {
    if (!is_open(graph))
        return;
    graph_pass pass = {.first_use = graph->uses.count, .first_edge = NONE};
    kiln_desc_read(&pass.desc, sizeof pass.desc, desc);
    kiln_graph_pass_desc *ours = &pass.desc;
    ours->name = copy_name(graph, ours->name);
    if ((unsigned)ours->queue >= QUEUES || (unsigned)ours->policy > KILN_GRAPH_ON_SECONDARIES ||
        (ours->use_count && !ours->uses) || !ours->data != !ours->data_size)
        GRAPH_FAIL(graph, "graph.desc", "pass '%s' has a wrong queue, policy, uses or data size", ours->name);
    else if (ours->data)
        ours->data = copy_bytes(graph, ours->data, ours->data_size);
    for (uint32_t i = 0; i < ours->use_count && !graph->failure; i++)
        if (ours->uses[i].resource.bits)
            add_use(graph, &pass, &ours->uses[i]);
    follow_structures(graph, &pass);
    ours->uses = NULL;
    ours->use_count = graph->uses.count - pass.first_use;
    (void)ADD(graph, graph->passes, pass);
}

void kiln_graph_wait(kiln_graph *graph, kiln_gpu_point point) {
    if (!is_open(graph) || !point.fence.bits)
        return;
    if (graph->wait_count == KILN_GRAPH_MAX_WAITS)
        GRAPH_FAIL(graph, "graph.desc", "a run can wait for %d points at most", KILN_GRAPH_MAX_WAITS);
    else
        graph->waits[graph->wait_count++] = point;
}

void kiln_graph_begin_scope(kiln_graph *graph) {
    if (is_open(graph))
        (void)ADD(graph, graph->entries, (graph_entry){0});
}

void kiln_graph_end_scope(kiln_graph *graph) {
    if (!is_open(graph))
        return;
    while (graph->entries.count)
        if (!graph->entries.items[--graph->entries.count].type)
            return;
    GRAPH_FAIL(graph, "graph.scope", "a scope ends that never began");
}

void kiln_graph_put(kiln_graph *graph, const char *type, const void *value, size_t size) {
    if (!is_open(graph))
        return;
    if (type && value)
        (void)ADD(graph, graph->entries, (graph_entry){copy_name(graph, type), copy_bytes(graph, value, size), size});
    else
        GRAPH_FAIL(graph, "graph.scope", "a scope's entry needs a type and a value");
}

void *kiln_graph_get(kiln_graph *graph, const char *type, size_t size) {
    for (uint32_t i = graph && type ? graph->entries.count : 0; i--;) {
        const graph_entry *entry = &graph->entries.items[i];
        if (!entry->type || strcmp(entry->type, type) != 0)
            continue;
        if (entry->size == size)
            return entry->value;
        GRAPH_FAIL(graph, "graph.scope", "two types are called '%s': of %zu and of %zu bytes", type, entry->size, size);
        break;
    }
    return NULL;
}
