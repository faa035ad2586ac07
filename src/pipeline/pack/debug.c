#include "pipeline/pack/pack.h"

#include "core/text.h"
#include "runtime/library/library.h"
#include "system/file.h"
#include "system/path.h"

kiln_result kiln_library_open_debug(const kiln_library *library, bool required, kiln_library **out) {
    *out = NULL;
    kiln_arena arena = {0};
    kiln_library_desc desc = library->desc;
    const kiln_reporter *reporter = required ? &desc.reporter : NULL;
    desc.path = kiln_path_join(&arena, desc.path, KILN_DEBUG_FOLDER);
    kiln_result result;
    if (kiln_file_stat(kiln_path_join(&arena, desc.path, KILN_MANIFEST_NAME)).kind == KILN_FILE_MISSING)
        result = KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.no-debug", KILN_IN_FILE(desc.path),
                           "the library has no debug data: it was built without, or this folder was left out");
    else
        result = kiln_library_open(&desc, out);
    if (!result && !kiln_text_equal((*out)->companion, library->info.identity)) {
        result =
            KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.other-debug", KILN_IN_FILE(desc.path),
                      "this debug data is of library %.12s, not of %.12s", (*out)->companion, library->info.identity);
        kiln_library_close(*out);
        *out = NULL;
    }
    kiln_arena_free(&arena);
    return result;
}
