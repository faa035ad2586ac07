/* What a source could include and which names it could consult, found without preprocessing it. Every doubt is
 * settled towards "could": the scan may cost a saving, and never an output. */
#ifndef KILN_SOURCE_SCAN_H
#define KILN_SOURCE_SCAN_H

#include "core/table.h"

#include <kiln/options.h>

/* Set where the compiler's preprocessed text leaves out something that changes its output or its warnings. */
#define KILN_HAZARD(language) (1U << (language))

/* It has an import, whose module Slang's preprocessed text does not show. */
#define KILN_HAZARD_IMPORT (1U << 8)
/* It has a #line. */
#define KILN_HAZARD_SETS_LINES (1U << 9)

typedef struct kiln_scanned_include {
    const char *spelling;
    bool angled;
} kiln_scanned_include;

/* How a text that could be a path was written. */
enum {
    KILN_PATH_ENCLOSED = 1, /* In quotes or angle brackets. Others start with a slash, and would need a macro's `#`. */
    KILN_PATH_IN_CODE = 2,  /* And not in what looks like a comment. */
};

/* All zero is empty. */
typedef struct kiln_scan {
    kiln_table words;
    bool pastes; /* It has `##`. */
    uint32_t hazards;
    KILN_ARRAY(kiln_scanned_include) includes;
    kiln_table included;              /* The same, each after its opening mark. */
    KILN_ARRAY(const char *) imports; /* The modules that Slang could look for, such as "a/b_c". */

    /* For keeping an external compiler inside a folder. */
    size_t most_climbs; /* ".." in any one path. */
    bool includes_absolute, includes_computed, stringifies, has_odd_string;
    bool tests_computed; /* It may give __has_include a path from a macro. That is also a computed include. */
    kiln_table paths;    /* All that a macro could pass on as a path -> how it was written. */
    kiln_arena arena;
} kiln_scan;

/* A binary file, which is not scanned. Including one as text counts as a computed include. */
bool kiln_is_precompiled_module(kiln_span name);

/* Adds what `text` holds. Its lines end in LF. */
void kiln_scan_text(kiln_scan *scan, kiln_span text);
void kiln_scan_free(kiln_scan *scan);

/* Whether a preprocessor that reads all these texts could ever look up `name`. */
bool kiln_scans_consult(const kiln_scan *const *scans, size_t scan_count, const char *name);

/* Whether they could make a compiler open a file by an absolute path. */
bool kiln_scans_reach_outside(const kiln_scan *const *scans, size_t scan_count);
size_t kiln_count_climbs(kiln_span path);

#endif
