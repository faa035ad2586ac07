/* The inside of a kiln_live. One lock guards all of it; a function is called with that lock held unless it says not.
 *
 *     map       a name. Has the `current` version and, during an edit, the `next`
 *     version   a shader set and a material's values. Either may be shared with the version before
 *     shader    one permutation of a set. It keeps its id when its code is dropped
 *     pipeline  a name for a pipeline. Has a binding to the `current` versions of its maps, and one to the `next`
 *     object     what the engine created. Bindings with equal code and descriptions share one
 *
 * Whatever calls the source or the driver is a task, and releases the lock for the call. */
#ifndef KILN_LIVE_LIVE_H
#define KILN_LIVE_LIVE_H

#include "core/report.h"
#include "runtime/live/platform.h"
#include "runtime/live/state.h"

#include <kiln/live_source.h>

#include <stdatomic.h>

enum {
    KILN_LIVE_PRIORITY_PRELOAD = -100,         /* Precaches, and what a background map has beyond what is asked for. */
    KILN_LIVE_PRIORITY_DRAWN = 100,            /* What a draw has used. */
    KILN_LIVE_PRIORITY_LIMIT = 1 << 20,        /* Callers' priorities are held within this, either way. */
    KILN_LIVE_PRIORITY_INHERITED = -(1 << 21), /* Below all of those: for what takes its priority from elsewhere. */
    KILN_LIVE_PRIORITY_AWAITED = 1 << 22,      /* A thread is blocked on it. */
    KILN_LIVE_PRIORITY_CLEANUP = 1 << 23,      /* Cancelling and cleaning up. */
    KILN_LIVE_ITEMS_PER_TASK = 32,             /* How many items of a long list one task takes. */
    KILN_LIVE_MOST_LISTED = 1 << 20            /* Permutations of a map that is not on demand. */
};

enum {
    KILN_CURRENT,
    KILN_NEXT
};

/* In the order that they run, at equal priority: what frees memory comes before what takes it. */
typedef enum kiln_task_kind {
    KILN_TASK_CREATE,
    KILN_TASK_FETCH, /* Of a job that is done. */
    KILN_TASK_OPEN,
    KILN_TASK_LOAD,
    KILN_TASK_OTHER,
    KILN_TASK_KINDS
} kiln_task_kind;

typedef struct kiln_live_task {
    kiln_ranked ranked;
    void (*run)(kiln_live *live, struct kiln_live_task *task); /* May free the task. */
    kiln_task_kind kind;
    bool is_queued;
} kiln_live_task;

/* Diagnostics, kept for later. Never changed once made. */
typedef struct kiln_messages kiln_messages;

/* Something that is wrong with a map for as long as its holder lasts; with an OK result, only warnings. */
typedef struct kiln_standing_error {
    kiln_ring in_live, in_map;
    kiln_live_map *map; /* Null unless it stands. It does not keep the map, so it must not outlast it. */
    kiln_result result;
    kiln_messages *messages;
} kiln_standing_error;

typedef struct kiln_snapshot {
    kiln_live_snapshot public;
    size_t references;
    kiln_live_task closing;
} kiln_snapshot;

typedef struct kiln_live_values {
    const kiln_material *material; /* Null for a plain shader. */
    kiln_id data_id, state_id;     /* The second is of what a pipeline may depend on. */
    size_t references;
    bool was_given; /* To the engine, so it outlasts the frame. */
    kiln_ring retired;
} kiln_live_values;

typedef struct kiln_shader_set {
    kiln_live_map *map; /* Null once no version has it. */
    kiln_snapshot *snapshot;
    uint64_t number; /* From 1, and never used again. */
    size_t references, failures;
    kiln_ring with_messages;

    /* If all permutations are wanted. */
    enum {
        KILN_UNLISTED,
        KILN_LISTING,
        KILN_LISTED
    } listing;
    kiln_live_task task;
    bool is_running, has_rows;
    kiln_result list_result;
    uint32_t *rows; /* Value indices that await their shaders. */
    size_t row_count, rows_done;
    kiln_ring listed;
    size_t listed_pending, listed_failures;
    int32_t least_priority; /* That one of those which are pending may have. */
    uint64_t listed_sum;    /* Of their code. */
    kiln_standing_error error;
} kiln_shader_set;

