/* Seeded random graphs. Each mip, layer and buffer carries one word, which a plain loop over the passes predicts. */
#include "suite.h"

enum {
    TEXTURES = 10,
    BUFFERS = 8,
    PARTS = 6,
    PASSES = 60,
    RESULTS = 6,
    RESULT_STRIDE = 512
};

typedef struct cell {
    kiln_graph_resource resource;
    kiln_gpu_subresources part;
    bool is_texture, is_written;
    uint32_t value;
} cell;

typedef struct work {
    cell from, to;
    uint32_t number;
} work;

static const kiln_gpu_slot absorb_slots[] = {{KILN_GPU_SLOT_TEXTURE, 0, 0}, {KILN_GPU_SLOT_RW_BUFFER, 0, 0}};
static const kiln_gpu_slot emit_slots[] = {{KILN_GPU_SLOT_BUFFER, 0, 0}, {KILN_GPU_SLOT_RW_TEXTURE, 0, 0}};
static const kiln_gpu_layout layouts[] = {{16, 2, emit_slots}, {0, 2, absorb_slots}};
static kiln_gpu_pipeline pipelines[2];
static uint64_t seed;
/* One texture is imported, and each run leaves it in a random state for the next. */
static kiln_gpu_texture lasting;
static kiln_gpu_states lasting_state;

static uint32_t roll(uint32_t sides) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % sides;
}

static kiln_gpu_region texel(kiln_graph_context *context, const cell *it) {
    return (kiln_gpu_region){kiln_graph_texture(context, it->resource), it->part.mip, it->part.layer, .width = 1,
                             .height = 1};
}

static void record_copy(kiln_graph_context *context, const void *data) {
    const work *it = data;
    kiln_gpu_commands *out = kiln_graph_commands(context);
    kiln_gpu_address from = {kiln_graph_buffer(context, it->from.resource), 0};
    kiln_gpu_address to = {kiln_graph_buffer(context, it->to.resource), it->number};
    if (it->from.is_texture && it->to.is_texture)
        kiln_gpu_copy_texture(out, texel(context, &it->to), texel(context, &it->from));
    else if (it->from.is_texture)
        kiln_gpu_copy_texture_to_buffer(out, to, texel(context, &it->from), 0);
    else if (it->to.is_texture)
        kiln_gpu_copy_buffer_to_texture(out, texel(context, &it->to), from, 0);
    else
        kiln_gpu_copy_buffer(out, to, from, 4);
}

static void record_fill(kiln_graph_context *context, const void *data) {
    const work *it = data;
    kiln_gpu_update_buffer(kiln_graph_commands(context), AT(kiln_graph_buffer(context, it->to.resource), 0),
                           &it->number, 4);
}

static kiln_gpu_view view_of(kiln_graph_context *context, const cell *it) {
    if (!it->is_texture)
        return (kiln_gpu_view){.buffer = kiln_graph_buffer(context, it->resource)};
    return (kiln_gpu_view){kiln_graph_texture(context, it->resource), .subresources = it->part,
                           .shape = KILN_GPU_SHAPE_2D};
}

static void record_shader(kiln_graph_context *context, const void *data) {
    const work *it = data;
    kiln_gpu_view views[] = {view_of(context, &it->from), view_of(context, &it->to)};
    kiln_gpu_argument argument =
        kiln_graph_argument(context, &layouts[it->from.is_texture], views, (uint32_t[4]){it->number});
    kiln_gpu_dispatch(kiln_graph_commands(context),
                      KILN_DESC(kiln_gpu_dispatch_desc, .pipeline = pipelines[it->from.is_texture],
                                .arguments = &argument, .argument_count = 1, .groups = {1}));
}

static void add_random_pass(kiln_graph *graph, cell *from, cell *to, bool queues, bool shaders) {
    work it = {*from, *to, roll(1 << 20)};
    kiln_graph_use uses[] = {WRITE(to->resource, COPY_DEST, .subresources = to->part, .clear = {(float)it.number}),
                             READ(from->resource, COPY_SOURCE, .subresources = from->part)};
    kiln_graph_pass_desc pass = {.name = "random",
                                 .data = &it,
                                 .data_size = sizeof it,
                                 .uses = uses,
                                 .use_count = 2,
                                 .queue = queues ? roll(3) : 0,
                                 .policy = roll(3),
                                 .whole = true};
    uses[0].travel = pass.policy == KILN_GRAPH_ON_ALL ? KILN_GRAPH_STAYS : KILN_GRAPH_TO_ALL;
    if (!from->is_written || from == to || !roll(8)) {
        pass.use_count = 1;
        pass.record = to->is_texture ? NULL : record_fill;
        pass.queue = to->is_texture ? GRAPHICS_QUEUE : pass.queue;
        uses[0].state = to->is_texture ? COLOR_TARGET : COPY_DEST;
        to->value = it.number;
    } else if (shaders && from->is_texture != to->is_texture && (to->is_texture || to->is_written)) {
        pass.record = record_shader;
        pass.queue %= 2;
        uses[0].state = SHADER_WRITE;
        uses[0].access = to->is_texture ? KILN_GRAPH_ACCESS_WRITE : KILN_GRAPH_ACCESS_MODIFY;
        uses[1].state = SHADER_READ;
        to->value = from->value + (to->is_texture ? it.number : to->value * 31);
    } else {
        pass.record = record_copy;
        it.number = 0;
        to->value = from->value;
    }
    to->is_written = true;
    kiln_graph_add_pass(graph, &pass);
}

