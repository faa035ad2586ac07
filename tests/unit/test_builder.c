/* kiln/build.h and kiln/library.h, with real workers. */
#include "scratch.h"

#include "core/log.h"
#include "system/thread.h"

#include <kiln/build.h>
#include <kiln/library.h>

#define SOURCE                                             \
    "#version 450\n#include \"value.h\"\n"                 \
    "layout(binding = 0) buffer Data { float data[]; };\n" \
    "void main() { data[N] = VALUE; }\n"

static kiln_builder *create_builder(uint32_t worker_count) {
    kiln_builder *builder;
    assert_int_equal(
        kiln_builder_create(KILN_DESC(kiln_builder_desc, .cache = SCRATCH "/cache", .worker_count = worker_count),
                            &builder),
        KILN_OK);
    return builder;
}

static bool answer_with(void *user, const kiln_include_request *request, kiln_include_answer *answer) {
    answer->text = user;
    return strcmp(request->name, "value.h") == 0;
}

static kiln_result compile(kiln_builder *builder, const char *header, const char *n, kiln_buffer *log,
                           const kiln_shader **out) {
    kiln_job *job;
    kiln_result result = kiln_job_submit(builder,
                                         KILN_DESC(kiln_job_desc, .source = "generated.comp", .text = SOURCE,
                                                   .defines = &(kiln_define){"N", n}, .define_count = 1,
                                                   .include = answer_with, .user = (void *)header, .reflect = true),
                                         &job);
    kiln_reporter reporter = log ? kiln_log_reporter(log) : (kiln_reporter){0};
    result = result ? result : kiln_job_finish(job, &reporter, out);
    kiln_job_release(job);
    return result;
}

static bool same_code(const kiln_shader *a, const kiln_shader *b) {
    return a && b && kiln_span_equal((kiln_span){a->code, a->code_size}, (kiln_span){b->code, b->code_size});
}

static void a_job_follows_what_its_callback_gives(void **state) {
    (void)state;
    kiln_builder *builder = create_builder(1);
    const kiln_shader *shaders[4] = {0};
    assert_int_equal(compile(builder, "#define VALUE 1", "0", NULL, &shaders[0]), KILN_OK);
    assert_int_equal(compile(builder, "#define VALUE 2", "0", NULL, &shaders[1]), KILN_OK);
    assert_int_equal(compile(builder, "#define VALUE 1", "0", NULL, &shaders[2]), KILN_OK);
    assert_true(!same_code(shaders[0], shaders[1]));
    assert_true(same_code(shaders[0], shaders[2]));
    assert_string_equal(shaders[2] ? shaders[2]->reflected[0].type : "", "Data");

    kiln_buffer log = {0};
    assert_int_equal(compile(builder, "\n\n#error no", "0", &log, &shaders[3]), KILN_ERROR_COMPILE);
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&log));
    kiln_diagnostic first;
    assert_true(kiln_log_next(&cursor, &first));
    assert_string_equal(first.file, "value.h");
    assert_int_equal(first.line, 3);
    assert_int_equal(compile(builder, "", "0\n#error", NULL, &shaders[3]), KILN_ERROR_INPUT);
    kiln_buffer_free(&log);
    for (size_t i = 0; i < KILN_COUNT(shaders); i++)
        kiln_shader_release(shaders[i]);
    kiln_builder_destroy(builder);
}

typedef struct caller {
    kiln_builder *builder;
    kiln_library *library;
    int matches;
} caller;

enum {
    VALUE_COUNT = 6,
    CALLER_COUNT = 4
};

static void compile_and_fetch(void *argument) {
    caller *c = argument;
    for (int i = 0; i < VALUE_COUNT; i++) {
        const char n[] = {(char)('0' + i), '\0'};
        const kiln_shader *compiled = NULL, *fetched = NULL;
        compile(c->builder, "#define VALUE 1", n, NULL, &compiled);
        kiln_library_fetch(
            c->library,
            KILN_DESC(kiln_shader_query, .name = "s", .values = &(kiln_axis_value){"N", n}, .value_count = 1),
            &fetched);
        c->matches += compiled && fetched && same_code(compiled, fetched);
        kiln_shader_release(compiled);
        kiln_shader_release(fetched);
    }
}

static void write_project(void) {
    scratch_write("s.comp", SOURCE);
    scratch_write("value.h", "#define VALUE 1");
    scratch_write("kiln.yaml",
                  "chunks: { exact: true }\nshaders: [{ name: s, source: s.comp, axes: { N: [0, 1, 2, 3, 4, 5] } }]");
}

static void threads_share_one_worker_and_one_library(void **state) {
    (void)state;
    write_project();
    kiln_builder *builder = create_builder(1);
    kiln_build_stats stats = {0};
    assert_int_equal(kiln_build_project(builder, KILN_DESC(kiln_build_desc, .project = SCRATCH, .check = true), &stats),
                     KILN_OK);
    assert_int_equal(stats.checked, VALUE_COUNT);
    kiln_library *library;
    assert_int_equal(kiln_library_open(KILN_DESC(kiln_library_desc, .path = SCRATCH "/build/shaders"), &library),
                     KILN_OK);
    caller callers[CALLER_COUNT];
    kiln_thread *threads[CALLER_COUNT];
    for (int i = 0; i < CALLER_COUNT; i++) {
        callers[i] = (caller){builder, library, 0};
        threads[i] = kiln_thread_start(compile_and_fetch, &callers[i]);
    }
    for (int i = 0; i < CALLER_COUNT; i++) {
        kiln_thread_join(threads[i]);
        assert_int_equal(callers[i].matches, VALUE_COUNT);
    }
    kiln_library_close(library);

    const kiln_shader *shader;
    kiln_library_open(
        KILN_DESC(kiln_library_desc, .path = SCRATCH "/build/shaders", .environment = KILN_ENVIRONMENT_VULKAN_1_1),
        &library);
    assert_int_equal(kiln_library_fetch(library, KILN_DESC(kiln_shader_query, .name = "s"), &shader),
                     KILN_ERROR_VERSION);
    kiln_library_close(library);
    kiln_builder_destroy(builder);
}

static bool go_on_if_told(void *user, const kiln_build_progress *progress) {
    double *fraction = user;
    assert_true(progress->fraction >= *fraction);
    assert_true(progress->jobs == VALUE_COUNT);
    bool go_on = *fraction >= 0;
    *fraction = progress->fraction;
    return go_on;
}

static void progress_can_cancel_and_ends_at_one(void **state) {
    (void)state;
    write_project();
    kiln_builder *builder = create_builder(2);
    double fraction = -1;
    kiln_build_desc desc = {.project = SCRATCH, .progress = go_on_if_told, .user = &fraction};
    kiln_library *library;
    assert_int_equal(kiln_build_project(builder, &desc, NULL), KILN_ERROR_CANCELLED);
    assert_int_equal(kiln_library_open(KILN_DESC(kiln_library_desc, .path = SCRATCH "/build/shaders"), &library),
                     KILN_ERROR_NOT_FOUND);
    fraction = 0;
    assert_int_equal(kiln_build_project(builder, &desc, NULL), KILN_OK);
    assert_true(fraction == 1);
    assert_int_equal(kiln_build_project(NULL, &desc, NULL), KILN_ERROR_ARGUMENT);
    kiln_builder_destroy(builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_job_follows_what_its_callback_gives),
        SCRATCH_TEST(threads_share_one_worker_and_one_library),
        SCRATCH_TEST(progress_can_cancel_and_ends_at_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
