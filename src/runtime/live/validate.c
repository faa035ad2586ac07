#include "runtime/live/validate.h"

#include "runtime/live/pipeline.h"
#include "runtime/live/swap.h"

#define REQUIRE(rule)     \
    do {                  \
        if (!(rule))      \
            return #rule; \
    } while (0)

/* What one kind of item says of another. A count that no list backs is checked as a sum over all items. */
typedef struct live_totals {
    size_t map_demand, map_demanders, maps_failed;
    size_t pipeline_demand, pipeline_demanders, pipelines_pending;
    size_t shader_references, shader_holders, shaders_loading;
    size_t attachments_of_maps, attachments_of_primitives;
    uint64_t code_bytes;
} live_totals;

static size_t length_of(const kiln_ring *list) {
    size_t count = 0;
    KILN_EACH(at, list) {
        count++;
    }
    return count;
}

static size_t count_tasks(const kiln_ranked *first) {
    size_t count = 0;
    for (; first; first = first->next)
        count += 1 + count_tasks(first->child);
    return count;
}

static bool is_pending(const kiln_live_pipeline *pipeline, int which) {
    return pipeline->bindings[which] && pipeline->bindings[which]->state == KILN_BINDING_PENDING;
}

static const char *check_set(const kiln_shader_set *set) {
    size_t unknown = 0;
    KILN_EACH(at, &set->listed) {
        unknown += !kiln_shader_is_known(KILN_OWNER(at, kiln_live_shader, in_set));
    }
    REQUIRE(set->listed_pending == unknown);
    return NULL;
}

static const char *check_map(live_totals *total, const kiln_keyed *item) {
    const kiln_live_map *map = (const kiln_live_map *)item;
    size_t pending[2] = {0}, attachments = length_of(&map->attachments);
    KILN_EACH(at, &map->stages) {
        const kiln_live_pipeline *pipeline = KILN_OWNER(at, kiln_stage_link, in_map)->pipeline;
        for (int which = KILN_CURRENT; which <= KILN_NEXT; which++)
            pending[which] += pipeline->demand && is_pending(pipeline, which);
        total->map_demanders += pipeline->demand && !pipeline->owned->shader_only;
    }
    REQUIRE(map->pending[KILN_CURRENT] == pending[KILN_CURRENT]);
    REQUIRE(map->pending[KILN_NEXT] == pending[KILN_NEXT]);
    /* A thread that has released the lock for a call may hold one more. */
    REQUIRE(map->references >= map->demand + length_of(&map->stages));
    REQUIRE(map->opening.is_queued == (map->open_state == KILN_OPEN_DUE));
    REQUIRE(map->versions[KILN_CURRENT].set || !map->versions[KILN_NEXT].set);
    total->map_demand += map->demand;
    total->map_demanders += map->requests + attachments + (map->fallback != NULL);
    total->maps_failed += kiln_map_error(map) != KILN_OK;
    total->pipeline_demanders += length_of(&map->held_shaders);
    total->attachments_of_maps += attachments;
    const char *broken = NULL;
    for (int which = KILN_CURRENT; which <= KILN_NEXT && map->versions[which].set && !broken; which++)
        broken = check_set(map->versions[which].set);
    return broken;
}

static const char *check_pipeline(live_totals *total, const kiln_keyed *item) {
    const kiln_live_pipeline *pipeline = (const kiln_live_pipeline *)item;
    REQUIRE(pipeline->references >= pipeline->demand + length_of(&pipeline->waiters));
    REQUIRE(is_pending(pipeline, KILN_CURRENT) || !pipeline->waiters.next);
    total->pipeline_demand += pipeline->demand;
    total->pipeline_demanders += pipeline->requests + (pipeline->fallback != NULL);
    total->pipelines_pending +=
        !pipeline->owned->shader_only && (is_pending(pipeline, KILN_CURRENT) || is_pending(pipeline, KILN_NEXT));
    for (int which = KILN_CURRENT; which <= KILN_NEXT; which++)
        for (uint32_t i = 0; pipeline->bindings[which] && i < kiln_stage_count(pipeline); i++)
            total->shader_holders += pipeline->bindings[which]->uses[i].shader != NULL;
    return NULL;
}

