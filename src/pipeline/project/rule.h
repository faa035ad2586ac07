/* Rules: C expressions over axes. They can be evaluated when only some axes have values, which is what lets a walk drop
 * a whole branch at once. */
#ifndef KILN_PROJECT_RULE_H
#define KILN_PROJECT_RULE_H

#include "core/buffer.h"
#include "core/report.h"
#include "core/table.h"

/* A value is a double. Whole numbers are exact up to this; each text is a number of its own, far above. */
#define KILN_LARGEST_NUMBER 9007199254740992.0
#define KILN_FIRST_TEXT 1152921504606846976.0

typedef struct kiln_value {
    double number;
    bool is_real; /* Written with a point or an exponent, so `/` does not truncate. */
} kiln_value;

/* `texts` numbers the values that are not numbers. */
kiln_value kiln_value_of(const char *text, kiln_table *texts);
const char *kiln_text_of(kiln_value value, const kiln_table *texts);

typedef struct kiln_range {
    double low, high;
    bool may_fail; /* By dividing by zero, overflowing, or doing sums with text. Certain if low > high. */
} kiln_range;

typedef enum kiln_operator {
    KILN_OP_CONSTANT,
    KILN_OP_AXIS,
    KILN_OP_NOT,
    KILN_OP_NEGATE,
    KILN_OP_INVERT,
    KILN_OP_MULTIPLY,
    KILN_OP_DIVIDE,
    KILN_OP_REMAINDER,
    KILN_OP_ADD,
    KILN_OP_SUBTRACT,
    KILN_OP_SHIFT_LEFT,
    KILN_OP_SHIFT_RIGHT,
    KILN_OP_LESS,
    KILN_OP_LESS_EQUAL,
    KILN_OP_GREATER,
    KILN_OP_GREATER_EQUAL,
    KILN_OP_EQUAL,
    KILN_OP_NOT_EQUAL,
    KILN_OP_BIT_AND,
    KILN_OP_BIT_XOR,
    KILN_OP_BIT_OR,
    KILN_OP_AND,
    KILN_OP_OR,
    KILN_OP_CHOOSE,
} kiln_operator;

typedef struct kiln_term {
    kiln_operator op;
    uint32_t operands[3]; /* Earlier terms; for an axis, its number. */
    uint32_t operand_count;
    kiln_value value; /* A constant's; for others only `is_real` counts. */
    bool is_target;   /* The constant is the name of the target. */
} kiln_term;

typedef struct kiln_rule {
    const char *text;
    kiln_location where;
    kiln_term *terms; /* The last is the whole. */
    uint32_t term_count;
    bool uses_axes;
} kiln_rule;

typedef struct kiln_rule_names {
    /* Makes `term` an axis or a constant. False, after reporting it, for an unknown name. */
    bool (*resolve)(void *user, const char *name, kiln_location where, kiln_term *term);
    void *user;
    kiln_table *texts;
} kiln_rule_names;

/* Null after an error. */
kiln_rule *kiln_rule_parse(const char *text, kiln_location where, const kiln_rule_names *names, kiln_arena *arena,
                           const kiln_reporter *reporter);

typedef enum kiln_verdict {
    KILN_VERDICT_FALSE,
    KILN_VERDICT_TRUE,
    KILN_VERDICT_OPEN, /* It depends on axes without a value; if there are none, it cannot be worked out. */
} kiln_verdict;

/* `scratch` has room for each term. For an open verdict, appends to `remainder`, if given, what is left of the rule:
 * two assignments that leave the same remainder get the same verdict however they go on. */
kiln_verdict kiln_rule_evaluate(const kiln_rule *rule, const kiln_range *axes, kiln_range *scratch,
                                kiln_buffer *remainder);

/* Reports that the rule cannot be worked out, `with` some axis values or none. */
void kiln_rule_report_open(const kiln_rule *rule, const char *with, const kiln_reporter *reporter);

#endif
