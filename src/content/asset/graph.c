#include "content/asset/graph.h"

#include "core/text.h"
#include "system/path.h"

kiln_span kiln_asset_piece(kiln_span bytes, uint64_t index) {
    size_t start = (size_t)index * KILN_ASSET_PIECE_SIZE;
    return (kiln_span){bytes.size ? bytes.data + start : "", KILN_MIN(bytes.size - start, KILN_ASSET_PIECE_SIZE)};
}

static kiln_digest *hash_pieces(kiln_arena *arena, kiln_span bytes) {
    size_t count = (size_t)kiln_asset_piece_count(bytes.size);
    kiln_digest *pieces = KILN_ARENA_NEW(arena, kiln_digest, count);
    for (size_t i = 0; i < count; i++)
        pieces[i] = kiln_digest_of(kiln_asset_piece(bytes, i));
    return pieces;
}

kiln_digest kiln_asset_content_of_pieces(const kiln_digest *pieces, uint64_t count) {
    kiln_key key = kiln_key_begin("asset content 1");
    for (uint64_t i = 0; i < count; i++)
        kiln_key_add_digest(&key, "piece", &pieces[i]);
    return kiln_key_end(&key);
}

kiln_digest kiln_asset_content(kiln_span bytes) {
    kiln_arena arena = {0};
    kiln_digest content = kiln_asset_content_of_pieces(hash_pieces(&arena, bytes), kiln_asset_piece_count(bytes.size));
    kiln_arena_free(&arena);
    return content;
}

kiln_asset *kiln_assets_find(const kiln_assets *assets, const char *path) {
    const kiln_table_entry *entry = kiln_table_find(&assets->by_path, kiln_span_of(path));
    return entry ? entry->pointer : NULL;
}

kiln_asset *kiln_assets_add(kiln_assets *assets, kiln_asset_kind kind, kiln_asset_home home, const char *path) {
    kiln_table_entry *entry = kiln_table_insert(&assets->by_path, kiln_span_of(path), NULL);
    if (!entry->pointer) {
        kiln_asset *asset = entry->pointer = KILN_ARENA_NEW(&assets->arena, kiln_asset, 1);
        *asset = (kiln_asset){kind, home, entry->key.data, .number = (uint32_t)assets->all.count};
        KILN_PUSH(assets->all, asset);
    }
    return entry->pointer;
}

kiln_asset *kiln_assets_add_part(kiln_assets *assets, kiln_asset_kind kind, const char *path, kiln_digest content) {
    kiln_asset *asset = kiln_assets_find(assets, path);
    if (!asset) {
        asset = kiln_assets_add(assets, kind, KILN_ASSET_IN_ANOTHER, path);
        asset->content = content;
    }
    return asset;
}

static void widen_to(kiln_assets *assets, const char *folder) {
    if (!assets->folder)
        assets->folder = kiln_arena_text(&assets->arena, folder);
    for (size_t length; (length = strlen(assets->folder)) > 1;) {
        if (strncmp(folder, assets->folder, length) == 0 && (!folder[length] || folder[length] == '/'))
            break;
        assets->folder = kiln_path_folder(&assets->arena, assets->folder);
    }
}

/* A copy must have every folder that the path passes through. */
static void follow_climbs(kiln_assets *assets, const char *folder, const char *written, kiln_arena *arena) {
    const char *whole = kiln_path_join(arena, folder, written);
    for (const char *at = whole; (at = strstr(at, "/../")); at += 3) {
        const char *left = kiln_path_normal(arena, kiln_arena_format(arena, "%.*s/", (int)(at - whole), whole));
        widen_to(assets, kiln_path_folder(arena, left));
        if (at > whole + strlen(folder) && strncmp(at - 3, "/..", 3) != 0)
            kiln_assets_add(assets, KILN_ASSET_FOLDER, KILN_ASSET_NOWHERE, left);
    }
}

static bool is_portable(const char *folder, const char *written, const char *normal, kiln_arena *arena) {
    if (kiln_path_is_absolute(written))
        return false;
    if (!strstr(written, ".."))
        return true;
    const char *real = kiln_path_real(arena, kiln_path_join(arena, folder, written)),
               *normal_real = kiln_path_real(arena, normal);
    return real && normal_real && kiln_text_equal(real, normal_real);
}

