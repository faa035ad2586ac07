#include "content/asset/blobs.h"

#include "core/text.h"
#include "system/file.h"
#include "system/path.h"

/* No tree has a name like it. */
#define STAGE KILN_TEMPORARY_PREFIX "pull"

typedef enum blob_state {
    MISSING,
    DAMAGED,
    FOUND,
    FETCHED
} blob_state;

typedef struct pulled_blob {
    kiln_digest digest;
    const char *user; /* The first file that has it. Null for a manifest. */
    const kiln_asset_transfer *transfer;
    kiln_buffer bytes;
    blob_state state;
} pulled_blob;

typedef struct puller {
    kiln_asset_transfer *transfer;
    const char *folder;
    kiln_asset_list lacking;
    kiln_table blobs; /* Of one batch, by digest. */
    kiln_arena arena;
} puller;

static void take_outcome(void *user, kiln_shared_outcome outcome, kiln_span value) {
    pulled_blob *it = user;
    if (outcome != KILN_SHARED_MISS)
        it->state = DAMAGED;
    if (outcome != KILN_SHARED_HIT || !kiln_blob_matches(&it->digest, value))
        return;
    kiln_digest key = kiln_blob_key(&it->digest);
    kiln_store_put(it->transfer->store, &key, value);
    kiln_buffer_add(&it->bytes, value.data, value.size);
    it->state = FETCHED;
}

static void on_outcome(void *user, kiln_shared_outcome outcome, kiln_span value) {
    pulled_blob *it = user;
    take_outcome(it, outcome, value);
    kiln_digest key = kiln_blob_key(&it->digest);
    if (it->state != FETCHED && it->transfer->earlier)
        kiln_shared_inspect(it->transfer->earlier, &key, take_outcome, it);
}

static void request(kiln_asset_transfer *transfer, pulled_blob *it) {
    kiln_digest key = kiln_blob_key(&it->digest);
    it->transfer = transfer;
    if (kiln_store_get(transfer->store, &key, &it->bytes) &&
        kiln_blob_matches(&it->digest, kiln_buffer_span(&it->bytes))) {
        it->state = FOUND;
        return;
    }
    kiln_buffer_free(&it->bytes);
    if (transfer->shared)
        kiln_shared_inspect(transfer->shared, &key, on_outcome, it);
}

static kiln_result conclude(kiln_asset_transfer *transfer, const pulled_blob *it) {
    transfer->moved_blobs += it->state == FETCHED;
    transfer->moved_bytes += it->state == FETCHED ? it->bytes.size : 0;
    if (it->state >= FOUND)
        return KILN_OK;
    char hex[KILN_ROOT_TEXT_SIZE];
    kiln_to_hex(hex, it->digest.bytes, KILN_DIGEST_SIZE);
    const char *what = it->user ? "its blob" : "the tree";
    if (it->state == DAMAGED)
        return KILN_FAIL(transfer->reporter, KILN_ERROR_CORRUPT, "asset.damaged", KILN_IN_FILE(it->user),
                         "%s %s is damaged in the shared cache; `kiln asset push` sends it again", what, hex);
    return KILN_FAIL(transfer->reporter, KILN_ERROR_NOT_FOUND, "asset.missing", KILN_IN_FILE(it->user),
                     "%s %s is not %s", what, hex,
                     transfer->shared ? "in the shared cache; it was never pushed there, or has been evicted"
                                      : "in the local cache; say where it is with --shared-cache");
}

kiln_result kiln_assets_fetch(kiln_asset_transfer *transfer, const kiln_digest *root, kiln_assets *assets) {
    *assets = (kiln_assets){0};
    pulled_blob manifest = {.digest = *root};
    request(transfer, &manifest);
    kiln_result result = kiln_blobs_wait(transfer);
    if (!result)
        result = conclude(transfer, &manifest);
    if (!result)
        result = kiln_manifest_read(kiln_buffer_span(&manifest.bytes), transfer->reporter, assets);
    kiln_buffer_free(&manifest.bytes);
    return result;
}

