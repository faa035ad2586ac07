#define SPV_ENABLE_UTILITY_CODE
#include "pipeline/spirv/module.h"

#include "core/memory.h"

#include <spirv/unified1/spirv.h>

/* The header defines it as inline, which needs this in one file. */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

enum {
    BOUND_AT = 12,
    MOST_IDS = 1 << 22
};

typedef struct pruner {
    kiln_span module;
    uint32_t bound, entry;
    size_t entry_count;
    bool *is_used;    /* For each id: the entry point reaches this function, or lists this variable. */
    bool *is_dropped; /* For each id. */
    bool has_debug_info;
} pruner;

/* Zero for a word that is no id of the module. */
static uint32_t id_at(const pruner *p, const kiln_spirv_instruction *instruction, size_t index) {
    uint32_t id = kiln_spirv_word(*instruction, index);
    return id < p->bound ? id : 0;
}

/* OpEntryPoint is a model, a function, a name, and the variables that it uses. */
static void find_entry(pruner *p, const char *name, kiln_stage stage) {
    uint32_t model = SpvExecutionModelRayGenerationKHR + (uint32_t)(stage - KILN_STAGE_RAY_GENERATION);
    size_t name_at = 3, name_size = strlen(name) + 1;
    kiln_cursor cursor = kiln_spirv_instructions(p->module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;) {
        p->has_debug_info |= next.opcode == SpvOpExtInst;
        p->entry_count += next.opcode == SpvOpEntryPoint;
        if (next.opcode != SpvOpEntryPoint || kiln_spirv_word(next, 1) != model ||
            next.bytes.size < 4 * name_at + name_size || memcmp(next.bytes.data + 4 * name_at, name, name_size) != 0)
            continue;
        p->entry = id_at(p, &next, 2);
        p->is_used[p->entry] = true;
        for (size_t i = name_at + (name_size + 3) / 4; 4 * i < next.bytes.size; i++)
            p->is_used[id_at(p, &next, i)] = true;
    }
}

static void find_called_functions(pruner *p) {
    for (bool found_more = true; found_more;) {
        found_more = false;
        bool is_reached = false;
        kiln_cursor cursor = kiln_spirv_instructions(p->module);
        for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next);) {
            is_reached = next.opcode == SpvOpFunction ? p->is_used[id_at(p, &next, 2)] : is_reached;
            if (next.opcode == SpvOpFunctionCall && is_reached && !p->is_used[id_at(p, &next, 3)])
                p->is_used[id_at(p, &next, 3)] = found_more = true;
        }
    }
}

static void find_dropped_ids(pruner *p) {
    bool in_functions = false, is_dropping = false;
    kiln_cursor cursor = kiln_spirv_instructions(p->module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next);) {
        bool has_result, has_type;
        SpvHasResultAndType((SpvOp)next.opcode, &has_result, &has_type);
        uint32_t result = has_result ? id_at(p, &next, has_type ? 2 : 1) : 0;
        in_functions |= next.opcode == SpvOpFunction;
        if (next.opcode == SpvOpFunction || !in_functions)
            is_dropping = (in_functions || next.opcode == SpvOpVariable) && !p->is_used[result];
        p->is_dropped[result] = is_dropping && result;
    }
}

static bool is_about_dropped(const pruner *p, const kiln_spirv_instruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpEntryPoint: return kiln_spirv_word(*instruction, 2) != p->entry;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return kiln_spirv_word(*instruction, 1) != p->entry;
    case SpvOpName:
    case SpvOpDecorate:
    case SpvOpDecorateString: return p->is_dropped[id_at(p, instruction, 1)];
    case SpvOpDecorateId: return p->is_dropped[id_at(p, instruction, 1)] || p->is_dropped[id_at(p, instruction, 3)];
    case SpvOpVariable: return p->is_dropped[id_at(p, instruction, 2)];
    default: return false;
    }
}

static void write_kept(const pruner *p, kiln_buffer *out) {
    kiln_cursor cursor = kiln_spirv_instructions(p->module);
    kiln_buffer_add(out, p->module.data, p->module.size - cursor.left);
    bool in_dropped_function = false;
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next);) {
        if (next.opcode == SpvOpFunction)
            in_dropped_function = p->is_dropped[id_at(p, &next, 2)];
        if (!in_dropped_function && !is_about_dropped(p, &next))
            kiln_buffer_add(out, next.bytes.data, next.bytes.size);
    }
}

bool kiln_spirv_keep_entry(kiln_buffer *module, const char *name, kiln_stage stage) {
    pruner p = {.module = kiln_buffer_span(module),
                .bound = KILN_MIN(kiln_load_u32(module->data + BOUND_AT), (uint32_t)MOST_IDS)};
    p.is_used = KILN_NEW(bool, p.bound + 1);
    p.is_dropped = KILN_NEW(bool, p.bound + 1);
    find_entry(&p, name, stage);
    if (p.entry && p.entry_count > 1) {
        /* Debug info refers to all functions and variables, so there they stay, unused. */
        if (!p.has_debug_info) {
            find_called_functions(&p);
            find_dropped_ids(&p);
        }
        kiln_buffer kept = {0};
        write_kept(&p, &kept);
        kiln_buffer_free(module);
        *module = kept;
    }
    free(p.is_used);
    free(p.is_dropped);
    return p.entry != 0;
}
