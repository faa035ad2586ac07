#include "pipeline/report/costs.h"

#include "core/text.h"
#include "pipeline/plan/shader_maps.h"

/* Numbers of choices. Null items, in `needs`, mean that nothing has been seen yet. */
typedef struct choice_set {
    uint32_t *items;
    size_t count;
} choice_set;

typedef struct meter {
    const kiln_plan *plan;
    kiln_costs *costs;
    kiln_table choices, axes;
    KILN_ARRAY(uint64_t) marks; /* For each choice: the last `now` at which it was in `current`. */
    uint64_t now;
    KILN_ARRAY(uint32_t) current;
    choice_set *shader_needs, *map_needs; /* The choices that all its users have. */

    const kiln_planned_shader *shader;
    const char *family;
    size_t first_cell;
    uint32_t *axis_choices[KILN_MAX_AXES]; /* One for each value, then one for all but the first. */
    uint32_t axis_numbers[KILN_MAX_AXES];
    kiln_table last_shaders; /* A permutation with one value left out -> the shader of the last such. */
} meter;

static uint32_t find_choice(meter *m, const char *kind, const char *owner, const char *name, const char *value) {
    const char *key = kiln_arena_format(&m->costs->arena, "%s\n%s\n%s\n%s", kind, owner, name, value);
    uint32_t number = kiln_table_intern(&m->choices, kiln_span_of(key));
    if (number == m->costs->choices.count) {
        KILN_PUSH(m->costs->choices, (kiln_cost_choice){kind, owner, name, value, {0}});
        KILN_PUSH(m->marks, 0);
    }
    return number;
}

/* Leaves in `needs` only what `current` has too, and empties that. */
static void narrow(meter *m, choice_set *needs) {
    if (!needs->items) {
        needs->items = KILN_ARENA_NEW(&m->costs->arena, uint32_t, m->current.count + 1);
        for (; needs->count < m->current.count; needs->count++)
            needs->items[needs->count] = m->current.items[needs->count];
    }
    m->now++;
    for (size_t i = 0; i < m->current.count; i++)
        m->marks.items[m->current.items[i]] = m->now;
    size_t kept = 0;
    for (size_t i = 0; i < needs->count; i++)
        if (m->marks.items[needs->items[i]] == m->now)
            needs->items[kept++] = needs->items[i];
    needs->count = kept;
    m->current.count = 0;
}

static void add_static_parameter(void *user, const kiln_bound_parameter *parameter) {
    meter *m = user;
    const kiln_declaration *declaration = parameter->declaration;
    uint32_t bits = parameter->value.bits;
    const char *value = NULL;
    if (declaration->type == KILN_TYPE_FUNCTION) {
        const char *name = parameter->value.function->text;
        value = kiln_text_equal(name, declaration->initial.function->text) ? NULL : name;
    } else if (declaration->type == KILN_TYPE_CHANNEL_MASK && bits != declaration->initial.bits) {
        value = kiln_arena_format(&m->costs->arena, "%s%s%s%s", bits & 1 ? "r" : "", bits & 2 ? "g" : "",
                                  bits & 4 ? "b" : "", bits & 8 ? "a" : "");
    } else if (declaration->type >= KILN_TYPE_SWITCH && bits != declaration->initial.bits) {
        value = bits ? "true" : "false";
    }
    if (!value)
        return;
    uint32_t choice = find_choice(m, kiln_material_type_names[declaration->type], m->family, parameter->name, value);
    KILN_PUSH(m->current, choice);
}

static void measure_maps(meter *m) {
    const kiln_materials *materials = &m->plan->maps->materials;
    kiln_table planned = {0};
    for (size_t i = 0; i < m->plan->names.count; i++)
        kiln_table_add(&planned, kiln_span_of(m->plan->names.items[i].name));
    m->map_needs = KILN_ARENA_NEW(&m->costs->arena, choice_set, materials->maps.count);
    for (size_t i = 0; i < materials->listed.count; i++) {
        const kiln_project_material *material = materials->listed.items[i];
        if (!kiln_table_find(&planned, kiln_span_of(material->name)))
            continue;
        m->family = material->map->family;
        kiln_parameter_set_each(material->binding, add_static_parameter, m);
        narrow(m, &m->map_needs[material->map->number]);
    }
    kiln_table_free(&planned);
}

