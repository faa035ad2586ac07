kiln_add_unit_test(watcher SOURCES watcher.c scratch.c USES kiln::system kiln::core)
kiln_add_unit_test(project_source SOURCES project_source.c scratch.c USES kiln::build kiln::system kiln::core)

foreach(test watcher project_source)
    target_compile_definitions(test_${test} PRIVATE _GNU_SOURCE)
    set_tests_properties(${test} PROPERTIES LABELS "unit;threads" TIMEOUT 900)
    add_dependencies(thread_tests test_${test})
endforeach()
