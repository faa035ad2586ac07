#include "system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool redirect(int stream, const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC, 0600);
    return descriptor >= 0 && dup2(descriptor, stream) == stream;
}

static int become_program(const kiln_child_desc *desc, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        return KILN_CHILD_CANNOT_START;
    signal(SIGPIPE, SIG_DFL);
    environ = (char **)desc->environment;
    if (desc->run) {
        int status = desc->run(desc->user, desc->arguments);
        fflush(stdout);
        return status;
    }
    execvp(desc->arguments[0], (char *const *)desc->arguments);
    fprintf(stderr, "cannot start %s: %s\n", desc->arguments[0], strerror(errno));
    return KILN_CHILD_CANNOT_START;
}

static kiln_child_end wait_for(pid_t child) {
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0)
        child = errno == EINTR ? child : -1;
    if (child <= 0)
        return (kiln_child_end){KILN_CHILD_CANNOT_START, NULL};
    return WIFSIGNALED(status) ? (kiln_child_end){-1, strsignal(WTERMSIG(status))}
                               : (kiln_child_end){WEXITSTATUS(status), NULL};
}

kiln_child_end kiln_child_run(const kiln_child_desc *desc) {
    fflush(stdout);
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return wait_for(child);
    int writing = O_WRONLY | O_CREAT | O_TRUNC;
    bool is_ready = redirect(STDERR_FILENO, desc->errors, writing) && redirect(STDOUT_FILENO, desc->output, writing) &&
                    redirect(STDIN_FILENO, "/dev/null", O_RDONLY) && chdir(desc->folder) == 0;
    _exit(is_ready ? become_program(desc, parent) : KILN_CHILD_CANNOT_START);
}

bool kiln_child_start(const kiln_child_desc *desc, kiln_child *child) {
    enum {
        READ,
        WRITE
    };
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) != 0)
        return false;
    if (pipe2(output, O_CLOEXEC) != 0) {
        close(input[READ]);
        close(input[WRITE]);
        return false;
    }
    /* Writing to a child that has died must be an error, not the worker's end. */
    signal(SIGPIPE, SIG_IGN);
    pid_t parent = getpid(), id = fork();
    if (id == 0) {
        bool is_ready = dup2(input[READ], STDIN_FILENO) >= 0 && dup2(output[WRITE], STDOUT_FILENO) >= 0 &&
                        redirect(STDERR_FILENO, "/dev/null", O_WRONLY) && chdir("/") == 0;
        _exit(is_ready ? become_program(desc, parent) : KILN_CHILD_CANNOT_START);
    }
    close(input[READ]);
    close(output[WRITE]);
    *child = (kiln_child){id, fdopen(input[WRITE], "wb"), fdopen(output[READ], "rb")};
    if (id > 0 && child->input && child->output)
        return true;
    kiln_child_finish(child);
    return false;
}

kiln_child_end kiln_child_finish(kiln_child *child) {
    if (child->input)
        fclose(child->input);
    if (child->output)
        fclose(child->output);
    kiln_child_end end = wait_for(child->id);
    *child = (kiln_child){0};
    return end;
}
