/* Whole files that prove that they are whole: magic[4] u32(version) u64(checksum of the body) body. */
#ifndef KILN_PRECACHE_SEALED_FILE_H
#define KILN_PRECACHE_SEALED_FILE_H

#include "core/cursor.h"

#include <kiln/recording.h>

enum {
    KILN_SEAL_SIZE = 16,
    KILN_SEALED_MOST_BYTES = 1 << 30
};

typedef struct kiln_sealed_format {
    const char *magic;
    uint32_t version;
    const char *noun;
    const char *damaged_id, *version_id;
} kiln_sealed_format;

/* The caller releases `out->data`. Fails with NOT_FOUND, IO, LIMIT or MEMORY. */
kiln_result kiln_whole_file_read(const kiln_recording_desc *io, const char *path, kiln_span *out);
/* Fails with CORRUPT or VERSION. */
kiln_result kiln_sealed_body(const kiln_sealed_format *format, const kiln_reporter *reporter, const char *path,
                             kiln_span file, kiln_span *body);
/* Fills in the first KILN_SEAL_SIZE bytes, and replaces the file. */
kiln_result kiln_sealed_write(const kiln_sealed_format *format, const kiln_recording_desc *io, const char *path,
                              char *bytes, size_t size);

#endif
