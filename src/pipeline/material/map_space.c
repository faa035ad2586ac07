#include "pipeline/material/map_space.h"

#include "pipeline/material/hlsl.h"

enum {
    VERTEX,
    PIXEL
};

typedef struct map_walker {
    kiln_passes *passes;
    kiln_map_space *map_space;
    const kiln_pass *factories[KILN_MOST_FACTORIES], **domain_passes;
    uint32_t stages[KILN_PASS_STAGE_COUNT];
    uint32_t chosen[KILN_MAP_AXIS_COUNT + KILN_MOST_PASS_AXES];
    kiln_range *scratch;
    kiln_table parts;
    bool failed;
} map_walker;

static kiln_range any_value(const kiln_pass_axis *axis) {
    kiln_range range = {axis->facts[0], axis->facts[0], false};
    for (uint32_t i = 1; i < axis->value_count; i++)
        range = (kiln_range){KILN_MIN(range.low, axis->facts[i]), KILN_MAX(range.high, axis->facts[i]), false};
    return range;
}

static kiln_link pruned(map_walker *w, const char *reason, const kiln_rule *rule) {
    uint32_t index = kiln_table_intern(&w->map_space->reasons, kiln_span_of(reason));
    w->map_space->reasons.entries[index].pointer = (void *)rule;
    return kiln_link_to(KILN_LINK_PRUNED, index);
}

static const kiln_pass *pass_of(const map_walker *w) {
    return w->domain_passes[w->chosen[KILN_AXIS_PASS]];
}

static const kiln_pass *factory_of(const map_walker *w) {
    return pass_of(w)->has_mesh ? w->factories[w->chosen[KILN_AXIS_FACTORY]] : NULL;
}

/* A rule that names an axis says nothing of the passes that lack it. */
static const kiln_rule *broken_rule(map_walker *w, uint32_t stage, bool is_whole) {
    const kiln_pass *pass = pass_of(w), *factory = factory_of(w);
    kiln_pass_rules lists[] = {pass->where, pass->stages[stage].where, factory ? factory->where : (kiln_pass_rules){0},
                               w->passes->where};
    w->map_space->facts[KILN_FACT_STAGE] = kiln_fact_of_text(w->passes, kiln_pass_stage_names[stage]);
    for (const kiln_pass_rules *list = lists; list < lists + KILN_COUNT(lists); list++) {
        for (size_t i = 0; i < list->count; i++) {
            const kiln_rule *rule = list->items[i].rule;
            kiln_verdict verdict = list->items[i].axes & ~pass->axis_bits
                                       ? KILN_VERDICT_TRUE
                                       : kiln_rule_evaluate(rule, w->map_space->facts, w->scratch, NULL);
            if (verdict == KILN_VERDICT_OPEN && is_whole && !w->failed) {
                kiln_rule_report_open(rule, "", w->passes->files->reporter);
                w->failed = true;
            }
            if (verdict == KILN_VERDICT_FALSE)
                return rule;
        }
    }
    return NULL;
}

static uint32_t used_among(map_walker *w, const kiln_rule *const *rules, size_t count, const kiln_range *facts) {
    uint32_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint32_t)(rules[i] && kiln_rule_evaluate(rules[i], facts, w->scratch, NULL) != KILN_VERDICT_FALSE)
                << i;
    return bits;
}

static kiln_link leaf(map_walker *w, uint32_t stage) {
    kiln_map_space *o = w->map_space;
    const kiln_pass *pass = pass_of(w);
    bool has_pixel = stage == PIXEL || (stage == VERTEX && pass->stages[PIXEL].source && !broken_rule(w, PIXEL, true));
    /* One shader serves every value of an axis that is left until run time. */
    kiln_range facts[KILN_FACT_COUNT];
    memcpy(facts, o->facts, sizeof facts);
    for (uint32_t i = 0; i < pass->axis_count; i++)
        if (w->passes->axes[pass->axes[i]].time)
            facts[KILN_FACT_AXIS + pass->axes[i]] = any_value(&w->passes->axes[pass->axes[i]]);
    kiln_map_part part = {.factory = stage == VERTEX ? factory_of(w) : NULL, .pass = pass, .stage = stage};
    if (has_pixel) {
        part.pixel_outputs = used_among(w, pass->stages[PIXEL].outputs, KILN_OUT_COUNT, facts);
        part.pixel_inputs = used_among(w, pass->stages[PIXEL].inputs, KILN_VARYING_COUNT, facts);
    }
    facts[KILN_FACT_STAGE] = kiln_fact_of_text(w->passes, kiln_pass_stage_names[stage]);
    part.outputs = used_among(w, pass->stages[stage].outputs, KILN_OUT_COUNT, facts);
    uintptr_t key[] = {(uintptr_t)part.factory, (uintptr_t)pass,  stage, part.outputs,
                       part.pixel_outputs,      part.pixel_inputs};
    uint32_t number = kiln_table_intern(&w->parts, (kiln_span){(const char *)key, sizeof key});
    if (number == o->parts.count)
        KILN_PUSH(o->parts, part);
    KILN_PUSH(o->leaves,
              (kiln_map_leaf){number, kiln_arena_copy(&o->arena, w->chosen, o->axis_count * sizeof(uint32_t))});
    return kiln_link_to(KILN_LINK_LEAF, o->leaves.count - 1);
}

