#include "core/base.h"

#include <stdlib.h>
#include <string.h>

const char *kiln_result_name(kiln_result result) {
    switch (result) {
    case KILN_OK: return "ok";
    case KILN_ERROR_ARGUMENT: return "invalid argument";
    case KILN_ERROR_INPUT: return "invalid input";
    case KILN_ERROR_NOT_FOUND: return "not found";
    case KILN_ERROR_PRUNED: return "pruned by a rule";
    case KILN_ERROR_IO: return "input or output failed";
    case KILN_ERROR_CORRUPT: return "damaged data";
    case KILN_ERROR_VERSION: return "wrong version";
    case KILN_ERROR_MEMORY: return "out of memory";
    case KILN_ERROR_LIMIT: return "over a limit";
    case KILN_ERROR_UNSUPPORTED: return "not supported";
    case KILN_ERROR_COMPILE: return "compilation failed";
    case KILN_ERROR_CANCELLED: return "cancelled";
    case KILN_ERROR_TIMEOUT: return "timed out";
    case KILN_ERROR_HANDLE: return "invalid handle";
    case KILN_ERROR_DEVICE_LOST: return "device lost";
    case KILN_ERROR_OUT_OF_DATE: return "out of date";
    }
    return "unknown result";
}

const char *kiln_stage_name(kiln_stage stage) {
    static const char *const names[KILN_STAGE_COUNT] = {
        "unknown", "vertex",         "hull",         "domain",  "geometry",    "pixel", "compute",  "task",
        "mesh",    "ray_generation", "intersection", "any_hit", "closest_hit", "miss",  "callable",
    };
    return names[(unsigned)stage < KILN_STAGE_COUNT ? stage : KILN_STAGE_UNKNOWN];
}

static size_t shared_size(const void *theirs, size_t our_size) {
    uint32_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    return their_size == 0 || their_size > our_size ? our_size : their_size;
}

void kiln_desc_read(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    if (theirs)
        memcpy(ours, theirs, shared_size(theirs, our_size));
}

void kiln_desc_write(void *theirs, const void *ours, size_t our_size) {
    size_t size = shared_size(theirs, our_size);
    if (size > sizeof(uint32_t))
        memcpy((char *)theirs + sizeof(uint32_t), (const char *)ours + sizeof(uint32_t), size - sizeof(uint32_t));
}

static bool is_custom(const kiln_allocator *allocator) {
    return allocator && allocator->allocate;
}

void *kiln_allocator_allocate(const kiln_allocator *allocator, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = size ? size : 1;
    return is_custom(allocator) ? allocator->allocate(allocator->user, size) : malloc(size);
}

void *kiln_allocator_zeroed(const kiln_allocator *allocator, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size)
        return NULL;
    if (!is_custom(allocator))
        return calloc(1, KILN_MAX(count * size, 1));
    void *memory = kiln_allocator_allocate(allocator, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *kiln_allocator_resize(const kiln_allocator *allocator, void *memory, size_t kept, size_t size) {
    void *resized = kiln_allocator_allocate(allocator, size);
    if (!resized)
        return NULL;
    if (kept)
        memcpy(resized, memory, kept);
    kiln_allocator_release(allocator, memory);
    return resized;
}

void *kiln_allocator_grow(const kiln_allocator *allocator, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    size_t wanted = 2 * count + 16;
    void *grown = kiln_allocator_resize(allocator, items, count * size, wanted * size);
    *capacity = grown ? wanted : *capacity;
    return grown;
}

void kiln_allocator_release(const kiln_allocator *allocator, void *memory) {
    if (!is_custom(allocator))
        free(memory);
    else if (memory && allocator->release)
        allocator->release(allocator->user, memory);
}
