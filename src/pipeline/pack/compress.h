/* zstd, as libraries and patches use it. Bytes that it cannot shrink are kept as they are. */
#ifndef KILN_PACK_COMPRESS_H
#define KILN_PACK_COMPRESS_H

#include "core/buffer.h"

typedef enum kiln_pack_level {
    KILN_PACK_QUICK,
    KILN_PACK_RELEASE,
    KILN_PACK_STORED, /* No compression: the fuzzer's seeds, in which it can reach every field. */
} kiln_pack_level;

/* Appends a frame that may refer to `prefix`, and returns its size. */
size_t kiln_compress(kiln_span bytes, kiln_span prefix, kiln_pack_level level, kiln_buffer *out);
/* Appends a group's record, head and frames. A solid group has all its streams in the head. */
void kiln_compress_group(const kiln_span *streams, size_t count, bool solid, kiln_pack_level level, kiln_buffer *out);
unsigned kiln_compressor_version(void);

#endif
