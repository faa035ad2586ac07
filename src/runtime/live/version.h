/* What a version of a map is made of: a snapshot of the source, a material's values, and a set of shaders. */
#ifndef KILN_LIVE_VERSION_H
#define KILN_LIVE_VERSION_H

#include "runtime/live/errors.h"

typedef struct kiln_snapshot {
    kiln_live_snapshot public;
    size_t references;
    kiln_live_task closing;
} kiln_snapshot;

typedef struct kiln_live_values {
    const kiln_material *material; /* Null for a plain shader. */
    kiln_id data_id, state_id;     /* The second is of what a pipeline may depend on. */
    size_t references;
    bool was_given; /* To the engine, so it outlasts the frame. */
    kiln_ring retired;
} kiln_live_values;

/* How far a set is with listing its permutations, which it does only if its map wants them all. */
typedef enum kiln_listing_state {
    KILN_LISTING_NOT_WANTED,
    KILN_LISTING_QUEUED,
    KILN_LISTING_ASKING_SOURCE,
    KILN_LISTING_ADDING_SHADERS,
    KILN_LISTING_DONE,
} kiln_listing_state;

typedef struct kiln_shader_set {
    kiln_live_map *map; /* Null once no version has it. */
    kiln_snapshot *snapshot;
    uint64_t number; /* From 1, and never used again. */
    size_t references, failures;
    kiln_ring with_messages; /* Shaders that have a standing error. */

    kiln_listing_state listing;
    kiln_live_task task;
    kiln_result list_result;
    uint32_t *rows; /* Value indices that await their shaders. */
    size_t row_count, rows_done;
    kiln_ring listed;
    size_t listed_pending, listed_failures;
    int32_t least_priority; /* That one of those which are pending may have. */
    uint64_t listed_sum;    /* Of their code. */
    kiln_standing_error error;
} kiln_shader_set;

typedef struct kiln_version {
    kiln_shader_set *set; /* Null if there is no such version. */
    kiln_live_values *values;
    /* The source had it from the revision `since` to just before `until`. With a zero `until`, that is not known. */
    uint64_t since, until;
} kiln_version;

/* Without the lock. */
kiln_result kiln_version_open(kiln_live *live, const char *name, const kiln_reporter *reporter,
                              kiln_snapshot **snapshot, kiln_live_values **values);
void kiln_snapshot_release(kiln_live *live, kiln_snapshot *snapshot);
void kiln_values_release(kiln_live *live, kiln_live_values *values);
void kiln_set_release(kiln_live *live, kiln_shader_set *set);

/* listing.c */

/* Takes the snapshot's reference, unless memory runs out. */
kiln_shader_set *kiln_set_create(kiln_live_map *map, kiln_snapshot *snapshot);
/* No version has it any more. */
void kiln_set_abandon(kiln_live *live, kiln_shader_set *set);
/* Starts on all of its permutations if its map wants them, or raises them. */
void kiln_set_load_all(kiln_shader_set *set);

#endif
