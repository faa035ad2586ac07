/* Each rule of the graph, in a small case. */
#include "suite.h"

#include "system/thread.h"

typedef struct pair {
    kiln_graph_resource from, to;
    uint32_t value;
} pair;

static void fill(kiln_graph_context *context, const void *data) {
    const pair *it = data;
    kiln_gpu_update_buffer(kiln_graph_commands(context), AT(kiln_graph_buffer(context, it->to), 0), &it->value, 4);
}

static void copy(kiln_graph_context *context, const void *data) {
    const pair *it = data;
    kiln_gpu_copy_buffer(kiln_graph_commands(context), AT(kiln_graph_buffer(context, it->to), 0),
                         AT(kiln_graph_buffer(context, it->from), 0), 4);
}

static void add_fill(kiln_graph *graph, kiln_graph_resource to, uint32_t value, kiln_gpu_queue queue) {
    ADD_PASS("fill", fill, KILN_GRAPH_DATA(pair, .to = to, .value = value), USES(WRITE(to, COPY_DEST)), .queue = queue);
}

static void add_copy(kiln_graph *graph, kiln_graph_resource to, kiln_graph_resource from) {
    ADD_PASS("copy", copy, KILN_GRAPH_DATA(pair, from, to, 0), USES(READ(from, COPY_SOURCE), WRITE(to, COPY_DEST)));
}

#define REJECTED(id, words) (FAILS(kiln_graph_run(graph), ARGUMENT, id, words), kiln_graph_reset(graph))

TEST(mistakes_name_the_pass_and_the_resource) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    ADD_PASS("light", USES(READ(WORD("sky"), SHADER_READ)));
    REJECTED("graph.unwritten", "pass 'light' reads 'sky', but nothing wrote it");

    kiln_graph_resource a = TEXTURE("a", .width = 8, .height = 8, .mips = 2), b;
    ADD_PASS("top", USES(WRITE(a, COLOR_TARGET)));
    ADD_PASS("all", USES(READ(a, SHADER_READ)));
    REJECTED("graph.unwritten", "pass 'all' reads 'a', but nothing wrote that mip");
    ADD_PASS("late", USES(READ(a, SHADER_READ)));
    REJECTED("graph.resource", "pass 'late'");

    a = WORD("a"), b = WORD("b");
    ADD_PASS("hen", USES({b, KILN_GRAPH_ACCESS_FINAL, .state = SHADER_READ}, WRITE(a, SHADER_WRITE)), .keep = true);
    ADD_PASS("egg", USES(READ(a, SHADER_READ), WRITE(b, SHADER_WRITE)));
    REJECTED("graph.cycle", "pass 'egg' must follow 'hen' because of 'a'");

    uint64_t submissions = stats().submissions;
    ADD_PASS("sly", fill, KILN_GRAPH_DATA(pair, .to = WORD("secret")), .keep = true);
    REJECTED("graph.undeclared", "pass 'sly' uses 'secret'");
    assert_int_equal(stats().submissions, submissions);

    a = WORD("a");
    ADD_PASS("twice", USES(WRITE(a, COPY_DEST), READ(a, COPY_SOURCE)));
    REJECTED("graph.use", "pass 'twice' uses the same part of 'a'");
    ADD_PASS("async", USES(WRITE(TEXTURE("a", .width = 8, .height = 8), COLOR_TARGET)), .queue = COMPUTE_QUEUE);
    REJECTED("graph.use", "queue has no such state");

    a = TEXTURE("a", .width = 8, .height = 8);
    ADD_PASS("strips", USES(WRITE(a, COLOR_TARGET)), .policy = KILN_GRAPH_ON_ALL);
    ADD_PASS("post", USES(READ(a, SHADER_READ)));
    REJECTED("graph.travel", "pass 'post' reads 'a' where 'strips' does not leave it");
    a = kiln_graph_create_texture(
        graph, KILN_DESC(kiln_gpu_texture_desc, .format = KILN_GPU_FORMAT_D32F, .width = 8, .height = 8));
    ADD_PASS("depth", USES(WRITE(a, DEPTH_WRITE, .travel = KILN_GRAPH_TO_PRIMARY)), .policy = KILN_GRAPH_ON_ALL);
    REJECTED("graph.use", "cannot in strips");
    kiln_graph_export(graph, WORD("empty"), COPY_SOURCE);
    REJECTED("graph.unwritten", "'empty' is exported");
    kiln_graph_destroy(graph);
}

