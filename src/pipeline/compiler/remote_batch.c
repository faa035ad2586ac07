#include "pipeline/compiler/remote_batch.h"

#include "pipeline/compiler/envelope.h"

enum {
    LONGEST_TIMEOUT_MS = 3600 * 1000
};

typedef struct collector {
    const kiln_remote_batch *batch;
    kiln_buffer *outcomes;
} collector;

/* Copies the frames for the worker, adding where this machine keeps their compilers. Gives null or what is wrong. */
static const char *copy_checked(kiln_toolbox *toolbox, kiln_span frames, kiln_buffer *input, size_t *task_count) {
    kiln_table sent = {0};
    /* No batch sees the files of another. */
    kiln_batch_add_forget(input, &sent);
    const char *fault = NULL;
    for (kiln_cursor stream = kiln_cursor_over(frames); stream.left && !fault;) {
        const char *start = stream.at;
        kiln_frame_kind kind;
        kiln_span body;
        kiln_received_task task;
        if (!kiln_frame_take(&stream, &kind, &body) || (kind == KILN_FRAME_TASK && !kiln_task_read(body, &task)))
            fault = "the batch is malformed";
        else if (kind != KILN_FRAME_TASK && kind != KILN_FRAME_BLOB)
            fault = "the batch holds more than sources and tasks";
        else if (kind == KILN_FRAME_TASK && !kiln_options_may_travel(task.options))
            fault = "a task has options that could name files";
        else if (kind == KILN_FRAME_TASK && !kiln_toolbox_send_compiler(toolbox, task.options, &sent, input))
            fault = "a task needs a compiler that this machine was not given";
        else
            kiln_buffer_add(input, start, (size_t)(stream.at - start));
        *task_count += !fault && kind == KILN_FRAME_TASK;
    }
    kiln_table_free(&sent);
    return fault;
}

static bool collect(void *user, size_t task, kiln_span outcome) {
    (void)task;
    kiln_batch_add_frame(((collector *)user)->outcomes, KILN_FRAME_OUTCOME, outcome);
    return true;
}

static bool is_wanted(void *user, size_t task, uint64_t busy_ns) {
    (void)task, (void)busy_ns;
    const kiln_remote_batch *batch = ((collector *)user)->batch;
    return !batch->is_wanted || batch->is_wanted(batch->user);
}

kiln_result kiln_remote_batch_compile(kiln_connection *connection, const kiln_remote_batch *batch,
                                      kiln_buffer *outcomes, kiln_buffer *why) {
    kiln_envelope envelope;
    kiln_span frames;
    const char *fault = kiln_envelope_open_batch(batch->sealed, &envelope, &frames);
    if (fault) {
        kiln_buffer_format(why, "the batch is %s", fault);
        return KILN_ERROR_INPUT;
    }
    kiln_exchange exchange = {.timeout_ms = KILN_MIN(envelope.timeout_ms, (uint32_t)LONGEST_TIMEOUT_MS),
                              .accept = collect,
                              .is_wanted = is_wanted,
                              .user = &(collector){batch, outcomes}};
    if (kiln_digest_equal(&envelope.compiler, &kiln_toolbox_worker(connection->toolbox)->identity))
        fault = copy_checked(connection->toolbox, frames, &exchange.frames, &exchange.task_count);
    else
        fault = "this machine has a different compiler than the build";
    if (fault) {
        kiln_buffer_add_text(why, fault);
        kiln_buffer_free(&exchange.frames);
        return KILN_ERROR_INPUT;
    }
    kiln_digest digest = kiln_digest_of(batch->sealed);
    kiln_envelope_begin_outcomes(outcomes, &digest);
    kiln_exchange_end end = kiln_connection_run(connection, &exchange, why);
    kiln_sealed_end(outcomes);
    return end == KILN_EXCHANGE_ANSWERED ? KILN_OK : KILN_ERROR_COMPILE;
}
