/* Ray queries and ray-tracing pipelines, against hits that are worked out by hand. */
#include "probes.h"
#include "suite.h"

#include <math.h>
#include <string.h>

#define MISS \
    { .distance = -1, .tag = 1008 }

static const struct {
    ray ray;
    hit hit;
} cases[] = {
    /* A square of two indexed triangles at z = 0, and a second geometry at z = 2 over x = 2 to 3. */
    {{DOWN(0.25F, 0.5F)}, {10, 7, 0, 0, {0.25F, 0.5F}, 1, 100}},
    {{DOWN(0.75F, 0.875F)}, {10, 7, 1, 0, {0.25F, 0.125F}, 1, 100}},
    {{DOWN(2.25F, 0.25F)}, {8, 7, 0, 1, {0.25F, 0.25F}, 1, 101}},
    {{DOWN(2.625F, 0.25F)}, MISS}, /* That geometry is not opaque, and the shaders cut it off here. */
    {{DOWN(1.5F, 0.5F)}, MISS},
    {{.origin = {0.25F, 0.5F, -3}, .direction = {0, 0, 1}}, {3, 7, 0, 0, {0.25F, 0.5F}, 0, 100}},
    {{.origin = {0.25F, 0.5F, -3}, .direction = {0, 0, 1}, .flags = CULL_BACK_FACES}, MISS},
    {{.origin = {-2.75F, 0.5F, 4}, .direction = {0.6F, 0, -0.8F}}, {5, 7, 0, 0, {0.25F, 0.5F}, 1, 100}},
    /* The same, twice the size, turned a quarter about z, forced opaque and with its faces flipped. */
    {{DOWN(19, 0.5F)}, {9, 8, 0, 0, {0.25F, 0.5F}, 0, 102}},
    {{DOWN(19.5F, 5.25F)}, {5, 8, 0, 1, {0.625F, 0.25F}, 0, 103}},
    {{DOWN(19, 0.5F), .ignore_mask = 1}, MISS},
    /* A unit sphere in a box, at x = 40. */
    {{DOWN(40.6F, 0)}, {9.2F, 9, 0, 0, {0, 0}, 0, 104}},
    {{DOWN(40.9F, 0.9F)}, MISS},
    /* An instance whose transform has no inverse. */
    {{DOWN(60.25F, 0.25F)}, MISS},
};

enum {
    CASES = KILN_COUNT(cases)
};

/* Records the builds. */
static kiln_gpu_structure make_world(void) {
    const float points[] = {0, 0, 0, 9, 1, 0, 0, 9, 0, 1, 0,  9,  1,  1, 0, 9,
                            2, 0, 2, 3, 0, 2, 2, 1, 2, 9, -1, -1, -1, 1, 1, 1};
    const uint16_t indices[] = {9, 0, 1, 2, 3, 2, 1};
    kiln_gpu_buffer data = MAKE(buffer, .size = sizeof points, .usage = BUILD_INPUT, .data = points);
    kiln_gpu_buffer order = MAKE(buffer, .size = sizeof indices, .usage = BUILD_INPUT, .data = indices);
    kiln_gpu_geometry geometries[] = {{.count = 2, .stride = 16, .index_size = 2, .vertex_count = 4},
                                      {.count = 1, .non_opaque = true},
                                      {.type = KILN_GPU_GEOMETRY_BOXES, .count = 1}};
    kiln_gpu_geometry_source sources[] = {
        {AT(data, 0), AT(order, 2)}, {.points = AT(data, 64)}, {.points = AT(data, 104)}};
    kiln_gpu_structure mesh = MAKE(structure, .geometries = geometries, .geometry_count = 2);
    kiln_gpu_structure ball = MAKE(structure, .geometries = geometries + 2, .geometry_count = 1, .fast_build = true);
    kiln_gpu_structure world = MAKE(structure, .label = "world", .instance_count = 6);
    kiln_gpu_instance instances[] = {{mesh, MOVED(0, 0, 0), .id = 7},
                                     {mesh,
                                      {{0, -2, 0, 20}, {2, 0, 0, 0}, {0, 0, 2, 1}},
                                      .id = 8,
                                      .hit_record = 2,
                                      .ignore_mask = 254,
                                      .flags = KILN_GPU_INSTANCE_OPAQUE | KILN_GPU_INSTANCE_FRONT_CLOCKWISE},
                                     {ball, MOVED(40, 0, 0), .id = 9, .hit_record = 4},
                                     {mesh, {{1, 0, 0, 60}, {0, 1, 0, 0}, {0, 0, 0, 0}}, .id = 10}};
    BUILD(.structure = mesh, .sources = sources, .source_count = 2);
    BUILD(.structure = ball, .sources = sources + 2, .source_count = 1);
    BUILT(mesh);
    BUILT(ball);
    BUILD(.structure = world, .instances = instances, .instance_count = KILN_COUNT(instances));
    BUILT(world);
    return world;
}

