/* What the packer writes and the reader reads must be the same thing. */
#include "sample.h"

#include "pipeline/pack/encode.h"
#include "runtime/library/stream.h"

#include <setjmp.h>

#include <cmocka.h>

static kiln_arena arena;

static void a_patched_library_packs_as_the_new_one(void **state) {
    (void)state;
    kiln_library *versions[3];
    assert_int_equal(kiln_library_open(&(kiln_library_desc){.path = SAMPLE_FOLDER "/" SAMPLE_LIBRARY}, &versions[0]),
                     KILN_OK);
    assert_int_equal(kiln_library_mount(versions[0], SAMPLE_FOLDER "/patch0", &versions[1]), KILN_OK);
    assert_int_equal(kiln_library_mount(versions[1], SAMPLE_FOLDER "/patch1", &versions[2]), KILN_OK);
    kiln_content contents[2] = {0};
    assert_int_equal(kiln_content_load(&contents[0], versions[2], NULL), KILN_OK);
    sample_content(sample_versions[2], &contents[1]);
    kiln_packed a = kiln_pack(&contents[0], &(kiln_pack_options){0}),
                b = kiln_pack(&contents[1], &(kiln_pack_options){0});
    assert_int_equal(a.files.count, 4);
    for (size_t i = 0; i < a.files.count; i++)
        assert_true(
            kiln_span_equal(kiln_buffer_span(&a.files.items[i].bytes), kiln_buffer_span(&b.files.items[i].bytes)));
    kiln_packed_free(&a);
    kiln_packed_free(&b);
    kiln_content_free(&contents[0]);
    kiln_content_free(&contents[1]);
    for (size_t i = 0; i < KILN_COUNT(versions); i++)
        kiln_library_close(versions[i]);
}

/* Whatever a compiler wrote, valid or not, must come back as it went in. */
static void streams_lose_nothing(void **state) {
    (void)state;
    kiln_span code = sample_code(sample_versions[0], 1, SAMPLE_LIT, &arena);
    const uint32_t words[] = {0, 1, 4095, 4096, 8192, 30000, 0x10003, 0x20047, UINT32_MAX};
    size_t as_words = 0;
    for (size_t trial = 0; trial < code.size / 4 * KILN_COUNT(words); trial++) {
        char *module = kiln_arena_copy(&arena, code.data, code.size), *back = KILN_ARENA_NEW(&arena, char, code.size);
        kiln_store_u32(module + 12, 40000);
        kiln_store_u32(module + trial / KILN_COUNT(words) * 4, words[trial % KILN_COUNT(words)]);
        kiln_buffer stream = {0};
        kiln_stream_encode((kiln_span){module, code.size}, false, &stream);
        size_t size;
        assert_true(kiln_stream_size(kiln_buffer_span(&stream), &size));
        assert_true(size == code.size);
        assert_true(kiln_stream_decode(kiln_buffer_span(&stream), back));
        assert_memory_equal(back, module, size);
        as_words += stream.data[0] == KILN_STREAM_WORDS;
        kiln_buffer_free(&stream);
    }
    assert_true(as_words > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patched_library_packs_as_the_new_one),
        cmocka_unit_test(streams_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
