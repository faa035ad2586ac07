/* Requests, edits and swaps, a step at a time: no threads, and compiles that end when the test says so. */
#include "engine.h"

#define SAVE(e, material, ...) mock_save((e)->mock, (material), 1, (mock_material){__VA_ARGS__})

static int set_up(void **state) {
    engine *e = *state = engine_create(100, 5);
    engine_start(e);
    return 0;
}

static int tear_down(void **state) {
    engine_destroy(*state);
    return 0;
}

static void complete(engine *e, int material, int stage) {
    assert_true(mock_complete(e->mock, material, stage, SIZE_MAX));
    engine_settle(e);
}

static void assert_edits(kiln_live_pipeline *pipeline, uint32_t vertex, uint32_t pixel) {
    const test_pipeline *drawn = draw_with(pipeline);
    assert_non_null(drawn);
    assert_int_equal(drawn->stages[0].edit, vertex);
    assert_int_equal(drawn->stages[1].edit, pixel);
}

/* Ready, with an empty log; from then on the test ends the compiles. */
static kiln_live_pipeline *show(engine *e, uint32_t vertex, uint32_t pixel) {
    e->mock->is_manual = false;
    kiln_live_pipeline *pipeline = request_stages(e, vertex, pixel, 0);
    engine_settle(e);
    assert_edits(pipeline, 0, 0);
    e->mock->is_manual = true;
    e->log[0] = '\0';
    return pipeline;
}

static void each_mode_compiles_what_it_says(void **state) {
    engine *e = *state;
    e->mock->is_manual = true;
    kiln_live_map *lazy = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    engine_settle(e);
    assert_int_equal(e->mock->started, 0);
    assert_false(map_info(lazy).is_pending);

    kiln_live_map *eager = request_map(e, 1, KILN_LIVE_BACKGROUND, NULL);
    assert_null(draw_with(request_pipeline(e, 1, 4)));
    engine_settle(e);
    assert_int_equal(e->mock->pending, 7);
    assert_int_equal(engine_stats(e).shaders_pending, 7);
    for (const mock_job *job = e->mock->jobs.next; job != &e->mock->jobs; job = job->next)
        assert_int_equal(job->priority, job->code.pass == 4 ? 100 : -100);

    kiln_live_map *now = request_map(e, 2, KILN_LIVE_SYNCHRONOUS, NULL);
    assert_int_equal(map_info(now).version, 1);
    assert_int_equal(e->mock->fetched, 7);
    assert_non_null(draw_with(request_pipeline(e, 2, 3)));
    assert_true(map_info(eager).is_pending);
    complete(e, 1, -1);
    assert_false(map_info(eager).is_pending);
    assert_true(engine_stats(e).is_idle);
}

static void a_draw_gets_the_default_material_until_its_own_is_ready(void **state) {
    engine *e = *state;
    e->mock->is_manual = true;
    SAVE(e, 0, .value = 50);
    kiln_live_map *grey = request_map(e, 0, KILN_LIVE_SYNCHRONOUS, NULL);
    kiln_live_map *rock = request_map(e, 1, KILN_LIVE_ON_DEMAND, grey);
    kiln_live_attach(rock, "cliff");
    kiln_live_pipeline *pipeline = request_pipeline(e, 1, 0);
    for (int stage = 0; stage < 2; stage++) {
        kiln_live_draw draw = {0};
        assert_true(kiln_live_use(pipeline, &draw));
        assert_true(draw.is_fallback && draw.map == grey && value_of(draw.material) == 50);
        engine_settle(e);
        e->log[0] = '\0';
        complete(e, 1, stage);
    }
    assert_log(e, "-cliff m1:both +cliff");
    kiln_live_draw draw = {0};
    assert_true(kiln_live_use(pipeline, &draw));
    assert_true(!draw.is_fallback);
    assert_true(draw.map == rock);
    assert_true(draw.version == 1);
    assert_int_equal(engine_stats(e).pipelines_late, 1);

    /* A primitive that kept a fallback hears when a later permutation arrives. */
    kiln_live_pipeline *later = request_pipeline(e, 1, 3);
    assert_int_equal(draw_with(later)->stages[0].material, 0);
    engine_settle(e);
    complete(e, 1, -1);
    assert_log(e, "-cliff m1:shaders +cliff");
    assert_int_equal(draw_with(later)->stages[0].material, 1);

    assert_null(request_map(e, 0, KILN_LIVE_ON_DEMAND, rock));
    assert_log(e, "live.fallback");
}

