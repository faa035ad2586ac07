#include "pipeline/compiler/worker/optimizer_faults.h"

#include "core/table.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.h>

/* Where an instruction with a type keeps its parts. */
enum {
    TYPE = 1,
    RESULT = 2,
    FIRST_OPERAND = 3,
    SECOND_OPERAND = 4
};

/* The same for OpTypeInt. */
enum {
    INTEGER_WIDTH = 2,
    INTEGER_IS_SIGNED = 3
};

static SpvOp opcode_of(const uint32_t *instruction) {
    return instruction ? (SpvOp)(*instruction & SpvOpCodeMask) : SpvOpNop;
}

static uint32_t length_of(const uint32_t *instruction) {
    return *instruction >> SpvWordCountShift;
}

static const uint32_t *definition_of(kiln_definitions definitions, uint32_t id) {
    return definitions.find(definitions.user, id);
}

static bool read_int32(kiln_definitions definitions, uint32_t id, int64_t *value) {
    const uint32_t *constant = definition_of(definitions, id);
    if (opcode_of(constant) != SpvOpConstant || length_of(constant) != FIRST_OPERAND + 1)
        return false;
    *value = (int32_t)constant[FIRST_OPERAND];
    return true;
}

/* The folder divides in the host's int32_t, and takes a modulus as (a % b + b) % b. */
static bool division_overflows(const uint32_t *division, kiln_definitions definitions) {
    int64_t dividend, divisor;
    if (!read_int32(definitions, division[SECOND_OPERAND], &divisor) || divisor == 0 ||
        !read_int32(definitions, division[FIRST_OPERAND], &dividend))
        return false;
    if (dividend == INT32_MIN && divisor == -1)
        return true;
    int64_t sum = dividend % divisor + divisor;
    return opcode_of(division) == SpvOpSMod && (sum > INT32_MAX || sum < INT32_MIN);
}

/* Whether a constant of 32 or 64 bits has a component that is its own negation, and not zero. */
static bool holds_least_integer(kiln_definitions definitions, uint32_t id) {
    const uint32_t *constant = definition_of(definitions, id);
    if (opcode_of(constant) == SpvOpConstant) {
        uint32_t top = length_of(constant) - 1;
        return constant[top] == (uint32_t)INT32_MIN && (top == FIRST_OPERAND || constant[FIRST_OPERAND] == 0);
    }
    if (opcode_of(constant) != SpvOpConstantComposite)
        return false;
    for (uint32_t i = FIRST_OPERAND; i < length_of(constant); i++)
        if (holds_least_integer(definitions, constant[i]))
            return true;
    return false;
}

/* The folder turns -(x / c) into x / -c, and -(c / x) into -c / x. */
static bool negation_cannot_move(const uint32_t *negation, kiln_definitions definitions) {
    const uint32_t *operand = definition_of(definitions, negation[FIRST_OPERAND]);
    if (opcode_of(operand) == SpvOpSDiv)
        return holds_least_integer(definitions, operand[FIRST_OPERAND]) ||
               holds_least_integer(definitions, operand[SECOND_OPERAND]);
    return opcode_of(operand) == SpvOpUDiv;
}

bool kiln_folds_wrongly(const uint32_t *instruction, kiln_definitions definitions) {
    switch (opcode_of(instruction)) {
    case SpvOpSDiv:
    case SpvOpSMod:
    case SpvOpSRem: return division_overflows(instruction, definitions);
    case SpvOpSNegate: return negation_cannot_move(instruction, definitions);
    default: return false;
    }
}

static const uint32_t *find_exit(const uint32_t *merge, const uint32_t *end) {
    uint32_t after_loop = merge[1];
    for (const uint32_t *at = merge; at < end; at += length_of(at)) {
        if (opcode_of(at) == SpvOpBranchConditional && (at[2] == after_loop || at[3] == after_loop))
            return at;
        if (opcode_of(at) == SpvOpLabel && at[1] == after_loop)
            break;
    }
    return NULL;
}