TEST(culls_and_orders) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_buffer result = MAKE(buffer, .size = 4);
    kiln_graph_resource a = WORD("a"), out = kiln_graph_import_buffer(graph, result);
    ADD_PASS("early", copy, KILN_GRAPH_DATA(pair, a, out, 0),
             USES({a, KILN_GRAPH_ACCESS_FINAL, .state = COPY_SOURCE}, WRITE(out, COPY_DEST)));
    add_fill(graph, a, 1, GRAPHICS_QUEUE);
    add_copy(graph, WORD("unread"), a);
    add_fill(graph, a, 2, GRAPHICS_QUEUE);
    OK(kiln_graph_run(graph));
    assert_int_equal(stats_of(graph).culled, 2);
    EXPECT_WORDS(result, 2);
    kiln_graph_destroy(graph);
}

TEST(joins_barriers_over_mips_and_layers) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_graph_resource a = TEXTURE("a", .width = 8, .height = 8, .mips = 4, .layers = 6), b = WORD("b");
    ADD_PASS("write", USES(WRITE(a, SHADER_WRITE), WRITE(b, SHADER_WRITE)));
    for (int i = 0; i < 3; i++)
        ADD_PASS("read", USES(READ(a, SHADER_READ), READ(b, SHADER_READ)), .keep = true);
    OK(kiln_graph_run(graph));
    assert_int_equal(stats_of(graph).barriers, 4);
    assert_int_equal(stats_of(graph).barrier_batches, 2);
    assert_int_equal(stats_of(graph).submissions, 1);
    kiln_graph_destroy(graph);
}

TEST(history_is_the_run_before) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_buffer result = MAKE(buffer, .size = 4);
    for (uint32_t run = 0; run < 6; run++) {
        kiln_graph_reset(graph);
        kiln_graph_resource now =
            kiln_graph_create_buffer(graph, &(kiln_gpu_buffer_desc){.label = "sum", .size = run < 4 ? 4 : 8});
        kiln_graph_resource before = kiln_graph_history(graph, now, COPY_SOURCE);
        assert_int_equal(before.bits != 0, run % 4 != 0);
        add_fill(graph, now, run, COPY_QUEUE);
        if (before.bits)
            add_copy(graph, kiln_graph_import_buffer(graph, result), before);
        OK(kiln_graph_run(graph));
        if (before.bits)
            EXPECT_WORDS(result, run - 1);
    }
    kiln_graph_destroy(graph);
}

TEST(one_graph_feeds_another_at_its_own_rate) {
    kiln_graph *slow = open_graph((kiln_graph_desc){.queue = COMPUTE_QUEUE}, 1),
               *fast = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_buffer result = MAKE(buffer, .size = 4), shared = {0};
    for (uint32_t run = 0; run < 8; run++) {
        if (run % 3 == 0) {
            kiln_graph_reset(slow);
            kiln_graph_resource made =
                kiln_graph_create_buffer(slow, &(kiln_gpu_buffer_desc){.label = "probe", .size = 4});
            kiln_graph_export(slow, made, COPY_SOURCE);
            kiln_graph_wait(slow, kiln_graph_done(fast, 0));
            add_fill(slow, made, run, COMPUTE_QUEUE);
            OK(kiln_graph_run(slow));
            shared.bits = kiln_graph_exported(slow, made);
        }
        kiln_graph_reset(fast);
        kiln_graph_wait(fast, kiln_graph_done(slow, 0));
        add_copy(fast, kiln_graph_import_buffer(fast, result), kiln_graph_import_buffer(fast, shared));
        OK(kiln_graph_run(fast));
    }
    EXPECT_WORDS(result, 6);
    kiln_graph_destroy(slow);
    kiln_graph_destroy(fast);
}

TEST(an_export_keeps_its_handle_and_cannot_be_imported_as_well) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_handle handles[4];
    for (int run = 0; run < 4; run++) {
        kiln_graph_resource a = TEXTURE("a", .width = 8, .height = 8);
        kiln_graph_export(graph, a, SHADER_READ);
        ADD_PASS("write", USES({a, KILN_GRAPH_ACCESS_WRITE, .state = run % 2 ? SHADER_WRITE : COLOR_TARGET}));
        OK(kiln_graph_run(graph));
        handles[run] = kiln_graph_exported(graph, a);
        kiln_graph_reset(graph);
    }
    assert_true(handles[1] == handles[2]);
    assert_true(handles[2] == handles[3]);
    kiln_graph_resource old = kiln_graph_import_texture(graph, (kiln_gpu_texture){handles[3]}, SHADER_READ, 0);
    kiln_graph_resource a = TEXTURE("a", .width = 8, .height = 8);
    kiln_graph_export(graph, a, SHADER_READ);
    ADD_PASS("feed back", USES(READ(old, SHADER_READ), WRITE(a, SHADER_WRITE)));
    REJECTED("graph.export", "'a' is both imported and exported");
    kiln_graph_destroy(graph);
}

