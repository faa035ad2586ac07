#include "system/host.h"
#include "system/path.h"
#include "system/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPARE_HANDLES = 32
};

int kiln_handle_try_lock(kiln_handle file) {
    return flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : uv_translate_sys_error(errno);
}

/* Nothing is written through the copy: ThreadSanitizer does not see it being made, and would report a race with its
 * last owner. */
int kiln_handle_check_written(kiln_handle file) {
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? uv_translate_sys_error(errno) : kiln_handle_close(copy);
}

void kiln_handle_reserve(kiln_handle file, uint64_t size) {
    /* Only a hint: if the disk is full, a write will say so. */
    fallocate(file, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

void kiln_allow_handles_after(kiln_handle file) {
    struct rlimit limit;
    rlim_t wanted = (rlim_t)file + SPARE_HANDLES;
    if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < wanted) {
        limit.rlim_cur = KILN_MIN(wanted, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

kiln_folder_lock kiln_folder_acquire(const char *path) {
    kiln_handle folder = kiln_handle_open(path, O_RDONLY, 0);
    while (folder >= 0 && flock(folder, LOCK_EX) != 0 && errno == EINTR) {
    }
    return (kiln_folder_lock){folder};
}

void kiln_folder_release(kiln_folder_lock lock) {
    /* Closing is not enough while a child, between fork and exec, holds a copy. */
    if (lock.handle >= 0)
        flock(lock.handle, LOCK_UN);
    kiln_handle_close(lock.handle);
}

bool kiln_is_own_folder(const char *path) {
    struct stat state;
    return lstat(path, &state) == 0 && S_ISDIR(state.st_mode) && state.st_uid == geteuid();
}

const char *kiln_system_temporary_folder(void) {
    const char *folder = kiln_getenv("TMPDIR");
    return folder ? folder : "/tmp";
}

static int read_or_fill(int file, kiln_digest *out) {
    struct stat state;
    if (fstat(file, &state) != 0 || state.st_uid != geteuid() || state.st_mode & (S_IRWXG | S_IRWXO))
        return UV_EPERM;
    if (read(file, out->bytes, KILN_DIGEST_SIZE) == KILN_DIGEST_SIZE)
        return 0;
    int error = uv_random(NULL, NULL, out->bytes, KILN_DIGEST_SIZE, 0, NULL);
    return error || pwrite(file, out->bytes, KILN_DIGEST_SIZE, 0) == KILN_DIGEST_SIZE ? error : UV_EIO;
}

int kiln_private_key_get(const char *folder, const char *name, kiln_digest *out) {
    int error = kiln_folder_create(folder);
    if (error)
        return error;
    kiln_arena arena = {0};
    kiln_folder_lock lock = kiln_folder_acquire(folder);
    int file = open(kiln_path_join(&arena, folder, name), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    error = file < 0 ? uv_translate_sys_error(errno) : read_or_fill(file, out);
    if (file >= 0)
        close(file);
    kiln_folder_release(lock);
    kiln_arena_free(&arena);
    return error;
}
