/* Building a project again whenever what it read changes. */
#ifndef KILN_BUILD_WATCH_H
#define KILN_BUILD_WATCH_H

#include <kiln/build.h>

typedef struct kiln_project_watch kiln_project_watch;

/* Null if the process has no file descriptors left. */
kiln_project_watch *kiln_project_watch_create(kiln_builder *builder);
void kiln_project_watch_destroy(kiln_project_watch *watch);

/* As kiln_build_project, but gives CANCELLED, and reports nothing, if an edit overtakes it. */
kiln_result kiln_project_watch_build(kiln_project_watch *watch, const kiln_build_desc *desc, kiln_build_stats *stats);
/* Waits until the last build would come out otherwise, or its library is gone. */
void kiln_project_watch_wait(kiln_project_watch *watch);

#endif
