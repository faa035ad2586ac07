#include "pipeline/editor/snapshot_parts.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan/chunk_settings.h"
#include "pipeline/plan/planner.h"
#include "pipeline/plan/shader_maps.h"

static kiln_result choose_target(kiln_project_snapshot *snapshot) {
    const kiln_project *project = &snapshot->plan.project;
    const char *wanted = snapshot->desc->target;
    kiln_nearest nearest = {.word = wanted};
    for (size_t i = 0; i < project->targets.count; i++) {
        snapshot->target = &project->targets.items[i];
        if (wanted ? kiln_text_equal(wanted, snapshot->target->name) : project->targets.count == 1)
            return KILN_OK;
        if (wanted)
            kiln_nearest_offer(&nearest, snapshot->target->name);
    }
    kiln_location where = KILN_IN_FILE(snapshot->desc->place.file);
    return wanted ? KILN_FAIL(&snapshot->reporter, KILN_ERROR_INPUT, "project.selection", where,
                              "there is no target '%s'%s", wanted, kiln_nearest_hint(&nearest))
                  : KILN_FAIL(&snapshot->reporter, KILN_ERROR_INPUT, "project.selection", where,
                              "the project has %zu targets; name one, such as '%s'", project->targets.count,
                              project->targets.items[0].name);
}

static kiln_result read_project(kiln_project_snapshot *snapshot) {
    kiln_plan *plan = &snapshot->plan;
    const kiln_project_snapshot_desc *desc = snapshot->desc;
    KILN_TRY(kiln_plan_begin(&(kiln_plan_desc){&desc->place, desc->settings, desc->setting_count,
                                               desc->builder->toolbox, &snapshot->inputs, &snapshot->reporter},
                             plan));
    KILN_TRY(choose_target(snapshot));
    kiln_chunk_settings chunks;
    kiln_result result = kiln_chunk_settings_read(plan, &chunks);
    snapshot->is_exact = chunks.exact;
    kiln_chunk_settings_free(&chunks);
    snapshot->plain = KILN_ARENA_NEW(&snapshot->arena, kiln_plain_shader, plan->project.shaders.count);
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_table_intern(&snapshot->shader_numbers, kiln_span_of(plan->project.shaders.items[i].name));
    return result;
}

/* A note goes where the diagnostic before it does. */
static void sort_log(kiln_project_snapshot *snapshot) {
    kiln_buffer log = kiln_project_snapshot_take_log(snapshot), *to = &snapshot->warnings;
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&log));
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);) {
        if (diagnostic.severity != KILN_SEVERITY_NOTE)
            to = diagnostic.severity == KILN_SEVERITY_ERROR ? &snapshot->errors : &snapshot->warnings;
        kiln_log_add(to, &diagnostic);
    }
    kiln_buffer_free(&log);
}

static void copy_substitutes(kiln_project_snapshot *snapshot, const kiln_table *substitutes) {
    kiln_arena *arena = &snapshot->arena;
    for (size_t i = 0; i < substitutes->count; i++) {
        const kiln_substitute *from = substitutes->entries[i].pointer;
        if (!from)
            continue;
        kiln_substitute copy = {from->path ? kiln_arena_text(arena, from->path) : NULL,
                                {kiln_arena_copy(arena, from->bytes.data, from->bytes.size), from->bytes.size}};
        kiln_table_insert(&snapshot->substitutes, substitutes->entries[i].key, NULL)->pointer =
            kiln_arena_copy(arena, &copy, sizeof copy);
        snapshot->inputs.substitutes = &snapshot->substitutes;
    }
}

