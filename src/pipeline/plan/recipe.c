/* Plans one shader in two walks. The first finds its recipes, and so its sources and the axes that they can consult.
 * The second tells permutations apart by those axes alone, and finds the jobs. */
#include "pipeline/plan/recipe.h"

#include "pipeline/material/map_space.h"
#include "pipeline/plan/prepare.h"
#include "pipeline/project/walk.h"
#include "pipeline/source/defines.h"

typedef struct shader_planner {
    kiln_plan *plan;
    kiln_planned_shader *shader;
    kiln_table own_jobs;
    bool kept[KILN_MAX_AXES];
    kiln_buffer key;
} shader_planner;

/* The key starts with one bool for each layer. */
static void recipe_key(const kiln_planned_shader *shader, const uint32_t *chosen, kiln_buffer *key) {
    const kiln_space *space = &shader->space;
    kiln_range *scratch = KILN_NEW(kiln_range, space->most_terms);
    kiln_buffer_truncate(key, 0);
    kiln_settings_evaluate_layers(space, chosen, scratch, (bool *)kiln_buffer_extend(key, space->layers.count));
    free(scratch);
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        if (shader->substituted[i])
            kiln_put_number(key, chosen[i]);
}

const kiln_recipe *kiln_recipe_of(const kiln_planned_shader *shader, const uint32_t *chosen) {
    if (shader->map_space) {
        uint32_t leaf = kiln_link_index(kiln_diagram_find(&shader->map_space->diagram, chosen));
        return shader->part_recipes[shader->map_space->leaves.items[leaf].part];
    }
    if (shader->recipes.count == 1)
        return shader->recipes.entries[0].pointer;
    kiln_buffer key = {0};
    recipe_key(shader, chosen, &key);
    const kiln_recipe *recipe = kiln_table_find(&shader->recipes, kiln_buffer_span(&key))->pointer;
    kiln_buffer_free(&key);
    return recipe;
}

static kiln_define axis_define(const kiln_space *space, uint32_t axis, uint32_t value) {
    const kiln_axis_info *info = &space->entry.axes[axis];
    return (kiln_define){info->name, (space->axes[axis].macros ? space->axes[axis].macros : info->values)[value]};
}

static bool is_macro(const kiln_recipe *recipe, uint32_t axis) {
    return !recipe->omitted || !recipe->omitted[axis];
}

kiln_define *kiln_recipe_defines(const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen, bool all,
                                 size_t *count) {
    size_t fixed = recipe->settings.define_count;
    kiln_define *defines = KILN_NEW(kiln_define, fixed + space->entry.axis_count);
    *count = 0;
    for (size_t i = 0; i < fixed; i++)
        if (all || recipe->matters[i])
            defines[(*count)++] = recipe->settings.defines[i];
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        if ((all ? is_macro(recipe, i) : recipe->matters[fixed + i]) && chosen[i] != space->axes[i].undefined_value)
            defines[(*count)++] = axis_define(space, i, chosen[i]);
    return defines;
}

/* Fills `matters` and `route`. */
static void find_what_matters(kiln_plan *plan, const kiln_planned_shader *shader, kiln_recipe *recipe,
                              const uint32_t *chosen) {
    const kiln_space *space = &shader->space;
    size_t fixed = recipe->settings.define_count;
    KILN_ARRAY(kiln_define) defines = {0};
    KILN_ARRAY(size_t) owners = {0};
    for (size_t i = 0; i < fixed; i++) {
        KILN_PUSH(defines, recipe->settings.defines[i]);
        KILN_PUSH(owners, i);
    }
    for (uint32_t i = 0; i < space->entry.axis_count; i++) {
        const kiln_axis_info *axis = &space->entry.axes[i];
        bool is_fixed = shader->substituted[i];
        if (!is_macro(recipe, i))
            continue;
        uint32_t first = is_fixed ? chosen[i] : 0, end = is_fixed ? first + 1 : axis->value_count;
        for (uint32_t value = first; value < end; value++) {
            KILN_PUSH(defines, axis_define(space, i, value));
            KILN_PUSH(owners, fixed + i);
        }
    }
    kiln_relevance relevance = {.matters = KILN_NEW(bool, defines.count)};
    kiln_defines_weigh(recipe->unit, &recipe->settings.options, defines.items, defines.count, &relevance);
    recipe->why_unmerged = relevance.why_tokens_mislead;
    recipe->route = relevance.why_tokens_mislead ? KILN_ROUTE_NO_TOKENS : KILN_ROUTE_ALL_SAVINGS;
    recipe->matters = KILN_ARENA_NEW(&plan->arena, bool, fixed + space->entry.axis_count);
    for (size_t i = 0; i < owners.count; i++)
        recipe->matters[owners.items[i]] |= relevance.matters[i];
    free(relevance.matters);
    free(defines.items);
    free(owners.items);
}