kiln_asset *kiln_assets_add_file(kiln_assets *assets, kiln_asset_kind kind, const char *folder, const char *written,
                                 kiln_span bytes) {
    kiln_arena arena = {0};
    const char *path = kiln_path_normal(&arena, kiln_path_join(&arena, folder, written));
    kiln_asset *asset = kiln_assets_find(assets, path);
    if (!asset) {
        asset = kiln_assets_add(assets, kind, bytes.data ? KILN_ASSET_IN_FILE : KILN_ASSET_NOWHERE, path);
        if (bytes.data) {
            asset->size = bytes.size;
            asset->pieces = hash_pieces(&assets->arena, bytes);
            asset->content = kiln_asset_content_of_pieces(asset->pieces, kiln_asset_piece_count(bytes.size));
        }
    }
    widen_to(assets, kiln_path_folder(&arena, path));
    if (asset->home == KILN_ASSET_IN_FILE)
        follow_climbs(assets, folder, written, &arena);
    if (!assets->unportable && bytes.data && asset->home == KILN_ASSET_IN_ANOTHER)
        assets->unportable = kiln_arena_text(&assets->arena, written);
    if (!assets->unportable && (asset->home == KILN_ASSET_IN_FILE ? !is_portable(folder, written, path, &arena)
                                                                  : kiln_path_is_absolute(written)))
        assets->unportable = kiln_arena_text(&assets->arena, written);
    kiln_arena_free(&arena);
    return asset;
}

void kiln_assets_link(kiln_assets *assets, kiln_asset *user, kiln_asset *needed) {
    const kiln_asset *pair[] = {user, needed};
    if (user && needed && user != needed &&
        kiln_table_add(&assets->links, (kiln_span){(const char *)pair, sizeof pair})) {
        KILN_PUSH(user->needs, needed);
        KILN_PUSH(needed->users, user);
    }
}

static int by_path(const void *a, const void *b) {
    return strcmp((*(const kiln_asset *const *)a)->path, (*(const kiln_asset *const *)b)->path);
}

void kiln_assets_finish(kiln_assets *assets) {
    kiln_table relative = {0};
    size_t length = assets->folder && assets->folder[1] ? strlen(assets->folder) + 1 : 1;
    kiln_sort(assets->all.items, assets->all.count, sizeof(kiln_asset *), by_path);
    for (size_t i = 0; i < assets->all.count; i++)
        kiln_sort(assets->all.items[i]->users.items, assets->all.items[i]->users.count, sizeof(kiln_asset *), by_path);
    for (size_t i = 0; i < assets->all.count; i++) {
        kiln_asset *asset = assets->all.items[i];
        kiln_table_entry *entry = kiln_table_insert(&relative, kiln_span_of(asset->path + length), NULL);
        entry->pointer = asset;
        asset->path = entry->key.data;
        asset->number = (uint32_t)i;
    }
    kiln_table_free(&assets->by_path);
    assets->by_path = relative;
    kiln_assets_name(assets);
}

void kiln_assets_free(kiln_assets *assets) {
    for (size_t i = 0; i < assets->all.count; i++) {
        free(assets->all.items[i]->needs.items);
        free(assets->all.items[i]->users.items);
    }
    free(assets->all.items);
    kiln_table_free(&assets->by_path);
    kiln_table_free(&assets->links);
    kiln_arena_free(&assets->arena);
    *assets = (kiln_assets){0};
}

void kiln_assets_reach(const kiln_assets *assets, const kiln_asset *from, bool upwards, kiln_asset_list *found) {
    bool *seen = KILN_NEW(bool, assets->all.count);
    const kiln_asset **queue = KILN_NEW(const kiln_asset *, assets->all.count);
    size_t count = 0;
    queue[count++] = from;
    seen[from->number] = true;
    for (size_t next = 0; next < count; next++) {
        const kiln_asset_list *others = upwards ? &queue[next]->users : &queue[next]->needs;
        for (size_t i = 0; i < others->count; i++)
            if (!seen[others->items[i]->number]) {
                seen[others->items[i]->number] = true;
                queue[count++] = others->items[i];
            }
    }
    for (size_t i = 0; i < assets->all.count; i++)
        if (seen[i] && i != from->number)
            KILN_PUSH(*found, assets->all.items[i]);
    free(queue);
    free(seen);
}

void kiln_assets_renamed(const kiln_assets *before, const kiln_assets *after, kiln_asset_list *found) {
    for (size_t i = 0; i < after->all.count; i++) {
        const kiln_asset *earlier = kiln_assets_find(before, after->all.items[i]->path);
        if (!earlier || !kiln_digest_equal(&earlier->name, &after->all.items[i]->name))
            KILN_PUSH(*found, after->all.items[i]);
    }
}
