# Finds a shaderc that really links and runs, and defines kiln_shaderc. Some distributions' shared library links and
# then crashes, so each way of linking is tried on a real compile.
pkg_check_modules(SHADERC REQUIRED shaderc)
set(KILN_SHADERC_LIBRARIES "" CACHE STRING "What to link for shaderc and SPIRV-Tools; found by trial when empty")

function(kiln_try_shaderc description)
    if(KILN_SHADERC_LIBRARIES)
        return()
    endif()
    set(libraries ${SHADERC_LDFLAGS} ${ARGN} Threads::Threads)
    list(FILTER libraries EXCLUDE REGEX "^-lshaderc$")
    try_run(exit_status compiled
        SOURCES ${PROJECT_SOURCE_DIR}/cmake/shaderc_probe.c ${PROJECT_SOURCE_DIR}/src/pipeline/compiler/worker/optimize.cpp
        NO_CACHE
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src;${SHADERC_INCLUDE_DIRS}"
        LINK_LIBRARIES ${libraries}
        RUN_OUTPUT_VARIABLE output)
    if(compiled AND exit_status EQUAL 0)
        message(STATUS "shaderc ${description}: works")
        set(KILN_SHADERC_LIBRARIES "${libraries}" CACHE STRING "What to link for shaderc and SPIRV-Tools" FORCE)
    elseif(compiled)
        message(STATUS "shaderc ${description}: links, and fails when run (${exit_status}) ${output}")
    else()
        message(STATUS "shaderc ${description}: does not link")
    endif()
endfunction()

set(glslang -lSPIRV -lglslang -lMachineIndependent -lGenericCodeGen -lOSDependent -lOGLCompiler -lHLSL)
set(spirv_tools -lSPIRV-Tools-opt -lSPIRV-Tools)
# Static first: a worker starts sooner, and is one file to ship.
kiln_try_shaderc("static, beside glslang" -l:libshaderc_combined.a -Wl,--start-group ${glslang} ${spirv_tools} -Wl,--end-group)
kiln_try_shaderc("static, combined" -l:libshaderc_combined.a)
kiln_try_shaderc("shared" -l:libshaderc.so ${spirv_tools})
kiln_try_shaderc("shared, as shaderc_shared" -lshaderc_shared ${spirv_tools})
if(NOT KILN_SHADERC_LIBRARIES)
    message(FATAL_ERROR "No shaderc here links and runs. Install shaderc, glslang and SPIRV-Tools with their "
        "development files, or set KILN_SHADERC_LIBRARIES.")
endif()

add_library(kiln_shaderc INTERFACE)
target_include_directories(kiln_shaderc SYSTEM INTERFACE ${SHADERC_INCLUDE_DIRS})
target_link_libraries(kiln_shaderc INTERFACE ${KILN_SHADERC_LIBRARIES})
target_compile_definitions(kiln_shaderc INTERFACE KILN_SHADERC_VERSION="${SHADERC_VERSION}")
