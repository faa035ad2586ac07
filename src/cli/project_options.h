/* The options that the commands which read a project or a cache have in common. */
#ifndef KILN_CLI_PROJECT_OPTIONS_H
#define KILN_CLI_PROJECT_OPTIONS_H

#include "cli/command.h"
#include "cli/output.h"

#include <kiln/build.h>

extern const kiln_option kiln_selection_options[], kiln_cache_options[];

/* Both return false after a usage error. */
bool kiln_read_selection_options(kiln_arguments *arguments, kiln_build_desc *desc);
bool kiln_read_cache_options(const kiln_arguments *arguments, kiln_builder_desc *desc);

/* farm_options.c: the options that send a build's work to other machines. */

extern const kiln_option kiln_farm_options[];

/* False after a usage error. */
bool kiln_read_farm_options(const kiln_arguments *arguments, kiln_builder_desc *desc);

/* build_options.c: what `kiln build` and `kiln watch` have in common. */

extern const kiln_option kiln_build_options[];

/* Also reads the options for selection, cache and farm. False after a usage error. */
bool kiln_read_build_options(kiln_arguments *arguments, kiln_builder_desc *builder_desc, kiln_build_desc *desc);

void kiln_json_set_build(json_t *object, const kiln_build_stats *stats, const char *library, double seconds);

#endif
