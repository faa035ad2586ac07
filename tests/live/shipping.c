/* A library as the source: its budget, patches and successors. test_live_game.py does the same with real builds. */
#include "engine.h"

#include "../library/sample_files.h"
#include "runtime/live/platform.h"

#include <sched.h>

#define SAMPLES "../library/" SAMPLE_FOLDER "/"

#ifdef _WIN32
#define RELOADS 20 /* Wine opens files slowly. */
#else
#define RELOADS 1000
#endif

enum {
    LIT_PASSES = 20,
    SMALL_BUDGET = 3000
};

static kiln_live_source library;

/* The samples' data is no material's. */
static kiln_result open_plain(void *user, const char *name, const kiln_reporter *reporter, kiln_live_snapshot *out) {
    kiln_result result = library.open(user, name, reporter, out);
    out->data_size = 0;
    return result;
}

static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *out) {
    (void)reporter;
    const kiln_shader *shader = parts->shaders[0];
    *out = shader->specializations[1].value;
    for (size_t i = 0; i < shader->code_size; i++)
        *out = *out * 31 + ((const unsigned char *)shader->code)[i];
    ((engine *)user)->created++;
    return KILN_OK;
}

static engine *prepare(void) {
    engine *e = engine_create(0, 0);
    e->desc.create_pipeline = create_pipeline;
    e->desc.destroy_pipeline = NULL;
    return e;
}

static bool try_start(engine *e, kiln_file_reader files) {
    kiln_library_desc desc = {.path = SAMPLES SAMPLE_LIBRARY, .allocator = e->desc.allocator, .files = files};
    if (kiln_library_source_create(&desc, &library))
        return false;
    kiln_live_source source = library;
    source.open = open_plain;
    e->desc.source = &source;
    kiln_result result = kiln_live_create(&e->desc, &e->live);
    e->desc.source = NULL;
    return !result;
}

static kiln_live_pipeline *request_lit(engine *e, const char *name, int pass) {
    char text[16];
    snprintf(text, sizeof text, "lit%d", pass);
    kiln_pipeline_stage stage = {name, (kiln_axis_value[]){{"pass", text}, {"LIGHTS", "4"}}, 2, false};
    kiln_live_pipeline *pipeline;
    kiln_live_request_pipeline(e->live, KILN_DESC(kiln_pipeline_state, .stages = &stage, .stage_count = 1), &pipeline);
    return pipeline;
}

static uint64_t drawn(kiln_live_pipeline *pipeline) {
    kiln_live_draw draw = {0};
    return kiln_live_use(pipeline, &draw) ? draw.pipeline : 0;
}

/* What the plain reader gives, after so many patches. */
static uint64_t expected(int patches, const char *name, int pass) {
    kiln_library *opened;
    assert_int_equal(kiln_library_open(KILN_DESC(kiln_library_desc, .path = SAMPLES SAMPLE_LIBRARY), &opened), KILN_OK);
    for (int i = 0; i < patches; i++) {
        kiln_library *below = opened;
        assert_int_equal(kiln_library_mount(below, i ? SAMPLES "patch1" : SAMPLES "patch0", &opened), KILN_OK);
        kiln_library_close(below);
    }
    char text[16];
    snprintf(text, sizeof text, "lit%d", pass);
    kiln_shader_query query = {
        .name = name, .values = (kiln_axis_value[]){{"pass", text}, {"LIGHTS", "4"}}, .value_count = 2};
    const kiln_shader *shader;
    assert_int_equal(kiln_library_fetch(opened, &query, &shader), KILN_OK);
    uint64_t pipeline;
    static engine counter;
    create_pipeline(&counter, &(kiln_live_pipeline_parts){.shaders = &shader}, NULL, &pipeline);
    kiln_shader_release(shader);
    kiln_library_close(opened);
    return pipeline;
}