static const char *path_of(puller *p, const kiln_asset *asset) {
    return kiln_path_join(&p->arena, p->folder, asset->path);
}

static kiln_result check_write(puller *p, const char *path, int error) {
    return error ? KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.write", KILN_IN_FILE(path),
                             "cannot write it: %s", kiln_os_error_text(error))
                 : KILN_OK;
}

static bool holds(const char *path, const kiln_asset *asset) {
    kiln_buffer bytes = {0};
    bool same = kiln_file_stat(path).size == asset->size && !kiln_file_read(path, &bytes, NULL);
    kiln_digest content = same ? kiln_asset_content(kiln_buffer_span(&bytes)) : (kiln_digest){{0}};
    kiln_buffer_free(&bytes);
    return same && kiln_digest_equal(&content, &asset->content);
}

static kiln_result survey(puller *p, kiln_asset *asset, bool replace) {
    bool is_folder = asset->kind == KILN_ASSET_FOLDER;
    if (!is_folder && asset->home != KILN_ASSET_IN_FILE)
        return KILN_OK;
    const char *path = path_of(p, asset);
    kiln_file_kind kind;
    int error = kiln_confined_kind(p->folder, asset->path, &kind);
    if (error)
        return KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.write", KILN_IN_FILE(path),
                         "cannot reach it through plain folders, and links are not followed: %s",
                         kiln_os_error_text(error));
    if (kind != KILN_FILE_MISSING && is_folder != (kind == KILN_FILE_FOLDER))
        return KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.exists", KILN_IN_FILE(path),
                         "the tree has a %s here, and something else is in the way", is_folder ? "folder" : "file");
    bool has_content = kind == KILN_FILE_REGULAR && holds(path, asset);
    if (kind == KILN_FILE_FOLDER ||
        (has_content && (asset->kind != KILN_ASSET_PROGRAM || kiln_file_is_executable(path))))
        return KILN_OK;
    if (kind != KILN_FILE_MISSING && !has_content && !replace)
        return KILN_FAIL(p->transfer->reporter, KILN_ERROR_IO, "asset.exists", KILN_IN_FILE(path),
                         "it is not as the tree has it; --force replaces it");
    KILN_PUSH(p->lacking, asset);
    return KILN_OK;
}

/* Pieces that an older version of the file has need not move. */
static void request_file(puller *p, const kiln_asset *asset) {
    uint64_t count = kiln_asset_piece_count(asset->size);
    kiln_buffer older = {0};
    if (count > 1 && kiln_file_read(path_of(p, asset), &older, NULL))
        kiln_buffer_free(&older);
    for (uint64_t i = 0; i < count; i++) {
        kiln_table_entry *entry = kiln_table_insert(&p->blobs, kiln_digest_span(&asset->pieces[i]), NULL);
        if (entry->pointer)
            continue;
        pulled_blob *it = entry->pointer = KILN_ARENA_NEW(&p->arena, pulled_blob, 1);
        *it = (pulled_blob){.digest = asset->pieces[i], .user = asset->path};
        kiln_span piece =
            i * KILN_ASSET_PIECE_SIZE < older.size ? kiln_asset_piece(kiln_buffer_span(&older), i) : (kiln_span){0};
        if (piece.size && kiln_blob_matches(&it->digest, piece)) {
            kiln_buffer_add(&it->bytes, piece.data, piece.size);
            it->state = FOUND;
        } else {
            request(p->transfer, it);
        }
    }
    kiln_buffer_free(&older);
}

/* With the content in it, so that even where a folder cannot be locked no other pull's file is taken for it. */
static const char *staged_name(puller *p, const kiln_asset *asset) {
    char hex[KILN_ROOT_TEXT_SIZE];
    kiln_to_hex(hex, asset->content.bytes, KILN_DIGEST_SIZE);
    return kiln_arena_format(&p->arena, STAGE "/%u-%s", (unsigned)asset->number, hex);
}

