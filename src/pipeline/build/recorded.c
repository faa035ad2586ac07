#include "pipeline/build/recorded.h"

#include "core/text.h"
#include "runtime/library/query.h"
#include "system/path.h"

#define NO_LINK UINT32_MAX
#define NO_JOB UINT32_MAX

/* A recorded permutation that the project has. */
typedef struct use {
    size_t name; /* Among the plan's. */
    const kiln_planned_shader *shader;
    const uint32_t *chosen;
    uint32_t job;
} use;

typedef struct use_list {
    KILN_ARRAY(use) in_order;
    size_t outdated;
    const kiln_pipeline_stage *first_outdated;
    kiln_arena arena;
} use_list;

kiln_result kiln_read_recordings(const char *const *paths, size_t count, kiln_inputs *inputs,
                                 const kiln_reporter *reporter, kiln_recording **out) {
    *out = NULL;
    if (!count)
        return KILN_OK;
    kiln_result result = kiln_recording_create(KILN_DESC(kiln_recording_desc, .reporter = *reporter), out);
    kiln_arena arena = {0};
    kiln_buffer bytes = {0};
    for (size_t i = 0; i < count && !result; i++) {
        int error = kiln_inputs_read(inputs, kiln_path_absolute(&arena, paths[i]), &bytes);
        if (error)
            result =
                KILN_FAIL(reporter, kiln_os_error_is_missing(error) ? KILN_ERROR_NOT_FOUND : KILN_ERROR_IO,
                          "recording.read", KILN_IN_FILE(paths[i]), "cannot read it: %s", kiln_os_error_text(error));
        else
            result = kiln_recording_read(*out, kiln_buffer_text(&bytes), bytes.size, paths[i]);
    }
    kiln_buffer_free(&bytes);
    kiln_arena_free(&arena);
    return result;
}

/* False if no target has it any more. One that is optional and pruned is as it was recorded. */
static bool add_uses(const kiln_plan *plan, const kiln_table *last1, const size_t *earlier1,
                     const kiln_pipeline_stage *stage, use_list *list) {
    const kiln_table_entry *named = kiln_table_find(last1, kiln_span_of(stage->name));
    bool exists = false;
    for (size_t name1 = named ? named->number : 0; name1; name1 = earlier1[name1 - 1]) {
        const kiln_planned_shader *shader = plan->names.items[name1 - 1].shader;
        uint32_t *chosen = KILN_ARENA_NEW(&list->arena, uint32_t, shader->space.entry.axis_count);
        if (kiln_choose_values(&shader->space.entry, shader->space.value_indexes, stage->values, stage->value_count,
                               NULL, NULL, chosen))
            continue;
        kiln_link link = kiln_diagram_find(&shader->diagram, chosen);
        if (kiln_link_kind_of(link) == KILN_LINK_LEAF)
            KILN_PUSH(list->in_order, (use){name1 - 1, shader, chosen, kiln_link_index(link)});
        exists |= kiln_link_kind_of(link) == KILN_LINK_LEAF || stage->optional;
    }
    return exists;
}

static use_list list_uses(const kiln_plan *plan, kiln_recording *recording) {
    use_list list = {0};
    kiln_table last1 = {0}; /* A name has a chain of entries, one for each target, numbered from 1. */
    size_t *earlier1 = KILN_NEW(size_t, plan->names.count);
    for (size_t i = 0; i < plan->names.count; i++) {
        kiln_table_entry *entry = kiln_table_insert(&last1, kiln_span_of(plan->names.items[i].name), NULL);
        earlier1[i] = entry->number;
        entry->number = i + 1;
    }
    const kiln_recorded *item;
    for (size_t i = 0; (item = kiln_recording_get(recording, i)); i++) {
        for (size_t n = 0; n < item->state->stage_count; n++) {
            const kiln_pipeline_stage *stage = &item->state->stages[n];
            bool is_outdated = !add_uses(plan, &last1, earlier1, stage, &list) && item->runs;
            if (is_outdated && !list.outdated)
                list.first_outdated = stage;
            list.outdated += is_outdated;
        }
    }
    kiln_table_free(&last1);
    free(earlier1);
    return list;
}

static void free_uses(use_list *list) {
    free(list->in_order.items);
    kiln_arena_free(&list->arena);
}

uint32_t *kiln_jobs_in_recorded_order(const kiln_plan *plan, kiln_recording *recording, kiln_arena *arena,
                                      size_t *count) {
    use_list list = list_uses(plan, recording);
    uint32_t *jobs = KILN_ARENA_NEW(arena, uint32_t, *count = list.in_order.count);
    for (size_t i = 0; i < *count; i++)
        jobs[i] = list.in_order.items[i].job;
    free_uses(&list);
    return jobs;
}

