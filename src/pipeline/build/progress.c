#include "pipeline/build/progress.h"

#include "system/thread.h"

#define INTERVAL_NS (90 * KILN_MILLISECOND)
/* Before this the workers are still starting, and an estimate would be far out. */
#define FIRST_ESTIMATE_NS (700 * KILN_MILLISECOND)

kiln_progress_meter kiln_progress_begin(kiln_progress_callback callback, void *user, bool checking, uint64_t jobs) {
    return (kiln_progress_meter){callback, user, {.checking = checking, .jobs = jobs}, .started_ns = kiln_clock_ns()};
}

bool kiln_progress_update(kiln_progress_meter *meter, uint64_t jobs_done, double fraction) {
    kiln_build_progress *progress = &meter->progress;
    uint64_t now = kiln_clock_ns(), elapsed = now - meter->started_ns;
    bool is_last = jobs_done == progress->jobs;
    if (!meter->callback || (!is_last && meter->reported_ns && now - meter->reported_ns < INTERVAL_NS))
        return true;
    meter->reported_ns = now;
    progress->jobs_done = jobs_done;
    progress->fraction = is_last ? 1 : KILN_MAX(progress->fraction, fraction);
    bool can_estimate = is_last || (elapsed > FIRST_ESTIMATE_NS && progress->fraction > 0);
    progress->seconds_left = can_estimate ? (double)elapsed / 1e9 * (1 / progress->fraction - 1) : -1;
    return meter->callback(meter->user, progress);
}
