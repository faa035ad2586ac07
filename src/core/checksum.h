/* XXH3: finds damage and spreads table keys. It does not name content; system/digest.h does. */
#ifndef KILN_CORE_CHECKSUM_H
#define KILN_CORE_CHECKSUM_H

#include "core/base.h"

uint64_t kiln_checksum(const void *bytes, size_t size);
/* Wide enough to stand for its bytes in a table that lives in memory. */
void kiln_checksum_wide(const void *bytes, size_t size, uint64_t out[2]);

#endif
