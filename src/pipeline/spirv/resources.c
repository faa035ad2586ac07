#include "pipeline/spirv/resources.h"

#include "pipeline/spirv/describe.h"

#include <spirv/unified1/spirv.h>

typedef KILN_ARRAY(uint32_t) id_list;

typedef struct function_uses {
    id_list callees, resources;
} function_uses;

typedef struct resource_walker {
    kiln_spirv_globals globals;
    kiln_table functions; /* By id. */
    kiln_arena arena;
} resource_walker;

typedef struct word_range {
    size_t first, end;
} word_range;

/* The operands that may be a resource's variable itself. Going by opcode keeps literals from being taken for ids. */
static word_range pointer_operands(kiln_spirv_instruction instruction) {
    switch (instruction.opcode) {
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized: return (word_range){1, 3};
    case SpvOpAtomicStore:
    case SpvOpReturnValue: return (word_range){1, 2};
    case SpvOpLoad:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpArrayLength:
    case SpvOpImageTexelPointer:
    case SpvOpCopyObject:
    case SpvOpBitcast: return (word_range){3, 4};
    case KILN_OP_UNTYPED_ACCESS_CHAIN:
    case KILN_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
    case KILN_OP_UNTYPED_PTR_ACCESS_CHAIN:
    case KILN_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN:
    case KILN_OP_UNTYPED_ARRAY_LENGTH: return (word_range){4, 5};
    case SpvOpFunctionCall:
    case SpvOpSelect:
    case SpvOpPhi: return (word_range){3, kiln_spirv_word_count(instruction)};
    default: break;
    }
    bool is_atomic = instruction.opcode >= SpvOpAtomicLoad && instruction.opcode <= SpvOpAtomicXor;
    return is_atomic ? (word_range){3, 4} : (word_range){0, 0};
}

static kiln_span key_of(const uint32_t *id) {
    return (kiln_span){(const char *)id, sizeof *id};
}

static function_uses *function_at(resource_walker *w, uint32_t id) {
    kiln_table_entry *entry = kiln_table_insert(&w->functions, key_of(&id), NULL);
    if (!entry->pointer)
        entry->pointer = KILN_ARENA_NEW(&w->arena, function_uses, 1);
    return entry->pointer;
}

static void read_functions(resource_walker *w) {
    function_uses *current = function_at(w, 0);
    kiln_cursor cursor = w->globals.functions;
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next);) {
        if (next.opcode == SpvOpFunction)
            current = function_at(w, kiln_spirv_word(next, 2));
        if (next.opcode == SpvOpFunctionCall)
            KILN_PUSH(current->callees, kiln_spirv_word(next, 3));
        for (word_range words = pointer_operands(next); words.first < words.end; words.first++) {
            const kiln_spirv_global *global = kiln_spirv_global_at(&w->globals, kiln_spirv_word(next, words.first));
            if (global->decorations.has_binding)
                KILN_PUSH(current->resources, global->id);
        }
    }
}

static void add_resource(const resource_walker *w, uint32_t id, uint32_t entry_point, kiln_resource_list *list) {
    const kiln_spirv_global *variable = kiln_spirv_global_at(&w->globals, id);
    const kiln_spirv_global *type = kiln_spirv_variable_type(&w->globals, variable);
    kiln_resource resource = {
        .id = id,
        .entry_point = entry_point,
        .set = variable->decorations.set,
        .binding = variable->decorations.binding,
        .type = type->element->id,
        .count = type->count,
        .is_read_only =
            variable->decorations.is_read_only || kiln_spirv_member(&w->globals, type->element, 0)->is_read_only,
    };
    if (kiln_spirv_kind_of(&w->globals, variable, &resource.kind) && resource.kind < KILN_REFLECTED_PUSH_CONSTANTS)
        KILN_PUSH(*list, resource);
}

static void add_entry_point(resource_walker *w, uint32_t number, kiln_resource_list *list) {
    kiln_table reached = {0}, used = {0};
    uint32_t start = kiln_spirv_word(w->globals.entry_points.items[number], 2);
    kiln_table_insert(&reached, key_of(&start), NULL)->number = start;
    for (size_t i = 0; i < reached.count; i++) {
        const function_uses *f = function_at(w, (uint32_t)reached.entries[i].number);
        for (size_t j = 0; j < f->callees.count; j++)
            kiln_table_insert(&reached, key_of(&f->callees.items[j]), NULL)->number = f->callees.items[j];
        for (size_t j = 0; j < f->resources.count; j++) {
            if (kiln_table_add(&used, key_of(&f->resources.items[j])))
                add_resource(w, f->resources.items[j], number, list);
        }
    }
    kiln_table_free(&reached);
    kiln_table_free(&used);
}

static int compare_resources(const void *one, const void *other) {
    const kiln_resource *a = one, *b = other;
    const uint32_t keys[][2] = {{a->entry_point, b->entry_point},
                                {a->binding, b->binding},
                                {a->set, b->set},
                                {a->kind, b->kind},
                                {a->id, b->id}};
    for (size_t i = 0; i < KILN_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

kiln_resource_list kiln_spirv_used_resources(kiln_span module) {
    resource_walker w = {0};
    kiln_resource_list list = {0};
    kiln_spirv_globals_read(module, &w.globals);
    read_functions(&w);
    for (uint32_t i = 0; i < w.globals.entry_points.count; i++)
        add_entry_point(&w, i, &list);
    kiln_sort(list.items, list.count, sizeof *list.items, compare_resources);
    for (size_t i = 0; i < w.functions.count; i++) {
        function_uses *f = w.functions.entries[i].pointer;
        free(f->callees.items);
        free(f->resources.items);
    }
    kiln_table_free(&w.functions);
    kiln_arena_free(&w.arena);
    kiln_spirv_globals_free(&w.globals);
    return list;
}
