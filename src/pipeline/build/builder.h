/* What a builder owns. */
#ifndef KILN_BUILD_BUILDER_H
#define KILN_BUILD_BUILDER_H

#include "pipeline/plan/prepare.h"
#include "pipeline/scheduler/local.h"
#include "pipeline/scheduler/remote.h"

#include <kiln/build.h>

struct kiln_builder {
    kiln_store *store;
    kiln_shared_cache *shared; /* May be null. */
    kiln_tool tool;
    kiln_toolbox *toolbox;
    kiln_scheduler *scheduler;
    kiln_local_workers *workers;
    kiln_remote *remote; /* Null without a farm. */
    uint32_t worker_count;
};

/* Fills the farm and the shared cache that a command line left out, and turns "off" from either into none. */
void kiln_builder_desc_from_environment(kiln_builder_desc *desc);

/* Ends a build: waits until its results are in the caches, and warns of what went wrong with them or the farm. */
void kiln_builder_flush(kiln_builder *builder, const kiln_reporter *reporter);
/* Warns, once and without waiting, of what has gone wrong with the farm or the shared cache. */
void kiln_builder_advise(kiln_builder *builder, const kiln_reporter *reporter);

/* submit.c: prepares one job and submits it. Reorders and drops the settings' defines. */
kiln_result kiln_submit_settings(kiln_builder *builder, const kiln_prepare_context *context, kiln_settings *settings,
                                 kiln_span text, int32_t priority, kiln_job **out);

#endif
