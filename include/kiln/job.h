/* A compile that is under way, and counts of the work done. Part of kiln/build.h. Safe from any thread. */
#ifndef KILN_JOB_H
#define KILN_JOB_H

#include <kiln/shader.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Higher runs first. Any int32_t will do; these are landmarks. */
enum {
    KILN_PRIORITY_BACKGROUND = -100,
    KILN_PRIORITY_NORMAL = 0,
    KILN_PRIORITY_URGENT = 100,
};

typedef struct kiln_job kiln_job;

/* Cancels the job if it is not done. Accepts null. */
void kiln_job_release(kiln_job *job);

/* A lower priority than it has is ignored. */
void kiln_job_raise(kiln_job *job, int32_t priority);
/* The job is done at once. Its work stops unless an equal job still wants it. */
void kiln_job_cancel(kiln_job *job);
bool kiln_job_is_done(const kiln_job *job);

#define KILN_JOB_FOREVER UINT32_MAX
/* Waits until all these jobs of one builder are done, well or not. Null ones are passed over. Gives KILN_OK or,
 * unreported, KILN_ERROR_TIMEOUT. */
kiln_result kiln_job_wait_all(kiln_job *const *jobs, size_t count, uint32_t timeout_ms);

/* Waits for the job, and reports its errors and warnings, also when it came from the cache. The caller releases
 * `*out` with kiln_shader_release. Fails with COMPILE or CANCELLED and leaves it null. It also warns, once, if the
 * farm or the shared cache has gone wrong. */
kiln_result kiln_job_finish(kiln_job *job, const kiln_reporter *reporter, const kiln_shader **out);

typedef struct kiln_build_stats {
    uint32_t struct_size;
    bool up_to_date;       /* Nothing had changed, so nothing was planned or written. */
    uint64_t permutations; /* After rules. */
    uint64_t jobs;         /* Left when the axes that a shader cannot consult are dropped. */
    uint64_t cached;       /* Jobs answered by the cache as they were. */
    uint64_t preprocessed;
    uint64_t compiled;          /* Jobs whose front end ran. */
    uint64_t remote;            /* Those of them that ran on another machine. */
    uint64_t optimized;         /* Runs of the optimiser apart from the front end. */
    uint64_t optimizer_skipped; /* Compiles that needed none, because an equal module had been optimised. */
    uint64_t shader_maps;       /* Of materials. */
    uint64_t shaders;           /* Distinct, in the library. */
    uint64_t failed;            /* Permutations known to fail. */
    uint64_t warnings;          /* Distinct ones. */
    uint64_t checked;           /* Permutations that `check` compared. */
    uint64_t library_bytes;
    uint64_t chunks, chunks_packed; /* In the library; of those, the ones that were compressed anew. */
    uint64_t shared_hits, shared_misses;
    uint64_t shared_errors; /* Misses because the shared cache was slow, dead or damaged. */
} kiln_build_stats;

#ifdef __cplusplus
}
#endif

#endif
