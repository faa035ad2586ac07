/* A C header with which a game names permutations by enums. */
#ifndef KILN_OUTPUT_AXES_HEADER_H
#define KILN_OUTPUT_AXES_HEADER_H

#include "pipeline/pack/content.h"
#include "pipeline/plan/plan.h"

/* How every header that Kiln writes begins. */
#define KILN_HEADER_MARK "/* Written by Kiln."

kiln_result kiln_axes_header_make(const kiln_plan *plan, const kiln_content *library, const char *file_name,
                                  kiln_buffer *text);
/* Appends `text` with each character that no C name can have turned into '_'. */
void kiln_add_c_name(kiln_buffer *out, const char *text, char (*change_case)(char));

#endif
