#include "core/sealed.h"

enum {
    MAGIC_SIZE = 4,
    CHECKSUM_SIZE = KILN_SEAL_SIZE - KILN_SEAL_HEAD_SIZE
};

static size_t checksum_offset(const kiln_sealed_format *format, size_t size) {
    return format->checksum_first ? KILN_SEAL_HEAD_SIZE : size - CHECKSUM_SIZE;
}

static uint64_t checksum_of(const kiln_sealed_format *format, const char *bytes, size_t size) {
    return format->checksum_first ? kiln_checksum(bytes + KILN_SEAL_SIZE, size - KILN_SEAL_SIZE)
                                  : kiln_checksum(bytes, size - CHECKSUM_SIZE);
}

void kiln_seal(const kiln_sealed_format *format, void *bytes, size_t size) {
    KILN_ASSERT(size >= KILN_SEAL_SIZE);
    memcpy(bytes, format->magic, MAGIC_SIZE);
    kiln_store_u32((char *)bytes + MAGIC_SIZE, format->version);
    kiln_store_u64((char *)bytes + checksum_offset(format, size), checksum_of(format, bytes, size));
}

uint32_t kiln_sealed_version(const void *bytes) {
    return kiln_load_u32((const char *)bytes + MAGIC_SIZE);
}

kiln_result kiln_unseal(const kiln_sealed_format *format, kiln_span bytes, kiln_span *body) {
    if (bytes.size < KILN_SEAL_SIZE || memcmp(bytes.data, format->magic, MAGIC_SIZE) != 0)
        return KILN_ERROR_INPUT;
    if (kiln_sealed_version(bytes.data) != format->version)
        return KILN_ERROR_VERSION;
    if (kiln_load_u64(bytes.data + checksum_offset(format, bytes.size)) != checksum_of(format, bytes.data, bytes.size))
        return KILN_ERROR_CORRUPT;
    body->data = bytes.data + (format->checksum_first ? KILN_SEAL_SIZE : KILN_SEAL_HEAD_SIZE);
    body->size = bytes.size - KILN_SEAL_SIZE;
    return KILN_OK;
}
