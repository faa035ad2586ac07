#include "content/store/shared_entry.h"

#include "content/store/transport.h"
#include "core/sealed.h"

#include <stdlib.h>
#include <zstd.h>

enum {
    LEVEL = 1
};

static const kiln_sealed_format entry_format = {.magic = "KLNS", .version = 1};

void kiln_shared_entry_write(const kiln_digest *key, kiln_span value, kiln_buffer *entry) {
    kiln_buffer_truncate(entry, 0);
    kiln_sealed_begin(entry, &entry_format);
    kiln_put_digest(entry, key);
    size_t room = ZSTD_compressBound(value.size);
    size_t size = ZSTD_compress(kiln_buffer_extend(entry, room), room, value.data, value.size, LEVEL);
    if (ZSTD_isError(size))
        abort(); /* Only when memory has run out. */
    kiln_buffer_truncate(entry, entry->size - room + size);
    kiln_sealed_end(entry);
}

bool kiln_shared_entry_read(const kiln_digest *key, kiln_span entry, kiln_buffer *value) {
    kiln_buffer_truncate(value, 0);
    kiln_span body;
    if (kiln_unseal(&entry_format, entry, &body) || body.size < KILN_DIGEST_SIZE ||
        memcmp(body.data, key->bytes, KILN_DIGEST_SIZE) != 0)
        return false;
    kiln_span frame = {body.data + KILN_DIGEST_SIZE, body.size - KILN_DIGEST_SIZE};
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    return size <= KILN_LARGEST_SHARED_ENTRY &&
           ZSTD_decompress(kiln_buffer_extend(value, size), size, frame.data, frame.size) == size;
}
