# How every Kiln target is compiled.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Programs and plug-ins find each other side by side.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Warnings, sanitizers and the private include path.
function(kiln_configure target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wundef
        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
        $<$<BOOL:${KILN_WERROR}>:-Werror>)
    if(KILN_SANITIZE)
        target_compile_options(${target} PRIVATE
            -fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
        target_link_options(${target} PUBLIC -fsanitize=${KILN_SANITIZE})
    endif()
endfunction()

# kiln_add_part(name FOLDERS dir... [USES target...]): the static library kiln_<name>, alias kiln::<name>.
function(kiln_add_part name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES")
    list(TRANSFORM arg_FOLDERS APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
    add_library(kiln_${name} STATIC ${sources})
    add_library(kiln::${name} ALIAS kiln_${name})
    target_include_directories(kiln_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(kiln_${name} PRIVATE ${arg_USES})
    kiln_configure(kiln_${name})
endfunction()

# kiln_add_unit_test(name SOURCES file... USES target...): a cmocka program that CTest runs under the label `unit`.
function(kiln_add_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    add_executable(test_${name} ${arg_SOURCES})
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE ${arg_USES} PkgConfig::CMOCKA)
    kiln_configure(test_${name})
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()

# Adds each folder in `parent` that has a CMakeLists.txt.
function(kiln_add_subfolders parent)
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
    foreach(list ${lists})
        cmake_path(GET list PARENT_PATH folder)
        cmake_path(NORMAL_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
