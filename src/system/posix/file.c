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

/* ThreadSanitizer does not see the copy being made, and would take a write to it or a close() for a race with its last
 * owner. It does not see libuv close it either. */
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
    if (lock.handle < 0)
        return;
    /* Closing is not enough while a child, between fork and exec, holds a copy. */
    flock(lock.handle, LOCK_UN);
    close(lock.handle);
}

bool kiln_is_own_folder(const char *path) {
    struct stat state;
    return lstat(path, &state) == 0 && S_ISDIR(state.st_mode) && state.st_uid == geteuid();
}
