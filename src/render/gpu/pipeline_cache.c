/* The stored form of a driver's pipeline cache. Drivers trust such data, so nothing reaches one unless it is whole and
 * its own. Little-endian:
 *
 *     "KGPC"  version:u32  driver_id:32 bytes  the driver's data  XXH3 of all before:u64 */
#include "core/checksum.h"
#include "core/cursor.h"
#include "render/gpu/front.h"

enum {
    VERSION = 1,
    ID_OFFSET = 8,
    HEADER_SIZE = ID_OFFSET + sizeof(((kiln_gpu_adapter_info *)0)->driver_id),
    CHECKSUM_SIZE = 8,
};

static const char magic[4] = {'K', 'G', 'P', 'C'};

static kiln_result discard(const kiln_gpu_device *device, kiln_result result, const char *why) {
    kiln_report(&device->host->reporter, KILN_SEVERITY_WARNING, "gpu.pipeline-cache", KILN_NOWHERE,
                "device '%s': a pipeline cache was discarded, because it %s", device->label, why);
    return result;
}

kiln_result kiln_gpu_pipeline_cache_load(kiln_gpu_device *device, const void *bytes, size_t size) {
    kiln_gpu_subject subject;
    KILN_GPU_TRY(kiln_gpu_enter(device, __func__, &subject));
    const unsigned char *data = bytes;
    if (size && !data)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "`bytes` is null");
    if (size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(data, magic, sizeof magic) != 0)
        return discard(device, KILN_ERROR_CORRUPT, "is damaged");
    if (kiln_load_u32(data + sizeof magic) != VERSION)
        return discard(device, KILN_ERROR_VERSION, "is from another version of Kiln");
    size -= CHECKSUM_SIZE;
    if (kiln_load_u64(data + size) != kiln_checksum(data, size))
        return discard(device, KILN_ERROR_CORRUPT, "is damaged");
    if (memcmp(data + ID_OFFSET, device->info.driver_id, sizeof device->info.driver_id) != 0)
        return discard(device, KILN_ERROR_VERSION, "is from another driver or GPU");
    if (size == HEADER_SIZE || !device->table->load_pipeline_cache)
        return KILN_OK;
    return kiln_gpu_watch(device,
                          device->table->load_pipeline_cache(device->native, data + HEADER_SIZE, size - HEADER_SIZE));
}

static kiln_result gather(kiln_gpu_device *device, kiln_gpu_vector *out) {
    unsigned char header[HEADER_SIZE], end[CHECKSUM_SIZE];
    memcpy(header, magic, sizeof magic);
    kiln_store_u32(header + sizeof magic, VERSION);
    memcpy(header + ID_OFFSET, device->info.driver_id, sizeof device->info.driver_id);
    if (!kiln_gpu_vector_add(device->host, out, header, sizeof header))
        return KILN_ERROR_MEMORY;
    if (device->table->save_pipeline_cache)
        KILN_GPU_TRY(kiln_gpu_watch(device, device->table->save_pipeline_cache(device->native, out)));
    uint64_t checksum = kiln_checksum(out->data, out->size);
    kiln_store_u32(end, (uint32_t)checksum);
    kiln_store_u32(end + 4, (uint32_t)(checksum >> 32));
    return kiln_gpu_vector_add(device->host, out, end, sizeof end) ? KILN_OK : KILN_ERROR_MEMORY;
}

kiln_result kiln_gpu_pipeline_cache_save(kiln_gpu_device *device,
                                         kiln_result (*write)(void *user, const void *bytes, size_t size), void *user) {
    kiln_gpu_subject subject;
    KILN_GPU_TRY(kiln_gpu_enter(device, __func__, &subject));
    if (!write)
        return KILN_GPU_REJECT(&subject, "gpu.argument", "`write` is null");
    kiln_gpu_vector bytes = {0};
    kiln_result result = gather(device, &bytes);
    if (result == KILN_OK)
        result = write(user, bytes.data, bytes.size);
    kiln_gpu_vector_free(device->host, &bytes);
    return result;
}
