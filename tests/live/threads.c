/* Many threads at once, for ThreadSanitizer: with Kiln's threads, with an engine's jobs, and with neither. */
#include "engine.h"

#include "runtime/live/map.h"
#include "runtime/live/validate.h"

#include <sched.h>
#include <time.h>

enum {
    MATERIALS = 6,
    PASSES = 6,
    EDITS = 150,
    USERS = 3,
    MOST_JOBS = 8
};

typedef struct job {
    void (*run)(void *);
    void *argument;
} job;

typedef struct world {
    engine *e;
    pthread_rwlock_t frame; /* Held to look into what a draw gave, which a tick may free. */
    atomic_bool is_over, is_ticking;
    atomic_uint seeds, rounds, faults;
    _Atomic(const char *) broken_rule;
    kiln_recording *recording;
} world;

static struct {
    pthread_mutex_t lock;
    job jobs[MOST_JOBS];
    size_t count;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void submit_job(void *user, void (*run)(void *), void *argument) {
    (void)user;
    pthread_mutex_lock(&queue.lock);
    if (queue.count == MOST_JOBS)
        abort();
    queue.jobs[queue.count++] = (job){run, argument};
    pthread_mutex_unlock(&queue.lock);
}

static bool run_a_job(void) {
    pthread_mutex_lock(&queue.lock);
    job next = queue.count ? queue.jobs[--queue.count] : (job){0};
    pthread_mutex_unlock(&queue.lock);
    if (next.run)
        next.run(next.argument);
    return next.run != NULL;
}

static uint32_t roll(uint32_t *seed, uint32_t sides) {
    *seed = *seed * 1664525U + 1013904223U;
    return (*seed >> 16) % sides;
}

static void validate(world *w) {
    const char *rule = kiln_live_validate(w->e->live);
    if (rule)
        w->broken_rule = rule;
}

static void *serve(void *argument) {
    world *w = argument;
    while (!w->is_over)
        if (!mock_complete(w->e->mock, -1, -1, 1) + !run_a_job() == 2)
            sched_yield();
    return NULL;
}

static void check_draw(world *w, kiln_live_pipeline *pipeline) {
    while (w->is_ticking)
        sched_yield();
    pthread_rwlock_rdlock(&w->frame);
    kiln_live_draw draw = {0};
    if (kiln_live_use(pipeline, &draw)) {
        const test_pipeline *drawn = pipeline_of(draw.pipeline);
        w->faults += drawn->has_pixel && drawn->stages[0].edit != drawn->stages[1].edit;
        w->faults += value_of(draw.material) / 2 != drawn->stages[0].edit;
    }
    pthread_rwlock_unlock(&w->frame);
}

static void act(world *w, uint32_t *seed, kiln_live_map *map, uint32_t material) {
    kiln_live *live = w->e->live;
    kiln_live_pipeline *pipeline = request_pipeline(w->e, material, roll(seed, PASSES));
    kiln_live_pipeline *shared = request_stages(w->e, material, roll(seed, MATERIALS), 0);
    kiln_live_precache *precache = NULL;
    const kiln_shader *shader;
    for (int i = 0; i < 6; i++) {
        switch (roll(seed, 12)) {
        case 0: kiln_live_finish(live, &map, 1); break;
        case 1: kiln_live_finish(live, NULL, 0); break;
        case 2: kiln_live_get_shader(map, &(kiln_axis_value){"pass", "p3"}, 1, &shader); break;
        case 3: kiln_live_report_errors(live, &w->e->desc.reporter); break;
        case 4:
        case 7: check_draw(w, shared); break;
        case 5:
            kiln_live_release_precache(precache);
            kiln_live_start_precache(
                live, KILN_DESC(kiln_live_precache_desc, .recording = w->recording, .discard = roll(seed, 2)),
                &precache);
            break;
        case 6: kiln_live_finish_precache(precache); break;
        default: check_draw(w, pipeline);
        }
        validate(w);
    }
    kiln_live_release_precache(precache);
    kiln_live_release_pipeline(shared);
    kiln_live_release_pipeline(pipeline);
}

static void *use(void *argument) {
    world *w = argument;
    uint32_t seed = ++w->seeds;
    while (!w->is_over) {
        uint32_t material = 1 + roll(&seed, MATERIALS - 1);
        kiln_live_map *fallback = request_map(w->e, 0, (kiln_live_mode)roll(&seed, 3), NULL);
        kiln_live_map *map = request_map(w->e, material, (kiln_live_mode)roll(&seed, 3), fallback);
        kiln_live_release_map(fallback);
        kiln_live_attach(map, "primitive");
        act(w, &seed, map, material);
        kiln_live_detach(map, "primitive");
        kiln_live_release_map(map);
        w->rounds++;
    }
    return NULL;
}

static void tick(world *w) {
    w->is_ticking = true;
    pthread_rwlock_wrlock(&w->frame);
    kiln_live_tick(w->e->live, NULL);
    pthread_rwlock_unlock(&w->frame);
    w->is_ticking = false;
}

static void predict_all(world *w) {
    const char *materials[] = {"m0", "m1", "m2", "m3", "m4", "m5", "m6"};
    kiln_predicted_pass passes[] = {{.factory = "static", .pass = "p0", .description = "rgba", .description_size = 4},
                                    {.factory = "static", .pass = "p2"}};
    kiln_recording_create(NULL, &w->recording);
    kiln_recording_predict(w->recording, KILN_DESC(kiln_prediction_desc, .materials = materials, .material_count = 7,
                                                   .passes = passes, .pass_count = 2));
    kiln_recording_get(w->recording, 0);
}

static void stress(uint32_t thread_count, bool has_jobs, bool is_served) {
    world w = {.e = engine_create(MATERIALS, PASSES), .frame = PTHREAD_RWLOCK_INITIALIZER};
    engine *e = w.e;
    e->desc.thread_count = thread_count;
    e->desc.submit_job = has_jobs ? submit_job : NULL;
    e->desc.memory_budget = (uint64_t)4 * MOCK_CODE_SIZE;
    e->desc.record = true;
    e->retries = 1;
    e->mock->is_manual = true;
    engine_start(e);
    predict_all(&w);
    kiln_live_pipeline *watched = request_pipeline(e, 1, 0);
    pthread_t threads[USERS + 1];
    for (int i = !is_served; i <= USERS; i++)
        pthread_create(&threads[i], NULL, i ? use : serve, &w);
    uint32_t seed = 0;
    for (uint32_t edit = 0; edit < EDITS; edit++) {
        /* All have the same code at any time, so that any mixture shows. */
        mock_material material = {.edit = edit / 2, .value = edit};
        mock_save(e->mock, 0, MATERIALS, material);
        material.is_broken = !roll(&seed, 8);
        material.is_unreadable = !roll(&seed, 16);
        mock_save(e->mock, roll(&seed, MATERIALS - 1), 2, material);
        do {
            tick(&w);
            check_draw(&w, watched);
            validate(&w);
            sched_yield();
        } while (w.rounds < 2 * edit);
    }
    w.is_over = true;
    for (int i = !is_served; i <= USERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(w.faults, 0);
    assert_string_equal(w.broken_rule ? w.broken_rule : "", "");

    /* No job runs any more, and a finish does not need one to. */
    mock_save(e->mock, 0, MATERIALS, (mock_material){.edit = EDITS, .value = 2 * EDITS});
    assert_int_equal(kiln_live_finish(e->live, NULL, 0), KILN_OK);
    assert_int_equal(draw_with(watched)->stages[1].edit, EDITS);
    kiln_recording_destroy(w.recording);
    kiln_live_destroy(e->live);
    e->live = NULL;
    while (run_a_job()) {
    }
    engine_destroy(e);
}

static void with_threads(void **state) {
    (void)state;
    stress(3, false, true);
}

static void with_one_thread(void **state) {
    (void)state;
    stress(1, false, true);
}

static void with_the_engines_jobs(void **state) {
    (void)state;
    stress(0, true, true);
}

/* No job starts and no compile ends unless it is raised, so a blocking call hangs if it fails to raise what it needs.
 */
static void with_jobs_that_never_start(void **state) {
    (void)state;
    stress(0, true, false);
}

static void with_neither(void **state) {
    (void)state;
    stress(0, false, true);
}

/* Nothing but the threads or jobs does the work here. */
static void background_work_needs_no_help(void **state) {
    (void)state;
    for (int has_jobs = 0; has_jobs < 2; has_jobs++) {
        engine *e = engine_create(1, PASSES);
        e->desc.thread_count = 2;
        e->desc.submit_job = has_jobs ? submit_job : NULL;
        engine_start(e);
        kiln_live_pipeline *pipeline = request_pipeline(e, 0, 0);
        for (uint32_t edit = 0; edit < 50; edit++) {
            mock_save(e->mock, 0, 1, (mock_material){.edit = edit});
            time_t deadline = time(NULL) + 60;
            for (const test_pipeline *drawn = NULL; !drawn || drawn->stages[0].edit != edit; sched_yield()) {
                assert_true(time(NULL) < deadline);
                kiln_live_tick(e->live, NULL);
                run_a_job();
                drawn = draw_with(pipeline);
            }
        }
        while (run_a_job()) {
        }
        engine_destroy(e);
    }
}

static struct { atomic_bool is_inside, is_left; } callback;

/* The pause only gives a fault the time to show. */
static void linger(void) {
    callback.is_inside = true;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    callback.is_left = true;
}

static void release_slowly(void *user, void *primitive) {
    (void)user;
    (void)primitive;
    linger();
}

static void *finish_all(void *live) {
    kiln_live_finish(live, NULL, 0);
    return NULL;
}

static void a_primitive_may_be_freed_once_it_is_detached(void **state) {
    (void)state;
    callback.is_inside = callback.is_left = false;
    engine *e = engine_create(1, 1);
    e->desc.release_state = release_slowly;
    engine_start(e);
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    kiln_live_attach(map, "a");
    pthread_t thread;
    pthread_create(&thread, NULL, finish_all, e->live);
    while (!callback.is_inside)
        sched_yield();
    kiln_live_detach(map, "a");
    bool was_left = callback.is_left;
    pthread_join(thread, NULL);
    assert_true(was_left);
    assert_log(e, "m0:both");
    engine_destroy(e);
}

static _Thread_local bool is_in_job;

static void submit_slowly(void *user, void (*run)(void *), void *argument) {
    if (is_in_job && !callback.is_inside)
        linger();
    submit_job(user, run, argument);
}

static void outlast_a_job(mock_source *mock) {
    (void)mock;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void *run_jobs(void *argument) {
    (void)argument;
    is_in_job = true;
    while (!callback.is_left)
        run_a_job();
    return NULL;
}

static void no_job_is_submitted_after_the_end(void **state) {
    (void)state;
    callback.is_inside = callback.is_left = false;
    engine *e = engine_create(1, 1);
    e->desc.submit_job = submit_slowly;
    e->desc.thread_count = 1;
    e->mock->after_open = outlast_a_job;
    engine_start(e);
    request_pipeline(e, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, run_jobs, NULL);
    while (!callback.is_inside)
        sched_yield();
    kiln_live_destroy(e->live);
    e->live = NULL;
    bool was_left = callback.is_left;
    pthread_join(thread, NULL);
    while (run_a_job()) {
    }
    assert_true(was_left);
    engine_destroy(e);
}

static void a_wrong_count_is_found(void **state) {
    (void)state;
    engine *e = engine_create(1, 1);
    engine_start(e);
    kiln_live_map *map = request_map(e, 0, KILN_LIVE_ON_DEMAND, NULL);
    request_pipeline(e, 0, 0);
    engine_validate(e);
    map->pending[KILN_CURRENT]--;
    assert_string_equal(kiln_live_validate(e->live), "map->pending[KILN_CURRENT] == pending[KILN_CURRENT]");
    map->pending[KILN_CURRENT]++;
    map->demand--;
    assert_string_equal(kiln_live_validate(e->live), "total.map_demand == total.map_demanders");
    map->demand++;
    engine_destroy(e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_threads),
        cmocka_unit_test(with_one_thread),
        cmocka_unit_test(with_the_engines_jobs),
        cmocka_unit_test(with_jobs_that_never_start),
        cmocka_unit_test(with_neither),
        cmocka_unit_test(background_work_needs_no_help),
        cmocka_unit_test(a_primitive_may_be_freed_once_it_is_detached),
        cmocka_unit_test(no_job_is_submitted_after_the_end),
        cmocka_unit_test(a_wrong_count_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
