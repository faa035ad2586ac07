add_executable(measure_editing measure.c)
target_link_libraries(measure_editing PRIVATE kiln::build kiln::system kiln::core)
kiln_configure(measure_editing)
