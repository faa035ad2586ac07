/* Recording and compiling 100,000 draws, against hand-written Vulkan that issues the same calls.
 *
 * The hand-written side borrows the back end's device and objects, so both use the same driver state. Before anything
 * is timed, both run against spies that hash every call of a draw, and the hashes must agree. */
#include "../counting_allocator.h"
#include "core/checksum.h"
#include "render/gpu/backends/vulkan/context.h"
#include "render/gpu/front.h"
#include "system/file.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>

enum {
    DRAWS = 100000,
    PIPELINES = 8,
    MATERIALS = 256,
    MESHES = 64,
    MESH_INDICES = 36,
    ARGUMENTS = 4,
    STRIDE = KILN_GPU_CONSTANT_ALIGNMENT,
    SIDE = 64,
    ROUNDS = 31,
};
#define TARGET_RATIO 1.5

typedef struct item {
    uint32_t pipeline, material, mesh;
} item;

static item items[DRAWS];
static kiln_gpu *gpu;
static kiln_gpu_device *device;
static kiln_gpu_commands *commands;
static atomic_long allocations;

static struct {
    kiln_gpu_texture target;
    kiln_gpu_pipeline pipelines[PIPELINES];
    kiln_gpu_views materials[MATERIALS];
    kiln_gpu_buffer meshes[MESHES], constants;
} ours;

static struct {
    vulkan_device *device;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkImageView target;
    vulkan_pipeline pipelines[PIPELINES];
    VkDescriptorSet materials[MATERIALS], constants;
    VkBuffer meshes[MESHES];
} raw;

static void insist(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "measure_gpu: %s\n", what);
        exit(1);
    }
}

static void must(kiln_result result) {
    insist(result == KILN_OK, kiln_result_name(result));
}

static kiln_gpu_list compile_with_kiln(const item *scene, uint32_t count) {
    kiln_gpu_commands_reset(commands);
    kiln_gpu_begin_pass(commands, KILN_DESC(kiln_gpu_pass_desc, .colors[0].texture = ours.target));
    for (uint32_t i = 0; i < count; i++) {
        const item *at = &scene[i];
        kiln_gpu_argument arguments[ARGUMENTS] = {
            {.constants = ours.constants},
            {.constants = ours.constants, .offset = STRIDE},
            {ours.materials[at->material], ours.constants, (uint64_t)at->material * STRIDE},
            {.constants = ours.constants, .offset = (uint64_t)i * STRIDE},
        };
        kiln_gpu_address mesh = {ours.meshes[at->mesh], 0};
        kiln_gpu_draw(commands, KILN_DESC(kiln_gpu_draw_desc, .pipeline = ours.pipelines[at->pipeline],
                                          .arguments = arguments, .argument_count = ARGUMENTS, .vertex_buffers = &mesh,
                                          .vertex_buffer_count = 1, .indices = mesh, .count = MESH_INDICES));
    }
    kiln_gpu_end_pass(commands);
    kiln_gpu_list list = {0};
    must(kiln_gpu_compile(device, KILN_DESC(kiln_gpu_list_desc, .commands = commands), &list));
    return list;
}

static void record_by_hand(void) {
    const vulkan_device_functions *vk = &raw.device->vk;
    VkCommandBuffer into = raw.commands;
    vk->BeginCommandBuffer(into, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                             .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT});
    VkRect2D area = {.extent = {SIDE, SIDE}};
    VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                       .imageView = raw.target,
                                       .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    vk->CmdBeginRendering(into, &(VkRenderingInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                                   .renderArea = area,
                                                   .layerCount = 1,
                                                   .colorAttachmentCount = 1,
                                                   .pColorAttachments = &color});
    vk->CmdSetViewport(into, 0, 1, &(VkViewport){0, SIDE, SIDE, -SIDE, 0, 1});
    vk->CmdSetScissor(into, 0, 1, &area);
    vk->CmdSetStencilReference(into, VK_STENCIL_FACE_FRONT_AND_BACK, 0);
    item last = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    for (uint32_t i = 0; i < DRAWS; last = items[i++]) {
        const item *at = &items[i];
        const vulkan_pipeline *pipeline = &raw.pipelines[at->pipeline];
        if (at->pipeline != last.pipeline)
            vk->CmdBindPipeline(into, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->handle);
        VkDescriptorSet sets[ARGUMENTS] = {raw.constants, raw.constants, raw.materials[at->material], raw.constants};
        uint32_t offsets[ARGUMENTS] = {0, STRIDE, at->material * STRIDE, i * STRIDE};
        uint32_t first = !i ? 0 : at->material != last.material ? 2 : 3;
        vk->CmdBindDescriptorSets(into, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->layout, first, ARGUMENTS - first,
                                  sets + first, ARGUMENTS - first, offsets + first);
        if (at->mesh != last.mesh) {
            vk->CmdBindVertexBuffers(into, 0, 1, &raw.meshes[at->mesh], &(VkDeviceSize){0});
            vk->CmdBindIndexBuffer(into, raw.meshes[at->mesh], 0, VK_INDEX_TYPE_UINT32);
        }
        vk->CmdDrawIndexed(into, MESH_INDICES, 1, 0, 0, 0);
    }
    vk->CmdEndRendering(into);
    insist(vk->EndCommandBuffer(into) == VK_SUCCESS, "the hand-written side failed");
}

