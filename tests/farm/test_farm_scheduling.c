/* The test is both the farm and the local worker, so it decides who is faster. */
#include "../unit/scratch.h"

#include "pipeline/compiler/options.h"
#include "pipeline/farm/registry.h"
#include "pipeline/scheduler/farm_queue.h"
#include "pipeline/scheduler/work.h"

#include <kiln/build.h>
#include <stdio.h>

typedef struct rig {
    kiln_scheduler *scheduler;
    kiln_job *jobs[8];
    size_t job_count;
} rig;

static rig begin(bool takes_all) {
    rig r = {.scheduler = kiln_scheduler_create(NULL, &(kiln_digest){{1}})};
    kiln_scheduler_use_farm(r.scheduler, takes_all);
    return r;
}

static void end(rig *r) {
    assert_null(kiln_scheduler_validate(r->scheduler));
    kiln_scheduler_stop(r->scheduler);
    for (size_t i = 0; i < r->job_count; i++)
        kiln_job_release(r->jobs[i]);
    assert_int_equal(kiln_scheduler_workload(r->scheduler).left, 0);
    kiln_scheduler_destroy(r->scheduler);
}

static kiln_job *submit(rig *r, const char *name, int32_t priority) {
    kiln_blob *text = kiln_blob_create(kiln_span_of(name));
    kiln_options options = {.optimization = KILN_OPTIMIZE_NONE};
    assert_int_equal(kiln_options_complete(&options, "a.comp", KILN_NOWHERE, NULL), KILN_OK);
    kiln_job_spec spec = {.options = kiln_options_encode(&options), .route = KILN_ROUTE_NO_TOKENS};
    spec.defines = kiln_blob_create((kiln_span){(const char *)&r->job_count, sizeof r->job_count});
    kiln_bundled_file file = {.name = name, .digest = text->digest};
    spec.bundle = kiln_bundle_create(name, &(kiln_listing){&file, 1}, &text);
    kiln_job *job = r->jobs[r->job_count++] = kiln_scheduler_submit(r->scheduler, &spec, priority);
    kiln_bundle_release(spec.bundle);
    kiln_blob_release(spec.options);
    kiln_blob_release(spec.defines);
    kiln_blob_release(text);
    return job;
}

static kiln_farm_batch take_for_farm(rig *r, const char *names) {
    kiln_farm_batch batch = {0};
    kiln_scheduler_take_for_farm(r->scheduler, UINT64_MAX, &batch);
    assert_int_equal(batch.count, strlen(names));
    for (size_t i = 0; i < batch.count; i++)
        assert_int_equal(*kiln_work_task(batch.works[i])->bundle->source_name, names[i]);
    return batch;
}

static kiln_work *take_here(rig *r, const char *name) {
    kiln_work *work;
    assert_int_equal(kiln_scheduler_take(r->scheduler, &(kiln_batch_limits){.most_tasks = 1, .peers = 1}, &work), 1);
    assert_string_equal(kiln_work_task(work)->bundle->source_name, name);
    return work;
}

static void finish(rig *r, kiln_work *work, const char *code) {
    assert_null(kiln_scheduler_validate(r->scheduler));
    kiln_scheduler_finish(r->scheduler, work, &(kiln_outcome){.succeeded = true, .code = kiln_span_of(code)});
}

static void finish_all(rig *r, kiln_farm_batch batch) {
    for (size_t i = 0; i < batch.count; i++)
        finish(r, batch.works[i], "remote");
}

static void batches_go_by_priority_and_keep_a_shader_together(void **state) {
    (void)state;
    rig r = begin(false);
    submit(&r, "z", KILN_PRIORITY_BACKGROUND);
    for (int i = 0; i < 6; i++)
        submit(&r, i % 2 ? "b" : "a", KILN_PRIORITY_NORMAL);
    finish_all(&r, take_for_farm(&r, "aaabbb"));
    finish_all(&r, take_for_farm(&r, "z"));
    end(&r);
}

