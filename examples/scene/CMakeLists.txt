add_executable(example_scene scene.c)
target_link_libraries(example_scene PRIVATE $<$<BOOL:${UNIX}>:m>)
kiln_configure(example_scene)
