#include "core/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t kiln_checksum(const void *bytes, size_t size) {
    return XXH3_64bits(size ? bytes : "", size);
}

void kiln_checksum_wide(const void *bytes, size_t size, uint64_t out[2]) {
    XXH128_hash_t hash = XXH3_128bits(size ? bytes : "", size);
    out[0] = hash.low64;
    out[1] = hash.high64;
}
