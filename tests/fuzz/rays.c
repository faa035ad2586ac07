/* The life of acceleration structures on the mock back end. An input is commands of three bytes: a letter, and two
 * numbers. Whatever they do, nothing may dangle or leak. It is tried as a pipeline cache too. */
#include "fuzz.h"

#include <kiln/gpu.h>

enum {
    BOTTOMS = 3,
    STRUCTURES = 5,
    MOST_COMMANDS = 200
};

static const kiln_gpu_layout layout = {0, 1, &(const kiln_gpu_slot){.type = KILN_GPU_SLOT_STRUCTURE}};

typedef struct machine {
    kiln_gpu *gpu;
    kiln_gpu_device *device;
    kiln_gpu_commands *commands;
    kiln_gpu_buffer points;
    kiln_gpu_pipeline pipeline;
    kiln_gpu_shader_table table;
    kiln_gpu_structure structures[STRUCTURES];
    kiln_gpu_views views[STRUCTURES];
    kiln_gpu_list lists[2];
    kiln_gpu_queue queues[2];
} machine;

static void load_structure(machine *it, uint32_t index) {
    kiln_gpu_release(it->gpu, it->structures[index].bits);
    kiln_gpu_release(it->gpu, it->views[index].bits);
    it->structures[index].bits = it->views[index].bits = 0;
    bool is_top = index >= BOTTOMS;
    FUZZ_CHECK(!kiln_gpu_load_structure(
        it->device,
        KILN_DESC(kiln_gpu_structure_desc, .geometries = &(kiln_gpu_geometry){.count = 1}, .geometry_count = !is_top,
                  .instance_count = is_top * 2, .updatable = index % 2),
        &it->structures[index]));
    kiln_gpu_view view = {.structure = it->structures[index]};
    FUZZ_CHECK(!is_top ||
               !kiln_gpu_load_views(it->device,
                                    KILN_DESC(kiln_gpu_views_desc, .layout = layout, .views = &view, .view_count = 1),
                                    &it->views[index]));
}

static void open_machine(machine *it, kiln_gpu_backend *backend) {
    /* Just enough SPIR-V for the mock: a ray generation entry point called "a", and an empty function. */
    static const uint32_t code[] = {0x07230203, 0x10500,      0, 2, 0,           4 << 16 | 15, 5313, 1,
                                    'a',        3 << 16 | 54, 0, 1, 1 << 16 | 56};
    kiln_gpu_ray_group group = {.generation = {.code = code, .size = sizeof code, .entry = "a"}};
    FUZZ_CHECK(!kiln_gpu_device_create(
        backend, KILN_DESC(kiln_gpu_device_desc, .features = KILN_GPU_FEATURE_RAY_PIPELINES), &it->device));
    FUZZ_CHECK(!kiln_gpu_commands_create(it->gpu, &it->commands));
    FUZZ_CHECK(!kiln_gpu_load_buffer(
        it->device, KILN_DESC(kiln_gpu_buffer_desc, .size = 100, .usage = KILN_GPU_STATE_BUILD_INPUT), &it->points));
    FUZZ_CHECK(!kiln_gpu_load_pipeline(
        it->device,
        KILN_DESC(kiln_gpu_pipeline_desc, .arguments[0] = layout, .ray_groups = &group, .ray_group_count = 1),
        &it->pipeline));
    FUZZ_CHECK(!kiln_gpu_load_shader_table(it->device, KILN_DESC(kiln_gpu_shader_table_desc, .pipeline = it->pipeline),
                                           &it->table));
    for (uint32_t i = 0; i < STRUCTURES; i++)
        load_structure(it, i);
}

