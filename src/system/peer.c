#include "system/peer.h"

#include "core/memory.h"
#include "core/text.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

static int spawn(const char *const *arguments, const char *withheld, int socket, pid_t *process) {
    KILN_ARRAY(char *) environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!kiln_starts_with(*variable, withheld))
            KILN_PUSH(environment, *variable);
    KILN_PUSH(environment, NULL);
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        error = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
        error = error ? error : posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
        /* Not every library marks its sockets to be closed. */
        error = error ? error : posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
        error = error ? error
                      : posix_spawn(process, arguments[0], &actions, NULL, (char *const *)arguments, environment.items);
        posix_spawn_file_actions_destroy(&actions);
    }
    free(environment.items);
    return error;
}

int kiln_peer_start(const char *const *arguments, const char *withheld, uint32_t patience, kiln_peer *out) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return uv_translate_sys_error(errno);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = patience}, sizeof(struct timeval));
    pid_t process = 0;
    int error = spawn(arguments, withheld, ends[1], &process);
    close(ends[1]);
    if (error)
        close(ends[0]);
    *out = (kiln_peer){process, ends[0]};
    return error ? uv_translate_sys_error(error) : 0;
}

static bool send_all(int socket, const char *bytes, size_t size, int flags) {
    while (size) {
        ssize_t sent = send(socket, bytes, size, flags | MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        bytes += KILN_MAX(sent, 0);
        size -= (size_t)KILN_MAX(sent, 0);
    }
    return true;
}

bool kiln_peer_send(const kiln_peer *peer, kiln_span message) {
    char size[4];
    kiln_store_u32(size, (uint32_t)message.size);
    return send_all(peer->socket, size, sizeof size, 0) && send_all(peer->socket, message.data, message.size, 0);
}

static bool read_all(int descriptor, char *bytes, size_t size) {
    while (size) {
        ssize_t got = read(descriptor, bytes, size);
        if (!got || (got < 0 && errno != EINTR))
            return false;
        bytes += KILN_MAX(got, 0);
        size -= (size_t)KILN_MAX(got, 0);
    }
    return true;
}

static bool read_message(int descriptor, size_t most, kiln_buffer *message) {
    char size[4];
    kiln_buffer_truncate(message, 0);
    return read_all(descriptor, size, sizeof size) && kiln_load_u32(size) <= most &&
           read_all(descriptor, kiln_buffer_extend(message, kiln_load_u32(size)), kiln_load_u32(size));
}

bool kiln_peer_receive(const kiln_peer *peer, size_t most, kiln_buffer *message) {
    return read_message(peer->socket, most, message);
}

void kiln_peer_kill(const kiln_peer *peer) {
    kill(peer->process, SIGKILL);
    shutdown(peer->socket, SHUT_RDWR);
}

void kiln_peer_finish(kiln_peer *peer, kiln_buffer *end) {
    kiln_peer_kill(peer);
    close(peer->socket);
    int status = 0;
    while (waitpid(peer->process, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        kiln_buffer_format(end, "signal %d, %s", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        kiln_buffer_format(end, "exit status %d", WEXITSTATUS(status));
}

bool kiln_peer_read(size_t most, kiln_buffer *message) {
    return read_message(STDIN_FILENO, most, message);
}

bool kiln_peer_write(FILE *to, kiln_span message) {
    char size[4];
    kiln_store_u32(size, (uint32_t)message.size);
    return fwrite(size, sizeof size, 1, to) == 1 && (!message.size || fwrite(message.data, message.size, 1, to) == 1) &&
           fflush(to) == 0;
}

uint64_t kiln_resident_size(void) {
    size_t size;
    return uv_resident_set_memory(&size) == 0 ? size : 0;
}
