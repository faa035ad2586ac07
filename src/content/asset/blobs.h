/* What pushing and pulling share. */
#ifndef KILN_ASSET_BLOBS_H
#define KILN_ASSET_BLOBS_H

#include "content/asset/transfer.h"

/* About as much as waits in memory at once. */
#define KILN_BLOB_BATCH_SIZE ((uint64_t)64 << 20)

/* Not the digest itself, or a file with the right bytes could take the key of a compile. */
kiln_digest kiln_blob_key(const kiln_digest *digest);
bool kiln_blob_matches(const kiln_digest *digest, kiln_span bytes);
/* Waits for all requests, and reports the first that went wrong as an error. */
kiln_result kiln_blobs_wait(const kiln_asset_transfer *transfer);

#endif
