/* A source of materials "m0", "m1" ... whose compiles end when a test says so. Also used by the benchmark.
 *
 * The axes are factory (static), pass (p0, p1 ...) and stage (vertex, pixel). The pixel stage of p1 is pruned, and so
 * is all of p2. A shader's code is a mock_code. */
#ifndef KILN_TESTS_MOCK_SOURCE_H
#define KILN_TESTS_MOCK_SOURCE_H

#include <kiln/live_source.h>

#include <pthread.h>

enum {
    MOCK_MOST_PASSES = 1000,
    MOCK_CODE_SIZE = 1000
};

typedef struct mock_material {
    uint32_t edit;    /* Changes the code. */
    uint32_t comment; /* Changes the `code_id` alone. */
    uint32_t value;   /* The first constant. */
    uint32_t twin1;   /* Has the code of that material, plus one. */
    bool two_sided;
    bool is_broken; /* Its pixel stage does not compile. */
    bool is_absent, is_unreadable;
} mock_material;

typedef struct mock_code {
    uint32_t material, edit, pass, stage;
} mock_code;

typedef struct mock_job {
    struct mock_job *next, *previous; /* While it is not done. */
    mock_code code;
    int32_t priority;
    void (*done)(void *context);
    void *context;
} mock_job;

typedef struct mock_source {
    kiln_live_source source;
    pthread_mutex_t lock;
    mock_material *materials;
    uint32_t material_count;
    kiln_axis_info axes[3];
    const char *passes[MOCK_MOST_PASSES];
    char pass_names[MOCK_MOST_PASSES][8];
    uint64_t revision;
    void (*after_open)(struct mock_source *mock); /* Called once. */
    kiln_allocator allocator;

    bool is_manual; /* Otherwise, and for what a thread is blocked on, jobs are done at once. */
    mock_job jobs;
    size_t pending, started, cancelled, fetched, snapshots;
    bool is_destroyed;
} mock_source;

mock_source *mock_create(uint32_t material_count, uint32_t pass_count);
void mock_destroy(mock_source *mock);
/* One save may change several materials. */
void mock_save(mock_source *mock, uint32_t first, uint32_t count, mock_material material);
/* Ends up to `most` jobs, oldest first, of one material or of any, and of one stage or of any. Gives how many. */
size_t mock_complete(mock_source *mock, int material, int stage, size_t most);

#endif
