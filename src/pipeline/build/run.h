/* One call of kiln_build_project, and its steps. */
#ifndef KILN_BUILD_RUN_H
#define KILN_BUILD_RUN_H

#include "content/store/claims.h"
#include "pipeline/build/builder.h"
#include "pipeline/plan/plan.h"

#include <kiln/recording.h>

typedef struct kiln_run {
    kiln_builder *builder;
    kiln_build_desc desc;
    kiln_build_stats stats;
    kiln_project_place place;
    const char *output;  /* As the user would write it. */
    bool updates;        /* The library keeps the shaders that are not selected. */
    kiln_text_list only; /* Once planned: the descriptor's patterns, and for an update the other stages of pairs. */
    kiln_arena arena;

    /* Takes files relative to the project, drops repeats, and keeps all in `log`. */
    kiln_reporter reporter;
    kiln_buffer log;
    kiln_table reported;

    kiln_inputs inputs;  /* The project and its sources. */
    kiln_inputs outputs; /* The library's files. */
    kiln_inputs layout;  /* Its file as it was found. It becomes an input as the build leaves it. */
    kiln_plan plan;
    kiln_job **jobs;                     /* One for each of the plan's. */
    kiln_recording *order_by, *strip_to; /* Null unless they were given. */
    /* Before stripping, which must not change the header that a game is compiled with. */
    const kiln_planned_name *planned_names;
    size_t planned_name_count;
} kiln_run;

/* run.c */

/* Finds the project. `run` must stay where it is, and be released even after a failure. */
kiln_result kiln_run_begin(kiln_run *run, kiln_builder *builder, const kiln_build_desc *desc);
/* The same for a project that was found before. */
void kiln_run_begin_at(kiln_run *run, kiln_builder *builder, const kiln_build_desc *desc,
                       const kiln_project_place *place);
bool kiln_build_desc_is_well_formed(const kiln_build_desc *desc);
kiln_result kiln_run_plan(kiln_run *run);
/* Whether the build would still read what it has read. Files that its patterns do not match make no difference. */
bool kiln_run_is_current(kiln_run *run);
void kiln_run_free(kiln_run *run);
/* A path from the project's folder, or an absolute one, as the user would write it. */
const char *kiln_shown_path(const kiln_project_place *place, kiln_arena *arena, const char *path);
const char *kiln_run_shown_path(kiln_run *run, const char *path);

/* selection.c */

/* Fills `only`. */
void kiln_run_select(kiln_run *run);
bool kiln_run_selects(const kiln_run *run, const char *name, const char *target);

/* build.c: all of a build, once it has begun. */
kiln_result kiln_run_build(kiln_run *run);

/* compile.c: runs the plan's jobs, and again those of pairs that had to move. Fails with COMPILE or CANCELLED. */
kiln_result kiln_run_compile(kiln_run *run);

/* pairs.c: checks that paired stages fit. Given `moved`, it may change their recipes instead, and then sets it. */
kiln_result kiln_run_match_pairs(kiln_run *run, bool *moved);

/* recorded.c */
kiln_result kiln_run_read_recordings(kiln_run *run);
/* Drops names, permutations and jobs from the plan. Call it before compiling and after: the code of a `pair` depends on
 * all its permutations, so those stay until they are compiled. */
kiln_result kiln_run_strip(kiln_run *run, bool is_compiled);
/* The job of each use in `order_by`. The list lives in the run's arena. */
uint32_t *kiln_run_jobs_in_order(kiln_run *run, size_t *count);

/* diagnostics.c: reports what the jobs said, each thing once, and counts the permutations that failed. */
void kiln_run_report(kiln_run *run);

/* check.c: compiles every permutation the plain way and compares it with what the library gives. */
typedef void (*kiln_code_transform)(kiln_code_format format, kiln_span code, kiln_buffer *as_stored);
/* `transform` is what packing does to code, or null for nothing. */
kiln_result kiln_run_check(kiln_run *run, const kiln_library *library, kiln_code_transform transform);

/* library.c */

/* Finds mistakes in `chunks:` and the layout file, before any time goes into compiling. */
kiln_result kiln_run_check_chunks(kiln_run *run);
/* Packs, checks if asked to, exports, adds the files to `outputs`, writes the depfile, and last of all commits. */
kiln_result kiln_run_write_library(kiln_run *run);

/* depfile.c */
/* `claims` has the inputs and the other outputs. */
kiln_result kiln_run_claim_depfile(kiln_run *run, kiln_claims *claims);
kiln_result kiln_run_write_depfile(kiln_run *run);
/* Once the library is there. */
void kiln_run_date_target(kiln_run *run);

/* progress.c */
typedef struct kiln_progress_meter {
    kiln_build_progress progress;
    uint64_t started_ns, reported_ns;
} kiln_progress_meter;

kiln_progress_meter kiln_progress_begin(bool checking, uint64_t jobs);
/* Tells the caller, if it is time to. False if the caller cancels. */
bool kiln_progress_update(kiln_progress_meter *meter, const kiln_run *run, uint64_t jobs_done, double fraction);

/* stamp.c: what the cache remembers of finished builds. */

/* If no input or output has changed since this very build was done, restores its inputs and counts, reports its
 * warnings again, and returns true. */
bool kiln_stamp_restore(kiln_run *run);
void kiln_stamp_save(kiln_run *run);

/* The last build of this project that succeeded, whatever its options. */
typedef struct kiln_last_build {
    kiln_inputs inputs;
    bool same_compiler, same_settings;
} kiln_last_build;

/* Release `inputs` either way. */
bool kiln_last_build_load(const kiln_run *run, kiln_last_build *last);

#endif
