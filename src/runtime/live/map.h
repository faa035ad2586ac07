/* Maps: who wants them, and their way from one snapshot of the source to the next. */
#ifndef KILN_LIVE_MAP_H
#define KILN_LIVE_MAP_H

#include "runtime/live/version.h"

enum {
    KILN_CURRENT,
    KILN_NEXT
};

typedef enum kiln_open_state {
    KILN_OPEN_DONE,
    KILN_OPEN_DUE,
    KILN_OPEN_RUNNING,
    KILN_OPEN_RUNNING_AND_DUE, /* What it gives is out of date already. */
} kiln_open_state;

struct kiln_live_map {
    kiln_keyed keyed;
    kiln_live *live;
    size_t references;
    size_t demand; /* Requests, primitives, pipelines in demand and maps that fall back on it. Not precaches. */
    size_t requests, awaited;
    kiln_live_mode mode;
    int32_t priority;
    bool was_drawn;
    kiln_live_map *fallback;
    kiln_ring stages, attachments, held_shaders;

    kiln_version versions[2];
    uint64_t version;
    size_t pending[2]; /* Stages of pipelines in demand whose binding is pending. */

    kiln_ring in_live; /* In `fresh` or `stale`. */
    uint64_t revision; /* That the last open began at. */
    kiln_live_task opening;
    int32_t open_priority;
    kiln_open_state open_state;
    kiln_result open_result;
    kiln_messages *open_messages;
    kiln_standing_error open_error;

    kiln_ring errors, in_failing;
    uint32_t attempt;
    bool is_failure_announced;

    kiln_ring in_swaps; /* In `swappable`, or in `held_back` by another map. */
    kiln_ring in_group, in_batch;
    uint32_t unannounced;          /* Changes that need no swap, and that its primitives have not heard of. */
    uint32_t changes, to_announce; /* That its swap makes, and those with the unannounced. */
    bool is_announced, is_swapping;
    char name[];
};

static inline int kiln_map_newest_index(const kiln_live_map *map) {
    return map->versions[KILN_NEXT].set ? KILN_NEXT : KILN_CURRENT;
}

static inline kiln_version *kiln_map_newest(kiln_live_map *map) {
    return &map->versions[kiln_map_newest_index(map)];
}

/* Opens it again if the source has changed, or raises the open that is queued. */
void kiln_map_refresh(kiln_live_map *map, int32_t priority);
void kiln_map_retry(kiln_live_map *map);
bool kiln_map_is_opening(const kiln_live_map *map);
/* Its newest version lacks some of the permutations that its mode asks for. */
bool kiln_map_is_loading(const kiln_live_map *map);
/* Nothing that is wanted of its newest version is under way. */
bool kiln_map_is_settled(const kiln_live_map *map);
int32_t kiln_map_priority(const kiln_live_map *map);
/* Something has happened that may let it be swapped. */
void kiln_map_review(kiln_live_map *map);
/* After an open, or a change to its demand. */
void kiln_map_update_open_error(kiln_live_map *map);

/* open.c */

/* With a new reference. Null when memory runs out. */
kiln_live_map *kiln_map_get(kiln_live *live, const char *name, int32_t priority);
void kiln_map_release(kiln_live_map *map);
/* Brings all that is wanted of it up to its priority. */
void kiln_map_raise(kiln_live_map *map);
/* The same for a thread that will block on it. Take one from `awaited` afterwards. */
void kiln_map_await(kiln_live_map *map);
/* Makes the next version the current one. */
void kiln_map_commit(kiln_live_map *map);
void kiln_map_rebind(kiln_live_map *map, bool retry_failed);

/* demand.c */

/* Demand is a reference too. */
void kiln_map_add_demand(kiln_live_map *map);
void kiln_map_drop_demand(kiln_live_map *map);

#endif
