/* Paths that were written on a file system that ignores letter case. */
#ifndef KILN_SYSTEM_OTHER_CASE_H
#define KILN_SYSTEM_OTHER_CASE_H

#include "core/memory.h"

char *kiln_in_lower_case(kiln_arena *arena, const char *text);

/* For the message that `path`, from `folder`, is missing: "; did you mean 'x'? ..." if only its case is wrong, or else
 * "". It lists folders, so it is not for where the file is merely looked for. */
const char *kiln_other_case_hint(kiln_arena *arena, const char *folder, const char *path);

#endif
