/* Recordings, precaching and the driver's cache. */
#include "engine.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MANY_MATERIALS 20 /* Of 500 pipelines each. */
#else
#define MANY_MATERIALS 200
#endif

enum {
    FILE_ROOM = 4096
};

/* One file, whatever its path. */
typedef struct disk {
    char bytes[FILE_ROOM];
    size_t size;
    bool exists;
    int writes;
} disk;

static kiln_result open_file(void *user, const char *path, void **file, uint64_t *size) {
    (void)path;
    *file = user;
    *size = ((disk *)user)->size;
    return ((disk *)user)->exists ? KILN_OK : KILN_ERROR_NOT_FOUND;
}

static kiln_result read_file(void *user, void *file, uint64_t offset, size_t size, void *to) {
    (void)user;
    memcpy(to, ((disk *)file)->bytes + offset, size);
    return KILN_OK;
}

static kiln_result write_file(void *user, const char *path, const void *bytes, size_t size) {
    (void)path;
    disk *d = user;
    assert_in_range(size, 1, FILE_ROOM);
    memcpy(d->bytes, bytes, d->size = size);
    d->exists = true;
    d->writes++;
    return KILN_OK;
}

static kiln_recording *recording_on(disk *d) {
    kiln_recording *recording;
    assert_int_equal(kiln_recording_create(KILN_DESC(kiln_recording_desc, .files = {open_file, read_file, NULL, d},
                                                     .writer = {write_file, d}),
                                           &recording),
                     KILN_OK);
    return recording;
}

/* A run that draws materials from `first` on, one more in each frame. */
static void record_run(disk *d, uint32_t first, uint32_t count) {
    engine *e = engine_create(10, 4);
    e->desc.record = true;
    engine_start(e);
    request_pipeline(e, 9, 3);
    for (uint32_t i = 0; i < count; i++) {
        kiln_live_pipeline *pipeline = request_pipeline(e, first + i, 0);
        draw_with(pipeline);
        kiln_live_release_pipeline(pipeline);
        draw_with(request_pipeline(e, first + i, 0));
        kiln_live_tick(e->live, NULL);
    }
    assert_true(engine_stats(e).pipelines_late >= count);
    kiln_recording *recording = recording_on(d);
    assert_int_equal(kiln_live_get_recording(e->live, recording), KILN_OK);
    assert_int_equal(kiln_recording_save(recording, "run"), KILN_OK);
    kiln_recording_destroy(recording);
    engine_destroy(e);
}

static void predict(kiln_recording *recording, uint32_t material_count, uint32_t first_pass, uint32_t pass_count) {
    for (uint32_t i = 0; i < material_count * pass_count; i++) {
        char material[16], pass[16];
        snprintf(material, sizeof material, "m%u", (unsigned)(i / pass_count));
        snprintf(pass, sizeof pass, "p%u", (unsigned)(first_pass + i % pass_count));
        kiln_predicted_pass how = {.factory = "static", .pass = pass, .description = "rgba", .description_size = 4};
        kiln_prediction_desc desc = {
            .materials = &(const char *){material}, .material_count = 1, .passes = &how, .pass_count = 1};
        assert_int_equal(kiln_recording_predict(recording, &desc), KILN_OK);
    }
}

static kiln_live_precache *start(engine *e, kiln_live_precache_desc desc) {
    kiln_live_precache *precache;
    assert_int_equal(kiln_live_start_precache(e->live, &desc, &precache), KILN_OK);
    return precache;
}

static kiln_live_progress progress_of(kiln_live_precache *precache) {
    kiln_live_progress progress = {0};
    kiln_live_get_progress(precache, &progress);
    return progress;
}

