#include "system/temporary.h"

#include "core/checksum.h"
#include "core/text.h"
#include "system/host.h"
#include "system/path.h"
#include "system/platform.h"
#include "system/thread.h"

#include <stdatomic.h>

#define PRIVATE_PREFIX "kiln-job-"
/* Locks may not reach across the machines that share a TMPDIR, so a private folder must be old too. */
#define ABANDONED_AFTER_NS (600 * (int64_t)KILN_SECOND)

enum {
    MODE_PRIVATE = 0700
};

static bool has_name(kiln_handle file, const char *path) {
    uv_fs_t request;
    bool same = uv_fs_fstat(NULL, &request, file, NULL) == 0 && request.statbuf.st_nlink &&
                request.statbuf.st_ino == kiln_file_stat(path).inode;
    uv_fs_req_cleanup(&request);
    return same;
}

/* `folder`, which may be null, is what the file stands for. */
static bool remove_if_abandoned(const char *path, const char *folder) {
    kiln_handle file = kiln_handle_open(path, UV_FS_O_WRONLY | UV_FS_O_NOFOLLOW | UV_FS_O_NONBLOCK, 0);
    bool is_abandoned = file >= 0 && !kiln_handle_try_lock(file) && has_name(file, path);
    if (is_abandoned && folder)
        kiln_folder_remove_all(folder);
    bool removed = is_abandoned && !kiln_file_remove(path);
    kiln_handle_close(file);
    return removed;
}

/* Makes the file and holds it. Gives UV_EEXIST if it is in use. */
static kiln_handle claim(const char *path) {
    for (;;) {
        kiln_handle file = kiln_handle_create(path);
        if (file == UV_EEXIST && remove_if_abandoned(path, NULL))
            continue;
        if (file < 0)
            return file;
        /* Another process may take it for abandoned before it is locked, unless the file system has no locks. */
        int error = kiln_handle_try_lock(file);
        bool was_taken = error ? error == UV_EAGAIN : !has_name(file, path);
        if (!was_taken)
            return file;
        kiln_handle_close(file);
    }
}

/* The name follows from the target's, so the next write of that file clears away what a killed one left. The host is in
 * the name too, since locks may not reach across machines. */
kiln_handle kiln_temporary_file_for(kiln_arena *arena, const char *target, const char **path) {
    char host[UV_MAXHOSTNAMESIZE] = "";
    uv_os_gethostname(host, &(size_t){sizeof host});
    const char *folder = kiln_path_folder(arena, target);
    const char *owner = kiln_arena_format(arena, "%s/%s", host, kiln_path_name(target));
    unsigned long long mark = kiln_checksum(owner, strlen(owner));
    for (unsigned number = 0;; number++) {
        *path = kiln_arena_format(arena, "%s/" KILN_TEMPORARY_PREFIX "%016llx-%u", folder, mark, number);
        kiln_handle file = claim(*path);
        if (file == UV_ENOENT) {
            int error = kiln_folder_create(folder);
            file = error ? error : claim(*path);
        }
        if (file != UV_EEXIST)
            return file;
    }
}

static const char *lock_of(kiln_arena *arena, const char *folder) {
    return kiln_arena_format(arena, "%s.lock", folder);
}

/* Gives UV_EEXIST if it is in use. */
static int claim_folder(kiln_arena *arena, const char *path, int mode, kiln_temporary_folder *folder) {
    const char *lock_path = lock_of(arena, path);
    kiln_handle lock = claim(lock_path);
    if (lock < 0)
        return lock;
    /* Another user may have put something under a private name. */
    if (mode != MODE_PRIVATE)
        kiln_folder_remove_all(path);
    uv_fs_t request;
    int error = kiln_request_end(&request, uv_fs_mkdir(NULL, &request, path, mode, NULL));
    if (error) {
        kiln_file_remove(lock_path);
        kiln_handle_close(lock);
        return error;
    }
    *folder = (kiln_temporary_folder){kiln_copy_text(path), lock};
    return 0;
}

int kiln_temporary_folder_in(const char *parent, kiln_temporary_folder *folder) {
    kiln_arena arena = {0};
    const char *all = kiln_path_future(&arena, kiln_path_join(&arena, parent, "kiln-farm"));
    int error = kiln_folder_create(all);
    if (!error) {
        unsigned number = 0;
        do
            error =
                claim_folder(&arena, kiln_arena_format(&arena, "%s/%u", all, number++), KILN_MODE_ANY_FOLDER, folder);
        while (error == UV_EEXIST);
    }
    kiln_arena_free(&arena);
    return error;
}

static void remove_abandoned_private_folders(kiln_arena *arena, const char *parent) {
    kiln_text_list names = {0};
    kiln_folder_list(parent, arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!kiln_starts_with(names.items[i], PRIVATE_PREFIX))
            continue;
        const char *path = kiln_path_join(arena, parent, names.items[i]);
        if (kiln_is_own_folder(path) && kiln_file_stat(path).modified_ns < kiln_wall_clock_ns() - ABANDONED_AFTER_NS)
            remove_if_abandoned(lock_of(arena, path), path);
    }
    free(names.items);
}

int kiln_temporary_folder_private(kiln_temporary_folder *folder) {
    static atomic_flag has_swept = ATOMIC_FLAG_INIT;
    kiln_arena arena = {0};
    const char *parent = kiln_path_future(&arena, kiln_system_temporary_folder());
    if (!atomic_flag_test_and_set(&has_swept))
        remove_abandoned_private_folders(&arena, parent);
    unsigned long long mark = 0;
    int error = uv_random(NULL, NULL, &mark, sizeof mark, 0, NULL);
    if (!error) {
        const char *name = kiln_arena_format(&arena, PRIVATE_PREFIX "%016llx", mark);
        error = claim_folder(&arena, kiln_path_join(&arena, parent, name), MODE_PRIVATE, folder);
    }
    kiln_arena_free(&arena);
    return error;
}

void kiln_temporary_folder_remove(kiln_temporary_folder *folder) {
    if (!folder->path)
        return;
    kiln_arena arena = {0};
    kiln_folder_remove_all(folder->path);
    kiln_file_remove(lock_of(&arena, folder->path));
    kiln_handle_close(folder->lock);
    kiln_arena_free(&arena);
    free(folder->path);
    *folder = (kiln_temporary_folder){0};
}

static int create_folder_of(const char *path) {
    kiln_arena arena = {0};
    int error = kiln_folder_create(kiln_path_folder(&arena, path));
    kiln_arena_free(&arena);
    return error;
}

int kiln_temporary_write(const char *path, kiln_span bytes) {
    int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL;
    kiln_handle file = kiln_handle_open(path, flags, MODE_PRIVATE);
    if (file == UV_ENOENT && !create_folder_of(path))
        file = kiln_handle_open(path, flags, MODE_PRIVATE);
    if (file < 0)
        return file == UV_EEXIST ? 0 : file;
    int error = kiln_handle_write(file, bytes);
    kiln_handle_close(file);
    return error;
}

int kiln_temporary_link(const char *path, const char *target) {
    uv_fs_t request;
    int error = create_folder_of(path);
    if (!error)
        error = kiln_request_end(&request, uv_fs_symlink(NULL, &request, target, path, 0, NULL));
    return error == UV_EEXIST ? 0 : error;
}