static bool has_value(const uint32_t *instruction) {
    bool has_result, has_type;
    SpvHasResultAndType(opcode_of(instruction), &has_result, &has_type);
    return has_result && has_type;
}

static bool may_have_effect(const uint32_t *instruction) {
    SpvOp opcode = opcode_of(instruction);
    if (opcode >= SpvOpLoopMerge && opcode <= SpvOpSwitch)
        return false;
    return !has_value(instruction) || opcode == SpvOpFunctionCall || opcode == SpvOpRayQueryProceedKHR ||
           opcode == SpvOpReportIntersectionKHR || (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) ||
           opcode == SpvOpAtomicFAddEXT || opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
}

static kiln_span id_key(const uint32_t *id) {
    return (kiln_span){(const char *)id, sizeof *id};
}

/* Where an instruction's literals start: one that equals an id would pass for a use of it. */
static uint32_t end_of_ids(const uint32_t *instruction) {
    switch (opcode_of(instruction)) {
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge: return 1;
    case SpvOpSwitch: return 2;
    case SpvOpLoad:
    case SpvOpCompositeExtract: return SECOND_OPERAND;
    default: return length_of(instruction);
    }
}

/* From each value to the last instruction that mentions it. */
static kiln_table find_last_uses(const uint32_t *function, const uint32_t *end) {
    kiln_table last_uses = {0};
    for (const uint32_t *at = function; at < end; at += length_of(at))
        for (uint32_t i = has_value(at) ? FIRST_OPERAND : 1; i < end_of_ids(at); i++)
            if (opcode_of(at) != SpvOpExtInst || i != SECOND_OPERAND)
                kiln_table_insert(&last_uses, id_key(&at[i]), NULL)->number = (uint64_t)(at - function);
    return last_uses;
}

/* Whether nothing between `test` and `exit` has an effect, or gives a value that is used beyond `exit`. */
static bool is_pure(const uint32_t *function, const uint32_t *end, const uint32_t *test, const uint32_t *exit,
                    kiln_table *last_uses) {
    for (const uint32_t *at = test; at < exit; at += length_of(at)) {
        if (may_have_effect(at))
            return false;
        if (!has_value(at))
            continue;
        if (!last_uses->count)
            *last_uses = find_last_uses(function, end);
        const kiln_table_entry *last = kiln_table_find(last_uses, id_key(&at[RESULT]));
        if (last && function + last->number > exit)
            return false;
    }
    return true;
}

void kiln_find_counters_of_impure_tests(const uint32_t *function, size_t word_count, kiln_id_sink found) {
    const uint32_t *end = function + word_count, *phis = NULL;
    kiln_table last_uses = {0};
    for (const uint32_t *at = function; at < end; at += length_of(at)) {
        if (opcode_of(at) == SpvOpLabel)
            phis = at + length_of(at);
        bool wants_unrolling = opcode_of(at) == SpvOpLoopMerge && at[3] & SpvLoopControlUnrollMask;
        const uint32_t *exit = phis && wants_unrolling ? find_exit(at, end) : NULL;
        if (!exit)
            continue;
        const uint32_t *test = phis;
        while (opcode_of(test) == SpvOpPhi)
            test += length_of(test);
        if (is_pure(function, end, test, exit, &last_uses))
            continue;
        for (const uint32_t *phi = phis; phi < test; phi += length_of(phi))
            found.add(found.user, phi[RESULT]);
    }
    kiln_table_free(&last_uses);
}

bool kiln_counter_wraps(const uint32_t *phi, kiln_loop_count count, kiln_definitions definitions) {
    const uint32_t *type = definition_of(definitions, phi[TYPE]);
    if (opcode_of(type) != SpvOpTypeInt)
        return true;
    uint32_t width = type[INTEGER_WIDTH];
    /* Of a 64-bit step, the unroller reads only the low half. */
    if (width > 32)
        return count.step > INT32_MAX || count.step < -INT32_MAX;
    int64_t range = INT64_C(1) << width, least = type[INTEGER_IS_SIGNED] ? -range / 2 : 0;
    int64_t last = count.first + (int64_t)count.iterations * count.step;
    return last < least || last >= least + range;
}
