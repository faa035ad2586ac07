/* SHA-1, only to check other people's formats. Kiln names its own content with system/digest.h. */
#ifndef KILN_SYSTEM_SHA1_H
#define KILN_SYSTEM_SHA1_H

#include "core/cursor.h"

enum {
    KILN_SHA1_SIZE = 20
};

void kiln_sha1(kiln_span bytes, char out[KILN_SHA1_SIZE]);

#endif
