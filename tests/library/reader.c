/* The reader as an engine uses it: with its own files, memory and threads. It links nothing of the pipeline,
 * so that it also runs for Windows. */
#include "sample_files.h"

#include "core/memory.h"
#include "core/text.h"
#include "runtime/library/query.h"
#include "runtime/mapped_file.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>

#include <cmocka.h>

static kiln_span archive;
static kiln_arena arena;

/* With null data if there is none. */
static kiln_span find_in_archive(const char *name) {
    for (kiln_cursor cursor = kiln_cursor_over(archive); cursor.left && !cursor.failed;) {
        bool is_wanted = kiln_text_equal(kiln_take_text(&cursor), name);
        kiln_span bytes = kiln_take_span(&cursor);
        if (is_wanted)
            return bytes;
    }
    return (kiln_span){0};
}

typedef struct engine {
    atomic_int reads, open_files, live_blocks, allocations;
    int failing_allocation; /* From 1. */
    const char *absent;
    char message[512];
} engine;

static kiln_result open_file(void *user, const char *path, void **file, uint64_t *size) {
    engine *e = user;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    kiln_span found = find_in_archive(name);
    if (!found.data || (e->absent && kiln_starts_with(name, e->absent)))
        return KILN_ERROR_NOT_FOUND;
    *file = (void *)found.data;
    *size = found.size;
    e->open_files++;
    return KILN_OK;
}

static kiln_result read_file(void *user, void *file, uint64_t offset, size_t size, void *to) {
    ((engine *)user)->reads++;
    memcpy(to, (char *)file + offset, size);
    return KILN_OK;
}

static void close_file(void *user, void *file) {
    (void)file;
    ((engine *)user)->open_files--;
}

static void *allocate(void *user, size_t size) {
    engine *e = user;
    if (++e->allocations == e->failing_allocation)
        return NULL;
    e->live_blocks++;
    return malloc(size);
}

static void release(void *user, void *memory) {
    ((engine *)user)->live_blocks--;
    free(memory);
}

static void keep_message(void *user, const kiln_diagnostic *diagnostic) {
    engine *e = user;
    snprintf(e->message, sizeof e->message, "%s", diagnostic->message);
}

static kiln_result open_version(engine *e, size_t version, kiln_library **out) {
    kiln_result result = kiln_library_open(KILN_DESC(kiln_library_desc, .path = "pak", .reporter = {keep_message, e},
                                                     .allocator = {allocate, release, e},
                                                     .files = {open_file, read_file, close_file, e}),
                                           out);
    for (size_t i = 0; i < version && !result; i++) {
        kiln_library *base = *out;
        result = kiln_library_mount(base, i ? "patch1" : "patch0", out);
        kiln_library_close(base);
    }
    return result;
}

static void close_all(engine *e, kiln_library *library) {
    kiln_library_close(library);
    assert_int_equal(e->live_blocks, 0);
    assert_int_equal(e->open_files, 0);
}

static kiln_shader_query query_for(const char *name, unsigned pass) {
    kiln_axis_value *values = KILN_ARENA_NEW(&arena, kiln_axis_value, 2);
    values[0] = (kiln_axis_value){"LIGHTS", "4"};
    values[1] = (kiln_axis_value){"pass", pass < SAMPLE_LIT ? (const char *[]){"depth", "source", "pruned"}[pass]
                                                            : kiln_arena_format(&arena, "lit%u", pass - SAMPLE_LIT)};
    return (kiln_shader_query){.name = name, .values = values, .value_count = 2};
}

static void expect_code(const kiln_shader *shader, size_t version, unsigned family, unsigned pass) {
    kiln_span code = find_in_archive(kiln_arena_format(&arena, SAMPLE_CODE_NAME, (unsigned)version, family, pass));
    assert_int_equal(shader->code_size, code.size);
    assert_memory_equal(shader->code, code.data, code.size + 1);
    kiln_shader_release(shader);
}

