#include "pipeline/build/compile.h"

#include "core/text.h"
#include "pipeline/build/pair_parts.h"
#include "pipeline/source/branches.h"
#include "runtime/library/query.h"
#include "runtime/library/shader.h"

typedef struct matcher {
    kiln_plan *plan;
    kiln_job *const *compiled;
    kiln_arena arena;
    kiln_table pairs;      /* By name. */
    kiln_table sources;    /* See source_entry. */
    kiln_paired_job *jobs; /* One for each of the plan's. */
    kiln_table compared;   /* Two job numbers each. */
    bool failed;

    kiln_pair *pair;
    const char *pair_name;
    const kiln_planned_shader *walked, *other;
} matcher;

/* Null for a format that has no reflection. */
static const char *pair_of(const kiln_recipe *recipe) {
    return *recipe->settings.options.varyings ? recipe->settings.pair : NULL;
}

static kiln_pair *pair_named(matcher *m, const char *name) {
    kiln_table_entry *entry = kiln_table_insert(&m->pairs, kiln_span_of(name), NULL);
    if (!entry->pointer)
        entry->pointer = kiln_arena_copy(&m->arena, &(kiln_pair){.arena = &m->arena}, sizeof(kiln_pair));
    return entry->pointer;
}

/* Recipes that share a job have the same. */
static kiln_table_entry *source_entry(matcher *m, const kiln_recipe *recipe) {
    const kiln_digest key[] = {recipe->options->digest, recipe->unit->bundle->listing->digest};
    return kiln_table_insert(&m->sources, (kiln_span){(const char *)key, sizeof key}, NULL);
}

static void read_annotations(matcher *m, const kiln_planned_job *planned, kiln_paired_job *job) {
    const kiln_bundle *bundle = planned->recipe->unit->bundle;
    kiln_span *texts = KILN_ARENA_NEW(&m->arena, kiln_span, bundle->file_count),
              defines = kiln_blob_span(planned->defines);
    for (uint32_t i = 0; i < bundle->file_count; i++)
        texts[i] = kiln_blob_span(bundle->texts[i]);
    kiln_annotations_of_job(texts, bundle->file_count, defines, job->options->compiler, &job->annotations);
    kiln_table_entry *entry = source_entry(m, planned->recipe);
    job->source = entry->pointer;
    if (job->source)
        return;
    job->source = entry->pointer = KILN_ARENA_NEW(&m->arena, kiln_pair_source, 1);
    kiln_annotations_read(texts, bundle->file_count, defines, &job->source->annotations);
}

static void add_job(matcher *m, uint32_t number) {
    const kiln_planned_job *planned = &m->plan->jobs.items[number];
    const kiln_product *product = kiln_job_product(m->compiled[number]);
    kiln_paired_job *job = &m->jobs[number];
    *job = (kiln_paired_job){.options = &planned->recipe->settings.options};
    read_annotations(m, planned, job);
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(product->reflection));
    for (int i = 0; i < 3; i++) /* The size of a work group comes first. */
        kiln_take_number(&cursor);
    while (cursor.left)
        KILN_PUSH(job->reflection, kiln_take_reflected(&cursor));
    kiln_pair *pair = pair_named(m, pair_of(planned->recipe));
    KILN_PUSH(pair->jobs, job);
    kiln_pair_list_varyings(pair, job, kiln_blob_span(product->code));
    kiln_pair_list_resources(pair, job, kiln_blob_span(product->code));
    kiln_annotations_free(&job->annotations);
}

static void add_shader(matcher *m, const kiln_planned_shader *shader) {
    for (size_t i = 0; i < shader->recipes.count; i++) {
        const kiln_recipe *recipe = shader->recipes.entries[i].pointer;
        kiln_pair *pair = recipe->settings.pair ? pair_named(m, recipe->settings.pair) : NULL;
        if (pair && (!pair->shaders.count || pair->shaders.items[pair->shaders.count - 1] != shader))
            KILN_PUSH(pair->shaders, shader);
    }
}

