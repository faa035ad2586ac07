/* Reads sources, each once, and gathers each with all that it could include. */
#ifndef KILN_SOURCE_SOURCES_H
#define KILN_SOURCE_SOURCES_H

#include "content/store/inputs.h"
#include "core/report.h"
#include "pipeline/compiler/bundle.h"
#include "pipeline/compiler/options.h"
#include "pipeline/source/scan.h"

typedef struct kiln_sources_desc {
    const char *root;    /* A real path. Names are relative to it, so that output is the same in every checkout. */
    kiln_inputs *inputs; /* Gets every path that was tried. */
    kiln_include_callback include; /* Asked before the disk. May be null. */
    void *user;
} kiln_sources_desc;

typedef struct kiln_unit_desc {
    const char *source;
    kiln_span text; /* With null data, `source` is read. */
    const char *const *include_folders;
    size_t include_folder_count;
    const char *preamble; /* May be null. */
    /* For a compiler that will look the files up itself. Their names are relative, and since its order of search is its
     * own, every file that an include or an import could mean is taken. */
    bool for_external;
    bool searches_includers; /* That compiler may look beside every file on its stack of includes. */
    const char *own_folder;  /* Absolute, or null. That compiler looks here before it looks in the include folders. */
    const kiln_define *defines, *axes; /* Only those count whose values could lead to a file. */
    size_t define_count, axis_count;
} kiln_unit_desc;

/* Lives as long as its kiln_sources. */
typedef struct kiln_unit {
    kiln_bundle *bundle;
    const kiln_scan **scans; /* One for each file, and room for one more. */
    size_t scan_count;
    bool uses_pragma_once;
} kiln_unit;

typedef struct kiln_sources kiln_sources;

kiln_sources *kiln_sources_create(const kiln_sources_desc *desc);
void kiln_sources_destroy(kiln_sources *sources);
/* A missing include is no failure: it may be one that is never reached. `where` is the place that names the source. */
kiln_result kiln_sources_unit(kiln_sources *sources, const kiln_unit_desc *desc, kiln_location where,
                              const kiln_reporter *reporter, kiln_unit **out);

/* Whether a macro with this value could lead a compiler to a file. */
bool kiln_could_lead_to_file(const char *value);

/* A path as a unit for an external compiler names it. */
const char *kiln_sources_relative(kiln_sources *sources, const char *path);

/* entries.c: the stages and entry points that a source states: `#pragma shader_stage(x)`, `[shader("x")]` and
 * `[numthreads]`. */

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