static void entries_carry_data_constants_and_formats(void **state) {
    (void)state;
    engine e = {0};
    kiln_library *library;
    assert_int_equal(open_version(&e, 0, &library), KILN_OK);
    assert_int_equal(e.reads, 1 + 3); /* The manifest and each chunk's table. */
    for (uint32_t i = 0; i < 300; i++) {
        const kiln_library_entry *entry = kiln_library_get_entry(library, i), *found;
        assert_int_equal(kiln_library_find_entry(library, &(kiln_shader_query){.name = entry->name}, &found), KILN_OK);
        assert_ptr_equal(entry, found);
        assert_true(kiln_span_equal((kiln_span){entry->data, entry->data_size}, kiln_span_of(entry->name)));
        assert_true(kiln_starts_with(entry->name, entry->family));
    }
    assert_null(kiln_library_get_entry(library, 300));
    const kiln_shader *shader;
    kiln_shader_query query = query_for("f2/7", SAMPLE_SOURCE);
    assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_OK);
    assert_int_equal(shader->format, KILN_CODE_MSL);
    assert_int_equal(shader->specialization_count, 2);
    assert_memory_equal(shader->specializations, ((kiln_specialization[]){{100, 1}, {7, 4}}), 16);
    expect_code(shader, 0, 2, SAMPLE_SOURCE);
    assert_int_equal(kiln_library_verify(library), KILN_OK);
    close_all(&e, library);
}

static void indices_need_the_right_hash(void **state) {
    (void)state;
    engine e = {0};
    kiln_library *library, *later;
    assert_int_equal(open_version(&e, 0, &library), KILN_OK);
    assert_int_equal(open_version(&e, 2, &later), KILN_OK);
    uint32_t indices[] = {SAMPLE_LIT + 5, 1};
    kiln_shader_query query = {.name = "f0", .value_indices = indices};
    const kiln_shader *shader;
    assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_ERROR_VERSION);
    query.axes_hash = kiln_axes_hash(kiln_library_get_entry(library, 0));
    assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_OK);
    assert_string_equal(shader->reflected[0].name, "t");
    expect_code(shader, 0, 0, SAMPLE_LIT + 5);
    assert_int_equal(kiln_library_fetch(later, &query, &shader), KILN_ERROR_VERSION);
    assert_non_null(strstr(e.message, "the axes of 'f0' are not those"));
    indices[1] = 2;
    assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_ERROR_NOT_FOUND);
    kiln_library_close(later);
    close_all(&e, library);
}

static void a_missing_base_chunk_is_named(void **state) {
    (void)state;
    engine e = {.absent = "base-"};
    kiln_library *library;
    assert_int_equal(open_version(&e, 0, &library), KILN_OK);
    const kiln_shader *shader;
    kiln_shader_query query = query_for("f1", SAMPLE_DEPTH);
    assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_ERROR_NOT_FOUND);
    assert_string_equal(e.message, "'f1' needs chunk 'base', which is missing");
    close_all(&e, library);
}

