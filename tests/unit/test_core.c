#include "scratch.h"

#include "content/store/store.h"
#include "core/number.h"
#include "core/sealed.h"
#include "core/table.h"
#include "core/text.h"
#include "pipeline/project/yaml.h"
#include "pipeline/source/scan.h"
#include "system/path.h"

static void numbers_and_texts_come_back_and_truncation_is_seen(void **state) {
    (void)state;
    kiln_buffer bytes = {0};
    kiln_put_number(&bytes, UINT64_MAX);
    kiln_put_text(&bytes, "text");
    kiln_put_u32(&bytes, 7);
    for (size_t size = 0; size <= bytes.size; size++) {
        kiln_cursor cursor = kiln_cursor_over((kiln_span){bytes.data, size});
        bool same = kiln_take_number(&cursor) == UINT64_MAX;
        same &= kiln_text_equal(kiln_take_text(&cursor), "text");
        same &= kiln_take_u32(&cursor) == 7;
        assert_int_equal(cursor.failed, size < bytes.size);
        assert_int_equal(same, size == bytes.size);
    }
    kiln_buffer_free(&bytes);
}

static void a_table_numbers_its_keys_as_it_grows(void **state) {
    (void)state;
    kiln_table table = {0};
    for (uint32_t i = 0; i < 20000; i++) {
        uint32_t key = i % 5000;
        assert_int_equal(kiln_table_intern(&table, (kiln_span){(const char *)&key, sizeof key}), key);
    }
    assert_null(kiln_table_find(&table, kiln_span_of("absent")));
    kiln_table_free(&table);
}

static void paths_are_made_normal_and_relative(void **state) {
    (void)state;
    kiln_arena arena = {0};
    assert_string_equal(kiln_path_normal(&arena, "a/./b//../../../c/"), "../c");
    assert_string_equal(kiln_path_normal(&arena, "/../a"), "/a");
    assert_string_equal(kiln_path_relative(&arena, "/a/bc", "/a/b/c"), "../b/c");
    assert_string_equal(kiln_path_folder(&arena, "/a"), "/");
    kiln_arena_free(&arena);
}

static void fields_of_a_key_cannot_run_together(void **state) {
    (void)state;
    kiln_key first = kiln_key_begin("test"), second = kiln_key_begin("test");
    kiln_key_add_text(&first, "a", "bc");
    kiln_key_add_text(&second, "ab", "c");
    kiln_digest one = kiln_key_end(&first), other = kiln_key_end(&second);
    assert_false(kiln_digest_equal(&one, &other));
}

static void a_thousand_edits_stay_under_the_cap(void **state) {
    (void)state;
    kiln_store *store;
    assert_int_equal(kiln_store_open(SCRATCH, 1 << 20, NULL, &store), KILN_OK);
    static const char value[5000] = "value";
    kiln_digest key;
    for (uint32_t i = 0; i < 1000; i++) {
        key = kiln_digest_of((kiln_span){(const char *)&i, sizeof i});
        kiln_store_put(store, &key, (kiln_span){value, sizeof value});
    }
    kiln_store_flush(store, NULL);
    assert_in_range(kiln_store_measure(store).bytes, 1 << 19, 1 << 20);
    kiln_buffer found = {0};
    assert_true(kiln_store_get(store, &key, &found));
    assert_memory_equal(found.data, value, sizeof value);
    kiln_buffer_free(&found);
    kiln_store_close(store);
}

static bool consults(const char *text, const char *name) {
    kiln_scan scan = {0};
    kiln_scan_text(&scan, kiln_span_of(text));
    bool found = kiln_scans_consult((const kiln_scan *[]){&scan}, 1, name);
    kiln_scan_free(&scan);
    return found;
}

static void the_scan_doubts_towards_could(void **state) {
    (void)state;
    assert_false(consults("// FOG\n/* FOG */ FOGGY\n", "FOG"));
    assert_false(consults("FO G\n", "FOG"));
    assert_false(consults("a##b FO\n", "FOG"));
    assert_true(consults("a##b FO G\n", "FOG"));
    assert_true(consults("a##b LIGHT_\n", "LIGHT_12"));
    assert_true(consults("F\\\nOG\n", "FOG"));
    assert_true(consults("\"/*\" FOG /* */\n", "FOG"));
}

