/* Interval arithmetic: each term gets a range that holds its value however the open axes are filled in. */
#include "pipeline/project/rule.h"

#include <math.h>

static const kiln_range failure = {1, 0, true};
static const kiln_range anything = {-KILN_LARGEST_NUMBER, KILN_LARGEST_NUMBER, true};

static kiln_range exactly(double value) {
    return fabs(value) < KILN_LARGEST_NUMBER ? (kiln_range){value + 0.0, value + 0.0, false} : failure;
}

static bool has_failed(kiln_range range) {
    return range.low > range.high;
}

static bool is_known(kiln_range range) {
    return range.low == range.high && !range.may_fail;
}

/* Text is neither true nor false, or `off` and a misspelt `flase` would pass for true. */
static kiln_verdict verdict_of(kiln_range range) {
    if (range.may_fail || range.high >= KILN_FIRST_TEXT)
        return KILN_VERDICT_OPEN;
    if (range.low > 0 || range.high < 0)
        return KILN_VERDICT_TRUE;
    return range.low == range.high ? KILN_VERDICT_FALSE : KILN_VERDICT_OPEN;
}

static kiln_range truth(bool surely_true, bool surely_false) {
    return (kiln_range){surely_true, !surely_false, false};
}

static kiln_range between(double a, double b, double c, double d) {
    kiln_range range = {fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d)), false};
    if (range.low == range.high)
        return exactly(range.low);
    return range.low > -KILN_LARGEST_NUMBER && range.high < KILN_LARGEST_NUMBER ? range : anything;
}

