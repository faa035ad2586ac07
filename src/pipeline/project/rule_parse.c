#include "pipeline/project/rule.h"

#include "core/number.h"
#include "core/text.h"
#include "system/decode.h"

enum {
    MOST_TERMS = 4096,
    MOST_NESTING = 200
};
#define FAILED UINT32_MAX
/* Doubles as large as KILN_FIRST_TEXT are far apart. */
#define TEXT_STEP 1024.0

/* Longer spellings come before their prefixes. */
static const struct {
    const char *spelling;
    kiln_operator op;
    int precedence;
} binary_operators[] = {
    {"||", KILN_OP_OR, 1},         {"&&", KILN_OP_AND, 2},         {"==", KILN_OP_EQUAL, 6},
    {"!=", KILN_OP_NOT_EQUAL, 6},  {"<=", KILN_OP_LESS_EQUAL, 7},  {">=", KILN_OP_GREATER_EQUAL, 7},
    {"<<", KILN_OP_SHIFT_LEFT, 8}, {">>", KILN_OP_SHIFT_RIGHT, 8}, {"|", KILN_OP_BIT_OR, 3},
    {"^", KILN_OP_BIT_XOR, 4},     {"&", KILN_OP_BIT_AND, 5},      {"<", KILN_OP_LESS, 7},
    {">", KILN_OP_GREATER, 7},     {"+", KILN_OP_ADD, 9},          {"-", KILN_OP_SUBTRACT, 9},
    {"*", KILN_OP_MULTIPLY, 10},   {"/", KILN_OP_DIVIDE, 10},      {"%", KILN_OP_REMAINDER, 10},
};

typedef struct rule_parser {
    const char *text, *at;
    kiln_location where;
    const kiln_rule_names *names;
    kiln_arena *arena;
    const kiln_reporter *reporter;
    KILN_ARRAY(kiln_term) terms;
    int depth;
} rule_parser;

/* Null if no number that can be held starts there. */
static const char *read_number(const char *at, kiln_value *value) {
    if (!kiln_is_digit(at[*at == '.']))
        return NULL;
    char after_digits = kiln_to_lower(at[strspn(at, "0123456789")]);
    if (after_digits == '.' || after_digits == 'e') {
        value->is_real = true;
        size_t length = kiln_read_double(at, &value->number);
        if (!length)
            return NULL;
        at += length + (kiln_to_lower(at[length]) == 'f');
    } else {
        char *end;
        *value = (kiln_value){(double)strtoull(at, &end, 0), false};
        at = end + (kiln_to_lower(*end) == 'u');
    }
    return value->number < KILN_LARGEST_NUMBER && !kiln_is_word_char(*at) && *at != '.' ? at : NULL;
}

kiln_value kiln_value_of(const char *text, kiln_table *texts) {
    kiln_value value;
    bool negative = *text == '-';
    const char *end = read_number(text + (negative || *text == '+'), &value);
    if (end && !*end) {
        value.number = negative ? 0 - value.number : value.number;
        return value;
    }
    if (!*text || kiln_text_equal(text, "false") || kiln_text_equal(text, "true"))
        return (kiln_value){*text == 't', false};
    return (kiln_value){KILN_FIRST_TEXT + TEXT_STEP * kiln_table_intern(texts, kiln_span_of(text)), false};
}

const char *kiln_text_of(kiln_value value, const kiln_table *texts) {
    return texts->entries[(size_t)((value.number - KILN_FIRST_TEXT) / TEXT_STEP)].key.data;
}

static kiln_location here(const rule_parser *p) {
    kiln_location where = p->where;
    where.column += (uint32_t)(p->at - p->text);
    return where;
}

static uint32_t fail(rule_parser *p, const char *problem) {
    if (*p->at & 0x80)
        problem = kiln_arena_format(p->arena, "%s, at %s", problem, kiln_describe_character(p->at, p->arena));
    kiln_report(p->reporter, KILN_SEVERITY_ERROR, "rule.syntax", here(p), "%s, in the rule \"%.200s\"", problem,
                p->text);
    return FAILED;
}

static bool accept(rule_parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    if (!kiln_starts_with(p->at, token))
        return false;
    p->at += strlen(token);
    return true;
}

static uint32_t add_term(rule_parser *p, kiln_term term) {
    if (p->terms.count == MOST_TERMS)
        return fail(p, "more than 4096 terms");
    bool keeps_type = term.op == KILN_OP_NEGATE || term.op == KILN_OP_CHOOSE ||
                      (term.op >= KILN_OP_MULTIPLY && term.op <= KILN_OP_SUBTRACT);
    for (uint32_t i = 0; i < term.operand_count; i++) {
        if (term.operands[i] == FAILED)
            return FAILED;
        bool is_condition = term.op == KILN_OP_CHOOSE && i == 0;
        term.value.is_real |= keeps_type && !is_condition && p->terms.items[term.operands[i]].value.is_real;
    }
    KILN_PUSH(p->terms, term);
    return (uint32_t)p->terms.count - 1;
}

static uint32_t parse_choice(rule_parser *p);

