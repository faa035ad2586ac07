#include "content/asset/blobs.h"

kiln_digest kiln_blob_key(const kiln_digest *digest) {
    kiln_key key = kiln_key_begin("asset blob 1");
    kiln_key_add_digest(&key, "sha256", digest);
    return kiln_key_end(&key);
}

bool kiln_blob_matches(const kiln_digest *digest, kiln_span bytes) {
    kiln_digest found = kiln_digest_of(bytes);
    return kiln_digest_equal(&found, digest);
}

static void report_as_error(void *reporter, const kiln_diagnostic *diagnostic) {
    kiln_report(reporter, KILN_SEVERITY_ERROR, diagnostic->id, KILN_NOWHERE, "%s", diagnostic->message);
}

kiln_result kiln_blobs_wait(const kiln_asset_transfer *transfer) {
    kiln_reporter strict = {report_as_error, (void *)transfer->reporter};
    bool went_well = !transfer->shared || kiln_shared_flush(transfer->shared, &strict);
    /* Second, since misses in the first ask it. */
    if (transfer->earlier)
        went_well &= kiln_shared_flush(transfer->earlier, went_well ? &strict : NULL);
    return went_well ? KILN_OK : KILN_ERROR_IO;
}
