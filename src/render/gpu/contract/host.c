#include "render/gpu/contract/host.h"

void *kiln_gpu_check_memory(const kiln_gpu_host *host, void *memory) {
    if (!memory)
        kiln_report(&host->reporter, KILN_SEVERITY_ERROR, "gpu.memory", KILN_NOWHERE, "out of host memory");
    return memory;
}

void *kiln_gpu_allocate(const kiln_gpu_host *host, size_t count, size_t size) {
    return kiln_gpu_check_memory(host, kiln_allocator_zeroed(&host->allocator, count, size));
}

void kiln_gpu_free(const kiln_gpu_host *host, void *memory) {
    kiln_allocator_release(&host->allocator, memory);
}

kiln_result kiln_gpu_vector_reserve(const kiln_gpu_host *host, kiln_gpu_vector *vector, size_t size) {
    if (vector->data && size <= vector->capacity - vector->size)
        return KILN_OK;
    size_t capacity = size > SIZE_MAX / 2 ? SIZE_MAX : KILN_MAX(vector->size + size, vector->capacity * 2 + 256);
    void *data = kiln_allocator_resize(&host->allocator, vector->data, vector->size, capacity);
    if (!kiln_gpu_check_memory(host, data))
        return KILN_ERROR_MEMORY;
    vector->data = data;
    vector->capacity = capacity;
    return KILN_OK;
}

kiln_result kiln_gpu_vector_add(const kiln_gpu_host *host, kiln_gpu_vector *vector, const void *bytes, size_t size) {
    void *end = kiln_gpu_vector_extend(host, vector, size);
    if (end && size)
        memcpy(end, bytes, size);
    return end ? KILN_OK : KILN_ERROR_MEMORY;
}

void kiln_gpu_vector_remove(kiln_gpu_vector *vector, size_t offset, size_t size) {
    vector->size -= size;
    if (size)
        memmove(vector->data + offset, vector->data + offset + size, vector->size - offset);
}

void kiln_gpu_vector_free(const kiln_gpu_host *host, kiln_gpu_vector *vector) {
    kiln_gpu_free(host, vector->data);
    *vector = (kiln_gpu_vector){0};
}
