#include "content/asset/manifest.h"

#include "core/text.h"

#define MAGIC "KLNA"

enum {
    FIRST_VERSION = 1,
    VERSION = 2 /* Has programs. */
};

/* The oldest that will do, since the root hash covers it and a tree must keep its hash. */
static uint32_t version_for(const kiln_assets *assets) {
    for (size_t i = 0; i < assets->all.count; i++)
        if (assets->all.items[i]->kind == KILN_ASSET_PROGRAM)
            return VERSION;
    return FIRST_VERSION;
}

kiln_digest kiln_manifest_write(const kiln_assets *assets, kiln_buffer *manifest) {
    kiln_buffer_truncate(manifest, 0);
    kiln_buffer_add_text(manifest, MAGIC);
    kiln_put_u32(manifest, version_for(assets));
    kiln_put_number(manifest, assets->all.count);
    for (size_t i = 0; i < assets->all.count; i++) {
        const kiln_asset *asset = assets->all.items[i];
        kiln_put_number(manifest, asset->kind);
        kiln_put_number(manifest, asset->home);
        kiln_put_text(manifest, asset->path);
        if (asset->home == KILN_ASSET_IN_FILE) {
            kiln_put_number(manifest, asset->size);
            for (uint64_t n = 0; n < kiln_asset_piece_count(asset->size); n++)
                kiln_put_digest(manifest, &asset->pieces[n]);
        } else if (asset->home == KILN_ASSET_IN_ANOTHER) {
            kiln_put_digest(manifest, &asset->content);
        }
    }
    for (size_t i = 0; i < assets->all.count; i++) {
        const kiln_asset_list *needs = &assets->all.items[i]->needs;
        kiln_put_number(manifest, needs->count);
        for (size_t n = 0; n < needs->count; n++)
            kiln_put_number(manifest, needs->items[n]->number);
    }
    kiln_put_number(manifest, assets->scene ? assets->scene->number + 1 : 0);
    kiln_put_number(manifest, assets->project ? assets->project->number + 1 : 0);
    return kiln_digest_of(kiln_buffer_span(manifest));
}

static bool is_name(kiln_span part, const char *name, bool or_longer) {
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        if (i == part.size || kiln_to_lower(part.data[i]) != name[i])
            return false;
    return or_longer || part.size == length;
}

static const char *path_fault(const char *path) {
    if (strlen(path) > KILN_LONGEST_ASSET_PATH)
        return "its path is longer than 1024 bytes";
    for (const char *c = path; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 127 || *c == '\\' || *c == ':')
            return "its path has a backslash, a colon or a control character";
    for (;;) {
        kiln_span part = {path, strcspn(path, "/")};
        /* Windows drops the dots and spaces that end a name. */
        if (!part.size || part.data[part.size - 1] == '.' || part.data[part.size - 1] == ' ')
            return "its path is absolute, or has a name that is empty or ends in a dot or a space";
        if (is_name(part, ".git", false) || is_name(part, ".kiln-", true))
            return "the names .git and .kiln-* are reserved";
        if (!path[part.size])
            return NULL;
        path += part.size + 1;
    }
}

static const char *asset_fault(const kiln_assets *assets, const kiln_asset *asset) {
    if (asset->home != KILN_ASSET_IN_FILE && asset->kind != KILN_ASSET_FOLDER)
        return NULL;
    const char *fault = path_fault(asset->path);
    for (const char *slash = asset->path; !fault && (slash = strchr(slash + 1, '/'));) {
        const kiln_table_entry *above =
            kiln_table_find(&assets->by_path, (kiln_span){asset->path, (size_t)(slash - asset->path)});
        if (above && ((const kiln_asset *)above->pointer)->home == KILN_ASSET_IN_FILE)
            fault = "one of its folders is a file too";
    }
    return asset->size > KILN_LARGEST_ASSET_FILE ? "it is larger than 2 GiB" : fault;
}