static void pruned_stages_and_unknown_values(void **state) {
    engine *e = *state;
    request_map(e, 1, KILN_LIVE_ON_DEMAND, request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL));
    kiln_live_pipeline *depth = request_pipeline(e, 1, 1), *none = request_pipeline(e, 1, 2);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_false(draw_with(depth)->has_pixel);
    assert_null(draw_with(none));
    e->log[0] = '\0';
    kiln_live_pipeline *unknown = request_pipeline(e, 1, 9);
    engine_settle(e);
    assert_log(e, "library.unknown-value !1");
    SAVE(e, 1, .edit = 1);
    engine_settle(e);
    assert_int_equal(draw_with(depth)->stages[0].edit, 1);
    kiln_live_release_pipeline(unknown);
    assert_int_equal(engine_stats(e).maps_failed, 0);
}

static void a_map_is_swapped_whole_after_its_pipelines_exist(void **state) {
    engine *e = *state;
    kiln_live_pipeline *other = request_pipeline(e, 0, 3), *pipeline = show(e, 0, 0);
    SAVE(e, 0, .edit = 1);
    engine_settle(e);
    complete(e, 0, 0);
    assert_int_equal(mock_complete(e->mock, 0, 1, 1), 1);
    engine_settle(e);
    assert_int_equal(e->created, 3);
    assert_edits(pipeline, 0, 0);
    assert_edits(other, 0, 0);
    complete(e, 0, 1);
    assert_edits(pipeline, 1, 1);
    assert_edits(other, 1, 1);
    assert_log(e, "m0:shaders");
    assert_int_equal(engine_stats(e).pipelines_late, 0);
}

static void maps_that_share_a_pipeline_are_swapped_together(void **state) {
    engine *e = *state;
    kiln_live_pipeline *blur = show(e, 0, 1), *bloom = show(e, 0, 2);
    mock_save(e->mock, 0, 2, (mock_material){.edit = 1});
    engine_settle(e);
    complete(e, 0, -1);
    assert_edits(blur, 0, 0);
    assert_edits(bloom, 0, 0);
    complete(e, -1, -1);
    assert_edits(blur, 1, 1);
    assert_edits(bloom, 1, 0);

    /* A broken partner holds back a stage that changes with it, but not one that only looks edited. */
    e->mock->is_manual = false;
    SAVE(e, 0, .edit = 1, .comment = 1);
    SAVE(e, 1, .edit = 2, .is_broken = true);
    SAVE(e, 2, .edit = 2);
    engine_settle(e);
    assert_edits(blur, 1, 1);
    assert_edits(bloom, 1, 2);
    SAVE(e, 0, .edit = 3);
    kiln_live_map *vertex = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    assert_int_equal(kiln_live_finish(e->live, &vertex, 1), KILN_ERROR_COMPILE);
    assert_edits(bloom, 1, 2);
    kiln_live_release_pipeline(blur);
    engine_settle(e);
    assert_edits(bloom, 3, 2);
}

static void a_new_pipeline_never_pairs_two_edits(void **state) {
    engine *e = *state;
    kiln_live_pipeline *shown = show(e, 0, 1);
    show(e, 3, 3);
    mock_save(e->mock, 0, 4, (mock_material){.edit = 1});
    SAVE(e, 1, .edit = 1, .is_broken = true);
    engine_settle(e);
    /* Two maps that both still have their old versions go together. */
    kiln_live_pipeline *old = request_stages(e, 0, 3, 0);
    engine_settle(e);
    complete(e, -1, -1);
    assert_edits(old, 0, 0);

    e->mock->is_manual = false;
    kiln_live_map *fresh = request_map(e, 2, KILN_LIVE_ON_DEMAND, NULL);
    kiln_live_attach(fresh, "a");
    kiln_live_pipeline *pipeline = request_stages(e, 0, 2, 0);
    kiln_live_finish(e->live, &fresh, 1);
    engine_settle(e);
    assert_null(draw_with(pipeline));
    assert_edits(shown, 0, 0);
    e->log[0] = '\0';
    SAVE(e, 1, .edit = 1);
    engine_settle(e);
    assert_edits(pipeline, 1, 1);
    assert_edits(old, 1, 1);
    assert_non_null(strstr(e->log, "+a"));
}

