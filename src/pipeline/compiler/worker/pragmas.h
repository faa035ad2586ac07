#ifndef KILN_WORKER_PRAGMAS_H
#define KILN_WORKER_PRAGMAS_H

#include "system/digest.h"

/* shaderc's preprocessed text has the words of each pragma run together, so equal text does not prove equal pragmas.
 * This adds them to `key` as the sources part them. False if that cannot be known, since the sources part the same
 * letters in two ways. Each source is followed by a NUL. */
bool kiln_key_add_pragmas(kiln_key *key, kiln_span preprocessed, const kiln_span *sources, size_t source_count);

#endif
