/* Creating, describing and destroying devices. */
#include "render/gpu/front.h"

static kiln_result choose_adapter(const kiln_gpu_device *device, const kiln_gpu_device_desc *desc, uint32_t *out) {
    const kiln_gpu_backend *backend = device->backend;
    kiln_gpu_subject subject = {.host = device->host, .noun = "device", .label = device->label};
    uint32_t suitable = 0;
    for (*out = 0; *out < backend->adapter_count; ++*out) {
        const kiln_gpu_adapter_info *info = &backend->adapters[*out];
        if (!(desc->features & ~info->features) && info->max_arguments >= device->gpu->argument_count &&
            suitable++ == desc->adapter)
            return KILN_OK;
    }
    return KILN_GPU_REFUSE(&subject, suitable ? KILN_ERROR_NOT_FOUND : KILN_ERROR_UNSUPPORTED, "gpu.adapter",
                           "there is no adapter %u: %u of %u have the features 0x%x and %u shader arguments",
                           (unsigned)desc->adapter, (unsigned)suitable, (unsigned)backend->adapter_count,
                           (unsigned)desc->features, (unsigned)device->gpu->argument_count);
}

static kiln_result create_own_fence(kiln_gpu_device *device, const char *label, kiln_gpu_object **out) {
    *out = kiln_gpu_object_new(device, KILN_GPU_KIND_FENCE, label);
    return *out ? kiln_gpu_object_create(*out, &(kiln_gpu_fence_desc){.label = label}) : KILN_ERROR_MEMORY;
}

static kiln_result open_device(kiln_gpu_device *device, const kiln_gpu_device_desc *desc) {
    uint32_t adapter;
    KILN_TRY(choose_adapter(device, desc, &adapter));
    device->info = device->backend->adapters[adapter];
    /* Some drivers reserve memory for ray tracing as soon as it is enabled. */
    kiln_gpu_features asked = desc->features | desc->optional_features;
    asked |= asked & KILN_GPU_FEATURE_RAY_PIPELINES ? KILN_GPU_FEATURE_RAY_TRACING : 0;
    device->info.features &=
        asked | ~(kiln_gpu_features)(KILN_GPU_FEATURE_RAY_TRACING | KILN_GPU_FEATURE_RAY_PIPELINES);
    device->native = kiln_gpu_allocate(device->host, 1, device->table->device_size);
    if (!device->native)
        return KILN_ERROR_MEMORY;
    KILN_TRY(device->table->open_device(device->native, device->backend->native, adapter, device->info.features));
    for (kiln_gpu_queue queue = 0; queue < (kiln_gpu_queue)KILN_GPU_QUEUE_COUNT; queue++)
        KILN_TRY(create_own_fence(device, kiln_gpu_queue_name(queue), &device->queues[queue].timeline));
    KILN_TRY(create_own_fence(device, "other devices", &device->gate));
    device->object_count = 0; /* The front end's own fences are not the application's to count. */
    return KILN_OK;
}

static void close_device(kiln_gpu_device *device) {
    const kiln_gpu_host *host = device->host;
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, device->layouts); i++)
        kiln_gpu_drop(KILN_GPU_ITEMS(kiln_gpu_object *, device->layouts)[i]);
    for (int queue = 0; queue < KILN_GPU_QUEUE_COUNT; queue++) {
        kiln_gpu_drop(device->queues[queue].timeline);
        kiln_gpu_vector_free(host, &device->queues[queue].in_flight);
    }
    kiln_gpu_drop(device->gate);
    if (device->native)
        device->table->close_device(device->native);
    kiln_gpu_vector_free(host, &device->objects);
    kiln_gpu_vector_free(host, &device->layouts);
    kiln_gpu_vector_free(host, &device->relay_jobs);
    kiln_mutex_destroy(device->submit_lock);
    kiln_gpu_free(host, device->native);
    kiln_gpu_free(host, device);
}

kiln_result kiln_gpu_device_create(kiln_gpu_backend *backend, const kiln_gpu_device_desc *desc, kiln_gpu_device **out) {
    if (!backend)
        return KILN_ERROR_ARGUMENT;
    kiln_gpu *gpu = backend->gpu;
    if (!out)
        return KILN_GPU_FAIL(&gpu->host, KILN_ERROR_ARGUMENT, "gpu.argument", "kiln_gpu_device_create: `out` is null");
    *out = NULL;
    kiln_gpu_device_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    kiln_gpu_device *device = kiln_gpu_allocate(&gpu->host, 1, sizeof *device);
    if (!device)
        return KILN_ERROR_MEMORY;
    device->gpu = gpu;
    device->host = &gpu->host;
    device->backend = backend;
    device->table = backend->table;
    device->submit_lock = kiln_mutex_create();
    kiln_gpu_copy_label(device->label, ours.label);
    kiln_result result = open_device(device, &ours);
    if (result != KILN_OK) {
        close_device(device);
        return result;
    }
    kiln_mutex_lock(gpu->lock);
    device->next = gpu->devices;
    gpu->devices = device;
    kiln_mutex_unlock(gpu->lock);
    *out = device;
    return KILN_OK;
}

void kiln_gpu_device_destroy(kiln_gpu_device *device) {
    if (!device)
        return;
    kiln_gpu_relay_stop(device);
    kiln_gpu_finish_queues(device);

    kiln_mutex_lock(device->gpu->lock);
    kiln_gpu_device **link = &device->gpu->devices;
    while (*link != device)
        link = &(*link)->next;
    *link = device->next;
    kiln_mutex_unlock(device->gpu->lock);

    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, device->objects); i++) {
        const kiln_gpu_object *object = KILN_GPU_ITEMS(kiln_gpu_object *, device->objects)[i];
        if (object && device->table->note_leak && !device->lost)
            device->table->note_leak(device->native, object);
    }
    kiln_gpu_unload_all(device);
    close_device(device);
}

kiln_result kiln_gpu_device_describe(const kiln_gpu_device *device, kiln_gpu_adapter_info *out) {
    if (!device)
        return KILN_ERROR_ARGUMENT;
    if (!out)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_ARGUMENT, "gpu.argument", "%s: `out` is null", __func__);
    kiln_desc_write(out, &device->info, sizeof *out);
    return KILN_OK;
}

void kiln_gpu_device_lose(kiln_gpu_device *device) {
    if (device)
        device->lost = true;
}

kiln_result kiln_gpu_device_get_stats(kiln_gpu_device *device, kiln_gpu_stats *out) {
    if (!device)
        return KILN_ERROR_ARGUMENT;
    if (!out)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_ARGUMENT, "gpu.argument", "%s: `out` is null", __func__);
    kiln_gpu_stats stats = {.objects = device->object_count,
                            .submissions = device->submissions,
                            .draws = device->draws,
                            .binds = device->binds,
                            .pipelines = device->pipelines};
    device->table->stats(device->native, &stats);
    kiln_desc_write(out, &stats, sizeof stats);
    return KILN_OK;
}
