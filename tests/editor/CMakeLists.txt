kiln_add_unit_test(watcher SOURCES watcher.c USES kiln::system kiln::core)
target_compile_definitions(test_watcher PRIVATE _GNU_SOURCE)
set_tests_properties(watcher PROPERTIES LABELS "unit;threads")
add_dependencies(thread_tests test_watcher)
