/* Timing the ticks that begin with enough jobs pending, by the clock and on the CPU. */
#ifndef KILN_BENCH_LIVE_CLOCK_H
#define KILN_BENCH_LIVE_CLOCK_H

#include <kiln/live.h>

#include <stdio.h>
#include <time.h>

enum {
    LEAST_PENDING = 10000,
    TICKS = 2000,
    FRAME_NS = 2000000
};

typedef struct tick_timer {
    uint64_t nanoseconds[TICKS][2], pending;
    size_t timed;
} tick_timer;

static inline uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

/* Then sleeps for the rest of the frame. */
static inline void time_tick(tick_timer *timer, kiln_live *live, const kiln_live_tick_desc *desc) {
    kiln_live_stats stats = {0};
    kiln_live_get_stats(live, &stats);
    uint64_t busy = read_clock(CLOCK_THREAD_CPUTIME_ID), start = read_clock(CLOCK_MONOTONIC);
    kiln_live_tick(live, desc);
    timer->nanoseconds[timer->timed][0] = read_clock(CLOCK_MONOTONIC) - start;
    timer->nanoseconds[timer->timed][1] = read_clock(CLOCK_THREAD_CPUTIME_ID) - busy;
    timer->pending = stats.shaders_pending;
    timer->timed += timer->pending >= LEAST_PENDING;
    nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
}

/* Begins a JSON object, for the caller to add to and end. */
static inline void print_ticks(const tick_timer *timer) {
    printf("{\"ticks_us\": [");
    for (size_t i = 0; i < timer->timed; i++)
        printf("%s[%.1f, %.1f]", i ? ", " : "", (double)timer->nanoseconds[i][0] / 1000,
               (double)timer->nanoseconds[i][1] / 1000);
    printf("], ");
}

#endif
