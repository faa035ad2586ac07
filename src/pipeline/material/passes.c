#include "pipeline/material/passes.h"

#include "core/text.h"
#include "system/path.h"

enum {
    MOST_COMBINATIONS = 1 << 16,
    MOST_PASSES = 256
};

enum {
    WHERE,
    DEFINES,
    DESCRIPTION,
    HEADER, /* A factory has its source here, and no more. */
    DOMAIN,
    MESH,
    SHARED,
    AXES,
    STATIC_AXES,
    STAGES,
    KEY_COUNT
};

static const char *const pass_keys[KEY_COUNT] = {"where", "defines", "description", "header",      "domain",
                                                 "mesh",  "shared",  "axes",        "static_axes", "stages"};
static const char *const factory_keys[] = {"where", "defines", "description", "source"};

uint32_t kiln_passes_find_axis(const kiln_passes *p, const char *name) {
    uint32_t axis = 0;
    while (axis < p->axis_count && !kiln_text_equal(p->axes[axis].key->text, name))
        axis++;
    return axis;
}

static bool read_rules(kiln_passes *p, const kiln_node *node, uint64_t allowed, kiln_pass_rules *rules) {
    kiln_node_list texts = {0};
    bool ok = !node || kiln_node_texts(node, "`where`", p->files->reporter, &texts);
    rules->items = KILN_ARENA_NEW(&p->files->arena, kiln_pass_rule, texts.count);
    for (; ok && rules->count < texts.count; rules->count++) {
        rules->items[rules->count] = kiln_facts_parse_rule(p, texts.items[rules->count], allowed);
        ok = rules->items[rules->count].rule != NULL;
    }
    free(texts.items);
    return ok;
}

/* A path from the folder of the file that holds `node`. Null after an error. */
static const char *read_path(kiln_passes *p, const kiln_node *node, const char *what) {
    kiln_material_files *files = p->files;
    if (!kiln_node_expect(node, KILN_NODE_TEXT, what, files->reporter))
        return NULL;
    const char *path = kiln_material_path(files, kiln_path_folder(&files->arena, node->where.file), node->text);
    if (kiln_material_exists(files, path) && !strpbrk(path, "\"\r\n"))
        return path;
    kiln_node_fail(node, files->reporter, "material.unreadable", "cannot read '%s'%s", path,
                   kiln_other_case_hint(&files->arena, files->root, path));
    return NULL;
}

static bool is_whole_number(const char *text) {
    text += *text == '-';
    return *text && strlen(text) < 10 && !text[strspn(text, "0123456789")] && (*text != '0' || !text[1]);
}

static bool read_values(kiln_passes *p, const kiln_node *list, kiln_pass_axis *axis) {
    kiln_arena *arena = &p->files->arena;
    const kiln_reporter *reporter = p->files->reporter;
    if (list->kind != KILN_NODE_LIST || !list->count || list->count > UINT8_MAX)
        return kiln_node_fail(list, reporter, "project.type",
                              "axis %s must be a list of 1 to %d values, such as [0, 1]", axis->key->text, UINT8_MAX);
    axis->value_count = (uint32_t)list->count;
    axis->values = KILN_ARENA_NEW(arena, const char *, list->count);
    axis->macros = KILN_ARENA_NEW(arena, const char *, list->count);
    axis->numbers = KILN_ARENA_NEW(arena, double, list->count);
    axis->facts = KILN_ARENA_NEW(arena, double, list->count);
    axis->has_names = !is_whole_number(kiln_node_value(list->items[0]));
    for (size_t i = 0; i < list->count; i++) {
        const char *value = axis->values[i] = kiln_node_value(list->items[i]);
        if (axis->has_names ? !kiln_is_identifier(value) : !is_whole_number(value))
            return kiln_node_fail(list->items[i], reporter, "project.value",
                                  "the values of a pass's axis must be all whole numbers or all names");
        for (size_t j = 0; j < i; j++)
            if (kiln_text_equal_any_case(value, axis->values[j]))
                return kiln_node_fail(list->items[i], reporter, "project.duplicate", "axis %s has the value '%s' twice",
                                      axis->key->text, value);
        axis->macros[i] = axis->has_names ? kiln_arena_format(arena, "%zu", i) : value;
        axis->facts[i] = kiln_fact_of_text(p, value).low;
        axis->numbers[i] = axis->has_names ? (double)i : axis->facts[i];
    }
    return true;
}