typedef struct kiln_live_shader {
    kiln_keyed keyed;
    kiln_shader_set *set;
    size_t references;
    size_t needs; /* Uses that keep its code in memory. */
    kiln_ring uses, in_set, in_with_messages, in_memory;

    bool is_known; /* Loaded once, or failed; then the next three are set. */
    kiln_result result;
    kiln_id code_id;
    kiln_messages *why_not_found; /* For a binding to complain with, if it is more than a precache's. */
    const kiln_shader *code;
    bool is_lent, is_spent; /* Spent: a pipeline was made of it. */
    kiln_standing_error error;

    kiln_live_task task;
    bool is_loading, is_running, is_job_done, has_job;
    int32_t priority, job_priority;
    kiln_snapshot *job_snapshot;
    void *job;
    kiln_live *live;
    uint32_t value_indices[];
} kiln_live_shader;

/* One stage of a binding or of a built pipeline. */
typedef struct kiln_shader_use {
    kiln_ring in_shader;
    kiln_live_shader *shader;
    struct kiln_live_binding *binding;
    struct kiln_pipeline_object *object;
    bool needs_code;
    /* What a binding was made for. While the map has no version, the first two are zero. */
    uint64_t set_number;
    kiln_live_values *values;
    kiln_result open_result;
} kiln_shader_use;

typedef struct kiln_pipeline_object {
    kiln_keyed keyed;
    kiln_ring bindings, retired;
    uint64_t handle, last_submitted;
    bool is_done, is_running, was_drawn;
    kiln_result result;
    kiln_messages *messages;
    int32_t priority;
    kiln_live_task task;
    kiln_owned_state *state; /* This and the rest are kept only until it is done. */
    kiln_live_values *values;
    uint32_t use_count;
    kiln_shader_use uses[];
} kiln_pipeline_object;

typedef enum kiln_binding_state {
    KILN_BINDING_PENDING,
    KILN_BINDING_READY,
    KILN_BINDING_ABSENT, /* No such permutation. That keeps no edit from being swapped in. */
    KILN_BINDING_FAILED,
} kiln_binding_state;

typedef struct kiln_live_binding {
    kiln_live_pipeline *pipeline;
    kiln_binding_state state;
    kiln_result result;
    kiln_pipeline_object *object;
    kiln_ring in_object;
    kiln_messages *messages; /* Of a fault that is not a shader's or a map's. */
    uint32_t faulty_stage;
    bool has_own_fault;
    kiln_standing_error error;
    kiln_shader_use uses[];
} kiln_live_binding;

typedef struct kiln_version {
    kiln_shader_set *set; /* Null if there is no such version. */
    kiln_live_values *values;
    uint64_t since,
        until; /* The source had it at the revisions from the first to before the second, if any are known. */
} kiln_version;

struct kiln_live_map {
    kiln_keyed keyed;
    kiln_live *live;
    size_t references;
    size_t demand; /* Requests, primitives and requested pipelines: all but precaches. */
    size_t requests, awaited;
    kiln_live_mode mode;
    int32_t priority;
    bool was_drawn;
    kiln_live_map *fallback;
    kiln_ring stages, attachments, held_shaders;

    kiln_version versions[2];
    uint64_t version;
    size_t pending[2]; /* Stages of requested pipelines whose binding is. */

    kiln_ring in_live; /* In `fresh` or `stale`. */
    uint64_t revision; /* That the last open began at. */
    kiln_live_task opening;
    int32_t open_priority;
    bool must_open, is_opening;
    kiln_result open_result;
    kiln_messages *open_messages;
    kiln_standing_error open_error;

    kiln_ring errors, in_failing;
    uint32_t attempt;
    bool is_failure_announced;

    kiln_ring in_swaps; /* In `swappable`, or in `held_back` by another map. */
    kiln_ring in_group, in_batch;
    uint32_t unannounced;          /* Changes that need no swap, and that its primitives have not heard of. */
    uint32_t changes, to_announce; /* That its swap makes, and those with the untold. */
    bool is_announced, is_swapping;
    char name[];
};

typedef struct kiln_stage_link {
    kiln_ring in_map;
    kiln_live_map *map;
    kiln_live_pipeline *pipeline;
} kiln_stage_link;

struct kiln_live_pipeline {
    kiln_keyed keyed;
    kiln_live *live;
    kiln_owned_state *owned;
    size_t references, demand, requests, awaited;
    int32_t priority;
    kiln_live_binding *bindings[2];
    bool is_counted[2], is_pending;
    bool lacks_memory; /* For a binding, so it has none. */
    kiln_standing_error error;
    bool was_used, was_missed;
    bool is_matched; /* Its maps' current versions belong together. Swaps keep that so while it is in demand. */
    kiln_live_pipeline *fallback;
    kiln_ring watchers, in_holder, in_live;

