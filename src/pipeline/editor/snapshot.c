#include "pipeline/editor/snapshot_parts.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan/chunk_settings.h"
#include "pipeline/plan/shader_maps.h"

kiln_buffer kiln_edition_take_log(kiln_edition *edition) {
    kiln_buffer log = edition->log;
    edition->log = (kiln_buffer){0};
    return log;
}

static kiln_result choose_target(kiln_edition *edition) {
    const kiln_project *project = &edition->plan.project;
    const char *wanted = edition->desc->target;
    kiln_nearest nearest = {.word = wanted};
    for (size_t i = 0; i < project->targets.count; i++) {
        edition->target = &project->targets.items[i];
        if (wanted ? kiln_text_equal(wanted, edition->target->name) : project->targets.count == 1)
            return KILN_OK;
        if (wanted)
            kiln_nearest_offer(&nearest, edition->target->name);
    }
    kiln_location where = KILN_IN_FILE(edition->desc->place.file);
    return wanted ? KILN_FAIL(&edition->reporter, KILN_ERROR_INPUT, "project.selection", where,
                              "there is no target '%s'%s", wanted, kiln_nearest_hint(&nearest))
                  : KILN_FAIL(&edition->reporter, KILN_ERROR_INPUT, "project.selection", where,
                              "the project has %zu targets; name one, such as '%s'", project->targets.count,
                              project->targets.items[0].name);
}

static kiln_result read_project(kiln_edition *edition) {
    kiln_plan *plan = &edition->plan;
    kiln_build_desc desc = {.settings = edition->desc->settings, .setting_count = edition->desc->setting_count};
    kiln_result result = kiln_plan_begin(&edition->desc->place, &desc, edition->desc->builder->toolbox,
                                         &edition->inputs, &edition->reporter, plan);
    if (result || (result = choose_target(edition)))
        return result;
    kiln_chunk_settings chunks;
    bool ok = kiln_chunk_settings_read(plan->project.chunks, &edition->arena, &edition->reporter, &chunks);
    edition->is_exact = chunks.exact;
    kiln_chunk_settings_free(&chunks);
    edition->plain = KILN_ARENA_NEW(&edition->arena, kiln_plain_shader, plan->project.shaders.count);
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_table_intern(&edition->shader_numbers, kiln_span_of(plan->project.shaders.items[i].name));
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}

/* A note goes where the diagnostic before it does. */
static void sort_log(kiln_edition *edition) {
    kiln_buffer log = kiln_edition_take_log(edition), *to = &edition->warnings;
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&log));
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);) {
        if (diagnostic.severity != KILN_SEVERITY_NOTE)
            to = diagnostic.severity == KILN_SEVERITY_ERROR ? &edition->errors : &edition->warnings;
        kiln_log_add(to, &diagnostic);
    }
    kiln_buffer_free(&log);
}

static void copy_substitutes(kiln_edition *edition, const kiln_table *substitutes) {
    kiln_arena *arena = &edition->arena;
    for (size_t i = 0; i < substitutes->count; i++) {
        const kiln_substitute *from = substitutes->entries[i].pointer;
        if (!from)
            continue;
        kiln_substitute copy = {from->path ? kiln_arena_text(arena, from->path) : NULL,
                                {kiln_arena_copy(arena, from->bytes.data, from->bytes.size), from->bytes.size}};
        kiln_table_insert(&edition->substitutes, substitutes->entries[i].key, NULL)->pointer =
            kiln_arena_copy(arena, &copy, sizeof copy);
        edition->inputs.substitutes = &edition->substitutes;
    }
}

kiln_edition *kiln_edition_create(const kiln_edition_desc *desc, const kiln_table *substitutes) {
    kiln_edition *edition = KILN_NEW(kiln_edition, 1);
    edition->references = 1;
    edition->desc = desc;
    edition->inputs.confined_to = desc->confined_to;
    edition->answering = kiln_mutex_create();
    edition->planning = kiln_mutex_create();
    edition->reporter = kiln_log_reporter(&edition->log);
    copy_substitutes(edition, substitutes);
    edition->project_result = read_project(edition);
    if (!edition->project_result && !kiln_shader_maps_begin(&edition->plan, &edition->reporter))
        edition->passes_result = KILN_ERROR_INPUT;
    if (!edition->project_result && !kiln_catalogue_fits(desc->catalogue, &edition->plan)) {
        kiln_inputs folders = {.confined_to = desc->confined_to};
        kiln_table paths = {0};
        kiln_catalogue_search(desc->catalogue, &edition->plan, &folders, &edition->reporter, &paths);
        kiln_inputs_free(&folders);
        kiln_table_free(&paths);
    }
    sort_log(edition);
    return edition;
}

kiln_edition *kiln_edition_retain(kiln_edition *edition) {
    edition->references++;
    return edition;
}

void kiln_edition_release(kiln_edition *edition) {
    if (!edition || --edition->references)
        return;
    for (size_t i = 0; i < edition->answers.count; i++) {
        kiln_answer *known = edition->answers.entries[i].pointer;
        kiln_frozen_name_release(known->frozen);
        kiln_buffer_free(&known->log);
        kiln_buffer_free(&known->needs);
    }
    for (size_t i = 0; edition->plain && i < edition->plan.project.shaders.count; i++)
        kiln_buffer_free(&edition->plain[i].log);
    kiln_edition_free_maps(edition);
    kiln_plan_free(&edition->plan);
    kiln_inputs_free(&edition->inputs);
    kiln_table_free(&edition->answers);
    kiln_table_free(&edition->substitutes);
    kiln_table_free(&edition->shader_numbers);
    kiln_buffer_free(&edition->warnings);
    kiln_buffer_free(&edition->errors);
    kiln_buffer_free(&edition->log);
    kiln_mutex_destroy(edition->answering);
    kiln_mutex_destroy(edition->planning);
    kiln_arena_free(&edition->arena);
    free(edition);
}