static void recordings_merge_the_same_in_any_order(void **state) {
    (void)state;
    static disk runs[2], merged[2];
    record_run(&runs[0], 0, 3);
    record_run(&runs[1], 2, 2);
    for (int order = 0; order < 2; order++) {
        kiln_recording *recording = recording_on(&merged[order]);
        predict(recording, 5, 0, 1);
        for (int i = 0; i < 2; i++)
            assert_int_equal(kiln_recording_read(recording, runs[i ^ order].bytes, runs[i ^ order].size, NULL),
                             KILN_OK);
        assert_int_equal(kiln_recording_count(recording), 5);
        for (size_t i = 0; i < 5; i++) {
            const kiln_recorded *item = kiln_recording_get(recording, i);
            assert_string_equal(item->state->stages[0].name, ((const char *[]){"m2", "m0", "m1", "m3", "m4"}[i]));
            assert_int_equal(item->runs, ((uint32_t[]){2, 1, 1, 1, 0}[i]));
            assert_int_equal((uintptr_t)item->state->description % 8, 0);
        }
        assert_int_equal(kiln_recording_save(recording, "merged"), KILN_OK);
        kiln_recording_destroy(recording);
    }
    assert_memory_equal(&merged[0], &merged[1], sizeof(disk));
}

static void a_damaged_recording_is_refused_whole(void **state) {
    (void)state;
    static disk d;
    kiln_recording *recording = recording_on(&d);
    assert_int_equal(kiln_recording_load(recording, "run"), KILN_ERROR_NOT_FOUND);
    record_run(&d, 0, 2);
    for (size_t i = 0; i < d.size; i++) {
        assert_int_equal(kiln_recording_read(recording, d.bytes, i, NULL), KILN_ERROR_CORRUPT);
        d.bytes[i] ^= 2;
        assert_int_equal(kiln_recording_load(recording, "run"), i / 4 == 1 ? KILN_ERROR_VERSION : KILN_ERROR_CORRUPT);
        d.bytes[i] ^= 2;
    }
    d.size = ((size_t)1 << 30) + 1;
    assert_int_equal(kiln_recording_load(recording, "run"), KILN_ERROR_LIMIT);
    assert_int_equal(kiln_recording_count(recording), 0);
    kiln_recording_destroy(recording);
}

static void recordings_are_files_of_the_system_by_default(void **state) {
    (void)state;
    kiln_recording *recording;
    kiln_recording_create(NULL, &recording);
    predict(recording, 2, 0, 1);
    for (int i = 0; i < 2; i++)
        assert_int_equal(kiln_recording_save(recording, "r\xc3\xa9.kiln"), KILN_OK);
    assert_int_equal(kiln_recording_save(recording, "no/such/folder"), KILN_ERROR_IO);
    kiln_recording_destroy(recording);
    kiln_recording_create(NULL, &recording);
    assert_int_equal(kiln_recording_load(recording, "r\xc3\xa9.kiln"), KILN_OK);
    assert_int_equal(kiln_recording_load(recording, "absent"), KILN_ERROR_NOT_FOUND);
    assert_int_equal(kiln_recording_load(recording, "."), KILN_ERROR_IO);
    assert_int_equal(kiln_recording_count(recording), 2);
    kiln_recording_destroy(recording);
}

static void a_replay_has_no_late_pipeline_even_after_edits(void **state) {
    (void)state;
    static disk d;
    record_run(&d, 0, 5);
    kiln_recording *recorded = recording_on(&d), *predicted = recording_on(&d);
    assert_int_equal(kiln_recording_load(recorded, "run"), KILN_OK);
    predict(predicted, 6, 0, 5);

    engine *e = engine_create(10, 4);
    mock_save(e->mock, 0, 10, (mock_material){.edit = 1});
    mock_save(e->mock, 4, 1, (mock_material){.is_absent = true});
    engine_start(e);
    kiln_live_precache *first = start(e, (kiln_live_precache_desc){.recording = recorded});
    kiln_live_precache *second = start(e, (kiln_live_precache_desc){.recording = predicted, .priority = -1});
    kiln_live_precache *other = start(e, (kiln_live_precache_desc){.recording = recorded, .description_format = 2});
    kiln_recording_destroy(recorded);
    kiln_recording_destroy(predicted);
    kiln_live_finish_precache(second);
    engine_settle(e);
    assert_true(progress_of(first).ready == 4);
    assert_true(progress_of(first).skipped == 1);
    assert_true(progress_of(second).ready == 15);
    assert_true(progress_of(second).skipped == 15);
    assert_int_equal(progress_of(other).skipped, 5);
    assert_log(e, "");
    assert_int_equal(engine_stats(e).maps_failed, 0);
    assert_int_equal(engine_stats(e).resident_bytes, 0);

    for (uint32_t i = 0; i < 4; i++)
        assert_int_equal(draw_with(request_pipeline(e, i, 0))->stages[1].edit, 1);
    assert_non_null(draw_with(request_pipeline(e, 5, 3)));
    assert_int_equal(engine_stats(e).pipelines_late, 0);
    assert_int_equal(e->created, 15);
    assert_null(draw_with(request_pipeline(e, 6, 0)));
    assert_int_equal(engine_stats(e).pipelines_late, 1);

    kiln_live_release_precache(first);
    kiln_live_release_precache(second);
    engine_settle(e);
    assert_int_equal(e->pipelines, 6);
    engine_destroy(e);
}

