#include "pipeline/plan/shader_maps.h"

#include "core/text.h"
#include "pipeline/material/builtin.h"
#include "pipeline/material/hlsl.h"
#include "pipeline/plan/recipe.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

typedef struct map_recipe {
    kiln_recipe recipe;
    bool is_base;
    kiln_table jobs; /* By the values of the axes that matter. */
} map_recipe;

typedef struct known_map_space {
    kiln_map_space map_space;
    bool is_sound;
} known_map_space;

typedef struct map_planner {
    kiln_plan *plan;
    kiln_shader_maps *maps;
    const kiln_project_target *target;
    kiln_settings settings[KILN_PASS_STAGE_COUNT];
    kiln_planned_shader *shader;
    kiln_table own_jobs;
    kiln_buffer key;
} map_planner;

/* For an external compiler, a built-in file is put beside whichever file includes it. Null for any other file. */
static const char *builtin_name(kiln_material_files *files, const char *path) {
    for (const char *at = path; (at = strstr(at, KILN_BUILTIN_PREFIX)); at++)
        if (kiln_builtin_text(at) && (at == path || !kiln_material_exists(files, path)))
            return at;
    return NULL;
}

bool kiln_include_builtin(void *user, const kiln_include_request *request, kiln_include_answer *answer) {
    kiln_plan *plan = user;
    if (!plan->maps)
        return false;
    /* They name each other by relative paths, so that a project's copies find each other too. */
    const char *includer =
        kiln_builtin_text(request->name) ? NULL : builtin_name(&plan->maps->files, request->includer);
    kiln_arena *arena = &plan->arena;
    answer->name =
        includer ? kiln_path_normal(arena, kiln_path_join(arena, kiln_path_folder(arena, includer), request->name))
                 : request->name;
    answer->text = kiln_material_builtin(&plan->maps->files, answer->name);
    return answer->text != NULL;
}

static kiln_layer *built_in_layer(kiln_plan *plan) {
    kiln_node node = {KILN_NODE_MAP, {plan->place->file, 1, 1}, .text = ""};
    kiln_layer *layer =
        kiln_layer_create(&plan->project.layers, kiln_arena_copy(&plan->arena, &node, sizeof node), ".");
    layer->is_built_in = true;
    return layer;
}

static void set_field(kiln_plan *plan, kiln_layer *layer, kiln_field field, const char *text, uint32_t number) {
    kiln_node node = {KILN_NODE_TEXT, layer->node->where, .text = text};
    layer->fields[field] = (kiln_field_value){kiln_arena_copy(&plan->arena, &node, sizeof node), number};
}

/* The binding model of kiln/gpu_resources.h. A target or `options` may give other shifts. */
static const kiln_layer *default_layer(kiln_plan *plan) {
    static const uint32_t shifts[] = {0, 16, 48, 64}; /* For b, t, s and u. */
    kiln_layer *layer = built_in_layer(plan);
    for (uint32_t i = 0; i < KILN_COUNT(shifts); i++)
        set_field(plan, layer, KILN_FIELD_SHIFT_B + i, "", shifts[i]);
    return layer;
}

/* What no project can change. */
static const kiln_layer *fixed_layer(kiln_plan *plan, kiln_stage stage) {
    kiln_layer *layer = built_in_layer(plan);
    set_field(plan, layer, KILN_FIELD_SOURCE, KILN_GENERATED_SOURCE, 0);
    set_field(plan, layer, KILN_FIELD_ENTRY, "main", 0);
    set_field(plan, layer, KILN_FIELD_PREAMBLE, "", 0);
    set_field(plan, layer, KILN_FIELD_LANGUAGE, "", KILN_LANGUAGE_HLSL);
    set_field(plan, layer, KILN_FIELD_STAGE, "", stage);
    return layer;
}

/* Adds the matches to `materials`, unless that is null. */
static bool search(const kiln_plan *plan, kiln_material_files *files, kiln_materials *materials, kiln_buffer *matches) {
    bool ok = true;
    for (size_t i = 0; i < plan->project.materials.count; i++) {
        const kiln_node *pattern = plan->project.materials.items[i];
        kiln_text_list paths = {0};
        ok &=
            kiln_material_glob(files, kiln_path_folder(&files->arena, pattern->where.file), pattern, &paths) == KILN_OK;
        kiln_put_number(matches, paths.count);
        for (size_t j = 0; j < paths.count; j++) {
            kiln_put_text(matches, paths.items[j]);
            ok &= !materials || kiln_materials_add(materials, paths.items[j], pattern->where) == KILN_OK;
        }
        free(paths.items);
    }
    return ok;
}

