/* The GPU layer's checks of SPIR-V, with the input as each stage of a pipeline on the mock back end. */
#include "fuzz.h"

#include <kiln/gpu.h>

static kiln_gpu *gpu;
/* The first lacks rays, so that the refusal of their capabilities is reached too. */
static kiln_gpu_device *device, *ray_device;

static void open_device(void) {
    kiln_gpu_backend *backend;
    FUZZ_CHECK(
        !kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = fuzz_reporter, .plugin_folder = PLUGIN_FOLDER), &gpu));
    FUZZ_CHECK(!kiln_gpu_backend_load(gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "mock"), &backend));
    FUZZ_CHECK(!kiln_gpu_device_create(backend, NULL, &device));
    FUZZ_CHECK(!kiln_gpu_device_create(
        backend, KILN_DESC(kiln_gpu_device_desc, .features = KILN_GPU_FEATURE_RAY_PIPELINES), &ray_device));
}

static void try_pipeline(kiln_gpu_pipeline_desc *desc) {
    static const kiln_gpu_slot slots[] = {{KILN_GPU_SLOT_TEXTURE, 0, 4},
                                          {KILN_GPU_SLOT_BUFFER, 1, 0},
                                          {KILN_GPU_SLOT_SAMPLER, 0, 0},
                                          {KILN_GPU_SLOT_RW_BUFFER, 0, 0},
                                          {KILN_GPU_SLOT_RW_TEXTURE, 1, 0}};
    desc->arguments[0] = desc->arguments[1] = (kiln_gpu_layout){64, KILN_COUNT(slots), slots};
    kiln_gpu_pipeline pipeline = {0};
    fuzz_verdict(!kiln_gpu_load_pipeline(desc->ray_groups ? ray_device : device, desc, &pipeline));
    FUZZ_CHECK(!kiln_gpu_release(gpu, (kiln_gpu_handle){pipeline.bits}));
}

void fuzz_pipelines(const uint8_t *data, size_t size) {
    if (!device)
        open_device();
    kiln_gpu_shader shader = {.code = data, .size = size};
    try_pipeline(KILN_DESC(kiln_gpu_pipeline_desc, .compute = shader));
    /* A module may have an entry point for each stage. */
    for (int with_pixel = 0; with_pixel < 2; with_pixel++)
        try_pipeline(KILN_DESC(kiln_gpu_pipeline_desc, .vertex = shader,
                               .pixel = with_pixel ? shader : (kiln_gpu_shader){0}, .streams = {{.stride = 16}},
                               .attributes = {{.format = KILN_GPU_FORMAT_RGBA32F}},
                               .topology = with_pixel ? KILN_GPU_TOPOLOGY_TRIANGLES : KILN_GPU_TOPOLOGY_POINTS,
                               .colors = {{.format = KILN_GPU_FORMAT_RGBA32F}}));
    kiln_gpu_ray_group groups[] = {{.generation = shader},  {.miss = shader},    {.callable = shader},
                                   {.closest_hit = shader}, {.any_hit = shader}, {.intersection = shader}};
    for (size_t i = 0; i < KILN_COUNT(groups); i++)
        try_pipeline(KILN_DESC(kiln_gpu_pipeline_desc, .ray_groups = &groups[i], .ray_group_count = 1));
}
