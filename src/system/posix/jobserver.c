#include "system/jobserver.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "core/text.h"
#include "system/host.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

struct kiln_jobserver {
    int descriptor; /* Our own opening of the pipe, so that it can be non-blocking without make's being so. */
};

/* Takes a word of MAKEFLAGS, in which make writes a backslash before a space or a backslash. */
static const char *take_word(const char *at, kiln_buffer *word) {
    kiln_buffer_truncate(word, 0);
    for (; *at && *at != ' '; at++) {
        if (*at == '\\' && at[1])
            at++;
        kiln_buffer_add_char(word, *at);
    }
    return at + strspn(at, " ");
}

/* Empty if there is none. Variables follow "--". */
static const char *last_value_of(const char *flags, const char *option, kiln_arena *arena) {
    const char *value = "";
    kiln_buffer word = {0};
    while (*flags && !kiln_text_equal(kiln_buffer_text(&word), "--")) {
        flags = take_word(flags, &word);
        if (kiln_starts_with(kiln_buffer_text(&word), option))
            value = kiln_arena_text(arena, word.data + strlen(option));
    }
    kiln_buffer_free(&word);
    return value;
}

/* make closes the pipe for a command without '+', and still names it. The numbers may then be something else's. */
static bool are_ends_of_one_pipe(int reading, int writing) {
    struct stat one, other;
    return fstat(reading, &one) == 0 && fstat(writing, &other) == 0 && S_ISFIFO(one.st_mode) &&
           one.st_ino == other.st_ino && !(fcntl(reading, F_GETFD) & FD_CLOEXEC);
}

kiln_jobserver *kiln_jobserver_open(void) {
    const char *flags = kiln_getenv("MAKEFLAGS");
    if (!flags)
        return NULL;
    kiln_arena arena = {0};
    const char *value = last_value_of(flags, "--jobserver-auth=", &arena);
    kiln_buffer path = {0};
    char *comma;
    long reading = strtol(value, &comma, 10);
    if (kiln_starts_with(value, "fifo:"))
        kiln_buffer_add_text(&path, value + strlen("fifo:"));
    else if (*comma == ',' && are_ends_of_one_pipe((int)reading, (int)strtol(comma + 1, NULL, 10)))
        kiln_buffer_format(&path, "/proc/self/fd/%ld", reading);
    struct stat state;
    bool is_pipe = path.size && stat(path.data, &state) == 0 && S_ISFIFO(state.st_mode);
    int descriptor = is_pipe ? open(path.data, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    kiln_buffer_free(&path);
    kiln_arena_free(&arena);
    if (descriptor < 0)
        return NULL;
    kiln_jobserver *jobserver = KILN_NEW(kiln_jobserver, 1);
    jobserver->descriptor = descriptor;
    return jobserver;
}

void kiln_jobserver_close(kiln_jobserver *jobserver) {
    if (jobserver)
        close(jobserver->descriptor);
    free(jobserver);
}

bool kiln_jobserver_take(kiln_jobserver *jobserver, uint32_t timeout_ms, char *token) {
    return poll(&(struct pollfd){jobserver->descriptor, POLLIN, 0}, 1, (int)timeout_ms) > 0 &&
           read(jobserver->descriptor, token, 1) == 1;
}

void kiln_jobserver_give(kiln_jobserver *jobserver, char token) {
    while (write(jobserver->descriptor, &token, 1) < 0 && errno == EINTR) {
    }
}
