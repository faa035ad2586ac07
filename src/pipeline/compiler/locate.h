/* Finding an external compiler's program or library. */
#ifndef KILN_COMPILER_LOCATE_H
#define KILN_COMPILER_LOCATE_H

#include "pipeline/compiler/identify.h"

/* Gives its path, or null after reporting every place that was tried. Those go into `tried` too. */
const char *kiln_external_locate(const kiln_external_request *request, kiln_inputs *tried, kiln_arena *arena,
                                 const kiln_reporter *reporter);
/* By the file's name. */
bool kiln_is_library(const char *path);
/* Whether a file of this name holds that compiler. */
bool kiln_is_library_of(kiln_compiler_id compiler, const char *name);

#endif
