/* Works an expression out while it reads it. */
#include "pipeline/material/evaluate.h"

#include "core/number.h"
#include "core/text.h"
#include "system/decode.h"

enum {
    MOST_ARGUMENTS = 32,
    MOST_DEPTH = 250,
    MOST_VALUE_DEPTH = 2000,
    MOST_STEPS = 1000000
};

typedef struct expression_parser {
    kiln_site site;
    kiln_frame *frame;
    const char *text, *at;
    bool is_own;
} expression_parser;

static kiln_site here(expression_parser *p) {
    p->at += strspn(p->at, " \t\r\n");
    return (kiln_site){p->site.evaluator, p->site.node, p->is_own ? (size_t)(p->at - p->text) : p->site.offset};
}

static bool take(expression_parser *p, const char *sign) {
    here(p);
    bool is_next = kiln_starts_with(p->at, sign);
    p->at += is_next ? strlen(sign) : 0;
    return is_next;
}

static bool expected(expression_parser *p, const char *what) {
    kiln_site site = here(p);
    if (*p->at & 0x80)
        return kiln_site_fail(site, "material.syntax", "expected %s before %s in '%.*s'", what,
                              kiln_describe_character(p->at, &p->site.evaluator->arena), (int)strcspn(p->at, "\n"),
                              p->at);
    if (*p->at)
        return kiln_site_fail(site, "material.syntax", "expected %s before '%.*s'", what, (int)strcspn(p->at, "\n"),
                              p->at);
    bool is_cut = !p->site.node->quoted && strchr(p->text, '(');
    return kiln_site_fail(site, "material.syntax", "expected %s at the end%s", what,
                          is_cut ? "; " KILN_COMMA_HINT : "");
}

static const char *take_word(expression_parser *p) {
    here(p);
    kiln_span word = kiln_word_at(p->at);
    p->at += word.size;
    return kiln_arena_copy(&p->site.evaluator->arena, word.data, word.size);
}

static bool parse_whole(expression_parser *p, kiln_operand *out);

static const char *take_argument_name(expression_parser *p) {
    const char *start = p->at, *name = take_word(p);
    if (*name && !take(p, "==") && take(p, "="))
        return name;
    p->at = start;
    return NULL;
}

static bool parse_call(expression_parser *p, kiln_site site, const char *name, kiln_operand *out) {
    const kiln_parameter_set *function = kiln_frame_function(p->frame, name);
    KILN_ARRAY(kiln_operand) arguments = {0};
    const char *names[MOST_ARGUMENTS] = {0};
    bool ok = true;
    while (ok && !take(p, ")")) {
        if (arguments.count == MOST_ARGUMENTS) {
            ok = kiln_site_fail(site, "material.limit", "a call can have at most %d arguments", MOST_ARGUMENTS);
            break;
        }
        kiln_operand argument = {0};
        ok = !arguments.count || take(p, ",") || expected(p, "',' or ')'");
        names[arguments.count] = function ? take_argument_name(p) : NULL;
        ok = ok && parse_whole(p, &argument);
        KILN_PUSH(arguments, argument);
    }
    uint32_t count = (uint32_t)arguments.count;
    ok = ok && (function ? kiln_evaluate_function(site, function, arguments.items, names, count, out)
                         : kiln_call(site, p->frame, name, arguments.items, count, out));
    free(arguments.items);
    return ok;
}

static bool parse_primary(expression_parser *p, kiln_operand *out) {
    kiln_site site = here(p);
    if (take(p, "("))
        return parse_whole(p, out) && (take(p, ")") || expected(p, "')'"));
    if (kiln_is_digit(p->at[*p->at == '.'])) {
        float number;
        size_t length = kiln_read_float(p->at, &number);
        if (!length)
            return kiln_site_fail(site, "material.syntax", "this number is too large");
        p->at += length + (p->at[length] == 'f');
        *out = kiln_operand_of(kiln_value_scalar(site.evaluator->pool, number));
        return true;
    }
    const char *name = take_word(p);
    if (!*name)
        return expected(p, "a value");
    return take(p, "(") ? parse_call(p, site, name, out) : kiln_evaluate_name(site, p->frame, name, out);
}

static bool parse_unary(expression_parser *p, kiln_operand *out) {
    kiln_site site = here(p);
    kiln_evaluator *evaluator = site.evaluator;
    if (evaluator->depth >= MOST_DEPTH || ++evaluator->steps > MOST_STEPS)
        return kiln_site_fail(site, "material.limit",
                              "the graph nests more than %d deep or has more than %d operations", MOST_DEPTH,
                              MOST_STEPS);
    evaluator->depth++;
    const char *sign = take(p, "-") ? "-x" : take(p, "!") ? "!" : take(p, "+") ? "" : NULL;
    bool ok = sign ? parse_unary(p, out) : parse_primary(p, out);
    if (ok && sign && *sign)
        ok = kiln_call(site, p->frame, sign, (kiln_operand[]){*out}, 1, out);
    while (ok && !sign && take(p, ".")) {
        kiln_site member = here(p);
        const char *name = take_word(p);
        ok = *name ? kiln_operand_member(member, name, out) : expected(p, "channels, as in .xyz,");
    }
    evaluator->depth--;
    return ok;
}

static bool parse_binary(expression_parser *p, int weakest, kiln_operand *out) {
    static const struct {
        const char *sign, *function;
        int strength;
    } operators[] = {{"||", "||", 1}, {"&&", "&&", 2}, {"==", "==", 3}, {"!=", "!=", 3}, {"<=", "<=", 4},
                     {">=", ">=", 4}, {"<", "<", 4},   {">", ">", 4},   {"+", "+", 5},   {"-", "-", 5},
                     {"*", "*", 6},   {"/", "/", 6},   {"%", "fmod", 6}};
    if (!parse_unary(p, out))
        return false;
    for (;;) {
        kiln_site site = here(p);
        if (out->value && out->value->depth > MOST_VALUE_DEPTH)
            return kiln_site_fail(site, "material.limit", "this ends a chain of more than %d operations",
                                  MOST_VALUE_DEPTH);
        size_t i = 0;
        while (i < KILN_COUNT(operators) && (operators[i].strength < weakest || !take(p, operators[i].sign)))
            i++;
        if (i == KILN_COUNT(operators))
            return true;
        kiln_operand sides[2] = {*out};
        if (!parse_binary(p, operators[i].strength + 1, &sides[1]) ||
            !kiln_call(site, p->frame, operators[i].function, sides, 2, out))
            return false;
    }
}

static bool parse_whole(expression_parser *p, kiln_operand *out) {
    if (!parse_binary(p, 1, out))
        return false;
    kiln_site site = here(p);
    if (!take(p, "?"))
        return true;
    kiln_operand parts[3] = {*out};
    site.evaluator->depth++;
    bool ok = parse_whole(p, &parts[1]) && (take(p, ":") || expected(p, "':'")) && parse_whole(p, &parts[2]);
    site.evaluator->depth--;
    return ok &&
           kiln_call(site, p->frame, parts[0].type == KILN_TYPE_SWITCH ? "static_switch" : "select", parts, 3, out);
}

bool kiln_evaluate_expression(kiln_site site, kiln_frame *frame, const char *text, bool is_own, kiln_operand *out) {
    expression_parser p = {site, frame, text, text, is_own};
    if (!parse_whole(&p, out))
        return false;
    here(&p);
    return !*p.at || expected(&p, "an operator");
}
