#include "pipeline/compiler/worker/front_end.h"

#include "core/text.h"
#include "pipeline/spirv/globals.h"

#include <spirv/unified1/spirv.h>

/* The words of an OpDecorate. */
enum {
    TARGET = 1,
    DECORATION = 2,
    VALUE = 3
};

typedef struct unnumbered {
    uint32_t id, set;
    char *binding;     /* The word in the module. Null for a counter that is never used, which dxc numbers too. */
    uint64_t position; /* Of its declaration. */
    bool is_counter;
} unnumbered;

typedef KILN_ARRAY(unnumbered) unnumbered_list;

/* What glslang puts after a buffer's name for its counter. */
static const char counter_suffix[] = "@count";

/* Adds the names that stand outside all brackets but a namespace's, in the order in which they first do. Their
 * `number` is 1 in the declaration of a buffer that always has a counter. */
static void list_global_names(const char *text, kiln_table *names) {
    size_t depth = 0;
    bool is_namespace = false, is_semantic = false, has_counter = false;
    for (const char *at = text; *at;) {
        kiln_span word = kiln_word_at(at);
        if (word.size) {
            is_namespace |= kiln_span_is(word, "namespace");
            has_counter |=
                kiln_span_is(word, "AppendStructuredBuffer") || kiln_span_is(word, "ConsumeStructuredBuffer");
            if (!depth && !is_semantic && !kiln_table_find(names, word))
                kiln_table_insert(names, word, NULL)->number = has_counter;
            is_semantic = false;
            at += word.size;
        } else if (*at == '#') {
            at += strcspn(at, "\n");
        } else {
            if (strchr("([{", *at) && !is_namespace)
                depth++;
            else if (strchr(")]}", *at) && depth)
                depth--;
            is_namespace &= *at != '{';
            has_counter &= *at != ';' && *at != '}';
            is_semantic = *at == ':' || (is_semantic && *at == ' ');
            at++;
        }
    }
}

/* Null if the text does not have it. */
static const kiln_table_entry *find_declaration(const kiln_spirv_globals *globals, const kiln_spirv_global *variable,
                                                const kiln_table *names) {
    const kiln_spirv_global *type = kiln_spirv_variable_type(globals, variable)->element;
    const char *name = variable->decorations.name;
    if (!*name)
        name = type->decorations.name; /* A cbuffer. */
    if (kiln_text_equal(name, KILN_HLSL_GLOBALS_NAME))
        name = kiln_spirv_member(globals, type, 0)->name;
    const char *scope = strrchr(name, ':');
    name = scope ? scope + 1 : name;
    return kiln_table_find(names, (kiln_span){name, strcspn(name, ".[@")});
}