static void code_and_dictionaries_stay_within_the_budget(void **state) {
    (void)state;
    size_t bytes[2];
    uint64_t resident[2];
    for (int is_small = 0; is_small < 2; is_small++) {
        engine *e = prepare();
        e->desc.memory_budget = is_small ? SMALL_BUDGET : 0;
        assert_true(try_start(e, (kiln_file_reader){0}));
        for (int i = 0; i < 3 * LIT_PASSES; i++) {
            const char *name = (const char *[]){"f0", "f1/7", "f2"}[i % 3];
            kiln_live_pipeline *pipeline = request_lit(e, name, i / 3);
            assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
            assert_int_equal(drawn(pipeline), expected(0, name, i / 3));
            assert_true(!is_small || engine_stats(e).resident_bytes <= SMALL_BUDGET);
        }
        assert_int_equal(engine_stats(e).shaders_loaded, 3 * LIT_PASSES);
        kiln_live_map *all;
        kiln_live_request_map(e->live, KILN_DESC(kiln_live_map_desc, .name = "f1", .mode = KILN_LIVE_SYNCHRONOUS),
                              &all);
        assert_int_equal(engine_stats(e).shaders_loaded, 3 * LIT_PASSES + 2 * (LIT_PASSES + 2));
        engine_settle(e);
        bytes[is_small] = e->bytes;
        resident[is_small] = engine_stats(e).resident_bytes;
        engine_destroy(e);
    }
    /* What is counted is really given back; a family's index is kept in either case. */
    assert_in_range(resident[1], 0, SMALL_BUDGET);
    assert_true(resident[0] > (uint64_t)10 * SMALL_BUDGET);
    assert_true(bytes[0] - bytes[1] >= resident[0] - resident[1]);
}

static void a_patch_swaps_what_it_changes_and_brings_what_was_missing(void **state) {
    (void)state;
    engine *e = prepare();
    assert_true(try_start(e, (kiln_file_reader){0}));
    kiln_live_pipeline *edited = request_lit(e, "f0", 1), *same = request_lit(e, "f2", 1);
    kiln_live_pipeline *added = request_lit(e, "f3", 1);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_ERROR_NOT_FOUND);
    e->log[0] = '\0';
    assert_int_equal(kiln_live_mount(e->live, SAMPLES "patch1"), KILN_ERROR_VERSION);
    assert_log(e, "patch.base");

    assert_int_equal(kiln_live_mount(e->live, SAMPLES "patch0"), KILN_OK);
    assert_int_equal(drawn(edited), expected(0, "f0", 1));
    engine_settle(e);
    assert_int_equal(drawn(edited), expected(1, "f0", 1));
    assert_int_equal(engine_stats(e).shaders_loaded, 3);
    assert_int_equal(kiln_live_mount(e->live, SAMPLES "patch1"), KILN_OK);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_int_equal(drawn(added), expected(2, "f3", 1));
    assert_int_equal(drawn(same), expected(0, "f2", 1));
    assert_int_equal(engine_stats(e).swaps, 2);
    assert_int_equal(e->created, 5);

    kiln_live_release_pipeline(added);
    assert_int_equal(kiln_live_reopen(e->live), KILN_OK);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_int_equal(drawn(edited), expected(0, "f0", 1));
    engine_destroy(e);
}

static void a_thousand_libraries_do_not_grow(void **state) {
    (void)state;
    engine *e = prepare();
    assert_true(try_start(e, (kiln_file_reader){0}));
    kiln_live_pipeline *pipeline = request_lit(e, "f0", 1);
    request_lit(e, "f1", 1);
    uint64_t versions[] = {expected(0, "f0", 1), expected(1, "f0", 1)};
    size_t bytes = 0;
    for (int turn = 1; turn <= RELOADS; turn++) {
        assert_int_equal(turn % 2 ? kiln_live_mount(e->live, SAMPLES "patch0") : kiln_live_reopen(e->live), KILN_OK);
        engine_settle(e);
        assert_int_equal(drawn(pipeline), versions[turn % 2]);
        bytes = turn == 4 ? e->bytes : bytes;
    }
    assert_int_equal(e->bytes, bytes);
    engine_destroy(e);
}

static atomic_bool lacks_dlc;
static _Thread_local int files_opened;

static kiln_result open_file(void *user, const char *path, void **file, uint64_t *size) {
    (void)user;
    files_opened++;
    FILE *opened = *file = lacks_dlc && strstr(path, "/dlc-") ? NULL : kiln_live_open_file(path, false);
    if (!opened)
        return KILN_ERROR_NOT_FOUND;
    fseek(opened, 0, SEEK_END);
    *size = (uint64_t)ftell(opened);
    return KILN_OK;
}

