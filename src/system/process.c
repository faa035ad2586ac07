#include "system/process.h"

#include "core/text.h"
#include "system/path.h"
#include "system/platform.h"
#include "system/thread.h"

#include <signal.h>

enum {
    STDIN,
    STDOUT,
    STDERR,
    STREAM_COUNT
};

enum {
    KEPT_LOG_BYTES = 16384,
    READ_SIZE = 65536,
    POLL_MS = 100
};

/* A child that was started alone has a pool to itself. */
struct kiln_process_pool {
    uv_loop_t loop;
    uv_timer_t timer;
    KILN_ARRAY(kiln_process *) children;
    kiln_buffer last_log;
    char *read_space;
};

struct kiln_process {
    kiln_process_pool *pool;
    uint64_t id;
    kiln_process_streams streams;
    uv_process_t child;
    uv_pipe_t pipes[STREAM_COUNT];
    int open_handles;
    kiln_socket channel;     /* For MESSAGES. */
    kiln_process_tree *tree; /* In a shared pool. */
    bool is_running, is_drained;
    kiln_process_end end;
    kiln_buffer output, log;
};

typedef struct pending_write {
    uv_write_t request;
    kiln_buffer bytes;
} pending_write;

static void on_child_exit(uv_process_t *child, int64_t status, int signal_number) {
    kiln_process *process = child->data;
    process->is_running = false;
    process->end = kiln_process_end_of((int)status, signal_number);
    if (process->tree)
        kiln_process_tree_note_exit(process->tree);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *out) {
    (void)suggested;
    kiln_process_pool *pool = handle->loop->data;
    if (!pool->read_space)
        pool->read_space = kiln_resize(NULL, READ_SIZE, 1);
    *out = uv_buf_init(pool->read_space, READ_SIZE);
}

