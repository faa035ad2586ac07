/* What Kiln must know of a custom node's HLSL before a compiler sees it. */
#ifndef KILN_MATERIAL_CUSTOM_H
#define KILN_MATERIAL_CUSTOM_H

#include "pipeline/material/evaluate.h"

typedef struct kiln_custom_code {
    bool is_expression;     /* And not a function's body. */
    const char *pixel_only; /* The name of something that only a pixel shader has. May be null. */
    const char *undefines;  /* Lines that keep its macros from the code after it. */
} kiln_custom_code;

/* Refuses a brace, comment or #if that is left open, which would put the compiler's complaint far from its cause. */
bool kiln_custom_scan(kiln_evaluator *evaluator, const kiln_node *code, kiln_custom_code *found);

#endif
