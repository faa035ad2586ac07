/* `--check`: compiles every permutation the plain way, and compares it with what the library gives. */
#ifndef KILN_BUILD_CHECK_H
#define KILN_BUILD_CHECK_H

#include "pipeline/build/compile.h"

#include <kiln/library.h>

/* With `is_exact`, packing has not renumbered the modules. Adds to `checked` and `failed` in `stats`. */
kiln_result kiln_check_library(const kiln_compile_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                               const kiln_library *library, bool is_exact, kiln_build_stats *stats);

#endif