/* ---- Spies ---- */

static uint64_t trace;
static VkDescriptorSet bound_sets[ARGUMENTS];

#define TRACE(...) (trace = kiln_checksum((uint64_t[]){trace, __VA_ARGS__}, sizeof((uint64_t[]){trace, __VA_ARGS__})))

static void spy_pipeline(VkCommandBuffer into, VkPipelineBindPoint point, VkPipeline pipeline) {
    (void)into;
    TRACE(point, (uint64_t)pipeline);
}

static void spy_sets(VkCommandBuffer into, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                     uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count, const uint32_t *offsets) {
    (void)into;
    memcpy(bound_sets + first, sets, count * sizeof *sets);
    TRACE(point, (uint64_t)layout, first, kiln_checksum(sets, count * sizeof *sets),
          kiln_checksum(offsets, offset_count * sizeof *offsets));
}

static void spy_vertices(VkCommandBuffer into, uint32_t first, uint32_t count, const VkBuffer *buffers,
                         const VkDeviceSize *offsets) {
    (void)into;
    TRACE(first, count, (uint64_t)*buffers, *offsets);
}

static void spy_indices(VkCommandBuffer into, VkBuffer buffer, VkDeviceSize offset, VkIndexType type) {
    (void)into;
    TRACE((uint64_t)buffer, offset, type);
}

static void spy_draw(VkCommandBuffer into, uint32_t count, uint32_t instances, uint32_t first, int32_t base,
                     uint32_t first_instance) {
    (void)into;
    TRACE(count, instances, first, (uint32_t)base, first_instance);
}

/* Returns the functions to put back. */
static vulkan_device_functions start_spying(void) {
    vulkan_device_functions *vk = &raw.device->vk, real = *vk;
    vk->CmdBindPipeline = spy_pipeline;
    vk->CmdBindDescriptorSets = spy_sets;
    vk->CmdBindVertexBuffers = spy_vertices;
    vk->CmdBindIndexBuffer = spy_indices;
    vk->CmdDrawIndexed = spy_draw;
    trace = 0;
    return real;
}

static void check_same_calls(void) {
    vulkan_device_functions real = start_spying();
    kiln_gpu_release(gpu, compile_with_kiln(items, DRAWS).bits);
    uint64_t kiln_trace = trace;
    trace = 0;
    record_by_hand();
    raw.device->vk = real;
    real.ResetCommandPool(raw.device->handle, raw.pool, 0);
    insist(trace && trace == kiln_trace, "the two sides issue different calls");
}

/* ---- Set-up ---- */

static void load_scene(void) {
    kiln_gpu_backend *backend;
    must(kiln_gpu_create(
        KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter(), .allocator = counting_allocator(&allocations)),
        &gpu));
    must(kiln_gpu_backend_load(gpu, NULL, &backend));
    must(kiln_gpu_device_create(backend, NULL, &device));
    must(kiln_gpu_commands_create(gpu, &commands));
    must(kiln_gpu_load_texture(device,
                               KILN_DESC(kiln_gpu_texture_desc, .format = KILN_GPU_FORMAT_RGBA8, .width = SIDE,
                                         .height = SIDE,
                                         .usage = KILN_GPU_STATE_COLOR_TARGET | KILN_GPU_STATE_SHADER_READ),
                               &ours.target));
    must(kiln_gpu_load_buffer(
        device, KILN_DESC(kiln_gpu_buffer_desc, .size = (uint64_t)DRAWS * STRIDE, .usage = KILN_GPU_STATE_CONSTANTS),
        &ours.constants));
    kiln_gpu_layout constants = {.constant_size = 64}, material = {64, 1, &(kiln_gpu_slot){0}};
    kiln_buffer code = {0};
    insist(!kiln_file_read(SHADER, &code, NULL), "cannot read " SHADER);
    for (int i = 0; i < PIPELINES; i++)
        must(kiln_gpu_load_pipeline(device,
                                    KILN_DESC(kiln_gpu_pipeline_desc, .vertex = {.code = code.data, .size = code.size},
                                              .arguments = {constants, constants, material, constants},
                                              .streams[0].stride = 12, .attributes[0].format = KILN_GPU_FORMAT_RGB32F,
                                              .colors[0].format = KILN_GPU_FORMAT_RGBA8),
                                    &ours.pipelines[i]));
    kiln_buffer_free(&code);
    for (int i = 0; i < MATERIALS; i++)
        must(kiln_gpu_load_views(device,
                                 KILN_DESC(kiln_gpu_views_desc, .layout = material,
                                           .views = &(kiln_gpu_view){.texture = ours.target}, .view_count = 1),
                                 &ours.materials[i]));
    for (int i = 0; i < MESHES; i++)
        must(kiln_gpu_load_buffer(
            device,
            KILN_DESC(kiln_gpu_buffer_desc, .size = 1024, .usage = KILN_GPU_STATE_VERTICES | KILN_GPU_STATE_INDICES),
            &ours.meshes[i]));
}

