/* The stages and entry points that a source states: `#pragma shader_stage(x)`, `[shader("x")]` and `[numthreads]`. */
#ifndef KILN_SOURCE_ENTRIES_H
#define KILN_SOURCE_ENTRIES_H

#include "pipeline/compiler/options.h"
#include "pipeline/source/sources.h"

/* Gives options that lack a stage or an entry point those of the source, where it states any. Fails if it states
 * several that fit. */
kiln_result kiln_options_take_from_source(kiln_options *options, const kiln_unit *unit, kiln_arena *arena,
                                          kiln_location where, const kiln_reporter *reporter);

#endif
