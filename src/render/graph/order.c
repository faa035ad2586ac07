/* Which passes run, and in what order. A read sees the last write that was declared before it. */
#include "render/graph/graph.h"

typedef struct part_history {
    uint32_t writer, readers; /* A pass, and a chain of edges. */
    uint32_t reach, version;
    const graph_use *last_use;
} part_history;

typedef kiln_result visitor(kiln_graph *graph, uint32_t pass, graph_use *use, part_history *part);

static void add_edge(kiln_graph *graph, uint32_t *chain, uint32_t to, uint32_t resource) {
    bool repeats = *chain != NONE && graph->edges.items[*chain].pass == to;
    if (to != NONE && !repeats && ADD(graph, graph->edges, (graph_edge){to, resource, *chain}))
        *chain = graph->edges.count - 1;
}

static uint32_t needed_reach(const kiln_graph_pass_desc *pass) {
    switch (pass->policy) {
    case KILN_GRAPH_ON_ALL: return pass->whole ? EVERYWHERE : STRIPS_OF_ALL;
    case KILN_GRAPH_ON_SECONDARIES: return STRIPS_OF_SECONDARIES | (pass->whole ? WHOLE_ON_SECONDARIES : 0);
    default: return WHOLE_ON_PRIMARY;
    }
}

static uint32_t written_reach(const kiln_graph_pass_desc *pass, kiln_graph_travel travel) {
    uint32_t reach = needed_reach(pass) | (travel ? WHOLE_ON_PRIMARY : 0);
    return travel == KILN_GRAPH_TO_ALL || (reach & WHOLE_ON_PRIMARY && reach & WHOLE_ON_SECONDARIES) ? EVERYWHERE
                                                                                                     : reach;
}

/* The edges that carry data, which decide what is culled. */
static kiln_result find_inputs(kiln_graph *graph, uint32_t index, graph_use *use, part_history *part) {
    graph_pass *pass = &graph->passes.items[index];
    const graph_resource *resource = &graph->resources.items[use->resource];
    const char *name = pass->desc.name, *label = resource->label;
    const graph_use *other = part->last_use, *own = &graph->uses.items[pass->first_use];
    if (other && other >= own && other < own + pass->desc.use_count &&
        (writes(use) || writes(other) || (!resource->shape.size && other->declared.state != use->declared.state)))
        return GRAPH_FAIL(graph, "graph.use", "pass '%s' uses the same part of '%s' in two ways", name, label);
    part->last_use = use;
    if (use->declared.access != KILN_GRAPH_ACCESS_WRITE) {
        if (!part->reach)
            return GRAPH_FAIL(graph, "graph.unwritten", "pass '%s' reads '%s', but nothing wrote %s", name, label,
                              resource->versions ? "that mip or layer" : "it");
        if (needed_reach(&pass->desc) & ~part->reach)
            return GRAPH_FAIL(
                graph, "graph.travel", "pass '%s' reads '%s' where '%s' does not leave it; give that write a `travel`",
                name, label, part->writer == NONE ? "the run before" : graph->passes.items[part->writer].desc.name);
        add_edge(graph, &pass->first_edge, part->writer, use->resource);
    }
    if (writes(use)) {
        part->writer = index;
        part->reach = written_reach(&pass->desc, use->declared.travel);
        part->version = use->version;
    }
    use->version = KILN_MAX(use->version, part->version);
    return KILN_OK;
}

/* The edges that keep a write after the uses of what it replaces. */
static kiln_result find_hazards(kiln_graph *graph, uint32_t index, graph_use *use, part_history *part) {
    graph_pass *pass = &graph->passes.items[index];
    if (!writes(use)) {
        add_edge(graph, &part->readers, index, use->resource);
        return KILN_OK;
    }
    add_edge(graph, &pass->first_edge, part->writer, use->resource);
    for (uint32_t edge = part->readers; edge != NONE; edge = graph->edges.items[edge].next)
        add_edge(graph, &pass->first_edge, graph->edges.items[edge].pass, use->resource);
    part->writer = index;
    part->readers = NONE;
    return KILN_OK;
}

static kiln_result sweep(kiln_graph *graph, part_history *parts, visitor *visit, bool finals) {
    for (uint32_t index = 0; index < graph->passes.count; index++) {
        const graph_pass *pass = &graph->passes.items[index];
        EACH_USE (use, graph, pass) {
            if ((use->declared.access == KILN_GRAPH_ACCESS_FINAL) != finals || (visit == find_hazards && !pass->live))
                continue;
            graph_resource *resource = &graph->resources.items[use->resource];
            kiln_gpu_subresources range = use->declared.subresources;
            if (visit == find_inputs && writes(use))
                use->version = ++resource->versions;
            for (uint32_t n = 0; n < part_count(range); n++)
                KILN_TRY(visit(graph, index, use, &parts[part_at(resource, range, n)]));
        }
    }
    return graph->failure;
}

