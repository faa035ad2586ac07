/* One permutation: its way through the source, and its code's place under the memory budget. */
#ifndef KILN_LIVE_SHADER_H
#define KILN_LIVE_SHADER_H

#include "runtime/live/version.h"

typedef enum kiln_load_state {
    KILN_LOAD_NOT_STARTED,
    KILN_LOAD_FIRST,
    KILN_LOAD_DONE,  /* It has failed, or has code, or has had code that was dropped. */
    KILN_LOAD_AGAIN, /* For code that was dropped. */
} kiln_load_state;

/* Of the source's job for one load. */
typedef enum kiln_source_job_state {
    KILN_SOURCE_JOB_NONE,
    KILN_SOURCE_JOB_STARTED,
    KILN_SOURCE_JOB_DONE,
} kiln_source_job_state;

typedef struct kiln_live_shader {
    kiln_keyed keyed;
    kiln_live *live;
    kiln_shader_set *set;
    size_t references; /* Its uses, its set's list, and a loan to the engine. */
    kiln_ring waiters; /* Of the uses that need its code, which keep that in memory. */
    kiln_ring in_set, in_with_messages, in_memory;

    kiln_load_state load;
    kiln_result result; /* This and the next two are set once it is known. */
    kiln_id code_id;
    kiln_messages *why_not_found; /* For a binding to report, unless only a precache wants it. */
    const kiln_shader *code;
    bool is_lent;
    bool was_in_pipeline; /* Then its code is dropped as soon as nothing needs it. */
    kiln_standing_error error;

    kiln_live_task task;
    bool is_task_running;
    int32_t priority, job_priority;
    kiln_source_job_state job_state;
    kiln_snapshot *job_snapshot;
    void *job;
    uint32_t value_indices[];
} kiln_live_shader;

/* One stage of a binding or of a pipeline object. */
typedef struct kiln_shader_use {
    kiln_waiter waiter; /* In the shader's list for as long as it needs the code. */
    kiln_live_shader *shader;
    /* What a binding was made for. While the map has no version, the first two are zero. */
    uint64_t set_number;
    kiln_live_values *values;
    kiln_result open_result;
} kiln_shader_use;

/* It has been loaded once, or has failed. */
static inline bool kiln_shader_is_known(const kiln_live_shader *shader) {
    return shader->load == KILN_LOAD_DONE || shader->load == KILN_LOAD_AGAIN;
}

static inline bool kiln_shader_is_loading(const kiln_live_shader *shader) {
    return shader->load == KILN_LOAD_FIRST || shader->load == KILN_LOAD_AGAIN;
}

/* A permutation that a rule has pruned has not failed. */
static inline bool kiln_shader_has_failed(const kiln_live_shader *shader) {
    return shader->result && shader->result != KILN_ERROR_PRUNED;
}

uint64_t kiln_shader_code_bytes(const kiln_shader *code);
/* With a new reference, and not yet loading. Null when memory runs out. */
kiln_live_shader *kiln_shader_get(kiln_live *live, kiln_shader_set *set, const uint32_t *value_indices);
void kiln_live_shader_release(kiln_live_shader *shader);
/* Gets its code into memory, unless it is there or has failed. */
void kiln_shader_load(kiln_live_shader *shader, int32_t priority);
/* Counts a shader of its set's list that has become known. */
void kiln_shader_count_listed(const kiln_live_shader *shader);
/* Takes a reference of its own. The use's waiter is woken whenever a load ends. */
void kiln_use_begin(kiln_shader_use *use, kiln_live_shader *shader);
void kiln_use_release_code(kiln_shader_use *use, bool is_in_pipeline);
void kiln_use_end(kiln_shader_use *use, bool is_in_pipeline);
/* Keeps the code until the next tick, or for one that has yet to be picked up, until the tick after. */
void kiln_shader_lend(kiln_live_shader *shader, bool is_early);
/* Each does a little, and gives false if there was nothing to do. */
bool kiln_live_take_back_code(kiln_live *live);
bool kiln_live_evict_code(kiln_live *live);
/* Releases the lock. */
void kiln_live_trim_source(kiln_live *live);

#endif
