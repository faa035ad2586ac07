kiln_add_unit_test(layout SOURCES layout.c USES kiln::build kiln::core)

kiln_add_unit_test(reader SOURCES reader.c sample.c
    USES kiln::build kiln::content kiln::system kiln::core)

add_executable(library_fuzz_seeds fuzz_seeds.c sample.c)
target_link_libraries(library_fuzz_seeds PRIVATE kiln::build kiln::content kiln::system kiln::core)

pkg_check_modules(VULKAN_LOADER IMPORTED_TARGET vulkan)
if(VULKAN_LOADER_FOUND)
    add_executable(run_compute run_compute.c)
    target_link_libraries(run_compute PRIVATE kiln::library PkgConfig::VULKAN_LOADER)
endif()

foreach(program library_fuzz_seeds run_compute)
    if(TARGET ${program})
        kiln_configure(${program})
        set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    endif()
endforeach()
