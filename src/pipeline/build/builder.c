#include "pipeline/build/builder.h"

#include "system/thread.h"

enum {
    DEFAULT_TIMEOUT_MS = 120000,
    MOST_WORKERS = 1024
};

static kiln_result start(kiln_builder *builder, const kiln_builder_desc *desc) {
    kiln_result result = kiln_store_open(desc->cache, desc->cache_limit, &desc->reporter, &builder->store);
    if (!result)
        result = kiln_tool_find(desc->worker_path, builder->store, &desc->reporter, &builder->tool);
    if (result)
        return result;
    builder->toolbox = kiln_toolbox_create(builder->store, &builder->tool);
    builder->scheduler = kiln_scheduler_create(builder->store, &builder->tool.identity);
    builder->worker_count =
        KILN_MIN(desc->worker_count ? desc->worker_count : kiln_core_count(), (uint32_t)MOST_WORKERS);
    builder->workers = kiln_local_workers_start(builder->scheduler, builder->toolbox, builder->worker_count,
                                                desc->timeout_ms ? desc->timeout_ms : DEFAULT_TIMEOUT_MS);
    if (!builder->workers)
        return KILN_FAIL(&desc->reporter, KILN_ERROR_IO, "builder.threads", KILN_NOWHERE, "cannot start a thread");
    return KILN_OK;
}

kiln_result kiln_builder_create(const kiln_builder_desc *their_desc, kiln_builder **out) {
    kiln_builder_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (!out)
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "builder.argument", KILN_NOWHERE,
                         "there is nowhere to put the builder");
    *out = KILN_NEW(kiln_builder, 1);
    kiln_result result = start(*out, &desc);
    if (result) {
        kiln_builder_destroy(*out);
        *out = NULL;
    }
    return result;
}

void kiln_builder_flush(kiln_builder *builder, const kiln_reporter *reporter) {
    kiln_scheduler_settle(builder->scheduler);
    kiln_store_flush(builder->store, reporter);
}

void kiln_builder_destroy(kiln_builder *builder) {
    if (!builder)
        return;
    if (builder->scheduler)
        kiln_scheduler_stop(builder->scheduler);
    kiln_local_workers_join(builder->workers);
    kiln_scheduler_destroy(builder->scheduler);
    kiln_toolbox_destroy(builder->toolbox);
    kiln_tool_free(&builder->tool);
    kiln_store_close(builder->store);
    free(builder);
}
