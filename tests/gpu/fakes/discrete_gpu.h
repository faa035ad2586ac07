/* What a test can do to the stand-in for a discrete GPU, and learn from it. */
#ifndef KILN_TESTS_GPU_FAKES_DISCRETE_GPU_H
#define KILN_TESTS_GPU_FAKES_DISCRETE_GPU_H

#include "system/plugin.h"

#include <stdatomic.h>

enum {
    FAKE_SYSTEM_MEMORY,
    FAKE_VIDEO_MEMORY,
    FAKE_WINDOW_MEMORY, /* Local and mappable, and small. */
    FAKE_INCOHERENT_MEMORY,
    FAKE_UPLOAD_MEMORY,
    FAKE_CACHED_MEMORY,
    FAKE_MEMORY_TYPES,
    FAKE_VIDEO_MEMORY_SIZE = 256 << 20,
};

enum {
    FAKE_COARSE_COPY_FAMILY,
    FAKE_COMPUTE_FAMILY,
    FAKE_GRAPHICS_FAMILY,
    FAKE_COPY_FAMILY,
    FAKE_FAMILIES,
};

typedef struct fake_gpu {
    bool lost;
    atomic_long creations, failing_creation; /* As `allocations` in the harness, for Vulkan's objects. */
    uint64_t allocated[FAKE_MEMORY_TYPES];
    uint64_t submissions[FAKE_FAMILIES];
} fake_gpu;

KILN_PLUGIN_EXPORT fake_gpu *fake_gpu_state(void);

#endif