static void add_to_log(kiln_buffer *log, const char *bytes, size_t size) {
    kiln_buffer_add(log, bytes, size);
    if (log->size > KEPT_LOG_BYTES) {
        memmove(log->data, log->data + log->size - KEPT_LOG_BYTES, KEPT_LOG_BYTES);
        kiln_buffer_truncate(log, KEPT_LOG_BYTES);
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes) {
    kiln_process *process = stream->data;
    bool is_output = process->streams == KILN_STREAMS_POLLED && stream == (uv_stream_t *)&process->pipes[STDOUT];
    if (size < 0) {
        uv_read_stop(stream);
        process->is_drained |= is_output;
    } else if (is_output) {
        kiln_buffer_add(&process->output, bytes->base, (size_t)size);
    } else {
        add_to_log(&process->log, bytes->base, (size_t)size);
    }
}

static void on_closed(uv_handle_t *handle) {
    kiln_process *process = handle->data;
    KILN_ASSERT(process->open_handles > 0);
    if (--process->open_handles)
        return;
    kiln_buffer_free(&process->output);
    kiln_buffer_free(&process->log);
    free(process);
}

static void close_handle(uv_handle_t *handle) {
    if (handle->loop && !uv_is_closing(handle))
        uv_close(handle, on_closed);
}

/* It is freed when the loop next runs. */
static void release(kiln_process *process) {
    KILN_ASSERT(!process->is_running);
    if (process->tree)
        kiln_process_tree_free(process->tree);
    close_handle((uv_handle_t *)&process->child);
    for (int i = 0; i < STREAM_COUNT; i++)
        close_handle((uv_handle_t *)&process->pipes[i]);
}

static void on_timer(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void wait_for_events(kiln_process_pool *pool, uint32_t timeout_ms) {
    uv_update_time(&pool->loop);
    uv_timer_start(&pool->timer, on_timer, timeout_ms, 0);
    uv_run(&pool->loop, timeout_ms ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    uv_timer_stop(&pool->timer);
}

static uv_stdio_container_t new_pipe(kiln_process *process, int stream) {
    uv_pipe_t *pipe = &process->pipes[stream];
    uv_pipe_init(&process->pool->loop, pipe, 0);
    pipe->data = process;
    process->open_handles++;
    return (uv_stdio_container_t){.flags = UV_CREATE_PIPE | (stream == STDIN ? UV_READABLE_PIPE : UV_WRITABLE_PIPE),
                                  .data.stream = (uv_stream_t *)pipe};
}

static uv_stdio_container_t inherited(int descriptor) {
    return (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = descriptor};
}

/* `given` gets the files that are opened only for the child. */
static int open_streams(kiln_process *process, const kiln_process_desc *desc, uv_stdio_container_t *stdio,
                        kiln_handle given[2]) {
    if (desc->streams == KILN_STREAMS_MESSAGES) {
        int error = kiln_channel_open(desc->silence_seconds, &process->channel, &given[0]);
        stdio[STDIN] = stdio[STDOUT] = inherited(given[0]);
        if (desc->shares_stderr)
            stdio[STDERR] = inherited(STDERR);
        return error;
    }
    if (desc->streams == KILN_STREAMS_FILES) {
        int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC;
        given[0] = kiln_handle_open(desc->output_file, flags, KILN_MODE_ANY_FILE);
        given[1] = kiln_handle_open(desc->error_file, flags, KILN_MODE_ANY_FILE);
        stdio[STDOUT] = inherited(given[0]);
        stdio[STDERR] = inherited(given[1]);
        return given[0] < 0 ? given[0] : KILN_MIN(given[1], 0);
    }
    for (int i = desc->streams == KILN_STREAMS_POLLED ? STDIN : STDOUT; i < STREAM_COUNT; i++)
        stdio[i] = new_pipe(process, i);
    return 0;
}

static int start(kiln_process_pool *pool, const kiln_process_desc *desc, bool as_tree, kiln_process **out) {
    kiln_process *process = KILN_NEW(kiln_process, 1);
    *process = (kiln_process){.pool = pool, .streams = desc->streams, .channel = KILN_NO_SOCKET};
    uv_stdio_container_t stdio[STREAM_COUNT] = {{.flags = UV_IGNORE}};
    kiln_handle given[2] = {KILN_NO_HANDLE, KILN_NO_HANDLE};
    uv_process_options_t options = {
        .exit_cb = on_child_exit,
        .file = desc->arguments[0],
        .args = (char **)desc->arguments,
        .env = (char **)desc->environment,
        .cwd = desc->folder,
        .stdio_count = STREAM_COUNT,
        .stdio = stdio,
        .flags = UV_PROCESS_WINDOWS_HIDE,
    };
    int error = open_streams(process, desc, stdio, given);
    if (!error && as_tree)
        error = kiln_spawn_tree(&pool->loop, &process->child, options, desc->stops_on_interrupt, &process->tree);
    else if (!error)
        error = kiln_spawn_child(&pool->loop, &process->child, &options);
    kiln_handle_close(given[0]);
    kiln_handle_close(given[1]);
    process->child.data = process;
    process->open_handles += process->child.loop != NULL;
    if (error) {
        kiln_channel_close(process->channel);
        if (process->open_handles)
            release(process);
        else
            free(process);
        return error;
    }
    process->is_running = true;
    for (int i = STDOUT; i < STREAM_COUNT; i++)
        if (process->pipes[i].loop)
            uv_read_start((uv_stream_t *)&process->pipes[i], on_allocate, on_read);
    *out = process;
    return 0;
}

int kiln_process_start(const kiln_process_desc *desc, kiln_process **out) {
    *out = NULL;
    kiln_process_pool *pool = kiln_process_pool_create();
    int error = pool ? start(pool, desc, false, out) : UV_EMFILE;
    if (error)
        kiln_process_pool_destroy(pool);
    return error;
}

void kiln_process_kill(kiln_process *process) {
    if (process->is_running)
        uv_process_kill(&process->child, SIGKILL);
    if (process->streams == KILN_STREAMS_MESSAGES)
        kiln_channel_shut_down(process->channel);
}

static kiln_process_end wait_and_release(kiln_process *process) {
    kiln_channel_close(process->channel);
    close_handle((uv_handle_t *)&process->pipes[STDIN]);
    while (process->is_running)
        uv_run(&process->pool->loop, UV_RUN_ONCE);
    kiln_process_end end = process->end;
    release(process);
    return end;
}

kiln_process_end kiln_process_finish(kiln_process *process) {
    kiln_process_pool *pool = process->pool;
    kiln_process_end end = wait_and_release(process);
    kiln_process_pool_destroy(pool);
    return end;
}

int kiln_process_run(kiln_process_pool **kept, const kiln_process_desc *desc, kiln_process_end *end) {
    if (!*kept)
        *kept = kiln_process_pool_create();
    kiln_process *process = NULL;
    int error = *kept ? start(*kept, desc, false, &process) : UV_EMFILE;
    if (!error)
        *end = wait_and_release(process);
    return error;
}

void kiln_process_destroy(kiln_process *process) {
    if (!process)
        return;
    kiln_process_kill(process);
    kiln_process_finish(process);
}

static void on_written(uv_write_t *request, int status) {
    (void)status; /* A broken pipe shows as the child's end. */
    pending_write *write = (pending_write *)request;
    kiln_buffer_free(&write->bytes);
    free(write);
}

void kiln_process_send(kiln_process *process, kiln_buffer *bytes) {
    KILN_ASSERT(process->streams == KILN_STREAMS_POLLED);
    kiln_survive_broken_pipes();
    pending_write *write = KILN_NEW(pending_write, 1);
    write->bytes = *bytes;
    *bytes = (kiln_buffer){0};
    uv_buf_t part = {.base = write->bytes.data, .len = write->bytes.size};
    if (uv_write(&write->request, (uv_stream_t *)&process->pipes[STDIN], &part, 1, on_written))
        on_written(&write->request, 0);
}

bool kiln_process_poll(kiln_process *process, uint32_t timeout_ms) {
    KILN_ASSERT(process->streams == KILN_STREAMS_POLLED);
    if (process->is_running || !process->is_drained)
        wait_for_events(process->pool, timeout_ms);
    return process->is_running || !process->is_drained;
}

kiln_buffer *kiln_process_output(kiln_process *process) {
    return &process->output;
}

void kiln_process_describe_end(const kiln_process *process, kiln_buffer *text) {
    kiln_span line = kiln_last_line(kiln_buffer_text(&process->log));
    kiln_buffer_format(text, "%s%s%.*s", process->end.text, line.size ? ": " : "", (int)line.size, line.data);
}

bool kiln_process_send_message(kiln_process *process, kiln_span message) {
    KILN_ASSERT(process->streams == KILN_STREAMS_MESSAGES);
    char size[4];
    kiln_store_u32(size, (uint32_t)message.size);
    return kiln_channel_send(process->channel, size, sizeof size) &&
           kiln_channel_send(process->channel, message.data, message.size);
}

bool kiln_process_receive_message(kiln_process *process, size_t most, kiln_buffer *message) {
    KILN_ASSERT(process->streams == KILN_STREAMS_MESSAGES);
    char header[4];
    kiln_buffer_truncate(message, 0);
    if (!kiln_channel_receive(process->channel, header, sizeof header))
        return false;
    size_t size = kiln_load_u32(header);
    return size <= most && kiln_channel_receive(process->channel, kiln_buffer_extend(message, size), size);
}

bool kiln_process_ask(const char *const *arguments, const char *const *environment, uint32_t timeout_ms,
                      kiln_buffer *answer) {
    kiln_process *process;
    int error = kiln_process_start(&(kiln_process_desc){.arguments = arguments, .environment = environment}, &process);
    if (error) {
        kiln_buffer_add_text(answer, kiln_os_error_text(error));
        return false;
    }
    uint64_t deadline = kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    bool is_running = true;
    while (is_running && kiln_clock_ns() < deadline)
        is_running = kiln_process_poll(process, POLL_MS);
    wait_for_events(process->pool, 0); /* Its stderr may lag behind. */
    bool succeeded = process->end.succeeded;
    if (succeeded)
        kiln_buffer_format(answer, "%s%s", kiln_buffer_text(&process->output), kiln_buffer_text(&process->log));
    else if (is_running)
        kiln_buffer_add_text(answer, "no answer");
    else
        kiln_process_describe_end(process, answer);
    kiln_process_destroy(process);
    return succeeded;
}

kiln_process_pool *kiln_process_pool_create(void) {
    kiln_process_pool *pool = KILN_NEW(kiln_process_pool, 1);
    if (uv_loop_init(&pool->loop)) {
        free(pool);
        return NULL;
    }
    pool->loop.data = pool;
    uv_timer_init(&pool->loop, &pool->timer);
    return pool;
}

void kiln_process_pool_destroy(kiln_process_pool *pool) {
    if (!pool)
        return;
    for (size_t i = 0; i < pool->children.count; i++)
        kiln_process_tree_stop(pool->children.items[i]->tree);
    for (kiln_pool_exit ignored; pool->children.count;)
        kiln_process_pool_wait(pool, POLL_MS, &ignored);
    uv_close((uv_handle_t *)&pool->timer, NULL);
    while (uv_run(&pool->loop, UV_RUN_DEFAULT)) {
    }
    uv_loop_close(&pool->loop);
    kiln_buffer_free(&pool->last_log);
    free(pool->children.items);
    free(pool->read_space);
    free(pool);
}

int kiln_process_pool_start(kiln_process_pool *pool, uint64_t id, kiln_process_desc desc) {
    desc.streams = KILN_STREAMS_LOG;
    kiln_process *process;
    int error = start(pool, &desc, true, &process);
    if (error)
        return error;
    process->id = id;
    KILN_PUSH(pool->children, process);
    return 0;
}

void kiln_process_pool_stop(kiln_process_pool *pool, uint64_t id) {
    for (size_t i = 0; i < pool->children.count; i++)
        if (pool->children.items[i]->id == id)
            kiln_process_tree_stop(pool->children.items[i]->tree);
}

static bool take_exit(kiln_process_pool *pool, kiln_pool_exit *out) {
    for (size_t i = 0; i < pool->children.count; i++) {
        kiln_process *process = pool->children.items[i];
        if (!kiln_process_tree_has_ended(process->tree))
            continue;
        pool->children.items[i] = pool->children.items[--pool->children.count];
        /* Its last output may still be in the pipes. Their end is not waited for: a daemon could hold them open. */
        wait_for_events(pool, 0);
        kiln_buffer_free(&pool->last_log);
        pool->last_log = process->log;
        process->log = (kiln_buffer){0};
        *out = (kiln_pool_exit){process->id, process->end, kiln_buffer_text(&pool->last_log)};
        release(process);
        return true;
    }
    return false;
}

bool kiln_process_pool_wait(kiln_process_pool *pool, uint32_t timeout_ms, kiln_pool_exit *out) {
    if (take_exit(pool, out))
        return true;
    wait_for_events(pool, timeout_ms);
    return take_exit(pool, out);
}

const char *kiln_program_locate(kiln_arena *arena, const char *folder, const char *name) {
    kiln_text_list places = {0};
    if (strchr(name, '/'))
        KILN_PUSH(places, kiln_path_absolute(arena, kiln_path_join(arena, folder, name)));
    else
        kiln_path_list_places(arena, "PATH", name, &places);
    const char *found = kiln_file_first_of(&places, true);
    free(places.items);
    return found;
}
