/* Carries fences and bytes between devices, which may share no API. A device that awaits another gets a thread, which
 * waits for each job in turn and then raises the device's gate. A job only awaits work that was submitted before it,
 * so the threads cannot deadlock. */
#include "render/gpu/front.h"

static kiln_result copy_staging(const kiln_gpu_relay_job *job) {
    kiln_gpu_device *source = job->from->device, *dest = job->to->device;
    uint64_t size = job->from->buffer.size;
    void *bytes;
    KILN_TRY(source->table->map(source->native, job->from, 0, size, &bytes));
    memcpy(job->to_bytes, bytes, (size_t)size);
    if (source->table->unmap)
        KILN_TRY(source->table->unmap(source->native, job->from, 0, size));
    return dest->table->unmap ? dest->table->unmap(dest->native, job->to, 0, size) : KILN_OK;
}

static void run_job(kiln_gpu_device *device, const kiln_gpu_relay_job *job) {
    kiln_gpu_device *source = job->point.fence->device;
    kiln_result result = kiln_gpu_watch(source, source->table->wait(source->native, job->point, KILN_GPU_FOREVER));
    if (result == KILN_OK && job->from)
        result = copy_staging(job);
    if (result != KILN_OK || source->lost || source->peer_lost)
        device->peer_lost = true;
    kiln_gpu_drop(job->point.fence);
    kiln_gpu_drop(job->from);
    kiln_gpu_drop(job->to);
    /* Even after a failure: work that waits for ever would hang the device too. */
    kiln_gpu_watch(device,
                   device->table->signal(device->native, (kiln_gpu_fence_value){device->gate, job->gate_value}));
}

static void relay(void *argument) {
    kiln_gpu_device *device = argument;
    kiln_gpu *gpu = device->gpu;
    kiln_mutex_lock(gpu->lock);
    while (device->relay_jobs.size || !device->relay_stops) {
        if (!device->relay_jobs.size) {
            kiln_condition_wait(gpu->relay_changed, gpu->lock);
            continue;
        }
        kiln_gpu_relay_job job = *KILN_GPU_ITEMS(kiln_gpu_relay_job, device->relay_jobs);
        kiln_gpu_device *source = job.point.fence->device;
        kiln_mutex_unlock(gpu->lock);
        run_job(device, &job);
        kiln_mutex_lock(gpu->lock);
        kiln_gpu_vector_remove(&device->relay_jobs, 0, sizeof job);
        source->awaited--;
        kiln_condition_wake_all(gpu->relay_changed);
    }
    kiln_mutex_unlock(gpu->lock);
}

static kiln_result queue_job(kiln_gpu_device *device, kiln_gpu_relay_job job) {
    if (!device->relay && !(device->relay = kiln_thread_start(relay, device)))
        return KILN_GPU_FAIL(device->host, KILN_ERROR_IO, "gpu.thread", "no thread could be started for device '%s'",
                             device->label);
    job.gate_value = device->gate->fence.promised + 1;
    KILN_TRY(kiln_gpu_vector_add(device->host, &device->relay_jobs, &job, sizeof job));
    device->gate->fence.promised++;
    kiln_gpu_retain(job.point.fence)->device->awaited++;
    kiln_gpu_retain(job.from);
    kiln_gpu_retain(job.to);
    kiln_condition_wake_all(device->gpu->relay_changed);
    return KILN_OK;
}

kiln_result kiln_gpu_relay_add(kiln_gpu_device *device, kiln_gpu_relay_job job) {
    kiln_mutex_lock(device->gpu->lock);
    kiln_result result = queue_job(device, job);
    kiln_mutex_unlock(device->gpu->lock);
    return result;
}

void kiln_gpu_relay_drain(kiln_gpu_device *device) {
    kiln_mutex_lock(device->gpu->lock);
    while (device->relay_jobs.size)
        kiln_condition_wait(device->gpu->relay_changed, device->gpu->lock);
    kiln_mutex_unlock(device->gpu->lock);
}

void kiln_gpu_relay_stop(kiln_gpu_device *device) {
    kiln_gpu *gpu = device->gpu;
    kiln_mutex_lock(gpu->lock);
    device->relay_stops = true;
    kiln_condition_wake_all(gpu->relay_changed);
    while (device->awaited)
        kiln_condition_wait(gpu->relay_changed, gpu->lock);
    kiln_mutex_unlock(gpu->lock);
    kiln_thread_join(device->relay);
}