static bool add_axis(kiln_passes *p, const kiln_node *key, const kiln_node *list, uint32_t *number) {
    const kiln_reporter *reporter = p->files->reporter;
    bool is_free = kiln_is_identifier(key->text) && !kiln_table_find(p->settings, kiln_span_of(key->text));
    for (size_t i = 0; i < KILN_FACT_AXIS; i++)
        is_free &= !kiln_text_equal(key->text, p->fact_names[i]);
    if (!is_free)
        return kiln_node_fail(key, reporter, "project.axis",
                              "'%s' cannot be an axis: it must be a macro's name, and not a setting or a property",
                              key->text);
    kiln_pass_axis axis = {.key = key, .time = kiln_choice_time_of(&p->choice_times, key->text)};
    *number = kiln_passes_find_axis(p, key->text);
    if (*number == KILN_MOST_PASS_AXES)
        return kiln_node_fail(key, reporter, "space.limit", "passes can have %d axes in all", KILN_MOST_PASS_AXES);
    if (!read_values(p, list, &axis))
        return false;
    if (*number == p->axis_count) {
        p->fact_names[KILN_FACT_AXIS + *number] = key->text;
        p->axes[p->axis_count++] = axis;
    }
    const kiln_pass_axis *known = &p->axes[*number];
    return (known->value_count == axis.value_count &&
            !memcmp(known->facts, axis.facts, axis.value_count * sizeof(double))) ||
           kiln_node_fail(key, reporter, "project.axis",
                          "axis %s has other values at %s:%u; passes that share one must agree", key->text,
                          known->key->where.file, (unsigned)known->key->where.line);
}

static bool read_axes(kiln_passes *p, const kiln_node *map, const kiln_node *fixed, kiln_pass *pass) {
    const kiln_reporter *reporter = p->files->reporter;
    if (map && !kiln_node_expect(map, KILN_NODE_MAP, "`axes`", reporter))
        return false;
    for (uint64_t combinations = 1; map && pass->axis_count < map->count; pass->axis_count++) {
        uint32_t number = 0;
        if (!add_axis(p, map->keys[pass->axis_count], map->items[pass->axis_count], &number))
            return false;
        pass->axes[pass->axis_count] = number;
        pass->axis_bits |= UINT64_C(1) << number;
        if ((combinations *= p->axes[number].value_count) > MOST_COMBINATIONS)
            return kiln_node_fail(map, reporter, "space.limit", "a pass's axes can make at most %d combinations",
                                  MOST_COMBINATIONS);
    }
    kiln_node_list names = {0};
    bool ok = !fixed || kiln_node_texts(fixed, "`static_axes`", reporter, &names);
    for (size_t i = 0; i < names.count && ok; i++) {
        const char *name = names.items[i]->text;
        if (kiln_node_find(map, name) == SIZE_MAX)
            ok = kiln_node_fail(names.items[i], reporter, "project.axis", "this pass has no axis %s", name);
        for (size_t j = 0; j < p->deferred.count && ok; j++)
            if (kiln_text_equal(p->deferred.items[j]->text, name))
                ok = kiln_node_fail(p->deferred.items[j], reporter, "project.axis",
                                    "the pass '%s' must know %s when it is compiled", pass->name, name);
    }
    free(names.items);
    return ok;
}

static bool read_uses(kiln_passes *p, const kiln_node *map, uint64_t axes, kiln_pass_stage *stage) {
    const char *names[KILN_OUT_COUNT + KILN_VARYING_COUNT];
    const kiln_node *rules[KILN_COUNT(names)];
    for (size_t i = 0; i < KILN_COUNT(names); i++)
        names[i] = (i < KILN_OUT_COUNT ? &kiln_material_outputs[i] : &kiln_material_inputs[i - KILN_OUT_COUNT])->name;
    if (!kiln_node_fields(map, names, KILN_COUNT(names), "`uses`", p->files->reporter, rules))
        return false;
    for (size_t i = 0; i < KILN_COUNT(names); i++) {
        const kiln_rule *rule = rules[i] ? kiln_facts_parse_rule(p, rules[i], axes).rule : NULL;
        *(i < KILN_OUT_COUNT ? &stage->outputs[i] : &stage->inputs[i - KILN_OUT_COUNT]) = rule;
        if (rules[i] && !rule)
            return false;
    }
    return true;
}

