/* The kiln_gpu, and loading back ends into it. */
#include "render/gpu/front.h"

#include <stdio.h>

enum {
    DEFAULT_ARGUMENT_COUNT = 4
};

kiln_result kiln_gpu_create(const kiln_gpu_desc *desc, kiln_gpu **out) {
    kiln_gpu_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    kiln_gpu_host host = {ours.allocator, ours.reporter};
    if (!out)
        return KILN_GPU_FAIL(&host, KILN_ERROR_ARGUMENT, "gpu.argument", "kiln_gpu_create: `out` is null");
    *out = NULL;
    if (ours.argument_count > KILN_GPU_MAX_ARGUMENTS)
        return KILN_GPU_FAIL(&host, KILN_ERROR_LIMIT, "gpu.limit", "%u shader arguments were asked for; the most is %d",
                             (unsigned)ours.argument_count, KILN_GPU_MAX_ARGUMENTS);
    size_t folder_size = ours.plugin_folder ? strlen(ours.plugin_folder) + 1 : 0;
    kiln_gpu *gpu = kiln_gpu_allocate(&host, 1, sizeof *gpu + folder_size);
    if (!gpu)
        return KILN_ERROR_MEMORY;
    gpu->host = host;
    gpu->argument_count = ours.argument_count ? ours.argument_count : DEFAULT_ARGUMENT_COUNT;
    gpu->plugin_folder = ours.plugin_folder ? memcpy(gpu + 1, ours.plugin_folder, folder_size) : NULL;
    gpu->lock = kiln_mutex_create();
    gpu->relay_changed = kiln_condition_create();
    *out = gpu;
    return KILN_OK;
}

static void close_backend(kiln_gpu_backend *backend) {
    const kiln_gpu_host *host = &backend->gpu->host;
    if (backend->native)
        backend->table->close(backend->native);
    kiln_gpu_free(host, backend->native);
    kiln_plugin_close(&backend->plugin);
    kiln_gpu_free(host, backend);
}

void kiln_gpu_destroy(kiln_gpu *gpu) {
    if (!gpu)
        return;
    kiln_gpu_release_leaks(gpu);
    while (gpu->backends)
        kiln_gpu_backend_unload(gpu->backends);
    kiln_gpu_host host = gpu->host;
    kiln_gpu_vector_free(&host, &gpu->slots);
    kiln_condition_destroy(gpu->relay_changed);
    kiln_mutex_destroy(gpu->lock);
    kiln_gpu_free(&host, gpu);
}

static bool is_complete(const kiln_gpu_backend_table *table) {
    return table->open && table->close && table->open_device && table->close_device && table->format_usage &&
           table->stats && table->footprint && table->map && table->read_timer && table->finish_list && table->submit &&
           table->wait && table->signal && table->peek;
}

static kiln_result open_plugin(kiln_gpu_backend *backend, const char *name) {
    kiln_gpu_subject subject = {.host = &backend->gpu->host, .noun = "back end", .label = name};
    char file[256];
    snprintf(file, sizeof file, "kiln-gpu-%s", name);
    if (strpbrk(name, "/\\") ? !kiln_plugin_open(&backend->plugin, name)
                             : !kiln_plugin_open_in(&backend->plugin, backend->gpu->plugin_folder, file))
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_NOT_FOUND, "gpu.backend.missing", "%s", backend->plugin.error);

    typedef const kiln_gpu_backend_table *entry_function(void);
    entry_function *entry = (entry_function *)kiln_plugin_find(&backend->plugin, "kiln_gpu_backend_entry");
    const kiln_gpu_backend_table *table = entry ? entry() : NULL;
    if (!table)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_INPUT, "gpu.backend.invalid", "this is not a Kiln GPU back end");
    if (table->version != KILN_GPU_BACKEND_VERSION || table->size != sizeof *table)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_VERSION, "gpu.backend.version",
                               "it has interface version %u (%u bytes), and this Kiln needs version %d (%zu bytes)",
                               (unsigned)table->version, (unsigned)table->size, KILN_GPU_BACKEND_VERSION,
                               sizeof *table);
    if (!is_complete(table))
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_INPUT, "gpu.backend.invalid", "its table lacks a function");
    backend->table = table;
    return KILN_OK;
}

static kiln_result open_backend(kiln_gpu_backend *backend, const kiln_gpu_backend_desc *desc) {
    const kiln_gpu_host *host = &backend->gpu->host;
    KILN_TRY(open_plugin(backend, desc->name));
    backend->native = kiln_gpu_allocate(host, 1, backend->table->instance_size);
    if (!backend->native)
        return KILN_ERROR_MEMORY;
    return backend->table->open(backend->native, host, desc, &backend->adapters, &backend->adapter_count);
}

kiln_result kiln_gpu_backend_load(kiln_gpu *gpu, const kiln_gpu_backend_desc *desc, kiln_gpu_backend **out) {
    if (!gpu)
        return KILN_ERROR_ARGUMENT;
    if (!out)
        return KILN_GPU_FAIL(&gpu->host, KILN_ERROR_ARGUMENT, "gpu.argument", "kiln_gpu_backend_load: `out` is null");
    *out = NULL;
    kiln_gpu_backend_desc ours;
    kiln_desc_read(&ours, sizeof ours, desc);
    ours.name = ours.name ? ours.name : "vulkan";
    kiln_gpu_backend *backend = kiln_gpu_allocate(&gpu->host, 1, sizeof *backend);
    if (!backend)
        return KILN_ERROR_MEMORY;
    backend->gpu = gpu;
    kiln_result result = open_backend(backend, &ours);
    if (result != KILN_OK) {
        close_backend(backend);
        return result;
    }
    kiln_mutex_lock(gpu->lock);
    backend->next = gpu->backends;
    gpu->backends = backend;
    kiln_mutex_unlock(gpu->lock);
    *out = backend;
    return KILN_OK;
}

static kiln_gpu_device *any_device_of(const kiln_gpu_backend *backend) {
    kiln_mutex_lock(backend->gpu->lock);
    kiln_gpu_device *device = backend->gpu->devices;
    while (device && device->backend != backend)
        device = device->next;
    kiln_mutex_unlock(backend->gpu->lock);
    return device;
}

void kiln_gpu_backend_unload(kiln_gpu_backend *backend) {
    if (!backend)
        return;
    for (kiln_gpu_device *device; (device = any_device_of(backend));)
        kiln_gpu_device_destroy(device);
    kiln_gpu *gpu = backend->gpu;
    kiln_mutex_lock(gpu->lock);
    kiln_gpu_backend **link = &gpu->backends;
    while (*link != backend)
        link = &(*link)->next;
    *link = backend->next;
    kiln_mutex_unlock(gpu->lock);
    close_backend(backend);
}

uint32_t kiln_gpu_adapter_count(const kiln_gpu_backend *backend) {
    return backend ? backend->adapter_count : 0;
}

kiln_result kiln_gpu_adapter_describe(const kiln_gpu_backend *backend, uint32_t index, kiln_gpu_adapter_info *out) {
    if (!backend)
        return KILN_ERROR_ARGUMENT;
    if (!out || index >= backend->adapter_count)
        return KILN_GPU_FAIL(&backend->gpu->host, KILN_ERROR_ARGUMENT, "gpu.argument",
                             "kiln_gpu_adapter_describe: needs `out` and an index below %u",
                             (unsigned)backend->adapter_count);
    kiln_desc_write(out, &backend->adapters[index], sizeof *out);
    return KILN_OK;
}