static void forget(const kiln_graph *graph, part_history *parts) {
    EACH (const graph_resource, resource, graph->resources)
        for (uint32_t n = 0; n < resource->shape.mips * resource->shape.layers; n++)
            parts[resource->first_part + n] = (part_history){NONE, NONE, resource->reach, 0, NULL};
}

static kiln_result cull(kiln_graph *graph, const part_history *parts, uint32_t *stack) {
    graph_pass *passes = graph->passes.items;
    EACH (graph_resource, resource, graph->resources) {
        if (resource->kind == TRANSIENT)
            continue;
        resource->reach = EVERYWHERE;
        for (uint32_t n = 0; n < resource->shape.mips * resource->shape.layers; n++) {
            const part_history *part = &parts[resource->first_part + n];
            if (resource->kind == EXPORTED && part->writer == NONE)
                return GRAPH_FAIL(graph, "graph.unwritten", "'%s' is exported, but nothing wrote all of it",
                                  resource->label);
            resource->reach &= part->reach;
            if (part->writer != NONE)
                passes[part->writer].live = true;
        }
    }
    uint32_t depth = 0;
    for (uint32_t i = 0; i < graph->passes.count; i++)
        if ((passes[i].live |= passes[i].desc.keep))
            stack[depth++] = i;
    while (depth)
        for (uint32_t edge = passes[stack[--depth]].first_edge; edge != NONE; edge = graph->edges.items[edge].next) {
            uint32_t input = graph->edges.items[edge].pass;
            if (!passes[input].live)
                stack[depth++] = input;
            passes[input].live = true;
        }
    return KILN_OK;
}

/* Depth first, from the passes as declared, so that an order which is legal already stays as it is. */
static kiln_result sort(kiln_graph *graph, uint32_t *stack) {
    enum {
        UNSEEN,
        OPEN,
        PLACED
    };
    graph_pass *passes = graph->passes.items;
    uint32_t count = graph->passes.count, *roots = SCRATCH(graph, uint32_t, count);
    uint8_t *marks = SCRATCH(graph, uint8_t, count);
    if (!roots || !marks || !RESERVE(graph, graph->order, count))
        return KILN_ERROR_MEMORY;
    uint64_t random = graph->desc.shuffle;
    for (uint32_t i = 0; i < count; i++) {
        random = random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint32_t place = graph->desc.shuffle ? (uint32_t)(random >> 33) % (i + 1) : i;
        roots[i] = roots[place];
        roots[place] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t depth = 0;
        if (passes[roots[i]].live && marks[roots[i]] == UNSEEN)
            stack[depth++] = roots[i];
        while (depth) {
            uint32_t top = stack[depth - 1];
            marks[top] = OPEN;
            if (passes[top].first_edge == NONE) {
                marks[top] = PLACED;
                graph->order.items[graph->order.count++] = stack[--depth];
                continue;
            }
            const graph_edge *edge = &graph->edges.items[passes[top].first_edge];
            passes[top].first_edge = edge->next;
            if (marks[edge->pass] == OPEN)
                return GRAPH_FAIL(
                    graph, "graph.cycle", "pass '%s' must follow '%s' because of '%s', but must also precede it",
                    passes[top].desc.name, passes[edge->pass].desc.name, graph->resources.items[edge->resource].label);
            if (marks[edge->pass] == UNSEEN)
                stack[depth++] = edge->pass;
        }
    }
    return KILN_OK;
}

kiln_result kiln_graph_order(kiln_graph *graph) {
    part_history *parts = SCRATCH(graph, part_history, graph->part_count);
    uint32_t *stack = SCRATCH(graph, uint32_t, graph->passes.count);
    if (!parts || !stack)
        return KILN_ERROR_MEMORY;
    forget(graph, parts);
    KILN_TRY(sweep(graph, parts, find_inputs, false));
    KILN_TRY(sweep(graph, parts, find_inputs, true));
    KILN_TRY(cull(graph, parts, stack));
    forget(graph, parts);
    KILN_TRY(sweep(graph, parts, find_hazards, false));
    KILN_TRY(sort(graph, stack));
    graph->stats.passes = graph->order.count;
    graph->stats.culled = graph->passes.count - graph->order.count;
    return KILN_OK;
}
