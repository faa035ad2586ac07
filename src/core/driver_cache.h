/* The stored form of a driver's pipeline cache: sealed as "KGPC", with the driver's id and then its data as the body.
 * Drivers trust such data, so nothing reaches one unless it is whole and its own. */
#ifndef KILN_CORE_DRIVER_CACHE_H
#define KILN_CORE_DRIVER_CACHE_H

#include "core/sealed.h"

enum {
    KILN_DRIVER_ID_SIZE = 32,
    KILN_DRIVER_DATA_OFFSET = KILN_SEAL_HEAD_SIZE + KILN_DRIVER_ID_SIZE,
    KILN_DRIVER_CACHE_OVERHEAD = KILN_SEAL_SIZE + KILN_DRIVER_ID_SIZE
};

/* Fills in what lies around the data. `size` is the data's and the overhead. */
void kiln_driver_cache_seal(const void *driver_id, void *bytes, size_t size);
/* Fails with CORRUPT, VERSION, or UNSUPPORTED for another driver's. `fault` then completes "it ...". */
kiln_result kiln_driver_cache_open(const void *driver_id, kiln_span bytes, kiln_span *data, const char **fault);

#endif
