/* Bytes that prove that they are whole. Numbers are little-endian, and the checksum is core/checksum.h's.
 *
 *     usually:           magic[4]  u32 version  body  u64 checksum of all before it
 *     `checksum_first`:  magic[4]  u32 version  u64 checksum of the body  body */
#ifndef KILN_CORE_SEALED_H
#define KILN_CORE_SEALED_H

#include "core/buffer.h"
#include "core/checksum.h"

enum {
    KILN_SEAL_HEAD_SIZE = 8,
    KILN_SEAL_SIZE = KILN_SEAL_HEAD_SIZE + 8
};

typedef struct kiln_sealed_format {
    const char *magic;
    uint32_t version;
    bool checksum_first;
} kiln_sealed_format;

/* Fills in the seal around a body that is already in its place. `size` counts both. */
void kiln_seal(const kiln_sealed_format *format, void *bytes, size_t size);
/* Fails with INPUT if the bytes do not begin as the format does, and otherwise with VERSION or CORRUPT. */
kiln_result kiln_unseal(const kiln_sealed_format *format, kiln_span bytes, kiln_span *body);
/* What bytes that failed with VERSION have. */
uint32_t kiln_sealed_version(const void *bytes);

/* For tools, and the usual form: begin an empty buffer, add the body, and end. */
static inline void kiln_sealed_begin(kiln_buffer *bytes, const kiln_sealed_format *format) {
    KILN_ASSERT(!bytes->size && !format->checksum_first);
    kiln_buffer_add_text(bytes, format->magic);
    kiln_put_u32(bytes, format->version);
}

static inline void kiln_sealed_end(kiln_buffer *bytes) {
    kiln_put_u64(bytes, kiln_checksum(bytes->data, bytes->size));
}

#endif
