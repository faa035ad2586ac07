/* A plug-in with no functions, of whichever VERSION the build gives it. */
#include "render/gpu/contract/backend.h"

const kiln_gpu_backend_table *kiln_gpu_backend_entry(void) {
    static const kiln_gpu_backend_table table = {.version = VERSION, .size = sizeof table};
    return &table;
}
