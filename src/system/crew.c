#include "system/crew.h"

#include "core/buffer.h"
#include "system/host.h"
#include "system/path.h"

#include <signal.h>
#include <unistd.h>
#include <uv.h>

enum {
    KEPT_OUTPUT_BYTES = 16384,
    HANDLES_OF_A_MEMBER = 5
};

/* Each command leads a process group, and a guard waits on a pipe that only we hold. A guard is a process of its own
 * because nothing in ours runs after SIGKILL. */
static const char guard_script[] = "read group || exit; read _\n"
                                   "kill -s $1 -- -$group || exit; kill -s CONT -- -$group; n=0\n"
                                   "while [ $n -lt 100 ]; do\n"
                                   "  kill -s 0 -- -$group || exit; command -p sleep 0.02; n=$((n + 1))\n"
                                   "done; kill -s KILL -- -$group";
/* The command names its own group on that pipe before it starts, so there is no moment when it runs unguarded. */
static const char enlisting_script[] = "echo $$ >&0 && exec \"$@\" </dev/null";

typedef struct member {
    struct member *next;
    uint64_t id;
    uv_process_t command, guard;
    uv_pipe_t output, errors, lifeline;
    bool command_runs, guard_runs, stopped;
    int open_handles, signal;
    int64_t status;
    kiln_buffer text;
} member;

struct kiln_crew {
    uv_loop_t loop;
    uv_timer_t timer;
    member *members;
    kiln_buffer how, output;
    char landing[16384];
};

static void on_exit_of(uv_process_t *process, int64_t status, int signal) {
    member *m = process->data;
    if (process == &m->guard) {
        m->guard_runs = false;
        return;
    }
    m->command_runs = false;
    m->status = status;
    m->signal = signal;
    if (m->guard_runs && !m->stopped)
        uv_process_kill(&m->guard, SIGKILL);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *out) {
    (void)suggested;
    kiln_crew *crew = handle->loop->data;
    *out = uv_buf_init(crew->landing, sizeof crew->landing);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes) {
    kiln_buffer *text = &((member *)stream->data)->text;
    if (size < 0)
        uv_read_stop(stream);
    else
        kiln_buffer_add(text, bytes->base, (size_t)size);
    if (text->size > KEPT_OUTPUT_BYTES) {
        memmove(text->data, text->data + text->size - KEPT_OUTPUT_BYTES, KEPT_OUTPUT_BYTES);
        kiln_buffer_truncate(text, KEPT_OUTPUT_BYTES);
    }
}

static void on_closed(uv_handle_t *handle) {
    member *m = handle->data;
    if (m && --m->open_handles == 0) {
        kiln_buffer_free(&m->text);
        free(m);
    }
}

static void close_handle(void *handle) {
    if (((uv_handle_t *)handle)->loop && !uv_is_closing(handle))
        uv_close(handle, on_closed);
}

static void on_timer(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

kiln_crew *kiln_crew_create(void) {
    kiln_crew *crew = KILN_NEW(kiln_crew, 1);
    if (uv_loop_init(&crew->loop)) {
        free(crew);
        return NULL;
    }
    crew->loop.data = crew;
    uv_timer_init(&crew->loop, &crew->timer);
    return crew;
}

static char **environment_with(const char *variable, kiln_arena *arena) {
    size_t count = 0, kept = 0, name_size = strcspn(variable, "=") + 1;
    while (environ[count])
        count++;
    char **all = KILN_ARENA_NEW(arena, char *, count + 2);
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], variable, name_size) != 0)
            all[kept++] = environ[i];
    all[kept] = (char *)variable;
    return all;
}

static int spawn(kiln_crew *crew, member *m, uv_process_t *process, uv_process_options_t options) {
    options.exit_cb = on_exit_of;
    options.file = options.args[0];
    options.stdio_count = 3;
    options.flags = UV_PROCESS_DETACHED | UV_PROCESS_WINDOWS_HIDE;
    process->data = m;
    m->open_handles++;
    return uv_spawn(&crew->loop, process, &options);
}

static uv_stdio_container_t open_pipe(kiln_crew *crew, member *m, uv_pipe_t *pipe, uv_stdio_flags direction) {
    uv_pipe_init(&crew->loop, pipe, 0);
    pipe->data = m;
    m->open_handles++;
    return (uv_stdio_container_t){.flags = UV_CREATE_PIPE | direction, .data.stream = (uv_stream_t *)pipe};
}

static void dismiss(member *m) {
    void *handles[HANDLES_OF_A_MEMBER] = {&m->command, &m->guard, &m->output, &m->errors, &m->lifeline};
    for (size_t i = 0; i < KILN_COUNT(handles); i++)
        close_handle(handles[i]);
}

