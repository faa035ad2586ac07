/* Loading and saving a device's pipeline cache. */
#include "core/driver_cache.h"
#include "render/gpu/front.h"

_Static_assert(sizeof(((kiln_gpu_adapter_info *)0)->driver_id) == KILN_DRIVER_ID_SIZE, "it is stored as it is");

kiln_result kiln_gpu_pipeline_cache_load(kiln_gpu_device *device, const void *bytes, size_t size) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    if (size && !bytes)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "`bytes` is null");
    kiln_span data;
    const char *fault;
    kiln_result result = kiln_driver_cache_open(device->info.driver_id, (kiln_span){bytes, size}, &data, &fault);
    if (result) {
        kiln_report(&device->host->reporter, KILN_SEVERITY_WARNING, "gpu.pipeline-cache", KILN_NOWHERE,
                    "device '%s': a pipeline cache was discarded, because it %s", device->label, fault);
        return result == KILN_ERROR_CORRUPT ? result : KILN_ERROR_VERSION;
    }
    if (!data.size || !device->table->load_pipeline_cache)
        return KILN_OK;
    return kiln_gpu_watch(device, device->table->load_pipeline_cache(device->native, data.data, data.size));
}

static kiln_result gather(kiln_gpu_device *device, kiln_gpu_vector *out) {
    if (!kiln_gpu_vector_extend(device->host, out, KILN_DRIVER_DATA_OFFSET))
        return KILN_ERROR_MEMORY;
    if (device->table->save_pipeline_cache)
        KILN_TRY(kiln_gpu_watch(device, device->table->save_pipeline_cache(device->native, out)));
    if (!kiln_gpu_vector_extend(device->host, out, KILN_DRIVER_CACHE_OVERHEAD - KILN_DRIVER_DATA_OFFSET))
        return KILN_ERROR_MEMORY;
    kiln_driver_cache_seal(device->info.driver_id, out->data, out->size);
    return KILN_OK;
}

kiln_result kiln_gpu_pipeline_cache_save(kiln_gpu_device *device,
                                         kiln_result (*write)(void *user, const void *bytes, size_t size), void *user) {
    kiln_gpu_subject subject;
    KILN_TRY(kiln_gpu_enter(device, __func__, &subject));
    if (!write)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "`write` is null");
    kiln_gpu_vector bytes = {0};
    kiln_result result = gather(device, &bytes);
    if (result == KILN_OK)
        result = write(user, bytes.data, bytes.size);
    kiln_gpu_vector_free(device->host, &bytes);
    return result;
}
