/* Queues: submitting, presenting, waiting, and keeping objects alive until the GPU has finished with them. */
#include "render/gpu/front.h"

enum {
    LOCAL_LISTS = 32
};

typedef struct in_flight {
    uint64_t serial;
    kiln_gpu_object *object;
} in_flight;

/* A submission with its handles resolved. It owns a reference to each object. */
typedef struct resolved_submission {
    kiln_gpu_subject subject;
    kiln_gpu_device *device;
    kiln_gpu_submission submission;
    kiln_gpu_object **lists;
    kiln_gpu_fence_value waits[KILN_GPU_MAX_WAITS], signal;
    uint32_t wait_count;
    kiln_gpu_vector changes; /* To structures. */
} resolved_submission;

static void free_finished(kiln_gpu_queue_state *queue, uint64_t finished) {
    in_flight *entries = KILN_GPU_ITEMS(in_flight, queue->in_flight);
    size_t count = 0;
    for (; count < KILN_GPU_LENGTH(in_flight, queue->in_flight) && entries[count].serial <= finished; count++)
        kiln_gpu_drop(entries[count].object);
    kiln_gpu_vector_remove(&queue->in_flight, 0, count * sizeof *entries);
}

/* Under the submit lock. */
static void collect(kiln_gpu_device *device) {
    for (kiln_gpu_queue_state *queue = device->queues; queue < device->queues + KILN_GPU_QUEUE_COUNT; queue++)
        if (queue->in_flight.size)
            free_finished(queue, device->table->peek(device->native, queue->timeline));
}

static uint64_t promised_value(const kiln_gpu_object *fence) {
    kiln_mutex_lock(fence->device->submit_lock);
    uint64_t value = fence->fence.promised;
    kiln_mutex_unlock(fence->device->submit_lock);
    return value;
}

/* On failure too, the caller drops `out->fence`. */
static kiln_result acquire_promised(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_point point,
                                    kiln_gpu_fence_value *out) {
    KILN_TRY(kiln_gpu_acquire(subject, device, point.fence.bits, KILN_GPU_KIND_FENCE, &out->fence));
    out->value = point.value;
    if (point.value > promised_value(out->fence))
        return KILN_GPU_REJECT(subject, "gpu.fence", "nothing submitted to device '%s' raises fence '%s' to %llu",
                               device->label, out->fence->label, (unsigned long long)point.value);
    return KILN_OK;
}

static kiln_result resolve_batch(resolved_submission *work, const kiln_gpu_submit_desc *desc) {
    const kiln_gpu_subject *subject = &work->subject;
    kiln_gpu_device *device = work->device;
    for (uint32_t i = 0; i < desc->list_count; i++) {
        KILN_TRY(kiln_gpu_acquire(subject, device, desc->lists[i].bits, KILN_GPU_KIND_LIST, &work->lists[i]));
        work->submission.list_count++;
        if (work->lists[i]->list.queue != desc->queue)
            return KILN_GPU_REJECT(subject, "gpu.queue", "list '%s' was compiled for the %s queue, not the %s queue",
                                   work->lists[i]->label, kiln_gpu_queue_name(work->lists[i]->list.queue),
                                   kiln_gpu_queue_name(desc->queue));
    }
    for (uint32_t i = 0; i < desc->wait_count; i++) {
        kiln_gpu_device *source = desc->waits[i].device ? desc->waits[i].device : device;
        if (source->gpu != device->gpu)
            return KILN_GPU_REJECT(subject, "gpu.argument", "device '%s' belongs to another kiln_gpu", source->label);
        KILN_TRY(acquire_promised(subject, source, desc->waits[i], &work->waits[work->wait_count++]));
    }
    work->signal.value = desc->signal.value;
    if (!desc->signal.fence.bits)
        return KILN_OK;
    return kiln_gpu_acquire(subject, device, desc->signal.fence.bits, KILN_GPU_KIND_FENCE, &work->signal.fence);
}

