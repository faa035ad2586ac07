/* Makes the vertex and pixel shaders of a `pair` agree on their varyings. They are first compiled as they are. Where
 * locations differ and are Kiln's to choose, each name gets one location for the whole pair, and they go again. */
#include "pipeline/build/run.h"

#include "core/text.h"
#include "pipeline/spirv/varyings.h"
#include "runtime/library/query.h"
#include "runtime/library/shader.h"

typedef KILN_ARRAY(kiln_reflected) varying_list;

typedef struct matcher {
    kiln_run *run;
    bool may_move;
    const kiln_planned_shader *walked, *other;
    kiln_table compared; /* Two job numbers each. */
    kiln_table to_move;  /* Names of pairs. */
    bool failed;
} matcher;

static const kiln_settings *settings_of(const kiln_run *run, uint32_t job) {
    return &run->plan.jobs.items[job].recipe->settings;
}

static const char *pair_of(const kiln_run *run, uint32_t job) {
    const kiln_settings *settings = settings_of(run, job);
    return *settings->options.varyings ? settings->pair : NULL;
}

static varying_list varyings_of(const kiln_run *run, uint32_t job) {
    varying_list list = {0};
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(kiln_job_product(run->jobs[job])->reflection));
    for (int i = 0; i < 3; i++)
        kiln_take_number(&cursor);
    while (cursor.left) {
        kiln_reflected item = kiln_take_reflected(&cursor);
        item.name = kiln_varying_name(&item, settings_of(run, job)->options.stage);
        if (item.name)
            KILN_PUSH(list, item);
    }
    return list;
}

static bool is_automatic(const kiln_run *run, uint32_t job) {
    return settings_of(run, job)->options.switches & KILN_SWITCH_AUTO_LOCATIONS;
}

static const char *find_fault(matcher *m, const kiln_reflected *input, const varying_list *outputs, uint32_t vertex,
                              uint32_t pixel) {
    kiln_arena *arena = &m->run->arena;
    bool by_name = is_automatic(m->run, vertex) && is_automatic(m->run, pixel);
    kiln_nearest nearest = {.word = input->name};
    for (const kiln_reflected *output = outputs->items; output < outputs->items + outputs->count; output++) {
        kiln_nearest_offer(&nearest, output->name);
        if (by_name ? !kiln_text_equal(output->name, input->name) : output->binding != input->binding)
            continue;
        if (!kiln_text_equal(output->type, input->type) || output->count != input->count)
            return kiln_arena_format(arena, "as %s[%u], and the vertex shader writes %s[%u]", input->type,
                                     (unsigned)input->count, output->type, (unsigned)output->count);
        if (output->binding == input->binding)
            return NULL;
        if (!m->may_move)
            return kiln_arena_format(arena,
                                     "at location %u, and the vertex shader writes it at %u; Kiln cannot move blocks "
                                     "or varyings that share a name, so give explicit locations",
                                     (unsigned)input->binding, (unsigned)output->binding);
        kiln_table_insert(&m->to_move, kiln_span_of(pair_of(m->run, pixel)), NULL);
        return NULL;
    }
    return by_name ? kiln_arena_format(arena, "and the vertex shader writes nothing of that name%s",
                                       kiln_nearest_hint(&nearest))
                   : kiln_arena_format(arena, "at location %u, where the vertex shader writes nothing",
                                       (unsigned)input->binding);
}

/* Axes of one name take one value, and the other shader's own axes their defaults. False if it has no such permutation.
 */
static bool find_partner(const matcher *m, const uint32_t *chosen, uint32_t *partner, uint32_t *job) {
    const kiln_library_entry *theirs = &m->other->space.entry, *ours = &m->walked->space.entry;
    for (uint32_t i = 0; i < theirs->axis_count; i++) {
        uint32_t axis = kiln_space_find_axis(&m->walked->space, theirs->axes[i].name);
        for (partner[i] = 0; axis < ours->axis_count && !kiln_text_equal(theirs->axes[i].values[partner[i]],
                                                                         ours->axes[axis].values[chosen[axis]]);)
            if (++partner[i] == theirs->axes[i].value_count)
                return false;
    }
    kiln_link link = kiln_diagram_find(&m->other->diagram, partner);
    *job = kiln_link_index(link);
    return kiln_link_kind_of(link) == KILN_LINK_LEAF;
}