static kiln_range divide(kiln_range a, kiln_range b, bool is_real) {
    if (b.low <= 0 && b.high >= 0)
        return b.low == b.high ? failure : anything;
    if (is_real)
        return between(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    int64_t quotients[4];
    for (int i = 0; i < 4; i++)
        quotients[i] = (int64_t)(i & 1 ? a.high : a.low) / (int64_t)(i & 2 ? b.high : b.low);
    return between((double)quotients[0], (double)quotients[1], (double)quotients[2], (double)quotients[3]);
}

static kiln_range whole_operation(kiln_operator op, int64_t a, int64_t b) {
    bool bad_shift = b < 0 || b > 52;
    switch (op) {
    case KILN_OP_REMAINDER: return b ? exactly((double)(a % b)) : failure;
    case KILN_OP_SHIFT_LEFT: return bad_shift ? failure : exactly(ldexp((double)a, (int)b));
    case KILN_OP_SHIFT_RIGHT: return bad_shift ? failure : exactly(floor(ldexp((double)a, (int)-b)));
    case KILN_OP_BIT_AND: return exactly((double)(a & b));
    case KILN_OP_BIT_XOR: return exactly((double)(a ^ b));
    case KILN_OP_BIT_OR: return exactly((double)(a | b));
    default: return exactly((double)~a);
    }
}

static kiln_range on_whole_numbers(kiln_operator op, kiln_range a, kiln_range b, bool has_real) {
    if (a.low == a.high && b.low == b.high)
        return a.low == trunc(a.low) && b.low == trunc(b.low) ? whole_operation(op, (int64_t)a.low, (int64_t)b.low)
                                                              : failure;
    if (has_real || a.low < 0 || b.low < 0)
        return anything;
    if (op == KILN_OP_BIT_AND)
        return between(0, 0, 0, fmin(a.high, b.high));
    if (op == KILN_OP_BIT_OR || op == KILN_OP_BIT_XOR) {
        double low = op == KILN_OP_BIT_OR ? fmax(a.low, b.low) : 0;
        return between(low, low, low, a.high + b.high);
    }
    return op == KILN_OP_REMAINDER && b.low > 0 ? between(0, 0, 0, b.high - 1) : anything;
}

static kiln_range calculate(const kiln_term *term, kiln_range a, kiln_range b, bool has_real) {
    if (term->op == KILN_OP_EQUAL || term->op == KILN_OP_NOT_EQUAL) {
        bool same = a.low == a.high && b.low == b.high && a.low == b.low, apart = a.high < b.low || b.high < a.low;
        return term->op == KILN_OP_EQUAL ? truth(same, apart) : truth(apart, same);
    }
    if (a.high >= KILN_FIRST_TEXT || b.high >= KILN_FIRST_TEXT)
        return a.low >= KILN_FIRST_TEXT || b.low >= KILN_FIRST_TEXT ? failure : anything;
    switch (term->op) {
    case KILN_OP_NOT: return truth(a.low == 0 && a.high == 0, a.low > 0 || a.high < 0);
    case KILN_OP_NEGATE: return between(-a.low, -a.low, -a.high, -a.high);
    case KILN_OP_ADD: return between(a.low + b.low, a.low + b.low, a.high + b.high, a.high + b.high);
    case KILN_OP_SUBTRACT: return between(a.low - b.high, a.low - b.high, a.high - b.low, a.high - b.low);
    case KILN_OP_MULTIPLY: return between(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    case KILN_OP_DIVIDE: return divide(a, b, has_real);
    case KILN_OP_LESS: return truth(a.high < b.low, a.low >= b.high);
    case KILN_OP_LESS_EQUAL: return truth(a.high <= b.low, a.low > b.high);
    case KILN_OP_GREATER: return truth(a.low > b.high, a.high <= b.low);
    case KILN_OP_GREATER_EQUAL: return truth(a.low >= b.high, a.high < b.low);
    default: return on_whole_numbers(term->op, a, b, has_real);
    }
}

/* A side that decides does so even if the other fails, so `B != 0 && A / B` is safe in either order. */
static kiln_range connect(kiln_verdict decider, kiln_range a, kiln_range b) {
    kiln_verdict left = verdict_of(a), right = verdict_of(b);
    if (left == decider || right == decider)
        return exactly(decider);
    if (left != KILN_VERDICT_OPEN && right != KILN_VERDICT_OPEN)
        return exactly(!decider);
    if ((has_failed(a) || left != KILN_VERDICT_OPEN) && (has_failed(b) || right != KILN_VERDICT_OPEN))
        return failure;
    return (kiln_range){0, 1, a.may_fail || b.may_fail || fmax(a.high, b.high) >= KILN_FIRST_TEXT};
}

static kiln_range choose(kiln_range condition, kiln_range yes, kiln_range no) {
    kiln_verdict verdict = verdict_of(condition);
    if (verdict != KILN_VERDICT_OPEN)
        return verdict == KILN_VERDICT_TRUE ? yes : no;
    if (has_failed(condition))
        return failure;
    return (kiln_range){fmin(fmin(yes.low, yes.high), fmin(no.low, no.high)),
                        fmax(fmax(yes.low, yes.high), fmax(no.low, no.high)),
                        condition.may_fail || condition.high >= KILN_FIRST_TEXT || yes.may_fail || no.may_fail};
}

static kiln_range evaluate(const kiln_rule *rule, const kiln_term *term, const kiln_range *axes,
                           const kiln_range *done) {
    if (term->op == KILN_OP_CONSTANT)
        return (kiln_range){term->value.number, term->value.number, false};
    if (term->op == KILN_OP_AXIS)
        return axes[term->operands[0]];
    uint32_t first = term->operands[0], second = term->operands[term->operand_count > 1];
    kiln_range a = done[first], b = done[second];
    if (term->op == KILN_OP_CHOOSE)
        return choose(a, b, done[term->operands[2]]);
    if (term->op == KILN_OP_AND || term->op == KILN_OP_OR)
        return connect(term->op == KILN_OP_OR ? KILN_VERDICT_TRUE : KILN_VERDICT_FALSE, a, b);
    if (has_failed(a) || has_failed(b))
        return failure;
    kiln_range range = calculate(term, a, b, rule->terms[first].value.is_real || rule->terms[second].value.is_real);
    range.may_fail |= a.may_fail || b.may_fail;
    return range;
}

static void write_remainder(const kiln_rule *rule, uint32_t index, bool only_truth, const kiln_range *ranges,
                            kiln_buffer *out) {
    const kiln_term *term = &rule->terms[index];
    kiln_range range = ranges[index];
    if (has_failed(range)) {
        kiln_buffer_add_char(out, 'x');
    } else if (only_truth && verdict_of(range) != KILN_VERDICT_OPEN) {
        kiln_buffer_add_char(out, verdict_of(range) == KILN_VERDICT_TRUE ? 't' : 'f');
    } else if (is_known(range)) {
        kiln_buffer_add_char(out, '=');
        kiln_buffer_add(out, &range.low, sizeof range.low);
    } else {
        kiln_buffer_add_char(out, '(');
        bool is_logical = term->op == KILN_OP_AND || term->op == KILN_OP_OR || term->op == KILN_OP_NOT;
        kiln_verdict chosen = term->op == KILN_OP_CHOOSE ? verdict_of(ranges[term->operands[0]]) : KILN_VERDICT_OPEN;
        for (uint32_t i = 0; i < term->operand_count; i++)
            if (!(i == 1 && chosen == KILN_VERDICT_FALSE) && !(i == 2 && chosen == KILN_VERDICT_TRUE))
                write_remainder(rule, term->operands[i], is_logical || (term->op == KILN_OP_CHOOSE && i == 0), ranges,
                                out);
    }
}

kiln_verdict kiln_rule_evaluate(const kiln_rule *rule, const kiln_range *axes, kiln_range *scratch,
                                kiln_buffer *remainder) {
    for (uint32_t i = 0; i < rule->term_count; i++)
        scratch[i] = evaluate(rule, &rule->terms[i], axes, scratch);
    kiln_verdict verdict = verdict_of(scratch[rule->term_count - 1]);
    if (verdict == KILN_VERDICT_OPEN && remainder)
        write_remainder(rule, rule->term_count - 1, true, scratch, remainder);
    return verdict;
}

void kiln_rule_report_open(const kiln_rule *rule, const char *with, const kiln_reporter *reporter) {
    kiln_report(
        reporter, KILN_SEVERITY_ERROR, "rule.value", rule->where,
        "\"%.200s\" cannot be worked out%s%s: it divides by zero, passes 2^53, or takes text for a number or a truth "
        "(write true and false, not on and off, or compare with ==)",
        rule->text, *with ? " for " : "", with);
}
