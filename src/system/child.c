#include "system/child.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"
#include "system/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRATCH_PREFIX "kiln-job-"
/* A process number alone proves nothing where containers share the folder. */
#define ABANDONED_AFTER_NS (600 * (int64_t)KILN_SECOND)
enum {
    CANNOT_START = 127
};

static bool redirect(int stream, const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC, 0600);
    return descriptor >= 0 && dup2(descriptor, stream) == stream;
}

static int become_child(const kiln_child_desc *desc, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int writing = O_WRONLY | O_CREAT | O_TRUNC;
    if (getppid() != parent || !redirect(STDERR_FILENO, desc->errors, writing) ||
        !redirect(STDOUT_FILENO, desc->output, writing) || !redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
        chdir(desc->folder) != 0)
        return CANNOT_START;
    if (desc->run) {
        int status = desc->run(desc->user, desc->arguments);
        fflush(stdout);
        return status;
    }
    execv(desc->arguments[0], (char *const *)desc->arguments);
    fprintf(stderr, "cannot start %s: %s\n", desc->arguments[0], strerror(errno));
    return CANNOT_START;
}

kiln_child_end kiln_child_run(const kiln_child_desc *desc) {
    fflush(stdout);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        _exit(become_child(desc, parent));
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0)
        child = errno == EINTR ? child : -1;
    if (child < 0)
        return (kiln_child_end){CANNOT_START, NULL};
    return WIFSIGNALED(status) ? (kiln_child_end){-1, strsignal(WTERMSIG(status))}
                               : (kiln_child_end){WEXITSTATUS(status), NULL};
}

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