static void work_out(kiln_edition *edition, const char *name, kiln_answer *to) {
    const kiln_table_entry *shader = kiln_table_find(&edition->shader_numbers, kiln_span_of(name));
    if (edition->project_result || (!shader && edition->passes_result)) {
        to->result = KILN_ERROR_INPUT;
        kiln_buffer_add(&to->log, edition->errors.data, edition->errors.size);
    } else if (shader) {
        size_t number = (size_t)(shader - edition->shader_numbers.entries);
        if (!kiln_answer_refuse_duplicate(edition, &edition->plan.project.shaders.items[number], to))
            kiln_answer_plain(edition, number, to);
    } else {
        kiln_answer_material(edition, name, to);
    }
}

static kiln_answer *known_answer(kiln_edition *edition, const char *name) {
    kiln_mutex_lock(edition->answering);
    const kiln_table_entry *entry = kiln_table_find(&edition->answers, kiln_span_of(name));
    kiln_answer *known = entry ? entry->pointer : NULL;
    kiln_mutex_unlock(edition->answering);
    return known;
}

static kiln_answer *obtain_answer(kiln_edition *edition, const char *name, bool *read_more) {
    kiln_answer *found = known_answer(edition, name);
    if (found)
        return found;
    kiln_mutex_lock(edition->planning);
    found = known_answer(edition, name);
    if (!found) {
        size_t before = kiln_inputs_count(&edition->inputs);
        found = KILN_ARENA_NEW(&edition->arena, kiln_answer, 1);
        work_out(edition, name, found);
        *read_more = kiln_inputs_count(&edition->inputs) != before || edition->inputs.torn;
        kiln_mutex_lock(edition->answering);
        kiln_table_insert(&edition->answers, kiln_span_of(name), NULL)->pointer = found;
        kiln_mutex_unlock(edition->answering);
    }
    kiln_mutex_unlock(edition->planning);
    return found;
}

kiln_result kiln_edition_open(kiln_edition *edition, const char *name, const kiln_reporter *reporter,
                              kiln_frozen_name **out, bool *read_more) {
    kiln_answer *found = obtain_answer(edition, name, read_more);
    kiln_mutex_lock(edition->answering);
    found->is_opened = edition->is_opened = true;
    kiln_mutex_unlock(edition->answering);
    kiln_log_replay(kiln_buffer_span(&found->log), reporter);
    *out = found->frozen;
    if (*out)
        (*out)->references++;
    return found->result;
}

/* An edition that the next edit overtook before anyone saw it hands on all that it inherited. */
void kiln_edition_inherit(kiln_edition *edition, kiln_edition *older, bool same_substitutes) {
    if (same_substitutes)
        kiln_edition_carry_over(edition, older);
    kiln_text_list names = {0};
    kiln_mutex_lock(older->answering);
    for (size_t i = 0; i < older->answers.count; i++)
        if (!older->is_opened || ((const kiln_answer *)older->answers.entries[i].pointer)->is_opened)
            KILN_PUSH(names, older->answers.entries[i].key.data);
    kiln_mutex_unlock(older->answering);
    for (size_t i = 0; i < names.count && !*edition->desc->is_stopping; i++)
        obtain_answer(edition, names.items[i], &(bool){false});
    free(names.items);
}

kiln_span kiln_edition_warnings(const kiln_edition *edition) {
    return kiln_buffer_span(&edition->warnings);
}

void kiln_edition_relocate(kiln_edition *edition, const kiln_frozen_name *name, const kiln_bundle *bundle,
                           kiln_diagnostic *diagnostic) {
    const kiln_answer *now = known_answer(edition, name->name);
    bool is_same = now && now->frozen && kiln_digest_equal(&now->frozen->shader->identity, &name->shader->identity);
    kiln_mutex_lock(edition->planning);
    const kiln_project_material *material =
        is_same ? kiln_edition_read_material(edition, name->name, &(bool){false}) : NULL;
    if (material && material->map) {
        kiln_shader_maps_relocate(edition->plan.maps, material->map, bundle, diagnostic);
    } else {
        diagnostic->file = name->where.file;
        diagnostic->line = diagnostic->column = 0;
    }
    kiln_buffer_free(&edition->log);
    kiln_mutex_unlock(edition->planning);
}

bool kiln_edition_is_current(kiln_edition *edition) {
    kiln_mutex_lock(edition->planning);
    bool is_current = kiln_inputs_unchanged(&edition->inputs, NULL);
    kiln_mutex_unlock(edition->planning);
    return is_current;
}

size_t kiln_edition_add_paths(kiln_edition *edition, kiln_table *paths) {
    kiln_mutex_lock(edition->planning);
    size_t count = kiln_inputs_count(&edition->inputs);
    for (size_t i = 0; i < count; i++)
        kiln_table_insert(paths, kiln_span_of(kiln_inputs_at(&edition->inputs, i)->path), NULL);
    kiln_mutex_unlock(edition->planning);
    return count;
}