static void every_beginning_of_a_yaml_file_is_read_or_refused(void **state) {
    (void)state;
    static const char text[] = "a: &x { b: [1, 'two', \"th\\nree\"] }\nc:\n  <<: *x\n  d: |\n    e\n";
    kiln_arena arena = {0};
    size_t refused = 0;
    for (size_t size = 0; size < sizeof text - 1; size++)
        refused += !kiln_yaml_parse((kiln_span){text, size}, "file", &arena, NULL);
    assert_true(refused > 20);
    const kiln_node *root = kiln_yaml_parse(kiln_span_of(text), "file", &arena, NULL);
    assert_int_equal(root->items[1]->count, 2);
    assert_int_equal(root->items[1]->keys[0]->where.line, 4);
    kiln_arena_free(&arena);
}

static void reals_are_read_as_the_c_library_reads_them(void **state) {
    (void)state;
    static const char *const texts[] = {"0.1",
                                        ".5",
                                        "5.",
                                        "-1.25e3",
                                        "+1E-7x",
                                        "1e",
                                        "1e+",
                                        "1.5.2",
                                        "1e-99999999999999999999",
                                        "0.30000000000000004",
                                        "1.00000005960464477539062500001"};
    double wide;
    float narrow;
    for (size_t i = 0; i < KILN_COUNT(texts); i++) {
        char *end;
        double wanted = strtod(texts[i], &end);
        assert_int_equal(kiln_read_double(texts[i], &wide), end - texts[i]);
        assert_int_equal(kiln_read_float(texts[i], &narrow), end - texts[i]);
        assert_true(wide == wanted);
        assert_true(narrow == strtof(texts[i], NULL));
    }
    static const char *const refused[] = {"", ".", "-", "e5", "inf", "nan", "1e999"};
    for (size_t i = 0; i < KILN_COUNT(refused); i++)
        assert_int_equal(kiln_read_double(refused[i], &wide), 0);
}

static void a_seal_shows_any_damage(void **state) {
    (void)state;
    for (int first = 0; first < 2; first++) {
        kiln_sealed_format format = {.magic = "TEST", .version = 3, .checksum_first = first};
        char bytes[KILN_SEAL_SIZE + 4];
        memcpy(bytes + (first ? KILN_SEAL_SIZE : KILN_SEAL_HEAD_SIZE), (char[]){'b', 'o', 'd', 'y'}, 4);
        kiln_seal(&format, bytes, sizeof bytes);
        kiln_span whole = {bytes, sizeof bytes}, body;
        assert_int_equal(kiln_unseal(&format, whole, &body), KILN_OK);
        assert_true(kiln_span_equal(body, kiln_span_of("body")));
        for (size_t i = 0; i < sizeof bytes; i++) {
            assert_int_not_equal(kiln_unseal(&format, (kiln_span){bytes, i}, &body), KILN_OK);
            bytes[i] ^= 1;
            assert_int_not_equal(kiln_unseal(&format, whole, &body), KILN_OK);
            bytes[i] ^= 1;
        }
    }
}

static void a_reset_arena_gives_the_same_memory_zeroed(void **state) {
    (void)state;
    static const size_t sizes[] = {0, 10, 5000, 100, 3 << 20, 1, 70000};
    char *given[KILN_COUNT(sizes)];
    kiln_arena arena = {0};
    for (size_t i = 0; i < KILN_COUNT(sizes); i++)
        given[i] = memset(kiln_arena_alloc(&arena, sizes[i], 1), 1, sizes[i]);
    kiln_arena_reset(&arena);
    for (size_t i = 0; i < KILN_COUNT(sizes); i++) {
        assert_ptr_equal(kiln_arena_alloc(&arena, sizes[i], 1), given[i]);
        assert_null(memchr(given[i], 1, sizes[i]));
    }
    assert_null(kiln_arena_try_alloc(&arena, SIZE_MAX / 4, 8));
    assert_true(arena.out_of_memory);
    kiln_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_texts_come_back_and_truncation_is_seen),
        cmocka_unit_test(reals_are_read_as_the_c_library_reads_them),
        cmocka_unit_test(a_seal_shows_any_damage),
        cmocka_unit_test(a_reset_arena_gives_the_same_memory_zeroed),
        cmocka_unit_test(a_table_numbers_its_keys_as_it_grows),
        cmocka_unit_test(paths_are_made_normal_and_relative),
        cmocka_unit_test(fields_of_a_key_cannot_run_together),
        SCRATCH_TEST(a_thousand_edits_stay_under_the_cap),
        cmocka_unit_test(the_scan_doubts_towards_could),
        cmocka_unit_test(every_beginning_of_a_yaml_file_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
