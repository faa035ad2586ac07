#include "pipeline/compiler/worker/task.h"

#include "pipeline/spirv/describe.h"

static bool is_whole(kiln_span module) {
    kiln_cursor cursor = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction next; cursor.left;)
        if (!kiln_spirv_next(&cursor, &next))
            return false;
    return kiln_spirv_has_header(module);
}

bool kiln_reflect(kiln_span module, const char *source_name, const kiln_reporter *reporter, kiln_buffer *declared) {
    if (!is_whole(module)) {
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.reflection", KILN_IN_FILE(source_name),
                    "cannot reflect this shader: the compiler's SPIR-V is damaged or cut short");
        return false;
    }
    kiln_spirv_describe(module, declared);
    return true;
}
