/* The stages and entry points that a source states: `#pragma shader_stage(x)`, `[shader("x")]` and `[numthreads]`. */
#ifndef KILN_SOURCE_ENTRIES_H
#define KILN_SOURCE_ENTRIES_H

#include "pipeline/compiler/options.h"
#include "pipeline/source/sources.h"

typedef struct kiln_entry_search {
    const kiln_unit *unit;
    const kiln_define *defines;
    size_t define_count;
    const char *const *axes; /* The names of the macros that differ between its jobs. */
    size_t axis_count;
    kiln_location where;
} kiln_entry_search;

/* Gives options that lack a stage or an entry point those of the source, where it states any. Fails if it states
 * several that fit. */
kiln_result kiln_options_take_from_source(kiln_options *options, const kiln_entry_search *search, kiln_arena *arena,
                                          const kiln_reporter *reporter);

#endif