static void finish_brings_the_partner_of_a_new_pipeline_along(void **state) {
    engine *e = *state;
    show(e, 0, 0);
    mock_save(e->mock, 0, 2, (mock_material){.edit = 1});
    kiln_live_map *fresh = request_map(e, 1, KILN_LIVE_ON_DEMAND, NULL);
    kiln_live_pipeline *pipeline = request_stages(e, 0, 1, 0);
    assert_int_equal(kiln_live_finish(e->live, &fresh, 1), KILN_OK);
    assert_edits(pipeline, 1, 1);
}

static void save_both_again(mock_source *mock) {
    mock_save(mock, 0, 2, (mock_material){.edit = mock->materials[0].edit + 1});
}

static void a_save_between_two_opens_mixes_nothing(void **state) {
    engine *e = *state;
    kiln_live_pipeline *pipeline = request_stages(e, 0, 1, 0);
    for (uint32_t turn = 0; turn < 4; turn++) {
        save_both_again(e->mock);
        e->mock->after_open = save_both_again;
        if (turn % 2)
            assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
        for (int i = 0; i < 4; i++) {
            const test_pipeline *drawn = draw_with(pipeline);
            assert_true(!drawn || drawn->stages[0].edit == drawn->stages[1].edit);
            kiln_live_tick(e->live, KILN_DESC(kiln_live_tick_desc, .budget_us = UINT32_MAX));
        }
        assert_edits(pipeline, 2 * turn + 2, 2 * turn + 2);
    }
}

static void (*note_release)(void *user, void *primitive);
static kiln_live_map *swapping_map;

static void attach_while_released(void *user, void *primitive) {
    note_release(user, primitive);
    if (strcmp(primitive, "a") != 0)
        return;
    kiln_live_detach(swapping_map, primitive);
    kiln_live_attach(swapping_map, primitive);
    kiln_live_attach(swapping_map, "late");
}

/* A loading thread may attach one just then, and would keep the old pipeline. */
static void a_primitive_that_is_attached_during_a_swap_is_told(void **state) {
    (void)state;
    engine *e = engine_create(1, 1);
    note_release = e->desc.release_state;
    e->desc.release_state = attach_while_released;
    engine_start(e);
    show(e, 0, 0);
    swapping_map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    kiln_live_attach(swapping_map, "a");
    SAVE(e, 0, .edit = 1);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_log(e, "-a -late m0:shaders +a +late");
    engine_destroy(e);
}

static void only_its_primitives_are_told_once_and_in_two_phases(void **state) {
    engine *e = *state;
    const char *a = "a", *b = "b", *c = "c";
    kiln_live_map *maps[3];
    for (uint32_t i = 0; i < 3; i++) {
        show(e, i, i);
        maps[i] = request_map(e, i, KILN_LIVE_ON_DEMAND, NULL);
    }
    kiln_live_attach(maps[0], (void *)a);
    kiln_live_attach(maps[1], (void *)a);
    kiln_live_attach(maps[1], (void *)b);
    kiln_live_attach(maps[2], (void *)c);
    mock_save(e->mock, 0, 2, (mock_material){.edit = 1});
    engine_settle(e);
    complete(e, -1, -1);
    assert_log(e, "-a -b m0:shaders m1:shaders +a +b");
    kiln_live_detach(maps[1], (void *)b);
    SAVE(e, 1, .edit = 2);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_log(e, "-a m1:shaders +a");
}

static void an_edit_costs_only_what_it_changes(void **state) {
    engine *e = *state;
    kiln_live_pipeline *pipeline = show(e, 0, 0);
    const test_pipeline *before = draw_with(pipeline);
    SAVE(e, 0, .value = 7);
    engine_settle(e);
    kiln_live_draw draw = {0};
    assert_true(kiln_live_use(pipeline, &draw));
    assert_true(value_of(draw.material) == 7);
    assert_true(draw.version == 2);
    assert_log(e, "m0:values");
    assert_int_equal(e->mock->started, 2);

    SAVE(e, 0, .value = 7, .comment = 1);
    engine_settle(e);
    complete(e, 0, -1);
    assert_log(e, "");
    assert_ptr_equal(draw_with(pipeline), before);
    assert_int_equal(map_info(draw.map).version, 2);
    assert_ptr_equal(map_info(draw.map).material, draw.material);

    e->mock->is_manual = false;
    SAVE(e, 0, .value = 7, .comment = 1, .two_sided = true);
    engine_settle(e);
    assert_true(draw_with(pipeline)->two_sided);
    assert_log(e, "m0:both");

    SAVE(e, 1, .value = 8, .twin1 = 1, .two_sided = true);
    kiln_live_pipeline *instance = show(e, 1, 1);
    assert_ptr_equal(draw_with(instance), draw_with(pipeline));
    assert_int_equal(e->created, 2);
}