static kiln_result stage_file(puller *p, const kiln_asset *asset) {
    kiln_buffer bytes = {0};
    bool fits = true;
    for (uint64_t i = 0; i < kiln_asset_piece_count(asset->size) && fits; i++) {
        const pulled_blob *it = kiln_table_find(&p->blobs, kiln_digest_span(&asset->pieces[i]))->pointer;
        fits = it->bytes.size == KILN_MIN(asset->size - bytes.size, KILN_ASSET_PIECE_SIZE);
        kiln_buffer_add(&bytes, kiln_buffer_text(&it->bytes), it->bytes.size);
    }
    const char *staged = kiln_path_join(&p->arena, p->folder, staged_name(p, asset));
    int error = fits ? kiln_file_write(staged, kiln_buffer_span(&bytes), KILN_SURVIVE_KILL) : 0;
    kiln_buffer_free(&bytes);
    if (!fits)
        return KILN_FAIL(p->transfer->reporter, KILN_ERROR_CORRUPT, "asset.manifest", KILN_IN_FILE(asset->path),
                         "its blobs are not of the size that the tree says");
    if (!error && asset->kind == KILN_ASSET_PROGRAM)
        error = kiln_file_make_executable(staged);
    return check_write(p, path_of(p, asset), error);
}

/* Stages files from `*next` on, until a batch is full. */
static kiln_result stage_batch(puller *p, size_t *next) {
    size_t first = *next;
    for (uint64_t bytes = 0; *next < p->lacking.count && bytes < KILN_BLOB_BATCH_SIZE; ++*next) {
        const kiln_asset *asset = p->lacking.items[*next];
        if (asset->home == KILN_ASSET_IN_FILE)
            request_file(p, asset);
        bytes += asset->size;
    }
    kiln_result result = kiln_blobs_wait(p->transfer);
    for (size_t i = 0; i < p->blobs.count && !result; i++)
        result = conclude(p->transfer, p->blobs.entries[i].pointer);
    for (size_t i = first; i < *next && !result; i++)
        if (p->lacking.items[i]->home == KILN_ASSET_IN_FILE)
            result = stage_file(p, p->lacking.items[i]);
    for (size_t i = 0; i < p->blobs.count; i++)
        kiln_buffer_free(&((pulled_blob *)p->blobs.entries[i].pointer)->bytes);
    kiln_table_free(&p->blobs);
    return result;
}

static kiln_result put_in_place(puller *p, const kiln_asset *asset) {
    bool is_file = asset->home == KILN_ASSET_IN_FILE;
    int error = is_file ? kiln_confined_move(p->folder, staged_name(p, asset), asset->path)
                        : kiln_confined_create_folder(p->folder, asset->path);
    p->transfer->written_files += is_file && !error;
    return check_write(p, path_of(p, asset), error);
}

kiln_result kiln_assets_pull(kiln_asset_transfer *transfer, const kiln_assets *assets, const char *folder,
                             bool replace) {
    puller p = {.transfer = transfer, .folder = folder};
    KILN_TRY(check_write(&p, folder, kiln_folder_create(folder)));
    kiln_result result = KILN_OK;
    kiln_folder_lock lock = kiln_folder_acquire(folder);
    const char *stage = kiln_path_join(&p.arena, folder, STAGE);
    kiln_folder_remove_all(stage); /* A killed pull's. */
    for (size_t i = 0; i < assets->all.count && !result; i++)
        result = survey(&p, assets->all.items[i], replace);
    if (!result && p.lacking.count)
        result = check_write(&p, folder, kiln_confined_create_folder(folder, STAGE));
    for (size_t next = 0; next < p.lacking.count && !result;)
        result = stage_batch(&p, &next);
    for (size_t i = 0; i < p.lacking.count && !result; i++)
        result = put_in_place(&p, p.lacking.items[i]);
    kiln_folder_remove_all(stage);
    kiln_folder_release(lock);
    free(p.lacking.items);
    kiln_arena_free(&p.arena);
    return result;
}
