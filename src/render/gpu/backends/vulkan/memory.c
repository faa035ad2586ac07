/* Sub-allocation. Drivers allow few allocations, so small resources share blocks, first fit. Buffers and images never
 * share one, which makes bufferImageGranularity moot. Host-visible blocks are coherent and stay mapped. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    BLOCK_SIZE = 64 << 20
};

typedef struct gap {
    uint64_t offset, size;
} gap;

typedef struct vulkan_block {
    struct vulkan_block *next;
    vulkan_memory whole;
    bool for_images, shared;
    uint64_t used;
    size_t part_count;
    kiln_gpu_vector gaps; /* By offset. It has room for one more than the parts, so releasing never allocates. */
} vulkan_block;

/* Negative for a type that cannot be used. */
static int score_type(VkMemoryPropertyFlags flags, kiln_gpu_memory memory) {
    const VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    bool local = flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, cached = flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    if (flags & ~(mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT))
        return -1;
    if (memory == KILN_GPU_MEMORY_DEVICE)
        return local * 2 + !(flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    if (mappable & ~flags)
        return -1;
    /* Memory that is both local and mappable is often a small window. */
    return memory == KILN_GPU_MEMORY_UPLOAD ? !local * 2 + !cached : cached * 2 + !local;
}

static bool best_type(const vulkan_device *device, uint32_t allowed, kiln_gpu_memory memory, uint32_t *out) {
    const VkPhysicalDeviceMemoryProperties *properties = &device->adapter->memory;
    int best = -1;
    for (uint32_t type = 0; type < properties->memoryTypeCount; type++) {
        int score = allowed >> type & 1 ? score_type(properties->memoryTypes[type].propertyFlags, memory) : -1;
        if (score > best) {
            best = score;
            *out = type;
        }
    }
    return best >= 0;
}

static void insert_gap(vulkan_block *block, size_t index, gap added) {
    gap *gaps = KILN_GPU_ITEMS(gap, block->gaps);
    memmove(gaps + index + 1, gaps + index, block->gaps.size - index * sizeof added);
    gaps[index] = added;
    block->gaps.size += sizeof added;
}

static void remove_gap(vulkan_block *block, size_t index) {
    kiln_gpu_vector_remove(&block->gaps, index * sizeof(gap), sizeof(gap));
}

/* Leaves `out` alone if nothing fits. */
static kiln_result allocate_from_block(const vulkan_device *device, vulkan_block *block,
                                       const VkMemoryRequirements *needs, vulkan_memory *out) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(gap, block->gaps); i++) {
        gap found = KILN_GPU_ITEMS(gap, block->gaps)[i];
        uint64_t offset = kiln_gpu_align(found.offset, needs->alignment), end = found.offset + found.size;
        if (!kiln_gpu_fits(offset, needs->size, end))
            continue;
        KILN_TRY(kiln_gpu_vector_reserve(device->host, &block->gaps, (block->part_count + 2) * sizeof found));
        remove_gap(block, i);
        if (offset + needs->size < end)
            insert_gap(block, i, (gap){offset + needs->size, end - offset - needs->size});
        if (found.offset < offset)
            insert_gap(block, i, (gap){found.offset, offset - found.offset});
        block->part_count++;
        block->used += needs->size;
        unsigned char *mapped = block->whole.mapped ? block->whole.mapped + offset : NULL;
        *out = (vulkan_memory){block, block->whole.handle, block->whole.type, offset, needs->size, mapped};
        break;
    }
    return KILN_OK;
}

static void free_block(vulkan_device *device, vulkan_block *block) {
    for (vulkan_block **link = &device->blocks; *link; link = &(*link)->next) {
        if (*link == block) {
            *link = block->next;
            break;
        }
    }
    device->vk.FreeMemory(device->handle, block->whole.handle, NULL);
    kiln_gpu_vector_free(device->host, &block->gaps);
    kiln_gpu_free(device->host, block);
}

static VkResult back_block(const vulkan_device *device, const vulkan_memory_request *request, vulkan_memory *whole) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, request->dedicated, whole->size, whole->type};
    VkMemoryAllocateFlagsInfo addressed = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, info.pNext,
                                           VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
    if (device->features & KILN_GPU_FEATURE_RAY_TRACING)
        info.pNext = &addressed;
    VkDeviceMemory handle;
    VkResult result = device->vk.AllocateMemory(device->handle, &info, NULL, &handle);
    if (result != VK_SUCCESS)
        return result;
    whole->handle = handle;
    if (request->memory == KILN_GPU_MEMORY_DEVICE)
        return VK_SUCCESS;
    return device->vk.MapMemory(device->handle, handle, 0, VK_WHOLE_SIZE, 0, (void **)&whole->mapped);
}

