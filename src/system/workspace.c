#include "system/workspace.h"

#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <uv.h>

void kiln_workspace_empty(const char *folder) {
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    kiln_folder_list(folder, &arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kiln_path_join(&arena, folder, names.items[i]);
        if (kiln_file_remove(path) == UV_EISDIR) {
            kiln_workspace_empty(path);
            kiln_folder_remove(path);
        }
    }
    free(names.items);
    kiln_arena_free(&arena);
}

/* The lock is on a file, since network file systems lock only what is open for writing. */
static int try_lock(const char *path, kiln_folder_lock *lock) {
    lock->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (lock->descriptor < 0)
        return uv_translate_sys_error(errno);
    if (flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0)
        return 0;
    int error = uv_translate_sys_error(errno);
    close(lock->descriptor);
    return error;
}

int kiln_workspace_claim(const char *parent, kiln_workspace *workspace) {
    kiln_arena arena = {0};
    const char *all = kiln_path_join(&arena, parent, "kiln-farm");
    int error = kiln_folder_create(all);
    all = error ? NULL : kiln_path_real(&arena, all);
    for (unsigned number = 0; all; number++) {
        const char *path = kiln_arena_format(&arena, "%s/%u", all, number);
        error = try_lock(kiln_arena_format(&arena, "%s.lock", path), &workspace->lock);
        if (error == UV_EAGAIN || (error == UV_EACCES && number < 1000))
            continue;
        if (error)
            break;
        kiln_file_remove(path); /* A link here would lead the clearing elsewhere. */
        error = kiln_folder_create(path);
        if (error) {
            kiln_folder_release(workspace->lock);
            break;
        }
        kiln_workspace_empty(path);
        workspace->path = kiln_copy_text(path);
        break;
    }
    kiln_arena_free(&arena);
    return error || workspace->path ? error : UV_ENOENT;
}

void kiln_workspace_release(kiln_workspace *workspace) {
    if (!workspace->path)
        return;
    kiln_workspace_empty(workspace->path);
    kiln_folder_remove(workspace->path);
    kiln_folder_release(workspace->lock);
    free(workspace->path);
    *workspace = (kiln_workspace){0};
}
