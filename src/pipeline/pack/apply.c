#include "pipeline/pack/apply.h"

#include "runtime/library/library.h"
#include "system/thread.h"

kiln_result kiln_mount_patches(kiln_library **library, const kiln_library_desc *desc, const char *const *patches,
                               size_t patch_count) {
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < patch_count && !result; i++) {
        kiln_library *base = *library;
        result = kiln_library_mount_as(base, desc, patches[i], library);
        kiln_library_close(base);
    }
    return result;
}

/* Replaces the library and its patches with one in memory that has the same content, and room for more patches. */
static kiln_result flatten(kiln_loaded_library *loaded, const char *path, const kiln_reporter *reporter) {
    kiln_packed packed =
        kiln_pack(&loaded->content, &(kiln_pack_options){.level = KILN_PACK_QUICK, .threads = kiln_core_count()});
    kiln_loaded_library_free(loaded);
    loaded->base = packed;
    return kiln_packed_open(&loaded->base, path, reporter, &loaded->library);
}

kiln_result kiln_load_library(const char *path, const char *const *patches, size_t patch_count,
                              const kiln_reporter *reporter, kiln_loaded_library *loaded) {
    kiln_library_desc desc = {.path = path, .reporter = *reporter};
    KILN_TRY(kiln_library_open(&desc, &loaded->library));
    for (;;) {
        size_t count = KILN_MIN(patch_count, (size_t)KILN_MOST_MOUNTED_PATCHES);
        KILN_TRY(kiln_mount_patches(&loaded->library, &desc, patches, count));
        KILN_TRY(kiln_content_load(&loaded->content, loaded->library, reporter));
        if (count == patch_count)
            return KILN_OK;
        patches += count;
        patch_count -= count;
        KILN_TRY(flatten(loaded, path, reporter));
    }
}

void kiln_loaded_library_free(kiln_loaded_library *loaded) {
    kiln_content_free(&loaded->content);
    kiln_library_close(loaded->library);
    kiln_packed_free(&loaded->base);
    loaded->library = NULL;
}
