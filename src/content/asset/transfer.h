/* Moving a graph's files to and from the shared cache. A blob is a piece of a file, or a manifest. Only missing blobs
 * move, and each is checked against its SHA-256 on the way. Unlike in a build, any fault of the cache is an error. */
#ifndef KILN_ASSET_TRANSFER_H
#define KILN_ASSET_TRANSFER_H

#include "content/asset/manifest.h"
#include "content/store/shared.h"
#include "content/store/store.h"

/* Pushed assets are users' data, so they lie apart from the entries of builds, which may be pruned. */
#define KILN_ASSET_FOLDER_NAME "assets"

/* Set the first four; the counts grow. */
typedef struct kiln_asset_transfer {
    kiln_store *store;          /* Keeps what is fetched. May be null. */
    kiln_shared_cache *shared;  /* The shared cache's KILN_ASSET_FOLDER_NAME. May be null, but not to push. */
    kiln_shared_cache *earlier; /* With `shared`, to pull: the shared cache itself, where Kiln 0.1 pushed. */
    const kiln_reporter *reporter;
    uint64_t moved_blobs, moved_bytes; /* Before compression. */
    uint64_t written_files;
} kiln_asset_transfer;

/* A model or a project can name any file of the user's. This reports each that, with links followed, is in none of
 * `places`, which are real paths of files and folders. */
kiln_result kiln_assets_check_within(const kiln_assets *assets, const char *const *places, size_t place_count,
                                     const kiln_reporter *reporter);
/* The manifest goes last, so a root that is there had all its blobs there. What the cache has is read back, and sent
 * again if it is damaged. */
kiln_result kiln_assets_push(kiln_asset_transfer *transfer, const kiln_assets *assets);
/* Reads only the manifest. Free `assets` even after a failure. */
kiln_result kiln_assets_fetch(kiln_asset_transfer *transfer, const kiln_digest *root, kiln_assets *assets);
/* Touches no file until all are fetched, then puts each in place whole. It follows no link inside `folder`, removes
 * nothing, and refuses to change a file unless `replace` is set. */
kiln_result kiln_assets_pull(kiln_asset_transfer *transfer, const kiln_assets *assets, const char *folder,
                             bool replace);

#endif