static void old_pipelines_live_until_the_gpu_has_finished(void **state) {
    engine *e = *state;
    show(e, 0, 0);
    SAVE(e, 0, .edit = 1);
    kiln_live_finish(e->live, NULL, 0);
    for (uint64_t frame = 10; frame <= 13; frame++) {
        assert_int_equal(e->pipelines, 2);
        kiln_live_tick(e->live, KILN_DESC(kiln_live_tick_desc, .budget_us = UINT32_MAX, .submitted = frame,
                                          .completed = frame - 3));
    }
    assert_int_equal(e->pipelines, 1);
}

static void old_pipelines_go_even_when_ticks_have_no_time(void **state) {
    (void)state;
    engine *e = engine_create(2, 300);
    engine_start(e);
    kiln_live_pipeline *pipeline = show(e, 0, 0);
    kiln_live_map *map = request_map(e, 1, KILN_LIVE_SYNCHRONOUS, NULL);
    kiln_live_release_pipeline(pipeline);
    for (int frame = 0; frame < 4; frame++) {
        for (int i = 0; i < 300; i++) {
            const kiln_shader *shader;
            kiln_live_get_shader(map, &(kiln_axis_value){"pass", e->mock->passes[i == 2 ? 0 : i]}, 1, &shader);
            assert_non_null(shader);
        }
        kiln_live_tick(e->live, KILN_DESC(kiln_live_tick_desc, .budget_us = 1));
    }
    assert_int_equal(e->pipelines, 0);
    engine_destroy(e);
}

static void the_last_good_version_stays_and_the_error_is_shown_once(void **state) {
    engine *e = *state;
    request_pipeline(e, 0, 3);
    kiln_live_pipeline *pipeline = show(e, 0, 0);
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    SAVE(e, 0, .edit = 1, .value = 1, .is_broken = true);
    assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_ERROR_COMPILE);
    engine_settle(e);
    assert_log(e, "mock.compile mock.note !1");
    assert_edits(pipeline, 0, 0);
    assert_int_equal(value_of(map_info(map).material), 0);
    assert_true(engine_stats(e).is_idle);
    assert_true(!map_info(map).is_pending);
    kiln_live_report_errors(e->live, &e->desc.reporter);
    assert_log(e, "mock.compile mock.note");

    SAVE(e, 0, .is_unreadable = true);
    e->retries = 2;
    assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_ERROR_INPUT);
    assert_log(e, "mock.unreadable !1 mock.unreadable !2 mock.unreadable !3");
    assert_edits(pipeline, 0, 0);

    SAVE(e, 0, .edit = 2);
    e->retries = 0;
    e->refuses_pipelines = true;
    assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_ERROR_UNSUPPORTED);
    assert_log(e, "driver.refused !1");
    assert_edits(pipeline, 0, 0);

    e->refuses_pipelines = false;
    SAVE(e, 0, .edit = 2);
    assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_OK);
    assert_edits(pipeline, 2, 2);
    kiln_live_report_errors(e->live, &e->desc.reporter);
    assert_log(e, "m0:shaders");
    assert_int_equal(engine_stats(e).maps_failed, 0);
}

static void a_name_that_is_missing_or_broken_at_first_can_be_mended(void **state) {
    engine *e = *state;
    SAVE(e, 0, .is_absent = true);
    kiln_live_pipeline *pipeline = request_pipeline(e, 0, 0);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_ERROR_NOT_FOUND);
    SAVE(e, 0, .is_broken = true);
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_ERROR_COMPILE);
    assert_null(draw_with(pipeline));
    SAVE(e, 0, .edit = 1);
    engine_settle(e);
    assert_edits(pipeline, 1, 1);
    assert_int_equal(engine_stats(e).maps_failed, 0);
}

