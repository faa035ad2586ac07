#include "pipeline/compiler/batch.h"

static size_t begin_frame(kiln_buffer *batch, kiln_frame_kind kind) {
    kiln_put_u32(batch, 0);
    kiln_buffer_add_char(batch, (char)kind);
    return batch->size;
}

static void end_frame(kiln_buffer *batch, size_t body_at) {
    kiln_store_u32(batch->data + body_at - KILN_FRAME_HEADER_SIZE, (uint32_t)(batch->size - body_at));
}

void kiln_batch_add_frame(kiln_buffer *batch, kiln_frame_kind kind, kiln_span body) {
    size_t body_at = begin_frame(batch, kind);
    kiln_buffer_add(batch, body.data, body.size);
    end_frame(batch, body_at);
}

static void add_blob(kiln_buffer *batch, kiln_table *sent, const kiln_blob *blob) {
    if (!kiln_table_add(sent, kiln_digest_span(&blob->digest)))
        return;
    size_t body_at = begin_frame(batch, KILN_FRAME_BLOB);
    kiln_put_digest(batch, &blob->digest);
    kiln_buffer_add(batch, blob->data, blob->size);
    end_frame(batch, body_at);
}

size_t kiln_batch_add_task(kiln_buffer *batch, kiln_table *sent, const kiln_task *task) {
    size_t before = batch->size;
    for (uint32_t i = 0; task->bundle && i < task->bundle->file_count; i++)
        add_blob(batch, sent, task->bundle->texts[i]);
    if (task->bundle)
        add_blob(batch, sent, task->bundle->listing);
    size_t blob_bytes = batch->size - before;

    size_t body_at = begin_frame(batch, KILN_FRAME_TASK);
    kiln_put_number(batch, task->phase);
    kiln_put_span(batch, kiln_blob_span(task->options));
    kiln_put_span(batch, kiln_blob_span(task->defines));
    kiln_put_span(batch, kiln_blob_span(task->module));
    kiln_put_digest(batch, task->bundle ? &task->bundle->listing->digest : &(kiln_digest){{0}});
    end_frame(batch, body_at);
    return blob_bytes;
}

bool kiln_task_read(kiln_span body, kiln_received_task *task) {
    kiln_cursor cursor = kiln_cursor_over(body);
    task->phase = (kiln_phase)kiln_take_below(&cursor, KILN_PHASE_COUNT);
    task->options = kiln_take_span(&cursor);
    task->defines = kiln_take_span(&cursor);
    task->module = kiln_take_span(&cursor);
    task->listing = kiln_take_digest(&cursor);
    return !cursor.failed;
}

void kiln_batch_add_forget(kiln_buffer *batch, kiln_table *sent) {
    end_frame(batch, begin_frame(batch, KILN_FRAME_FORGET));
    kiln_table_free(sent);
}

void kiln_batch_add_outcome(kiln_buffer *batch, const kiln_outcome *outcome) {
    size_t body_at = begin_frame(batch, KILN_FRAME_OUTCOME);
    kiln_put_number(batch, outcome->succeeded);
    kiln_put_span(batch, outcome->log);
    kiln_put_span(batch, outcome->code);
    kiln_put_span(batch, outcome->reflection);
    kiln_put_span(batch, outcome->debug);
    kiln_put_number(batch, outcome->compile_ns);
    kiln_put_digest(batch, &outcome->tokens);
    kiln_put_digest(batch, &outcome->exact);
    kiln_put_number(batch, outcome->token_bytes);
    end_frame(batch, body_at);
}

bool kiln_outcome_read(kiln_span body, kiln_outcome *outcome) {
    kiln_cursor cursor = kiln_cursor_over(body);
    outcome->succeeded = kiln_take_number(&cursor);
    outcome->log = kiln_take_span(&cursor);
    outcome->code = kiln_take_span(&cursor);
    outcome->reflection = kiln_take_span(&cursor);
    outcome->debug = kiln_take_span(&cursor);
    outcome->compile_ns = kiln_take_number(&cursor);
    outcome->tokens = kiln_take_digest(&cursor);
    outcome->exact = kiln_take_digest(&cursor);
    outcome->token_bytes = kiln_take_number(&cursor);
    return !cursor.failed && !cursor.left;
}

bool kiln_frame_take(kiln_cursor *stream, kiln_frame_kind *kind, kiln_span *body) {
    if (stream->left < KILN_FRAME_HEADER_SIZE || stream->left - KILN_FRAME_HEADER_SIZE < kiln_load_u32(stream->at))
        return false;
    body->size = kiln_take_u32(stream);
    *kind = (kiln_frame_kind)*kiln_take(stream, 1);
    body->data = kiln_take(stream, body->size);
    return true;
}
