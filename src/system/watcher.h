/* Tells when files may have changed. It follows names, so it does not matter how an editor saves, whether a file or
 * its folder exists yet, or which links lead to it. A report is a hint: compare the content to know.
 *
 * A watcher has no thread. All calls but kiln_watcher_wake are for one thread at a time. */
#ifndef KILN_SYSTEM_WATCHER_H
#define KILN_SYSTEM_WATCHER_H

#include "core/report.h"

typedef struct kiln_watcher kiln_watcher;

typedef struct kiln_watcher_desc {
    /* Between looks at every file, for changes that give no event, as on network drives. Default: 1,000, or 100 while
     * a folder has no watch. */
    uint32_t poll_ms;
    uint32_t patience_ms;  /* The longest wait for a writer to close a file. Default: 2,000. */
    uint32_t most_folders; /* That get a watch of the system's. Default: as many as it gives. */
} kiln_watcher_desc;

/* `desc` may be null. Null if the process has no file descriptors left. */
kiln_watcher *kiln_watcher_create(const kiln_watcher_desc *desc);
void kiln_watcher_destroy(kiln_watcher *watcher);

/* Replaces what is watched: a file's content, and a folder's list of names. A list that differs causes one report,
 * because a file may have changed since the caller read it. Warns, once, if the system's watches run out. */
void kiln_watcher_set(kiln_watcher *watcher, const char *const *paths, size_t count, const kiln_reporter *reporter);

/* True once something has changed and the writing is over; a burst is one report. False after the timeout or a wake.
 * With 0 it does not wait, but once in `poll_ms` it takes a stat of each path. UINT32_MAX is for ever. */
bool kiln_watcher_wait(kiln_watcher *watcher, uint32_t timeout_ms);
/* Ends the current wait, or else the next. Safe from any thread. */
void kiln_watcher_wake(kiln_watcher *watcher);

#endif