static void batches_are_sized_by_what_the_farm_took(void **state) {
    (void)state;
    rig r = begin(false);
    submit(&r, "a", 0);
    kiln_outcome slow = {.succeeded = true, .code = kiln_span_of("code"), .compile_ns = KILN_SECOND};
    kiln_scheduler_finish(r.scheduler, take_for_farm(&r, "a").works[0], &slow);
    for (int i = 0; i < 5; i++)
        submit(&r, "a", 0);
    kiln_farm_batch batch = {0};
    kiln_scheduler_take_for_farm(r.scheduler, 3500 * KILN_MILLISECOND, &batch);
    assert_int_equal(batch.count, 3);
    finish_all(&r, batch);
    end(&r);
}

static void small_urgent_work_stays_here(void **state) {
    (void)state;
    rig r = begin(false);
    submit(&r, "u", KILN_PRIORITY_URGENT);
    kiln_job_raise(submit(&r, "r", KILN_PRIORITY_NORMAL), KILN_PRIORITY_URGENT);
    take_for_farm(&r, "");
    finish(&r, take_here(&r, "u"), "local");
    finish(&r, take_here(&r, "r"), "local");
    end(&r);
}

static void the_first_to_finish_a_straggler_wins(void **state) {
    (void)state;
    for (int remote_wins = 0; remote_wins < 2; remote_wins++) {
        rig r = begin(false);
        kiln_job *job = submit(&r, "a", 0);
        kiln_work *remote = take_for_farm(&r, "a").works[0], *local = take_here(&r, "a");
        kiln_work *loser = remote_wins ? local : remote;
        finish(&r, remote_wins ? remote : local, "first");
        assert_false(kiln_scheduler_wants(r.scheduler, loser));
        finish(&r, loser, "second");
        assert_string_equal(kiln_job_product(job)->code->data, "first");
        kiln_build_stats stats = {0};
        kiln_job_count_work(job, &stats);
        assert_int_equal(stats.compiled, 1);
        assert_int_equal(stats.remote, remote_wins);
        end(&r);
    }
}

static void work_that_both_give_back_is_not_lost_and_stays_here(void **state) {
    (void)state;
    for (int remote_first = 0; remote_first < 2; remote_first++) {
        rig r = begin(false);
        kiln_job *job = submit(&r, "a", 0);
        kiln_work *remote = take_for_farm(&r, "a").works[0], *local = take_here(&r, "a");
        kiln_scheduler_give_back(r.scheduler, remote_first ? remote : local);
        kiln_scheduler_give_back(r.scheduler, remote_first ? local : remote);
        take_for_farm(&r, "");
        finish(&r, take_here(&r, "a"), "local");
        assert_true(kiln_job_is_done(job));
        end(&r);
    }
}

static void an_error_on_the_farm_is_blamed_on_it_only_if_the_job_compiles_here(void **state) {
    (void)state;
    for (int compiles = 0; compiles < 2; compiles++) {
        rig r = begin(true);
        submit(&r, "a", 0);
        kiln_scheduler_retry_locally(r.scheduler, take_for_farm(&r, "a").works[0], "no room");
        take_for_farm(&r, "");
        kiln_outcome outcome = {.succeeded = compiles, .code = kiln_span_of("code")};
        kiln_scheduler_finish(r.scheduler, take_here(&r, "a"), &outcome);
        kiln_blob *error = kiln_scheduler_take_false_error(r.scheduler);
        assert_string_equal(error ? error->data : "", compiles ? "no room" : "");
        kiln_blob_release(error);
        end(&r);
    }
}

static void a_cancelled_job_is_not_wanted_on_the_farm(void **state) {
    (void)state;
    rig r = begin(true);
    kiln_job *job = submit(&r, "a", KILN_PRIORITY_URGENT);
    kiln_work *remote = take_for_farm(&r, "a").works[0];
    assert_true(kiln_scheduler_wants(r.scheduler, remote));
    kiln_job_cancel(job);
    assert_false(kiln_scheduler_wants(r.scheduler, remote));
    kiln_scheduler_give_back(r.scheduler, remote);
    end(&r);
}