static bool compare_with_partner(void *user, const uint32_t *chosen, uint32_t job) {
    matcher *m = user;
    uint32_t partner[KILN_MAX_AXES], other;
    if (!pair_of(m->run, job) || !find_partner(m, chosen, partner, &other) || !pair_of(m->run, other) ||
        !kiln_text_equal(pair_of(m->run, job), pair_of(m->run, other)) ||
        settings_of(m->run, job)->options.stage == settings_of(m->run, other)->options.stage)
        return true;
    bool is_pixel = settings_of(m->run, job)->options.stage == KILN_STAGE_PIXEL, is_new;
    uint32_t jobs[2] = {is_pixel ? other : job, is_pixel ? job : other};
    kiln_table_insert(&m->compared, (kiln_span){(const char *)jobs, sizeof jobs}, &is_new);
    if (!is_new)
        return true;
    varying_list outputs = varyings_of(m->run, jobs[0]), inputs = varyings_of(m->run, jobs[1]);
    for (size_t i = 0; i < inputs.count && !m->failed; i++) {
        const char *fault = find_fault(m, &inputs.items[i], &outputs, jobs[0], jobs[1]);
        const kiln_space *pixel = &(is_pixel ? m->walked : m->other)->space,
                         *vertex = &(is_pixel ? m->other : m->walked)->space;
        m->failed = fault != NULL;
        if (fault)
            kiln_report(&m->run->reporter, KILN_SEVERITY_ERROR, "pair.mismatch", pixel->where,
                        "'%s' with %s does not fit '%s' with %s: it reads %s %s", pixel->entry.name,
                        kiln_describe_choice(&(kiln_word_list){0}, &pixel->entry, is_pixel ? chosen : partner),
                        vertex->entry.name,
                        kiln_describe_choice(&(kiln_word_list){0}, &vertex->entry, is_pixel ? partner : chosen),
                        inputs.items[i].name, fault);
    }
    free(outputs.items);
    free(inputs.items);
    return !m->failed;
}

static bool share_a_pair(const kiln_planned_shader *one, const kiln_planned_shader *other) {
    for (size_t i = 0; i < one->recipes.count; i++) {
        const char *pair = ((const kiln_recipe *)one->recipes.entries[i].pointer)->settings.pair;
        for (size_t j = 0; pair && j < other->recipes.count; j++) {
            const char *its = ((const kiln_recipe *)other->recipes.entries[j].pointer)->settings.pair;
            if (its && kiln_text_equal(pair, its))
                return true;
        }
    }
    return false;
}

/* Names none if the pair has a varying whose size is not known, or two of one name. */
static const char *choose_locations(kiln_run *run, const char *pair) {
    kiln_table sizes = {0};
    bool can_move = true;
    for (uint32_t job = 0; job < run->plan.jobs.count; job++) {
        if (!pair_of(run, job) || !kiln_text_equal(pair_of(run, job), pair))
            continue;
        varying_list list = varyings_of(run, job);
        for (size_t i = 0; i < list.count; i++) {
            kiln_table_entry *entry = kiln_table_insert(&sizes, kiln_span_of(list.items[i].name), NULL);
            entry->number = KILN_MAX(entry->number, kiln_varying_size(&list.items[i]));
            can_move &= kiln_varying_size(&list.items[i]) != 0;
            for (size_t j = 0; j < i; j++)
                can_move &= !kiln_text_equal(list.items[i].name, list.items[j].name);
        }
        free(list.items);
    }
    const char *locations = kiln_arena_format(&run->arena, " (%s) ", pair);
    for (size_t i = 0, next = 0; can_move && i < sizes.count; next += sizes.entries[i++].number)
        locations = kiln_arena_format(&run->arena, "%s%s=%zu ", locations, sizes.entries[i].key.data, next);
    kiln_table_free(&sizes);
    return locations;
}

static void move_pair(kiln_run *run, const char *pair) {
    const char *locations = choose_locations(run, pair);
    for (size_t i = 0; i < run->plan.shaders.count; i++) {
        const kiln_table *recipes = &run->plan.shaders.items[i]->recipes;
        for (size_t j = 0; j < recipes->count; j++) {
            kiln_recipe *recipe = recipes->entries[j].pointer;
            if (!*recipe->settings.options.varyings || !kiln_text_equal(recipe->settings.pair, pair))
                continue;
            recipe->settings.options.varyings = locations;
            kiln_blob_release(recipe->options);
            recipe->options = kiln_options_encode(&recipe->settings.options);
        }
    }
}

kiln_result kiln_run_match_pairs(kiln_run *run, bool *moved) {
    matcher m = {.run = run, .may_move = moved != NULL};
    for (size_t i = 0; i < run->plan.shaders.count; i++) {
        m.walked = run->plan.shaders.items[i];
        bool is_alone = share_a_pair(m.walked, m.walked) && m.walked->recipes.count == 1;
        for (size_t j = 0; j < run->plan.shaders.count && !m.failed && share_a_pair(m.walked, m.walked); j++) {
            m.other = run->plan.shaders.items[j];
            if (m.other == m.walked || !share_a_pair(m.walked, m.other))
                continue;
            is_alone = false;
            kiln_diagram_each(&m.walked->diagram, NULL, compare_with_partner, &m);
        }
        if (is_alone && !m.failed)
            kiln_report(&run->reporter, KILN_SEVERITY_WARNING, "pair.alone", m.walked->space.where,
                        "no other shader has the `pair` of '%s'", m.walked->space.entry.name);
    }
    for (size_t i = 0; moved && !m.failed && i < m.to_move.count; i++) {
        move_pair(run, m.to_move.entries[i].key.data);
        *moved = true;
    }
    kiln_table_free(&m.compared);
    kiln_table_free(&m.to_move);
    return m.failed ? KILN_ERROR_COMPILE : KILN_OK;
}
