/* What is to be written beside a library. */
#ifndef KILN_OUTPUT_OUTPUT_H
#define KILN_OUTPUT_OUTPUT_H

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

#endif
