#include "cli/library_options.h"

#include "core/text.h"
#include "system/thread.h"

const kiln_option kiln_patch_option[] = {
    {"--patch", NULL, "FILE", "Mount this patch first, as a game would; repeat it for a chain"},
    {0},
};

static kiln_result open_patched(const char *path, const char *const *patches, size_t patch_count,
                                const kiln_reporter *reporter, kiln_library **out) {
    kiln_result result = kiln_library_open(&(kiln_library_desc){.path = path, .reporter = *reporter}, out);
    for (size_t i = 0; i < patch_count && !result; i++) {
        kiln_library *base = *out;
        result = kiln_library_mount(base, patches[i], out);
        kiln_library_close(base);
    }
    return result;
}

kiln_result kiln_open_library_operand(kiln_arguments *arguments, const kiln_reporter *reporter, kiln_library **out) {
    size_t count;
    const char **patches = kiln_option_values(arguments, "--patch", &count);
    return open_patched(arguments->operands.items[0], patches, count, reporter, out);
}

kiln_result kiln_load_library(const char *path, const char *const *patches, size_t patch_count,
                              const kiln_reporter *reporter, kiln_loaded_library *loaded) {
    kiln_result result = open_patched(path, patches, patch_count, reporter, &loaded->library);
    return result ? result : kiln_content_load(&loaded->content, loaded->library, reporter);
}

void kiln_loaded_library_free(kiln_loaded_library *loaded) {
    kiln_content_free(&loaded->content);
    kiln_library_close(loaded->library);
}

kiln_result kiln_write_library(kiln_arguments *arguments, kiln_results *results, const kiln_content *content,
                               bool release, const kiln_content *debug) {
    const char *output = kiln_option_value(arguments, "--output");
    kiln_pack_options options = {.level = release ? KILN_PACK_RELEASE : KILN_PACK_QUICK, .threads = kiln_core_count()};
    kiln_packed packed = kiln_pack(content, &options), packed_debug = {0};
    options.level = KILN_PACK_QUICK;
    options.companion = &content->identity;
    if (debug && debug->entries.count)
        packed_debug = kiln_pack(debug, &options);
    kiln_result result = kiln_packed_commit(&packed, debug ? &packed_debug : NULL, output, &results->reporter);
    char identity[2 * KILN_DIGEST_SIZE + 1];
    kiln_to_hex(identity, content->identity.bytes, KILN_DIGEST_SIZE);
    if (!result && results->object) {
        kiln_json_set_text(results->object, "identity", identity);
        kiln_json_set_number(results->object, "shaders", content->shader_count);
        kiln_json_set_number(results->object, "library_bytes", packed.bytes);
    } else if (!result) {
        printf("Wrote %s (%s), identity %s\n", output, kiln_size_text(&arguments->arena, packed.bytes), identity);
    }
    kiln_packed_free(&packed);
    kiln_packed_free(&packed_debug);
    return result;
}
