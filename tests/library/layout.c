#include "pipeline/layout/layout.h"

#include "core/text.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

enum {
    FAMILIES = 200
};

static char names[FAMILIES][16], message[512];
static kiln_layout_family families[FAMILIES];

static void keep_message(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    snprintf(message, sizeof message, "%u: %s", (unsigned)diagnostic->line, diagnostic->message);
}

static const kiln_reporter reporter = {keep_message, NULL};

static kiln_layout_desc sample(uint32_t count) {
    for (unsigned i = 0; i < FAMILIES; i++) {
        snprintf(names[i], sizeof names[i], "%s/m%u", i % 10 ? "game" : "dlc", i);
        families[i] = (kiln_layout_family){.name = names[i], .size = 1000 + i * 7919 % 9000};
    }
    return (kiln_layout_desc){.families = families, .family_count = FAMILIES, .count = count};
}

static kiln_layout assign(kiln_layout_desc desc) {
    kiln_layout layout;
    assert_int_equal(kiln_layout_assign(&desc, &reporter, &layout), KILN_OK);
    return layout;
}

static void expect_error(kiln_layout_desc desc, const char *words) {
    kiln_layout layout;
    assert_int_equal(kiln_layout_assign(&desc, &reporter, &layout), KILN_ERROR_INPUT);
    assert_non_null(strstr(message, words));
    kiln_layout_free(&layout);
}

static void chunks_are_even_and_a_giant_is_alone(void **state) {
    (void)state;
    kiln_layout_desc desc = sample(16);
    families[5].size = 1000000;
    kiln_layout layout = assign(desc);
    uint64_t loads[16] = {0};
    for (size_t i = 0; i < FAMILIES; i++)
        loads[layout.chunk_of[i]] += families[i].size;
    assert_int_equal(loads[0], 1000000);
    for (size_t i = 2; i < 16; i++)
        assert_in_range(loads[i], loads[1] * 95 / 100, loads[1] * 105 / 100);
    kiln_layout_free(&layout);

    desc.count = 0;
    desc.size = 200000;
    layout = assign(desc);
    assert_int_equal(layout.chunk_count, 7);
    kiln_layout_free(&layout);
}

static void families_stay_until_a_rebalance(void **state) {
    (void)state;
    kiln_layout_desc desc = sample(8);
    desc.family_count--;
    kiln_layout first = assign(desc);
    desc.family_count++;
    desc.text = kiln_buffer_span(&first.text);
    families[3].size *= 50;
    kiln_layout second = assign(desc);
    assert_true(second.changed);
    assert_memory_equal(first.chunk_of, second.chunk_of, (FAMILIES - 1) * sizeof(uint32_t));
    desc.locked = true;
    expect_error(desc, "'game/m199' is not in it");
    desc.text = kiln_buffer_span(&second.text);
    kiln_layout third = assign(desc);
    assert_false(third.changed);
    desc.rebalance = true;
    expect_error(desc, "would move");
    desc.rebalance = false;
    desc.family_count--;
    expect_error(desc, "no longer exists");
    desc.partial = true;
    kiln_layout_free(&third);
    third = assign(desc);
    assert_false(third.changed);
    kiln_layout_free(&first);
    kiln_layout_free(&second);
    kiln_layout_free(&third);
}

static void rules_and_odd_names_survive_the_file(void **state) {
    (void)state;
    kiln_layout_desc desc = sample(2);
    families[1].name = "# a: b\n%41 ";
    desc.rules = &(kiln_layout_rule){"dlc", "extra"};
    desc.rule_count = 1;
    kiln_layout first = assign(desc);
    for (size_t i = 0; i < FAMILIES; i++)
        assert_int_equal(kiln_text_equal(first.chunks[first.chunk_of[i]], "extra"), i % 10 == 0);
    desc.text = kiln_buffer_span(&first.text);
    kiln_layout second = assign(desc);
    assert_false(second.changed);
    kiln_layout_free(&first);
    kiln_layout_free(&second);
}

static void a_bad_file_is_located(void **state) {
    (void)state;
    kiln_layout_desc desc = sample(2);
    const char *cases[][2] = {{"a: 0\r\n<<<<<<< HEAD\r\n", "2: a merge"},
                              {"a: 0\na: 0\na: 1", "3: 'a' is in chunk 1"},
                              {"a 0", "1: expected"},
                              {"a: ../x", "1: '../x' cannot"}};
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        desc.text = kiln_span_of(cases[i][0]);
        expect_error(desc, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_are_even_and_a_giant_is_alone),
        cmocka_unit_test(families_stay_until_a_rebalance),
        cmocka_unit_test(rules_and_odd_names_survive_the_file),
        cmocka_unit_test(a_bad_file_is_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
