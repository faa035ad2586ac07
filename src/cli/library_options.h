/* Opening the library that a command names. */
#ifndef KILN_CLI_LIBRARY_OPTIONS_H
#define KILN_CLI_LIBRARY_OPTIONS_H

#include "cli/command.h"

extern const kiln_option kiln_patch_option[];

/* Opens the first operand, and mounts each --patch over it. */
kiln_result kiln_open_library_operand(kiln_arguments *arguments, const kiln_reporter *reporter, kiln_library **out);
/* Leaves `*out` null after a failure. */
kiln_result kiln_open_patched(const char *path, const char *const *patches, size_t patch_count,
                              const kiln_reporter *reporter, kiln_library **out);

#endif
