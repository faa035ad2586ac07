/* The inside of a kiln_live. One lock guards all of it; a function is called with that lock held unless it says not.
 *
 *     map       a name. Has the `current` version and, during an edit, the `next`
 *     version   a shader set and a material's values. Either may be shared with the version before
 *     shader    one permutation of a set. It keeps its id when its code is dropped
 *     pipeline  a name for a pipeline. Has a binding to the `current` versions of its maps, and one to the `next`
 *     object    the pipeline that the engine created. Bindings with equal code and descriptions share one
 *
 * Whatever calls the source or the driver is a task, and releases the lock for the call.
 *
 * Each of these files calls only those before it, and hears from them through a kiln_waiter: tasks, errors, version,
 * map, shader, listing, pipeline_object, binding, open, pipeline, demand, report, swap. */
#ifndef KILN_LIVE_LIVE_H
#define KILN_LIVE_LIVE_H

#include "core/report.h"
#include "runtime/live/platform.h"
#include "runtime/live/tasks.h"

#include <kiln/live_source.h>
#include <kiln/recording.h>

#include <stdatomic.h>

typedef enum kiln_live_lifetime {
    KILN_LIFETIME_OPEN,
    KILN_LIFETIME_CLOSING,
    KILN_LIFETIME_CLOSED, /* It stays in memory until the engine has run the last job. */
} kiln_live_lifetime;

struct kiln_live {
    kiln_live_desc desc;
    kiln_live_source source;
    kiln_monitor *monitor;
    _Atomic(const void *) lock_holder;
    kiln_live_lifetime lifetime;

    kiln_ranked *tasks;
    size_t queued, running, waiters, jobs_out, jobs_unstarted, submitters;
    uint64_t task_order;
    kiln_live_thread **threads;
    uint32_t thread_count, threads_asleep, threads_woken;
    uint64_t task_ns[KILN_TASK_KINDS], swap_unit_ns; /* What they have lately taken. */

    kiln_index maps, shaders, pipelines, objects, primitives, attachments;
    kiln_ring fresh, stale; /* Maps that have seen the last edit, and those that have not. */
    kiln_ring all_pipelines, precaches;
    uint64_t source_revision, revision, set_count, ticks;
    bool is_behind; /* An open may have seen an edit that no tick or finish has. */
    kiln_live_task sweeping, looking;
    bool is_looking;
    uint64_t next_look;
    struct kiln_messages *look_messages; /* Of the last look, for a tick to report. */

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
    return kiln_allocator_zeroed(&live->desc.allocator, 1, size);
}

static inline void kiln_live_free(kiln_live *live, void *memory) {
    kiln_allocator_release(&live->desc.allocator, memory);
}

/* api/tick.c */

/* Tasks: the first has the source look for edits, and the second opens stale maps again. */
void kiln_live_look(kiln_live *live, kiln_live_task *task);
void kiln_live_sweep(kiln_live *live, kiln_live_task *task);
/* What the engine was given until now may be collected. */
void kiln_live_end_frame(kiln_live *live);
/* Does a little, and gives false if there was nothing to do. Releases the lock. */
bool kiln_live_collect(kiln_live *live, uint64_t submitted, uint64_t completed);

/* precache/ */

/* Gives the driver its stored cache. Without the lock. */
void kiln_live_load_cache(kiln_live *live);
void kiln_live_cancel_precaches(kiln_live *live);

#endif