static kiln_result read_file(void *user, void *file, uint64_t offset, size_t size, void *to) {
    (void)user;
    return fseek(file, (long)offset, SEEK_SET) || fread(to, 1, size, file) != size ? KILN_ERROR_IO : KILN_OK;
}

static void close_file(void *user, void *file) {
    (void)user;
    fclose(file);
}

static void a_chunk_that_arrives_late_is_noticed(void **state) {
    (void)state;
    engine *e = prepare();
    e->desc.watch_ms = 1;
    lacks_dlc = true;
    assert_true(try_start(e, (kiln_file_reader){open_file, read_file, close_file, NULL}));
    kiln_live_pipeline *pipeline = request_lit(e, "f1", 0);
    engine_settle(e);
    assert_log(e, "library.missing-chunk !1");
    lacks_dlc = false;
    while (!drawn(pipeline))
        engine_settle(e);
    assert_int_equal(drawn(pipeline), expected(0, "f1", 0));
    engine_destroy(e);
}

static void a_tick_opens_no_file_if_there_is_a_thread(void **state) {
    (void)state;
    engine *e = prepare();
    e->desc.watch_ms = 1;
    e->desc.thread_count = 1;
    lacks_dlc = true;
    assert_true(try_start(e, (kiln_file_reader){open_file, read_file, close_file, NULL}));
    kiln_live_pipeline *pipeline = request_lit(e, "f1", 0);
    files_opened = 0;
    for (; !drawn(pipeline); sched_yield()) {
        kiln_live_tick(e->live, NULL);
        if (engine_stats(e).maps_failed)
            lacks_dlc = false;
    }
    assert_int_equal(files_opened, 0);
    engine_destroy(e);
}

static void *change_library(void *argument) {
    engine *e = argument;
    for (int i = 0; i < 30; i++) {
        kiln_live_reopen(e->live);
        sched_yield();
        kiln_live_mount(e->live, SAMPLES "patch0");
        sched_yield();
    }
    return NULL;
}

static void threads_read_while_dictionaries_and_libraries_go(void **state) {
    (void)state;
    engine *e = prepare();
    e->desc.thread_count = 3;
    e->desc.memory_budget = SMALL_BUDGET;
    e->desc.watch_ms = 1;
    assert_true(try_start(e, (kiln_file_reader){0}));
    pthread_t changer;
    pthread_create(&changer, NULL, change_library, e);
    kiln_live_pipeline *pipelines[3 * LIT_PASSES];
    const char *names[] = {"f0", "f1", "f2"};
    for (int i = 0; i < 3 * LIT_PASSES; i++) {
        drawn(pipelines[i] = request_lit(e, names[i % 3], i / 3));
        kiln_live_tick(e->live, NULL);
        sched_yield();
    }
    pthread_join(changer, NULL);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    for (int i = 0; i < 3 * LIT_PASSES; i++)
        assert_int_equal(drawn(pipelines[i]), expected(1, names[i % 3], i / 3));
    engine_destroy(e);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    uint64_t patched = expected(1, "f0", 1);
    for (size_t failing = 1, total = 1; failing <= total; failing++) {
        engine *e = prepare();
        e->failing_allocation = failing;
        total = failing + 1;
        if (try_start(e, (kiln_file_reader){0})) {
            kiln_live_pipeline *pipeline = request_lit(e, "f0", 1);
            engine_settle(e);
            kiln_live_mount(e->live, SAMPLES "patch0");
            engine_settle(e);
            total = e->allocations + (drawn(pipeline) != patched);
        }
        engine_destroy(e);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_and_dictionaries_stay_within_the_budget),
        cmocka_unit_test(a_patch_swaps_what_it_changes_and_brings_what_was_missing),
        cmocka_unit_test(a_thousand_libraries_do_not_grow),
        cmocka_unit_test(a_chunk_that_arrives_late_is_noticed),
        cmocka_unit_test(a_tick_opens_no_file_if_there_is_a_thread),
        cmocka_unit_test(threads_read_while_dictionaries_and_libraries_go),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
