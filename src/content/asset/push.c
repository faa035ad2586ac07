#include "content/asset/blobs.h"

#include "system/file.h"
#include "system/path.h"

typedef struct pushed_blob {
    kiln_digest digest;
    bool is_there;
} pushed_blob;

typedef struct pusher {
    kiln_asset_transfer *transfer;
    kiln_table blobs; /* By digest. */
    kiln_arena arena;
    uint64_t waiting_bytes;
} pusher;

static void note_soundness(void *user, kiln_shared_outcome outcome, kiln_span value) {
    pushed_blob *it = user;
    it->is_there = outcome == KILN_SHARED_HIT && kiln_blob_matches(&it->digest, value);
}

static void ask(pusher *p, const kiln_digest *digest) {
    kiln_table_entry *entry = kiln_table_insert(&p->blobs, kiln_digest_span(digest), NULL);
    if (entry->pointer)
        return;
    entry->pointer = kiln_arena_copy(&p->arena, &(pushed_blob){*digest, false}, sizeof(pushed_blob));
    kiln_digest key = kiln_blob_key(digest);
    kiln_shared_inspect(p->transfer->shared, &key, note_soundness, entry->pointer);
}

static pushed_blob *blob_of(const pusher *p, const kiln_digest *digest) {
    return kiln_table_find(&p->blobs, kiln_digest_span(digest))->pointer;
}

static kiln_result send(pusher *p, pushed_blob *it, kiln_span bytes) {
    kiln_digest key = kiln_blob_key(&it->digest);
    kiln_shared_put(p->transfer->shared, &key, bytes);
    it->is_there = true;
    p->transfer->moved_blobs++;
    p->transfer->moved_bytes += bytes.size;
    if ((p->waiting_bytes += bytes.size) < KILN_BLOB_BATCH_SIZE)
        return KILN_OK;
    p->waiting_bytes = 0;
    return kiln_blobs_wait(p->transfer);
}

static kiln_result send_file(pusher *p, const char *folder, const kiln_asset *asset) {
    const char *path = NULL;
    kiln_buffer bytes = {0};
    kiln_result result = KILN_OK;
    for (uint64_t i = 0; i < kiln_asset_piece_count(asset->size) && !result; i++) {
        pushed_blob *it = blob_of(p, &asset->pieces[i]);
        if (it->is_there)
            continue;
        int error = 0;
        if (!path) {
            path = kiln_path_join(&p->arena, folder, asset->path);
            error = kiln_file_read(path, &bytes, NULL);
        }
        if (error)
            result = KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.read", KILN_IN_FILE(path),
                               "cannot read it: %s", kiln_os_error_text(error));
        else if (bytes.size != asset->size ||
                 !kiln_blob_matches(&it->digest, kiln_asset_piece(kiln_buffer_span(&bytes), i)))
            result = KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.changed", KILN_IN_FILE(path),
                               "it changed while it was being pushed; push again");
        else
            result = send(p, it, kiln_asset_piece(kiln_buffer_span(&bytes), i));
    }
    kiln_buffer_free(&bytes);
    return result;
}

static kiln_result push(pusher *p, const kiln_assets *assets, kiln_span manifest, const kiln_digest *root) {
    ask(p, root);
    /* The root says nothing of its blobs: a cache may have evicted some. */
    for (size_t i = 0; i < assets->all.count; i++) {
        const kiln_asset *asset = assets->all.items[i];
        for (uint64_t n = 0; asset->home == KILN_ASSET_IN_FILE && n < kiln_asset_piece_count(asset->size); n++)
            ask(p, &asset->pieces[n]);
    }
    KILN_TRY(kiln_blobs_wait(p->transfer));
    for (size_t i = 0; i < assets->all.count; i++)
        if (assets->all.items[i]->home == KILN_ASSET_IN_FILE)
            KILN_TRY(send_file(p, assets->folder, assets->all.items[i]));
    KILN_TRY(kiln_blobs_wait(p->transfer));
    if (!blob_of(p, root)->is_there)
        KILN_TRY(send(p, blob_of(p, root), manifest));
    return kiln_blobs_wait(p->transfer);
}

kiln_result kiln_assets_check_within(const kiln_assets *assets, const char *const *places, size_t place_count,
                                     const kiln_reporter *reporter) {
    kiln_arena arena = {0};
    kiln_result result = KILN_OK;
    /* Pushing refuses such a path, and its file may not be the one that the tree has. */
    for (size_t i = 0; i < assets->all.count && !assets->unportable; i++) {
        const char *path = kiln_path_join(&arena, assets->folder, assets->all.items[i]->path);
        bool is_allowed = assets->all.items[i]->home != KILN_ASSET_IN_FILE;
        for (size_t n = 0; n < place_count && !is_allowed; n++)
            is_allowed = kiln_path_is_within(places[n], path);
        if (!is_allowed)
            result =
                KILN_FAIL(reporter, KILN_ERROR_INPUT, "asset.outside", KILN_IN_FILE(kiln_path_future(&arena, path)),
                          "it is outside the working, the model's and the project's folders, so nothing was "
                          "pushed; if all who read the cache may have it, give it or its folder to --allow");
    }
    kiln_arena_free(&arena);
    return result;
}

kiln_result kiln_assets_push(kiln_asset_transfer *transfer, const kiln_assets *assets) {
    pusher p = {.transfer = transfer};
    kiln_buffer manifest = {0};
    kiln_digest root = kiln_manifest_write(assets, &manifest);
    kiln_result result = kiln_manifest_check(assets, transfer->reporter);
    if (!result && manifest.size > KILN_LARGEST_MANIFEST)
        result = KILN_FAIL(transfer->reporter, KILN_ERROR_INPUT, "asset.limit", KILN_NOWHERE,
                           "the manifest of these %zu assets is larger than 128 MiB", assets->all.count);
    if (!result)
        result = push(&p, assets, kiln_buffer_span(&manifest), &root);
    kiln_buffer_free(&manifest);
    kiln_table_free(&p.blobs);
    kiln_arena_free(&p.arena);
    return result;
}
