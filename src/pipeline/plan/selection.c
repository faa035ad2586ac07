#include "pipeline/plan/selection.h"

#include "core/text.h"

bool kiln_selection_is_whole(const kiln_selection *selection) {
    return !selection->target_count && !selection->pattern_count;
}

bool kiln_selection_has(const kiln_selection *selection, const char *name, const char *target) {
    bool has_target = !target || !selection->target_count;
    for (size_t i = 0; i < selection->target_count && !has_target; i++)
        has_target = kiln_text_equal(selection->targets[i], target);
    return has_target && (!name || !selection->pattern_count ||
                          kiln_glob_match_any(selection->patterns, selection->pattern_count, name));
}

static void add_pairs_of_layer(const kiln_layer *layer, kiln_text_list *pairs) {
    if (!layer)
        return;
    if (layer->fields[KILN_FIELD_PAIR].node)
        KILN_PUSH(*pairs, layer->fields[KILN_FIELD_PAIR].node->text);
    for (size_t i = 0; i < layer->whens.count; i++)
        add_pairs_of_layer(layer->whens.items[i], pairs);
}

/* Every pair that some permutation of the shader could be in. */
static void list_pairs(const kiln_project *project, const kiln_project_shader *shader, kiln_text_list *pairs) {
    pairs->count = 0;
    add_pairs_of_layer(shader->layer, pairs);
    for (const kiln_scope *scope = shader->scope; scope; scope = scope->outer)
        add_pairs_of_layer(scope->defaults, pairs);
    for (size_t i = 0; i < project->targets.count; i++)
        add_pairs_of_layer(project->targets.items[i].layer, pairs);
}

/* Selects each shader that could be in one of `wanted`, and wants the pairs of each that is selected. */
static void spread_selection(const kiln_project *project, kiln_text_list *patterns, kiln_table *wanted) {
    kiln_text_list pairs = {0};
    for (size_t i = 0; i < project->shaders.count; i++) {
        const kiln_project_shader *shader = &project->shaders.items[i];
        list_pairs(project, shader, &pairs);
        bool is_partner = false;
        for (size_t n = 0; n < pairs.count; n++)
            is_partner |= kiln_table_find(wanted, kiln_span_of(pairs.items[n])) != NULL;
        bool is_selected = pairs.count && kiln_glob_match_any(patterns->items, patterns->count, shader->name);
        if (is_partner && !is_selected)
            KILN_PUSH(*patterns, shader->name);
        for (size_t n = 0; n < pairs.count && (is_partner || is_selected); n++)
            kiln_table_add(wanted, kiln_span_of(pairs.items[n]));
    }
    free(pairs.items);
}

void kiln_selection_add_partners(kiln_selection *selection, const kiln_project *project, kiln_arena *arena) {
    kiln_text_list patterns = {0};
    for (size_t i = 0; i < selection->pattern_count; i++)
        KILN_PUSH(patterns, selection->patterns[i]);
    kiln_table wanted = {0};
    for (size_t before = SIZE_MAX; before != wanted.count;) {
        before = wanted.count;
        spread_selection(project, &patterns, &wanted);
    }
    selection->patterns = kiln_arena_copy(arena, patterns.items, patterns.count * sizeof *patterns.items);
    selection->pattern_count = patterns.count;
    kiln_table_free(&wanted);
    free(patterns.items);
}
