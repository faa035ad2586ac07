#include "pipeline/plan/plan.h"

#include "core/text.h"
#include "pipeline/plan/shader_maps.h"
#include "pipeline/project/walk.h"

enum {
    MOST_FAULTY_SHADERS = 20
};

static bool is_among(const char *name, const char *const *wanted, size_t count,
                     bool (*matches)(const char *, const char *)) {
    for (size_t i = 0; i < count; i++)
        if (matches(wanted[i], name))
            return true;
    return count == 0;
}

/* The shaders, then the materials. Null past the last. */
static const char *name_at(const kiln_plan *plan, size_t index) {
    if (index < plan->project.shaders.count)
        return plan->project.shaders.items[index].name;
    index -= plan->project.shaders.count;
    return plan->maps && index < plan->maps->materials.listed.count ? plan->maps->materials.listed.items[index]->name
                                                                    : NULL;
}

static kiln_result check_selection(const kiln_plan *plan, const kiln_build_desc *desc, const char *file,
                                   const kiln_reporter *reporter) {
    const kiln_project *project = &plan->project;
    for (size_t i = 0; i < desc->target_count + desc->only_count; i++) {
        bool is_target = i < desc->target_count, found = false;
        kiln_nearest nearest = {.word = is_target ? desc->targets[i] : desc->only[i - desc->target_count]};
        for (size_t j = 0; (is_target ? j < project->targets.count : name_at(plan, j) != NULL) && !found; j++) {
            const char *name = is_target ? project->targets.items[j].name : name_at(plan, j);
            found = is_target ? kiln_text_equal(nearest.word, name) : kiln_glob_match(nearest.word, name);
            kiln_nearest_offer(&nearest, name);
        }
        if (!found)
            return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "project.selection", KILN_IN_FILE(file), "%s '%s'%s",
                             is_target ? "there is no target" : "no shader's name matches", nearest.word,
                             kiln_nearest_hint(&nearest));
    }
    return KILN_OK;
}

kiln_result kiln_plan_add_shader(kiln_plan *plan, const kiln_project_shader *from, const kiln_project_target *target,
                                 const kiln_reporter *reporter) {
    kiln_planned_shader *shader = KILN_ARENA_NEW(&plan->arena, kiln_planned_shader, 1);
    KILN_PUSH(plan->shaders, shader);
    KILN_PUSH(plan->names, (kiln_planned_name){.name = from->name, .family = from->name, .shader = shader});
    kiln_space *space = &shader->space;
    if (!kiln_space_create(&plan->project, from, target, reporter, space))
        return KILN_ERROR_INPUT;
    kiln_result result = kiln_space_count(space, reporter, &space->entry.permutation_count);
    if (result)
        return result;
    plan->permutation_count += space->entry.permutation_count;
    return kiln_plan_shader(plan, shader, reporter) ? KILN_OK : KILN_ERROR_INPUT;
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

static kiln_result add_materials(kiln_plan *plan, const kiln_build_desc *desc, const kiln_project_target *target) {
    size_t count = plan->maps->materials.listed.count;
    bool *is_wanted = KILN_ARENA_NEW(&plan->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        is_wanted[i] =
            is_among(plan->maps->materials.listed.items[i]->name, desc->only, desc->only_count, kiln_glob_match);
    return kiln_shader_maps_plan(plan, target, is_wanted) ? KILN_OK : KILN_ERROR_INPUT;
}

kiln_result kiln_plan_begin(const kiln_project_place *place, const kiln_build_desc *desc, kiln_toolbox *toolbox,
                            kiln_inputs *inputs, const kiln_reporter *reporter, kiln_plan *plan) {
    *plan = (kiln_plan){.place = place,
                        .toolbox = toolbox,
                        .inputs = inputs,
                        .sources = kiln_sources_create(&(kiln_sources_desc){
                            .root = place->root, .inputs = inputs, .include = kiln_include_builtin, .user = plan})};
    return kiln_project_load(place, desc->settings, desc->setting_count, inputs, reporter, &plan->project);
}

kiln_result kiln_plan_create(const kiln_project_place *place, const kiln_build_desc *desc, kiln_toolbox *toolbox,
                             kiln_inputs *inputs, const kiln_reporter *reporter, kiln_plan *plan) {
    const kiln_project *project = &plan->project;
    kiln_result result = kiln_plan_begin(place, desc, toolbox, inputs, reporter, plan);
    if (!result && !kiln_shader_maps_load(plan, reporter))
        result = KILN_ERROR_INPUT;
    if (!result)
        result = check_selection(plan, desc, place->file, reporter);
    for (size_t t = 0; t < project->targets.count && !result; t++) {
        const kiln_project_target *target = &project->targets.items[t];
        if (!is_among(target->name, desc->targets, desc->target_count, kiln_text_equal))
            continue;
        size_t faults = 0;
        for (size_t s = 0; s < project->shaders.count && faults < MOST_FAULTY_SHADERS; s++) {
            if (!is_among(project->shaders.items[s].name, desc->only, desc->only_count, kiln_glob_match))
                continue;
            kiln_result own = kiln_plan_add_shader(plan, &project->shaders.items[s], target, reporter);
            if (!own)
                warn_if_contradictory(&plan->shaders.items[plan->shaders.count - 1]->space, reporter);
            faults += own != KILN_OK;
            result = result ? result : own;
        }
        if (!result && plan->maps)
            result = add_materials(plan, desc, target);
    }
    kiln_table_free(&plan->known_jobs);
    /* Of a part of the project, it cannot be told. */
    bool is_whole = !desc->target_count && !desc->only_count;
    return !result && is_whole ? kiln_effects_check(&plan->effects, reporter) : result;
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
    kiln_project_free(&plan->project);
    kiln_arena_free(&plan->arena);
}

uint32_t kiln_axis_constant(const kiln_axis *axis, uint32_t value) {
    double number = axis->numbers[value];
    float real = (float)number;
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return axis->is_real ? bits : (uint32_t)(int64_t)KILN_MAX(KILN_MIN(number, (double)UINT32_MAX), (double)INT32_MIN);
}

kiln_job_spec kiln_planned_job_spec(const kiln_planned_job *job) {
    return (kiln_job_spec){job->recipe->options, job->defines, job->recipe->unit->bundle, job->recipe->route};
}
