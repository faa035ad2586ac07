set(parts kiln::build kiln::protocol kiln::content kiln::system kiln::core)
foreach(name farm_scheduling farm_formats)
    kiln_add_unit_test(${name} SOURCES test_${name}.c ../unit/scratch.c USES ${parts})
    target_compile_definitions(test_${name} PRIVATE SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/${name}")
endforeach()

add_executable(farm_priorities priorities.c)
target_link_libraries(farm_priorities PRIVATE ${parts})
set_target_properties(farm_priorities PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
kiln_configure(farm_priorities)

# The tests build it again as a third party would. Here it gets the warnings and the linter.
add_library(farm_plugin OBJECT plugin.c)
target_include_directories(farm_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
kiln_configure(farm_plugin)
