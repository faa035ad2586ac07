/* Gives damaged files to every reader, and what they accept to the writer. Most telling under the sanitizers.
 * With -DKILN_LIBFUZZER this is a libFuzzer target; otherwise it damages the files in ./seeds itself. */
#include "pipeline/unreal/combine.h"
#include "system/path.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ROUNDS_PER_SEED = 300
};

static void count_error(void *user, const kiln_diagnostic *diagnostic) {
    *(int *)user += diagnostic->severity == KILN_SEVERITY_ERROR;
}

/* A reader either accepts a file or says why not. */
static bool accepted(kiln_result result, int *errors) {
    assert_int_equal(result != KILN_OK, *errors != 0);
    *errors = 0;
    return !result;
}

static void rewrite(const char *path) {
    kiln_unreal_combination made;
    kiln_unreal_combine_desc desc = {.archives = &path, .count = 1, .output = "rewritten"};
    assert_int_equal(kiln_unreal_combine(&desc, NULL, &made), KILN_OK);
    kiln_unreal_archive copy;
    assert_int_equal(kiln_unreal_archive_open(desc.output, NULL, &copy), KILN_OK);
    assert_int_equal(copy.file.state.size, made.output.bytes);
    assert_int_equal(copy.maps.count, made.cook.pool.maps.count);
    kiln_unreal_archive_close(&copy);
    kiln_unreal_combination_free(&made);
}

/* True if some reader accepts the bytes. */
static bool try_readers(kiln_span bytes) {
    const char *path = "input";
    kiln_file_remove(path); /* Some file systems flush a file that replaces another. */
    assert_int_equal(kiln_file_write(path, bytes, KILN_SURVIVE_KILL), 0);
    int errors = 0;
    kiln_reporter reporter = {count_error, &errors};
    kiln_unreal_cook cook = {0};
    bool any = accepted(kiln_unreal_cook_open(&cook, &path, 1, &reporter), &errors);
    if (any && cook.archives[0].kind == KILN_UNREAL_VERSION_2) {
        rewrite(path);
        kiln_file_remove("rewritten");
    }
    any |= accepted(kiln_unreal_read_parents(&cook.side, path, NULL, &reporter), &errors);
    any |= accepted(kiln_unreal_read_assetinfo(&cook.side, path, NULL, 0, &reporter), &errors);
    for (size_t i = 0; i < cook.side.info.maps.count; i++) {
        const kiln_text_list *assets = cook.side.info.maps.entries[i].pointer;
        for (size_t k = 0; k < assets->count; k++)
            assert_non_null(kiln_unreal_lineage_of(&cook.side.parents, assets->items[k]).root);
    }
    kiln_unreal_cook_close(&cook);
    return any;
}

#ifdef KILN_LIBFUZZER
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_readers((kiln_span){(const char *)data, size});
    return 0;
}
#else
static uint32_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) % limit);
}

static void damage(kiln_buffer *bytes, uint64_t *state) {
    static const uint32_t edges[] = {0, 1, 7, 0x100, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};
    size_t at = random_below(state, bytes->size);
    uint32_t kind = random_below(state, 8);
    if (kind == 0)
        kiln_buffer_truncate(bytes, at + 1);
    else if (kind < 4 && at + 4 <= bytes->size)
        kiln_store_u32(bytes->data + at, edges[random_below(state, KILN_COUNT(edges))]);
    else
        bytes->data[at] = (char)(bytes->data[at] ^ 1 << random_below(state, 8));
}

static void damaged_files_are_read_or_refused(void **unused) {
    (void)unused;
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    kiln_buffer seed = {0}, bytes = {0};
    assert_int_equal(kiln_folder_list("seeds", &arena, &names), 0);
    assert_true(names.count > 0);
    for (size_t i = 0; i < names.count; i++) {
        assert_int_equal(kiln_file_read(kiln_path_join(&arena, "seeds", names.items[i]), &seed, NULL), 0);
        assert_true(try_readers(kiln_buffer_span(&seed)));
        uint64_t state = i, refused = 0;
        for (int round = 0; round < ROUNDS_PER_SEED; round++) {
            kiln_buffer_truncate(&bytes, 0);
            kiln_buffer_add(&bytes, seed.data, seed.size);
            for (int cuts = 0; cuts <= round % 3; cuts++)
                damage(&bytes, &state);
            refused += !try_readers(kiln_buffer_span(&bytes));
        }
        assert_in_range(refused, 1, ROUNDS_PER_SEED - 1);
    }
    kiln_buffer_free(&seed);
    kiln_buffer_free(&bytes);
    free(names.items);
    kiln_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_are_read_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
