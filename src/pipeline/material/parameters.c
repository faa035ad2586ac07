#include "pipeline/material/parameters.h"

#include "core/text.h"

enum {
    MOST_PARAMETERS = 10000,
    MOST_FUNCTION_NESTING = 32
};

typedef struct binding_run {
    kiln_binder *binder;
    const kiln_node *set;
    bool *used; /* For each of `set`. */
    size_t parameter_count, depth;
    const kiln_material_graph *callers[MOST_FUNCTION_NESTING];
} binding_run;

static const kiln_material_graph *load_function(kiln_binder *binder, const kiln_node *name) {
    kiln_material_files *files = binder->files;
    const char *suffix = kiln_ends_with(name->text, KILN_FUNCTION_SUFFIX) ? "" : KILN_FUNCTION_SUFFIX;
    const char *path = kiln_material_path(files, ".", kiln_arena_format(&files->arena, "%s%s", name->text, suffix));
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&binder->functions, kiln_span_of(path), &is_new);
    const kiln_node *root = is_new ? kiln_material_load(files, path, name->where) : NULL;
    if (root) {
        kiln_material_graph *graph = KILN_ARENA_NEW(&files->arena, kiln_material_graph, 1);
        graph->path = path;
        if (kiln_function_read(files, root, graph))
            entry->pointer = graph;
        else
            kiln_table_free(&graph->names);
    }
    return entry->pointer;
}

static const kiln_parameter_set *bind_graph(binding_run *run, const kiln_material_graph *graph, const char *prefix,
                                            const kiln_parameter_set *inherited);

static bool bind_function(binding_run *run, kiln_bound_parameter *parameter, bool is_chosen_here) {
    const kiln_node *name = parameter->value.function;
    const kiln_reporter *reporter = run->binder->files->reporter;
    const kiln_parameter_set *before = parameter->function;
    const kiln_material_graph *graph = before && !is_chosen_here ? before->graph : load_function(run->binder, name);
    if (!graph)
        return false;
    for (size_t i = 0; i < run->depth; i++)
        if (run->callers[i] == graph)
            return kiln_node_fail(name, reporter, "material.cycle", "function cycle: '%s' leads back to here",
                                  graph->path);
    run->parameter_count += graph->parameter_count;
    if (run->depth == MOST_FUNCTION_NESTING || run->parameter_count > MOST_PARAMETERS)
        return kiln_node_fail(name, reporter, "material.limit",
                              "functions can nest %d deep and bring %d parameters in all", MOST_FUNCTION_NESTING,
                              MOST_PARAMETERS);
    run->callers[run->depth++] = graph;
    /* What was set for another function means nothing to this one. */
    parameter->function = bind_graph(run, graph, parameter->name, before && before->graph == graph ? before : NULL);
    run->depth--;
    return parameter->function != NULL;
}

static const kiln_parameter_set *bind_graph(binding_run *run, const kiln_material_graph *graph, const char *prefix,
                                            const kiln_parameter_set *inherited) {
    kiln_material_files *files = run->binder->files;
    kiln_parameter_set *binding =
        kiln_arena_alloc(&files->arena, 1, sizeof *binding + graph->parameter_count * sizeof(void *));
    binding->graph = graph;
    for (uint32_t i = 0; i < graph->parameter_count; i++) {
        const kiln_declaration *declaration = &graph->parameters[i];
        kiln_bound_parameter own = {declaration->key->text, declaration, declaration->initial, NULL};
        if (inherited)
            own = *inherited->parameters[i];
        else if (prefix)
            own.name = kiln_arena_format(&files->arena, "%s.%s", prefix, own.name);
        size_t at = declaration->is_fixed || !run->set ? SIZE_MAX : kiln_node_find(run->set, own.name);
        if (at != SIZE_MAX) {
            run->used[at] = true;
            if (!kiln_parameter_read(run->set->items[at], own.name, declaration->type, files, &own.value))
                return NULL;
        }
        bool is_function = declaration->type == KILN_TYPE_FUNCTION;
        if (is_function && !bind_function(run, &own, at != SIZE_MAX))
            return NULL;
        binding->parameters[i] = inherited && at == SIZE_MAX && !is_function
                                     ? inherited->parameters[i]
                                     : kiln_arena_copy(&files->arena, &own, sizeof own);
    }
    return binding;
}

static void offer(void *nearest, const kiln_bound_parameter *parameter) {
    if (!parameter->declaration->is_fixed)
        kiln_nearest_offer(nearest, parameter->name);
}

const kiln_parameter_set *kiln_bind(kiln_binder *binder, const kiln_material_graph *graph,
                                    const kiln_parameter_set *inherited, const kiln_node *set) {
    const kiln_reporter *reporter = binder->files->reporter;
    if (set && !kiln_node_expect(set, KILN_NODE_MAP, "`set`", reporter))
        return NULL;
    binding_run run = {.binder = binder, .set = set, .used = KILN_NEW(bool, set ? set->count : 0)};
    const kiln_parameter_set *binding = bind_graph(&run, graph, NULL, inherited);
    for (size_t i = 0; binding && set && i < set->count; i++) {
        if (run.used[i])
            continue;
        kiln_nearest nearest = {.word = set->keys[i]->text};
        kiln_parameter_set_each(binding, offer, &nearest);
        kiln_node_fail(set->keys[i], reporter, "material.unknown-parameter", "'%s' has no parameter '%s'%s",
                       graph->path, nearest.word, kiln_nearest_hint(&nearest));
        binding = NULL;
    }
    free(run.used);
    return binding;
}

void kiln_binder_free(kiln_binder *binder) {
    for (size_t i = 0; i < binder->functions.count; i++)
        if (binder->functions.entries[i].pointer)
            kiln_table_free(&((kiln_material_graph *)binder->functions.entries[i].pointer)->names);
    kiln_table_free(&binder->functions);
}

const kiln_bound_parameter *kiln_parameter_set_find(const kiln_parameter_set *binding, const char *name) {
    const kiln_table *names = &binding->graph->names;
    size_t length = strcspn(name, ".");
    const kiln_bound_parameter *found =
        binding->parameters[kiln_table_find(names, (kiln_span){name, length}) - names->entries];
    return name[length] ? kiln_parameter_set_find(found->function, name + length + 1) : found;
}

void kiln_parameter_set_each(const kiln_parameter_set *binding, kiln_parameter_visitor visit, void *user) {
    for (uint32_t i = 0; i < binding->graph->parameter_count; i++) {
        visit(user, binding->parameters[i]);
        if (binding->parameters[i]->function)
            kiln_parameter_set_each(binding->parameters[i]->function, visit, user);
    }
}
