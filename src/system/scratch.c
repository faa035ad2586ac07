#include "system/scratch.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"
#include "system/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#define SCRATCH_PREFIX "kiln-job-"
/* A process number alone proves nothing where containers share the folder. */
#define ABANDONED_AFTER_NS (600 * (int64_t)KILN_SECOND)

static void remove_abandoned(const char *folder, kiln_arena *arena) {
    kiln_text_list names = {0};
    kiln_folder_list(folder, arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!kiln_starts_with(names.items[i], SCRATCH_PREFIX))
            continue;
        const char *path = kiln_path_join(arena, folder, names.items[i]);
        pid_t owner = (pid_t)strtol(names.items[i] + strlen(SCRATCH_PREFIX), NULL, 10);
        struct stat state;
        if (owner > 0 && lstat(path, &state) == 0 && S_ISDIR(state.st_mode) && state.st_uid == getuid() &&
            state.st_mtime * (int64_t)KILN_SECOND < kiln_wall_clock_ns() - ABANDONED_AFTER_NS && kill(owner, 0) != 0 &&
            errno == ESRCH)
            kiln_folder_remove_all(path);
    }
    free(names.items);
}

char *kiln_scratch_folder_create(kiln_arena *arena) {
    static bool has_swept;
    const char *folder = kiln_getenv("TMPDIR");
    folder = folder ? folder : "/tmp";
    if (!has_swept)
        remove_abandoned(folder, arena);
    has_swept = true;
    char *path = kiln_arena_format(arena, "%s/" SCRATCH_PREFIX "%d-XXXXXX", folder, (int)getpid());
    return mkdtemp(path) ? kiln_path_real(arena, path) : NULL;
}

static int create_folder_of(const char *path) {
    kiln_arena arena = {0};
    int error = kiln_folder_create(kiln_path_folder(&arena, path));
    kiln_arena_free(&arena);
    return error;
}

static int error_unless_it_exists(void) {
    return errno == EEXIST ? 0 : uv_translate_sys_error(errno);
}

int kiln_scratch_write(const char *path, kiln_span bytes) {
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file = open(path, flags, S_IRWXU);
    if (file < 0 && errno == ENOENT && !create_folder_of(path))
        file = open(path, flags, S_IRWXU);
    if (file < 0)
        return error_unless_it_exists();
    int error = 0;
    for (size_t done = 0; done < bytes.size && !error;) {
        ssize_t written = write(file, bytes.data + done, bytes.size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            error = uv_translate_sys_error(errno);
    }
    close(file);
    return error;
}

int kiln_scratch_link(const char *path, const char *target) {
    int error = create_folder_of(path);
    return error || symlink(target, path) == 0 ? error : error_unless_it_exists();
}
