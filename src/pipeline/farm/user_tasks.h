/* Running any tool's tasks on a farm, beside this machine, which also does whatever the farm fails to. */
#ifndef KILN_FARM_USER_TASKS_H
#define KILN_FARM_USER_TASKS_H

#include "core/report.h"
#include "pipeline/farm/session.h"

typedef struct kiln_user_task {
    kiln_farm_task task;
    kiln_location where;
} kiln_user_task;

typedef struct kiln_user_tasks_desc {
    kiln_session_desc session;
    uint32_t local_jobs;
    bool no_local;
    const kiln_reporter *reporter;
} kiln_user_tasks_desc;

typedef struct kiln_user_task_counts {
    size_t remote, local, failed;
} kiln_user_task_counts;

/* Runs them all, even after one has failed. A task fails only on this machine. */
kiln_result kiln_user_tasks_run(const kiln_user_task *tasks, size_t count, const kiln_user_tasks_desc *desc,
                                kiln_user_task_counts *counts);

/* task_file.c: the task file of `kiln farm run`. */

/* The tasks live in `arena`. */
kiln_result kiln_task_file_read(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                kiln_user_task **tasks, size_t *count);

#endif
