#include "system/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

static int last_error(void) {
    return uv_translate_sys_error(errno);
}

/* Opens the folder that holds the path's last name, or gives an error. */
static int open_holder(const char *folder, const char *path, bool creates, const char **name) {
    int at = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    at = at < 0 ? last_error() : at;
    *name = path;
    while (at >= 0) {
        size_t length = strcspn(*name, "/");
        char step[256];
        int next = length >= sizeof step ? UV_ENAMETOOLONG : length == 2 && !memcmp(*name, "..", 2) ? UV_EINVAL : 0;
        if (!next && !(*name)[length])
            break;
        if (!next) {
            memcpy(step, *name, length);
            step[length] = '\0';
            if ((creates && mkdirat(at, step, 0777) != 0 && errno != EEXIST) ||
                (next = openat(at, step, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
                next = last_error();
            *name += length + 1;
        }
        close(at);
        at = next;
    }
    return at;
}

int kiln_beneath_look(const char *folder, const char *path, kiln_file_kind *kind) {
    const char *name;
    struct stat found;
    int holder = open_holder(folder, path, false, &name), error = KILN_MIN(holder, 0);
    *kind = KILN_FILE_MISSING;
    if (holder >= 0) {
        if (fstatat(holder, name, &found, AT_SYMLINK_NOFOLLOW) != 0)
            error = last_error();
        else
            *kind = S_ISREG(found.st_mode)   ? KILN_FILE_REGULAR
                    : S_ISDIR(found.st_mode) ? KILN_FILE_FOLDER
                                             : KILN_FILE_SPECIAL;
        close(holder);
    }
    return error == UV_ENOENT ? 0 : error;
}

int kiln_beneath_create_folder(const char *folder, const char *path) {
    kiln_arena arena = {0};
    const char *name;
    int created = open_holder(folder, kiln_arena_format(&arena, "%s/", path), true, &name);
    kiln_arena_free(&arena);
    if (created >= 0)
        close(created);
    return KILN_MIN(created, 0);
}

int kiln_beneath_move(const char *folder, const char *from, const char *to) {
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