kiln_result kiln_manifest_check(const kiln_assets *assets, const kiln_reporter *reporter) {
    if (assets->unportable)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "asset.path", KILN_IN_FILE(assets->unportable),
                         "a copy of the folder would not find this file: name it by a relative path, with no '..' "
                         "after a link");
    for (size_t i = 0; i < assets->all.count; i++) {
        const char *fault = asset_fault(assets, assets->all.items[i]);
        if (!fault)
            continue;
        char shown[256];
        const char *path = assets->all.items[i]->path;
        size_t length = KILN_MIN(strlen(path), sizeof shown - 1);
        for (size_t n = 0; n < length; n++)
            shown[n] = (char)((unsigned char)path[n] < ' ' ? '?' : path[n]);
        shown[length] = '\0';
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "asset.path", KILN_NOWHERE, "a tree may not hold '%s': %s", shown,
                         fault);
    }
    return KILN_OK;
}

static void take_asset(kiln_cursor *cursor, kiln_assets *assets) {
    kiln_asset_kind kind = (kiln_asset_kind)kiln_take_below(cursor, KILN_ASSET_KIND_COUNT);
    kiln_asset_home home = (kiln_asset_home)kiln_take_below(cursor, KILN_ASSET_HOME_COUNT);
    kiln_span path = kiln_take_span(cursor);
    cursor->failed |= strlen(path.data) != path.size || (kind == KILN_ASSET_FOLDER && home != KILN_ASSET_NOWHERE) ||
                      (assets->all.count && strcmp(assets->all.items[assets->all.count - 1]->path, path.data) >= 0);
    if (cursor->failed)
        return;
    kiln_asset *asset = kiln_assets_add(assets, kind, home, path.data);
    if (home == KILN_ASSET_IN_ANOTHER)
        asset->content = kiln_take_digest(cursor);
    if (home != KILN_ASSET_IN_FILE)
        return;
    asset->size = kiln_take_number(cursor);
    uint64_t count = kiln_asset_piece_count(asset->size);
    const char *pieces = kiln_take(cursor, count * KILN_DIGEST_SIZE);
    if (cursor->failed)
        return;
    asset->pieces = kiln_arena_copy(&assets->arena, pieces, (size_t)count * KILN_DIGEST_SIZE);
    asset->content = kiln_asset_content_of_pieces(asset->pieces, count);
}

static kiln_asset *take_start(kiln_cursor *cursor, const kiln_assets *assets, kiln_asset_kind kind) {
    uint32_t number = kiln_take_below(cursor, assets->all.count + 1);
    kiln_asset *asset = number && !cursor->failed ? assets->all.items[number - 1] : NULL;
    cursor->failed |= asset && (asset->kind != kind || asset->home != KILN_ASSET_IN_FILE);
    return asset;
}

kiln_result kiln_manifest_read(kiln_span manifest, const kiln_reporter *reporter, kiln_assets *assets) {
    *assets = (kiln_assets){0};
    kiln_cursor cursor = kiln_cursor_over(manifest);
    const char *magic = kiln_take(&cursor, 4);
    uint32_t version = kiln_take_u32(&cursor);
    if (cursor.failed || memcmp(magic, MAGIC, 4) != 0 || manifest.size > KILN_LARGEST_MANIFEST)
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "asset.manifest", KILN_NOWHERE,
                         "that hash names a blob, but not the root of a tree");
    if (version < FIRST_VERSION || version > VERSION)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "asset.version", KILN_NOWHERE,
                         "the tree is of version %u, and this Kiln reads up to version %d", (unsigned)version, VERSION);
    for (uint32_t count = kiln_take_count(&cursor); count && !cursor.failed; count--)
        take_asset(&cursor, assets);
    for (size_t i = 0; i < assets->all.count && !cursor.failed; i++)
        for (uint32_t count = kiln_take_count(&cursor); count && !cursor.failed; count--)
            kiln_assets_link(assets, assets->all.items[i],
                             assets->all.items[kiln_take_below(&cursor, assets->all.count)]);
    assets->scene = take_start(&cursor, assets, KILN_ASSET_SCENE);
    assets->project = take_start(&cursor, assets, KILN_ASSET_PROJECT);
    if (cursor.failed || cursor.left)
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "asset.manifest", KILN_NOWHERE,
                         "the tree's manifest is malformed");
    kiln_assets_name(assets);
    return kiln_manifest_check(assets, reporter);
}

bool kiln_root_parse(const char *text, kiln_digest *root) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits != KILN_ROOT_TEXT_SIZE - 1 || text[digits])
        return false;
    for (size_t i = 0; i < KILN_DIGEST_SIZE; i++)
        root->bytes[i] = (unsigned char)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return true;
}
