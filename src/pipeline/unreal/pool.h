/* The maps and shaders of one or more archives, under ids. The first copy of a hash wins. */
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
    /* Shaders are numbered through all archives. */
    uint32_t *first_ids; /* By archive. */
    uint32_t id_count;
    uint32_t *first_copy; /* By id. Null, which saves a cache miss for each look-up, if no hash is there twice. */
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

static inline uint32_t kiln_unreal_pool_id(const kiln_unreal_pool *pool, uint32_t archive, uint32_t shader) {
    uint32_t id = pool->first_ids[archive] + shader;
    return pool->first_copy ? pool->first_copy[id] : id;
}

static inline uint32_t kiln_unreal_pool_map_shader(const kiln_unreal_pool *pool, uint32_t map, uint32_t position) {
    kiln_unreal_origin origin = pool->maps.items[map];
    return kiln_unreal_pool_id(pool, origin.archive,
                               kiln_unreal_map_shader(&pool->archives[origin.archive], origin.index, position));
}

static inline kiln_unreal_origin kiln_unreal_pool_origin(const kiln_unreal_pool *pool, uint32_t shader) {
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)pool->archive_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (pool->first_ids[middle] <= shader)
            low = middle;
        else
            high = middle;
    }
    return (kiln_unreal_origin){low, shader - pool->first_ids[low]};
}

static inline kiln_unreal_shader kiln_unreal_pool_shader(const kiln_unreal_pool *pool, uint32_t shader) {
    kiln_unreal_origin origin = kiln_unreal_pool_origin(pool, shader);
    return kiln_unreal_shader_at(&pool->archives[origin.archive], origin.index);
}

static inline const char *kiln_unreal_pool_shader_hash(const kiln_unreal_pool *pool, uint32_t shader) {
    kiln_unreal_origin origin = kiln_unreal_pool_origin(pool, shader);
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
