add_executable(simulated_workers simulated_workers.c)
target_link_libraries(simulated_workers PRIVATE kiln::build kiln::protocol kiln::content kiln::system kiln::core)
kiln_configure(simulated_workers)
