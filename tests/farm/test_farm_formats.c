/* What comes from other machines and other programs. */
#include "../unit/scratch.h"

#include "content/store/shared_entry.h"
#include "core/words.h"
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/options.h"
#include "pipeline/compiler/remote_batch.h"
#include "pipeline/farm/controllers/fastbuild_files.h"

typedef struct host {
    kiln_tool tool;
    kiln_connection connection;
    kiln_table sent;
    kiln_buffer batch;
} host;

static void begin_batch(host *h) {
    kiln_buffer_truncate(&h->batch, 0);
    kiln_envelope_begin_batch(&h->batch, &(kiln_envelope){.compiler = h->tool.identity, .timeout_ms = 120000});
}

static int open_host(void **state) {
    host *h = *state = KILN_NEW(host, 1);
    assert_int_equal(kiln_tool_find(NULL, NULL, NULL, &h->tool), KILN_OK);
    h->connection.toolbox = kiln_toolbox_create(NULL, &h->tool);
    begin_batch(h);
    return 0;
}

static int close_host(void **state) {
    host *h = *state;
    kiln_connection_close(&h->connection);
    kiln_toolbox_destroy(h->connection.toolbox);
    kiln_tool_free(&h->tool);
    kiln_table_free(&h->sent);
    kiln_buffer_free(&h->batch);
    free(h);
    return 0;
}

static void add_task(host *h, const char *source, kiln_blob *encoded) {
    kiln_blob *text = kiln_blob_create(kiln_span_of(source));
    kiln_bundled_file file = {.name = "a.comp", .digest = text->digest};
    kiln_bundle *bundle = kiln_bundle_create("a.comp", &(kiln_listing){&file, 1}, &text);
    kiln_batch_add_task(&h->batch, &h->sent, &(kiln_task){KILN_PHASE_WHOLE, encoded, bundle, NULL, NULL});
    kiln_bundle_release(bundle);
    kiln_blob_release(text);
    kiln_blob_release(encoded);
}

static kiln_options plain_options(void) {
    kiln_options options = {0};
    assert_int_equal(kiln_options_complete(&options, "a.comp", KILN_NOWHERE, NULL), KILN_OK);
    return options;
}

/* Expects the batch to be refused with these words, or else compiled. Returns whether its first task succeeded. */
static bool run_batch(host *h, const char *refusal) {
    kiln_buffer result = {0}, why = {0};
    kiln_sealed_end(&h->batch);
    kiln_remote_batch batch = {.sealed = kiln_buffer_span(&h->batch)};
    assert_int_equal(kiln_remote_batch_compile(&h->connection, &batch, &result, &why) == KILN_OK, !refusal);
    kiln_outcome outcome = {0};
    if (refusal) {
        assert_non_null(strstr(why.data, refusal));
    } else {
        kiln_digest digest = kiln_digest_of(batch.sealed);
        kiln_span frames, body;
        kiln_frame_kind kind;
        assert_null(kiln_envelope_open_outcomes(kiln_buffer_span(&result), &digest, &frames));
        kiln_cursor stream = kiln_cursor_over(frames);
        assert_true(kiln_frame_take(&stream, &kind, &body));
        assert_true(kiln_outcome_read(body, &outcome));
    }
    kiln_buffer_free(&result);
    kiln_buffer_free(&why);
    begin_batch(h);
    return outcome.succeeded;
}

static void a_batch_cannot_say_where_a_compiler_is(void **state) {
    host *h = *state;
    kiln_put_u32(&h->batch, 4);
    kiln_buffer_add_char(&h->batch, KILN_FRAME_COMPILER);
    kiln_buffer_add_text(&h->batch, "true");
    run_batch(h, "more than sources and tasks");
    assert_null(h->connection.process);
}

static void options_that_name_files_are_refused(void **state) {
    host *h = *state;
    kiln_options options = plain_options();
    options.compiler = KILN_COMPILER_SLANGC;
    add_task(h, "", kiln_options_encode(&options));
    run_batch(h, "a compiler that this machine was not given");
    kiln_buffer arguments = {0};
    kiln_put_text(&arguments, "-depfile");
    kiln_put_text(&arguments, SCRATCH "/out.d");
    options.arguments = kiln_buffer_span(&arguments);
    add_task(h, "", kiln_options_encode(&options));
    run_batch(h, "could name files");
    assert_null(h->connection.process);
    kiln_buffer_free(&arguments);
}

static void a_batch_sees_neither_the_disk_nor_other_batches(void **state) {
    host *h = *state;
    kiln_options options = plain_options();
    assert_int_equal(kiln_file_write(SCRATCH "/main.h", kiln_span_of("void main() {}\n"), KILN_SURVIVE_KILL), 0);
    add_task(h, "#version 450\n#include \"" SCRATCH "/main.h\"\n", kiln_options_encode(&options));
    assert_false(run_batch(h, NULL));
    add_task(h, "#version 450\nvoid main() {}\n", kiln_options_encode(&options));
    assert_true(run_batch(h, NULL));
    /* `sent` has the source now, so this batch lacks it. */
    add_task(h, "#version 450\nvoid main() {}\n", kiln_options_encode(&options));
    run_batch(h, "malformed");
}

