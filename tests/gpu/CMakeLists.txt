find_program(KILN_GLSLC glslc REQUIRED)
file(GLOB shaders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shaders shaders/*)
list(REMOVE_ITEM shaders probe.glsl)
foreach(shader ${shaders})
    add_custom_command(OUTPUT ${shader}.spv DEPENDS shaders/${shader} shaders/probe.glsl
        COMMAND ${KILN_GLSLC} --target-env=vulkan1.2 ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader} -o ${shader}.spv)
endforeach()
list(TRANSFORM shaders APPEND .spv)
add_custom_target(gpu_test_shaders DEPENDS ${shaders})

add_library(gpu_harness STATIC harness.c failures.c probes.c)
target_link_libraries(gpu_harness PUBLIC kiln::gpu kiln::system kiln::core PkgConfig::CMOCKA m)
target_include_directories(gpu_harness PUBLIC .)
target_compile_definitions(gpu_harness PUBLIC _POSIX_C_SOURCE=200809L
    PLUGIN_FOLDER="${PROJECT_BINARY_DIR}" SHADER_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" FAKE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(gpu_harness gpu_test_shaders)
kiln_configure(gpu_harness)

function(add_fake name source)
    add_library(${name} MODULE fakes/${source})
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE kiln::system kiln::core)
    kiln_configure(${name})
    add_dependencies(gpu_harness ${name})
endfunction()

add_fake(old_backend bad_backend.c)
target_compile_definitions(old_backend PRIVATE VERSION=0)
add_fake(empty_backend bad_backend.c)
target_compile_definitions(empty_backend PRIVATE VERSION=KILN_GPU_BACKEND_VERSION)

file(GLOB conformance CONFIGURE_DEPENDS conformance/*.c)
kiln_add_unit_test(gpu_conformance SOURCES ${conformance} USES gpu_harness)
kiln_add_unit_test(gpu_front SOURCES front.c USES gpu_harness)
kiln_add_unit_test(gpu_mock SOURCES mock.c USES gpu_harness)

if(NOT TARGET kiln-gpu-vulkan)
    add_test(NAME gpu_vulkan COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(gpu_vulkan PROPERTIES LABELS unit DISABLED ON)
    return()
endif()

add_fake(discrete_gpu discrete_gpu.c)
target_include_directories(discrete_gpu SYSTEM PRIVATE ${KILN_VULKAN_INCLUDE_DIR})
kiln_add_unit_test(gpu_vulkan SOURCES vulkan.c USES gpu_harness)
add_test(NAME gpu_vulkan_conformance COMMAND test_gpu_conformance vulkan)
add_test(NAME gpu_vulkan_discrete COMMAND test_gpu_conformance vulkan $<TARGET_FILE:discrete_gpu>)

find_package(X11)
if(X11_FOUND)
    kiln_add_unit_test(gpu_vulkan_window SOURCES window.c USES gpu_harness X11::X11)
else()
    add_test(NAME gpu_vulkan_window COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(gpu_vulkan_window PROPERTIES DISABLED ON)
endif()
set_tests_properties(gpu_vulkan gpu_vulkan_conformance gpu_vulkan_discrete gpu_vulkan_window
    PROPERTIES LABELS "unit;vulkan" TIMEOUT 300)
# glibc then spoils freed memory, so a driver that touches something destroyed too early fails.
add_test(NAME gpu_vulkan_threads COMMAND test_gpu_conformance vulkan)
set_tests_properties(gpu_vulkan_threads PROPERTIES LABELS "unit;vulkan" TIMEOUT 300
    ENVIRONMENT "MALLOC_PERTURB_=165;KILN_TEST_FILTER=threads_send*")

# The examples' shaders are HLSL built by Kiln, so these also hold the binding model to what docs/gpu.md says.
find_package(PNG)
if(PNG_FOUND)
    kiln_add_unit_test(gpu_examples SOURCES examples.c USES gpu_harness PNG::PNG)
    add_dependencies(test_gpu_examples example_compute example_graph example_handles example_rays example_triangle)
else()
    add_test(NAME gpu_examples COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(gpu_examples PROPERTIES DISABLED ON)
endif()
set_tests_properties(gpu_examples PROPERTIES LABELS "unit;vulkan")
