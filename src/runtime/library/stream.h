/* From a stream to the blob that it stands for. */
#ifndef KILN_LIBRARY_STREAM_H
#define KILN_LIBRARY_STREAM_H

#include "core/cursor.h"

/* Both return false for a malformed stream. `to` has room for the size that the first gave. */
bool kiln_stream_size(kiln_span stream, size_t *size);
bool kiln_stream_decode(kiln_span stream, void *to);
/* The bytes of a plain stream, in place. Null data for any other. */
kiln_span kiln_stream_plain(kiln_span stream);

#endif
