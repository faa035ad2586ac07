#include "pipeline/unreal/pool.h"

#include "core/checksum.h"
#include "system/host.h"

typedef struct hashed_map {
    const char *hash;
    kiln_unreal_origin origin;
} hashed_map;

static int by_hash(const void *a, const void *b) {
    const hashed_map *left = a, *right = b;
    int order = memcmp(left->hash, right->hash, KILN_UNREAL_HASH_SIZE);
    return order ? order
                 : (left->origin.archive > right->origin.archive) - (left->origin.archive < right->origin.archive);
}

static void gather_maps(kiln_unreal_pool *pool) {
    KILN_ARRAY(hashed_map) all = {0};
    for (uint32_t archive = 0; archive < pool->archive_count; archive++)
        for (uint32_t i = 0; i < pool->archives[archive].maps.count; i++)
            KILN_PUSH(all, (hashed_map){kiln_unreal_map_hash(&pool->archives[archive], i).data, {archive, i}});
    kiln_sort(all.items, all.count, sizeof *all.items, by_hash);
    for (size_t i = 0; i < all.count; i++)
        if (!i || memcmp(all.items[i - 1].hash, all.items[i].hash, KILN_UNREAL_HASH_SIZE) != 0)
            KILN_PUSH(pool->maps, all.items[i].origin);
    free(all.items);
}

static void note_copy(kiln_unreal_pool *pool, uint32_t copy, uint32_t first) {
    if (!pool->first_copy) {
        pool->first_copy = kiln_alloc_large(pool->id_count, sizeof *pool->first_copy);
        for (uint32_t id = 0; id < pool->id_count; id++)
            pool->first_copy[id] = id;
    }
    pool->first_copy[copy] = first;
}

typedef struct shader_slot {
    uint32_t tag, id; /* The tag is never 0 in a slot that is taken. */
} shader_slot;

/* Not with kiln_table, which would copy a million hashes and take ten times the memory. */
static void gather_shaders(kiln_unreal_pool *pool) {
    pool->first_ids = KILN_NEW(uint32_t, pool->archive_count);
    for (size_t archive = 0; archive < pool->archive_count; archive++) {
        pool->first_ids[archive] = pool->id_count;
        pool->id_count += pool->archives[archive].shaders.count;
    }
    size_t mask = 1;
    while (mask < pool->id_count + (size_t)pool->id_count / 2)
        mask = 2 * mask + 1;
    shader_slot *slots = kiln_alloc_large(mask + 1, sizeof *slots);
    for (uint32_t id = 0; id < pool->id_count; id++) {
        const char *hash = kiln_unreal_pool_shader_hash(pool, id);
        uint64_t checksum = kiln_checksum(hash, KILN_UNREAL_HASH_SIZE);
        uint32_t tag = (uint32_t)(checksum >> 32) | 1;
        size_t at = checksum & mask;
        while (slots[at].tag && (slots[at].tag != tag || memcmp(kiln_unreal_pool_shader_hash(pool, slots[at].id), hash,
                                                                KILN_UNREAL_HASH_SIZE) != 0))
            at = (at + 1) & mask;
        if (slots[at].tag)
            note_copy(pool, id, slots[at].id);
        else
            slots[at] = (shader_slot){tag, id};
    }
    free(slots);
}

kiln_unreal_pool kiln_unreal_pool_make(const kiln_unreal_archive *archives, size_t count) {
    kiln_unreal_pool pool = {.archives = archives, .archive_count = count};
    gather_maps(&pool);
    gather_shaders(&pool);
    return pool;
}

void kiln_unreal_pool_free(kiln_unreal_pool *pool) {
    free(pool->first_ids);
    free(pool->first_copy);
    free(pool->maps.items);
    *pool = (kiln_unreal_pool){0};
}

static int by_id(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void kiln_unreal_ids_sort(kiln_unreal_ids *ids) {
    kiln_sort(ids->items, ids->count, sizeof *ids->items, by_id);
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++)
        if (!kept || ids->items[kept - 1] != ids->items[i])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

kiln_unreal_weight *kiln_unreal_weigh(const kiln_unreal_pool *pool, const kiln_unreal_ids *sets, size_t count) {
    kiln_unreal_weight *weights = KILN_NEW(kiln_unreal_weight, count);
    struct {
        uint32_t bytes;
        unsigned last_user : 31, is_shared : 1; /* The user is a set's number plus 1. */
    } *shaders = kiln_alloc_large(pool->id_count, sizeof *shaders);
    for (uint32_t id = 0; id < pool->id_count; id++)
        shaders[id].bytes = kiln_unreal_pool_shader(pool, id).size;
    for (uint32_t set = 0; set < count; set++) {
        kiln_unreal_weight *weight = &weights[set];
        for (; weight->maps < sets[set].count; weight->maps++) {
            uint32_t map = sets[set].items[weight->maps];
            for (uint32_t i = 0, size = kiln_unreal_pool_map_size(pool, map); i < size; i++) {
                uint32_t shader = kiln_unreal_pool_map_shader(pool, map, i), user = shaders[shader].last_user;
                if (user == set + 1)
                    continue;
                uint32_t bytes = shaders[shader].bytes;
                weight->shaders++;
                weight->bytes += bytes;
                if (!user)
                    weight->own_bytes += bytes;
                else if (!shaders[shader].is_shared)
                    weights[user - 1].own_bytes -= bytes;
                shaders[shader].is_shared = user != 0;
                shaders[shader].last_user = (set + 1) & INT32_MAX;
            }
        }
    }
    free(shaders);
    return weights;
}
