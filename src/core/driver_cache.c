#include "core/driver_cache.h"

static const kiln_sealed_format cache_format = {.magic = "KGPC", .version = 1};

void kiln_driver_cache_seal(const void *driver_id, void *bytes, size_t size) {
    memcpy((char *)bytes + KILN_SEAL_HEAD_SIZE, driver_id, KILN_DRIVER_ID_SIZE);
    kiln_seal(&cache_format, bytes, size);
}

kiln_result kiln_driver_cache_open(const void *driver_id, kiln_span bytes, kiln_span *data, const char **fault) {
    kiln_span body;
    kiln_result result = kiln_unseal(&cache_format, bytes, &body);
    if (result == KILN_ERROR_VERSION) {
        *fault = "is from another version of Kiln";
        return result;
    }
    if (result || body.size < KILN_DRIVER_ID_SIZE) {
        *fault = result == KILN_ERROR_INPUT ? "is damaged, or in another format" : "is damaged";
        return KILN_ERROR_CORRUPT;
    }
    if (memcmp(body.data, driver_id, KILN_DRIVER_ID_SIZE) != 0) {
        *fault = "is from another driver or GPU";
        return KILN_ERROR_UNSUPPORTED;
    }
    *data = (kiln_span){body.data + KILN_DRIVER_ID_SIZE, body.size - KILN_DRIVER_ID_SIZE};
    return KILN_OK;
}