static void a_newer_edit_cancels_the_older_and_wins(void **state) {
    engine *e = *state;
    kiln_live_pipeline *pipeline = show(e, 0, 0);
    SAVE(e, 0, .edit = 1);
    engine_settle(e);
    SAVE(e, 50, .edit = 9);
    SAVE(e, 0, .edit = 1, .value = 3);
    engine_settle(e);
    assert_true(e->mock->cancelled == 0);
    assert_true(e->mock->started == 4);
    SAVE(e, 0, .edit = 2);
    engine_settle(e);
    assert_true(e->mock->cancelled == 2);
    assert_true(e->mock->pending == 2);
    /* Done, but overtaken before any tick saw it. */
    mock_complete(e->mock, 0, -1, SIZE_MAX);
    SAVE(e, 0, .edit = 3);
    engine_settle(e);
    assert_edits(pipeline, 0, 0);
    complete(e, 0, -1);
    assert_edits(pipeline, 3, 3);

    SAVE(e, 0, .edit = 4);
    engine_settle(e);
    SAVE(e, 0, .edit = 3);
    engine_settle(e);
    assert_log(e, "m0:shaders");
    assert_true(engine_stats(e).is_idle);
}

static void finish_blocks_for_its_maps_alone(void **state) {
    engine *e = *state;
    e->mock->is_manual = true;
    kiln_live_map *maps[20];
    for (uint32_t i = 0; i < 20; i++)
        maps[i] = request_map(e, i, KILN_LIVE_BACKGROUND, NULL);
    engine_settle(e);
    kiln_live_pipeline *pipeline = request_pipeline(e, 18, 0);
    assert_int_equal(kiln_live_finish(e->live, maps + 18, 2), KILN_OK);
    assert_int_equal(e->mock->pending, 18 * 7);
    assert_edits(pipeline, 0, 0);
    assert_true(map_info(maps[0]).is_pending);
    assert_true(!map_info(maps[19]).is_pending);
    for (uint32_t i = 0; i < 18; i++)
        kiln_live_release_map(maps[i]);
    engine_settle(e);
    assert_int_equal(e->mock->cancelled, 18 * 7);
    assert_int_equal(engine_stats(e).maps, 2);
}

static void finish_raises_a_background_map_after_other_edits(void **state) {
    engine *e = *state;
    e->mock->is_manual = true;
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_BACKGROUND, NULL);
    for (uint32_t edit = 0; edit < 2; edit++) {
        SAVE(e, 0, .edit = edit);
        engine_settle(e);
        SAVE(e, 1, .edit = edit);
        engine_settle(e);
        assert_int_equal(e->mock->pending, 7);
        assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_OK);
        assert_int_equal(e->mock->pending, 0);
    }
}

static void a_map_that_goes_back_to_on_demand_waits_for_no_more(void **state) {
    engine *e = *state;
    e->mock->is_manual = true;
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_BACKGROUND, NULL);
    kiln_recording *recording;
    kiln_live_precache *holder;
    kiln_recording_create(NULL, &recording);
    kiln_pipeline_state shader = {.stages = &(kiln_pipeline_stage){.name = "m0"}, .stage_count = 1};
    kiln_recording_add(recording, &shader, true, 1, 0);
    kiln_live_start_precache(e->live, KILN_DESC(kiln_live_precache_desc, .recording = recording), &holder);
    kiln_recording_destroy(recording);
    engine_settle(e);
    kiln_live_release_map(map);
    map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    engine_settle(e);
    assert_false(map_info(map).is_pending);
    assert_int_equal(kiln_live_finish(e->live, &map, 1), KILN_OK);
}

static void spin(void *user, void *primitive) {
    (void)user;
    (void)primitive;
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while (now.tv_sec == start.tv_sec && now.tv_nsec - start.tv_nsec < 200000);
}

/* A slow machine only makes a tick do less. */
static void a_tick_carries_over_what_does_not_fit(void **state) {
    (void)state;
    engine *e = engine_create(100, 1);
    e->desc.recreate_state = spin;
    engine_start(e);
    for (uint32_t i = 0; i < 100; i++)
        kiln_live_attach(request_map(e, i, KILN_LIVE_ON_DEMAND, NULL), e->mock->pass_names[i]);
    engine_settle(e);
    mock_save(e->mock, 0, 100, (mock_material){.value = 1});
    uint64_t swaps = 0;
    for (int ticks = 0; swaps < 100; ticks++) {
        assert_true(ticks < 1000);
        kiln_live_tick(e->live, NULL);
        assert_in_range(engine_stats(e).swaps - swaps, 0, 6);
        swaps = engine_stats(e).swaps;
    }
    engine_destroy(e);
}

