/* Callers, local workers, a farm and both caches at once, with all counts checked as they go. The test plays the
 * compiler: a job's number decides its tokens, those its module, and that its code, so that many jobs merge. */
#include "scratch.h"

#include "pipeline/compiler/options.h"
#include "pipeline/scheduler/farm_queue.h"
#include "pipeline/scheduler/work.h"

enum {
    CALLERS = 2,
    WORKERS = 2,
    ROUNDS = 60,
    JOBS_AT_ONCE = 6,
    JOBS_PER_TOKENS = 3,
    TOKENS_PER_MODULE = 2,
    MOST_TASKS = 4
};

typedef struct world {
    kiln_scheduler *scheduler;
    kiln_job_spec spec;
    atomic_uint seeds, wrong, right, cached;
    _Atomic(const char *) broken_rule;
} world;

static uint32_t roll(uint32_t *seed, uint32_t sides) {
    *seed = *seed * 1664525U + 1013904223U;
    return (*seed >> 16) % sides;
}

static void validate(world *w) {
    const char *rule = kiln_scheduler_validate(w->scheduler);
    if (rule)
        w->broken_rule = rule;
}

static kiln_span span_of_number(const uint32_t *number) {
    return (kiln_span){(const char *)number, sizeof *number};
}

static uint32_t number_in(const kiln_blob *blob) {
    uint32_t number;
    memcpy(&number, blob->data, sizeof number);
    return number;
}

static void run_task(world *w, uint32_t *seed, kiln_work *work) {
    const kiln_task *task = kiln_work_task(work);
    uint32_t tokens = task->module ? 0 : number_in(task->defines) / JOBS_PER_TOKENS;
    uint32_t code = task->module ? number_in(task->module) : tokens / TOKENS_PER_MODULE;
    kiln_outcome outcome = {
        .succeeded = true, .code = span_of_number(&code), .tokens = kiln_digest_of(span_of_number(&tokens))};
    uint32_t luck = roll(seed, 20);
    if (luck == 0)
        kiln_scheduler_fail(w->scheduler, work, "crashed");
    else if (luck < 4 || !kiln_scheduler_wants(w->scheduler, work))
        kiln_scheduler_give_back(w->scheduler, work);
    else
        kiln_scheduler_finish(w->scheduler, work, &outcome);
    validate(w);
}

static void work_here(void *argument) {
    world *w = argument;
    uint32_t seed = ++w->seeds;
    kiln_batch_limits limits = {.most_tasks = MOST_TASKS, .most_cost_ns = UINT64_MAX, .peers = 1};
    kiln_work *batch[MOST_TASKS];
    for (size_t count; (count = kiln_scheduler_take(w->scheduler, &limits, batch));)
        for (size_t i = 0; i < count; i++)
            run_task(w, &seed, batch[i]);
}

static void work_on_farm(void *argument) {
    world *w = argument;
    uint32_t seed = ++w->seeds;
    while (kiln_scheduler_await_farm_call(w->scheduler, true) != KILN_FARM_STOP) {
        kiln_farm_batch batch = {0};
        kiln_scheduler_take_for_farm(w->scheduler, UINT64_MAX, &batch);
        kiln_sleep_ms(roll(&seed, 2));
        for (size_t i = 0; i < batch.count; i++)
            run_task(w, &seed, batch.works[i]);
    }
}

static void check_and_release(world *w, kiln_job *job, uint32_t number) {
    kiln_job_wait_all(&job, 1, KILN_JOB_FOREVER);
    const kiln_product *product = kiln_job_product(job);
    if (product && product->code && number_in(product->code) == number / JOBS_PER_TOKENS / TOKENS_PER_MODULE)
        w->right++;
    else if (product && (product->code || !product->log))
        w->wrong++;
    kiln_build_stats stats = {0};
    kiln_job_count_work(job, &stats);
    w->cached += (unsigned)stats.cached;
    kiln_job_release(job);
}

static void call(void *argument) {
    world *w = argument;
    uint32_t seed = ++w->seeds;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        kiln_job *jobs[JOBS_AT_ONCE];
        uint32_t numbers[JOBS_AT_ONCE];
        for (size_t i = 0; i < JOBS_AT_ONCE; i++) {
            numbers[i] = 4 * round + roll(&seed, 12);
            kiln_job_spec spec = w->spec;
            spec.defines = kiln_blob_create(span_of_number(&numbers[i]));
            spec.route = roll(&seed, 2) ? KILN_ROUTE_ALL_SAVINGS : (kiln_route)roll(&seed, KILN_ROUTE_PLAIN + 1);
            jobs[i] = kiln_scheduler_submit(w->scheduler, &spec, (int32_t)roll(&seed, 3));
            kiln_blob_release(spec.defines);
        }
        kiln_job_raise(jobs[roll(&seed, JOBS_AT_ONCE)], KILN_PRIORITY_URGENT);
        kiln_job_cancel(jobs[roll(&seed, JOBS_AT_ONCE)]);
        validate(w);
        for (size_t i = 0; i < JOBS_AT_ONCE; i++)
            check_and_release(w, jobs[i], numbers[i]);
    }
}

static void stress(const char *cache, bool farm_takes_all) {
    kiln_store *store;
    kiln_shared_cache *shared;
    assert_int_equal(kiln_store_open(cache, 0, NULL, &store), KILN_OK);
    assert_int_equal(kiln_shared_open(SCRATCH "/shared", false, NULL, &shared), KILN_OK);
    kiln_options options = {0};
    assert_int_equal(kiln_options_complete(&options, "a.comp", KILN_NOWHERE, NULL), KILN_OK);
    assert_true(kiln_options_can_split(&options));
    kiln_blob *text = kiln_blob_create(kiln_span_of("text"));
    kiln_bundled_file file = {.name = "a.comp", .digest = text->digest};
    world w = {.scheduler = kiln_scheduler_create(store, &(kiln_digest){{1}}),
               .spec = {.options = kiln_options_encode(&options),
                        .bundle = kiln_bundle_create("a.comp", &(kiln_listing){&file, 1}, &text)}};
    kiln_scheduler_use_shared_cache(w.scheduler, shared);
    kiln_scheduler_use_farm(w.scheduler, farm_takes_all);

    kiln_thread *callers[CALLERS], *executors[1 + WORKERS];
    for (size_t i = 0; i < KILN_COUNT(executors); i++)
        executors[i] = kiln_thread_start(i ? work_here : work_on_farm, &w);
    for (size_t i = 0; i < CALLERS; i++)
        callers[i] = kiln_thread_start(call, &w);
    for (size_t i = 0; i < CALLERS; i++)
        kiln_thread_join(callers[i]);
    kiln_scheduler_stop(w.scheduler);
    for (size_t i = 0; i < KILN_COUNT(executors); i++)
        kiln_thread_join(executors[i]);
    kiln_shared_close(shared);

    validate(&w);
    assert_string_equal(w.broken_rule ? w.broken_rule : "", "");
    assert_int_equal(w.scheduler->index_count, 0);
    assert_int_equal(w.wrong, 0);
    assert_true(w.right > CALLERS * ROUNDS);
    assert_true(w.cached > 0);
    kiln_scheduler_destroy(w.scheduler);
    kiln_bundle_release(w.spec.bundle);
    kiln_blob_release(w.spec.options);
    kiln_blob_release(text);
    kiln_store_close(store);
}

static void every_job_gets_its_own_code(void **state) {
    (void)state;
    stress(SCRATCH "/first", false);
    /* Another machine finds some of that in the shared cache. */
    stress(SCRATCH "/second", true);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(every_job_gets_its_own_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
