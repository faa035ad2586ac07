/* Each path is followed from the root, through its links, as far as it exists. Every name on the way is remembered, and
 * the folder that holds it is watched. When a name on the way changes, the paths are followed anew. */
#include "system/watcher.h"

#include "core/text.h"
#include "system/file.h"
#include "system/path.h"
#include "system/platform.h"
#include "system/thread.h"

#include <sys/stat.h>
#include <uv.h>

/* A pause that ends a burst. Longer when a file has gone, as some editors remove it before they write it. */
#define QUIET_NS (2 * KILN_MILLISECOND)
#define QUIET_AFTER_LOSS_NS (100 * KILN_MILLISECOND)
/* A burst that goes on is reported this often. */
#define LONGEST_BURST_NS (250 * KILN_MILLISECOND)
/* Without events, a file is whole when two polls this far apart agree. */
#define SECOND_POLL_NS (50 * KILN_MILLISECOND)

enum {
    MOST_LINKS = 40,
    WATCHED_POLL_MS = 1000,
    UNWATCHED_POLL_MS = 100,
    POLLING_SHARE = 20, /* Polls take at most this part of the time. */
    BUSY_POLL_MS = 2,   /* Closing a file gives no event of libuv's. */
};

typedef struct name_state {
    uint64_t type, inode, size;
    int64_t changed_s, changed_ns;
} name_state;

typedef struct watched_name {
    const char *path; /* Its folder is real. */
    name_state seen;
    bool is_end, is_on_way, is_dirty;
} watched_name;

typedef struct folder_watch {
    uv_fs_event_t handle;
    char path[];
} folder_watch;

typedef struct routes {
    kiln_table names;
    kiln_table folders; /* Real path -> whether it holds an end. */
    kiln_table reached; /* A folder as it was written -> its real path, or null. */
    KILN_ARRAY(folder_watch *) watches;
    kiln_arena arena;
} routes;

struct kiln_watcher {
    kiln_watcher_desc desc;
    uv_loop_t loop;
    uv_timer_t timer;
    uv_async_t wake;
    kiln_table paths;
    routes routes;
    kiln_writers writers;
    KILN_ARRAY(watched_name *) dirty;
    uint64_t first_ns, ready_ns, poll_ns; /* Of a change that is not reported yet, or 0; of the next poll. */
    bool must_follow, needs_second_poll, is_woken, has_warned;
    int watch_error;
};

static name_state state_of(const char *path) {
    uv_fs_t request;
    name_state seen = {0};
    const uv_stat_t *state = &request.statbuf;
    if (uv_fs_lstat(NULL, &request, path, NULL) == 0)
        seen = (name_state){state->st_mode & S_IFMT, state->st_ino, state->st_size, state->st_ctim.tv_sec,
                            state->st_ctim.tv_nsec};
    uv_fs_req_cleanup(&request);
    return seen;
}

static bool differs(const watched_name *at, const name_state *now) {
    if (at->is_end || now->type == S_IFLNK)
        return memcmp(now, &at->seen, sizeof *now) != 0;
    return now->type != at->seen.type || now->inode != at->seen.inode;
}

static watched_name *find_name(const kiln_watcher *watcher, const char *path) {
    const kiln_table_entry *entry = kiln_table_find(&watcher->routes.names, kiln_span_of(path));
    return entry ? entry->pointer : NULL;
}

static void note_change(kiln_watcher *watcher, uint64_t quiet_ns) {
    uint64_t now = kiln_clock_ns();
    watcher->first_ns = watcher->first_ns ? watcher->first_ns : now;
    watcher->ready_ns = now + quiet_ns;
}

static void mark_dirty(kiln_watcher *watcher, watched_name *at) {
    if (!at->is_dirty)
        KILN_PUSH(watcher->dirty, at);
    at->is_dirty = true;
    watcher->needs_second_poll = false;
    note_change(watcher, QUIET_NS);
}

