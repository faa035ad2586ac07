#include "system/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_START = 127
};

static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(CANNOT_START);
}

/* Set while this thread starts a child. libuv runs nothing of ours between fork and exec, but the C library does. */
static _Thread_local pid_t spawning_parent;

static void after_fork_in_child(void) {
    if (spawning_parent)
        die_with(spawning_parent);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

int kiln_spawn_child(uv_loop_t *loop, uv_process_t *child, const uv_process_options_t *options) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, watch_forks);
    spawning_parent = getpid();
    int error = uv_spawn(loop, child, options);
    spawning_parent = 0;
    return error;
}

/* The child leads a process group, and a guard waits on a pipe that only we hold. The guard is a process of its own
 * because nothing in ours runs after SIGKILL. */
static const char guard_script[] = "read group || exit; read _\n"
                                   "kill -s $1 -- -$group || exit; kill -s CONT -- -$group; n=0\n"
                                   "while [ $n -lt 100 ]; do\n"
                                   "  kill -s 0 -- -$group || exit; command -p sleep 0.02; n=$((n + 1))\n"
                                   "done; kill -s KILL -- -$group";
/* The child names its own group on that pipe before it starts, so there is no moment when it runs unguarded. */
static const char leader_script[] = "echo $$ >&0 && exec \"$@\" </dev/null";

struct kiln_process_tree {
    uv_process_t guard;
    uv_pipe_t pipe;
    int open_handles;
    pid_t leader; /* Zero once it has ended. */
    bool is_guarded, is_stopping;
};

static void on_guard_exit(uv_process_t *guard, int64_t status, int signal_number) {
    (void)status, (void)signal_number;
    ((kiln_process_tree *)guard->data)->is_guarded = false;
}

static void on_closed(uv_handle_t *handle) {
    kiln_process_tree *tree = handle->data;
    if (--tree->open_handles == 0)
        free(tree);
}

static int spawn_script(uv_loop_t *loop, uv_process_t *child, uv_process_options_t options, const char *script,
                        const char *name) {
    kiln_text_list words = {0};
    const char *shell[] = {"/bin/sh", "-c", script, name};
    for (size_t i = 0; i < KILN_COUNT(shell); i++)
        KILN_PUSH(words, shell[i]);
    for (char **word = options.args; *word; word++)
        KILN_PUSH(words, *word);
    KILN_PUSH(words, NULL);
    options.file = shell[0];
    options.args = (char **)words.items;
    options.flags |= UV_PROCESS_DETACHED;
    int error = uv_spawn(loop, child, &options);
    free(words.items);
    return error;
}

int kiln_spawn_tree(uv_loop_t *loop, uv_process_t *child, uv_process_options_t options, bool stops_on_interrupt,
                    kiln_process_tree **out) {
    kiln_process_tree *tree = KILN_NEW(kiln_process_tree, 1);
    uv_pipe_init(loop, &tree->pipe, 0);
    uv_stdio_container_t pipe = {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&tree->pipe};
    const char *signal_name[] = {stops_on_interrupt ? "INT" : "TERM", NULL};
    uv_process_options_t guard = {
        .exit_cb = on_guard_exit, .args = (char **)signal_name, .stdio_count = 1, .stdio = &pipe};
    int error = spawn_script(loop, &tree->guard, guard, guard_script, "kiln-guard");
    tree->guard.data = tree->pipe.data = tree;
    tree->open_handles = 2;
    tree->is_guarded = !error;
    if (!error) {
        pipe.flags = UV_INHERIT_STREAM;
        options.stdio[STDIN_FILENO] = pipe;
        error = spawn_script(loop, child, options, leader_script, "kiln");
    }
    if (error) {
        kiln_process_tree_stop(tree);
        while (tree->is_guarded)
            uv_run(loop, UV_RUN_ONCE);
        kiln_process_tree_free(tree);
        return error;
    }
    tree->leader = child->pid;
    *out = tree;
    return 0;
}

void kiln_process_tree_stop(kiln_process_tree *tree) {
    if (!tree->is_stopping)
        uv_close((uv_handle_t *)&tree->pipe, on_closed);
    tree->is_stopping = true;
    if (tree->leader && !tree->is_guarded)
        kill(-tree->leader, SIGKILL);
}

void kiln_process_tree_note_exit(kiln_process_tree *tree) {
    tree->leader = 0;
    if (tree->is_guarded && !tree->is_stopping)
        uv_process_kill(&tree->guard, SIGKILL);
}

bool kiln_process_tree_has_ended(const kiln_process_tree *tree) {
    return !tree->leader && !tree->is_guarded;
}

void kiln_process_tree_free(kiln_process_tree *tree) {
    KILN_ASSERT(kiln_process_tree_has_ended(tree));
    kiln_process_tree_stop(tree);
    uv_close((uv_handle_t *)&tree->guard, on_closed);
}

kiln_process_end kiln_process_end_of(int status, int signal_number) {
    kiln_process_end end = {.succeeded = !status && !signal_number, .status = status};
    if (signal_number) {
        end.signal = strsignal(signal_number);
        snprintf(end.text, sizeof end.text, "signal %d, %s", signal_number, end.signal);
    } else {
        snprintf(end.text, sizeof end.text, "exit status %d", status);
    }
    return end;
}

void kiln_survive_broken_pipes(void) {
    /* Only this thread is touched, and not the handler of a program that Kiln is linked into. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
}

int kiln_channel_open(uint32_t silence_seconds, kiln_socket *ours, kiln_handle *theirs) {
    int ends[2], error = uv_socketpair(SOCK_STREAM, 0, ends, 0, 0);
    if (error)
        return error;
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = silence_seconds}, sizeof(struct timeval));
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

bool kiln_channel_send(kiln_socket channel, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(channel, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool kiln_channel_receive(kiln_socket channel, char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(channel, bytes + done, size - done, 0);
        if (got > 0)
            done += (size_t)got;
        else if (!got || errno != EINTR)
            return false;
    }
    return true;
}

void kiln_channel_shut_down(kiln_socket channel) {
    shutdown(channel, SHUT_RDWR);
}

void kiln_channel_close(kiln_socket channel) {
    kiln_handle_close(channel);
}

static bool redirect(int stream, const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC, KILN_MODE_ANY_FILE);
    return descriptor >= 0 && dup2(descriptor, stream) == stream;
}

int kiln_process_fork(const kiln_process_desc *desc, int (*run)(void *user, const char *const *arguments), void *user,
                      kiln_process_end *end) {
    KILN_ASSERT(desc->streams == KILN_STREAMS_FILES && desc->folder && desc->environment);
    fflush(stdout);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        die_with(parent);
        signal(SIGCHLD, SIG_DFL); /* libuv's handler would write to the parent's loops. */
        environ = (char **)desc->environment;
        int writing = O_WRONLY | O_CREAT | O_TRUNC;
        if (!redirect(STDERR_FILENO, desc->error_file, writing) ||
            !redirect(STDOUT_FILENO, desc->output_file, writing) || !redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
            chdir(desc->folder) != 0)
            _exit(CANNOT_START);
        int status = run(user, desc->arguments);
        fflush(stdout);
        _exit(status);
    }
    if (child < 0)
        return uv_translate_sys_error(errno);
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return uv_translate_sys_error(errno);
    *end = WIFSIGNALED(status) ? kiln_process_end_of(0, WTERMSIG(status)) : kiln_process_end_of(WEXITSTATUS(status), 0);
    return 0;
}
