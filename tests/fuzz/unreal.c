/* Unreal's archives, asset info, registries and lists of parents. What the reader accepts goes to the writer. */
#include "fuzz.h"

#include "pipeline/unreal/combine.h"

static void rewrite(const char *path) {
    kiln_unreal_combination made;
    kiln_unreal_combine_desc desc = {.archives = &path, .count = 1, .output = "rewritten"};
    FUZZ_CHECK(!kiln_unreal_combine(&desc, NULL, &made));
    kiln_unreal_archive copy;
    FUZZ_CHECK(!kiln_unreal_archive_open(desc.output, NULL, &copy));
    FUZZ_CHECK(copy.file.state.size == made.output.bytes && copy.maps.count == made.cook.pool.maps.count);
    kiln_unreal_archive_close(&copy);
    kiln_unreal_combination_free(&made);
    kiln_file_remove(desc.output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = "input";
    FUZZ_CHECK(!kiln_file_write(path, (kiln_span){(const char *)data, size}, KILN_SURVIVE_KILL));
    kiln_unreal_cook cook = {0};
    fuzz_accepted = fuzz_verdict(!kiln_unreal_cook_open(&cook, &path, 1, &fuzz_reporter));
    if (fuzz_accepted && cook.archives[0].kind == KILN_UNREAL_VERSION_2)
        rewrite(path);
    fuzz_accepted |= fuzz_verdict(!kiln_unreal_read_parents(&cook.side, path, NULL, &fuzz_reporter));
    fuzz_accepted |= fuzz_verdict(!kiln_unreal_read_assetinfo(&cook.side, path, NULL, 0, &fuzz_reporter));
    for (size_t i = 0; i < cook.side.info.maps.count; i++) {
        const kiln_text_list *assets = cook.side.info.maps.entries[i].pointer;
        for (size_t k = 0; k < assets->count; k++)
            FUZZ_CHECK(kiln_unreal_ancestry_of(&cook.side.parents, assets->items[k]).root);
    }
    kiln_unreal_cook_close(&cook);
    kiln_file_remove(path); /* Some file systems flush a file that replaces another. */
    return 0;
}
