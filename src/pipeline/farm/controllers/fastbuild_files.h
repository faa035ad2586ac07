/* FASTBuild's two file formats: the configuration that it reads and the monitor log that it writes. */
#ifndef KILN_FARM_FASTBUILD_FILES_H
#define KILN_FARM_FASTBUILD_FILES_H

#include "core/buffer.h"
#include "core/table.h"
#include "pipeline/farm/reason.h"

/* A task in FASTBuild's terms. Paths are relative to the folder of the run. */
typedef struct kiln_bff_job {
    const char *compiler; /* The body of its Compiler node. */
    const char *list;     /* The body of its ObjectList node, but for the compiler. */
    const char *input, *output;
} kiln_bff_job;

/* False if FASTBuild would garble the task. */
bool kiln_bff_job_of(const kiln_farm_task *task, kiln_arena *arena, kiln_bff_job *job, kiln_farm_reason *reason);
/* The default target builds all the jobs. `workers` are hosts between commas, or empty to leave it to FASTBuild. */
void kiln_bff_write(const char *workers, const kiln_bff_job *jobs, size_t count, kiln_buffer *text);

/* False for a line that says nothing of a task. */
bool kiln_monitor_read(const char *line, kiln_farm_event *event);

#endif