kiln_result kiln_recipe_complete(kiln_plan *plan, const kiln_planned_shader *shader, kiln_recipe *recipe,
                                 kiln_span text, const uint32_t *chosen) {
    kiln_prepare_context context = {plan->place->root, plan->toolbox, plan->sources,
                                    plan->inputs,      &plan->arena,  plan->reporter};
    KILN_TRY(kiln_prepare(&context, &recipe->settings, text, &recipe->unit));
    recipe->options = kiln_options_encode(&recipe->settings.options);
    kiln_effects_add(&plan->effects, &recipe->settings);
    const kiln_external *external = recipe->settings.external;
    if (external)
        kiln_table_insert(&plan->externals, kiln_digest_span(&external->identity), NULL)->pointer = (void *)external;
    find_what_matters(plan, shader, recipe, chosen);
    return KILN_OK;
}

/* An axis that could name a file changes what a source includes, so each of its values has a recipe. */
static void mark_axes_of_paths(const kiln_space *space, bool *substituted) {
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        for (uint32_t value = 0; value < space->entry.axes[i].value_count; value++)
            substituted[i] |= kiln_could_lead_to_file(axis_define(space, i, value).value);
}

static void set_fixed_axes(shader_planner *p, const uint32_t *chosen, kiln_settings *settings) {
    const kiln_space *space = &p->shader->space;
    kiln_define *axes = KILN_ARENA_NEW(&p->plan->arena, kiln_define, space->entry.axis_count);
    for (uint32_t i = 0; i < space->entry.axis_count; i++)
        if (p->shader->substituted[i])
            axes[settings->fixed_axis_count++] = axis_define(space, i, chosen[i]);
    settings->fixed_axes = axes;
}

static bool find_recipe(void *user, const uint32_t *chosen, uint32_t *leaf) {
    shader_planner *p = user;
    *leaf = 0;
    recipe_key(p->shader, chosen, &p->key);
    if (kiln_table_find(&p->shader->recipes, kiln_buffer_span(&p->key)))
        return true;
    kiln_recipe *recipe = KILN_ARENA_NEW(&p->plan->arena, kiln_recipe, 1);
    kiln_settings *settings = &recipe->settings;
    if (kiln_settings_resolve(&p->shader->space, chosen, (const bool *)p->key.data, &p->plan->arena, p->plan->reporter,
                              settings))
        return false;
    set_fixed_axes(p, chosen, settings);
    if (kiln_recipe_complete(p->plan, p->shader, recipe, (kiln_span){0}, chosen))
        return false;
    for (uint32_t i = 0; i < p->shader->space.entry.axis_count; i++)
        p->kept[i] |= recipe->matters[settings->define_count + i];
    kiln_table_insert(&p->shader->recipes, kiln_buffer_span(&p->key), NULL)->pointer = recipe;
    return true;
}