/* Finds the shader of the nearest earlier permutation that differs in `axis` alone. */
static bool search_for_neighbour(const meter *m, uint32_t *other, uint32_t axis, uint32_t *neighbour) {
    while (other[axis]-- > 0) {
        kiln_link link = kiln_diagram_find(&m->shader->diagram, other);
        if (kiln_link_kind_of(link) == KILN_LINK_LEAF) {
            *neighbour = m->costs->job_shaders[kiln_link_index(link)];
            return true;
        }
    }
    return false;
}

/* The same for a column of `variants`, where a search could try every row. */
static bool recall_neighbour(meter *m, uint32_t *other, uint32_t axis, uint32_t shader, uint32_t *neighbour) {
    uint32_t axis_count = m->shader->space.entry.axis_count;
    other[axis] = UINT32_MAX;
    bool is_new;
    kiln_table_entry *last =
        kiln_table_insert(&m->last_shaders, (kiln_span){(const char *)other, axis_count * sizeof *other}, &is_new);
    *neighbour = (uint32_t)last->number;
    last->number = shader;
    return !is_new;
}

static void compare_along(meter *m, const uint32_t *chosen, uint32_t axis, uint32_t shader) {
    kiln_cost_axis *found = &m->costs->axes.items[m->axis_numbers[axis]];
    if (found->matters)
        return;
    const kiln_space *space = &m->shader->space;
    uint32_t other[KILN_MAX_AXES], neighbour;
    memcpy(other, chosen, space->entry.axis_count * sizeof *other);
    if (kiln_space_is_long_column(space, axis) ? recall_neighbour(m, other, axis, shader, &neighbour)
                                               : search_for_neighbour(m, other, axis, &neighbour)) {
        found->varies = true;
        found->matters = neighbour != shader;
    }
}

static bool applies(const meter *m, const uint32_t *chosen, uint32_t axis) {
    const kiln_map_space *map_space = m->shader->map_space;
    if (!map_space)
        return true;
    const kiln_map_leaf *leaf =
        &map_space->leaves.items[kiln_link_index(kiln_diagram_find(&map_space->diagram, chosen))];
    const kiln_pass *pass = map_space->parts.items[leaf->part].pass;
    if (axis < KILN_MAP_AXIS_COUNT)
        return axis == KILN_AXIS_PASS || (axis == KILN_AXIS_FACTORY && pass->has_mesh);
    return pass->axis_bits >> (map_space->pass_axes[axis] - m->plan->maps->passes.axes) & 1;
}

static bool count_permutation(void *user, const uint32_t *chosen, uint32_t job) {
    meter *m = user;
    const kiln_library_entry *entry = &m->shader->space.entry;
    const kiln_material_map *map = m->shader->map;
    size_t place =
        map ? chosen[KILN_AXIS_FACTORY] * entry->axes[KILN_AXIS_PASS].value_count + chosen[KILN_AXIS_PASS] : 0;
    kiln_cost_cell *cell = &m->costs->cells.items[m->first_cell + place];
    cell->permutations++;
    kiln_table_add(&cell->jobs, (kiln_span){(const char *)&job, sizeof job});
    for (uint32_t axis = 0; axis < entry->axis_count; axis++) {
        uint32_t count = entry->axes[axis].value_count;
        if (!applies(m, chosen, axis))
            continue;
        KILN_PUSH(m->current, m->axis_choices[axis][chosen[axis]]);
        if (map && axis < KILN_MAP_AXIS_COUNT)
            continue;
        if (chosen[axis] && count > 2)
            KILN_PUSH(m->current, m->axis_choices[axis][count]);
        compare_along(m, chosen, axis, m->costs->job_shaders[job]);
    }
    for (size_t i = 0; map && i < m->map_needs[map->number].count; i++)
        KILN_PUSH(m->current, m->map_needs[map->number].items[i]);
    narrow(m, &m->shader_needs[m->costs->job_shaders[job]]);
    return true;
}