static kiln_link visit(map_walker *w, uint32_t depth);

static kiln_link choose(map_walker *w, uint32_t depth, uint32_t value) {
    kiln_map_space *o = w->map_space;
    const kiln_pass_axis *axis = o->pass_axes[depth];
    w->chosen[depth] = value;
    if (axis) {
        size_t number = (size_t)(axis - w->passes->axes);
        if (value && !(pass_of(w)->axis_bits >> number & 1))
            return pruned(w, kiln_arena_format(&o->arena, "this pass has no axis %s", axis->key->text), NULL);
        o->facts[KILN_FACT_AXIS + number] = (kiln_range){axis->facts[value], axis->facts[value], false};
        kiln_link link = visit(w, depth + 1);
        o->facts[KILN_FACT_AXIS + number] = any_value(axis);
        return link;
    }
    if (depth == KILN_AXIS_PASS) {
        if (pass_of(w)->has_mesh ? !factory_of(w) : w->chosen[KILN_AXIS_FACTORY] > 0)
            return pruned(w, pass_of(w)->has_mesh ? "this pass needs a factory" : "this pass takes no factory", NULL);
        o->facts[KILN_FACT_PASS] = kiln_fact_of_text(w->passes, pass_of(w)->name);
        o->facts[KILN_FACT_FACTORY] = kiln_fact_of_text(w->passes, factory_of(w) ? factory_of(w)->name : "none");
    } else if (depth == KILN_AXIS_STAGE) {
        if (!pass_of(w)->stages[w->stages[value]].source)
            return pruned(w, "this pass has no such stage", NULL);
        double count = 1;
        for (uint32_t i = 0; i < pass_of(w)->axis_count; i++)
            count *= w->passes->axes[pass_of(w)->axes[i]].value_count;
        o->possible[w->chosen[KILN_AXIS_FACTORY] * o->axes[KILN_AXIS_PASS].value_count + w->chosen[KILN_AXIS_PASS]] +=
            count;
    }
    return visit(w, depth + 1);
}

static kiln_link visit(map_walker *w, uint32_t depth) {
    kiln_map_space *o = w->map_space;
    if (depth >= KILN_MAP_AXIS_COUNT) {
        uint32_t stage = w->stages[w->chosen[KILN_AXIS_STAGE]];
        const kiln_rule *broken = broken_rule(w, stage, depth == o->axis_count);
        if (broken)
            return pruned(w, broken->text, broken);
        if (depth == o->axis_count)
            return leaf(w, stage);
    }
    kiln_arm_list arms = {0};
    for (uint32_t value = 0; value < o->axes[depth].value_count; value++)
        kiln_arms_add(&arms, value + 1, choose(w, depth, value));
    return kiln_diagram_branch(&o->diagram, depth, &arms);
}

static void list_axes(map_walker *w, const kiln_material_map *map) {
    kiln_map_space *o = w->map_space;
    const kiln_passes *p = w->passes;
    const char **factories = KILN_ARENA_NEW(&o->arena, const char *, p->factories.count + 1);
    const char **passes = KILN_ARENA_NEW(&o->arena, const char *, p->passes.count);
    const char **stages = KILN_ARENA_NEW(&o->arena, const char *, KILN_PASS_STAGE_COUNT);
    w->domain_passes = KILN_ARENA_NEW(&o->arena, const kiln_pass *, p->passes.count);
    uint32_t factory_count = 0, pass_count = 0, stage_count = 0, stage_bits = 0;
    uint64_t axis_bits = 0;
    factories[0] = "none";
    for (size_t i = 0; i < p->factories.count; i++) {
        if (map->state.usage >> i & 1) {
            w->factories[factory_count] = p->factories.items[i];
            factories[factory_count++] = p->factory_names[i];
        }
    }
    for (size_t i = 0; i < p->passes.count; i++) {
        const kiln_pass *pass = p->passes.items[i];
        if (pass->domain != map->state.domain)
            continue;
        w->domain_passes[pass_count] = pass;
        passes[pass_count++] = pass->name;
        axis_bits |= pass->axis_bits;
        for (uint32_t stage = 0; stage < KILN_PASS_STAGE_COUNT; stage++)
            stage_bits |= (uint32_t)(pass->stages[stage].source != NULL) << stage;
    }
    for (uint32_t stage = 0; stage < KILN_PASS_STAGE_COUNT; stage++) {
        if (stage_bits >> stage & 1) {
            w->stages[stage_count] = stage;
            stages[stage_count++] = kiln_pass_stage_names[stage];
        }
    }
    o->axes[KILN_AXIS_FACTORY] = (kiln_axis_info){"factory", factories, .value_count = KILN_MAX(factory_count, 1)};
    o->axes[KILN_AXIS_PASS] = (kiln_axis_info){"pass", passes, .value_count = pass_count};
    o->axes[KILN_AXIS_STAGE] = (kiln_axis_info){"stage", stages, .value_count = stage_count};
    o->axis_count = KILN_MAP_AXIS_COUNT;
    for (uint32_t i = 0; i < p->axis_count; i++) {
        const kiln_pass_axis *axis = &p->axes[i];
        o->facts[KILN_FACT_AXIS + i] = any_value(axis);
        if (!(axis_bits >> i & 1))
            continue;
        o->pass_axes[o->axis_count] = axis;
        o->axes[o->axis_count++] =
            (kiln_axis_info){axis->key->text, axis->values, axis->value_count,
                             .specialization_id1 = axis->time == KILN_CHOSEN_BY_CONSTANT ? i + 1 : 0};
    }
}

