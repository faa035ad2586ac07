#include "pipeline/spirv/reflection.h"

#include "core/table.h"
#include "pipeline/spirv/module.h"
#include "runtime/library/shader.h"

#include <spirv/unified1/spirv.h>

static void put_reflected(kiln_buffer *out, const kiln_reflected *item) {
    kiln_put_number(out, item->kind);
    kiln_put_text(out, item->name);
    kiln_put_text(out, item->type);
    kiln_put_number(out, item->set);
    kiln_put_number(out, item->binding);
    kiln_put_number(out, item->count);
    kiln_put_number(out, item->offset);
    kiln_put_number(out, item->size);
}

void kiln_put_declared(kiln_buffer *declared, uint32_t id, const kiln_reflected *item) {
    kiln_put_u32(declared, id);
    put_reflected(declared, item);
}

void kiln_declared_edit(kiln_buffer *declared, void (*edit)(void *user, uint32_t id, kiln_reflected *item),
                        void *user) {
    kiln_buffer edited = {0};
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(declared));
    for (int i = 0; i < 3; i++)
        kiln_put_number(&edited, kiln_take_number(&cursor));
    while (cursor.left) {
        uint32_t id = kiln_take_u32(&cursor);
        kiln_reflected item = kiln_take_reflected(&cursor);
        edit(user, id, &item);
        kiln_put_declared(&edited, id, &item);
    }
    kiln_buffer_free(declared);
    *declared = edited;
}

const char *kiln_declared_name(kiln_span declared, uint32_t id) {
    kiln_cursor cursor = kiln_cursor_over(declared);
    for (int i = 0; i < 3; i++)
        kiln_take_number(&cursor);
    while (cursor.left) {
        bool is_wanted = kiln_take_u32(&cursor) == id;
        kiln_reflected item = kiln_take_reflected(&cursor);
        if (is_wanted)
            return item.name;
    }
    return "";
}

void kiln_reflection_keep_used(kiln_span declared, kiln_span module, kiln_buffer *out) {
    kiln_table used = {0};
    kiln_cursor cursor = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;) {
        bool is_constant = next.opcode >= SpvOpSpecConstantTrue && next.opcode <= SpvOpSpecConstant;
        bool is_variable = next.opcode == SpvOpVariable || next.opcode == KILN_OP_UNTYPED_VARIABLE;
        if ((is_variable || is_constant) && next.bytes.size >= 12)
            kiln_table_add(&used, (kiln_span){next.bytes.data + 8, 4});
    }
    cursor = kiln_cursor_over(declared);
    for (int i = 0; i < 3; i++)
        kiln_put_number(out, kiln_take_number(&cursor));
    while (cursor.left) {
        kiln_span id = {kiln_take(&cursor, 4), 4};
        kiln_reflected item = kiln_take_reflected(&cursor);
        if (!cursor.failed && kiln_table_find(&used, id))
            put_reflected(out, &item);
    }
    kiln_table_free(&used);
}
