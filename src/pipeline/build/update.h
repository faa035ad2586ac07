/* A build of some shaders into a library that keeps its others. */
#ifndef KILN_BUILD_UPDATE_H
#define KILN_BUILD_UPDATE_H

#include "pipeline/pack/content.h"
#include "pipeline/plan/plan.h"

typedef struct kiln_update {
    kiln_library *library, *debug_library; /* As they were. Either may be null. */
    kiln_content content, debug;           /* What stays of them. */
    bool is_release;
    kiln_folder_lock lock;
} kiln_update;

/* Waits for other updates of the project, then loads from the library what the plan does not select. Nothing stays
 * unless the selection keeps others. End it even after a failure, and not before the library is committed. */
kiln_result kiln_update_begin(const kiln_plan *plan, const char *library, const kiln_reporter *reporter,
                              kiln_update *update);
/* Adds the entries of `built`, which is finished and must outlive `kept`, and finishes `kept`. */
void kiln_update_join(kiln_content *kept, const kiln_content *built);
void kiln_update_end(kiln_update *update);

#endif
