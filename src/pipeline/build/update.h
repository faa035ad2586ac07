/* A build of some shaders into a library that keeps its others. */
#ifndef KILN_BUILD_UPDATE_H
#define KILN_BUILD_UPDATE_H

#include "pipeline/build/run.h"
#include "pipeline/pack/content.h"

typedef struct kiln_update {
    kiln_library *library, *debug_library; /* As they were. Either may be null. */
    kiln_content content, debug;           /* What stays of them. */
    bool is_release;
    kiln_folder_lock lock;
} kiln_update;

/* Waits for other updates of the project, then loads what the run does not select. With a run that does not update,
 * nothing stays. End it even after a failure, and not before the library is committed. */
kiln_result kiln_update_begin(kiln_run *run, kiln_update *update);
/* Adds the entries of `built`, which is finished and must outlive `kept`, and finishes `kept`. */
void kiln_update_join(kiln_content *kept, const kiln_content *built);
void kiln_update_end(kiln_update *update);

#endif
