/* The operations that become one HLSL expression, and how they fold. */
#include "pipeline/material/value.h"

#include "core/text.h"

#include <float.h>
#include <math.h>

static double saturated(double x) {
    return fmin(fmax(x, 0), 1);
}

static double smooth(double t) {
    return t * t * (3 - 2 * t);
}

/* Where HLSL leaves the result to the GPU, these give NaN, and nothing is folded. */
#define FOLDS(X)                                                                         \
    X(add, x[0] + x[1])                                                                  \
    X(subtract, x[0] - x[1])                                                             \
    X(multiply, x[0] * x[1])                                                             \
    X(divide, x[0] / x[1])                                                               \
    X(fmod, fmod(x[0], x[1]))                                                            \
    X(negate, -x[0])                                                                     \
    X(abs, fabs(x[0]))                                                                   \
    X(sign, (x[0] > 0) - (x[0] < 0))                                                     \
    X(floor, floor(x[0]))                                                                \
    X(ceil, ceil(x[0]))                                                                  \
    X(round, nearbyint(x[0]))                                                            \
    X(trunc, trunc(x[0]))                                                                \
    X(frac, x[0] - floor(x[0]))                                                          \
    X(saturate, saturated(x[0]))                                                         \
    X(sqrt, sqrt(x[0]))                                                                  \
    X(rsqrt, 1 / sqrt(x[0]))                                                             \
    X(exp, exp(x[0]))                                                                    \
    X(exp2, exp2(x[0]))                                                                  \
    X(log, log(x[0]))                                                                    \
    X(log2, log2(x[0]))                                                                  \
    X(sin, sin(x[0]))                                                                    \
    X(cos, cos(x[0]))                                                                    \
    X(tan, tan(x[0]))                                                                    \
    X(asin, asin(x[0]))                                                                  \
    X(acos, acos(x[0]))                                                                  \
    X(atan, atan(x[0]))                                                                  \
    X(sinh, sinh(x[0]))                                                                  \
    X(cosh, cosh(x[0]))                                                                  \
    X(tanh, tanh(x[0]))                                                                  \
    X(atan2, atan2(x[0], x[1]))                                                          \
    X(pow, x[0] < 0 ? NAN : pow(x[0], x[1]))                                             \
    X(min, fmin(x[0], x[1]))                                                             \
    X(max, fmax(x[0], x[1]))                                                             \
    X(step, x[1] >= x[0])                                                                \
    X(clamp, fmin(fmax(x[0], x[1]), x[2]))                                               \
    X(lerp, x[0] + (x[1] - x[0]) * x[2])                                                 \
    X(smoothstep, x[0] == x[1] ? NAN : smooth(saturated((x[2] - x[0]) / (x[1] - x[0])))) \
    X(zero, 0 * x[0])

#define DEFINE_FOLD(name, expression)            \
    static double fold_##name(const double *x) { \
        return (expression);                     \
    }
FOLDS(DEFINE_FOLD)

