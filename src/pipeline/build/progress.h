/* Tells the caller of a build how far it is. */
#ifndef KILN_BUILD_PROGRESS_H
#define KILN_BUILD_PROGRESS_H

#include <kiln/build.h>

/* Returns false to cancel. */
typedef bool (*kiln_progress_callback)(void *user, const kiln_build_progress *progress);

typedef struct kiln_progress_meter {
    kiln_progress_callback callback; /* May be null. */
    void *user;
    kiln_build_progress progress;
    uint64_t started_ns, reported_ns;
} kiln_progress_meter;

kiln_progress_meter kiln_progress_begin(kiln_progress_callback callback, void *user, bool checking, uint64_t jobs);
/* Tells the caller, if it is time to. False if the caller cancels. */
bool kiln_progress_update(kiln_progress_meter *meter, uint64_t jobs_done, double fraction);

#endif
