/* What a builder owns. */
#ifndef KILN_BUILD_BUILDER_H
#define KILN_BUILD_BUILDER_H

#include "pipeline/scheduler/local.h"

struct kiln_builder {
    kiln_store *store;
    kiln_tool tool;
    kiln_toolbox *toolbox;
    kiln_scheduler *scheduler;
    kiln_local_workers *workers;
    uint32_t worker_count;
};

#endif
