add_executable(example_live game.c)
target_link_libraries(example_live PRIVATE kiln::live)
kiln_configure(example_live)
