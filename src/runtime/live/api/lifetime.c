/* The life of a kiln_live. */
#include "runtime/live/pipeline.h"
#include "runtime/live/swap.h"

enum {
    DEFAULT_MEMORY_BUDGET = 64 << 20,
    MOST_THREADS = 256
};

static const char *fault_of(const kiln_live_desc *desc, const kiln_live_source *source) {
    if (!desc->library == !desc->source)
        return "a kiln_live needs either a library or a source";
    if (desc->source && (!source->open || !source->close || !source->fetch || (source->start && !source->release)))
        return "a source needs `open`, `close` and `fetch`, and `release` if it has `start`";
    if (desc->thread_count > MOST_THREADS)
        return "a kiln_live may have at most 256 threads";
    if (desc->cache_path && (!desc->get_cache || !desc->set_cache || !desc->driver_id || !desc->driver_id_size ||
                             !desc->cache_reader.open != !desc->cache_reader.read))
        return "`cache_path` needs `get_cache`, `set_cache` and `driver_id`, and both or neither of "
               "`cache_reader.open` and `cache_reader.read`";
    return NULL;
}

static kiln_live *allocate_live(const kiln_live_desc *desc) {
    size_t path_size = desc->cache_path ? strlen(desc->cache_path) + 1 : 0;
    kiln_live *live = kiln_allocator_zeroed(&desc->allocator, 1, sizeof *live + path_size);
    kiln_monitor *monitor = live ? kiln_monitor_create(&desc->allocator) : NULL;
    if (!monitor) {
        kiln_allocator_release(&desc->allocator, live);
        return NULL;
    }
    live->desc = *desc;
    live->desc.memory_budget = desc->memory_budget ? desc->memory_budget : DEFAULT_MEMORY_BUDGET;
    live->monitor = monitor;
    live->sweeping = (kiln_live_task){.run = kiln_live_sweep, .kind = KILN_TASK_OTHER};
    live->looking = (kiln_live_task){.run = kiln_live_look, .kind = KILN_TASK_OTHER};
    if (path_size) {
        live->desc.cache_path = memcpy(live + 1, desc->cache_path, path_size);
        live->driver_id = kiln_id_of(desc->driver_id, desc->driver_id_size);
    }
    return live;
}

static kiln_result start(kiln_live *live) {
    const kiln_live_desc *desc = &live->desc;
    if (desc->library) {
        kiln_library_desc library;
        kiln_desc_read(&library, sizeof library, desc->library);
        library.struct_size = sizeof library;
        library.reporter = desc->reporter;
        library.allocator = desc->allocator;
        KILN_TRY(kiln_library_source_create(&library, &live->source));
    }
    if (desc->record)
        KILN_TRY(kiln_recording_create(&(kiln_recording_desc){.reporter = desc->reporter, .allocator = desc->allocator},
                                       &live->recording));
    if (live->source.poll)
        live->source_revision = live->source.poll(live->source.user, &desc->reporter);
    if (desc->cache_path)
        kiln_live_load_cache(live);
    return kiln_live_start_threads(live);
}

kiln_result kiln_live_create(const kiln_live_desc *their_desc, kiln_live **out) {
    kiln_live_desc desc;
    kiln_live_source source;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    kiln_desc_read(&source, sizeof source, desc.source);
    if (out)
        *out = NULL;
    const char *fault = out ? fault_of(&desc, &source) : "a kiln_live needs somewhere to put it";
    kiln_live *live = fault ? NULL : allocate_live(&desc);
    if (!live) {
        if (source.destroy)
            source.destroy(source.user);
        return fault ? KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE, "%s", fault)
                     : KILN_LIVE_FAIL_MEMORY(&desc.reporter);
    }
    source.struct_size = sizeof source;
    live->source = source;
    kiln_result result = start(live);
    if (result)
        kiln_live_destroy(live);
    else
        *out = live;
    return result;
}

