/* Outputs beside the library: loose files and C headers. */
#ifndef KILN_OUTPUT_EXPORT_H
#define KILN_OUTPUT_EXPORT_H

#include "content/store/claims.h"
#include "pipeline/output/output.h"
#include "pipeline/pack/content.h"

/* Refuses too many files, before any time goes into compiling. */
kiln_result kiln_export_check(const kiln_output_desc *desc, const kiln_plan *plan);
/* Writes what `desc` asks for, and adds it to `written`; or nothing, if a file would replace one that is claimed, a
 * user's or another build's. It claims the depfile too. `jobs` are the plan's, and have succeeded. `library` is all
 * that the library will hold. */
kiln_result kiln_export(const kiln_output_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                        const kiln_content *library, kiln_claims *claims, kiln_inputs *written);

#endif
