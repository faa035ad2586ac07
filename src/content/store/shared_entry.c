#include "content/store/shared_entry.h"

#include "content/store/transport.h"
#include "core/checksum.h"

#include <stdlib.h>
#include <zstd.h>

#define MAGIC "KLNS"

enum {
    VERSION = 1,
    HEADER_SIZE = 8 + KILN_DIGEST_SIZE,
    CHECKSUM_SIZE = 8,
    LEVEL = 1
};

void kiln_shared_entry_write(const kiln_digest *key, kiln_span value, kiln_buffer *entry) {
    kiln_buffer_truncate(entry, 0);
    kiln_buffer_add_text(entry, MAGIC);
    kiln_put_u32(entry, VERSION);
    kiln_put_digest(entry, key);
    size_t room = ZSTD_compressBound(value.size);
    size_t size = ZSTD_compress(kiln_buffer_extend(entry, room), room, value.data, value.size, LEVEL);
    if (ZSTD_isError(size))
        abort(); /* Only when memory has run out. */
    kiln_buffer_truncate(entry, HEADER_SIZE + size);
    kiln_put_u64(entry, kiln_checksum(entry->data, entry->size));
}

bool kiln_shared_entry_read(const kiln_digest *key, kiln_span entry, kiln_buffer *value) {
    kiln_buffer_truncate(value, 0);
    if (entry.size < HEADER_SIZE + CHECKSUM_SIZE)
        return false;
    size_t checked = entry.size - CHECKSUM_SIZE;
    if (memcmp(entry.data, MAGIC, 4) != 0 || kiln_load_u32(entry.data + 4) != VERSION ||
        memcmp(entry.data + 8, key->bytes, KILN_DIGEST_SIZE) != 0 ||
        kiln_load_u64(entry.data + checked) != kiln_checksum(entry.data, checked))
        return false;
    kiln_span frame = {entry.data + HEADER_SIZE, checked - HEADER_SIZE};
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    return size <= KILN_LARGEST_SHARED_ENTRY &&
           ZSTD_decompress(kiln_buffer_extend(value, size), size, frame.data, frame.size) == size;
}