/* A compiler's folder is listed too, and there every name counts. */
static bool holds_a_compiler(kiln_plan *plan, const char *folder) {
    const kiln_external *last = NULL;
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_external *external = plan->jobs.items[i].recipe->settings.external;
        if (external && external != last &&
            kiln_inputs_find(&external->files, &(kiln_input){.path = folder, .listed = true}))
            return true;
        last = external;
    }
    return false;
}

void kiln_shader_maps_list_again(kiln_plan *plan) {
    if (!plan->maps)
        return;
    kiln_inputs now = {0};
    kiln_material_files files = {plan->place->root, .inputs = &now};
    kiln_buffer matches = {0};
    if (search(plan, &files, NULL, &matches) &&
        kiln_span_equal(kiln_buffer_span(&matches), kiln_buffer_span(&plan->maps->matches))) {
        for (size_t i = 0; i < kiln_inputs_count(&now); i++) {
            const kiln_input *fresh = kiln_inputs_at(&now, i);
            kiln_input *old = kiln_inputs_find(plan->inputs, fresh);
            if (old && !kiln_digest_equal(&old->digest, &fresh->digest) && !holds_a_compiler(plan, old->path)) {
                old->present = fresh->present;
                old->digest = fresh->digest;
            }
        }
        kiln_inputs_merge(plan->inputs, &now, NULL);
    }
    kiln_buffer_free(&matches);
    kiln_material_files_free(&files);
    kiln_inputs_free(&now);
}

static void offer_switch(void *nearest, const kiln_bound_parameter *parameter) {
    if (parameter->declaration->type == KILN_TYPE_SWITCH)
        kiln_nearest_offer(nearest, parameter->name);
}

kiln_result kiln_shader_maps_fail_as_duplicate(const kiln_project_shader *shader, const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "project.duplicate", shader->layer->node->where,
                     "there is a material named '%s' too", shader->name);
}

static kiln_result check_names(const kiln_plan *plan) {
    const kiln_shader_maps *maps = plan->maps;
    for (size_t i = 0; i < maps->passes.deferred.count; i++) {
        const kiln_node *name = maps->passes.deferred.items[i];
        kiln_nearest nearest = {.word = name->text};
        for (uint32_t axis = 0; axis < maps->passes.axis_count; axis++)
            kiln_nearest_offer(&nearest, maps->passes.axes[axis].key->text);
        bool is_known = kiln_passes_find_axis(&maps->passes, name->text) < maps->passes.axis_count;
        for (size_t j = 0; j < maps->materials.listed.count && !is_known; j++) {
            kiln_parameter_set_each(maps->materials.listed.items[j]->binding, offer_switch, &nearest);
            is_known = nearest.best && kiln_text_equal(nearest.best, name->text);
        }
        if (!is_known)
            return KILN_FAIL(plan->reporter, KILN_ERROR_INPUT, "project.axis", name->where,
                             "no pass has an axis '%s', and no material such a switch%s", name->text,
                             kiln_nearest_hint(&nearest));
    }
    for (size_t i = 0; i < plan->project.shaders.count; i++) {
        const kiln_project_shader *shader = &plan->project.shaders.items[i];
        const kiln_table_entry *entry = kiln_table_find(&maps->materials.by_name, kiln_span_of(shader->name));
        if (entry && ((const kiln_project_material *)entry->pointer)->is_listed)
            return kiln_shader_maps_fail_as_duplicate(shader, plan->reporter);
    }
    return KILN_OK;
}

kiln_result kiln_shader_maps_begin(kiln_plan *plan) {
    static const kiln_stage stages[KILN_PASS_STAGE_COUNT] = {KILN_STAGE_VERTEX, KILN_STAGE_PIXEL, KILN_STAGE_COMPUTE};
    kiln_project *project = &plan->project;
    if (!project->materials.count && !project->shader_maps)
        return KILN_OK;
    kiln_shader_maps *maps = plan->maps = KILN_ARENA_NEW(&plan->arena, kiln_shader_maps, 1);
    maps->files = (kiln_material_files){plan->place->root, plan->inputs, .reporter = plan->reporter};
    maps->passes = (kiln_passes){&maps->files, .settings = &project->settings};
    if (kiln_passes_read(&maps->passes, project->shader_maps))
        return KILN_ERROR_INPUT;
    maps->before = default_layer(plan);
    for (size_t i = 0; i < KILN_PASS_STAGE_COUNT; i++)
        maps->after[i] = fixed_layer(plan, stages[i]);
    maps->options = maps->passes.options
                        ? kiln_layer_read(&project->layers, maps->passes.options, KILN_LAYER_DEFAULTS, ".")
                        : built_in_layer(plan);
    maps->materials = (kiln_materials){&maps->files, maps->passes.factory_names, (uint32_t)maps->passes.factories.count,
                                       .choice_times = &maps->passes.choice_times};
    return maps->options ? KILN_OK : KILN_ERROR_INPUT;
}