static kiln_gpu_argument probe_cases(kiln_gpu_buffer *hits, hit expected[CASES]) {
    ray rays[CASES];
    for (size_t i = 0; i < CASES; i++) {
        rays[i] = cases[i].ray;
        expected[i] = cases[i].hit;
    }
    return make_probe(make_world(), rays, CASES, hits);
}

static kiln_gpu_pipeline make_ray_pipeline(void) {
    kiln_gpu_ray_group groups[] = {{.miss = shader("probe.rmiss")},
                                   {.generation = shader("probe.rgen")},
                                   {.closest_hit = shader("probe.rchit"), .any_hit = shader("probe.rahit")},
                                   {.closest_hit = shader("probe.rchit"), .intersection = shader("probe.rint")},
                                   {.callable = shader("probe.rcall")}};
    groups[4].callable.specializations = &(kiln_specialization){1, 1000};
    groups[4].callable.specialization_count = 1;
    return MAKE(pipeline, .label = "probes", .ray_groups = groups, .ray_group_count = 5, .arguments[0] = probe_layout);
}

static kiln_gpu_shader_table make_table(kiln_gpu_pipeline pipeline, uint32_t hit_count) {
    static const uint32_t tags[] = {7, 8, 100, 101, 102, 103, 104}, large[40] = {100};
    kiln_gpu_shader_record misses[] = {{0, 4, &tags[0]}, {0, 4, &tags[1]}};
    kiln_gpu_shader_record hits[] = {
        {2, sizeof large, large}, {2, 4, &tags[3]}, {2, 4, &tags[4]}, {2, 4, &tags[5]}, {3, 4, &tags[6]}};
    return MAKE(shader_table, .label = "table", .pipeline = pipeline, .generation.group = 1, .misses = misses,
                .miss_count = 2, .hits = hits, .hit_count = hit_count,
                .callables = &(kiln_gpu_shader_record){.group = 4}, .callable_count = 1);
}

#define TRACE(...) kiln_gpu_trace(commands, KILN_DESC(kiln_gpu_trace_desc, .argument_count = 1, __VA_ARGS__))

TEST(rays_of_queries_find_the_known_hits) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    assert_false(info.features & KILN_GPU_FEATURE_RAY_PIPELINES);
    kiln_gpu_pipeline pipeline = make_query_pipeline();
    for (kiln_gpu_queue queue = GRAPHICS_QUEUE; queue <= COMPUTE_QUEUE; queue++) {
        kiln_gpu_buffer hits;
        hit expected[CASES];
        record_queries(commands, pipeline, probe_cases(&hits, expected), CASES);
        OK(run_on(queue));
        expect_hits(device, hits, expected, CASES, false);
    }
}

TEST(rays_of_a_pipeline_find_the_known_hits_and_their_records) {
    use_rays(KILN_GPU_FEATURE_RAY_PIPELINES);
    kiln_gpu_buffer hits;
    hit expected[CASES];
    kiln_gpu_argument probe = probe_cases(&hits, expected);
    probe.offset = 256;
    /* A dispatch first, with the same argument, which the trace must bind again. */
    record_queries(commands, make_query_pipeline(), probe, CASES);
    BARRIER(.buffer = hits, .before = SHADER_WRITE, .after = SHADER_WRITE);
    kiln_gpu_pipeline pipeline = make_ray_pipeline();
    TRACE(.table = make_table(pipeline, 5), .arguments = &probe, .size = {CASES});
    RUN();
    expect_hits(device, hits, expected, CASES, true);
    if (!runs_shaders()) {
        TRACE(.table = make_table(pipeline, 4), .arguments = &probe, .size = {CASES});
        REFUSED("gpu.binding", "has an instance with hit record 4, and shader table 'table' has 4");
    }
}

