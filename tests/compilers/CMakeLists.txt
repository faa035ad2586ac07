# The tests' own dxc and fxc programs. Each goes beside the real library that tools/install-compilers fetches.
set(folder ${PROJECT_BINARY_DIR}/compilers)
add_executable(dxc_driver drivers/dxc.c)
set_target_properties(dxc_driver PROPERTIES OUTPUT_NAME dxc RUNTIME_OUTPUT_DIRECTORY ${folder}/linux BUILD_RPATH $ORIGIN)
target_compile_definitions(dxc_driver PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(dxc_driver PRIVATE ${CMAKE_DL_LIBS})
kiln_configure(dxc_driver)

if(KILN_MINGW)
    foreach(name dxc fxc)
        kiln_add_windows_program(${name}_driver_for_windows ${folder}/windows/${name}.exe drivers/${name}.c)
    endforeach()
endif()