    /* What kiln_live_use reads without the lock. `sequence` is odd while the rest is not to be used. */
    atomic_uint sequence;
    _Atomic(uint64_t) handle, version;
    _Atomic(const kiln_material *) material;
    _Atomic(kiln_live_map *) material_map;
    kiln_stage_link stages[];
};

typedef struct kiln_live_primitive {
    kiln_keyed keyed;
    void *pointer;
    size_t attachments;
    kiln_ring in_batch;
} kiln_live_primitive;

typedef struct kiln_attachment {
    kiln_keyed keyed;
    kiln_ring in_map;
    kiln_live_primitive *primitive;
    size_t count;
} kiln_attachment;

struct kiln_live {
    kiln_live_desc desc;
    kiln_live_source source;
    kiln_monitor *monitor;
    bool is_closing, is_closed;

    kiln_ranked *tasks;
    size_t queued, running, waiters, jobs_out, jobs_unstarted, submitters;
    uint64_t task_order;
    kiln_live_thread **threads;
    uint32_t thread_count, threads_asleep, threads_woken;
    uint64_t task_ns[KILN_TASK_KINDS], swap_unit_ns; /* What they have lately taken. */

    kiln_index maps, shaders, pipelines, objects, primitives, attachments;
    kiln_ring fresh, stale, all_pipelines, precaches;
    uint64_t source_revision, revision, set_count, ticks;
    bool is_behind; /* An open may have seen an edit that no tick or finish has. */
    kiln_live_task sweeping, looking;
    bool is_looking;
    uint64_t next_look;
    kiln_messages *look_messages; /* Of the last look, for a tick to report. */

    const void *swapper; /* The thread that may poll and swap. */
    kiln_ring swappable, held_back;
    struct kiln_swap_batch *batch; /* That has maps which are not yet swapped. */
    kiln_id in_callback;           /* The primitive that a callback has now, or zero. */

    kiln_ring unreported, reported, failing;
    kiln_index reported_ids;

    kiln_ring unused_code, offered_code, lent_code, returned_code;
    uint64_t code_bytes, source_bytes;
    kiln_ring retiring, unstamped, retired; /* Pipelines: since the last tick, before it, and with `last_submitted`. */
    kiln_ring retired_values, dead_values;  /* Since the last tick, and before it. */

    kiln_recording *recording;
    bool recording_is_incomplete;
    kiln_id driver_id;
    uint64_t created_when_saved;
    kiln_live_stats stats;
};

#define KILN_LIVE_FAIL_MEMORY(reporter) \
    KILN_FAIL((reporter), KILN_ERROR_MEMORY, "live.memory", KILN_NOWHERE, "out of memory")
/* Without the lock. */
#define KILN_LIVE_FAIL_ARGUMENT(live, what) \
    KILN_FAIL((live) ? &(live)->desc.reporter : NULL, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE, "%s", (what))

static inline void *kiln_live_allocate(kiln_live *live, size_t size) {
    return kiln_allocate_zeroed(&live->desc.allocator, size);
}

static inline void kiln_live_free(kiln_live *live, void *memory) {
    kiln_allocator_release(&live->desc.allocator, memory);
}

static inline int32_t kiln_live_clamp_priority(int32_t priority) {
    return KILN_MAX(KILN_MIN(priority, KILN_LIVE_PRIORITY_LIMIT), -KILN_LIVE_PRIORITY_LIMIT);
}

static inline kiln_version *kiln_map_newest(kiln_live_map *map) {
    return &map->versions[map->versions[KILN_NEXT].set ? KILN_NEXT : KILN_CURRENT];
}

static inline uint32_t kiln_stage_count(const kiln_live_pipeline *pipeline) {
    return pipeline->owned->state.stage_count;
}

/* work.c */

/* Without the lock. */
void kiln_live_lock(kiln_live *live);
/* Also gets threads or jobs going on what was queued. */
void kiln_live_unlock(kiln_live *live);
/* Queues it, or raises it if it is queued lower. */
void kiln_live_queue(kiln_live *live, kiln_live_task *task, int32_t priority);
void kiln_live_unqueue(kiln_live *live, kiln_live_task *task);
void kiln_live_run_task(kiln_live *live);
/* One step of a blocking call: runs an awaited task, or sleeps until something has happened. */
void kiln_live_help(kiln_live *live);
void kiln_live_note_progress(kiln_live *live);
/* Without the lock. */
bool kiln_live_start_threads(kiln_live *live);
/* Runs what is left, and stops the threads. */
void kiln_live_drain(kiln_live *live);
/* Releases the lock, and frees the kiln_live if it is closed and no job is out. */
void kiln_live_leave(kiln_live *live);
/* Follows a rise quickly, and a fall slowly. */
void kiln_live_update_estimate(uint64_t *estimate, uint64_t sample);