static int compare_uses(const void *a, const void *b) {
    const use *left = a, *right = b;
    if (left->shader != right->shader)
        return (uintptr_t)left->shader < (uintptr_t)right->shader ? -1 : 1;
    for (uint32_t i = 0; i < left->shader->space.entry.axis_count; i++)
        if (left->chosen[i] != right->chosen[i])
            return left->chosen[i] < right->chosen[i] ? -1 : 1;
    return 0;
}

typedef struct stripper {
    const kiln_diagram *from;
    kiln_diagram to;
    kiln_link stripped;
    kiln_link *emptied; /* For each branch, what it becomes where nothing of it is used. */
} stripper;

/* `uses` are sorted, and are those that lead to `link` by the axes before `axis`. What a rule pruned stays so. */
static kiln_link keep_only(stripper *s, kiln_link link, uint32_t axis, const use *uses, size_t count) {
    bool is_branch = kiln_link_kind_of(link) == KILN_LINK_BRANCH;
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED || (count && axis == s->from->axis_count))
        return link;
    if (!count && !is_branch)
        return s->stripped;
    if (!count && s->emptied[kiln_link_index(link)] != NO_LINK)
        return s->emptied[kiln_link_index(link)];
    axis = count ? axis : s->from->branches.items[kiln_link_index(link)].axis;
    kiln_arm_list arms = {0};
    size_t used = 0;
    for (uint32_t value = 0; value < s->from->axes[axis].value_count;) {
        kiln_arm arm = kiln_diagram_arm(s->from, link, axis, value);
        size_t first = used;
        while (used < count && uses[used].chosen[axis] == value)
            used++;
        uint32_t next_used = used < count ? uses[used].chosen[axis] : UINT32_MAX;
        value = used > first ? value + 1 : KILN_MIN(arm.end, next_used);
        kiln_arms_add(&arms, value, keep_only(s, arm.link, axis + 1, uses + first, used - first));
    }
    kiln_link kept = kiln_diagram_branch(&s->to, axis, &arms);
    if (!count)
        s->emptied[kiln_link_index(link)] = kept;
    return kept;
}

static void strip_shader(kiln_planned_shader *shader, const use *uses, size_t count) {
    kiln_diagram *diagram = &shader->diagram;
    kiln_text_list *rules = &shader->space.rule_texts;
    if (!rules->count || !kiln_text_equal(rules->items[rules->count - 1], KILN_STRIPPED_RULE))
        KILN_PUSH(*rules, KILN_STRIPPED_RULE);
    stripper s = {diagram,
                  {.axes = diagram->axes, .axis_count = diagram->axis_count},
                  kiln_link_to(KILN_LINK_PRUNED, rules->count - 1),
                  KILN_NEW(kiln_link, diagram->branches.count)};
    for (size_t i = 0; i < diagram->branches.count; i++)
        s.emptied[i] = NO_LINK;
    kiln_diagram_finish(&s.to, keep_only(&s, diagram->root, 0, uses, count));
    free(s.emptied);
    kiln_diagram_free(diagram);
    *diagram = s.to;
    shader->space.entry.permutation_count = (uint64_t)kiln_diagram_count(diagram, NULL);
}

static bool is_paired(const kiln_planned_shader *shader) {
    for (size_t i = 0; i < shader->recipes.count; i++)
        if (((const kiln_recipe *)shader->recipes.entries[i].pointer)->settings.pair)
            return true;
    return false;
}

typedef struct renumbering {
    uint32_t *numbers; /* For each job, its new one or NO_JOB. */
    uint32_t kept_count;
    kiln_planned_shader *shader;
    kiln_table own;
} renumbering;

static uint32_t keep_job(void *user, uint32_t job) {
    renumbering *r = user;
    if (r->numbers[job] == NO_JOB)
        r->numbers[job] = r->kept_count++;
    if (kiln_table_intern(&r->own, (kiln_span){(const char *)&job, sizeof job}) == r->shader->jobs.count)
        KILN_PUSH(r->shader->jobs, r->numbers[job]);
    return r->numbers[job];
}