static void add_wait(kiln_gpu_submission *submission, kiln_gpu_object *fence, uint64_t value) {
    submission->waits[submission->wait_count++] = (kiln_gpu_fence_value){fence, value};
}

static kiln_result add_waits(resolved_submission *work, const kiln_gpu_submit_extras *extras) {
    kiln_gpu_device *device = work->device;
    kiln_gpu_submission *submission = &work->submission;
    uint64_t gate_before = device->gate->fence.promised;
    for (const kiln_gpu_fence_value *wait = work->waits; wait < work->waits + work->wait_count; wait++) {
        if (wait->fence->device == device)
            add_wait(submission, wait->fence, wait->value);
        else
            KILN_TRY(kiln_gpu_relay_add(device, (kiln_gpu_relay_job){.point = *wait}));
    }
    if (extras->after)
        KILN_TRY(kiln_gpu_relay_add(device, *extras->after));
    if (device->gate->fence.promised != gate_before)
        add_wait(submission, device->gate, device->gate->fence.promised);
    if (submission->queue != KILN_GPU_QUEUE_GRAPHICS &&
        device->queues[submission->queue].uploads_seen != device->last_upload)
        add_wait(submission, device->queues[KILN_GPU_QUEUE_GRAPHICS].timeline, device->last_upload);
    /* A fence may never go back, so a signal follows the one before it even on another queue. */
    kiln_gpu_object *signal = work->signal.fence;
    if (signal && signal->fence.promised && signal->fence.queue != submission->queue)
        add_wait(submission, signal, signal->fence.promised);
    return KILN_OK;
}

/* The room was reserved. */
static void keep_alive(const resolved_submission *work, kiln_gpu_object *object) {
    kiln_gpu_queue_state *queue = &work->device->queues[work->submission.queue];
    if (object && object->device == work->device)
        kiln_gpu_vector_add(work->subject.host, &queue->in_flight,
                            &(in_flight){queue->timeline->fence.promised, kiln_gpu_retain(object)}, sizeof(in_flight));
}

/* Under the submit lock. */
static kiln_result enqueue(resolved_submission *work, kiln_gpu_submit_extras *extras) {
    kiln_gpu_device *device = work->device;
    kiln_gpu_submission *submission = &work->submission;
    kiln_gpu_queue_state *queue = &device->queues[submission->queue];
    kiln_gpu_object *signal = work->signal.fence;
    for (uint32_t i = 0; i < submission->list_count; i++) {
        KILN_TRY(kiln_gpu_check_parts(work->lists[i]));
        KILN_TRY(kiln_gpu_replay_structures(work->lists[i], &work->changes));
    }
    if (signal && work->signal.value <= signal->fence.promised)
        return KILN_GPU_REJECT(&work->subject, "gpu.fence", "fence '%s' must rise above %llu, and %llu does not",
                               signal->label, (unsigned long long)signal->fence.promised,
                               (unsigned long long)work->signal.value);
    size_t changes = KILN_GPU_LENGTH(kiln_gpu_structure_change, work->changes);
    size_t kept = changes + submission->list_count + work->wait_count + 3;
    KILN_TRY(kiln_gpu_vector_reserve(device->host, &queue->in_flight, kept * sizeof(in_flight)));
    KILN_TRY(add_waits(work, extras));
    if (signal)
        submission->signals[submission->signal_count++] = work->signal;
    extras->done = (kiln_gpu_fence_value){queue->timeline, queue->timeline->fence.promised + 1};
    submission->signals[submission->signal_count++] = extras->done;
    KILN_TRY(kiln_gpu_watch(device, device->table->submit(device->native, submission)));

    for (uint32_t i = 0; i < submission->signal_count; i++) {
        submission->signals[i].fence->fence.promised = submission->signals[i].value;
        submission->signals[i].fence->fence.queue = submission->queue;
    }
    queue->uploads_seen = device->last_upload;
    if (extras->is_upload)
        device->last_upload = extras->done.value;
    for (uint32_t i = 0; i < submission->list_count; i++)
        keep_alive(work, work->lists[i]);
    for (uint32_t i = 0; i < work->wait_count; i++)
        keep_alive(work, work->waits[i].fence);
    for (size_t i = 0; i < changes; i++)
        keep_alive(work, KILN_GPU_ITEMS(kiln_gpu_structure_change, work->changes)[i].before.contents);
    keep_alive(work, signal);
    keep_alive(work, submission->swapchain);
    keep_alive(work, submission->picture);
    device->submissions++;
    return KILN_OK;
}

