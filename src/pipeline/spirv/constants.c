/* Evaluates constants, for the sizes of arrays and work groups. */
#include "pipeline/spirv/globals.h"

#include <spirv/unified1/spirv.h>

enum {
    WIDEST = 64,
    FIRST_PART_WORD = 3,    /* Of a composite. */
    FIRST_OPERAND_WORD = 4, /* Of an OpSpecConstantOp. */
    MOST_OPERANDS = 3
};

static const kiln_spirv_value unknown = {0};

static uint64_t cut(uint64_t number, uint32_t bits) {
    return bits < WIDEST ? number & ((UINT64_C(1) << bits) - 1) : number;
}

static int64_t with_sign(uint64_t number, uint32_t bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)((number ^ sign) - sign);
}

/* Zero, in the shape of a type. */
static kiln_spirv_value zero_of(const kiln_spirv_globals *globals, const kiln_spirv_global *type) {
    kiln_spirv_value value = {.count = 1};
    if (type->definition.opcode == SpvOpTypeVector) {
        value.count = kiln_spirv_word(type->definition, 3);
        type = kiln_spirv_operand(globals, type, 2);
    }
    if (type->definition.opcode == SpvOpTypeBool)
        value.bits = 1;
    else if (type->definition.opcode == SpvOpTypeInt)
        value.bits = kiln_spirv_word(type->definition, 2);
    return value.bits && value.bits <= WIDEST && value.count <= KILN_SPIRV_MOST_COMPONENTS ? value : unknown;
}

static bool divide(uint32_t opcode, uint64_t a, uint64_t b, uint32_t bits, uint64_t *out) {
    int64_t signed_a = with_sign(a, bits), signed_b = with_sign(b, bits);
    if (opcode == SpvOpUDiv || opcode == SpvOpUMod) {
        if (b)
            *out = opcode == SpvOpUDiv ? a / b : a % b;
        return b != 0;
    }
    if (!signed_b || (signed_a == INT64_MIN && signed_b == -1))
        return false;
    int64_t remainder = signed_a % signed_b;
    if (opcode == SpvOpSMod && remainder && (remainder < 0) != (signed_b < 0))
        remainder += signed_b;
    *out = (uint64_t)(opcode == SpvOpSDiv ? signed_a / signed_b : remainder);
    return true;
}

/* One component. `bits` is the width of the first operand. False where the result is undefined or not known. */
static bool compute(uint32_t opcode, const uint64_t in[MOST_OPERANDS], uint32_t bits, uint64_t *out) {
    uint64_t a = in[0], b = in[1];
    int64_t signed_a = with_sign(a, bits), signed_b = with_sign(b, bits);
    switch (opcode) {
    case SpvOpUConvert:
    case SpvOpBitcast: *out = a; break;
    case SpvOpSConvert: *out = (uint64_t)signed_a; break;
    case SpvOpSNegate: *out = 0 - a; break;
    case SpvOpNot:
    case SpvOpLogicalNot: *out = ~a; break;
    case SpvOpIAdd: *out = a + b; break;
    case SpvOpISub: *out = a - b; break;
    case SpvOpIMul: *out = a * b; break;
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod: return divide(opcode, a, b, bits, out);
    case SpvOpShiftLeftLogical: *out = a << b % WIDEST; return b < bits;
    case SpvOpShiftRightLogical: *out = a >> b % WIDEST; return b < bits;
    case SpvOpShiftRightArithmetic: *out = (uint64_t)(signed_a >> b % WIDEST); return b < bits;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr: *out = a | b; break;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd: *out = a & b; break;
    case SpvOpBitwiseXor: *out = a ^ b; break;
    case SpvOpSelect: *out = a ? b : in[2]; break;
    case SpvOpIEqual:
    case SpvOpLogicalEqual: *out = a == b; break;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual: *out = a != b; break;
    case SpvOpULessThan: *out = a < b; break;
    case SpvOpULessThanEqual: *out = a <= b; break;
    case SpvOpUGreaterThan: *out = a > b; break;
    case SpvOpUGreaterThanEqual: *out = a >= b; break;
    case SpvOpSLessThan: *out = signed_a < signed_b; break;
    case SpvOpSLessThanEqual: *out = signed_a <= signed_b; break;
    case SpvOpSGreaterThan: *out = signed_a > signed_b; break;
    case SpvOpSGreaterThanEqual: *out = signed_a >= signed_b; break;
    default: return false;
    }
    return true;
}