/* Leaves `out` alone if this type of memory is full. */
static kiln_result add_block(vulkan_device *device, const vulkan_memory_request *request, uint32_t type, uint64_t size,
                             vulkan_memory *out) {
    vulkan_block *block = kiln_gpu_allocate(device->host, 1, sizeof *block);
    if (!block)
        return KILN_ERROR_MEMORY;
    *block = (vulkan_block){.next = device->blocks,
                            .whole = {.type = type, .size = size},
                            .for_images = request->for_image,
                            .shared = size > request->needs.size};
    device->blocks = block;
    VkResult backed = back_block(device, request, &block->whole);
    kiln_result result = KILN_ERROR_MEMORY;
    if (backed == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        result = KILN_OK;
    else if (backed != VK_SUCCESS)
        result = vulkan_check(device->host, backed, "allocate memory");
    else if (kiln_gpu_vector_add(device->host, &block->gaps, &(gap){0, size}, sizeof(gap)) == KILN_OK)
        result = allocate_from_block(device, block, &request->needs, out);
    if (!out->block)
        free_block(device, block);
    return result;
}

static bool is_like(const vulkan_block *block, uint32_t type, bool for_images, bool mapped) {
    return block->shared && block->whole.type == type && block->for_images == for_images &&
           (block->whole.mapped != NULL) == mapped;
}

static kiln_result allocate_in_type(vulkan_device *device, const vulkan_memory_request *request, uint32_t type,
                                    vulkan_memory *out) {
    const VkPhysicalDeviceMemoryProperties *properties = &device->adapter->memory;
    uint64_t heap_size = properties->memoryHeaps[properties->memoryTypes[type].heapIndex].size;
    uint64_t block_size = KILN_MIN((uint64_t)BLOCK_SIZE, heap_size / 8), size = request->needs.size;
    if (!request->alone && !request->dedicated && size <= block_size / 2) {
        for (vulkan_block *block = device->blocks; block && !out->block; block = block->next)
            if (is_like(block, type, request->for_image, request->memory != KILN_GPU_MEMORY_DEVICE))
                KILN_TRY(allocate_from_block(device, block, &request->needs, out));
        if (!out->block)
            KILN_TRY(add_block(device, request, type, block_size, out));
    }
    if (out->block || size > heap_size || size > device->adapter->max_allocation)
        return KILN_OK;
    return add_block(device, request, type, size, out);
}

kiln_result vulkan_allocate(vulkan_device *device, const vulkan_memory_request *request, vulkan_memory *out) {
    kiln_result result = KILN_OK;
    uint32_t allowed = request->needs.memoryTypeBits, type = 0;
    *out = (vulkan_memory){0};
    kiln_mutex_lock(device->memory_lock);
    /* When the best type is full, a slower one is better than a failure. */
    while (result == KILN_OK && !out->block && best_type(device, allowed, request->memory, &type)) {
        result = allocate_in_type(device, request, type, out);
        allowed &= ~(1U << type);
    }
    kiln_mutex_unlock(device->memory_lock);
    if (result != KILN_OK || out->block)
        return result;
    return KILN_GPU_FAIL(device->host, KILN_ERROR_MEMORY, "gpu.memory", "the device has no %llu bytes left for '%s'",
                         (unsigned long long)request->needs.size, request->label);
}

static void return_part(vulkan_block *block, gap freed) {
    const gap *gaps = KILN_GPU_ITEMS(gap, block->gaps);
    size_t at = 0, count = KILN_GPU_LENGTH(gap, block->gaps);
    block->part_count--;
    block->used -= freed.size;
    while (at < count && gaps[at].offset < freed.offset)
        at++;
    if (at < count && gaps[at].offset == freed.offset + freed.size) {
        freed.size += gaps[at].size;
        remove_gap(block, at);
    }
    if (at && gaps[at - 1].offset + gaps[at - 1].size == freed.offset) {
        at--;
        freed = (gap){gaps[at].offset, gaps[at].size + freed.size};
        remove_gap(block, at);
    }
    insert_gap(block, at, freed);
}

/* One empty block of each sort is kept, so that a buffer made every frame does not go to the driver every frame. */
static bool is_worth_keeping(const vulkan_device *device, const vulkan_block *empty) {
    for (const vulkan_block *other = device->blocks; other; other = other->next)
        if (other != empty && !other->part_count &&
            is_like(other, empty->whole.type, empty->for_images, empty->whole.mapped != NULL))
            return false;
    return empty->shared;
}

void vulkan_release(vulkan_device *device, const vulkan_memory *memory) {
    vulkan_block *block = memory->block;
    if (!block)
        return;
    kiln_mutex_lock(device->memory_lock);
    return_part(block, (gap){memory->offset, memory->size});
    if (!block->part_count && !is_worth_keeping(device, block))
        free_block(device, block);
    kiln_mutex_unlock(device->memory_lock);
}

void vulkan_release_blocks(vulkan_device *device) {
    while (device->blocks)
        free_block(device, device->blocks);
}

void vulkan_stats(void *native, kiln_gpu_stats *stats) {
    vulkan_device *device = native;
    kiln_mutex_lock(device->memory_lock);
    for (const vulkan_block *block = device->blocks; block; block = block->next) {
        stats->memory_blocks++;
        stats->memory_reserved += block->whole.size;
        stats->memory_used += block->used;
    }
    kiln_mutex_unlock(device->memory_lock);
    stats->pipeline_cache_hits = device->pipeline_cache_hits;
    stats->descriptor_sets = device->descriptor_sets;
}
