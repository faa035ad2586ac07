#include "pipeline/build/edition.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/build/chunk_settings.h"
#include "pipeline/build/run.h"
#include "pipeline/build/shader_maps.h"
#include "pipeline/compiler/identify.h"
#include "system/thread.h"

/* What came of planning a name. Only `is_opened` changes once it is in the table. */
typedef struct answer {
    kiln_result result;
    kiln_frozen_name *frozen;
    const kiln_material_map *map; /* Null for a plain shader. */
    kiln_buffer log;
    bool is_opened;
} answer;

typedef struct plain_shader {
    const kiln_planned_shader *planned; /* Null until it is. */
    kiln_result result;
    kiln_buffer log;
} plain_shader;

struct kiln_edition {
    atomic_size_t references;
    const kiln_edition_desc *desc;
    kiln_result project_result, materials_result;
    kiln_buffer warnings, errors; /* From reading. */

    /* Held briefly, so that a look-up never waits for planning. */
    kiln_mutex *answering;
    kiln_table answers;
    bool is_opened;

    /* Guards the rest. */
    kiln_mutex *planning;
    kiln_table substitutes;
    kiln_inputs inputs;
    kiln_plan plan;
    const kiln_project_target *target;
    bool is_exact;
    kiln_reporter reporter;
    kiln_buffer log;        /* What `reporter` was told since this was last taken. */
    kiln_buffer map_errors; /* Of all maps so far: those that share a fault tell it only once. */
    kiln_table shader_numbers;
    plain_shader *plain;
    kiln_frozen_shader **maps;
    kiln_arena arena;
};

static kiln_buffer take_log(kiln_edition *edition) {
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

static kiln_build_desc build_desc(const kiln_edition *edition) {
    return (kiln_build_desc){.settings = edition->desc->settings, .setting_count = edition->desc->setting_count};
}

static kiln_result read_project(kiln_edition *edition) {
    kiln_plan *plan = &edition->plan;
    kiln_build_desc desc = build_desc(edition);
    kiln_result result = kiln_plan_begin(&edition->desc->place, &desc, edition->desc->builder->toolbox,
                                         &edition->inputs, &edition->reporter, plan);
    if (result || (result = choose_target(edition)))
        return result;
    kiln_chunk_settings chunks;
    bool ok = kiln_chunk_settings_read(plan->project.chunks, &edition->arena, &edition->reporter, &chunks);
    edition->is_exact = chunks.exact;
    kiln_chunk_settings_free(&chunks);
    edition->plain = KILN_ARENA_NEW(&edition->arena, plain_shader, plan->project.shaders.count);
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_table_intern(&edition->shader_numbers, kiln_span_of(plan->project.shaders.items[i].name));
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}

/* A note goes where the diagnostic before it does. */
static void sort_log(kiln_edition *edition) {
    kiln_buffer log = take_log(edition), *to = &edition->warnings;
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
    edition->answering = kiln_mutex_create();
    edition->planning = kiln_mutex_create();
    edition->reporter = kiln_log_reporter(&edition->log);
    copy_substitutes(edition, substitutes);
    edition->project_result = read_project(edition);
    if (!edition->project_result && !kiln_shader_maps_load(&edition->plan, &edition->reporter))
        edition->materials_result = KILN_ERROR_INPUT;
    if (edition->plan.maps)
        edition->maps = KILN_ARENA_NEW(&edition->arena, kiln_frozen_shader *, edition->plan.maps->materials.maps.count);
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
        answer *known = edition->answers.entries[i].pointer;
        kiln_frozen_name_release(known->frozen);
        kiln_buffer_free(&known->log);
    }
    for (size_t i = 0; edition->plain && i < edition->plan.project.shaders.count; i++)
        kiln_buffer_free(&edition->plain[i].log);
    for (size_t i = 0; edition->maps && i < edition->plan.maps->materials.maps.count; i++)
        kiln_frozen_shader_release(edition->maps[i]);
    kiln_plan_free(&edition->plan);
    kiln_inputs_free(&edition->inputs);
    kiln_table_free(&edition->answers);
    kiln_table_free(&edition->substitutes);
    kiln_table_free(&edition->shader_numbers);
    kiln_buffer_free(&edition->warnings);
    kiln_buffer_free(&edition->errors);
    kiln_buffer_free(&edition->log);
    kiln_buffer_free(&edition->map_errors);
    kiln_mutex_destroy(edition->answering);
    kiln_mutex_destroy(edition->planning);
    kiln_arena_free(&edition->arena);
    free(edition);
}