static kiln_spirv_value compute_each(const kiln_spirv_globals *globals, const kiln_spirv_global *constant,
                                     kiln_spirv_value result) {
    kiln_spirv_instruction definition = constant->definition;
    uint32_t bits = kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD)->value.bits;
    for (uint32_t i = 0; i < result.count; i++) {
        uint64_t in[MOST_OPERANDS] = {0};
        for (size_t j = 0; j < MOST_OPERANDS && FIRST_OPERAND_WORD + j < kiln_spirv_word_count(definition); j++) {
            const kiln_spirv_value *operand = &kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD + j)->value;
            if (!operand->count)
                return unknown;
            in[j] = operand->components[operand->count == 1 ? 0 : i];
        }
        if (!bits || !compute(kiln_spirv_word(definition, 3), in, bits, &result.components[i]))
            return unknown;
    }
    return result;
}

static bool is_replicated(const kiln_spirv_global *constant) {
    return constant->definition.opcode == KILN_OP_CONSTANT_COMPOSITE_REPLICATE ||
           constant->definition.opcode == KILN_OP_SPEC_CONSTANT_COMPOSITE_REPLICATE;
}

static bool is_composite(const kiln_spirv_global *constant) {
    return constant->definition.opcode == SpvOpConstantComposite ||
           constant->definition.opcode == SpvOpSpecConstantComposite || is_replicated(constant);
}

static const kiln_spirv_global *part_of(const kiln_spirv_globals *globals, const kiln_spirv_global *composite,
                                        uint32_t index) {
    return kiln_spirv_operand(globals, composite, (size_t)FIRST_PART_WORD + (is_replicated(composite) ? 0 : index));
}

static kiln_spirv_value extract(const kiln_spirv_globals *globals, const kiln_spirv_global *constant,
                                kiln_spirv_value result) {
    const kiln_spirv_global *from = kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD);
    for (size_t word = FIRST_OPERAND_WORD + 1; word < kiln_spirv_word_count(constant->definition); word++) {
        uint32_t index = kiln_spirv_word(constant->definition, word);
        if (index < from->value.count) {
            result.components[0] = from->value.components[index];
            return result;
        }
        if (!is_composite(from))
            return unknown;
        from = part_of(globals, from, index);
    }
    return from->value;
}

static kiln_spirv_value shuffle(const kiln_spirv_globals *globals, const kiln_spirv_global *constant,
                                kiln_spirv_value result) {
    const kiln_spirv_value *first = &kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD)->value;
    const kiln_spirv_value *second = &kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD + 1)->value;
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t index = kiln_spirv_word(constant->definition, (size_t)FIRST_OPERAND_WORD + 2 + i);
        if (!first->count || index >= first->count + second->count)
            return unknown;
        result.components[i] =
            index < first->count ? first->components[index] : second->components[index - first->count];
    }
    return result;
}

static kiln_spirv_value insert(const kiln_spirv_globals *globals, const kiln_spirv_global *constant) {
    const kiln_spirv_value *part = &kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD)->value;
    kiln_spirv_value result = kiln_spirv_operand(globals, constant, FIRST_OPERAND_WORD + 1)->value;
    uint32_t index = kiln_spirv_word(constant->definition, FIRST_OPERAND_WORD + 2);
    if (!part->count || index >= result.count)
        return unknown;
    result.components[index] = part->components[0];
    return result;
}

static kiln_spirv_value compose(const kiln_spirv_globals *globals, const kiln_spirv_global *constant,
                                kiln_spirv_value result) {
    for (uint32_t i = 0; i < result.count; i++) {
        const kiln_spirv_value *part = &part_of(globals, constant, i)->value;
        if (!part->count)
            return unknown;
        result.components[i] = part->components[0];
    }
    return result;
}

static kiln_spirv_value operate(const kiln_spirv_globals *globals, const kiln_spirv_global *constant,
                                kiln_spirv_value zero) {
    switch (kiln_spirv_word(constant->definition, 3)) {
    case SpvOpCompositeExtract: return extract(globals, constant, zero);
    case SpvOpCompositeInsert: return insert(globals, constant);
    case SpvOpVectorShuffle: return shuffle(globals, constant, zero);
    default: return compute_each(globals, constant, zero);
    }
}

kiln_spirv_value kiln_spirv_evaluate(const kiln_spirv_globals *globals, const kiln_spirv_global *constant) {
    kiln_spirv_instruction definition = constant->definition;
    kiln_spirv_value value = zero_of(globals, kiln_spirv_operand(globals, constant, 1));
    if (!value.count)
        return unknown;
    if (definition.opcode == SpvOpConstantTrue || definition.opcode == SpvOpSpecConstantTrue)
        value.components[0] = 1;
    else if (definition.opcode == SpvOpConstant || definition.opcode == SpvOpSpecConstant)
        value.components[0] = kiln_spirv_word(definition, 3) | (uint64_t)kiln_spirv_word(definition, 4) << 32;
    else if (definition.opcode == SpvOpSpecConstantOp)
        value = operate(globals, constant, value);
    else if (is_composite(constant))
        value = compose(globals, constant, value);
    for (uint32_t i = 0; i < value.count; i++)
        value.components[i] = cut(value.components[i], value.bits);
    return value;
}
