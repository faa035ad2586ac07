/* The application's allocator and reporter, as the front end and the back ends use them. */
#ifndef KILN_RENDER_GPU_CONTRACT_HOST_H
#define KILN_RENDER_GPU_CONTRACT_HOST_H

#include "core/report.h"

#include <string.h>

typedef struct kiln_gpu_host {
    kiln_allocator allocator;
    kiln_reporter reporter;
} kiln_gpu_host;

#define KILN_GPU_FAIL(host, result, id, ...) KILN_FAIL(&(host)->reporter, (result), (id), KILN_NOWHERE, __VA_ARGS__)

/* Gives `memory` back, and reports it if it is null. */
void *kiln_gpu_check_memory(const kiln_gpu_host *host, void *memory);
/* Zeroed. Reports a failure, so the caller only returns KILN_ERROR_MEMORY. */
void *kiln_gpu_allocate(const kiln_gpu_host *host, size_t count, size_t size);
void kiln_gpu_free(const kiln_gpu_host *host, void *memory);

/* Growing bytes, which serve as an array of any one type. All zero is empty. */
typedef struct kiln_gpu_vector {
    unsigned char *data;
    size_t size, capacity;
} kiln_gpu_vector;

#define KILN_GPU_ITEMS(type, vector) ((type *)(void *)(vector).data)
#define KILN_GPU_LENGTH(type, vector) ((vector).size / sizeof(type))

/* Makes room for `size` more bytes. Reports a failure. */
kiln_result kiln_gpu_vector_reserve(const kiln_gpu_host *host, kiln_gpu_vector *vector, size_t size);
kiln_result kiln_gpu_vector_add(const kiln_gpu_host *host, kiln_gpu_vector *vector, const void *bytes, size_t size);
void kiln_gpu_vector_remove(kiln_gpu_vector *vector, size_t offset, size_t size);
void kiln_gpu_vector_free(const kiln_gpu_host *host, kiln_gpu_vector *vector);

/* The new bytes, which are not initialised, or null. */
static inline void *kiln_gpu_vector_extend(const kiln_gpu_host *host, kiln_gpu_vector *vector, size_t size) {
    if ((!vector->data || size > vector->capacity - vector->size) &&
        kiln_gpu_vector_reserve(host, vector, size) != KILN_OK)
        return NULL;
    vector->size += size;
    return vector->data + vector->size - size;
}

/* For the few functions on the path of every draw. */
#if defined(__GNUC__)
#define KILN_GPU_HOT static inline __attribute__((always_inline))
#else
#define KILN_GPU_HOT static inline
#endif

/* The number of the lowest bit that is set; there must be one. */
static inline uint32_t kiln_gpu_lowest_bit(uint32_t bits) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctz(bits);
#else
    uint32_t index = 0;
    while (!(bits >> index & 1))
        index++;
    return index;
#endif
}

/* `alignment` is a power of two. */
static inline uint64_t kiln_gpu_align(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

/* Whether `size` from `offset` lies within `total`, without overflow. */
static inline bool kiln_gpu_fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

#endif
