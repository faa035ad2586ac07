/* With only the extensions for 8- and 16-bit storage, glslang builds a small value by way of a 32-bit one, and forgets
 * to convert a constant on that way: float16_t(3) gets whatever memory held. */
#include "pipeline/compiler/worker/front_end.h"

#include "core/text.h"
#include "pipeline/spirv/globals.h"

#include <spirv/unified1/spirv.h>

enum {
    CONVERTED_VALUE = 3
};

bool kiln_narrows_a_constant(kiln_span module) {
    kiln_spirv_globals globals;
    kiln_spirv_globals_read(module, &globals);
    bool found = false;
    for (kiln_spirv_instruction next; !found && kiln_spirv_next(&globals.functions, &next);) {
        if (next.opcode < SpvOpUConvert || next.opcode > SpvOpFConvert)
            continue;
        uint32_t source = kiln_spirv_global_at(&globals, kiln_spirv_word(next, CONVERTED_VALUE))->definition.opcode;
        found = source == SpvOpConstant || source == SpvOpConstantComposite;
    }
    kiln_spirv_globals_free(&globals);
    return found;
}

/* What is between the brackets that follow, if that has only numbers and signs. Otherwise empty. */
static kiln_span literal_argument(const char *at) {
    at += strspn(at, " ");
    kiln_span argument = {at + 1, *at == '(' ? strspn(at + 1, "0123456789.uf+-* ") : 0};
    bool is_whole = argument.size && argument.data[argument.size] == ')' &&
                    kiln_is_digit(argument.data[strspn(argument.data, "+-. ")]);
    return is_whole ? argument : kiln_span_of("");
}

const char *kiln_find_glsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena) {
    static const char *const types[] = {"float16_t", "int16_t", "int8_t"};
    if (!kiln_narrows_a_constant(module))
        return NULL;
    for (size_t i = 0; i < KILN_COUNT(types); i++) {
        bool is_real = *types[i] == 'f';
        for (const char *at = preprocessed(user); (at = strstr(at, types[i])); at++) {
            kiln_span literal = literal_argument(at + strlen(types[i]));
            if (literal.size && is_real != (memchr(literal.data, '.', literal.size) != NULL))
                return kiln_arena_format(
                    arena,
                    "glslang gives %s(%.*s) a wrong value where that type is enabled only for storage; write the "
                    "number %s a decimal point, or enable GL_EXT_shader_explicit_arithmetic_types",
                    types[i], (int)literal.size, literal.data, is_real ? "with" : "without");
        }
    }
    return NULL;
}
