/* What a source could include and which names it could consult, found without preprocessing it. Every doubt is
 * settled towards "could": the scan may cost a saving, and never an output. */
#ifndef KILN_SOURCE_SCAN_H
#define KILN_SOURCE_SCAN_H

#include "core/table.h"

#include <kiln/build.h>

/* Set where the compiler's preprocessed text leaves out something that changes its output or its warnings. */
#define KILN_HAZARD(language) (1U << (language))

typedef struct kiln_scanned_include {
    const char *spelling;
    bool angled;
} kiln_scanned_include;

/* All zero is empty. */
typedef struct kiln_scan {
    kiln_table words;
    bool pastes; /* It has `##`. */
    uint32_t hazards;
    KILN_ARRAY(kiln_scanned_include) includes;
    kiln_arena arena;
} kiln_scan;

/* Adds what `text` holds. Its lines end in LF. */
void kiln_scan_text(kiln_scan *scan, kiln_span text);
void kiln_scan_free(kiln_scan *scan);

/* Whether a preprocessor that reads all these texts could ever look up `name`. */
bool kiln_scans_consult(const kiln_scan *const *scans, size_t scan_count, const char *name);

#endif