kiln_result kiln_shader_maps_load(kiln_plan *plan) {
    kiln_result result = kiln_shader_maps_begin(plan);
    kiln_shader_maps *maps = plan->maps;
    if (result || !maps)
        return result;
    bool ok = search(plan, &maps->files, &maps->materials, &maps->matches);
    ok &= kiln_materials_resolve(&maps->materials) == KILN_OK;
    return ok ? check_names(plan) : KILN_ERROR_INPUT;
}

static bool resolve_settings(map_planner *p) {
    const kiln_project *project = &p->plan->project;
    const kiln_reporter *reporter = p->plan->reporter;
    kiln_scope scope = {.include = project->scope->include, .defaults = p->maps->before};
    kiln_space space;
    bool ok = kiln_space_create(project, &(kiln_project_shader){"materials", p->maps->options, &scope}, p->target,
                                reporter, &space) == KILN_OK;
    if (ok && (space.entry.axis_count || p->maps->options->where.count)) {
        ok = false;
        kiln_report(reporter, KILN_SEVERITY_ERROR, "project.axis",
                    space.entry.axis_count ? space.axes[0].where : space.where,
                    "materials take their axes from passes, and their rules from `shader_maps.where`");
    }
    KILN_PUSH(space.layers, (kiln_space_layer){0});
    bool *holds = memset(KILN_NEW(bool, space.layers.count), true, space.layers.count);
    for (size_t i = 0; i < KILN_PASS_STAGE_COUNT && ok; i++) {
        space.layers.items[space.layers.count - 1].layer = p->maps->after[i];
        ok = kiln_settings_resolve(&space, NULL, holds, &p->plan->arena, reporter, &p->settings[i]) == KILN_OK;
    }
    free(holds);
    kiln_space_free(&space);
    return ok;
}

static const char *upper(kiln_arena *arena, const char *first, const char *second) {
    char *name = kiln_arena_format(arena, "%s_%s", first, second);
    for (char *c = name; *c; c++)
        *c = kiln_to_upper(*c);
    return name;
}

static bool add_defines(map_planner *p, const kiln_map_part *part, kiln_settings *settings) {
    const kiln_passes *passes = &p->maps->passes;
    kiln_arena *arena = &p->plan->arena;
    KILN_ARRAY(kiln_define) all = {0};
    for (size_t i = KILN_FACT_OPAQUE; i < KILN_FACT_AXIS; i++)
        KILN_PUSH(all, (kiln_define){upper(arena, "material", passes->fact_names[i]),
                                     p->shader->map_space->facts[i].low > 0 ? "1" : "0"});
    for (uint32_t i = 0; i < part->pass->axis_count; i++) {
        const kiln_pass_axis *axis = &passes->axes[part->pass->axes[i]];
        for (uint32_t value = 0; axis->has_names && value < axis->value_count; value++)
            KILN_PUSH(all, (kiln_define){upper(arena, axis->key->text, axis->values[value]), axis->macros[value]});
    }
    for (size_t i = 0; i < settings->define_count; i++)
        KILN_PUSH(all, settings->defines[i]);
    const kiln_node *maps[] = {part->pass->defines, part->factory ? part->factory->defines : NULL};
    bool ok = true;
    for (size_t m = 0; m < KILN_COUNT(maps); m++) {
        for (size_t i = 0; maps[m] && i < maps[m]->count; i++) {
            KILN_PUSH(all, (kiln_define){maps[m]->keys[i]->text, kiln_node_value(maps[m]->items[i])});
            ok &= !kiln_define_check(&all.items[all.count - 1], maps[m]->keys[i]->where, p->plan->reporter);
        }
    }
    settings->defines = KILN_ARENA_NEW(arena, kiln_define, all.count);
    settings->define_count = 0;
    for (size_t i = 0; i < all.count; i++)
        kiln_defines_set(settings->defines, &settings->define_count, all.items[i]);
    free(all.items);
    return ok;
}

