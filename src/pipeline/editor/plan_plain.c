/* Plans one plain shader, with the others of its `pair` if it has one. */
#include "pipeline/editor/snapshot_parts.h"

#include "core/text.h"
#include "pipeline/build/run.h"
#include "pipeline/plan/shader_maps.h"

static const kiln_plain_shader *plan_plain(kiln_edition *edition, size_t number) {
    kiln_plan *plan = &edition->plan;
    kiln_plain_shader *shader = &edition->plain[number];
    if (!shader->planned) {
        shader->result =
            kiln_plan_add_shader(plan, &plan->project.shaders.items[number], edition->target, &edition->reporter);
        shader->planned = plan->shaders.items[plan->shaders.count - 1];
        shader->log = kiln_edition_take_log(edition);
    }
    return shader;
}

/* Adds the pairs that it is in to `pairs`, if `always` or if it is in one of them. Returns whether it did. */
static bool join_pairs(const kiln_planned_shader *shader, kiln_table *pairs, bool always) {
    bool joins = false;
    for (size_t i = 0; i < shader->recipes.count; i++) {
        const char *pair = ((const kiln_recipe *)shader->recipes.entries[i].pointer)->settings.pair;
        joins |= pair && (always || kiln_table_find(pairs, kiln_span_of(pair)));
    }
    for (size_t i = 0; joins && i < shader->recipes.count; i++) {
        const char *pair = ((const kiln_recipe *)shader->recipes.entries[i].pointer)->settings.pair;
        if (pair)
            kiln_table_insert(pairs, kiln_span_of(pair), NULL);
    }
    return joins;
}

static bool may_be_paired(kiln_edition *edition, size_t number) {
    const kiln_project *project = &edition->plan.project;
    kiln_space space;
    bool may = false;
    kiln_space_create(project, &project->shaders.items[number], edition->target, NULL, &space);
    for (size_t i = 0; i < space.layers.count; i++)
        may |= space.layers.items[i].layer->fields[KILN_FIELD_PAIR].node != NULL;
    kiln_space_free(&space);
    return may;
}

/* All that share a pair with it, or with those. One that cannot be planned might, so it is among them. */
static kiln_text_list list_partners(kiln_edition *edition, kiln_table *pairs) {
    const kiln_project *project = &edition->plan.project;
    kiln_text_list names = {0};
    bool *is_left = KILN_NEW(bool, project->shaders.count);
    for (size_t i = 0; i < project->shaders.count; i++)
        is_left[i] = may_be_paired(edition, i);
    for (size_t before = SIZE_MAX; before != names.count;) {
        before = names.count;
        for (size_t i = 0; i < project->shaders.count; i++) {
            const kiln_plain_shader *other = is_left[i] ? plan_plain(edition, i) : NULL;
            if (other && (other->result || join_pairs(other->planned, pairs, false))) {
                KILN_PUSH(names, project->shaders.items[i].name);
                is_left[i] = false;
            }
        }
    }
    free(is_left);
    return names;
}

static bool is_still_wanted(void *user, const kiln_build_progress *progress) {
    (void)progress;
    kiln_edition *edition = user;
    return !*edition->desc->is_stopping && kiln_inputs_unchanged(&edition->inputs, NULL);
}

static void freeze_plain(const kiln_edition *edition, const kiln_plan *plan, const kiln_planned_shader *planned,
                         kiln_answer *to) {
    kiln_frozen_shader *shader = kiln_frozen_shader_create(plan, planned, edition->is_exact);
    to->frozen = kiln_frozen_name_create(shader, NULL);
    kiln_frozen_shader_release(shader);
}

/* Where a pair's varyings go depends on all its permutations, so these are compiled first, as a build does it. */
static void answer_paired(kiln_edition *edition, const char *name, const kiln_text_list *partners, kiln_answer *to) {
    kiln_run run;
    kiln_build_desc desc = {.settings = edition->desc->settings, .setting_count = edition->desc->setting_count};
    desc.priority = KILN_PRIORITY_URGENT;
    desc.progress = is_still_wanted;
    desc.user = edition;
    kiln_run_begin_at(&run, edition->desc->builder, &desc, &edition->desc->place);
    run.inputs.substitutes = edition->inputs.substitutes;
    run.inputs.confined_to = edition->inputs.confined_to;
    to->result = kiln_plan_begin(&run.place, &desc, run.builder->toolbox, &run.inputs, &run.reporter, &run.plan);
    const kiln_project *project = &run.plan.project;
    if (!to->result)
        kiln_shader_maps_begin(&run.plan, NULL);
    /* The files were read anew. If they differ, another edition is to come. */
    kiln_inputs_merge(&edition->inputs, &run.inputs, NULL);
    to->result = edition->inputs.torn ? KILN_ERROR_CANCELLED : to->result;
    const kiln_planned_shader *own = NULL;
    for (size_t i = 0; i < project->shaders.count && !to->result; i++) {
        const kiln_project_shader *shader = &project->shaders.items[i];
        for (size_t j = 0; j < partners->count && !to->result; j++)
            if (kiln_text_equal(shader->name, partners->items[j]))
                to->result = kiln_plan_add_shader(
                    &run.plan, shader, &project->targets.items[edition->target - edition->plan.project.targets.items],
                    &run.reporter);
        if (kiln_text_equal(shader->name, name))
            own = run.plan.shaders.items[run.plan.shaders.count - 1];
    }
    kiln_inputs_merge(&edition->inputs, &run.inputs, NULL);
    if (!to->result && (to->result = kiln_run_compile(&run)) == KILN_ERROR_COMPILE)
        kiln_run_report(&run);
    /* Even if the edit that cancelled it is undone, this edition cannot stand. */
    edition->inputs.torn |= to->result == KILN_ERROR_CANCELLED;
    if (!to->result && own)
        freeze_plain(edition, &run.plan, own, to);
    kiln_buffer_add(&to->log, run.log.data, run.log.size);
    kiln_run_free(&run);
}

void kiln_answer_plain(kiln_edition *edition, size_t number, kiln_answer *to) {
    const kiln_plain_shader *shader = plan_plain(edition, number);
    kiln_table pairs = {0};
    if (!shader->result && join_pairs(shader->planned, &pairs, true)) {
        kiln_text_list partners = list_partners(edition, &pairs);
        answer_paired(edition, shader->planned->space.entry.name, &partners, to);
        free(partners.items);
    } else {
        to->result = shader->result;
        kiln_buffer_add(&to->log, shader->log.data, shader->log.size);
        if (!to->result) {
            freeze_plain(edition, &edition->plan, shader->planned, to);
            kiln_answer_note_needs(edition, shader->planned, NULL, &to->needs);
        }
    }
    kiln_table_free(&pairs);
}
