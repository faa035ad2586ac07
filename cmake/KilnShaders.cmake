# For projects that use Kiln, installed or as a subproject.

if(CMAKE_SCRIPT_MODE_FILE)
    cmake_policy(VERSION 3.25)
endif()

# Appends to the variable `out` the files that the list in a folder of loose files has for the build into `library`.
function(_kiln_read_file_list list_file library out)
    cmake_path(GET list_file PARENT_PATH folder)
    file(REAL_PATH "${folder}" real_folder)
    file(REAL_PATH "${library}" library)
    file(READ "${list_file}" text)
    # These would break CMake's lists. A name with '#' cannot be an output either.
    string(REGEX REPLACE "[][;]" "#" text "${text}")
    string(REPLACE "\n" ";" lines "${text}")
    set(is_ours FALSE)
    foreach(line IN LISTS lines)
        if(line MATCHES "^build\t[^\t]*\t([^\t]*)")
            file(REAL_PATH "${CMAKE_MATCH_1}" its_library BASE_DIRECTORY "${real_folder}")
            string(COMPARE EQUAL "${its_library}" "${library}" is_ours)
        elseif(is_ours AND line MATCHES "^file\t([^\t]*)")
            string(APPEND ${out} "${folder}/${CMAKE_MATCH_1}\n")
        endif()
    endforeach()
    set(${out} "${${out}}" PARENT_SCOPE)
endfunction()

# Run as a script after each build, this notes the names of the loose files in RECORD, which changes only if they do.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
    set(names "")
    if(FILES)
        _kiln_read_file_list("${FILES}/.kiln-files.txt" "${LIBRARY}" names)
    endif()
    if(HEADERS)
        _kiln_read_file_list("${HEADERS}/.kiln-files.h.txt" "${LIBRARY}" names)
    endif()
    file(READ "${RECORD}" known)
    if(NOT names STREQUAL known)
        file(WRITE "${RECORD}" "${names}")
    endif()
    return()
endif()

# Sets `out` to the files in `record` that no other target has declared, and configures again when `record` changes.
function(_kiln_recorded_outputs record out)
    if(NOT EXISTS "${record}")
        file(WRITE "${record}" "")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${record}")
    file(STRINGS "${record}" paths ENCODING UTF-8)
    foreach(path IN LISTS paths)
        get_property(is_declared GLOBAL PROPERTY "KILN_DECLARED ${path}" SET)
        if(path MATCHES "#")
            message(WARNING "CMake cannot declare ${path}, whose name has one of #;[], so what uses it is a build late")
        elseif(NOT is_declared)
            set_property(GLOBAL PROPERTY "KILN_DECLARED ${path}" TRUE)
            list(APPEND ${out} "${path}")
        endif()
    endforeach()
    set(${out} "${${out}}" PARENT_SCOPE)
endfunction()

# kiln_add_shaders(target PROJECT path [OUTPUT folder] [AXES_HEADER file] [FILES folder] [HEADERS folder]
#                  [ARGS argument...] [DEPENDS file-or-target...])
#
# Adds a target that builds a library with `kiln build`. PROJECT starts at the current source folder. OUTPUT (by default
# <target>.library) and the other outputs start at the current binary folder. The target's property KILN_LIBRARY is
# OUTPUT.
function(kiln_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROJECT;OUTPUT;AXES_HEADER;FILES;HEADERS" "ARGS;DEPENDS")
    if(NOT arg_PROJECT OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: kiln_add_shaders(target PROJECT path [OUTPUT folder] [AXES_HEADER file] "
            "[FILES folder] [HEADERS folder] [ARGS ...] [DEPENDS ...])")
    endif()
    if(NOT arg_OUTPUT)
        set(arg_OUTPUT ${target}.library)
    endif()
    cmake_path(ABSOLUTE_PATH arg_PROJECT NORMALIZE)
    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    # Each of these may also be given as an option among ARGS.
    foreach(keyword AXES_HEADER FILES HEADERS)
        string(TOLOWER "--${keyword}" option)
        string(REPLACE "_" "-" option "${option}")
        if(arg_${keyword})
            list(APPEND arg_ARGS ${option} "${arg_${keyword}}")
        endif()
        if(";${arg_ARGS}" MATCHES ".*;${option}[;=]([^;]+)")
            set(arg_${keyword} "${CMAKE_MATCH_1}")
            cmake_path(ABSOLUTE_PATH arg_${keyword} BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
        endif()
    endforeach()
    set(launcher "")
    set(loose_files "")
    set(record_command "")
    if(CMAKE_GENERATOR MATCHES "Makefiles")
        # make looks at a program's headers only after it has made the targets that the program depends on.
        list(APPEND arg_ARGS --depfile-outputs)
    elseif(arg_FILES OR arg_HEADERS)
        # Ninja looks first, so it must know what this command writes. Only a build can tell, and the next one knows.
        set(record "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.outputs")
        _kiln_recorded_outputs("${record}" loose_files)
        set(record_command COMMAND "${CMAKE_COMMAND}" "-DFILES=${arg_FILES}" "-DHEADERS=${arg_HEADERS}"
            "-DLIBRARY=${arg_OUTPUT}" "-DRECORD=${record}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
    endif()
    # make shares its job slots only with a command that mentions $(MAKE).
    if(CMAKE_GENERATOR STREQUAL "Unix Makefiles")
        set(launcher "${CMAKE_COMMAND}" -E env "MAKE=$(MAKE)")
    endif()
    set(manifest "${arg_OUTPUT}/manifest.kiln")
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.d")
    add_custom_command(
        OUTPUT "${manifest}"
        BYPRODUCTS ${arg_AXES_HEADER} ${loose_files}
        COMMAND ${launcher} "$<TARGET_FILE:kiln::kiln>" build "${arg_PROJECT}" -o "${arg_OUTPUT}"
            --depfile "${depfile}" --depfile-target "${manifest}" ${arg_ARGS}
        ${record_command}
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
