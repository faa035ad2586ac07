/* What `--only` and `--target` select. */
#include "pipeline/build/run.h"

#include "core/text.h"

bool kiln_run_selects(const kiln_run *run, const char *name, const char *target) {
    bool has_target = !run->desc.target_count;
    for (size_t i = 0; i < run->desc.target_count; i++)
        has_target |= kiln_text_equal(run->desc.targets[i], target);
    return has_target && (!run->only.count || kiln_glob_match_any(run->only.items, run->only.count, name));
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
static void spread_selection(kiln_run *run, const kiln_project *project, kiln_table *wanted) {
    kiln_text_list pairs = {0};
    for (size_t i = 0; i < project->shaders.count; i++) {
        const kiln_project_shader *shader = &project->shaders.items[i];
        list_pairs(project, shader, &pairs);
        bool is_partner = false;
        for (size_t n = 0; n < pairs.count; n++)
            is_partner |= kiln_table_find(wanted, kiln_span_of(pairs.items[n])) != NULL;
        bool is_selected = pairs.count && kiln_glob_match_any(run->only.items, run->only.count, shader->name);
        if (is_partner && !is_selected)
            KILN_PUSH(run->only, kiln_arena_text(&run->arena, shader->name));
        for (size_t n = 0; n < pairs.count && (is_partner || is_selected); n++)
            kiln_table_insert(wanted, kiln_span_of(pairs.items[n]), NULL);
    }
    free(pairs.items);
}

/* The locations of a stage depend on the other stages of its pair, so one cannot be updated alone. Planning reports
 * what is wrong with the project. */
static void select_partners(kiln_run *run) {
    kiln_project project;
    kiln_table wanted = {0};
    if (!kiln_project_load(&run->place, run->desc.settings, run->desc.setting_count, &run->inputs, NULL, &project)) {
        size_t before;
        do {
            before = wanted.count;
            spread_selection(run, &project, &wanted);
        } while (wanted.count > before);
    }
    kiln_table_free(&wanted);
    kiln_project_free(&project);
}

void kiln_run_select(kiln_run *run) {
    for (size_t i = 0; i < run->desc.only_count; i++)
        KILN_PUSH(run->only, run->desc.only[i]);
    if (run->updates && run->only.count)
        select_partners(run);
}
