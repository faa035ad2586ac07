#include "probes.h"

#include <math.h>
#include <stdlib.h>

const kiln_gpu_layout probe_layout = {4, 3,
                                      (const kiln_gpu_slot[]){{.type = KILN_GPU_SLOT_STRUCTURE},
                                                              {.type = KILN_GPU_SLOT_BUFFER, .index = 1},
                                                              {.type = KILN_GPU_SLOT_RW_BUFFER}}};

kiln_gpu_device *make_ray_device(const char *label) {
    kiln_gpu_device *made;
    OK(kiln_gpu_device_create(
        backend, KILN_DESC(kiln_gpu_device_desc, .label = label, .features = KILN_GPU_FEATURE_RAY_TRACING), &made));
    return made;
}

void use_rays(kiln_gpu_features features) {
    OK(kiln_gpu_device_create(backend, KILN_DESC(kiln_gpu_device_desc, .label = "rays", .optional_features = features),
                              &device));
    OK(kiln_gpu_device_describe(device, &info));
    if (getenv("KILN_REQUIRE_RAYS"))
        assert_int_equal(info.features & features, features);
    require(features);
}

kiln_gpu_geometry_source make_triangle(float z) {
    float points[] = {0, 0, z, 1, 0, z, 0, 1, z};
    return (kiln_gpu_geometry_source){.points.buffer = MAKE(buffer, .label = "triangle", .size = sizeof points,
                                                            .usage = BUILD_INPUT, .data = points)};
}

kiln_gpu_structure make_bottom(const char *label) {
    return MAKE(structure, .label = label, .geometries = &(kiln_gpu_geometry){.count = 1}, .geometry_count = 1,
                .updatable = true);
}

kiln_gpu_argument make_probe(kiln_gpu_structure world, const ray *rays, uint32_t count, kiln_gpu_buffer *hits) {
    *hits = MAKE(buffer, .label = "hits", .size = count * sizeof(hit), .usage = SHADER_WRITE);
    kiln_gpu_view views[] = {{.structure = world},
                             {.buffer = MAKE(buffer, .size = count * sizeof *rays, .usage = SHADER_READ, .data = rays)},
                             {.buffer = *hits}};
    uint32_t misses[65] = {[64] = 1};
    return (kiln_gpu_argument){MAKE(views, .layout = probe_layout, .views = views, .view_count = 3),
                               MAKE(buffer, .size = sizeof misses, .usage = CONSTANTS, .data = misses), 0};
}

kiln_gpu_pipeline make_query_pipeline(void) {
    return MAKE(pipeline, .compute = shader("query.comp"), .arguments[0] = probe_layout);
}

void record_queries(kiln_gpu_commands *into, kiln_gpu_pipeline pipeline, kiln_gpu_argument probe, uint32_t count) {
    kiln_gpu_dispatch(into, KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipeline, .arguments = &probe,
                                      .argument_count = 1, .groups = {count}));
}

static bool is_near(float a, float b) {
    return fabsf(a - b) < 1e-4F;
}

void expect_hits(kiln_gpu_device *on, kiln_gpu_buffer hits, const hit *expected, uint32_t count, bool tags) {
    for (uint32_t i = 0; i < count; i++) {
        hit got, want = expected[i];
        OK(kiln_gpu_read_buffer(on, AT(hits, i * sizeof got), &got, sizeof got));
        if (runs_shaders() &&
            !(is_near(got.distance, want.distance) && got.id == want.id && got.primitive == want.primitive &&
              got.geometry == want.geometry && is_near(got.weights[0], want.weights[0]) &&
              is_near(got.weights[1], want.weights[1]) && got.front == want.front && (!tags || got.tag == want.tag)))
            fail_msg("ray %u gave {%g, %u, %u, %u, {%g, %g}, %u, %u}", i, (double)got.distance, got.id, got.primitive,
                     got.geometry, (double)got.weights[0], (double)got.weights[1], got.front, got.tag);
    }
}