static void build(machine *it, uint32_t index, uint32_t other, bool update) {
    kiln_gpu_geometry_source source = {.points = {it->points, (uint64_t)other * 4}};
    kiln_gpu_instance instances[] = {{.structure = it->structures[other % STRUCTURES]},
                                     {.structure = it->structures[other / STRUCTURES % BOTTOMS]}};
    kiln_gpu_build_structure(it->commands,
                             KILN_DESC(kiln_gpu_structure_build_desc, .structure = it->structures[index],
                                       .sources = &source, .source_count = index < BOTTOMS, .instances = instances,
                                       .instance_count = index < BOTTOMS ? 0 : 2, .update = update));
}

static void compile(machine *it, uint32_t index, kiln_gpu_queue queue) {
    kiln_gpu_release(it->gpu, it->lists[index].bits);
    it->lists[index].bits = 0;
    it->queues[index] = queue;
    fuzz_verdict(!kiln_gpu_compile(it->device, KILN_DESC(kiln_gpu_list_desc, .commands = it->commands, .queue = queue),
                                   &it->lists[index]));
    kiln_gpu_commands_reset(it->commands);
}

static void obey(machine *it, uint8_t letter, uint32_t a, uint32_t b) {
    const kiln_gpu_states any = KILN_GPU_STATE_STRUCTURE_READ | KILN_GPU_STATE_STRUCTURE_WRITE;
    kiln_gpu_list lists[] = {it->lists[a % 2], it->lists[b % 2]};
    a %= STRUCTURES;
    switch (letter) {
    case 'b':
    case 'u': build(it, a, b, letter == 'u'); break;
    case '|':
        kiln_gpu_barriers(it->commands,
                          &(kiln_gpu_barrier){.structure = it->structures[a], .before = any, .after = any}, 1);
        break;
    case 't':
        kiln_gpu_trace(it->commands, KILN_DESC(kiln_gpu_trace_desc, .table = it->table,
                                               .arguments = &(kiln_gpu_argument){.views = it->views[a]},
                                               .argument_count = 1, .size = {b}));
        break;
    case 'c': compile(it, a % 2, (kiln_gpu_queue)(b % 3)); break;
    case 's':
        fuzz_accepted |=
            fuzz_verdict(!kiln_gpu_submit(it->device, KILN_DESC(kiln_gpu_submit_desc, .queue = it->queues[a % 2],
                                                                .lists = lists, .list_count = 1 + (b > 1))));
        break;
    case 'r': load_structure(it, a); break;
    case 'w': FUZZ_CHECK(!kiln_gpu_wait_idle(it->device)); break;
    default: break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static kiln_gpu *gpu;
    static kiln_gpu_backend *backend;
    if (!gpu) {
        FUZZ_CHECK(!kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = fuzz_reporter, .plugin_folder = PLUGIN_FOLDER),
                                    &gpu));
        FUZZ_CHECK(!kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "mock"), &backend));
    }
    machine it = {.gpu = gpu};
    open_machine(&it, backend);
    FUZZ_CHECK(kiln_gpu_pipeline_cache_load(it.device, data, size) != KILN_OK);
    for (size_t i = 0; i < KILN_MIN(size / 3, MOST_COMMANDS); i++)
        obey(&it, data[i * 3], data[i * 3 + 1] % 48, data[i * 3 + 2] % 48);
    kiln_gpu_handle own[] = {it.points.bits, it.pipeline.bits, it.table.bits, it.lists[0].bits, it.lists[1].bits};
    for (size_t i = 0; i < KILN_COUNT(own); i++)
        FUZZ_CHECK(!kiln_gpu_release(gpu, own[i]));
    for (size_t i = 0; i < STRUCTURES; i++)
        FUZZ_CHECK(!kiln_gpu_release(gpu, it.structures[i].bits) && !kiln_gpu_release(gpu, it.views[i].bits));
    kiln_gpu_stats stats = {0};
    FUZZ_CHECK(!kiln_gpu_wait_idle(it.device) && !kiln_gpu_device_get_stats(it.device, &stats) && !stats.objects);
    kiln_gpu_commands_destroy(it.commands);
    kiln_gpu_device_destroy(it.device);
    return 0;
}