static void single_shaders_are_lent_under_the_budget(void **state) {
    (void)state;
    engine *e = engine_create(1, 100);
    e->desc.memory_budget = (uint64_t)5 * MOCK_CODE_SIZE;
    engine_start(e);
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    for (uint32_t turn = 0; turn < 60; turn++) {
        if (turn == 45) {
            SAVE(e, 0, .edit = 1);
            engine_settle(e);
        }
        uint32_t pass = 3 + turn % 20;
        const kiln_shader *shader = NULL;
        for (int ticks = 0; !shader; ticks++) {
            assert_true(ticks < 2);
            kiln_live_tick(e->live, KILN_DESC(kiln_live_tick_desc, .budget_us = UINT32_MAX));
            assert_int_equal(kiln_live_get_shader(map, &(kiln_axis_value){"pass", e->mock->passes[pass]}, 1, &shader),
                             KILN_OK);
        }
        assert_memory_equal(shader->code, (&(mock_code){0, turn >= 45, pass, 0}), sizeof(mock_code));
        assert_true(engine_stats(e).resident_bytes <= e->desc.memory_budget);
    }
    const kiln_shader *shader;
    assert_int_equal(kiln_live_get_shader(map, &(kiln_axis_value){"pass", "p"}, 1, &shader), KILN_ERROR_NOT_FOUND);
    kiln_live_release_map(map);
    engine_settle(e);
    assert_int_equal(engine_stats(e).maps, 0);
    engine_destroy(e);
}

static void a_thousand_reloads_do_not_grow(void **state) {
    engine *e = *state;
    kiln_live_attach(request_map(e, 1, KILN_LIVE_BACKGROUND, NULL), "a");
    kiln_live_pipeline *pipeline = show(e, 0, 1);
    e->mock->is_manual = false;
    size_t bytes = 0;
    for (uint32_t edit = 1; edit <= 1000; edit++) {
        mock_save(e->mock, 0, 2, (mock_material){.edit = edit, .value = edit, .is_broken = edit % 10 == 3});
        engine_settle(e);
        assert_non_null(draw_with(pipeline));
        if (edit == 10)
            bytes = e->bytes;
    }
    assert_edits(pipeline, 1000, 1000);
    assert_int_equal(e->bytes, bytes);
    assert_int_equal(e->pipelines, 1);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (size_t failing = 1, total = 1; failing <= total; failing++) {
        engine *e = engine_create(3, 4);
        e->desc.record = true;
        e->failing_allocation = failing;
        if (kiln_live_create(&e->desc, &e->live) == KILN_OK) {
            kiln_live_map *map =
                request_map(e, 1, KILN_LIVE_BACKGROUND, request_map(e, 0, KILN_LIVE_SYNCHRONOUS, NULL));
            kiln_live_attach(map, "a");
            kiln_live_pipeline *pipeline = request_stages(e, 2, 1, 0);
            bool has_both = kiln_live_finish(e->live, NULL, 0) == KILN_OK;
            for (uint32_t edit = 1; edit <= 3; edit++) {
                const test_pipeline *drawn = draw_with(pipeline);
                assert_true(!drawn || !has_both || drawn->stages[1].material == 0 ||
                            drawn->stages[0].edit == drawn->stages[1].edit);
                mock_save(e->mock, 1, 2, (mock_material){.edit = edit, .is_broken = edit == 2});
                kiln_live_finish(e->live, NULL, 0);
                engine_settle(e);
            }
            total = e->allocations;
            e->failing_allocation = 0;
            mock_save(e->mock, 1, 2, (mock_material){.edit = 4});
            engine_settle(e);
            if (pipeline)
                assert_edits(pipeline, 4, 4);
        } else {
            total = failing + 1;
        }
        engine_destroy(e);
    }
}

static void tick_again(void *user, kiln_live_map *map, uint32_t changes) {
    (void)changes;
    assert_int_equal(kiln_live_finish(((engine *)user)->live, &map, 1), KILN_ERROR_ARGUMENT);
}

