# The GPU tests' harness and shaders serve here too.
find_program(KILN_GLSLC glslc REQUIRED)
foreach(shader absorb.comp emit.comp blur.frag ramp.frag)
    set(output ${PROJECT_BINARY_DIR}/tests/gpu/${shader}.spv)
    add_custom_command(OUTPUT ${output} DEPENDS shaders/${shader}
        COMMAND ${KILN_GLSLC} --target-env=vulkan1.2 ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader} -o ${output})
    list(APPEND outputs ${output})
endforeach()
kiln_add_unit_test(graph SOURCES main.c rules.c random.c rays.c ${outputs} USES gpu_harness)

if(TARGET kiln-gpu-vulkan)
    add_test(NAME graph_vulkan COMMAND test_graph vulkan)
else()
    add_test(NAME graph_vulkan COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(graph_vulkan PROPERTIES DISABLED ON)
endif()
set_tests_properties(graph_vulkan PROPERTIES LABELS "unit;vulkan" TIMEOUT 300)