static void on_event(uv_fs_event_t *handle, const char *name, int events, int status) {
    kiln_watcher *watcher = handle->loop->data;
    const folder_watch *folder = (const folder_watch *)handle;
    if (!name || status) {
        watcher->must_follow = true;
        note_change(watcher, QUIET_NS);
        return;
    }
    kiln_arena arena = {0};
    watched_name *named = find_name(watcher, kiln_path_join(&arena, folder->path, name)),
                 *list = find_name(watcher, folder->path);
    if (named) {
        mark_dirty(watcher, named);
        watcher->must_follow |= named->is_on_way || named->seen.type == S_IFDIR;
    }
    if (list && list->is_end && events & UV_RENAME)
        mark_dirty(watcher, list);
    kiln_arena_free(&arena);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

static void watch_folder(kiln_watcher *watcher, const char *path, bool holds_end) {
    routes *r = &watcher->routes;
    bool is_new;
    kiln_table_insert(&r->folders, kiln_span_of(path), &is_new)->number |= holds_end;
    if (!is_new)
        return;
    if (watcher->desc.most_folders && r->watches.count == watcher->desc.most_folders) {
        watcher->watch_error = UV_ENOSPC;
        return;
    }
    folder_watch *folder = kiln_alloc(1, sizeof *folder + strlen(path) + 1);
    memcpy(folder->path, path, strlen(path));
    uv_fs_event_init(&watcher->loop, &folder->handle);
    KILN_PUSH(r->watches, folder);
    int error = uv_fs_event_start(&folder->handle, on_event, path, 0);
    /* A folder on the way may well be closed to reading, or just have gone, which its parent tells. */
    if (error && error != UV_EACCES && !kiln_os_error_is_missing(error))
        watcher->watch_error = error;
}

/* Gives the real path, or null if there is nothing there. A folder is watched before what is in it is looked at. */
static const char *follow(kiln_watcher *watcher, const char *path, bool is_end, uint32_t links) {
    routes *r = &watcher->routes;
    const kiln_table_entry *known = is_end ? NULL : kiln_table_find(&r->reached, kiln_span_of(path));
    if (known)
        return known->pointer;
    const char *parent = kiln_path_folder(&r->arena, path), *name = kiln_path_name(path);
    const char *real = kiln_text_equal(parent, path) ? path : follow(watcher, parent, false, links);
    if (real && *name && !kiln_text_equal(name, ".")) {
        const char *folder = real;
        real = kiln_path_normal(&r->arena, kiln_path_join(&r->arena, folder, name));
        watch_folder(watcher, folder, is_end);
    }
    if (!real)
        return NULL;
    kiln_table_entry *entry = kiln_table_insert(&r->names, kiln_span_of(real), NULL);
    if (!entry->pointer)
        entry->pointer =
            kiln_arena_copy(&r->arena, &(watched_name){entry->key.data, .seen = state_of(real)}, sizeof(watched_name));
    watched_name *at = entry->pointer;
    at->is_end |= is_end;
    at->is_on_way |= !is_end || at->seen.type == S_IFLNK;
    if (at->seen.type == S_IFLNK) {
        uv_fs_t request;
        bool leads_on = uv_fs_readlink(NULL, &request, real, NULL) == 0 && links < MOST_LINKS;
        const char *target =
            leads_on ? kiln_path_join(&r->arena, kiln_path_folder(&r->arena, real), request.ptr) : NULL;
        uv_fs_req_cleanup(&request);
        /* So that a circle ends at once, however many ways lead into it. */
        kiln_table_insert(&r->reached, kiln_span_of(path), NULL);
        real = target ? follow(watcher, target, is_end, links + 1) : NULL;
    } else if (at->seen.type != S_IFDIR) {
        real = NULL;
    } else if (is_end) {
        watch_folder(watcher, real, true);
    }
    if (!is_end || at->seen.type == S_IFLNK)
        kiln_table_insert(&r->reached, kiln_span_of(path), NULL)->pointer = (void *)real;
    return real;
}

static void free_routes(routes *r) {
    for (size_t i = 0; i < r->watches.count; i++)
        uv_close((uv_handle_t *)&r->watches.items[i]->handle, free_handle);
    free(r->watches.items);
    kiln_table_free(&r->names);
    kiln_table_free(&r->folders);
    kiln_table_free(&r->reached);
    kiln_arena_free(&r->arena);
}

/* The old watches go after the new have come, so that no event falls between them. */
static void follow_all(kiln_watcher *watcher) {
    routes old = watcher->routes, *r = &watcher->routes;
    *r = (routes){0};
    watcher->watch_error = 0;
    watcher->must_follow = false;
    watcher->dirty.count = 0;
    for (size_t i = 0; i < watcher->paths.count; i++)
        follow(watcher, watcher->paths.entries[i].key.data, true, 0);
    kiln_text_list folders = {0};
    for (size_t i = 0; i < r->folders.count && !watcher->watch_error; i++)
        if (r->folders.entries[i].number)
            KILN_PUSH(folders, r->folders.entries[i].key.data);
    kiln_writers_follow(&watcher->writers, folders.items, folders.count);
    free(folders.items);
    free_routes(&old);
}

static void plan_next_poll(kiln_watcher *watcher, uint64_t took_ns) {
    uint32_t poll_ms = watcher->desc.poll_ms;
    if (!poll_ms)
        poll_ms = watcher->watch_error ? UNWATCHED_POLL_MS : WATCHED_POLL_MS;
    watcher->poll_ns = kiln_clock_ns() + KILN_MAX(poll_ms * KILN_MILLISECOND, POLLING_SHARE * took_ns);
}

static void poll_all(kiln_watcher *watcher) {
    uint64_t started = kiln_clock_ns();
    bool changed = false;
    for (size_t i = 0; i < watcher->routes.names.count; i++) {
        watched_name *at = watcher->routes.names.entries[i].pointer;
        name_state now = state_of(at->path);
        changed |= differs(at, &now);
        at->seen = now;
    }
    plan_next_poll(watcher, kiln_clock_ns() - started);
    watcher->needs_second_poll = changed;
    watcher->must_follow |= changed;
    if (changed)
        note_change(watcher, SECOND_POLL_NS);
}

static bool has_lost_a_file(const kiln_watcher *watcher) {
    for (size_t i = 0; i < watcher->dirty.count; i++)
        if (watcher->dirty.items[i]->seen.type && !state_of(watcher->dirty.items[i]->path).type)
            return true;
    return false;
}

static void take_change(kiln_watcher *watcher) {
    for (size_t i = 0; i < watcher->dirty.count; i++) {
        watched_name *at = watcher->dirty.items[i];
        name_state now = state_of(at->path);
        watcher->must_follow |= now.type != at->seen.type && (now.type == S_IFLNK || now.type == S_IFDIR);
        at->seen = now;
        at->is_dirty = false;
    }
    watcher->dirty.count = 0;
    watcher->first_ns = 0;
    watcher->needs_second_poll = false;
    if (watcher->must_follow)
        follow_all(watcher);
}

/* The time at which to ask again, or 0 if there is a change to report now. */
static uint64_t next_step_ns(kiln_watcher *watcher) {
    uint64_t now = kiln_clock_ns(), patience_ns = watcher->desc.patience_ms * KILN_MILLISECOND;
    bool is_being_written = kiln_writers_latest(&watcher->writers, now - KILN_MIN(now, patience_ns));
    if (watcher->first_ns ? watcher->needs_second_poll && now >= watcher->ready_ns : now >= watcher->poll_ns)
        poll_all(watcher);
    if (!watcher->first_ns)
        return watcher->poll_ns;
    now = kiln_clock_ns();
    if (is_being_written && now < watcher->first_ns + patience_ns)
        return now + BUSY_POLL_MS * KILN_MILLISECOND;
    uint64_t ready = watcher->ready_ns + (has_lost_a_file(watcher) ? QUIET_AFTER_LOSS_NS : 0);
    ready = KILN_MIN(ready, watcher->first_ns + LONGEST_BURST_NS);
    return now < ready ? ready : 0;
}

static void on_timer(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

bool kiln_watcher_wait(kiln_watcher *watcher, uint32_t timeout_ms) {
    uint64_t deadline = timeout_ms == UINT32_MAX ? UINT64_MAX : kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    uv_run(&watcher->loop, UV_RUN_NOWAIT);
    for (;;) {
        uint64_t next = next_step_ns(watcher), now = kiln_clock_ns();
        if (!next || watcher->is_woken || now >= deadline) {
            if (!next)
                take_change(watcher);
            watcher->is_woken = false;
            return !next;
        }
        next = KILN_MAX(KILN_MIN(next, deadline), now);
        uv_update_time(&watcher->loop);
        uv_timer_start(&watcher->timer, on_timer, (next - now + KILN_MILLISECOND - 1) / KILN_MILLISECOND, 0);
        uv_run(&watcher->loop, UV_RUN_ONCE);
        uv_timer_stop(&watcher->timer);
    }
}

void kiln_watcher_set(kiln_watcher *watcher, const char *const *paths, size_t count, const kiln_reporter *reporter) {
    kiln_arena arena = {0};
    kiln_table old = watcher->paths;
    watcher->paths = (kiln_table){0};
    bool has_new = false;
    for (size_t i = 0; i < count; i++) {
        kiln_span path =
            kiln_span_of(kiln_path_is_absolute(paths[i]) ? paths[i] : kiln_path_absolute(&arena, paths[i]));
        kiln_table_insert(&watcher->paths, path, NULL);
        has_new |= !kiln_table_find(&old, path);
    }
    /* Following takes a new look at each file, which would hide a change that gave no event. So that is reported too.
     */
    if (has_new || watcher->paths.count != old.count) {
        follow_all(watcher);
        note_change(watcher, 0);
        plan_next_poll(watcher, 0);
    }
    if (watcher->watch_error && !watcher->has_warned)
        kiln_report(reporter, KILN_SEVERITY_WARNING, "watch.limit", KILN_NOWHERE,
                    "the system gives no more file watches (%s), so edits are found by polling, which is slower; on "
                    "Linux, raise fs.inotify.max_user_watches and max_user_instances",
                    uv_err_name(watcher->watch_error));
    watcher->has_warned |= watcher->watch_error != 0;
    kiln_table_free(&old);
    kiln_arena_free(&arena);
}

/* Editors keep their hidden files open, and nothing lists those. */
static bool is_awaited(void *user, const char *path, bool is_new) {
    const watched_name *at = find_name(user, path);
    if (at || !is_new || *kiln_path_name(path) == '.')
        return at != NULL;
    kiln_arena arena = {0};
    const watched_name *folder = find_name(user, kiln_path_folder(&arena, path));
    kiln_arena_free(&arena);
    return folder && folder->is_end;
}

static void on_wake(uv_async_t *wake) {
    ((kiln_watcher *)wake->loop->data)->is_woken = true;
}

kiln_watcher *kiln_watcher_create(const kiln_watcher_desc *desc) {
    kiln_watcher *watcher = KILN_NEW(kiln_watcher, 1);
    watcher->desc = desc ? *desc : (kiln_watcher_desc){0};
    watcher->desc.patience_ms = watcher->desc.patience_ms ? watcher->desc.patience_ms : 2000;
    watcher->writers = (kiln_writers){.matters = is_awaited, .user = watcher};
    if (uv_loop_init(&watcher->loop)) {
        free(watcher);
        return NULL;
    }
    watcher->loop.data = watcher;
    uv_timer_init(&watcher->loop, &watcher->timer);
    uv_async_init(&watcher->loop, &watcher->wake, on_wake);
    return watcher;
}

void kiln_watcher_wake(kiln_watcher *watcher) {
    uv_async_send(&watcher->wake);
}

void kiln_watcher_destroy(kiln_watcher *watcher) {
    if (!watcher)
        return;
    free_routes(&watcher->routes);
    uv_close((uv_handle_t *)&watcher->timer, NULL);
    uv_close((uv_handle_t *)&watcher->wake, NULL);
    uv_run(&watcher->loop, UV_RUN_DEFAULT);
    uv_loop_close(&watcher->loop);
    kiln_writers_free(&watcher->writers);
    kiln_table_free(&watcher->paths);
    free(watcher->dirty.items);
    free(watcher);
}
