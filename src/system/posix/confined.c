#include "core/text.h"
#include "system/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int last_error(void) {
    return uv_translate_sys_error(errno);
}

static int open_folder_in(int parent, const char *name, bool creates) {
    if (creates && mkdirat(parent, name, KILN_MODE_ANY_FOLDER) != 0 && errno != EEXIST)
        return last_error();
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return folder < 0 ? last_error() : folder;
}

/* Opens the folder that holds the path's last name, or gives an error. */
static int open_holder(const char *folder, const char *path, bool creates, const char **last_name) {
    int at = kiln_handle_open(folder, O_RDONLY | O_DIRECTORY, 0);
    kiln_arena arena = {0};
    while (at >= 0) {
        const char *name = kiln_arena_copy(&arena, path, strcspn(path, "/"));
        bool climbs = kiln_text_equal(name, ".."), is_last = !path[strlen(name)];
        if (is_last && !climbs)
            break;
        int next = climbs ? UV_EINVAL : open_folder_in(at, name, creates);
        close(at);
        at = next;
        path += strlen(name) + 1;
    }
    kiln_arena_free(&arena);
    *last_name = path;
    return at;
}

int kiln_confined_kind(const char *folder, const char *path, kiln_file_kind *kind) {
    const char *name;
    struct stat found;
    *kind = KILN_FILE_MISSING;
    int holder = open_holder(folder, path, false, &name), error = 0;
    if (holder < 0)
        error = holder;
    else if (fstatat(holder, name, &found, AT_SYMLINK_NOFOLLOW) != 0)
        error = last_error();
    else if (S_ISREG(found.st_mode))
        *kind = KILN_FILE_REGULAR;
    else
        *kind = S_ISDIR(found.st_mode) ? KILN_FILE_FOLDER : KILN_FILE_SPECIAL;
    kiln_handle_close(holder);
    return error == UV_ENOENT ? 0 : error;
}

int kiln_confined_create_folder(const char *folder, const char *path) {
    kiln_arena arena = {0};
    const char *name;
    int created = open_holder(folder, kiln_arena_format(&arena, "%s/", path), true, &name);
    kiln_arena_free(&arena);
    kiln_handle_close(created);
    return KILN_MIN(created, 0);
}

int kiln_confined_move(const char *folder, const char *from, const char *to) {
    const char *from_name, *to_name;
    int source = open_holder(folder, from, false, &from_name);
    if (source < 0)
        return source;
    int target = open_holder(folder, to, true, &to_name), error = KILN_MIN(target, 0);
    if (target >= 0) {
        error = renameat(source, from_name, target, to_name) != 0 ? last_error() : 0;
        close(target);
    }
    close(source);
    return error;
}
