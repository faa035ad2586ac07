/* The report on where the shaders of a project come from, and what they cost. */
#ifndef KILN_REPORT_DATA_H
#define KILN_REPORT_DATA_H

#include <jansson.h>
#include <kiln/build.h>

/* Compiles what the cache lacks, and writes the page to `path` unless that is null. The caller releases `*data`, which
 * is null if compiling failed. */
kiln_result kiln_cost_report_create(kiln_builder *builder, const kiln_build_desc *desc, const char *path,
                                    json_t **data);

#endif
