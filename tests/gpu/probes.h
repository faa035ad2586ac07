/* Casting single rays at small structures, for the tests of ray tracing. */
#ifndef KILN_TESTS_GPU_PROBES_H
#define KILN_TESTS_GPU_PROBES_H

#include "harness.h"

enum {
    BUILD_INPUT = KILN_GPU_STATE_BUILD_INPUT,
    STRUCTURE_READ = KILN_GPU_STATE_STRUCTURE_READ,
    STRUCTURE_WRITE = KILN_GPU_STATE_STRUCTURE_WRITE,
    CULL_BACK_FACES = 16, /* A ray flag. */
};

typedef struct ray {
    float origin[3];
    uint32_t flags;
    float direction[3];
    uint32_t ignore_mask;
} ray;

/* A miss has a distance of -1. Only a pipeline gives a tag. */
typedef struct hit {
    float distance;
    uint32_t id, primitive, geometry;
    float weights[2];
    uint32_t front, tag;
} hit;

/* From z = 10, straight down. */
#define DOWN(x, y) .origin = {(x), (y), 10}, .direction = {0, 0, -1}
#define MOVED(x, y, z) .transform = {{1, 0, 0, (x)}, {0, 1, 0, (y)}, {0, 0, 1, (z)}}
#define BUILD(...) kiln_gpu_build_structure(commands, KILN_DESC(kiln_gpu_structure_build_desc, __VA_ARGS__))
#define BUILT(it) BARRIER(.structure = (it), .before = STRUCTURE_WRITE, .after = STRUCTURE_READ)

/* The constants are the index of the miss record. */
extern const kiln_gpu_layout probe_layout;

/* Makes `device` a new one with the features, or skips the test. With KILN_REQUIRE_RAYS set, it fails instead. */
void use_rays(kiln_gpu_features features);
kiln_gpu_device *make_ray_device(const char *label);
/* The triangle (0, 0), (1, 0), (0, 1) at a height, so that a hit's weights are its x and y. */
kiln_gpu_geometry_source make_triangle(float z);
/* For one such triangle; not built. */
kiln_gpu_structure make_bottom(const char *label);
kiln_gpu_argument make_probe(kiln_gpu_structure world, const ray *rays, uint32_t count, kiln_gpu_buffer *hits);
void record_queries(kiln_gpu_commands *into, kiln_gpu_pipeline pipeline, kiln_gpu_argument probe, uint32_t count);
kiln_gpu_pipeline make_query_pipeline(void);
void expect_hits(kiln_gpu_device *on, kiln_gpu_buffer hits, const hit *expected, uint32_t count, bool tags);

#endif
