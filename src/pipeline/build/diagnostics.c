#include "pipeline/build/compile.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan/shader_maps.h"
#include "runtime/library/query.h"

enum {
    MOST_SHOWN = 200,
    MOST_SHADERS_NAMED = 3,
    MOST_VALUES_NAMED = 8
};

/* One diagnostic, and the jobs that gave it. */
typedef struct group {
    kiln_diagnostic diagnostic;
    KILN_ARRAY(uint32_t) jobs;
} group;

static void gather(const kiln_plan *plan, kiln_job *const *jobs, kiln_table *groups) {
    kiln_buffer key = {0};
    for (uint32_t job = 0; job < plan->jobs.count; job++) {
        const kiln_product *product = kiln_job_product(jobs[job]);
        kiln_cursor log = kiln_cursor_over(kiln_blob_span(product ? product->log : NULL));
        for (kiln_diagnostic diagnostic; kiln_log_next(&log, &diagnostic);) {
            const kiln_recipe *recipe = plan->jobs.items[job].recipe;
            if (recipe->map && kiln_is_about_generated_text(&diagnostic))
                kiln_shader_maps_relocate(plan->maps, recipe->map, recipe->unit->bundle, &diagnostic);
            kiln_buffer_truncate(&key, 0);
            kiln_log_add(&key, &diagnostic);
            kiln_table_entry *entry = kiln_table_insert(groups, kiln_buffer_span(&key), NULL);
            if (!entry->pointer)
                entry->pointer = KILN_NEW(group, 1);
            group *g = entry->pointer;
            g->diagnostic = diagnostic;
            KILN_PUSH(g->jobs, job);
        }
    }
    kiln_buffer_free(&key);
}

static bool **values_among(const kiln_diagram *diagram, const bool *selected, kiln_arena *arena) {
    bool **seen = KILN_ARENA_NEW(arena, bool *, diagram->axis_count);
    for (uint32_t i = 0; i < diagram->axis_count; i++)
        seen[i] = KILN_ARENA_NEW(arena, bool, diagram->axes[i].value_count);
    kiln_diagram_mark_values(diagram, selected, seen);
    return seen;
}

/* Appends " A=1 B=x|y" for the axes on which the selected permutations have fewer values than the finished ones. */
static void describe_values(const kiln_diagram *diagram, const bool *selected, const bool *finished,
                            kiln_buffer *text) {
    kiln_arena arena = {0};
    bool **seen = values_among(diagram, selected, &arena), **possible = values_among(diagram, finished, &arena);
    for (uint32_t i = 0; i < diagram->axis_count; i++) {
        const kiln_axis_info *axis = &diagram->axes[i];
        if (memcmp(seen[i], possible[i], axis->value_count) == 0)
            continue;
        kiln_buffer_format(text, " %s=", axis->name);
        for (uint32_t value = 0, named = 0; value < axis->value_count && named <= MOST_VALUES_NAMED; value++) {
            if (!seen[i][value])
                continue;
            kiln_buffer_format(text, "%s%s", named ? "|" : "", named < MOST_VALUES_NAMED ? axis->values[value] : "...");
            named++;
        }
    }
    kiln_arena_free(&arena);
}

static bool keep_first(void *user, const uint32_t *chosen, uint32_t leaf) {
    (void)leaf;
    memcpy(user, chosen, KILN_MAX_AXES * sizeof *chosen);
    return false;
}

