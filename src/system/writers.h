/* Which files have been written to and not closed yet, which libuv's events do not tell. Where the system cannot tell
 * either, there are none, and a watcher goes by pauses alone. */
#ifndef KILN_SYSTEM_WRITERS_H
#define KILN_SYSTEM_WRITERS_H

#include "core/table.h"

/* Set `matters` and `user`; the rest starts as zero. */
typedef struct kiln_writers {
    bool (*matters)(void *user, const char *path, bool is_new);
    void *user;
    int descriptor1;    /* Plus one. */
    kiln_table folders; /* The system's number for a watch -> the folder's path. */
    KILN_ARRAY(struct kiln_open_file) open;
} kiln_writers;

/* Replaces the folders whose files are followed. */
void kiln_writers_follow(kiln_writers *writers, const char *const *folders, size_t count);
/* The time of the last write to a file that is still open, or 0. Forgets those last written before `since_ns`. */
uint64_t kiln_writers_latest(kiln_writers *writers, uint64_t since_ns);
void kiln_writers_free(kiln_writers *writers);

#endif