uint32_t kiln_plan_job(kiln_plan *plan, const kiln_recipe *recipe, const kiln_space *space, const uint32_t *chosen) {
    size_t count;
    kiln_define *defines = kiln_recipe_defines(recipe, space, chosen, false, &count);
    kiln_planned_job job = {recipe, kiln_defines_encode(defines, count), false};
    free(defines);
    kiln_digest key[] = {recipe->options->digest, recipe->unit->bundle->listing->digest,
                         job.defines ? job.defines->digest : (kiln_digest){{0}}};
    uint32_t number = kiln_table_intern(&plan->known_jobs, (kiln_span){(const char *)key, sizeof key});
    if (number == plan->jobs.count)
        KILN_PUSH(plan->jobs, job);
    else
        kiln_blob_release(job.defines);
    return number;
}

static bool find_job(void *user, const uint32_t *chosen, uint32_t *leaf) {
    shader_planner *p = user;
    *leaf = kiln_plan_job(p->plan, kiln_recipe_of(p->shader, chosen), &p->shader->space, chosen);
    if (kiln_table_intern(&p->own_jobs, (kiln_span){(const char *)leaf, sizeof *leaf}) == p->shader->jobs.count)
        KILN_PUSH(p->shader->jobs, *leaf);
    return true;
}

static kiln_result check_axis_values(const kiln_space *space, const kiln_reporter *reporter) {
    for (uint32_t i = 0; i < space->entry.axis_count; i++) {
        const kiln_axis_info *axis = &space->entry.axes[i];
        for (uint32_t value = 0; value < axis->value_count; value++)
            if (kiln_define_check(&(kiln_define){axis->name, axis->values[value]}, space->axes[i].where, reporter))
                return KILN_ERROR_INPUT;
    }
    return KILN_OK;
}

/* A recipe examines every value of each axis that it does not fix. Where there may be one for each row, it fixes the
 * long columns too. */
static void fix_long_columns(kiln_planned_shader *shader) {
    const kiln_space *space = &shader->space;
    double recipes = 1;
    for (uint32_t i = 0; i < space->column_count; i++)
        recipes *= shader->substituted[i] ? space->entry.axes[i].value_count : 1;
    for (uint32_t i = 0; i < space->column_count && recipes > KILN_MANY_VALUES; i++)
        shader->substituted[i] |= kiln_space_is_long_column(space, i);
}

kiln_result kiln_plan_shader(kiln_plan *plan, kiln_planned_shader *shader) {
    KILN_TRY(check_axis_values(&shader->space, plan->reporter));
    shader_planner p = {.plan = plan, .shader = shader};
    kiln_settings_mark_axes(&shader->space, shader->substituted);
    mark_axes_of_paths(&shader->space, shader->substituted);
    fix_long_columns(shader);
    memcpy(p.kept, shader->substituted, sizeof p.kept);
    kiln_result result =
        kiln_space_walk(&shader->space, shader->substituted, find_recipe, &p, plan->reporter, &shader->diagram);
    kiln_diagram_free(&shader->diagram);
    if (!result)
        result = kiln_space_walk(&shader->space, p.kept, find_job, &p, plan->reporter, &shader->diagram);
    kiln_table_free(&p.own_jobs);
    kiln_buffer_free(&p.key);
    return result ? KILN_ERROR_INPUT : KILN_OK;
}

static uint32_t constant_bits(const kiln_axis *axis, double number) {
    float real = (float)number;
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return axis->is_real ? bits : (uint32_t)(int64_t)KILN_MAX(KILN_MIN(number, (double)UINT32_MAX), (double)INT32_MIN);
}

const uint32_t *const *kiln_space_constants(const kiln_space *space, kiln_arena *arena) {
    uint32_t **constants = KILN_ARENA_NEW(arena, uint32_t *, space->entry.axis_count);
    for (uint32_t i = 0; i < space->entry.axis_count; i++) {
        uint32_t count = space->entry.axes[i].specialization_id1 ? space->entry.axes[i].value_count : 0;
        constants[i] = KILN_ARENA_NEW(arena, uint32_t, count);
        for (uint32_t value = 0; value < count; value++)
            constants[i][value] = constant_bits(&space->axes[i], space->axes[i].numbers[value]);
    }
    return (const uint32_t *const *)constants;
}
