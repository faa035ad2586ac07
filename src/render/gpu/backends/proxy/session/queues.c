/* Lists and submissions. What one writes for the host is sent as soon as it is done, so the client never has to ask. */
#include "render/gpu/backends/proxy/session/state.h"

enum {
    MAX_LISTS = 1 << 16,
    BAND_SIZE = 256 << 10, /* Rows are gone over three times at each end, so they should stay in the cache. */
};

static void note_outputs(session_object *object, const kiln_gpu_object *list, const kiln_gpu_vector *records) {
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record));) {
        const kiln_gpu_timestamp_record *stamp = (const void *)record;
        const kiln_gpu_copy_record *copy = (const void *)record;
        if (record->type == KILN_GPU_RECORD_TIMESTAMP)
            KILN_PUSH(object->outputs,
                      (session_output){.object = session_part_of(object, stamp->timer.bits), .offset = stamp->index});
        if (!kiln_gpu_is_copy(record))
            continue;
        kiln_gpu_copy_end to = kiln_gpu_resolve_copy(list, copy).to;
        if (to.object->kind == KILN_GPU_KIND_BUFFER && to.object->buffer.memory == KILN_GPU_MEMORY_READBACK)
            KILN_PUSH(object->outputs,
                      (session_output){session_part_of(object, copy->to.address.buffer.bits), to.offset, to.rows});
    }
}

static kiln_result acquire(const session_device *device, kiln_gpu_handle handle, kiln_gpu_object **out) {
    kiln_gpu_subject subject = {.host = device->gpu->host, .noun = "server"};
    return kiln_gpu_acquire(&subject, device->gpu, handle, KILN_GPU_KIND_NONE, out);
}

kiln_result session_compile(session_object *object, const char *label, const wire_list *list, kiln_gpu_list *handle) {
    proxy_session *session = object->device->session;
    kiln_gpu_commands commands = {.gpu = session->gpu};
    kiln_gpu_list_desc desc = {.label = label, .commands = &commands, .queue = (kiln_gpu_queue)list->queue};
    kiln_gpu_object *compiled = NULL;
    session->loading = object;
    kiln_result result = proxy_decode_list(&session->host, list, kiln_buffer_span(&session->staged), &commands.records);
    if (!result)
        result = kiln_gpu_compile(object->device->gpu, &desc, handle);
    if (!result)
        result = acquire(object->device, handle->bits, &compiled);
    if (result == KILN_OK)
        note_outputs(object, compiled, &commands.records);
    kiln_gpu_drop(compiled);
    kiln_gpu_vector_free(&session->host, &commands.records);
    return result;
}

static kiln_result start(session_device *device, const Kiln__Proxy__Submit *submit, kiln_gpu_list *lists,
                         session_job *job) {
    uint64_t number = device->submitted + 1;
    kiln_gpu_point waits[KILN_GPU_QUEUE_COUNT];
    kiln_gpu_submit_desc desc = {.queue = job->queue,
                                 .lists = lists,
                                 .list_count = (uint32_t)submit->n_lists,
                                 .waits = waits,
                                 .signal = {.fence = device->fences[job->queue], .value = number}};
    for (size_t queue = 0; queue < submit->n_after; queue++)
        if (submit->after[queue])
            waits[desc.wait_count++] = (kiln_gpu_point){.fence = device->fences[queue], .value = submit->after[queue]};
    for (size_t i = 0; i < submit->n_lists; i++) {
        session_object *list;
        KILN_TRY(session_find(device, submit->lists[i], KILN_GPU_KIND_LIST, &list));
        lists[i].bits = list->handle;
        if (list->outputs.count)
            KILN_PUSH(job->lists, list);
    }
    KILN_TRY(kiln_gpu_submit(device->gpu, &desc));
    for (size_t i = 0; i < submit->n_lists; i++)
        device->session->objects.items[submit->lists[i] - 1]->last_submission = number;
    return KILN_OK;
}

kiln_result session_submit(session_device *device, const Kiln__Proxy__Submit *submit) {
    proxy_session *session = device->session;
    if (submit->queue >= KILN_GPU_QUEUE_COUNT || submit->n_after > KILN_GPU_QUEUE_COUNT || submit->n_lists > MAX_LISTS)
        return SESSION_REFUSE(session, "a submission names no queue, or more than %d lists", MAX_LISTS);
    kiln_mutex_lock(session->lock);
    while (device->submitted - device->finished == SESSION_MAX_JOBS)
        kiln_condition_wait(session->changed, session->lock);
    kiln_mutex_unlock(session->lock);
    session_job job = {.queue = (kiln_gpu_queue)submit->queue};
    kiln_gpu_list *lists = KILN_NEW(kiln_gpu_list, submit->n_lists);
    kiln_result result = start(device, submit, lists, &job);
    free(lists);
    if (result != KILN_OK) {
        free(job.lists.items);
        return result;
    }
    kiln_mutex_lock(session->lock);
    device->jobs[++device->submitted % SESSION_MAX_JOBS] = job;
    kiln_condition_wake_all(session->changed);
    kiln_mutex_unlock(session->lock);
    return KILN_OK;
}