static const plain_shader *plan_plain(kiln_edition *edition, size_t number) {
    kiln_plan *plan = &edition->plan;
    plain_shader *shader = &edition->plain[number];
    if (!shader->planned) {
        shader->result =
            kiln_plan_add_shader(plan, &plan->project.shaders.items[number], edition->target, &edition->reporter);
        shader->planned = plan->shaders.items[plan->shaders.count - 1];
        shader->log = take_log(edition);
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
            const plain_shader *other = is_left[i] ? plan_plain(edition, i) : NULL;
            if (other && (other->result || join_pairs(other->planned, pairs, false))) {
                KILN_PUSH(names, project->shaders.items[i].name);
                is_left[i] = false;
            }
        }
    }
    free(is_left);
    return names;
}

static bool is_still_wanted(void *user, const kiln_progress *progress) {
    (void)progress;
    kiln_edition *edition = user;
    return !*edition->desc->is_stopping && kiln_inputs_unchanged(&edition->inputs, NULL);
}

static void freeze_plain(const kiln_edition *edition, const kiln_plan *plan, const kiln_planned_shader *planned,
                         answer *to) {
    kiln_frozen_shader *shader = kiln_frozen_shader_create(plan, planned, edition->is_exact);
    to->frozen = kiln_frozen_name_create(shader, NULL);
    kiln_frozen_shader_release(shader);
}

/* Where a pair's varyings go depends on all its permutations, so these are compiled first, as a build does it. */
static void answer_paired(kiln_edition *edition, const char *name, const kiln_text_list *partners, answer *to) {
    kiln_run run;
    kiln_build_desc desc = build_desc(edition);
    desc.priority = KILN_PRIORITY_URGENT;
    desc.progress = is_still_wanted;
    desc.user = edition;
    kiln_run_begin_at(&run, edition->desc->builder, &desc, &edition->desc->place);
    run.inputs.substitutes = edition->inputs.substitutes;
    to->result = kiln_plan_begin(&run.place, &desc, run.builder->toolbox, &run.inputs, &run.reporter, &run.plan);
    const kiln_project *project = &run.plan.project;
    if (!to->result)
        kiln_shader_maps_load(&run.plan, NULL);
    /* The files were read anew. If they differ, another edition is to come. */
    kiln_inputs_merge(&edition->inputs, &run.inputs);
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
    kiln_inputs_merge(&edition->inputs, &run.inputs);
    if (!to->result && (to->result = kiln_run_compile(&run)) == KILN_ERROR_COMPILE)
        kiln_run_report(&run);
    /* Even if the edit that cancelled it is undone, this edition cannot stand. */
    edition->inputs.torn |= to->result == KILN_ERROR_CANCELLED;
    if (!to->result && own)
        freeze_plain(edition, &run.plan, own, to);
    kiln_buffer_add(&to->log, run.log.data, run.log.size);
    kiln_run_free(&run);
}

static void answer_plain(kiln_edition *edition, const char *name, size_t number, answer *to) {
    const plain_shader *shader = plan_plain(edition, number);
    kiln_table pairs = {0};
    if (!shader->result && join_pairs(shader->planned, &pairs, true)) {
        kiln_text_list partners = list_partners(edition, &pairs);
        answer_paired(edition, name, &partners, to);
        free(partners.items);
    } else {
        to->result = shader->result;
        kiln_buffer_add(&to->log, shader->log.data, shader->log.size);
        if (!to->result)
            freeze_plain(edition, &edition->plan, shader->planned, to);
    }
    kiln_table_free(&pairs);
}

/* Copies the errors from reading that lie in a file whose name is `name` or a folder of it, less any suffix. */
static bool add_errors_about(const kiln_edition *edition, const char *name, kiln_buffer *log) {
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&edition->errors));
    bool is_about = false;
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);) {
        const char *file = diagnostic.file ? diagnostic.file : "";
        if (diagnostic.severity != KILN_SEVERITY_NOTE)
            is_about = (kiln_starts_with(file, name) && kiln_text_equal(file + strlen(name), KILN_MATERIAL_SUFFIX)) ||
                       (kiln_starts_with(name, file) && name[strlen(file)] == '/');
        if (is_about)
            kiln_log_add(log, &diagnostic);
    }
    return log->size;
}

