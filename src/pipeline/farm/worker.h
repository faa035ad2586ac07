/* A machine that compiles the batches of other machines' builds, for a NATS farm. */
#ifndef KILN_FARM_WORKER_H
#define KILN_FARM_WORKER_H

#include "core/report.h"

typedef struct kiln_farm_worker_desc {
    const char *address;
    const char *const *compilers; /* Paths of those to offer beside the embedded one. */
    size_t compiler_count;
    uint32_t slots;
    bool is_verbose;
    void (*log)(const char *line); /* From any thread. */
    const kiln_reporter *reporter;
} kiln_farm_worker_desc;

/* Returns only when it cannot go on. */
kiln_result kiln_farm_worker_run(const kiln_farm_worker_desc *desc);

#endif