/* After an error, the recipe has no `matters`. */
static void create_recipe(map_planner *p, const kiln_map_part *part, kiln_span text, kiln_recipe *recipe) {
    const kiln_map_space *map_space = p->shader->map_space;
    bool *omitted = KILN_ARENA_NEW(&p->plan->arena, bool, map_space->axis_count);
    for (uint32_t i = 0; i < map_space->axis_count; i++) {
        const kiln_pass_axis *axis = map_space->pass_axes[i];
        omitted[i] = !axis || axis->time || !(part->pass->axis_bits >> (axis - p->maps->passes.axes) & 1);
    }
    *recipe = (kiln_recipe){.settings = p->settings[part->stage], .omitted = omitted, .map = p->shader->map};
    recipe->settings.source_where = part->pass->file->where;
    /* The pass, the factory and custom HLSL do not know of each other, so none aliases another on purpose. */
    recipe->settings.options.forbids_aliases = true;
    if (add_defines(p, part, &recipe->settings))
        kiln_recipe_complete(p->plan, p->shader, recipe, text, NULL);
}

/* Materials whose text for a stage is the same, as for the depth of most, share one recipe. */
static const kiln_recipe *find_recipe(map_planner *p, const kiln_map_part *part) {
    const kiln_material_map *map = p->shader->map;
    kiln_buffer *key = &p->key;
    kiln_buffer_truncate(key, 0);
    bool is_base = kiln_map_part_write(&p->maps->passes, part, map, key) && part->pass->is_shared;
    size_t text_size = key->size;
    kiln_put_text(key, p->target->name);
    kiln_put_text(key, part->pass->name);
    kiln_put_text(key, part->factory ? part->factory->name : "");
    kiln_put_number(key, part->stage);
    kiln_material_state state = map->state;
    state.usage = 0;
    kiln_put_material_state(key, &state);
    kiln_put_number(key, map->given);
    kiln_table_entry *entry = kiln_table_insert(&p->maps->recipes, kiln_buffer_span(key), NULL);
    if (!entry->pointer) {
        map_recipe *own = entry->pointer = KILN_ARENA_NEW(&p->plan->arena, map_recipe, 1);
        own->is_base = is_base;
        create_recipe(p, part, (kiln_span){key->data, text_size}, &own->recipe);
    }
    const kiln_recipe *recipe = entry->pointer;
    return recipe->matters ? recipe : NULL;
}

static uint32_t job_of_leaf(void *user, uint32_t number) {
    map_planner *p = user;
    kiln_planned_shader *shader = p->shader;
    const kiln_map_leaf *leaf = &shader->map_space->leaves.items[number];
    map_recipe *own = (map_recipe *)shader->part_recipes[leaf->part];
    char key[KILN_MAP_AXIS_COUNT + KILN_MOST_PASS_AXES];
    for (uint32_t i = 0; i < shader->map_space->axis_count; i++)
        key[i] = (char)(own->recipe.matters[own->recipe.settings.define_count + i] ? leaf->chosen[i] : 0);
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&own->jobs, (kiln_span){key, shader->map_space->axis_count}, &is_new);
    if (is_new)
        entry->number = kiln_plan_job(p->plan, &own->recipe, &shader->space, leaf->chosen);
    uint32_t job = (uint32_t)entry->number;
    p->plan->jobs.items[job].is_base |= own->is_base;
    if (kiln_table_intern(&p->own_jobs, (kiln_span){(const char *)&job, sizeof job}) == shader->jobs.count)
        KILN_PUSH(shader->jobs, job);
    return job;
}

static const kiln_map_space *find_map_space(map_planner *p, const kiln_material_map *map) {
    kiln_buffer_truncate(&p->key, 0);
    kiln_put_text(&p->key, p->target->name);
    kiln_put_material_state(&p->key, &map->state);
    kiln_put_number(&p->key, map->given);
    kiln_table_entry *entry = kiln_table_insert(&p->maps->map_spaces, kiln_buffer_span(&p->key), NULL);
    known_map_space *known = entry->pointer;
    if (!known) {
        known = entry->pointer = KILN_ARENA_NEW(&p->plan->arena, known_map_space, 1);
        known->is_sound = kiln_map_space_create(&p->maps->passes, map, p->target->name, &known->map_space) == KILN_OK;
    }
    return known->is_sound ? &known->map_space : NULL;
}

static void fill_space(map_planner *p, const kiln_project_material *material, kiln_space *space) {
    static const double no_numbers[UINT8_MAX];
    const kiln_map_space *map_space = p->shader->map_space;
    *space = (kiln_space){.project = &p->plan->project,
                          .entry = {.name = material->name,
                                    .target = p->target->name,
                                    .axes = map_space->axes,
                                    .axis_count = map_space->axis_count,
                                    .permutation_count = map_space->leaves.count},
                          .where = material->where,
                          .axes = KILN_ARENA_NEW(&p->plan->arena, kiln_axis, map_space->axis_count)};
    for (uint32_t i = 0; i < map_space->axis_count; i++) {
        const kiln_pass_axis *axis = map_space->pass_axes[i];
        space->axes[i] = (kiln_axis){.where = axis ? axis->key->where : material->where,
                                     .undefined_value = KILN_ALWAYS_DEFINED,
                                     .numbers = axis ? axis->numbers : no_numbers,
                                     .macros = axis ? axis->macros : NULL};
    }
    for (size_t i = 0; i < map_space->reasons.count; i++) {
        KILN_PUSH(space->rules, map_space->reasons.entries[i].pointer);
        KILN_PUSH(space->rule_texts, map_space->reasons.entries[i].key.data);
    }
}

