#include "core/text.h"
#include "system/file.h"
#include "system/path.h"
#include "system/platform.h"
#include "system/thread.h"

#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

struct kiln_open_file {
    char *path;
    uint64_t written_ns;
};

static kiln_span key_of(const int *watch) {
    return (kiln_span){(const char *)watch, sizeof *watch};
}

void kiln_writers_follow(kiln_writers *writers, const char *const *folders, size_t count) {
    if (!writers->is_open && count) {
        writers->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        writers->is_open = writers->events >= 0;
    }
    kiln_table old = writers->folders, *now = &writers->folders;
    *now = (kiln_table){0};
    for (size_t i = 0; i < count && writers->is_open; i++) {
        int watch = inotify_add_watch(writers->events, folders[i],
                                      IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE | IN_EXCL_UNLINK);
        const char *path = kiln_arena_text(&now->keys, folders[i]);
        if (watch >= 0)
            kiln_table_insert(now, key_of(&watch), NULL)->pointer = (void *)path;
    }
    for (size_t i = 0; i < old.count; i++) {
        int watch;
        memcpy(&watch, old.entries[i].key.data, sizeof watch);
        if (!kiln_table_find(now, key_of(&watch)))
            inotify_rm_watch(writers->events, watch);
    }
    kiln_table_free(&old);
}

static void forget(kiln_writers *writers, size_t index) {
    free(writers->open.items[index].path);
    writers->open.items[index] = writers->open.items[--writers->open.count];
}

/* A link is created whole, and never closed. */
static bool is_empty_file(const char *path) {
    kiln_file_state state = kiln_file_stat(path);
    return state.kind == KILN_FILE_REGULAR && !state.size;
}

static void note(kiln_writers *writers, const char *path, uint32_t mask) {
    for (size_t i = 0; i < writers->open.count; i++) {
        if (kiln_text_equal(writers->open.items[i].path, path)) {
            forget(writers, i);
            break;
        }
    }
    bool is_new = mask & IN_CREATE;
    if (mask & (IN_CREATE | IN_MODIFY) && writers->matters(writers->user, path, is_new) &&
        (!is_new || is_empty_file(path)))
        KILN_PUSH(writers->open, (struct kiln_open_file){kiln_copy_text(path), kiln_clock_ns()});
}

static void read_events(kiln_writers *writers) {
    alignas(struct inotify_event) char bytes[4096];
    for (ssize_t size; writers->is_open && (size = read(writers->events, bytes, sizeof bytes)) > 0;) {
        kiln_arena arena = {0};
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const void *)at;
            const kiln_table_entry *folder = kiln_table_find(&writers->folders, key_of(&event->wd));
            if (folder && event->len && !(event->mask & IN_ISDIR))
                note(writers, kiln_path_join(&arena, folder->pointer, event->name), event->mask);
            at += sizeof *event + event->len;
        }
        kiln_arena_free(&arena);
    }
}

uint64_t kiln_writers_latest(kiln_writers *writers, uint64_t since_ns) {
    read_events(writers);
    uint64_t latest = 0;
    for (size_t i = writers->open.count; i--;) {
        if (writers->open.items[i].written_ns < since_ns)
            forget(writers, i);
        else
            latest = KILN_MAX(latest, writers->open.items[i].written_ns);
    }
    return latest;
}

void kiln_writers_free(kiln_writers *writers) {
    while (writers->open.count)
        forget(writers, 0);
    free(writers->open.items);
    kiln_table_free(&writers->folders);
    if (writers->is_open)
        close(writers->events);
}