static void name_axis(meter *m, uint32_t axis) {
    kiln_costs *costs = m->costs;
    const kiln_map_space *map_space = m->shader->map_space;
    const kiln_axis_info *info = &m->shader->space.entry.axes[axis];
    const char *owner = map_space ? "materials" : m->shader->space.entry.name;
    const char *kind = "axis";
    if (map_space && axis < KILN_MAP_AXIS_COUNT)
        kind = axis == KILN_AXIS_PASS ? "pass" : "usage";
    m->axis_choices[axis] = KILN_ARENA_NEW(&costs->arena, uint32_t, info->value_count + 1);
    for (uint32_t value = 0; value < info->value_count; value++)
        m->axis_choices[axis][value] = find_choice(m, kind, owner, info->name, info->values[value]);
    m->axis_choices[axis][info->value_count] =
        find_choice(m, kind, owner, info->name, kiln_arena_format(&costs->arena, "all but %s", info->values[0]));
    const char *key = kiln_arena_format(&costs->arena, "%d%s\n%s", map_space != NULL, owner, info->name);
    m->axis_numbers[axis] = kiln_table_intern(&m->axes, kiln_span_of(key));
    if (m->axis_numbers[axis] == costs->axes.count)
        KILN_PUSH(costs->axes, (kiln_cost_axis){owner, info->name,
                                                .is_deferred = map_space && map_space->pass_axes[axis] &&
                                                               map_space->pass_axes[axis]->time});
}

static void measure_shader(meter *m, size_t index) {
    m->shader = m->plan->shaders.items[index];
    m->first_cell = m->costs->cells.count;
    const kiln_axis_info *axes = m->shader->space.entry.axes;
    double possible = 1;
    for (uint32_t axis = 0; axis < m->shader->space.entry.axis_count; axis++) {
        name_axis(m, axis);
        possible *= axes[axis].value_count;
    }
    const kiln_map_space *map_space = m->shader->map_space;
    uint32_t passes = map_space ? axes[KILN_AXIS_PASS].value_count : 0;
    for (uint32_t i = 0; map_space && i < axes[KILN_AXIS_FACTORY].value_count * passes; i++)
        KILN_PUSH(m->costs->cells,
                  (kiln_cost_cell){index, axes[KILN_AXIS_FACTORY].values[i / passes],
                                   axes[KILN_AXIS_PASS].values[i % passes], .possible = map_space->possible[i]});
    if (!map_space)
        KILN_PUSH(m->costs->cells, (kiln_cost_cell){index, .possible = possible});
    kiln_diagram_each(&m->shader->diagram, NULL, count_permutation, m);
    kiln_table_free(&m->last_shaders);
}

static void number_shaders(const kiln_plan *plan, kiln_job *const *jobs, kiln_costs *costs) {
    kiln_table digests = {0};
    costs->job_shaders = KILN_ARENA_NEW(&costs->arena, uint32_t, plan->jobs.count);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_product *product = kiln_job_product(jobs[i]);
        costs->job_shaders[i] = kiln_table_intern(&digests, kiln_digest_span(&product->code->digest));
        if (costs->job_shaders[i] == costs->shaders.count)
            KILN_PUSH(costs->shaders, (kiln_cost){1, product->code->size, product->compile_ns});
    }
    kiln_table_free(&digests);
}

kiln_costs kiln_costs_measure(const kiln_plan *plan, kiln_job *const *jobs) {
    kiln_costs costs = {0};
    number_shaders(plan, jobs, &costs);
    meter m = {plan, &costs, .shader_needs = KILN_ARENA_NEW(&costs.arena, choice_set, costs.shaders.count)};
    if (plan->maps)
        measure_maps(&m);
    size_t parameter_count = costs.choices.count;
    for (size_t i = 0; i < plan->shaders.count; i++)
        measure_shader(&m, i);
    for (size_t i = 0; i < costs.shaders.count; i++) {
        for (size_t j = 0; j < m.shader_needs[i].count; j++) {
            kiln_cost *cost = &costs.choices.items[m.shader_needs[i].items[j]].cost;
            cost->shaders++;
            cost->bytes += costs.shaders.items[i].bytes;
            cost->compile_ns += costs.shaders.items[i].compile_ns;
        }
    }
    size_t kept = parameter_count;
    for (size_t i = parameter_count; i < costs.choices.count; i++)
        if (m.marks.items[i])
            costs.choices.items[kept++] = costs.choices.items[i];
    costs.choices.count = kept;
    kiln_table_free(&m.choices);
    kiln_table_free(&m.axes);
    free(m.marks.items);
    free(m.current.items);
    return costs;
}

void kiln_costs_free(kiln_costs *costs) {
    for (size_t i = 0; i < costs->cells.count; i++)
        kiln_table_free(&costs->cells.items[i].jobs);
    free(costs->cells.items);
    free(costs->shaders.items);
    free(costs->choices.items);
    free(costs->axes.items);
    kiln_arena_free(&costs->arena);
}