TEST(rays_of_a_client_never_meet_a_vertex_past_the_last) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    const float points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 9};
    const uint16_t shorts[] = {0, 1, 3}, high_shorts[] = {0, UINT16_MAX, 1};
    const uint32_t longs[] = {0, 1, UINT32_MAX - 1};
    const struct {
        const void *indices;
        uint32_t size;
        hit hit;
    } wild[] = {{shorts, 2, {10, .weights = {0.25F, 0.5F}, .front = 1}},
                {high_shorts, 2, {10, .weights = {0.5F, 0.25F}}},
                {longs, 4, {10, .weights = {0.25F, 0.5F}, .front = 1}}};
    kiln_gpu_pipeline pipeline = make_query_pipeline();
    for (size_t i = 0; i < KILN_COUNT(wild); i++) {
        kiln_gpu_geometry geometry = {.count = 1, .index_size = wild[i].size, .vertex_count = 3};
        kiln_gpu_geometry_source source = {
            AT(MAKE(buffer, .size = sizeof points, .usage = BUILD_INPUT, .data = points), 0),
            AT(MAKE(buffer, .size = 3 * (uint64_t)wild[i].size, .usage = BUILD_INPUT, .data = wild[i].indices), 0)};
        kiln_gpu_structure mesh = MAKE(structure, .geometries = &geometry, .geometry_count = 1);
        kiln_gpu_structure world = MAKE(structure, .instance_count = 1), empty = MAKE(structure, .instance_count = 1);
        kiln_gpu_buffer hits, none;
        /* The same pipeline before and after, which the build must not displace. */
        BUILD(.structure = empty);
        BUILT(empty);
        record_queries(commands, pipeline, make_probe(empty, &(ray){DOWN(0, 0)}, 1, &none), 1);
        BUILD(.structure = mesh, .sources = &source, .source_count = 1);
        BUILT(mesh);
        BUILD(.structure = world, .instances = &(kiln_gpu_instance){mesh, MOVED(0, 0, 0)}, .instance_count = 1);
        BUILT(world);
        record_queries(commands, pipeline, make_probe(world, &(ray){DOWN(0.25F, 0.5F)}, 1, &hits), 1);
        RUN();
        expect_hits(device, hits, &wild[i].hit, 1, false);
    }
}

static void trace_past_the_last_miss_and_callable(void) {
    kiln_gpu_buffer hits;
    kiln_gpu_argument probe = make_probe(make_world(), &(ray){DOWN(1.5F, 0.5F)}, 1, &hits);
    /* A miss shader takes its callable's index from the upper half of its tag. */
    const uint32_t miss_index = UINT16_MAX, tags[] = {7, 8 | 0x7F << 16};
    probe.constants = MAKE(buffer, .size = sizeof miss_index, .usage = CONSTANTS, .data = &miss_index);
    kiln_gpu_shader_record misses[] = {{0, 4, &tags[0]}, {0, 4, &tags[1]}};
    kiln_gpu_shader_table table =
        MAKE(shader_table, .pipeline = make_ray_pipeline(), .generation.group = 1, .misses = misses, .miss_count = 2,
             .callables = &(kiln_gpu_shader_record){.group = 4}, .callable_count = 1);
    TRACE(.table = table, .arguments = &probe, .size = {1});
    RUN();
    expect_hits(device, hits, &(hit)MISS, 1, true);
}

static void trace_past_the_last_hit_record(void) {
    kiln_gpu_geometry_source sources[] = {make_triangle(0), make_triangle(1)};
    kiln_gpu_structure mesh =
        MAKE(structure, .geometries = (kiln_gpu_geometry[]){{.count = 1}, {.count = 1}}, .geometry_count = 2);
    kiln_gpu_structure world = MAKE(structure, .instance_count = 1);
    BUILD(.structure = mesh, .sources = sources, .source_count = 2);
    BUILT(mesh);
    BUILD(.structure = world, .instances = &(kiln_gpu_instance){mesh, MOVED(0, 0, 0)}, .instance_count = 1);
    BUILT(world);
    kiln_gpu_buffer hits;
    kiln_gpu_argument probe = make_probe(world, &(ray){DOWN(0, 0)}, 1, &hits);
    TRACE(.table = make_table(make_ray_pipeline(), 1), .arguments = &probe, .size = {1});
    REFUSED("gpu.binding", "hit record 1, and shader table 'table' has 1");
}

TEST(rays_of_a_client_never_take_a_record_past_the_last) {
    use_rays(KILN_GPU_FEATURE_RAY_PIPELINES);
    /* Only the mock refuses within the call. On a driver the refusal comes later, and loses the device. */
    if (runs_shaders())
        trace_past_the_last_miss_and_callable();
    else
        trace_past_the_last_hit_record();
}

