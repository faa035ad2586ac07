if(NOT TARGET kiln-gpu-proxy)
    add_test(NAME proxy COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(proxy PROPERTIES LABELS unit DISABLED ON)
    return()
endif()

add_library(proxy_test_server STATIC server.c)
target_compile_definitions(proxy_test_server PRIVATE _POSIX_C_SOURCE=200809L
    KILN_PROGRAM="$<TARGET_FILE:kiln>" CACHE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/cache")
kiln_configure(proxy_test_server)

add_executable(through_proxy through.c)
target_compile_definitions(through_proxy PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(through_proxy PRIVATE proxy_test_server)
set_target_properties(through_proxy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
kiln_configure(through_proxy)

add_custom_command(OUTPUT endless.spv DEPENDS endless.comp
    COMMAND ${KILN_GLSLC} --target-env=vulkan1.2 ${CMAKE_CURRENT_SOURCE_DIR}/endless.comp -o endless.spv)
kiln_add_unit_test(proxy SOURCES remote.c endless.spv USES gpu_harness proxy_test_server)
target_compile_definitions(test_proxy PRIVATE ENDLESS_SHADER="${CMAKE_CURRENT_BINARY_DIR}/endless.spv")
add_dependencies(test_proxy kiln)
add_dependencies(through_proxy kiln)
kiln_add_unit_test(proxy_addresses SOURCES addresses.c USES kiln::proxy_wire kiln::core)

add_test(NAME proxy_conformance COMMAND through_proxy mock $<TARGET_FILE:test_gpu_conformance>)
set_tests_properties(proxy_conformance PROPERTIES LABELS unit TIMEOUT 300)
if(TARGET kiln-gpu-vulkan)
    add_test(NAME proxy_vulkan COMMAND test_proxy vulkan)
    add_test(NAME proxy_vulkan_conformance COMMAND through_proxy vulkan $<TARGET_FILE:test_gpu_conformance>)
    set_tests_properties(proxy_vulkan proxy_vulkan_conformance PROPERTIES TIMEOUT 600)
    if(TARGET test_gpu_vulkan_window)
        add_test(NAME proxy_vulkan_window COMMAND through_proxy vulkan $<TARGET_FILE:test_gpu_vulkan_window>)
        set_tests_properties(proxy_vulkan_window PROPERTIES TIMEOUT 600)
    endif()
    # Each test starts the driver anew, so the newer driver runs only what the older one skips.
    add_test(NAME proxy_vulkan_rays COMMAND through_proxy vulkan $<TARGET_FILE:test_gpu_conformance>)
    set_tests_properties(proxy_vulkan_rays PROPERTIES LABELS vulkan TIMEOUT 600 ENVIRONMENT KILN_TEST_FILTER=rays_*)
endif()