static void a_precache_gives_way_and_can_be_cancelled(void **state) {
    (void)state;
    static disk d;
    kiln_recording *recording = recording_on(&d);
    predict(recording, 1, 3, 100);
    engine *e = engine_create(1, 200);
    engine_start(e);
    kiln_live_pipeline *drawn = request_pipeline(e, 0, 0);
    kiln_live_finish(e->live, NULL, 0);
    e->mock->is_manual = true;
    kiln_live_precache *precache = start(e, (kiln_live_precache_desc){.recording = recording, .limit = 50});
    engine_settle(e);
    assert_int_equal(progress_of(precache).total, 50);
    assert_int_equal(e->mock->pending, 16);
    assert_int_equal(e->mock->jobs.next->priority, -100);

    /* An edit does not wait for what is only precached. */
    mock_save(e->mock, 0, 1, (mock_material){.edit = 1});
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_int_equal(draw_with(drawn)->stages[0].edit, 1);
    kiln_live_release_precache(precache);
    engine_settle(e);
    assert_int_equal(e->mock->pending, 0);
    assert_int_equal(e->created, 2);
    kiln_recording_destroy(recording);
    engine_destroy(e);
}

static void a_hundred_thousand_pipelines_take_little_memory(void **state) {
    (void)state;
    static disk d;
    kiln_recording *recording = recording_on(&d);
    predict(recording, MANY_MATERIALS, 3, 500);
    engine *e = engine_create(MANY_MATERIALS, 503);
    engine_start(e);
    kiln_live_precache *precache = start(e, (kiln_live_precache_desc){.recording = recording, .discard = true});
    kiln_recording_destroy(recording);
    size_t copy = e->bytes;
    kiln_live_finish_precache(precache);
    assert_int_equal(progress_of(precache).ready, 500 * MANY_MATERIALS);
    assert_int_equal(e->created, 500 * MANY_MATERIALS);
    assert_in_range(e->peak_bytes - copy, 0, 50000);
    engine_settle(e);
    assert_int_equal(e->pipelines, 0);
    engine_destroy(e);
}

/* The driver's cache is a text, and grows while it is first taken. */
static struct {
    char cache[64];
    bool refuses, has_grown;
} driver;

static kiln_result set_cache(void *user, const void *bytes, size_t size) {
    (void)user;
    if (driver.refuses)
        return KILN_ERROR_VERSION;
    memcpy(driver.cache, bytes, size);
    return KILN_OK;
}

static kiln_result get_cache(void *user, void *bytes, size_t *size) {
    (void)user;
    if (bytes && !driver.has_grown)
        driver.cache[strlen(driver.cache)] = 'x';
    driver.has_grown |= bytes != NULL;
    if (bytes && *size < strlen(driver.cache))
        return KILN_ERROR_LIMIT;
    *size = strlen(driver.cache);
    if (bytes)
        memcpy(bytes, driver.cache, *size);
    return KILN_OK;
}

