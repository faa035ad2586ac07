#include "pipeline/compiler/worker/front_end.h"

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

static const char *without_scope(const char *name) {
    const char *scope = strrchr(name, ':');
    return scope ? scope + 1 : name;
}

static bool is_declared_with_no_size(const char *text, const char *name) {
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *end = after(after(at + strlen(name), '['), ']');
        if (end && !after(end, '=') && at > text && !kiln_is_word_char(at[-1]))
            return true;
    }
    return false;
}

static bool is_declared_as_push_constant(const char *text, const char *name) {
    for (const char *at = text; (at = strstr(at, "push_constant")); at++) {
        const char *start = after(after(at + strlen("push_constant"), ']'), ']');
        const char *end = start ? start + strcspn(start, ";{") : NULL;
        for (const char *found = start; end && *end == ';' && (found = strstr(found, name)) && found < end; found++)
            if (!kiln_is_word_char(found[-1]) && !kiln_is_word_char(found[strlen(name)]))
                return true;
    }
    return false;
}

typedef struct suspect {
    const char *name; /* Null for none. */
    bool (*is_guilty)(const char *text, const char *name);
    const char *fault;
} suspect;

static suspect suspect_in(const kiln_spirv_globals *globals, kiln_spirv_instruction access) {
    const kiln_spirv_global *variable = kiln_spirv_global_at(globals, kiln_spirv_word(access, BASE)),
                            *index = kiln_spirv_global_at(globals, kiln_spirv_word(access, FIRST_INDEX));
    if (!variable->decorations.has_binding)
        return (suspect){0};
    const kiln_spirv_global *type = kiln_spirv_variable_type(globals, variable);
    if (type->definition.opcode == SpvOpTypeArray && index->definition.opcode != SpvOpConstant)
        return (suspect){
            variable->decorations.name, is_declared_with_no_size,
            "has no size and a variable index, and the embedded compiler would make it too short; give it a size"};
    if (kiln_text_equal(type->decorations.name, KILN_HLSL_GLOBALS_NAME))
        return (suspect){kiln_spirv_member(globals, type, (uint32_t)index->value.components[0])->name,
                         is_declared_as_push_constant,
                         "is a push constant that the embedded compiler would put in a uniform buffer; declare it as a "
                         "ConstantBuffer<TYPE>"};
    return (suspect){0};
}

const char *kiln_find_hlsl_fault(kiln_span module, const char *(*preprocessed)(void *user), void *user,
                                 kiln_arena *arena) {
    kiln_spirv_globals globals;
    kiln_spirv_globals_read(module, &globals);
    kiln_table names = {0};
    const char *message = NULL;
    for (kiln_spirv_instruction next; !message && kiln_spirv_next(&globals.functions, &next);) {
        suspect found = next.opcode == SpvOpAccessChain ? suspect_in(&globals, next) : (suspect){0};
        bool is_new = found.name && *without_scope(found.name) && kiln_table_add(&names, kiln_span_of(found.name));
        if (is_new && found.is_guilty(preprocessed(user), without_scope(found.name)))
            message = kiln_arena_format(arena, "'%s' %s, or set `compiler: dxc` or `compiler: slangc`", found.name,
                                        found.fault);
    }
    kiln_table_free(&names);
    kiln_spirv_globals_free(&globals);
    return message;
}
