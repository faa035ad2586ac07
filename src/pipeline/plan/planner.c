#include "pipeline/plan/planner.h"

#include "core/text.h"
#include "pipeline/plan/recipe.h"
#include "pipeline/plan/shader_maps.h"
#include "pipeline/project/walk.h"

enum {
    MOST_FAULTY_SHADERS = 20
};

static kiln_result check_target(const kiln_plan *plan, const char *name) {
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < plan->project.targets.count; i++) {
        if (kiln_text_equal(name, plan->project.targets.items[i].name))
            return KILN_OK;
        kiln_nearest_offer(&nearest, plan->project.targets.items[i].name);
    }
    return KILN_FAIL(plan->reporter, KILN_ERROR_NOT_FOUND, "project.selection", KILN_IN_FILE(plan->place->file),
                     "there is no target '%s'%s", name, kiln_nearest_hint(&nearest));
}

static kiln_result check_pattern(const kiln_plan *plan, const char *pattern) {
    kiln_nearest nearest = {.word = pattern};
    size_t shaders = plan->project.shaders.count, materials = plan->maps ? plan->maps->materials.listed.count : 0;
    for (size_t i = 0; i < shaders + materials; i++) {
        const char *name =
            i < shaders ? plan->project.shaders.items[i].name : plan->maps->materials.listed.items[i - shaders]->name;
        if (kiln_glob_match(pattern, name))
            return KILN_OK;
        kiln_nearest_offer(&nearest, name);
    }
    return KILN_FAIL(plan->reporter, KILN_ERROR_NOT_FOUND, "project.selection", KILN_IN_FILE(plan->place->file),
                     "no shader's name matches '%s'%s", pattern, kiln_nearest_hint(&nearest));
}

kiln_result kiln_plan_add_shader(kiln_plan *plan, const kiln_project_shader *from, const kiln_project_target *target) {
    kiln_planned_shader *shader = KILN_ARENA_NEW(&plan->arena, kiln_planned_shader, 1);
    KILN_PUSH(plan->shaders, shader);
    KILN_PUSH(plan->names, (kiln_planned_name){.name = from->name, .family = from->name, .shader = shader});
    kiln_space *space = &shader->space;
    if (kiln_space_create(&plan->project, from, target, plan->reporter, space))
        return KILN_ERROR_INPUT;
    KILN_TRY(kiln_space_count(space, plan->reporter, &space->entry.permutation_count));
    plan->permutation_count += space->entry.permutation_count;
    return kiln_plan_shader(plan, shader);
}

/* A rule on the target or a setting may well switch a shader off. Rules on axes alone that do so contradict. */
static void warn_if_contradictory(const kiln_space *space, const kiln_reporter *reporter) {
    bool suspect = !space->entry.permutation_count;
    for (size_t i = 0; i < space->rules.count; i++)
        suspect &= space->rules.items[i]->uses_axes;
    if (suspect)
        kiln_report(reporter, KILN_SEVERITY_WARNING, "space.empty", space->where,
                    "the rules of '%s' leave no permutation for target '%s'", space->entry.name, space->entry.target);
}

/* Goes on after a faulty shader, so that one run shows the mistakes of several. */
static kiln_result add_target(kiln_plan *plan, const kiln_project_target *target) {
    kiln_result first_failure = KILN_OK;
    for (size_t i = 0, faults = 0; i < plan->project.shaders.count && faults < MOST_FAULTY_SHADERS; i++) {
        const kiln_project_shader *shader = &plan->project.shaders.items[i];
        if (!kiln_selection_has(&plan->selection, shader->name, NULL))
            continue;
        kiln_result result = kiln_plan_add_shader(plan, shader, target);
        if (!result)
            warn_if_contradictory(&plan->shaders.items[plan->shaders.count - 1]->space, plan->reporter);
        else if (!faults++)
            first_failure = result;
    }
    return first_failure || !plan->maps ? first_failure : kiln_shader_maps_plan(plan, target);
}

static kiln_sources *create_sources(kiln_plan *plan) {
    return kiln_sources_create(&(kiln_sources_desc){
        .root = plan->place->root, .inputs = plan->inputs, .include = kiln_include_builtin, .user = plan});
}

kiln_result kiln_plan_begin(const kiln_plan_desc *desc, kiln_plan *plan) {
    KILN_ASSERT(!kiln_inputs_count(desc->inputs));
    *plan = (kiln_plan){desc->place, desc->toolbox, desc->inputs, .reporter = desc->reporter};
    plan->sources = create_sources(plan);
    kiln_result result = kiln_project_load(plan->place, desc->settings, desc->setting_count, plan->inputs,
                                           plan->reporter, &plan->project);
    plan->project_input_count = kiln_inputs_count(plan->inputs);
    return result;
}

void kiln_plan_begin_from(kiln_plan *parent, const kiln_reporter *reporter, kiln_plan *plan) {
    *plan = (kiln_plan){parent->place,
                        parent->toolbox,
                        parent->inputs,
                        reporter,
                        .project = parent->project,
                        .borrows_project = true,
                        .sources = create_sources(parent)};
}

kiln_result kiln_plan_create(const kiln_plan_desc *desc, const kiln_selection *selection, kiln_plan *plan) {
    KILN_TRY(kiln_plan_begin(desc, plan));
    plan->selection = *selection;
    if (selection->keeps_others && selection->pattern_count)
        kiln_selection_add_partners(&plan->selection, &plan->project, &plan->arena);
    KILN_TRY(kiln_shader_maps_load(plan));
    for (size_t i = 0; i < selection->target_count; i++)
        KILN_TRY(check_target(plan, selection->targets[i]));
    for (size_t i = 0; i < selection->pattern_count; i++)
        KILN_TRY(check_pattern(plan, selection->patterns[i]));
    for (size_t i = 0; i < plan->project.targets.count; i++)
        if (kiln_selection_has(selection, NULL, plan->project.targets.items[i].name))
            KILN_TRY(add_target(plan, &plan->project.targets.items[i]));
    kiln_table_free(&plan->known_jobs);
    /* A setting may be meant for a part of the project that was left out. */
    return kiln_selection_is_whole(selection) ? kiln_effects_check(&plan->effects, plan->reporter) : KILN_OK;
}

void kiln_plan_free(kiln_plan *plan) {
    for (size_t i = 0; i < plan->jobs.count; i++)
        kiln_blob_release(plan->jobs.items[i].defines);
    for (size_t i = 0; i < plan->shaders.count; i++) {
        kiln_planned_shader *shader = plan->shaders.items[i];
        for (size_t j = 0; j < shader->recipes.count; j++)
            kiln_blob_release(((kiln_recipe *)shader->recipes.entries[j].pointer)->options);
        kiln_table_free(&shader->recipes);
        kiln_diagram_free(&shader->diagram);
        free(shader->jobs.items);
        kiln_space_free(&shader->space);
    }
    kiln_shader_maps_free(plan->maps);
    kiln_table_free(&plan->known_jobs);
    kiln_table_free(&plan->externals);
    kiln_effects_free(&plan->effects);
    free(plan->names.items);
    free(plan->jobs.items);
    free(plan->shaders.items);
    kiln_sources_destroy(plan->sources);
    if (!plan->borrows_project)
        kiln_project_free(&plan->project);
    kiln_arena_free(&plan->arena);
}