/* `jobs` is null before compiling. */
static void drop_unused_jobs(kiln_plan *plan, kiln_job **jobs) {
    renumbering r = {.numbers = KILN_NEW(uint32_t, plan->jobs.count)};
    for (size_t i = 0; i < plan->jobs.count; i++)
        r.numbers[i] = NO_JOB;
    plan->permutation_count = 0;
    for (size_t i = 0; i < plan->shaders.count; i++) {
        r.shader = plan->shaders.items[i];
        r.shader->jobs.count = 0;
        kiln_diagram renumbered = kiln_diagram_remap(&r.shader->diagram, keep_job, &r);
        kiln_diagram_free(&r.shader->diagram);
        r.shader->diagram = renumbered;
        kiln_table_free(&r.own);
        plan->permutation_count += r.shader->space.entry.permutation_count;
    }
    kiln_planned_job *planned = KILN_NEW(kiln_planned_job, r.kept_count);
    kiln_job **kept_jobs = KILN_NEW(kiln_job *, r.kept_count);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        kiln_job *job = jobs ? jobs[i] : NULL;
        if (r.numbers[i] == NO_JOB) {
            kiln_blob_release(plan->jobs.items[i].defines);
            kiln_job_release(job);
        } else {
            planned[r.numbers[i]] = plan->jobs.items[i];
            kept_jobs[r.numbers[i]] = job;
        }
    }
    for (size_t i = 0; jobs && i < r.kept_count; i++)
        jobs[i] = kept_jobs[i];
    free(kept_jobs);
    free(plan->jobs.items);
    plan->jobs.items = planned;
    plan->jobs.count = plan->jobs.capacity = r.kept_count;
    free(r.numbers);
}

static void drop_unused_names(kiln_plan *plan, const use_list *list) {
    bool *is_used = KILN_NEW(bool, plan->names.count);
    for (size_t i = 0; i < list->in_order.count; i++)
        is_used[list->in_order.items[i].name] = true;
    kiln_table maps = {0};
    size_t kept = 0;
    for (size_t i = 0; i < plan->names.count; i++) {
        const kiln_planned_shader *shader = plan->names.items[i].shader;
        if (is_used[i] && shader->map)
            kiln_table_add(&maps, (kiln_span){(const char *)&shader->map, sizeof(void *)});
        if (is_used[i])
            plan->names.items[kept++] = plan->names.items[i];
    }
    plan->names.count = kept;
    plan->shader_map_count = maps.count;
    kiln_table_free(&maps);
    free(is_used);
}

static void strip_shaders(kiln_plan *plan, use_list *list, bool spare_pairs) {
    const use *uses = list->in_order.items;
    kiln_sort(list->in_order.items, list->in_order.count, sizeof(use), compare_uses);
    kiln_table firsts = {0};
    for (size_t i = list->in_order.count; i--;)
        kiln_table_insert(&firsts, (kiln_span){(const char *)&uses[i].shader, sizeof(void *)}, NULL)->number = i;
    for (size_t i = 0; i < plan->shaders.count; i++) {
        kiln_planned_shader *shader = plan->shaders.items[i];
        const kiln_table_entry *found = kiln_table_find(&firsts, (kiln_span){(const char *)&shader, sizeof(void *)});
        size_t first = found ? found->number : 0, end = first;
        while (end < list->in_order.count && uses[end].shader == shader)
            end++;
        if (!spare_pairs || !is_paired(shader))
            strip_shader(shader, uses + first, end - first);
    }
    kiln_table_free(&firsts);
}

kiln_result kiln_strip_plan(kiln_plan *plan, kiln_recording *recording, const char *file) {
    use_list list = list_uses(plan, recording);
    kiln_location where = KILN_IN_FILE(file ? kiln_path_absolute(&plan->arena, file) : NULL);
    if (!list.in_order.count) {
        free_uses(&list);
        return KILN_FAIL(plan->reporter, KILN_ERROR_INPUT, "recording.unrelated", where,
                         "nothing that was recorded is in this build, so stripping would leave the library empty");
    }
    if (list.outdated && !plan->selection.pattern_count)
        kiln_report(plan->reporter, KILN_SEVERITY_WARNING, "recording.outdated", where,
                    "the project no longer has %zu recorded stage%s, such as one of '%s'; whatever replaced them is "
                    "stripped, so record again",
                    list.outdated, kiln_plural(list.outdated), list.first_outdated->name);
    strip_shaders(plan, &list, true);
    drop_unused_names(plan, &list);
    drop_unused_jobs(plan, NULL);
    free_uses(&list);
    return KILN_OK;
}

void kiln_strip_pairs(kiln_plan *plan, kiln_recording *recording, kiln_job **jobs) {
    use_list list = list_uses(plan, recording);
    KILN_ASSERT(list.in_order.count);
    strip_shaders(plan, &list, false);
    drop_unused_jobs(plan, jobs);
    free_uses(&list);
}