static void preloaded_and_tried_fetches_read_no_file(void **state) {
    (void)state;
    for (size_t version = 0; version < KILN_COUNT(sample_versions); version++) {
        engine e = {0};
        kiln_library *library;
        kiln_preloaded *preloaded;
        assert_int_equal(open_version(&e, version, &library), KILN_OK);
        assert_int_equal(kiln_library_preload(library, &(kiln_shader_query){.name = "f1"}, &preloaded), KILN_OK);
        e.reads = 0;
        for (unsigned pass = 0; pass < SAMPLE_LIT + 20; pass += pass + 1 == SAMPLE_PRUNED ? 2 : 1) {
            const kiln_shader *shader;
            kiln_shader_query query = query_for("f1/3", pass);
            query.preloaded = preloaded;
            assert_int_equal(kiln_library_fetch(library, &query, &shader), KILN_OK);
            expect_code(shader, version, 1, pass);

            kiln_reads reads = {0};
            query = query_for("f0/3", pass);
            for (uint32_t done = 0; !kiln_library_try_fetch(library, &query, &reads, &shader) && !shader;) {
                assert_true(done < reads.count);
                for (kiln_file_range *range; done < reads.count && (range = &reads.ranges[done++]);)
                    range->bytes = kiln_arena_copy(&arena, (char *)range->file + range->offset, range->size);
            }
            assert_true(shader);
            assert_true((pass || reads.count));
            expect_code(shader, version, 0, pass);
        }
        assert_int_equal(e.reads, 0);
        kiln_preloaded_release(preloaded);
        close_all(&e, library);
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    kiln_result result = KILN_ERROR_MEMORY;
    for (int failing = 1; result; failing++) {
        engine e = {.failing_allocation = failing};
        kiln_library *library;
        kiln_preloaded *preloaded = NULL;
        const kiln_shader *shader = NULL;
        kiln_shader_query query = query_for("f0/1", SAMPLE_LIT + 9);
        result = open_version(&e, 1, &library);
        if (!result)
            result = kiln_library_fetch(library, &query, &shader);
        if (!result)
            result = kiln_library_preload(library, &query, &preloaded);
        assert_int_equal(result, e.allocations < failing ? KILN_OK : KILN_ERROR_MEMORY);
        assert_true(!result || strstr(e.message, "out of memory"));
        kiln_preloaded_release(preloaded);
        kiln_shader_release(shader);
        close_all(&e, library);
    }
}

typedef struct race {
    kiln_library *library;
    kiln_shader_query queries[80];
    const kiln_shader *shaders[80];
    atomic_size_t next;
} race;

static void *fetch_some(void *user) {
    race *r = user;
    for (size_t i; (i = r->next++) < KILN_COUNT(r->queries);)
        kiln_library_fetch(r->library, &r->queries[i], &r->shaders[i]);
    return NULL;
}

static void threads_share_a_cold_library(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        engine e = {0};
        race r = {0};
        assert_int_equal(open_version(&e, 2, &r.library), KILN_OK);
        for (unsigned i = 0; i < KILN_COUNT(r.queries); i++)
            r.queries[i] = query_for(kiln_arena_format(&arena, "f%u/50", i / 20), SAMPLE_LIT + i % 20);
        pthread_t threads[8];
        for (size_t i = 0; i < KILN_COUNT(threads); i++)
            assert_int_equal(pthread_create(&threads[i], NULL, fetch_some, &r), 0);
        for (size_t i = 0; i < KILN_COUNT(threads); i++)
            pthread_join(threads[i], NULL);
        for (unsigned i = 0; i < KILN_COUNT(r.queries); i++)
            expect_code(r.shaders[i], 2, i / 20, SAMPLE_LIT + i % 20);
        close_all(&e, r.library);
    }
}

static void files_are_mapped_by_their_utf8_names(void **state) {
    (void)state;
    engine e = {0};
    kiln_library *library, *patched;
    kiln_library_desc desc = {.path = SAMPLE_FOLDER "/missing", .reporter = {keep_message, &e}};
    assert_int_equal(kiln_library_open(&desc, &library), KILN_ERROR_NOT_FOUND);
    desc.path = SAMPLE_FOLDER "/" SAMPLE_LIBRARY;
    assert_int_equal(kiln_library_open(&desc, &library), KILN_OK);
    assert_int_equal(kiln_library_mount(library, SAMPLE_FOLDER "/patch0", &patched), KILN_OK);
    kiln_library_close(library);
    const kiln_shader *shader;
    kiln_shader_query query = query_for("f0", SAMPLE_LIT);
    assert_int_equal(kiln_library_fetch(patched, &query, &shader), KILN_OK);
    expect_code(shader, 1, 0, SAMPLE_LIT);
    assert_int_equal(kiln_library_verify(patched), KILN_OK);
    kiln_library_close(patched);
}

int main(void) {
    if (kiln_map_file(SAMPLE_FOLDER "/archive", &archive))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_carry_data_constants_and_formats),
        cmocka_unit_test(indices_need_the_right_hash),
        cmocka_unit_test(a_missing_base_chunk_is_named),
        cmocka_unit_test(preloaded_and_tried_fetches_read_no_file),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(threads_share_a_cold_library),
        cmocka_unit_test(files_are_mapped_by_their_utf8_names),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    kiln_arena_free(&arena);
    return failures;
}