static void a_registered_controller_compiles_single_jobs(void **state) {
    (void)state;
    kiln_farm_controller mine = kiln_command_controller;
    assert_int_equal(kiln_farm_register(&mine, NULL), KILN_ERROR_ARGUMENT);
    mine.name = "mine";
    assert_int_equal(kiln_farm_register(&mine, NULL), KILN_OK);
    kiln_builder *builder;
    assert_int_equal(kiln_builder_create(KILN_DESC(kiln_builder_desc, .farm = "yours"), &builder), KILN_ERROR_ARGUMENT);
    assert_int_equal(kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = SCRATCH "/cache", .farm = "mine:env",
                                                   .no_local = true, .shared_cache = SCRATCH "/shared"),
                                         &builder),
                     KILN_OK);
    kiln_job *job;
    const kiln_shader *shader;
    const kiln_job_desc *desc = KILN_DESC(kiln_job_desc, .source = "a.comp", .text = "#version 450\nvoid main() {}");
    assert_int_equal(kiln_job_submit(builder, desc, &job), KILN_OK);
    assert_int_equal(kiln_job_finish(job, NULL, &shader), KILN_OK);
    kiln_build_stats stats = {0};
    kiln_job_count_work(job, &stats);
    assert_int_equal(stats.remote, 1);
    kiln_shader_release(shader);
    kiln_job_release(job);
    kiln_builder_destroy(builder);
    assert_int_equal(kiln_file_stat(SCRATCH "/shared/ac").kind, KILN_FILE_FOLDER);
}

static void note_warning(void *user, const kiln_diagnostic *diagnostic) {
    kiln_buffer_format(user, "%s;", diagnostic->id);
}

static void single_jobs_warn_once_of_the_farm_and_the_shared_cache(void **state) {
    (void)state;
    char too_long[sizeof SCRATCH + 300];
    snprintf(too_long, sizeof too_long, "%s/%0299d", SCRATCH, 0);
    const kiln_builder_desc *desc = KILN_DESC(kiln_builder_desc, .cache = SCRATCH "/cache", .no_local = true,
                                              .farm = "command:no-such-launcher", .shared_cache = too_long);
    kiln_builder *builder;
    assert_int_equal(kiln_builder_create(desc, &builder), KILN_OK);
    kiln_buffer warnings = {0};
    const char *texts[] = {"#version 450\nvoid main() {}", "#version 460\nvoid main() {}"};
    for (size_t i = 0; i < KILN_COUNT(texts); i++) {
        kiln_job *job;
        const kiln_shader *shader;
        assert_int_equal(kiln_job_submit(builder, KILN_DESC(kiln_job_desc, .source = "a.comp", .text = texts[i]), &job),
                         KILN_OK);
        assert_int_equal(kiln_job_finish(job, &(kiln_reporter){note_warning, &warnings}, &shader), KILN_OK);
        assert_string_equal(kiln_buffer_text(&warnings), "farm.fallback;shared-cache.fault;");
        kiln_shader_release(shader);
        kiln_job_release(job);
    }
    kiln_buffer_free(&warnings);
    kiln_builder_destroy(builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_go_by_priority_and_keep_a_shader_together),
        cmocka_unit_test(batches_are_sized_by_what_the_farm_took),
        cmocka_unit_test(small_urgent_work_stays_here),
        cmocka_unit_test(the_first_to_finish_a_straggler_wins),
        cmocka_unit_test(work_that_both_give_back_is_not_lost_and_stays_here),
        cmocka_unit_test(an_error_on_the_farm_is_blamed_on_it_only_if_the_job_compiles_here),
        cmocka_unit_test(a_cancelled_job_is_not_wanted_on_the_farm),
        SCRATCH_TEST(a_registered_controller_compiles_single_jobs),
        SCRATCH_TEST(single_jobs_warn_once_of_the_farm_and_the_shared_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