static void fail_as_read(const kiln_edition *edition, answer *to) {
    to->result = KILN_ERROR_INPUT;
    kiln_buffer_add(&to->log, edition->errors.data, edition->errors.size);
}

static void answer_material(kiln_edition *edition, const kiln_project_material *material, answer *to) {
    if (!material->map) {
        to->result = KILN_ERROR_INPUT;
        if (!add_errors_about(edition, material->name, &to->log))
            fail_as_read(edition, to);
        return;
    }
    kiln_frozen_shader **shader = &edition->maps[material->map->number];
    const kiln_planned_shader *planned =
        *shader ? NULL : kiln_shader_maps_plan_one(&edition->plan, edition->target, material);
    if (planned)
        *shader = kiln_frozen_shader_create(&edition->plan, planned, edition->is_exact);
    to->log = take_log(edition);
    to->map = material->map;
    if (*shader) {
        to->frozen = kiln_frozen_name_create(*shader, material);
        return;
    }
    to->result = KILN_ERROR_INPUT;
    if (to->log.size)
        kiln_buffer_add(&edition->map_errors, to->log.data, to->log.size);
    else
        kiln_buffer_add(&to->log, edition->map_errors.data, edition->map_errors.size);
}

static void answer_unknown(kiln_edition *edition, const char *name, answer *to) {
    const kiln_plan *plan = &edition->plan;
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_nearest_offer(&nearest, plan->project.shaders.items[i].name);
    for (size_t i = 0; plan->maps && i < plan->maps->materials.listed.count; i++)
        kiln_nearest_offer(&nearest, plan->maps->materials.listed.items[i]->name);
    kiln_reporter reporter = kiln_log_reporter(&to->log);
    to->result =
        add_errors_about(edition, name, &to->log)
            ? KILN_ERROR_INPUT
            : KILN_FAIL(&reporter, KILN_ERROR_NOT_FOUND, "source.unknown-name", KILN_IN_FILE(plan->place->file),
                        "there is no shader or material '%s'%s", name, kiln_nearest_hint(&nearest));
}

static void work_out(kiln_edition *edition, const char *name, answer *to) {
    const kiln_shader_maps *maps = edition->plan.maps;
    const kiln_table_entry *shader = kiln_table_find(&edition->shader_numbers, kiln_span_of(name)),
                           *known = maps ? kiln_table_find(&maps->materials.by_name, kiln_span_of(name)) : NULL;
    const kiln_project_material *material = known ? known->pointer : NULL;
    if (edition->project_result || (!shader && edition->materials_result && maps && !maps->only_some_are_faulty))
        fail_as_read(edition, to);
    else if (shader)
        answer_plain(edition, name, (size_t)(shader - edition->shader_numbers.entries), to);
    else if (material && material->is_listed)
        answer_material(edition, material, to);
    else
        answer_unknown(edition, name, to);
}

static answer *known_answer(kiln_edition *edition, const char *name) {
    kiln_mutex_lock(edition->answering);
    const kiln_table_entry *entry = kiln_table_find(&edition->answers, kiln_span_of(name));
    answer *known = entry ? entry->pointer : NULL;
    kiln_mutex_unlock(edition->answering);
    return known;
}

static answer *obtain_answer(kiln_edition *edition, const char *name, bool *read_more) {
    answer *found = known_answer(edition, name);
    if (found)
        return found;
    kiln_mutex_lock(edition->planning);
    found = known_answer(edition, name);
    if (!found) {
        size_t before = kiln_inputs_count(&edition->inputs);
        found = KILN_ARENA_NEW(&edition->arena, answer, 1);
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
    answer *found = obtain_answer(edition, name, read_more);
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
void kiln_edition_inherit(kiln_edition *edition, kiln_edition *older) {
    kiln_text_list names = {0};
    kiln_mutex_lock(older->answering);
    for (size_t i = 0; i < older->answers.count; i++)
        if (!older->is_opened || ((const answer *)older->answers.entries[i].pointer)->is_opened)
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
    const answer *now = known_answer(edition, name->name);
    if (now && now->frozen && kiln_digest_equal(&now->frozen->shader->identity, &name->shader->identity)) {
        kiln_mutex_lock(edition->planning);
        kiln_shader_maps_relocate(edition->plan.maps, now->map, bundle, diagnostic);
        kiln_mutex_unlock(edition->planning);
    } else {
        diagnostic->file = name->where.file;
        diagnostic->line = diagnostic->column = 0;
    }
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
