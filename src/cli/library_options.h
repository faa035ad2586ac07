/* Opening and writing the libraries that commands name. */
#ifndef KILN_CLI_LIBRARY_OPTIONS_H
#define KILN_CLI_LIBRARY_OPTIONS_H

#include "cli/output.h"
#include "content/store/claims.h"
#include "pipeline/pack/apply.h"

extern const kiln_option kiln_patch_option[];

/* Opens the first operand, and mounts each --patch over it. */
kiln_result kiln_open_library_operand(kiln_arguments *arguments, const kiln_reporter *reporter, kiln_library **out);

/* Packs `content` into the folder of --output and prints what was written. `debug` is as for kiln_packed_commit. */
kiln_result kiln_write_library(kiln_arguments *arguments, kiln_results *results, const kiln_content *content,
                               bool release, const kiln_content *debug);

/* Claims a library's files as inputs, with its debug data. Call it before any output is claimed. */
void kiln_claim_library(kiln_claims *claims, const char *folder);

#endif
