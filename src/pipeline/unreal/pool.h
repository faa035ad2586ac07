/* The maps and shaders of one or more archives, each distinct one numbered once. The first copy of a hash wins. */
#ifndef KILN_UNREAL_POOL_H
#define KILN_UNREAL_POOL_H

#include "pipeline/unreal/archive.h"

typedef KILN_ARRAY(uint32_t) kiln_unreal_ids;

/* A map or a shader where it is stored. */
typedef struct kiln_unreal_origin {
    uint32_t archive, index;
} kiln_unreal_origin;

typedef struct kiln_unreal_pool {
    const kiln_unreal_archive *archives;
    size_t archive_count;
    KILN_ARRAY(kiln_unreal_origin) maps; /* By ascending hash. */
    kiln_unreal_origin *shaders;
    uint32_t shader_count;
    uint32_t **shader_ids; /* By archive, then by its own index. */
} kiln_unreal_pool;

/* Borrows the archives. */
kiln_unreal_pool kiln_unreal_pool_make(const kiln_unreal_archive *archives, size_t count);
void kiln_unreal_pool_free(kiln_unreal_pool *pool);

static inline kiln_span kiln_unreal_pool_map_hash(const kiln_unreal_pool *pool, uint32_t map) {
    kiln_unreal_origin origin = pool->maps.items[map];
    return kiln_unreal_map_hash(&pool->archives[origin.archive], origin.index);
}

static inline uint32_t kiln_unreal_pool_map_size(const kiln_unreal_pool *pool, uint32_t map) {
    kiln_unreal_origin origin = pool->maps.items[map];
    return kiln_unreal_map_size(&pool->archives[origin.archive], origin.index);
}

static inline uint32_t kiln_unreal_pool_map_shader(const kiln_unreal_pool *pool, uint32_t map, uint32_t position) {
    kiln_unreal_origin origin = pool->maps.items[map];
    return pool
        ->shader_ids[origin.archive][kiln_unreal_map_shader(&pool->archives[origin.archive], origin.index, position)];
}

static inline kiln_unreal_shader kiln_unreal_pool_shader(const kiln_unreal_pool *pool, uint32_t shader) {
    kiln_unreal_origin origin = pool->shaders[shader];
    return kiln_unreal_shader_at(&pool->archives[origin.archive], origin.index);
}

static inline const char *kiln_unreal_pool_shader_hash(const kiln_unreal_pool *pool, uint32_t shader) {
    kiln_unreal_origin origin = pool->shaders[shader];
    return kiln_unreal_record(&pool->archives[origin.archive].shader_hashes, origin.index);
}

/* Ascending and without repeats. For maps, that is the order of their hashes. */
void kiln_unreal_ids_sort(kiln_unreal_ids *ids);

/* What a set of maps holds, counting each shader once. */
typedef struct kiln_unreal_weight {
    uint32_t maps, shaders;
    uint64_t bytes;
    uint64_t own_bytes; /* Of shaders that none of the other sets has. */
} kiln_unreal_weight;

/* One weight for each set. Release with free(). */
kiln_unreal_weight *kiln_unreal_weigh(const kiln_unreal_pool *pool, const kiln_unreal_ids *sets, size_t count);

#endif