static uint32_t parse_name(rule_parser *p) {
    kiln_location where = here(p);
    kiln_span word = kiln_word_at(p->at);
    p->at += word.size;
    const char *name = kiln_arena_copy(p->arena, word.data, word.size);
    kiln_term term = {.op = KILN_OP_CONSTANT};
    if (kiln_text_equal_any_case(name, "true") || kiln_text_equal_any_case(name, "false")) {
        term.value.number = kiln_to_lower(*name) == 't';
    } else if (kiln_text_equal(name, "defined") || kiln_text_equal(name, "not")) {
        p->at = word.data;
        return fail(p, *name == 'd' ? "write a flag's name alone, without `defined`" : "write ! for `not`");
    } else if (!p->names->resolve(p->names->user, name, where, &term)) {
        return FAILED;
    }
    return add_term(p, term);
}

static uint32_t parse_primary(rule_parser *p) {
    if (accept(p, "(")) {
        uint32_t inner = parse_choice(p);
        return inner == FAILED || accept(p, ")") ? inner : fail(p, "expected ')'");
    }
    kiln_term term = {.op = KILN_OP_CONSTANT};
    if (*p->at == '\'' || *p->at == '"') {
        const char *end = strchr(p->at + 1, *p->at);
        if (!end)
            return fail(p, "this quote is never closed");
        term.value = kiln_value_of(kiln_arena_copy(p->arena, p->at + 1, (size_t)(end - p->at - 1)), p->names->texts);
        p->at = end + 1;
        return add_term(p, term);
    }
    if (kiln_is_word_char(*p->at) && !kiln_is_digit(*p->at))
        return parse_name(p);
    const char *end = read_number(p->at, &term.value);
    if (!end)
        return fail(p, kiln_is_digit(*p->at) ? "this is not a number below 2^53; if it is text, put it in quotes"
                                             : "expected a name, a number or text in quotes");
    p->at = end;
    return add_term(p, term);
}

static uint32_t parse_unary(rule_parser *p) {
    if (p->depth++ > MOST_NESTING)
        return fail(p, "nested more than 200 deep");
    kiln_operator op = accept(p, "!")   ? KILN_OP_NOT
                       : accept(p, "-") ? KILN_OP_NEGATE
                       : accept(p, "~") ? KILN_OP_INVERT
                                        : KILN_OP_CONSTANT;
    uint32_t term = op || accept(p, "+") ? parse_unary(p) : parse_primary(p);
    p->depth--;
    return op && term != FAILED ? add_term(p, (kiln_term){.op = op, .operands = {term}, .operand_count = 1}) : term;
}

static uint32_t parse_binary(rule_parser *p, int lowest) {
    uint32_t left = parse_unary(p);
    while (left != FAILED) {
        const char *before = p->at;
        size_t i = 0;
        while (i < KILN_COUNT(binary_operators) && !accept(p, binary_operators[i].spelling))
            i++;
        if (i == KILN_COUNT(binary_operators) || binary_operators[i].precedence < lowest) {
            p->at = before;
            break;
        }
        uint32_t right = parse_binary(p, binary_operators[i].precedence + 1);
        left =
            right == FAILED
                ? FAILED
                : add_term(p, (kiln_term){.op = binary_operators[i].op, .operands = {left, right}, .operand_count = 2});
    }
    return left;
}

static uint32_t parse_choice(rule_parser *p) {
    uint32_t condition = parse_binary(p, 1);
    if (condition == FAILED || !accept(p, "?"))
        return condition;
    p->depth++;
    uint32_t yes = parse_choice(p);
    uint32_t no = yes == FAILED ? FAILED : (accept(p, ":") ? parse_choice(p) : fail(p, "expected ':'"));
    p->depth--;
    return no == FAILED
               ? FAILED
               : add_term(p, (kiln_term){.op = KILN_OP_CHOOSE, .operands = {condition, yes, no}, .operand_count = 3});
}

kiln_rule *kiln_rule_parse(const char *text, kiln_location where, const kiln_rule_names *names, kiln_arena *arena,
                           const kiln_reporter *reporter) {
    rule_parser p = {.text = text, .at = text, .where = where, .names = names, .arena = arena, .reporter = reporter};
    uint32_t whole = parse_choice(&p);
    if (whole != FAILED && accept(&p, "") && *p.at)
        whole = fail(&p, *p.at == '='                     ? "write == to compare"
                         : kiln_starts_with(p.at, "and ") ? "write && for `and`"
                         : kiln_starts_with(p.at, "or ")  ? "write || for `or`"
                                                          : "expected an operator");
    kiln_rule *rule = NULL;
    if (whole != FAILED) {
        rule = KILN_ARENA_NEW(arena, kiln_rule, 1);
        *rule = (kiln_rule){.text = text, .where = where, .term_count = (uint32_t)p.terms.count};
        rule->terms = kiln_arena_copy(arena, p.terms.items, p.terms.count * sizeof(kiln_term));
        for (uint32_t i = 0; i < rule->term_count; i++)
            rule->uses_axes |= rule->terms[i].op == KILN_OP_AXIS;
    }
    free(p.terms.items);
    return rule;
}