typedef struct game_run {
    const char *driver_id;
    bool creates;            /* A pipeline, so that there is more to save. */
    const char *cache, *log; /* What the driver and the reporter must have got once it has started, if anything. */
} game_run;

static void launch(disk *d, game_run run) {
    engine *e = engine_create(1, 1);
    memset(driver.cache, 0, sizeof driver.cache);
    driver.has_grown = false;
    e->desc.cache_path = "cache";
    e->desc.driver_id = run.driver_id;
    e->desc.driver_id_size = strlen(run.driver_id);
    e->desc.set_cache = set_cache;
    e->desc.get_cache = get_cache;
    e->desc.cache_reader = (kiln_file_reader){open_file, read_file, NULL, d};
    e->desc.cache_writer = (kiln_file_writer){write_file, d};
    engine_start(e);
    assert_string_equal(driver.cache, run.cache ? run.cache : "");
    assert_log(e, run.log ? run.log : "");
    if (run.creates)
        request_pipeline(e, 0, 0);
    kiln_live_finish(e->live, NULL, 0);
    int writes = d->writes;
    for (int i = 0; i < 2; i++)
        assert_int_equal(kiln_live_save_cache(e->live), KILN_OK);
    assert_int_equal(d->writes - writes, run.creates);
    engine_destroy(e);
}

static void the_drivers_cache_lasts_unless_it_is_damaged_or_foreign(void **state) {
    (void)state;
    static disk d;
    launch(&d, (game_run){.driver_id = "one", .creates = true});
    launch(&d, (game_run){.driver_id = "one", .creates = true, .cache = "x"});
    launch(&d, (game_run){.driver_id = "two", .log = "warning:live.cache-driver"});
    launch(&d, (game_run){.driver_id = "one", .cache = "xx"});
    driver.refuses = true;
    launch(&d, (game_run){.driver_id = "one", .log = "warning:live.cache-refused"});
    driver.refuses = false;
    for (size_t i = 0, size = d.size; i < size; i++) {
        d.bytes[i] ^= 1;
        launch(&d, (game_run){.driver_id = "one",
                              .log = i / 4 == 1 ? "warning:live.cache-version" : "warning:live.cache-damaged"});
        d.bytes[i] ^= 1;
        d.size = i;
        launch(&d, (game_run){.driver_id = "one", .log = "warning:live.cache-damaged"});
        d.size = size;
    }
    launch(&d, (game_run){.driver_id = "two", .creates = true, .log = "warning:live.cache-driver"});
    launch(&d, (game_run){.driver_id = "two", .cache = "x"});
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    static disk d;
    record_run(&d, 0, 2);
    for (size_t failing = 1, total = 1; failing <= total; failing++) {
        engine *e = engine_create(2, 1);
        engine_start(e);
        size_t before = e->allocations;
        e->failing_allocation = before + failing;
        kiln_recording *recording;
        kiln_live_precache *precache;
        kiln_recording_create(KILN_DESC(kiln_recording_desc, .allocator = e->desc.allocator), &recording);
        kiln_recording_read(recording, d.bytes, d.size, NULL);
        kiln_live_start_precache(e->live, KILN_DESC(kiln_live_precache_desc, .recording = recording), &precache);
        kiln_live_finish_precache(precache);
        kiln_live_progress progress = progress_of(precache);
        assert_int_equal(progress.ready + progress.failed, progress.total);
        total = e->allocations - before + (progress.ready < 2);
        kiln_recording_destroy(recording);
        engine_destroy(e);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recordings_merge_the_same_in_any_order),
        cmocka_unit_test(a_damaged_recording_is_refused_whole),
        cmocka_unit_test(recordings_are_files_of_the_system_by_default),
        cmocka_unit_test(a_replay_has_no_late_pipeline_even_after_edits),
        cmocka_unit_test(a_precache_gives_way_and_can_be_cancelled),
        cmocka_unit_test(a_hundred_thousand_pipelines_take_little_memory),
        cmocka_unit_test(the_drivers_cache_lasts_unless_it_is_damaged_or_foreign),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
