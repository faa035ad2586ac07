/* The few names of cmocka's that the run-time tests use, for a platform where it is not packaged. A failed check ends
 * the program. */
#ifndef KILN_TESTS_WINDOWS_CMOCKA_H
#define KILN_TESTS_WINDOWS_CMOCKA_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

static inline int is_in_range(uintmax_t value, uintmax_t least, uintmax_t most) {
    return least <= value && value <= most;
}

#define assert_true(x) check_at(!!(x), #x, __FILE__, __LINE__)
#define assert_false(x) assert_true(!(x))
#define assert_null(x) assert_false(x)
#define assert_non_null(x) assert_true(x)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(x, least, most) check_at(is_in_range((uintmax_t)(x), least, most), #x, __FILE__, __LINE__)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_ptr_not_equal(a, b) assert_true((const void *)(a) != (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*set_up)(void **state), (*tear_down)(void **state);
};

static inline int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        void *state = NULL;
        assert_false(tests[i].set_up && tests[i].set_up(&state));
        tests[i].run(&state);
        assert_false(tests[i].tear_down && tests[i].tear_down(&state));
        printf("passed: %s\n", tests[i].name);
        fflush(stdout);
    }
    return 0;
}

#define cmocka_unit_test_setup_teardown(function, set_up, tear_down) \
    { #function, function, set_up, tear_down }
#define cmocka_unit_test(function) cmocka_unit_test_setup_teardown(function, NULL, NULL)
#define cmocka_run_group_tests(tests, setup, teardown) run_tests(tests, sizeof(tests) / sizeof *(tests))

#endif
