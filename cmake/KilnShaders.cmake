# For projects that use Kiln, installed or as a subproject.

# kiln_add_shaders(target PROJECT path [OUTPUT folder] [AXES_HEADER file] [ARGS argument...] [DEPENDS file-or-target...])
#
# Adds a target that builds a library with `kiln build`. PROJECT starts at the current source folder. OUTPUT (by default
# <target>.library) and AXES_HEADER start at the current binary folder. The target's property KILN_LIBRARY is OUTPUT.
function(kiln_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROJECT;OUTPUT;AXES_HEADER" "ARGS;DEPENDS")
    if(NOT arg_PROJECT OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: kiln_add_shaders(target PROJECT path [OUTPUT folder] [AXES_HEADER file] [ARGS ...] [DEPENDS ...])")
    endif()
    if(NOT arg_OUTPUT)
        set(arg_OUTPUT ${target}.library)
    endif()
    cmake_path(ABSOLUTE_PATH arg_PROJECT NORMALIZE)
    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    if(arg_AXES_HEADER)
        cmake_path(ABSOLUTE_PATH arg_AXES_HEADER BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
        list(APPEND arg_ARGS --axes-header "${arg_AXES_HEADER}")
    endif()
    # make shares its job slots only with a command that mentions $(MAKE).
    set(launcher "")
    if(CMAKE_GENERATOR STREQUAL "Unix Makefiles")
        set(launcher "${CMAKE_COMMAND}" -E env "MAKE=$(MAKE)")
        list(APPEND arg_ARGS --depfile-outputs)
    endif()
    set(manifest "${arg_OUTPUT}/manifest.kiln")
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.d")
    add_custom_command(
        OUTPUT "${manifest}"
        BYPRODUCTS ${arg_AXES_HEADER}
        COMMAND ${launcher} "$<TARGET_FILE:kiln::kiln>" build "${arg_PROJECT}" -o "${arg_OUTPUT}"
            --depfile "${depfile}" --depfile-target "${manifest}" ${arg_ARGS}
        DEPENDS kiln::kiln ${arg_DEPENDS}
        DEPFILE "${depfile}"
        COMMENT "Building the shaders of ${target}"
        VERBATIM)
    add_custom_target(${target} ALL DEPENDS "${manifest}")
    set_target_properties(${target} PROPERTIES KILN_LIBRARY "${arg_OUTPUT}")
endfunction()

# kiln_deploy(target): puts the worker and the plug-ins, which kiln::build and kiln::gpu look for, beside a program.
function(kiln_deploy target)
    get_property(parts GLOBAL PROPERTY KILN_RUN_TIME_PARTS)
    foreach(part ${parts})
        add_dependencies(${target} ${part})
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND "${CMAKE_COMMAND}" -E copy_if_different "$<TARGET_FILE:${part}>" "$<TARGET_FILE_DIR:${target}>")
    endforeach()
endfunction()
