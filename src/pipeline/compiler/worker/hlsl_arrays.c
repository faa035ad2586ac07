#include "pipeline/compiler/worker/hlsl_arrays.h"

#include "core/text.h"
#include "pipeline/spirv/globals.h"

#include <spirv/unified1/spirv.h>

/* The words of an OpAccessChain. */
enum {
    BASE = 3,
    FIRST_INDEX = 4
};

/* Null unless `at` is that character, after any blanks. */
static const char *after(const char *at, char wanted) {
    at = at ? at + strspn(at, " \n") : NULL;
    return at && *at == wanted ? at + 1 : NULL;
}

static bool is_declared_with_no_size(const char *text, const char *name) {
    const char *scope = strrchr(name, ':');
    name = scope ? scope + 1 : name;
    for (const char *at = text; *name && (at = strstr(at, name)); at++) {
        const char *end = after(after(at + strlen(name), '['), ']');
        if (end && !after(end, '=') && at > text && !kiln_is_word_char(at[-1]))
            return true;
    }
    return false;
}

/* Null unless the instruction indexes an array of resources with something that is no constant. */
static const char *variably_indexed(const kiln_spirv_globals *globals, kiln_spirv_instruction instruction) {
    if (instruction.opcode != SpvOpAccessChain)
        return NULL;
    const kiln_spirv_global *variable = kiln_spirv_global_at(globals, kiln_spirv_word(instruction, BASE)),
                            *index = kiln_spirv_global_at(globals, kiln_spirv_word(instruction, FIRST_INDEX));
    bool is_array = variable->decorations.has_binding &&
                    kiln_spirv_variable_type(globals, variable)->definition.opcode == SpvOpTypeArray;
    return is_array && index->definition.opcode != SpvOpConstant ? variable->decorations.name : NULL;
}

const char *kiln_find_undersized_hlsl_array(kiln_span module, void (*preprocess)(void *user, kiln_buffer *text),
                                            void *user) {
    kiln_spirv_globals globals;
    kiln_spirv_globals_read(module, &globals);
    kiln_table names = {0};
    kiln_buffer text = {0};
    const char *found = NULL;
    for (kiln_spirv_instruction next; !found && kiln_spirv_next(&globals.functions, &next);) {
        const char *name = variably_indexed(&globals, next);
        bool is_new = false;
        if (name)
            kiln_table_insert(&names, kiln_span_of(name), &is_new);
        if (is_new && !text.size)
            preprocess(user, &text);
        if (is_new && is_declared_with_no_size(kiln_buffer_text(&text), name))
            found = name;
    }
    kiln_buffer_free(&text);
    kiln_table_free(&names);
    kiln_spirv_globals_free(&globals);
    return found;
}
