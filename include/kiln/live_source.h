/* Where kiln/live.h gets its shaders, when not from a library: Kiln's compiler in an editor, or an engine's own.
 *
 * A source hands out snapshots. A snapshot is one material or plain shader, frozen: whatever is loaded from it, however
 * much later, belongs to the same edit. That is what keeps old and new stages apart. */
#ifndef KILN_LIVE_SOURCE_H
#define KILN_LIVE_SOURCE_H

#include <kiln/live.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero but for its size when `open` gets it. What it points to stays valid until `close`. */
typedef struct kiln_live_snapshot {
    uint32_t struct_size;
    void *handle; /* The source's own. */
    const kiln_axis_info *axes;
    uint32_t axis_count;
    const void *data; /* For kiln_material_read. Null for a plain shader. */
    size_t data_size;
    /* Equal only if the axes and every permutation's code are, whatever `data` is. Nothing is then loaded again, and
     * compiles that are under way go on. All zero: unknown, so the shaders are loaded and compared. */
    uint64_t code_id[2];
} kiln_live_snapshot;

/* One permutation. Valid during the call. */
typedef struct kiln_live_load {
    uint32_t struct_size;
    void *snapshot; /* Its handle. */
    const uint32_t *value_indices;
    const kiln_reporter *reporter;
    int32_t priority;
    /* For `start`: call it once, from any thread, when `fetch` would not wait. It may be called within `start`. It is
     * brief and never calls the source, so the source may hold its own locks. */
    void (*done)(void *context);
    void *context;
    void *job; /* For `fetch`: what `start` gave. */
} kiln_live_load;

/* `open`, `close` and `fetch` are needed. All but `poll`, `trim` and `mount` are called by background work, so they may
 * take their time, and several may run at once; but never two for one job. */
struct kiln_live_source {
    uint32_t struct_size;
    void *user;
    /* Gives a number that changes whenever any name may have, and no later than `open` can see the change. Every map is
     * then opened again. Each tick and finish calls it, so it must be quick. So does background work after an `open`,
     * with a null reporter: keep any news for a later call. */
    uint64_t (*poll)(void *user, const kiln_reporter *reporter);
    /* Looks for changes, which may take time, for `poll` to give. Called every `watch_ms`, one at a time. */
    void (*look)(void *user, const kiln_reporter *reporter);
    /* Freezes the newest state of a name: no older than the last `poll`. */
    kiln_result (*open)(void *user, const char *name, const kiln_reporter *reporter, kiln_live_snapshot *snapshot);
    /* After all of its jobs are released. */
    void (*close)(void *user, void *snapshot);
    /* Visits each permutation that no rule prunes, until `visit` gives false. Without it, all combinations are
     * tried. */
    void (*list)(void *user, void *snapshot, bool (*visit)(void *context, const uint32_t *value_indices),
                 void *context);

    /* For a source that works elsewhere. Returns at once. After a failure, such as PRUNED, there is no job. */
    kiln_result (*start)(void *user, const kiln_live_load *load, void **job);
    void (*raise)(void *user, void *job, int32_t priority);
    /* Once for each job; cancels it if it is not done. When this returns, `done` is neither running nor to come. */
    void (*release)(void *user, void *job);

    /* Gives a shader that Kiln made, to be ended with kiln_shader_release. Fails with PRUNED, COMPILE and so on. Code
     * that was dropped is started and fetched again. */
    kiln_result (*fetch)(void *user, const kiln_live_load *load, const kiln_shader **out);

    /* Frees what it can of its own caches if they hold more than `bytes`, and gives what they then hold. Called by
     * ticks too, so it must be quick. */
    uint64_t (*trim)(void *user, uint64_t bytes);
    /* For kiln_live_mount, and with a null path for kiln_live_reopen. The next `poll` gives a new number. */
    kiln_result (*mount)(void *user, const char *patch_path, const kiln_reporter *reporter);
    /* Last of all. */
    void (*destroy)(void *user);
};

/* The source that `kiln_live_desc.library` stands for, to use within one of your own. Fills all of `*out`, as far as
 * its `struct_size` goes; end it with its `destroy`. Fails as kiln_library_open does. */
kiln_result kiln_library_source_create(const kiln_library_desc *desc, kiln_live_source *out);

/* For a source with a compiler of its own: a copy of `model`, with its code, entry and specialisations but without
 * reflection. `allocator` may be null. Fails with ARGUMENT or MEMORY, and reports nothing. */
kiln_result kiln_live_make_shader(const kiln_allocator *allocator, const kiln_shader *model, const kiln_shader **out);

#ifdef __cplusplus
}
#endif

#endif
