/* Creating a recording's pipelines ahead of use. Only a few are under way at a time, however many there are. */
#include "runtime/live/pipeline.h"
#include "runtime/precache/recording.h"

enum {
    LEAST_UNDER_WAY = 8
};

typedef struct held_pipeline {
    kiln_ring in_precache;
    kiln_waiter waiter;
    kiln_live_precache *precache;
    kiln_live_pipeline *pipeline;
} held_pipeline;

struct kiln_live_precache {
    kiln_live *live;
    kiln_ring in_live;
    kiln_live_task task;
    int32_t priority;
    bool discard, is_released;
    size_t awaited, under_way_count;
    kiln_ring under_way, kept, unwanted;
    kiln_live_progress progress;
    kiln_cursor rest; /* Of `keys`. */
    char *keys;
};

static void queue_task(kiln_live_precache *precache) {
    int32_t priority = precache->awaited ? KILN_LIVE_PRIORITY_AWAITED : precache->priority;
    kiln_live_queue(precache->live, &precache->task, precache->is_released ? KILN_LIVE_PRIORITY_CLEANUP : priority);
}

static void on_pipeline_done(void *owner) {
    held_pipeline *held = owner;
    kiln_live_precache *precache = held->precache;
    kiln_live_pipeline *pipeline = held->pipeline;
    const kiln_live_binding *binding = pipeline->bindings[KILN_CURRENT];
    if (binding && binding->state == KILN_BINDING_READY)
        precache->progress.ready++;
    else if (binding && (binding->state == KILN_BINDING_ABSENT || binding->result == KILN_ERROR_NOT_FOUND))
        precache->progress.skipped++;
    else
        precache->progress.failed++;
    KILN_DECREMENT(precache->under_way_count);
    KILN_ASSERT(pipeline->awaited >= precache->awaited);
    pipeline->awaited -= precache->awaited;
    kiln_ring_remove(&held->waiter.link);
    /* What is absent is kept too, so that a draw knows that at once. */
    kiln_ring_append(precache->discard ? &precache->unwanted : &precache->kept, &held->in_precache);
    queue_task(precache);
}

static void release_held(held_pipeline *held) {
    kiln_live_pipeline *pipeline = held->pipeline;
    kiln_ring_remove(&held->in_precache);
    kiln_ring_remove(&held->waiter.link);
    kiln_live_free(pipeline->live, held);
    kiln_pipeline_release(pipeline);
}

static void start_next(kiln_live_precache *precache) {
    kiln_live *live = precache->live;
    kiln_span key = kiln_take_span(&precache->rest);
    held_pipeline *held = kiln_live_allocate(live, sizeof *held);
    kiln_live_pipeline *pipeline = held ? kiln_pipeline_get(live, key, precache->priority) : NULL;
    if (!pipeline) {
        kiln_live_free(live, held);
        precache->progress.failed++;
        return;
    }
    *held = (held_pipeline){
        .waiter = {.wake = on_pipeline_done, .owner = held}, .precache = precache, .pipeline = pipeline};
    kiln_ring_append(&precache->under_way, &held->in_precache);
    kiln_ring_append(&pipeline->waiters, &held->waiter.link);
    precache->under_way_count++;
    pipeline->awaited += precache->awaited;
    kiln_pipeline_advance(pipeline);
}

static bool can_start(const kiln_live_precache *precache) {
    size_t most = KILN_MAX((size_t)LEAST_UNDER_WAY, 2 * (size_t)precache->live->desc.thread_count);
    return precache->rest.left && precache->under_way_count < most;
}

static void work_on_precache(kiln_live *live, kiln_live_task *task) {
    kiln_live_precache *precache = KILN_OWNER(task, kiln_live_precache, task);
    /* The new come first, so that a map which both need stays open. */
    for (int i = 0; i < LEAST_UNDER_WAY && can_start(precache); i++)
        start_next(precache);
    for (int i = 0; i < KILN_LIVE_ITEMS_PER_TASK && precache->unwanted.next; i++)
        release_held(KILN_OWNER(precache->unwanted.next, held_pipeline, in_precache));
    if (!precache->rest.left) {
        kiln_live_free(live, precache->keys);
        precache->keys = NULL;
    }
    if (can_start(precache) || precache->unwanted.next)
        queue_task(precache);
    else if (precache->is_released)
        kiln_live_free(live, precache);
}