/* error.c */

/* Gathers diagnostics, without the lock. It must stay in place. */
typedef struct kiln_collector {
    kiln_reporter reporter;
    kiln_live *live;
    kiln_messages *messages;
} kiln_collector;

void kiln_collector_begin(kiln_live *live, kiln_collector *collector);
/* Both accept null. */
kiln_messages *kiln_messages_share(kiln_messages *messages);
void kiln_messages_release(kiln_live *live, kiln_messages *messages);
/* Without the lock. */
void kiln_messages_report(const kiln_messages *messages, const kiln_reporter *reporter);
/* Does nothing if it stands already. Shares the messages. */
void kiln_standing_error_set(kiln_live_map *map, kiln_standing_error *error, kiln_result result,
                             kiln_messages *messages);
void kiln_standing_error_clear(kiln_standing_error *error);
kiln_result kiln_map_error(const kiln_live_map *map);
/* Reports one that is new. False if there was none. Releases the lock. */
bool kiln_live_report_next(kiln_live *live);

/* map.c */

/* With a new reference. Null when memory runs out. */
kiln_live_map *kiln_map_get(kiln_live *live, const char *name, int32_t priority);
void kiln_map_release(kiln_live_map *map);
/* Demand is a reference too. */
void kiln_map_add_demand(kiln_live_map *map);
void kiln_map_drop_demand(kiln_live_map *map);
/* Opens it again if the source has changed, or raises the open that is queued. */
void kiln_map_refresh(kiln_live_map *map, int32_t priority);
void kiln_map_retry(kiln_live_map *map);
bool kiln_map_is_opening(const kiln_live_map *map);
/* Nothing that is wanted of its newest version is under way. */
bool kiln_map_is_settled(const kiln_live_map *map);
int32_t kiln_map_priority(const kiln_live_map *map);
/* Raises all that is wanted of it. Take one from `awaited` afterwards. */
void kiln_map_await(kiln_live_map *map);
/* Something has happened that may let it be swapped. */
void kiln_map_review(kiln_live_map *map);
void kiln_map_commit(kiln_live_map *map);
void kiln_map_rebind(kiln_live_map *map, bool retry_failed);
void kiln_live_sweep(kiln_live *live, kiln_live_task *task);

/* version.c */

/* Without the lock. */
kiln_result kiln_version_open(kiln_live *live, const char *name, const kiln_reporter *reporter,
                              kiln_snapshot **snapshot, kiln_live_values **values);
void kiln_snapshot_release(kiln_live *live, kiln_snapshot *snapshot);
void kiln_values_release(kiln_live *live, kiln_live_values *values);
/* Takes the snapshot's reference, unless memory runs out. */
kiln_shader_set *kiln_set_create(kiln_live_map *map, kiln_snapshot *snapshot);
void kiln_set_release(kiln_live *live, kiln_shader_set *set);
/* No version has it any more. */
void kiln_set_abandon(kiln_live *live, kiln_shader_set *set);
/* Starts on all of its permutations if its map wants them, or raises them. */
void kiln_set_load_all(kiln_shader_set *set);
void kiln_set_count_known(kiln_shader_set *set, const kiln_live_shader *shader);
bool kiln_set_is_loading(const kiln_shader_set *set);

/* shader.c */

/* With a new reference, and not yet loading. Null when memory runs out. */
kiln_live_shader *kiln_shader_get(kiln_live *live, kiln_shader_set *set, const uint32_t *value_indices);
void kiln_live_shader_release(kiln_live_shader *shader);
/* Gets its code into memory, unless it is there or has failed. */
void kiln_shader_load(kiln_live_shader *shader, int32_t priority);
/* Takes a reference of its own. */
void kiln_use_begin(kiln_shader_use *use, kiln_live_shader *shader);
void kiln_use_release_code(kiln_shader_use *use, bool is_spent);
void kiln_use_end(kiln_shader_use *use, bool is_spent);
/* Keeps the code until the next tick, or for one that has yet to be picked up, until the tick after. */
void kiln_shader_lend(kiln_live_shader *shader, bool is_early);
/* Each does a little, and gives false if there was nothing to do. */
bool kiln_live_take_back_code(kiln_live *live);
bool kiln_live_evict_code(kiln_live *live);
/* Releases the lock. */
void kiln_live_trim_source(kiln_live *live);