static int start_command(kiln_crew *crew, member *m, const kiln_crew_command *command) {
    kiln_arena arena = {0};
    const char *shell[] = {"/bin/sh", "-c", enlisting_script, "kiln"};
    size_t count = 0;
    while (command->arguments[count])
        count++;
    char **words = KILN_ARENA_NEW(&arena, char *, KILN_COUNT(shell) + count + 1);
    memcpy(words, shell, sizeof shell);
    memcpy(words + KILN_COUNT(shell), command->arguments, count * sizeof *words);
    uv_stdio_container_t streams[3] = {{.flags = UV_INHERIT_STREAM, .data.stream = (uv_stream_t *)&m->lifeline},
                                       open_pipe(crew, m, &m->output, UV_WRITABLE_PIPE),
                                       open_pipe(crew, m, &m->errors, UV_WRITABLE_PIPE)};
    char **environment = command->variable ? environment_with(command->variable, &arena) : NULL;
    int error =
        spawn(crew, m, &m->command,
              (uv_process_options_t){.args = words, .cwd = command->folder, .env = environment, .stdio = streams});
    kiln_arena_free(&arena);
    return error;
}

int kiln_crew_start(kiln_crew *crew, const kiln_crew_command *command) {
    member *m = KILN_NEW(member, 1);
    m->id = command->id;
    const char *guard[] = {"/bin/sh", "-c", guard_script, "kiln-guard", command->stops_on_interrupt ? "INT" : "TERM",
                           NULL};
    uv_stdio_container_t lifeline[3] = {open_pipe(crew, m, &m->lifeline, UV_READABLE_PIPE)};
    int error = spawn(crew, m, &m->guard, (uv_process_options_t){.args = (char **)guard, .stdio = lifeline});
    m->guard_runs = !error;
    error = error ? error : start_command(crew, m, command);
    m->command_runs = !error;
    if (error) {
        close_handle(&m->lifeline);
        while (m->guard_runs)
            uv_run(&crew->loop, UV_RUN_ONCE);
        dismiss(m);
        return error;
    }
    uv_read_start((uv_stream_t *)&m->output, on_allocate, on_read);
    uv_read_start((uv_stream_t *)&m->errors, on_allocate, on_read);
    m->next = crew->members;
    crew->members = m;
    return 0;
}

static void stop(member *m) {
    m->stopped = true;
    close_handle(&m->lifeline);
    if (m->command_runs && !m->guard_runs)
        uv_kill(-m->command.pid, SIGKILL);
}

void kiln_crew_stop(kiln_crew *crew, uint64_t id) {
    for (member *m = crew->members; m; m = m->next)
        if (m->id == id)
            stop(m);
}

static bool take_ended(kiln_crew *crew, kiln_crew_end *end) {
    member **link = &crew->members;
    while (*link && ((*link)->command_runs || (*link)->guard_runs))
        link = &(*link)->next;
    member *m = *link;
    if (!m)
        return false;
    *link = m->next;
    /* Its last words may still be in the pipes. Their end is not waited for: a daemon could hold them open. */
    uv_run(&crew->loop, UV_RUN_NOWAIT);
    kiln_buffer_truncate(&crew->how, 0);
    if (m->signal)
        kiln_buffer_format(&crew->how, "signal %d, %s", m->signal, strsignal(m->signal));
    else
        kiln_buffer_format(&crew->how, "exit status %d", (int)m->status);
    kiln_buffer_free(&crew->output);
    crew->output = m->text;
    m->text = (kiln_buffer){0};
    *end = (kiln_crew_end){m->id, !m->status && !m->signal, crew->how.data, kiln_buffer_text(&crew->output)};
    dismiss(m);
    return true;
}

bool kiln_crew_wait(kiln_crew *crew, uint32_t timeout_ms, kiln_crew_end *end) {
    if (take_ended(crew, end))
        return true;
    uv_update_time(&crew->loop);
    uv_timer_start(&crew->timer, on_timer, timeout_ms, 0);
    uv_run(&crew->loop, timeout_ms ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    uv_timer_stop(&crew->timer);
    return take_ended(crew, end);
}

void kiln_crew_destroy(kiln_crew *crew) {
    if (!crew)
        return;
    for (member *m = crew->members; m; m = m->next)
        stop(m);
    for (kiln_crew_end end; crew->members;)
        kiln_crew_wait(crew, 100, &end);
    close_handle(&crew->timer);
    while (uv_run(&crew->loop, UV_RUN_DEFAULT)) {
    }
    uv_loop_close(&crew->loop);
    kiln_buffer_free(&crew->how);
    kiln_buffer_free(&crew->output);
    free(crew);
}

static const char *if_program(kiln_arena *arena, const char *path) {
    return kiln_file_stat(path).kind == KILN_FILE_REGULAR && access(path, X_OK) == 0 ? kiln_path_absolute(arena, path)
                                                                                     : NULL;
}

const char *kiln_program_locate(kiln_arena *arena, const char *folder, const char *name) {
    if (strchr(name, '/'))
        return if_program(arena, kiln_path_join(arena, folder, name));
    const char *found = NULL;
    for (const char *list = kiln_getenv("PATH"); list && *list && !found;) {
        size_t length = strcspn(list, ":");
        found = length ? if_program(arena, kiln_path_join(arena, kiln_arena_copy(arena, list, length), name)) : NULL;
        list += length + (list[length] != '\0');
    }
    return found;
}
