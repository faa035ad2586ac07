/* Diagnostics whose files are relative to a project, on their way to the user. */
#ifndef KILN_PLAN_PROJECT_LOG_H
#define KILN_PLAN_PROJECT_LOG_H

#include "pipeline/project/project.h"

/* A path from the project's folder, or an absolute one, as the user would write it. */
const char *kiln_shown_path(const kiln_project_place *place, kiln_arena *arena, const char *path);

typedef struct kiln_project_log {
    kiln_reporter reporter; /* Drops repeats, keeps the rest in `bytes`, and passes them on with shown paths. */
    const kiln_project_place *place;
    const kiln_reporter *to; /* May be null. */
    kiln_buffer bytes;
    kiln_table seen;
    uint64_t warning_count;
} kiln_project_log;

/* `log` must stay where it is. */
void kiln_project_log_begin(kiln_project_log *log, const kiln_project_place *place, const kiln_reporter *to);
void kiln_project_log_free(kiln_project_log *log);
/* Only passes it on. `to` may be null. */
void kiln_report_with_shown_path(const kiln_project_place *place, const kiln_diagnostic *diagnostic,
                                 const kiln_reporter *to);

#endif
