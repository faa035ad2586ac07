/* Progress on stderr: a bar on a terminal, and now and then a plain line otherwise. */
#ifndef KILN_CLI_PROGRESS_H
#define KILN_CLI_PROGRESS_H

#include <kiln/build.h>

typedef struct kiln_progress_view {
    uint32_t width; /* 0 when piped. */
    uint64_t next_ns;
    bool bar_is_drawn;
} kiln_progress_view;

kiln_progress_view kiln_progress_view_create(void);
/* Both take the view. */
bool kiln_progress_show(void *user, const kiln_build_progress *progress);
void kiln_progress_clear(void *user);

#endif
