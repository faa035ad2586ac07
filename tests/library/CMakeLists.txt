kiln_add_unit_test(layout SOURCES layout.c USES kiln::build kiln::core)

add_executable(library_write_samples write_samples.c sample.c)
target_link_libraries(library_write_samples PRIVATE kiln::build kiln::content kiln::system kiln::core)
add_custom_command(OUTPUT samples/archive COMMAND library_write_samples DEPENDS library_write_samples)
add_custom_target(library_samples ALL DEPENDS samples/archive)

kiln_add_unit_test(reader SOURCES reader.c USES kiln::library kiln::core Threads::Threads)
kiln_add_unit_test(packing SOURCES packing.c sample.c USES kiln::build kiln::content kiln::system kiln::core)
add_dependencies(test_reader library_samples)
add_dependencies(test_packing library_samples)
add_dependencies(thread_tests test_reader)
set_tests_properties(reader PROPERTIES LABELS "unit;threads")

add_executable(library_fuzz_seeds fuzz_seeds.c sample.c)
target_link_libraries(library_fuzz_seeds PRIVATE kiln::build kiln::content kiln::system kiln::core)

pkg_check_modules(VULKAN_LOADER IMPORTED_TARGET vulkan)
if(VULKAN_LOADER_FOUND)
    add_executable(run_compute run_compute.c)
    target_link_libraries(run_compute PRIVATE kiln::library PkgConfig::VULKAN_LOADER)
endif()

foreach(program library_write_samples library_fuzz_seeds run_compute)
    if(TARGET ${program})
        kiln_configure(${program})
        set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    endif()
endforeach()
