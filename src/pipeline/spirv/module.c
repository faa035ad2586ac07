#include "pipeline/spirv/module.h"

#include <spirv/unified1/spirv.h>

enum {
    HEADER_SIZE = 20
};

const char *kiln_spirv_text(kiln_spirv_instruction instruction, size_t word) {
    if (word >= kiln_spirv_word_count(instruction))
        return "";
    const char *text = instruction.bytes.data + 4 * word;
    return memchr(text, '\0', instruction.bytes.size - 4 * word) ? text : "";
}

bool kiln_spirv_has_header(kiln_span module) {
    return module.size >= HEADER_SIZE && module.size % 4 == 0 && kiln_load_u32(module.data) == SpvMagicNumber;
}

kiln_cursor kiln_spirv_instructions(kiln_span module) {
    kiln_cursor cursor = kiln_cursor_over(module);
    kiln_take(&cursor, HEADER_SIZE);
    return cursor;
}

bool kiln_spirv_next(kiln_cursor *cursor, kiln_spirv_instruction *instruction) {
    if (cursor->left < 4)
        return false;
    uint32_t first = kiln_load_u32(cursor->at);
    instruction->opcode = first & SpvOpCodeMask;
    instruction->bytes.size = (size_t)(first >> SpvWordCountShift) * 4;
    instruction->bytes.data = kiln_take(cursor, instruction->bytes.size);
    return instruction->bytes.data && instruction->bytes.size;
}

void kiln_spirv_strip_names(kiln_span module, kiln_buffer *out) {
    kiln_buffer_add(out, module.data, KILN_MIN(module.size, (size_t)HEADER_SIZE));
    kiln_cursor cursor = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction instruction; kiln_spirv_next(&cursor, &instruction);) {
        uint32_t opcode = instruction.opcode;
        /* OpString stays: debugPrintf keeps its formats there. So does OpSource: the optimiser lowers the bound of ids
         * only if it has changed something, as it always has in a whole compile. */
        if (opcode != SpvOpName && opcode != SpvOpMemberName && opcode != SpvOpSourceExtension)
            kiln_buffer_add(out, instruction.bytes.data, instruction.bytes.size);
    }
}

void kiln_spirv_rewrite_strings(kiln_span module, void (*rewrite)(void *user, kiln_span text, kiln_buffer *out),
                                void *user, kiln_buffer *out) {
    const char *copied = module.data;
    kiln_cursor cursor = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpFunction;) {
        if (next.opcode != SpvOpString || next.bytes.size < 12 || next.bytes.data[next.bytes.size - 1])
            continue;
        kiln_buffer_add(out, copied, (size_t)(next.bytes.data - copied) + 8);
        size_t start = out->size - 8;
        rewrite(user, kiln_span_of(next.bytes.data + 8), out);
        kiln_buffer_add(out, "\0\0\0", 4 - (out->size - start) % 4);
        kiln_store_u32(out->data + start, (uint32_t)(out->size - start) / 4 << SpvWordCountShift | SpvOpString);
        copied = next.bytes.data + next.bytes.size;
    }
    kiln_buffer_add(out, copied, (size_t)(module.data + module.size - copied));
}