kiln_result kiln_map_space_create(kiln_passes *passes, const kiln_material_map *map, const char *target,
                                  kiln_map_space *map_space) {
    *map_space = (kiln_map_space){0};
    map_walker w = {.passes = passes,
                    .map_space = map_space,
                    .scratch = KILN_ARENA_NEW(&map_space->arena, kiln_range, passes->most_terms)};
    list_axes(&w, map);
    if (!map_space->axes[KILN_AXIS_PASS].value_count)
        return KILN_FAIL(passes->files->reporter, KILN_ERROR_INPUT, "material.domain", map->where,
                         "the project has no pass for the domain %s", kiln_domain_names[map->state.domain]);
    kiln_facts_of_map(passes, map, map_space->facts);
    map_space->facts[KILN_FACT_TARGET] = kiln_fact_of_text(passes, target);
    map_space->possible =
        KILN_ARENA_NEW(&map_space->arena, double,
                       map_space->axes[KILN_AXIS_FACTORY].value_count * map_space->axes[KILN_AXIS_PASS].value_count);
    map_space->diagram = (kiln_diagram){.axes = map_space->axes, .axis_count = map_space->axis_count};
    kiln_diagram_finish(&map_space->diagram, visit(&w, 0));
    kiln_table_free(&w.parts);
    return w.failed ? KILN_ERROR_INPUT : KILN_OK;
}

void kiln_map_space_free(kiln_map_space *map_space) {
    kiln_diagram_free(&map_space->diagram);
    free(map_space->leaves.items);
    free(map_space->parts.items);
    kiln_table_free(&map_space->reasons);
    kiln_arena_free(&map_space->arena);
}

/* With int() around it, an axis in an #if is an error. A bare name there would silently be 0. */
static void declare_deferred_axes(const kiln_passes *passes, const kiln_pass *pass, kiln_buffer *text) {
    for (unsigned i = 0; i < pass->axis_count; i++) {
        const kiln_pass_axis *axis = &passes->axes[pass->axes[i]];
        const char *name = axis->key->text;
        if (axis->time == KILN_CHOSEN_BY_CONSTANT)
            kiln_buffer_format(text, "[[vk::constant_id(%u)]] const int axis_%s = %s;\n#define %s int(axis_%s)\n",
                               (unsigned)pass->axes[i], name, axis->macros[0], name, name);
        else if (axis->time == KILN_CHOSEN_BY_UNIFORM)
            kiln_buffer_format(text, "#define %s int(KILN_UNIFORM_AXIS(%u))\n", name, i);
    }
}

bool kiln_map_part_write(const kiln_passes *passes, const kiln_map_part *part, const kiln_material_map *map,
                         kiln_buffer *text) {
    const kiln_pass_stage *stage = &part->pass->stages[part->stage];
    uint32_t declared = 0, varyings = part->pixel_inputs;
    for (uint32_t i = 0; i < KILN_OUT_COUNT; i++) {
        declared |= (uint32_t)(stage->outputs[i] != NULL) << i;
        varyings |= part->pixel_outputs >> i & 1 ? map->outputs[i]->inputs % (1U << KILN_VARYING_COUNT) : 0;
    }
    kiln_buffer_format(text, "#define KILN_PIXEL_STAGE %d\n#include \"kiln/material.hlsli\"\n", part->stage == PIXEL);
    declare_deferred_axes(passes, part->pass, text);
    if (part->pass->source)
        kiln_buffer_format(text, "#include \"%s\"\n", part->pass->source);
    kiln_buffer_add_char(text, '\n');
    if (part->stage <= PIXEL)
        kiln_hlsl_varyings(varyings, part->stage == VERTEX, text);
    kiln_hlsl_material(map, declared, part->outputs, text);
    if (part->factory)
        kiln_buffer_format(text, "#include \"%s\"\n", part->factory->source);
    kiln_buffer_format(text, "#include \"%s\"\n", stage->source);
    return !(part->outputs & map->given) && varyings == part->pixel_inputs;
}
