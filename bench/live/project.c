/* Times ticks while a real compiler has at least 10,000 jobs pending. docs/performance.md gives the method.
 *
 *     measure_live_project PROJECT CACHE SHADERS      which are named s0, s1 ... */
#include "clock.h"

#include <kiln/build.h>
#include <kiln/live.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_builder *builder;
    const kiln_live_source *source;
    kiln_live *live;
    if (argc != 4 ||
        kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = argv[2], .worker_count = 1, .reporter = reporter),
                            &builder) ||
        kiln_project_source_create(
            builder, KILN_DESC(kiln_project_source_desc, .project = argv[1], .reporter = reporter), &source) ||
        kiln_live_create(KILN_DESC(kiln_live_desc, .source = source, .reporter = reporter, .thread_count = 1), &live))
        return 1;
    for (unsigned long i = 0; i < strtoul(argv[3], NULL, 10); i++) {
        char name[32];
        kiln_live_map *map;
        snprintf(name, sizeof name, "s%lu", i);
        kiln_live_map_desc desc = {.name = name, .mode = KILN_LIVE_BACKGROUND, .priority = -(int32_t)i};
        if (kiln_live_request_map(live, &desc, &map))
            return 1;
    }
    tick_timer timer = {0};
    kiln_live_stats stats = {0};
    while (timer.timed < TICKS && !stats.is_idle && (!timer.timed || stats.shaders_pending >= LEAST_PENDING)) {
        time_tick(&timer, live, NULL);
        kiln_live_get_stats(live, &stats);
    }
    print_ticks(&timer);
    printf("\"compiled\": %llu}\n", (unsigned long long)stats.shaders_loaded);
    kiln_live_destroy(live);
    kiln_builder_destroy(builder);
    return 0;
}