static void note_shader(const kiln_plan *plan, const kiln_planned_shader *shader, const bool *selected,
                        const bool *finished) {
    const kiln_library_entry *entry = &shader->space.entry;
    double count = kiln_diagram_count(&shader->diagram, selected),
           tried = kiln_diagram_count(&shader->diagram, finished);
    bool all_tried = tried == (double)entry->permutation_count;
    kiln_buffer text = {0};
    if (entry->permutation_count == 1)
        kiln_buffer_add_text(&text, "in");
    else if (count == tried && all_tried)
        kiln_buffer_format(&text, "in all %.0f permutations of", count);
    else
        kiln_buffer_format(&text, "in %.0f of %s%.0f permutations of", count, all_tried ? "" : "the first ", tried);
    kiln_buffer_format(&text, " '%s'", entry->name);
    if (plan->project.targets.count > 1)
        kiln_buffer_format(&text, " for %s", entry->target);
    if (count < (double)entry->permutation_count) {
        kiln_buffer values = {0};
        describe_values(&shader->diagram, selected, finished, &values);
        uint32_t chosen[KILN_MAX_AXES] = {0};
        kiln_diagram_each(&shader->diagram, selected, keep_first, chosen);
        if (values.size)
            kiln_buffer_format(&text, ", with%s", values.data);
        else
            kiln_buffer_format(&text, ", such as %s", kiln_describe_choice(&(kiln_word_list){0}, entry, chosen));
        kiln_buffer_free(&values);
    }
    kiln_report(plan->reporter, KILN_SEVERITY_NOTE, "build.permutations", shader->space.where, "%s", text.data);
    kiln_buffer_free(&text);
}

static bool has_any(const kiln_planned_shader *shader, const bool *selected) {
    for (size_t i = 0; i < shader->jobs.count; i++)
        if (selected[shader->jobs.items[i]])
            return true;
    return false;
}

static void report_group(const kiln_plan *plan, const group *g, const bool *finished) {
    plan->reporter->report(plan->reporter->user, &g->diagnostic);
    bool *selected = KILN_NEW(bool, plan->jobs.count);
    for (size_t i = 0; i < g->jobs.count; i++)
        selected[g->jobs.items[i]] = true;
    size_t affected = 0;
    for (size_t i = 0; i < plan->shaders.count; i++)
        if (has_any(plan->shaders.items[i], selected) && affected++ < MOST_SHADERS_NAMED)
            note_shader(plan, plan->shaders.items[i], selected, finished);
    if (affected > MOST_SHADERS_NAMED)
        kiln_report(plan->reporter, KILN_SEVERITY_NOTE, "build.permutations", KILN_NOWHERE, "and in %zu more shader%s",
                    affected - MOST_SHADERS_NAMED, kiln_plural(affected - MOST_SHADERS_NAMED));
    free(selected);
}

uint64_t kiln_report_jobs(const kiln_plan *plan, kiln_job *const *jobs) {
    size_t job_count = plan->jobs.count;
    uint64_t failed_count = 0;
    bool *finished = KILN_NEW(bool, job_count), *failed = KILN_NEW(bool, job_count);
    for (size_t i = 0; i < job_count; i++) {
        const kiln_product *product = kiln_job_product(jobs[i]);
        finished[i] = product != NULL;
        failed[i] = product && !product->code;
    }
    for (size_t i = 0; i < plan->shaders.count; i++)
        if (has_any(plan->shaders.items[i], failed))
            failed_count += (uint64_t)kiln_diagram_count(&plan->shaders.items[i]->diagram, failed);

    kiln_table groups = {0};
    gather(plan, jobs, &groups);
    /* Errors come last, where a terminal shows them, and warnings cannot crowd them out. */
    static const kiln_severity order[] = {KILN_SEVERITY_WARNING, KILN_SEVERITY_ERROR};
    for (size_t pass = 0; pass < KILN_COUNT(order); pass++) {
        size_t count = 0;
        for (size_t i = 0; i < groups.count; i++) {
            const group *g = groups.entries[i].pointer;
            if (g->diagnostic.severity == order[pass] && count++ < MOST_SHOWN)
                report_group(plan, g, finished);
        }
        if (count > MOST_SHOWN)
            kiln_report(plan->reporter, KILN_SEVERITY_NOTE, "build.more", KILN_NOWHERE, "%zu more %ss are not shown",
                        count - MOST_SHOWN, kiln_severity_name(order[pass]));
    }
    for (size_t i = 0; i < groups.count; i++) {
        free(((group *)groups.entries[i].pointer)->jobs.items);
        free(groups.entries[i].pointer);
    }
    kiln_table_free(&groups);
    free(finished);
    free(failed);
    return failed_count;
}
