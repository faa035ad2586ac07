#include "pipeline/pack/compress.h"

#include "core/memory.h"
#include "runtime/library/format.h"

enum {
    RUN_SIZE = 16,
    SAMPLE_BITS = 3, /* One run in eight is looked at. */
    MOST_TABLE_BITS = 22,
};

static uint64_t hash_run(const char *bytes) {
    uint64_t hash = kiln_load_u64(bytes) * UINT64_C(0x9E3779B97F4A7C15);
    return ((hash ^ hash >> 29) + kiln_load_u64(bytes + 8)) * UINT64_C(0xBF58476D1CE4E5B9);
}

static size_t stride_of(kiln_span stream) {
    return stream.size && stream.data[0] == KILN_STREAM_WORDS ? 2 : 1;
}

typedef struct candidate {
    size_t first_run, end_run;
    uint64_t worth; /* Never less than it is now. */
} candidate;

typedef struct chooser {
    KILN_ARRAY(uint32_t) runs;
    uint32_t *repeats; /* For each run, the streams that have it. 0 once the dictionary does. */
} chooser;

/* For each byte that it would take. */
static uint64_t worth_of(const chooser *c, const candidate *stream, size_t size) {
    uint64_t saved = 0;
    for (size_t i = stream->first_run; i < stream->end_run && i < c->runs.count; i++)
        saved += KILN_MAX(c->repeats[c->runs.items[i]], 1) - 1;
    return (saved << 10) / (size + 1);
}

static void sample_runs(chooser *c, const kiln_span *streams, size_t count, candidate *candidates) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += streams[i].size;
    unsigned bits = 10;
    while (bits < MOST_TABLE_BITS && (size_t)1 << bits < total / 4)
        bits++;
    c->repeats = KILN_NEW(uint32_t, (size_t)1 << bits);
    uint32_t *last_stream1 = KILN_NEW(uint32_t, (size_t)1 << bits);
    for (uint32_t i = 0; i < count; i++) {
        candidates[i].first_run = c->runs.count;
        for (size_t at = 1, stride = stride_of(streams[i]); at + RUN_SIZE <= streams[i].size; at += stride) {
            uint64_t hash = hash_run(streams[i].data + at);
            uint32_t run = (uint32_t)(hash >> (64 - SAMPLE_BITS - bits));
            if (run >> bits || last_stream1[run] == i + 1)
                continue;
            last_stream1[run] = i + 1;
            c->repeats[run]++;
            KILN_PUSH(c->runs, run);
        }
        candidates[i].end_run = c->runs.count;
    }
    free(last_stream1);
}

void kiln_choose_dictionary(const kiln_span *streams, size_t count, size_t budget, bool *chosen) {
    chooser c = {0};
    candidate *candidates = KILN_NEW(candidate, count);
    sample_runs(&c, streams, count, candidates);
    for (size_t i = 0; i < count; i++)
        candidates[i].worth = worth_of(&c, &candidates[i], streams[i].size);
    /* Worth only falls, so the best that is still worth what it was is the best of all. */
    for (size_t used = 0; used < budget;) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = candidates[i].worth > candidates[best].worth ? i : best;
        candidate *stream = &candidates[best];
        if (!stream->worth)
            break;
        uint64_t was = stream->worth;
        stream->worth = worth_of(&c, stream, streams[best].size);
        if (stream->worth < was)
            continue;
        chosen[best] = true;
        used += streams[best].size;
        stream->worth = 0;
        for (size_t i = stream->first_run; i < stream->end_run && i < c.runs.count; i++)
            c.repeats[c.runs.items[i]] = 0;
    }
    free(candidates);
    free(c.repeats);
    free(c.runs.items);
}

kiln_sketch kiln_sketch_of(kiln_span stream) {
    kiln_sketch sketch;
    memset(&sketch, 0xFF, sizeof sketch);
    for (size_t at = 1, stride = stride_of(stream); at + RUN_SIZE <= stream.size; at += stride) {
        uint64_t hash = hash_run(stream.data + at);
        uint16_t *least = &sketch.least[hash >> 57];
        *least = KILN_MIN(*least, (uint16_t)(hash >> 41));
    }
    return sketch;
}

uint32_t kiln_sketch_similarity(const kiln_sketch *a, const kiln_sketch *b) {
    uint32_t same = 0;
    for (size_t i = 0; i < KILN_COUNT(a->least); i++)
        same += a->least[i] == b->least[i];
    return same;
}
