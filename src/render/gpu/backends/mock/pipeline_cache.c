/* The mock's pipeline cache holds a checksum of each pipeline's shaders, which is enough to count hits. */
#include "core/checksum.h"
#include "render/gpu/backends/mock/mock.h"

static kiln_result remember(mock_device *device, uint64_t key, bool count_hit) {
    kiln_mutex_lock(device->lock);
    size_t at = 0, count = KILN_GPU_LENGTH(uint64_t, device->pipeline_cache);
    while (at < count && KILN_GPU_ITEMS(uint64_t, device->pipeline_cache)[at] != key)
        at++;
    device->pipeline_cache_hits += count_hit && at < count;
    kiln_result result =
        at < count ? KILN_OK : kiln_gpu_vector_add(device->host, &device->pipeline_cache, &key, sizeof key);
    kiln_mutex_unlock(device->lock);
    return result;
}

static uint64_t add_shader(uint64_t key, const kiln_gpu_shader *shader) {
    if (!shader->code)
        return key;
    uint64_t parts[] = {
        key, kiln_checksum(shader->code, shader->size), kiln_checksum(shader->entry, strlen(shader->entry)),
        kiln_checksum(shader->specializations, shader->specialization_count * sizeof *shader->specializations)};
    return kiln_checksum(parts, sizeof parts);
}

kiln_result mock_create_pipeline(void *native, kiln_gpu_object *object, const void *desc) {
    (void)object;
    const kiln_gpu_pipeline_desc *pipeline = desc;
    uint64_t key = add_shader(add_shader(add_shader(0, &pipeline->compute), &pipeline->vertex), &pipeline->pixel);
    for (uint32_t i = 0; i < pipeline->ray_group_count; i++)
        for (kiln_stage stage = KILN_STAGE_RAY_GENERATION; stage <= KILN_STAGE_CALLABLE; stage++)
            key = add_shader(key, kiln_gpu_group_shader(&pipeline->ray_groups[i], stage));
    return remember(native, key, true);
}

kiln_result mock_load_pipeline_cache(void *native, const void *bytes, size_t size) {
    for (uint64_t key; size >= sizeof key; size -= sizeof key) {
        memcpy(&key, (const char *)bytes + size - sizeof key, sizeof key);
        KILN_TRY(remember(native, key, false));
    }
    return KILN_OK;
}

kiln_result mock_save_pipeline_cache(void *native, kiln_gpu_vector *out) {
    mock_device *device = native;
    kiln_mutex_lock(device->lock);
    const kiln_gpu_vector *keys = &device->pipeline_cache;
    kiln_result result = keys->size ? kiln_gpu_vector_add(device->host, out, keys->data, keys->size) : KILN_OK;
    kiln_mutex_unlock(device->lock);
    return result;
}
