/* The test is the executor, so it sees the order of the queue. */
#include "scratch.h"

#include "pipeline/compiler/options.h"
#include "pipeline/scheduler/work.h"

typedef struct bench {
    kiln_store *store;
    kiln_scheduler *scheduler;
    kiln_job *jobs[8];
    size_t job_count;
} bench;

static bench begin(void) {
    bench b = {0};
    assert_int_equal(kiln_store_open(SCRATCH, 0, NULL, &b.store), KILN_OK);
    b.scheduler = kiln_scheduler_create(b.store, &(kiln_digest){{1}});
    return b;
}

static void end(bench *b) {
    kiln_scheduler_stop(b->scheduler);
    for (size_t i = 0; i < b->job_count; i++)
        kiln_job_release(b->jobs[i]);
    kiln_scheduler_destroy(b->scheduler);
    kiln_store_close(b->store);
}

static kiln_job *submit(bench *b, const char *name, size_t source_size, int32_t priority) {
    static const char spaces[100000] = " ";
    kiln_blob *text = kiln_blob_create((kiln_span){spaces, source_size});
    kiln_options options = {.optimization = KILN_OPTIMIZE_NONE};
    assert_int_equal(kiln_options_complete(&options, "a.comp", KILN_NOWHERE, NULL), KILN_OK);
    kiln_job_spec spec = {.options = kiln_options_encode(&options), .route = KILN_ROUTE_NO_TOKENS};
    spec.bundle =
        kiln_bundle_create(name, &(kiln_listing){&(kiln_bundled_file){.name = name, .digest = text->digest}, 1}, &text);
    kiln_job *job = b->jobs[b->job_count++] = kiln_scheduler_submit(b->scheduler, &spec, priority);
    kiln_bundle_release(spec.bundle);
    kiln_blob_release(spec.options);
    kiln_blob_release(text);
    return job;
}

static void run_next(bench *b, const char *expected) {
    kiln_work *work;
    assert_int_equal(kiln_scheduler_take(b->scheduler, &(kiln_batch_limits){.most_tasks = 1, .peers = 1}, &work), 1);
    assert_string_equal(kiln_work_task(work)->bundle->source_name, expected);
    kiln_scheduler_finish(b->scheduler, work, &(kiln_outcome){.succeeded = true, .code = kiln_span_of(expected)});
}

static void priority_comes_first_and_then_length(void **state) {
    (void)state;
    bench b = begin();
    kiln_job *raised = submit(&b, "raised", 1, KILN_PRIORITY_BACKGROUND);
    submit(&b, "short", 10, KILN_PRIORITY_NORMAL);
    submit(&b, "long", 100000, KILN_PRIORITY_NORMAL);
    submit(&b, "urgent", 1, KILN_PRIORITY_URGENT);
    run_next(&b, "urgent");
    run_next(&b, "long");
    kiln_job_raise(raised, KILN_PRIORITY_URGENT);
    run_next(&b, "raised");
    assert_int_equal(kiln_job_wait_all((kiln_job *[]){raised, b.jobs[2]}, 2, 0), KILN_OK);
    assert_int_equal(kiln_job_wait_all(b.jobs, 4, 1), KILN_ERROR_TIMEOUT);
    run_next(&b, "short");
    end(&b);
}

static void equal_jobs_are_one_and_take_the_higher_priority(void **state) {
    (void)state;
    bench b = begin();
    submit(&b, "other", 1, KILN_PRIORITY_NORMAL);
    kiln_job *first = submit(&b, "same", 1, KILN_PRIORITY_BACKGROUND),
             *second = submit(&b, "same", 1, KILN_PRIORITY_URGENT);
    run_next(&b, "same");
    assert_true(kiln_job_is_done(first));
    assert_true(kiln_job_is_done(second));
    assert_ptr_equal(kiln_job_product(first)->code, kiln_job_product(second)->code);
    run_next(&b, "other");
    end(&b);
}

static void a_cancel_stops_only_work_that_nobody_wants(void **state) {
    (void)state;
    bench b = begin();
    kiln_job_cancel(submit(&b, "dropped", 1, KILN_PRIORITY_URGENT));
    kiln_job *kept = submit(&b, "shared", 1, KILN_PRIORITY_NORMAL),
             *cancelled = submit(&b, "shared", 1, KILN_PRIORITY_NORMAL);
    kiln_job_cancel(cancelled);
    assert_true(kiln_job_is_done(cancelled));
    run_next(&b, "shared");
    assert_null(kiln_job_product(cancelled));
    assert_non_null(kiln_job_product(kept));
    end(&b);
}

static void a_wrong_count_is_found(void **state) {
    (void)state;
    bench b = begin();
    kiln_work *work = submit(&b, "job", 1, KILN_PRIORITY_NORMAL)->work;
    assert_null(kiln_scheduler_validate(b.scheduler));
    work->references++;
    assert_string_equal(kiln_scheduler_validate(b.scheduler), "work->references == jobs + awaiters");
    work->references--;
    b.scheduler->workload.left++;
    assert_string_equal(kiln_scheduler_validate(b.scheduler), "scheduler->workload.left == total->left");
    end(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(priority_comes_first_and_then_length),
        SCRATCH_TEST(equal_jobs_are_one_and_take_the_higher_priority),
        SCRATCH_TEST(a_cancel_stops_only_work_that_nobody_wants),
        SCRATCH_TEST(a_wrong_count_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
