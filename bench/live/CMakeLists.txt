add_executable(measure_live ticks.c ${PROJECT_SOURCE_DIR}/tests/live/mock_source.c)
target_include_directories(measure_live PRIVATE ${PROJECT_SOURCE_DIR}/tests/live)
target_link_libraries(measure_live PRIVATE kiln::live kiln::core Threads::Threads)

add_executable(measure_live_project project.c)
target_link_libraries(measure_live_project PRIVATE kiln::build kiln::live)

foreach(program measure_live measure_live_project)
    target_compile_definitions(${program} PRIVATE _POSIX_C_SOURCE=200809L)
    kiln_configure(${program})
endforeach()