/* One triangle under one ray. */
typedef struct stage {
    kiln_gpu_structure mesh, world;
    kiln_gpu_pipeline pipeline;
    kiln_gpu_argument probe;
    kiln_gpu_buffer hits;
} stage;

static stage make_stage(void) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    stage made = {.mesh = make_bottom("mesh"),
                  .world = MAKE(structure, .label = "world", .instance_count = 1, .updatable = true),
                  .pipeline = make_query_pipeline()};
    made.probe = make_probe(made.world, &(ray){DOWN(0.25F, 0.5F)}, 1, &made.hits);
    return made;
}

static void build_mesh(const stage *on, float z, bool update) {
    kiln_gpu_geometry_source source = make_triangle(z);
    BUILD(.structure = on->mesh, .sources = &source, .source_count = 1, .update = update);
}

static void build_world(const stage *on, float z, bool update) {
    BUILD(.structure = on->world, .instances = &(kiln_gpu_instance){on->mesh, MOVED(0, 0, z)}, .instance_count = 1,
          .update = update);
}

static void cast(const stage *on) {
    record_queries(commands, on->pipeline, on->probe, 1);
}

static void build_all(const stage *on, float z, bool update) {
    build_mesh(on, z, update);
    BUILT(on->mesh);
    build_world(on, z * 2, update);
    BUILT(on->world);
}

static void expect_distance(const stage *on, float distance) {
    expect_hits(device, on->hits, &(hit){distance, .weights = {0.25F, 0.5F}, .front = 1}, 1, false);
}

TEST(rays_follow_updates_and_lists_that_run_again) {
    stage on = make_stage();
    build_all(&on, 1, false);
    cast(&on);
    kiln_gpu_list first = make_list(GRAPHICS_QUEUE);
    for (int round = 0; round < 2; round++) {
        OK(SUBMIT(LIST(first)));
        expect_distance(&on, 7);
        build_all(&on, 3, true);
        cast(&on);
        RUN();
        expect_distance(&on, 1);
    }
}

TEST(rays_miss_in_an_empty_structure) {
    stage on = make_stage();
    kiln_gpu_structure empty = MAKE(structure, .instance_count = 3);
    BUILD(.structure = empty);
    BUILT(empty);
    record_queries(commands, on.pipeline, make_probe(empty, &(ray){DOWN(0, 0)}, 1, &on.hits), 1);
    RUN();
    expect_hits(device, on.hits, &(hit)MISS, 1, false);
}

TEST(rays_never_meet_an_unbuilt_or_stale_structure) {
    stage on = make_stage();
    cast(&on);
    REFUSED("gpu.structure", "command 0 needs structure 'world', which was never built");
    build_world(&on, 0, false);
    REFUSED("gpu.structure", "'mesh', which was never built");
    build_mesh(&on, 0, false);
    BUILT(on.mesh);
    build_world(&on, 0, true);
    REFUSED("gpu.structure", "command 2 needs structure 'world'");
    build_mesh(&on, 0, true); /* The refused build did not count. */
    REFUSED("gpu.structure", "'mesh', which was never built");

    build_all(&on, 1, false);
    RUN();
    cast(&on);
    build_mesh(&on, 2, true);
    cast(&on);
    REFUSED("gpu.structure", "command 2 uses structure 'world', which must be built again because 'mesh' was changed");

    /* Work in flight keeps what it traces. */
    cast(&on);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    OK(kiln_gpu_release(gpu, on.mesh.bits));
    FAILS(SUBMIT(LIST(list)), ARGUMENT, "gpu.structure", "'mesh' was unloaded");
    expect_distance(&on, 7);
}

TEST(rays_need_barriers_and_fences) {
    stage on = make_stage();
    build_mesh(&on, 0, false);
    build_world(&on, 0, false);
    REFUSED("gpu.hazard", "structure 'mesh' needs a barrier between STRUCTURE_WRITE and STRUCTURE_READ");
    kiln_gpu_geometry_source source = make_triangle(0);
    kiln_gpu_update_buffer(commands, source.points, &(float){1}, 4);
    BUILD(.structure = on.mesh, .sources = &source, .source_count = 1);
    REFUSED("gpu.hazard", "between COPY_DEST and BUILD_INPUT");
    build_all(&on, 0, false);
    RUN();
    /* Only the top level is bound, but its rays read the mesh too. */
    cast(&on);
    kiln_gpu_list list = make_list(GRAPHICS_QUEUE);
    OK(SUBMIT(LIST(list)));
    BUILD(.structure = on.mesh, .sources = &source, .source_count = 1);
    FAILS(run_on(COMPUTE_QUEUE), ARGUMENT, "gpu.hazard", "structure 'mesh' needs a fence");
}