static int compare_declarations(const void *left, const void *right) {
    const unnumbered *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    if (a->is_counter != b->is_counter)
        return a->is_counter ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

/* The counter of an append or consume buffer follows it. Those of other buffers come last, in the order of use. */
static void sort_by_declaration(const kiln_spirv_globals *globals, const char *text, unnumbered_list *list) {
    kiln_table names = {0};
    list_global_names(text, &names);
    bool *is_counted = KILN_NEW(bool, names.count);
    for (size_t i = 0; i < list->count; i++) {
        unnumbered *resource = &list->items[i];
        const kiln_spirv_global *variable = kiln_spirv_global_at(globals, resource->id);
        const kiln_table_entry *declaration = find_declaration(globals, variable, &names);
        resource->is_counter = kiln_ends_with(variable->decorations.name, counter_suffix);
        resource->position = UINT64_MAX;
        if (!declaration || (resource->is_counter && !declaration->number))
            continue;
        resource->position = (uint64_t)(declaration - names.entries);
        is_counted[resource->position] |= resource->is_counter;
    }
    for (size_t i = 0; i < globals->variables.count; i++) {
        const kiln_spirv_global *variable = globals->variables.items[i];
        const kiln_table_entry *declaration = find_declaration(globals, variable, &names);
        if (variable->decorations.has_binding && declaration && declaration->number &&
            !is_counted[declaration - names.entries])
            KILN_PUSH(*list, (unnumbered){.set = variable->decorations.set,
                                          .position = (uint64_t)(declaration - names.entries),
                                          .is_counter = true});
    }
    kiln_sort(list->items, list->count, sizeof *list->items, compare_declarations);
    free(is_counted);
    kiln_table_free(&names);
}

/* glslang leaves every counter in set 0, and dxc puts it in that of its buffer. */
static uint32_t set_of(const kiln_spirv_globals *globals, const kiln_spirv_global *variable) {
    const char *name = variable->decorations.name;
    if (!kiln_ends_with(name, counter_suffix))
        return variable->decorations.set;
    kiln_span buffer_name = {name, strlen(name) - strlen(counter_suffix)};
    for (size_t i = 0; i < globals->variables.count; i++) {
        const kiln_spirv_decorations *other = &globals->variables.items[i]->decorations;
        if (other->has_binding && kiln_span_equal(kiln_span_of(other->name), buffer_name))
            return other->set;
    }
    return variable->decorations.set;
}

/* False if it was taken already. */
static bool take(kiln_table *taken, uint32_t set, uint32_t binding) {
    const uint32_t slot[] = {set, binding};
    return kiln_table_add(taken, (kiln_span){(const char *)slot, sizeof slot});
}

/* Moves on to the next decoration that gives a set or a binding. */
static bool next_slot(kiln_cursor *cursor, kiln_spirv_instruction *next) {
    while (kiln_spirv_next(cursor, next) && next->opcode != SpvOpFunction)
        if (next->opcode == SpvOpDecorate && (kiln_spirv_word(*next, DECORATION) == SpvDecorationBinding ||
                                              kiln_spirv_word(*next, DECORATION) == SpvDecorationDescriptorSet))
            return true;
    return false;
}

static char *value_in(kiln_buffer *module, kiln_spirv_instruction decoration) {
    return module->data + (decoration.bytes.data - module->data) + VALUE * sizeof(uint32_t);
}

void kiln_copy_hlsl_bindings(kiln_span from, kiln_buffer *to) {
    kiln_cursor source = kiln_spirv_instructions(from), target = kiln_spirv_instructions(kiln_buffer_span(to));
    for (kiln_spirv_instruction theirs, ours; next_slot(&source, &theirs) && next_slot(&target, &ours);)
        kiln_store_u32(value_in(to, ours), kiln_spirv_word(theirs, VALUE));
}

void kiln_number_hlsl_resources(kiln_buffer *module, const char *(*preprocessed)(void *user), void *user) {
    kiln_spirv_globals globals;
    kiln_spirv_globals_read(kiln_buffer_span(module), &globals);
    kiln_table taken = {0};
    unnumbered_list list = {0};
    kiln_cursor cursor = kiln_spirv_instructions(kiln_buffer_span(module));
    for (kiln_spirv_instruction next; next_slot(&cursor, &next);) {
        const kiln_spirv_global *variable = kiln_spirv_global_at(&globals, kiln_spirv_word(next, TARGET));
        char *word = value_in(module, next);
        if (kiln_spirv_word(next, DECORATION) == SpvDecorationDescriptorSet) {
            kiln_store_u32(word, set_of(&globals, variable));
            continue;
        }
        uint32_t marked = kiln_load_u32(word);
        if (marked) {
            kiln_store_u32(word, marked - KILN_HLSL_BINDING_MARK);
            take(&taken, variable->decorations.set, marked - KILN_HLSL_BINDING_MARK);
        } else {
            KILN_PUSH(list, (unnumbered){.id = variable->id, .set = set_of(&globals, variable), .binding = word});
        }
    }
    if (list.count)
        sort_by_declaration(&globals, preprocessed(user), &list);
    for (size_t i = 0; i < list.count; i++) {
        uint32_t binding = 0;
        while (!take(&taken, list.items[i].set, binding))
            binding++;
        if (list.items[i].binding)
            kiln_store_u32(list.items[i].binding, binding);
    }
    free(list.items);
    kiln_table_free(&taken);
    kiln_spirv_globals_free(&globals);
}