/* binding.c */

/* Brings its bindings in line with its maps' versions. */
void kiln_pipeline_rebind(kiln_live_pipeline *pipeline, bool retry_failed);
void kiln_pipeline_unbind(kiln_live_pipeline *pipeline);
/* Takes it as far as it can go, and raises what it waits for to the pipeline's priority. */
void kiln_binding_advance(kiln_live_binding *binding);
/* For a single shader whose code was dropped. */
void kiln_binding_reload(kiln_live_binding *binding);
void kiln_pipeline_advance(kiln_live_pipeline *pipeline);
/* After a change to its bindings' states or to its demand. */
void kiln_pipeline_account(kiln_live_pipeline *pipeline);
/* Whether a draw would see a difference in that stage after a swap. */
bool kiln_pipeline_stage_changes(const kiln_live_pipeline *pipeline, uint32_t stage);
bool kiln_pipeline_spans_maps(const kiln_live_pipeline *pipeline);
/* The first stage that has a material, or else the first. */
uint32_t kiln_binding_material_stage(const kiln_live_binding *binding);

/* object.c */

/* For a binding whose shaders are known. False when memory runs out. */
bool kiln_pipeline_object_join(kiln_live_binding *binding);
void kiln_pipeline_object_leave(kiln_live_binding *binding);
void kiln_pipeline_object_advance(kiln_live *live, kiln_pipeline_object *object, int32_t priority);
/* Does a little, and gives false if there was nothing to do. Releases the lock. */
bool kiln_live_destroy_retired(kiln_live *live, uint64_t submitted, uint64_t completed);

/* pipeline.c */

/* With a new reference. Null when memory runs out. */
kiln_live_pipeline *kiln_pipeline_get(kiln_live *live, kiln_span key, int32_t priority);
void kiln_pipeline_release(kiln_live_pipeline *pipeline);
void kiln_pipeline_drop_demand(kiln_live_pipeline *pipeline);
int32_t kiln_pipeline_priority(const kiln_live_pipeline *pipeline);
/* Sends kiln_live_use back to the lock. */
void kiln_pipeline_forget_draw(kiln_live_pipeline *pipeline);

/* swap.c */

/* Makes this thread the one that polls and swaps. False, which is reported, if it is that already. */
bool kiln_live_begin_swapping(kiln_live *live);
void kiln_live_end_swapping(kiln_live *live);

/* Maps and primitives that change together. All zero is empty, and it must stay in place. */
typedef struct kiln_swap_batch {
    kiln_ring maps, to_release, to_recreate;
    size_t units; /* Of work still to do for it. */
} kiln_swap_batch;

typedef enum kiln_swap_status {
    KILN_SWAP_NOTHING,
    KILN_SWAP_TAKEN,
    KILN_SWAP_WAITS,  /* For `*obstacle`, which is not settled. */
    KILN_SWAP_BROKEN, /* `*obstacle` is. */
} kiln_swap_status;

/* Adds the map, and those that must change with it, if they are ready. */
kiln_swap_status kiln_swap_batch_offer(kiln_swap_batch *batch, kiln_live_map *map, kiln_live_map **obstacle);
/* The first phase, for what was added since the last call. Both release the lock. */
void kiln_swap_batch_release_states(kiln_live *live, kiln_swap_batch *batch);
void kiln_swap_batch_complete(kiln_live *live, kiln_swap_batch *batch);
void kiln_map_detach_all(kiln_live_map *map);

/* tick.c */

void kiln_live_look(kiln_live *live, kiln_live_task *task);
/* What the engine was given until now may be collected. */
void kiln_live_end_frame(kiln_live *live);
/* Does a little, and gives false if there was nothing to do. Releases the lock. */
bool kiln_live_collect(kiln_live *live, uint64_t submitted, uint64_t completed);

/* precache.c */

/* The pipeline's current binding is no longer pending. */
void kiln_precache_notice(kiln_live_pipeline *pipeline);
void kiln_precache_cancel(kiln_ring *in_live);

/* driver_cache.c: without the lock. */
void kiln_live_load_cache(kiln_live *live);

#endif
