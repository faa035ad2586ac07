/* Fences never leave the client. The server hears which submissions one must follow, and says when each is done. */
#include "render/gpu/backends/proxy/client/client.h"

enum {
    MAX_LISTS = 1 << 16
};

static proxy_fence *state_of(const kiln_gpu_object *fence) {
    return fence->native;
}

/* After a wait for work that was sent in `trip`. What was already on its way when an earlier wait ended, on any thread,
 * crossed the network beside that one, and costs no more. */
static void count_wait(proxy_link *link, uint64_t trip) {
    if (trip != link->trip)
        return;
    link->trip++;
    link->round_trips++;
}

static bool is_reached(kiln_gpu_fence_value point) {
    return state_of(point.fence)->value >= point.value;
}

/* The server runs calls in order, so it must never be sent one that waits for a later one. */
static void send_what_is_free(proxy_device *device) {
    proxy_link *link = device->link;
    for (; device->sent < device->unfinished.count && !link->is_lost; device->sent++) {
        proxy_submission *next = &device->unfinished.items[device->sent];
        if (next->gate.fence && !is_reached(next->gate))
            break;
        kiln_buffer_add(&link->batch, next->call.data, next->call.size);
        kiln_buffer_free(&next->call);
        next->trip = link->trip;
    }
    proxy_flush(link);
}

/* False if no unfinished submission reaches the point, which is then the host's to signal. */
static bool follow_signal(const proxy_device *device, kiln_gpu_fence_value point, uint64_t *after) {
    for (size_t i = 0; i < device->unfinished.count; i++) {
        const proxy_submission *earlier = &device->unfinished.items[i];
        for (uint32_t n = 0; n < earlier->signal_count; n++) {
            if (earlier->signals[n].fence == point.fence && earlier->signals[n].value >= point.value) {
                after[earlier->queue] = KILN_MAX(after[earlier->queue], device->finished + i + 1);
                return true;
            }
        }
    }
    return false;
}

/* Lets go of the link's lock meanwhile. No other submission can come between, so this one stays the last. */
static kiln_result await_verdict(proxy_device *device, const proxy_submission *added, wire_call *call) {
    proxy_question question;
    KILN_PUSH(device->unfinished, *added);
    device->sent++;
    proxy_begin_question(device->link, call, &question);
    kiln_mutex_unlock(device->link->lock);
    kiln_result result = proxy_await_result(device, &question);
    kiln_mutex_lock(device->link->lock);
    if (result != KILN_OK && device->sent) {
        device->unfinished.count--;
        device->sent--;
    }
    return result;
}

/* Under the link's lock. */
static kiln_result enqueue(proxy_device *device, const kiln_gpu_submission *submission, uint32_t *lists,
                           uint32_t list_count, uint32_t signal_count) {
    proxy_make_room(device->link);
    if (device->link->is_lost)
        return proxy_report_loss(device->link, device);
    proxy_submission added = {.queue = submission->queue, .signal_count = signal_count, .trip = device->link->trip};
    memcpy(added.signals, submission->signals, sizeof added.signals);
    uint64_t after[KILN_GPU_QUEUE_COUNT] = {0};
    for (const kiln_gpu_fence_value *wait = submission->waits; wait < submission->waits + submission->wait_count;
         wait++)
        if (!is_reached(*wait) && !follow_signal(device, *wait, after))
            added.gate = *wait;
    wire_call *call = WIRE_CALL(SUBMIT, .device = device->number,
                                .submit = WIRE(Submit, submit, .queue = submission->queue, .n_lists = list_count,
                                               .lists = lists, .n_after = KILN_GPU_QUEUE_COUNT, .after = after));
    if (device->awaits_verdicts && !added.gate.fence && device->sent == device->unfinished.count)
        return await_verdict(device, &added, call);
    proxy_put_call(&added.call, call);
    KILN_PUSH(device->unfinished, added);
    send_what_is_free(device);
    return KILN_OK;
}

static void raise_signals(const kiln_gpu_fence_value *signals, uint32_t count, uint64_t trip) {
    for (uint32_t i = 0; i < count; i++)
        *state_of(signals[i].fence) = (proxy_fence){signals[i].value, trip};
}

bool proxy_finish_oldest(proxy_device *device) {
    if (!device->sent)
        return false;
    proxy_submission *oldest = device->unfinished.items;
    raise_signals(oldest->signals, oldest->signal_count, oldest->trip);
    memmove(oldest, oldest + 1, --device->unfinished.count * sizeof *oldest);
    device->sent--;
    device->finished++;
    return true;
}

void proxy_finish_present(proxy_device *device, const kiln_gpu_submission *submission) {
    kiln_mutex_lock(device->link->lock);
    raise_signals(submission->signals, submission->signal_count, device->link->trip);
    kiln_mutex_unlock(device->link->lock);
}

kiln_result proxy_submit(proxy_device *device, const kiln_gpu_submission *submission) {
    if (submission->list_count > MAX_LISTS)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_LIMIT, "gpu.limit", "a proxy submits at most %d lists at once",
                             MAX_LISTS);
    uint32_t *lists = KILN_NEW(uint32_t, submission->list_count);
    for (uint32_t i = 0; i < submission->list_count; i++)
        lists[i] = ((const proxy_object *)submission->lists[i]->native)->number;
    kiln_mutex_lock(device->link->lock);
    kiln_result result = enqueue(device, submission, lists, submission->list_count, submission->signal_count);
    kiln_mutex_unlock(device->link->lock);
    free(lists);
    return result;
}

kiln_result proxy_run(proxy_device *device, const kiln_gpu_submission *submission, const proxy_object *list) {
    proxy_link *link = device->link;
    kiln_mutex_lock(link->lock);
    kiln_result result = enqueue(device, submission, &(uint32_t){list->number}, 1, 0);
    uint64_t trip = link->trip;
    while (device->unfinished.count && !link->is_lost)
        kiln_condition_wait(link->changed, link->lock);
    count_wait(link, trip);
    if (result == KILN_OK && device->unfinished.count)
        result = proxy_report_loss(link, device);
    kiln_mutex_unlock(link->lock);
    return result;
}

kiln_result proxy_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns) {
    proxy_device *device = native;
    proxy_link *link = device->link;
    uint64_t deadline = timeout_ns > INT64_MAX ? UINT64_MAX : kiln_clock_ns() + timeout_ns;
    kiln_mutex_lock(link->lock);
    bool blocks = timeout_ns && !is_reached(point);
    for (bool in_time = timeout_ns; in_time && !is_reached(point) && !link->is_lost;)
        in_time = kiln_condition_wait_until(link->changed, link->lock, deadline);
    if (blocks && is_reached(point))
        count_wait(link, state_of(point.fence)->trip);
    kiln_result result = is_reached(point)       ? KILN_OK
                         : !link->is_lost        ? KILN_ERROR_TIMEOUT
                         : device->has_told_loss ? KILN_ERROR_DEVICE_LOST
                                                 : proxy_report_loss(link, device);
    kiln_mutex_unlock(link->lock);
    return result;
}

kiln_result proxy_signal(void *native, kiln_gpu_fence_value point) {
    proxy_device *device = native;
    kiln_mutex_lock(device->link->lock);
    state_of(point.fence)->value = point.value;
    send_what_is_free(device);
    kiln_mutex_unlock(device->link->lock);
    return KILN_OK;
}

uint64_t proxy_peek(void *native, kiln_gpu_object *fence) {
    proxy_device *device = native;
    kiln_mutex_lock(device->link->lock);
    uint64_t value = state_of(fence)->value;
    kiln_mutex_unlock(device->link->lock);
    return value;
}