#define UNARY(name) \
    { #name, "n", 'n', 0, #name "($0)", fold_##name }

const kiln_intrinsic kiln_intrinsics[] = {
    {"+", "nn", 'n', KILN_INTRINSIC_COMMUTES, "$0 + $1", fold_add},
    {"-", "nn", 'n', 0, "$0 - $1", fold_subtract},
    {"*", "nn", 'n', KILN_INTRINSIC_COMMUTES, "$0 * $1", fold_multiply},
    {"/", "nn", 'n', 0, "$0 / $1", fold_divide},
    {"-x", "n", 'n', 0, "-$0", fold_negate},
    /* Compilers disagree about the sign of fmod() and %. */
    {"fmod", "nn", 'n', 0, "$0 - $1 * trunc($0 / $1)", fold_fmod},
    UNARY(abs),
    UNARY(sign),
    UNARY(floor),
    UNARY(ceil),
    UNARY(round),
    UNARY(trunc),
    UNARY(frac),
    UNARY(saturate),
    UNARY(sqrt),
    UNARY(rsqrt),
    UNARY(exp),
    UNARY(exp2),
    UNARY(log),
    UNARY(log2),
    UNARY(sin),
    UNARY(cos),
    UNARY(tan),
    UNARY(asin),
    UNARY(acos),
    UNARY(atan),
    UNARY(sinh),
    UNARY(cosh),
    UNARY(tanh),
    {"atan2", "nn", 'n', 0, "atan2($0, $1)", fold_atan2},
    {"pow", "nn", 'n', 0, "pow($0, $1)", fold_pow},
    {"min", "nn", 'n', KILN_INTRINSIC_COMMUTES, "min($0, $1)", fold_min},
    {"max", "nn", 'n', KILN_INTRINSIC_COMMUTES, "max($0, $1)", fold_max},
    {"step", "nn", 'n', 0, "step($0, $1)", fold_step},
    {"clamp", "nnn", 'n', 0, "clamp($0, $1, $2)", fold_clamp},
    {"lerp", "nnn", 'n', 0, "lerp($0, $1, $2)", fold_lerp},
    {"smoothstep", "nnn", 'n', 0, "smoothstep($0, $1, $2)", fold_smoothstep},
    {"select", "1nn", 'n', 0, "$0 != 0.0 ? $1 : $2", NULL},
    {"dot", "nn", '1', KILN_INTRINSIC_COMMUTES, "dot($0, $1)", NULL},
    {"length", "n", '1', 0, "length($0)", NULL},
    {"normalize", "n", 'n', 0, "normalize($0)", NULL},
    {"cross", "33", '3', 0, "cross($0, $1)", NULL},
    {"refract", "331", '3', 0, "refract($0, $1, $2)", NULL},
    {"ddx", "n", 'n', KILN_INTRINSIC_PIXEL_ONLY, "ddx($0)", fold_zero},
    {"ddy", "n", 'n', KILN_INTRINSIC_PIXEL_ONLY, "ddy($0)", fold_zero},
    {"noise", "3", '1', KILN_INTRINSIC_NOISE, "kiln_noise($0)", NULL},
    {"fractal_noise", "31", '1', KILN_INTRINSIC_NOISE, "kiln_fractal_noise($0, $1)", NULL},
    {"scene_color", "2", '4', KILN_INTRINSIC_POST_PROCESS, "scene_color($0)", NULL},
    {"scene_depth", "2", '1', KILN_INTRINSIC_POST_PROCESS, "scene_depth($0)", NULL},
    {0},
};

const kiln_intrinsic *kiln_intrinsic_find(const char *name) {
    for (const kiln_intrinsic *intrinsic = kiln_intrinsics; intrinsic->name; intrinsic++)
        if (kiln_text_equal(intrinsic->name, name))
            return intrinsic;
    return NULL;
}

static double dot_of(const kiln_material_value *a, const kiln_material_value *b) {
    double sum = 0;
    for (uint32_t i = 0; i < kiln_value_width(a); i++)
        sum += (double)a->numbers[i] * b->numbers[i];
    return sum;
}

static double fold_channel(const kiln_intrinsic *intrinsic, const kiln_material_value *const *v, uint32_t i) {
    const float *a = v[0]->numbers, *b = v[1]->numbers;
    if (intrinsic->fold)
        return intrinsic->fold((const double[]){a[i], b[i], v[2]->numbers[i]});
    if (kiln_text_equal(intrinsic->name, "dot"))
        return dot_of(v[0], v[1]);
    if (kiln_text_equal(intrinsic->name, "length"))
        return sqrt(dot_of(v[0], v[0]));
    if (kiln_text_equal(intrinsic->name, "normalize"))
        return a[i] / sqrt(dot_of(v[0], v[0]));
    if (kiln_text_equal(intrinsic->name, "cross"))
        return (double)a[(i + 1) % 3] * b[(i + 2) % 3] - (double)a[(i + 2) % 3] * b[(i + 1) % 3];
    return NAN;
}

static const kiln_material_value *fold(kiln_value_pool *pool, const kiln_intrinsic *intrinsic,
                                       const kiln_material_value *const *v, uint32_t width) {
    if (v[0]->op != KILN_VALUE_CONSTANT || v[1]->op != KILN_VALUE_CONSTANT || v[2]->op != KILN_VALUE_CONSTANT)
        return NULL;
    float numbers[4];
    for (uint32_t i = 0; i < width; i++) {
        double number = fold_channel(intrinsic, v, i);
        if (!isfinite(number) || fabs(number) > FLT_MAX)
            return NULL;
        numbers[i] = (float)number;
    }
    return kiln_value_constant(pool, numbers, width);
}

/* The argument that is the whole result, or -1. As shader compilers do, this takes every number to be finite. */
static int simplify(const kiln_intrinsic *intrinsic, const kiln_material_value *const *v) {
    double (*kind)(const double *) = intrinsic->fold;
    for (int side = 0; side < 2; side++) {
        if ((kind == fold_add && kiln_value_is(v[side], 0)) ||
            (kind == fold_multiply && (kiln_value_is(v[side], 1) || kiln_value_is(v[!side], 0))))
            return !side;
        if (kind == fold_lerp && (kiln_value_is(v[2], (float)side) || v[0] == v[1]))
            return side;
    }
    if ((kind == fold_subtract && kiln_value_is(v[1], 0)) ||
        ((kind == fold_divide || kind == fold_pow) && kiln_value_is(v[1], 1)) ||
        ((kind == fold_min || kind == fold_max) && v[0] == v[1]))
        return 0;
    if (kiln_text_equal(intrinsic->name, "select") && (v[0]->op == KILN_VALUE_CONSTANT || v[1] == v[2]))
        return kiln_value_is(v[0], 0) ? 2 : 1;
    return -1;
}

const kiln_material_value *kiln_intrinsic_apply(kiln_value_pool *pool, const kiln_intrinsic *intrinsic,
                                                const kiln_material_value *const *arguments) {
    uint32_t count = (uint32_t)strlen(intrinsic->takes);
    const kiln_material_value *v[3] = {arguments[0], arguments[count > 1], arguments[count - 1]};
    uint32_t width = intrinsic->gives == 'n' ? kiln_value_width(v[2]) : (uint32_t)(intrinsic->gives - '0');
    const kiln_material_value *result = fold(pool, intrinsic, v, width);
    if (result)
        return result;
    int same = simplify(intrinsic, v);
    if (same >= 0)
        return v[same];
    /* Not every compiler has these for a single number. */
    static const char *const for_one_number[][2] = {{"dot", "*"}, {"length", "abs"}, {"normalize", "sign"}};
    for (size_t i = 0; i < KILN_COUNT(for_one_number) && kiln_value_width(v[0]) == 1; i++)
        if (kiln_text_equal(intrinsic->name, for_one_number[i][0]))
            return kiln_intrinsic_apply(pool, kiln_intrinsic_find(for_one_number[i][1]), v);
    if (count == 2 && intrinsic->flags & KILN_INTRINSIC_COMMUTES && v[0]->hash[0] > v[1]->hash[0]) {
        v[0] = arguments[1];
        v[1] = arguments[0];
    }
    return kiln_value_make(
        pool, &(kiln_material_value){
                  KILN_VALUE_FORMULA, (kiln_material_type)(width - 1), .text = intrinsic->hlsl,
                  .includes = intrinsic->flags & KILN_INTRINSIC_NOISE ? "#include \"kiln/noise.hlsli\"\n" : NULL,
                  .operand_count = count, .operands = v,
                  .pixel_only = intrinsic->flags & KILN_INTRINSIC_PIXEL_ONLY ? intrinsic->name : NULL});
}
