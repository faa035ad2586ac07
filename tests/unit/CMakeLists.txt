foreach(name core builder scheduler)
    kiln_add_unit_test(${name} SOURCES test_${name}.c scratch.c USES kiln::build kiln::protocol kiln::content kiln::system kiln::core)
    target_compile_definitions(test_${name} PRIVATE SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/${name}")
endforeach()

add_executable(paths paths.c)
target_link_libraries(paths PRIVATE kiln::protocol kiln::system kiln::core)
kiln_configure(paths)
set_target_properties(paths PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
