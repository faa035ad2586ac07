#include "pipeline/unreal/pool.h"

#include "core/checksum.h"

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

/* Not kiln_table, which would copy a million hashes and take ten times the memory. */
static void gather_shaders(kiln_unreal_pool *pool) {
    size_t total = 0, slot_count = 2;
    for (size_t archive = 0; archive < pool->archive_count; archive++)
        total += pool->archives[archive].shaders.count;
    while (slot_count < 2 * total)
        slot_count *= 2;
    uint32_t *slots = KILN_NEW(uint32_t, slot_count); /* An id plus 1. */
    pool->shaders = KILN_NEW(kiln_unreal_origin, total);
    pool->shader_ids = KILN_NEW(uint32_t *, pool->archive_count);
    for (uint32_t archive = 0; archive < pool->archive_count; archive++) {
        const kiln_unreal_records *hashes = &pool->archives[archive].shader_hashes;
        uint32_t *ids = pool->shader_ids[archive] = KILN_NEW(uint32_t, hashes->count);
        for (uint32_t i = 0; i < hashes->count; i++) {
            const char *hash = kiln_unreal_record(hashes, i);
            size_t at = kiln_checksum(hash, KILN_UNREAL_HASH_SIZE) & (slot_count - 1);
            while (slots[at] &&
                   memcmp(kiln_unreal_pool_shader_hash(pool, slots[at] - 1), hash, KILN_UNREAL_HASH_SIZE) != 0)
                at = (at + 1) & (slot_count - 1);
            if (!slots[at]) {
                pool->shaders[pool->shader_count] = (kiln_unreal_origin){archive, i};
                slots[at] = ++pool->shader_count;
            }
            ids[i] = slots[at] - 1;
        }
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
    for (size_t i = 0; i < pool->archive_count; i++)
        free(pool->shader_ids[i]);
    free(pool->shader_ids);
    free(pool->shaders);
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
    uint32_t *last_user = KILN_NEW(uint32_t, pool->shader_count); /* A set's number plus 1. */
    bool *is_shared = KILN_NEW(bool, pool->shader_count);
    for (uint32_t set = 0; set < count; set++) {
        kiln_unreal_weight *weight = &weights[set];
        for (; weight->maps < sets[set].count; weight->maps++) {
            uint32_t map = sets[set].items[weight->maps];
            for (uint32_t i = 0, size = kiln_unreal_pool_map_size(pool, map); i < size; i++) {
                uint32_t shader = kiln_unreal_pool_map_shader(pool, map, i), user = last_user[shader];
                if (user == set + 1)
                    continue;
                uint32_t bytes = kiln_unreal_pool_shader(pool, shader).size;
                weight->shaders++;
                weight->bytes += bytes;
                if (!user)
                    weight->own_bytes += bytes;
                else if (!is_shared[shader])
                    weights[user - 1].own_bytes -= bytes;
                is_shared[shader] = user != 0;
                last_user[shader] = set + 1;
            }
        }
    }
    free(is_shared);
    free(last_user);
    return weights;
}
