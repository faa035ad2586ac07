#include "pipeline/project/space.h"

#include "core/text.h"

typedef struct binder {
    kiln_space *space;
    const kiln_reporter *reporter;
    bool axes_known; /* Until then, any name that is not a constant passes for an axis. */
} binder;

uint32_t kiln_space_find_axis(const kiln_space *space, const char *name) {
    uint32_t axis = 0;
    while (axis < space->entry.axis_count && !kiln_text_equal(space->entry.axes[axis].name, name))
        axis++;
    return axis;
}

bool kiln_space_is_long_column(const kiln_space *space, uint32_t axis) {
    return axis < space->column_count && space->entry.axes[axis].value_count > KILN_MANY_VALUES;
}

const char *kiln_space_name_hint(const kiln_space *space, const char *name, kiln_arena *arena) {
    kiln_nearest nearest = {.word = name};
    for (uint32_t i = 0; i < space->entry.axis_count; i++) {
        const kiln_axis_info *axis = &space->entry.axes[i];
        kiln_nearest_offer(&nearest, axis->name);
        for (uint32_t value = 0; value < axis->value_count; value++)
            if (kiln_text_equal(axis->values[value], name))
                return kiln_arena_format(arena, "; to mean the value of %s, write '%s' in quotes", axis->name, name);
    }
    for (size_t i = 0; i < space->project->targets.count; i++)
        if (kiln_text_equal(space->project->targets.items[i].name, name))
            return kiln_arena_format(arena, "; to mean the target, write '%s' in quotes", name);
    for (size_t i = 0; i < space->project->settings.count; i++)
        kiln_nearest_offer(&nearest, space->project->settings.entries[i].key.data);
    kiln_nearest_offer(&nearest, "target");
    return kiln_arena_text(arena, kiln_nearest_hint(&nearest));
}

static bool resolve(void *user, const char *name, kiln_location where, kiln_term *term) {
    binder *b = user;
    kiln_space *space = b->space;
    const char *constant = kiln_space_constant(space, name);
    uint32_t axis = kiln_space_find_axis(space, name);
    if (constant) {
        term->value = kiln_value_of(constant, &space->texts);
        term->is_target = kiln_text_equal(name, "target");
    } else if (!b->axes_known || axis < space->entry.axis_count) {
        *term = (kiln_term){KILN_OP_AXIS, {axis}, .value.is_real = b->axes_known && space->axes[axis].is_real};
    } else {
        kiln_report(b->reporter, KILN_SEVERITY_ERROR, "rule.unknown-name", where,
                    "%s is not a setting or an axis of '%s'%s", name, space->entry.name,
                    kiln_space_name_hint(space, name, &space->arena));
        return false;
    }
    return true;
}

static const kiln_rule *parse_text(binder *b, const char *text, kiln_location where) {
    kiln_rule_names names = {resolve, b, &b->space->texts};
    const kiln_rule *rule = kiln_rule_parse(text, where, &names, &b->space->arena, b->reporter);
    if (rule)
        b->space->most_terms = KILN_MAX(b->space->most_terms, rule->term_count);
    return rule;
}

/* TYPE == 'f61' would silently never hold. */
static void warn_of_absent_text(const binder *b, const kiln_rule *rule, const kiln_term *name, const kiln_term *text) {
    if (name->op != KILN_OP_AXIS || text->op != KILN_OP_CONSTANT || text->value.number < KILN_FIRST_TEXT)
        return;
    const kiln_space *space = b->space;
    const kiln_axis_info *axis = &space->entry.axes[name->operands[0]];
    kiln_nearest nearest = {.word = kiln_text_of(text->value, &space->texts)};
    for (uint32_t i = 0; i < axis->value_count; i++) {
        if (kiln_text_equal(axis->values[i], nearest.word))
            return;
        kiln_nearest_offer(&nearest, axis->values[i]);
    }
    kiln_report(b->reporter, KILN_SEVERITY_WARNING, "rule.unknown-value", rule->where,
                "axis %s of '%s' is never '%s'%s", axis->name, space->entry.name, nearest.word,
                kiln_nearest_hint(&nearest));
}

static void warn_of_absent_target(const binder *b, const kiln_rule *rule, const kiln_term *name,
                                  const kiln_term *text) {
    if (!name->is_target || text->op != KILN_OP_CONSTANT || text->value.number < KILN_FIRST_TEXT)
        return;
    const kiln_project *project = b->space->project;
    kiln_nearest nearest = {.word = kiln_text_of(text->value, &b->space->texts)};
    for (size_t i = 0; i < project->targets.count; i++) {
        if (kiln_text_equal(project->targets.items[i].name, nearest.word))
            return;
        kiln_nearest_offer(&nearest, project->targets.items[i].name);
    }
    kiln_report(b->reporter, KILN_SEVERITY_WARNING, "rule.unknown-value", rule->where, "there is no target '%s'%s",
                nearest.word, kiln_nearest_hint(&nearest));
}