static const char *check_object(live_totals *total, const kiln_keyed *item) {
    const kiln_pipeline_object *object = (const kiln_pipeline_object *)item;
    REQUIRE(object->waiters.next || object->phase == KILN_OBJECT_CREATING);
    for (uint32_t i = 0; i < object->use_count; i++)
        total->shader_holders += object->uses[i].shader != NULL;
    return NULL;
}

static const char *check_shader(live_totals *total, const kiln_keyed *item) {
    const kiln_live_shader *shader = (const kiln_live_shader *)item;
    bool is_under_way = shader->task.is_queued || shader->is_task_running || shader->job_state != KILN_SOURCE_JOB_NONE;
    REQUIRE(kiln_shader_is_loading(shader) == is_under_way);
    REQUIRE(!shader->code || shader->load == KILN_LOAD_DONE);
    total->shader_references += shader->references;
    total->shader_holders += (size_t)shader->is_lent + kiln_ring_is_linked(&shader->in_set);
    total->shaders_loading += kiln_shader_is_loading(shader);
    total->code_bytes += shader->code ? kiln_shader_code_bytes(shader->code) : 0;
    return NULL;
}

static const char *check_primitive(live_totals *total, const kiln_keyed *item) {
    total->attachments_of_primitives += ((const kiln_live_primitive *)item)->attachments;
    return NULL;
}

typedef const char *item_check(live_totals *total, const kiln_keyed *item);

static const char *check_index(live_totals *total, const kiln_index *index, item_check *check) {
    size_t count = 0;
    for (size_t i = 0; i <= index->bucket_count; i++) {
        const kiln_keyed *item = i < index->bucket_count ? index->buckets[i] : index->only_bucket;
        for (; item; item = item->next, count++) {
            const char *broken = check(total, item);
            if (broken)
                return broken;
        }
    }
    REQUIRE(index->count == count);
    return NULL;
}

static const char *check_all(const kiln_live *live) {
    const struct {
        const kiln_index *index;
        item_check *check;
    } kinds[] = {{&live->maps, check_map},
                 {&live->pipelines, check_pipeline},
                 {&live->objects, check_object},
                 {&live->shaders, check_shader},
                 {&live->primitives, check_primitive}};
    live_totals total = {0};
    for (size_t i = 0; i < KILN_COUNT(kinds); i++) {
        const char *broken = check_index(&total, kinds[i].index, kinds[i].check);
        if (broken)
            return broken;
    }
    REQUIRE(total.map_demand == total.map_demanders);
    REQUIRE(total.pipeline_demand == total.pipeline_demanders);
    REQUIRE(total.shader_references == total.shader_holders);
    REQUIRE(live->attachments.count == total.attachments_of_maps);
    REQUIRE(live->attachments.count == total.attachments_of_primitives);
    REQUIRE(live->stats.maps_failed == total.maps_failed);
    REQUIRE(live->stats.pipelines_pending == total.pipelines_pending);
    REQUIRE(live->stats.shaders_pending == total.shaders_loading);
    REQUIRE(live->code_bytes == total.code_bytes);
    REQUIRE(live->maps.count == length_of(&live->fresh) + length_of(&live->stale));
    REQUIRE(live->pipelines.count == length_of(&live->all_pipelines));
    REQUIRE(live->queued == (live->tasks ? 1 + count_tasks(live->tasks->child) : 0));
    REQUIRE(live->jobs_unstarted <= live->jobs_out);
    return NULL;
}

const char *kiln_live_validate(kiln_live *live) {
    kiln_live_lock(live);
    const char *broken = check_all(live);
    kiln_live_unlock(live);
    return broken;
}
