foreach(name core builder scheduler)
    kiln_add_unit_test(${name} SOURCES test_${name}.c scratch.c USES kiln::build kiln::protocol kiln::content kiln::system kiln::core)
    target_compile_definitions(test_${name} PRIVATE SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/${name}")
endforeach()
