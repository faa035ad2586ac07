/* The cost and the memory of seeded random graphs on Vulkan. docs/performance.md gives the method. */
#include "../counting_allocator.h"
#include "system/file.h"

#include <kiln/graph.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
    ROUNDS = 9,
    SEEDS = 20,
    MOST_PASSES = 5000
};

static const kiln_gpu_layout layout = {16, 2,
                                       (kiln_gpu_slot[]){{KILN_GPU_SLOT_TEXTURE, 0, 0}, {KILN_GPU_SLOT_SAMPLER, 0, 0}}};
static kiln_gpu_pipeline pipeline;
static kiln_gpu_sampler sampler;
static atomic_long allocations;
static uint64_t seed, recording_ns;

static void check(kiln_result result) {
    if (result != KILN_OK)
        exit(1);
}

/* Other programs do not count towards it, and the driver's threads are idle while it is read. */
static uint64_t processor_ns(void) {
    return (uint64_t)clock() * (1000000000 / CLOCKS_PER_SEC);
}

static uint32_t roll(uint32_t sides) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % sides;
}

static void record(kiln_graph_context *context, const void *data) {
    kiln_gpu_view views[] = {{.texture = kiln_graph_texture(context, *(const kiln_graph_resource *)data)},
                             {.sampler = sampler}};
    kiln_gpu_argument argument = kiln_graph_argument(context, &layout, views, (float[4]){0});
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = pipeline, .arguments = &argument,
                                       .argument_count = 1, .count = 3, .scissor = &(kiln_gpu_rect){0, 0, 1, 1}));
}

static void time_recording(void *user, uint32_t count, void (*job)(void *, uint32_t), void *argument) {
    (void)user;
    uint64_t start = processor_ns();
    for (uint32_t i = 0; i < count; i++)
        job(argument, i);
    recording_ns = processor_ns() - start;
}

/* Each pass draws once into a new target. It reads the one before, one of the last 8, and at times one of the last 64.
 */
static void build(kiln_graph *graph, uint32_t count, uint64_t first_seed) {
    static kiln_graph_resource targets[MOST_PASSES];
    seed = first_seed;
    kiln_graph_reset(graph);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t halvings = roll(4), near = 1 + roll(8), far = 1 + roll(64);
        targets[i] = kiln_graph_create_texture(
            graph, KILN_DESC(kiln_gpu_texture_desc, .label = "target", .format = KILN_GPU_FORMAT_RGBA16F,
                             .width = 256 >> halvings, .height = (144u << roll(2)) >> halvings));
        kiln_graph_use uses[] = {KILN_GRAPH_WRITE(targets[i], COLOR_TARGET),
                                 KILN_GRAPH_READ(targets[i - KILN_MIN(i, 1)], SHADER_READ),
                                 KILN_GRAPH_READ(targets[i - KILN_MIN(i, near)], SHADER_READ),
                                 KILN_GRAPH_READ(targets[i - KILN_MIN(i, far)], SHADER_READ)};
        KILN_GRAPH_PASS(graph, "pass", i ? record : NULL, &uses[1].resource, sizeof uses[1].resource, uses,
                        i ? 3 + !roll(4) : 1, .keep = i + 1 == count);
    }
    check(kiln_graph_compile(graph));
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

static const char *verdict(bool is_met) {
    return is_met ? "met" : "MISSED";
}

/* Microseconds for each pass. */
static double time_graph(kiln_graph *graph, uint32_t count) {
    double building[ROUNDS], recording[ROUNDS];
    long allocated = 0;
    build(graph, count, 1);
    for (int round = 0; round < ROUNDS; round++) {
        long before = allocations;
        uint64_t start = processor_ns();
        build(graph, count, 1);
        building[round] = (double)(processor_ns() - start) / 1e3;
        allocated += allocations - before;
        check(kiln_graph_run(graph));
        recording[round] = (double)recording_ns / 1e3;
        check(kiln_gpu_wait_idle(kiln_graph_done(graph, 0).device));
    }
    double built = median(building), recorded = median(recording);
    printf("graph, %4u passes    %.0f us to build and compile against %.0f us to record, %.2fx; %ld allocations  "
           "[target below 1x, and none: %s]\n",
           count, built, recorded, built / recorded, allocated, verdict(built < recorded && !allocated));
    return built / count;
}

static void measure_memory(kiln_graph *graph) {
    double worst = 0, sum = 0, unaliased = 0;
    for (uint64_t i = 1; i <= SEEDS; i++) {
        kiln_graph_stats stats = {0};
        build(graph, 500, i);
        check(kiln_graph_get_stats(graph, &stats));
        double ratio = (double)stats.memory / (double)stats.memory_peak_live;
        worst = KILN_MAX(worst, ratio);
        sum += ratio;
        unaliased += (double)stats.memory_unaliased / (double)stats.memory_peak_live;
    }
    printf("graph memory          %.3fx the peak in use on average, %.3fx at worst; %.0fx without aliasing  [target "
           "1.1x: %s]\n",
           sum / SEEDS, worst, unaliased / SEEDS, verdict(worst <= 1.1));
}

int main(void) {
    kiln_graph_desc desc = {.thread_count = 1, .jobs = {time_recording, NULL}};
    kiln_gpu_backend *vulkan;
    kiln_graph *graph;
    kiln_buffer vertex = {0}, pixel = {0};
    if (kiln_file_read(SHADERS "cover.vert.spv", &vertex, NULL) ||
        kiln_file_read(SHADERS "bloom.frag.spv", &pixel, NULL))
        return 1;
    check(kiln_gpu_create(
        KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter(), .allocator = counting_allocator(&allocations)),
        &desc.gpu));
    check(kiln_gpu_backend_load(desc.gpu, NULL, &vulkan));
    check(kiln_gpu_device_create(vulkan, NULL, desc.devices));
    check(kiln_gpu_load_sampler(desc.devices[0], NULL, &sampler));
    check(kiln_gpu_load_pipeline(
        desc.devices[0],
        KILN_DESC(kiln_gpu_pipeline_desc, .arguments = {layout}, .vertex = {.code = vertex.data, .size = vertex.size},
                  .pixel = {.code = pixel.data, .size = pixel.size}, .colors = {{.format = KILN_GPU_FORMAT_RGBA16F}}),
        &pipeline));
    check(kiln_graph_create(&desc, &graph));
    double small = time_graph(graph, 500), growth = time_graph(graph, MOST_PASSES) / small;
    printf("graph growth          a pass costs %.2fx as much among 5000 as among 500  [target linear, 1.5x: %s]\n",
           growth, verdict(growth <= 1.5));
    measure_memory(graph);
    kiln_graph_destroy(graph);
    kiln_gpu_release(desc.gpu, pipeline.bits);
    kiln_gpu_release(desc.gpu, sampler.bits);
    kiln_gpu_destroy(desc.gpu);
    kiln_buffer_free(&vertex);
    kiln_buffer_free(&pixel);
    return 0;
}
