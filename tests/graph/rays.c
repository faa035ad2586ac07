/* Structures in a graph, and the times of passes. */
#include "probes.h"
#include "suite.h"

typedef struct job {
    kiln_graph_resource points, mesh, world, hits;
    kiln_gpu_buffer rays;
    kiln_gpu_pipeline pipeline;
    float z;
    bool update;
} job;

static void place_points(kiln_graph_context *context, const void *data) {
    const job *it = data;
    float points[] = {0, 0, it->z, 1, 0, it->z, 0, 1, it->z};
    kiln_gpu_update_buffer(kiln_graph_commands(context), AT(kiln_graph_buffer(context, it->points), 0), points,
                           sizeof points);
}

static void build_mesh(kiln_graph_context *context, const void *data) {
    const job *it = data;
    kiln_gpu_geometry_source source = {.points.buffer = kiln_graph_buffer(context, it->points)};
    kiln_gpu_build_structure(kiln_graph_commands(context),
                             KILN_DESC(kiln_gpu_structure_build_desc,
                                       .structure = kiln_graph_structure(context, it->mesh), .sources = &source,
                                       .source_count = 1, .update = it->update));
}

static void build_world(kiln_graph_context *context, const void *data) {
    const job *it = data;
    kiln_gpu_instance instance = {kiln_graph_structure(context, it->mesh), MOVED(0, 0, 0)};
    kiln_gpu_build_structure(kiln_graph_commands(context),
                             KILN_DESC(kiln_gpu_structure_build_desc,
                                       .structure = kiln_graph_structure(context, it->world), .instances = &instance,
                                       .instance_count = 1));
}

static void cast(kiln_graph_context *context, const void *data) {
    const job *it = data;
    kiln_gpu_view views[] = {{.structure = kiln_graph_structure(context, it->world)},
                             {.buffer = it->rays},
                             {.buffer = kiln_graph_buffer(context, it->hits)}};
    record_queries(kiln_graph_commands(context), it->pipeline,
                   kiln_graph_argument(context, &probe_layout, views, &(uint32_t){0}), 1);
}

/* Moves the triangle on the copy queue, builds on the compute queue and casts on the graphics queue. */
static kiln_graph_resource add_round(kiln_graph *graph, job it, const char *label) {
    it.points = kiln_graph_create_buffer(graph, KILN_DESC(kiln_gpu_buffer_desc, .label = "points", .size = 36));
    it.hits = kiln_graph_create_buffer(graph, KILN_DESC(kiln_gpu_buffer_desc, .label = label, .size = sizeof(hit)));
    kiln_graph_export(graph, it.hits, COPY_SOURCE);
#define ON_EACH .data = &it, .data_size = sizeof it, .policy = KILN_GRAPH_ON_ALL, .whole = true
    kiln_graph_use mesh = WRITE(it.mesh, STRUCTURE_WRITE);
    mesh.access = it.update ? KILN_GRAPH_ACCESS_MODIFY : mesh.access;
    ADD_PASS("place", place_points, ON_EACH, .queue = COPY_QUEUE, USES(WRITE(it.points, COPY_DEST)));
    ADD_PASS("mesh", build_mesh, ON_EACH, .queue = COMPUTE_QUEUE, USES(READ(it.points, BUILD_INPUT), mesh));
    ADD_PASS("world", build_world, ON_EACH, .queue = COMPUTE_QUEUE,
             USES(READ(it.mesh, STRUCTURE_READ), WRITE(it.world, STRUCTURE_WRITE)));
    ADD_PASS("cast", cast, ON_EACH, USES(READ(it.world, STRUCTURE_READ), WRITE(it.hits, SHADER_WRITE)));
    return it.hits;
}

