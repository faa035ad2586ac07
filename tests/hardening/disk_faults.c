/* Preloaded into a command, it counts each change to the disk and can fail from a chosen one on. Unlike timers and
 * permissions, that hits the moments that matter on any machine, and for root too. DISK_FAULT is one of:
 *
 *     count            prints "disk changes: N" at exit
 *     kill N           SIGKILL just before change N, or halfway through it if it is a write
 *     full N           from change N on, there is no room
 *     read-only PATH   nothing at or below PATH can be changed
 *     hold PATH        while PATH exists, a thread that would write an entry of the cache waits */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char fault[4096];
static long first_bad = -1;
static atomic_long changes;

__attribute__((constructor)) static void read_fault(void) {
    const char *text = getenv("DISK_FAULT");
    snprintf(fault, sizeof fault, "%s", text ? text : "");
    unsetenv("DISK_FAULT"); /* Children are left alone. */
    if (*fault == 'k' || *fault == 'f')
        first_bad = strtol(strchr(fault, ' '), NULL, 10);
}

__attribute__((destructor)) static void print_count(void) {
    if (*fault == 'c')
        fprintf(stderr, "disk changes: %ld\n", (long)changes);
}

static bool is_due(void) {
    return changes++ >= first_bad && first_bad >= 0;
}

static bool is_refused(const char *path, bool takes_room) {
    while (*fault == 'h' && !fnmatch("*/entries/?/*", path, 0) && !access(strchr(fault, ' ') + 1, F_OK))
        usleep(1000);
    bool due = is_due();
    if (due && *fault == 'k')
        kill(getpid(), SIGKILL);
    const char *locked = *fault == 'r' ? strchr(fault, ' ') + 1 : NULL;
    bool is_locked = locked && strncmp(path, locked, strlen(locked)) == 0;
    errno = is_locked ? EROFS : ENOSPC;
    return is_locked || (due && takes_room);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (flags & O_ACCMODE && strncmp(path, "/dev/null", 9) != 0 && is_refused(path, flags & O_CREAT))
        return -1;
    return openat(AT_FDCWD, path, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
    struct stat state;
    if (file <= STDERR_FILENO || fstat(file, &state) || !S_ISREG(state.st_mode) || !is_due())
        return syscall(SYS_write, file, bytes, size);
    syscall(SYS_write, file, bytes, size / 2);
    if (*fault == 'k')
        kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return -1;
}

int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) && is_refused(path, true) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to) {
    return is_refused(to, true) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path) {
    return is_refused(path, false) ? -1 : unlinkat(AT_FDCWD, path, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
