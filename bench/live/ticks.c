/* Times ticks while a mock compiler has at least 10,000 jobs pending. docs/performance.md gives the method.
 *
 *     measure_live THREADS BUDGET_US */
#include "clock.h"
#include "mock_source.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MATERIALS = 4000,
    PASSES = 2, /* Drawn, of two compiles each. */
    PRIMITIVES = 10,
    BURST_EVERY = 40, /* Ticks. Then a farm's batches come back at once, and their materials are edited again. */
    BURST_JOBS = 2000,
    CREATE_NS = 20000,
    PRIMITIVE_NS = 1000,
};

static void spend(uint64_t nanoseconds) {
    for (uint64_t end = read_clock(CLOCK_MONOTONIC) + nanoseconds; read_clock(CLOCK_MONOTONIC) < end;) {
    }
}

static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *pipeline) {
    (void)user;
    (void)reporter;
    spend(CREATE_NS);
    *pipeline = ((const mock_code *)parts->shaders[1]->code)->edit;
    return KILN_OK;
}

static void touch_primitive(void *user, void *primitive) {
    (void)user;
    (void)primitive;
    spend(PRIMITIVE_NS);
}

static kiln_live_pipeline *pipelines[MATERIALS * PASSES];
static kiln_live_map *maps[MATERIALS];

static void request_scene(kiln_live *live) {
    static char primitives[MATERIALS][PRIMITIVES];
    for (int i = 0; i < MATERIALS; i++) {
        char name[16];
        snprintf(name, sizeof name, "m%d", i);
        kiln_live_request_map(live, KILN_DESC(kiln_live_map_desc, .name = name), &maps[i]);
        for (int at = 0; at < PRIMITIVES; at++)
            kiln_live_attach(maps[i], &primitives[i][at]);
        for (int pass = 0; pass < PASSES; pass++) {
            kiln_axis_value values[2][2] = {{{"pass", pass ? "p3" : "p0"}, {"stage", "vertex"}},
                                            {{"pass", pass ? "p3" : "p0"}, {"stage", "pixel"}}};
            kiln_pipeline_stage stages[] = {{name, values[0], 2, false}, {name, values[1], 2, false}};
            kiln_live_request_pipeline(live, KILN_DESC(kiln_pipeline_state, .stages = stages, .stage_count = 2),
                                       &pipelines[i * PASSES + pass]);
        }
    }
    if (kiln_live_finish(live, NULL, 0))
        abort();
}

static double nanoseconds_per_draw(void) {
    enum {
        ROUNDS = 100
    };
    uint64_t start = 0;
    for (int round = 0; round <= ROUNDS; round++) {
        start = round == 1 ? read_clock(CLOCK_THREAD_CPUTIME_ID) : start;
        for (int i = 0; i < MATERIALS * PASSES; i++)
            if (!kiln_live_use(pipelines[i], &(kiln_live_draw){0}))
                abort();
    }
    return (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / ROUNDS / (MATERIALS * PASSES);
}

static void edit_settled_materials(mock_source *mock, uint32_t edit) {
    for (uint32_t i = 0; i < MATERIALS; i++) {
        kiln_live_map_info info = {0};
        kiln_live_get_map_info(maps[i], &info);
        if (!info.is_pending)
            mock_save(mock, i, 1, (mock_material){.edit = edit});
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    kiln_live_tick_desc tick = {.budget_us = (uint32_t)strtoul(argv[2], NULL, 10)};
    mock_source *mock = mock_create(MATERIALS, 4);
    mock->is_manual = true;
    kiln_live *live;
    if (kiln_live_create(KILN_DESC(kiln_live_desc, .source = &mock->source, .reporter = kiln_stderr_reporter(),
                                   .thread_count = (uint32_t)strtoul(argv[1], NULL, 10),
                                   .create_pipeline = create_pipeline, .release_state = touch_primitive,
                                   .recreate_state = touch_primitive),
                         &live))
        return 1;
    request_scene(live);
    double draw_ns = nanoseconds_per_draw();
    mock_save(mock, 0, MATERIALS, (mock_material){.edit = 1});
    tick_timer timer = {0};
    for (uint32_t frame = 1; timer.timed < TICKS; frame++) {
        tick.submitted = frame + 2;
        tick.completed = frame;
        time_tick(&timer, live, &tick);
        if (frame % BURST_EVERY)
            continue;
        edit_settled_materials(mock, frame);
        if (timer.pending >= LEAST_PENDING + BURST_JOBS)
            mock_complete(mock, -1, -1, BURST_JOBS);
    }
    kiln_live_stats stats = {0};
    kiln_live_get_stats(live, &stats);
    print_ticks(&timer);
    printf("\"swaps\": %llu, \"draw_ns\": %.1f}\n", (unsigned long long)stats.swaps, draw_ns);
    kiln_live_destroy(live);
    mock_destroy(mock);
    return 0;
}
