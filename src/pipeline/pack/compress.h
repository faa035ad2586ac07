/* zstd, as libraries and patches use it. Bytes that it cannot shrink are kept as they are. */
#ifndef KILN_PACK_COMPRESS_H
#define KILN_PACK_COMPRESS_H

#include "core/buffer.h"
#include "core/cursor.h"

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

/* similarity.c: finding streams that have much in common, by samples of their 16-byte runs. */

/* Marks the streams that together hold most of what the others repeat, up to about `budget` bytes. */
void kiln_choose_dictionary(const kiln_span *streams, size_t count, size_t budget, bool *chosen);

typedef struct kiln_sketch {
    uint16_t least[128];
} kiln_sketch;

kiln_sketch kiln_sketch_of(kiln_span stream);
/* From 0 to 128. */
uint32_t kiln_sketch_similarity(const kiln_sketch *a, const kiln_sketch *b);

#endif
