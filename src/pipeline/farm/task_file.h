/* The task file of `kiln farm run`. */
#ifndef KILN_FARM_TASK_FILE_H
#define KILN_FARM_TASK_FILE_H

#include "pipeline/farm/user_tasks.h"

/* The tasks live in `arena`. */
kiln_result kiln_task_file_read(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                kiln_user_task **tasks, size_t *count);

#endif
