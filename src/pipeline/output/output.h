/* What is to be written beside a library. */
#ifndef KILN_OUTPUT_OUTPUT_H
#define KILN_OUTPUT_OUTPUT_H

#include "content/store/claims.h"
#include "pipeline/pack/content.h"
#include "pipeline/plan/plan.h"

/* Paths are as the user wrote them. The fields with the names of kiln_build_desc's mean what those mean. */
typedef struct kiln_output_desc {
    const kiln_project_place *place;
    const char *library;
    const kiln_setting *settings;
    size_t setting_count;
    const char *axes_header, *files_folder, *headers_folder;
    const char *depfile, *depfile_target;
    bool depfile_outputs;
    bool has_unread_sources; /* The library keeps shaders that this build did not plan. */
    const char *worker_path;
    const kiln_reporter *reporter;
} kiln_output_desc;

/* export.c: outputs beside the library: loose files and C headers. */

/* Refuses too many files, before any time goes into compiling. */
kiln_result kiln_export_check(const kiln_output_desc *desc, const kiln_plan *plan);
/* Writes what `desc` asks for, and adds it to `written`; or nothing, if a file would replace one that is claimed, a
 * user's or another build's. It claims the depfile too. `jobs` are the plan's, and have succeeded. `library` is all
 * that the library will hold. */
kiln_result kiln_export(const kiln_output_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                        const kiln_content *library, kiln_claims *claims, kiln_inputs *written);

/* axes_header.c: a C header with which a game names permutations by enums. */

/* How every header that Kiln writes begins. */
#define KILN_HEADER_MARK "/* Written by Kiln."

kiln_result kiln_axes_header_make(const kiln_plan *plan, const kiln_content *library, const char *file_name,
                                  kiln_buffer *text);
/* Appends `text` with each character that no C name can have turned into '_'. */
void kiln_add_c_name(kiln_buffer *out, const char *text, char (*change_case)(char));

/* depfile.c: tells make and ninja what the library depends on. These do nothing unless a depfile is asked for. */

/* `claims` has the inputs and the other outputs. */
kiln_result kiln_depfile_claim(const kiln_output_desc *desc, kiln_claims *claims);
kiln_result kiln_depfile_write(const kiln_output_desc *desc, const kiln_inputs *inputs, const kiln_inputs *outputs);
/* Once the library is there. */
void kiln_depfile_date_target(const kiln_output_desc *desc, kiln_inputs *inputs);

#endif
