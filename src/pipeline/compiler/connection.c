#include "pipeline/compiler/connection.h"

#include "system/thread.h"

enum {
    POLL_MS = 50
};

void kiln_connection_close(kiln_connection *connection) {
    kiln_process_destroy(connection->process);
    connection->process = NULL;
}

static bool start(kiln_connection *connection, kiln_buffer *why) {
    const kiln_tool *tool = kiln_toolbox_worker(connection->toolbox);
    kiln_process_desc desc = {.arguments = (const char *[]){tool->path, "--serve", NULL}};
    int error = kiln_process_start(&desc, &connection->process);
    if (error) {
        kiln_buffer_format(why, "cannot start %s: %s", tool->path, kiln_os_error_text(error));
        return false;
    }
    /* Another compiler's output must not be cached under this one's identity. */
    bool is_same = kiln_tool_is_unchanged(tool);
    if (!is_same)
        kiln_buffer_format(why, "%s was replaced while it was in use; start again", tool->path);
    return is_same;
}

/* Takes the whole frames out of `output`. False if one is no answer. */
static bool accept_answers(kiln_exchange *exchange, kiln_buffer *output) {
    kiln_cursor stream = kiln_cursor_over(kiln_buffer_span(output));
    kiln_frame_kind kind;
    for (kiln_span body; kiln_frame_take(&stream, &kind, &body); exchange->answered++)
        if (exchange->answered == exchange->task_count || kind != KILN_FRAME_OUTCOME ||
            !exchange->accept(exchange->user, exchange->answered, body))
            return false;
    if (stream.left < output->size) {
        memmove(output->data, stream.at, stream.left);
        kiln_buffer_truncate(output, stream.left);
    }
    return true;
}

static kiln_exchange_end await_answers(kiln_process *process, kiln_exchange *exchange, kiln_buffer *why) {
    /* Summed in steps, so that time spent suspended, by Ctrl-Z or a closed lid, is not taken for a hang. */
    uint64_t busy_ns = 0;
    while (exchange->answered < exchange->task_count) {
        uint64_t started = kiln_clock_ns();
        bool is_alive = kiln_process_poll(process, POLL_MS);
        busy_ns += KILN_MIN(kiln_clock_ns() - started, 4 * POLL_MS * KILN_MILLISECOND);
        size_t before = exchange->answered;
        if (!accept_answers(exchange, kiln_process_output(process))) {
            kiln_buffer_add_text(why, "the compiler's answer was garbled");
            return KILN_EXCHANGE_CRASHED;
        }
        if (exchange->answered == exchange->task_count)
            break;
        if (exchange->answered > before)
            busy_ns = 0;
        if (!is_alive) {
            kiln_buffer_add_text(why, "the compiler crashed (");
            kiln_process_describe_end(process, why);
            kiln_buffer_add_char(why, ')');
            return KILN_EXCHANGE_CRASHED;
        }
        if (busy_ns > exchange->timeout_ms * KILN_MILLISECOND) {
            kiln_buffer_format(why, "the compiler hung: no answer in %g s", exchange->timeout_ms / 1000.0);
            return KILN_EXCHANGE_HUNG;
        }
        if (!exchange->is_wanted(exchange->user, exchange->answered, busy_ns)) {
            kiln_buffer_add_text(why, "its build no longer wants it");
            return KILN_EXCHANGE_UNWANTED;
        }
    }
    return KILN_EXCHANGE_ANSWERED;
}

kiln_exchange_end kiln_connection_run(kiln_connection *connection, kiln_exchange *exchange, kiln_buffer *why) {
    KILN_ASSERT(!exchange->answered);
    kiln_exchange_end end = KILN_EXCHANGE_CRASHED;
    if (connection->process || start(connection, why)) {
        kiln_process_send(connection->process, &exchange->frames);
        end = await_answers(connection->process, exchange, why);
    }
    kiln_buffer_free(&exchange->frames);
    if (end != KILN_EXCHANGE_ANSWERED)
        kiln_connection_close(connection);
    return end;
}
