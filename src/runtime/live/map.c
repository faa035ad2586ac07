#include "runtime/live/map.h"

/* A recording may well name what no longer exists. */
void kiln_map_update_open_error(kiln_live_map *map) {
    if (map->demand || map->open_result != KILN_ERROR_NOT_FOUND)
        kiln_standing_error_set(map, &map->open_error, map->open_result, map->open_messages);
    else
        kiln_standing_error_clear(&map->open_error);
}

int32_t kiln_map_priority(const kiln_live_map *map) {
    return map->awaited ? KILN_LIVE_PRIORITY_AWAITED : map->priority;
}

bool kiln_map_is_opening(const kiln_live_map *map) {
    return map->open_state != KILN_OPEN_DONE || map->revision != map->live->revision;
}

bool kiln_map_is_loading(const kiln_live_map *map) {
    const kiln_shader_set *set = map->versions[kiln_map_newest_index(map)].set;
    if (!set || map->mode == KILN_LIVE_ON_DEMAND || set->listing == KILN_LISTING_NOT_WANTED)
        return false;
    return set->listing != KILN_LISTING_DONE || set->listed_pending;
}

bool kiln_map_is_settled(const kiln_live_map *map) {
    return !kiln_map_is_opening(map) && !map->pending[kiln_map_newest_index(map)] && !kiln_map_is_loading(map);
}

void kiln_map_review(kiln_live_map *map) {
    kiln_live *live = map->live;
    bool is_settled = kiln_map_is_settled(map);
    if (is_settled)
        kiln_ring_append_all(&live->swappable, &live->held_back);
    bool has_changes = map->versions[KILN_NEXT].set || (map->demand && map->version && !map->is_announced);
    if (map->unannounced || (is_settled && has_changes && !kiln_ring_is_linked(&map->in_swaps)))
        kiln_ring_append(&live->swappable, &map->in_swaps);
    kiln_live_note_progress(live);
}

static bool is_open_running(const kiln_live_map *map) {
    return map->open_state == KILN_OPEN_RUNNING || map->open_state == KILN_OPEN_RUNNING_AND_DUE;
}

static void make_open_due(kiln_live_map *map) {
    map->open_state = is_open_running(map) ? KILN_OPEN_RUNNING_AND_DUE : KILN_OPEN_DUE;
}

void kiln_map_refresh(kiln_live_map *map, int32_t priority) {
    kiln_live *live = map->live;
    KILN_ASSERT(kiln_live_is_locked(live));
    if (map->revision != live->revision) {
        map->revision = live->revision;
        map->attempt = 0;
        kiln_ring_append(&live->fresh, &map->in_live);
        make_open_due(map);
    }
    if (map->open_state == KILN_OPEN_DONE)
        return;
    int32_t own = map->demand || map->awaited ? kiln_map_priority(map) : KILN_LIVE_PRIORITY_INHERITED;
    if (map->was_drawn)
        own = KILN_MAX(own, KILN_LIVE_PRIORITY_DRAWN);
    map->open_priority = KILN_MAX(map->open_priority, KILN_MAX(priority, own));
    if (!is_open_running(map))
        kiln_live_queue(live, &map->opening, map->open_priority);
}

void kiln_map_retry(kiln_live_map *map) {
    make_open_due(map);
    kiln_map_refresh(map, INT32_MIN);
}