static kiln_graph_resource import_lasting(kiln_graph *graph) {
    static const kiln_gpu_states states[] = {SHADER_READ, SHADER_WRITE, COLOR_TARGET, COPY_SOURCE, COPY_DEST};
    kiln_gpu_states before = lasting_state;
    lasting_state = states[roll(KILN_COUNT(states))];
    return kiln_graph_import_texture(graph, lasting, before, lasting_state);
}

static void declare(kiln_graph *graph, kiln_gpu_buffer results, uint32_t *expected, bool queues, bool shaders) {
    cell cells[TEXTURES * PARTS + BUFFERS] = {0}, *written[PASSES];
    for (uint32_t i = 0; i < TEXTURES; i++) {
        kiln_graph_resource texture =
            i == TEXTURES / 2 ? import_lasting(graph)
                              : TEXTURE("texture", .width = 4u << roll(4), .height = 8, .mips = 3, .layers = 2);
        for (uint32_t part = 0; part < PARTS; part++)
            cells[i * PARTS + part] = (cell){texture, {part % 3, 1, part / 3, 1}, true, false, 0};
    }
    for (uint32_t i = 0; i < BUFFERS; i++)
        cells[TEXTURES * PARTS + i].resource =
            kiln_graph_create_buffer(graph, &(kiln_gpu_buffer_desc){.label = "buffer", .size = 256u << roll(5)});
    for (uint32_t i = 0; i < PASSES; i++) {
        /* Targets drift, so that lifetimes end and memory is shared. */
        written[i] = roll(2) ? &cells[(i + roll(12)) % (TEXTURES * PARTS)]
                             : &cells[TEXTURES * PARTS + (i / 8 + roll(2)) % BUFFERS];
        add_random_pass(graph, written[i - roll(KILN_MIN(i + 1, 6))], written[i], queues, shaders);
    }
    cell out = {.resource = kiln_graph_import_buffer(graph, results)};
    for (uint32_t i = 0; i < RESULTS; i++) {
        const cell *from = written[PASSES - 1 - roll(i * 10 + 1)];
        expected[i] = from->value;
        ADD_PASS("result", record_copy, KILN_GRAPH_DATA(work, *from, out, i * RESULT_STRIDE),
                 USES(READ(from->resource, COPY_SOURCE, .subresources = from->part), MODIFY(out.resource, COPY_DEST)));
    }
}

static void check_random_graphs(uint32_t devices, uint32_t count) {
    kiln_graph_desc desc = {.devices = {device}, .thread_count = 3};
    lasting.bits = lasting_state = 0;
    for (uint32_t i = 0; i < devices; i++) {
        desc.devices[i] = i ? make_device("secondary") : device;
        OK(kiln_gpu_load_texture(desc.devices[i],
                                 KILN_DESC(kiln_gpu_texture_desc, .label = "lasting",
                                           .format = KILN_GPU_FORMAT_R32_UINT, .width = 8, .height = 8, .mips = 3,
                                           .layers = 2, .usage = SHADER_READ | SHADER_WRITE | COLOR_TARGET),
                                 &lasting));
        for (int kind = 0; kind < 2; kind++) {
            pipelines[kind].bits = i ? pipelines[kind].bits : 0;
            kiln_gpu_pipeline_desc pipeline = {.arguments = {layouts[kind]},
                                               .compute = shader(kind ? "absorb.comp" : "emit.comp")};
            OK(kiln_gpu_load_pipeline(desc.devices[i], &pipeline, &pipelines[kind]));
        }
    }
    release_later(lasting.bits);
    release_later(pipelines[0].bits);
    release_later(pipelines[1].bits);
    kiln_gpu_buffer results = MAKE(buffer, .label = "results", .size = RESULTS * RESULT_STRIDE);
    uint64_t saved = 0, culled = 0;
    for (uint32_t round = 0; round < count * 2; round++) {
        uint32_t number = round / 2, expected[RESULTS], got[RESULTS][RESULT_STRIDE / 4];
        bool shaders = runs_shaders() || number & 2;
        desc.no_aliasing = round & 1;
        desc.shuffle = round % 5 ? round : 0;
        desc.queue = number % 3;
        kiln_graph *graph = open_graph(desc, devices);
        /* Another graph runs first and is not waited for, so the second must take its memory safely. */
        for (uint32_t run = 0; run < 2; run++) {
            seed = number * 2 + run;
            kiln_graph_reset(graph);
            declare(graph, results, expected, number & 1, shaders);
            OK(kiln_graph_run(graph));
        }
        wait_for_graph(graph);
        OK(kiln_gpu_read_buffer(device, AT(results, 0), got, sizeof got));
        for (uint32_t i = 0; i < RESULTS && (runs_shaders() || !shaders); i++)
            if (got[i][0] != expected[i])
                fail_msg("round %u, result %u: %u and not %u", round, i, got[i][0], expected[i]);
        kiln_graph_stats found = stats_of(graph);
        assert_true(found.memory >= (desc.no_aliasing ? found.memory_unaliased : found.memory_peak_live));
        saved += found.memory < found.memory_unaliased;
        culled += found.culled;
        kiln_graph_destroy(graph);
    }
    assert_true(saved >= count / 4);
    assert_true(culled > count);
}

TEST(on_one_device) {
    check_random_graphs(1, runs_shaders() ? 24 : 300);
}

TEST(on_three_devices) {
    check_random_graphs(3, runs_shaders() ? 4 : 24);
}

int run_random_tests(void) {
    const struct CMUnitTest tests[] = {GPU_TEST(on_one_device), GPU_TEST(on_three_devices)};
    return cmocka_run_group_tests_name("random graphs", tests, NULL, NULL);
}
