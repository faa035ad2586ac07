/* A value as a shared cache holds it: the key and one zstd frame, sealed as "KLNS". */
#ifndef KILN_CONTENT_SHARED_ENTRY_H
#define KILN_CONTENT_SHARED_ENTRY_H

#include "system/digest.h"

/* Both replace what the buffer held. */
void kiln_shared_entry_write(const kiln_digest *key, kiln_span value, kiln_buffer *entry);
/* False if it is damaged, or another key's. */
bool kiln_shared_entry_read(const kiln_digest *key, kiln_span entry, kiln_buffer *value);

#endif
