/* The files that one command reads and writes, compared by identity, so that no output replaces an input or another
 * output. Claim every output before writing the first. For one thread at a time. */
#ifndef KILN_CONTENT_CLAIMS_H
#define KILN_CONTENT_CLAIMS_H

#include "content/store/inputs.h"
#include "core/report.h"

typedef struct kiln_claim {
    const char *path; /* As it was first given. */
    bool writes;
} kiln_claim;

/* All zero is empty. */
typedef struct kiln_claims {
    kiln_table by_identity;
    kiln_arena arena;
} kiln_claims;

/* Gives the earlier claim that this one conflicts with, or null. Devices and pipes never conflict. */
const kiln_claim *kiln_claims_add(kiln_claims *claims, const char *path, bool writes);
/* Every file that was read. Call it before any output is claimed. */
void kiln_claims_add_inputs(kiln_claims *claims, const kiln_inputs *inputs);
bool kiln_claims_has(const kiln_claims *claims, const char *path);
void kiln_claims_free(kiln_claims *claims);

/* These report a conflict, and accept a null path. */
kiln_result kiln_claim_input(kiln_claims *claims, const char *path, const kiln_reporter *reporter);
kiln_result kiln_claim_output(kiln_claims *claims, const char *path, const kiln_reporter *reporter);

typedef enum kiln_output_kind {
    KILN_OUTPUT_DATA,
    KILN_OUTPUT_SOURCE, /* Text that may well have the name of a source, so only that of other files is refused. */
} kiln_output_kind;

/* For an output whose name the user typed. A command does not read all of a user's files, so this also refuses to
 * replace one that by its name is a source, a project, a model or part of a library. */
kiln_result kiln_claim_named_output(kiln_claims *claims, const char *path, kiln_output_kind kind,
                                    const kiln_reporter *reporter);

#endif