TEST(a_later_run_reads_a_buffer_in_any_way) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    for (int run = 0; run < 2; run++) {
        kiln_graph_reset(graph);
        kiln_graph_resource now = WORD("draws"), before = kiln_graph_history(graph, now, SHADER_READ);
        ADD_PASS("step", USES(READ(before, INDIRECT), WRITE(now, SHADER_WRITE)));
        OK(kiln_graph_run(graph));
        kiln_gpu_buffer_desc desc = {0};
        OK(kiln_gpu_buffer_describe(device, (kiln_gpu_buffer){kiln_graph_exported(graph, now)}, &desc));
        assert_true(desc.usage & INDIRECT);
    }
    kiln_graph_destroy(graph);
}

TEST(resolves_samples) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_texture result = PICTURE(.usage = COLOR_TARGET);
    kiln_graph_resource samples =
        kiln_graph_create_texture(graph, KILN_DESC(kiln_gpu_texture_desc, .format = KILN_GPU_FORMAT_RGBA8,
                                                   .width = SIDE, .height = SIDE, .samples = 4));
    kiln_graph_resource mean = kiln_graph_import_texture(graph, result, UNDEFINED, COPY_SOURCE);
    ADD_PASS("clear",
             USES(WRITE(samples, COLOR_TARGET, .clear = {1, 0, 1, 0}), WRITE(mean, COLOR_TARGET, .resolves = true)));
    OK(kiln_graph_run(graph));
    uint8_t texels[SIDE * SIDE][4];
    OK(kiln_gpu_read_texture(device, WHOLE(result), COPY_SOURCE, texels, sizeof texels));
    assert_memory_equal(texels[SIDE + 1], "\xFF\0\xFF\0", 4);
    kiln_graph_destroy(graph);
}

TEST(scopes_nest) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    assert_null(KILN_GRAPH_GET(graph, pair));
    KILN_GRAPH_PUT(graph, pair, .value = 1);
    kiln_graph_begin_scope(graph);
    assert_int_equal(KILN_GRAPH_GET(graph, pair)->value, 1);
    KILN_GRAPH_PUT(graph, pair, .value = 2);
    assert_int_equal(KILN_GRAPH_GET(graph, pair)->value, 2);
    kiln_graph_end_scope(graph);
    assert_int_equal(KILN_GRAPH_GET(graph, pair)->value, 1);
    kiln_graph_end_scope(graph);
    REJECTED("graph.scope", "never began");
    kiln_graph_destroy(graph);
}

static void declare_chain(kiln_graph *graph, kiln_gpu_buffer result, uint32_t length) {
    kiln_graph_reset(graph);
    KILN_GRAPH_PUT(graph, pair, .value = 1);
    kiln_graph_resource last = WORD("first");
    add_fill(graph, last, 7, GRAPHICS_QUEUE);
    for (uint32_t i = 0; i < length; i++) {
        kiln_graph_resource next = i + 1 < length ? WORD("link") : kiln_graph_import_buffer(graph, result);
        add_copy(graph, next, last);
        last = next;
    }
}

TEST(steady_state_allocates_nothing) {
    kiln_graph *graph = open_graph((kiln_graph_desc){0}, 1);
    kiln_gpu_buffer result = MAKE(buffer, .size = 4);
    for (int run = 0; run < 3; run++) {
        long before = allocations;
        declare_chain(graph, result, 300);
        OK(kiln_graph_compile(graph));
        assert_int_equal(allocations == before, run > 0);
    }
    assert_true(stats_of(graph).memory * 50 < stats_of(graph).memory_unaliased);
    kiln_graph_destroy(graph);
}

TEST(survives_each_failed_allocation) {
    kiln_gpu_buffer result = MAKE(buffer, .size = 4);
    for (long step = 1, failed = 1; failed; step++) {
        kiln_graph *graph = open_graph((kiln_graph_desc){.thread_count = 1}, 1);
        failing_allocation = allocations + step;
        declare_chain(graph, result, 3);
        kiln_result outcome = kiln_graph_compile(graph);
        failed = allocations >= failing_allocation;
        failing_allocation = 0;
        assert_int_equal(outcome, failed ? KILN_ERROR_MEMORY : KILN_OK);
        forget_reports();
        declare_chain(graph, result, 3);
        OK(kiln_graph_run(graph));
        EXPECT_WORDS(result, 7);
        kiln_graph_destroy(graph);
    }
}

static atomic_int recording, met;

static void meet(kiln_graph_context *context, const void *data) {
    (void)context, (void)data;
    recording++;
    for (int waited = 0; recording < 2 && waited < 20000; waited++)
        kiln_sleep_ms(1);
    met += recording == 2;
}

TEST(records_in_parallel) {
    kiln_graph *graph = open_graph((kiln_graph_desc){.thread_count = 2}, 1);
    ADD_PASS("one", meet, .keep = true);
    ADD_PASS("other", meet, .keep = true);
    OK(kiln_graph_run(graph));
    assert_int_equal(met, 2);
    kiln_graph_destroy(graph);
}

