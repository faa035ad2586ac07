/* Outputs beside the library: loose files and C headers. */
#ifndef KILN_BUILD_EXPORT_H
#define KILN_BUILD_EXPORT_H

#include "pipeline/build/run.h"
#include "pipeline/pack/content.h"

/* How every header that Kiln writes begins. */
#define KILN_HEADER_MARK "/* Written by Kiln."

/* Refuses too many files, before any time goes into compiling. */
kiln_result kiln_run_check_export(kiln_run *run);
/* Writes those that the run's descriptor asks for; or nothing, if one would replace a file that is claimed, a user's or
 * another build's. `library` is all that the library will hold. It claims the depfile too. */
kiln_result kiln_run_export(kiln_run *run, const kiln_content *library, kiln_claims *claims);

/* axes_header.c */
kiln_result kiln_run_axes_header(kiln_run *run, const kiln_content *library, const char *file_name, kiln_buffer *text);

/* Appends `text` with each character that no C name can have turned into '_'. */
void kiln_add_c_name(kiln_buffer *out, const char *text, char (*change_case)(char));

#endif
