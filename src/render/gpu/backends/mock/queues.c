/* Queues and fences. Order between queues is tracked with vector clocks: a signal carries what its queue knew, and a
 * wait, by a queue or by the host, learns it. */
#include "render/gpu/backends/mock/mock.h"

enum {
    MAX_PENDING = 64 /* A program that never waits must not pile up work. */
};

typedef struct signal_entry {
    uint64_t value;
    mock_clock tells;
} signal_entry;

static void learn(mock_clock *clock, const mock_clock *other) {
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++)
        clock->serials[queue] = KILN_MAX(clock->serials[queue], other->serials[queue]);
}

static void learn_from_fence(mock_clock *clock, kiln_gpu_fence_value point) {
    const mock_fence *fence = point.fence->native;
    for (size_t i = 0; point.value > fence->settled && i < KILN_GPU_LENGTH(signal_entry, fence->signals); i++) {
        const signal_entry *entry = &KILN_GPU_ITEMS(signal_entry, fence->signals)[i];
        if (entry->value >= point.value) {
            learn(clock, &entry->tells);
            return;
        }
    }
}

static void forget_settled(const mock_device *device, mock_fence *fence) {
    size_t count = 0;
    for (; count < KILN_GPU_LENGTH(signal_entry, fence->signals); count++) {
        const signal_entry *entry = &KILN_GPU_ITEMS(signal_entry, fence->signals)[count];
        mock_clock both = device->host_knows;
        learn(&both, &entry->tells);
        if (memcmp(&both, &device->host_knows, sizeof both) != 0)
            break;
        fence->settled = entry->value;
    }
    kiln_gpu_vector_remove(&fence->signals, 0, count * sizeof(signal_entry));
}

static bool is_reached(kiln_gpu_fence_value point) {
    return ((mock_fence *)point.fence->native)->value >= point.value;
}

static void run(mock_device *device, const kiln_gpu_submission *submission) {
    for (uint32_t i = 0; i < submission->list_count; i++) {
        mock_execute(device, submission->lists[i]);
        ((mock_list *)submission->lists[i]->native)->pending--;
    }
    for (uint32_t i = 0; i < submission->signal_count; i++)
        ((mock_fence *)submission->signals[i].fence->native)->value = submission->signals[i].value;
    kiln_gpu_free(device->host, (void *)submission->lists);
    kiln_condition_wake_all(device->progress);
}

/* Runs the oldest submission that is free to go, if any is. */
static bool run_one(mock_device *device) {
    bool blocked[KILN_GPU_QUEUE_COUNT] = {0};
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_submission, device->pending); i++) {
        const kiln_gpu_submission *submission = &KILN_GPU_ITEMS(kiln_gpu_submission, device->pending)[i];
        for (uint32_t wait = 0; wait < submission->wait_count; wait++)
            blocked[submission->queue] |= !is_reached(submission->waits[wait]);
        if (!blocked[submission->queue]) {
            run(device, submission);
            kiln_gpu_vector_remove(&device->pending, i * sizeof *submission, sizeof *submission);
            return true;
        }
    }
    return false;
}

static kiln_result check_submission(mock_check *check, const kiln_gpu_submission *submission) {
    learn(&check->knows, &check->device->host_knows);
    for (uint32_t i = 0; i < submission->wait_count; i++)
        learn_from_fence(&check->knows, submission->waits[i]);
    check->knows.serials[check->queue]++;
    for (uint32_t i = 0; i < submission->list_count; i++)
        KILN_TRY(mock_check_list(check, submission->lists[i]));
    if (!submission->picture)
        return KILN_OK;
    check->list = submission->swapchain->label;
    check->name = "present";
    *submission->window =
        (kiln_gpu_rect){0, 0, submission->picture->texture.width, submission->picture->texture.height};
    return mock_use_texture(check, submission->picture, (kiln_gpu_subresources){0, 1, 0, 1}, NULL,
                            KILN_GPU_STATE_COPY_SOURCE);
}

static kiln_result enqueue(mock_device *device, kiln_gpu_submission submission, const mock_clock *knows) {
    const kiln_gpu_host *host = device->host;
    KILN_TRY(kiln_gpu_vector_reserve(host, &device->pending, sizeof submission));
    for (uint32_t i = 0; i < submission.signal_count; i++) {
        mock_fence *fence = submission.signals[i].fence->native;
        forget_settled(device, fence);
        KILN_TRY(kiln_gpu_vector_reserve(host, &fence->signals, sizeof(signal_entry)));
    }
    kiln_gpu_object **lists = kiln_gpu_allocate(host, submission.list_count, sizeof *lists);
    if (!lists)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < submission.list_count; i++) {
        lists[i] = submission.lists[i];
        ((mock_list *)lists[i]->native)->pending++;
    }
    submission.lists = lists;
    for (uint32_t i = 0; i < submission.signal_count; i++)
        kiln_gpu_vector_add(host, &((mock_fence *)submission.signals[i].fence->native)->signals,
                            &(signal_entry){submission.signals[i].value, *knows}, sizeof(signal_entry));
    kiln_gpu_vector_add(host, &device->pending, &submission, sizeof submission);
    device->queue_knows[submission.queue] = *knows;
    return KILN_OK;
}

kiln_result mock_submit(void *native, const kiln_gpu_submission *submission) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    device->attempts++;
    mock_check check = {.device = device, .queue = submission->queue, .knows = device->queue_knows[submission->queue]};
    kiln_result result = check_submission(&check, submission);
    if (result == KILN_OK)
        result = enqueue(device, *submission, &check.knows);
    mock_end_check(&check, result == KILN_OK);
    while (KILN_GPU_LENGTH(kiln_gpu_submission, device->pending) > MAX_PENDING && run_one(device))
        continue;
    kiln_mutex_unlock(device->lock);
    return result;
}

kiln_result mock_wait(void *native, kiln_gpu_fence_value point, uint64_t timeout_ns) {
    mock_device *device = native;
    uint64_t deadline = timeout_ns > INT64_MAX ? UINT64_MAX : kiln_clock_ns() + timeout_ns;
    kiln_mutex_lock(device->lock);
    bool reached = is_reached(point);
    /* A poll sees the work unfinished, and lets it move on a step. */
    if (!reached && !timeout_ns)
        run_one(device);
    for (bool in_time = timeout_ns; !reached && in_time; reached = is_reached(point))
        if (!run_one(device))
            in_time = kiln_condition_wait_until(device->progress, device->lock, deadline);
    if (reached)
        learn_from_fence(&device->host_knows, point);
    kiln_mutex_unlock(device->lock);
    return reached ? KILN_OK : KILN_ERROR_TIMEOUT;
}

kiln_result mock_signal(void *native, kiln_gpu_fence_value point) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    ((mock_fence *)point.fence->native)->value = point.value;
    kiln_condition_wake_all(device->progress);
    kiln_mutex_unlock(device->lock);
    return KILN_OK;
}

uint64_t mock_peek(void *native, kiln_gpu_object *fence) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    uint64_t value = ((mock_fence *)fence->native)->value;
    kiln_mutex_unlock(device->lock);
    return value;
}