static void every_damaged_byte_is_noticed(void **state) {
    (void)state;
    kiln_digest key = {{7}};
    kiln_buffer entry = {0}, sealed = {0}, value = {0};
    kiln_span frames;
    kiln_shared_entry_write(&key, kiln_span_of("value"), &entry);
    assert_true(kiln_shared_entry_read(&key, kiln_buffer_span(&entry), &value));
    assert_string_equal(value.data, "value");
    for (size_t i = 0; i < entry.size; entry.data[i++] ^= 1) {
        assert_false(kiln_shared_entry_read(&key, (kiln_span){entry.data, i}, &value));
        entry.data[i] ^= 1;
        assert_false(kiln_shared_entry_read(&key, kiln_buffer_span(&entry), &value));
    }
    kiln_envelope_begin_outcomes(&sealed, &key);
    kiln_buffer_add_text(&sealed, "frames");
    kiln_sealed_end(&sealed);
    assert_null(kiln_envelope_open_outcomes(kiln_buffer_span(&sealed), &key, &frames));
    for (size_t i = 0; i < sealed.size; sealed.data[i++] ^= 1) {
        assert_non_null(kiln_envelope_open_outcomes((kiln_span){sealed.data, i}, &key, &frames));
        sealed.data[i] ^= 1;
        assert_non_null(kiln_envelope_open_outcomes(kiln_buffer_span(&sealed), &key, &frames));
    }
    kiln_buffer_free(&entry);
    kiln_buffer_free(&sealed);
    kiln_buffer_free(&value);
}

static void a_launcher_splits_as_in_a_shell(void **state) {
    (void)state;
    kiln_arena arena = {0};
    kiln_text_list words = {0};
    const char *expected[] = {"a b", "c\"\\d", "", "$e'", "f g", "C:\\tools\\2\\..\\run.exe"};
    assert_true(kiln_words_split(" 'a b' \"c\\\"\\d\" '' $e\\' f\\ g C:\\tools\\2\\..\\run.exe ", KILN_QUOTING_SHELL,
                                 &arena, &words));
    assert_true(kiln_words_split(kiln_words_quote(expected, 6, &arena), KILN_QUOTING_SHELL, &arena, &words));
    assert_int_equal(words.count, 12);
    for (size_t i = 0; i < words.count; i++)
        assert_string_equal(words.items[i], expected[i % 6]);
    free(words.items);
    kiln_arena_free(&arena);
}

static void fastbuild_gets_text_as_text_or_not_at_all(void **state) {
    (void)state;
    kiln_arena arena = {0};
    kiln_bff_job job;
    kiln_farm_reason reason;
    const char *words[] = {"/x/a.txt", "-o/y/b.txt", "it's $x^"};
    kiln_farm_task task = {
        .id = 7, .command = "/t", .arguments = words, .argument_count = 3, .input = "/x/a.txt", .output = "/y/b.txt"};
    assert_true(kiln_bff_job_of(&task, &arena, &job, &reason));
    assert_non_null(strstr(job.list, "'\"%1\" \"-o%2\" \"it^'s ^$x^^\"'"));
    assert_string_equal(job.output, "task7/a.out.txt");
    const char *garbled[] = {"\"", "\\", "%3", "", "/x/a.txt,/y/b.txt"};
    for (size_t i = 0; i < KILN_COUNT(garbled); i++) {
        words[2] = garbled[i];
        assert_false(kiln_bff_job_of(&task, &arena, &job, &reason));
    }
    kiln_arena_free(&arena);
}

static void the_monitor_log_is_read_by_whole_words(void **state) {
    (void)state;
    kiln_farm_event event = {0};
    assert_false(kiln_monitor_read("1 START_JOB local \"/task1/task7/a.out\" ", &event));
    assert_false(kiln_monitor_read("1 FINISH_JOB SUCCESS_PREPROCESSED local \"/task1/task7/a.out\" \"\"", &event));
    assert_true(kiln_monitor_read("1 FINISH_JOB SUCCESS host \"/task1/task7/a.out\" \"\"", &event));
    assert_true(event.kind == KILN_FARM_DONE && event.id == 7);
    assert_true(kiln_monitor_read("1 FINISH_JOB TIMEOUT host \"/a b/task8/a.out\" ", &event));
    assert_true(event.kind == KILN_FARM_FAILED && event.id == 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_batch_cannot_say_where_a_compiler_is, open_host, close_host),
        cmocka_unit_test_setup_teardown(a_batch_sees_neither_the_disk_nor_other_batches, open_host, close_host),
        cmocka_unit_test_setup_teardown(options_that_name_files_are_refused, open_host, close_host),
        cmocka_unit_test(every_damaged_byte_is_noticed),
        cmocka_unit_test(a_launcher_splits_as_in_a_shell),
        cmocka_unit_test(fastbuild_gets_text_as_text_or_not_at_all),
        cmocka_unit_test(the_monitor_log_is_read_by_whole_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
