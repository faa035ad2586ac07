/* From a graph and its static parameters to values. Every node and both sides of every switch are worked out, so a
 * fault shows before the instance that needs it exists. */
#ifndef KILN_MATERIAL_EVALUATE_H
#define KILN_MATERIAL_EVALUATE_H

#include "pipeline/material/parameters.h"
#include "pipeline/material/terms.h"
#include "pipeline/material/value.h"

/* When the value of an axis or a switch is known. */
typedef enum kiln_choice_time {
    KILN_CHOSEN_AT_BUILD,
    KILN_CHOSEN_BY_CONSTANT,
    KILN_CHOSEN_BY_UNIFORM,
} kiln_choice_time;

/* `times` is from names to numbers. */
kiln_choice_time kiln_choice_time_of(const kiln_table *times, const char *name);

typedef struct kiln_custom_node {
    const char *text; /* That of its value. */
    const kiln_node *code;
} kiln_custom_node;

typedef KILN_ARRAY(kiln_custom_node) kiln_custom_list;

/* Set the first four. */
typedef struct kiln_evaluator {
    kiln_material_files *files;
    kiln_value_pool *pool;
    const kiln_table *choice_times;
    kiln_material_domain domain;
    kiln_custom_list customs; /* Release `items` with free(). */
    kiln_arena arena;
    uint32_t depth, steps;
} kiln_evaluator;

bool kiln_evaluate_material(kiln_evaluator *evaluator, const kiln_parameter_set *binding,
                            const kiln_material_value *outputs[KILN_OUT_COUNT]);

/* The rest is shared by evaluate.c, expression.c and calls.c. Each function that can fail reports why. */

typedef struct kiln_operand {
    kiln_material_type type;
    uint32_t mask;
    const kiln_material_value *value; /* A switch is 0 or 1, and a layer's weight is its texture, or null if absent. */
    const kiln_parameter_set *function; /* For a record: the one that gave it. */
    const struct kiln_operand *members; /* Of a record, in the order of that function's outputs. */
} kiln_operand;

/* One use of a graph. */
typedef struct kiln_frame {
    const kiln_parameter_set *binding;
    const kiln_operand *arguments; /* For the graph's inputs. Without a binding they are a, b, c and so on. */
    struct kiln_frame_node *nodes;
    const struct kiln_frame_node *current;
} kiln_frame;

typedef struct kiln_site {
    kiln_evaluator *evaluator;
    const kiln_node *node;
    size_t offset; /* In its text. */
} kiln_site;

/* evaluate.c */
bool kiln_site_fail(kiln_site site, const char *id, const char *format, ...) KILN_PRINTF(3, 4);
bool kiln_evaluate_name(kiln_site site, kiln_frame *frame, const char *name, kiln_operand *out);
/* Null unless the frame has a function of that name. */
const kiln_parameter_set *kiln_frame_function(const kiln_frame *frame, const char *name);
/* `names` has an item for each argument, null where it is given by position. */
bool kiln_evaluate_function(kiln_site site, const kiln_parameter_set *function, const kiln_operand *arguments,
                            const char *const *names, uint32_t count, kiln_operand *out);

/* expression.c: `is_own` says that `text` is the site's node's, so that errors can point into it. */
bool kiln_evaluate_expression(kiln_site site, kiln_frame *frame, const char *text, bool is_own, kiln_operand *out);

/* calls.c */
static inline kiln_operand kiln_operand_of(const kiln_material_value *value) {
    return (kiln_operand){.type = value->type, .value = value};
}
/* One number passes for a vector, and a switch for a number. `what` takes the operand. */
bool kiln_operand_convert(kiln_site site, const char *what, kiln_material_type type, kiln_operand *operand);
/* A built-in function, or an operator. */
bool kiln_call(kiln_site site, const kiln_frame *frame, const char *name, const kiln_operand *arguments, uint32_t count,
               kiln_operand *out);
bool kiln_operand_member(kiln_site site, const char *name, kiln_operand *operand);

/* custom.c: what Kiln must know of a custom node's HLSL before a compiler sees it. */

typedef struct kiln_custom_code {
    bool is_expression;     /* And not a function's body. */
    const char *pixel_only; /* The name of something that only a pixel shader has. May be null. */
    const char *undefines;  /* Lines that keep its macros from the code after it. */
} kiln_custom_code;

/* Refuses a brace, comment or #if that is left open, which would put the compiler's complaint far from its cause. */
bool kiln_custom_scan(kiln_evaluator *evaluator, const kiln_node *code, kiln_custom_code *found);

#endif