static const kiln_planned_shader *plan_map(map_planner *p, const kiln_project_material *material) {
    const kiln_map_space *map_space = find_map_space(p, material->map);
    if (!map_space)
        return NULL;
    kiln_planned_shader *shader = p->shader = KILN_ARENA_NEW(&p->plan->arena, kiln_planned_shader, 1);
    KILN_PUSH(p->plan->shaders, shader);
    shader->map = material->map;
    shader->map_space = map_space;
    fill_space(p, material, &shader->space);
    shader->part_recipes = KILN_ARENA_NEW(&p->plan->arena, const kiln_recipe *, map_space->parts.count);
    for (size_t i = 0; i < map_space->parts.count; i++) {
        shader->part_recipes[i] = find_recipe(p, &map_space->parts.items[i]);
        if (!shader->part_recipes[i])
            return NULL;
    }
    shader->diagram = kiln_diagram_remap(&map_space->diagram, job_of_leaf, p);
    kiln_table_free(&p->own_jobs);
    p->plan->permutation_count += map_space->leaves.count;
    return shader;
}

const kiln_planned_shader *kiln_shader_maps_plan_one(kiln_plan *plan, const kiln_project_target *target,
                                                     const kiln_project_material *material) {
    map_planner p = {.plan = plan, .maps = plan->maps, .target = target};
    const kiln_planned_shader *shader = resolve_settings(&p) ? plan_map(&p, material) : NULL;
    kiln_buffer_free(&p.key);
    return shader;
}

kiln_result kiln_shader_maps_plan(kiln_plan *plan, const kiln_project_target *target) {
    const kiln_materials *materials = &plan->maps->materials;
    map_planner p = {.plan = plan, .maps = plan->maps, .target = target};
    const kiln_planned_shader **shaders = KILN_NEW(const kiln_planned_shader *, materials->maps.count);
    bool ok = resolve_settings(&p);
    uint64_t count = 0;
    for (size_t i = 0; i < materials->listed.count && ok; i++) {
        const kiln_project_material *material = materials->listed.items[i];
        const kiln_planned_shader **shader = &shaders[material->map->number];
        if (!kiln_selection_has(&plan->selection, material->name, NULL))
            continue;
        count += !*shader;
        *shader = *shader ? *shader : plan_map(&p, material);
        ok = *shader != NULL;
        KILN_PUSH(plan->names, (kiln_planned_name){material->name, material->map->family, *shader, material->data,
                                                   material->specializations, material->map->specialized_count});
    }
    plan->shader_map_count = count;
    free(shaders);
    kiln_buffer_free(&p.key);
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}

bool kiln_is_about_generated_text(const kiln_diagnostic *diagnostic) {
    return diagnostic->file && kiln_text_equal(diagnostic->file, KILN_GENERATED_SOURCE);
}

void kiln_shader_maps_relocate(const kiln_shader_maps *maps, const kiln_material_map *map, const kiln_bundle *bundle,
                               kiln_diagnostic *diagnostic) {
    kiln_location where = kiln_hlsl_origin(&maps->files, map, bundle->texts[0]->data, diagnostic->line);
    diagnostic->file = where.file;
    diagnostic->line = where.line;
    diagnostic->column = where.column;
}

void kiln_shader_maps_free(kiln_shader_maps *maps) {
    if (!maps)
        return;
    for (size_t i = 0; i < maps->recipes.count; i++) {
        map_recipe *own = maps->recipes.entries[i].pointer;
        kiln_blob_release(own->recipe.options);
        kiln_table_free(&own->jobs);
    }
    for (size_t i = 0; i < maps->map_spaces.count; i++)
        kiln_map_space_free(maps->map_spaces.entries[i].pointer);
    kiln_buffer_free(&maps->matches);
    kiln_table_free(&maps->recipes);
    kiln_table_free(&maps->map_spaces);
    kiln_materials_free(&maps->materials);
    kiln_passes_free(&maps->passes);
    kiln_material_files_free(&maps->files);
}
