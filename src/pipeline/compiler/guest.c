#include "pipeline/compiler/guest.h"

#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/options.h"
#include "system/thread.h"

enum {
    POLL_MS = 50,
    LONGEST_TIMEOUT_MS = 3600 * 1000
};

void kiln_guest_room_close(kiln_guest_room *room) {
    kiln_process_destroy(room->process);
    room->process = NULL;
}

/* Copies the frames for the worker, adding where this machine keeps their compilers. Gives null or what is wrong. */
static const char *admit(kiln_toolbox *toolbox, kiln_span frames, kiln_buffer *input, size_t *task_count) {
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
        else if (kind == KILN_FRAME_TASK && !kiln_toolbox_equip(toolbox, task.options, &sent, input))
            fault = "a task needs a compiler that this machine was not given";
        else
            kiln_buffer_add(input, start, (size_t)(stream.at - start));
        *task_count += !fault && kind == KILN_FRAME_TASK;
    }
    kiln_table_free(&sent);
    return fault;
}

static bool start(kiln_guest_room *room, kiln_buffer *why) {
    const kiln_tool *tool = kiln_toolbox_worker(room->toolbox);
    int error = kiln_process_start((const char *[]){tool->path, "--serve", NULL}, &room->process);
    if (error)
        kiln_buffer_format(why, "cannot start %s: %s", tool->path, kiln_os_error_text(error));
    else if (!kiln_tool_is_unchanged(tool))
        kiln_buffer_format(why, "%s was replaced while it was in use", tool->path);
    return !why->size;
}

static void collect(kiln_process *process, const kiln_guest_batch *batch, size_t left, uint32_t timeout_ms,
                    kiln_buffer *outcomes, kiln_buffer *why) {
    kiln_buffer *output = kiln_process_output(process);
    size_t whole = 0;
    for (uint64_t since = kiln_clock_ns(); left && !why->size;) {
        bool alive = kiln_process_poll(process, POLL_MS);
        kiln_cursor stream = kiln_cursor_over((kiln_span){kiln_buffer_text(output) + whole, output->size - whole});
        kiln_frame_kind kind;
        for (kiln_span body; left && kiln_frame_take(&stream, &kind, &body); left--)
            since = kiln_clock_ns();
        whole = output->size - stream.left;
        if (left && !alive) {
            kiln_buffer_add_text(why, "the compiler crashed (");
            kiln_process_describe_end(process, why);
            kiln_buffer_add_char(why, ')');
        } else if (kiln_clock_ns() - since > timeout_ms * KILN_MILLISECOND) {
            kiln_buffer_format(why, "the compiler hung: no answer in %g s", timeout_ms / 1000.0);
        } else if (left && batch->is_wanted && !batch->is_wanted(batch->user)) {
            kiln_buffer_add_text(why, "its build no longer wants it");
        }
    }
    kiln_buffer_add(outcomes, kiln_buffer_text(output), output->size);
    kiln_buffer_truncate(output, 0);
}

bool kiln_guest_compile(kiln_guest_room *room, const kiln_guest_batch *batch, kiln_buffer *outcomes, kiln_buffer *why) {
    kiln_envelope envelope;
    kiln_span frames;
    kiln_buffer input = {0};
    size_t task_count = 0;
    const char *fault = kiln_envelope_open_batch(batch->sealed, &envelope, &frames);
    if (fault)
        kiln_buffer_format(why, "the batch is %s", fault);
    else if (!kiln_digest_equal(&envelope.compiler, &kiln_toolbox_worker(room->toolbox)->identity))
        kiln_buffer_add_text(why, "this machine has a different compiler than the build");
    else if ((fault = admit(room->toolbox, frames, &input, &task_count)))
        kiln_buffer_add_text(why, fault);
    if (why->size) {
        kiln_buffer_free(&input);
        return false;
    }
    if (room->process || start(room, why)) {
        kiln_digest digest = kiln_digest_of(batch->sealed);
        kiln_envelope_begin_outcomes(outcomes, &digest);
        kiln_process_send(room->process, &input);
        collect(room->process, batch, task_count, KILN_MIN(envelope.timeout_ms, (uint32_t)LONGEST_TIMEOUT_MS), outcomes,
                why);
        kiln_envelope_seal(outcomes);
    }
    if (why->size)
        kiln_guest_room_close(room);
    kiln_buffer_free(&input);
    return !why->size;
}
