/* The task file of `kiln farm run`. */
#ifndef KILN_CLI_FARM_TASKS_H
#define KILN_CLI_FARM_TASKS_H

#include "pipeline/farm/chores.h"

/* The chores live in `arena`. */
kiln_result kiln_farm_tasks_read(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                 kiln_chore **chores, size_t *count);

#endif