static bool read_stages(kiln_passes *p, const kiln_node *map, kiln_pass *pass) {
    static const char *const keys[] = {"source", "where", "uses"};
    const kiln_reporter *reporter = p->files->reporter;
    const kiln_node *stages[KILN_PASS_STAGE_COUNT] = {0}, *fields[KILN_COUNT(keys)];
    if (map && !kiln_node_fields(map, kiln_pass_stage_names, KILN_PASS_STAGE_COUNT, "`stages`", reporter, stages))
        return false;
    if (!map || !map->count)
        return kiln_node_fail(pass->file, reporter, "project.missing", "a pass needs `stages`");
    for (size_t i = 0; i < KILN_PASS_STAGE_COUNT; i++) {
        kiln_pass_stage *stage = &pass->stages[i];
        if (!stages[i])
            continue;
        if (!kiln_node_fields(stages[i], keys, KILN_COUNT(keys), "a stage", reporter, fields))
            return false;
        if (!fields[0])
            return kiln_node_fail(stages[i], reporter, "project.missing", "a stage needs a `source`");
        stage->source = read_path(p, fields[0], "`source`");
        if (!stage->source || !read_rules(p, fields[1], pass->axis_bits, &stage->where) ||
            (fields[2] && !read_uses(p, fields[2], pass->axis_bits, stage)))
            return false;
    }
    return true;
}

static bool read_shared_keys(kiln_passes *p, const kiln_node *const *fields, uint64_t axes, kiln_pass *pass) {
    const kiln_node *defines = pass->defines = fields[DEFINES];
    if (defines && !kiln_node_expect(defines, KILN_NODE_MAP, "`defines`", p->files->reporter))
        return false;
    for (size_t i = 0; defines && i < defines->count; i++)
        if (!kiln_node_expect(defines->items[i], KILN_NODE_TEXT, "a define's value", p->files->reporter))
            return false;
    pass->source = fields[HEADER] ? read_path(p, fields[HEADER], "a path") : NULL;
    return (!fields[HEADER] || pass->source) && read_rules(p, fields[WHERE], axes, &pass->where);
}

static bool read_pass(kiln_passes *p, kiln_pass *pass) {
    const kiln_reporter *reporter = p->files->reporter;
    const kiln_node *fields[KEY_COUNT];
    uint32_t domain = KILN_MATERIAL_SURFACE;
    pass->has_mesh = true;
    if (!kiln_node_fields(pass->file, pass_keys, KEY_COUNT, "a pass", reporter, fields) ||
        (fields[DOMAIN] && !kiln_node_choice(fields[DOMAIN], kiln_domain_names, 2, "`domain`", reporter, &domain)) ||
        (fields[MESH] && !kiln_node_boolean(fields[MESH], "`mesh`", reporter, &pass->has_mesh)) ||
        (fields[SHARED] && !kiln_node_boolean(fields[SHARED], "`shared`", reporter, &pass->is_shared)))
        return false;
    pass->domain = (kiln_material_domain)domain;
    pass->has_mesh &= domain == KILN_MATERIAL_SURFACE;
    return read_axes(p, fields[AXES], fields[STATIC_AXES], pass) &&
           read_shared_keys(p, fields, pass->axis_bits, pass) && read_stages(p, fields[STAGES], pass);
}

static bool read_factory(kiln_passes *p, kiln_pass *factory) {
    const kiln_node *fields[KILN_COUNT(factory_keys)];
    return kiln_node_fields(factory->file, factory_keys, KILN_COUNT(fields), "a factory", p->files->reporter, fields) &&
           read_shared_keys(p, fields, UINT64_MAX, factory) &&
           (factory->source ||
            kiln_node_fail(factory->file, p->files->reporter, "project.missing", "a factory needs a `source`"));
}

