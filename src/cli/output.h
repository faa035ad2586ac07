/* Writing results: JSON, sizes, and words that a shell will read back. */
#ifndef KILN_CLI_OUTPUT_H
#define KILN_CLI_OUTPUT_H

#include "cli/command.h"
#include "pipeline/report/json.h"

#include <kiln/build.h>

extern const kiln_option kiln_json_option[];

/* Prints diagnostics on stderr. With --json it keeps them too, and kiln_results_end prints the one object. */
typedef struct kiln_results {
    json_t *object; /* Null without --json. */
    kiln_reporter reporter;
    void (*before_diagnostic)(void *user); /* May be null. */
    void *user;
} kiln_results;

/* `results` must stay where it is. */
void kiln_results_begin(kiln_results *results, const kiln_arguments *arguments);
kiln_exit kiln_results_end(kiln_results *results, kiln_result result);

/* "1.5 MiB". */
const char *kiln_size_text(kiln_arena *arena, uint64_t bytes);

/* printf for text from files, none of whose bytes may steer a terminal. Gives the number of bytes. */
int kiln_print(const char *format, ...) KILN_PRINTF(1, 2);

/* progress.c: progress on stderr: a bar on a terminal, and now and then a plain line otherwise. */

typedef struct kiln_progress_view {
    uint32_t width; /* 0 when piped. */
    uint64_t next_ns;
    bool bar_is_drawn;
} kiln_progress_view;

/* Has the build report to `results`, and show its progress between their messages. */
void kiln_progress_view_begin(kiln_progress_view *view, kiln_results *results, kiln_build_desc *desc);
/* Takes the view. */
void kiln_progress_clear(void *user);

#endif
