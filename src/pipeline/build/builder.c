#include "pipeline/build/builder.h"

#include "core/text.h"
#include "system/host.h"
#include "system/thread.h"

enum {
    DEFAULT_TIMEOUT_MS = 120000,
    DEFAULT_FARM_TIMEOUT_MS = 60000,
    MOST_WORKERS = 1024
};

static kiln_result start_executors(kiln_builder *builder, const kiln_builder_desc *desc) {
    uint32_t timeout_ms = desc->timeout_ms ? desc->timeout_ms : DEFAULT_TIMEOUT_MS;
    kiln_session_desc farm = {desc->farm, kiln_store_folder(builder->store), desc->farm_jobs,
                              desc->farm_timeout_ms ? desc->farm_timeout_ms : DEFAULT_FARM_TIMEOUT_MS};
    if (desc->farm)
        builder->remote = kiln_remote_start(builder->scheduler, builder->toolbox,
                                            &(kiln_remote_desc){farm, timeout_ms, desc->no_local});
    builder->worker_count =
        KILN_MIN(desc->worker_count ? desc->worker_count : kiln_core_count(), (uint32_t)MOST_WORKERS);
    builder->workers =
        kiln_local_workers_start(builder->scheduler, builder->toolbox, builder->worker_count, timeout_ms);
    if (!builder->workers || (desc->farm && !builder->remote))
        return KILN_FAIL(&desc->reporter, KILN_ERROR_IO, "builder.threads", KILN_NOWHERE, "cannot start a thread");
    return KILN_OK;
}

void kiln_builder_advise(kiln_builder *builder, const kiln_reporter *reporter) {
    if (builder->remote)
        kiln_remote_advise(builder->remote, reporter);
    if (builder->shared)
        kiln_shared_advise(builder->shared, reporter);
}

static void advise(void *builder, const kiln_reporter *reporter) {
    kiln_builder_advise(builder, reporter);
}

static kiln_result start(kiln_builder *builder, const kiln_builder_desc *desc) {
    kiln_farm_reason reason;
    if (desc->farm && kiln_farm_check_spec(desc->farm, &reason))
        return KILN_FAIL(&desc->reporter, KILN_ERROR_ARGUMENT, "farm.spec", KILN_NOWHERE, "%s", reason.text);
    KILN_TRY(kiln_store_open(desc->cache, desc->cache_limit, &desc->reporter, &builder->store));
    if (desc->shared_cache)
        KILN_TRY(kiln_shared_open(desc->shared_cache, desc->shared_cache_read_only, &desc->reporter, &builder->shared));
    KILN_TRY(kiln_tool_find(desc->worker_path, builder->store, &desc->reporter, &builder->tool));
    builder->toolbox = kiln_toolbox_create(builder->store, &builder->tool);
    builder->scheduler = kiln_scheduler_create(builder->store, &builder->tool.identity);
    kiln_scheduler_use_shared_cache(builder->scheduler, builder->shared);
    kiln_scheduler_use_adviser(builder->scheduler, (kiln_adviser){advise, builder});
    return start_executors(builder, desc);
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
    if (builder->remote)
        kiln_remote_flush(builder->remote, reporter);
    if (builder->shared)
        kiln_shared_flush(builder->shared, reporter);
    kiln_store_flush(builder->store, reporter);
}

void kiln_builder_destroy(kiln_builder *builder) {
    if (!builder)
        return;
    if (builder->scheduler)
        kiln_scheduler_stop(builder->scheduler);
    kiln_local_workers_join(builder->workers);
    kiln_remote_join(builder->remote);
    /* Single jobs have no end of a build to write their results at. */
    if (builder->shared)
        kiln_shared_flush(builder->shared, NULL);
    kiln_shared_close(builder->shared);
    kiln_scheduler_destroy(builder->scheduler);
    kiln_toolbox_destroy(builder->toolbox);
    kiln_tool_free(&builder->tool);
    kiln_store_close(builder->store);
    free(builder);
}

static const char *given_or_inherited(const char *given, const char *variable) {
    const char *value = given ? given : kiln_getenv(variable);
    return value && kiln_text_equal(value, "off") ? NULL : value;
}

void kiln_builder_desc_from_environment(kiln_builder_desc *desc) {
    const char *read_only = given_or_inherited(NULL, "KILN_SHARED_CACHE_READ_ONLY");
    desc->shared_cache_read_only |= read_only && !kiln_text_equal(read_only, "0") &&
                                    !kiln_text_equal(read_only, "false") && !kiln_text_equal(read_only, "no");
    desc->shared_cache = given_or_inherited(desc->shared_cache, "KILN_SHARED_CACHE");
    desc->farm = given_or_inherited(desc->farm, "KILN_FARM");
}