#define LOAD(kind, ...) \
    kiln_gpu_load_##kind(device, KILN_DESC(kiln_gpu_##kind##_desc, __VA_ARGS__), &(kiln_gpu_##kind){0})
#define LOAD_GEOMETRY(...) LOAD(structure, .geometries = &(kiln_gpu_geometry){__VA_ARGS__}, .geometry_count = 1)
#define BUILD_INSTANCE(...) \
    BUILD(.structure = on.world, .instances = &(kiln_gpu_instance){__VA_ARGS__}, .instance_count = 1)

TEST(rays_need_a_device_that_was_asked) {
    FAILS(LOAD(structure, .instance_count = 1), UNSUPPORTED, "gpu.feature", "was not asked for");
    FAILS(LOAD(pipeline, .compute = shader("query.comp"), .arguments[0] = probe_layout), UNSUPPORTED, "gpu.feature",
          "ray tracing");
    FAILS(LOAD(pipeline, .ray_groups = &(kiln_gpu_ray_group){.generation = shader("probe.rgen")}, .ray_group_count = 1),
          UNSUPPORTED, "gpu.feature", "ray-tracing pipelines");
    FAILS(LOAD(pipeline, .compute = shader("address.comp"), .arguments[0].constant_size = 8), UNSUPPORTED,
          "gpu.feature", "device addresses");
    BARRIER(.buffer = make_triangle(0).points.buffer, .before = COPY_DEST, .after = BUILD_INPUT);
    RUN();
}

TEST(rays_refuse_wrong_structures_and_builds) {
    stage on = make_stage();
    FAILS(LOAD(structure, .label = "none"), ARGUMENT, "gpu.desc", "but not both");
    FAILS(LOAD(structure, .instance_count = KILN_GPU_MAX_INSTANCES + 1), LIMIT, "gpu.limit", "instances");
    FAILS(LOAD(structure, .geometries = &(kiln_gpu_geometry){0}, .geometry_count = KILN_GPU_MAX_GEOMETRIES + 1), LIMIT,
          "gpu.limit", "geometries");
    FAILS(LOAD_GEOMETRY(.count = UINT32_MAX), LIMIT, "gpu.limit", "triangles or boxes");
    FAILS(LOAD_GEOMETRY(.count = 1, .stride = 14), ARGUMENT, "gpu.desc", "multiple of 4");
    FAILS(LOAD_GEOMETRY(.count = 1, .index_size = 2), ARGUMENT, "gpu.desc", "`vertex_count`");
    FAILS(LOAD(views, .layout = {0, 1, probe_layout.slots}, .views = &(kiln_gpu_view){.structure = on.mesh},
               .view_count = 1),
          ARGUMENT, "gpu.structure", "'mesh' is not one");
    kiln_gpu_geometry_source source = make_triangle(0);
    source.points.offset = 4;
    BUILD(.structure = on.mesh, .sources = &source, .source_count = 1);
    REFUSED("gpu.range", "36 bytes at offset 4");
    BUILD(.structure = on.mesh, .sources = &(kiln_gpu_geometry_source){.points.buffer = on.hits}, .source_count = 1);
    REFUSED("gpu.usage", "BUILD_INPUT");
    BUILD(.structure = on.mesh);
    REFUSED("gpu.structure", "0 sources");
    BUILD(.structure = on.world);
    REFUSED("gpu.structure", "exactly 1");
    BUILD(.structure = MAKE(structure, .instance_count = 1), .update = true);
    REFUSED("gpu.structure", "not `updatable`");
    BUILD_INSTANCE(.structure = on.world);
    REFUSED("gpu.structure", "itself made of instances");
    BUILD_INSTANCE(on.mesh, MOVED(0, NAN, 0));
    REFUSED("gpu.range", "not finite");
    BUILD_INSTANCE(on.mesh, .id = 1 << 24);
    REFUSED("gpu.range", "out of range");
    build_mesh(&on, 0, false);
    FAILS(run_on(COPY_QUEUE), ARGUMENT, "gpu.queue", "copy queue");
    BARRIER(.structure = on.mesh, .after = STRUCTURE_READ);
    REFUSED("gpu.barrier", "a structure's states");
}