static void *native_of(kiln_gpu_handle handle) {
    kiln_gpu_object *object;
    must(kiln_gpu_acquire(&(kiln_gpu_subject){.host = device->host, .noun = "bench"}, device, handle,
                          KILN_GPU_KIND_NONE, &object));
    void *native = object->native;
    kiln_gpu_drop(object);
    return native;
}

static void borrow_objects(void) {
    raw.device = device->native;
    vulkan_device_functions vk = start_spying();
    for (uint32_t i = 0; i < MATERIALS; i++) {
        kiln_gpu_release(gpu, compile_with_kiln(&(item){.material = i}, 1).bits);
        raw.materials[i] = bound_sets[2];
    }
    raw.device->vk = vk;
    raw.constants = bound_sets[0];
    raw.target = ((vulkan_texture *)native_of(ours.target.bits))->target_views[0];
    for (int i = 0; i < PIPELINES; i++)
        raw.pipelines[i] = *(vulkan_pipeline *)native_of(ours.pipelines[i].bits);
    for (int i = 0; i < MESHES; i++)
        raw.meshes[i] = ((vulkan_buffer *)native_of(ours.meshes[i].bits))->handle;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = raw.device->families[0]};
    insist(vk.CreateCommandPool(raw.device->handle, &pool, NULL, &raw.pool) == VK_SUCCESS, "no command pool");
    VkCommandBufferAllocateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = raw.pool, .commandBufferCount = 1};
    insist(vk.AllocateCommandBuffers(raw.device->handle, &buffer, &raw.commands) == VK_SUCCESS, "no command buffer");
}

/* ---- Timing ---- */

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[ROUNDS]) {
    kiln_sort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

/* glibc puts off merging freed blocks until the next large request, which would charge one side for the other's. */
static clock_t start_timing(void) {
    void *volatile large = malloc(1 << 16);
    free(large);
    return clock();
}

static double ms_since(clock_t start) {
    return (double)(clock() - start) * 1000 / CLOCKS_PER_SEC;
}

/* Giving the memory back to the driver is timed on neither side. */
static void measure(const char *name) {
    double kiln[ROUNDS], hand[ROUNDS], ratios[ROUNDS];
    check_same_calls();
    long before = allocations;
    for (int round = 0; round < ROUNDS; round++) {
        clock_t start = start_timing();
        kiln_gpu_list list = compile_with_kiln(items, DRAWS);
        kiln[round] = ms_since(start);
        kiln_gpu_release(gpu, list.bits);
        start = start_timing();
        record_by_hand();
        hand[round] = ms_since(start);
        raw.device->vk.ResetCommandPool(raw.device->handle, raw.pool, 0);
        ratios[round] = kiln[round] / hand[round];
    }
    double ratio = median(ratios);
    printf("  %-12s Kiln %6.2f ms, by hand %6.2f ms: %.2fx (target %.1fx, %s); %ld allocations for the list\n", name,
           median(kiln), median(hand), ratio, TARGET_RATIO, ratio <= TARGET_RATIO ? "met" : "MISSED",
           (allocations - before) / ROUNDS);
}

int main(void) {
    /* Otherwise glibc may return the driver's memory after each round, and page faults on both sides hide Kiln's share.
     */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    load_scene();
    borrow_objects();
    printf("Recording and compiling %d draws on %s (%s), processor time, median of %d\n", DRAWS, device->info.name,
           device->info.driver, ROUNDS);
    measure("one mesh");
    uint32_t random = 1;
    for (int shuffled = 0; shuffled < 2; shuffled++) {
        for (uint32_t i = 0; i < DRAWS; i++) {
            random = random * 1664525 + 1013904223;
            uint32_t material = shuffled ? (random >> 16) % MATERIALS : i * MATERIALS / DRAWS;
            items[i] = (item){material * PIPELINES / MATERIALS, material, (random >> 24) % MESHES};
        }
        measure(shuffled ? "unsorted" : "by material");
    }
    /* The process ends here, and takes the scene with it. */
    return 0;
}