kiln_project_snapshot *kiln_project_snapshot_create(const kiln_project_snapshot_desc *desc,
                                                    const kiln_table *substitutes) {
    kiln_project_snapshot *snapshot = KILN_NEW(kiln_project_snapshot, 1);
    snapshot->references = 1;
    snapshot->desc = desc;
    snapshot->inputs.confined_to = desc->confined_to;
    snapshot->results_mutex = kiln_mutex_create();
    snapshot->planning = kiln_mutex_create();
    snapshot->reporter = kiln_log_reporter(&snapshot->log);
    copy_substitutes(snapshot, substitutes);
    snapshot->project_result = read_project(snapshot);
    if (!snapshot->project_result)
        snapshot->passes_result = kiln_shader_maps_begin(&snapshot->plan);
    if (!snapshot->project_result && !kiln_material_index_fits(desc->index, &snapshot->plan)) {
        kiln_inputs folders = {.confined_to = desc->confined_to};
        kiln_table paths = {0};
        kiln_material_index_search(desc->index, &snapshot->plan, &folders, &snapshot->reporter, &paths);
        kiln_inputs_free(&folders);
        kiln_table_free(&paths);
    }
    sort_log(snapshot);
    return snapshot;
}

kiln_project_snapshot *kiln_project_snapshot_retain(kiln_project_snapshot *snapshot) {
    snapshot->references++;
    return snapshot;
}

void kiln_project_snapshot_release(kiln_project_snapshot *snapshot) {
    if (!snapshot || --snapshot->references)
        return;
    for (size_t i = 0; i < snapshot->results.count; i++) {
        kiln_plan_result *known = snapshot->results.entries[i].pointer;
        kiln_detached_name_release(known->detached);
        kiln_buffer_free(&known->log);
        kiln_buffer_free(&known->needs);
    }
    for (size_t i = 0; snapshot->plain && i < snapshot->plan.project.shaders.count; i++)
        kiln_buffer_free(&snapshot->plain[i].log);
    kiln_project_snapshot_free_maps(snapshot);
    kiln_plan_free(&snapshot->plan);
    kiln_inputs_free(&snapshot->inputs);
    kiln_table_free(&snapshot->results);
    kiln_table_free(&snapshot->substitutes);
    kiln_table_free(&snapshot->shader_numbers);
    kiln_buffer_free(&snapshot->warnings);
    kiln_buffer_free(&snapshot->errors);
    kiln_buffer_free(&snapshot->log);
    kiln_mutex_destroy(snapshot->results_mutex);
    kiln_mutex_destroy(snapshot->planning);
    kiln_arena_free(&snapshot->arena);
    free(snapshot);
}

static void plan_name(kiln_project_snapshot *snapshot, const char *name, kiln_plan_result *to) {
    const kiln_table_entry *shader = kiln_table_find(&snapshot->shader_numbers, kiln_span_of(name));
    if (snapshot->project_result || (!shader && snapshot->passes_result)) {
        to->result = KILN_ERROR_INPUT;
        kiln_buffer_add(&to->log, snapshot->errors.data, snapshot->errors.size);
    } else if (shader) {
        size_t number = (size_t)(shader - snapshot->shader_numbers.entries);
        to->result = kiln_project_snapshot_refuse_duplicate(snapshot, &snapshot->plan.project.shaders.items[number]);
        if (to->result)
            to->log = kiln_project_snapshot_take_log(snapshot);
        else
            kiln_project_snapshot_plan_plain(snapshot, number, to);
    } else {
        kiln_project_snapshot_plan_material(snapshot, name, to);
    }
}

static kiln_plan_result *known_result(kiln_project_snapshot *snapshot, const char *name) {
    kiln_mutex_lock(snapshot->results_mutex);
    const kiln_table_entry *entry = kiln_table_find(&snapshot->results, kiln_span_of(name));
    kiln_plan_result *known = entry ? entry->pointer : NULL;
    kiln_mutex_unlock(snapshot->results_mutex);
    return known;
}

