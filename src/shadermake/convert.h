/* A ShaderMake config as a Kiln project. */
#ifndef KILN_SHADERMAKE_CONVERT_H
#define KILN_SHADERMAKE_CONVERT_H

#include "core/buffer.h"
#include "core/report.h"

/* Appends the text of a kiln.yaml for `folder`, which need not exist yet. */
kiln_result kiln_shadermake_convert(const char *config_path, const char *folder, const kiln_reporter *reporter,
                                    kiln_buffer *yaml);

#endif
