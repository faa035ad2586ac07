/* What `kiln build` and `kiln watch` have in common. */
#ifndef KILN_CLI_BUILD_OPTIONS_H
#define KILN_CLI_BUILD_OPTIONS_H

#include "cli/output.h"

#include <kiln/build.h>

extern const kiln_option kiln_build_options[];

/* Also reads the options for selection, cache and farm. False after a usage error. */
bool kiln_read_build_options(kiln_arguments *arguments, kiln_builder_desc *builder_desc, kiln_build_desc *desc);

void kiln_json_set_build(json_t *object, const kiln_build_stats *stats, const char *library, double seconds);

#endif
