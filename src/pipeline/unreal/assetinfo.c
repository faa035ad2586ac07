#include "pipeline/unreal/assetinfo.h"

#include "core/text.h"
#include "pipeline/unreal/files.h"
#include "system/decode.h"

#include <jansson.h>

#define INVALID(...) KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.assetinfo", KILN_IN_FILE(path), __VA_ARGS__)

static int digit_value(char digit) {
    return kiln_is_digit(digit) ? digit - '0' : kiln_to_lower(digit) - 'a' + 10;
}

static bool parse_hash(const char *text, char hash[KILN_UNREAL_HASH_SIZE]) {
    size_t digits = 2 * (size_t)KILN_UNREAL_HASH_SIZE;
    if (!text || strspn(text, "0123456789abcdefABCDEF") != digits || text[digits])
        return false;
    for (size_t i = 0; i < KILN_UNREAL_HASH_SIZE; i++)
        hash[i] = (char)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    return true;
}

static void sort_unique(kiln_text_list *list) {
    kiln_sort_texts(list->items, list->count);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kept || !kiln_text_equal(list->items[kept - 1], list->items[i]))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static kiln_result add_entry(kiln_unreal_assetinfo *info, const json_t *item, size_t number, const char *path,
                             const kiln_reporter *reporter) {
    char hash[KILN_UNREAL_HASH_SIZE];
    if (!parse_hash(json_string_value(json_object_get(item, "ShaderMapHash")), hash))
        return INVALID("entry %zu of ShaderCodeToAssets needs a ShaderMapHash of 40 hex digits", number);
    const json_t *assets = json_object_get(item, "Assets");
    if (!json_is_array(assets))
        return INVALID("entry %zu of ShaderCodeToAssets needs a list of Assets", number);
    kiln_table_entry *entry = kiln_table_insert(&info->maps, (kiln_span){hash, sizeof hash}, NULL);
    if (!entry->pointer)
        entry->pointer = KILN_ARENA_NEW(&info->arena, kiln_text_list, 1);
    kiln_text_list *list = entry->pointer;
    for (size_t i = 0; i < json_array_size(assets); i++) {
        const char *asset = json_string_value(json_array_get(assets, i));
        if (!asset || !*asset)
            return INVALID("entry %zu of ShaderCodeToAssets has an asset that is not a name", number);
        KILN_PUSH(*list, kiln_arena_text(&info->arena, asset));
    }
    sort_unique(list);
    return KILN_OK;
}

static kiln_result add_document(kiln_unreal_assetinfo *info, const json_t *root, const char *path,
                                const kiln_reporter *reporter) {
    const json_t *stated = json_object_get(root, "AssetInfoVersion");
    const json_t *items = json_object_get(root, "ShaderCodeToAssets");
    long long version = json_integer_value(stated);
    if (json_is_integer(stated) && version != 1 && version != 2)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "unreal.version", KILN_IN_FILE(path),
                         "asset info version %lld is untested; Kiln reads versions 1 and 2", version);
    if (!json_is_integer(stated) || !json_is_array(items))
        return INVALID("this is not asset info: it needs the number AssetInfoVersion and the list ShaderCodeToAssets");
    if (info->version && info->version != version)
        return INVALID("its version is %lld, but that of the other asset info is %u: they come from different engines",
                       version, (unsigned)info->version);
    info->version = (uint32_t)version;
    for (size_t i = 0; i < json_array_size(items); i++)
        KILN_TRY(add_entry(info, json_array_get(items, i), i + 1, path, reporter));
    return KILN_OK;
}

kiln_result kiln_unreal_assetinfo_read(kiln_unreal_assetinfo *info, const char *path, const kiln_reporter *reporter) {
    kiln_buffer text = {0};
    kiln_result result = kiln_unreal_read_file(path, reporter, &text);
    json_t *root = NULL;
    if (!result) {
        kiln_decode_file(&text);
        result = kiln_refuse_strays(kiln_buffer_span(&text), KILN_IN_FILE(path), reporter);
    }
    if (!result) {
        json_error_t error;
        root = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
        if (root) {
            result = add_document(info, root, path, reporter);
        } else {
            kiln_location where = {path, (uint32_t)KILN_MAX(error.line, 1), (uint32_t)KILN_MAX(error.column, 1)};
            result = KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.assetinfo", where, "the asset info is %s: %s",
                               (size_t)error.position >= text.size ? "truncated" : "not valid JSON", error.text);
        }
    }
    json_decref(root);
    kiln_buffer_free(&text);
    return result;
}

void kiln_unreal_assetinfo_free(kiln_unreal_assetinfo *info) {
    for (size_t i = 0; i < info->maps.count; i++)
        free(((kiln_text_list *)info->maps.entries[i].pointer)->items);
    kiln_table_free(&info->maps);
    kiln_arena_free(&info->arena);
    *info = (kiln_unreal_assetinfo){0};
}

const kiln_text_list *kiln_unreal_assets_of(const kiln_unreal_assetinfo *info, kiln_span map_hash) {
    const kiln_table_entry *entry = kiln_table_find(&info->maps, map_hash);
    return entry ? entry->pointer : NULL;
}

static int append(const char *bytes, size_t size, void *out) {
    kiln_buffer_add(out, bytes, size);
    return 0;
}

void kiln_unreal_assetinfo_format(const kiln_unreal_assetinfo *info, const kiln_span *map_hashes, size_t count,
                                  kiln_buffer *out) {
    kiln_buffer_format(out, "{\n\t\"AssetInfoVersion\": %u,\n\t\"ShaderCodeToAssets\": [", (unsigned)info->version);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const kiln_text_list *assets = kiln_unreal_assets_of(info, map_hashes[i]);
        if (!assets)
            continue;
        kiln_unreal_hex hash = kiln_unreal_hex_of(map_hashes[i].data);
        kiln_buffer_format(out, "%s\n\t\t{\n\t\t\t\"ShaderMapHash\": \"%s\",\n\t\t\t\"Assets\": [", any ? "," : "",
                           hash.text);
        for (size_t k = 0; k < assets->count; k++) {
            kiln_buffer_add_text(out, k ? ",\n\t\t\t\t" : "\n\t\t\t\t");
            json_t *name = json_string(assets->items[k]);
            /* Escapes mean the same in whichever encoding the engine takes the file to be. */
            json_dump_callback(name, append, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
            json_decref(name);
        }
        kiln_buffer_add_text(out, assets->count ? "\n\t\t\t]\n\t\t}" : "]\n\t\t}");
        any = true;
    }
    kiln_buffer_add_text(out, any ? "\n\t]\n}" : "]\n}");
}
