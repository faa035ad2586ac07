#include "cli/library_options.h"

#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"

const kiln_option kiln_patch_option[] = {
    {"--patch", NULL, "FILE", "Mount this patch first, as a game would; repeat it for a chain"},
    {0},
};

kiln_result kiln_open_library_operand(kiln_arguments *arguments, const kiln_reporter *reporter, kiln_library **out) {
    size_t count;
    const char **patches = kiln_option_values(arguments, "--patch", &count);
    kiln_library_desc desc = {.path = arguments->operands.items[0], .reporter = *reporter};
    KILN_TRY(kiln_library_open(&desc, out));
    return kiln_mount_patches(out, &desc, patches, count);
}

static void claim_files_in(kiln_claims *claims, const char *folder) {
    kiln_text_list names = {0};
    kiln_folder_list(folder, &claims->arena, &names);
    for (size_t i = 0; i < names.count; i++)
        if (kiln_text_equal(names.items[i], KILN_MANIFEST_NAME) || kiln_ends_with(names.items[i], KILN_CHUNK_SUFFIX))
            kiln_claims_add(claims, kiln_path_join(&claims->arena, folder, names.items[i]), false);
    free(names.items);
}

void kiln_claim_library(kiln_claims *claims, const char *folder) {
    claim_files_in(claims, folder);
    claim_files_in(claims, kiln_path_join(&claims->arena, folder, KILN_DEBUG_FOLDER));
}

/* The output may be one of the libraries, which is then replaced whole. It may not be the debug data of one, or
 * hold a patch under the name of one of its own files. */
static kiln_result check_library_output(kiln_arguments *arguments, const kiln_packed *packed, const char *output,
                                        const kiln_reporter *reporter) {
    kiln_claims claims = {0};
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *operand = arguments->operands.items[i];
        if (kiln_file_is_same(operand, output))
            continue;
        kiln_claims_add(&claims, operand, false);
        const char *debug = kiln_path_join(&arguments->arena, operand, KILN_DEBUG_FOLDER "/" KILN_MANIFEST_NAME);
        if (kiln_file_stat(debug).kind != KILN_FILE_MISSING)
            kiln_claims_add(&claims, debug, false);
    }
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < packed->files.count && !result; i++)
        result = kiln_claim_output(&claims, kiln_path_join(&arguments->arena, output, packed->files.items[i].name),
                                   reporter);
    kiln_claims_free(&claims);
    return result;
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
    kiln_result result = check_library_output(arguments, &packed, output, &results->reporter);
    if (!result)
        result = kiln_packed_commit(&packed, debug ? &packed_debug : NULL, output, &results->reporter);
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
