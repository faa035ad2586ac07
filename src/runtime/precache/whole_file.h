/* Reading and replacing a whole file, through the engine's callbacks or else the system. */
#ifndef KILN_PRECACHE_WHOLE_FILE_H
#define KILN_PRECACHE_WHOLE_FILE_H

#include "core/cursor.h"

#include <kiln/recording.h>

enum {
    KILN_LARGEST_WHOLE_FILE = 1 << 30
};

/* The caller releases `out->data`. Fails with NOT_FOUND, IO, LIMIT or MEMORY. */
kiln_result kiln_whole_file_read(const kiln_recording_desc *io, const char *path, kiln_span *out);
kiln_result kiln_whole_file_write(const kiln_recording_desc *io, const char *path, const char *bytes, size_t size);

#endif
