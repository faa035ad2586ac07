/* Tells make and ninja what the library depends on. These do nothing unless a depfile is asked for. */
#ifndef KILN_OUTPUT_DEPFILE_H
#define KILN_OUTPUT_DEPFILE_H

#include "content/store/claims.h"
#include "pipeline/output/output.h"

/* `claims` has the inputs and the other outputs. */
kiln_result kiln_depfile_claim(const kiln_output_desc *desc, kiln_claims *claims);
kiln_result kiln_depfile_write(const kiln_output_desc *desc, const kiln_inputs *inputs, const kiln_inputs *outputs);
/* Once the library is there. */
void kiln_depfile_date_target(const kiln_output_desc *desc, kiln_inputs *inputs);

#endif
