/* A finished graph as one blob, whose SHA-256 is the root hash. Numbers and texts are those of core/buffer.h.
 *
 *     "KLNA", u32 version, count, assets by path, then for each: count and numbers of what it needs
 *     scene + 1, project + 1 (0 for none)
 *     asset: kind, home, path, then for a file its size and each piece's SHA-256, or for a part its content hash
 *
 * Names are not stored: a reader works them out, so they cannot disagree with the content. */
#ifndef KILN_ASSET_MANIFEST_H
#define KILN_ASSET_MANIFEST_H

#include "content/asset/graph.h"

#define KILN_LARGEST_ASSET_FILE (UINT64_C(2) << 30)
#define KILN_LARGEST_MANIFEST ((size_t)128 << 20)

enum {
    KILN_LONGEST_ASSET_PATH = 1024,
    KILN_ROOT_TEXT_SIZE = 2 * KILN_DIGEST_SIZE + 1
};

/* Replaces `manifest`, and gives the root hash. */
kiln_digest kiln_manifest_write(const kiln_assets *assets, kiln_buffer *manifest);
/* The bytes need not be trusted. What it accepts passes kiln_manifest_check. Free `assets` even after a failure. */
kiln_result kiln_manifest_read(kiln_span manifest, const kiln_reporter *reporter, kiln_assets *assets);
/* Whether the graph's files can be put in any folder, on any system, and stay inside it. */
kiln_result kiln_manifest_check(const kiln_assets *assets, const kiln_reporter *reporter);

/* False unless `text` is 64 hex digits. */
bool kiln_root_parse(const char *text, kiln_digest *root);

#endif
