/* Why a planned build has work to do, and how to do one piece of it by hand. */
#ifndef KILN_BUILD_EXPLAIN_H
#define KILN_BUILD_EXPLAIN_H

#include "pipeline/build/request.h"

typedef struct kiln_change {
    const char *path;        /* Absolute. */
    const char *description; /* Such as "a.h was edited". */
    bool is_source;          /* Some shader of the plan can include it. */
} kiln_change;

/* What is different from the last build that succeeded. */
typedef struct kiln_changes {
    bool has_last_build, compiler, settings;
    KILN_ARRAY(kiln_change) files;
} kiln_changes;

/* Release `files.items` with free(), before the plan. */
kiln_changes kiln_explain_changes(const kiln_build_request *request, kiln_plan *plan);
/* Whether the cache has the job. If not, adds reasons to `reasons`, each once. */
bool kiln_explain_job(kiln_scheduler *scheduler, const kiln_plan *plan, const kiln_changes *changes, uint32_t job,
                      kiln_table *reasons);
/* Null, or why the job is not merged with others that preprocess to the same tokens. */
const char *kiln_explain_unmerged(const kiln_planned_job *job);

/* To be run in the project's folder. */
typedef struct kiln_plain_command {
    kiln_text_list arguments; /* Release `items` with free(). */
    const char *input;        /* For its standard input, or null. */
    const char *caveat;       /* Why it may not do just what Kiln does, or null. */
    bool has_output;          /* Otherwise it needs `-o` and the output added. */
} kiln_plain_command;

kiln_plain_command kiln_explain_command_for(const kiln_planned_shader *shader, const uint32_t *chosen,
                                            const char *output, kiln_arena *arena);

/* Of a shader map. With `chosen`, that permutation's whole source, with its defines and includes in place; with null,
 * the material's own part, for all its outputs. */
const char *kiln_explain_hlsl(const kiln_planned_shader *shader, const uint32_t *chosen, kiln_arena *arena);

#endif