static const kiln_rule *parse(binder *b, const kiln_node *node) {
    kiln_location where = node->where;
    where.column += node->quoted;
    const kiln_rule *rule = parse_text(b, node->text, where);
    for (uint32_t i = 0; rule && i < rule->term_count; i++) {
        const kiln_term *term = &rule->terms[i];
        for (int side = 0; side < 2 && (term->op == KILN_OP_EQUAL || term->op == KILN_OP_NOT_EQUAL); side++) {
            const kiln_term *name = &rule->terms[term->operands[side]], *text = &rule->terms[term->operands[!side]];
            warn_of_absent_target(b, rule, name, text);
            if (b->axes_known)
                warn_of_absent_text(b, rule, name, text);
        }
    }
    return rule;
}

static void add_layer(kiln_space *space, const kiln_layer *layer, const kiln_rule *condition) {
    if (layer)
        KILN_PUSH(space->layers, (kiln_space_layer){layer, condition});
}

static void add_scope(kiln_space *space, const kiln_scope *scope) {
    if (!scope)
        return;
    add_scope(space, scope->outer);
    add_layer(space, scope->include, NULL);
    add_layer(space, scope->defaults, NULL);
}

/* Leaves it out if the target and the settings alone make it false. */
static bool add_when(binder *b, const kiln_layer *when) {
    const kiln_rule *condition = parse(b, when->condition);
    if (!condition)
        return false;
    kiln_range *scratch = KILN_ARENA_NEW(&b->space->arena, kiln_range, condition->term_count);
    const kiln_range unknown = {-KILN_LARGEST_NUMBER, 2 * KILN_FIRST_TEXT, true};
    kiln_verdict verdict = kiln_rule_evaluate(condition, &unknown, scratch, NULL);
    if (verdict == KILN_VERDICT_OPEN && !condition->uses_axes) {
        kiln_rule_report_open(condition, "", b->reporter);
        return false;
    }
    if (verdict != KILN_VERDICT_FALSE)
        add_layer(b->space, when, condition->uses_axes ? condition : NULL);
    return true;
}

static bool add_rule(binder *b, const kiln_node *node, const kiln_rule *condition) {
    kiln_space *space = b->space;
    const kiln_rule *rule = parse(b, node);
    const char *text = node->text;
    if (rule && condition) {
        rule = parse_text(b, kiln_arena_format(&space->arena, "!(%s) || (%s)", condition->text, text), rule->where);
        text = kiln_arena_format(&space->arena, "%s (when %s)", text, condition->text);
    }
    KILN_PUSH(space->rules, rule);
    KILN_PUSH(space->rule_texts, text);
    return rule != NULL;
}

kiln_result kiln_space_create(const kiln_project *project, const kiln_project_shader *shader,
                              const kiln_project_target *target, const kiln_reporter *reporter, kiln_space *space) {
    *space = (kiln_space){.project = project,
                          .entry = {.name = shader->name, .target = target->name},
                          .where = shader->layer->node->where};
    binder b = {space, reporter, false};
    add_scope(space, shader->scope);
    add_layer(space, target->layer, NULL);
    add_layer(space, shader->layer, NULL);
    for (size_t i = 0, plain_count = space->layers.count; i < plain_count; i++) {
        const kiln_layer *layer = space->layers.items[i].layer;
        for (size_t j = 0; j < layer->whens.count; j++)
            if (!add_when(&b, layer->whens.items[j]))
                return KILN_ERROR_INPUT;
    }
    if (!kiln_space_gather_axes(space, reporter))
        return KILN_ERROR_INPUT;

    b.axes_known = true;
    for (kiln_space_layer *at = space->layers.items; at < space->layers.items + space->layers.count; at++) {
        if (at->condition) {
            at->condition = parse(&b, at->layer->condition);
            if (!at->condition)
                return KILN_ERROR_INPUT;
        }
        for (size_t i = 0; i < at->layer->where.count; i++)
            if (!add_rule(&b, at->layer->where.items[i], at->condition))
                return KILN_ERROR_INPUT;
    }
    if (space->column_count)
        KILN_PUSH(space->rule_texts, "it must be one of the `variants`");
    return KILN_OK;
}

void kiln_space_free(kiln_space *space) {
    free(space->layers.items);
    free(space->rules.items);
    free(space->rule_texts.items);
    kiln_table_free(&space->texts);
    kiln_arena_free(&space->arena);
}
