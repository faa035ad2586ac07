/* XXH3: finds damage and spreads table keys. It does not name content; system/digest.h does. */
#ifndef KILN_CORE_CHECKSUM_H
#define KILN_CORE_CHECKSUM_H

#include "core/base.h"

uint64_t kiln_checksum(const void *bytes, size_t size);

#endif
