include(${PROJECT_SOURCE_DIR}/cmake/Shaderc.cmake)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(SPIRV_CROSS REQUIRED spirv-cross-c-shared)
find_package(mimalloc QUIET)

# What Kiln and its workers both need.
kiln_add_part(protocol FOLDERS compiler spirv USES kiln::content kiln::library kiln::system kiln::core)
target_compile_definitions(kiln_protocol PRIVATE KILN_BUILT_WORKER="${PROJECT_BINARY_DIR}/kiln-compiler")

kiln_add_part(build FOLDERS build diagram pack project scheduler source
    USES kiln::protocol kiln::content kiln::system kiln::core PkgConfig::YAML m)
target_link_libraries(kiln_build PUBLIC kiln::library)

file(GLOB worker_sources CONFIGURE_DEPENDS compiler/worker/*.c compiler/worker/*.cpp)
add_executable(kiln-compiler ${worker_sources} source/scan.c)
kiln_configure(kiln-compiler)
target_include_directories(kiln-compiler SYSTEM PRIVATE ${SPIRV_CROSS_INCLUDE_DIRS})
# First, so that it takes over malloc and new. The sanitizers bring their own.
if(mimalloc_FOUND AND NOT KILN_SANITIZE)
    target_link_libraries(kiln-compiler PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
elseif(NOT KILN_SANITIZE)
    message(WARNING "mimalloc was not found: compiling shaders will be about a fifth slower")
endif()
target_link_libraries(kiln-compiler PRIVATE kiln::protocol kiln::content kiln::system kiln::core kiln_shaderc ${SPIRV_CROSS_LDFLAGS})
add_dependencies(kiln_build kiln-compiler)

kiln_add_subfolders(.)
