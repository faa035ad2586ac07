# Finds a shaderc that really links and runs, and defines kiln_shaderc. Some distributions' shared library links and
# then crashes, so each way of linking is tried on a real compile. Every library comes from shaderc's own folder, so
# that one prefix's headers never meet another's code.
pkg_check_modules(SHADERC REQUIRED shaderc)
set(KILN_SHADERC_LIBRARIES "" CACHE STRING "What to link for shaderc and SPIRV-Tools; found by trial when empty")

set(worker_folder ${PROJECT_SOURCE_DIR}/src/pipeline/compiler/worker)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${worker_folder}/optimizer_hooks.cpp)
file(STRINGS ${worker_folder}/optimizer_hooks.cpp wrap_hooks REGEX "^HOOK\\(")
list(TRANSFORM wrap_hooks REPLACE "^HOOK\\(\"([^\"]+)\".*" "-Wl,--wrap=\\1")

# Sets `link` and `definitions` to what `libraries` need for the hooks to be called.
macro(kiln_hook_shaderc libraries)
    if("${libraries}" MATCHES "shaderc_combined")
        set(link ${libraries} ${wrap_hooks})
        set(definitions "")
    else()
        set(link ${libraries} -Wl,-rpath,${SHADERC_LIBDIR})
        set(definitions -DKILN_SHADERC_IS_SHARED)
    endif()
endmacro()

function(kiln_try_shaderc description)
    if(KILN_SHADERC_LIBRARIES)
        return()
    endif()
    list(GET ARGN 0 first)
    if(NOT EXISTS ${SHADERC_LIBDIR}/${first})
        message(STATUS "shaderc ${description}: not in ${SHADERC_LIBDIR}")
        return()
    endif()
    set(libraries ${ARGN} Threads::Threads)
    list(TRANSFORM libraries PREPEND ${SHADERC_LIBDIR}/ REGEX "^lib")
    kiln_hook_shaderc("${libraries}")
    try_run(exit_status compiled
        SOURCES ${PROJECT_SOURCE_DIR}/cmake/shaderc_probe.c ${worker_folder}/optimize.cpp ${worker_folder}/optimizer_hooks.cpp
            ${PROJECT_SOURCE_DIR}/src/system/posix/overridden.c
        NO_CACHE
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src;${SHADERC_INCLUDE_DIRS}"
        COMPILE_DEFINITIONS -D_GNU_SOURCE ${definitions}
        LINK_LIBRARIES ${link} ${CMAKE_DL_LIBS}
        RUN_OUTPUT_VARIABLE output)
    if(compiled AND exit_status EQUAL 0)
        message(STATUS "shaderc ${SHADERC_VERSION} ${description}: works")
        set(KILN_SHADERC_LIBRARIES "${libraries}" CACHE STRING "What to link for shaderc and SPIRV-Tools" FORCE)
    elseif(compiled)
        message(STATUS "shaderc ${description}: links, and fails when run (${exit_status}) ${output}")
    else()
        message(STATUS "shaderc ${description}: does not link")
    endif()
endfunction()

# Static first: a worker starts sooner, and is one file to ship.
kiln_try_shaderc("static, beside glslang" libshaderc_combined.a -Wl,--start-group libSPIRV.a libglslang.a
    libMachineIndependent.a libGenericCodeGen.a libOSDependent.a libOGLCompiler.a libHLSL.a libSPIRV-Tools-opt.a
    libSPIRV-Tools.a -Wl,--end-group)
kiln_try_shaderc("static, combined" libshaderc_combined.a)
kiln_try_shaderc("shared" libshaderc.so libSPIRV-Tools-opt.so libSPIRV-Tools.so)
kiln_try_shaderc("shared, as shaderc_shared" libshaderc_shared.so libSPIRV-Tools-opt.so libSPIRV-Tools.so)
if(NOT KILN_SHADERC_LIBRARIES)
    message(FATAL_ERROR "No shaderc in ${SHADERC_LIBDIR} links and runs. Install shaderc, glslang and SPIRV-Tools with "
        "their development files, or set KILN_SHADERC_LIBRARIES.")
endif()

kiln_hook_shaderc("${KILN_SHADERC_LIBRARIES}")
add_library(kiln_shaderc INTERFACE)
target_include_directories(kiln_shaderc SYSTEM INTERFACE ${SHADERC_INCLUDE_DIRS})
target_link_libraries(kiln_shaderc INTERFACE ${link})
target_compile_definitions(kiln_shaderc INTERFACE KILN_SHADERC_VERSION="${SHADERC_VERSION}" ${definitions}
    KILN_SHADERC_HAS_VULKAN_1_4=$<VERSION_GREATER_EQUAL:${SHADERC_VERSION},2024.4>)
# For `kiln --version`, which links no compiler.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/cli/main.c DIRECTORY ${PROJECT_SOURCE_DIR}/src
    APPEND PROPERTY COMPILE_DEFINITIONS KILN_SHADERC_VERSION="${SHADERC_VERSION}")
