#include "pipeline/compiler/identify_parts.h"

#include "pipeline/compiler/environment.h"
#include "system/path.h"
#include "system/process.h"
#include "system/temporary.h"

/* The disassembly puts a backslash before each quote. */
#define FIRST_FOLDER " -I \\\"/"

enum {
    TIME_LIMIT_MS = 60000
};

/* Debug info records the command line, where slangc has put its folder first. */
static void ask_wrapper(const kiln_external *external, kiln_buffer *folder) {
    kiln_arena arena = {0};
    kiln_buffer printed = {0};
    kiln_temporary_folder scratch = {0};
    const char *source =
        kiln_temporary_folder_private(&scratch) ? NULL : kiln_path_join(&arena, scratch.path, "empty.slang");
    if (source &&
        !kiln_temporary_write(source, kiln_span_of("[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {}")))
        kiln_process_ask((const char *[]){external->path, source, "-g", "-O0", "-target", "spirv-asm", NULL},
                         kiln_compiler_environment(external->variables, &arena), TIME_LIMIT_MS, &printed);
    const char *at = strstr(kiln_buffer_text(&printed), FIRST_FOLDER);
    for (at = at ? at + strlen(FIRST_FOLDER) - 1 : ""; *at && *at != '\\'; at++)
        kiln_buffer_add_char(folder, *at);
    kiln_temporary_folder_remove(&scratch);
    kiln_buffer_free(&printed);
    kiln_arena_free(&arena);
}

const char *kiln_find_slang_folder(kiln_external *external, kiln_store *store) {
    if (!external->is_wrapper) {
        const char *program = kiln_path_real(&external->arena, external->path);
        return kiln_path_folder(&external->arena, program ? program : external->path);
    }
    kiln_key memo_key = kiln_key_begin("the folder of a wrapper's slangc");
    kiln_key_add_digest(&memo_key, external->path, &external->identity);
    kiln_digest key = kiln_key_end(&memo_key);
    kiln_buffer folder = {0};
    if (!kiln_store_get(store, &key, &folder)) {
        kiln_buffer_truncate(&folder, 0);
        ask_wrapper(external, &folder);
        if (folder.size)
            kiln_store_put(store, &key, kiln_buffer_span(&folder));
    }
    return kiln_buffer_keep(&folder, &external->arena).data;
}
