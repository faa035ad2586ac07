/* What a graph computes. Equal values are one object, named by their structure alone, and constants are folded as
 * values are made. So node names, their order and dead branches leave no trace. */
#ifndef KILN_MATERIAL_VALUE_H
#define KILN_MATERIAL_VALUE_H

#include "pipeline/material/graph.h"

typedef enum kiln_material_op {
    KILN_VALUE_CONSTANT,
    KILN_VALUE_INPUT,     /* `index` is a kiln_material_input. */
    KILN_VALUE_PARAMETER, /* `text` is its name. Numbers, a texture, or a switch that is a uniform. */
    KILN_VALUE_SPECIALIZED,
    KILN_VALUE_SWIZZLE, /* `text` is letters of xyzw. */
    KILN_VALUE_CONSTRUCT,
    KILN_VALUE_FORMULA, /* `text` is HLSL in which $N is operand N, and &N is its sampler. */
    KILN_VALUE_BRANCH,  /* A switch that is known only at run time, then its two sides. */
    KILN_VALUE_CUSTOM,  /* `text` is a function from its parameter list on. */
} kiln_material_op;

typedef struct kiln_material_value {
    kiln_material_op op;
    kiln_material_type type; /* Numbers or a texture. */
    uint32_t index;
    float numbers[4];
    const char *text;
    const char *includes; /* Lines that it needs at the top of the shader. May be null. */
    uint32_t operand_count;
    const struct kiln_material_value *const *operands;

    /* The rest is filled in by kiln_value_make, and covers all that it depends on. */
    uint64_t hash[2];
    uint32_t depth;
    uint32_t inputs;        /* A bit for each kiln_material_input. */
    const char *pixel_only; /* The name of something that only a pixel shader has. May be null. */
} kiln_material_value;

/* All zero is empty. */
typedef struct kiln_value_pool {
    kiln_table values;
    kiln_arena arena;
    kiln_buffer key;
} kiln_value_pool;

void kiln_value_pool_free(kiln_value_pool *pool);

static inline uint32_t kiln_value_width(const kiln_material_value *value) {
    return (uint32_t)value->type + 1;
}

/* Copies `draft`, with its text and its list of operands, unless there is an equal value already. */
const kiln_material_value *kiln_value_make(kiln_value_pool *pool, const kiln_material_value *draft);
const kiln_material_value *kiln_value_constant(kiln_value_pool *pool, const float *numbers, uint32_t width);
const kiln_material_value *kiln_value_scalar(kiln_value_pool *pool, float number);
/* Whether it is a constant with that number in every channel. */
bool kiln_value_is(const kiln_material_value *value, float number);
const kiln_material_value *kiln_value_swizzle(kiln_value_pool *pool, const kiln_material_value *value,
                                              const char *xyzw);
/* `value` is one number, or as wide already. */
const kiln_material_value *kiln_value_widen(kiln_value_pool *pool, const kiln_material_value *value, uint32_t width);
/* The parts have at most four channels in all. */
const kiln_material_value *kiln_value_construct(kiln_value_pool *pool, const kiln_material_value *const *parts,
                                                uint32_t count);

/* intrinsics.c */

typedef struct kiln_intrinsic {
    const char *name;
    /* A letter for each argument: 1 to 4 is that many numbers, and all that are `n` are widened to each other. */
    const char *takes;
    char gives;
    uint32_t flags;
    const char *hlsl;
    double (*fold)(const double *arguments); /* For one channel. May be null. */
} kiln_intrinsic;

enum {
    KILN_INTRINSIC_COMMUTES = 1 << 0,
    KILN_INTRINSIC_PIXEL_ONLY = 1 << 1,
    KILN_INTRINSIC_NOISE = 1 << 2,
    KILN_INTRINSIC_POST_PROCESS = 1 << 3,
};

/* A null name ends it. Operators are here too, under their signs. */
extern const kiln_intrinsic kiln_intrinsics[];

const kiln_intrinsic *kiln_intrinsic_find(const char *name);
/* The arguments have the widths that it takes. */
const kiln_material_value *kiln_intrinsic_apply(kiln_value_pool *pool, const kiln_intrinsic *intrinsic,
                                                const kiln_material_value *const *arguments);

#endif