/* Takes back whatever the engine has not released. */
static void drop_all_demand(kiln_live *live) {
    kiln_live_cancel_precaches(live);
    kiln_ring seen = {0};
    while (live->all_pipelines.next) {
        kiln_live_pipeline *pipeline = KILN_OWNER(live->all_pipelines.next, kiln_live_pipeline, in_live);
        kiln_ring_append(&seen, &pipeline->in_live);
        pipeline->references++;
        for (; pipeline->requests; pipeline->requests--)
            kiln_pipeline_drop_demand(pipeline);
        kiln_pipeline_release(pipeline);
    }
    kiln_ring_append_all(&live->all_pipelines, &seen);
    kiln_ring_append_all(&live->stale, &live->fresh);
    while (live->stale.next) {
        kiln_live_map *map = KILN_OWNER(live->stale.next, kiln_live_map, in_live);
        kiln_ring_append(&live->fresh, &map->in_live);
        map->references++;
        kiln_map_detach_all(map);
        for (; map->requests; map->requests--)
            kiln_map_drop_demand(map);
        kiln_map_release(map);
    }
}

void kiln_live_destroy(kiln_live *live) {
    if (!live)
        return;
    kiln_live_lock(live);
    live->lifetime = KILN_LIFETIME_CLOSING;
    kiln_live_unqueue(live, &live->looking);
    drop_all_demand(live);
    for (bool has_more = true; has_more;) {
        kiln_live_drain(live);
        has_more = live->offered_code.next != NULL;
        kiln_live_end_frame(live);
        while (kiln_live_collect(live, 0, UINT64_MAX))
            has_more = true;
    }
    kiln_index *indexes[] = {&live->maps,    &live->shaders,    &live->pipelines,
                             &live->objects, &live->primitives, &live->attachments};
    for (size_t i = 0; i < KILN_COUNT(indexes); i++)
        kiln_index_clear(indexes[i], &live->desc.allocator, false);
    kiln_index_clear(&live->reported_ids, &live->desc.allocator, true);
    kiln_messages_release(live, live->look_messages);
    kiln_recording_destroy(live->recording);
    kiln_live_free(live, live->threads);
    kiln_live_unlock(live);
    if (live->source.destroy)
        live->source.destroy(live->source.user);
    kiln_live_lock(live);
    live->lifetime = KILN_LIFETIME_CLOSED;
    kiln_live_leave(live);
}

static kiln_result mount(kiln_live *live, const char *patch_path) {
    if (!live->source.mount)
        return KILN_FAIL(&live->desc.reporter, KILN_ERROR_UNSUPPORTED, "live.no-library", KILN_NOWHERE,
                         "only a library can be patched or opened again");
    return live->source.mount(live->source.user, patch_path, &live->desc.reporter);
}

kiln_result kiln_live_mount(kiln_live *live, const char *patch_path) {
    return live && patch_path ? mount(live, patch_path) : KILN_LIVE_FAIL_ARGUMENT(live, "mounting needs a patch");
}

kiln_result kiln_live_reopen(kiln_live *live) {
    return live ? mount(live, NULL) : KILN_ERROR_ARGUMENT;
}

void kiln_live_get_stats(kiln_live *live, kiln_live_stats *their_stats) {
    kiln_live_stats stats = {0};
    if (live) {
        kiln_live_lock(live);
        stats = live->stats;
        stats.maps = live->maps.count;
        stats.resident_bytes = live->code_bytes + live->source_bytes;
        bool has_work = live->queued + live->running > (size_t)live->looking.is_queued + live->is_looking;
        stats.is_idle = !has_work && !live->is_behind && !stats.shaders_pending && !live->swappable.next &&
                        !live->unreported.next && !live->failing.next;
        kiln_live_unlock(live);
    }
    if (their_stats)
        kiln_desc_write(their_stats, &stats, sizeof stats);
}