/* The second round changes the mesh, which the first cast never declared. */
TEST(rays_are_ordered_with_the_builds_on_every_device) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    /* One thread, because the validation layer wants a build to be recorded before its update. */
    kiln_graph_desc desc = {.devices = {device, make_ray_device("second")}, .thread_count = 1};
    kiln_gpu_structure mesh = {0}, world = {0};
    job it = {0};
    for (int i = 0; i < 2; i++) {
        kiln_gpu_device *on = desc.devices[i];
        OK(kiln_gpu_load_structure(on,
                                   KILN_DESC(kiln_gpu_structure_desc, .label = "mesh",
                                             .geometries = &(kiln_gpu_geometry){.count = 1}, .geometry_count = 1,
                                             .updatable = true),
                                   &mesh));
        OK(kiln_gpu_load_structure(on, KILN_DESC(kiln_gpu_structure_desc, .label = "world", .instance_count = 1),
                                   &world));
        OK(kiln_gpu_load_buffer(on,
                                KILN_DESC(kiln_gpu_buffer_desc, .size = sizeof(ray), .usage = SHADER_READ,
                                          .data = &(ray){DOWN(0.25F, 0.5F)}),
                                &it.rays));
        OK(kiln_gpu_load_pipeline(
            on, KILN_DESC(kiln_gpu_pipeline_desc, .compute = shader("query.comp"), .arguments[0] = probe_layout),
            &it.pipeline));
    }
    kiln_gpu_handle all[] = {mesh.bits, world.bits, it.rays.bits, it.pipeline.bits};
    for (size_t i = 0; i < KILN_COUNT(all); i++)
        release_later(all[i]);
    for (desc.shuffle = 0; desc.shuffle < (runs_shaders() ? 2 : 20); desc.shuffle++) {
        kiln_graph *graph = open_graph(desc, 2);
        it.mesh = kiln_graph_import_structure(graph, mesh);
        it.world = kiln_graph_import_structure(graph, world);
        kiln_graph_resource hits[2];
        for (int round = 0; round < 2; round++) {
            it.z = (float)round + 1;
            it.update = round;
            hits[round] = add_round(graph, it, round ? "second" : "first");
        }
        OK(kiln_graph_run(graph));
        for (int i = 0; i < 4; i++)
            expect_hits(desc.devices[i / 2], (kiln_gpu_buffer){kiln_graph_exported(graph, hits[i % 2])},
                        &(hit){9 - (float)(i % 2), .weights = {0.25F, 0.5F}, .front = 1}, 1, false);
        kiln_graph_reset(graph);
        ADD_PASS("send", NULL,
                 USES(WRITE(kiln_graph_import_structure(graph, world), STRUCTURE_WRITE, .travel = KILN_GRAPH_TO_ALL)));
        FAILS(kiln_graph_run(graph), ARGUMENT, "graph.use", "a structure cannot travel");
        kiln_graph_destroy(graph);
    }
}

TEST(rays_survive_each_failed_allocation) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    kiln_gpu_structure mesh = make_bottom("mesh"), world = MAKE(structure, .instance_count = 1);
    job it = {.rays = MAKE(buffer, .size = sizeof(ray), .usage = SHADER_READ, .data = &(ray){DOWN(0.25F, 0.5F)}),
              .pipeline = make_query_pipeline()};
    kiln_result result = KILN_ERROR_MEMORY;
    for (long step = 1; result; step++) {
        kiln_graph *graph = open_graph((kiln_graph_desc){.thread_count = 1}, 1);
        it.mesh = kiln_graph_import_structure(graph, mesh);
        it.world = kiln_graph_import_structure(graph, world);
        kiln_graph_resource hits = add_round(graph, it, "hits");
        OK(kiln_graph_compile(graph));
        failing_allocation = allocations + step;
        result = kiln_graph_run(graph);
        bool has_failed = allocations >= failing_allocation;
        failing_allocation = 0;
        assert_true(!result || (has_failed && result == KILN_ERROR_MEMORY));
        if (has_failed)
            CLAIM("gpu.memory", "");
        if (!result)
            expect_hits(device, (kiln_gpu_buffer){kiln_graph_exported(graph, hits)},
                        &(hit){10, .weights = {0.25F, 0.5F}, .front = 1}, 1, false);
        OK(kiln_gpu_wait_idle(device));
        kiln_graph_destroy(graph);
    }
}

static void fill(kiln_graph_context *context, const void *data) {
    static const uint32_t words[1 << 16];
    kiln_gpu_update_buffer(kiln_graph_commands(context),
                           AT(kiln_graph_buffer(context, *(const kiln_graph_resource *)data), 0), words, sizeof words);
}

TEST(passes_are_timed_on_request) {
    for (int timed = 0; timed < 2; timed++) {
        kiln_graph *graph = open_graph((kiln_graph_desc){.timed = timed}, 1);
        kiln_graph_resource words = kiln_graph_create_buffer(graph, KILN_DESC(kiln_gpu_buffer_desc, .size = 1 << 18));
        ADD_PASS("idle", NULL);
        ADD_PASS("fill", fill, .data = &words, .data_size = sizeof words, .keep = true, USES(WRITE(words, COPY_DEST)));
        OK(kiln_graph_run(graph));
        kiln_graph_pass_info pass = {0};
        OK(kiln_graph_get_pass(graph, 0, &pass));
        assert_true(pass.culled);
        assert_true(!pass.nanoseconds);
        OK(kiln_graph_get_pass(graph, 1, &pass));
        assert_string_equal(pass.name, "fill");
        assert_int_equal(pass.nanoseconds != 0, timed);
        assert_int_equal(kiln_graph_get_pass(graph, 2, &pass), KILN_ERROR_NOT_FOUND);
        kiln_graph_destroy(graph);
    }
}

int run_ray_tests(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(rays_are_ordered_with_the_builds_on_every_device),
        GPU_TEST(rays_survive_each_failed_allocation),
        GPU_TEST(passes_are_timed_on_request),
    };
    return cmocka_run_group_tests_name("rays", tests, NULL, NULL);
}