static kiln_live_progress write_keys(const kiln_live_precache_desc *desc, bool has_pipelines, kiln_encoder *encoder) {
    kiln_live_progress progress = {0};
    const kiln_recorded *recorded;
    for (size_t i = 0; (recorded = kiln_recording_get(desc->recording, i)); i++) {
        if (desc->limit && progress.total - progress.skipped == desc->limit)
            break;
        progress.total++;
        if (recorded->shader_only || (has_pipelines && recorded->state->description_format == desc->description_format))
            kiln_encode_span(encoder, kiln_recorded_key(recorded));
        else
            progress.skipped++;
    }
    return progress;
}

kiln_result kiln_live_start_precache(kiln_live *live, const kiln_live_precache_desc *their_desc,
                                     kiln_live_precache **out) {
    kiln_live_precache_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    if (!live || !out || !desc.recording)
        return KILN_LIVE_FAIL_ARGUMENT(live, "a precache needs a recording and somewhere to put it");
    kiln_encoder measure = {0};
    bool has_pipelines = live->desc.create_pipeline != NULL;
    write_keys(&desc, has_pipelines, &measure);
    char *keys = kiln_live_allocate(live, measure.size);
    kiln_live_precache *precache = keys ? kiln_live_allocate(live, sizeof *precache) : NULL;
    if (!precache) {
        kiln_live_free(live, keys);
        return KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
    }
    *precache =
        (kiln_live_precache){.live = live,
                             .task = {.run = work_on_precache, .kind = KILN_TASK_OTHER},
                             .priority = kiln_live_clamp_priority(desc.priority) + KILN_LIVE_PRIORITY_PRELOAD,
                             .discard = desc.discard,
                             .progress = write_keys(&desc, has_pipelines, &(kiln_encoder){keys, 0, measure.size}),
                             .rest = kiln_cursor_over((kiln_span){keys, measure.size}),
                             .keys = keys};
    kiln_live_lock(live);
    kiln_ring_append(&live->precaches, &precache->in_live);
    queue_task(precache);
    kiln_live_unlock(live);
    *out = precache;
    return KILN_OK;
}

void kiln_live_finish_precache(kiln_live_precache *precache) {
    if (!precache)
        return;
    kiln_live *live = precache->live;
    kiln_live_lock(live);
    precache->awaited++;
    KILN_EACH(at, &precache->under_way) {
        KILN_OWNER(at, held_pipeline, in_precache)->pipeline->awaited++;
    }
    kiln_ring waiting = {0};
    kiln_ring_append_all(&waiting, &precache->under_way);
    while (waiting.next) {
        held_pipeline *held = KILN_OWNER(waiting.next, held_pipeline, in_precache);
        kiln_ring_append(&precache->under_way, &held->in_precache);
        kiln_pipeline_advance(held->pipeline);
    }
    queue_task(precache);
    while (precache->rest.left || precache->under_way_count || precache->unwanted.next)
        kiln_live_help(live);
    KILN_DECREMENT(precache->awaited);
    while (kiln_live_report_next(live)) {
    }
    kiln_live_unlock(live);
}

static void cancel(kiln_live_precache *precache) {
    kiln_ring_remove(&precache->in_live);
    precache->is_released = true;
    precache->rest = (kiln_cursor){0};
    while (precache->under_way.next)
        release_held(KILN_OWNER(precache->under_way.next, held_pipeline, in_precache));
    kiln_ring_append_all(&precache->unwanted, &precache->kept);
    queue_task(precache);
}

void kiln_live_cancel_precaches(kiln_live *live) {
    while (live->precaches.next)
        cancel(KILN_OWNER(live->precaches.next, kiln_live_precache, in_live));
}

void kiln_live_release_precache(kiln_live_precache *precache) {
    if (!precache)
        return;
    kiln_live *live = precache->live;
    kiln_live_lock(live);
    cancel(precache);
    kiln_live_unlock(live);
}

void kiln_live_get_progress(kiln_live_precache *precache, kiln_live_progress *their_progress) {
    kiln_live_progress progress = {0};
    if (precache) {
        kiln_live_lock(precache->live);
        progress = precache->progress;
        kiln_live_unlock(precache->live);
    }
    if (their_progress)
        kiln_desc_write(their_progress, &progress, sizeof progress);
}

kiln_result kiln_live_get_recording(kiln_live *live, kiln_recording *recording) {
    if (!live || !recording || !live->recording)
        return KILN_LIVE_FAIL_ARGUMENT(live, "getting a recording needs one to fill, and `record` to be set");
    kiln_live_lock(live);
    bool is_whole = kiln_recording_merge_all(recording, live->recording) == KILN_OK && !live->recording_is_incomplete;
    kiln_live_unlock(live);
    return is_whole ? KILN_OK : KILN_LIVE_FAIL_MEMORY(&live->desc.reporter);
}
