#include "pipeline/spirv/varyings.h"

#include "core/text.h"
#include "pipeline/spirv/module.h"
#include "pipeline/spirv/reflection.h"

#include <spirv/unified1/spirv.h>

const char *kiln_varying_name(const kiln_reflected *item, kiln_stage stage) {
    if (item->kind != (stage == KILN_STAGE_VERTEX ? KILN_REFLECTED_OUTPUT : KILN_REFLECTED_INPUT))
        return NULL;
    bool is_from_dxc = kiln_starts_with(item->name, "in.var.") || kiln_starts_with(item->name, "out.var.");
    const char *dot = is_from_dxc ? strrchr(item->name, '.') : strchr(item->name, '.');
    return dot ? dot + 1 : item->name;
}

uint32_t kiln_varying_size(const kiln_reflected *item) {
    static const char *const scalars[] = {"float", "half", "int", "uint", "int16_t", "uint16_t"};
    for (size_t i = 0; i < KILN_COUNT(scalars); i++) {
        if (!kiln_starts_with(item->type, scalars[i]))
            continue;
        const char *shape = item->type + strlen(scalars[i]);
        if (!*shape || kiln_glob_match("?", shape))
            return item->count;
        if (kiln_glob_match("?x?", shape))
            return item->count * (uint32_t)(KILN_MAX(shape[0], shape[2]) - '0');
    }
    return 0;
}

static const char *move_prefix(kiln_arena *arena, const kiln_reflected *item) {
    return kiln_arena_format(arena, " %d:%s:%s=", (int)item->kind, item->name, item->type);
}

const char *kiln_move_word(kiln_arena *arena, const kiln_reflected *item, uint32_t set, uint32_t binding) {
    return kiln_arena_format(arena, "%s%u.%u", move_prefix(arena, item) + 1, (unsigned)set, (unsigned)binding);
}

typedef struct relocator {
    const char *moves;
    kiln_stage stage;
    kiln_buffer *module;
    kiln_arena arena;
} relocator;

static void redecorate(kiln_buffer *module, uint32_t id, SpvDecoration decoration, uint32_t number) {
    kiln_cursor cursor = kiln_spirv_instructions(kiln_buffer_span(module));
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;)
        if (next.opcode == SpvOpDecorate && kiln_spirv_word_count(next) == 4 && kiln_spirv_word(next, 1) == id &&
            kiln_spirv_word(next, 2) == decoration)
            kiln_store_u32(module->data + (next.bytes.data - module->data) + 12, number);
}

static void move(void *user, uint32_t id, kiln_reflected *item) {
    relocator *m = user;
    const char *prefix = move_prefix(&m->arena, item), *found = strstr(m->moves, prefix);
    if (!found)
        return;
    char *dot;
    item->set = (uint32_t)strtoul(found + strlen(prefix), &dot, 10);
    item->binding = (uint32_t)strtoul(dot + (*dot == '.'), NULL, 10);
    redecorate(m->module, id, SpvDecorationDescriptorSet, item->set);
    redecorate(m->module, id, kiln_varying_name(item, m->stage) ? SpvDecorationLocation : SpvDecorationBinding,
               item->binding);
}

void kiln_varyings_apply(const char *moves, kiln_stage stage, kiln_buffer *module, kiln_buffer *declared) {
    relocator m = {.moves = moves, .stage = stage, .module = module};
    kiln_declared_edit(declared, move, &m);
    kiln_arena_free(&m.arena);
}
