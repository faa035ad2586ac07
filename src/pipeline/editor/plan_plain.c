/* Plans one plain shader, with the others of its `pair` if it has one. */
#include "pipeline/editor/snapshot_parts.h"

#include "pipeline/build/compile.h"
#include "pipeline/plan/planner.h"
#include "pipeline/plan/project_log.h"

static const kiln_plain_shader *plan_plain(kiln_project_snapshot *snapshot, size_t number) {
    kiln_plan *plan = &snapshot->plan;
    kiln_plain_shader *shader = &snapshot->plain[number];
    if (!shader->planned) {
        shader->result = kiln_plan_add_shader(plan, &plan->project.shaders.items[number], snapshot->target);
        shader->planned = plan->shaders.items[plan->shaders.count - 1];
        shader->log = kiln_project_snapshot_take_log(snapshot);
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
            kiln_table_add(pairs, kiln_span_of(pair));
    }
    return joins;
}

static bool may_be_paired(kiln_project_snapshot *snapshot, size_t number) {
    const kiln_project *project = &snapshot->plan.project;
    kiln_space space;
    bool may = false;
    kiln_space_create(project, &project->shaders.items[number], snapshot->target, NULL, &space);
    for (size_t i = 0; i < space.layers.count; i++)
        may |= space.layers.items[i].layer->fields[KILN_FIELD_PAIR].node != NULL;
    kiln_space_free(&space);
    return may;
}

/* Flags all that share a pair with it, or with those. One that cannot be planned might, so it is among them. Release
 * the flags with free(). */
static bool *find_partners(kiln_project_snapshot *snapshot, kiln_table *pairs) {
    size_t count = snapshot->plan.project.shaders.count;
    bool *is_partner = KILN_NEW(bool, count), *is_candidate = KILN_NEW(bool, count);
    for (size_t i = 0; i < count; i++)
        is_candidate[i] = may_be_paired(snapshot, i);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            const kiln_plain_shader *other = is_candidate[i] && !is_partner[i] ? plan_plain(snapshot, i) : NULL;
            if (other && (other->result || join_pairs(other->planned, pairs, false)))
                has_grown = is_partner[i] = true;
        }
    }
    free(is_candidate);
    return is_partner;
}

static bool is_still_wanted(void *user, const kiln_build_progress *progress) {
    (void)progress;
    kiln_project_snapshot *snapshot = user;
    return !*snapshot->desc->is_stopping && kiln_inputs_unchanged(&snapshot->inputs, NULL);
}

static void detach_plain(const kiln_project_snapshot *snapshot, const kiln_plan *plan,
                         const kiln_planned_shader *planned, kiln_plan_result *to) {
    kiln_detached_shader *shader = kiln_detached_shader_create(plan, planned, snapshot->is_exact);
    to->detached = kiln_detached_name_create(shader, NULL);
    kiln_detached_shader_release(shader);
}

/* Where a pair's varyings go depends on all its permutations, so these are compiled first, as a build does it. That
 * changes their recipes, so they get a plan of their own. */
static void plan_paired(kiln_project_snapshot *snapshot, size_t number, const bool *is_partner, kiln_plan_result *to) {
    KILN_ASSERT(is_partner[number]);
    kiln_project_log log;
    kiln_project_log_begin(&log, snapshot->plan.place, NULL);
    kiln_plan plan;
    kiln_plan_begin_from(&snapshot->plan, &log.reporter, &plan);
    const kiln_planned_shader *own = NULL;
    for (size_t i = 0; i < plan.project.shaders.count && !to->result; i++) {
        if (is_partner[i])
            to->result = kiln_plan_add_shader(&plan, &plan.project.shaders.items[i], snapshot->target);
        if (i == number)
            own = plan.shaders.items[plan.shaders.count - 1];
    }
    kiln_compile_desc desc = {snapshot->desc->builder, KILN_PRIORITY_URGENT, .progress = is_still_wanted,
                              .user = snapshot};
    kiln_job **jobs = NULL;
    if (!to->result)
        to->result = kiln_compile_plan(&desc, &plan, &jobs, &(kiln_build_stats){0});
    if (jobs && to->result == KILN_ERROR_COMPILE)
        kiln_report_jobs(&plan, jobs);
    /* Even if the edit that cancelled it is undone, this snapshot cannot stand. */
    snapshot->inputs.torn |= to->result == KILN_ERROR_CANCELLED;
    if (!to->result && own)
        detach_plain(snapshot, &plan, own, to);
    kiln_buffer_add(&to->log, log.bytes.data, log.bytes.size);
    kiln_release_jobs(&plan, jobs);
    kiln_plan_free(&plan);
    kiln_project_log_free(&log);
}

void kiln_project_snapshot_plan_plain(kiln_project_snapshot *snapshot, size_t number, kiln_plan_result *to) {
    const kiln_plain_shader *shader = plan_plain(snapshot, number);
    kiln_table pairs = {0};
    if (!shader->result && join_pairs(shader->planned, &pairs, true)) {
        bool *is_partner = find_partners(snapshot, &pairs);
        plan_paired(snapshot, number, is_partner, to);
        free(is_partner);
    } else {
        to->result = shader->result;
        kiln_buffer_add(&to->log, shader->log.data, shader->log.size);
        if (!to->result) {
            detach_plain(snapshot, &snapshot->plan, shader->planned, to);
            kiln_project_snapshot_list_needs(snapshot, shader->planned, NULL, &to->needs);
        }
    }
    kiln_table_free(&pairs);
}