static kiln_plan_result *obtain_result(kiln_project_snapshot *snapshot, const char *name, bool *read_more) {
    kiln_plan_result *found = known_result(snapshot, name);
    if (found)
        return found;
    kiln_mutex_lock(snapshot->planning);
    found = known_result(snapshot, name);
    if (!found) {
        size_t before = kiln_inputs_count(&snapshot->inputs);
        found = KILN_ARENA_NEW(&snapshot->arena, kiln_plan_result, 1);
        plan_name(snapshot, name, found);
        KILN_ASSERT(!found->result == (found->detached != NULL));
        *read_more = kiln_inputs_count(&snapshot->inputs) != before || snapshot->inputs.torn;
        kiln_mutex_lock(snapshot->results_mutex);
        kiln_table_insert(&snapshot->results, kiln_span_of(name), NULL)->pointer = found;
        kiln_mutex_unlock(snapshot->results_mutex);
    }
    kiln_mutex_unlock(snapshot->planning);
    return found;
}

kiln_result kiln_project_snapshot_open(kiln_project_snapshot *snapshot, const char *name, const kiln_reporter *reporter,
                                       kiln_detached_name **out, bool *read_more) {
    kiln_plan_result *found = obtain_result(snapshot, name, read_more);
    kiln_mutex_lock(snapshot->results_mutex);
    found->is_opened = snapshot->is_opened = true;
    kiln_mutex_unlock(snapshot->results_mutex);
    kiln_log_replay(kiln_buffer_span(&found->log), reporter);
    *out = found->detached;
    if (*out)
        (*out)->references++;
    return found->result;
}

/* A snapshot that the next edit overtook before anyone saw it hands on all that it inherited. */
void kiln_project_snapshot_inherit(kiln_project_snapshot *snapshot, kiln_project_snapshot *older,
                                   bool same_substitutes) {
    if (same_substitutes)
        kiln_project_snapshot_carry_over(snapshot, older);
    kiln_text_list names = {0};
    kiln_mutex_lock(older->results_mutex);
    for (size_t i = 0; i < older->results.count; i++)
        if (!older->is_opened || ((const kiln_plan_result *)older->results.entries[i].pointer)->is_opened)
            KILN_PUSH(names, older->results.entries[i].key.data);
    kiln_mutex_unlock(older->results_mutex);
    for (size_t i = 0; i < names.count && !*snapshot->desc->is_stopping; i++)
        obtain_result(snapshot, names.items[i], &(bool){false});
    free(names.items);
}

kiln_span kiln_project_snapshot_warnings(const kiln_project_snapshot *snapshot) {
    return kiln_buffer_span(&snapshot->warnings);
}

void kiln_project_snapshot_relocate(kiln_project_snapshot *snapshot, const kiln_detached_name *name,
                                    const kiln_bundle *bundle, kiln_diagnostic *diagnostic) {
    const kiln_plan_result *now = known_result(snapshot, name->name);
    bool is_same = now && now->detached && kiln_digest_equal(&now->detached->shader->identity, &name->shader->identity);
    kiln_mutex_lock(snapshot->planning);
    const kiln_project_material *material =
        is_same ? kiln_project_snapshot_read_material(snapshot, name->name, &(bool){false}) : NULL;
    if (material && material->map) {
        kiln_shader_maps_relocate(snapshot->plan.maps, material->map, bundle, diagnostic);
    } else {
        diagnostic->file = name->where.file;
        diagnostic->line = diagnostic->column = 0;
    }
    kiln_buffer_free(&snapshot->log);
    kiln_mutex_unlock(snapshot->planning);
}

bool kiln_project_snapshot_is_current(kiln_project_snapshot *snapshot) {
    kiln_mutex_lock(snapshot->planning);
    bool is_current = kiln_inputs_unchanged(&snapshot->inputs, NULL);
    kiln_mutex_unlock(snapshot->planning);
    return is_current;
}

size_t kiln_project_snapshot_add_paths(kiln_project_snapshot *snapshot, kiln_table *paths) {
    kiln_mutex_lock(snapshot->planning);
    size_t count = kiln_inputs_count(&snapshot->inputs);
    for (size_t i = 0; i < count; i++)
        kiln_table_add(paths, kiln_span_of(kiln_inputs_at(&snapshot->inputs, i)->path));
    kiln_mutex_unlock(snapshot->planning);
    return count;
}
