/* Unless a test is about polling, that is switched off, so each report here comes from an event. */
#include "system/watcher.h"

#include "core/log.h"
#include "scratch.h"
#include "system/file.h"
#include "system/thread.h"

#include <stdio.h>
#include <unistd.h>

enum {
    LONG_MS = 60000,
    NEVER_MS = 3600000,
    SHORT_MS = 20
};

static kiln_watcher *watcher;

static int tear_down(void **state) {
    (void)state;
    kiln_watcher_destroy(watcher);
    return leave_scratch();
}

static void expect_report(void) {
    assert_true(kiln_watcher_wait(watcher, LONG_MS));
    assert_false(kiln_watcher_wait(watcher, SHORT_MS));
}

static void watch(const char *path) {
    watcher = kiln_watcher_create(&(kiln_watcher_desc){.poll_ms = NEVER_MS, .patience_ms = NEVER_MS});
    kiln_watcher_set(watcher, &path, 1, NULL);
    expect_report();
}

static void every_way_of_saving_is_seen_again_and_again(void **state) {
    (void)state;
    save_in_place("a", "0");
    watch("a");
    for (int i = 0; i < 2; i++) {
        save_by_rename("a", "1");
        expect_report();
        save_in_place("a", "2");
        expect_report();
        assert_int_equal(rename("a", "a~"), 0);
        save_in_place("a", "3");
        expect_report();
    }
    kiln_file_remove("a");
    expect_report();
}

static void neighbours_and_the_same_list_cause_no_report(void **state) {
    (void)state;
    save_in_place("a", "0");
    watch("a");
    save_by_rename("b", "0");
    kiln_watcher_set(watcher, (const char *[]){"a"}, 1, NULL);
    assert_false(kiln_watcher_wait(watcher, SHORT_MS));
}

static void a_burst_is_one_report(void **state) {
    (void)state;
    watch("a");
    for (int i = 0; i < 100; i++)
        (i % 2 ? save_in_place : save_by_rename)("a", "0");
    expect_report();
}

static void a_half_written_file_is_waited_for(void **state) {
    (void)state;
    save_in_place("a", "0");
    watch("a");
    FILE *file = fopen("a", "w");
    fputs("half", file);
    fflush(file);
    assert_false(kiln_watcher_wait(watcher, 300));
    fclose(file);
    expect_report();
}

static void a_file_that_is_never_closed_is_not(void **state) {
    (void)state;
    watcher = kiln_watcher_create(&(kiln_watcher_desc){.poll_ms = NEVER_MS, .patience_ms = 30});
    kiln_watcher_set(watcher, (const char *[]){"a"}, 1, NULL);
    expect_report();
    FILE *file = fopen("a", "w");
    expect_report();
    fclose(file);
}

static void folders_may_come_go_and_be_replaced(void **state) {
    (void)state;
    watch("x/y/z/a");
    save_by_rename("x/y/z/a", "0");
    expect_report();
    kiln_folder_remove_all("x");
    save_by_rename("x/y/z/a", "1");
    expect_report();
    save_in_place("x/y/z/a", "2");
    expect_report();
    save_by_rename("new/y/z/a", "3");
    assert_int_equal(rename("x", "old") || rename("new", "x"), 0);
    expect_report();
    save_in_place("old/y/z/a", "4");
    assert_false(kiln_watcher_wait(watcher, SHORT_MS));
    save_in_place("x/y/z/a", "5");
    expect_report();
}

static void a_folder_is_its_list_of_names(void **state) {
    (void)state;
    watch("list");
    kiln_folder_create("list");
    expect_report();
    save_in_place("list/a", "0");
    expect_report();
    save_in_place("list/a", "1");
    assert_false(kiln_watcher_wait(watcher, SHORT_MS));
    kiln_file_remove("list/a");
    expect_report();
}

static void links_are_followed_and_may_be_turned(void **state) {
    (void)state;
    save_by_rename("one/deep/a", "0");
    save_by_rename("two/a", "0");
    assert_int_equal(symlink("one/deep", "current") || symlink("current/a", "a"), 0);
    watch("a");
    save_in_place("one/deep/a", "1");
    expect_report();
    assert_int_equal(symlink("two", "next") || rename("next", "current"), 0);
    expect_report();
    save_in_place("two/a", "1");
    expect_report();
    assert_int_equal(unlink("two/a") || symlink("../a", "two/a"), 0);
    expect_report();
}

static void without_watches_it_warns_and_polls(void **state) {
    (void)state;
    kiln_buffer log = {0};
    kiln_reporter reporter = kiln_log_reporter(&log);
    watcher = kiln_watcher_create(&(kiln_watcher_desc){.most_folders = 1, .poll_ms = 5});
    kiln_watcher_set(watcher, (const char *[]){"x/a"}, 1, &reporter);
    expect_report();
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&log));
    kiln_diagnostic warning;
    assert_true(kiln_log_next(&cursor, &warning));
    assert_string_equal(warning.id, "watch.limit");
    save_by_rename("x/a", "0");
    expect_report();
    save_in_place("x/a", "1");
    expect_report();
    kiln_buffer_free(&log);
}

static void wake(void *user) {
    kiln_watcher_wake(user);
}

static void another_thread_can_end_a_wait(void **state) {
    (void)state;
    watch("a");
    kiln_thread *thread = kiln_thread_start(wake, watcher);
    assert_false(kiln_watcher_wait(watcher, UINT32_MAX));
    kiln_thread_join(thread);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_way_of_saving_is_seen_again_and_again),
        IN_SCRATCH(neighbours_and_the_same_list_cause_no_report),
        IN_SCRATCH(a_burst_is_one_report),
        IN_SCRATCH(a_half_written_file_is_waited_for),
        IN_SCRATCH(a_file_that_is_never_closed_is_not),
        IN_SCRATCH(folders_may_come_go_and_be_replaced),
        IN_SCRATCH(a_folder_is_its_list_of_names),
        IN_SCRATCH(links_are_followed_and_may_be_turned),
        IN_SCRATCH(without_watches_it_warns_and_polls),
        IN_SCRATCH(another_thread_can_end_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