/* Axes of one name take one value, and the other shader's own axes their defaults. False if it has no such permutation.
 */
static bool find_partner(const matcher *m, const uint32_t *chosen, uint32_t *partner, uint32_t *job) {
    const kiln_library_entry *theirs = &m->other->space.entry, *ours = &m->walked->space.entry;
    for (uint32_t i = 0; i < theirs->axis_count; i++) {
        uint32_t axis = kiln_space_find_axis(&m->walked->space, theirs->axes[i].name);
        const uint32_t *index = m->other->space.value_indexes ? m->other->space.value_indexes[i] : NULL;
        partner[i] = axis < ours->axis_count
                         ? kiln_find_value(&theirs->axes[i], index, ours->axes[axis].values[chosen[axis]])
                         : 0;
        if (partner[i] == KILN_NO_VALUE)
            return false;
    }
    kiln_link link = kiln_diagram_find(&m->other->diagram, partner);
    *job = kiln_link_index(link);
    return kiln_link_kind_of(link) == KILN_LINK_LEAF;
}

static bool is_in_pair(const matcher *m, uint32_t job) {
    const char *pair = pair_of(m->plan->jobs.items[job].recipe);
    return pair && kiln_text_equal(pair, m->pair_name);
}

/* One permutation of one of the two shaders. */
typedef struct stage {
    const kiln_space *space;
    const uint32_t *chosen;
    uint32_t job;
} stage;

static const char *describe(matcher *m, stage s) {
    if (!s.space->entry.axis_count)
        return kiln_arena_format(&m->arena, "'%s'", s.space->entry.name);
    return kiln_arena_format(&m->arena, "'%s' with %s", s.space->entry.name,
                             kiln_describe_choice(&(kiln_word_list){0}, &s.space->entry, s.chosen));
}

static void compare_stages(matcher *m, stage vertex, stage pixel) {
    const kiln_paired_job *writer = &m->jobs[vertex.job], *reader = &m->jobs[pixel.job];
    const char *warning = NULL, *fault = kiln_pair_compare_varyings(m->pair, writer, reader);
    const char *id = fault ? "pair.mismatch" : "binding.clash";
    if (!fault)
        fault = kiln_pair_compare_resources(m->pair, writer, reader, &warning);
    if (fault)
        kiln_report(m->plan->reporter, KILN_SEVERITY_ERROR, id, pixel.space->where, "%s does not fit %s: %s",
                    describe(m, pixel), describe(m, vertex), fault);
    else if (warning)
        kiln_report(m->plan->reporter, KILN_SEVERITY_WARNING, "binding.alias", pixel.space->where,
                    "'%s' is paired with '%s', and %s", pixel.space->entry.name, vertex.space->entry.name, warning);
    m->failed = fault != NULL;
}

static bool compare_with_partner(void *user, const uint32_t *chosen, uint32_t job) {
    matcher *m = user;
    uint32_t partner[KILN_MAX_AXES], other;
    if (!is_in_pair(m, job) || !find_partner(m, chosen, partner, &other) || !is_in_pair(m, other) ||
        m->jobs[job].options->stage == m->jobs[other].options->stage)
        return true;
    stage ours = {&m->walked->space, chosen, job}, theirs = {&m->other->space, partner, other};
    bool is_pixel = m->jobs[job].options->stage == KILN_STAGE_PIXEL, is_new;
    stage vertex = is_pixel ? theirs : ours, pixel = is_pixel ? ours : theirs;
    uint32_t key[] = {vertex.job, pixel.job};
    kiln_table_insert(&m->compared, (kiln_span){(const char *)key, sizeof key}, &is_new);
    if (is_new)
        compare_stages(m, vertex, pixel);
    return !m->failed;
}

