#include "pipeline/spirv/varyings.h"

#include "core/text.h"
#include "pipeline/spirv/module.h"
#include "pipeline/spirv/reflection.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

const char *kiln_varying_name(const kiln_reflected *item, kiln_stage stage) {
    if (item->kind != (stage == KILN_STAGE_VERTEX ? KILN_REFLECTED_OUTPUT : KILN_REFLECTED_INPUT))
        return NULL;
    const char *dot = strchr(item->name, '.');
    return dot ? dot + 1 : item->name;
}

uint32_t kiln_varying_size(const kiln_reflected *item) {
    static const char *const scalars[] = {"float", "half", "int", "uint", "short", "ushort"};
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

typedef struct mover {
    const char *locations;
    kiln_stage stage;
    kiln_buffer *module;
} mover;

static void move(void *user, uint32_t id, kiln_reflected *item) {
    const mover *m = user;
    const char *name = kiln_varying_name(item, m->stage);
    if (!name)
        return;
    kiln_buffer pattern = {0};
    kiln_buffer_format(&pattern, " %s=", name);
    const char *found = strstr(m->locations, pattern.data);
    if (found)
        item->binding = (uint32_t)strtoul(found + pattern.size, NULL, 10);
    kiln_buffer_free(&pattern);
    kiln_cursor cursor = kiln_spirv_instructions(kiln_buffer_span(m->module));
    for (kiln_spirv_instruction next; found && kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;) {
        const char *words = next.bytes.data;
        if (next.opcode == SpvOpDecorate && next.bytes.size == 16 && kiln_load_u32(words + 4) == id &&
            kiln_load_u32(words + 8) == SpvDecorationLocation)
            kiln_store_u32(m->module->data + (words - m->module->data) + 12, item->binding);
    }
}

void kiln_varyings_apply(const char *locations, kiln_stage stage, kiln_buffer *module, kiln_buffer *declared) {
    kiln_declared_edit(declared, move, &(mover){locations, stage, module});
}
