/* The names that the rules of passes and factories can use, and their values for a material. */
#include "pipeline/material/passes.h"

#include "core/text.h"
#include "pipeline/material/builtin.h"

const char *const kiln_pass_stage_names[KILN_PASS_STAGE_COUNT] = {"vertex", "pixel", "compute"};

bool kiln_facts_name(kiln_passes *p, kiln_location where) {
    static const char *const names[KILN_FACT_HAS_OUTPUT] = {"factory", "pass",        "stage",   "target",
                                                            "domain",  "blend",       "shading", "opaque",
                                                            "masked",  "translucent", "lit",     "two_sided"};
    memcpy(p->fact_names, names, sizeof names);
    for (size_t i = 0; i < KILN_OUT_COUNT; i++)
        p->fact_names[KILN_FACT_HAS_OUTPUT + i] =
            kiln_arena_format(&p->files->arena, "has_%s", kiln_material_outputs[i].name);
    for (size_t i = 0; i < KILN_FACT_AXIS; i++) {
        if (!kiln_table_find(p->settings, kiln_span_of(p->fact_names[i])))
            continue;
        kiln_report(p->files->reporter, KILN_SEVERITY_ERROR, "project.setting", where,
                    "the rules of materials have their own '%s', so it cannot be a setting", p->fact_names[i]);
        return false;
    }
    return true;
}

typedef struct naming {
    kiln_passes *passes;
    uint64_t allowed, named;
} naming;

static bool resolve(void *user, const char *name, kiln_location where, kiln_term *term) {
    naming *n = user;
    kiln_passes *p = n->passes;
    const kiln_table_entry *setting = kiln_table_find(p->settings, kiln_span_of(name));
    if (setting) {
        term->value = kiln_value_of(setting->pointer, &p->texts);
        return true;
    }
    kiln_nearest nearest = {.word = name};
    for (uint32_t i = 0; i < KILN_FACT_AXIS + p->axis_count; i++) {
        uint64_t bit = i < KILN_FACT_AXIS ? 0 : UINT64_C(1) << (i - KILN_FACT_AXIS);
        if (bit & ~n->allowed)
            continue;
        if (kiln_text_equal(name, p->fact_names[i])) {
            *term = (kiln_term){.op = KILN_OP_AXIS, .operands = {i}};
            n->named |= bit;
            return true;
        }
        kiln_nearest_offer(&nearest, p->fact_names[i]);
    }
    for (size_t i = 0; i < p->settings->count; i++)
        kiln_nearest_offer(&nearest, p->settings->entries[i].key.data);
    kiln_report(p->files->reporter, KILN_SEVERITY_ERROR, "rule.unknown-name", where,
                "%s is not a setting, an axis or a material's property (a value goes in quotes)%s", name,
                kiln_nearest_hint(&nearest));
    return false;
}

static const char *value_of_fact(const kiln_passes *p, uint32_t fact, size_t i) {
    switch (fact) {
    case KILN_FACT_FACTORY:
        return i < p->factories.count ? p->factory_names[i] : i == p->factories.count ? "none" : NULL;
    case KILN_FACT_PASS: return i < p->passes.count ? p->passes.items[i]->name : NULL;
    case KILN_FACT_STAGE: return i < KILN_PASS_STAGE_COUNT ? kiln_pass_stage_names[i] : NULL;
    case KILN_FACT_DOMAIN: return i < KILN_COUNT(kiln_domain_names) ? kiln_domain_names[i] : NULL;
    case KILN_FACT_BLEND: return i < KILN_COUNT(kiln_blend_names) ? kiln_blend_names[i] : NULL;
    case KILN_FACT_SHADING: return i < KILN_COUNT(kiln_shading_names) ? kiln_shading_names[i] : NULL;
    default:
        return fact >= KILN_FACT_AXIS && i < p->axes[fact - KILN_FACT_AXIS].value_count
                   ? p->axes[fact - KILN_FACT_AXIS].values[i]
                   : NULL;
    }
}

/* LIGHT != 'piont' would silently prune nothing. */
static void warn_of_absent_text(const kiln_passes *p, const kiln_rule *rule, const kiln_term *name,
                                const kiln_term *text) {
    if (name->op != KILN_OP_AXIS || text->op != KILN_OP_CONSTANT || text->value.number < KILN_FIRST_TEXT ||
        name->operands[0] == KILN_FACT_TARGET)
        return;
    kiln_nearest nearest = {.word = kiln_text_of(text->value, &p->texts)};
    const char *value;
    for (size_t i = 0; (value = value_of_fact(p, name->operands[0], i)); i++) {
        if (kiln_text_equal(value, nearest.word))
            return;
        kiln_nearest_offer(&nearest, value);
    }
    kiln_report(p->files->reporter, KILN_SEVERITY_WARNING, "rule.unknown-value", rule->where, "%s is never '%s'%s",
                p->fact_names[name->operands[0]], nearest.word, kiln_nearest_hint(&nearest));
}

kiln_pass_rule kiln_facts_parse_rule(kiln_passes *p, const kiln_node *node, uint64_t allowed) {
    if (!kiln_node_expect(node, KILN_NODE_TEXT, "a rule", p->files->reporter))
        return (kiln_pass_rule){0};
    naming n = {p, allowed, 0};
    kiln_location where = node->where;
    where.column += node->quoted;
    const kiln_rule *rule = kiln_rule_parse(kiln_node_value(node), where, &(kiln_rule_names){resolve, &n, &p->texts},
                                            &p->files->arena, p->files->reporter);
    /* A built-in rule may name a factory that the project has removed. */
    for (uint32_t i = 0; rule && !kiln_builtin_text(where.file) && i < rule->term_count; i++) {
        const kiln_term *term = &rule->terms[i];
        for (int side = 0; side < 2 && (term->op == KILN_OP_EQUAL || term->op == KILN_OP_NOT_EQUAL); side++)
            warn_of_absent_text(p, rule, &rule->terms[term->operands[side]], &rule->terms[term->operands[!side]]);
    }
    p->most_terms = KILN_MAX(p->most_terms, rule ? rule->term_count : 0);
    return (kiln_pass_rule){rule, n.named};
}

kiln_range kiln_fact_of_text(kiln_passes *p, const char *text) {
    double number = kiln_value_of(text, &p->texts).number;
    return (kiln_range){number, number, false};
}

static kiln_range truth(bool is_true) {
    return (kiln_range){is_true, is_true, false};
}

void kiln_facts_of_map(kiln_passes *p, const kiln_material_map *map, kiln_range *facts) {
    facts[KILN_FACT_DOMAIN] = kiln_fact_of_text(p, kiln_domain_names[map->state.domain]);
    facts[KILN_FACT_BLEND] = kiln_fact_of_text(p, kiln_blend_names[map->state.blend]);
    facts[KILN_FACT_SHADING] = kiln_fact_of_text(p, kiln_shading_names[!map->state.lit]);
    for (uint32_t blend = 0; blend < KILN_COUNT(kiln_blend_names); blend++)
        facts[KILN_FACT_OPAQUE + blend] = truth(map->state.blend == blend);
    facts[KILN_FACT_LIT] = truth(map->state.lit);
    facts[KILN_FACT_TWO_SIDED] = truth(map->state.two_sided);
    for (uint32_t i = 0; i < KILN_OUT_COUNT; i++)
        facts[KILN_FACT_HAS_OUTPUT + i] = truth(map->given >> i & 1);
}