static void compare_shaders(matcher *m) {
    const kiln_pair *pair = m->pair;
    for (size_t i = 0; i < pair->shaders.count; i++) {
        m->walked = pair->shaders.items[i];
        for (size_t j = 0; j < pair->shaders.count && !m->failed; j++) {
            m->other = pair->shaders.items[j];
            if (i != j)
                kiln_diagram_each(&m->walked->diagram, NULL, compare_with_partner, m);
        }
    }
    if (pair->shaders.count == 1 && m->walked->recipes.count == 1)
        kiln_report(m->plan->reporter, KILN_SEVERITY_WARNING, "pair.alone", m->walked->space.where,
                    "no other shader has the `pair` of '%s'", m->walked->space.entry.name);
}

/* Returns whether anything in it moves. */
static bool move_recipe(matcher *m, kiln_recipe *recipe) {
    const kiln_pair_source *source = pair_of(recipe) ? source_entry(m, recipe)->pointer : NULL;
    if (!source || !source->moves.count)
        return false;
    kiln_buffer moves = {0};
    kiln_buffer_add_text(&moves, recipe->settings.options.varyings);
    for (size_t i = 0; i < source->moves.count; i++)
        kiln_buffer_format(&moves, "%s ", source->moves.entries[i].key.data);
    recipe->settings.options.varyings = kiln_buffer_keep(&moves, &m->plan->arena).data;
    kiln_blob_release(recipe->options);
    recipe->options = kiln_options_encode(&recipe->settings.options);
    return true;
}

/* Returns whether the pairs must be compiled and compared again. */
static bool move_pairs(matcher *m) {
    bool again = false;
    for (size_t i = 0; i < m->pairs.count; i++) {
        kiln_pair *pair = m->pairs.entries[i].pointer;
        kiln_pair_place_varyings(pair);
        kiln_pair_place_resources(pair);
        again |= pair->is_unsettled;
    }
    for (size_t i = 0; i < m->plan->shaders.count; i++) {
        const kiln_table *recipes = &m->plan->shaders.items[i]->recipes;
        for (size_t j = 0; j < recipes->count; j++)
            again |= move_recipe(m, recipes->entries[j].pointer);
    }
    return again;
}

static void free_matcher(matcher *m) {
    for (size_t i = 0; i < m->pairs.count; i++) {
        kiln_pair *pair = m->pairs.entries[i].pointer;
        for (size_t j = 0; j < pair->jobs.count; j++) {
            free(pair->jobs.items[j]->reflection.items);
            free(pair->jobs.items[j]->varyings.items);
            free(pair->jobs.items[j]->resources.items);
        }
        free(pair->jobs.items);
        free(pair->shaders.items);
        kiln_table_free(&pair->split_keys);
    }
    for (size_t i = 0; i < m->sources.count; i++) {
        kiln_pair_source *source = m->sources.entries[i].pointer;
        if (!source)
            continue;
        kiln_annotations_free(&source->annotations);
        kiln_table_free(&source->moves);
    }
    free(m->jobs);
    kiln_table_free(&m->pairs);
    kiln_table_free(&m->sources);
    kiln_table_free(&m->compared);
    kiln_arena_free(&m->arena);
}

kiln_result kiln_match_pairs(kiln_plan *plan, kiln_job *const *jobs, bool *moved) {
    matcher m = {plan, .compiled = jobs};
    for (size_t i = 0; i < plan->shaders.count; i++)
        add_shader(&m, plan->shaders.items[i]);
    if (!m.pairs.count)
        return KILN_OK;
    m.jobs = KILN_NEW(kiln_paired_job, plan->jobs.count);
    for (uint32_t i = 0; i < plan->jobs.count; i++)
        if (pair_of(plan->jobs.items[i].recipe))
            add_job(&m, i);
    for (size_t i = 0; i < m.pairs.count && !m.failed; i++) {
        m.pair = m.pairs.entries[i].pointer;
        m.pair_name = m.pairs.entries[i].key.data;
        m.pair->may_move = moved != NULL;
        compare_shaders(&m);
    }
    if (moved && !m.failed)
        *moved = move_pairs(&m);
    free_matcher(&m);
    return m.failed ? KILN_ERROR_COMPILE : KILN_OK;
}
