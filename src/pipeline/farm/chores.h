/* Running any tool's tasks on a farm, beside this machine, which also does whatever the farm fails to. */
#ifndef KILN_FARM_CHORES_H
#define KILN_FARM_CHORES_H

#include "core/memory.h"
#include "core/report.h"
#include "pipeline/farm/session.h"

typedef struct kiln_chore {
    kiln_farm_task task;
    kiln_location where;
} kiln_chore;

typedef struct kiln_chores_desc {
    kiln_session_desc session;
    uint32_t local_jobs;
    bool no_local;
    const kiln_reporter *reporter;
} kiln_chores_desc;

typedef struct kiln_chore_counts {
    size_t remote, local, failed;
} kiln_chore_counts;

/* Runs them all, even after one has failed. A task fails only on this machine. */
kiln_result kiln_chores_run(const kiln_chore *chores, size_t count, const kiln_chores_desc *desc,
                            kiln_chore_counts *counts);

#endif