TEST(rays_refuse_wrong_pipelines_tables_and_traces) {
    use_rays(KILN_GPU_FEATURE_RAY_PIPELINES);
    kiln_gpu_shader generation = shader("probe.rgen"), miss = shader("probe.rmiss");
#define LOAD_GROUP(layout, ...) \
    LOAD(pipeline, .arguments[0] = (layout), .ray_groups = &(kiln_gpu_ray_group){__VA_ARGS__}, .ray_group_count = 1)
    FAILS(LOAD_GROUP(probe_layout, .generation = generation, .miss = miss), ARGUMENT, "gpu.desc", "group 0 must be");
    FAILS(LOAD_GROUP(probe_layout, .miss = miss), ARGUMENT, "gpu.desc", "needs a ray generation");
    FAILS(LOAD_GROUP(probe_layout, .generation = miss), ARGUMENT, "gpu.shader", "entry point");
    FAILS(LOAD_GROUP(((kiln_gpu_layout){4, 2, probe_layout.slots + 1}), .generation = generation), ARGUMENT,
          "gpu.binding", "an acceleration structure");
    kiln_gpu_pipeline pipeline = make_ray_pipeline();
    FAILS(LOAD(shader_table, .pipeline = pipeline), ARGUMENT, "gpu.binding", "group 0 is not a generation group");
    FAILS(LOAD(shader_table, .pipeline = pipeline, .generation.group = 1, .misses = &(kiln_gpu_shader_record){0},
               .miss_count = 1),
          ARGUMENT, "gpu.binding", "read at least 4");
    FAILS(LOAD(pipeline, .ray_groups = &(kiln_gpu_ray_group){.miss = miss},
               .ray_group_count = KILN_GPU_MAX_RAY_GROUPS + 1),
          LIMIT, "gpu.limit", "groups");
    FAILS(LOAD(shader_table, .pipeline = pipeline, .generation.group = 1, .hits = &(kiln_gpu_shader_record){0},
               .hit_count = KILN_GPU_MAX_RECORDS + 1),
          LIMIT, "gpu.limit", "hit records");
    FAILS(LOAD(shader_table, .pipeline = pipeline, .generation = {1, KILN_GPU_MAX_RECORD_DATA + 1, ""}), ARGUMENT,
          "gpu.binding", "1024 is the most");
    kiln_gpu_buffer hits;
    kiln_gpu_argument probe = make_probe(MAKE(structure, .instance_count = 1), &(ray){0}, 1, &hits);
    kiln_gpu_shader_table table = make_table(pipeline, 5);
    record_queries(commands, pipeline, probe, 1);
    REFUSED("gpu.pipeline", "not a compute pipeline");
    TRACE(.table = table, .arguments = &probe, .size = {1 << 16, 1 << 15});
    FAILS(run_on(GRAPHICS_QUEUE), LIMIT, "gpu.limit", "65536x32768x1 rays");
    OK(kiln_gpu_unload(device, pipeline.bits));
    TRACE(.table = table, .arguments = &probe, .size = {1});
    FAILS(run_on(GRAPHICS_QUEUE), HANDLE, "gpu.handle.stale", "pipeline 'probes' was unloaded");
}

int test_rays(void) {
    const struct CMUnitTest rays[] = {
        GPU_TEST(rays_of_queries_find_the_known_hits),
        GPU_TEST(rays_of_a_pipeline_find_the_known_hits_and_their_records),
        GPU_TEST(rays_follow_updates_and_lists_that_run_again),
        GPU_TEST(rays_miss_in_an_empty_structure),
        GPU_TEST(rays_never_meet_an_unbuilt_or_stale_structure),
        GPU_TEST(rays_need_a_device_that_was_asked),
        GPU_TEST(rays_refuse_wrong_structures_and_builds),
        GPU_TEST(rays_refuse_wrong_pipelines_tables_and_traces),
        GPU_TEST(rays_need_barriers_and_fences),
    };
    const struct CMUnitTest served[] = {
        GPU_TEST(rays_of_a_client_never_meet_a_vertex_past_the_last),
        GPU_TEST(rays_of_a_client_never_take_a_record_past_the_last),
    };
    /* The last is of the mock's own checks. */
    int failures =
        _cmocka_run_group_tests("rays", rays, KILN_COUNT(rays) - (strcmp(tested.name, "mock") != 0), NULL, NULL);
    return failures + (strcmp(tested.name, "proxy") == 0 ? cmocka_run_group_tests(served, NULL, NULL) : 0);
}
