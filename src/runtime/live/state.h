/* A pipeline's state as one string of bytes, its key: the same for every way of writing the same state.
 *
 *     key   = shader_only format stage_count stage... span(description)
 *     stage = text(name) optional value_count (text(axis) text(value))...     with the axes sorted */
#ifndef KILN_LIVE_STATE_H
#define KILN_LIVE_STATE_H

#include "runtime/live/containers.h"

#include <kiln/recording.h>

/* Writes what core/cursor.h reads, as far as `capacity` goes, and counts all of it. */
typedef struct kiln_encoder {
    char *to;
    size_t size, capacity;
} kiln_encoder;

void kiln_encode_bytes(kiln_encoder *encoder, const void *bytes, size_t size);
void kiln_encode_number(kiln_encoder *encoder, uint64_t value);
void kiln_encode_span(kiln_encoder *encoder, kiln_span span);

/* Most keys need no allocation. It must stay in place. */
typedef struct kiln_state_key {
    kiln_span span;
    char room[512];
} kiln_state_key;

/* Checks the caller's state. Fails with ARGUMENT, LIMIT or MEMORY, and there is then nothing to release. */
kiln_result kiln_state_key_make(const kiln_allocator *allocator, const kiln_reporter *reporter,
                                const kiln_pipeline_state *state, bool shader_only, kiln_state_key *key);
void kiln_state_key_release(const kiln_allocator *allocator, kiln_state_key *key);

/* One allocation. */
typedef struct kiln_owned_state {
    kiln_pipeline_state state;
    bool shader_only;
    kiln_span key;
} kiln_owned_state;

bool kiln_state_key_is_valid(kiln_span key);
/* From a valid key. Null when memory runs out. */
kiln_owned_state *kiln_state_from_key(const kiln_allocator *allocator, kiln_span key);

#endif
