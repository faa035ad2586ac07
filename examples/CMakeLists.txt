add_executable(example_load load.c)
target_link_libraries(example_load PRIVATE kiln::library)
kiln_configure(example_load)

add_executable(example_editor editor.c)
target_link_libraries(example_editor PRIVATE kiln::build)
kiln_configure(example_editor)
