/* Which branches of #if a compiler takes, as far as the defines alone decide it. A macro that any of the texts defines
 * could be anything, since the order of includes is not followed. */
#ifndef KILN_SOURCE_BRANCHES_H
#define KILN_SOURCE_BRANCHES_H

#include "core/table.h"
#include "pipeline/compiler/annotations.h"
#include "pipeline/compiler/options.h"

typedef struct kiln_macros {
    kiln_table values; /* Name -> its text, or null if that is not known. */
    kiln_compiler_id compiler;
    kiln_span *texts; /* With their comments blanked. */
    size_t text_count;
    kiln_arena arena;
} kiln_macros;

/* Release it with kiln_macros_free. */
kiln_macros kiln_macros_of_texts(const kiln_span *texts, size_t count, kiln_compiler_id compiler);
/* A null value means that it may be anything, or undefined. The value must outlive `macros`. */
void kiln_macros_define(kiln_macros *macros, const char *name, const char *value);
void kiln_macros_free(kiln_macros *macros);

typedef enum kiln_branches {
    KILN_BRANCHES_POSSIBLE,
    KILN_BRANCHES_CERTAIN,
} kiln_branches;

/* The texts with all other branches blanked too. They live as long as `macros`. */
const kiln_span *kiln_keep_branches(kiln_macros *macros, kiln_branches which);

/* As kiln_annotations_read, of the branches that a job with these defines may take. */
void kiln_annotations_of_job(const kiln_span *texts, size_t count, kiln_span defines, kiln_compiler_id compiler,
                             kiln_annotations *annotations);

#endif