/* The built-in names in their order, each replaced or removed as `own` says, then the project's. */
static bool gather(kiln_passes *p, const kiln_node *builtin, const kiln_node *own, bool are_factories) {
    const kiln_reporter *reporter = p->files->reporter;
    if (own && !kiln_node_expect(own, KILN_NODE_MAP, are_factories ? "`factories`" : "`passes`", reporter))
        return false;
    for (size_t i = 0; i < builtin->count + (own ? own->count : 0); i++) {
        bool is_builtin = i < builtin->count;
        const kiln_node *key = is_builtin ? builtin->keys[i] : own->keys[i - builtin->count];
        size_t at = kiln_node_find(own, key->text);
        const kiln_node *node = !own || at == SIZE_MAX ? builtin->items[i] : own->items[at];
        bool is_removed = node->kind == KILN_NODE_NULL || kiln_text_equal(kiln_node_value(node), "0");
        if (is_builtin ? is_removed : kiln_node_find(builtin, key->text) != SIZE_MAX)
            continue;
        if (is_removed || !kiln_is_identifier(key->text) || kiln_text_equal(key->text, "none"))
            return kiln_node_fail(key, reporter, "material.name",
                                  is_removed ? "nothing built in is named '%s'" : "'%s' cannot be a name here",
                                  key->text);
        if (are_factories && p->factories.count == KILN_MOST_FACTORIES)
            return kiln_node_fail(key, reporter, "material.limit", "a project can have %d factories",
                                  KILN_MOST_FACTORIES);
        if (!are_factories && p->passes.count == MOST_PASSES)
            return kiln_node_fail(key, reporter, "material.limit", "a project can have %d passes", MOST_PASSES);
        kiln_pass *pass = KILN_ARENA_NEW(&p->files->arena, kiln_pass, 1);
        pass->name = key->text;
        const char *path = node->kind == KILN_NODE_MAP ? NULL : read_path(p, node, "a path");
        pass->file = path ? kiln_material_load(p->files, path, node->where) : node->kind == KILN_NODE_MAP ? node : NULL;
        if (!pass->file)
            return false;
        if (are_factories) {
            p->factory_names[p->factories.count] = pass->name;
            KILN_PUSH(p->factories, pass);
        } else {
            KILN_PUSH(p->passes, pass);
        }
    }
    return true;
}

static bool read_deferred(kiln_passes *p, const kiln_node *node, const char *what, kiln_choice_time time) {
    size_t first = p->deferred.count;
    if (node && !kiln_node_texts(node, what, p->files->reporter, &p->deferred))
        return false;
    for (size_t i = first; i < p->deferred.count; i++) {
        const kiln_node *name = p->deferred.items[i];
        kiln_table_entry *entry = kiln_table_insert(&p->choice_times, kiln_span_of(name->text), NULL);
        if (entry->number && entry->number != time)
            return kiln_node_fail(name, p->files->reporter, "project.duplicate", "%s is under `specialize` too",
                                  name->text);
        entry->number = time;
    }
    return true;
}

kiln_result kiln_passes_read(kiln_passes *p, const kiln_node *section) {
    static const char *const keys[] = {"factories", "passes", "where", "specialize", "uniform", "options"};
    const kiln_node *own[KILN_COUNT(keys)] = {0},
                    *builtin = kiln_material_load(p->files, "kiln/shader_maps.yaml", KILN_NOWHERE);
    bool ok =
        (!section || kiln_node_fields(section, keys, KILN_COUNT(keys), "`shader_maps`", p->files->reporter, own)) &&
        kiln_facts_name(p, section ? section->where : KILN_NOWHERE) &&
        read_deferred(p, own[3], "`specialize`", KILN_CHOSEN_BY_CONSTANT) &&
        read_deferred(p, own[4], "`uniform`", KILN_CHOSEN_BY_UNIFORM) && gather(p, builtin->items[0], own[0], true) &&
        gather(p, builtin->items[1], own[1], false);
    p->options = own[5];
    for (size_t i = 0; i < p->passes.count && ok; i++)
        ok = read_pass(p, p->passes.items[i]);
    for (size_t i = 0; i < p->factories.count && ok; i++)
        ok = read_factory(p, p->factories.items[i]);
    return ok && read_rules(p, own[2], UINT64_MAX, &p->where) ? KILN_OK : KILN_ERROR_INPUT;
}

void kiln_passes_free(kiln_passes *p) {
    free(p->factories.items);
    free(p->passes.items);
    free(p->deferred.items);
    kiln_table_free(&p->choice_times);
    kiln_table_free(&p->texts);
}