/* Submits the batch unless `result` is a failure, and drops its references either way. */
static kiln_result finish_batch(resolved_submission *work, kiln_result result, kiln_gpu_submit_extras *extras) {
    if (result == KILN_OK) {
        kiln_mutex_lock(work->device->submit_lock);
        /* Presenting may not wait for a signal that the host has yet to give. */
        if (work->submission.swapchain)
            kiln_gpu_relay_drain(work->device);
        collect(work->device);
        result = enqueue(work, extras);
        kiln_gpu_end_replay(work->device->host, &work->changes, result == KILN_OK);
        kiln_mutex_unlock(work->device->submit_lock);
    }
    for (uint32_t i = 0; i < work->submission.list_count; i++)
        kiln_gpu_drop(work->lists[i]);
    for (uint32_t i = 0; i < work->wait_count; i++)
        kiln_gpu_drop(work->waits[i].fence);
    kiln_gpu_drop(work->signal.fence);
    kiln_gpu_drop(work->submission.swapchain);
    kiln_gpu_drop(work->submission.picture);
    return result;
}

static kiln_result submit(kiln_gpu_device *device, const kiln_gpu_submit_desc *desc, kiln_gpu_submit_extras *extras) {
    resolved_submission work = {.device = device, .submission.queue = desc->queue};
    KILN_TRY(kiln_gpu_enter(device, "kiln_gpu_submit", &work.subject));
    if ((unsigned)desc->queue >= KILN_GPU_QUEUE_COUNT || (desc->list_count && !desc->lists) ||
        desc->wait_count > (desc->waits ? KILN_GPU_MAX_WAITS : 0) ||
        (desc->signal.device && desc->signal.device != device))
        return KILN_GPU_REJECT(&work.subject, "gpu.desc",
                               "it needs a queue, its lists, at most %d waits, and any signal on its own device",
                               KILN_GPU_MAX_WAITS);
    kiln_gpu_object *local[LOCAL_LISTS];
    work.lists =
        desc->list_count <= LOCAL_LISTS ? local : kiln_gpu_allocate(device->host, desc->list_count, sizeof *local);
    if (!work.lists)
        return KILN_ERROR_MEMORY;
    work.submission.lists = work.lists;
    kiln_result result = finish_batch(&work, resolve_batch(&work, desc), extras);
    if (work.lists != local)
        kiln_gpu_free(device->host, work.lists);
    return result;
}

kiln_result kiln_gpu_submit(kiln_gpu_device *device, const kiln_gpu_submit_desc *desc) {
    kiln_gpu_submit_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    return submit(device, &ours, &(kiln_gpu_submit_extras){0});
}

kiln_result kiln_gpu_submit_once(kiln_gpu_device *device, const kiln_gpu_commands *commands, const char *label,
                                 kiln_gpu_submit_desc desc, kiln_gpu_submit_extras *extras) {
    kiln_gpu_list list = {0};
    KILN_TRY(kiln_gpu_compile(device, &(kiln_gpu_list_desc){.label = label, .commands = commands, .queue = desc.queue},
                              &list));
    desc.lists = &list;
    desc.list_count = 1;
    kiln_result result = submit(device, &desc, extras);
    kiln_gpu_release(device->gpu, list.bits);
    return result;
}

