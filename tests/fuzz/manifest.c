/* The manifest of an asset tree. No path in it may lead out, and what is written must read back the same. */
#include "fuzz.h"

#include "content/asset/manifest.h"
#include "core/text.h"
#include "system/path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_assets assets, again = {0};
    kiln_buffer written = {0};
    kiln_asset_list renamed = {0};
    fuzz_accepted = fuzz_verdict(!kiln_manifest_read((kiln_span){(const char *)data, size}, &fuzz_reporter, &assets));
    if (fuzz_accepted) {
        for (size_t i = 0; i < assets.all.count; i++) {
            const kiln_asset *asset = assets.all.items[i];
            const char *path = kiln_path_normal(&assets.arena, kiln_path_join(&assets.arena, "/in", asset->path));
            bool is_written = asset->home == KILN_ASSET_IN_FILE || asset->kind == KILN_ASSET_FOLDER;
            FUZZ_CHECK(!is_written || (kiln_starts_with(path, "/in/") && kiln_text_equal(path + 4, asset->path)));
        }
        kiln_manifest_write(&assets, &written);
        FUZZ_CHECK(!kiln_manifest_read(kiln_buffer_span(&written), NULL, &again));
        kiln_assets_renamed(&assets, &again, &renamed);
        FUZZ_CHECK(!renamed.count);
    }
    kiln_buffer_free(&written);
    kiln_assets_free(&again);
    kiln_assets_free(&assets);
    return 0;
}
