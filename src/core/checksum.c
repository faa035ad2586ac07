#include "core/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t kiln_checksum(const void *bytes, size_t size) {
    return XXH3_64bits(size ? bytes : "", size);
}
