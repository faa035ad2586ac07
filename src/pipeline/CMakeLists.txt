include(${PROJECT_SOURCE_DIR}/cmake/Shaderc.cmake)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(SPIRV_CROSS REQUIRED spirv-cross-c-shared)
find_package(mimalloc QUIET)
if(NOT mimalloc_FOUND AND NOT KILN_SANITIZE)
    message(WARNING "mimalloc was not found: compiling shaders will be about a fifth slower")
endif()

# Before the program's other libraries, so that it takes over malloc and new. The sanitizers bring their own.
function(kiln_use_mimalloc program)
    if(mimalloc_FOUND AND NOT KILN_SANITIZE)
        target_link_libraries(${program} PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
    endif()
endfunction()

# What Kiln and its workers both need.
kiln_add_part(protocol FOLDERS compiler spirv USES kiln::content kiln::library kiln::system kiln::core)

kiln_add_part(build FOLDERS build diagram editor output pack plan project scheduler source
    USES kiln::protocol kiln::content kiln::system kiln::core PkgConfig::YAML m)
target_link_libraries(kiln_build PUBLIC kiln::library)
# Apart, since it needs the readers of models and images.
kiln_add_part(assets FOLDERS assets USES kiln::build kiln::model kiln::content kiln::system kiln::core)

file(GLOB worker_sources CONFIGURE_DEPENDS compiler/worker/*.c compiler/worker/*.cpp)
add_executable(kiln-compiler ${worker_sources} source/branches.c source/defines.c source/lines.c source/scan.c)
kiln_configure(kiln-compiler)
target_include_directories(kiln-compiler SYSTEM PRIVATE ${SPIRV_CROSS_INCLUDE_DIRS})
kiln_use_mimalloc(kiln-compiler)
target_link_libraries(kiln-compiler PRIVATE kiln::protocol kiln::content kiln::system kiln::core kiln_shaderc ${SPIRV_CROSS_LDFLAGS})
add_dependencies(kiln_build kiln-compiler)

add_subdirectory(compiler/host)
kiln_add_subfolders(.)
