#include "system/process.h"

#include "system/thread.h"

#include <signal.h>
#include <uv.h>

enum {
    KEPT_ERROR_BYTES = 2048
};

struct kiln_process {
    uv_loop_t loop;
    uv_process_t child;
    uv_pipe_t input, output, errors;
    uv_timer_t timer;
    kiln_buffer output_bytes, error_bytes;
    bool exited, drained;
    int64_t status;
    int signal;
    char landing[65536];
};

typedef struct pending_write {
    uv_write_t request;
    kiln_buffer bytes;
} pending_write;

static void on_exit_of_child(uv_process_t *child, int64_t status, int signal) {
    kiln_process *process = child->loop->data;
    process->exited = true;
    process->status = status;
    process->signal = signal;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *out) {
    (void)suggested;
    kiln_process *process = handle->loop->data;
    *out = uv_buf_init(process->landing, sizeof process->landing);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes) {
    kiln_process *process = stream->loop->data;
    bool is_output = stream == (uv_stream_t *)&process->output;
    if (size < 0) {
        uv_read_stop(stream);
        process->drained |= is_output;
    } else if (is_output) {
        kiln_buffer_add(&process->output_bytes, bytes->base, (size_t)size);
    } else {
        kiln_buffer *tail = &process->error_bytes;
        kiln_buffer_add(tail, bytes->base, (size_t)size);
        if (tail->size > KEPT_ERROR_BYTES) {
            memmove(tail->data, tail->data + tail->size - KEPT_ERROR_BYTES, KEPT_ERROR_BYTES);
            kiln_buffer_truncate(tail, KEPT_ERROR_BYTES);
        }
    }
}

static void on_written(uv_write_t *request, int status) {
    (void)status; /* A broken pipe shows as the child's end. */
    pending_write *write = (pending_write *)request;
    kiln_buffer_free(&write->bytes);
    free(write);
}

static void on_timer(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void close_handle(uv_handle_t *handle, void *user) {
    (void)user;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static int start(const char *const *arguments, const char *const *environment, kiln_process **out) {
    *out = NULL;
    kiln_process *process = KILN_NEW(kiln_process, 1);
    int error = uv_loop_init(&process->loop);
    if (error) {
        free(process);
        return error;
    }
    process->loop.data = process;
    uv_timer_init(&process->loop, &process->timer);
    uv_pipe_init(&process->loop, &process->input, 0);
    uv_pipe_init(&process->loop, &process->output, 0);
    uv_pipe_init(&process->loop, &process->errors, 0);
    uv_stdio_container_t streams[] = {
        {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&process->input},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&process->output},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&process->errors},
    };
    uv_process_options_t options = {
        .exit_cb = on_exit_of_child,
        .file = arguments[0],
        .args = (char **)arguments,
        .env = (char **)environment,
        .stdio_count = KILN_COUNT(streams),
        .stdio = streams,
        .flags = UV_PROCESS_WINDOWS_HIDE,
    };
    error = uv_spawn(&process->loop, &process->child, &options);
    if (error) {
        process->exited = true;
        kiln_process_destroy(process);
        return error;
    }
    uv_read_start((uv_stream_t *)&process->output, on_allocate, on_read);
    uv_read_start((uv_stream_t *)&process->errors, on_allocate, on_read);
    *out = process;
    return 0;
}

int kiln_process_start(const char *const *arguments, kiln_process **out) {
    return start(arguments, NULL, out);
}

void kiln_process_destroy(kiln_process *process) {
    if (!process)
        return;
    if (!process->exited)
        uv_process_kill(&process->child, SIGKILL);
    while (!process->exited)
        uv_run(&process->loop, UV_RUN_ONCE);
    uv_walk(&process->loop, close_handle, NULL);
    while (uv_run(&process->loop, UV_RUN_DEFAULT)) {
    }
    uv_loop_close(&process->loop);
    kiln_buffer_free(&process->output_bytes);
    kiln_buffer_free(&process->error_bytes);
    free(process);
}

void kiln_process_send(kiln_process *process, kiln_buffer *bytes) {
    /* Writing to a dead child must not end us. Only this thread is touched, not the host program's handler. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);

    pending_write *write = KILN_NEW(pending_write, 1);
    write->bytes = *bytes;
    *bytes = (kiln_buffer){0};
    uv_buf_t part = {.base = write->bytes.data, .len = write->bytes.size};
    if (uv_write(&write->request, (uv_stream_t *)&process->input, &part, 1, on_written))
        on_written(&write->request, 0);
}

bool kiln_process_poll(kiln_process *process, uint32_t timeout_ms) {
    if (process->exited && process->drained)
        return false;
    uv_update_time(&process->loop);
    uv_timer_start(&process->timer, on_timer, timeout_ms, 0);
    uv_run(&process->loop, UV_RUN_ONCE);
    uv_timer_stop(&process->timer);
    return !(process->exited && process->drained);
}

kiln_buffer *kiln_process_output(kiln_process *process) {
    return &process->output_bytes;
}

static bool has_succeeded(const kiln_process *process) {
    return process->exited && !process->status && !process->signal;
}

void kiln_process_describe_end(const kiln_process *process, kiln_buffer *text) {
    if (process->signal)
        kiln_buffer_format(text, "signal %d, %s", process->signal, strsignal(process->signal));
    else
        kiln_buffer_format(text, "exit status %d", (int)process->status);
    const char *errors = kiln_buffer_text(&process->error_bytes);
    size_t end = process->error_bytes.size;
    while (end && errors[end - 1] == '\n')
        end--;
    size_t start = end;
    while (start && errors[start - 1] != '\n')
        start--;
    if (end > start)
        kiln_buffer_format(text, ": %.*s", (int)(end - start), errors + start);
}

bool kiln_process_ask(const char *const *arguments, const char *const *environment, uint32_t timeout_ms,
                      kiln_buffer *answer) {
    kiln_process *process;
    int error = start(arguments, environment, &process);
    if (error) {
        kiln_buffer_add_text(answer, kiln_os_error_text(error));
        return false;
    }
    uint64_t deadline = kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    bool running = true;
    while (running && kiln_clock_ns() < deadline)
        running = kiln_process_poll(process, 100);
    uv_run(&process->loop, UV_RUN_NOWAIT); /* Its stderr may lag behind. */
    bool succeeded = has_succeeded(process);
    if (succeeded)
        kiln_buffer_format(answer, "%s%s", kiln_buffer_text(&process->output_bytes),
                           kiln_buffer_text(&process->error_bytes));
    else if (running)
        kiln_buffer_add_text(answer, "no answer");
    else
        kiln_process_describe_end(process, answer);
    kiln_process_destroy(process);
    return succeeded;
}
