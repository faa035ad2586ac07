# Kiln decides for itself what is out of date, so this always runs.
add_custom_target(example_gpu_shaders
    COMMAND kiln build ${CMAKE_CURRENT_SOURCE_DIR} -o shaders --cache cache
    DEPENDS kiln-compiler)

function(add_gpu_example name)
    add_executable(example_${name} ${name}.c)
    target_link_libraries(example_${name} PRIVATE kiln::gpu kiln::library ${ARGN})
    add_dependencies(example_${name} example_gpu_shaders)
    kiln_configure(example_${name})
endfunction()

add_gpu_example(compute)
add_gpu_example(graph)
add_gpu_example(handles)
add_gpu_example(rays)
find_package(PNG)
if(PNG_FOUND)
    add_gpu_example(triangle PNG::PNG)
endif()