typedef struct queue_watcher {
    session_device *device;
    proxy_packer packer;
    kiln_buffer report, rows;
} queue_watcher;

static void send_report(queue_watcher *it) {
    const proxy_client *client = &it->device->session->client;
    client->send(client->user, kiln_buffer_span(&it->report));
    kiln_buffer_truncate(&it->report, 0);
}

static void add_event(queue_watcher *it, wire_event *event) {
    proxy_put_event(&it->report, event);
    if (it->report.size >= PROXY_CHUNK_SIZE / 8)
        send_report(it);
}

static void add_rows(queue_watcher *it, const session_object *buffer, uint64_t offset, kiln_gpu_rows rows) {
    size_t size = (size_t)rows.row_size;
    kiln_buffer_truncate(&it->rows, 0);
    unsigned char *packed = (unsigned char *)kiln_buffer_extend(&it->rows, size * (size_t)rows.count);
    for (size_t row = 0; row < rows.count; row++)
        memcpy(packed + row * size, buffer->readback + offset + row * rows.pitch, size);
    proxy_subtract_rows(packed, size, (size_t)rows.count);
    wire_packed bytes = proxy_pack(&it->packer, kiln_buffer_span(&it->rows));
    add_event(it, WIRE_EVENT(FILLED, .filled = WIRE(Filled, filled, .object = buffer->number, .offset = offset,
                                                    .row_size = (uint32_t)size, .pitch = rows.pitch, .rows = &bytes)));
}

static void add_filled(queue_watcher *it, const session_output *output) {
    const kiln_gpu_rows *rows = &output->rows;
    uint64_t step = KILN_MAX(BAND_SIZE / rows->row_size, 1U);
    for (uint64_t row = 0; row < rows->count; row += step)
        for (uint64_t start = 0; start < rows->row_size; start += PROXY_CHUNK_SIZE)
            add_rows(it, output->object, output->offset + row * rows->pitch + start,
                     (kiln_gpu_rows){.row_size = KILN_MIN(rows->row_size - start, (uint64_t)PROXY_CHUNK_SIZE),
                                     .pitch = rows->pitch,
                                     .count = KILN_MIN(step, rows->count - row)});
}

/* A later run of the list may have reset the timestamp, and will send its own. So that is no error. */
static void add_stamp(queue_watcher *it, const session_output *output) {
    const kiln_gpu_device *device = it->device->gpu;
    kiln_gpu_object *timer;
    uint64_t time;
    if (acquire(it->device, output->object->handle, &timer) == KILN_OK &&
        device->table->read_timer(device->native, timer, (uint32_t)output->offset, 1, &time) == KILN_OK)
        add_event(it, WIRE_EVENT(STAMP, .stamp = WIRE(Stamp, stamp, .object = output->object->number,
                                                      .index = (uint32_t)output->offset, .time = time)));
    kiln_gpu_drop(timer);
}

static void add_outputs(queue_watcher *it, const session_job *job) {
    for (size_t i = 0; i < job->lists.count; i++) {
        const session_object *list = job->lists.items[i];
        for (size_t n = 0; n < list->outputs.count; n++) {
            const session_output *output = &list->outputs.items[n];
            (output->object->readback ? add_filled : add_stamp)(it, output);
        }
    }
}

/* Enters and leaves under the session's lock. */
static void follow_next(queue_watcher *it) {
    session_device *device = it->device;
    proxy_session *session = device->session;
    uint64_t number = device->finished + 1;
    session_job job = device->jobs[number % SESSION_MAX_JOBS];
    device->busy_since = kiln_clock_ns();
    kiln_mutex_unlock(session->lock);
    kiln_result result = kiln_gpu_wait(device->gpu, device->fences[job.queue], number, KILN_GPU_FOREVER);
    kiln_mutex_lock(session->lock);
    device->busy_since = 0;
    kiln_mutex_unlock(session->lock);
    if (result == KILN_OK)
        add_outputs(it, &job);
    else
        session_end(session, "its device was lost");
    free(job.lists.items);
    /* Before the client hears of it and unloads the lists. */
    kiln_mutex_lock(session->lock);
    device->finished = number;
    kiln_condition_wake_all(session->changed);
    kiln_mutex_unlock(session->lock);
    if (result == KILN_OK) {
        proxy_put_event(&it->report, WIRE_EVENT(DONE, .done = WIRE(Done, done, .device = device->number)));
        send_report(it);
    }
    kiln_mutex_lock(session->lock);
}

/* In the order of submission, so that of two that write the same bytes the later is sent last. */
void session_watch_queues(void *argument) {
    session_device *device = argument;
    proxy_session *session = device->session;
    queue_watcher it = {.device = device};
    kiln_mutex_lock(session->lock);
    while (device->finished < device->submitted || !device->closes) {
        if (device->finished < device->submitted)
            follow_next(&it);
        else
            kiln_condition_wait(session->changed, session->lock);
    }
    kiln_mutex_unlock(session->lock);
    proxy_packer_free(&it.packer);
    kiln_buffer_free(&it.report);
    kiln_buffer_free(&it.rows);
}