kiln_result kiln_gpu_run(kiln_gpu_device *device, kiln_gpu_queue queue, const kiln_gpu_commands *commands) {
    kiln_gpu_submit_extras extras = {0};
    KILN_TRY(kiln_gpu_submit_once(device, commands, __func__, (kiln_gpu_submit_desc){.queue = queue}, &extras));
    return kiln_gpu_wait_for(extras.done, KILN_GPU_FOREVER);
}

static kiln_result resolve_present(resolved_submission *work, kiln_gpu_swapchain swapchain, kiln_gpu_texture texture) {
    kiln_gpu_submission *submission = &work->submission;
    const kiln_gpu_subject *subject = &work->subject;
    KILN_TRY(kiln_gpu_acquire(subject, work->device, swapchain.bits, KILN_GPU_KIND_SWAPCHAIN, &submission->swapchain));
    KILN_TRY(kiln_gpu_acquire(subject, work->device, texture.bits, KILN_GPU_KIND_TEXTURE, &submission->picture));
    const kiln_gpu_texture_desc *desc = &submission->picture->texture;
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(desc->format);
    if (desc->shape != KILN_GPU_SHAPE_2D || desc->samples > 1 || format->depth || format->integer ||
        format->block_side > 1)
        return KILN_GPU_REJECT(subject, "gpu.usage", "'%s' is not a plain 2D colour texture", desc->label);
    return KILN_OK;
}

kiln_result kiln_gpu_present(kiln_gpu_device *device, kiln_gpu_swapchain swapchain, kiln_gpu_texture texture,
                             kiln_gpu_rect *window) {
    kiln_gpu_rect size = {0};
    resolved_submission work = {.device = device, .submission = {.queue = KILN_GPU_QUEUE_GRAPHICS, .window = &size}};
    KILN_TRY(kiln_gpu_enter(device, __func__, &work.subject));
    KILN_TRY(finish_batch(&work, resolve_present(&work, swapchain, texture), &(kiln_gpu_submit_extras){0}));
    if (window)
        *window = size;
    return KILN_OK;
}

kiln_result kiln_gpu_wait_for(kiln_gpu_fence_value point, uint64_t timeout_ns) {
    kiln_gpu_device *device = point.fence->device;
    KILN_TRY(kiln_gpu_watch(device, device->table->wait(device->native, point, timeout_ns)));
    kiln_mutex_lock(device->submit_lock);
    collect(device);
    kiln_mutex_unlock(device->submit_lock);
    if (atomic_exchange(&device->peer_lost, false))
        return KILN_GPU_FAIL(device->host, KILN_ERROR_DEVICE_LOST, "gpu.peer-lost",
                             "device '%s' still works, but one that it waited for was lost, so its results are wrong",
                             device->label);
    return KILN_OK;
}

kiln_result kiln_gpu_wait(kiln_gpu_device *device, kiln_gpu_fence fence, uint64_t value, uint64_t timeout_ns) {
    kiln_gpu_subject subject;
    kiln_gpu_fence_value point = {0};
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    kiln_result result = acquire_promised(&subject, device, (kiln_gpu_point){fence, value, NULL}, &point);
    if (result == KILN_OK)
        result = kiln_gpu_wait_for(point, timeout_ns);
    kiln_gpu_drop(point.fence);
    return result;
}

static kiln_gpu_fence_value end_of_queue(const kiln_gpu_queue_state *queue) {
    return (kiln_gpu_fence_value){queue->timeline, promised_value(queue->timeline)};
}

kiln_result kiln_gpu_wait_idle(kiln_gpu_device *device) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        KILN_TRY(kiln_gpu_wait_for(end_of_queue(&device->queues[queue]), KILN_GPU_FOREVER));
    return KILN_OK;
}

void kiln_gpu_finish_queues(kiln_gpu_device *device) {
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        kiln_gpu_watch(device,
                       device->table->wait(device->native, end_of_queue(&device->queues[queue]), KILN_GPU_FOREVER));
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        free_finished(&device->queues[queue], UINT64_MAX);
}