static const kiln_gpu_layout blur_layout = {0, 1, &(kiln_gpu_slot){KILN_GPU_SLOT_TEXTURE, 0, 0}};
static kiln_gpu_pipeline covers[2];

static void cover(kiln_graph_context *context, const void *data) {
    const pair *it = data;
    kiln_gpu_argument argument = {0};
    if (it->value)
        argument = kiln_graph_argument(context, &blur_layout,
                                       &(kiln_gpu_view){.texture = kiln_graph_texture(context, it->from)}, NULL);
    kiln_graph_draw(context, KILN_DESC(kiln_gpu_draw_desc, .pipeline = covers[it->value], .count = 3,
                                       .arguments = &argument, .argument_count = it->value));
}

/* The filter reaches two texels, so a margin of one must leave seams. */
TEST(strips_join_into_one_picture) {
    enum {
        WIDTH = 37
    };
    kiln_graph_desc desc = {
        .devices = {device, make_device("second"), make_device("third")}, .weights = {1, 2.5f, 0}, .debug = true};
    for (int i = 0; i < 6; i++)
        OK(kiln_gpu_load_pipeline(
            desc.devices[i / 2],
            KILN_DESC(kiln_gpu_pipeline_desc, .arguments = {i % 2 ? blur_layout : (kiln_gpu_layout){0}},
                      .vertex = shader("cover.vert"), .pixel = shader(i % 2 ? "blur.frag" : "ramp.frag"),
                      .colors = {{.format = KILN_GPU_FORMAT_R32_UINT}}),
            &covers[i % 2]));
    release_later(covers[0].bits);
    release_later(covers[1].bits);
    for (uint32_t round = 0; round < 7; round++) {
        kiln_graph_desc ours = desc;
        uint32_t devices = round < 6 ? round / 2 + 1 : 3, row[WIDTH], wrong = 0;
        kiln_graph_policy policy = round % 2 ? KILN_GRAPH_ON_SECONDARIES : KILN_GRAPH_ON_ALL;
        ours.devices[devices] = NULL;
        ours.margin = round < 6 ? 2 : 1;
        kiln_graph *graph = open_graph(ours, devices);
        kiln_graph_resource ramp = TEXTURE("<ramp>", .width = WIDTH, .height = 1),
                            blurred = TEXTURE("blurred", .width = WIDTH, .height = 1);
        kiln_graph_export(graph, blurred, COPY_SOURCE);
        ADD_PASS("ramp", cover, KILN_GRAPH_DATA(pair, .value = 0), USES(WRITE(ramp, COLOR_TARGET)), .policy = policy);
        ADD_PASS("blur", cover, KILN_GRAPH_DATA(pair, .from = ramp, .value = 1), .policy = policy,
                 USES(READ(ramp, SHADER_READ), WRITE(blurred, COLOR_TARGET, .travel = KILN_GRAPH_TO_PRIMARY)));
        OK(kiln_graph_run(graph));
        assert_int_equal(stats_of(graph).transfers, devices - 1);
        OK(kiln_gpu_read_texture(device, WHOLE((kiln_gpu_texture){kiln_graph_exported(graph, blurred)}), COPY_SOURCE,
                                 row, sizeof row));
        for (uint32_t x = 0; x < WIDTH; x++)
            wrong += row[x] != (x < 2 ? 1 : x - 1) * 100 + KILN_MIN(x + 3, WIDTH);
        if (runs_shaders())
            assert_int_equal(wrong, round < 6 ? 0 : 4);
        const char *html;
        size_t size;
        OK(kiln_graph_report(graph, &html, &size));
        assert_true(strstr(html, "&#60;ramp&#62;"));
        assert_true(!strstr(html, "<ramp>"));
        assert_true(strstr(html, "data:image/bmp"));
        kiln_graph_destroy(graph);
    }
}

int run_rule_tests(void) {
    const struct CMUnitTest tests[] = {
        GPU_TEST(mistakes_name_the_pass_and_the_resource),
        GPU_TEST(culls_and_orders),
        GPU_TEST(joins_barriers_over_mips_and_layers),
        GPU_TEST(history_is_the_run_before),
        GPU_TEST(one_graph_feeds_another_at_its_own_rate),
        GPU_TEST(an_export_keeps_its_handle_and_cannot_be_imported_as_well),
        GPU_TEST(a_later_run_reads_a_buffer_in_any_way),
        GPU_TEST(resolves_samples),
        GPU_TEST(scopes_nest),
        GPU_TEST(steady_state_allocates_nothing),
        GPU_TEST(survives_each_failed_allocation),
        GPU_TEST(records_in_parallel),
        GPU_TEST(strips_join_into_one_picture),
    };
    return cmocka_run_group_tests_name("rules", tests, NULL, NULL);
}