static void misuse_is_refused(void **state) {
    (void)state;
    engine *e = engine_create(1, 1);
    e->desc.swapped = tick_again;
    engine_start(e);
    request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    engine_settle(e);
    assert_log(e, "live.argument");

    kiln_live *live;
    assert_int_equal(kiln_live_create(NULL, &live), KILN_ERROR_ARGUMENT);
    kiln_live_desc crowded = {.library = &(kiln_library_desc){.path = "absent"}, .thread_count = 257};
    assert_int_equal(kiln_live_create(&crowded, &live), KILN_ERROR_ARGUMENT);
    assert_int_equal(kiln_live_mount(e->live, "patch"), KILN_ERROR_UNSUPPORTED);
    kiln_live_pipeline *pipeline;
    kiln_axis_value twice[] = {{"pass", "p0"}, {"pass", "p1"}};
    kiln_pipeline_state wanted = {.stages = &(kiln_pipeline_stage){"m0", twice, 2, false}, .stage_count = 1};
    assert_int_equal(kiln_live_request_pipeline(e->live, &wanted, &pipeline), KILN_ERROR_ARGUMENT);
    wanted.stage_count = KILN_PIPELINE_MAX_STAGES + 1;
    assert_int_equal(kiln_live_request_pipeline(e->live, &wanted, &pipeline), KILN_ERROR_LIMIT);
    wanted = (kiln_pipeline_state){0, wanted.stages, 1, "", KILN_PIPELINE_MAX_BYTES + 1, 0};
    assert_int_equal(kiln_live_request_pipeline(e->live, &wanted, &pipeline), KILN_ERROR_LIMIT);
    assert_log(e, "live.no-library live.repeated-axis live.limit live.limit");

    e->mock->axes[0] = e->mock->axes[2] = e->mock->axes[1] = (kiln_axis_info){"x", e->mock->passes, 102, false, 0};
    SAVE(e, 0, .edit = 1);
    kiln_live_tick(e->live, NULL);
    assert_int_equal(map_info(request_map(e, 0, KILN_LIVE_SYNCHRONOUS, NULL)).error, KILN_ERROR_LIMIT);
    assert_int_equal(e->mock->started, 0);
    engine_destroy(e);
}

#define WITH_ENGINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void a_release_too_many_is_refused(void **state) {
    (void)state;
    engine *e = engine_create(1, 1);
    engine_start(e);
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    kiln_live_attach(map, "a");
    kiln_live_release_map(map);
    kiln_live_release_map(map);
    assert_log(e, "live.argument");
    kiln_live_detach(map, "a");
    engine_destroy(e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ENGINE(each_mode_compiles_what_it_says),
        WITH_ENGINE(a_draw_gets_the_default_material_until_its_own_is_ready),
        WITH_ENGINE(pruned_stages_and_unknown_values),
        WITH_ENGINE(a_map_is_swapped_whole_after_its_pipelines_exist),
        WITH_ENGINE(maps_that_share_a_pipeline_are_swapped_together),
        WITH_ENGINE(a_new_pipeline_never_pairs_two_edits),
        WITH_ENGINE(finish_brings_the_partner_of_a_new_pipeline_along),
        WITH_ENGINE(a_save_between_two_opens_mixes_nothing),
        cmocka_unit_test(a_primitive_that_is_attached_during_a_swap_is_told),
        cmocka_unit_test(old_pipelines_go_even_when_ticks_have_no_time),
        WITH_ENGINE(only_its_primitives_are_told_once_and_in_two_phases),
        WITH_ENGINE(an_edit_costs_only_what_it_changes),
        WITH_ENGINE(old_pipelines_live_until_the_gpu_has_finished),
        WITH_ENGINE(the_last_good_version_stays_and_the_error_is_shown_once),
        WITH_ENGINE(a_name_that_is_missing_or_broken_at_first_can_be_mended),
        WITH_ENGINE(a_newer_edit_cancels_the_older_and_wins),
        WITH_ENGINE(finish_blocks_for_its_maps_alone),
        WITH_ENGINE(finish_raises_a_background_map_after_other_edits),
        WITH_ENGINE(a_map_that_goes_back_to_on_demand_waits_for_no_more),
        WITH_ENGINE(a_thousand_reloads_do_not_grow),
        cmocka_unit_test(a_tick_carries_over_what_does_not_fit),
        cmocka_unit_test(single_shaders_are_lent_under_the_budget),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(a_release_too_many_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
